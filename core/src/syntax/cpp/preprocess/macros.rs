//! Macro definitions and their expansion, with `#`, `##` and variadic arguments.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Refusal;
use super::token::{Kind, Token, closing, tokenize};
use crate::ir::MAX_NESTING;

/// The tokens that the macros of one file may give. A pasted token counts once for each of its bytes.
const MAX_TOKENS: usize = 1_000_000;

/// Nested dispatch macros copy one block thousands of times. After this many tokens, a long block is
/// given only to the first case of each.
const MAX_DISPATCHED: usize = 200_000;
const LONG_BLOCK: usize = 100;
/// Tokens that are only scanned or handed on count this many times less than new ones.
const HANDED_ON: usize = 8;

const VARIADIC: &str = "__VA_ARGS__";

#[derive(Debug)]
struct Macro {
    /// `None` for an object-like macro.
    parameters: Option<Vec<String>>,
    /// Whether the last parameter takes all the remaining arguments.
    variadic: bool,
    body: Vec<Token<'static>>,
}

impl Macro {
    /// Where it is defined makes no difference.
    fn is_same(&self, other: &Macro) -> bool {
        let is_alike = |(a, b): (&Token, &Token)| a.text == b.text && a.follows_space == b.follows_space;
        (&self.parameters, self.variadic, self.body.len())
            == (&other.parameters, other.variadic, other.body.len())
            && self.body.iter().zip(&other.body).all(is_alike)
    }
}

/// Stands for the name of a macro, or of a word that is none. Every word of every header is remembered so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Key(u64);

impl Key {
    fn of(name: &str) -> Key {
        Key(FxBuildHasher.hash_one(name))
    }
}

/// The macros in force at some point of a file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Macros(FxHashMap<Key, Arc<Macro>>);

/// A `#define` or an `#undef`.
#[derive(Debug)]
pub(super) struct Change(Key, Option<Arc<Macro>>);

/// The words that were looked up, with what they were before anything here changed them.
#[derive(Debug, Default)]
pub(super) struct Reads {
    macros: Vec<(Key, Arc<Macro>)>,
    plain: Vec<Key>,
}

impl Reads {
    pub(super) fn hold_in(&self, macros: &Macros) -> bool {
        let is_unchanged = |(key, old): &(Key, Arc<Macro>)| {
            macros.0.get(key).is_some_and(|new| Arc::ptr_eq(old, new) || old.is_same(new))
        };
        self.macros.iter().all(is_unchanged) && !self.plain.iter().any(|key| macros.0.contains_key(key))
    }

    /// The fewest macros for which they hold.
    pub(super) fn macros(&self) -> Macros {
        Macros(self.macros.iter().cloned().collect())
    }
}

impl Change {
    pub(super) fn removal(name: &str) -> Change {
        Change(Key::of(name), None)
    }

    /// Takes what follows `#define`.
    pub(super) fn definition(line: &[Token]) -> Option<Change> {
        let [name, rest @ ..] = line else { return None };
        let takes_arguments = rest.first().is_some_and(|open| open.is("(") && !open.follows_space);
        let (parameters, variadic, body) = if takes_arguments {
            let close = closing(rest, 0)?;
            let list = &rest[1..close];
            let words = list.iter().filter(|token| token.kind == Kind::Word);
            let mut names: Vec<String> = words.map(|word| word.text.to_string()).collect();
            let variadic = list.last().is_some_and(|last| last.is("..."));
            if variadic && list.iter().rev().nth(1).is_none_or(|before| before.kind != Kind::Word) {
                names.push(VARIADIC.into());
            }
            (Some(names), variadic, &rest[close + 1..])
        } else {
            (None, false, rest)
        };
        let body = body.iter().map(Token::detached).collect();
        Some(Change(Key::of(&name.text), Some(Arc::new(Macro { parameters, variadic, body }))))
    }
}

impl Macros {
    pub(super) fn apply(&mut self, Change(key, definition): &Change) {
        match definition {
            Some(definition) => self.0.insert(*key, definition.clone()),
            None => self.0.remove(key),
        };
    }

    /// Takes what follows `#define`.
    pub fn define_text(&mut self, line: &str) {
        if let Some(change) = Change::definition(&tokenize(line)) {
            self.apply(&change);
        }
    }
}

