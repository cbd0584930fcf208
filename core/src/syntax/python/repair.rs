//! Parses text that may be in the middle of being typed.
//!
//! tree-sitter recovers poorly from a broken Python line: an open bracket swallows the rest of the
//! file, and `x =` silently takes the next line as its value. So each broken statement is
//! overwritten with a harmless one of the same length, which leaves every offset as it was.

use std::ops::Range;

use tree_sitter::{Parser, Tree};

use super::lines::{LogicalLine, logical_lines};
use super::reparse::Memory;

/// A syntax tree, and the statements that had to be overwritten to get it.
pub(super) struct Parsed {
    pub(super) tree: Tree,
    /// In order. What is left in one is the target that the statement would have assigned.
    pub(super) holes: Vec<Range<usize>>,
}

pub(super) fn parse(text: &str, memory: &mut Memory) -> Option<Parsed> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_python::LANGUAGE.into()).ok()?;
    let lines = logical_lines(text);
    let text_of = |line: &LogicalLine| text.get(line.bytes.clone()).unwrap_or("");
    let mut suspects = lines.iter().map(text_of).filter(|line| may_dangle(line) || open_brackets(line) > 0);
    if suspects.all(|line| memory.line(line, || is_whole(&mut parser, line)))
        && let Some(tree) = memory.parse(&mut parser, text.as_bytes())
    {
        return Some(Parsed { tree, holes: Vec::new() });
    }

    let mut repaired = text.as_bytes().to_vec();
    let mut holes: Vec<Range<usize>> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let is_overwritten = holes.last().is_some_and(|hole| hole.contains(&line.bytes.start));
        if is_overwritten || memory.line(text_of(line), || is_whole(&mut parser, text_of(line))) {
            continue;
        }
        let starless = without_spreads(text_of(line));
        if starless != text_of(line) && memory.line(&starless, || is_whole(&mut parser, &starless)) {
            repaired.get_mut(line.bytes.clone())?.copy_from_slice(starless.as_bytes());
            continue;
        }
        let block = lines.iter().skip(index + 1).take_while(|inner| inner.indent > line.indent);
        let (stand_in, keeps_block) = stand_in(&mut parser, text_of(line));
        let end = if keeps_block { line } else { block.last().unwrap_or(line) }.bytes.end;
        let hole = line.bytes.start..end;
        overwrite(repaired.get_mut(hole.clone())?, stand_in);
        holes.push(hole);
    }
    let tree = memory.parse(&mut parser, &repaired).or_else(|| parser.parse(&repaired, None))?;
    Some(Parsed { tree, holes })
}

/// The line with a space for each star that spreads. In a tuple without brackets, the grammar takes one only
/// before a name, and so refuses `return a, *([None] * 5)`.
fn without_spreads(line: &str) -> String {
    let blank = |(at, c): (usize, char)| {
        let before = line[..at].trim_end();
        let starts_item = || {
            before.ends_with([',', '='])
                || ["return", "yield", "in"].contains(&before.rsplit(|c| !is_word(c)).next().unwrap_or(""))
        };
        if c == '*' && !line[at + 1..].starts_with('*') && starts_item() { ' ' } else { c }
    };
    line.char_indices().map(blank).collect()
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn first_word(line: &str) -> &str {
    line.split(|c| !is_word(c)).next().unwrap_or("")
}

/// Whether the line ends in a token that would carry the parser on to the next line.
fn may_dangle(line: &str) -> bool {
    let last_word = line.rsplit(|c| !is_word(c)).next().unwrap_or("");
    line.ends_with(['=', '+', '-', '*', '/', '%', '&', '|', '^', '<', '>', '.', '@', '~'])
        || ["and", "or", "not", "if", "else", "in", "is", "import", "as", "assert"].contains(&last_word)
}

/// How many brackets the line may leave open. One would have the rest of the file parsed in vain.
pub(super) fn open_brackets(line: &str) -> usize {
    let count = |brackets: [u8; 3]| line.bytes().filter(|byte| brackets.contains(byte)).count();
    count(*b"([{").saturating_sub(count(*b")]}"))
}

/// Whether the line is a statement or the header of a block.
fn is_whole(parser: &mut Parser, line: &str) -> bool {
    let (before, after) = match first_word(line) {
        "elif" | "else" => ("if _: pass\n", ""),
        "except" | "finally" => ("try: pass\n", ""),
        "try" => ("", "\nfinally: pass"),
        "case" if line.contains(':') && !line.starts_with("case =") => ("match _:\n ", ""),
        _ if line.starts_with('@') => ("", "\ndef _(): pass"),
        _ => ("", ""),
    };
    parser.parse(format!("{before}{line}{after}\n"), None).is_some_and(|tree| !tree.root_node().has_error())
}

/// What takes a broken line's place, and whether the block under it can stay.
fn stand_in<'a>(parser: &mut Parser, line: &'a str) -> (&'a str, bool) {
    let keyword = first_word(line);
    let header = match keyword {
        "def" | "class" => return (first_word(line[keyword.len()..].trim_start()), false),
        "if" | "while" | "for" | "with" => "if _:",
        "elif" => "elif _:",
        "return" => "return _",
        _ if line.starts_with('@') => return ("", true),
        _ => {
            let target = line.split_once(['=', ':']).map_or("", |(target, _)| target);
            let target = target.trim_end_matches(|c| " +-*/%&|^<>".contains(c));
            let is_target = !target.contains('\n') && is_whole(parser, &format!("{target} = 0"));
            return (if is_target { target } else { "0" }, false);
        }
    };
    let room = line.lines().next().unwrap_or("").len();
    if header.len() <= room { (header, true) } else { ("0", false) }
}

fn overwrite(bytes: &mut [u8], stand_in: &str) {
    let mut stand_in = stand_in.bytes();
    for byte in bytes.iter_mut().filter(|byte| **byte != b'\n') {
        *byte = stand_in.next().unwrap_or(b' ');
    }
}
