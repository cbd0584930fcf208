//! Numbers and strings.

use tree_sitter::Node;

use super::{Lowering, children};
use crate::ir::{Expr, ExprKind, Literal};

impl Lowering<'_> {
    pub(super) fn integer(&self, node: Node) -> Expr {
        let digits = self.text(node).replace('_', "").to_ascii_lowercase();
        let (radix, digits) = [("0x", 16), ("0o", 8), ("0b", 2)]
            .into_iter()
            .find_map(|(prefix, radix)| Some((radix, digits.strip_prefix(prefix)?)))
            .unwrap_or((10, &digits));
        match i128::from_str_radix(digits, radix) {
            Ok(value) => Expr::int(value, self.span(node)),
            Err(_) => Expr::unknown("this number is imaginary or too large", self.span(node)),
        }
    }

    pub(super) fn float(&self, node: Node) -> Expr {
        match self.text(node).replace('_', "").parse() {
            Ok(value) => ExprKind::Literal(Literal::Float(value)).at(self.span(node)),
            Err(_) => Expr::unknown("this number is imaginary", self.span(node)),
        }
    }

    /// One string or several in a row. With interpolations, it is a call that joins the pieces.
    pub(super) fn string(&mut self, node: Node) -> Expr {
        let span = self.span(node);
        let strings = if node.kind() == "string" { vec![node] } else { children(node) };
        let mut pieces = Vec::new();
        let mut text = String::new();
        for string in strings {
            let prefix = self.text(string).split(['"', '\'']).next().unwrap_or("").to_ascii_lowercase();
            for part in children(string) {
                match part.kind() {
                    "string_content" => unescape(self.text(part), &prefix, &mut text),
                    "interpolation" => {
                        pieces.push(Expr::text(&std::mem::take(&mut text), span));
                        let value = self.field(part, "expression");
                        let is_plain = part.named_child_count() == 1 && !self.text(part).ends_with("=}");
                        pieces.push(match is_plain {
                            true => value,
                            false => ExprKind::Unknown("a formatted value".into(), vec![value]).at(span),
                        });
                    }
                    _ => {}
                }
            }
        }
        if pieces.is_empty() {
            return Expr::text(&text, span);
        }
        pieces.push(Expr::text(&text, span));
        Expr::builtin("python.join_text", pieces, span)
    }
}

/// Numeric escapes are left as written: they do not occur in names, options or types.
fn unescape(content: &str, prefix: &str, text: &mut String) {
    let mut chars = content.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' if !prefix.contains('r') => match chars.next() {
                Some('n') => text.push('\n'),
                Some('t') => text.push('\t'),
                Some('\n') | None => {}
                Some(quoted @ ('\\' | '"' | '\'')) => text.push(quoted),
                Some(other) => text.extend(['\\', other]),
            },
            '{' | '}' if prefix.contains('f') => text.push(chars.next_if_eq(&c).unwrap_or(c)),
            _ => text.push(c),
        }
    }
}
