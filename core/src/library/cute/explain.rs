//! What only worksheets can ask: `is_composable(a, b)` and `explain(expression)`.

use super::convert;
use crate::eval::{Call, Native, Obligation, Outcome, Unknown, Value};
use crate::layout::{self, Algebra, Dialect};

pub(super) const TABLE: &[Native] =
    &[Native::new("is_composable", is_composable), Native::new("explain", explain)];

/// `true` or `false`, or the condition on run-time values that decides it.
fn is_composable(call: &mut Call) -> Outcome {
    let (outer, inner) = (call.required(0, "a")?, convert::tiler(call.machine, &call.required(1, "b")?)?);
    let outer = convert::layout(&outer)?;
    if let Some(answer) = layout::is_composable(outer, &inner) {
        return Ok(answer.into());
    }
    let mut algebra = Algebra::new(Dialect::Exact);
    algebra.composition(outer, &inner)?;
    let conditions = algebra.reports().iter().flat_map(|report| report.conditions());
    let holds = conditions.map(|condition| condition.holds()).reduce(|all, next| all & next);
    holds.map(Value::Int).ok_or_else(|| Unknown::because("it could be neither proved nor refuted"))
}

/// The steps of the operations written in the argument or, for a name, of the one that gave its layout.
fn explain(call: &mut Call) -> Outcome {
    let (value, written) = (call.required(0, "expression")?, call.span_of(0));
    let mut history = call.machine.records().iter().filter_map(|record| match &record.obligation {
        Obligation::Algebra(operation) => Some((record.span, operation)),
        _ => None,
    });
    let mut operations: Vec<_> = history.clone().filter(|(span, _)| written.contains(*span)).collect();
    if operations.is_empty() {
        let layout = convert::layout(&value)?;
        operations.extend(history.rfind(|(_, operation)| operation.result.as_ref() == Some(layout)));
    }
    let reports = operations.iter().flat_map(|(_, operation)| &operation.reports);
    let mut lines = Vec::new();
    for (number, report) in (1..).zip(reports) {
        lines.push(format!("{number}. {}", report.heading()));
        lines.extend(report.steps().iter().map(|step| format!("   {step}")));
    }
    lines.push(match (call.machine.text_of(&value), lines.is_empty()) {
        (Some(result), true) => {
            format!("`{result}` takes no composition, complement or inverse, so it has no steps.")
        }
        (Some(result), false) => format!("The result is `{result}`."),
        (None, _) => "There is no result.".into(),
    });
    Ok(Value::Text(lines.join("\n").into()))
}
