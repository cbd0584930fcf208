//! What each name in a worksheet is, and which definition it means.
//!
//! This works on tokens rather than on the IR, so that it also answers for a line that is half typed.

use rustc_hash::FxHashMap;

use super::lexer::{Kind, Token};
use crate::source::Span;

/// The words that start a statement or stand for a constant.
pub(crate) const KEYWORDS: &[&str] =
    &["dyn", "assert", "assume", "not", "true", "false", "True", "False", "None", "_"];
/// The words that are operators between two operands, and ordinary names anywhere else.
const INFIX_WORDS: &[&str] = &["o", "and", "or", "xor", "in", "div"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Makes the definition of this index.
    Defines(usize),
    /// Reads the definition of this index.
    Reads(usize),
    Keyword,
    /// The `axis` of `axis=0`.
    Label,
    /// After a dot.
    Member,
    /// Not defined in the worksheet: the library's, or a mistake.
    Free,
}

#[derive(Debug)]
pub(crate) struct Definition {
    pub(crate) name: Span,
    pub(crate) statement: Span,
    /// Made by `dyn`.
    pub(crate) is_run_time: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Names {
    pub(crate) definitions: Vec<Definition>,
    /// Every name, in order.
    pub(crate) roles: Vec<(Span, Role)>,
}

pub(crate) fn resolve(text: &str, statements: &[Vec<Token>]) -> Names {
    let spelling = |token: &Token| text.get(token.span.bytes()).unwrap_or("");
    let mut names = Names::default();
    let mut visible: FxHashMap<&str, usize> = FxHashMap::default();
    for tokens in statements {
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else { continue };
        let is_run_time =
            spelling(first) == "dyn" && tokens.get(1).is_some_and(|next| next.kind == Kind::Name);
        let listed = tokens.iter().take_while(|token| token.kind == Kind::Name || token.is(",")).count();
        let is_assignment = tokens.get(listed).is_some_and(|token| token.is("="));
        let already_defined = names.definitions.len();
        for (at, token) in tokens.iter().enumerate().filter(|(_, token)| token.kind == Kind::Name) {
            let word = spelling(token);
            let before = |back: usize| at.checked_sub(back).and_then(|at| tokens.get(at));
            let (previous, next) = (before(1), tokens.get(at + 1));
            let follows = |symbol| previous.is_some_and(|previous| previous.is(symbol));
            let is_target = if is_run_time {
                at == 1 || (at < listed && follows(","))
            } else {
                is_assignment && at < listed
            };
            let is_infix = INFIX_WORDS.contains(&word)
                && previous.is_some_and(|previous| ends_operand(previous, spelling(previous)))
                && next.is_some_and(|next| next.nesting() >= 0 && !next.is(","));
            let is_template = next.is_some_and(|next| next.is("<") && next.span.start == token.span.end)
                && matches!(word, "S" | "Sw" | "E" | "C");
            let role = if is_target && word != "_" {
                let statement = first.span.to(last.span);
                names.definitions.push(Definition { name: token.span, statement, is_run_time });
                Role::Defines(names.definitions.len() - 1)
            } else if is_infix || KEYWORDS.contains(&word) {
                Role::Keyword
            } else if follows(".")
                && before(2)
                    .is_none_or(|owner| !matches!(spelling(owner), "cute" | "cutlass" | "gl" | "ttgl"))
            {
                Role::Member
            } else if !is_run_time && next.is_some_and(|next| next.is("=")) {
                Role::Label
            } else {
                visible.get(word).filter(|_| !is_template).map_or(Role::Free, |&index| Role::Reads(index))
            };
            names.roles.push((token.span, role));
        }
        // In `a = f(a)` the right side still means the earlier `a`.
        for (index, definition) in names.definitions.iter().enumerate().skip(already_defined) {
            visible.insert(text.get(definition.name.bytes()).unwrap_or(""), index);
        }
    }
    names
}

fn ends_operand(token: &Token, spelling: &str) -> bool {
    match token.kind {
        Kind::Name => !matches!(spelling, "assert" | "assume" | "not" | "and" | "or" | "xor" | "in" | "div"),
        Kind::Symbol(symbol) => matches!(symbol, ")" | "]" | "}" | ">" | "?"),
        _ => true,
    }
}
