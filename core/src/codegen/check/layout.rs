//! A layout's generated index function, against the engine's own evaluation or against plain 64-bit arithmetic.

use std::ops::Range;

use super::setting::{concrete, inputs_of, named};
use super::{Experiment, Kernels, Measurement, Mismatch, Prediction, Reader, Setting, brief, refuse};
use crate::codegen::cuda;
use crate::codegen::expr::{self, Expr, Op, Ty};
use crate::codegen::index::{Digits, Function, swizzled};
use crate::codegen::ir::Kernel;
use crate::codegen::job::{Buffer, RunError};
use crate::codegen::lower::Lowering;
use crate::codegen::program::Program;
use crate::codegen::sweep::{Probe, Sweep};
use crate::layout::{Basis, Concrete, Dialect, Layout, Spell};
use crate::num::Assignment;

/// Up to this size the engine evaluates every index for the kernel to compare with.
const TABULATED: i64 = 1 << 16;

struct Offsets {
    layout: Layout,
    concrete: Concrete,
    at: Assignment,
}

/// The axes that the strides of `layouts` move along.
pub(super) fn axes<'a>(layouts: impl IntoIterator<Item = &'a Layout>) -> Vec<Basis> {
    let mut axes = Vec::new();
    for mode in layouts.into_iter().flat_map(|layout| layout.modes().leaves()) {
        if !axes.contains(&mode.stride.basis) {
            axes.push(mode.stride.basis);
        }
    }
    axes
}

pub(super) fn experiment(layout: &Layout, setting: &Setting) -> Result<Experiment, RunError> {
    let at = setting.settle(layout)?;
    let concrete = concrete(layout, &at)?;
    let size = concrete.size() as i64;
    let reference = if size <= TABULATED { "the engine's" } else { "plain 64-bit arithmetic" };
    Ok(Experiment {
        title: format!("the offsets of {} against {reference}", brief(layout)),
        values: named(&inputs_of(layout.integers()), &at),
        prediction: Prediction::clean(),
        is_heavy: true,
        size,
        focus: size - 1,
        kernels: Box::new(Offsets { layout: layout.clone(), concrete, at }),
    })
}

/// `layout` with every product and sum in 64 bits. Its strides are parameters, or the compiler would
/// see that the two sides are equal and run neither.
fn wide(kernel: &mut Kernel, layout: &Concrete, axis: Basis, function: &Function, index: Digits) -> Expr {
    let mut offset = function.offset.clone();
    for (coordinate, mode) in index.coordinates(kernel, &function.extents).into_iter().zip(layout.modes()) {
        let stride = if mode.basis == axis { mode.stride as i64 } else { 0 };
        let stride = kernel.scalar("wide_stride", Ty::I64, Ty::I64.range(), stride);
        offset = offset.wide(Op::Add, coordinate.wide(Op::Mul, stride));
    }
    swizzled(kernel, offset, function.swizzle)
}

impl Kernels for Offsets {
    fn add<'a>(&'a self, program: &mut Program, window: Range<i64>) -> Reader<'a> {
        let (size, axes) = (self.concrete.size() as i64, axes([&self.layout]));
        let table = (size <= TABULATED).then(|| {
            let offset = |axis: Basis, index| {
                if axis.is_scalar() { self.concrete.at(index) } else { self.concrete.along(index, axis) }
            };
            let offsets =
                axes.iter().flat_map(|&axis| (0..size).map(move |index| offset(axis, index.into()) as i64));
            program.job.allocate(Buffer::holding(offsets.collect()))
        });
        let notes =
            vec![format!("Computes {} in the narrowest widths that are safe.", self.layout.formula())];
        let extents = self.concrete.modes().iter().map(|mode| mode.extent as i64).collect();
        let sweep = Sweep { name: "layout", notes, extents, window }.add(program, |kernel, index| {
            let table = table.map(|table| kernel.pointer("table", 8, table));
            let lowering = Lowering::with_values(kernel, &inputs_of(self.layout.integers()), &self.at);
            let mut pairs = Vec::new();
            for (row, &axis) in (0..).zip(&axes) {
                let function = lowering.function(kernel, &self.layout, axis);
                let expected = match table {
                    Some(table) => kernel.load_word("listed", kernel.at(table, index.whole() + row * size)),
                    None => wide(kernel, &self.concrete, axis, &function, index.clone()),
                };
                pairs.push((function.at(kernel, index.clone()).cast(Ty::I64), expected.cast(Ty::I64)));
            }
            Probe::first_of(kernel, pairs)
        });
        let describe = |found @ [index, got, expected]: [i64; 3]| {
            Mismatch::new(
                found,
                format!("at index {index}, the kernel gives {got} where {expected} is right"),
            )
        };
        Box::new(move |outcome| Ok(Measurement::new(sweep.read(outcome)?, describe)))
    }
}

/// A function from an index to its offset, in which run-time entries are parameters.
pub(crate) fn index_function(layout: &Layout, name: &str) -> Result<String, RunError> {
    if layout.has_coordinate_strides() {
        return refuse("the layout gives coordinates, not offsets");
    }
    let mut kernel = Kernel::new(&cuda::identifier(name), 1, 1);
    let lowering = Lowering::with_ranges(&mut kernel, &inputs_of(layout.integers()));
    let function = lowering.function(&mut kernel, layout, Basis::SCALAR);
    let size = function.size().range;
    if size.low > i64::MAX.into()
        || size.high < 1
        || layout.is_static() && layout.concrete(&Assignment::default()).is_none()
    {
        return refuse("the layout has no elements, or a size or an offset beyond 2^63");
    }
    let indices = expr::Range::new(0, size.high.min(i64::MAX.into()) - 1);
    let index = kernel.scalar("i", Ty::holding(indices), indices, 0);
    kernel.parameters.rotate_right(1);
    kernel.result = Some(function.at(&mut kernel, index));
    kernel.notes.push(format!("The offset of index i, for 0 <= i < {}, under", layout.size().formula()));
    kernel.notes.push(if layout.is_static() {
        layout.display(Dialect::Exact).to_string()
    } else {
        layout.formula()
    });
    Ok(cuda::emit(&mut kernel))
}
