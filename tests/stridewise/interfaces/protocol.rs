//! The server's life, and keeping its text the same as the editor's.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::client::{Client, items, position};
use super::project::{BINARY, COMPOSITION, OVERFLOW, Project, assert_has};

#[test]
fn it_exits_when_told_although_its_input_stays_open() {
    let project = Project::new(&[]);
    for params in [json!(null), json!({})] {
        let mut client = Client::start(&project);
        assert_eq!(client.ask("shutdown", params), Value::Null);
        client.notify("exit", json!(null));
        assert_eq!(client.exit_status(), 0);
    }
    let mut client = Client::start(&project);
    client.notify("exit", json!({}));
    assert_eq!(client.exit_status(), 1, "there was no shutdown");
}

#[test]
fn it_exits_when_its_editor_is_gone() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project);
    drop(client.server.stdin.take());
    assert_eq!(client.exit_status(), 1);

    if cfg!(target_os = "linux") {
        let mut editor = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let mut client =
            Client::with(&project, project.command(BINARY, &["lsp"]), json!({ "processId": editor.id() }));
        editor.wait().unwrap();
        assert_eq!(client.exit_status(), 1);
    }
}

#[test]
fn malformed_messages_get_errors_and_it_goes_on() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project);
    for body in [&b"{not json"[..], b"[1, 2]", b"", b"\xff\xfe"] {
        client.send_bytes(body);
        assert_eq!(client.wait_for(|message| message.get("error").is_some())["error"]["code"], -32700);
    }
    let id = client.begin("textDocument/hover", json!({ "textDocument": 3 }));
    assert_eq!(client.reply(id)["error"]["code"], -32602);
    client.change("never-opened.py", 2, json!({ "text": "" }));
    assert_eq!(client.hover("never-opened.py", "x", "x"), "");

    client.open("kernel.py", COMPOSITION);
    assert_eq!(client.findings("kernel.py"), ["8 inadmissible-composition"]);
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_in_an_analysis_is_reported_and_it_goes_on() {
    let project = Project::new(&[]);
    let mut command = project.command(BINARY, &["lsp"]);
    command.env("STRIDEWISE_TEST_PANIC", "trip here").stderr(Stdio::null());
    let mut client = Client::with(&project, command, json!({}));

    client.open("kernel.py", &format!("{COMPOSITION}# trip here"));
    assert_has(&client.shown_message(), "kernel.py was not checked, because of a bug");
    assert!(client.findings("kernel.py").is_empty());
    client.change("kernel.py", 2, json!({ "text": COMPOSITION }));
    assert_eq!(client.findings("kernel.py"), ["8 inadmissible-composition"]);
}

#[test]
fn a_hostile_document_is_answered_and_stops_no_other() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project);
    let python = |code: &str| format!("import cutlass.cute as cute\n{code}\n");
    for (name, text) in [
        ("deep.py", python(&format!("x = {}{}", "(".repeat(100_000), ")".repeat(100_000)))),
        ("loop.py", python("n = 0\nfor i in range(10**12): n += i")),
        ("huge.py", python(&"x = 1\n".repeat(1 << 20))),
        ("binary.cu", "\x7fELF\u{fffd}\0\x01".repeat(1000)),
        ("deep.layout", "f(".repeat(100_000)),
        ("long.layout", "a,".repeat(100_000) + "a = 1"),
        ("open.layout", "f(\n".to_owned() + &" f(\n".repeat(20_000)),
    ] {
        client.open(name, &text);
        let place = json!({ "textDocument": { "uri": client.uri(name) }, "position": position(&text, text.len() - 1, false) });
        let methods = ["semanticTokens/full", "documentSymbol", "signatureHelp", "completion", "hover"];
        let asked = methods.map(|method| client.begin(&format!("textDocument/{method}"), place.clone()));

        client.open("kernel.py", COMPOSITION);
        assert_eq!(client.findings("kernel.py"), ["8 inadmissible-composition"], "beside {name}");
        for id in asked {
            assert!(client.reply(id).get("result").is_some(), "{name}");
        }
    }
    client.open("many.layout", &")\n".repeat(1500));
    let shown = client.findings("many.layout");
    assert_eq!((shown.len(), shown[1000].as_str()), (1001, "1001 remark"));
}

