import cutlass
import cutlass.cute as cute


@cute.kernel
def halves():
    memory = cutlass.utils.SmemAllocator().allocate_array(cutlass.Float32, 256)
    layout = cute.make_layout((256, 2))
    inside = cute.make_tensor(memory, layout)  # hint: allocation-too-small
    outside = cute.make_tensor(memory, layout)  # expect: allocation-too-small
    values = cute.make_rmem_tensor(256, cutlass.Float32)
    cute.autovec_copy(inside[None, 0], values)  # hint: narrow-copy
    cute.autovec_copy(outside[None, 1], values)  # hint: narrow-copy


@cute.jit
def launch():
    halves().launch(grid=(1, 1, 1), block=(1, 1, 1))


launch()
