"""Runs each program of programs.txt with gfortran, and records what it prints and where it goes wrong.

usage: record.py [GFORTRAN] > tests/data/gfortran.jsonl

A program shows a value with `print *, INTEGER`, on a line of its own that runs at most once.
Bounds checks and the sanitizers for addresses and signed overflow find the faults.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

FLAGS = [
    "-g",
    "-w",
    "-std=legacy",
    "-fcheck=bounds",
    "-fsanitize=address,signed-integer-overflow",
    "-fno-sanitize-recover=all",
]
SHOW = "print *, "


def run(compiler: str, name: str, text: str) -> dict[str, object]:
    numbered = [line.replace(SHOW, f"{SHOW}'line', {number}, ") for number, line in enumerate(text.splitlines(), 1)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "input.f90").write_text("\n".join(numbered) + "\n")
        subprocess.run([compiler, *FLAGS, "input.f90", "-o", "program"], cwd=folder, check=True)
        settings = {"ASAN_OPTIONS": "detect_leaks=0"}
        done = subprocess.run(["./program"], cwd=folder, capture_output=True, text=True, env=settings, check=False)
    values = re.findall(r"^ line +(\d+) +(-?\d+)$", done.stdout, re.MULTILINE)
    if len(dict(values)) < len(values):
        raise SystemExit(f"{name}: a line prints twice")
    place = re.search(r"At line (\d+)|input\.f90:(\d+)", done.stderr)
    if done.returncode != 0 and not place:
        raise SystemExit(f"{name}: {done.stderr}")
    fault = int(place[1] or place[2]) if place else None
    return {"name": name, "text": text, "values": {line: int(value) for line, value in values}, "fault": fault}


def main() -> None:
    compiler = sys.argv[1] if len(sys.argv) > 1 else "gfortran"
    print(subprocess.check_output([compiler, "--version"], text=True).splitlines()[0], file=sys.stderr)
    programs = re.split(r"^== ", Path(__file__).with_name("programs.txt").read_text(), flags=re.MULTILINE)
    for program in programs[1:]:
        name, text = program.split("\n", 1)
        print(json.dumps(run(compiler, name, text)), flush=True)


if __name__ == "__main__":
    main()
