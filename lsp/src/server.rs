//! The protocol's methods, each handed to the module that does the work.

use std::sync::{Arc, OnceLock};

use serde_json::Value;
use stridewise_core::Language;
use tokio::task::spawn_blocking;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;
use tower_lsp::{ClientSocket, LanguageServer, LspService};

use crate::commands::{self, At};
use crate::editor::{self, Editor};
use crate::run::Runner;
use crate::session::Session;
use crate::snapshot::Snapshot;
use crate::text::{Part, Text};
use crate::worksheet::{self, Sheet};
use crate::{actions, hover, inlay, instances, notebook};

pub(crate) struct Server {
    session: Arc<Session>,
    runner: Arc<Runner>,
    /// Decided by `initialize`, and sent once the editor is ready for them.
    registrations: OnceLock<Vec<Registration>>,
}

impl Server {
    pub(crate) fn service(runner: Arc<Runner>) -> (LspService<Server>, ClientSocket) {
        LspService::build(|client| Server {
            session: Arc::new(Session::new(client)),
            runner,
            registrations: OnceLock::new(),
        })
        .custom_method("notebookDocument/didOpen", Server::did_open_notebook)
        .custom_method("notebookDocument/didChange", Server::did_change_notebook)
        .custom_method("notebookDocument/didClose", Server::did_close_notebook)
        .custom_method("window/workDoneProgress/cancel", Server::cancel_progress)
        .finish()
    }

    async fn did_open_notebook(&self, message: notebook::Message) {
        notebook::open(&self.session, message);
    }

    async fn did_change_notebook(&self, message: notebook::Message) {
        notebook::change(&self.session, message);
    }

    async fn did_close_notebook(&self, message: notebook::Message) {
        notebook::close(&self.session, message);
    }