/// Expands macros, within a budget that lasts for a file.
pub(crate) struct Expander {
    /// The macros being expanded, which do not expand again inside themselves.
    active: Vec<Arc<Macro>>,
    depth: usize,
    pub(super) spent: usize,
    pub(super) reads: Reads,
    /// The words that have been read or changed.
    seen: FxHashSet<Key>,
    /// Once it is set, nothing more is expanded.
    pub refusal: Option<Refusal>,
}

impl Expander {
    pub fn new() -> Self {
        Expander::continuing(0, None)
    }

    pub(super) fn continuing(spent: usize, refusal: Option<Refusal>) -> Self {
        Expander {
            active: Vec::new(),
            depth: 0,
            spent,
            reads: Reads::default(),
            seen: FxHashSet::default(),
            refusal,
        }
    }

    fn look_up<'m>(&mut self, macros: &'m Macros, name: &str) -> Option<&'m Arc<Macro>> {
        let key = Key::of(name);
        let definition = macros.0.get(&key);
        if self.seen.insert(key) {
            match definition {
                Some(definition) => self.reads.macros.push((key, definition.clone())),
                None => self.reads.plain.push(key),
            }
        }
        definition
    }

    pub(super) fn is_macro(&mut self, macros: &Macros, name: &str) -> bool {
        self.look_up(macros, name).is_some()
    }

    /// What is read after a change does not come from outside.
    pub(super) fn note_change(&mut self, Change(key, _): &Change) {
        self.seen.insert(*key);
    }

    pub(super) fn refuse(&mut self, site: &Token, reason: String) -> Option<usize> {
        self.refusal.get_or_insert((site.start..site.end, reason));
        None
    }

    fn spend(&mut self, tokens: usize, site: &Token) -> Option<()> {
        if self.spent + tokens > MAX_TOKENS {
            self.refuse(site, format!("macros expand to more than {MAX_TOKENS} tokens, the limit"))?;
        }
        self.spent += tokens;
        Some(())
    }

    pub fn expand<'a>(&mut self, macros: &Macros, mut input: &[Token<'a>], output: &mut Vec<Token<'a>>) {
        self.depth += 1;
        while let [token, rest @ ..] = input {
            input = rest;
            let before = output.len();
            output.push(token.clone());
            // The last word of an expansion may name another macro, whose arguments follow in the input.
            while let Some(used) = self.replace_last(macros, input, output) {
                input = &input[used..];
                if output.len() == before || !input.first().is_some_and(|next| next.is("(")) {
                    break;
                }
            }
        }
        self.depth -= 1;
    }

    /// Expands the last token of `output` if it is a macro. Returns how much of `following` that used.
    fn replace_last<'a>(
        &mut self,
        macros: &Macros,
        following: &[Token<'a>],
        output: &mut Vec<Token<'a>>,
    ) -> Option<usize> {
        let name = output.last().filter(|token| token.kind == Kind::Word)?;
        let definition = self.look_up(macros, &name.text)?;
        if self.refusal.is_some() || self.active.iter().any(|outer| Arc::ptr_eq(outer, definition)) {
            return None;
        } else if self.depth > MAX_NESTING {
            return self.refuse(name, format!("macros are nested more than {MAX_NESTING} deep, the limit"));
        }
        let mut site = name.clone();
        let (arguments, used) = match &definition.parameters {
            None => (Vec::new(), 0),
            Some(parameters) => {
                following.first().filter(|open| open.is("("))?;
                let close = closing_parenthesis(following);
                self.spend(close.unwrap_or(following.len()) / HANDED_ON, &site)?;
                let close = close?;
                site.end = site.end.max(following[close].end);
                let most = if definition.variadic { parameters.len() } else { usize::MAX };
                (split_arguments(&following[1..close], most), close + 1)
            }
        };
        self.spend(definition.body.len() + 1, &site)?;
        let replaced = self.substitute(macros, definition, &arguments, &site)?;
        let name = output.pop();
        let first = output.len();
        self.active.push(definition.clone());
        self.expand(macros, &replaced, output);
        self.active.pop();
        if self.refusal.is_some() {
            output.truncate(first);
            output.extend(name);
            return None;
        }
        if let Some(first) = output.get_mut(first) {
            first.follows_space = true;
        }
        // `#define x x` leaves its own name behind, which must not be tried again.
        if let Some(last) = output.last_mut().filter(|last| last.text == site.text) {
            last.kind = Kind::ExpandedWord;
        }
        Some(used)
    }

    fn substitute<'a>(
        &mut self,
        macros: &Macros,
        definition: &Macro,
        arguments: &[&[Token<'a>]],
        site: &Token<'a>,
    ) -> Option<Vec<Token<'a>>> {
        let argument_for = |token: &Token| {
            let index = definition.parameters.as_ref()?.iter().position(|name| token.is(name))?;
            Some((index, arguments.get(index).copied().unwrap_or_default()))
        };
        let mut used = FxHashSet::default();
        let mut result: Vec<Token<'a>> = Vec::new();
        let last = definition.parameters.as_ref().and_then(|all| arguments.get(all.len().checked_sub(1)?));
        let body = with_options(&definition.body, last.is_some_and(|rest| !rest.is_empty()));
        let mut body = body.into_iter().peekable();
        let (mut pasting, mut left_is_empty) = (false, false);
        while let Some(token) = body.next() {
            if token.is("##") {
                pasting = true;
                continue;
            }
            let at = result.len();
            if token.is("#") && body.next_if(|next| argument_for(next).is_some()).is_some() {
                // Nothing reads the text of a stringified argument.
                result.push(site.respelt(Kind::Quoted, "\"\""));
            } else if let Some((index, argument)) = argument_for(token) {
                let is_first = used.insert(index);
                let may_skip = !is_first && self.spent > MAX_DISPATCHED;
                if let Some(stand_in) = dead_end(argument).filter(|_| may_skip) {
                    result.extend(
                        tokenize(stand_in).into_iter().map(|token| site.respelt(token.kind, token.text)),
                    );
                } else if pasting || body.peek().is_some_and(|next| next.is("##")) {
                    result.extend_from_slice(argument);
                } else {
                    self.expand(macros, argument, &mut result);
                }
                self.spend(result.len().saturating_sub(at) / if is_first { HANDED_ON } else { 1 }, site)?;
            } else {
                result.push(Token { start: site.start, end: site.end, ..token.clone() });
            }
            let is_empty = result.len() <= at;
            if pasting && !left_is_empty {
                paste(&mut result, at, site);
                self.spend(
                    at.checked_sub(1).and_then(|at| result.get(at)).map_or(0, |it| it.text.len()),
                    site,
                )?;
            }
            left_is_empty = is_empty && (!pasting || left_is_empty);
            pasting = false;
        }
        Some(result)
    }
}

