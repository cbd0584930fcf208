"""What the two recorders share: random layouts, and the statements of a case."""

from __future__ import annotations

import random
from dataclasses import dataclass, field

Extent = int | str
Flat = tuple[tuple[Extent, ...], tuple[Extent, ...]]


@dataclass
class Case:
    """Assignments in order. The layout of each one marked `shown` is recorded."""

    statements: list[tuple[str, str, bool]] = field(default_factory=list)

    def let(self, name: str, value: str) -> None:
        self.statements.append((name, value, False))

    def show(self, name: str, value: str) -> None:
        self.statements.append((name, value, True))


def compact(shape: tuple[int, int], row_major: bool) -> Flat:
    return shape, (shape[1], 1) if row_major else (1, shape[0])


def matrix(rng: random.Random, rows: int, columns: int, row_major: bool, run_time: bool) -> Flat:
    """A matrix that may be padded or staged and, if `run_time`, may depend on `n` and `ld`."""
    pitch: Extent = (columns if row_major else rows) + rng.choice([0, 0, 8])
    shape: list[Extent] = [rows, columns]
    if run_time and rng.random() < 0.6:
        pitch = "ld"
        if rng.random() < 0.4:
            shape[rng.randrange(2)] = "n"
    stride: list[Extent] = [pitch, 1] if row_major else [1, pitch]
    if rng.random() < 0.4:
        stages: list[Extent] = [2, 3, "n"] if run_time else [2, 3]
        shape.append(rng.choice(stages))
        stride.append(1 << 17)
    return tuple(shape), tuple(stride)
