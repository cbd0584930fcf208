//! Slices: write through the view, read through its parent, and see which elements changed.

use std::ops::Range;

use super::setting::{concrete, inhabited, inputs_of, mapping, named};
use super::{Experiment, Kernels, MOST_BYTES, Measurement, Mismatch, Prediction, Reader, Setting, refuse};
use crate::codegen::expr::Expr;
use crate::codegen::index::{Digits, Mapping};
use crate::codegen::ir::{Kernel, Mem};
use crate::codegen::job::{Buffer, Place, RunError};
use crate::codegen::lower::Lowering;
use crate::codegen::program::Program;
use crate::codegen::sweep::{Probe, Sweep};
use crate::layout::{Basis, Layout};
use crate::num::{Assignment, Input, Int};
use crate::view::Tensor;

/// Element `i` of the view is marked `1 + i % MARKS`, in a buffer of one byte an element.
const MARKS: i64 = 251;
const MOST_UNWINDOWED: i64 = 1 << 22;

struct Slicing {
    /// The view as the engine made it, and how far its pointer is from the parent's.
    view: Layout,
    distance: Int,
    inputs: Vec<Input>,
    at: Assignment,
    parent: Mapping,
    view_size: i64,
    /// 1 where the view overlaps itself, so that the order of its writes cannot matter.
    marks: i64,
    bytes: i64,
    /// The parent as three modes: those before the axis, the axis, and those after.
    shape: [i64; 3],
    /// The coordinates asked for, which are the independent statement of what should change.
    start: i64,
    count: i64,
    step: i64,
}

pub(super) fn experiment(view: Option<&Tensor>, setting: &Setting) -> Result<Experiment, RunError> {
    let Some((view, slice)) = view.and_then(|view| Some((view, view.sliced_from()?))) else {
        return refuse("its bounds give no view to write through");
    };
    let (parent, layout) = (slice.parent.layout(), view.layout());
    // Under a swizzle the move is part of the view's layout.
    let distance = if layout.swizzled().is_some() { Int::fixed(0) } else { slice.distance.clone() };
    let bounds = [&slice.start, &slice.count, &slice.step, &distance];
    let ints: Vec<Int> = parent.integers().chain(layout.integers()).chain(bounds).cloned().collect();
    let fits = |axis: Layout| (&slice.start + (&slice.count - 1) * &slice.step).is_below(axis.size());
    let at = setting
        .favouring(parent.get(&[slice.axis]).map(fits))
        .choose(&ints, &inhabited(parent).chain(inhabited(layout)).collect::<Vec<_>>())?;
    let values = bounds
        .map(|int| int.evaluate(&at).filter(|value| value.abs() <= MOST_BYTES).map(|value| value as i64));
    let [Some(start), Some(count), Some(step @ (..=-1 | 1..)), Some(moved)] = values else {
        return refuse("a bound of the slice is undefined or too large");
    };
    if count <= 0 {
        return refuse("the slice has no elements");
    }
    let (mut whole, part) = (mapping(parent, &at)?, Mapping { base: moved, ..mapping(layout, &at)? });
    if concrete(parent, &at)?.is_injective() != Some(true) {
        return refuse("elements of the parent share memory, so a write cannot be traced to one");
    }
    let (low, high) = (whole.bounds().0.min(part.bounds().0), whole.bounds().1.max(part.bounds().1));
    if i128::from(high) - i128::from(low) > MOST_BYTES {
        return refuse("the parent and the slice span too much memory to allocate");
    }
    whole.base = -low;
    let sizes = (0..=slice.axis).map(|mode| Some(parent.get(&[mode]).ok()?.concrete(&at)?.size() as i64));
    let sizes: Vec<i64> = sizes.map(|size| size.unwrap_or(1)).collect();
    let (before, extent) = (sizes[..slice.axis].iter().product::<i64>(), sizes[slice.axis]);

    // What lies past the parent's ends is written whatever the window, and so is all of a reversed slice.
    let inside = (0..extent).contains(&start).then(|| ((extent - 1 - start) / step + 1).min(count));
    let windowed = if step > 0 { inside.unwrap_or(0) * (whole.size() / extent) } else { 0 };
    if part.size() - windowed > MOST_UNWINDOWED {
        return refuse(
            "too many of the slice's elements are reversed or outside the parent to write them all",
        );
    }
    let last = i128::from(start) + i128::from(count - 1) * i128::from(step);
    let outside = [start.into(), last].into_iter().find(|end| !(0..i128::from(extent)).contains(end));
    let (size, inputs) = (whole.size(), inputs_of(&ints));
    Ok(Experiment {
        title: format!(
            "writes through {count} of {extent} coordinates along axis {}, read through the parent",
            slice.axis
        ),
        values: named(&inputs, &at),
        prediction: outside.map_or_else(Prediction::clean, |end| {
            Prediction::faulty(format!("coordinate {end} lies outside the parent's 0..{extent}"))
        }),
        is_heavy: true,
        size,
        focus: if outside.is_some_and(|end| end < 0) { 0 } else { size - 1 },
        kernels: Box::new(Slicing {
            marks: if concrete(layout, &at)?.is_injective() == Some(true) { MARKS } else { 1 },
            view: layout.clone(),
            view_size: part.size(),
            bytes: high - low + 1,
            shape: [before, extent, size / before / extent],
            parent: whole,
            distance,
            inputs,
            at,
            start,
            count,
            step,
        }),
    })
}

