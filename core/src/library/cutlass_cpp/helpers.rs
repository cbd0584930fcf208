//! CUTLASS's helpers for the indices of a kernel: `FastDivmod`, and the stage of a pipeline.

use crate::eval::{Call, Fingerprint, Machine, Model, Native, Outcome, Unknown, Value};
use crate::library::cpp::{self, Fresh};
use crate::library::natives;
use crate::num::{BinOp, Input, InputKind, Int, IntType};
use crate::source::Span;
use crate::view::ElementType;

pub(super) const TEMPLATES: &[Native] = natives![
    |call| Ok(Value::model(Pipeline(call.int(0, "stages")?))) => "PipelineAsync" "PipelineTmaAsync" "PipelineTmaUmmaAsync" "PipelineUmmaAsync",
    |call| Ok(Value::model(Stage::any(call.int(0, "stages")?))) => "PipelineState",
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
            "PipelineState" => Ok(Value::model(Stage::any(self.0.clone()))),
            _ => Err(Unknown::because("a pipeline's barriers are not modelled")),
        })
    }
}

/// A `PipelineState`.
#[derive(Clone, Debug)]
pub(super) struct Stage {
    stages: Int,
    /// How often it has been advanced. Only a play follows that; otherwise it may be at any stage.
    count: Option<Int>,
}

/// The note that some state has been changed in place, so that no count holds any longer.
const ADVANCED: &str = "<a pipeline's state was advanced>";

impl Stage {
    fn any(stages: Int) -> Stage {
        Stage { stages, count: None }
    }

    pub(super) fn moved(&self, op: BinOp, by: &Value) -> Value {
        let count = self.count.as_ref().zip(by.as_int().ok()).map(|(count, by)| count.binary(op, by, None));
        Value::model(Stage { count, ..self.clone() })
    }
}

impl Model for Stage {
    fn kind(&self) -> &'static str {
        "the state of a pipeline"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.int(&self.stages);
    }

    fn is_same(&self, other: &Value) -> bool {
        other
            .as_model::<Stage>()
            .is_some_and(|other| (&other.stages, &other.count) == (&self.stages, &self.count))
    }

    fn integer(&self) -> Option<&Int> {
        self.count.as_ref()
    }

    fn with_integer(&self, count: Int) -> Option<Value> {
        Some(Value::model(Stage { count: Some(count), ..self.clone() }))
    }

    fn covering(&self, other: &Value) -> Option<Value> {
        (other.as_model::<Stage>()?.stages == self.stages)
            .then(|| Value::model(Stage::any(self.stages.clone())))
    }

    fn call(&self, _: &Value, call: &mut Call) -> Option<Outcome> {
        let is_first = call.machine.is_playing() && call.arguments.positional.is_empty();
        Some(Ok(Value::model(Stage {
            count: is_first.then(|| Int::runtime(0, IntType::I32)),
            ..self.clone()
        })))
    }

    fn attribute(&self, this: &Value, machine: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        let count = self.count.clone().filter(|_| machine.noted(ADVANCED).is_none());
        let below =
            |end: i128| Input::named(name, IntType::I32).kind(InputKind::Opaque).limited_to(0, end - 1).int();
        Some(Ok(match name {
            "Stages" => self.stages.clone().into(),
            "index" => {
                let index = count.map(|count| count.rem_trunc(&self.stages));
                cpp::method_giving(index.unwrap_or_else(|| below(self.stages.range().hi().max(1))).into())
            }
            "phase" => cpp::method_giving(below(2).into()),
            "count" => cpp::method_giving(count.unwrap_or_else(|| below(1 << 31)).into()),
            "advance" => {
                machine.note(ADVANCED, Value::None);
                cpp::method_giving(this.clone())
            }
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
