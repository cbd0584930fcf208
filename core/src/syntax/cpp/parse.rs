//! Parses preprocessed tokens with tree-sitter, and confines what the grammar cannot read.
//!
//! tree-sitter's own recovery can give up on a whole namespace for one odd token. So where the tree has
//! errors, the tokens are cut into statements by their brackets and semicolons, each statement is tried
//! alone with its inner blocks emptied, and those that fail are replaced by a placeholder.

use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::preprocess::{Kind, Token};
use crate::ir::MAX_NESTING;

/// The placeholder is `int __stridewise_unreadable_N;`, which may stand in a namespace, a class or a block.
const UNREADABLE: &str = "__stridewise_unreadable_";
const MAX_ROUNDS: usize = 3;

pub(super) struct Parsed<'a> {
    pub tree: Tree,
    pub tokens: Vec<Token<'a>>,
    /// The text that was parsed, and where each token starts in it.
    text: String,
    offsets: Vec<usize>,
    unreadable: Vec<Vec<Token<'a>>>,
}

impl<'a> Parsed<'a> {
    pub fn text(&self, node: Node) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub fn tokens_of(&self, node: Node) -> &[Token<'a>] {
        self.tokens.get(self.token_range(node)).unwrap_or_default()
    }

    /// The bytes of the user's file that `node` came from.
    pub fn place(&self, node: Node) -> Range<usize> {
        match self.tokens_of(node) {
            [] => 0..0,
            [only] => only.start..only.end,
            // Macro arguments can be used in any order.
            [first, .., last] => first.start.min(last.start)..first.end.max(last.end),
        }
    }

    /// The statement that a placeholder of this name stands for.
    pub fn unreadable(&self, name: &str) -> Option<&[Token<'a>]> {
        Some(self.unreadable.get(name.strip_prefix(UNREADABLE)?.parse::<usize>().ok()?)?)
    }

    pub fn token_range(&self, node: Node) -> Range<usize> {
        let first = self.offsets.partition_point(|&offset| offset <= node.start_byte()).saturating_sub(1);
        first..self.offsets.partition_point(|&offset| offset < node.end_byte()).max(first + 1)
    }

    /// For each token, how many before it lie in a part of the tree that has gone wrong.
    fn suspects(&self) -> Vec<usize> {
        let mut suspect = vec![false; self.tokens.len()];
        let mut pending = vec![self.tree.root_node()];
        while let Some(node) = pending.pop() {
            let before = pending.len();
            if !node.is_error() {
                pending.extend(node.children(&mut node.walk()).filter(Node::has_error));
            }
            if pending.len() == before {
                let range = self.token_range(node);
                let start = range.start.saturating_sub(usize::from(node.is_missing()));
                suspect.iter_mut().take(range.end).skip(start).for_each(|flag| *flag = true);
            }
        }
        let counts = suspect.iter().scan(0, |count, &flag| {
            *count += usize::from(flag);
            Some(*count)
        });
        std::iter::once(0).chain(counts).collect()
    }
}

pub(super) struct Parser(Option<tree_sitter::Parser>);

impl Parser {
    pub fn new() -> Parser {
        let mut parser = tree_sitter::Parser::new();
        Parser(parser.set_language(&tree_sitter_cuda::LANGUAGE.into()).ok().map(|()| parser))
    }

    pub fn parse<'a>(&mut self, mut tokens: Vec<Token<'a>>) -> Option<Parsed<'a>> {
        let parser = self.0.as_mut()?;
        let mut unreadable = Vec::new();
        let mut round = 0;
        loop {
            let (text, offsets) = spell(&tokens);
            let parsed = Parsed { tree: parser.parse(&text, None)?, tokens, text, offsets, unreadable };
            round += 1;
            if round > MAX_ROUNDS || !parsed.tree.root_node().has_error() {
                return Some(parsed);
            }
            let mut search =
                Search { parser, tokens: &parsed.tokens, suspects: parsed.suspects(), failed: Vec::new() };
            search.block(0..parsed.tokens.len(), Context::Namespace, 0);
            let failed = search.failed;
            if failed.is_empty() {
                return Some(parsed);
            }
            unreadable = parsed.unreadable;
            tokens = set_aside(&parsed.tokens, &failed, &mut unreadable);
        }
    }
}

fn spell<'t>(tokens: impl IntoIterator<Item = &'t Token<'t>>) -> (String, Vec<usize>) {
    let (mut text, mut offsets) = (String::new(), Vec::new());
    let mut before: Option<&Token> = None;
    for token in tokens {
        // Some editors write a launch as `<< <grid, block >> >`.
        let joined = before.is_some_and(|before| {
            before.is("<<") && token.is("<") || before.is_any(&[">", ">>"]) && token.is_any(&[">", ">>"])
        });
        if !joined {
            text.push(if token.starts_line { '\n' } else { ' ' });
        }
        offsets.push(text.len());
        text.push_str(&token.text);
        before = Some(token);
    }
    (text, offsets)
}

