//! Complement: the layout and its complement together must reach each offset of the target once.

use std::ops::Range;

use super::setting::{inhabited, inputs_of, mapping, named};
use super::{Experiment, Kernels, Measurement, Mismatch, Prediction, Reader, Setting, brief, refuse};
use crate::codegen::expr::Op;
use crate::codegen::index::Mapping;
use crate::codegen::ir::Kernel;
use crate::codegen::job::{Buffer, RunError};
use crate::codegen::program::Program;
use crate::codegen::sweep::{Probe, Sweep};
use crate::layout::{Algebra, Cause, Dialect, Layout, Mode, Report, Tree, Verdict};
use crate::num::Int;

/// Any element may land on an offset that is checked, so all of them are visited whatever the limit.
const MOST_ELEMENTS: i128 = 1 << 24;

struct Cover {
    /// The layout's modes and then the complement's, or nothing if the complement is empty.
    both: Option<Mapping>,
    target: i64,
}

/// Whether the step is one whose gaps matter. In a product they are padding.
pub(super) fn applies(report: &Report) -> bool {
    report.operation == "complement"
        || report.refutation().is_some_and(|wrong| matches!(wrong.cause, Cause::Gap(..)))
}

pub(super) fn experiment(
    report: &Report,
    layout: &Layout,
    target: &Int,
    setting: &Setting,
) -> Result<Experiment, RunError> {
    let rest = super::result_of(report, setting)?;
    let ints: Vec<Int> = layout.integers().chain(rest.integers()).chain([target]).cloned().collect();
    let needs: Vec<Int> = inhabited(layout).chain([Int::fixed(0).is_below(target)]).collect();
    let at = setting.choose(&ints, &needs)?;
    let mut own = mapping(layout, &at)?;
    own.modes.retain(|mode| mode.stride != 0);
    let (Some(copies), Some(target @ 1..)) =
        (rest.concrete(&at).map(|rest| rest.size()), target.evaluate(&at))
    else {
        return refuse("the complement has a negative extent, or the target has no offsets");
    };
    if target.max(copies.saturating_mul(own.size().into())) > MOST_ELEMENTS {
        return refuse("the layout and its complement have more than 2^24 elements");
    }
    let others = (copies > 0).then(|| mapping(&rest, &at)).transpose()?;
    let both = others.map(|others| Mapping { modes: [&own.modes[..], &others.modes].concat(), ..own });
    if own.bounds().0 < 0 || both.as_ref().is_some_and(|both| both.bounds().0 < 0) {
        return refuse("a stride is negative, so the offsets do not start at 0");
    }
    let prediction = predict(&own, target);
    Ok(Experiment {
        title: format!("{} with {} against the offsets below {target}", brief(layout), brief(&rest)),
        values: named(&inputs_of(&ints), &at),
        is_heavy: true,
        size: target as i64,
        focus: prediction.index.unwrap_or(0) as i64,
        prediction,
        kernels: Box::new(Cover { both, target: target as i64 }),
    })
}

/// The algebra's verdict for these very values.
fn predict(layout: &Mapping, target: i128) -> Prediction {
    let modes = layout.modes.iter().map(|mode| Mode::new(i128::from(mode.extent), i128::from(mode.stride)));
    let mut algebra = Algebra::new(Dialect::Dsl);
    // The report is there whether or not there is a result.
    _ = Layout::from_modes(Tree::flat(modes))
        .and_then(|layout| algebra.complement(&layout, Some(&Tree::Leaf(target.into()))));
    match algebra.reports().first().map(|report| &report.verdict) {
        Some(Verdict::Proved) => Prediction::clean(),
        Some(Verdict::Refuted(wrong)) => match wrong.cause {
            Cause::Gap(.., missing) => Prediction::at(describe([missing as i64, 0, 1])),
            ref cause => Prediction::faulty(format!("the offsets are not covered, since {cause}")),
        },
        _ => Prediction::undecided(),
    }
}

fn describe(found @ [offset, times, _]: [i64; 3]) -> Mismatch {
    let how = if times == 0 { "by no element".into() } else { format!("by {times} elements") };
    Mismatch::new(found, format!("offset {offset} is reached {how}"))
}

impl Kernels for Cover {
    fn add<'a>(&'a self, program: &mut Program, window: Range<i64>) -> Reader<'a> {
        let counts = program.job.allocate(Buffer::filled(8 * self.target as u64, 0));
        if let Some(both) = &self.both {
            let mut kernel = Kernel::over("count_arrivals", both.size());
            kernel.notes.push("Adds 1 at the offset of each element of (layout, complement).".into());
            let counts = kernel.pointer("counts", 8, counts);
            kernel.for_each("i", 0.into(), both.size().into(), |kernel, index| {
                let offset = both.at(kernel, index);
                let offset = kernel.bind("offset", offset);
                kernel.when(offset.lt(self.target), |kernel| {
                    kernel.atomic(Op::Add, kernel.at(counts, &offset), 1.into());
                });
            });
            program.call(kernel);
        }
        let sweep =
            Sweep { window, ..Sweep::over("cover", "Each offset must be reached once.", self.target) };
        let sweep = sweep.add(program, |kernel, index| {
            let counts = kernel.pointer("counts", 8, counts);
            Probe::new(kernel.load_word("arrivals", kernel.at(counts, index.whole())), 1)
        });
        Box::new(move |outcome| Ok(Measurement::new(sweep.read(outcome)?, describe)))
    }
}
