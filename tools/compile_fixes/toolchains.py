"""What each compiler says of a text. Messages leave out the place, which an edit moves."""

import ast
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Protocol

from edits import Edit, applied, offset, overlap


class Toolchain(Protocol):
    goes_on_after_an_error: bool
    statement_end: str

    def undefined(self, name: str) -> str:
        """An expression that is refused with `name` in the message."""

    def errors(self, text: str, edits: list[Edit]) -> list[str]:
        """What is wrong with `text` after `edits`. The first call has none."""


def said(command: list[str | Path]) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False, env={**os.environ, "LC_ALL": "C"}).stderr


# What nvcc gives a `.cu` file without being asked.
CUDA = """
#include <cuda_runtime.h>
#include <device_launch_parameters.h>
#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdlib>
using std::max;
using std::min;
void __syncthreads();
void launch_with(dim3, dim3, size_t = 0, cudaStream_t = nullptr);
#define __launch_bounds__(...)
"""
LAUNCH = re.compile(r"([\w:]+(?:<[^;<]*>)?)\s*<< ?<([^;]*?)>> ?>(?!>)")
INCLUDE = re.compile(r"^#include\s*(<\S+>)", re.MULTILINE)


def precompile(headers: Path, folder: Path) -> list[str]:
    """Writes `cuda.h` and `cute.h` to `folder`, and returns the flags that they were compiled with."""
    includes = [*headers.glob("nvidia/*/include"), headers / "cutlass_library/source/include"]
    flags = ["-std=c++17", "-w", *(f"-I{path}" for path in includes)]
    for name, text in ("cuda.h", CUDA), ("cute.h", CUDA + "#include <cute/tensor.hpp>\n"):
        (folder / name).write_text(text)
        subprocess.run(["g++", *flags, "-xc++-header", folder / name], check=True)
    return flags


class Cpp:
    goes_on_after_an_error = True
    statement_end = ";"

    def __init__(self, draft: Path, flags: list[str], precompiled: Path) -> None:
        self.draft, self.flags, self.precompiled = draft, flags, precompiled

    def undefined(self, name: str) -> str:
        return name

    def errors(self, text: str, edits: list[Edit]) -> list[str]:
        text = LAUNCH.sub(r"launch_with(\2), \1", applied(text, edits))
        self.draft.write_text(INCLUDE.sub(r"#if __has_include(\1)\n#include \1\n#endif", text))
        prelude: list[str | Path] = []
        if "<cute/tensor.hpp>" in text:
            prelude = ["-include", self.precompiled / "cute.h"]
        elif self.draft.suffix in (".cu", ".cuh"):
            prelude = ["-include", self.precompiled / "cuda.h"]
        output = said(["g++", "-fsyntax-only", *self.flags, *prelude, "-xc++", self.draft])
        if self.draft.suffix == ".h":
            output += said(["gcc", "-fsyntax-only", "-Werror=implicit-function-declaration", "-xc", self.draft])
        return re.findall(r"\berror: (.*)", output)


CUDAFOR = """module cudafor
  use iso_c_binding, c_devptr => c_ptr
  type dim3
    integer :: x, y, z
  end type
  type(dim3) :: threadIdx, blockIdx, blockDim, gridDim
end module
"""


class Fortran:
    goes_on_after_an_error = True
    statement_end = ""

    def __init__(self, draft: Path) -> None:
        self.draft = draft.with_suffix(".F90")

    def undefined(self, name: str) -> str:
        return f"int(1, {name})"

    def errors(self, text: str, edits: list[Edit]) -> list[str]:
        text = re.sub(r"(?i)attributes\(\w+\) *([^!\n]*)", r"\1; use cudafor", applied(text, edits))
        text = re.sub(r"(?i)<<<.*>>>|, *(device|shared|managed|constant|pinned)\b", "", text)
        self.draft.write_text(CUDAFOR + text)
        output = said(["gfortran", "-fsyntax-only", "-fmax-errors=0", "-w", "-J", self.draft.parent, self.draft])
        return re.findall(r"Error: (.*)", output)


class Python:
    """Tracing stops at the first error, so the statements that fail before any fix are taken out."""

    goes_on_after_an_error = False
    statement_end = ""

    def __init__(self, draft: Path, imports: Path) -> None:
        self.draft, self.imports = draft, imports
        self.removals: list[Edit] = []
        self.removed_errors: list[str] = []

    def undefined(self, name: str) -> str:
        return name

    def errors(self, text: str, edits: list[Edit]) -> list[str]:
        kept = [removal for removal in self.removals if not any(overlap(removal, edit) for edit in edits)]
        failures = self.trace(applied(text, edits + kept))
        if edits:
            return [message for _, message in failures]
        for line, message in failures:
            removal = removal_of(text, line)
            if removal is not None and removal not in self.removals:
                self.removals.append(removal)
                self.removed_errors.append(message)
        if len(self.removals) > len(kept):
            return self.errors(text, [])
        return [message for _, message in failures] + self.removed_errors

    def trace(self, text: str) -> list[tuple[int, str]]:
        self.draft.write_text(text)
        report = self.draft.with_suffix(".json")
        settings = {"CUTE_DSL_ARCH": "sm_90a", "CUDA_VISIBLE_DEVICES": "", "CUTE_DSL_DISABLE_FILE_CACHING": "1"}
        runner = Path(__file__).with_name("run_python.py")
        command: list[str | Path] = [sys.executable, "-BXfaulthandler", runner, self.draft, report]
        environment = {**os.environ, **settings, "PYTHONPATH": str(self.imports)}
        ran = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
        if ran.returncode > 0:
            sys.exit(f"{runner} cannot run:\n{ran.stderr}")
        if ran.returncode < 0:
            blamed = re.search(rf'{re.escape(str(self.draft))}", line (\d+)', ran.stderr)
            return [(int(blamed[1]) if blamed else 0, f"the compiler stopped with status {ran.returncode}")]
        return [(line, message) for line, message in json.loads(report.read_text())]


def removal_of(text: str, line: int) -> Edit | None:
    """Replaces the plain statement on `line` of a function. The other lines keep their numbers."""
    lines = text.split("\n")
    for function in ast.walk(ast.parse(text)):
        for node in ast.walk(function) if isinstance(function, ast.FunctionDef) else []:
            if not isinstance(node, ast.stmt) or hasattr(node, "body"):
                continue
            last = node.end_lineno or node.lineno
            if node.lineno <= line <= last:
                start, end = offset(lines, node.lineno, node.col_offset), offset(lines, last, len(lines[last - 1]))
                return Edit(start, end, "pass" + "\n" * (last - node.lineno))
    return None
