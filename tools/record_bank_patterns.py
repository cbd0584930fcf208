#!/usr/bin/env python3
"""Measures random shared-memory access patterns with the bank timing kernel and with ncu.

usage: record_bank_patterns.py SEED COUNT > core/tests/data/bank_patterns.jsonl
Needs an sm_90 GPU, CuPy and Nsight Compute.
"""

from __future__ import annotations

import csv
import importlib
import json
import random
import subprocess
import sys
from pathlib import Path

KERNEL = Path(__file__).resolve().parent.parent / "core/src/hardware/bank_timing.cu"
METRIC = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"
OPERATIONS = ["load", "store", "ldmatrix", "stmatrix"]
ROOM = 40 * 1024
Pattern = tuple[str, int, list[int]]


def slots(rng: random.Random, size: int) -> list[int]:
    """For each lane, which `size`-byte slot it touches."""
    kind = rng.randrange(6)
    if kind == 0:
        stride = rng.choice([0, 1, 2, 3, 4, 5, 8, 9, 12, 16, 17, 24, 32, 33, 64])
        return [lane * stride for lane in range(32)]
    if kind == 1:
        pool = [rng.randrange(rng.choice([16, 64, 512])) for _ in range(rng.choice([2, 4, 8, 32]))]
        return [rng.choice(pool) for _ in range(32)]
    # A layout over the five bits of the lane; a zero stride makes lanes share.
    strides = [rng.choice([0, 0, 1, 2, 4, 8, 16, 32, 64, 9, 33]) for _ in range(5)]
    made = [sum(s for bit, s in enumerate(strides) if lane >> bit & 1) for lane in range(32)]
    if kind == 2:
        bits, shift = rng.randint(1, 3), rng.randint(3, 5)
        return [x ^ (x >> shift & (1 << bits) - 1) for x in made]
    if kind == 3:
        # Lanes share in pairs, but differently in each part of the warp.
        part = rng.choice([4, 8, 16])
        masks = [rng.choice([1, 2, 1, 2, 3, 0]) for _ in range(32 // part)]
        step = rng.choice([1, 1, 2, 128 // size])
        return [min(lane, lane ^ masks[lane // part]) * step for lane in range(32)]
    return made


def pattern(rng: random.Random) -> Pattern:
    operation = rng.choices(OPERATIONS, [5, 3, 2, 1])[0]
    matrix = operation.endswith("matrix")
    width = rng.choice([1, 2, 4] if matrix else [1, 2, 4, 4, 8, 8, 8, 16, 16, 16])
    size = 16 if matrix else width
    first = rng.choice([0, 0, rng.randrange(32)])
    lanes = [(first + slot) * size % ROOM for slot in slots(rng, size)]
    if not matrix and rng.random() < 0.25:
        active = rng.choice([1, 0xFF, 0xFFFF, 0xFF00FF, 0x55555555, 0x33333333, rng.getrandbits(32) | 1])
        lanes = [at if active >> lane & 1 else -1 for lane, at in enumerate(lanes)]
    return operation, width, lanes


def launch(patterns: list[Pattern]) -> list[tuple[int, int]]:
    """The cycles and the warp instructions of each pattern."""
    cupy = importlib.import_module("cupy")
    kernels = {
        (operation, width): cupy.RawKernel(
            f"#define OPERATION {OPERATIONS.index(operation)}\n#define WIDTH {width}\n{KERNEL.read_text()}",
            "bank_timing",
        )
        for operation, width in {p[:2] for p in patterns}
    }
    out = cupy.empty(2, dtype="int64")
    results = []
    for operation, width, lanes in patterns:
        kernels[operation, width]((1,), (1024,), (cupy.array([*lanes, 0], dtype="int64"), out))
        cycles, instructions = out.get().tolist()
        results.append((cycles, instructions))
    return results


def main() -> None:
    rng = random.Random(int(sys.argv[1]))
    patterns = [pattern(rng) for _ in range(int(sys.argv[2]))]
    timed = launch(patterns)
    if sys.argv[3:] == ["--profiled"]:
        return
    ncu = ["ncu", "--clock-control", "none", "--cache-control", "none", "--csv", "-k", "bank_timing"]
    command = [*ncu, "--metrics", METRIC, sys.executable, *sys.argv, "--profiled"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    counts = [float(row[-1].replace(",", "")) for row in csv.reader(report.splitlines()) if METRIC in row]
    for (operation, width, lanes), (cycles, issued), count in zip(patterns, timed, counts, strict=True):
        row = {"op": operation, "width": width, "lanes": lanes}
        row |= {"ncu": round(count / issued, 2), "cycles": round(cycles / issued, 2)}
        print(json.dumps(row, separators=(",", ":")))


if __name__ == "__main__":
    main()
