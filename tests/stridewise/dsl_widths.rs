//! The integer widths of the CuTe DSL, row by row as they were measured on 4.9.0.

use stridewise_core::{Analysis, Language};

use crate::support::{alarms, analyze};

const IMPORTS: &str = "\
import numpy as np
import cutlass
import cutlass.cute as cute
from cutlass import Float16, Int32, Int64, Uint32, Uint64
from cutlass.cute.runtime import *
";

/// Runs `body` in a kernel. Every row is 2^29 and every stride is 4, so a 32-bit product just wraps.
fn in_kernel(body: &str) -> Analysis {
    let text = format!(
        "{IMPORTS}
N = 2**29 + 1
def rows(p, stride): return cute.make_tensor(p, cute.make_layout((N, 4), stride=(stride, 1)))
def stride(x): return cute.make_layout(2, stride=x)
@cute.kernel
def kernel(p, row: Int32, unsigned: Uint32, wide: Int64, s32: Int32, s64: Int64, plain, zero: Int32):
    bid, tid = cute.arch.block_idx()[0], cute.arch.thread_idx()[0]
    {}
@cute.jit
def main(p):
    kernel(p, 2**29, 2**29, 2**29, 4, 4, 2**31 + 8, 0).launch(grid=[2**22 + 1, 1, 1], block=[128, 1, 1])
cute.compile(main, make_ptr(Float16, 0, cute.AddressSpace.gmem))
",
        body.replace('\n', "\n    ")
    );
    let analysis = analyze(Language::Python, &text);
    assert_eq!(analysis.coverage.determined, analysis.coverage.met, "{body}: {:?}", analysis.bindings);
    analysis
}

#[track_caller]
fn assert_width(body: &str, bits: u32) {
    let wraps = alarms(&in_kernel(body)).any(|alarm| alarm.code == "index-overflow");
    assert_eq!(if wraps { 32 } else { 64 }, bits, "{body}");
}

fn seen(analysis: &Analysis) -> Option<&str> {
    analysis.bindings.iter().find(|binding| binding.name == "seen")?.layout.as_deref().ok()
}

#[test]
fn a_term_is_wide_only_if_its_coordinate_or_its_stride_is() {
    let strides = ["4", "2**31", "s32", "s64"];
    let table = [
        ("2**29", [64, 64, 32, 64]),
        ("row", [32, 64, 32, 64]),
        ("unsigned", [32, 64, 32, 64]),
        ("wide", [64, 64, 64, 64]),
    ];
    let uses = [
        "x = cute.domain_offset((c, 0), t)",
        "x = t[c, 0]",
        "x = t[c, None]",
        "x = t.iterator + cute.crd2idx((c, 0), t.layout)",
        "x = cute.local_tile(t, (1, 4), (c, 0))",
        "x = t.iterator + c * t.stride[0]",
    ];
    for (coordinate, widths) in table {
        for (stride, bits) in strides.iter().zip(widths) {
            for operation in uses {
                assert_width(&format!("t, c = rows(p, {stride}), {coordinate}\n{operation}"), bits);
            }
        }
    }
}

#[test]
fn only_some_casts_widen() {
    let offset = |coordinate: &str| format!("x = cute.domain_offset(({coordinate}, 0), rows(p, 4))");
    for coordinate in
        ["cutlass.Int64(row)", "row.to(Int64)", "Uint64(row)", "cute.assume(Int64(row), divby=8)"]
    {
        assert_width(&offset(coordinate), 64);
    }
    assert_width(&offset("Int64(bid) * 128 + tid"), 64);
    assert_width(&offset("Int64(bid * 128 + tid)"), 64);
    assert_width(&offset("bid * 128 + tid"), 32);
    assert_width("x = p + Int64(bid * 512)", 32);
    assert_width(&offset("Uint32(row)"), 32);
    assert_width(&offset("Int32(2**29)"), 64);
    assert_width("x = p + Int64(row) * 4", 64);
    assert_width("x = p + row * Int64(4)", 64);
    assert_width("x = p + Int64(row * 4)", 32);
    assert_width("x = rows(p, Int64(s32))[row, None]", 64);
    assert_width("x = rows(p, Int64(4))[row, None]", 32);
    assert_width("x = rows(p, 4)[row, Int64(0)]", 32);
    assert_width("x = cute.make_tensor(p, cute.make_layout((wide + 1, 4), stride=(4, 1)))[row, None]", 32);
    assert_width("x = cute.make_tensor(p, cute.make_ordered_layout((row + 1, s32), (1, 0)))[row, None]", 32);
}

#[test]
fn sums_tiles_and_slices_are_judged_afresh() {
    let tensor = |shape: &str, stride: &str| {
        format!("t = cute.make_tensor(p, cute.make_layout({shape}, stride={stride}))")
    };
    // Each product fits, and their 32-bit sum does not.
    assert_width(&format!("{}\nx = t[row, row, zero]", tensor("(N, N, 2)", "(2, 3, s64)")), 32);
    assert_width(&format!("{}\nx = t[wide, row, row]", tensor("(N, N, N)", "(s64, 2, 3)")), 64);
    assert_width(&format!("{}\nx = t[wide, (row, row)]", tensor("(N, (N, N))", "(s64, (2, 3))")), 32);
    assert_width(&format!("{}\nx = t[row, 2**29]", tensor("(N, N)", "(2, 3)")), 64);
    assert_width(&format!("{}\nx = cute.local_tile(t, (128,), (tid,))", tensor("(2**14,)", "(2**24,)")), 64);
    assert_width(&format!("{}\nx = cute.local_tile(t, (128,), (bid,))", tensor("(2**30,)", "(2**13,)")), 32);
    assert_width(&format!("{}\nx = t[wide, None][row]", tensor("(N, N)", "(1, 4)")), 32);
    assert_width(&format!("{}\nx = t[row]", tensor("(2, N)", "(1, 8)")), 32);
    assert_width(&format!("{}\nx = t[wide]", tensor("(2, N)", "(1, 8)")), 64);
}

