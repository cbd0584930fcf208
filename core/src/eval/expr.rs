//! Evaluating expressions.

use std::sync::Arc;

use super::limits::MAX_ITEMS;
use super::machine::with_stack;
use super::stall::{Stall, stalled};
use super::stmt::Flow;
use super::{Count, Machine, Outcome, Truth, Unknown, Value};
use crate::ir::{Argument, Clause, Expr, ExprKind, Literal, Operator};
use crate::num::{BinOp, IntType};
use crate::source::Span;

impl Machine<'_> {
    pub(crate) fn evaluate(&mut self, expr: &Expr) -> Value {
        let outcome = self.spend(1).and_then(|()| with_stack(|| self.evaluate_kind(expr)));
        match outcome {
            Ok(Value::Int(int)) if !int.is_static() => Value::Int(int.mentioned_at(expr.span)),
            Ok(value @ Value::Model(_)) => match value.integer() {
                Some(int) => value.with_integer(int.clone().mentioned_at(expr.span)),
                None => value,
            },
            Ok(value) => value,
            Err(unknown) => self.settle(Err(unknown), expr.span),
        }
    }

    fn evaluate_kind(&mut self, expr: &Expr) -> Outcome {
        let span = expr.span;
        Ok(match &expr.kind {
            ExprKind::Literal(Literal::None) => Value::None,
            ExprKind::Literal(Literal::Int(int)) => Value::int(&**int).within_limits()?,
            ExprKind::Literal(Literal::Float(float)) => Value::Float(*float),
            ExprKind::Literal(Literal::Text(text)) => Value::Text(text.clone()),
            ExprKind::Name(name) => {
                let value = self.look_up(name, span).unwrap_or_else(|| self.undefined(name, span).into());
                let value = if matches!(value, Value::Unknown(_) | Value::External(_)) {
                    self.or_stated(name, span, value)
                } else {
                    value
                };
                self.note_use(name, span, &value);
                self.read_variable_in_script(name, span);
                self.settle_name(value, span)
            }
            ExprKind::Builtin(path) => {
                self.library_item(path, span).unwrap_or_else(|| Value::External(path.clone()))
            }
            ExprKind::Attribute(object, name) => {
                let object = self.evaluate(object);
                let value = self.attribute(&object, name, span);
                let value = self.or_stated_path(expr, value);
                if matches!(object, Value::Object(_)) {
                    self.note_use(self.snippet(span), span, &value);
                }
                value
            }
            ExprKind::Index(object, index) => {
                let (object, index) = (self.evaluate(object), self.evaluate(index));
                self.index(&object, &index, span)
            }
            ExprKind::Call(callee, arguments) => self.evaluate_call(callee, arguments, expr),
            ExprKind::Instantiate(callee, generics) => {
                let callee = self.evaluate(callee);
                let generics = self.arguments(generics);
                let outcome = self.instantiate(callee, generics, span);
                self.settle(outcome, span)
            }
            ExprKind::Address(target) => {
                if let crate::ir::Target::Update(name, written) = &**target {
                    self.write_variable_in_script(name, None, *written);
                }
                Value::model(self.address_of(target)?)
            }
            ExprKind::Tuple(items) => Value::tuple(self.sequence(items)?).within_limits()?,
            ExprKind::List(items) => {
                let items = self.sequence(items)?;
                self.new_list(items)
            }
            ExprKind::Dict(entries) => self.dictionary(entries)?,
            ExprKind::Slice(parts) => {
                let parts = parts
                    .each_ref()
                    .map(|part| part.as_ref().map_or(Value::None, |part| self.evaluate(part)));
                Value::Slice(Arc::new(parts)).within_limits()?
            }
            ExprKind::Count(parts) => {
                let [start, stop, step] = parts.each_ref().map(|part| self.evaluate(part));
                Value::Count(Arc::new(Count::between(&start, &stop, &step)?))
            }
            ExprKind::Unary(op, operand) => {
                let operand = self.evaluate(operand);
                self.unary(*op, &operand, span)
            }
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.evaluate(left), self.evaluate(right));
                self.binary(*op, &left, &right, span)
            }
            ExprKind::And(left, right) => self.survey_together(|it| it.short_circuit(left, right, true)),
            ExprKind::Or(left, right) => self.short_circuit(left, right, false),
            ExprKind::Conditional(parts) => {
                let [condition, then, otherwise] = &**parts;
                let condition = self.evaluate(condition);
                self.choose(&condition, |machine, holds| {
                    machine.evaluate(if holds { then } else { otherwise })
                })
            }
            ExprKind::Lambda(function) => self.define_function(function, self.scope),
            ExprKind::Comprehension(element, clauses) => {
                let mut items = Vec::new();
                self.in_scope(|machine| machine.comprehend(element, clauses, &mut items))?;
                self.new_list(items)
            }
            ExprKind::Assign(target, value) => {
                let (source, value) = (value.span, self.evaluate(value));
                self.assign_from(target, value.clone(), source);
                value
            }
            ExprKind::Unknown(reason, parts) => {
                parts.iter().for_each(|part| drop(self.evaluate(part)));
                Value::unknown(reason.clone())
            }
        })
    }

    /// A library may answer a name with a mistake, such as a misspelling.
    fn settle_name(&mut self, value: Value, span: Span) -> Value {
        if matches!(value, Value::Unknown(_)) { self.settle(Ok(value), span) } else { value }
    }

    fn evaluate_call(&mut self, callee: &Expr, arguments: &[Argument], whole: &Expr) -> Value {
        let function = self.evaluate(callee);
        let arguments = self.arguments(arguments);
        if self.mode == super::Mode::Device && last_name(callee).is_some_and(self.toolchain.accesses_memory) {
            self.note_access_by(&function, &arguments, whole.span);
        }
        let result = match self.is_scripting() {
            true => self.call_in_script(callee, &function, arguments, whole.span),
            false => self.call(&function, arguments, whole.span),
        };
        match result {
            Value::Unknown(unknown) if last_name(callee).is_some_and(self.toolchain.gives_layout) => {
                unknown.into_layout().into()
            }
            value => value,
        }
    }

    pub(super) fn sequence(&mut self, items: &[Argument]) -> Result<Vec<Value>, Unknown> {
        let items = self.arguments(items);
        items.rest.map_or(Ok(items.positional), Err)
    }

    fn dictionary(&mut self, written: &[(Option<Expr>, Expr)]) -> Outcome {
        let dictionary = self.new_dict([]);
        for (key, value) in written {
            let key = key.as_ref().map(|key| self.evaluate(key));
            let spread = self.evaluate(value);
            let entries = match key {
                Some(key) => vec![(key, spread)],
                None => self.entries(&spread)?,
            };
            // A key that is not modelled does not hide the others.
            for (key, item) in entries.into_iter().filter(|(key, _)| !matches!(key, Value::External(_))) {
                self.store_item(&dictionary, &key, item, value.span);
            }
        }
        Ok(dictionary)
    }

    /// `left and right` if the right operand is needed when the left one `is` true; else `or`.
    fn short_circuit(&mut self, left: &Expr, right: &Expr, is: bool) -> Value {
        let first = self.evaluate(left);
        if self.compiler.is_some_and(|compiler| compiler.is_elementwise(&first)) {
            let (op, second) = (if is { BinOp::And } else { BinOp::Or }, self.evaluate(right));
            return self.binary(Operator::Basic(op), &first, &second, left.span.to(right.span));
        }
        let mut second = None;
        let chosen = self.choose(&first, |machine, holds| {
            if holds == is { second.insert(machine.evaluate(right)).clone() } else { first.clone() }
        });
        let Some(second) = second else { return chosen };
        match (&first, &second) {
            (Value::Int(a), Value::Int(b)) if a.ty() == IntType::Bool && b.ty() == IntType::Bool => {
                Value::Int(if is { a & b } else { a | b })
            }
            // `unknown and False` is false whatever the unknown is.
            (Value::Unknown(_), Value::Int(b))
                if b.ty() == IntType::Bool && b.constant() == Some((!is).into()) =>
            {
                second
            }
            _ => chosen,
        }
    }

    fn comprehend(
        &mut self,
        element: &Expr,
        clauses: &[Clause],
        items: &mut Vec<Value>,
    ) -> Result<(), Unknown> {
        match clauses.split_first() {
            None if items.len() >= MAX_ITEMS => Err(Unknown::past_limit(format!(
                "a comprehension has more than {MAX_ITEMS} items, the limit"
            ))),
            None => {
                items.push(self.evaluate(element));
                Ok(())
            }
            Some((Clause::If(condition), rest)) => {
                let condition = self.evaluate(condition);
                match self.truth(&condition) {
                    Truth::Known(true) => self.comprehend(element, rest, items),
                    Truth::Known(false) => Ok(()),
                    Truth::Runtime(_) => {
                        Err(Unknown::because("a comprehension filters by a run-time condition"))
                    }
                    Truth::Unknown(unknown) => Err(unknown),
                }
            }
            Some((Clause::For(target, source), rest)) => {
                let source = self.evaluate(source);
                let (mut left, mut stall) = (self.items(&source)?.into_iter(), Stall::default());
                while !stall.is_reached(self, left.len()) {
                    let Some(item) = left.next() else { return Ok(()) };
                    self.spend(1)?;
                    self.assign(target, item);
                    self.comprehend(element, rest, items)?;
                }
                self.run_stalled(|machine, item| {
                    machine.assign(target, item);
                    _ = machine.comprehend(element, rest, &mut Vec::new());
                    Flow::Next
                });
                Err(stalled())
            }
        }
    }
}

pub(super) fn last_name(callee: &Expr) -> Option<&str> {
    match &callee.kind {
        ExprKind::Name(name) | ExprKind::Attribute(_, name) => Some(name),
        ExprKind::Instantiate(inner, _) => last_name(inner),
        _ => None,
    }
}
