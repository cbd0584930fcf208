# Python takes a star before any operand of a tuple, also where the tuple has no brackets.
import cutlass.cute as cute


def padded(first):
    return first, *([1] * 2)


def leading():
    shape = *(4, 8), max(*(2, 3))
    return shape


a = cute.make_layout(padded(4))  # value: (4,1,1):(1,0,0)
b = cute.make_layout(leading())  # value: (4,8,3):(1,4,32)
