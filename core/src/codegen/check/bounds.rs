//! Bounds: whether every coordinate of an access lies inside its extent.

use std::ops::Range;

use super::space::Space;
use super::{Experiment, Kernels, Measurement, Mismatch, Reader, Setting};
use crate::codegen::expr::Expr;
use crate::codegen::job::RunError;
use crate::codegen::program::Program;
use crate::codegen::sweep::Probe;
use crate::eval::Subscripting;
use crate::num::Int;
use crate::view::widened;

struct Bounds {
    /// Each subscript, and the nearest value to it that is in bounds.
    subscripts: Vec<(Int, Int)>,
    space: Space,
}

/// Each value that must lie in a range, with that range.
pub(super) fn subscripts(access: &Subscripting) -> Vec<(Int, Range<Int>)> {
    let own = access.subscripts.iter().map(|subscript| {
        let lower = widened(&subscript.lower);
        (widened(&subscript.index), lower.clone()..lower + &subscript.extent)
    });
    let in_allocation = access.address.as_ref().and_then(|pointer| {
        let (element, size) = (pointer.element?, pointer.allocation.size.as_ref()?);
        let index = (pointer.address()?.0 * 8).div_trunc(element.bits());
        Some((index, Int::fixed(0)..size.capacity(element).0))
    });
    own.chain(in_allocation).collect()
}

pub(super) fn experiment(
    subscripts: Vec<(Int, Range<Int>)>,
    setting: &Setting,
) -> Result<Experiment, RunError> {
    let ints: Vec<Int> =
        subscripts.iter().flat_map(|(at, range)| [at, &range.start, &range.end].map(Int::clone)).collect();
    let faults: Vec<Int> =
        subscripts.iter().map(|(at, range)| at.is_below(&range.start) | range.end.is_at_most(at)).collect();
    let nearest = |(at, range): &(Int, Range<Int>)| {
        (
            at.clone(),
            range
                .end
                .is_at_most(at)
                .select(&(&range.end - 1), &at.is_below(&range.start).select(&range.start, at)),
        )
    };
    let bounds = Bounds {
        subscripts: subscripts.iter().map(nearest).collect(),
        space: Space::new(&setting.favouring(faults.iter().map(Int::negated)), &ints, &[])?,
    };
    let prediction = bounds.space.predict(&faults, |index, at| {
        let mut values =
            bounds.subscripts.iter().filter_map(|(got, nearest)| got.evaluate(at).zip(nearest.evaluate(at)));
        values
            .find(|(got, nearest)| got != nearest)
            .map(|(got, nearest)| bounds.describe([index, got as i64, nearest as i64]))
    });
    Ok(Experiment {
        title: "each subscript against its bounds".into(),
        values: bounds.space.values(),
        is_heavy: false,
        size: bounds.space.size(),
        focus: bounds.space.focus(&prediction),
        prediction,
        kernels: Box::new(bounds),
    })
}

impl Bounds {
    fn describe(&self, found: [i64; 3]) -> Mismatch {
        let [index, got, nearest] = found;
        let end = if got > nearest { "last" } else { "first" };
        Mismatch::new(
            found,
            format!("{}a subscript is {got}, and the {end} in bounds is {nearest}", self.space.place(index)),
        )
    }
}

impl Kernels for Bounds {
    fn add<'a>(&'a self, program: &mut Program, window: Range<i64>) -> Reader<'a> {
        let note = "Compares each subscript with the nearest value that is in bounds.";
        let sweep = self.space.sweep("bounds", note, window).add(program, |kernel, index| {
            let (lowering, counted) = self.space.enter(kernel, index);
            let pairs: Vec<(Expr, Expr)> = (self.subscripts.iter())
                .map(|(got, nearest)| (lowering.exact(kernel, got), lowering.exact(kernel, nearest)))
                .collect();
            Probe { counted, ..Probe::first_of(kernel, pairs) }
        });
        Box::new(move |outcome| Ok(Measurement::new(sweep.read(outcome)?, |found| self.describe(found))))
    }
}
