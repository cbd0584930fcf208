//! "Run on GPU": the checks of a line, with progress and cancellation, and the result beside the line.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use stridewise_core::{Cancel, Check, Device, Monitor, Report, RunOptions};
use stridewise_gpu::Worker;
use stridewise_host::UserSettings;
use tokio::sync::watch;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::notification::Progress;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::*;

use crate::commands::failure;
use crate::diagnostics::{self, Remark};
use crate::session::Session;
use crate::snapshot::Snapshot;

/// Runs checks one at a time, on a worker that is kept between runs.
pub(crate) struct Runner {
    /// From the command line. It never comes from the editor's settings, which a repository can supply.
    stated_command: Option<String>,
    /// With the command that started it.
    worker: Mutex<Option<(Option<String>, Worker)>>,
    running: Mutex<HashMap<ProgressToken, Cancel>>,
    runs: AtomicU32,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The stage of a run, and its percentage.
type Stage = (String, u32);

struct Watcher {
    cancel: Cancel,
    stage: watch::Sender<Stage>,
}

impl Monitor for Watcher {
    fn progress(&self, stage: &str, fraction: f64) {
        let now = (stage.to_owned(), (fraction * 100.0) as u32);
        self.stage.send_if_modified(|before| std::mem::replace(before, now.clone()) != now);
    }

    fn cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }
}

/// tower-lsp drops a request that the editor cancels, and that stops the run.
struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Runner {
    pub(crate) fn new(stated_command: Option<String>) -> Self {
        let (worker, running, runs) = Default::default();
        Runner { stated_command, worker, running, runs }
    }

    pub(crate) fn cancel(&self, token: &ProgressToken) {
        lock(&self.running).get(token).inspect(|run| run.cancel());
    }

    /// Ends all runs and the worker's process.
    pub(crate) fn stop(&self) {
        lock(&self.running).values().for_each(Cancel::cancel);
        lock(&self.worker).take();
    }

    /// Runs what `stridewise run --line` would, for the first of `lines` that has anything to run.
    pub(crate) async fn run(
        self: &Arc<Self>,
        session: &Arc<Session>,
        snapshot: Arc<Snapshot>,
        lines: [u32; 2],
        token: Option<ProgressToken>,
    ) -> Result<Value> {
        let cancel = CancelOnDrop(Cancel::default());
        let analysed = snapshot.clone();
        let checks = tokio::task::spawn_blocking(move || checks(&analysed, lines)).await;
        let checks = checks.map_err(|_| Error::internal_error())?.map_err(failure)?;
        // A task of its own, so that the progress display is ended even if this request is dropped.
        let task = tokio::spawn(self.clone().with_progress(session.clone(), checks, token, cancel.0.clone()));
        let outcome = task.await.map_err(|_| Error::internal_error())?;
        if cancel.0.is_cancelled() {
            return Err(Error::request_cancelled());
        }
        let reports = outcome.map_err(failure)?;

        let remarks: Vec<Remark> = reports.iter().map(|(check, report)| remark(check, report)).collect();
        remarks.iter().for_each(|remark| session.tell(MessageType::INFO, remark.text.replace('\n', " ")));
        diagnostics::publish(&session.client, &snapshot, &remarks).await;
        Ok(reports.iter().map(|(check, report)| result(check, report)).collect())
    }

    async fn with_progress(
        self: Arc<Self>,
        session: Arc<Session>,
        checks: Vec<Check>,
        token: Option<ProgressToken>,
        cancel: Cancel,
    ) -> std::result::Result<Vec<(Check, Report)>, String> {
        let own =
            ProgressToken::String(format!("stridewise-run-{}", self.runs.fetch_add(1, Ordering::Relaxed)));
        let create = WorkDoneProgressCreateParams { token: own.clone() };
        let is_shown = token.is_some()
            || (session.editor().shows_progress
                && session.client.send_request::<WorkDoneProgressCreate>(create).await.is_ok());
        let token = token.unwrap_or(own);
        let show = async |step| {
            if is_shown {
                let params =
                    ProgressParams { token: token.clone(), value: ProgressParamsValue::WorkDone(step) };
                session.client.send_notification::<Progress>(params).await;
            }
        };

        lock(&self.running).insert(token.clone(), cancel.clone());
        let (title, cancellable) = ("stridewise run".into(), Some(true));
        let begin = WorkDoneProgressBegin { title, cancellable, message: None, percentage: Some(0) };
        show(WorkDoneProgress::Begin(begin)).await;
        let (stage, mut stages) = watch::channel(Stage::default());
        let runner = self.clone();
        let work = tokio::task::spawn_blocking(move || runner.run_checks(checks, &Watcher { cancel, stage }));
        while stages.changed().await.is_ok() {
            let (stage, percent) = stages.borrow().clone();
            let report =
                WorkDoneProgressReport { cancellable, message: Some(stage), percentage: Some(percent) };
            show(WorkDoneProgress::Report(report)).await;
        }
        show(WorkDoneProgress::End(WorkDoneProgressEnd::default())).await;
        lock(&self.running).remove(&token);
        work.await.map_err(|error| error.to_string())?
    }

    fn run_checks(
        &self,
        checks: Vec<Check>,
        watcher: &Watcher,
    ) -> std::result::Result<Vec<(Check, Report)>, String> {
        let command = match &self.stated_command {
            Some(command) => Some(command.clone()),
            None => UserSettings::load().map_err(|error| error.to_string())?.worker,
        };
        let mut kept = lock(&self.worker);
        kept.take_if(|(started_by, _)| *started_by != command);
        let (_, worker) = kept.get_or_insert_with(|| (command.clone(), Worker::new(command.as_deref())));
        let run = |check: Check| check.run(Device::Auto, worker, watcher).map(|report| (check, report));
        checks.into_iter().map(run).collect::<std::result::Result<_, _>>().map_err(|error| error.to_string())
    }
}

fn checks(snapshot: &Snapshot, lines: [u32; 2]) -> std::result::Result<Vec<Check>, String> {
    let mut options = RunOptions::default();
    options.hints = snapshot.preferences.hints;
    let on_line = |line: u32| snapshot.analysis.as_ref()?.checks(Some(line as usize), &options).ok();
    let mut checks = lines.into_iter().filter_map(on_line).find(|it| !it.is_empty()).unwrap_or_default();
    let obstacle = checks.iter().find_map(Check::obstacle);
    checks.retain(|check| check.obstacle().is_none());
    if checks.is_empty() {
        Err(obstacle.unwrap_or("there is nothing to run on this line".into()))
    } else {
        Ok(checks)
    }
}

fn remark(check: &Check, report: &Report) -> Remark {
    let fallback =
        report.fallback.as_ref().map(|why| format!("\nNo GPU was used: {why}")).unwrap_or_default();
    Remark {
        bytes: check.location.bytes.clone(),
        text: format!("{} ({}).{fallback}", report.summary(), check.title),
    }
}

fn result(check: &Check, report: &Report) -> Value {
    json!({
        "code": check.code,
        "device": if report.gpu.is_some() { "gpu" } else { "cpu" },
        "mismatches": report.principal().mismatches,
        "summary": report.summary(),
    })
}
