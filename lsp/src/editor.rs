//! What is known of the editor: what it can do, and what its user prefers.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use stridewise_core::Language;
use stridewise_host::{absolute, unknown_word};
use tower_lsp::lsp_types::{InitializeParams, Url};

use crate::markup::Markup;
use crate::position::Encoding;

/// Fixed when the editor connects.
#[derive(Debug, Default)]
pub(crate) struct Editor {
    pub(crate) encoding: Encoding,
    pub(crate) hover_markup: Markup,
    pub(crate) completion_markup: Markup,
    pub(crate) signature_markup: Markup,
    pub(crate) takes_parameter_offsets: bool,
    pub(crate) takes_nested_symbols: bool,
    /// Without this, a code action can only be a command.
    pub(crate) takes_action_literals: bool,
    pub(crate) applies_edits: bool,
    pub(crate) takes_versioned_edits: bool,
    pub(crate) shows_progress: bool,
    pub(crate) refreshes_inlay_hints: bool,
    pub(crate) refreshes_lenses: bool,
    pub(crate) answers_for_settings: bool,
    root: PathBuf,
}

impl Editor {
    pub(crate) fn new(params: &InitializeParams) -> Self {
        let workspace = params.capabilities.workspace.clone().unwrap_or_default();
        let window = params.capabilities.window.clone().unwrap_or_default();
        let document = params.capabilities.text_document.clone().unwrap_or_default();
        let completion = document.completion.and_then(|it| it.completion_item).unwrap_or_default();
        let signature = document.signature_help.and_then(|it| it.signature_information).unwrap_or_default();
        let parameter = signature.parameter_information.unwrap_or_default();
        let symbols = document.document_symbol.unwrap_or_default();
        let folders = params.workspace_folders.iter().flatten().map(|folder| &folder.uri);
        let root = folders.chain(&params.root_uri).find_map(|uri| uri.to_file_path().ok());
        Editor {
            encoding: Encoding::agree(&params.capabilities),
            hover_markup: Markup::agree(document.hover.and_then(|it| it.content_format)),
            completion_markup: Markup::agree(completion.documentation_format),
            signature_markup: Markup::agree(signature.documentation_format),
            takes_parameter_offsets: parameter.label_offset_support == Some(true),
            takes_nested_symbols: symbols.hierarchical_document_symbol_support == Some(true),
            takes_action_literals: document
                .code_action
                .is_some_and(|it| it.code_action_literal_support.is_some()),
            applies_edits: workspace.apply_edit == Some(true),
            takes_versioned_edits: workspace.workspace_edit.and_then(|it| it.document_changes) == Some(true),
            shows_progress: window.work_done_progress == Some(true),
            refreshes_inlay_hints: workspace.inlay_hint.and_then(|it| it.refresh_support) == Some(true),
            refreshes_lenses: workspace.code_lens.and_then(|it| it.refresh_support) == Some(true),
            answers_for_settings: workspace.configuration == Some(true),
            root: absolute(&root.unwrap_or_else(|| ".".into())),
        }
    }

    /// An untitled buffer is taken to lie in the opened folder, whose settings and modules it then shares.
    pub(crate) fn path(&self, uri: &Url) -> PathBuf {
        file_path(uri).unwrap_or_else(|| self.root.join(uri.as_str().replace(['/', '\\', ':'], "-")))
    }
}

pub(crate) fn file_path(uri: &Url) -> Option<PathBuf> {
    // Neovim's name for a buffer without one is a bare `file://`.
    let path = uri.to_file_path().ok().filter(|path| uri.scheme() == "file" && path.file_name().is_some());
    path.map(|path| absolute(&path))
}

/// The language that editors call `id`.
pub(crate) fn language(id: &str) -> Option<Language> {
    match id {
        "stridewise" => Some(Language::Worksheet),
        "python" => Some(Language::Python),
        "cpp" | "cuda" | "cuda-cpp" => Some(Language::Cpp),
        "fortran" | "FortranFreeForm" => Some(Language::Fortran),
        _ => None,
    }
}

/// The editor's settings for the server. A repository can supply these, so none of them names a program.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Preferences {
    /// The named configuration to show; without one, all are tried.
    pub(crate) configuration: Option<String>,
    pub(crate) hints: bool,
    pub(crate) inlay_hint_length: usize,
    pub(crate) pictures: Pictures,
    /// Whether hovers may have `command:` links, which only VS Code follows.
    pub(crate) command_links: bool,
}

const KEYS: [&str; 5] = ["configuration", "hints", "inlayHintLength", "pictures", "commandLinks"];

/// Whether hovers have images, and for which theme.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Pictures {
    Off,
    Light,
    Dark,
}

impl Default for Preferences {
    fn default() -> Self {
        Preferences {
            configuration: None,
            hints: true,
            inlay_hint_length: 40,
            pictures: Pictures::Off,
            command_links: false,
        }
    }
}

impl Preferences {
    /// Reads `settings`, bare or under the key `stridewise`. `None` if they hold nothing for this server.
    pub(crate) fn read(settings: &Value) -> Option<Result<Self, String>> {
        let is_bare =
            |table: &&serde_json::Map<_, _>| !table.is_empty() && !table.values().any(Value::is_object);
        let ours = settings.get("stridewise").and_then(Value::as_object);
        let table = ours.or(settings.as_object().filter(is_bare))?;
        if let Some(key) = table.keys().find(|key| !KEYS.contains(&key.as_str())) {
            return Some(Err(unknown_word("key", key, &KEYS)));
        }
        let read = serde_json::from_value(table.clone().into()).map_err(|error| error.to_string());
        Some(
            read.map(|read: Self| Self {
                configuration: read.configuration.filter(|it| !it.is_empty()),
                ..read
            }),
        )
    }
}
