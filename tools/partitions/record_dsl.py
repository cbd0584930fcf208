#!/usr/bin/env python3
"""Records what the CuTe DSL computes for random partitions. Needs nvidia-cutlass-dsl, and no GPU.

usage: record_dsl.py SEED COUNT > tests/data/partitions_dsl.jsonl
The first line holds the program that each case is placed in.
"""

from __future__ import annotations

import json
import os
import random
import runpy
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

from common import Case, Flat, compact, matrix

PROGRAM = """\
import cutlass
import cutlass.cute as cute
import cutlass.utils.blackwell_helpers as sm100
import cutlass.utils.blockscaled_layout as scaled
import cutlass.utils.hopper_helpers as sm90
from cutlass import AddressSpace, Float16, Float32, Float4E2M1FN, Float8E4M3FN, Float8E8M0FNU, Int32
from cutlass.cute.nvgpu import OperandMajorMode, cpasync, tcgen05, warp, warpgroup
from cutlass.tensor_utils import LayoutEnum

def tensor(dtype, space, layout, swizzle=None):
    return cute.make_tensor(cute.recast_ptr(cute.make_ptr(dtype, 0, space, assumed_align=1024), swizzle, dtype), layout)

def case(n, ld, tid):
    CASE

@cute.kernel
def kernel(n: Int32, ld: Int32):
    case(n, ld, cute.arch.thread_idx()[0])

@cute.jit
def main(n: Int32, ld: Int32):
    kernel(n, ld).launch(grid=[1, 1, 1], block=[128, 1, 1])

cute.compile(main, Int32(512), Int32(512))
"""
BITS = {"Float8E4M3FN": 8, "Float16": 16, "Float32": 32}


def layout(flat: Flat) -> str:
    return f"cute.make_layout({flat[0]}, stride={flat[1]})".replace("'", "")


def operand(rng: random.Random, dtype: str, rows: int, columns: int, row_major: bool) -> str:
    kind = rng.randrange(4)
    if kind == 0 and min(rows, columns) >= 8 and (width := min(64, columns if row_major else rows)) >= 32:
        atom = layout(compact((8, width) if row_major else (width, 8), row_major))
        swizzled = f"cute.make_composed_layout(cute.make_swizzle({width // 32 + 1}, 3, 3), 0, {atom})"
        return f"tensor({dtype}, AddressSpace.smem, cute.tile_to_shape({swizzled}, ({rows}, {columns}, 2), (0, 1, 2)))"
    return f"tensor({dtype}, AddressSpace.gmem, {layout(matrix(rng, rows, columns, row_major, kind != 1))})"


def tiled_copy(rng: random.Random, case: Case) -> None:
    dtype, row_major = rng.choice(list(BITS)), rng.random() < 0.5
    threads = (rng.choice([1, 4, 8, 16, 32]), rng.choice([1, 2, 8, 16]))
    vector, across = rng.choice([1, 2, 4]), rng.choice([1, 1, 2])
    along = vector * rng.choice([1, 2])
    values = (across, along) if row_major else (along, across)
    case.let(
        "atom", f"cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), {dtype}, num_bits_per_copy={vector * BITS[dtype]})"
    )
    case.let(
        "plan",
        f"cute.make_tiled_copy_tv(atom, {layout(compact(threads, rng.random() < 0.5))}, {layout(compact(values, row_major))})",
    )
    rows, columns = (t * v * rng.choice([1, 2, 4]) for t, v in zip(threads, values, strict=True))
    case.show("tv", "plan.layout_src_tv_tiled")
    case.show("source", f"plan.get_slice(tid).partition_S({operand(rng, dtype, rows, columns, row_major)})")
    case.show(
        "target",
        f"plan.get_slice({rng.choice(['tid', '0'])}).partition_D({operand(rng, dtype, rows, columns, row_major)})",
    )
    case.show(
        "where", f"plan.get_slice(tid).partition_S(cute.make_identity_tensor(({rows}, {rng.choice([columns, 'n'])})))"
    )


