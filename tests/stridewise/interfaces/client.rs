//! A small editor: it speaks the protocol to `stridewise lsp` over pipes.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::project::{BINARY, Project};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Client {
    pub server: Child,
    pub capabilities: Value,
    root: String,
    incoming: mpsc::Receiver<Value>,
    /// Messages that have come in and that no test has asked for yet.
    unread: VecDeque<Value>,
    requests: i64,
}

impl Client {
    pub fn start(project: &Project) -> Self {
        Self::with(project, project.command(BINARY, &["lsp"]), json!({}))
    }

    /// `more` overrides the parameters of `initialize`.
    pub fn with(project: &Project, mut command: Command, more: Value) -> Self {
        let mut server = command.spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, incoming) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut output)).try_for_each(|it| sender.send(it))
        });
        let root = format!("file://{}", project.path("").display()).replace(' ', "%20");
        let capabilities = json!({
            "window": { "workDoneProgress": true },
            "textDocument": {
                "hover": { "contentFormat": ["markdown", "plaintext"] },
                "codeAction": { "codeActionLiteralSupport": { "codeActionKind": { "valueSet": ["quickfix"] } } },
            },
        });
        let mut params = json!({ "rootUri": root, "capabilities": capabilities });
        params.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let mut client =
            Client { server, capabilities: Value::Null, root, incoming, unread: [].into(), requests: 0 };
        client.capabilities = client.ask("initialize", params)["capabilities"].take();
        client.notify("initialized", json!({}));
        client
    }

    /// The URI of a file in the project. A name that is a URI already stays as it is.
    pub fn uri(&self, name: &str) -> String {
        if name.contains(':') { name.to_owned() } else { format!("{}{name}", self.root) }
    }

    pub fn send_bytes(&mut self, body: &[u8]) {
        let message = [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat();
        self.server.stdin.as_mut().unwrap().write_all(&message).unwrap();
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.send_bytes(message.to_string().as_bytes());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// Sends a request, and returns its id.
    pub fn begin(&mut self, method: &str, params: Value) -> i64 {
        self.requests += 1;
        self.send(json!({ "id": self.requests, "method": method, "params": params }));
        self.requests
    }

    pub fn reply(&mut self, id: i64) -> Value {
        self.wait_for(|message| message["id"] == id && message.get("method").is_none())
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        let mut reply = self.reply(id);
        assert!(reply.get("error").is_none(), "{reply}");
        reply["result"].take()
    }

    /// The first message that is `wanted`. The server's own requests are granted on the way.
    #[track_caller]
    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.unread.iter().position(&wanted) {
            return self.unread.remove(index).unwrap();
        }
        loop {
            let Ok(message) = self.incoming.recv_timeout(PATIENCE) else {
                panic!("the message did not come; these did: {:#}", json!(self.unread))
            };
            if message.get("method").is_some() && message.get("id").is_some() {
                let is_edit = message["method"] == "workspace/applyEdit";
                let result = if is_edit { json!({ "applied": true }) } else { Value::Null };
                self.send(json!({ "id": message["id"], "result": result }));
            }
            if wanted(&message) {
                return message;
            }
            self.unread.push_back(message);
        }
    }

    #[track_caller]
    pub fn notification(&mut self, method: &str) -> Value {
        self.wait_for(|message| message["method"] == method)["params"].take()
    }

    #[track_caller]
    pub fn shown_message(&mut self) -> String {
        self.notification("window/showMessage")["message"].as_str().unwrap().to_owned()
    }

    /// The next `publishDiagnostics` for the document.
    #[track_caller]
    pub fn published(&mut self, name: &str) -> Value {
        let uri = self.uri(name);
        let is_ours =
            |it: &Value| it["method"] == "textDocument/publishDiagnostics" && it["params"]["uri"] == uri;
        self.wait_for(is_ours)["params"].take()
    }

    /// The line (from 1) and code of each of the document's next diagnostics.
    #[track_caller]
    pub fn findings(&mut self, name: &str) -> Vec<String> {
        let line = |found: &Value| found["range"]["start"]["line"].as_u64().unwrap() + 1;
        let brief = |found| format!("{} {}", line(found), found["code"].as_str().unwrap_or("remark"));
        items(&self.published(name)["diagnostics"]).iter().map(brief).collect()
    }

    /// Opens a document whose language is told by its name, or is Python.
    pub fn open(&mut self, name: &str, text: &str) {
        let document = json!({ "uri": self.uri(name), "languageId": "python", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn change(&mut self, name: &str, version: u32, change: Value) {
        let document = json!({ "uri": self.uri(name), "version": version });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [change] }),
        );
    }

    /// The parameters that name the first `needle` in the document, whose text is `text`.
    pub fn at(&self, name: &str, text: &str, needle: &str) -> Value {
        let (uri, position) = (self.uri(name), position(text, text.find(needle).unwrap(), false));
        json!({ "textDocument": { "uri": uri }, "position": position })
    }

    pub fn hover(&mut self, name: &str, text: &str, needle: &str) -> String {
        let hover = self.ask("textDocument/hover", self.at(name, text, needle));
        hover["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    /// The actions on a line, counted from 1.
    pub fn actions(&mut self, name: &str, line: u64) -> Vec<Value> {
        let (document, start) =
            (json!({ "uri": self.uri(name) }), json!({ "line": line - 1, "character": 0 }));
        let range = json!({ "start": start, "end": start });
        let params = json!({ "textDocument": document, "range": range, "context": { "diagnostics": [] } });
        items(&self.ask("textDocument/codeAction", params)).to_vec()
    }

    #[track_caller]
    pub fn action(&mut self, name: &str, line: u64, title: &str) -> Value {
        let actions = self.actions(name, line);
        let found = actions.iter().find(|action| action["title"].as_str().unwrap().contains(title));
        found.unwrap_or_else(|| panic!("no {title:?} in {:#}", json!(actions))).clone()
    }

    /// The document's `text` after a workspace edit.
    pub fn edited(&self, name: &str, text: &str, edit: &Value) -> String {
        let range = |edit: &Value| offset(text, &edit["range"]["start"])..offset(text, &edit["range"]["end"]);
        let mut edits = items(&edit["changes"][self.uri(name)]).to_vec();
        edits.sort_by_key(|edit| range(edit).start);
        let mut result = text.to_owned();
        edits
            .iter()
            .rev()
            .for_each(|edit| result.replace_range(range(edit), edit["newText"].as_str().unwrap()));
        result
    }

    pub fn exit_status(&mut self) -> i32 {
        eventually(|| self.server.try_wait().unwrap()).code().unwrap()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // `wait` closes the server's input, which ends it.
        _ = self.server.wait();
    }
}

#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(start.elapsed() < PATIENCE, "it did not happen");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}"))
}

pub fn position(text: &str, offset: usize, utf8: bool) -> Value {
    let line = text[..offset].rsplit('\n').next().unwrap();
    let character = if utf8 { line.len() } else { line.encode_utf16().count() };
    json!({ "line": text[..offset].matches('\n').count(), "character": character })
}

fn offset(text: &str, place: &Value) -> usize {
    let line = text.split_inclusive('\n').take(place["line"].as_u64().unwrap() as usize).map(str::len).sum();
    (line..=text.len()).find(|&at| text.is_char_boundary(at) && position(text, at, false) == *place).unwrap()
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let header = output.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).last()?;
    let length = header.strip_prefix("Content-Length: ")?.parse().ok()?;
    serde_json::from_reader(output.take(length)).ok()
}
