//! Decides which angle brackets belong to templates, and lifts their arguments out of the text.
//!
//! The grammar tries both readings of every `<`, and gives up on nests as deep as
//! `Layout<Shape<Shape<Int<M>, _2>, _4>>`. So each `Name<...>` and `decltype(...)` is folded into one word.
//! Its arguments become declarations of their own at the end of the text, where they are parsed alone.

use super::preprocess::{Kind, Token};
use crate::view::ElementType;

/// A folded word is this and its index.
const FOLDED: &str = "__stridewise_t";
/// The declaration that holds an argument is named with this and its index.
const ARGUMENT: &str = "__stridewise_a";
/// How many tokens ahead the end of a type is looked for.
const MAX_TYPE_LENGTH: usize = 500;

pub(super) enum Argument<'a> {
    /// One word or literal, which needs no parser.
    Token(Token<'a>),
    /// The index of `using a = type;` or `auto a = {expression};`.
    Lifted(usize),
}

/// `name<arguments>`, or `decltype(argument)`.
pub(super) struct Folded<'a> {
    pub name: Token<'a>,
    pub arguments: Vec<Argument<'a>>,
}

pub(super) fn folded_index(word: &str) -> Option<usize> {
    word.strip_prefix(FOLDED)?.parse().ok()
}

pub(super) fn argument_index(word: &str) -> Option<usize> {
    word.strip_prefix(ARGUMENT)?.parse().ok()
}

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Bracket,
    /// `decltype(`, by the position of its bracket in the output.
    Decltype(usize),
    /// `template <`
    Parameters,
    /// `<<<`
    Launch,
    /// A `<` after a word, by its position in the output.
    Candidate(usize),
}

#[derive(Default)]
struct Folder<'a> {
    output: Vec<Token<'a>>,
    open: Vec<Open>,
    folded: Vec<Folded<'a>>,
    lifted: Vec<Token<'a>>,
    lifted_count: usize,
}

pub(super) fn fold<'a>(tokens: &[Token<'a>]) -> (Vec<Token<'a>>, Vec<Folded<'a>>) {
    let mut folder = Folder::default();
    for (at, token) in tokens.iter().enumerate() {
        folder.take(token, &tokens[at + 1..]);
    }
    // The last statement may be unfinished. But the grammar reads `void f() {};` as a variable.
    if !matches!(tokens, [.., open, close] if open.is("{") && close.is("}")) {
        folder.output.extend(tokens.last().map(|last| last.respelt(Kind::Punctuation, ";")));
    }
    folder.output.append(&mut folder.lifted);
    (folder.output, folder.folded)
}

fn is_spaced(token: &Token) -> bool {
    token.follows_space && !token.starts_line
}

/// Whether a template argument can only be a type. One that may also be an expression is read as one.
fn is_type(argument: &[Token]) -> bool {
    let is_bracketed = |three: &[Token]| three[0].is("(") && three[1].is_any(&["&", "*"]) && three[2].is(")");
    match argument {
        [first, ..] if first.is_any(&["const", "struct", "enum", "void"]) => true,
        [.., last] if last.is_any(&["*", "&", "&&", "const"]) => true,
        [.., open, close] if open.is("[") && close.is("]") => true,
        [first, second, ..] if second.is("[") && ElementType::from_name(&first.text).is_some() => true,
        _ => argument.windows(3).any(is_bracketed) || is_function_type(argument),
    }
}

/// `bool(int, const T&)`, unlike the call `f(a, b)`.
fn is_function_type(argument: &[Token]) -> bool {
    let [result, open, parameters @ .., close] = argument else { return false };
    let is_type = |parameter: &[Token]| match parameter {
        [only] => only.is_any(&["int", "bool", "char", "float", "double", "size_t", "int64_t", "uint32_t"]),
        _ => is_type(parameter),
    };
    !result.is_any(&["sizeof", "alignof"])
        && open.is("(")
        && close.is(")")
        && parameters.iter().all(|token| token.nesting() == 0)
        && parameters.split(|token| token.is(",")).any(is_type)
}

