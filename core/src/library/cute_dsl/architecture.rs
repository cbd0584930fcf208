//! `Arch`: the target that code is compiled for, which kernels branch on.

use crate::eval::{Call, Fingerprint, Machine, Model, Native, Outcome, Unknown, Value};
use crate::ir::{Name, Operator};
use crate::num::{BinOp, Int};
use crate::project::File;
use crate::source::Span;

/// `get_arch_enum()`
pub(super) const TARGET: Native = Native::new("get_arch_enum", |call| {
    let unknown = || Unknown::because("no `architecture` is set");
    call.machine.architecture().and_then(named).ok_or_else(unknown)
});

/// The target of a file that uses the instructions of one family of GPUs alone.
pub(in crate::library) fn implied_target(file: &File) -> Option<&'static str> {
    match ["warpgroup", "tcgen05"].map(|module| file.index().imports_word(module)) {
        [true, false] => Some("sm_90"),
        [false, true] => Some("sm_100"),
        _ => None,
    }
}

#[derive(Debug)]
struct Architecture {
    name: Name,
    /// Such as 90 for `sm_90a`.
    number: u32,
}

pub(super) fn named(name: &str) -> Option<Value> {
    let number = name.strip_prefix("sm_")?.trim_end_matches(['a', 'f']).parse().ok()?;
    Some(Value::model(Architecture { name: name.into(), number }))
}

fn number(call: &Call, position: usize) -> Result<u32, Unknown> {
    let value = call.required(position, "arch")?;
    value.as_model::<Architecture>().map(|own| own.number).ok_or_else(|| value.is_not("an architecture"))
}

impl Model for Architecture {
    fn kind(&self) -> &'static str {
        "an architecture"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data(&self.name);
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        let is_family_of = Native::new("is_family_of", |call| {
            let (own, other) = (number(call, 0)?, number(call, 1)?);
            Ok((own / 10 == other / 10 && own >= other).into())
        });
        Some(Ok(match name {
            "major" => Value::int(self.number / 10),
            "minor" => Value::int(self.number % 10),
            "name" => Value::Text(self.name.clone()),
            "is_family_of" => Value::Native(is_family_of).bound_to(this.clone()),
            _ => return None,
        }))
    }

    /// A user who sets `sm_90` means whichever of its variants the code needs.
    fn is_same(&self, other: &Value) -> bool {
        other.as_model::<Architecture>().is_some_and(|other| other.number == self.number)
    }
}

pub(super) fn compare(op: Operator, left: &Value, right: &Value) -> Option<Value> {
    let [a, b] = [left.as_model::<Architecture>()?, right.as_model()?].map(|own| Int::from(own.number));
    Some(Value::Int(match op {
        Operator::Basic(op @ (BinOp::Lt | BinOp::Le)) => a.binary(op, &b, None),
        Operator::Greater => b.is_below(a),
        Operator::GreaterOrEqual => b.is_at_most(a),
        _ => return None,
    }))
}
