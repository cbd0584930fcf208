//! Work that is kept out of the frame. Each thread wakes the window only when it has news.

use std::io::BufRead;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde::Deserialize;
use stridewise_host::STACK_BYTES;

const DISK_POLL: Duration = Duration::from_millis(250);

/// The work panicked.
#[derive(Debug, thiserror::Error)]
#[error("stridewise met a fault of its own here; standard error has the details")]
pub(crate) struct Panicked;

/// A thread that answers questions, and skips those that a later one has overtaken.
pub(crate) struct Latest<Question, Answer> {
    questions: Option<Sender<(u64, Question)>>,
    answers: Receiver<(u64, Result<Answer, Panicked>)>,
    thread: Option<JoinHandle<()>>,
    asked: u64,
    answered: u64,
}

impl<Question: Send + 'static, Answer: Send + 'static> Latest<Question, Answer> {
    pub fn start(
        mut work: impl FnMut(Question) -> Answer + Send + 'static,
        wake: impl Fn() + Send + 'static,
    ) -> Self {
        let ((questions, inbox), (outbox, answers)) = (channel::<(u64, Question)>(), channel());
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            while let Ok(first) = inbox.recv() {
                let (number, question) = inbox.try_iter().last().unwrap_or(first);
                let answer = catch_unwind(AssertUnwindSafe(|| work(question))).map_err(|_| Panicked);
                if outbox.send((number, answer)).is_ok() {
                    wake();
                }
            }
        });
        Self {
            questions: Some(questions),
            answers,
            thread: Some(thread.expect("the system starts a thread")),
            asked: 0,
            answered: 0,
        }
    }

    pub fn ask(&mut self, question: Question) {
        if self.questions.as_ref().is_some_and(|questions| questions.send((self.asked + 1, question)).is_ok())
        {
            self.asked += 1;
        }
    }

    /// The answer to the last question, once. Answers to earlier ones are dropped.
    pub fn answer(&mut self) -> Option<Result<Answer, Panicked>> {
        let (number, answer) = self.answers.try_iter().last()?;
        self.answered = number;
        (number == self.asked).then_some(answer)
    }

    /// Waits for the answer to the last question, if it is still due.
    pub fn wait(&mut self) -> Option<Result<Answer, Panicked>> {
        let due = self.is_busy().then_some(self.asked)?;
        self.answered = due;
        self.answers.iter().find(|(number, _)| *number == due).map(|(_, answer)| answer)
    }

    pub fn is_busy(&self) -> bool {
        self.answered < self.asked
    }
}

impl<Question, Answer> Drop for Latest<Question, Answer> {
    /// Lets the work in hand finish, since it may be a write or own a child process.
    fn drop(&mut self) {
        self.questions = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Notices changes to some files. It polls, which also works on network and container mounts.
pub(crate) struct Watch {
    paths: Sender<Vec<PathBuf>>,
    changes: Receiver<()>,
}

impl Watch {
    pub fn start(wake: impl Fn() + Send + 'static) -> Self {
        let ((paths, inbox), (outbox, changes)) = (channel::<Vec<PathBuf>>(), channel());
        let stamp = |path: &PathBuf| path.metadata().ok().map(|data| (data.len(), data.modified().ok()));
        thread::spawn(move || {
            let mut watched = Vec::new();
            loop {
                let mut changed = false;
                match inbox.recv_timeout(DISK_POLL) {
                    Ok(paths) if paths.iter().eq(watched.iter().map(|(path, _)| path)) => {}
                    Ok(paths) => {
                        watched = paths.into_iter().map(|path| (path.clone(), stamp(&path))).collect();
                        // A file may have changed between its reading and this first look.
                        changed = !watched.is_empty();
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return,
                }
                for (path, seen) in &mut watched {
                    let now = stamp(path);
                    changed |= std::mem::replace(seen, now) != now;
                }
                if changed && outbox.send(()).is_ok() {
                    wake();
                }
            }
        });
        Self { paths, changes }
    }

    pub fn watch(&self, paths: Vec<PathBuf>) {
        // The thread ends only when this handle is dropped.
        let _ = self.paths.send(paths);
    }

    pub fn saw_a_change(&self) -> bool {
        self.changes.try_iter().count() > 0
    }
}

/// One line from the editor that the window follows.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct Update {
    pub text: Option<String>,
    pub line: Option<u32>,
    pub name: Option<String>,
}

/// The updates in `input`. The channel closes at its end.
pub(crate) fn follow(
    input: Box<dyn BufRead + Send>,
    wake: impl Fn() + Send + 'static,
) -> Receiver<serde_json::Result<Update>> {
    let (outbox, updates) = channel();
    thread::spawn(move || {
        for line in input.split(b'\n').map_while(Result::ok).filter(|line| !line.trim_ascii().is_empty()) {
            if outbox.send(serde_json::from_slice(&line)).is_err() {
                return;
            }
            wake();
        }
        drop(outbox);
        wake();
    });
    updates
}
