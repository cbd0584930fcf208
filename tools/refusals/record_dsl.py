#!/usr/bin/env python3
"""Records which calls the CuTe DSL refuses. Needs nvidia-cutlass-dsl, and no GPU.

usage: record_dsl.py > tests/data/refusals_dsl.jsonl
The first line holds the program that each call is placed in. Each other has a right call, then the calls
made from it that the DSL accepts, and then those that it refuses.
"""

from __future__ import annotations

import json
import os
import runpy
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PROGRAM = """\
import cutlass.cute as cute
from cutlass import AddressSpace, Float16, Float32, Int32, Int8
from cutlass.cute.nvgpu import CopyUniversalOp, OperandMajorMode, warp, warpgroup

def case(n):
    L, K, S = cute.make_layout((8, 8)), cute.make_layout((2, 2)), cute.make_swizzle(3, 3, 3)
    P = cute.make_ptr(Float32, 0, AddressSpace.gmem, assumed_align=16)
    T, R, I = cute.make_tensor(P, L), cute.make_rmem_tensor(L, Float32), cute.make_identity_tensor((8, 8))
    C, A = cute.make_composed_layout(S, 0, L), cute.make_copy_atom(CopyUniversalOp(), Float32)
    M = cute.make_tiled_mma(warp.MmaF16BF16Op(Float16, Float32, (16, 8, 16)))
    Y = cute.make_tiled_copy_tv(A, K, K)
    CASE

@cute.jit
def main(n: Int32):
    case(n)

cute.compile(main, 2)
"""

# Right calls, with `|` between their arguments. Each argument is replaced in turn by each of VALUES.
RIGHT = """
make_layout((4, 8)) make_layout(8|stride=1) make_layout((4, 8)|stride=(8, 1))
make_ordered_layout((4, 8)|(1, 0)) make_identity_layout((4, 8)) make_identity_tensor((4, 8))
make_layout_like(L) make_composed_layout(S|0|L) make_swizzle(1|1|3) make_tensor(P|L)
make_rmem_tensor(L|Float32) make_rmem_tensor_like(T|Float32) make_fragment_like(T|Float32)
composition(L|K) composition(T|K) logical_divide(L|K) zipped_divide(L|K) zipped_divide(T|K)
tiled_divide(L|K) flat_divide(L|K) logical_product(L|K) zipped_product(L|K) tiled_product(L|K)
flat_product(L|K) blocked_product(L|K) raked_product(L|K) tile_to_shape(L|(16, 16)|(0, 1))
complement(L|128) right_inverse(L) left_inverse(L) coalesce(L) filter(L) filter_zeros(L)
max_common_layout(L|L) max_common_vector(L|L) recast_layout(16|32|L) recast_tensor(T|Float16)
recast_ptr(P|S|Float16) size(L) size(L|mode=[0]) cosize(L) size_in_bytes(Float32|L) select(L|mode=[0])
group_modes(L|0|2) append(L|K|3) prepend(L|K|3) slice_(L|(None, 0)) dice(L|(None, 1))
domain_offset((1, 1)|T) crd2idx((1, 1)|L) idx2crd(3|(4, 8)) local_tile(T|(2, 2)|(0, 0))
local_partition(T|K|0) ceil_div((4, 8)|(2, 2)) ceil_div(8|2) shape_div((4, 8)|(2, 2)) product_each((4, 8))
copy(A|T|R) autovec_copy(T|R) basic_copy(T|R) make_copy_atom(CopyUniversalOp()|Float32)
make_tiled_copy_tv(A|L|K) make_tiled_mma(M.op|(2, 2, 1))
"""
VALUES = [
    "None",
    "0",
    "2",
    "n",
    "2.5",
    "(2, 2)",
    "(0, 1)",
    "(n, 2)",
    "(None, 0)",
    "(K, K)",
    "[2, 2]",
    "[0]",
    "K",
    "C",
    "T",
    "R",
    "I",
    "P",
    "S",
    "Float32",
]

