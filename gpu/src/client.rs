//! The client of a worker: starts it when needed, waits for it, and replaces it after any mishap.

use std::process::Command;
use std::time::{Duration, Instant};

use stridewise_core::codegen::{Gpu, Job, Monitor, Outcome, RunError};

use crate::cache::Cache;
use crate::connection::{Connection, Heard};
use crate::protocol::{self, Inventory, Reply, Request};

/// A GPU behind a worker process. The process starts at the first request and ends when this is dropped.
pub struct Worker {
    command: Option<String>,
    timeout: Duration,
    running: Option<Running>,
}

struct Running {
    connection: Connection,
    greeted: bool,
    inventory: Option<Inventory>,
}

impl Worker {
    /// `command` starts the worker, as in `ssh gpubox stridewise worker`. It is split into words as a
    /// shell would split it, but no shell runs it. It must come from the user's own flags or settings,
    /// never from a file of an opened repository. `None` is this program's own `worker` command.
    pub fn new(command: Option<&str>) -> Self {
        Worker { command: command.map(str::to_owned), timeout: Duration::from_secs(120), running: None }
    }

    /// Sets how long the worker may stay silent before it is stopped. The default is two minutes.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Worker { timeout, ..self }
    }

    /// What the worker finds on its machine.
    pub fn inventory(&mut self, monitor: &dyn Monitor) -> Result<Inventory, RunError> {
        if let Some(inventory) = self.running.as_ref().and_then(|running| running.inventory.clone()) {
            return Ok(inventory);
        }
        monitor.progress("starting the worker", 0.0);
        let Reply::Found(inventory) = self.ask(&Request::Probe, monitor)? else {
            return Err(self.confused());
        };
        self.running.iter_mut().for_each(|running| running.inventory = Some(inventory.clone()));
        Ok(inventory)
    }

    /// Compiles CUDA sources for a compute capability such as 90, and returns the size of each cubin.
    /// This needs NVRTC, but no card and no driver.
    pub fn compile(
        &mut self,
        sources: &[String],
        architecture: u32,
        monitor: &dyn Monitor,
    ) -> Result<Vec<usize>, RunError> {
        match self.ask(&Request::Compile { sources: sources.to_vec(), architecture }, monitor)? {
            Reply::Compiled { bytes } => Ok(bytes),
            _ => Err(self.confused()),
        }
    }

    fn title(&self) -> String {
        self.command.as_ref().map_or("the worker".to_owned(), |command| format!("the worker `{command}`"))
    }

    fn confused(&mut self) -> RunError {
        self.running = None;
        RunError::Failed(format!("{} gave an answer to another question", self.title()))
    }

    fn start(&self) -> Result<Running, RunError> {
        let unavailable =
            |why: String| RunError::Unavailable(format!("cannot start {}: {why}", self.title()));
        let mut command;
        if let Some(text) = &self.command {
            let words = shlex::split(text).ok_or_else(|| unavailable("a quote is not closed".into()))?;
            command = Command::new(words.first().ok_or_else(|| unavailable("the command is empty".into()))?);
            command.args(&words[1..]);
        } else {
            command = Command::new(std::env::current_exe().map_err(|error| unavailable(error.to_string()))?);
            command.arg("worker");
        }
        let connection = Connection::open(command).map_err(|error| unavailable(error.to_string()))?;
        Ok(Running { connection, greeted: false, inventory: None })
    }

    /// The worker is kept only if it answers, and if no fault has ruined it.
    fn ask(&mut self, request: &Request, monitor: &dyn Monitor) -> Result<Reply, RunError> {
        let alive =
            self.running.take().and_then(|mut running| running.connection.is_alive().then_some(running));
        let mut running = alive.map_or_else(|| self.start(), Ok)?;
        running
            .connection
            .send(serde_json::to_string(request).map_err(|error| RunError::Failed(error.to_string()))?);
        match self.wait(&mut running, monitor)? {
            Reply::Error(error) => Err(error),
            reply => {
                let ruined = matches!(&reply, Reply::Done(outcome) if outcome.fault.is_some());
                self.running = (!ruined).then_some(running);
                Ok(reply)
            }
        }
    }

    fn wait(&self, running: &mut Running, monitor: &dyn Monitor) -> Result<Reply, RunError> {
        let mut last_heard = Instant::now();
        while !monitor.cancelled() {
            match running.connection.listen() {
                Heard::Reply(Reply::Hello { protocol: protocol::VERSION }) => running.greeted = true,
                Heard::Reply(Reply::Hello { protocol }) => {
                    return Err(RunError::Unavailable(format!(
                        "{} speaks protocol {protocol} and this program {}; install the same version on both machines",
                        self.title(),
                        protocol::VERSION
                    )));
                }
                Heard::Reply(Reply::Progress { stage, done }) => {
                    last_heard = Instant::now();
                    monitor.progress(&stage, done);
                }
                Heard::Reply(reply) => return Ok(reply),
                Heard::Nothing if last_heard.elapsed() < self.timeout => {}
                Heard::Nothing => return Err(RunError::TimedOut(self.timeout.as_secs())),
                Heard::Ended => {
                    let (title, how) = (self.title(), running.connection.post_mortem());
                    return Err(if running.greeted {
                        RunError::Failed(format!("{title} ended before it had finished {how}"))
                    } else {
                        RunError::Unavailable(format!("{title} did not start {how}"))
                    });
                }
            }
        }
        Err(RunError::Cancelled)
    }
}

impl Gpu for Worker {
    fn name(&mut self, monitor: &dyn Monitor) -> Result<String, RunError> {
        let Inventory { driver, card, nvrtc, .. } = self.inventory(monitor)?;
        driver.and(card).and_then(|card| nvrtc.and(Ok(card))).map_err(RunError::Unavailable)
    }

    fn execute(&mut self, job: &Job, monitor: &dyn Monitor) -> Result<Outcome, RunError> {
        match self.ask(&Request::Run(job.clone()), monitor)? {
            Reply::Done(outcome) => Ok(outcome),
            _ => Err(self.confused()),
        }
    }

    fn recall(&self, key: &str) -> Option<String> {
        String::from_utf8(Cache::user().get(key)?).ok()
    }

    fn remember(&self, key: &str, value: &str) {
        Cache::user().put(key, value.as_bytes());
    }
}