#[test]
fn the_offset_of_a_thread_in_a_tiled_copy_is_32_bit() {
    let copy = "atom = cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), Float16)
plan = cute.make_tiled_copy_tv(atom, cute.make_layout((128, 1)), cute.make_layout((1, 1)))
x = plan.get_slice(tid).partition_S(cute.make_tensor(p, cute.make_layout((128, 1), stride=(STEP, 1))))";
    assert_width(&copy.replace("STEP", "2**25"), 32);
    assert_width(&copy.replace("STEP", "2**31"), 64);
}

#[test]
fn scalars_have_the_types_that_the_dsl_gives_them() {
    let table = [
        ("x = tid", "?"),
        ("x = bid", "?"),
        ("x = cute.arch.grid_dim()[0]", "?"),
        ("x = plain", "?"),
        ("x = row + wide", "?{i64}"),
        ("x = row + 2**31", "?{i64}"),
        ("for x in range(3): pass", "?"),
        ("for x in range(row): pass", "?"),
        ("for x in cutlass.range(wide): pass", "?{i64}"),
        ("for x in cutlass.range_constexpr(3): pass", "2"),
        ("x = [i for i in range(3)][2]", "2"),
        ("x = 3 if type(row * unsigned) is Uint32 else 5", "3"),
        ("x = cute.size(cute.make_layout((2**17, 2**17)))", "17179869184"),
        ("x = cute.size(cute.make_layout((row, s32)))", "?"),
        ("x = cute.cosize(cute.make_layout((row, s32)))", "?"),
        ("x = cute.size(cute.make_layout((row, s32), stride=(s64, 1)))", "?"),
        ("x = cute.cosize(cute.make_layout((row, s32), stride=(s64, 1)))", "?{i64}"),
        ("x = cute.size(cute.make_layout((wide, s32)))", "?{i64}"),
        ("x = cute.cosize(cute.make_layout((wide, s32)))", "?{i64}"),
        ("x = cute.make_layout((s32, s32, s32)).stride[2]", "?"),
    ];
    for (statement, printed) in table {
        let analysis = in_kernel(&format!("{statement}\nseen = stride(x)"));
        assert_eq!(seen(&analysis), Some(&*format!("2:{printed}")), "{statement}");
    }
    assert_width("x = p + plain", 32);
}

#[test]
fn entry_points_give_these_layouts() {
    let table = [
        ("from_dlpack(a)", Some("(64,32):(32,1)")),
        ("from_dlpack(a, use_32bit_stride=True)", Some("(64,32):(32,1)")),
        ("from_dlpack(huge)", Some("(536870913,4):(4,1)")),
        ("from_dlpack(a).mark_layout_dynamic()", Some("(?,?):(?{i64},1)")),
        ("a", Some("(?,?):(?{i64},1)")),
        ("np.broadcast_to(a[0], (64, 32))", Some("(?,?):(0,1)")),
        ("from_dlpack(a[:, ::2]).mark_layout_dynamic()", Some("(?,?):(?{i64},?{i64})")),
        ("from_dlpack(a, use_32bit_stride=True).mark_layout_dynamic()", Some("(?,?):(?,1)")),
        ("from_dlpack(huge, use_32bit_stride=True).mark_layout_dynamic()", None),
        ("from_dlpack(huge.reshape(-1)).mark_layout_dynamic()", None),
        ("from_dlpack(a).mark_compact_shape_dynamic(0, divisibility=4)", Some("(?{div=4},32):(32,1)")),
        (
            "from_dlpack(a).mark_compact_shape_dynamic(1, divisibility=4)",
            Some("(64,?{div=4}):(?{i64 div=4},1)"),
        ),
        ("from_dlpack(a).mark_compact_shape_dynamic(1, (0, 1), 4)", Some("(64,?{div=4}):(?{i64 div=4},1)")),
        (
            "from_dlpack(a, use_32bit_stride=True).mark_compact_shape_dynamic(1, divisibility=4)",
            Some("(64,?{div=4}):(?{div=4},1)"),
        ),
        (
            "from_dlpack(a).mark_layout_dynamic(1).mark_compact_shape_dynamic(1, divisibility=8)",
            Some("(?,?{div=8}):(?{i64 div=8},1)"),
        ),
        ("from_dlpack(a.reshape(1, 64, 32)).mark_compact_shape_dynamic(1)", Some("(1,?,32):(0,32,1)")),
        (
            "make_fake_tensor(Float16, (cute.sym_int(), cute.sym_int64()), (cute.sym_int32(), cute.sym_int64()))",
            Some("(?,?{i64}):(?,?{i64})"),
        ),
        ("make_fake_compact_tensor(Float16, (cute.sym_int(), 32))", Some("(?,32):(1,?{i64})")),
        (
            "make_fake_compact_tensor(Float16, (cute.sym_int(), 32), use_32bit_stride=True)",
            Some("(?,32):(1,?)"),
        ),
        (
            "make_fake_compact_tensor(Float16, (cute.sym_int(), 32), stride_order=(1, 0))",
            Some("(?,32):(32,1)"),
        ),
    ];
    for (argument, printed) in table {
        let text = format!(
            "{IMPORTS}
@cute.jit
def main(t): seen = t.layout
a, huge = np.zeros((64, 32), np.float16), np.zeros((2**29 + 1, 4), np.float16)
cute.compile(main, {argument})"
        );
        assert_eq!(seen(&analyze(Language::Python, &text)), printed, "{argument}");
    }
}
