//! The open documents, and keeping their analyses current.
//!
//! Everything here runs on one thread, and no lock is held across an `await`. An edit is therefore stored
//! before any later message is looked at. Only the analyses themselves run elsewhere.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use serde_json::Value;
use stridewise_core::{Cancel, Language};
use stridewise_host::Workspace;
use tokio::sync::{Notify, watch};
use tokio::task::spawn_blocking;
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{MessageType, Url};

use crate::diagnostics;
use crate::editor::{Editor, Preferences, file_path};
use crate::explorer::Window;
use crate::instances::{Choices, Survey, Switch};
use crate::snapshot::Snapshot;
use crate::text::Text;

/// Files are polled, because Neovim and Helix do not tell a server of changes made outside them.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Dependants and callers wait this long after an edit, so that the edited file has the processor first.
const DEPENDANT_DELAY: Duration = Duration::from_millis(150);

pub(crate) struct Session {
    pub(crate) client: Client,
    pub(crate) workspace: Workspace,
    /// This binary's path, taken at the start: after an upgrade the system names the deleted file.
    pub(crate) program: PathBuf,
    editor: OnceLock<Editor>,
    state: Mutex<State>,
    files_changed: Notify,
}

#[derive(Default)]
pub(crate) struct State {
    /// By the URI of the file or the notebook.
    pub(crate) documents: HashMap<Url, Document>,
    pub(crate) preferences: Preferences,
    /// The configuration in the editor's settings, which a command may since have overridden.
    stated_configuration: Option<String>,
}

pub(crate) struct Document {
    pub(crate) text: Arc<Text>,
    /// The explorer window that follows this text.
    pub(crate) window: Option<Window>,
    choices: Choices,
    cancel: Cancel,
    /// Filled by the analysis under way, and closed if another replaces it.
    outcome: watch::Receiver<Option<Arc<Snapshot>>>,
    /// Held by that analysis, so that a document never occupies more than one thread.
    turn: Arc<tokio::sync::Mutex<()>>,
    /// What the user has been told is wrong, so that it is not said again at each keystroke.
    problem: Option<String>,
}

impl State {
    /// The document that is, or has a cell that is, `uri`.
    pub(crate) fn find(&mut self, uri: &Url) -> Option<&mut Document> {
        self.documents.values_mut().find(|document| document.text.has(uri))
    }
}

impl Session {
    pub(crate) fn new(client: Client) -> Self {
        let (workspace, editor, state, files_changed) = Default::default();
        let program = std::env::current_exe().unwrap_or_else(|_| "stridewise".into());
        Session { client, workspace, program, editor, state, files_changed }
    }

    pub(crate) fn connect(&self, editor: Editor) {
        _ = self.editor.set(editor);
    }

    pub(crate) fn editor(&self) -> &Editor {
        self.editor.get_or_init(Editor::default)
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn text(&self, uri: &Url) -> Option<Arc<Text>> {
        Some(self.state().find(uri)?.text.clone())
    }

    /// Stores the new text of the document `key`, and starts its analysis.
    pub(crate) fn update(self: &Arc<Self>, key: Url, text: Text) {
        if file_path(&key).is_some() {
            self.workspace.set_unsaved(text.source.clone());
        }
        let text = Arc::new(text);
        let mut state = self.state();
        let preferences = state.preferences.clone();
        let document = state.documents.entry(key.clone()).or_insert_with(|| Document {
            text: text.clone(),
            window: None,
            choices: Choices::default(),
            cancel: Cancel::default(),
            outcome: watch::channel(None).1,
            turn: Arc::default(),
            problem: None,
        });
        let old = std::mem::replace(&mut document.text, text);
        self.clear(old.parts.iter().map(|part| &part.uri).filter(|uri| !document.text.has(uri)));
        if let Some(window) = &document.window {
            window.follow(&document.text.source);
        }
        self.start(key, document, preferences, false);
        self.files_changed.notify_one();
    }

    pub(crate) fn close(&self, key: &Url) {
        if let Some(document) = self.state().documents.remove(key) {
            document.cancel.cancel();
            self.workspace.forget_unsaved(document.text.source.path());
            self.clear(document.text.parts.iter().map(|part| &part.uri));
            self.files_changed.notify_one();
        }
    }

    fn clear<'a>(&self, uris: impl Iterator<Item = &'a Url>) {
        for uri in uris {
            let (client, uri) = (self.client.clone(), uri.clone());
            tokio::spawn(async move { client.publish_diagnostics(uri, Vec::new(), None).await });
        }
    }

