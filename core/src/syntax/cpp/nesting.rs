//! Leaves out what brackets nest past the limit, before any pass that looks for their partners.

use super::preprocess::{Refusal, Token};
use crate::ir::MAX_NESTING;

pub(super) fn too_deep() -> String {
    format!("the code is nested more than {MAX_NESTING} deep, the limit")
}

/// Any `<` counts as a bracket until its statement or the bracket around it ends.
pub(super) fn prune(tokens: &mut Vec<Token>) -> Option<Refusal> {
    let (mut is_angle, mut refusal) = (Vec::new(), None);
    let (mut names_operator, mut follows_shift) = (false, false);
    tokens.retain(|token| {
        let before = is_angle.len();
        match &*token.text {
            "(" | "[" | "{" => is_angle.push(false),
            "<" if !names_operator => is_angle.push(true),
            "<<" if follows_shift => is_angle.extend([true; 2]),
            ">" | ">>" => token.text.bytes().for_each(|_| _ = is_angle.pop_if(|angle| *angle)),
            ")" | "]" | "}" | ";" => {
                while is_angle.pop_if(|angle| *angle).is_some() {}
                is_angle.pop_if(|_| !token.is(";"));
            }
            _ => {}
        }
        (names_operator, follows_shift) = (token.is("operator"), token.is("<<"));
        let is_kept = before.min(is_angle.len()) <= MAX_NESTING;
        if !is_kept {
            refusal.get_or_insert_with(|| (token.start..token.end, too_deep()));
        }
        is_kept
    });
    refusal
}
