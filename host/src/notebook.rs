//! Jupyter notebooks: their code cells joined into one Python text, and edits carried back to the cells.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;

use crate::{Error, TextFile, normalize_line_ends};

/// Cell magics whose body is still Python.
const PYTHON_MAGICS: [&str; 6] = ["%%time", "%%timeit", "%%capture", "%%prun", "%%writefile", "%%file"];

/// Line magics that run the statement after them, and their options that take a value.
const RUNNING_MAGICS: [&str; 3] = ["%time", "%timeit", "%prun"];
const OPTIONS_WITH_VALUES: [&str; 7] = ["-n", "-r", "-p", "-l", "-s", "-T", "-D"];

/// Code cells as one text that the engine can read. Each cell's bytes keep their offsets within the cell.
#[derive(Clone, Debug, Default)]
pub struct JoinedCells {
    text: String,
    cells: Vec<Range<usize>>,
}

impl JoinedCells {
    /// Joins `cells`, turning IPython's `%magic` and `!shell` lines into comments, except for the statements that
    /// they run.
    pub fn new<'a>(cells: impl IntoIterator<Item = &'a str>) -> Self {
        let mut joined = JoinedCells::default();
        for cell in cells {
            let start = joined.text.len();
            let first_word = cell.split_whitespace().next().unwrap_or_default();
            let foreign = first_word.starts_with("%%") && !PYTHON_MAGICS.contains(&first_word);
            for line in cell.split_inclusive('\n') {
                if let Some(plain) = without_running_magic(line).filter(|_| !foreign) {
                    joined.text.push_str(&plain);
                    continue;
                }
                let code = line.trim_start();
                match code.chars().next().filter(|_| foreign || is_magic(code)) {
                    Some(first) => {
                        let (indent, hashes) =
                            (&line[..line.len() - code.len()], "#".repeat(first.len_utf8()));
                        joined.text.extend([indent, &hashes, &code[first.len_utf8()..]]);
                    }
                    None => joined.text.push_str(line),
                }
            }
            joined.cells.push(start..joined.text.len());
            joined.text.push('\n');
        }
        joined
    }

    /// The text to analyse.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where each cell lies in [`text`](Self::text).
    pub fn cells(&self) -> &[Range<usize>] {
        &self.cells
    }

    /// The index of the cell in which `bytes` start, and their part of that cell.
    pub fn within_cell(&self, bytes: Range<usize>) -> (usize, Range<usize>) {
        let index = self.cells.partition_point(|cell| cell.start <= bytes.start).saturating_sub(1);
        let cell = self.cells.get(index).cloned().unwrap_or_default();
        let within = |offset: usize| offset.clamp(cell.start, cell.end) - cell.start;
        (index, within(bytes.start)..within(bytes.end))
    }
}

/// `%timeit -n 5 f()` as `_;           f()`, so that the statement keeps its place and the line its indentation.
fn without_running_magic(line: &str) -> Option<String> {
    let (head, magic) = line.split_at(line.find('%')?);
    let mut words = magic.split_inclusive(' ');
    let name = words.next().filter(|name| RUNNING_MAGICS.contains(&name.trim_end()))?;
    let mut length = name.len();
    while let Some(option) = words.next().filter(|word| word.starts_with(['-', ' '])) {
        let value = OPTIONS_WITH_VALUES.contains(&option.trim_end()).then(|| words.next()).flatten();
        length += option.len() + value.map_or(0, str::len);
    }
    // Only `%time` has the value of its statement.
    let is_assigned = head.trim_end().ends_with('=');
    let filler = if is_assigned && name == "%time " { "" } else { "_;" };
    ((is_assigned || head.trim().is_empty()) && length < magic.len())
        .then(|| format!("{head}{filler:length$}{}", &magic[length..]))
}

/// `% n` and `!= n` at the start of a line continue an expression.
fn is_magic(code: &str) -> bool {
    match code.as_bytes() {
        [b'%', next, ..] => next.is_ascii_alphabetic() || *next == b'%',
        [b'!', next, ..] => *next != b'=',
        _ => false,
    }
}

#[derive(Deserialize)]
struct Stored {
    cells: Vec<StoredCell>,
}

#[derive(Deserialize)]
struct StoredCell {
    cell_type: String,
    #[serde(default)]
    source: Value,
}

/// A code cell of a notebook on disk.
#[derive(Clone, Debug)]
pub(crate) struct Cell {
    /// Counted from 1 among all cells, as notebook editors do.
    pub(crate) number: usize,
    pub(crate) code: String,
    /// Where its `source` value lies in the notebook's JSON.
    stored: Range<usize>,
    has_crlf: bool,
}

