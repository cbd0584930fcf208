"""Records what cuTile's front end makes of operations on tiles: the result's shape, or a refusal.

usage: record_cutile.py [ROWS_PER_OPERATION] > tests/data/cutile.jsonl

It needs `pip install cuda-tile[tileiras]`, and no GPU. Types always fit, so only a shape, a rank or an axis is ever
refused. The front end leaves the rank of a stored tile to the back end, so stores go through that too.
"""

import importlib.util
import json
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cuda.tile as ct
from cuda.tile._bytecode import BytecodeVersion
from cuda.tile._compile import compile_tile
from cuda.tile._exception import CompilerExecutionError
from cuda.tile.compilation import ArrayConstraint, CallingConvention, KernelSignature

ROWS_PER_OPERATION = int(sys.argv[1]) if len(sys.argv) > 1 else 40

# `{a}` is an array of the rank of the tile `{x}`. `{y}` mostly broadcasts to `{x}`, and `{z}` mostly has its shape.
OPERATIONS = [
    "{x} + {y}", "ct.maximum({y}, {x})", "ct.where({mask}, {x}, {y})", "ct.exp({x})", "ct.full({shape}, 1, ct.int32)",
    "ct.arange({extent}, dtype=ct.int32)", "ct.reshape({x}, {reshape})", "{x}.permute({order})", "ct.transpose({x})",
    "{x}.transpose({axis}, {other})", "ct.expand_dims({x}, {axis})", "{x}[{subscripts}]", "ct.broadcast_to({y}, {shape})",
    "ct.cat(({x}, {z}), {axis})", "ct.extract({x}, {index}, {part})", "ct.insert({x}, {index}, {y})", "{y}.item()",
    "{x} @ {factor}", "ct.matmul({x}, {z})", "ct.mma({x}, {factor}, {z})", "ct.sum({x}, {axis})",
    "ct.max({x}, ({axis}, {other}), keepdims=True)", "ct.argmax({x}, {axis}, keepdims=True)", "ct.min({x})",
    "ct.cumsum({x}, {axis})", "ct.load({a}, {index}, {part})", "ct.load({a}, {index}, {shape}, order={order})",
    "ct.store({a}, {index}, {y})", "ct.store({a}, {index}, {x}, order={order})", "ct.num_tiles({a}, {axis}, {part})",
    "{a}.tiled_view({part}).load({index})", "{a}.tiled_view({part}).num_tiles({axis})",
    "{a}.tiled_view({shape}).store({index}, {y})", "{a}.tiled_view({shape}).atomic_store_add({index}, {y})",
    "{a}.tiled_view({shape}, traversal_steps={part}).load({index})", "ct.gather({a}, {indices})",
    "ct.gather({a}, {indices}, mask={mask})", "ct.gather({a}, {indices}, padding_value={y})",
    "ct.scatter({a}, {indices}, {y})", "ct.scatter({a}, {indices}, 1.0, mask={mask})",
    "ct.atomic_add({a}, {indices}, {y})", "ct.atomic_cas({a}, {indices}, {y}, {z})",
    "{a}.get_raw_memory().load_offset({offsets}, mask={mask})",
    "{a}.get_raw_memory().load_offset({offsets}, padding_value={y})",
    "{a}.get_raw_memory().store_offset({offsets}, {y})", "{a}.get_raw_memory().atomic_add_offset({offsets}, {y})",
]  # fmt: skip

KERNEL = """
def kernel_{number}(a1, a2, a3):
    result = {text}
    ct.static_eval(SHAPES.append(None if result is None else result.shape))
"""


