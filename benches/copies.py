"""Times stridewise's generated copies on a GPU, beside a plain copy and autotuned torch.compile.

    python3 benches/copies.py target/release/stridewise

The six named cases need PyTorch with CUDA; `--no-torch` leaves it out. The exit status is 1 if a
copy is wrong.
"""

from __future__ import annotations

import argparse
import importlib
import json
import math
import os
import random
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from typing import Any

TYPES = {1: "u8", 2: "bf16", 4: "f32", 8: "f64", 16: "u128"}
LEAST_BYTES = 256 << 20
REPEATS = 50


@dataclass(frozen=True)
class Permutation:
    """`x.permute(order).contiguous()` of a row-major `x`."""

    element_bytes: int
    shape: tuple[int, ...]
    order: tuple[int, ...]

    def __str__(self) -> str:
        return f"{TYPES[self.element_bytes]} {spelt(self.shape)} to {spelt(self.order)}"

    def layout(self, slowest_first: tuple[int, ...]) -> str:
        strides = [0] * len(self.shape)
        for place, axis in enumerate(slowest_first):
            strides[axis] = math.prod(self.shape[later] for later in slowest_first[place + 1 :])
        return f"{spelt(self.shape)}:{spelt(tuple(strides))}"

    def arguments(self) -> list[str]:
        source = self.layout(tuple(range(len(self.shape))))
        return ["--dtype", TYPES[self.element_bytes], source, self.layout(self.order)]


NAMED = (
    Permutation(4, (16384, 16384), (1, 0)),
    Permutation(2, (16384, 16384), (1, 0)),
    Permutation(2, (256, 256, 56, 56), (0, 2, 3, 1)),
    Permutation(2, (32, 4096, 32, 128), (0, 2, 1, 3)),
    Permutation(4, (8191, 8193), (1, 0)),
    Permutation(4, (64, 64, 64, 64, 16), (4, 3, 2, 1, 0)),
)


def spelt(numbers: tuple[int, ...]) -> str:
    return "(" + ",".join(map(str, numbers)) + ")"


def random_permutations(seed: int, count: int) -> list[Permutation]:
    """Ranks 2 to 6 and the five element sizes in turn, with extents of any parity."""
    rng = random.Random(seed)
    cases = []
    for number in range(count):
        element_bytes, rank = 1 << number % 5, 2 + (number + number // 5) % 5
        elements = LEAST_BYTES // element_bytes
        shares = [rng.uniform(0.5, 1.5) for _ in range(rank)]
        shape = tuple(math.ceil(elements ** (share / sum(shares))) for share in shares)
        order = list(range(rank))
        while order == sorted(order):
            rng.shuffle(order)
        cases.append(Permutation(element_bytes, shape, tuple(order)))
    return cases


def bench(binary: str, case: Permutation) -> dict[str, Any]:
    """One first run, with nothing compiled or tuned before it."""
    command = [binary, "bench", "--device", "gpu", "--format", "json", *case.arguments()]
    with tempfile.TemporaryDirectory() as cache:
        started = time.perf_counter()
        environment = {**os.environ, "XDG_CACHE_HOME": cache}
        done = subprocess.run(command, check=False, stdout=subprocess.PIPE, env=environment)
        seconds = time.perf_counter() - started
    if done.returncode != 0:
        raise SystemExit(f"{case}: stridewise exited with {done.returncode}")
    return {**json.loads(done.stdout), "seconds": seconds}


def torch_gbps(case: Permutation) -> float:
    torch = importlib.import_module("torch")
    dtype = {2: torch.bfloat16, 4: torch.float32}[case.element_bytes]
    data = torch.randn(case.shape, dtype=dtype, device="cuda")
    torch.compiler.reset()
    kernel = torch.compile(
        lambda x: x.permute(case.order).contiguous(), mode="max-autotune-no-cudagraphs", dynamic=False
    )
    spans = []
    for _ in range(REPEATS + 10):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        kernel(data)
        end.record()
        spans.append((start, end))
    torch.cuda.synchronize()
    milliseconds = statistics.median(start.elapsed_time(end) for start, end in spans[-REPEATS:])
    return float(2 * data.nbytes / milliseconds / 1e6)


def row(case: Permutation, found: dict[str, Any]) -> str:
    return (
        f"{case!s:<48}{found['gbps']:>6.0f}{found['copy_gbps']:>6.0f}"
        f"{found['gbps'] / found['copy_gbps']:>7.1%}{found['naive_gbps']:>6.0f}{found['seconds']:>6.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", help="a stridewise with the gpu feature")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--random", type=int, default=30, help="how many random permutations")
    parser.add_argument("--no-torch", action="store_true")
    args = parser.parse_args()

    print(f"{'case':<48}{'GB/s':>6}{'copy':>6}{'share':>7}{'naive':>6}{'s':>6}{'torch':>7}{'ratio':>7}")
    ratios = []
    for case in NAMED:
        found = bench(args.binary, case)
        peer = ""
        if not args.no_torch:
            theirs = torch_gbps(case)
            ratios.append(found["gbps"] / theirs)
            peer = f"{theirs:>7.0f}{ratios[-1]:>7.3f}"
        print(row(case, found) + peer, flush=True)
    if ratios:
        print(f"geometric mean against torch.compile: {statistics.geometric_mean(ratios):.3f}")

    shares = []
    for case in random_permutations(args.seed, args.random):
        found = bench(args.binary, case)
        shares.append(found["gbps"] / found["copy_gbps"])
        print(row(case, found), flush=True)
    if shares:
        print(f"share of the plain copy: median {statistics.median(shares):.1%}, least {min(shares):.1%}")
    print(f"card: {found['card']}")


if __name__ == "__main__":
    main()
