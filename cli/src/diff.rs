//! The fixes made in a document as a unified diff, in the form that `git apply` and `patch -p1` take.

use std::io::{self, IsTerminal};
use std::path::Path;

use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, ChangeTag};
use stridewise_host::Document;

use crate::terminal::printable;

const CONTEXT_LINES: usize = 3;

/// A program gets the file's own bytes, whatever its encoding and line ends. A terminal gets readable text.
pub(crate) fn diff(real_path: &Path, document: &Document) -> Vec<u8> {
    let (file, fixed) = (document.file(), document.fixed_text());
    if io::stdout().is_terminal() {
        unified(real_path, printable(file.text()).as_bytes(), printable(&fixed).as_bytes())
    } else {
        unified(real_path, file.bytes(), &file.encode(&fixed))
    }
}

fn unified(path: &Path, old: &[u8], new: &[u8]) -> Vec<u8> {
    if old == new {
        return Vec::new();
    }
    let [old, new] = [old, new].map(|bytes| Vec::from_iter(bytes.split_inclusive(|&byte| byte == b'\n')));
    let mut diff = format!("--- {}\n+++ {}\n", name("a", path), name("b", path)).into_bytes();
    let changes = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    for hunk in similar::group_diff_ops(changes, CONTEXT_LINES) {
        diff.extend(format!("{}\n", UnifiedHunkHeader::new(&hunk)).bytes());
        for change in hunk.iter().flat_map(|lines| lines.iter_changes(&old, &new)) {
            diff.push(match change.tag() {
                ChangeTag::Equal => b' ',
                ChangeTag::Delete => b'-',
                ChangeTag::Insert => b'+',
            });
            diff.extend(change.value());
            if !change.value().ends_with(b"\n") {
                diff.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
    diff
}

/// The file on one `side`, from the current folder, and spelt as git spells it.
fn name(side: &str, real_path: &Path) -> String {
    let here = Path::new(".").canonicalize().unwrap_or_default();
    let path = real_path.strip_prefix(here).unwrap_or(real_path).to_string_lossy();
    let name = format!("{side}/{}", path.replace(std::path::MAIN_SEPARATOR, "/").trim_start_matches('/'));
    if printable(&name) != name || name.contains(['"', '\\', '\t', '\n']) {
        let spelt = |byte: u8| match byte {
            b' '..=b'~' if !matches!(byte, b'"' | b'\\') => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        format!("\"{}\"", String::from_iter(name.bytes().map(spelt)))
    } else if name.contains(' ') {
        name + "\t"
    } else {
        name
    }
}
