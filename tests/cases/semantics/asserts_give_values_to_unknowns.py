# An assertion gives a value to the parts of a shape and to a type.
import cutlass
import cutlass.cute as cute


@cute.jit
def tile(shape: cutlass.Constexpr, dtype: cutlass.Constexpr, depth: cutlass.Constexpr):
    rows, columns = shape[0], shape[1]
    assert (rows, columns) == (8, 32) and cutlass.Float16 == dtype
    assert not (depth != 2)
    whole = cute.make_layout((rows, columns, depth, dtype.width))  # value: (8,32,2,16):(1,8,256,512)
