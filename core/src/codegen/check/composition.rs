//! Composition: R(i) against A(B(i)).

use std::ops::Range;

use super::layout::axes;
use super::setting::{concrete, inhabited, inputs_of, named};
use super::{Experiment, Kernels, Measurement, Mismatch, Prediction, Reader, Setting, brief, refuse};
use crate::codegen::expr::Expr;
use crate::codegen::job::RunError;
use crate::codegen::lower::Lowering;
use crate::codegen::program::Program;
use crate::codegen::sweep::{Probe, Sweep};
use crate::layout::{Basis, Layout, Report, Scope, Subject, Verdict, Witness, verdict_under};
use crate::num::{Assignment, Input, Int};

/// What a result that has lost coordinates gives past its end. No layout that a kernel takes reaches it.
const MISSING: i64 = i64::MIN;

/// The claim that `result` is `outer` after `inner`.
struct Claim {
    outer: Layout,
    inner: Layout,
    result: Layout,
}

impl Claim {
    /// The law of a step as a composition, where `own` is the step's result.
    fn of(report: &Report, own: Layout) -> Result<Claim, RunError> {
        let indices =
            |layout: &Layout| Layout::compact(&layout.shape()).or_else(|error| refuse(error.to_string()));
        Ok(match &report.subject {
            Subject::Composition { outer, inner } => {
                Claim { outer: outer.clone(), inner: inner.clone(), result: own }
            }
            Subject::RightInverse(layout) => {
                Claim { outer: layout.clone(), result: indices(&own)?, inner: own }
            }
            Subject::LeftInverse(layout) if layout.modes().leaves().all(|mode| !mode.stride.is_zero()) => {
                Claim { outer: own, inner: layout.clone(), result: indices(layout)? }
            }
            _ => return refuse(format!("no kernel tests the law of `{}`", report.operation)),
        })
    }
}

struct Composition {
    claim: Claim,
    inputs: Vec<Input>,
    at: Assignment,
    extents: Vec<i64>,
    /// Whether the result is wrong within A's size. Only then do indices that B sends past that size
    /// count, since users predicate them.
    is_wrong: bool,
}

pub(super) fn experiment(report: &Report, setting: &Setting) -> Result<Experiment, RunError> {
    let is_suspect = setting.witness.is_some();
    let claim = Claim::of(report, super::result_of(report, setting)?)?;
    let layouts = [&claim.outer, &claim.inner, &claim.result];
    if claim.inner.has_coordinate_strides() {
        return refuse("the right operand gives coordinates, not indices");
    }
    let ints: Vec<_> = layouts.iter().flat_map(|layout| layout.integers().cloned()).collect();
    // Round sizes are the ones that tiles divide.
    let extents =
        inputs_of(layouts.iter().flat_map(|layout| layout.modes().leaves()).map(|mode| &mode.extent));
    let open = extents
        .into_iter()
        .filter(|input| input.range().contains(64) && setting.given(input).or(input.value()).is_none());
    let at = setting
        .favouring(open.map(|input| Int::from(input).is_equal_to(64)))
        .choose(&ints, &layouts.into_iter().flat_map(inhabited).collect::<Vec<_>>())?;
    let [outer, inner, result] = layouts.map(|layout| concrete(layout, &at));
    let (_, inner, result) = (outer?, inner?, result?);
    let shape = if result.size() == inner.size() { &result } else { &inner };
    let prediction = match verdict_under(&claim.outer.plain(), &claim.inner, &claim.result.plain(), &at) {
        Some(Verdict::Proved) => Prediction::clean(),
        Some(Verdict::Refuted(wrong)) if wrong.scope == Scope::Harmless && !is_suspect => Prediction::clean(),
        Some(Verdict::Refuted(wrong)) if let Some(Witness { index, got, expected, .. }) = wrong.witness => {
            Prediction::at(describe([index, got, expected].map(|number| number as i64)))
        }
        Some(Verdict::Refuted(_)) if result.size() < inner.size() => Prediction::faulty(format!(
            "the result has {} coordinates, and B has {}",
            result.size(),
            inner.size()
        )),
        _ => Prediction::undecided(),
    };
    let inputs = inputs_of(&ints);
    Ok(Experiment {
        title: format!(
            "{}{} against {} o {}",
            if report.toolchain.is_ok() { "" } else { "the lawful result " },
            brief(&claim.result),
            brief(&claim.outer),
            brief(&claim.inner)
        ),
        values: named(&inputs, &at),
        is_heavy: false,
        size: inner.size() as i64,
        focus: prediction.index.unwrap_or(0) as i64,
        kernels: Box::new(Composition {
            extents: shape.modes().iter().map(|mode| mode.extent as i64).collect(),
            is_wrong: prediction.is_faulty == Some(true),
            claim,
            inputs,
            at,
        }),
        prediction,
    })
}

fn describe(found: [i64; 3]) -> Mismatch {
    let [index, got, expected] = found;
    if got == MISSING {
        return Mismatch::new(
            found,
            format!("the result ends before index {index}, where A(B({index})) is {expected}"),
        );
    }
    Mismatch::new(found, format!("at index {index}, the result gives {got} and A(B({index})) is {expected}"))
}

impl Kernels for Composition {
    fn add<'a>(&'a self, program: &mut Program, window: Range<i64>) -> Reader<'a> {
        let Claim { outer, inner, result } = &self.claim;
        let mut notes = vec!["Compares R(i) with A(B(i)), where".to_owned()];
        notes.extend(
            [("A", outer), ("B", inner), ("R", result)]
                .map(|(name, layout)| format!("  {name} = {}", layout.formula())),
        );
        let sweep = Sweep { name: "composition", notes, extents: self.extents.clone(), window }.add(
            program,
            |kernel, index| {
                let lowering = Lowering::with_values(kernel, &self.inputs, &self.at);
                let b = lowering.function(kernel, inner, Basis::SCALAR).at(kernel, index.clone());
                let b = kernel.bind("b", b);
                let (mut counted, mut pairs) = (Expr::from(0).le(&b), Vec::new());
                for axis in axes([outer, result]) {
                    let a = lowering.function(kernel, outer, axis);
                    if !self.is_wrong {
                        counted = counted.and(b.lt(a.size()));
                    }
                    let r = lowering.function(kernel, result, axis);
                    let mut got = r.at(kernel, index.clone());
                    if self.is_wrong {
                        got = index.whole().lt(r.size()).select(got, MISSING);
                    }
                    pairs.push((got, a.at(kernel, b.clone())));
                }
                Probe { counted, ..Probe::first_of(kernel, pairs) }
            },
        );
        Box::new(move |outcome| Ok(Measurement::new(sweep.read(outcome)?, describe)))
    }
}
