"""Records the shapes, strides and types that PyTorch and NumPy give the results of operations on strided arrays.

usage: record_host_arrays.py [ROWS_PER_OPERATION] > tests/data/host_arrays.jsonl

Each row is one expression: a new array, a few views that make it strided, and then the operation under test.
"""

import json
import math
import random
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy
import torch

SEED = 1
ROWS_PER_OPERATION = int(sys.argv[1]) if len(sys.argv) > 1 else 8
TYPES = ["float32", "float32", "float16", "float64", "int32", "int64", "int8", "uint8", "bool"]

# `{x}` is the strided array, `{y}` another that broadcasts with it, and `{same}` another of its shape.
BOTH = [
    "{x} + {y}", "{y} * {x}", "{x} - {same}", "{x} / {y}", "{x} < {y}", "{x} * 2", "0.5 * {x}", "{x} // 3", "-{x}",
    "{x}[{subscripts}]", "{x}[{subscripts}]", "{x}[{gather}]", "{x}.reshape({reshape})", "{x}.reshape({reshape})",
    "{x}.reshape(-1)", "{x}.ravel()", "{x}.flatten()", "{x}.squeeze()", "{x}.squeeze({units})", "{x}.mT",
    "{x}.swapaxes({dim}, {other})", "{x}.sum({dim})", "{x}.sum({dims})", "{x}.mean({dim})", "{x}.cumsum({dim})",
    "{m}.maximum({x}, {y})", "{m}.minimum({y}, {x})", "{m}.where({mask}, {x}, {y})", "{m}.where({mask}, {x}, 0)",
    "{m}.abs({x})", "{m}.exp({x})", "{m}.sqrt({x})", "{m}.tanh({x})", "{m}.floor({x})", "{m}.round({x})",
    "{m}.tril({x})", "{m}.triu({x})", "{m}.empty_like({x})", "{m}.zeros_like({x}, dtype={type})",
    "{m}.full_like({x}, 1)", "{m}.stack([{x}, {same}], {dim})", "{m}.concatenate([{x}, {same}], {dim})",
    "{m}.moveaxis({x}, {dim}, {other})", "{m}.broadcast_to({x}, {wider})", "{m}.amax({x}, {dim})",
]  # fmt: skip
TORCH = [
    "{x}.clone()", "{x}.clone(memory_format={format})", "{x}.contiguous()", "{x}.contiguous(memory_format={format})",
    "{x}.to({type})", "{x}.to({type}, copy=True)", "{x}.to(memory_format={format})", "{x}.to({same})", "{x}.float()",
    "{x}.half()", "{x}.long()", "{x}.bfloat16() + {y}", "{x}.detach()", "{x}.relu()", "{x}.sigmoid()", "{x}.neg()",
    "{x}.clamp(0, 1)", "{x}.softmax({dim})", "torch.nn.functional.gelu({x})", "torch.nn.functional.silu({x})",
    "torch.nn.functional.softplus({x})", "{x}.masked_fill({mask}, 0)", "{x}.view({reshape})", "{x}.view({type})",
    "{x}.flatten({dim})", "{x}.unflatten({dim}, (1, -1))", "{x}.unsqueeze({dim})", "{x}.squeeze({dim})",
    "{x}.squeeze({dims})", "{x}.expand({wider})", "{x}.permute({order})", "{x}.transpose({dim}, {other})", "{x}.t()",
    "{x}.narrow({dim}, -1, 1)", "{x}.select({dim}, -1)", "{x}.unbind({dim})[-1]", "{x}.chunk(2, {dim})[-1]",
    "{x}.split(2, {dim})[-1]", "{x}.sum({dim}, keepdim=True)", "{x}.sum({dim}, dtype={type})", "{x}.max({dim})[0]",
    "{x}.min({dim}, True)[1]", "torch.max({x}, {y})", "torch.cat([{x}, {x}], {dim})", "{x}.new_zeros({wider})",
    "{x}.reshape_as({same})", "torch.as_tensor({x})", "torch.tensor({x})", "{x}.as_strided((2, 1), (1, 5))",
    "torch.empty_like({x}, memory_format={format})", "{x} + torch.tensor(2.0)", "torch.from_numpy({x}.numpy())",
]  # fmt: skip
NUMPY = [
    "{x}.copy()", "{x}.copy({letter})", "numpy.copy({x})", "{x}.astype({type})", "{x}.astype({type}, copy=False)",
    "{x}.astype({type}, order={letter})", "numpy.array({x})", "numpy.array({x}, order={letter})",
    "numpy.asarray({x})", "numpy.asarray({x}, dtype={type})", "numpy.asarray({x}, order={letter})",
    "numpy.ascontiguousarray({x})", "numpy.ascontiguousarray({x}, dtype={type})", "numpy.asfortranarray({x})",
    "numpy.empty_like({x}, order={letter})", "{x}.reshape({reshape}, order={letter})", "{x}.ravel({letter})",
    "{x}.flatten({letter})", "numpy.expand_dims({x}, {dim})", "{x}.transpose({order})", "{x}.T", "{x}.view({type})",
    "{x}.max({dim})", "{x}.sum(axis={dim}, keepdims=True)", "{x}.cumsum()", "numpy.split({x}, 2, {dim})[1]",
    "numpy.split({x}, [1], {dim})[1]",
]  # fmt: skip


