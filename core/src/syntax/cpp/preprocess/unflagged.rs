//! The two kinds of conditional code that are read although their condition fails, where no build flags are known.
//!
//! In both, the other reading leaves nothing to check: a function would be empty, or a dispatch would have no case.

use super::macros::{Expander, Macros};
use super::token::{Kind, Token};

/// Macros that are defined if the user has named no target, and no macros.
pub(super) const ANY_TARGET: &str = "__stridewise_any_target";
pub(super) const ANY_FLAGS: &str = "__stridewise_any_flags";

const OTHER_TARGETS: [&str; 3] = ["800", "1000", "1200"];

fn directive<'t>(line: &'t [Token]) -> Option<&'t str> {
    if let [hash, name, ..] = line { hash.is("#").then_some(&name.text) } else { None }
}

/// `lines` start with an `#if` that has failed, and `before` is the code in front of it.
pub(super) fn is_read(
    expander: &mut Expander,
    macros: &Macros,
    before: &[Token],
    lines: &[&[Token]],
) -> bool {
    let [[_, name, condition @ ..], next, ..] = lines else { return false };
    if name.is("ifdef") && defines_a_case(next) {
        return expander.is_macro(macros, ANY_FLAGS);
    }
    let holds_for = |expander: &mut Expander, target: &'static str| {
        let on_target = |(at, token): (usize, &Token<'_>)| {
            let is_tested = condition[..at].iter().rev().take(2).any(|word| word.is("defined"));
            if token.is("__CUDA_ARCH__") && !is_tested {
                token.respelt(Kind::Number, target)
            } else {
                token.clone()
            }
            .detached()
        };
        expander.test(macros, "if", &condition.iter().enumerate().map(on_target).collect::<Vec<_>>())
    };
    name.is("if")
        && is_whole_body(before, lines)
        && expander.is_macro(macros, ANY_TARGET)
        && OTHER_TARGETS.into_iter().any(|target| holds_for(expander, target))
}

/// `#define NAME(...) case ...`
fn defines_a_case(line: &[Token]) -> bool {
    let mut after_parameters = line.iter().skip_while(|token| !token.is(")")).skip(1);
    directive(line) == Some("define") && after_parameters.next().is_some_and(|first| first.is("case"))
}

/// Whether the `#if` has no other branch, is all that stands in some braces, and does more than give up.
fn is_whole_body(before: &[Token], lines: &[&[Token]]) -> bool {
    if !matches!(before, [.., head, open] if head.is_any(&[")", "const"]) && open.is("{")) {
        return false;
    }
    let mut depth = 0;
    for (at, line) in lines.iter().enumerate() {
        match directive(line) {
            Some("if" | "ifdef" | "ifndef") => depth += 1,
            Some("else" | "elif") if depth == 1 => return false,
            Some("endif") if depth == 1 => return lines.get(at + 1).is_some_and(|next| next[0].is("}")),
            Some("endif") => depth -= 1,
            _ if at == 1 && line[0].is_any(&["return", "assert", "__trap", "asm", "printf"]) => return false,
            _ => {}
        }
    }
    false
}
