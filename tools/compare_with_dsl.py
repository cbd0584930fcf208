"""Compares `stridewise values` with the layouts that the real CuTe DSL computes, line by line.

usage: compare_with_dsl.py [--library FOLDER] BINARY ARCHITECTURE ROOT FILE...
Each FILE is a program below ROOT. It is RUN, in a copy of ROOT, until its first kernel has been traced, so
give it only code that you trust. It needs nvidia-cutlass-dsl and a CPU build of torch, on Linux, but no GPU.
With --library, each program runs to its end, and the layouts compared are those in that folder below ROOT, in
the instances that come from the program. stridewise then has to find the architecture by itself.
Exits with 1 if stridewise shows a value that the DSL did not compute.
"""

from __future__ import annotations

import argparse
import ast
import builtins
import contextlib
import ctypes
import json
import multiprocessing
import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest import mock

# By file, line and name.
Values = dict[tuple[str, int, str], set[str]]
# A traced function that binds fewer layouts than this only prepares the data for the real kernel.
LAYOUTS_IN_A_KERNEL = 12
DLPACK_CUDA = 2
seen: Values = {}


class Traced(BaseException):
    """Ends the program once its kernel has been traced."""


def plain(layout: str) -> str:
    """Without the widths and divisors of run-time entries."""
    return re.sub(r"\{[^}]*\}|\s", "", layout)


def names(target: ast.expr) -> Iterator[tuple[int, str]]:
    if isinstance(target, ast.Tuple | ast.List):
        for item in target.elts:
            yield from names(item)
    elif re.fullmatch(r"(self\.)?\w+", name := ast.unparse(target)) and name != "_":
        yield target.lineno, name


def instrumented(file: str, text: bytes) -> bytes:
    """The text with a call of `RECORD` after each assignment, on the same line."""
    nodes = list(ast.walk(ast.parse(text)))
    in_classes = {statement for node in nodes if isinstance(node, ast.ClassDef) for statement in node.body}
    edits = []
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value and node not in in_classes:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            bound = [place for one in targets for place in names(one)]
            calls = [f"; RECORD({file!r}, {line}, {name!r}, {name})" for line, name in bound]
            edits.append(((node.end_lineno or 1) - 1, node.end_col_offset or 0, "".join(calls).encode()))
    lines = text.split(b"\n")
    for line, column, call in sorted(edits, reverse=True):
        lines[line] = lines[line][:column] + call + lines[line][column:]
    return b"\n".join(lines)


def record(file: str, line: int, name: str, value: Any) -> None:
    kind = f"{type(value).__module__}.{type(value).__name__}".removeprefix("cutlass.cute.")
    if kind in ("core._Layout", "core._ComposedLayout", "tensor._Tensor"):
        layout = str(value.layout if kind == "tensor._Tensor" else value)
    elif kind in ("runtime._Tensor", "runtime._FakeTensor"):
        if kind == "runtime._Tensor":
            # The strides of a marked tensor are worked out only when its key is asked for.
            _ = value.__cache_key__
        ir = import_module("cutlass._mlir.ir")
        with ir.Context(), ir.Location.unknown():
            layout = str(value.mlir_type).split('"')[-2]
    else:
        return
    seen.setdefault((file, line, name), set()).add(plain(layout))


def keep_torch_on_the_cpu(architecture: str) -> None:
    torch = import_module("torch")

    def on_cpu(value: Any) -> Any:
        return "cpu" if isinstance(value, str | torch.device) and str(value).startswith("cuda") else value

    def dispatch(_: Any, function: Any, __: Any, args: Any = (), keywords: Any = None) -> Any:
        if getattr(function, "__name__", "") in ("cuda", "pin_memory"):
            return args[0]
        return function(*map(on_cpu, args), **{key: on_cpu(one) for key, one in (keywords or {}).items()})

    type("OnCpu", (torch.overrides.TorchFunctionMode,), {"__torch_function__": dispatch})().__enter__()
    for name in ("synchronize", "manual_seed_all", "Event", "Stream", "current_stream", "default_stream"):
        setattr(torch.cuda, name, mock.MagicMock(**{"return_value.cuda_stream": 0}))
    torch.cuda.is_available = lambda: True
    torch.Tensor.is_cuda = property(lambda _: True)
    torch.cuda.current_device = lambda: 0
    torch.cuda.get_device_capability = lambda *_: divmod(int(re.sub(r"\D", "", architecture)), 10)


