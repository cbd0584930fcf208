//! "Open in explorer": a window in a process of its own, which is sent each later version of the text.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::{Arc, mpsc};

use serde_json::json;
use stridewise_core::{Language, Source};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{MessageType, Url};

use crate::commands::failure;
use crate::session::Session;
use crate::snapshot::Target;

struct Update {
    source: Source,
    /// The line, and the name on it, to select.
    selection: Option<(u32, Option<String>)>,
}

/// The way to an explorer window. Dropping it leaves the window open.
pub(crate) struct Window {
    updates: mpsc::Sender<Update>,
    /// The other reference is held by the thread that waits for the process.
    open: Arc<()>,
}

impl Window {
    pub(crate) fn follow(&self, source: &Source) {
        _ = self.updates.send(Update { source: source.clone(), selection: None });
    }

    fn start(session: &Arc<Session>, source: &Source) -> io::Result<Self> {
        let mut child = Command::new(&session.program)
            .args(["explore", "--follow-stdin"])
            .arg(name_for(source))
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        let (updates, received) = mpsc::channel();
        let stdin = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        std::thread::spawn(move || forward(&received, stdin));

        let (open, runtime) = (Arc::new(()), tokio::runtime::Handle::current());
        let (session, held) = (session.clone(), open.clone());
        std::thread::spawn(move || {
            let ended = child.wait_with_output();
            drop(held);
            if let Some(failed) = ended.ok().filter(|output| !output.status.success()) {
                let said = String::from_utf8_lossy(&failed.stderr);
                let why = said.lines().find_map(|line| line.strip_prefix("error: "));
                let why = why.map_or_else(|| failed.status.to_string(), str::to_owned);
                let _inside = runtime.enter();
                session.tell(MessageType::ERROR, format!("the explorer stopped: {why}"));
            }
        });
        Ok(Window { updates, open })
    }
}

/// Shows `target` in the document's window, which is started if it is not open.
pub(crate) fn open(session: &Arc<Session>, uri: &Url, target: &Target) -> Result<()> {
    let mut state = session.state();
    let Some(document) = state.find(uri) else { return Ok(()) };
    let source = document.text.source.clone();
    let window = match document.window.take().filter(|window| Arc::strong_count(&window.open) > 1) {
        Some(window) => window,
        None => Window::start(session, &source)
            .map_err(|why| failure(format!("cannot start the explorer: {why}")))?,
    };
    let selection = Some((target.location.start().line, target.name.map(str::to_owned)));
    _ = window.updates.send(Update { source, selection });
    document.window = Some(window);
    Ok(())
}

/// The explorer tells the language by the extension, which a notebook or an untitled buffer lacks.
fn name_for(source: &Source) -> PathBuf {
    let extension = match source.language() {
        language if Language::of_path(source.path()) == Some(language) => return source.path().to_owned(),
        Language::Python => "py",
        Language::Cpp => "cu",
        Language::Fortran => "cuf",
        _ => "layout",
    };
    source.path().with_added_extension(extension)
}

/// Texts that pile up behind a busy window are skipped, all but the last.
fn forward(updates: &mpsc::Receiver<Update>, mut stdin: ChildStdin) -> io::Result<()> {
    while let Ok(first) = updates.recv() {
        let waiting: Vec<Update> = [first].into_iter().chain(updates.try_iter()).collect();
        for (index, Update { source, selection }) in waiting.iter().enumerate() {
            let message = match selection {
                Some((line, name)) => json!({ "text": source.text(), "line": line, "name": name }),
                None if index + 1 == waiting.len() => json!({ "text": source.text() }),
                None => continue,
            };
            stdin.write_all(format!("{message}\n").as_bytes())?;
        }
    }
    Ok(())
}
