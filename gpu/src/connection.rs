//! A worker's process and its pipes. Threads do the blocking, so that the client can always give up.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crate::protocol::Reply;

/// No reply is longer. A program that is no worker may print without end.
const MOST_LINE_BYTES: u64 = 64 << 20;
/// How long a worker has to leave by itself once its input closes.
const GRACE: Duration = Duration::from_secs(1);

enum Line {
    Reply(Reply),
    /// Anything else: a login banner, a panic, or a complaint from `ssh`.
    Noise(String),
    /// Standard output has closed.
    End,
}

pub(crate) enum Heard {
    Reply(Reply),
    Nothing,
    Ended,
}

pub(crate) struct Connection {
    child: Child,
    input: Option<Sender<String>>,
    output: Receiver<Line>,
    /// The last few lines that were no reply.
    noise: Vec<String>,
}

fn forward(pipe: impl Read, parse: impl Fn(&str) -> Option<Reply>, lines: &mpsc::SyncSender<Line>) {
    let (mut pipe, mut bytes) = (BufReader::new(pipe), Vec::new());
    while pipe.by_ref().take(MOST_LINE_BYTES).read_until(b'\n', &mut bytes).is_ok_and(|read| read > 0) {
        let text = String::from_utf8_lossy(&bytes);
        let printable = || text.chars().filter(|c| !c.is_control()).take(300).collect();
        if lines.send(parse(&text).map_or_else(|| Line::Noise(printable()), Line::Reply)).is_err() {
            return;
        }
        bytes.clear();
    }
}

impl Connection {
    pub fn open(mut command: Command) -> io::Result<Self> {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut stdin, stdout), stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let (input, requests) = mpsc::channel::<String>();
        let (lines, output) = mpsc::sync_channel(16);
        let complaints = lines.clone();
        thread::spawn(move || requests.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
        thread::spawn(move || forward(stderr, |_| None, &complaints));
        thread::spawn(move || {
            forward(stdout, |line| serde_json::from_str(line).ok(), &lines);
            lines.send(Line::End)
        });
        Ok(Connection { child, input: Some(input), output, noise: Vec::new() })
    }

    /// Queues a line. A worker that has gone shows as [`Heard::Ended`].
    pub fn send(&self, line: String) {
        self.input.as_ref().and_then(|input| input.send(line + "\n").ok());
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Waits a moment for a reply.
    pub fn listen(&mut self) -> Heard {
        match self.output.recv_timeout(Duration::from_millis(20)) {
            Ok(Line::Reply(reply)) => Heard::Reply(reply),
            Ok(Line::Noise(line)) => {
                self.noise.extend((!line.is_empty()).then_some(line));
                self.noise.drain(..self.noise.len().saturating_sub(4));
                Heard::Nothing
            }
            Err(RecvTimeoutError::Timeout) => Heard::Nothing,
            Ok(Line::End) | Err(RecvTimeoutError::Disconnected) => Heard::Ended,
        }
    }

    /// Closes the worker's input, which is how one behind `ssh` learns to stop, and kills it if it stays.
    fn close(&mut self) -> io::Result<ExitStatus> {
        self.input = None;
        let closed = Instant::now();
        while self.is_alive() && closed.elapsed() < GRACE {
            thread::sleep(Duration::from_millis(2));
        }
        self.child.kill()?;
        self.child.wait()
    }

    /// How a worker that has ended did so, with its last words.
    pub fn post_mortem(&mut self) -> String {
        let status = self.close().map_or_else(|error| error.to_string(), |status| status.to_string());
        let closed = Instant::now();
        while !matches!(self.listen(), Heard::Ended) && closed.elapsed() < GRACE / 4 {}
        if self.noise.is_empty() {
            format!("({status})")
        } else {
            format!("({status}): {}", self.noise.join("; "))
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close().ok();
    }
}
