//! The forms in which CuTe C++, the DSL and MLIR print swizzles, pointers, tensors and types.

use super::cursor::{Parsed, Parser};
use super::lexer::{Kind, tokens};
use super::{BASIS, CHAIN, ENTRY, POINTER, SWIZZLE, keyword};
use crate::ir::{Argument, Expr, ExprKind};
use crate::source::Span;
use crate::view::ElementType;

/// How many tokens on the `>` that makes `Name<` a template may be.
const TEMPLATE_LOOKAHEAD: usize = 512;

impl Parser<'_> {
    /// The printed form that begins with `name`, which was the last token, if there is one.
    pub(super) fn printed(&mut self, name: &str, start: Span) -> Parsed<Option<Expr>> {
        if self.sees_bit_width() {
            return self.cpp_pointer(name, None, start).map(Some);
        }
        let printed = match name {
            "ArithTuple" if self.sees("(") => {
                self.advance();
                let (origin, _) = self.list(")", Self::expression)?;
                Expr::tuple(origin, start.to(self.last))
            }
            "raw_ptr" if self.sees("(") => {
                self.advance();
                self.skip_address(":")?;
                self.dsl_pointer(")", start)?
            }
            "ptr" if self.touches("<") => {
                self.advance();
                self.dsl_pointer(">", start)?
            }
            "tensor" if self.touches("<") => self.only_argument(start)?,
            "size" | "cosize" | "rank" | "depth" | "shape" | "stride" | "layout" | "get"
                if self.sees_template() =>
            {
                self.of_mode(name, start)?
            }
            _ if name.starts_with(char::is_uppercase) && self.sees_template() => {
                self.template(name, start)?
            }
            _ => return Ok(None),
        };
        Ok(Some(printed))
    }

    /// Tells `Int<4>` from `N<4`.
    fn sees_template(&self) -> bool {
        let mut open = 0;
        self.touches("<")
            && self.rest.iter().take(TEMPLATE_LOOKAHEAD).enumerate().any(|(at, token)| {
                open += i32::from(token.is("<")) - i32::from(token.is(">"));
                let next = self.rest.get(at + 1);
                let continues = |text| matches!(text, "o" | "and" | "or") || text.ends_with("_ptr");
                let is_operand = next.is_some_and(|next| match next.kind {
                    Kind::Name => !continues(self.spelling(next.span)),
                    kind => matches!(kind, Kind::Integer(_)),
                });
                open == 0 && !is_operand
            })
    }

    /// `<x>`, which is just `x`.
    fn only_argument(&mut self, start: Span) -> Parsed<Expr> {
        self.expect("<")?;
        let (items, _) = self.list(">", Self::expression)?;
        let span = start.to(self.last);
        let [only] =
            <[Expr; 1]>::try_from(items).map_err(|_| (span, "expected one value in `<...>`".into()))?;
        Ok(only.kind.at(span))
    }

    /// C++'s `size<1,0>`, which is `size[1,0]`.
    fn of_mode(&mut self, name: &str, start: Span) -> Parsed<Expr> {
        self.advance();
        let (path, _) = self.list(">", Self::expression)?;
        let (function, span) = (ExprKind::Name(name.into()).at(start), start.to(self.last));
        Ok(ExprKind::Index(function.into(), Expr::tuple(path, span).into()).at(span))
    }

    fn template(&mut self, name: &str, start: Span) -> Parsed<Expr> {
        if matches!(name, "Int" | "C") {
            return self.only_argument(start);
        }
        self.advance();
        let (arguments, _) = self.list(">", Self::expression)?;
        let span = start.to(self.last);
        match name {
            "Shape" | "Stride" | "Tile" | "Step" | "Coord" => Ok(Expr::tuple(arguments, span)),
            "E" if arguments.len() <= 8 => {
                let basis = |scale, axis| Expr::builtin(BASIS, [scale, axis], span);
                Ok(arguments.into_iter().rev().fold(Expr::int(1, span), basis))
            }
            "Sw" | "S" | "Swizzle" => {
                let swizzle = Expr::builtin(SWIZZLE, arguments, span);
                if !self.touches("_smem_ptr") {
                    return Ok(swizzle);
                }
                self.advance();
                self.cpp_pointer("smem_ptr", Some(swizzle), start)
            }
            "Layout" => Ok(Expr::builtin("cute.make_layout", arguments, span)),
            _ => {
                let arguments = arguments.into_iter().map(Argument::from).collect();
                Ok(ExprKind::Instantiate(ExprKind::Name(name.into()).at(start).into(), arguments).at(span))
            }
        }
    }

    /// `?`, `?{div=4}` or `?{i64 div=4}`.
    pub(super) fn run_time_entry(&mut self) -> Parsed<Expr> {
        self.advance();
        let start = self.last;
        let mut arguments = Vec::new();
        if self.eat("{") {
            while !self.eat("}") {
                if self.eat("div") {
                    self.expect("=")?;
                    arguments.push(keyword("div", Expr::int(self.integer()?, self.last)));
                } else if !self.eat(",") {
                    arguments.push(keyword("type", self.integer_type()?));
                }
            }
        }
        Ok(call(ENTRY, arguments, start.to(self.last)))
    }

    pub(super) fn integer_type(&mut self) -> Parsed<Expr> {
        let name = self.name("an integer type such as `i32`")?;
        match ElementType::from_name(name).and_then(ElementType::int_type) {
            Some(_) => Ok(Expr::text(name, self.last)),
            None => {
                Err((self.last, format!("`{name}` is not an integer type such as `i32`, `u32` or `i64`")))
            }
        }
    }

    fn sees_bit_width(&self) -> bool {
        self.sees("[") && self.sees_at(2, "b") && self.sees_at(3, "]")
    }

    /// The rest of `gmem_ptr[16b](0x7f00)`. The address `unset` marks a swizzle on bytes that has no
    /// pointer yet.
    fn cpp_pointer(&mut self, name: &str, swizzle: Option<Expr>, start: Span) -> Parsed<Expr> {
        self.expect("[")?;
        let mut arguments = vec![keyword("bits", Expr::int(self.integer()?, self.last))];
        ["b", "]", "("].into_iter().try_for_each(|token| self.expect(token))?;
        arguments.push(keyword("unset", Expr::int(self.sees("unset"), self.here())));
        self.skip_address(")")?;
        if let Some((space @ ("gmem" | "smem" | "rmem" | "tmem"), _)) = name.split_once('_') {
            arguments.push(keyword("space", Expr::text(space, start)));
        }
        arguments.extend(swizzle.map(|swizzle| keyword("swizzle", swizzle)));
        Ok(call(POINTER, arguments, start.to(self.last)))
    }

    /// An address says nothing of the layout, and is spelt in many ways.
    fn skip_address(&mut self, end: &str) -> Parsed<()> {
        while !self.sees(end) && self.advance().is_some() {}
        self.expect(end)
    }

    /// `f16, smem, align<16>, S<3,4,3>` up to `close`, and in a `memref` the quoted layout.
    fn dsl_pointer(&mut self, close: &str, start: Span) -> Parsed<Expr> {
        let mut layout = None;
        let mut is_first = true;
        let (arguments, _) = self.list(close, |parser| {
            Ok(Some(if std::mem::take(&mut is_first) {
                keyword("type", Expr::text(parser.name("an element type")?, parser.last))
            } else if parser.eat("align") {
                keyword("align", parser.only_argument(parser.last)?)
            } else if parser.sees_at(1, "<") {
                keyword("swizzle", parser.expression()?)
            } else if parser.sees_name_at(0) {
                keyword("space", Expr::text(parser.name("a memory space")?, parser.last))
            } else {
                layout = Some(parser.quoted()?);
                return Ok(None);
            }))
        })?;
        let span = start.to(self.last);
        let pointer = call(POINTER, arguments.into_iter().flatten().collect(), span);
        Ok(match layout {
            Some(layout) => Expr::builtin(CHAIN, [pointer, layout], span),
            None => pointer,
        })
    }

    /// `!cute.layout<"...">` and its kin.
    pub(super) fn mlir_type(&mut self) -> Parsed<Expr> {
        let start = self.here();
        ["!", "cute", "."].into_iter().try_for_each(|token| self.expect(token))?;
        let name = self.name("a type such as `layout`")?;
        self.expect("<")?;
        if matches!(name, "ptr" | "memref") {
            return self.dsl_pointer(">", start);
        }
        let (parts, _) = self.list(">", Self::quoted)?;
        let span = start.to(self.last);
        Ok(match <[Expr; 1]>::try_from(parts) {
            Ok([only]) => only.kind.at(span),
            Err(origin_and_layout) => Expr::builtin(CHAIN, origin_and_layout, span),
        })
    }

    /// An expression in quotes.
    fn quoted(&mut self) -> Parsed<Expr> {
        if self.rest.first().is_none_or(|token| token.kind != Kind::Text) {
            return Err(self.expected("a value in quotes"));
        }
        self.advance();
        let inside = tokens(self.text, self.unquoted(self.last));
        let mut parser = Parser { depth: self.depth, ..Parser::new(self.text, &inside, self.last) };
        let value = parser.expression()?;
        self.depth = parser.depth;
        parser.finish().map(|()| value)
    }

    /// What is between the quotes of a text token.
    pub(super) fn unquoted(&self, token: Span) -> Span {
        let mut characters = self.spelling(token).chars();
        let width = |quote: Option<char>| quote.map_or(0, |quote| quote.len_utf8() as u32);
        let start = token.start + width(characters.next());
        Span { start, end: token.end - width(characters.next_back()), ..token }
    }
}

pub(super) fn call(path: &str, arguments: Vec<Argument>, span: Span) -> Expr {
    ExprKind::Call(ExprKind::Builtin(path.into()).at(span).into(), arguments).at(span)
}
