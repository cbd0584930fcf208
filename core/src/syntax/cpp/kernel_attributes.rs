//! Moves what a kernel's heading says of its launch into its body, where it is evaluated like any other call:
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
        let mut depth = 0;
        let ends_heading = |token: &Token| {
            let is_outermost = depth == 0;
            depth += token.nesting();
            is_outermost && token.is_any(&["{", ";"])
        };
        from = at;
        if let Some(open) = tokens[at..].iter().position(ends_heading).map(|offset| at + offset)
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

fn is_attribute(token: &Token) -> bool {
    token.is_any(&["__launch_bounds__", "__cluster_dims__"])
}