def warp_mma(rng: random.Random, case: Case) -> None:
    wm, wn, k = rng.choice([1, 2, 4]), rng.choice([1, 2]), rng.choice([8, 16, 16])
    tile = (16 * wm * rng.choice([1, 2]), 16 * wn, 16)
    case.let(
        "mma",
        f"cute.make_tiled_mma(warp.MmaF16BF16Op(Float16, Float32, (16, 8, {k})), ({wm}, {wn}, 1), permutation_mnk={tile})",
    )
    m, n, k = (t * rng.choice([1, 2, 4]) for t in tile)
    side, k_major = rng.choice("AB"), rng.random() < 0.6
    case.let("data", operand(rng, "Float16", m if side == "A" else n, k, k_major))
    case.show("tv", f"mma.tv_layout_{side}_tiled")
    case.show("mine", f"mma.get_slice(tid).partition_{side}(data)")
    case.show("out", f"mma.get_slice(tid).partition_C({operand(rng, 'Float32', m, n, rng.random() < 0.5)})")
    case.show("acc", f"mma.make_fragment_C(mma.partition_shape_C(({m}, {n})))")
    case.let("atom", f"cute.make_copy_atom(warp.LdMatrix8x8x16bOp({not k_major}, {rng.choice([1, 2, 4])}), Float16)")
    case.let("load", f"cute.make_tiled_copy_{side}(atom, mma).get_slice(tid)")
    case.show("rows", "load.partition_S(data)")
    case.let(
        "store",
        f"cute.make_tiled_copy_C{rng.choice(['', '_atom'])}(cute.make_copy_atom(warp.StMatrix8x8x16bOp(False, 2), Float16), mma)",
    )
    case.show("stored", "store.retile(acc)")
    case.show("fragment", f"mma.make_fragment_{side}(mine)")
    case.show("retiled", "load.retile(fragment)")


def scalar_mma(rng: random.Random, case: Case) -> None:
    tm, tn, run = rng.choice([4, 16]), rng.choice([8, 16]), rng.choice([1, 2, 4])
    grid = layout(((tm, tn, 1), (tn, 1, 0) if rng.random() < 0.5 else (1, tm, 0)))
    permutation = f"({layout(((tm, run), (run, 1)))}, {layout(((tn, run), (run, 1)))}, None)"
    case.let(
        "mma", f"cute.make_tiled_mma(cute.nvgpu.MmaUniversalOp(Float32), {grid}, {rng.choice([permutation, 'None'])})"
    )
    for side, columns in (("A", 8), ("B", 16), ("C", 64)):
        case.show(
            side, f"mma.get_slice(tid).partition_{side}({operand(rng, 'Float32', 128, columns, rng.random() < 0.5)})"
        )
    case.show("fragment", "mma.make_fragment_A(A)")


def scattered_mma(rng: random.Random, case: Case) -> None:
    """Atoms in any order, with thread indices between them that no atom has."""
    shape, stride, step = [rng.choice([1, 2, 2, 3]), rng.choice([1, 2, 4]), rng.choice([1, 1, 2])], [0, 0, 0], 1
    for mode in rng.sample(range(3), 3):
        stride[mode] = step * rng.choice([1, 1, 2])
        step = stride[mode] * shape[mode]
    op = rng.choice(["warp.MmaF16BF16Op(Float16, Float32, (16, 8, 16))", "cute.nvgpu.MmaUniversalOp(Float32)"])
    case.let("mma", f"cute.make_tiled_mma({op}, {layout((tuple(shape), tuple(stride)))})")
    for side in "ABC":
        case.show(f"tv_{side}", f"mma.tv_layout_{side}_tiled")
    case.show("mine", f"mma.get_slice(tid).partition_C({operand(rng, 'Float32', 96, 64, rng.random() < 0.5)})")


def major(k_major: bool) -> tuple[str, str, str]:
    """The DSL's two names for a major mode, and a batch of run-time matrices that has it."""
    data = layout((("n", "n", "n"), ("ld", 1, "ld") if k_major else (1, "ld", "ld")))
    return f"OperandMajorMode.{'K' if k_major else 'MN'}", f"LayoutEnum.{'ROW' if k_major else 'COL'}_MAJOR", data