impl Slicing {
    /// The indices of the view that belong to a window of the parent, with any beyond the ends that it touches.
    fn written(&self, window: &Range<i64>) -> Range<i64> {
        let [before, extent, _] = self.shape;
        // How many elements of the view come before this one of the parent.
        let rank = |index: i64| {
            let past = index / before % extent - self.start;
            let taken = (past + self.step - 1).div_euclid(self.step);
            let is_in_view = past % self.step == 0 && (0..self.count).contains(&taken);
            let rows = index / before / extent * self.count + taken.clamp(0, self.count);
            rows * before + if is_in_view { index % before } else { 0 }
        };
        let start = if window.start == 0 || self.step < 0 { 0 } else { rank(window.start) };
        let end =
            if window.end == self.parent.size() || self.step < 0 { self.view_size } else { rank(window.end) };
        start..end
    }

    fn view_cell(&self, kernel: &mut Kernel, buffer: Place, index: Digits) -> (Mem, Expr) {
        let cells = kernel.pointer("buffer", 1, buffer);
        let lowering = Lowering::with_values(kernel, &self.inputs, &self.at);
        let origin = lowering.exact(kernel, &self.distance) + self.parent.base;
        let origin = kernel.bind("origin", origin);
        (cells, origin + lowering.function(kernel, &self.view, Basis::SCALAR).at(kernel, index))
    }

    /// The mark that element `index` of the parent should hold.
    fn expected(&self, kernel: &mut Kernel, index: Digits) -> Expr {
        let coordinates = index.coordinates(kernel, &self.shape.map(Expr::from));
        let past = kernel.bind("past_start", &coordinates[1] - self.start);
        let taken = kernel.bind("taken", &past / self.step);
        let is_in_view = (past % self.step).equals(0).and(Expr::from(0).le(&taken)).and(taken.lt(self.count));
        let index = &coordinates[0] + (taken + &coordinates[2] * self.count) * self.shape[0];
        is_in_view.select(index % self.marks + 1, 0)
    }
}

impl Kernels for Slicing {
    fn add<'a>(&'a self, program: &mut Program, window: Range<i64>) -> Reader<'a> {
        let buffer = program.job.allocate(Buffer::filled(self.bytes as u64, 0));
        let written = self.written(&window);
        let mut write = Kernel::over("write_view", written.end - written.start);
        write.notes.push(format!(
            "Marks each element of the view {}. One byte stands for an element.",
            self.view.formula()
        ));
        write.for_each("i", written.start.into(), written.end.into(), |kernel, index| {
            let (cells, cell) = self.view_cell(kernel, buffer, index.clone().into());
            kernel.store(kernel.at(cells, cell), vec![index % self.marks + 1]);
        });
        program.call(write);

        let notes = vec![
            "Reads each element through the parent: those of the slice are marked, and no others.".to_owned(),
        ];
        let read = Sweep { name: "read_parent", notes, extents: self.shape.into(), window: window.clone() }
            .add(program, |kernel, index| {
                let (cells, cell) =
                    (kernel.pointer("buffer", 1, buffer), self.parent.at(kernel, index.clone()));
                Probe::new(kernel.load_word("mark", kernel.at(cells, cell)), self.expected(kernel, index))
            });

        // What is still marked once the parent is wiped lies outside it.
        let wiped = if self.step < 0 { 0..self.parent.size() } else { window };
        let mut wipe = Kernel::over("wipe_parent", wiped.end - wiped.start);
        wipe.for_each("i", wiped.start.into(), wiped.end.into(), |kernel, index| {
            let (cells, cell) = (kernel.pointer("buffer", 1, buffer), self.parent.at(kernel, index));
            kernel.store(kernel.at(cells, cell), vec![0.into()]);
        });
        program.call(wipe);
        let note = "Finds the view's elements that wiping the parent left marked.";
        let strays = Sweep { window: written, ..Sweep::over("strays", note, self.view_size) }.add(
            program,
            |kernel, index| {
                let (cells, cell) = self.view_cell(kernel, buffer, index);
                Probe::new(kernel.load_word("mark", kernel.at(cells, cell)), 0)
            },
        );

        Box::new(move |outcome| {
            let mut measurement = Measurement::new(read.read(outcome)?, |found @ [index, _, expected]| {
                let what = if expected == 0 {
                    "changed, though it is not in the slice"
                } else {
                    "does not hold what was written to it"
                };
                Mismatch::new(found, format!("element {index} of the parent {what}"))
            });
            let strays = strays.read(outcome)?;
            let stray = |found: [i64; 3]| {
                Mismatch::new(found, format!("element {} of the slice lies outside the parent", found[0]))
            };
            measurement.first_mismatch = measurement.first_mismatch.or(strays.first.map(stray));
            measurement.notes.push(match (measurement.mismatches, strays.mismatches) {
                (0, 0) => "exactly the slice's elements changed".to_owned(),
                (inside, outside) => {
                    format!("wrong elements of the parent: {inside}; writes outside it: {outside}")
                }
            });
            measurement.mismatches += strays.mismatches;
            Ok(measurement)
        })
    }
}