/// Types and deletes at random in a string that stands before the fault on its line, and in a comment above.
fn a_thousand_rapid_edits(utf8: bool) {
    let project = Project::new(&[]);
    let offered = if utf8 { json!(["utf-16", "utf-8"]) } else { json!(["utf-16"]) };
    let general = json!({ "capabilities": { "general": { "positionEncodings": offered } } });
    let mut client = Client::with(&project, project.command(BINARY, &["lsp"]), general);
    assert_eq!(client.capabilities["positionEncoding"], if utf8 { "utf-8" } else { "utf-16" });

    let mut text = format!("# <>\n{COMPOSITION}").replace("broken =", "note = '«»'; broken =");
    client.open("kernel.py", &text);
    let mut random = fastrand::Rng::with_seed(u64::from(utf8));
    for version in 2..=1001 {
        let (open, close) = if random.bool() { ('<', '>') } else { ('«', '»') };
        let inside = text.find(open).unwrap() + open.len_utf8()..=text.find(close).unwrap();
        let start = text.floor_char_boundary(random.usize(inside.clone()));
        let end = text.floor_char_boundary((start + random.usize(..6)).min(*inside.end()));
        let pieces = ["é", "𝛼", "布局", "∘ ", "x", "", "🙂\n# "];
        let mut typed = pieces[random.usize(..pieces.len() - usize::from(open == '«'))];
        // What is left of a comment whose `#` is deleted would be code.
        if text[start..end].contains(['#', '\n']) || text[..start].ends_with('\n') {
            typed = "\n# ";
        }
        let range = json!({ "start": position(&text, start, utf8), "end": position(&text, end, utf8) });
        client.change("kernel.py", version, json!({ "range": range, "text": typed }));
        text.replace_range(start..end, typed);
    }

    let mut published = client.published("kernel.py");
    while published["version"] != 1001 {
        let next = client.published("kernel.py");
        assert!(next["version"].as_u64() > published["version"].as_u64(), "an older result came later");
        published = next;
    }
    project.write("kernel.py", &text);
    let fresh = project.run(&["check", "--hints", "--format", "json"]).objects();
    let place = |line: &Value, column: &Value| {
        let start: usize =
            text.split_inclusive('\n').take(line.as_u64().unwrap() as usize - 1).map(str::len).sum();
        let before = text[start..].chars().take(column.as_u64().unwrap() as usize - 1);
        position(&text, start + before.map(char::len_utf8).sum::<usize>(), utf8)
    };
    let ([sent], [checked]) = (items(&published["diagnostics"]), fresh.as_slice()) else {
        panic!("{published:#} against {fresh:#?}")
    };
    assert_eq!(sent["range"]["start"], place(&checked["line"], &checked["column"]));
    assert_eq!(sent["range"]["end"], place(&checked["end_line"], &checked["end_column"]));
    assert_eq!(sent["code"], checked["code"]);
    assert_eq!(sent["message"].as_str().unwrap().lines().next(), checked["message"].as_str());
}

#[test]
fn rapid_edits_in_utf16_end_as_a_fresh_check_does() {
    a_thousand_rapid_edits(false);
}

#[test]
fn rapid_edits_in_utf8_end_as_a_fresh_check_does() {
    a_thousand_rapid_edits(true);
}

/// A worksheet that takes long enough to analyse for the next message to overtake it.
fn slow_worksheet() -> String {
    "a = (4,4):(1,4)\n".to_owned() + &"zipped_divide((64,64):(64,1), (8,8))\n".repeat(4000)
}

