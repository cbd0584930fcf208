# What a compiled loop or branch assigns is a run-time value inside it and afterwards.
import cutlass
import cutlass.cute as cute


@cute.jit
def main(n: cutlass.Int32):
    once, never, shape, branched, unrolled = 8, 8, (8, 4), 8, 8
    for _ in range(1):
        before = cute.make_layout(once)  # value: ?:1
        once = 16
    for _ in cutlass.range(4, unroll_full=True):
        shape = (8, 4)
        if cutlass.const_expr(False):
            never = 16
    if n > 0:
        branched = 8
    for _ in cutlass.range_constexpr(3):
        unrolled = 16
    a = cute.make_layout(once)  # value: ?:1
    b = cute.make_layout(never)  # value: ?:1
    c = cute.make_layout(shape)  # value: (?{div=8},?{div=4}):(1,?{div=8})
    d = cute.make_layout(branched)  # value: ?{div=8}:1
    e = cute.make_layout(unrolled)  # value: 16:1


cute.compile(main, 3)
