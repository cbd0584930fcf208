//! Serving over standard input and output, with what tower-lsp 0.20 leaves undone: ending on `exit`,
//! accepting `shutdown` with parameters, answering after a panic, and announcing notebooks.

use std::future::{Future, poll_fn};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::mpsc;
use tower_lsp::jsonrpc::{Error, Id, Request, Response};
use tower_lsp::{ClientSocket, ExitedError, LanguageServer, LspService};
use tower_service::Service;

use crate::input::{Input, MALFORMED};
use crate::notebook;

/// How long replies that are under way may take to go out once the server is to stop.
const LAST_WORDS: Duration = Duration::from_millis(100);
const EDITOR_CHECK_INTERVAL: Duration = Duration::from_millis(500);

type Reply = Pin<Box<dyn Future<Output = Result<Option<Response>, ExitedError>> + Send>>;

/// Serves until the editor says `exit`, closes the stream or dies. True if `shutdown` came first.
pub(crate) async fn serve<S: LanguageServer>(service: LspService<S>, socket: ClientSocket) -> bool {
    let (stop, mut stopped) = mpsc::unbounded_channel();
    let at_end = stop.clone();
    let input = Input::stdin(move || _ = at_end.send(()));
    let (clean, was_clean) = tokio::sync::watch::channel(false);
    let guard = Guard { service, stop, clean };
    // With a bound, requests that wait for an analysis would hold up the edits and cancellations behind them.
    // Edits stay in order because their handlers never await.
    let server = tower_lsp::Server::new(input, tokio::io::stdout(), socket).concurrency_level(usize::MAX);
    let mut serving = std::pin::pin!(server.serve(guard));
    tokio::select! {
        () = &mut serving => {}
        _ = stopped.recv() => tokio::time::timeout(LAST_WORDS, serving).await.unwrap_or_default(),
    }
    *was_clean.borrow()
}

struct Guard<S> {
    service: LspService<S>,
    stop: mpsc::UnboundedSender<()>,
    /// Whether `shutdown` came first, which the protocol wants shown in the exit status.
    clean: tokio::sync::watch::Sender<bool>,
}

impl<S: LanguageServer> Service<Request> for Guard<S> {
    type Response = Option<Response>;
    type Error = ExitedError;
    type Future = Reply;

    fn poll_ready(&mut self, cx: &mut Context) -> Poll<Result<(), ExitedError>> {
        self.service.poll_ready(cx)
    }

    fn call(&mut self, request: Request) -> Reply {
        let id = request.id().cloned();
        match (request.method(), id.clone()) {
            (MALFORMED, _) => {
                Box::pin(async { Ok(Some(Response::from_error(Id::Null, Error::parse_error()))) })
            }
            ("shutdown", Some(id)) => {
                self.clean.send_replace(true);
                self.service.call(Request::build("shutdown").id(id).finish())
            }
            ("exit", _) => {
                _ = self.stop.send(());
                Box::pin(async { Ok(None) })
            }
            ("initialize", _) => {
                if let Some(editor) = request.params().and_then(|params| params.get("processId")?.as_u64()) {
                    tokio::spawn(watch_editor(editor, self.stop.clone()));
                }
                let reply = self.service.call(request);
                Box::pin(async { Ok(reply.await?.map(announce_notebooks)) })
            }
            _ => answer_panics(self.service.call(request), id),
        }
    }
}

/// A child of the editor may hold the stream open after the editor has died, so the process is watched too.
async fn watch_editor(process: u64, stop: mpsc::UnboundedSender<()>) {
    let entry = PathBuf::from(format!("/proc/{process}"));
    // In a container the editor's process is out of sight from the start.
    if entry.exists() {
        while entry.exists() {
            tokio::time::sleep(EDITOR_CHECK_INTERVAL).await;
        }
        _ = stop.send(());
    }
}

fn announce_notebooks(response: Response) -> Response {
    let (id, mut result) = response.into_parts();
    if let Ok(Some(Value::Object(capabilities))) = result.as_mut().map(|body| body.get_mut("capabilities")) {
        capabilities.insert("notebookDocumentSync".into(), notebook::capability());
    }
    Response::from_parts(id, result)
}

/// The panic's own text goes to standard error, which editors keep in their log.
fn answer_panics(mut reply: Reply, id: Option<Id>) -> Reply {
    Box::pin(poll_fn(move |cx| {
        catch_unwind(AssertUnwindSafe(|| reply.as_mut().poll(cx))).unwrap_or_else(|_| {
            Poll::Ready(Ok(id.clone().map(|id| Response::from_error(id, Error::internal_error()))))
        })
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_handler_that_panics_gets_an_error_for_a_reply() {
        let reply = answer_panics(Box::pin(async { panic!("a bug") }), Some(Id::Number(7))).await;
        assert_eq!(reply, Ok(Some(Response::from_error(Id::Number(7), Error::internal_error()))));
    }
}