def hopper(rng: random.Random, case: Case) -> None:
    dtype = rng.choice(["Float16", "Float16", "Float8E4M3FN"])
    mode, order, data = major(dtype != "Float16" or rng.random() < 0.5)
    groups, side = rng.choice([1, 2]), rng.choice("AB")
    m, n, k = 64 * groups * rng.choice([1, 2]), rng.choice([32, 64, 96, 128, 256]), rng.choice([32, 64, 128])
    source = f"warpgroup.OperandSource.{rng.choice(['SMEM', 'SMEM', 'RMEM'])}"
    tile = (m if side == "A" else n, k)
    case.let(
        "mma",
        f"sm90.make_trivial_tiled_mma({dtype}, {dtype}, {mode}, {mode}, Float32, ({groups}, 1, 1), (64, {n}), {source})",
    )
    case.show("staged", f"sm90.make_smem_layout_{side.lower()}({order}, {(m, n, k)}, {dtype}, {rng.randint(1, 4)})")
    case.let("shared", f"tensor({dtype}, AddressSpace.smem, staged.outer, staged.inner)")
    case.show("mine", f"mma.get_slice(tid).partition_{side}(shared)")
    case.show("fragment", f"mma.make_fragment_{side}(mine)")
    case.let(
        "tma",
        f"cpasync.make_tiled_tma_atom(cpasync.CopyBulkTensorTileG2SOp(), tensor({dtype}, AddressSpace.gmem, {data}), staged, {tile})",
    )
    case.show("coordinates", "tma[1]")
    case.let("tiles", f"cute.group_modes(cute.local_tile(coordinates, {tile}, (0, None, 0)), 0, 2)")
    case.let("parts", "cpasync.tma_partition(tma[0], 0, cute.make_layout(1), cute.group_modes(shared, 0, 2), tiles)")
    case.show("to", "parts[0]")
    case.show("source", "parts[1]")
    case.show("acc", f"mma.make_fragment_C(mma.partition_shape_C(({m}, {n})))")
    case.show(
        "epilogue",
        f"sm90.make_smem_layout_epi(Float16, {order}, sm90.compute_tile_shape_or_override({(m, n, k)}, Float16, {groups == 2}), 2)",
    )
    case.let(
        "whole", "cute.make_tiled_copy_C_atom(cute.make_copy_atom(warp.StMatrix8x8x16bOp(False, 4), Float16), mma)"
    )
    case.let("store", f"cute.make_tiled_copy_S(sm90.get_smem_store_op({order}, Float16, Float32), whole)")
    case.show(
        "stored", "store.get_slice(tid).partition_D(tensor(Float16, AddressSpace.smem, epilogue.outer, epilogue.inner))"
    )
    case.show("retiled", "store.retile(acc)")


def blackwell(rng: random.Random, case: Case) -> None:
    dtype, out, side = rng.choice(list(BITS)), rng.choice(list(BITS)), rng.choice("AB")
    mode, _, data = major(rng.random() < 0.6)
    order, ctas = major(rng.random() < 0.6)[1], rng.choice([1, 2])
    m, n, k = rng.choice([64, 128]) * ctas, rng.choice([64, 128, 192, 256]), 1024 // BITS[dtype] * rng.choice([1, 2])
    group, tile = f"tcgen05.CtaGroup.{'ONE' if ctas == 1 else 'TWO'}", (m if side == "A" else n, k)
    case.let("mma", f"sm100.make_trivial_tiled_mma({dtype}, {dtype}, {mode}, {mode}, Float32, {group}, ({m}, {n}))")
    case.show("staged", f"sm100.make_smem_layout_{side.lower()}(mma, {(m, n, k)}, {dtype}, {rng.randint(1, 4)})")
    case.let("shared", f"tensor({dtype}, AddressSpace.smem, staged.outer, staged.inner)")
    case.show("descriptors", f"mma.make_fragment_{side}(shared)")
    case.let("op", f"sm100.cluster_shape_to_tma_atom_{side}((2, 2), mma.thr_id)")
    case.let(
        "tma",
        f"cute.nvgpu.make_tiled_tma_atom_{side}(op, tensor({dtype}, AddressSpace.gmem, {data}), staged, {(m, n, k)}, mma, ({ctas}, {2 // ctas}, 2, 1))",
    )
    case.show(
        "mine", f"mma.get_slice(tid % {ctas}).partition_{side}(cute.local_tile(tma[1], {tile}, (None, None, None)))"
    )
    case.let(
        "parts",
        "cpasync.tma_partition(tma[0], tid % 2, cute.make_layout(2), cute.group_modes(shared, 0, 3), cute.group_modes(mine, 0, 3))",
    )
    case.show("to", "parts[0]")
    case.show("source", "parts[1]")
    case.show("acc", f"mma.make_fragment_C(cute.append(mma.partition_shape_C(({m}, {n})), 2))")
    case.let("tile", f"sm100.compute_epilogue_tile_shape({(m // ctas, n, k)}, {ctas == 2}, {order}, {out})")
    case.show("epilogue", f"sm100.make_smem_layout_epi({out}, {order}, tile, 2)")
    case.show("pieces", "cute.flat_divide(acc[((None, None), 0, 0, None)], tile)")
    case.let(
        "load",
        f"tcgen05.make_tmem_copy(sm100.get_tmem_load_op({(m // ctas, n, k)}, {order}, {out}, Float32, tile, {ctas == 2}), pieces[(None, None, 0, 0, 0)])",
    )
    case.show("tv", "load.layout_dst_tv_tiled")
    case.show("loaded", "load.get_slice(tid).partition_S(pieces)")
    case.let("store", f"cute.make_tiled_copy_D(sm100.get_smem_store_op({order}, {out}, Float32, load), load)")
    case.show(
        "stored", f"store.get_slice(tid).partition_D(tensor({out}, AddressSpace.smem, epilogue.outer, epilogue.inner))"
    )
    case.show(
        "registers",
        f"cute.make_rmem_tensor(load.get_slice(tid).partition_D(cute.make_identity_tensor(pieces.shape))[(None, None, None, 0, 0, 0)].shape, {out})",
    )
    case.show("retiled", "store.retile(registers)")