    async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        self.runner.cancel(&params.token);
    }

    /// Answers from the analysis of the text that `uri` has now, off the thread that takes edits. If the
    /// text changes meanwhile the editor is told so, and never given the old answer.
    async fn answer<T: Send + 'static>(
        &self,
        uri: &Url,
        work: impl FnOnce(&Session, &Snapshot) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let Some(snapshot) = self.session.snapshot(uri).await? else { return Ok(None) };
        let (session, asked) = (self.session.clone(), snapshot.text.clone());
        let answer =
            spawn_blocking(move || work(&session, &snapshot)).await.map_err(|_| Error::internal_error())?;
        let is_current = self.session.text(uri).is_some_and(|now| Arc::ptr_eq(&now, &asked));
        if is_current { Ok(answer) } else { Err(Error::content_modified()) }
    }

    /// Answers from the text of a worksheet, off the thread that takes edits.
    async fn of_sheet<T: Send + 'static>(
        &self,
        uri: Url,
        work: impl FnOnce(Sheet) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let Some(text) = self.session.text(&uri) else { return Ok(None) };
        spawn_blocking(move || work(Sheet::new(&uri, &text)?)).await.map_err(|_| Error::internal_error())
    }

    /// Like [`of_sheet`](Self::of_sheet), for an offset in it.
    async fn in_sheet<T: Send + 'static>(
        &self,
        place: TextDocumentPositionParams,
        work: impl FnOnce(&Sheet, usize) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.of_sheet(place.text_document.uri, move |sheet| work(&sheet, sheet.offset(place.position)?)).await
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let (for_worksheets, registrations) = worksheet::offer(&params.capabilities);
        _ = self.registrations.set(registrations);
        self.session.connect(Editor::new(&params));
        self.session.configure(&params.initialization_options.unwrap_or_default());
        let capabilities = ServerCapabilities {
            position_encoding: Some(self.session.editor().encoding.kind()),
            text_document_sync: Some(TextDocumentSyncCapability::Kind(TextDocumentSyncKind::INCREMENTAL)),
            hover_provider: Some(true.into()),
            inlay_hint_provider: Some(OneOf::Left(true)),
            code_action_provider: Some(true.into()),
            code_lens_provider: Some(CodeLensOptions { resolve_provider: None }),
            execute_command_provider: Some(ExecuteCommandOptions {
                commands: commands::ALL.map(String::from).into(),
                work_done_progress_options: WorkDoneProgressOptions::default(),
            }),
            ..for_worksheets
        };
        let version = Some(env!("CARGO_PKG_VERSION").into());
        Ok(InitializeResult {
            capabilities,
            server_info: Some(ServerInfo { name: "stridewise".into(), version }),
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        tokio::spawn(self.session.clone().refresh_dependants());
        if let Some(registrations) = self.registrations.get().filter(|list| !list.is_empty()) {
            _ = self.session.client.register_capability(registrations.clone()).await;
        }
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, language_id, version, text } = params.text_document;
        let editor = self.session.editor();
        let path = editor.path(&uri);
        if let Some(language) = Language::of_path(&path).or(editor::language(&language_id)) {
            let part = Part::new(uri.clone(), version, path, language, &text);
            self.session.update(uri, Text::of_file(part, editor.encoding));
        }
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let VersionedTextDocumentIdentifier { uri, version } = params.text_document;
        let old = self.session.state().documents.get(&uri).map(|document| document.text.clone());
        if let Some(old) = old
            && let Some(mut part) = old.parts.first().cloned()
        {
            part.edit(version, &params.content_changes, old.encoding);
            self.session.update(uri, Text::of_file(part, old.encoding));
        }
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.session.close(&params.text_document.uri);
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.session.look_for_changes();
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        let session = self.session.clone();
        if params.settings.is_null() && session.editor().answers_for_settings {
            let section = ConfigurationItem { scope_uri: None, section: Some("stridewise".into()) };
            let answer = session.client.configuration(vec![section]).await;
            answer.iter().flatten().for_each(|settings| session.configure(settings));
        } else {
            session.configure(&params.settings);
        }
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        let at = At { uri: text_document.uri.clone(), position };
        let work = move |session: &Session, snapshot: &Snapshot| {
            let offset = snapshot.text.offset(&at.uri, position)?;
            let markup = session.editor().hover_markup;
            let function =
                Sheet::new(&at.uri, &snapshot.text).and_then(|sheet| sheet.function(offset, markup));
            function.or_else(|| hover::hover(session, snapshot, offset, &at))
        };
        self.answer(&text_document.uri, work).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        let uri = params.text_document.uri.clone();
        let work = move |_: &Session, snapshot: &Snapshot| {
            Some(inlay::hints(snapshot, snapshot.text.lines(&params.text_document.uri, params.range)?))
        };
        self.answer(&uri, work).await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let uri = params.text_document.uri.clone();
        self.answer(&uri, move |session, snapshot| Some(actions::actions(session, snapshot, &params))).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        let uri = params.text_document.uri.clone();
        self.answer(&uri, move |_, snapshot| Some(instances::lenses(snapshot, &params.text_document.uri)))
            .await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        commands::execute(&self.session, &self.runner, params).await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let markup = self.session.editor().completion_markup;
        self.in_sheet(params.text_document_position, move |sheet, at| Some(sheet.completions(at, markup)))
            .await
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        let session = self.session.clone();
        let work = move |sheet: &Sheet, at| sheet.signature(at, session.editor());
        self.in_sheet(params.text_document_position_params, work).await
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        self.in_sheet(params.text_document_position_params, Sheet::definition).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let with_definition = params.context.include_declaration;
        let work = move |sheet: &Sheet, at| Some(sheet.references(at, with_definition));
        self.in_sheet(params.text_document_position, work).await
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let (name, versioned) = (params.new_name, self.session.editor().takes_versioned_edits);
        let work = move |sheet: &Sheet, at| Some(sheet.rename(at, &name, versioned));
        self.in_sheet(params.text_document_position, work).await?.transpose()
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        let nested = self.session.editor().takes_nested_symbols;
        self.of_sheet(params.text_document.uri, move |sheet| Some(sheet.symbols(nested))).await
    }

    async fn semantic_tokens_full(
        &self,
        params: SemanticTokensParams,
    ) -> Result<Option<SemanticTokensResult>> {
        self.of_sheet(params.text_document.uri, |sheet| Some(sheet.tokens())).await
    }
}
