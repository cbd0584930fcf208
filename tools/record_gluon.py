"""Records the bases that Triton's compiler gives random Gluon layouts, and the bank conflicts between two of them.

usage: record_gluon.py [ROWS_PER_KIND] > tests/data/gluon_random.jsonl

It needs `pip install triton` (3.9), and no GPU.
"""

import contextlib
import io
import json
import math
import random
import sys
from collections.abc import Callable
from typing import Any

import triton
from triton._C.libtriton import gluon_ir, ir
from triton._filecheck import run_parser
from triton.backends.compiler import GPUTarget
from triton.compiler import make_backend
from triton.experimental import gluon
from triton.experimental.gluon import language as gl

ROWS_PER_KIND = int(sys.argv[1]) if len(sys.argv) > 1 else 60
chance = random.Random(1)
Case = tuple[str, list[int]]


def power(most: int, least: int = 0) -> int:
    return 1 << chance.randint(least, most)


def shared_out(count: int, rank: int) -> list[int]:
    parts = [1] * rank
    while count > 1:
        parts[chance.randrange(rank)] *= 2
        count //= 2
    return parts


def blocked(rank: int = 0) -> Case:
    rank = rank or chance.randint(1, 3)
    lists = [[power(3) for _ in range(rank)], shared_out(32, rank), shared_out(power(3), rank)]
    return f"BlockedLayout{(*lists, chance.sample(range(rank), rank))}", [power(7) for _ in range(rank)]


def mma(version: int = 0) -> Case:
    if (version or chance.choice([2, 3])) == 2:
        arguments = ([2, 0], [power(2), power(2)], [16, 8])
    else:
        arguments = ([3, 0], [power(3, 2), power(1)], [16, power(8, 3), 16])
    return f"NVMMADistributedLayout{arguments}", [power(8), power(8)]


def sliced() -> Case:
    parent, shape = chance.choice([mma(), blocked(2), blocked(3)])
    return f"SliceLayout({chance.randrange(len(shape))}, {parent})", shape[1:]


def operand() -> Case:
    index = chance.randint(0, 1)
    parent, shape = mma(2 if index else 0)
    return f"DotOperandLayout({index}, {parent}, {power(3)})", shape


def swizzled(rank: int = 0) -> Case:
    rank = rank or chance.randint(1, 3)
    arguments = (power(3), power(2), power(3), chance.sample(range(rank), rank))
    return f"SwizzledSharedLayout{arguments}", [power(6, 1) for _ in range(rank)]


def mma_shared() -> Case:
    width, bits, transposed = chance.choice([0, 32, 64, 128]), power(5, 3), chance.random() < 0.5
    shape = [power(10, 3), max(8 * width // bits, power(10, 4))]
    return f"NVMMASharedLayout({width}, {bits}, 2, {transposed})", shape[::-1] if transposed else shape


def made(text: str) -> Any:
    return eval(text, vars(gl))


@gluon.jit  # type: ignore[untyped-decorator]
def print_conflicts(registers: gl.constexpr, shared: gl.constexpr, shape: gl.constexpr, element: gl.constexpr) -> None:
    tensor, memory = gl.zeros(shape, element, registers), gl.allocate_shared_memory(element, shape, shared)
    gl.static_print(gl.bank_conflicts(tensor.type, memory.type))


def conflicts() -> dict[str, object]:
    registers, shared, bits = blocked(2)[0], swizzled(2)[0], power(5, 3)
    shape = (power(7, 4), power(7, 4))
    arguments = (made(registers), made(shared), shape, made(f"int{bits}"))
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        run_parser(print_conflicts, arguments, {"num_warps": math.prod(made(registers).warps_per_cta)})
    return {"layout": registers, "shared": shared, "shape": shape, "bits": bits, "conflicts": int(printed.getvalue())}


def main() -> None:
    print(f"triton {triton.__version__}", file=sys.stderr)
    context = ir.context()
    ir.load_dialects(context)
    make_backend(GPUTarget("cuda", 90, 32)).load_dialects(context)
    builder = gluon_ir.GluonOpBuilder(context)
    kinds: list[Callable[[], Case]] = [blocked, mma, sliced, operand, swizzled, mma_shared]
    rows: list[dict[str, object]] = []
    for text, shape in (kind() for kind in kinds for _ in range(ROWS_PER_KIND)):
        linear = builder.to_linear_layout(made(text)._to_ir(builder), shape)
        if isinstance(linear, gl.SharedLinearLayout):
            bases = {"offset": linear.offset_bases}
        else:
            bases = {"register": linear.reg_bases, "lane": linear.lane_bases, "warp": linear.warp_bases}
        rows.append({"layout": text, "shape": shape, **bases})
    rows += [conflicts() for _ in range(2 * ROWS_PER_KIND)]
    for row in rows:
        print(json.dumps(row, separators=(",", ":")))


if __name__ == "__main__":
    main()
