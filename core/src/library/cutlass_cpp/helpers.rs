//! CUTLASS's helpers for the indices of a kernel: `FastDivmod`, and the stage of a pipeline.

use crate::eval::{Call, Fingerprint, Machine, Model, Native, Outcome, Unknown, Value};
use crate::library::cpp::{self, Fresh};
use crate::library::natives;
use crate::num::{BinOp, Input, InputKind, Int, IntType};
use crate::source::Span;
use crate::view::ElementType;

pub(super) const TEMPLATES: &[Native] = natives![
    |call| Ok(Value::model(Pipeline(call.int(0, "stages")?))) => "PipelineAsync" "PipelineTmaAsync" "PipelineTmaUmmaAsync" "PipelineUmmaAsync",
    |call| Ok(Value::model(Stage(call.int(0, "stages")?))) => "PipelineState",
];

pub(super) const FUNCTIONS: &[Native] = natives![
    |call| {
        let pipeline = super::generic(call, 0)?;
        Ok(call.machine.attribute(&pipeline, "PipelineState", call.span))
    } => "make_producer_start_state",
    |call| {
        let given = call.given(0, "divisor").unwrap_or_else(|| Value::unknown("it is set later"));
        if given.as_model::<Divisor>().is_some() {
            return Ok(given);
        }
        let divisor = cpp::convert(call.machine, &ElementType::Signed(32).into(), given, &Fresh::local("divisor", call.span));
        Ok(Value::model(Divisor(divisor.as_int()?.clone())))
    } => "FastDivmod",
];

/// A type of pipeline, with its number of stages.
#[derive(Debug)]
struct Pipeline(Int);

impl Model for Pipeline {
    fn kind(&self) -> &'static str {
        "a pipeline"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.int(&self.0);
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        Some(match name {
            "Stages" => Ok(self.0.clone().into()),
            "PipelineState" => Ok(Value::model(Stage(self.0.clone()))),
            _ => Err(Unknown::because("a pipeline's barriers are not modelled")),
        })
    }
}

/// A `PipelineState` over this many stages, which may be at any of them.
#[derive(Debug)]
pub(super) struct Stage(Int);

impl Model for Stage {
    fn kind(&self) -> &'static str {
        "the state of a pipeline"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.int(&self.0);
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model().is_some_and(|Stage(stages)| *stages == self.0)
    }

    fn call(&self, this: &Value, _: &mut Call) -> Option<Outcome> {
        Some(Ok(this.clone()))
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        let below =
            |end: i128| Input::named(name, IntType::I32).kind(InputKind::Opaque).limited_to(0, end - 1).int();
        Some(Ok(match name {
            "Stages" => self.0.clone().into(),
            "index" => cpp::method_giving(below(self.0.range().hi().max(1)).into()),
            "phase" => cpp::method_giving(below(2).into()),
            "count" => cpp::method_giving(below(1 << 31).into()),
            "advance" => cpp::method_giving(this.clone()),
            _ => return None,
        }))
    }
}

/// `FastDivmod`, which gives what `/` and `%` do.
#[derive(Debug)]
struct Divisor(Int);

const DIVISIONS: &[Native] = natives![divide => "divide" "div" "rem" "divmod" "fast_divmod",];

/// The dividend comes last, after the variables that take the results.
fn divide(call: &mut Call) -> Outcome {
    let (this, last) = (call.required(0, "self")?, call.arguments.positional.len().saturating_sub(1));
    let Divisor(divisor) = this.as_model().ok_or_else(|| Unknown::because("a divisor is missing"))?;
    let (int, fresh) = (ElementType::Signed(32).into(), Fresh::local("dividend", call.span));
    let dividend = cpp::convert(call.machine, &int, call.required(last, "dividend")?, &fresh);
    let dividend = dividend.as_int()?;
    let [quotient, remainder] =
        [BinOp::DivTrunc, BinOp::RemTrunc].map(|op| dividend.binary(op, divisor, Some(call.span)));
    for (position, result) in (1..last).rev().zip([&remainder, &quotient]) {
        call.place_of(position)
            .into_iter()
            .for_each(|place| place.write(call.machine, result.clone().into()));
    }
    Ok(if call.name == "rem" { remainder } else { quotient }.into())
}

impl Model for Divisor {
    fn kind(&self) -> &'static str {
        "a divisor"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.int(&self.0);
    }

    fn call(&self, this: &Value, call: &mut Call) -> Option<Outcome> {
        let method = Native::find(DIVISIONS, "fast_divmod")?.bound_to(this.clone());
        Some(Ok(call.machine.call(&method, std::mem::take(&mut call.arguments), call.span)))
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        match name {
            "divisor" => Some(Ok(self.0.clone().into())),
            _ => Some(Ok(Native::find(DIVISIONS, name)?.bound_to(this.clone()))),
        }
    }
}
