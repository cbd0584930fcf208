//! The worker's side of the protocol.

use std::io::{self, BufRead, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use stridewise_core::codegen::{Monitor, RunError};

use crate::cuda::Backend;
use crate::protocol::{self, Reply, Request};

#[allow(unsafe_code, reason = "the standard library has no exit that skips C's handlers")]
// SAFETY: this is the C library's signature, and the function may be called from any thread at any time.
unsafe extern "C" {
    safe fn _exit(status: std::ffi::c_int) -> !;
}

/// Requests that have been read and not yet answered.
static OPEN: AtomicUsize = AtomicUsize::new(0);

fn say(reply: &Reply) -> io::Result<()> {
    let mut output = io::stdout().lock();
    writeln!(output, "{}", serde_json::to_string(reply)?)?;
    output.flush()
}

struct Reporter;

impl Monitor for Reporter {
    fn progress(&self, stage: &str, done: f64) {
        // A client that has gone is noticed on standard input.
        say(&Reply::Progress { stage: stage.to_owned(), done }).ok();
    }

    fn cancelled(&self) -> bool {
        false
    }
}

/// Answers requests from standard input on standard output, until the input closes or a kernel faults.
///
/// If the input closes while a request is open, the client has gone or given up, and the process ends at once.
pub fn serve() -> io::Result<()> {
    say(&Reply::Hello { protocol: protocol::VERSION })?;
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        for line in
            io::stdin().lock().split(b'\n').map_while(Result::ok).filter(|line| !line.trim_ascii().is_empty())
        {
            OPEN.fetch_add(1, Ordering::SeqCst);
            sender.send(line).ok();
        }
        if OPEN.load(Ordering::SeqCst) > 0 {
            // CUDA's exit handlers would wait for a kernel that may never end.
            _exit(2);
        }
    });
    let backend = Backend::new();
    for line in lines {
        let reply = match serde_json::from_slice(&line) {
            Ok(Request::Probe) => Ok(Reply::Found(backend.inventory())),
            Ok(Request::Compile { sources, architecture }) => {
                (backend.compile(&sources, architecture, &Reporter))
                    .map(|cubins| Reply::Compiled { bytes: cubins.iter().map(Vec::len).collect() })
            }
            Ok(Request::Run(job)) => backend.execute(&job, &Reporter).map(Reply::Done),
            Err(error) => Err(RunError::Refused(format!("the worker cannot read the request: {error}"))),
        };
        let reply = reply.unwrap_or_else(Reply::Error);
        OPEN.fetch_sub(1, Ordering::SeqCst);
        say(&reply)?;
        if matches!(reply, Reply::Done(outcome) if outcome.fault.is_some()) {
            break;
        }
    }
    Ok(())
}
