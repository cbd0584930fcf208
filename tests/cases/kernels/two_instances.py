# One kernel with two instances, for the editors' lenses.
import cutlass
import cutlass.cute as cute


@cute.kernel
def tiled(rows: cutlass.Constexpr):
    tile = cute.make_layout((rows, 8))


@cute.jit
def main():
    tiled(16).launch(grid=[1, 1, 1], block=[32, 1, 1])
    tiled(64).launch(grid=[1, 1, 1], block=[32, 1, 1])


cute.compile(main)
