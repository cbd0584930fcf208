//! A copy whose run-time entries are parameters. Nothing is known to be contiguous, so it is not tiled.

use super::problem::{DST, SRC};
use crate::codegen::check::inputs_of;
use crate::codegen::cuda;
use crate::codegen::ir::Kernel;
use crate::codegen::lower::Lowering;
use crate::layout::{Basis, Layout};
use crate::num::Int;

/// `origins` are the elements of each buffer that come before its tensor.
pub(crate) fn general_source(unit: i64, [from, to]: &[Layout; 2], origins: &[Int; 2]) -> String {
    let mut kernel = Kernel::over("copy", i64::MAX);
    kernel.notes.push(format!(
        "dst[DST(i)] = src[SRC(i)] for SRC = {} and DST = {}.",
        from.formula(),
        to.formula()
    ));
    kernel.notes.push("Both must have the same size. Give the run-time values to get a tiled kernel.".into());
    let (src, dst) = (kernel.pointer("src", unit, SRC), kernel.pointer("dst", unit, DST));
    let lowering =
        Lowering::with_ranges(&mut kernel, &inputs_of(from.integers().chain(to.integers()).chain(origins)));
    let [from, to] = [from, to].map(|layout| lowering.function(&mut kernel, layout, Basis::SCALAR));
    let [src_origin, dst_origin] = origins.each_ref().map(|origin| lowering.exact(&mut kernel, origin));
    let size = to.size();
    let size = kernel.bind("size", size.within(0, size.range.high.clamp(0, 1 << 62) as i64));
    kernel.for_each("i", 0.into(), size, |kernel, index| {
        let (from, to) = (from.at(kernel, index.clone()) + src_origin, to.at(kernel, index) + dst_origin);
        let value = kernel.load("value", kernel.at(src, from));
        kernel.store(kernel.at(dst, to), value);
    });
    cuda::emit(&mut kernel)
}