def pretend_to_have_a_gpu() -> None:
    cutlass, runtime = import_module("cutlass"), import_module("cutlass.cute.runtime")
    driver: Any = import_module("cuda.bindings.driver")
    hardware = import_module("cutlass.utils").HardwareInfo
    driver.cuInit, driver.cuDeviceGetCount = mock.Mock(), lambda: (driver.CUresult.CUDA_SUCCESS, 1)
    cutlass.cuda.initialize_cuda_context = cutlass.cute.testing.convert = mock.Mock()
    hardware.__init__ = lambda *_: None
    hardware.get_max_active_clusters = hardware.get_device_multiprocessor_count = lambda *_, **__: 132
    address_of = ctypes.pythonapi.PyCapsule_GetPointer
    address_of.restype, address_of.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
    wrap, point = runtime._Tensor.__init__, runtime._Pointer.__init__

    # No data is read, so an address may be rounded to the alignment that a GPU's allocator would give.
    def wrap_as_device_memory(tensor: Any, array: Any, *args: Any, **keywords: Any) -> None:
        wrap(tensor, array, *args, **{**keywords, "enable_tvm_ffi": False})
        header = address_of(tensor._dlpack_data, b"dltensor")
        ctypes.c_uint64.from_address(header).value &= ~1023
        ctypes.c_int32.from_address(header + 8).value = DLPACK_CUDA

    runtime._Tensor.__init__ = wrap_as_device_memory
    runtime._Pointer.__init__ = lambda own, at, *args, **more: point(own, int(at) & ~1023, *args, **more)


def compile_nothing() -> None:
    """Makes `cute.compile` trace its function, and give one that does nothing."""
    cute: Any = import_module("cutlass.cute")
    original = cute.compile

    def trace_only(*args: Any, **keywords: Any) -> mock.Mock:
        with contextlib.suppress(Traced):
            original(*args, **keywords)
        return mock.Mock()

    cute.compile = trace_only


def trace(program: Path, root: Path, runs_to_its_end: bool) -> Values:
    dsl = import_module("cutlass.base_dsl.dsl").BaseDSL
    generate = dsl.generate_original_ir

    def generate_and_stop(*args: Any, **keywords: Any) -> Any:
        before = len(seen)
        result = generate(*args, **keywords)
        if runs_to_its_end or len(seen) - before >= LAYOUTS_IN_A_KERNEL:
            raise Traced
        return result

    if runs_to_its_end:
        compile_nothing()
    dsl.generate_original_ir = generate_and_stop
    vars(builtins)["RECORD"] = record
    sys.argv, sys.path[:0] = [str(program)], [str(program.parent), str(root)]
    with open(os.devnull, "w") as sys.stdout, open(os.devnull, "w") as sys.stderr:
        try:
            runpy.run_path(str(program), run_name="__main__")
        except (Traced, SystemExit):
            pass
    return seen


def shown(binary: str, root: Path, arguments: list[str]) -> Values:
    command = [os.path.abspath(binary), "values", "--format", "json", *arguments]
    output = subprocess.run(command, cwd=root, capture_output=True, check=True).stdout
    values: Values = {}
    for row in map(json.loads, output.splitlines()):
        if row["layout"]:
            values.setdefault((row["path"], row["line"], row["name"]), set()).add(plain(row["layout"]))
    return values


def traced(root: Path, program: str, files: list[str], runs_to_its_end: bool) -> Values:
    """What the DSL binds in `files` when `program` runs."""
    originals = {name: (root / name).read_bytes() for name in files}
    for name, text in originals.items():
        (root / name).write_bytes(instrumented(name, text))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        truth = pool.apply(trace, (root / program, root, runs_to_its_end))
    for name, text in originals.items():
        (root / name).write_bytes(text)
    return truth


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--library")
    for positional in ("binary", "architecture", "root"):
        parser.add_argument(positional)
    parser.add_argument("files", nargs="+")
    given = parser.parse_args()
    os.environ.update(CUTE_DSL_ARCH=given.architecture, CUTE_DSL_DRYRUN="1", OMP_NUM_THREADS="1")
    keep_torch_on_the_cpu(given.architecture)
    pretend_to_have_a_gpu()
    status = 0
    with tempfile.TemporaryDirectory() as folder:
        root = Path(shutil.copytree(given.root, Path(folder, "root")))
        for name in given.files:
            if given.library:
                files = [str(path.relative_to(root)) for path in (root / given.library).rglob("*.py")]
                truth = traced(root, name, files, True)
                instance = f"{given.architecture.rstrip('af')}, from {Path(name).name}"
                ours = shown(given.binary, root, ["--instance", instance, *{file for file, _, _ in truth}])
            else:
                truth = traced(root, name, [name], False)
                ours = shown(given.binary, root, ["--architecture", given.architecture, name])
            common = sorted(truth.keys() & ours.keys())
            wrong = [place for place in common if not ours[place] <= truth[place]]
            print(f"{name}: {len(truth)} traced, {len(common) - len(wrong)} equal, {len(wrong)} differ")
            for place in wrong:
                print(f"  {':'.join(map(str, place))}: {sorted(ours[place])}, not {sorted(truth[place])}")
            status |= bool(wrong) or not truth
    return status


if __name__ == "__main__":
    sys.exit(main())
