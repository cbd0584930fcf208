"""Random calls of the layout algebra with run-time entries, spelt for a worksheet and for each toolchain."""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Union


@dataclass(frozen=True)
class Runtime:
    """An integer that the toolchain does not see at compile time."""

    value: int


@dataclass(frozen=True)
class Layout:
    shape: Term
    stride: Term


@dataclass(frozen=True)
class Call:
    name: str
    arguments: tuple[Term, ...]


Term = Union[None, int, Runtime, Layout, Call, tuple["Term", ...]]  # noqa: UP007  (evaluated, and recursive)
Modes = list[tuple[int, int]]


class Maker:
    """Draws the operands of one call."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.runtime_share = rng.choice([0.0, 0.15, 0.15, 0.4])

    def entry(self, value: int) -> Term:
        return Runtime(value) if value and self.rng.random() < self.runtime_share else value

    def modes(self, count: int, extents: list[int], gaps: list[int]) -> Modes:
        """Modes that do not overlap, in a random order."""
        modes, stride = [], 1
        for _ in range(count):
            extent = self.rng.choice(extents)
            stride *= self.rng.choice(gaps)
            modes.append((extent, stride))
            stride *= extent
        if self.rng.random() < 0.6:
            self.rng.shuffle(modes)
        if self.rng.random() < 0.15:
            at = self.rng.randrange(count)
            modes[at] = (modes[at][0], self.rng.choice([0, 0, modes[at][1] + 1]))
        return modes

    def nest(self, modes: Modes, rank: int) -> Layout:
        shape = [self.entry(extent) for extent, _ in modes]
        stride = [self.entry(stride) for _, stride in modes]
        if len(modes) == 1 and self.rng.random() < 0.8:
            return Layout(shape[0], stride[0])
        while len(shape) > rank:
            at = self.rng.randrange(len(shape) - 1)
            for side in (shape, stride):
                side[at : at + 2] = [tuple(side[at : at + 2])]
        return Layout(tuple(shape), tuple(stride))

    def layout(self, rank: int = 0) -> Layout:
        rank = rank or self.rng.choice([1, 2, 2, 3])
        count = rank + self.rng.choice([0, 0, 1])
        return self.nest(self.modes(count, [1, 2, 4, 4, 6, 8, 8, 16], [1, 1, 1, 2, 3]), rank)

    def small(self, rank: int = 0) -> Layout:
        rank = rank or self.rng.choice([1, 1, 2])
        return self.nest(self.modes(rank, [1, 2, 2, 3, 4, 4], [1, 1, 1, 2]), rank)

    def extent(self) -> Term:
        return self.entry(self.rng.choice([1, 2, 2, 3, 4, 4, 8]))

    def tiler(self, rank: int) -> Term:
        if self.rng.random() < 0.35:
            return self.small()
        count = self.rng.randint(1, rank)
        return tuple(self.small() if self.rng.random() < 0.3 else self.extent() for _ in range(count))

    def tiled(self, name: str) -> Call:
        rank = self.rng.choice([1, 2, 2, 3])
        return Call(name, (self.layout(rank), self.tiler(rank)))

    def product(self, name: str) -> Call:
        return Call(name, (self.small(), self.small()))

    def unary(self, name: str) -> Call:
        return Call(name, (self.layout(),))

    def binary(self, name: str) -> Call:
        return Call(name, (self.layout(), self.layout()))

    def complement(self, name: str) -> Call:
        return Call(name, (self.small(), self.entry(self.rng.choice([4, 16, 24, 96]))))

    def tile_to_shape(self, name: str) -> Call:
        rank = self.rng.choice([2, 3])
        shape = tuple(self.entry(self.rng.choice([12, 12, 24, 6])) for _ in range(rank))
        return Call(name, (self.small(), shape, tuple(self.rng.sample(range(rank), rank))))

    def recast(self, name: str) -> Call:
        return Call(name, (*self.rng.sample([8, 16, 32, 64], 2), self.layout()))

    def local_tile(self, name: str) -> Call:
        rank = self.rng.choice([1, 2, 2, 3])
        tiler = tuple(self.extent() for _ in range(rank))
        coord = tuple(self.rng.choice([None, 0, Runtime(1)]) for _ in range(rank))
        return Call(name, (self.layout(rank), tiler, coord))

    def local_partition(self, name: str) -> Call:
        rank = self.rng.choice([1, 2, 2])
        threads = Maker(self.rng)
        threads.runtime_share = 0
        extents = tuple(self.rng.choice([2, 4]) for _ in range(rank))
        layout = threads.nest([(extent, 4**at) for at, extent in enumerate(extents)], rank)
        return Call(name, (self.layout(self.rng.randint(rank, 3)), layout, Runtime(1)))

    def slice_swizzled(self, name: str) -> Call:
        rank = self.rng.choice([2, 3, 3, 4])
        self.runtime_share = 0
        layout = self.nest(self.modes(rank, [2, 2, 4, 4, 8, 8, 8, 3], [1, 1, 1, 2]), rank)
        bits = self.rng.randint(1, 3)
        swizzle = (bits, self.rng.randint(0, 3), self.rng.choice([bits, 3, 4, -3]))
        coord = [None, Runtime(1)] + [self.rng.choice([None, 1, Runtime(1)]) for _ in range(rank - 2)]
        self.rng.shuffle(coord)
        return Call(name, (*swizzle, layout, tuple(coord)))


OPERATIONS: list[tuple[Callable[[Maker, str], Call], str]] = [
    (Maker.tiled, "composition composition composition logical_divide logical_divide"),
    (Maker.tiled, "zipped_divide tiled_divide flat_divide logical_product"),
    (Maker.product, "zipped_product tiled_product flat_product blocked_product raked_product"),
    (Maker.unary, "coalesce filter right_inverse left_inverse nullspace make_layout_like make_fragment_like"),
    (Maker.binary, "max_common_layout"),
    (Maker.complement, "complement"),
    (Maker.tile_to_shape, "tile_to_shape"),
    (Maker.recast, "recast_layout"),
    (Maker.local_tile, "local_tile"),
    (Maker.local_partition, "local_partition"),
    (Maker.slice_swizzled, "slice_swizzled slice_swizzled slice_swizzled"),
]


def calls(seed: int, count: int) -> list[Call]:
    rng = random.Random(seed)
    makers = [(make, name) for make, names in OPERATIONS for name in names.split()]
    return [make(Maker(rng), name) for make, name in (makers[at % len(makers)] for at in range(count))]


@dataclass(frozen=True)
class Spelling:
    """Format strings for each kind of term, and for the calls that are not simply `name(arguments)`."""

    keep: str
    static: str
    runtime: str
    items: str
    layout: str
    special: dict[str, str]

    def __call__(self, term: Term) -> str:
        if term is None:
            return self.keep
        if isinstance(term, int):
            return self.static.format(term)
        if isinstance(term, Runtime):
            return self.runtime.format(term.value)
        if isinstance(term, tuple):
            comma = "," if len(term) == 1 and self.items == "({})" else ""
            return self.items.format(",".join(map(self, term)) + comma)
        if isinstance(term, Layout):
            return self.layout.format(self(term.shape), self(term.stride))
        arguments = [self(argument) for argument in term.arguments]
        if term.name in self.special:
            return self.special[term.name].format(*arguments, raw=term.arguments)
        return f"{term.name}({', '.join(arguments)})"


def worksheet(runtime: str) -> Spelling:
    special = {
        "local_tile": "local_tile(tensor(f16, {0}), {1}, {2}).layout",
        "local_partition": "local_partition(tensor(f16, {0}), {1}, {2}).layout",
        "slice_swizzled": "slice_(tensor(f16, Sw<{0},{1},{2}> o 0 o {3}), {4}).layout",
    }
    return Spelling("_", "{}", runtime, "({})", "{}:{}", special)
