#!/usr/bin/env python3
"""Times `stridewise check` beside the CuTe DSL's own trace of the same file, which needs no GPU.

usage: trace_speed.py BINARY [FILE]
Run it with a Python that has nvidia-cutlass-dsl. Times are medians of CPU time, in turns.
"""

from __future__ import annotations

import os
import resource
import statistics
import subprocess
import sys
from pathlib import Path

DEFAULT = Path(__file__).resolve().parent.parent / "tests/cases/programs/gemm_sm80_class.py"
ROUNDS = 7
CHECKS_PER_ROUND = 20
# Prints the time that the file takes once the DSL has been imported.
TRACE = """
import runpy, sys, time
import cutlass.cute, cutlass.utils
start = time.process_time()
runpy.run_path(sys.argv[1], run_name="__main__")
print(time.process_time() - start)
"""


def timed(command: list[str], repeats: int = 1) -> tuple[float, str]:
    """The CPU seconds of one run of `command`, and what it printed."""
    environment = os.environ | {"CUTE_DSL_ARCH": "sm_80", "CUTE_DSL_DRYRUN": "1"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    runs = [
        subprocess.run(command, env=environment, capture_output=True, text=True, check=True) for _ in range(repeats)
    ]
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / repeats, runs[-1].stdout


def main() -> None:
    binary, path = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else str(DEFAULT)
    rounds = []
    for _ in range(ROUNDS):
        whole, printed = timed([sys.executable, "-W", "ignore", "-c", TRACE, path])
        rounds.append((timed([binary, "check", path], CHECKS_PER_ROUND)[0], whole, float(printed.split()[-1])))
    check, whole, trace = (statistics.median(column) for column in zip(*rounds, strict=True))
    print(f"stridewise check, whole process {1000 * check:8.1f} ms")
    print(f"DSL trace, whole process        {1000 * whole:8.1f} ms  {whole / check:6.0f} times as long")
    print(f"DSL trace, without its imports  {1000 * trace:8.1f} ms  {trace / check:6.0f} times as long")


if __name__ == "__main__":
    main()