    /// Takes the editor's settings. If they are malformed it says so, and keeps the ones in use.
    pub(crate) fn configure(self: &Arc<Self>, settings: &Value) {
        match Preferences::read(settings) {
            None => {}
            Some(Err(why)) => self.tell(MessageType::ERROR, format!("in the editor's settings: {why}")),
            Some(Ok(mut preferences)) => {
                let mut state = self.state();
                let stated =
                    std::mem::replace(&mut state.stated_configuration, preferences.configuration.clone());
                if stated == preferences.configuration {
                    preferences.configuration = state.preferences.configuration.clone();
                }
                drop(state);
                self.prefer(preferences);
            }
        }
    }

    pub(crate) fn prefer(self: &Arc<Self>, preferences: Preferences) {
        let mut state = self.state();
        if state.preferences != preferences {
            for (key, document) in &mut state.documents {
                self.start(key.clone(), document, preferences.clone(), true);
            }
            state.preferences = preferences;
        }
    }

    /// Shows another instance of a kernel, and gives its name.
    pub(crate) fn switch(self: &Arc<Self>, switch: &Switch) -> Option<String> {
        let mut state = self.state();
        let preferences = state.preferences.clone();
        let (key, document) =
            state.documents.iter_mut().find(|(_, document)| document.text.has(&switch.uri))?;
        // A lens is on show before a survey has met its kernel.
        let latest = document.outcome.borrow().clone();
        if let Some(analysis) = latest.as_ref().and_then(|snapshot| snapshot.analysis.as_ref())
            && !document.choices.survey.has(&switch.kernel)
        {
            let project = document.choices.survey.project.clone();
            document.choices.survey = Arc::new(Survey::new(project, analysis, analysis.diagnostics.iter()));
        }
        let instance = document.choices.find(switch)?.clone();
        document.choices.picked.insert(switch.kernel.clone(), instance.id);
        self.start(key.clone(), document, preferences, true);
        Some(instance.name)
    }

    pub(crate) fn tell(&self, level: MessageType, message: String) {
        let client = self.client.clone();
        tokio::spawn(async move { client.show_message(level, format!("stridewise: {message}")).await });
    }

    /// The analysis of the text that `uri` has now. An error if that text is edited before it is ready.
    pub(crate) async fn snapshot(&self, uri: &Url) -> Result<Option<Arc<Snapshot>>> {
        let Some(asked) = self.text(uri) else { return Ok(None) };
        loop {
            let current =
                self.state().find(uri).map(|document| (document.text.clone(), document.outcome.clone()));
            let (_, mut outcome) =
                current.filter(|(text, _)| Arc::ptr_eq(text, &asked)).ok_or_else(Error::content_modified)?;
            match outcome.wait_for(Option::is_some).await.map(|snapshot| snapshot.clone()) {
                Ok(Some(snapshot)) if !snapshot.is_stale() => return Ok(Some(snapshot)),
                _ if self.state().find(uri).is_some_and(|now| now.outcome.same_channel(&outcome)) => {
                    return Err(Error::internal_error());
                }
                _ => {}
            }
        }
    }