/// `body` with what each `__VA_OPT__(...)` holds, or without it.
fn with_options<'t, 'a>(mut body: &'t [Token<'a>], has_rest: bool) -> Vec<&'t Token<'a>> {
    let mut result = Vec::with_capacity(body.len());
    while let [token, rest @ ..] = body {
        body = rest;
        match token.is("__VA_OPT__").then(|| closing_parenthesis(rest)).flatten() {
            Some(close @ 1..) => {
                result.extend(rest[1..close].iter().filter(|_| has_rest));
                body = &rest[close + 1..];
            }
            _ => result.push(token),
        }
    }
    result
}

/// What can stand for a long lambda or block. It ends its path, so that nothing is judged without its effects.
fn dead_end(argument: &[Token]) -> Option<&'static str> {
    let [first, .., last] = argument else { return None };
    (argument.len() > LONG_BLOCK && last.is("}")).then_some(())?;
    match &*first.text {
        "[" => Some("[] { throw; }"),
        "{" => Some("{ throw; }"),
        _ => None,
    }
}

/// Joins the tokens on either side of `at`. A comma before an empty `##__VA_ARGS__` disappears.
fn paste<'a>(tokens: &mut Vec<Token<'a>>, at: usize, site: &Token<'a>) {
    let Some(before) = at.checked_sub(1) else { return };
    match &tokens[before..] {
        [comma] if comma.is(",") => tokens.truncate(before),
        [left, right, ..] => {
            let joined = format!("{}{}", left.text, right.text);
            if let [single] = tokenize(&joined).as_slice() {
                tokens.splice(before..=at, [site.respelt(single.kind, joined.clone())]);
            }
        }
        _ => {}
    }
}

/// Only round brackets nest in a macro's arguments.
fn parenthesis_nesting(token: &Token) -> isize {
    isize::from(token.is("(")) - isize::from(token.is(")"))
}

fn closing_parenthesis(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().position(|token| {
        depth += parenthesis_nesting(token);
        depth == 0
    })
}

fn split_arguments<'t, 'a>(list: &'t [Token<'a>], most: usize) -> Vec<&'t [Token<'a>]> {
    let mut depth = 0;
    let separates = |token: &Token| {
        depth += parenthesis_nesting(token);
        depth == 0 && token.is(",")
    };
    list.splitn(most, separates).collect()
}