def run(text: str) -> Any:
    return eval(text, {"torch": torch, "numpy": numpy})


class Generator:
    def __init__(self, module: str) -> None:
        self.module = module
        self.random = random.Random(SEED)

    def type(self) -> str:
        return f"{self.module}.{self.random.choice(TYPES)}"

    def order(self, rank: int) -> tuple[int, ...]:
        if rank == 4 and self.random.random() < 0.4:
            return (0, 3, 1, 2)
        return tuple(self.random.sample(range(rank), rank))

    def strided(self, shape: list[int], element: str) -> str:
        """An array of this shape that may be permuted, have gaps, run backwards or repeat along an axis."""
        choose = self.random.choice
        order = self.order(len(shape)) if self.random.random() < 0.7 else tuple(range(len(shape)))
        has_gaps = self.random.random() < 0.5
        repeated = choose(range(len(shape))) if self.random.random() < 0.2 else None
        extents, cuts = [0] * len(shape), []
        for axis, extent in enumerate(shape):
            own = 1 if axis == repeated else extent
            options = [(own, ":"), (own, ":"), (2 * own, "::2"), (own + 1, "1:")]
            options += [(own, "::-1")] if self.module == "numpy" else []
            extents[order[axis]], cut = choose(options) if has_gaps else options[0]
            cuts.append(cut)
        text = f"{self.module}.ones({tuple(extents)}, dtype={element})"
        if order != tuple(range(len(shape))):
            text += f".{'permute' if self.module == 'torch' else 'transpose'}{order}"
        if has_gaps:
            text += f"[{', '.join(cuts)}]"
        return text if repeated is None else f"{self.module}.broadcast_to({text}, {tuple(shape)})"

    def reshaped(self, shape: list[int]) -> tuple[int, ...]:
        result: list[int] = []
        for extent in shape:
            parts = [2, extent // 2] if extent % 2 == 0 and self.random.random() < 0.4 else [extent]
            if result and self.random.random() < 0.4:
                parts[0] *= result.pop()
            result += parts
        return tuple(result)

    def expression(self, operation: str) -> str:
        choose = self.random.choice
        shape = [choose([1, 2, 3, 4, 4, 6]) for _ in range(choose([1, 2, 2, 3, 3, 4, 4]))]
        rank, element = len(shape), self.type()

        def narrower() -> list[int]:
            return [choose([extent, extent, 1]) for extent in shape[choose([0, 0, rank - 1, rank // 2]) :]]

        def subscripts() -> str:
            parts = [choose([":", ":", "0", "-1", "::2", "-2:", ":3", "None, :"]) for _ in range(choose(range(rank)) + 1)]
            return ", ".join(["...", *parts] if self.random.random() < 0.3 else parts)

        positions = f"{self.module}.zeros({choose([(3,), (2, 3)])}, dtype={self.module}.int64)"
        fields: dict[str, Callable[[], object]] = {
            "m": lambda: self.module,
            "x": lambda: self.strided(shape, element),
            "y": lambda: self.strided(narrower(), choose([element, self.type()])),
            "same": lambda: self.strided(shape, choose([element, self.type()])),
            "mask": lambda: self.strided(narrower(), f"{self.module}.bool"),
            "type": lambda: choose([element, self.type()]),
            "dim": lambda: choose(range(-rank, rank)),
            "other": lambda: choose(range(-rank, rank)),
            "dims": lambda: tuple(self.random.sample(range(rank), min(2, rank))),
            "units": lambda: tuple(axis for axis in range(rank) if shape[axis] == 1) or "None",
            "order": lambda: self.order(rank),
            "reshape": lambda: self.reshaped(shape),
            "wider": lambda: (*choose([[], [1], [2]]), *(choose([1, 3]) if own == 1 else own for own in shape)),
            "format": lambda: f"torch.{choose(['contiguous_format', 'channels_last', 'preserve_format'])}",
            "letter": lambda: repr(choose("CFAK")),
            "subscripts": subscripts,
            "gather": lambda: ", ".join([":"] * choose(range(rank)) + [positions]),
        }
        return operation.format(**{name: make() for name, make in fields.items() if f"{{{name}}}" in operation})


def answer(text: str) -> dict[str, object] | None:
    """None if the library refuses the expression, or gives no array with elements."""
    try:
        result = run(text)
    except (RuntimeError, TypeError, ValueError, IndexError):
        return None
    if not isinstance(result, torch.Tensor | numpy.ndarray) or result.ndim == 0 or math.prod(result.shape) == 0:
        return None
    row: dict[str, object] = {"text": text, "shape": list(result.shape)}
    if isinstance(result, torch.Tensor):
        return row | {"strides": result.stride(), "offset": result.storage_offset(), "type": str(result.dtype)}
    return row | {"strides": [step // result.itemsize for step in result.strides], "type": f"numpy.{result.dtype}"}


def main() -> None:
    print(f"torch {torch.__version__}, numpy {numpy.__version__}", file=sys.stderr)
    warnings.simplefilter("ignore")
    for module, operations in [("torch", BOTH + TORCH), ("numpy", BOTH + NUMPY)]:
        generator = Generator(module)
        for operation in operations:
            rows = 0
            while rows < ROWS_PER_OPERATION:
                if row := answer(generator.expression(operation)):
                    print(json.dumps(row, separators=(",", ":")))
                    rows += 1


if __name__ == "__main__":
    main()
