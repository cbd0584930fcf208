# What the DSL refuses, and what it gets wrong without a word, beside the spellings that work.
import cutlass
import cutlass.cute as cute


@cute.jit
def main(n: cutlass.Int32):
    padded = cute.make_layout((6, 4), stride=(1, 8))
    straddles = cute.logical_divide(padded, 4)  # expect: inadmissible-composition
    by_mode = cute.logical_divide(padded, (4,))  # value: ((4,2),4):((1,4),8)
    lands_well = cute.composition(cute.make_layout((4, 3), stride=(19, 7)), cute.make_layout(3, stride=5))  # expect: toolchain-rejects
    mended = cute.composition(cute.make_layout((8, 8), stride=(2, 32)), cute.make_layout(6, stride=3))  # expect: inadmissible-composition
    too_many = cute.composition(padded, (2, 2, 2))  # expect: shape-mismatch

    holes = cute.logical_divide(cute.make_layout(12), cute.make_layout((2, 2), stride=(1, 3)))  # expect: inadmissible-complement
    overlap = cute.logical_product(cute.make_layout((4, 2), stride=(1, 2)), cute.make_layout(4))  # expect: inadmissible-complement
    crowded = cute.logical_product(cute.make_layout((3, 2), stride=(8, 3)), cute.make_layout(4))  # expect: inadmissible-complement
    pitched = cute.tile_to_shape(cute.make_layout((8, 8), stride=(1, 9)), (16, 8), (0, 1))  # value: ((8,2),(8,1)):((1,72),(9,0))
    backwards = cute.complement(cute.make_layout(4, stride=-1), 8)  # expect: inadmissible-complement

    late_block = cute.logical_product(cute.make_layout(n), cute.make_layout(4))  # expect: toolchain-rejects
    late_tiler = cute.logical_product(cute.make_layout(4), cute.make_layout(n))  # value: (4,?):(1,4)
    late_pitch = cute.left_inverse(cute.make_layout((4, 8), stride=(1, n)))  # expect: toolchain-rejects
    shared = cute.left_inverse(cute.make_layout((4, 2), stride=(1, 2)))  # expect: inadmissible-inverse
    broadcast = cute.left_inverse(cute.make_layout((4, 2), stride=(0, 1)))  # value: 2:4

    too_wide = cute.tile_to_shape(cute.make_layout((8, 64), stride=(64, 1)), (16, 32), (0, 1))  # expect: shape-mismatch
    rounded = cute.tile_to_shape(cute.make_layout((8, 64), stride=(64, 1)), (n, 128), (1, 0))  # value: ((8,?),(64,2)):((64,1024),(1,512))
    odd_rows = cute.recast_layout(32, 16, cute.make_layout((15, 4)))  # expect: shape-mismatch
    words = cute.recast_layout(32, 16, cute.make_layout((16, 4)))  # value: (8,4):(1,8)


cute.compile(main, cutlass.Int32(16))
