//! Names: qualified, with template arguments, or members reached through an implicit `this`.

use tree_sitter::Node;

use super::expr::builtin_with;
use super::typing::unevaluated;
use super::{Lowerer, Meaning, children, field};
use crate::ir::{Argument, ArgumentKind, Expr, ExprKind, Literal, Name};
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::syntax::cpp::angles::{self, Folded, folded_index};
use crate::syntax::cpp::literal;
use crate::syntax::cpp::preprocess::{Kind, Token};

use crate::syntax::cpp::smooth;

pub(super) const THIS: &str = "this";

/// A literal, which to CuTe is a run-time value.
pub(super) fn number(value: i128, ty: IntType, span: Span) -> Expr {
    Expr::int(Int::runtime(value, ty), span)
}

pub(super) fn variable(name: &str, span: Span) -> Expr {
    ExprKind::Name(name.into()).at(span)
}

impl<'t> Lowerer<'t> {
    pub(super) fn folded(&self, word: &Token) -> Option<&'t Folded<'t>> {
        self.folded.get(folded_index(&word.text)?)
    }

    /// A word without its template arguments.
    pub(super) fn bare_name(&self, word: &Token) -> Name {
        let word = self.folded(word).map_or(&word.text, |folded| &folded.name.text);
        smooth::operator_name(word).map_or_else(|| word.as_ref().into(), Name::from)
    }

    /// `a::b<c>::d`
    pub(super) fn path(&mut self, tokens: &[Token], span: Span) -> Expr {
        let mut words = tokens.iter().filter(|token| !token.is("::"));
        let Some(first) = words.next() else { return Expr::unknown("a name is missing", span) };
        let start = self.word(first);
        words.take(16).fold(start, |scope, word| self.member(scope, word))
    }

    pub(super) fn member(&mut self, object: Expr, word: &Token) -> Expr {
        let span = object.span.to(self.span_of(word));
        let member = ExprKind::Attribute(Box::new(object), self.bare_name(word)).at(span);
        self.instantiated(member, word)
    }

    /// A name or a literal.
    pub(super) fn word(&mut self, token: &Token) -> Expr {
        let span = self.span_of(token);
        match (token.kind, &*token.text) {
            (Kind::Number, text) => match literal::integer(text) {
                Some((value, ty)) => number(value, ty, span),
                None => match text.trim_end_matches(['f', 'F', 'l', 'L']).parse() {
                    Ok(value) => ExprKind::Literal(Literal::Float(value)).at(span),
                    Err(_) => Expr::unknown("this kind of literal is not modelled", span),
                },
            },
            (Kind::Quoted, text) => match literal::character(text) {
                Some(value) => number(value, IntType::I8, span),
                None => Expr::text(text.trim_matches('"'), span),
            },
            (_, "true" | "false") => number(token.is("true").into(), IntType::Bool, span),
            _ => self.identifier(token, span),
        }
    }

    fn identifier(&mut self, word: &Token, span: Span) -> Expr {
        let name = self.bare_name(word);
        let plain = match self.meaning(&name) {
            _ if &*name == "decltype" => {
                let operand =
                    self.template_arguments(word).into_iter().map(|argument| unevaluated(argument.value));
                return Expr::builtin("cpp.decltype", operand, span);
            }
            Some(Meaning::Member(_)) if self.meaning(THIS).is_some() => {
                ExprKind::Attribute(Box::new(variable(THIS, span)), name)
            }
            Some(Meaning::Reference(referent)) => referent.kind.clone(),
            _ => ExprKind::Name(name),
        };
        self.instantiated(plain.at(span), word)
    }

    fn instantiated(&mut self, template: Expr, word: &Token) -> Expr {
        if self.folded(word).is_none() {
            return template;
        }
        let span = template.span;
        let is_choice = matches!(&template.kind, ExprKind::Name(name) | ExprKind::Attribute(_, name) if &**name == "conditional_t");
        match <[Argument; 3]>::try_from(self.template_arguments(word)) {
            // The type that is not chosen is only named, so what it would refuse is no fault.
            Ok(parts) if is_choice => ExprKind::Conditional(Box::new(parts.map(|part| part.value))),
            arguments => {
                ExprKind::Instantiate(Box::new(template), arguments.map_or_else(|all| all, Vec::from))
            }
        }
        .at(span)
    }

    pub(super) fn template_arguments(&mut self, word: &Token) -> Vec<Argument> {
        let span = self.span_of(word);
        let arguments = self.folded(word).map_or(&[][..], |folded| &folded.arguments);
        let lowered = arguments.iter().map(|argument| {
            let lowered = self
                .nested(span, |this| this.constant_if(true, |this| this.template_argument(argument)))
                .flatten();
            lowered.unwrap_or_else(|| Expr::unknown("this template argument could not be read", span).into())
        });
        lowered.collect()
    }

    fn template_argument(&mut self, argument: &angles::Argument) -> Option<Argument> {
        let declaration = match argument {
            angles::Argument::Token(token) => return Some(self.word(token).into()),
            angles::Argument::Lifted(index) => *self.lifted.get(index)?,
        };
        if declaration.kind() == "alias_declaration" {
            return Some(self.type_of(field(declaration, "type")?).into());
        }
        let braces = field(field(declaration, "declarator")?, "value")?;
        Some(self.argument(braces.named_child(0)?))
    }

    /// `(pack + ... + first)`, for the operators whose order does not matter.
    pub(super) fn fold(&mut self, node: Node<'t>, span: Span) -> Option<Expr> {
        let symbol = Expr::text(self.text(field(node, "operator")?), span);
        let operands =
            children(node).into_iter().map(|operand| match self.packs_in(self.tokens(operand)).is_empty() {
                true => self.expr(operand).into(),
                false => Argument { kind: ArgumentKind::Spread, value: self.expansion(operand) },
            });
        Some(builtin_with("cpp.fold", [symbol], operands.collect(), span))
    }

    /// The parameter packs that these tokens name, also in their template arguments.
    pub(super) fn packs_in(&self, tokens: &'t [Token<'t>]) -> Vec<Name> {
        let (mut pending, mut packs): (Vec<&Token>, _) = (tokens.iter().rev().collect(), Vec::new());
        while let Some(token) = pending.pop() {
            if matches!(self.meaning(&token.text), Some(Meaning::Pack)) {
                packs.push(token.text.as_ref().into());
            }
            for argument in self.folded(token).into_iter().flat_map(|folded| &folded.arguments) {
                match argument {
                    angles::Argument::Token(token) => pending.push(token),
                    angles::Argument::Lifted(index) => {
                        pending
                            .extend(self.lifted.get(index).into_iter().flat_map(|&node| self.tokens(node)));
                    }
                }
            }
        }
        packs
    }

    /// Whether the first template argument of `word` is a reference type.
    pub(super) fn casts_to_reference(&self, word: &Token) -> bool {
        let Some([angles::Argument::Lifted(index)]) =
            self.folded(word).map(|folded| folded.arguments.as_slice())
        else {
            return false;
        };
        self.lifted.get(index).is_some_and(|&alias| {
            let tokens = self.tokens(alias);
            matches!(tokens, [.., last, _] if last.is("&"))
                || tokens.windows(2).any(|pair| pair[0].is("&") && pair[1].is(")"))
        })
    }
}
