"""Takes every third element of a strided 4x4 tile.

The DSL compiles this and returns (2,10):(9,5), which visits other elements than those asked for:
a step of 3 does not divide the 4 rows, so no layout can describe them.
"""

import cutlass.cute as cute


@cute.jit
def main():
    tile = cute.make_layout((4, 4), stride=(3, 5))
    every_third = cute.make_layout(20, stride=3)
    picked = cute.composition(tile, every_third)
    print(picked)


if __name__ == "__main__":
    cute.compile(main)
