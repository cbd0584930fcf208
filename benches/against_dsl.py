"""Times `stridewise check` against the CuTe DSL's own trace of the same files.

usage: against_dsl.py BINARY [FILE...]
Run it with a Python that has nvidia-cutlass-dsl, on Linux, with GNU time installed. No GPU is needed. The
DSL only traces (`CUTE_DSL_DRYRUN`): it compiles nothing. Both sides are whole processes, as a user runs
them. They take turns, and each figure is a median of CPU time, which other jobs disturb less than wall time.
"""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
FILES = [
    "examples/composition_breaks_its_law.py",
    "examples/row_offset_wraps.py",
    "tests/cases/programs/gemm_sm80_class.py",
]
ROUNDS = 7
CHECKS_A_ROUND = 10
ENVIRONMENT = {**os.environ, "CUTE_DSL_ARCH": "sm_90a", "CUTE_DSL_DRYRUN": "1"}


def seconds(command: list[str], worst_status: int) -> float:
    process = subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if not 0 <= process.returncode <= worst_status:
        raise SystemExit(f"{' '.join(command)}: exit {process.returncode}")
    return usage.ru_utime + usage.ru_stime


def peak_mebibytes(command: list[str]) -> float:
    """A child's peak starts at its parent's size, so a small parent has to start it."""
    with tempfile.NamedTemporaryFile("r") as report:
        subprocess.run(["time", "-f", "%M", "-o", report.name, *command], capture_output=True, check=False)
        return int(report.read().split()[-1]) / 1024


def main() -> None:
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    imports = [seconds([sys.executable, "-c", "import cutlass.cute"], worst_status=0) for _ in range(ROUNDS)]
    print(f"importing the DSL, which is part of each trace: {statistics.median(imports) * 1e3:.0f} ms")
    for path in [Path(name) for name in sys.argv[2:]] or [REPOSITORY / name for name in FILES]:
        check = [sys.argv[1], "check", str(path)]
        traces: list[float] = []
        checks: list[float] = []
        for _ in range(ROUNDS):
            traces.append(seconds([sys.executable, str(path)], worst_status=0))
            checks.extend(seconds(check, worst_status=1) for _ in range(CHECKS_A_ROUND))
        theirs, ours = statistics.median(traces), statistics.median(checks)
        print(
            f"{path.name}: trace {theirs * 1e3:.0f} ms, check {ours * 1e3:.1f} ms, "
            f"{theirs / ours:.0f} times as fast, in {peak_mebibytes(check):.0f} MiB"
        )


if __name__ == "__main__":
    main()