#[test]
fn a_request_overtaken_by_an_edit_gets_no_answer_for_the_old_text() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project);
    client.open("a.layout", &slow_worksheet());
    let overtaken = client.begin("textDocument/hover", client.at("a.layout", "a", "a"));
    client.change("a.layout", 2, json!({ "text": "a = 8:2" }));

    assert_has(&client.hover("a.layout", "a", "a"), "8:2");
    assert_eq!(client.reply(overtaken)["error"]["code"], -32801);
    assert_eq!(client.published("a.layout")["version"], 2, "the first analysis was cancelled");
}

#[test]
fn a_request_can_be_cancelled() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project);
    client.open("a.layout", &slow_worksheet());
    let id = client.begin("textDocument/hover", client.at("a.layout", "a", "a"));
    client.notify("$/cancelRequest", json!({ "id": id }));
    assert_eq!(client.reply(id)["error"]["code"], -32800);
}

#[test]
fn untitled_buffers_with_crlf_are_checked_and_cleared_on_closing() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project);
    let name = "untitled:Untitled-1";
    client.open(name, &OVERFLOW.replace('\n', "\r\n"));
    assert_eq!(client.findings(name), ["9 index-overflow"]);

    let past_the_end = json!({ "line": 0, "character": 999 });
    client.change(
        name,
        2,
        json!({ "range": { "start": past_the_end, "end": past_the_end }, "text": "\r\n" }),
    );
    assert_eq!(client.findings(name), ["10 index-overflow"]);
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": name } }));
    assert!(client.findings(name).is_empty());
}

#[test]
fn notebook_cells_are_analysed_together() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project);
    assert!(client.capabilities["notebookDocumentSync"].is_object());
    let notebook = client.uri("study.ipynb");
    let cell = |uri: &str| json!({ "kind": 2, "document": uri });
    let item =
        |uri: &str, text: &str| json!({ "uri": uri, "languageId": "python", "version": 1, "text": text });
    let change =
        |cells: Value| json!({ "notebookDocument": { "uri": notebook }, "change": { "cells": cells } });
    let body = COMPOSITION.split_once("\n\n\n").unwrap().1.replace("20", "N");

    let items =
        [item("cell:1", "%pip install x\nimport cutlass.cute as cute\nN = 20"), item("cell:2", &body)];
    let document = json!({ "uri": notebook, "cells": [cell("cell:1"), cell("cell:2")] });
    client.notify(
        "notebookDocument/didOpen",
        json!({ "notebookDocument": document, "cellTextDocuments": items }),
    );
    assert_eq!(client.findings("cell:2"), ["5 inadmissible-composition"]);
    assert_has(&client.hover("cell:2", &body, "lawful"), "(4,4):(9,15)");

    let array = json!({ "start": 1, "deleteCount": 0, "cells": [cell("cell:3")] });
    let structure = json!({ "array": array, "didOpen": [item("cell:3", "N = 2")] });
    client.notify("notebookDocument/didChange", change(json!({ "structure": structure })));
    assert!(client.findings("cell:2").is_empty());

    let edits = json!([{ "document": { "uri": "cell:3", "version": 2 }, "changes": [{ "text": "N = 20" }] }]);
    client.notify("notebookDocument/didChange", change(json!({ "textContent": edits })));
    assert_eq!(client.findings("cell:2"), ["5 inadmissible-composition"]);

    client.notify("notebookDocument/didClose", json!({ "notebookDocument": { "uri": notebook } }));
    assert!(client.findings("cell:2").is_empty());
}

#[test]
fn an_edit_refreshes_the_files_that_import_it() {
    let project = Project::new(&[("sizes.py", "N = 2\n")]);
    let mut client = Client::start(&project);
    client.open("kernel.py", &format!("from sizes import N\n{}", COMPOSITION.replace("20", "N")));
    assert!(client.findings("kernel.py").is_empty());

    client.open("sizes.py", "N = 20\n");
    assert_eq!(client.findings("kernel.py"), ["9 inadmissible-composition"], "unsaved text counts");
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": client.uri("sizes.py") } }));
    assert!(client.findings("kernel.py").is_empty());
    project.write("sizes.py", "N = 20\n");
    assert_eq!(client.findings("kernel.py"), ["9 inadmissible-composition"], "so does a change on disk");
}