    /// Replaces the document's analysis. `unasked`: the editor does not know that its inlay hints are old.
    fn start(self: &Arc<Self>, key: Url, document: &mut Document, preferences: Preferences, unasked: bool) {
        let (cancel, (done, outcome)) = (Cancel::default(), watch::channel(None));
        std::mem::replace(&mut document.cancel, cancel.clone()).cancel();
        let replaced = std::mem::replace(&mut document.outcome, outcome);
        let (session, text, turn) = (self.clone(), document.text.clone(), document.turn.clone());
        let (choices, stop) = (document.choices.clone(), cancel.clone());
        tokio::spawn(async move {
            let take = move |workspace: &Workspace| {
                Some(Snapshot::take(workspace, text, preferences, choices, cancel, !unasked))
            };
            let Some(first) = session.analyze(&turn, &stop, take).await else { return };
            done.send_replace(Some(first.clone()));
            session.report_problem(&key, first.problem.clone());
            let published = diagnostics::publish(&session.client, &first, &[]).await;
            // Freeing an analysis takes milliseconds, which the diagnostics should not wait for.
            spawn_blocking(move || drop(replaced));
            if unasked {
                session.refresh_views();
            }
            if first.text.source.language() == Language::Worksheet {
                return;
            }

            tokio::time::sleep(DEPENDANT_DELAY).await;
            let quick = first.clone();
            let Some(whole) = session.analyze(&turn, &stop, move |workspace| quick.surveyed(workspace)).await
            else {
                return;
            };
            if let Some(document) = session.state().documents.get_mut(&key) {
                document.choices.survey = whole.choices.survey.clone();
            }
            done.send_replace(Some(whole.clone()));
            if diagnostics::of_parts(&whole, &[]) != published {
                diagnostics::publish(&session.client, &whole, &[]).await;
            }
            let was_provisional = first.analysis.as_ref().is_some_and(|analysis| analysis.is_provisional);
            if was_provisional || !whole.choices.shows_the_same_as(&first.choices) {
                session.refresh_views();
            }
        });
    }

    /// Takes a snapshot on another thread, when it is the document's `turn`. `None` once it is `stop`ped.
    async fn analyze(
        self: &Arc<Self>,
        turn: &tokio::sync::Mutex<()>,
        stop: &Cancel,
        take: impl FnOnce(&Workspace) -> Option<Snapshot> + Send + 'static,
    ) -> Option<Arc<Snapshot>> {
        let _turn = turn.lock().await;
        if stop.is_cancelled() {
            return None;
        }
        let session = self.clone();
        let snapshot = spawn_blocking(move || take(&session.workspace)).await.ok()??;
        (!stop.is_cancelled()).then(|| Arc::new(snapshot))
    }

    /// Has the editor ask for inlay hints and lenses again.
    fn refresh_views(self: &Arc<Self>) {
        let session = self.clone();
        tokio::spawn(async move {
            if session.editor().refreshes_inlay_hints {
                _ = session.client.inlay_hint_refresh().await;
            }
            if session.editor().refreshes_lenses {
                _ = session.client.code_lens_refresh().await;
            }
        });
    }

    fn report_problem(&self, key: &Url, problem: Option<String>) {
        let mut state = self.state();
        if let Some(message) = &problem
            && state.documents.values().all(|document| document.problem != problem)
        {
            self.tell(MessageType::ERROR, message.clone());
        }
        if let Some(document) = state.documents.get_mut(key) {
            document.problem = problem;
        }
    }

    pub(crate) fn look_for_changes(&self) {
        self.files_changed.notify_one();
    }

    /// For ever, analyses afresh each document whose imports or settings have changed.
    pub(crate) async fn refresh_dependants(self: Arc<Self>) {
        loop {
            _ = tokio::time::timeout(POLL_INTERVAL, self.files_changed.notified()).await;
            tokio::time::sleep(DEPENDANT_DELAY).await;
            let finished =
                |(key, document): (&Url, &Document)| Some((key.clone(), document.outcome.borrow().clone()?));
            let mut snapshots: Vec<_> = self.state().documents.iter().filter_map(finished).collect();
            let session = self.clone();
            let outdated = spawn_blocking(move || {
                snapshots.retain(|(_, snapshot)| session.workspace.has_changed(&snapshot.inputs));
                snapshots
            });
            for (key, _) in outdated.await.into_iter().flatten().filter(|(_, snapshot)| !snapshot.is_stale())
            {
                let mut state = self.state();
                let preferences = state.preferences.clone();
                if let Some(document) = state.documents.get_mut(&key) {
                    self.start(key, document, preferences, true);
                }
            }
        }
    }
}
