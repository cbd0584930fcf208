//! Standard input, cleaned for tower-lsp, which stops serving at the first message that it cannot parse.

use std::io::{self, BufRead, Read};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use serde_json::Value;
use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::mpsc;
use tower_lsp::jsonrpc::{Request, Response};

/// The notification that stands in for a malformed message, so that its error is sent in order.
pub(crate) const MALFORMED: &str = "$/stridewise/malformed";

/// Room for the largest file that is read from disk, escaped as JSON.
const MAX_MESSAGE_BYTES: u64 = 4 * stridewise_host::MAX_FILE_BYTES as u64;
const MAX_HEADER_BYTES: u64 = 1024;

/// A stream of well-formed messages.
pub(crate) struct Input {
    messages: mpsc::Receiver<Vec<u8>>,
    current: io::Cursor<Vec<u8>>,
}

impl Input {
    /// Reads standard input on a thread of its own, and calls `on_end` when the editor closes it.
    pub(crate) fn stdin(on_end: impl FnOnce() + Send + 'static) -> Self {
        let (sender, messages) = mpsc::channel(16);
        std::thread::spawn(move || {
            let mut stdin = io::stdin().lock();
            while let Some(body) = read_body(&mut stdin) {
                let body = well_formed(&body);
                let message = format!("Content-Length: {}\r\n\r\n{body}", body.len());
                if sender.blocking_send(message.into_bytes()).is_err() {
                    break;
                }
            }
            on_end();
        });
        Input { messages, current: io::Cursor::default() }
    }
}

impl AsyncRead for Input {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        if self.current.fill_buf()?.is_empty() {
            self.current = io::Cursor::new(ready!(self.messages.poll_recv(cx)).unwrap_or_default());
        }
        Pin::new(&mut self.current).poll_read(cx, buffer)
    }
}

/// The next message's body, which is empty if its length is missing or too great. `None` at the end.
fn read_body(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut length = 0;
    loop {
        let mut line = Vec::new();
        input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line).ok().filter(|&read| read > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, stated)) = line.rsplit_once("content-length:") {
            length = stated.trim().parse().unwrap_or(0);
        } else if line.trim().is_empty() {
            break;
        }
    }
    let mut body = Vec::new();
    if length > MAX_MESSAGE_BYTES {
        io::copy(&mut input.take(length), &mut io::sink()).ok()?;
    } else {
        input.take(length).read_to_end(&mut body).ok()?;
    }
    Some(body)
}

/// Editors do send bytes that are not UTF-8, and halves of surrogate pairs. Dropping such an edit would leave
/// the server with the wrong text, so each becomes a character of the same width.
fn well_formed(body: &[u8]) -> String {
    let mut text = String::with_capacity(body.len());
    for chunk in body.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }
    if is_message(&text) {
        return text;
    }
    Some(without_surrogates(&text))
        .filter(|text| is_message(text))
        .unwrap_or_else(|| Request::build(MALFORMED).finish().to_string())
}

fn is_message(text: &str) -> bool {
    serde_json::from_str::<Request>(text).is_ok()
        || serde_json::from_str::<Value>(text).and_then(serde_json::from_value::<Response>).is_ok()
}

fn without_surrogates(json: &str) -> String {
    let mut repaired = String::with_capacity(json.len());
    let mut rest = json;
    while let Some((before, escape)) = rest.split_once('\\') {
        let unit = escape.strip_prefix('u').and_then(|hex| u16::from_str_radix(hex.get(..4)?, 16).ok());
        let (kept, length) = match (unit, escape.starts_with('\\')) {
            (Some(0xd800..=0xdfff), _) => ("\\ufffd", 5),
            (_, true) => ("\\\\", 1),
            (_, false) => ("\\", 0),
        };
        repaired.extend([before, kept]);
        rest = &escape[length..];
    }
    repaired + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn broken_text_in_an_edit_keeps_its_width() {
        let sent = b"{\"jsonrpc\":\"2.0\",\"method\":\"m\",\"params\":[\"caf\xe9 \\ud83d \\\\ud83d\"]}";
        let request: Request = serde_json::from_str(&well_formed(sent)).unwrap();
        assert_eq!(request.params().unwrap()[0], "caf? \u{fffd} \\ud83d");
    }
}
