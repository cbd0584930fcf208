"""Times `stridewise check` on a CuTe C++ file against `g++ -fsyntax-only` on the same file.

usage: against_gxx.py BINARY FILE INCLUDE_DIR...

The include folders are CUTLASS's and CUDA's. Each time is that of a whole process, and the two programs
take turns, so that a busy machine slows both alike.
"""

import statistics
import subprocess
import sys
import time

ROUNDS = 5
CHECKS_PER_ROUND = 10


def seconds(command: list[str], statuses: tuple[int, ...]) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    elapsed = time.perf_counter() - start
    if done.returncode not in statuses:
        raise SystemExit(f"{command[0]} failed:\n{done.stderr[-2000:]}")
    return elapsed


def main() -> None:
    if len(sys.argv) < 4:
        raise SystemExit(__doc__)
    binary, path, *folders = sys.argv[1:]
    compiler = ["g++", "-std=c++17", "-fsyntax-only", *(f"-I{folder}" for folder in folders), path]
    theirs: list[float] = []
    ours: list[float] = []
    for _ in range(ROUNDS):
        theirs.append(seconds(compiler, (0,)))
        ours.extend(seconds([binary, "check", path], (0, 1)) for _ in range(CHECKS_PER_ROUND))
    slow, fast = statistics.median(theirs), statistics.median(ours)
    print(f"g++ -fsyntax-only  {slow * 1000:8.1f} ms")
    print(f"stridewise check   {fast * 1000:8.1f} ms")
    print(f"ratio              {slow / fast:8.0f}")


if __name__ == "__main__":
    main()
