# The DSL's ways to name modes, and its functions on tuples.
import cutlass
import cutlass.cute as cute


@cute.jit
def main(n: cutlass.Int32):
    base = cute.make_layout((4, (2, 8), 3))
    picked = cute.select(base, mode=[2, 0])  # value: (3,4):(64,1)
    inner = cute.get(base, mode=[1, 1])  # value: 8:8
    last = base[2]  # value: 3:64
    grouped = cute.group_modes(base, 0, -1)  # value: ((4,(2,8)),3):((1,(4,8)),64)
    flat = cute.flatten(base)  # value: (4,2,8,3):(1,4,8,64)
    merged = cute.coalesce(base, target_profile=(1, 1, 1))  # value: (4,16,3):(1,4,64)
    ones = cute.append_ones(base, up_to_rank=4)  # value: (4,(2,8),3,1):(1,(4,8),64,0)
    front = cute.prepend(base, cute.make_layout(2, stride=0))  # value: (2,4,(2,8),3):(0,1,(4,8),64)
    diced = cute.dice(base, (1, None, 1))  # value: (4,3):(1,64)
    row = cute.slice_(base, (None, (0, None), 1))  # value: (4,8):(1,8)
    sized = cute.make_layout((cute.size(base, mode=[1]), cute.rank(base), cute.depth(base), cute.cosize(base)))  # value: (16,3,2,192):(1,16,48,96)
    each = cute.make_layout(cute.product_each(base.shape))  # value: (4,16,3):(1,4,64)
    tiles = cute.make_layout(cute.ceil_div((n, 100), (8, 32)))  # value: (?,4):(1,?)
    rounded = cute.make_layout(cute.round_up((5, 9), (4,)))  # value: (8,9):(1,8)
    place = cute.make_layout(cute.idx2crd(29, (4, 4, 2)))  # value: (1,3,1):(0,1,0)
    like = cute.make_layout(cute.repeat_like(2, base.shape))  # value: (2,(2,2),2):(1,(2,4),8)
    doubled = cute.make_layout(cute.transform_leaf(lambda extent: 2 * extent, (1, (2, 3))))  # value: (2,(4,6)):(1,(2,8))
    ordered = cute.make_ordered_layout((4, n, 8), order=(1, 2, 0))  # value: (4,?,8):(8,32,1)
    zeros = cute.filter_zeros(cute.make_layout((4, 8), stride=(0, 1)))  # value: (1,8):(0,1)

    swizzled = cute.make_composed_layout(cute.make_swizzle(3, 3, 3), 0, cute.make_layout((8, 64), stride=(64, 1)))
    staged = cute.tile_to_shape(swizzled, (16, 64, 2), (0, 1, 2))  # value: S<3,3,3>o0o((8,2),(64,1),(1,2)):((64,512),(1,0),(0,1024))
    stage = cute.slice_(staged, (None, None, 0)).outer  # value: ((8,2),(64,1)):((64,512),(1,0))
    folded = cute.slice_(swizzled, (3, None))  # value: S<0,4,3>o0o((8,4,2)):((1,-8,32))

    places = cute.make_identity_tensor((n, 64))
    tile = cute.local_tile(places, (16, 8, 32), (0, 0, None), proj=(1, None, 1))  # value: (16,32,2):(1@0,1@1,32@1)
    mine = cute.local_partition(tile, cute.make_layout((4, 8), stride=(8, 1)), n)  # value: (4,4,2):(4@0,8@1,32@1)


cute.compile(main, cutlass.Int32(64))
