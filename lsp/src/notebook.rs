//! The protocol's notebook messages, which tower-lsp 0.20 predates. Code cells are analysed as one text.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use stridewise_core::Language;
use tower_lsp::lsp_types::{
    TextDocumentContentChangeEvent, TextDocumentItem, Url, VersionedTextDocumentIdentifier,
};

use crate::session::Session;
use crate::text::{Part, Text};

/// Asks for the Python cells of every notebook, and for no others.
pub(crate) fn capability() -> Value {
    json!({ "notebookSelector": [{ "cells": [{ "language": "python" }] }] })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Message {
    notebook_document: Notebook,
    #[serde(default)]
    cell_text_documents: Vec<Value>,
    #[serde(default)]
    change: Change,
}

#[derive(Deserialize)]
struct Notebook {
    uri: Url,
    #[serde(default)]
    cells: Vec<Cell>,
}

#[derive(Deserialize)]
struct Cell {
    kind: u8,
    document: Url,
}

const CODE_CELL: u8 = 2;

#[derive(Default, Deserialize)]
struct Change {
    #[serde(default)]
    cells: CellChanges,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CellChanges {
    structure: Option<Structure>,
    text_content: Vec<CellEdits>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Structure {
    array: Splice,
    #[serde(default)]
    did_open: Vec<TextDocumentItem>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Splice {
    start: usize,
    delete_count: usize,
    #[serde(default)]
    cells: Vec<Cell>,
}

#[derive(Deserialize)]
struct CellEdits {
    document: VersionedTextDocumentIdentifier,
    changes: Vec<TextDocumentContentChangeEvent>,
}

pub(crate) fn open(session: &Arc<Session>, message: Message) {
    let Notebook { uri, cells } = message.notebook_document;
    let opened = message.cell_text_documents.into_iter().filter_map(|item| serde_json::from_value(item).ok());
    let parts = parts(session, &uri, &cells, &opened.collect::<Vec<_>>(), &[]);
    store(session, uri, parts);
}

pub(crate) fn change(session: &Arc<Session>, message: Message) {
    let uri = message.notebook_document.uri;
    let Some(old) = session.state().documents.get(&uri).map(|document| document.text.clone()) else { return };
    let CellChanges { structure, text_content } = message.change.cells;
    let mut new = old.parts.clone();
    if let Some(Structure { array, did_open }) = structure {
        let start = array.start.min(new.len());
        let end = start.saturating_add(array.delete_count).min(new.len());
        new.splice(start..end, parts(session, &uri, &array.cells, &did_open, &old.parts));
    }
    for CellEdits { document, changes } in text_content {
        let is_edited = |part: &&mut Part| part.uri == document.uri;
        if let Some(part) = new.iter_mut().find(is_edited) {
            part.edit(document.version, &changes, old.encoding);
        }
    }
    store(session, uri, new);
}

pub(crate) fn close(session: &Session, message: Message) {
    session.close(&message.notebook_document.uri);
}

/// A part for each of `cells`, whose text has just been `opened` or, if the cell was moved, is `known`.
fn parts(
    session: &Session,
    notebook: &Url,
    cells: &[Cell],
    opened: &[TextDocumentItem],
    known: &[Part],
) -> Vec<Part> {
    let path = session.editor().path(notebook);
    let part = |cell: &Cell| {
        let item = opened.iter().find(|item| item.uri == cell.document);
        let moved = known.iter().find(|part| item.is_none() && part.uri == cell.document);
        moved.cloned().unwrap_or_else(|| {
            let is_python = item.is_some_and(|item| cell.kind == CODE_CELL && item.language_id == "python");
            let (version, text) = item.map_or((0, ""), |item| (item.version, &item.text));
            // Some editors send every cell. The others keep their place, so that indices agree.
            let part = Part::new(cell.document.clone(), version, path.clone(), Language::Python, text);
            Part { is_code: is_python, ..part }
        })
    };
    cells.iter().map(part).collect()
}

fn store(session: &Arc<Session>, uri: Url, parts: Vec<Part>) {
    let editor = session.editor();
    let text = Text::of_notebook(editor.path(&uri), parts, editor.encoding);
    session.update(uri, text);
}
