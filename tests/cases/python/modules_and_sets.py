# Host code that makes its records as it runs, and keeps its options in sets and sorted lists.
import collections
from typing import NamedTuple

import cutlass.cute as cute

Tile = NamedTuple("Tile", [("rows", int), ("columns", int)])
Tile.__new__.__defaults__ = (64,)
Block = collections.namedtuple("Block", "warps lanes", defaults=(32,))

tile = cute.make_layout(tuple(Tile(8)))  # value: (8,64):(1,8)
block = cute.make_layout(Block._make([4, 16])._asdict()["lanes"] * Block(2).lanes)  # value: 512:1

first = cute.make_layout(sorted([("n", 2, Tile), ("m", 3, Block)])[0][1])  # value: 3:1
same = cute.make_layout(4 if {1, 2} == {2, 1} else 8)  # value: 4:1
sizes = {16, 32, 64} - {32} | {128}
sizes.discard(16)
kept = cute.make_layout(tuple(sorted(sizes)))  # value: (64,128):(1,64)
merged = cute.make_layout(({"m": 2} | {"m": 6})["m"])  # value: 6:1
