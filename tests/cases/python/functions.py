# Sizes that reach a layout through options, closures and containers. Each value is what CuTe DSL 4.9.0 prints.
import argparse
import functools
import math
import operator

import cutlass
import cutlass.cute as cute


def integers(text):
    return tuple(int(part.strip()) for part in text.split(","))


def scaled(by):
    calls = 0

    def scale(n, extra=0):
        nonlocal calls
        calls += 1
        return n * by + extra + calls

    return scale


def doubled(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return 2 * function(*args, **kwargs)

    return wrapper


@functools.lru_cache(maxsize=None)
@doubled
def area(*sides):
    return functools.reduce(operator.mul, sides, 1)


def powers(limit):
    n = 1
    while n < limit:
        yield n
        n *= 2


def stages(kind):
    match kind:
        case "deep" | "deeper":
            return 4
        case (first, _):
            return first
        case _:
            return 2


def layouts(options):
    tile = cute.make_layout(options.tile_shape)  # value: (64,32):(1,64)
    width = cute.make_layout(128 // options.dtype.width + options.pad)  # value: 8:1
    scale = scaled(10)
    padded = functools.partial(scale, extra=5)
    closures = cute.make_layout((scale(1), padded(2), padded(2, extra=0)))  # value: (11,27,23):(1,11,297)
    wrapped = cute.make_layout(area(2, 3))  # value: 12:1
    generated = cute.make_layout(tuple(powers(8))[::-1])  # value: (4,2,1):(1,4,0)
    matched = cute.make_layout((stages("deep"), stages((3, 0)), stages(None)))  # value: (4,3,2):(1,4,12)
    sizes = {name: n for n, name in enumerate("mnk", 2) if name != "n"}
    sizes.update(n=7)
    keyed = cute.make_layout((sizes.get("x", 5), *sorted(sizes.values())))  # value: (5,2,4,7):(1,5,10,40)
    modes = [2]
    modes += [3] * 2
    modes.insert(0, modes.pop() + 1)
    head, *rest = modes
    listed = cute.make_layout((head, tuple(rest), max(modes, key=lambda n: -n)))  # value: (4,(2,3),2):(1,(4,8),24)
    rounded = cute.make_layout((math.ceil(100 / 16), int(math.log2(64)), -7 // 2 + 8))  # value: (7,6,4):(1,7,42)
    bits = cute.make_layout((6 ^ 3 & 5, (40).bit_length(), n := 2 if 1 < head < 3 else 3))  # value: (7,6,3):(1,7,42)
    named = cute.make_layout(getattr(cutlass, f"Float{n + 13}").width)  # value: 16:1


@cute.jit
def inner(n: cutlass.Int32):
    unconverted = cute.make_layout(n)  # value: 6:1


@cute.jit
def main(options: cutlass.Constexpr, count: int, shape: cute.Shape, fixed: cutlass.Constexpr[int] = 3, usual=4):
    layouts(options)
    crossed = cute.make_layout((fixed, shape, count, usual))  # value: (3,(2,2),?,?):(1,(3,6),12,?{div=12})
    inner(6)
    plain, constant = 4, 4
    if fixed == 3:
        plain = 8
    if cutlass.const_expr(fixed == 3):
        constant = 8
    branched = cute.make_layout((constant, plain))  # value: (8,?{div=4}):(1,8)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("-t", "--tile-shape", type=integers, default="64, 32")
    parser.add_argument("--dtype", type=cutlass.dtype, default="BFloat16")
    parser.add_argument("--padded", dest="pad", action="store_true")
    cute.compile(main, parser.parse_args(), 5, (2, 2))
