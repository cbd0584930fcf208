"""Compares the types and shapes that stridewise gives a library's Triton kernels with those in the real TTIR.

usage: compare_with_triton.py BINARY FOLDER...

Each kernel is copied to a file of its own with its file's helpers, and given made-up arguments. If Triton compiles
it with those, the type of every variable that it assigns is compared. It needs `pip install triton`, and no GPU.
The kernels' own text is run, so give it only code that you trust.
"""

import ast
import importlib.util
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import triton
import triton.language as tl
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, make_backend
from triton.compiler.code_generator import CodeGenerator

HEADER = """import triton
import triton.language as tl
from triton.language import exp, exp2, log, log2, rsqrt
"""
TORCH_TYPES = {"*bf16": "bfloat16", "*fp32": "float32", "*i32": "int32", "*i64": "int64"}
Types = dict[tuple[int, str], set[str]]
assigned: Types = defaultdict(set)


def spelt(value: Any) -> str:
    """The value's type in the TTIR, as stridewise writes it. Only the front end knows whether it is signed."""
    *extents, element = re.sub(r"^tensor<(.*)>$", r"\1", str(value.handle.get_type())).split("x")
    element = re.sub(r"!tt.ptr<(\w+)>", r"*\1", element)
    if value.dtype.is_int_unsigned() and element != "i1":
        element = element.replace("i", "u")
    return element + (f"[{','.join(extents)}]" if extents else "")


def note_assignments() -> None:
    original = CodeGenerator.visit_Assign

    def visit(self: Any, node: Any) -> None:
        original(self, node)
        for target in getattr(node, "targets", None) or [node.target]:
            for name in (part for part in ast.walk(target) if isinstance(part, ast.Name)):
                if isinstance(value := self.lscope.get(name.id), tl.tensor):
                    assigned[self.begin_line + name.lineno, name.id].add(spelt(value))

    CodeGenerator.visit_Assign = visit


def is_jit(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef) and any("triton.jit" in ast.unparse(it) for it in node.decorator_list)


def is_pointer(name: str, text: str) -> bool:
    starts_an_address = rf"(load\(|store\(|_add\(|_ptr\(|p_\w+ = ){name}( \+|,|\))"
    return name.endswith("ptr") or bool(re.search(rf"{starts_an_address}|\n +{name} \+=", text))


def guesses(kernel: ast.FunctionDef) -> Iterator[dict[str, object]]:
    """Arguments to try: a type for each pointer, and a value for each number."""
    text = ast.unparse(kernel)
    for flags, data, index in [(True, "*bf16", "*i32"), (False, "*bf16", "*i64"), (False, "*fp32", "*i32")]:
        arguments: dict[str, object] = {}
        for at, parameter in enumerate(kernel.args.args):
            name = parameter.arg
            if parameter.annotation and "constexpr" in ast.unparse(parameter.annotation):
                is_flag = re.search(rf"\b(if|not|and|or) {name}\b(?! [<>=!%*/+-])", text)
                arguments[name] = flags if is_flag else 32 << at % 2
            elif is_pointer(name, text):
                arguments[name] = index if re.search(r"ind|idx|seq|offs|label|target|_ids|^y_", name.lower()) else data
            else:
                arguments[name] = 0.5 if re.search("eps|scale|beta|alpha", name) else [48, 100, 96][at % 3]
        yield arguments


def compiled(path: Path, kernel: ast.FunctionDef, arguments: dict[str, object]) -> bool:
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    target = GPUTarget("cuda", 90, 32)
    backend, context = make_backend(target), ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    options = backend.parse_options({})
    try:
        spec.loader.exec_module(module)
        function = getattr(module, kernel.name)
        constants = {it.name: arguments[it.name] for it in function.params if it.is_constexpr}

        def type_of(parameter: Any) -> object:
            value = arguments[parameter.name]
            by_value = value if isinstance(value, str) else "fp32" if isinstance(value, float) else "i32"
            return "constexpr" if parameter.is_constexpr else parameter.annotation_type or by_value

        source = ASTSource(function, {it.name: type_of(it) for it in function.params}, constants)
        source.make_ir(target, options, backend.get_codegen_implementation(options), backend.get_module_map(), context)
    except (triton.TritonError, NameError, AttributeError, TypeError, ValueError, RuntimeError):
        return False
    return True


def ours(binary: str, path: Path, kernel: str, arguments: dict[str, object]) -> Types:
    def written(value: object) -> str:
        return f"torch.empty(1 << 30, dtype=torch.{TORCH_TYPES[value]})" if isinstance(value, str) else repr(value)

    launch = f"{kernel}[(2, 2, 2)]({', '.join(map(written, arguments.values()))})"
    path.write_text(f"{path.read_text()}\nimport torch\n{launch}\n")
    command = [binary, "values", "--format", "json", "--instance", f"from {path.name}", str(path)]
    found: Types = defaultdict(set)
    for row in map(json.loads, subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()):
        found[row["line"], row["name"]].add(row["layout"])
    return found


def programs(folders: list[str]) -> Iterator[tuple[Path, ast.FunctionDef, str]]:
    """Each kernel, with a text that has it, its file's helpers and its file's constexprs."""
    for path in sorted(path for folder in folders for path in Path(folder).rglob("*.py")):
        body = ast.parse(path.read_text()).body
        functions = [node for node in body if isinstance(node, ast.FunctionDef) and is_jit(node)]
        for function in functions:
            function.decorator_list = [ast.parse("triton.jit", mode="eval").body]
        assignments = [node for node in body if isinstance(node, ast.Assign | ast.AnnAssign)]
        constants = [node for node in assignments if "tl.constexpr(" in ast.unparse(node)]
        kernels = [function for function in functions if "program_id" in ast.unparse(function)]
        for kernel in kernels:
            helpers = [it for it in functions if it not in kernels and f"{it.name}(" in ast.unparse(kernel)]
            yield path, kernel, HEADER + "".join(ast.unparse(node) + "\n" for node in [*constants, *helpers, kernel])


def main() -> None:
    binary, *folders = sys.argv[1:]
    note_assignments()
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for number, (origin, kernel, text) in enumerate(programs(folders)):
            path = Path(scratch, f"kernel_{number}.py")
            path.write_text(text)
            for arguments in guesses(kernel):
                assigned.clear()
                if compiled(path, kernel, arguments):
                    break
            else:
                counts["kernels that Triton refused with the made-up arguments"] += 1
                continue
            found, is_equal = ours(binary, path, kernel.name, arguments), True
            for (line, name), types in assigned.items():
                known = {it for it in found[line, name] if "?" not in it}
                verdict = "equal" if known == types else "not determined" if known < types else "different"
                counts[f"variables {verdict}"] += 1
                if verdict != "equal":
                    is_equal = False
                    print(f"{origin}: {kernel.name}: {text.splitlines()[line - 1].strip()}")
                    print(f"  {name} is {verdict}: {found[line, name]}, not {types}")
            counts["kernels compared"] += 1
            counts["kernels with every variable equal"] += is_equal
    print(*(f"{count} {what}" for what, count in sorted(counts.items())), sep="\n")
    sys.exit(counts["variables different"] > 0)


if __name__ == "__main__":
    main()