def tensor_memory(rng: random.Random, case: Case) -> None:
    m, n = rng.choice([64, 128, 128]), rng.choice([64, 128])
    shape = rng.choice(["16x64b", "16x128b", "16x256b", "16x32bx2"] + ["32x32b"] * (4 if m == 128 else 0))
    modes = "OperandMajorMode.K, OperandMajorMode.K"
    case.let(
        "mma",
        f"cute.make_tiled_mma(tcgen05.MmaF16BF16Op(Float16, Float32, ({m}, {n}, 16), tcgen05.CtaGroup.ONE, tcgen05.OperandSource.TMEM, {modes}))",
    )
    case.show(
        "a",
        f"mma.make_fragment_A(sm100.make_smem_layout_a(mma, ({m}, {n}, {rng.choice([64, 128])}), Float16, 2).outer)",
    )
    case.show("acc", f"mma.make_fragment_C(mma.partition_shape_C(({m}, {n})))")
    op = f"tcgen05.{rng.choice(['Ld', 'St'])}{shape}Op(tcgen05.Repetition({rng.choice([1, 2, 8])}))"
    case.let("plan", f"tcgen05.make_tmem_copy(cute.make_copy_atom({op}, Float32), acc)")
    case.show("where", f"mma.get_slice(0).partition_C(cute.make_identity_tensor(({m}, {n})))")
    for end, data in zip("SD", ("acc", "where") if ".Ld" in op else ("where", "acc"), strict=True):
        case.show(end, f"plan.get_slice(tid).partition_{end}({data})")
    case.show("columns", "cute.make_layout(tcgen05.find_tmem_tensor_col_offset(acc))")


def block_scaled(rng: random.Random, case: Case) -> None:
    dtype, scale, run, k = rng.choice(
        [
            ("Float4E2M1FN", "Float8E4M3FN", 16, 256),
            ("Float4E2M1FN", "Float8E8M0FNU", 32, 256),
            ("Float8E4M3FN", "Float8E8M0FNU", 32, 128),
        ]
    )
    ctas, side = rng.choice([1, 2]), rng.choice("ab")
    tile, group = (128 * ctas, rng.choice([128, 192, 256]), k), f"tcgen05.CtaGroup.{'ONE' if ctas == 1 else 'TWO'}"
    case.let(
        "mma",
        f"sm100.make_blockscaled_trivial_tiled_mma({dtype}, {dtype}, OperandMajorMode.K, OperandMajorMode.K, {scale}, {run}, {group}, {tile[:2]})",
    )
    case.show("values", f"sm100.make_smem_layout_{side}(mma, {tile}, {dtype}, 2)")
    case.show(
        "descriptors",
        f"mma.make_fragment_{side.upper()}(tensor({dtype}, AddressSpace.smem, values.outer, values.inner))",
    )
    case.show("staged", f"scaled.make_smem_layout_sf{side}(mma, {tile}, {run}, 3)")
    case.show(
        "held", f"scaled.make_tmem_layout_sf{side}(mma, {tile}, {run}, cute.slice_(staged, (None, None, None, 0)))"
    )
    case.let("target", f"cute.filter_zeros(tensor({scale}, AddressSpace.tmem, held))")
    case.let("plan", f"tcgen05.make_s2t_copy(cute.make_copy_atom(tcgen05.Cp4x32x128bOp({group}), {scale}), target)")
    case.show("to", "plan.get_slice(0).partition_D(target)")
    case.show("source", f"plan.get_slice(0).partition_S(cute.filter_zeros(tensor({scale}, AddressSpace.smem, staged)))")
    case.show("described", "tcgen05.get_s2t_smem_desc_tensor(plan, source)")
    case.show("scales", f"scaled.tile_atom_to_shape_SF({rng.choice(['(n, n, n)', '(512, 1024, 2)'])}, {run})")
    if side == "a":
        load = f"cpasync.CopyBulkTensorTileG2SOp({group}), tensor({scale}, AddressSpace.gmem, scales)"
        case.let(
            "tma",
            f"cute.nvgpu.make_tiled_tma_atom_A({load}, staged, {tile}, mma, ({ctas}, 1, 1, 1), internal_type=cutlass.Int16)",
        )
        case.show("coordinates", "tma[1]")
        case.show(
            "mine", f"mma.get_slice(0).partition_A(cute.local_tile(coordinates, {tile[::2]}, (None, None, None)))"
        )
        case.let(
            "parts",
            f"cpasync.tma_partition(tma[0], 0, cute.make_layout(1), cute.group_modes(tensor({scale}, AddressSpace.smem, staged), 0, 3), cute.group_modes(mine, 0, 3))",
        )
        case.show("staging", "parts[0]")
        case.show("tiles", "parts[1]")


