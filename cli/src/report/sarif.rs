//! Diagnostics as a SARIF 2.1.0 log.

use std::collections::HashMap;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use stridewise_core::{Diagnostic, Fix, Severity};
use stridewise_host::Fingerprint;

use super::{Place, Places, whole_message};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const FINGERPRINT: &str = "stridewise/v1";
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// The whole log, around the outputs of [`result`] and the files that could not be checked.
pub(crate) fn log<'a>(results: impl Iterator<Item = &'a str>, failures: &[String]) -> String {
    let rules = stridewise_core::rules().into_iter().map(|rule| {
        json!({
            "id": rule.code,
            "shortDescription": { "text": rule.summary },
            "help": { "text": rule.explanation, "markdown": rule.explanation },
        })
    });
    let failed = failures.iter().map(|failure| json!({ "level": "error", "message": message(failure) }));
    let run = json!({
        "tool": {
            "driver": { "name": "stridewise", "version": env!("CARGO_PKG_VERSION"), "rules": Value::from_iter(rules) },
        },
        "invocations": [{ "executionSuccessful": failures.is_empty(), "toolExecutionNotifications": Value::from_iter(failed) }],
        "columnKind": "unicodeCodePoints",
        "results": numbered(results),
    });
    format!("{:#}\n", json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))
}

/// Findings that are alike in all but their lines are told apart by their order.
fn numbered<'a>(results: impl Iterator<Item = &'a str>) -> Vec<Value> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    let mut results: Vec<Value> = results.filter_map(|result| serde_json::from_str(result).ok()).collect();
    for result in &mut results {
        if let Value::String(digest) = &mut result["partialFingerprints"][FINGERPRINT] {
            let count = counts.entry(digest.clone()).or_default();
            *count += 1;
            *digest = format!("{digest}:{count}");
        }
    }
    results
}

pub(crate) fn result(diagnostic: &Diagnostic, places: &Places) -> String {
    let level = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Hint => "note",
    };
    let place = places.find(&diagnostic.location);
    let related = diagnostic.related.iter().enumerate().map(|(id, related)| {
        let place = places.find(&related.location);
        json!({ "id": id, "physicalLocation": location(&place), "message": message(&related.message) })
    });
    let fixes = diagnostic.fixes.iter().filter(|_| place.cell.is_none()).map(|it| fix(it, &place, places));
    let result = json!({
        "ruleId": diagnostic.code,
        "level": level,
        "message": message(&whole_message(diagnostic, places)),
        "locations": [{ "physicalLocation": location(&place) }],
        "relatedLocations": Value::from_iter(related),
        "partialFingerprints": { FINGERPRINT: format!("{:016x}", Fingerprint::of(diagnostic, Path::new(".")).digest()) },
        "fixes": Value::from_iter(fixes),
        "properties": { "witness": diagnostic.witness },
    });
    result.to_string()
}

fn fix(fix: &Fix, file: &Place, places: &Places) -> Value {
    let replacements = fix.edits.iter().map(|edit| {
        json!({ "deletedRegion": region(&places.of_bytes(edit.bytes.clone())), "insertedContent": { "text": edit.text } })
    });
    json!({
        "description": message(&fix.title),
        "artifactChanges": [{ "artifactLocation": artifact(file), "replacements": Value::from_iter(replacements) }],
    })
}

/// In SARIF's text `[a](b)` is a link and `{0}` a placeholder, which `t[0](1)` and `?{i64}` must not become.
fn message(text: &str) -> Value {
    let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}

fn location(place: &Place) -> Value {
    match place.cell {
        None => json!({ "artifactLocation": artifact(place), "region": region(place) }),
        Some(_) => json!({ "artifactLocation": artifact(place), "region": { "startLine": 1 } }),
    }
}

fn artifact(place: &Place) -> Value {
    let uri = if cfg!(windows) { windows_uri(&place.path) } else { unix_uri(&place.path) };
    json!({ "uri": uri })
}

/// A `file:` URI for an absolute path, and otherwise a relative reference.
fn unix_uri(path: &str) -> String {
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", escape(path))
}

/// As RFC 8089 has it: a drive starts the URI's path and keeps its colon, and a share's server is the host.
fn windows_uri(path: &str) -> String {
    let path = path.replace('\\', "/").replacen("//?/UNC/", "//", 1);
    let path = path.strip_prefix("//?/").or(path.strip_prefix("//./")).unwrap_or(&path);
    match path.split_once(":/") {
        Some((drive, rest)) if drive.len() == 1 => format!("file:///{drive}:/{}", escape(rest)),
        _ if path.starts_with("//") => format!("file:{}", escape(path)),
        _ => unix_uri(path),
    }
}

fn escape(path: &str) -> String {
    utf8_percent_encode(path, ESCAPED_IN_PATHS).to_string()
}

fn region(place: &Place) -> Value {
    let (start, end) = (place.start, place.end);
    json!({ "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_become_uris() {
        for (path, uri) in [
            (r"src\a b.py", "src/a%20b.py"),
            (r"C:\src\[é].py", "file:///C:/src/%5B%C3%A9%5D.py"),
            (r"c:/src\a.py", "file:///c:/src/a.py"),
            (r"\\?\C:\src\a.py", "file:///C:/src/a.py"),
            (r"\\.\C:\src\a.py", "file:///C:/src/a.py"),
            (r"\\server\share\a.py", "file://server/share/a.py"),
            (r"\\?\UNC\server\share\a.py", "file://server/share/a.py"),
        ] {
            assert_eq!(windows_uri(path), uri);
        }
        assert_eq!(unix_uri(r"/src/a\b.py"), "file:///src/a%5Cb.py");
        assert_eq!(unix_uri("C:/a.py"), "C%3A/a.py");
    }
}
