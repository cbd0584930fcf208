"""Records what CuTe C++ answers to random calls, one JSON object a line. It needs g++ and no GPU.

usage: python record_cpp.py SEED COUNT INCLUDE_FOLDER... > core/tests/data/algebra_cpp.jsonl
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from cases import Call, Spelling, calls, worksheet

TENSOR = "make_tensor(static_cast<half_t*>(nullptr), {})"
SWIZZLED = "composition(Swizzle<{raw[0]}, {raw[1]}, {raw[2]}>{{}}, {3})"
SPECIAL = {
    "local_tile": f"local_tile({TENSOR.format('{0}')}, {{1}}, {{2}}).layout()",
    "local_partition": f"local_partition({TENSOR.format('{0}')}, {{1}}, {{2}}).layout()",
    "slice_swizzled": f"{TENSOR.format(SWIZZLED)}({{4}}).layout()",
    "recast_layout": "recast_layout<uint_bit_t<{raw[1]}>, uint_bit_t<{raw[0]}>>({2})",
}
CPP = Spelling("_", "Int<{}>{{}}", "runtime({})", "make_tuple({})", "make_layout({}, {})", SPECIAL)

# Each call runs in a child process, since a run-time stride of 0 can divide by zero.
PRELUDE = """#include <cute/tensor.hpp>
#include <sys/wait.h>
#include <unistd.h>
using namespace cute;
int runtime(int value) { return value; }
#define CASE(n, ...) if (!fork()) { printf("%d ", n); print(__VA_ARGS__); puts(""); exit(0); } wait(0);
int main() {
"""
BATCH = 60


def answers(batch: list[Call], includes: list[str], folder: Path) -> dict[int, str | None]:
    """A call that does not compile is `None`. One that crashes when it runs is left out."""
    source, binary = folder / "calls.cpp", folder / "calls"
    refused: set[int] = set()
    while True:
        lines = ["" if at in refused else f"CASE({at}, {CPP(call)})" for at, call in enumerate(batch)]
        source.write_text(PRELUDE + "\n".join(lines) + "\n}\n")
        flags = ["-std=c++17", "-DNDEBUG", "-w", "-ftemplate-backtrace-limit=0", *(f"-I{path}" for path in includes)]
        built = subprocess.run(["g++", *flags, source, "-o", binary], capture_output=True, text=True, check=False)
        if built.returncode == 0:
            break
        blamed = {int(line) - PRELUDE.count("\n") - 1 for line in re.findall(r"calls\.cpp:(\d+):", built.stderr)}
        blamed = {at for at in blamed if at >= 0} - refused
        if not blamed:
            raise SystemExit(built.stderr[-2000:])
        refused |= blamed
    printed = subprocess.run([binary], capture_output=True, text=True, check=True).stdout
    # A swizzle's offset is printed with its static and run-time bits before its value.
    printed = re.sub(r"M_\d+\|\(\d+&\d+\)=", "", printed)
    found = {int(number): text for number, text in (line.split(" ", 1) for line in printed.splitlines())}
    return {**found, **dict.fromkeys(refused)}


def main() -> None:
    everything = calls(int(sys.argv[1]), int(sys.argv[2]))
    with tempfile.TemporaryDirectory() as folder:
        for start in range(0, len(everything), BATCH):
            batch = everything[start : start + BATCH]
            for at, answer in sorted(answers(batch, sys.argv[3:], Path(folder)).items()):
                print(json.dumps({"expr": worksheet("i32({})")(batch[at]), "answer": answer}), flush=True)


if __name__ == "__main__":
    main()
