//! Cuts the tokens of a file into its namespaces and their declarations, each of which is parsed alone.
//!
//! Only brackets, semicolons and a few keywords are looked at. To leave two declarations together does no
//! harm, so a cut is made only where one surely ends.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::nesting::too_deep;
use super::preprocess::{Kind, Refusal, Token};
use crate::ir::MAX_NESTING;

pub(super) enum Item<'t, 'a> {
    /// One declaration. For a class, the definitions of its methods that stand outside it follow.
    Declaration(Vec<&'t [Token<'a>]>),
    Namespace(Namespace<'t, 'a>),
}

pub(super) struct Namespace<'t, 'a> {
    /// `a` and `b` for `namespace a::b`. None for `namespace {` and `extern "C" {`.
    pub names: Vec<&'t Token<'a>>,
    pub is_inline: bool,
    pub bytes: Range<usize>,
    pub items: Vec<Item<'t, 'a>>,
}

/// The items, and where namespaces nest too deeply for the rest to be read.
pub(super) fn outline<'t, 'a>(tokens: &'t [Token<'a>]) -> (Vec<Item<'t, 'a>>, Option<Refusal>) {
    let mut cutter = Cutter { tokens, at: 0, refusal: None };
    let mut items = cutter.items(0);
    while cutter.at < tokens.len() {
        // A brace that closes nothing.
        cutter.at += 1;
        items.extend(cutter.items(0));
    }
    (items, cutter.refusal)
}

struct Cutter<'t, 'a> {
    tokens: &'t [Token<'a>],
    at: usize,
    refusal: Option<Refusal>,
}

impl<'t, 'a> Cutter<'t, 'a> {
    /// Stops at the brace that closes the namespace.
    fn items(&mut self, depth: usize) -> Vec<Item<'t, 'a>> {
        let (mut items, mut classes) = (Vec::new(), FxHashMap::default());
        while let rest @ [first, ..] = &self.tokens[self.at..]
            && !first.is("}")
        {
            if let Some(length) = namespace_head(rest) {
                items.extend(self.namespace(&rest[..length], depth).map(Item::Namespace));
                continue;
            }
            let declaration = &rest[..declaration_length(rest)];
            self.at += declaration.len();
            let (heading, defined) = declaration.split_at(heading_length(declaration));
            // `template <>` declares no names, and the methods of such a class do not repeat it.
            let heading = if heading.len() > 3 { spelt(heading) } else { String::new() };
            let owner = qualifiers(defined).find_map(|class| {
                let primary = class.get(..1).filter(|_| !heading.is_empty());
                [Some(class), primary]
                    .into_iter()
                    .flatten()
                    .find_map(|class| classes.get(&(heading.clone(), spelt(class))).copied())
            });
            if let Some(Item::Declaration(parts)) = owner.map(|at: usize| &mut items[at]) {
                parts.push(defined);
                continue;
            }
            classes.extend(class_name(defined).map(|name| ((heading, spelt(name)), items.len())));
            items.push(Item::Declaration(vec![declaration]));
        }
        items
    }

    fn namespace(&mut self, head: &'t [Token<'a>], depth: usize) -> Option<Namespace<'t, 'a>> {
        let names: Vec<_> = head
            .iter()
            .filter(|word| word.kind == Kind::Word && !word.is_any(&["inline", "namespace", "extern"]))
            .collect();
        let depth = depth + names.len().max(1);
        if depth > MAX_NESTING {
            self.refusal = Some((head[0].start..head[0].end, too_deep()));
            self.at = self.tokens.len();
            return None;
        }
        self.at += head.len();
        let items = self.items(depth);
        self.at = self.tokens.len().min(self.at + 1);
        let bytes = head[0].start..self.tokens[self.at - 1].end.max(head[0].end);
        Some(Namespace { names, is_inline: head[0].is("inline"), bytes, items })
    }
}

