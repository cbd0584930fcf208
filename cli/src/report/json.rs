//! Diagnostics as JSON. Every field here is promised in `docs/command-line.md`.

use serde_json::{Value, json};
use stridewise_core::{Diagnostic, Fix};

use super::{Place, Places};

pub(crate) fn place(place: &Place) -> Value {
    let mut object = json!({
        "path": place.path,
        "line": place.start.line,
        "column": place.start.column,
        "end_line": place.end.line,
        "end_column": place.end.column,
    });
    if let Some(cell) = place.cell {
        object["cell"] = json!(cell);
    }
    object
}

fn place_with(at: &Place, key: &str, text: &str) -> Value {
    let mut object = place(at);
    object[key] = json!(text);
    object
}

pub(crate) fn diagnostic(diagnostic: &Diagnostic, places: &Places) -> Value {
    let related = diagnostic.related.iter();
    let mut object = place_with(&places.find(&diagnostic.location), "message", &diagnostic.message);
    object["code"] = json!(diagnostic.code);
    object["severity"] = json!(diagnostic.severity.name());
    object["witness"] = json!(diagnostic.witness);
    object["instance"] = json!(diagnostic.instances.first());
    object["instances"] = json!(diagnostic.instances);
    object["notes"] = json!(diagnostic.notes);
    object["related"] =
        related.map(|it| place_with(&places.find(&it.location), "message", &it.message)).collect();
    object["fixes"] = diagnostic.fixes.iter().map(|it| fix(it, places)).collect();
    object
}

fn fix(fix: &Fix, places: &Places) -> Value {
    let edits =
        fix.edits.iter().map(|edit| place_with(&places.of_bytes(edit.bytes.clone()), "text", &edit.text));
    json!({ "title": fix.title, "safe": fix.is_safe, "edits": edits.collect::<Value>() })
}
