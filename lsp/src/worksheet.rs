//! What only worksheets get, since source files have a language server of their own for it: completion,
//! signatures, navigation, renaming, the outline and colours. None of it waits for an analysis.

use std::ops::Range as Bytes;
use std::sync::Arc;

use serde_json::json;
use stridewise_core::{Language, TokenKind, Worksheet};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::commands::failure;
use crate::editor::Editor;
use crate::markup::Markup;
use crate::text::Text;

/// Far more than anyone types. Each request reads the whole text, and each place in an answer its whole line.
const MAX_BYTES: usize = 256 << 10;
const MAX_LINE_BYTES: usize = 4096;

/// A token's type is sent as its index here.
const TOKEN_TYPES: [(TokenKind, SemanticTokenType); 9] = [
    (TokenKind::Comment, SemanticTokenType::COMMENT),
    (TokenKind::Keyword, SemanticTokenType::KEYWORD),
    (TokenKind::Number, SemanticTokenType::NUMBER),
    (TokenKind::Text, SemanticTokenType::STRING),
    (TokenKind::Operator, SemanticTokenType::OPERATOR),
    (TokenKind::Function, SemanticTokenType::FUNCTION),
    (TokenKind::Type, SemanticTokenType::TYPE),
    (TokenKind::Variable, SemanticTokenType::VARIABLE),
    (TokenKind::Parameter, SemanticTokenType::PARAMETER),
];

/// Offers these features: as capabilities, or to an editor that allows it as registrations for worksheets
/// alone, so that it does not ask two servers to rename a Python variable.
pub(crate) fn offer(editor: &ClientCapabilities) -> (ServerCapabilities, Vec<Registration>) {
    let legend =
        json!({ "tokenTypes": TOKEN_TYPES.map(|(_, name)| name), "tokenModifiers": ["declaration"] });
    let features = [
        ("completion", json!({})),
        ("signatureHelp", json!({ "triggerCharacters": ["(", ","] })),
        ("definition", json!({})),
        ("references", json!({})),
        ("rename", json!({})),
        ("documentSymbol", json!({})),
        ("semanticTokens", json!({ "legend": legend, "full": true })),
    ];
    let allowed = json!(editor.text_document);
    let (mut capabilities, mut registrations) = (json!({}), Vec::new());
    for (name, mut options) in features {
        if allowed[name]["dynamicRegistration"] == true {
            options["documentSelector"] = json!([{ "language": "stridewise" }, { "pattern": "**/*.layout" }]);
            let method = format!("textDocument/{name}");
            registrations.push(Registration { id: name.into(), method, register_options: Some(options) });
        } else {
            capabilities[format!("{name}Provider")] = options;
        }
    }
    (serde_json::from_value(capabilities).unwrap_or_default(), registrations)
}

/// An open worksheet.
pub(crate) struct Sheet {
    uri: Url,
    text: Arc<Text>,
    syntax: Worksheet,
}

impl Sheet {
    /// `None` for another language, and past the limits.
    pub(crate) fn new(uri: &Url, text: &Arc<Text>) -> Option<Self> {
        let source = &text.source;
        let is_usual =
            || source.text().len() <= MAX_BYTES && source.text().lines().all(|it| it.len() <= MAX_LINE_BYTES);
        (source.language() == Language::Worksheet && is_usual()).then(|| Sheet {
            uri: uri.clone(),
            syntax: Worksheet::new(source),
            text: text.clone(),
        })
    }

    pub(crate) fn offset(&self, position: Position) -> Option<usize> {
        self.text.offset(&self.uri, position)
    }

    fn range(&self, bytes: Bytes<usize>) -> Range {
        self.text.encoding.range(&self.text.source, bytes)
    }

    fn location(&self, bytes: Bytes<usize>) -> Location {
        Location::new(self.uri.clone(), self.range(bytes))
    }

    pub(crate) fn completions(&self, offset: usize, markup: Markup) -> CompletionResponse {
        let items = self.syntax.completions(offset).into_iter().map(|completion| CompletionItem {
            kind: Some(match completion.kind {
                TokenKind::Function => CompletionItemKind::FUNCTION,
                TokenKind::Keyword => CompletionItemKind::KEYWORD,
                TokenKind::Type => CompletionItemKind::TYPE_PARAMETER,
                _ => CompletionItemKind::VARIABLE,
            }),
            text_edit: Some(TextEdit::new(self.range(completion.replaces), completion.label.clone()).into()),
            documentation: Some(markup.documentation(completion.documentation)),
            ..CompletionItem::new_simple(completion.label, completion.detail)
        });
        CompletionResponse::Array(items.collect())
    }

