import cuda.tile as ct


@ct.kernel
def shapes(source, out):
    tile = ct.load(source, (ct.bid(0), 0), shape=(4, 16))
    turned = ct.permute(tile, (1, 0))  # value: (16,4):(4,1)
    cube = tile.reshape((2, -1, 4))  # value: (2,8,4):(32,4,1)
    square = ct.mma(tile, turned, ct.zeros((4, 4), ct.float32))  # value: (4,4):(4,1)
    scaled = tile * ct.sum(tile, axis=1)[:, None] + 1.0  # value: (4,16):(16,1)
    part = ct.extract(tile, (1, 3), shape=(2, 4))  # value: (2,4):(4,1)
    both = ct.cat((tile, scaled), -2)  # value: (8,16):(16,1)
    ct.load(source, (0, 0), shape=(4, 12))  # expect: shape-mismatch
    ct.load(source, (0,), shape=(4, 16))  # expect: shape-mismatch
    ct.reshape(tile, (8, 4))  # expect: shape-mismatch
    ct.permute(cube, (0, 1, 1))  # expect: shape-mismatch
    ct.extract(tile, (0, 0), shape=(8, 4))  # expect: shape-mismatch
    ct.extract(tile, (0, 4), shape=(2, 4))  # expect: out-of-bounds
    tile + turned  # expect: shape-mismatch
    tile @ tile  # expect: shape-mismatch
    ct.store(out, (0, 0), cube)  # expect: shape-mismatch


@ct.kernel
def nothing_known(source, start, stop, TILE: ct.Constant[int]):
    window = source.slice(0, start, stop)
    for k in range(ct.num_tiles(source, 0, (32,))):
        ct.load(source, (k,), shape=(32,))
        ct.load(source, (k + 1,), shape=(32,))  # expect: out-of-bounds
    ct.load(window, (ct.bid(0),), shape=(TILE,))
