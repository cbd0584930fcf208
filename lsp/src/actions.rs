//! Code actions: the fixes, suppression, stating inputs, and the commands on a layout.

use serde_json::json;
use stridewise_core::{Diagnostic, Edit, Source};
use tower_lsp::lsp_types::{CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, Command};

use crate::commands::{self, At};
use crate::editor::Editor;
use crate::session::Session;
use crate::snapshot::{Snapshot, touches};
use crate::{diagnostics, instances};

const IGNORE: &str = "stridewise: ignore[";

/// The actions for the lines that the request touches, wherever on them the cursor is.
pub(crate) fn actions(
    session: &Session,
    snapshot: &Snapshot,
    params: &CodeActionParams,
) -> Vec<CodeActionOrCommand> {
    let (text, uri) = (&snapshot.text, &params.text_document.uri);
    let Some(lines) = text.lines(uri, params.range) else { return Vec::new() };
    let quick_fix = |title: &str, edits: &[Edit], found: Option<&Diagnostic>| CodeAction {
        title: capitalized(title),
        kind: Some(CodeActionKind::QUICKFIX),
        edit: Some(text.workspace_edit(edits, session.editor().takes_versioned_edits)),
        diagnostics: found.and_then(|found| diagnostics::convert(found, text)).map(|(_, it)| vec![it]),
        ..Default::default()
    };

    let is_here = |found: &&Diagnostic| touches(&found.location, &lines);
    let mut findings = Vec::new();
    if snapshot.diagnostics().any(|found| is_here(&found)) {
        findings.extend(snapshot.diagnostics_with_all_fixes(&session.workspace).into_iter().filter(is_here));
    }
    let mut actions = Vec::new();
    for &found in &findings {
        actions.extend(found.fixes.iter().enumerate().map(|(rank, fix)| CodeAction {
            is_preferred: Some(rank == 0 && fix.is_safe),
            ..quick_fix(&fix.title, &fix.edits, Some(found))
        }));
    }
    let bindings: Vec<_> = snapshot.bindings().iter().filter(|it| touches(&it.location, &lines)).collect();
    let inputs = bindings.iter().find_map(|binding| binding.layout.as_ref().err()?.fix.as_ref());
    actions.extend(inputs.map(|fix| quick_fix(&fix.title, &fix.edits, None)));
    for &found in &findings {
        let edit = suppression(&text.source, found.location.start().line, found.code);
        let title = format!("Suppress {} on this line", found.code);
        actions.extend(edit.map(|edit| quick_fix(&title, &[edit], Some(found))));
    }

    let at = At { uri: uri.clone(), position: params.range.start };
    if text.offset(uri, at.position).and_then(|offset| snapshot.target(offset)).is_some() {
        actions.extend(commands::ON_A_LAYOUT.map(|(title, name)| command(title.into(), name, json!(at))));
    }
    if snapshot.configurations.len() > 1 && !(bindings.is_empty() && findings.is_empty()) {
        let choices = snapshot.configurations.iter().map(Some).chain([None]);
        actions.extend(choices.filter(|name| *name != snapshot.active_configuration()).map(|name| {
            let title =
                name.map_or("Show all configurations".into(), |it| format!("Show configuration {it}"));
            command(title, commands::USE_CONFIGURATION, json!({ "name": name }))
        }));
    }

    actions.extend(instances::switches(snapshot, uri, &lines).into_iter().map(|switch| CodeAction {
        title: switch.title.clone(),
        command: Some(switch),
        ..Default::default()
    }));

    let mut offered: Vec<CodeAction> = Vec::new();
    for action in actions {
        let kind = action.kind.as_ref().map_or("", CodeActionKind::as_str);
        let only = params.context.only.as_ref();
        if only.is_none_or(|only| only.iter().any(|wanted| kind.starts_with(wanted.as_str())))
            && !offered.iter().any(|other| other.title == action.title && other.edit == action.edit)
        {
            offered.push(action);
        }
    }
    offered.into_iter().filter_map(|action| for_editor(action, session.editor())).collect()
}

/// An editor that takes only commands gets an edit by asking the server to send it, if it can apply one.
fn for_editor(action: CodeAction, editor: &Editor) -> Option<CodeActionOrCommand> {
    if editor.takes_action_literals {
        return Some(action.into());
    }
    let action = match action.edit {
        Some(edit) if editor.applies_edits => command(action.title, commands::APPLY_EDIT, json!(edit)),
        _ => action,
    };
    action.command.map(CodeActionOrCommand::Command)
}

fn command(title: String, name: &str, argument: serde_json::Value) -> CodeAction {
    let command = Some(Command::new(title.clone(), name.into(), Some(vec![argument])));
    CodeAction { title, command, ..Default::default() }
}

fn capitalized(title: &str) -> String {
    let mut characters = title.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// The edit that makes a comment ignore `code` on `line`.
fn suppression(source: &Source, line: u32, code: &str) -> Option<Edit> {
    let bytes = source.line_bytes(line)?;
    let written = source.text()[bytes.clone()].trim_end();
    let comment = format!("{} {IGNORE}{code}]", source.language().line_comment());
    let insert = |at: usize, text| Some(Edit { bytes: bytes.start + at..bytes.start + at, text });
    if let Some(list) = written.find(IGNORE) {
        insert(list + IGNORE.len(), format!("{code}, "))
    } else if written.ends_with('\\') {
        // Nothing may follow a backslash, so the comment goes above the statement.
        let continues =
            |line: &u32| source.line_bytes(*line).is_some_and(|it| source.text()[it].ends_with('\\'));
        let first = source.line_bytes((1..line).rev().take_while(continues).last().unwrap_or(line))?;
        let indent: String =
            source.text()[first.clone()].chars().take_while(|it| it.is_whitespace()).collect();
        Some(Edit { bytes: first.start..first.start, text: format!("{indent}{comment}\n") })
    } else {
        insert(written.len(), format!("  {comment}"))
    }
}
