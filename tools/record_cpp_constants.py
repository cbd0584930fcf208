#!/usr/bin/env python3
"""Makes random integer constant expressions, and records the value and the type that g++ gives each.

usage: record_cpp_constants.py SEED COUNT > core/tests/data/cpp_constants.jsonl
An expression that the compiler refuses, such as one that overflows a signed type, is left out.
`{0}`, `{1}`, ... in an expression stand for its `operands`, so that a test can also put them in variables.
"""

from __future__ import annotations

import json
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

TYPES = [
    "bool", "char", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long",
    "unsigned long", "long long", "int8_t", "uint8_t", "int16_t", "uint16_t", "uint32_t", "int64_t", "size_t",
]  # fmt: skip
OPERATORS = ["+", "-", "*", "/", "%", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||"]
EDGES = [0, 1, 2, 3, 7, 100, 127, 128, 130, 255, 256, 32767, 40000, 65535, 65536, 2**31 - 1, 2**31, 2**32 - 1]
COMPILER = ["g++", "-std=c++17", "-w"]
HEAD = "#include <cstdint>\n#include <cstdio>\n#include <type_traits>\n"
Expression = tuple[str, list[str]]


def literal(rng: random.Random) -> str:
    if rng.random() < 0.08:
        return rng.choice(["true", "false", "'a'", r"'\xff'", r"'\200'", "sizeof(int)"])
    value = rng.choice([rng.choice(EDGES), rng.choice(EDGES), rng.randrange(10), rng.getrandbits(63)])
    return rng.choice([str(value), hex(value)]) + rng.choice(["", "", "", "u", "u", "l", "ul", "ULL"])


def tree(rng: random.Random, depth: int, operands: list[str]) -> str:
    def part() -> str:
        return tree(rng, depth - rng.randint(1, 2), operands)

    if depth <= 0:
        operands.append(literal(rng))
        return f"{{{len(operands) - 1}}}"
    kind = rng.random()
    if kind < 0.2:
        ty = rng.choice(TYPES)
        forms = [f"(({ty})%s)", f"static_cast<{ty}>(%s)"] + ([] if " " in ty else [f"{ty}(%s)"])
        return rng.choice(forms) % part()
    if kind < 0.35:
        return f"({rng.choice('---~~!+')}{part()})"
    if kind < 0.43:
        return f"({part()} ? {part()} : {part()})"
    if kind < 0.53:
        return f"({part()} {rng.choice(['<<', '>>'])} {rng.choice([1, 4, 8, 24, 31, 33])}{rng.choice(['', 'ul'])})"
    return f"({part()} {rng.choice(OPERATORS[:5] * 2 + OPERATORS)} {part()})"


def expression(rng: random.Random) -> Expression:
    operands: list[str] = []
    return tree(rng, rng.randint(1, 4), operands), operands


def declarations(expressions: list[Expression]) -> str:
    return "".join(f"constexpr auto v{n} = {text.format(*parts)};\n" for n, (text, parts) in enumerate(expressions))


def accepted(expressions: list[Expression]) -> list[Expression]:
    source = "#include <cstdint>\n#include <cstddef>\n#line 1\n" + declarations(expressions)
    command = [*COMPILER, "-fsyntax-only", "-xc++", "-"]
    errors = subprocess.run(command, input=source, capture_output=True, text=True, check=False).stderr
    refused = {int(line) - 1 for line in re.findall(r"<stdin>:(\d+):\d+: error", errors)}
    return [own for n, own in enumerate(expressions) if n not in refused]


def answers(expressions: list[Expression]) -> list[str]:
    """For each, its bits as a 64-bit number, its size, and whether it is signed."""
    show = """template <class T> void show(T v) {
        printf("%llu %zu %d\\n", (unsigned long long)v, sizeof v, std::is_signed_v<T>); }\n"""
    calls = "".join(f"show(v{n});\n" for n in range(len(expressions)))
    source = f"{HEAD}{show}{declarations(expressions)}int main() {{\n{calls}}}\n"
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "constants"
        subprocess.run([*COMPILER, "-xc++", "-", "-o", program], input=source, text=True, check=True)
        return subprocess.run([program], capture_output=True, text=True, check=True).stdout.splitlines()


def main() -> None:
    rng, count = random.Random(int(sys.argv[1])), int(sys.argv[2])
    expressions = accepted([expression(rng) for _ in range(2 * count)])[:count]
    for (text, operands), answer in zip(expressions, answers(expressions), strict=True):
        bits, size, is_signed = map(int, answer.split())
        value = bits - 2**64 if is_signed and bits >= 2**63 else bits
        row = {"expression": text, "operands": operands, "value": str(value), "bytes": size, "signed": bool(is_signed)}
        print(json.dumps(row))


if __name__ == "__main__":
    main()