impl<'a> Folder<'a> {
    fn take(&mut self, token: &Token<'a>, rest: &[Token<'a>]) {
        if token.is_any(&[",", ">"]) && self.open.last() == Some(&Open::Parameters) {
            self.fold_default_type();
        }
        let here = self.output.len();
        let before = self.output.last();
        match &*token.text {
            "<" => self.open.extend(match before {
                Some(word) if word.is_any(&["template", "]"]) => Some(Open::Parameters).filter(|_| {
                    word.is("template")
                        || rest.first().is_some_and(|next| next.is_any(&["class", "typename"]))
                }),
                Some(shift) if shift.is("<<") => Some(Open::Launch),
                // `conditional_t<N < 8, A, B>`
                Some(_)
                    if matches!(self.open.last(), Some(&Open::Candidate(outer)) if !self.is_spaced_at(outer))
                        && is_spaced(token)
                        && rest.first().is_some_and(is_spaced)
                        && !self.has_partner_in(rest) =>
                {
                    None
                }
                Some(word) if word.kind == Kind::Word && folded_index(&word.text).is_none() => {
                    Some(Open::Candidate(here))
                }
                _ => None,
            }),
            ">" => return self.greater(token, rest),
            ">>" if self.closes_two(token, rest) => {
                let first =
                    Token { end: token.end.min(token.start + 1), ..token.respelt(Kind::Punctuation, ">") };
                self.close_angle(&first);
                return self.close_angle(&token.respelt(Kind::Punctuation, ">"));
            }
            ">>" => drop(self.open.pop_if(|open| *open == Open::Launch)),
            "(" if before.is_some_and(|word| word.is("decltype")) => self.open.push(Open::Decltype(here)),
            "(" | "[" | "{" => self.open.push(Open::Bracket),
            ")" | "]" | "}" => {
                while self.open.pop_if(|open| !matches!(open, Open::Bracket | Open::Decltype(_))).is_some() {}
                if let Some(Open::Decltype(at)) = self.open.pop() {
                    return self.fold_from(at, token, false);
                }
            }
            ";" | "=" => while self.open.pop_if(|open| matches!(open, Open::Candidate(_))).is_some() {},
            _ => {}
        }
        self.output.push(token.clone());
    }

    /// The grammar takes only a name for the default of a type parameter, so `= T*` becomes `= type_identity_t<T*>`.
    fn fold_default_type(&mut self) {
        let Some(last) = self.output.last().filter(|last| last.is_any(&["*", "&"])).cloned() else { return };
        let start = self.output.iter().rposition(|token| token.is_any(&["=", ",", "<"]));
        if let Some(equals) = start.filter(|&at| self.output[at].is("=")) {
            let first = &self.output[equals + 1];
            let head = [first.respelt(Kind::Word, "type_identity_t"), first.respelt(Kind::Punctuation, "<")];
            self.output.splice(equals + 1..equals + 1, head);
            self.fold_from(equals + 2, &last, true);
        }
    }

    /// Whether enough `>` follow to close one more `<` as well as those that are open, as they do in
    /// `Layout<Shape <Shape < _4, _8>, _1>>`.
    fn has_partner_in(&self, rest: &[Token]) -> bool {
        let is_angle = |open: &&Open| matches!(open, Open::Candidate(_) | Open::Parameters);
        let (mut wanted, mut depth) = (1 + self.open.iter().rev().take_while(is_angle).count(), 0);
        for token in rest.iter().take(MAX_TYPE_LENGTH) {
            depth += token.nesting();
            match &*token.text {
                _ if depth > 0 => {}
                text if depth < 0 || matches!(text, ";" | "=") => break,
                "<" => wanted += 1,
                ">" | ">>" if wanted <= token.text.len() => return true,
                ">" | ">>" => wanted -= token.text.len(),
                _ => {}
            }
        }
        false
    }

    fn greater(&mut self, token: &Token<'a>, rest: &[Token<'a>]) {
        match self.open.last() {
            Some(&Open::Candidate(at)) if self.is_comparison(at, token, rest.first()) => {
                self.open.pop();
                self.output.push(token.clone());
                self.shield(at);
            }
            _ => self.close_angle(token),
        }
    }

    fn closes_two(&self, token: &Token, rest: &[Token]) -> bool {
        match self.open.as_slice() {
            [.., Open::Candidate(at), Open::Candidate(_)] => !self.is_comparison(*at, token, rest.first()),
            [.., Open::Parameters, Open::Candidate(_) | Open::Parameters] => true,
            [.., Open::Launch, Open::Candidate(_)] => rest.first().is_some_and(|next| next.is(">>")),
            _ => false,
        }
    }

    fn close_angle(&mut self, token: &Token<'a>) {
        match self.open.pop_if(|open| !matches!(open, Open::Bracket | Open::Decltype(_))) {
            Some(Open::Candidate(at)) => self.fold_from(at, token, true),
            _ => self.output.push(token.clone()),
        }
    }

    /// Whether the `<` at `at` and this `>` are two comparisons. Without the declarations in the headers, this
    /// is judged by what stands between and after them, and by how they are spaced.
    fn is_comparison(&self, at: usize, greater: &Token, next: Option<&Token>) -> bool {
        let (Some(next), [name, _, inside @ ..]) = (next, &self.output[at - 1..]) else { return false };
        if matches!(next.kind, Kind::Number | Kind::Quoted) || next.is_any(&["!", "~"]) {
            return true;
        } else if next.kind == Kind::Punctuation && !next.is_any(&["(", "-", "+", "*", "&", "++", "--"]) {
            return false;
        }
        let outermost = || {
            let mut depth = 0;
            inside.iter().filter(move |token| {
                depth += token.nesting();
                depth == 0
            })
        };
        let logical = outermost().any(|token| token.is_any(&["&&", "||", "and", "or", "?"]));
        let listed = outermost().any(|token| token.is(","));
        // Only the arguments of a call are a list in which `a < b, c > (d)` makes sense.
        let is_called = next.is("(") && !self.is_in_parentheses(at);
        if !logical && outermost().any(|token| token.is(":")) {
            true
        } else if self.is_spaced_at(at) {
            logical || listed && !is_called && is_spaced(greater) && is_spaced(next)
        } else {
            logical && !listed && !next.is("(") && !name.text.ends_with("_t") && !name.text.ends_with("_v")
        }
    }

    fn is_in_parentheses(&self, at: usize) -> bool {
        let mut depth = 0;
        let opener = self.output[..at].iter().rev().take(MAX_TYPE_LENGTH).find(|token| {
            depth += token.nesting();
            depth > 0 || depth == 0 && token.is(";")
        });
        opener.is_some_and(|token| token.is("("))
    }

    fn is_spaced_at(&self, at: usize) -> bool {
        self.output.get(at..at + 2).is_some_and(|pair| pair.iter().all(is_spaced))
    }

    /// Puts the name before the `<` at `at` in brackets, so that the grammar cannot take it for a template.
    fn shield(&mut self, at: usize) {
        let mut start = at - 1;
        while let [.., word, joint] = &self.output[..start]
            && joint.is_any(&[".", "->", "::"])
        {
            if word.kind != Kind::Word {
                return;
            }
            start -= 2;
        }
        self.output.insert(at, self.output[at - 1].respelt(Kind::Punctuation, ")"));
        self.output.insert(start, self.output[start].respelt(Kind::Punctuation, "("));
    }

    /// Folds the word before `at` with the brackets that open there and end with `close`.
    fn fold_from(&mut self, at: usize, close: &Token<'a>, listed: bool) {
        let taken = self.output.split_off(at - 1);
        let [name, _, inside @ ..] = taken.as_slice() else { return };
        let mut depth = 0;
        let separates = |token: &Token| {
            depth += token.nesting();
            listed && depth == 0 && token.is(",")
        };
        let arguments = inside.split(separates).filter_map(|argument| self.lift(argument)).collect();
        let text = format!("{FOLDED}{}", self.folded.len()).into();
        self.output.push(Token { text, end: close.end.max(name.end), ..*name });
        self.folded.push(Folded { name: name.clone(), arguments });
    }

    fn lift(&mut self, argument: &[Token<'a>]) -> Option<Argument<'a>> {
        if let [single] = argument {
            return Some(Argument::Token(single.clone()));
        }
        let (first, last) = (argument.first()?, argument.last()?);
        let is_type = is_type(argument);
        let name = first.respelt(Kind::Word, format!("{ARGUMENT}{}", self.lifted_count));
        let mark = |text| last.respelt(Kind::Punctuation, text);
        self.lifted.extend([
            first.respelt(Kind::Word, if is_type { "using" } else { "auto" }),
            name,
            mark("="),
        ]);
        self.lifted.extend((!is_type).then(|| mark("{")));
        self.lifted.extend_from_slice(argument);
        self.lifted.extend((!is_type).then(|| mark("}")));
        self.lifted.push(mark(";"));
        self.lifted_count += 1;
        Some(Argument::Lifted(self.lifted_count - 1))
    }
}
