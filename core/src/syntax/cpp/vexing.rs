//! `dim3 grid(a * b);` could declare a function, and the grammar prefers that reading.
//! This rewrites such a declaration with braces, unless its brackets hold what only parameters can be.

use super::preprocess::{Kind, Token, closing};

const NOT_TYPES: [&str; 8] = ["void", "return", "else", "do", "throw", "new", "case", "template"];
const TYPES: [&str; 7] = ["void", "bool", "char", "int", "float", "double", "size_t"];

pub(super) fn brace_initializers(tokens: &mut [Token]) {
    // For each open brace, whether it is that of a class, where `T name(U);` is always a method.
    let (mut in_class, mut heads_class) = (Vec::new(), false);
    let mut start = 0;
    for at in 0..tokens.len() {
        match &*tokens[at].text {
            "struct" | "class" | "union" => {
                heads_class |= at == start || tokens[at - 1].is_any(&[">", "typedef"])
            }
            "{" => in_class.push(std::mem::take(&mut heads_class)),
            "}" => drop(in_class.pop()),
            ";" => heads_class = false,
            "(" if in_class.last() != Some(&true) => {
                if let Some(close) = initializer_end(tokens, start, at) {
                    tokens[at] = tokens[at].respelt(Kind::RespeltParenthesis, "{");
                    tokens[close].text = "}".into();
                    in_class.push(false);
                }
                continue;
            }
            _ => continue,
        }
        if tokens[at].kind == Kind::Punctuation && !tokens.get(at + 1).is_some_and(|next| next.is(",")) {
            start = at + 1;
        }
    }
}

/// The end of the brackets at `open`, if they initialise a variable in the statement that begins at `start`.
fn initializer_end(tokens: &[Token], start: usize, open: usize) -> Option<usize> {
    let is_word = |token: &Token| token.kind == Kind::Word;
    let [head @ .., before, name] = &tokens[start..open] else { return None };
    let is_type = |token: &Token| is_word(token) && !token.is_any(&NOT_TYPES) || token.is_any(&["::", "*"]);
    let follows_type = is_word(before) && is_type(before) && head.iter().all(is_type);
    let follows_sibling =
        before.is(",") && head.last().is_some_and(|last| last.is("}")) && head.iter().take(2).all(is_type);
    if !is_word(name)
        || name.is_any(&["if", "while", "for", "switch", "constexpr", "alignas"])
        || !(follows_type || follows_sibling)
    {
        return None;
    }
    let close = closing(tokens, open)?;
    let inside = &tokens[open + 1..close];
    let declares_parameter = |pair: &[Token]| match pair {
        [a, b] if is_word(a) => {
            is_word(b) && !a.is_any(&["new", "sizeof", "not", "and", "or"]) && !b.is_any(&["and", "or"])
        }
        [a, b] => a.is_any(&["*", "&"]) && b.is_any(&[",", ")"]),
        _ => false,
    };
    let starts_with_type = inside.first().is_some_and(|first| first.is_any(&TYPES))
        && !inside.get(1).is_some_and(|next| next.is_any(&["(", "{"]));
    let ends_declarator = tokens.get(close + 1)?.is_any(&[";", ","]);
    (ends_declarator
        && !starts_with_type
        && !inside.is_empty()
        && !tokens[open..=close].windows(2).any(declares_parameter))
    .then_some(close)
}