def geforce(rng: random.Random, case: Case) -> None:
    op, scale, run = rng.choice(
        [
            ("MmaMXF4NVF4Op(Float4E2M1FN", "Float8E4M3FN", 16),
            ("MmaMXF4Op(Float4E2M1FN", "Float8E8M0FNU", 32),
            ("MmaMXF8Op(Float8E4M3FN", "Float8E8M0FNU", 32),
        ]
    )
    side, tile = rng.choice("AB"), (128, rng.choice([128, 256]), rng.choice([128, 256]))
    case.let("order", f"sm100.get_permutation_mnk({tile}, {run}, {'MXF8' in op})")
    case.let("mma", f"cute.make_tiled_mma(warp.{op}, Float32, {scale}), (4, 2, 1), permutation_mnk=order)")
    case.show("staged", f"scaled.sm120_make_smem_layout_sf{side.lower()}(mma, {tile}, {run}, 2)")
    case.show("tv", f"sm100.get_layoutSF{side}_TV(mma)")
    case.let("shared", f"tensor({scale}, AddressSpace.smem, staged)")
    case.show("scales", f"sm100.partition_fragment_SF{side}(shared[(None, None, 0)], mma.get_slice(tid), tid)")
    load = rng.choice(["8x16x8bOp(False, 4, 4)", "16x8x8bOp(True, 2)", "16x8x8bOp(True, 4)", "16x16x8bOp(True, 2)"])
    case.let("load", f"cute.make_tiled_copy_{side}(cute.make_copy_atom(warp.LdMatrix{load}, cutlass.Int8), mma)")
    case.show("rows", "load.layout_src_tv_tiled")


def trace(case: Case, names: dict[str, Any]) -> None:
    """Prints the statements up to the first that the DSL refuses, and ends the process."""
    recorded = []
    try:
        for name, value, shown in case.statements:
            result = names[name] = eval(value, names)
            recorded.append([f"{name} = {value}", str(getattr(result, "layout", result)) if shown else None])
    finally:
        if error := sys.exception():
            print(f"refused: {value}: {str(error)[:100]!r}", file=sys.stderr)
        print(json.dumps(recorded, separators=(",", ":")), flush=True)
        os._exit(0)


def record(names: dict[str, Any]) -> None:
    rng = random.Random(int(sys.argv[1]))
    families = [tiled_copy, warp_mma, scalar_mma, hopper, blackwell, tensor_memory, block_scaled, geforce]
    count = int(sys.argv[2])
    for family in rng.choices(families, [5, 5, 1, 2, 2, 1, 1, 1], k=count) + [scattered_mma] * (count // 8):
        case = Case()
        family(rng, case)
        # Some inputs abort the DSL's compiler, so each case gets a process.
        if os.fork() == 0:
            architecture = {"hopper": "sm_90a", "geforce": "sm_120a"}.get(family.__name__, "sm_100a")
            names["cutlass"].cutlass_dsl.CuTeDSL._get_dsl().envar.arch = architecture
            trace(case, names)
        os.wait()
    sys.exit(0)


if __name__ == "__main__":
    os.environ["CUTE_DSL_ARCH"] = "sm_100a"
    warnings.simplefilter("ignore")
    print(json.dumps(PROGRAM), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.py")
        path.write_text(PROGRAM.replace("CASE", "record(globals() | locals())"))
        runpy.run_path(str(path), {"record": record})
