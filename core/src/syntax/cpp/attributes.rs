//! Moves what a function's heading says into its body, where it is evaluated like any other call:
//! `void __launch_bounds__(N) f() { ... }` becomes `void f() { bound(N); ... }`.

use super::preprocess::{Kind, Token, closing};

pub(crate) const LAUNCH_BOUNDS: &str = "__stridewise_launch_bounds";
pub(crate) const CLUSTER_DIMS: &str = "__stridewise_cluster_dims";

pub(super) fn move_into_bodies(tokens: &mut Vec<Token>) {
    let mut from = 0;
    while let Some(at) = (from..tokens.len()).find(|&at| is_attribute(&tokens[at])) {
        let has_arguments = tokens.get(at + 1).is_some_and(|next| next.is("("));
        let Some(end) = closing(tokens, at + 1).filter(|_| has_arguments) else { return };
        let mut call: Vec<Token> = tokens.drain(at..=end).collect();
        from = at;
        if let Some(open) = end_of_heading(tokens, at)
            && tokens[open].is("{")
        {
            call.push(tokens[open].respelt(Kind::Punctuation, ";"));
            // They stand at the brace, so that the body's statements stay in order.
            let Token { start, end, .. } = tokens[open];
            call[0].text = if call[0].is("__launch_bounds__") { LAUNCH_BOUNDS } else { CLUSTER_DIMS }.into();
            tokens.splice(open + 1..open + 1, call.into_iter().map(|token| Token { start, end, ..token }));
        }
    }
}

/// `[[noreturn]] void fail();` becomes `void fail() { abort(); }`. A project's own checks end in such a function.
pub(super) fn define_failures(tokens: &mut Vec<Token>) {
    let is_said = |three: &[Token]| three[0].is("[") && three[1].is("[") && three[2].is("noreturn");
    let mut from = 0;
    while let Some(at) = tokens[from..].windows(3).position(is_said).map(|offset| from + offset) {
        from = at + 1;
        if let Some(end) = end_of_heading(tokens, at).filter(|&end| tokens[end].is(";")) {
            let kind = |text| if text == "abort" { Kind::Word } else { Kind::Punctuation };
            let body = ["{", "abort", "(", ")", ";", "}"].map(|text| tokens[end].respelt(kind(text), text));
            tokens.splice(end..=end, body);
        }
    }
}

fn end_of_heading(tokens: &[Token], from: usize) -> Option<usize> {
    let mut depth = 0;
    let is_end = |token: &Token| {
        let is_outermost = depth == 0;
        depth += token.nesting();
        is_outermost && token.is_any(&["{", ";"])
    };
    Some(from + tokens[from..].iter().position(is_end)?)
}

fn is_attribute(token: &Token) -> bool {
    token.is_any(&["__launch_bounds__", "__cluster_dims__"])
}