def expression(operation: str, chance: random.Random) -> str:
    choose = chance.choice
    shape = [choose([1, 2, 4, 4, 8]) for _ in range(choose([1, 2, 2, 3]))]
    rank = len(shape)

    def spoilt(right: list[int]) -> tuple[int, ...]:
        """Now and then, another shape."""
        wrong = [[2, *right], right[1:], [*right[:-1], 16], [*right[:-1], 3]]
        return tuple(choose(wrong) if chance.random() < 0.25 else right)

    def narrower() -> tuple[int, ...]:
        return spoilt([choose([extent, extent, 1]) for extent in shape[choose([0, 0, 1, rank]) :]])

    def zeros(own: object, element: str = "float32") -> str:
        return f"ct.zeros({own}, ct.{element})"

    def subscripts() -> str:
        parts = [":"] * choose([rank, rank, rank - 1, rank + 1]) + ["None"] * choose([1, 2])
        parts += ["..."] if chance.random() < 0.3 else []
        return ", ".join(chance.sample(parts, len(parts)))

    def indices() -> str:
        shapes = [tuple(shape), *(narrower() for _ in spoilt(shape)[1:])]
        return f"({''.join(zeros(own, 'int32') + ', ' for own in shapes)})"

    fields: dict[str, Callable[[], object]] = {
        "a": lambda: f"a{rank}",
        "x": lambda: zeros(tuple(shape)),
        "y": lambda: zeros(narrower()),
        "z": lambda: zeros(spoilt(shape)),
        "mask": lambda: zeros(narrower(), "bool_"),
        "offsets": lambda: zeros(tuple(shape), "int32"),
        "factor": lambda: zeros(spoilt(choose([shape[-1:], [shape[-1], shape[-1]], [2, shape[-1], 4]]))),
        "shape": lambda: spoilt(shape),
        "part": lambda: choose([(), *(spoilt([choose([1, extent]) for extent in shape]) for _ in range(3))]),
        "extent": lambda: choose([1, 6, 8]),
        "reshape": lambda: spoilt(choose([shape[::-1], [-1], [shape[0], -1], [1, *shape]])),
        "index": lambda: (0,) * len(spoilt(shape)),
        "indices": indices,
        "axis": lambda: choose(range(-rank - 1, rank + 1)),
        "other": lambda: choose(range(-rank, rank)),
        "order": lambda: spoilt(chance.sample(range(rank), rank)),
        "subscripts": subscripts,
    }
    return operation.format(**{name: make() for name, make in fields.items() if f"{{{name}}}" in operation})


def load_kernels(texts: list[str], folder: str) -> Any:
    """cuTile reads a kernel's source from its file."""
    path = Path(folder, "kernels.py")
    kernels = "".join(KERNEL.format(number=number, text=text) for number, text in enumerate(texts))
    path.write_text(f"import cuda.tile as ct\nSHAPES = []\n{kernels}")
    spec = importlib.util.spec_from_file_location("kernels", path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def main() -> None:
    print(f"cuda-tile {ct.__version__}", file=sys.stderr)
    chance = random.Random(1)
    texts = [expression(operation, chance) for operation in OPERATIONS for _ in range(ROWS_PER_OPERATION)]
    texts = list(dict.fromkeys(texts))
    array = {"index_dtype": ct.int32, "stride_lower_bound_incl": 0, "alias_groups": (), "may_alias_internally": False}
    arrays = [ArrayConstraint(ct.float32, rank, **array) for rank in (1, 2, 3)]
    signature = KernelSignature(arrays, CallingConvention.cutile_python_v1())
    with tempfile.TemporaryDirectory() as folder:
        kernels = load_kernels(texts, folder)
        for number, text in enumerate(texts):
            kernel, version = getattr(kernels, f"kernel_{number}"), BytecodeVersion.V_13_4
            try:
                is_store = text.startswith("ct.store")
                compile_tile(kernel, [signature], "sm_100", bytecode_version=version, return_cubin=is_store)
                row = {"text": text, "shape": kernels.SHAPES[-1]}
            except ct.TileError as error:
                row = {"text": text, "refused": error.message.splitlines()[isinstance(error, CompilerExecutionError)]}
            print(json.dumps(row, separators=(",", ":")))


if __name__ == "__main__":
    main()
