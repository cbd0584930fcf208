"""Runs a file of kernels one top-level statement at a time, and writes the line and message of each failure.

usage: python run_python.py FILE REPORT
"""

import ast
import json
import re
import sys
import traceback
import types
from pathlib import Path

import without_gpu


def run(statements: list[ast.stmt], module: types.ModuleType, failures: list[tuple[int, str]]) -> None:
    path = str(module.__file__)
    for statement in statements:
        # Each branch is wanted, whatever the command line would choose.
        if isinstance(statement, ast.If):
            run(statement.body + statement.orelse, module, failures)
            continue
        try:
            exec(compile(ast.Module([statement], []), path, "exec"), vars(module))  # noqa: S102
        except (Exception, SystemExit) as error:  # noqa: BLE001
            failures.append(describe(error, path))


def missing_calls(tree: ast.Module) -> list[ast.stmt]:
    """A call of each `jit` function that nothing names, with 1 for each parameter."""
    named = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    calls = []
    for node in tree.body:
        if not isinstance(node, ast.FunctionDef) or node.name in named:
            continue
        if any(ast.unparse(decorator).endswith("jit") for decorator in node.decorator_list):
            calls += ast.parse("\n" * (node.lineno - 1) + f"{node.name}({'1, ' * len(node.args.args)})").body
    return calls


def describe(error: BaseException, path: str) -> tuple[int, str]:
    """The innermost line of the file that is to blame, and a message without places or addresses."""
    line, text = 0, ""
    cause: BaseException | None = error
    while cause is not None:
        lines = [frame.lineno for frame in traceback.extract_tb(cause.__traceback__) if frame.filename == path]
        # The DSL's errors have a `line`, and cuTile's a `loc`.
        lines += [getattr(cause, "line", None) if getattr(cause, "filename", None) == path else None]
        lines += [getattr(getattr(cause, "loc", None), "line", None)]
        line = next(filter(None, reversed(lines)), line)
        plain = re.sub(r"\x1b\[[\d;]*m", "", str(cause)).strip()
        text += f"{type(cause).__name__}: {plain.splitlines()[0] if plain else ''} "
        cause = cause.__cause__
    # A fault that the file has on purpose may name the type that a fix widens.
    return line, re.sub(r"0x\w+|:\d+|(?<=int)\d+", "", text.replace(path, ""))


def main() -> None:
    path, report = sys.argv[1:]
    del sys.argv[1:]
    text = Path(path).read_text()
    without_gpu.replace_torch()
    if "cutlass" in text:
        without_gpu.patch_dsl()
    elif "import triton" in text:
        without_gpu.patch_triton()
    else:
        without_gpu.patch_cutile()
    module = sys.modules["case"] = types.ModuleType("case")
    module.__file__ = path
    tree = ast.parse(text)
    failures: list[tuple[int, str]] = []
    run(tree.body + missing_calls(tree), module, failures)
    Path(report).write_text(json.dumps(failures))


if __name__ == "__main__":
    main()