/// The length of `namespace a::b {` or `extern "C" {`, if the tokens start so.
fn namespace_head(tokens: &[Token]) -> Option<usize> {
    let before_names = match tokens {
        [word, ..] if word.is("namespace") => 1,
        [inline, word, ..] if inline.is("inline") && word.is("namespace") => 2,
        [word, language, ..] if word.is("extern") && language.kind == Kind::Quoted => {
            return tokens.get(2)?.is("{").then_some(3);
        }
        _ => return None,
    };
    let is_name = |token: &&Token| token.is("::") || token.kind == Kind::Word && !token.is("namespace");
    let length = before_names + tokens[before_names..].iter().take_while(is_name).count();
    tokens.get(length)?.is("{").then_some(length + 1)
}

/// Counts braces only, since a half-typed statement leaves its other brackets open.
fn declaration_length(tokens: &[Token]) -> usize {
    let mut depth = 0;
    for (at, token) in tokens.iter().enumerate() {
        match token.text.as_bytes() {
            b"{" => depth += 1,
            b"}" if depth == 0 => return at,
            b"}" => {
                depth -= 1;
                if depth == 0 && starts_declaration(&tokens[at + 1..]) {
                    return at + 1;
                }
            }
            b";" if depth == 0 => return at + 1,
            b"namespace" if depth == 0 && at > 0 && namespace_head(&tokens[at..]).is_some() => return at,
            _ => {}
        }
    }
    tokens.len()
}

/// Whether what follows a closing brace is no declarator, as it is in `struct { ... } name;`.
fn starts_declaration(tokens: &[Token]) -> bool {
    match tokens {
        [first, second, ..] if first.is("[") => second.is("["),
        [first, ..] if first.is("namespace") => true,
        [first, ..] if first.kind == Kind::Punctuation || first.is("catch") => false,
        [qualifier, _, end, ..] if qualifier.is_any(&["const", "constexpr", "static"]) => {
            !ends_declarator(end)
        }
        [_, end, ..] => !ends_declarator(end),
        _ => false,
    }
}

fn ends_declarator(token: &Token) -> bool {
    token.is_any(&[";", ",", "[", "=", "{"])
}

fn spelt(tokens: &[Token]) -> String {
    let is_wrapped =
        |at: usize| matches!(tokens.get(at..at + 3), Some([open, _, close]) if open.is("(") && close.is(")"));
    let is_idle = |at: usize| is_wrapped(at) || at.checked_sub(2).is_some_and(is_wrapped);
    let telling = (0..tokens.len()).filter(|&at| !is_idle(at)).map(|at| &tokens[at]);
    telling.map(|token| if token.is("class") { "typename" } else { &*token.text }).collect()
}

fn angle_nesting(token: &Token) -> isize {
    isize::from(token.is("<")) - isize::from(token.is(">")) - 2 * isize::from(token.is(">>"))
}

/// The length of the `template <...>` that a declaration starts with.
fn heading_length(declaration: &[Token]) -> usize {
    let [word, open, ..] = declaration else { return 0 };
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += angle_nesting(token);
        depth <= 0
    };
    if word.is("template") && open.is("<") {
        declaration[1..].iter().position(closes).map_or(0, |end| end + 2)
    } else {
        0
    }
}

/// The `A` or `A<int, 2>` that `tokens` end with.
fn last_name<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
    let mut depth = 0;
    let is_name = |token: &Token| {
        depth += angle_nesting(token);
        depth == 0 && token.kind == Kind::Word
    };
    Some(&tokens[tokens.iter().rposition(is_name)?..])
}

/// The `A` of `struct A {` or `class alignas(16) A : B {`, with the arguments of a specialisation.
fn class_name<'t, 'a>(declaration: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
    declaration.first().filter(|word| word.is_any(&["struct", "class"]))?;
    last_name(&declaration[..declaration.iter().position(|token| token.is_any(&["{", ":", "final"]))?])
}

/// The `A` of `void A::method() {`, and other names that may be one.
fn qualifiers<'t, 'a>(declaration: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let end = declaration.iter().position(|token| token.is("{")).unwrap_or(0);
    let head = declaration[..end].windows(3).enumerate().scan(0, |depth, (at, words)| {
        *depth += words[0].nesting();
        (*depth > 0 || !words[0].is_any(&["=", ":"])).then_some((*depth, at, words))
    });
    head.filter_map(|(depth, at, words)| {
        let [joint, name, open] = words else { return None };
        (depth == 0 && joint.is("::") && (open.is("(") || name.is("operator")))
            .then(|| last_name(&declaration[..at]))?
    })
}
