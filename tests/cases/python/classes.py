# Sizes that reach a layout through classes. Each value is what CuTe DSL 4.9.0 prints.
import enum
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import SimpleNamespace
from typing import ClassVar, NamedTuple

import cutlass
import cutlass.cute as cute


class Order(enum.Enum):
    ROWS = "rows"
    COLUMNS = "columns"

    def modes(self):
        return (1, 0) if self is Order.ROWS else (0, 1)


class Stage(enum.IntEnum):
    ONE = enum.auto()
    TWO = enum.auto()


@dataclass(frozen=True)
class Tile:
    limit: ClassVar[int] = 7
    rows: int
    columns: int = 16
    pads: list = field(default_factory=lambda: [4])

    def __mul__(self, times):
        return replace(self, rows=self.rows * times)


@dataclass
class Plan:
    tile: Tile
    size: int = field(init=False)

    def __post_init__(self):
        self.size = self.tile.rows * self.tile.columns


@dataclass
class Arguments:
    rows: cutlass.Int32
    columns: cutlass.Constexpr[int]


class Pair(NamedTuple):
    first: int
    second: int = 3


class Base:
    threads = 32

    def __init__(self, warps, *, order=Order.ROWS):
        self.warps, self.order = warps, order

    @property
    def count(self):
        return self.warps * self.threads

    @count.setter
    def count(self, value):
        self.warps = value // self.threads

    @classmethod
    def single(cls, **options):
        return cls(1, **options)

    @staticmethod
    def half(n):
        return n // 2

    def shape(self):
        return (self.warps, self.threads)


class Wide(Base):
    threads = 64

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.extra = getattr(self, "missing", 2)

    def shape(self):
        return (*super().shape(), self.extra)

    @cached_property
    def rank(self):
        return len(self.shape())


@cute.jit
def main(given: Arguments):
    wide = Wide.single(order=Order("columns"))
    inherited = cute.make_layout(wide.shape())  # value: (1,64,2):(0,1,64)
    members = cute.make_layout((Base(4).count, Wide.half(10), wide.rank))  # value: (128,5,3):(1,128,640)
    by_rows = cute.make_ordered_layout((2, 8), Base(1).order.modes())  # value: (2,8):(8,1)
    by_columns = cute.make_ordered_layout((2, 8), wide.order.modes())  # value: (2,8):(1,2)
    counted = cute.make_layout((int(Stage.TWO), len(Order), Order["ROWS"].modes()[0]))  # value: (2,2,1):(1,2,0)
    tile = Tile(4) * 2
    fields = cute.make_layout((tile.rows, tile.columns + tile.pads[0], Tile.limit))  # value: (8,20,7):(1,8,160)
    derived = cute.make_layout(Plan(Tile(columns=2, rows=3)).size)  # value: 6:1
    equal = cute.make_layout(2 if cutlass.const_expr(Tile(8) == tile) else 3)  # value: 2:1
    first, second = Pair(5)
    named = cute.make_layout((first, second, Pair(5)._replace(second=9)[1]))  # value: (5,3,9):(1,5,15)
    space = SimpleNamespace(n=3)
    space.n += 1
    spaced = cute.make_layout(space.n)  # value: 4:1
    crossed = cute.make_layout((given.rows, given.columns), stride=(8, 1))  # value: (?,8):(8,1)


cute.compile(main, Arguments(4, 8))
