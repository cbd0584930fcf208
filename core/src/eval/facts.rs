//! What a condition reveals: past `assert d == 64`, `d` is 64.

use super::store::Writes;
use super::{Guard, Machine, Unknown, Value};
use crate::ir::{Argument, Expr, ExprKind, Operator, UnaryOp};
use crate::num::{BinOp, Input, Int};

/// A formula is rewritten only if it is this small. For a larger one the guard says the same, at no cost until it is searched.
const MAX_WEIGHT: u32 = 64;

impl Machine<'_> {
    /// From here on `condition` holds. Returns the variables whose values that has revealed.
    pub(super) fn learn(&mut self, condition: Int) -> Writes {
        // Still no constants, since the toolchain learns nothing.
        let pinned = |(input, value): (Input, i128)| {
            let known = Input::named(input.name(), input.ty()).kind(input.kind()).within(value, value);
            let known = known.divisible_by(input.divisor()).int();
            (input, known)
        };
        let pins: Vec<(Input, Int)> = condition.pins().into_iter().map(pinned).collect();
        self.guards.push(Guard::Holds(condition));
        if pins.is_empty() {
            return Writes::default();
        }
        let pin = |input: &Input| pins.iter().find(|(own, _)| own == input).map(|(_, known)| known.clone());
        self.reveal(&|value| match value {
            Value::Int(int) if int.weight() <= MAX_WEIGHT && int.depends_on(|input| pin(input).is_some()) => {
                Some(int.replace_inputs(&pin).into())
            }
            _ => None,
        })
    }

    /// The same for a condition that has no value, and that `holds` or does not.
    pub(super) fn learn_of_unknowns(&mut self, condition: &Expr, holds: bool) -> Writes {
        let mut equalities = Vec::new();
        self.equalities(condition, holds, &mut equalities);
        let mut learnt = Writes::default();
        for (left, right) in equalities {
            let [left, right] = [left, right].map(|side| match is_plain(side) {
                true => self.without_effects(|machine| machine.evaluate(side)),
                false => Value::unknown("a call is not repeated"),
            });
            let mut pairs = Vec::new();
            pair_up(&left, &right, &mut pairs);
            pair_up(&right, &left, &mut pairs);
            if !pairs.is_empty() {
                learnt.extend(self.reveal(&|value| {
                    let Value::Unknown(unknown) = value else { return None };
                    pairs.iter().find(|(own, _)| own.is_same(unknown)).map(|(_, known)| known.clone())
                }));
            }
        }
        learnt
    }

    /// The pairs of expressions that are equal if `condition` is as `holds` says.
    fn equalities<'e>(&mut self, condition: &'e Expr, holds: bool, found: &mut Vec<(&'e Expr, &'e Expr)>) {
        match (&condition.kind, holds) {
            (ExprKind::Binary(Operator::Basic(BinOp::Eq) | Operator::Is, left, right), true)
            | (ExprKind::Binary(Operator::NotEqual, left, right), false) => found.push((left, right)),
            (ExprKind::And(left, right), true) | (ExprKind::Or(left, right), false) => {
                self.equalities(left, holds, found);
                self.equalities(right, holds, found);
            }
            (ExprKind::Unary(UnaryOp::Not, inner), _) => self.equalities(inner, !holds, found),
            (ExprKind::Call(callee, arguments), _) => {
                if let [only] = &arguments[..]
                    && self.keeps_conditions(callee)
                {
                    self.equalities(&only.value, holds, found);
                }
            }
            _ => {}
        }
    }

    /// Whether `callee` hands a condition on as it is, as `const_expr` does. The condition of a branch
    /// that is compiled comes out as a run-time one: what it compares may be no constant, and stays unknown.
    fn keeps_conditions(&mut self, callee: &Expr) -> bool {
        is_plain(callee)
            && [false, true].into_iter().all(|given| {
                let result = self.without_effects(|machine| match machine.evaluate(callee) {
                    native @ Value::Native(_) => {
                        machine.call(&native, super::Arguments::of([given.into()]), callee.span)
                    }
                    _ => Value::None,
                });
                result.is_same(&given.into())
            })
    }

    /// A value that was changed in place is `new` under each name that this function has for it.
    pub(crate) fn change_in_place(&mut self, old: &Value, new: &Value) {
        let is_it = |value: &Value| matches!((value, old), (Value::Model(a), Value::Model(b)) if std::sync::Arc::ptr_eq(a, b));
        self.reveal(&|value| is_it(value).then(|| new.clone()));
    }

    /// Changes the function's variables, and the fields of their objects, that `known` has a value for.
    fn reveal(&mut self, known: &dyn Fn(&Value) -> Option<Value>) -> Writes {
        let mut tables = self.local_scopes();
        let variables = tables.iter().flat_map(|&table| self.store.entries(table));
        let objects: Vec<_> = variables
            .filter_map(|(_, value)| if let Value::Object(it) = value { Some(it.fields) } else { None })
            .collect();
        tables.extend(objects);
        let mut learnt = Writes::default();
        for table in tables {
            for (name, value) in self.store.entries(table) {
                learnt.extend(revealed(value, known).map(|value| ((table, name.clone()), value)));
            }
        }
        _ = self.spend(learnt.len() as u64);
        self.store.apply(learnt.clone());
        learnt
    }
}

fn revealed(value: &Value, known: &dyn Fn(&Value) -> Option<Value>) -> Option<Value> {
    let Value::Tuple(items) = value else { return known(value) };
    let parts: Vec<_> = items.iter().map(|item| revealed(item, known)).collect();
    let is_changed = parts.iter().any(Option::is_some);
    is_changed.then(|| {
        Value::tuple(parts.into_iter().zip(items.iter()).map(|(new, old)| new.unwrap_or(old.clone())))
    })
}

/// Whether evaluating it again is cheap and gives the same.
fn is_plain(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Literal(_) | ExprKind::Name(_) | ExprKind::Builtin(_) => true,
        ExprKind::Attribute(inner, _) | ExprKind::Unary(_, inner) => is_plain(inner),
        ExprKind::Index(left, right) | ExprKind::Binary(_, left, right) => is_plain(left) && is_plain(right),
        ExprKind::Tuple(items) => items.iter().all(|Argument { value, .. }| is_plain(value)),
        _ => false,
    }
}

/// The inputs in `open`, each with the constant that stands in its place in `known`. Only an unknown
/// with a path can be told from the others that were derived from it.
fn pair_up(open: &Value, known: &Value, pairs: &mut Vec<(Unknown, Value)>) {
    match (open, known) {
        (Value::Tuple(open), Value::Tuple(known)) if open.len() == known.len() => {
            open.iter().zip(known.iter()).for_each(|(open, known)| pair_up(open, known, pairs));
        }
        (Value::Unknown(unknown), _) if unknown.path().is_some() && is_constant(known) => {
            pairs.push((unknown.clone(), known.clone()));
        }
        _ => {}
    }
}

pub(super) fn is_constant(value: &Value) -> bool {
    match value {
        Value::Int(int) => int.constant().is_some(),
        Value::Tuple(items) => items.iter().all(is_constant),
        _ => matches!(value, Value::None | Value::Text(_) | Value::Element(_)),
    }
}
