//! Worksheets: the scratch language of `eval`, the explorer and `assume` comments.
//!
//! A statement is one line. It runs on while a bracket is open and the next line is indented further
//! or starts by closing a bracket, so a forgotten `)` costs one statement and no more.

mod cursor;
mod expression;
pub(crate) mod lexer;
pub(crate) mod names;
mod printed;
mod statement;
#[cfg(test)]
mod tests;

use cursor::Parser;
use lexer::{Kind, Token};

use crate::ir::{Argument, ArgumentKind, Expr, Module, Name, StmtKind};
use crate::source::{FileId, Source, Span};

/// `shape:stride`
pub(crate) const LAYOUT: &str = "worksheet.layout";
/// `a o b o c`
pub(crate) const CHAIN: &str = "worksheet.chain";
/// `scale@axis`
pub(crate) const BASIS: &str = "worksheet.basis";
/// `Sw<b,m,s>`
pub(crate) const SWIZZLE: &str = "worksheet.swizzle";
/// `?{type div=n}`
pub(crate) const ENTRY: &str = "worksheet.entry";
/// A printed pointer, with the keywords `type` or `bits`, `space`, `align`, `swizzle` and `unset`.
pub(crate) const POINTER: &str = "worksheet.pointer";
/// `dyn name`, with the keywords `type`, `from`, `below` or `through`, `div` and `value`.
pub(crate) const DECLARE: &str = "worksheet.declare";
/// `assert claim`, or `assert left == right`.
pub(crate) const ASSERT: &str = "worksheet.assert";
/// The value of `a, b = value`, and the number of names.
pub(crate) const UNPACK: &str = "worksheet.unpack";

/// Each statement may get a finding, which costs far more than its text.
const MAX_STATEMENTS: usize = 50_000;

/// One stated input.
#[derive(Clone, Debug)]
pub(crate) struct Assumption {
    /// Its parts are joined by dots, whatever the language writes between them.
    pub(crate) name: Name,
    /// The name.
    pub(crate) span: Span,
    pub(crate) value: Expr,
}

pub(crate) fn lower(source: &Source, file: FileId) -> Module {
    let text = source.text();
    let tokens = lexer::all_tokens(text, file);
    let comments = tokens.iter().filter(|token| token.kind == Kind::Comment).map(|token| token.span);
    let mut module = Module { comments: comments.collect(), ..Module::default() };
    for (count, statement) in statements(&tokens).into_iter().enumerate() {
        let start = statement[0].span;
        if count == MAX_STATEMENTS {
            module.refusal =
                Some((start, format!("there are more than {MAX_STATEMENTS} statements, the limit")));
            break;
        }
        match Parser::new(text, &statement, start).statement() {
            Ok(lowered) => module.body.extend(lowered),
            Err(mistake) => {
                // The name still exists, so that its uses are not reported as well.
                let span = start.to(mistake.0);
                if let Some(target) = Parser::new(text, &statement, start).target() {
                    let value = Expr::unknown("its definition is malformed", span);
                    module.body.push(StmtKind::Assign(target, value).at(span));
                }
                module.errors.push(mistake);
            }
        }
    }
    module
}

/// The assumptions in the part of `text` at `span`, up to the first mistake.
pub(crate) fn assumptions(text: &str, span: Span) -> (Vec<Assumption>, Option<(Span, String)>) {
    let mut tokens = lexer::tokens(text, span);
    tokens.retain(|token| !matches!(token.kind, Kind::Comment | Kind::Newline));
    let mut parser = Parser::new(text, &tokens, span);
    let mut stated = Vec::new();
    while !parser.rest.is_empty() {
        match parser.assumption() {
            Ok(assumption) => stated.push(assumption),
            Err(mistake) => return (stated, Some(mistake)),
        }
    }
    (stated, None)
}

/// The tokens of each statement, none empty, without comments and line ends.
pub(crate) fn statements(tokens: &[Token]) -> Vec<Vec<Token>> {
    let mut statements: Vec<Vec<Token>> = Vec::new();
    let (mut open, mut first_indent, mut line_start) = (0, 0, 0);
    for line in tokens.split_inclusive(|token| token.kind == Kind::Newline) {
        let code = || line.iter().filter(|token| !matches!(token.kind, Kind::Comment | Kind::Newline));
        if let Some(first) = code().next() {
            let indent = first.span.start - line_start;
            match statements.last_mut() {
                Some(current) if open > 0 && (indent > first_indent || first.nesting() < 0) => {
                    current.extend(code());
                }
                _ => {
                    (open, first_indent) = (0, indent);
                    statements.push(code().copied().collect());
                }
            }
            open += code().map(Token::nesting).sum::<i32>();
        }
        line_start = line.last().map_or(line_start, |token| token.span.end);
    }
    statements
}

fn keyword(name: &str, value: Expr) -> Argument {
    Argument { kind: ArgumentKind::Keyword(name.into()), value }
}
