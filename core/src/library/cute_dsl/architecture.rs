//! `Arch`: the target that code is compiled for, which kernels branch on.

use crate::eval::{Fingerprint, Machine, Model, Native, Outcome, Unknown, Value};
use crate::ir::Operator;
use crate::num::Int;
use crate::project::File;
use crate::source::Span;

/// `get_arch_enum()`
pub(super) const TARGET: Native =
    Native::new("get_arch_enum", |call| Ok(Value::model(Architecture(call.machine.target_capability()?))));

/// The target of a file that uses the instructions of one family of GPUs alone.
pub(in crate::library) fn implied_target(file: &File) -> Option<&'static str> {
    match ["warpgroup", "tcgen05"].map(|module| file.index().imports_word(module)) {
        [true, false] => Some("sm_90"),
        [false, true] => Some("sm_100"),
        _ => None,
    }
}

/// Such as 90 for `sm_90a`. A user who sets `sm_90` means whichever of its variants the code needs.
#[derive(Debug)]
struct Architecture(Int);

pub(super) fn named(name: &str) -> Option<Value> {
    let number: u32 = name.strip_prefix("sm_")?.trim_end_matches(['a', 'f']).parse().ok()?;
    Some(Value::model(Architecture(number.into())))
}

fn number(value: &Value) -> Result<&Int, Unknown> {
    value.as_model().map(|Architecture(number)| number).ok_or_else(|| value.is_not("an architecture"))
}

const IS_FAMILY_OF: Native = Native::new("is_family_of", |call| {
    let (own, other) = (call.required(0, "self")?, call.required(1, "arch")?);
    let (own, other) = (number(&own)?, number(&other)?);
    let holds = own.div_trunc(10).is_equal_to(other.div_trunc(10)) & other.is_at_most(own);
    Ok((call.machine.by_device(&holds, |holds| holds != 0) == Some(true)).into())
});

impl Model for Architecture {
    fn kind(&self) -> &'static str {
        "an architecture"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.int(&self.0);
    }

    fn attribute(&self, this: &Value, machine: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        Some(Ok(match name {
            "major" => self.0.div_trunc(10).into(),
            "minor" => self.0.rem_trunc(10).into(),
            "name" => {
                machine.tell_families_apart(&self.0);
                Value::Text(format!("sm_{}", self.0).into())
            }
            "is_family_of" => Value::Native(IS_FAMILY_OF).bound_to(this.clone()),
            _ => return None,
        }))
    }

    fn is_same(&self, other: &Value) -> bool {
        number(other).is_ok_and(|other| other.known() == self.0.known())
    }
}

/// Architectures compare as their numbers do.
pub(super) fn compare(
    machine: &mut Machine,
    op: Operator,
    left: &Value,
    right: &Value,
    span: Span,
) -> Option<Value> {
    let left = Value::int(number(left).ok()?);
    let right = match op {
        Operator::In => Value::tuple(
            machine.items(right).ok()?.iter().map(|item| number(item).map_or(item.clone(), Value::int)),
        ),
        _ => Value::int(number(right).ok()?),
    };
    Some(machine.binary(op, &left, &right, span))
}
