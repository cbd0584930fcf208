//! The stridewise language server.
//!
//! `input` and `transport` carry messages, `server` hands each to its module, and `session` keeps the open
//! documents' analyses current. Every answer is made from a `snapshot`: one text with its analysis.
//!
//! This crate is part of the `stridewise` binary. Its items may change in any release.

#![warn(missing_docs)]

mod actions;
mod commands;
mod diagnostics;
mod editor;
mod explorer;
mod hover;
mod inlay;
mod input;
mod instances;
mod markup;
mod notebook;
mod position;
mod run;
mod server;
mod session;
mod snapshot;
mod text;
mod transport;
mod worksheet;

use std::io;
use std::sync::Arc;

use run::Runner;
use server::Server;
use stridewise_host::STACK_BYTES;

/// Serves one editor over standard input and output, and returns whether it shut the server down in order.
///
/// `worker` is the command that starts a GPU worker, in place of the one in the user's settings.
pub fn serve(worker: Option<String>) -> io::Result<bool> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().thread_stack_size(STACK_BYTES).build()?;
    let runner = Arc::new(Runner::new(worker));
    let (service, socket) = Server::service(runner.clone());
    let in_order = runtime.block_on(transport::serve(service, socket));
    runner.stop();
    // Waiting for an analysis to notice that it is cancelled would only keep the editor waiting.
    runtime.shutdown_background();
    Ok(in_order)
}