fn set_aside<'a>(
    tokens: &[Token<'a>],
    failed: &[Range<usize>],
    aside: &mut Vec<Vec<Token<'a>>>,
) -> Vec<Token<'a>> {
    let mut result = Vec::with_capacity(tokens.len());
    let mut done = 0;
    for range in failed {
        let statement = &tokens[range.clone()];
        let (Some(first), Some(last)) = (statement.first(), statement.last()) else { continue };
        result.extend_from_slice(&tokens[done..range.start]);
        result.push(first.respelt(Kind::Word, "int"));
        result.push(first.respelt(Kind::Word, format!("{UNREADABLE}{}", aside.len())));
        result.push(last.respelt(Kind::Punctuation, ";"));
        aside.push(statement.to_vec());
        done = range.end;
    }
    result.extend_from_slice(&tokens[done..]);
    result
}

#[derive(Clone, Copy)]
enum Context {
    Namespace,
    Class,
    Function,
}

/// Finds the statements that do not parse, in order.
struct Search<'s, 'a> {
    parser: &'s mut tree_sitter::Parser,
    tokens: &'s [Token<'a>],
    suspects: Vec<usize>,
    failed: Vec<Range<usize>>,
}

impl Search<'_, '_> {
    fn block(&mut self, mut range: Range<usize>, context: Context, depth: usize) {
        while !range.is_empty() && depth < MAX_NESTING {
            let (end, blocks) = self.statement(range.clone());
            let statement = range.start..end;
            range.start = end;
            if self.suspects[statement.start] == self.suspects[end] {
                continue;
            }
            if self.reads(statement.clone(), &blocks, context) {
                for inner in blocks {
                    let context = context_after(&self.tokens[statement.start..inner.start]);
                    self.block(inner, context, depth + 1);
                }
            } else {
                // A half-typed line should not take the declaration on the next line with it.
                range.start = self.next_declaration(statement.clone(), &blocks).unwrap_or(end);
                self.failed.push(statement.start..range.start);
            }
        }
    }

    /// Where the statement at the start of `range` ends, and the insides of its blocks.
    fn statement(&self, range: Range<usize>) -> (usize, Vec<Range<usize>>) {
        let tokens = &self.tokens[..range.end];
        let next_is = |at: usize, texts: &[&str]| tokens.get(at + 1).is_some_and(|next| next.is_any(texts));
        let (mut at, mut parentheses, mut in_header, mut blocks) = (range.start, 0, false, Vec::new());
        while let Some(token) = tokens.get(at) {
            let mut ends = false;
            match &*token.text {
                "for" | "if" | "switch" if parentheses <= 0 => in_header = true,
                "(" => parentheses += 1,
                ")" => {
                    parentheses -= 1;
                    in_header &= parentheses > 0;
                }
                ";" => ends = !in_header,
                "{" => {
                    let inside = at + 1..closing_brace(tokens, at);
                    at = inside.end;
                    let is_block = tokens[inside.clone()].iter().any(|token| token.is(";"));
                    let word_follows = tokens.get(at + 1).is_some_and(|next| next.kind != Kind::Punctuation);
                    let declarator_follows = word_follows && next_is(at + 1, &[";", ","]);
                    ends = parentheses <= 0 && word_follows && !declarator_follows;
                    blocks.extend(is_block.then_some(inside));
                }
                _ => {}
            }
            let continues =
                next_is(at, &["else", "catch"]) || tokens[range.start].is("do") && next_is(at, &["while"]);
            at += 1;
            if ends && !continues {
                break;
            }
        }
        (at.min(range.end), blocks)
    }

    fn next_declaration(&self, statement: Range<usize>, blocks: &[Range<usize>]) -> Option<usize> {
        let end = blocks.first().map_or(statement.end, |block| block.start);
        let left_open = self.tokens[statement.clone()].iter().map(Token::nesting).sum::<isize>() > 0;
        (statement.start + 1..end)
            .filter(|_| left_open || blocks.is_empty() && !self.tokens[statement.start].is("template"))
            .find(|&at| match &self.tokens[at..end] {
                [ty, name, equals, ..] => {
                    ty.starts_line && ty.kind == Kind::Word && name.kind == Kind::Word && equals.is("=")
                }
                _ => false,
            })
    }

    fn reads(&mut self, statement: Range<usize>, blocks: &[Range<usize>], context: Context) -> bool {
        let starts = std::iter::once(statement.start).chain(blocks.iter().map(|block| block.end));
        let ends = blocks.iter().map(|block| block.start).chain([statement.end]);
        let (text, _) = spell(starts.zip(ends).flat_map(|(start, end)| &self.tokens[start..end]));
        let text = match context {
            Context::Namespace => text,
            Context::Class => format!("struct S {{{text}}};"),
            Context::Function => format!("void f() {{{text}}}"),
        };
        self.parser.parse(text, None).is_some_and(|tree| !tree.root_node().has_error())
    }
}

/// Counts braces only, since a half-typed statement leaves its other brackets open.
fn closing_brace(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += isize::from(token.is("{")) - isize::from(token.is("}"));
        depth == 0
    };
    tokens[open..].iter().position(closes).map_or(tokens.len(), |offset| open + offset)
}

/// What kind of block follows these tokens.
fn context_after(head: &[Token]) -> Context {
    let introduces_class = |pair: &[Token]| match pair {
        [before, word] => word.is_any(&["struct", "class", "union"]) && !before.is_any(&["<", ",", "("]),
        _ => false,
    };
    match head {
        [first, ..] if first.is_any(&["struct", "class", "union"]) => Context::Class,
        _ if head.windows(2).any(introduces_class) => Context::Class,
        _ => Context::Function,
    }
}