# Calls whose arguments are of the right kinds.
OTHERS = """
cute.make_swizzle(3, 3, 2); cute.make_swizzle(3, 3, -3); cute.make_swizzle(-1, 3, 3); cute.make_swizzle(0, 4, 0)
cute.make_swizzle(2, -1, 3); cute.make_swizzle(1, 0, 0); cute.make_layout((-4, 8)); cute.make_layout((0, 8))
cute.make_layout((4, 8), stride=(1,)); cute.make_layout((4, 8), stride=(-1, 4)); cute.make_layout((4, 2.0))
cute.make_layout((4, K)); cute.make_layout((4, None)); cute.make_layout((4, [2, 2])); cute.make_layout((8 / 2, 2))
cute.make_identity_tensor((4, 2.0)); cute.local_tile(T, (2, 2.0), (0, 0)); cute.zipped_divide(L, (2.0, 2))
cute.make_rmem_tensor((-1, 2), Float32); cute.make_rmem_tensor((4, 2.0), Float32); cute.make_identity_tensor((-1, 2))
cute.size(L, mode=[2]); cute.size(L, mode=[1]); cute.size(L, mode=[0, 1]); cute.size(L, mode=[0, 0])
cute.size((4, 8), mode=[2]); cute.size(T, mode=[5]); cute.cosize(L, mode=[2]); cute.get(L, mode=[2])
cute.select(L, mode=[2]); cute.select(L, mode=[1, 1]); cute.shape(L, mode=2); cute.rank(L, mode=[2])
cute.group_modes(L, 0, 3); cute.group_modes(L, 1, 0); cute.group_modes(L, 0, -1); L[2]; L[-1]; L[-3]
cute.local_tile(T, (2, 2, 2), (0, 0, 0)); cute.local_tile(T, (2, 2), (0, 0, 0)); cute.slice_(L, (0, 0, None))
T[0, 0, 0]; T[2.0]; T[0, 2.0]; cute.zipped_divide(L, (2, 2, 2)); cute.recast_layout(0, 32, L)
cute.make_tiled_mma(warp.MmaF16BF16Op(Float16, Float32, (16, 16, 16)))
cute.make_tiled_mma(warp.MmaF16BF16Op(Float16, Float32, (16, 8, 32)))
cute.make_tiled_mma(warp.MmaF16BF16Op(Float16, Float32, (16, 8, 8)))
cute.make_tiled_mma(warp.MmaF16BF16Op(Float16, Float32, (8, 8, 4)))
cute.make_tiled_mma(warp.MmaF16BF16Op(Float32, Float32, (16, 8, 8)))
cute.make_tiled_mma(warp.MmaF16BF16Op(Float16, Float32, (16, 8)))
cute.make_tiled_mma(M.op, (2, 2)); cute.make_tiled_mma(M.op, (2, 2, 1, 1))
cute.make_copy_atom(warp.LdMatrix8x8x16bOp(False, 3), Float16); cute.make_copy_atom(warp.LdMatrix8x8x16bOp(False, 8), Float16)
cute.make_copy_atom(warp.StMatrix8x8x16bOp(False, 3), Float16); cute.make_copy_atom(warp.LdMatrix8x8x16bOp(True, 4), Float16)
cute.make_copy_atom(CopyUniversalOp(), Float32, num_bits_per_copy=-8)
cute.make_copy_atom(CopyUniversalOp(), Float32, num_bits_per_copy=16)
cute.make_copy_atom(CopyUniversalOp(), Float32, num_bits_per_copy=48); cute.make_copy_atom(CopyUniversalOp(), Float32, 128)
Y.partition_S(T); Y.get_slice(0).partition_S(T); Y.get_slice(0).partition_S(L); Y.get_slice(0).partition_D((8, 8))
A.get_slice(0); M.partition_A(T); M.get_slice(0).partition_A(L); M.get_slice(0).partition_C(I); M.get_tile_size(3)
L.inner; C.inner; cute.make_tiled_copy_A(A, Y); cute.make_tiled_copy_tv(Y, K, K); cute.make_tiled_copy_tv(M, K, K)
"""
WARPGROUP = (
    "cute.make_tiled_mma(warpgroup.MmaF16BF16Op(Float16, Float32, {}, warpgroup.OperandSource.SMEM,"
    " OperandMajorMode.K, OperandMajorMode.K))"
)


def variants(arguments: list[str]) -> Iterator[list[str]]:
    """One argument replaced, left out, added, or given by position or under a name that there is not."""
    for at, argument in enumerate(arguments):
        keyword, equals, _ = argument.rpartition("=")
        yield from ([*arguments[:at], keyword + equals + value, *arguments[at + 1 :]] for value in VALUES)
    yield arguments[:-1]
    yield [*arguments, "wrong=1"]
    if "=" in arguments[-1]:
        yield [argument.rpartition("=")[2] for argument in arguments]
    else:
        yield from ([*arguments, *["None"] * count] for count in (1, 2))


def families() -> Iterator[tuple[str, list[str]]]:
    for right in RIGHT.replace(") ", ")\n").strip().splitlines():
        function, _, rest = right.partition("(")
        calls = [rest[:-1].split("|"), *variants(rest[:-1].split("|"))]
        first, *others = dict.fromkeys(f"cute.{function}({', '.join(call)})" for call in calls)
        yield first, others
    shapes = [(64, 8, 16), (64, 256, 16), (64, 264, 16), (64, 12, 16), (128, 64, 16), (64, 64, 8)]
    yield "cute.size(L)", [*OTHERS.strip().replace("; ", "\n").splitlines(), *map(WARPGROUP.format, shapes)]


def is_accepted(call: str, names: dict[str, Any]) -> bool:
    # Some calls abort the DSL's compiler, so each gets a process.
    if os.fork() == 0:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        status = 1
        try:
            eval(call, names)
            status = 0
        finally:
            os._exit(status)
    return os.wait()[1] == 0


def record(names: dict[str, Any]) -> None:
    for right, others in families():
        assert is_accepted(right, names), right
        accepted = [call for call in others if is_accepted(call, names)]
        refused = [call for call in others if call not in accepted]
        print(json.dumps([right, accepted, refused], separators=(",", ":")), flush=True)
    os._exit(0)


if __name__ == "__main__":
    os.environ["CUTE_DSL_ARCH"] = "sm_90a"
    warnings.simplefilter("ignore")
    print(json.dumps(PROGRAM), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.py")
        path.write_text(PROGRAM.replace("CASE", "record(globals() | locals())"))
        runpy.run_path(str(path), {"record": record})
