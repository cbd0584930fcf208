//! Runs checks and timings on a thread of their own, with progress and cancellation.

use std::sync::{Arc, Mutex, PoisonError};

use stridewise_core::scene::View;
use stridewise_core::{
    BankReport, BenchOptions, BenchReport, Cancel, CopyBench, Device, Monitor, Report, RunError, RunOptions,
    Subject, Trial, TrialReport,
};
use stridewise_gpu::Worker;

use crate::background::Latest;

#[derive(Clone)]
pub(crate) enum Task {
    /// The check of the first of these subjects that has one. Some come with the view that shows them.
    Check(Vec<(Option<View>, Subject)>, RunOptions),
    /// The timing of this access to shared memory, before and after the suggested fix.
    Banks(Subject),
    /// A finding that only a GPU can show.
    Trial(Trial),
    /// The copy out of each named layout into a compact buffer, with elements of so many bytes.
    Copies(Vec<(String, Subject)>, u32, RunOptions),
}

pub(crate) enum Outcome {
    Checked { title: String, view: Option<View>, report: Box<Report> },
    Timed(Vec<(String, BenchReport)>),
    Banks { instruction: String, report: Box<BankReport> },
    Tried(Box<TrialReport>),
}

/// A finished run. The generated CUDA is there even if it could not be run.
pub(crate) struct Finished {
    pub outcome: Result<Outcome, RunError>,
    pub cuda: Option<String>,
}

struct Progress {
    /// The stage, and the share of it that is done.
    state: Mutex<(String, f64)>,
    cancel: Cancel,
    wake: Arc<dyn Fn() + Send + Sync>,
}

impl Monitor for Progress {
    fn progress(&self, stage: &str, done: f64) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if state.0 != stage || (state.1 - done).abs() >= 0.01 {
            *state = (stage.to_owned(), done);
            (self.wake)();
        }
    }

    fn cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }
}

struct Order {
    task: Task,
    device: Device,
    worker: Option<String>,
    progress: Arc<Progress>,
}

pub(crate) struct Runner {
    /// The command that starts the worker; empty for this program's own.
    pub worker: String,
    thread: Latest<Order, Finished>,
    /// Of the run whose result is awaited.
    progress: Option<Arc<Progress>>,
    wake: Arc<dyn Fn() + Send + Sync>,
}

impl Runner {
    pub fn new(worker: Option<String>, wake: impl Fn() + Send + Sync + Clone + 'static) -> Self {
        // The worker is kept between runs, since starting CUDA takes longer than most checks.
        let mut kept = (None, Worker::new(None));
        let work = move |order: Order| {
            if kept.0 != order.worker {
                kept = (order.worker.clone(), Worker::new(order.worker.as_deref()));
            }
            let mut cuda = None;
            Finished { outcome: carry_out(&order, &mut kept.1, &mut cuda), cuda }
        };
        let thread = Latest::start(work, wake.clone());
        Self { worker: worker.unwrap_or_default(), thread, progress: None, wake: Arc::new(wake) }
    }

    pub fn start(&mut self, task: Task, device: Device) {
        self.cancel();
        let state = Mutex::new(("starting".into(), 0.0));
        let progress = Arc::new(Progress { state, cancel: Cancel::default(), wake: self.wake.clone() });
        let worker = Some(self.worker.trim().to_owned()).filter(|command| !command.is_empty());
        self.progress = Some(progress.clone());
        self.thread.ask(Order { task, device, worker, progress });
    }

    /// Stops the run, whose result is then never delivered.
    pub fn cancel(&mut self) {
        self.progress.take().inspect(|progress| progress.cancel.cancel());
    }

    pub fn is_busy(&self) -> bool {
        self.progress.is_some()
    }

    /// The stage of the run under way, and the share of it that is done.
    pub fn progress(&self) -> Option<(String, f64)> {
        Some(self.progress.as_ref()?.state.lock().unwrap_or_else(PoisonError::into_inner).clone())
    }

    pub fn finished(&mut self) -> Option<Finished> {
        let answer = self.thread.answer()?;
        self.progress.take()?;
        Some(answer.unwrap_or_else(|panic| Finished {
            outcome: Err(RunError::Failed(panic.to_string())),
            cuda: None,
        }))
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.cancel();
    }
}

fn carry_out(order: &Order, worker: &mut Worker, cuda: &mut Option<String>) -> Result<Outcome, RunError> {
    match &order.task {
        Task::Check(subjects, options) => {
            let check = subjects
                .iter()
                .find_map(|(view, subject)| Some((*view, subject.checks(options).into_iter().next()?)));
            let (view, check) = check
                .ok_or_else(|| RunError::Refused("there is nothing here that a kernel can test".into()))?;
            *cuda = check.cuda().ok();
            let values = check.values_in_words().map(|values| format!(", with {values}"));
            let title = check.title.clone() + &values.unwrap_or_default();
            Ok(Outcome::Checked {
                title,
                view,
                report: Box::new(check.run(order.device, worker, &*order.progress)?),
            })
        }
        Task::Trial(trial) => {
            *cuda = trial.cuda();
            Ok(Outcome::Tried(Box::new(trial.run(worker, &*order.progress)?)))
        }
        Task::Banks(subject) => {
            let timing = subject
                .bank_timing()
                .ok_or_else(|| RunError::Refused("the banks of this access are not known".into()))?;
            *cuda = Some(timing.cuda());
            Ok(Outcome::Banks {
                report: Box::new(timing.run(worker, &*order.progress)?),
                instruction: timing.instruction,
            })
        }
        Task::Copies(layouts, element_bytes, options) => {
            let mut reports = Vec::new();
            for (name, layout) in layouts {
                let copy = CopyBench::to_compact(*element_bytes, layout, options)?;
                if cuda.is_none() {
                    *cuda = copy.cuda().ok();
                }
                reports.push((
                    name.clone(),
                    copy.run(order.device, worker, &BenchOptions::default(), &*order.progress)?,
                ));
            }
            let listing = |(name, report): &(String, BenchReport)| {
                format!("// {name}: {}\n{}", report.plan, report.cuda)
            };
            *cuda = Some(reports.iter().map(listing).collect::<Vec<_>>().join("\n"));
            Ok(Outcome::Timed(reports))
        }
    }
}