    pub(crate) fn signature(&self, offset: usize, editor: &Editor) -> Option<SignatureHelp> {
        let signature = self.syntax.signature(offset)?;
        let column = |at: usize| self.text.encoding.width(signature.label.get(..at).unwrap_or_default());
        let label = |bytes: &Bytes<usize>| {
            if editor.takes_parameter_offsets {
                ParameterLabel::LabelOffsets([column(bytes.start), column(bytes.end)])
            } else {
                ParameterLabel::Simple(signature.label.get(bytes.clone()).unwrap_or_default().into())
            }
        };
        let parameters = signature
            .parameters
            .iter()
            .map(|bytes| ParameterInformation { label: label(bytes), documentation: None });
        // An index past the last parameter is the protocol's way to mark none.
        let active_parameter = Some(signature.active.unwrap_or(signature.parameters.len()) as u32);
        let information = SignatureInformation {
            parameters: Some(parameters.collect()),
            label: signature.label,
            documentation: Some(editor.signature_markup.documentation(signature.documentation)),
            active_parameter,
        };
        Some(SignatureHelp { signatures: vec![information], active_signature: Some(0), active_parameter })
    }

    /// The manual's entry for the function that is named at `offset`.
    pub(crate) fn function(&self, offset: usize, markup: Markup) -> Option<Hover> {
        let function = self.syntax.function(offset)?;
        let text = markup.block("stridewise", &function.label) + &function.documentation;
        Some(Hover { contents: HoverContents::Markup(markup.content(text)), range: None })
    }

    pub(crate) fn definition(&self, offset: usize) -> Option<GotoDefinitionResponse> {
        Some(self.location(self.syntax.definition(offset)?).into())
    }

    pub(crate) fn references(&self, offset: usize, with_definition: bool) -> Vec<Location> {
        let skipped = self.syntax.definition(offset).filter(|_| !with_definition);
        let places =
            self.syntax.references(offset).into_iter().filter(|bytes| Some(bytes) != skipped.as_ref());
        places.map(|bytes| self.location(bytes)).collect()
    }

    pub(crate) fn rename(&self, offset: usize, name: &str, versioned: bool) -> Result<WorkspaceEdit> {
        Ok(self.text.workspace_edit(&self.syntax.rename(offset, name).map_err(failure)?.edits, versioned))
    }

    pub(crate) fn symbols(&self, nested: bool) -> DocumentSymbolResponse {
        #[expect(deprecated, reason = "the struct cannot be built without its deprecated field")]
        let symbols = self.syntax.symbols().into_iter().map(|symbol| DocumentSymbol {
            name: symbol.name,
            kind: if symbol.is_run_time { SymbolKind::VARIABLE } else { SymbolKind::CONSTANT },
            range: self.range(symbol.statement),
            selection_range: self.range(symbol.bytes),
            detail: None,
            tags: None,
            deprecated: None,
            children: None,
        });
        if nested {
            return DocumentSymbolResponse::Nested(symbols.collect());
        }
        #[expect(deprecated, reason = "the struct cannot be built without its deprecated field")]
        let flat = symbols.map(|symbol| SymbolInformation {
            name: symbol.name,
            kind: symbol.kind,
            location: Location::new(self.uri.clone(), symbol.range),
            tags: None,
            deprecated: None,
            container_name: None,
        });
        DocumentSymbolResponse::Flat(flat.collect())
    }

    /// Each token is placed relative to the one before it.
    pub(crate) fn tokens(&self) -> SemanticTokensResult {
        let mut previous = Position::default();
        let tokens = self.syntax.tokens().into_iter().filter_map(|token| {
            let token_type = TOKEN_TYPES.iter().position(|(kind, _)| *kind == token.kind)? as u32;
            let start = self.text.encoding.position(&self.text.source, token.bytes.start);
            let length = self.text.encoding.width(self.text.source.text().get(token.bytes)?.lines().next()?);
            let delta_line = start.line.checked_sub(previous.line)?;
            let delta_start =
                start.character.checked_sub(if delta_line == 0 { previous.character } else { 0 })?;
            previous = start;
            let token_modifiers_bitset = u32::from(token.is_definition);
            Some(SemanticToken { delta_line, delta_start, length, token_type, token_modifiers_bitset })
        });
        SemanticTokens { result_id: None, data: tokens.collect() }.into()
    }
}
