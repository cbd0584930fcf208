"""Records what the CuTe DSL answers to random calls, one JSON object a line. It needs no GPU.

usage: CUTE_DSL_ARCH=sm_90a python record_dsl.py SEED COUNT > core/tests/data/algebra_dsl.jsonl
"""

import json
import os
import re
import sys
from typing import Any

import cutlass
from cases import Spelling, calls, worksheet
from cutlass import cute

TENSOR = "make_tensor(make_ptr(cutlass.Float16, 0, cutlass.AddressSpace.smem), {})"
SWIZZLED = "make_composed_layout(make_swizzle({0}, {1}, {2}), 0, {3})"
SPECIAL = {
    "local_tile": f"local_tile({TENSOR.format('{0}')}, {{1}}, {{2}}).layout",
    "local_partition": f"local_partition({TENSOR.format('{0}')}, {{1}}, {{2}}).layout",
    "slice_swizzled": f"slice_({TENSOR.format(SWIZZLED)}, {{4}}).layout",
}
PYTHON = Spelling("None", "{}", "n", "({})", "make_layout({}, stride={})", SPECIAL)


def answer(source: str, n: Any) -> str | None:
    """Traced in a child process, since some refusals abort the compiler."""
    reader, writer = os.pipe()
    if os.fork() == 0:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        try:
            os.write(writer, str(eval(source, {**vars(cute), "cutlass": cutlass, "n": n})).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        text = pipe.read()
    os.wait()
    # The DSL prints an `x` in the place of what it failed to compute, and cuts a long swizzle short.
    return re.sub(r"(S<[^> ]*) o", r"\1> o", text) if text and "x" not in text else None


def record(n: Any) -> None:
    for call in calls(int(sys.argv[1]), int(sys.argv[2])):
        print(json.dumps({"expr": worksheet("?")(call), "answer": answer(PYTHON(call), n)}), flush=True)


def traced(n: cutlass.Int32) -> None:
    record(n)


if __name__ == "__main__":
    cute.compile(cute.jit(traced), cutlass.Int32(1))
