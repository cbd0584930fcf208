//! Lowers Python to the IR.
//!
//! Whatever has no construct in the IR becomes a call of a builtin (`set`, `dict`, an f-string) or an
//! unknown value. Broken statements cost only their own values: see [`repair`].

mod definitions;
mod expressions;
mod lines;
mod literals;
mod repair;
mod reparse;
mod statements;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

use self::reparse::Functions;
pub(crate) use self::reparse::Memory;
use super::tree::{children, comments, fields, has_token};
use crate::ir::{self, MAX_NESTING, Name};
use crate::source::{FileId, Source, Span};

const BROKEN_LINE: &str = "this statement has a syntax error";

pub(crate) fn lower(source: &Source, file: FileId) -> ir::Module {
    lower_again(source, file, &mut Memory::default())
}

/// Like [`lower`], and quicker if `memory` comes from an earlier version of the text.
pub(crate) fn lower_again(source: &Source, file: FileId, memory: &mut Memory) -> ir::Module {
    let Some(parsed) = repair::parse(source.text(), memory) else {
        let refusal = Some((Span::new(file, 0..0), "the Python parser could not be started".into()));
        return ir::Module { refusal, ..ir::Module::default() };
    };
    let mut lowering = Lowering {
        text: source.text(),
        file,
        holes: &parsed.holes,
        depth: 0,
        scope: Scope::default(),
        refusal: None,
        names: FxHashSet::default(),
        earlier: memory
            .functions
            .take()
            .filter(|(own, _)| *own == file)
            .map(|(_, all)| all)
            .unwrap_or_default(),
        functions: Functions::default(),
    };
    if let Some(hole) = parsed.holes.iter().find(|hole| is_too_deep(source.text(), hole)) {
        lowering.refuse(Span::new(file, hole.clone()));
    }
    let root = parsed.tree.root_node();
    let body = lowering.block(root);
    let comments = comments(root, source.text(), '#').into_iter().map(|node| lowering.span(node)).collect();
    memory.functions = Some((file, lowering.functions));
    let unread = |hole: &Range<usize>| {
        let first_line = source.text().get(hole.clone()).and_then(|text| text.lines().next()).unwrap_or("");
        Span::new(file, hole.start..hole.start + first_line.len())
    };
    ir::Module {
        body,
        comments,
        errors: super::unread(parsed.holes.iter().map(unread)),
        refusal: lowering.refusal,
        ..ir::Module::default()
    }
}

/// Whether the broken statement at `hole` leaves more brackets open than any code may.
fn is_too_deep(text: &str, hole: &Range<usize>) -> bool {
    text.get(hole.clone()).is_some_and(|statement| repair::open_brackets(statement) > MAX_NESTING)
}

struct Lowering<'a> {
    text: &'a str,
    file: FileId,
    holes: &'a [Range<usize>],
    depth: usize,
    scope: Scope,
    refusal: Option<(Span, String)>,
    names: FxHashSet<Name>,
    /// Those of the text's last version, and of this one.
    earlier: Functions,
    functions: Functions,
}

/// What is known of the innermost function or class while its body is lowered.
#[derive(Default)]
struct Scope {
    is_class: bool,
    is_function: bool,
    /// Declared `global` or `nonlocal`.
    outer_names: Vec<Name>,
    yields: bool,
    /// Whether the innermost loop has a `break`.
    breaks: bool,
    /// How many `return`, `raise`, `break` and `continue` statements it has had so far.
    exits: usize,
    /// Each variable so far, with the offset at which it is first assigned.
    bound: FxHashMap<Name, usize>,
    /// Every assignment of a variable so far.
    assigned: Vec<Name>,
}

impl<'a> Lowering<'a> {
    fn span(&self, node: Node) -> Span {
        Span::new(self.file, node.byte_range())
    }

    fn text(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or("")
    }

    /// Its text, which is kept once for all its mentions.
    fn name(&mut self, node: Node) -> Name {
        let text = self.text(node);
        self.names.get(text).cloned().unwrap_or_else(|| {
            let name = Name::from(text);
            self.names.insert(name.clone());
            name
        })
    }

    fn is_in_hole(&self, node: Node) -> bool {
        let after = self.holes.partition_point(|hole| hole.end <= node.start_byte());
        self.holes.get(after).is_some_and(|hole| hole.contains(&node.start_byte()))
    }

    fn refuse(&mut self, span: Span) {
        self.refusal.get_or_insert_with(|| {
            (span, format!("the code is nested more than {MAX_NESTING} deep, the limit"))
        });
    }

    /// Runs `lower` `levels` further down, unless that is past the limit.
    fn nested<T>(&mut self, node: Node, levels: usize, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth + levels > MAX_NESTING {
            self.refuse(self.span(node));
            return None;
        }
        self.depth += levels;
        let lowered = stacker::maybe_grow(64 << 10, 1 << 20, || lower(self));
        self.depth -= levels;
        Some(lowered)
    }
}

fn first_child(node: Node) -> Option<Node> {
    children(node).into_iter().next()
}