/// Python writes `NaN` and `Infinity` into a notebook's outputs, which JSON does not allow. This puts a 0 for each,
/// and leaves every offset as it was.
fn without_non_finite(json: &str) -> String {
    let (mut plain, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find(['"', 'N', 'I']) {
        let (before, from) = rest.split_at(at);
        let word = ["NaN", "Infinity"].into_iter().find(|word| from.starts_with(word));
        let mut strings = serde_json::Deserializer::from_str(from).into_iter::<serde::de::IgnoredAny>();
        let length = word
            .map(str::len)
            .or_else(|| strings.next()?.ok().map(|_| strings.byte_offset()))
            .unwrap_or(from.len());
        plain.push_str(before);
        match word {
            Some(_) => plain.push_str(&format!("{:length$}", "0")),
            None => plain.push_str(&from[..length]),
        }
        rest = &from[length..];
    }
    plain + rest
}

pub(crate) fn code_cells(file: &TextFile) -> Result<Vec<Cell>, Error> {
    let json = file.text();
    let stored: Stored =
        serde_json::from_str(&without_non_finite(json)).map_err(|error| Error::Malformed {
            path: file.path().to_owned(),
            line: error.line(),
            column: error.column().max(1),
            message: format!(
                "not a Jupyter notebook of format 4: {}",
                error.to_string().split(" at line ").next().unwrap_or_default()
            ),
        })?;
    let mut cells = Vec::new();
    let mut searched = 0;
    for (cell, number) in stored.cells.iter().zip(1..).filter(|(cell, _)| !cell.source.is_null()) {
        let lost = || format!("cannot find the `source` of cell {number}");
        let stored = find_source(json, searched, &cell.source)
            .ok_or_else(|| Error::malformed(file.path(), json, searched, lost()))?;
        searched = stored.end;
        if cell.cell_type == "code" {
            let pieces = cell.source.as_array().map_or(std::slice::from_ref(&cell.source), Vec::as_slice);
            let code: String = pieces.iter().filter_map(Value::as_str).collect();
            let has_crlf = code.contains("\r\n");
            cells.push(Cell { number, code: normalize_line_ends(&code).into_owned(), stored, has_crlf });
        }
    }
    Ok(cells)
}

/// The place of the next `"source"` member that holds `value`. Only that place is rewritten by a fix, so
/// that outputs, key order and indentation stay as the notebook's own editor wrote them.
fn find_source(json: &str, from: usize, value: &Value) -> Option<Range<usize>> {
    json[from..].match_indices("\"source\"").find_map(|(at, key)| {
        let rest = json[from + at + key.len()..].trim_start().strip_prefix(':')?.trim_start();
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        let start = json.len() - rest.len();
        (values.next()?.ok()? == *value).then(|| start..start + values.byte_offset())
    })
}

/// The notebook's `json` with the code of each of its `cells` replaced by the matching one of `codes`.
pub(crate) fn with_code(json: &str, cells: &[Cell], codes: &[String]) -> String {
    let mut json = json.to_owned();
    for (cell, code) in cells.iter().zip(codes).rev().filter(|(cell, code)| cell.code != **code) {
        let old = &json[cell.stored.clone()];
        let code = if cell.has_crlf { code.replace('\n', "\r\n") } else { code.clone() };
        let new = match old.strip_prefix('[').and_then(|old| old.strip_suffix(']')) {
            Some(items) => {
                let opening = &items[..items.len() - items.trim_start().len()];
                let closing = &items[items.trim_end().len()..];
                let lines: Vec<_> =
                    code.split_inclusive('\n').map(|line| Value::from(line).to_string()).collect();
                format!("[{opening}{}{closing}]", lines.join(&format!(",{opening}")))
            }
            None => Value::from(code).to_string(),
        };
        json.replace_range(cell.stored.clone(), &new);
    }
    json
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn magics_become_comments_of_the_same_length() {
        let joined =
            JoinedCells::new(["%pip install x\n  !ls\na = (b\n  % c)", "%%bash\nécho", "%%time\nb = 2"]);
        assert_eq!(joined.text(), "#pip install x\n  #ls\na = (b\n  % c)\n#%bash\n##cho\n#%time\nb = 2\n");
        assert_eq!(joined.within_cell(joined.text().len() - 2..joined.text().len()), (2, 11..12));
    }

    #[test]
    fn a_timed_statement_stays_where_it_is() {
        let cell =
            "%time f(1)\n  %timeit -n 5 -q g(2)\nx = %time h(3)\nt = %timeit -o h(4)\ny = a %time + 1\n%time";
        let code = "_;    f(1)\n  _;              g(2)\nx =       h(3)\nt = _;         h(4)\ny = a %time + 1\n#time\n";
        assert_eq!(JoinedCells::new([cell]).text(), code);
    }

    #[test]
    fn an_edit_changes_only_that_cells_source() {
        let json = r#"{"nbformat": 4, "cells": [
 {"source": ["a = row"], "cell_type": "markdown"},
 {"cell_type": "code", "metadata": {"source": "web"}, "outputs": [{"x": 1.50}], "source": [
   "import x\r\n",
   "a = row"
  ]},
 {"cell_type": "code", "source": "caf\u00e9 = 1"}]}"#;
        let cells =
            code_cells(&TextFile::from_reader(Path::new("a.ipynb"), json.as_bytes()).unwrap()).unwrap();
        let read: Vec<_> = cells.iter().map(|cell| (cell.number, cell.code.as_str())).collect();
        assert_eq!(read, [(2, "import x\na = row"), (3, "café = 1")]);

        let edited = with_code(json, &cells, &["import x\na = Int64(row)".into(), "café = 1".into()]);
        assert_eq!(edited, json.replace("   \"a = row\"", "   \"a = Int64(row)\""));
    }
}
