import cutlass
import cutlass.cute as cute


@cute.kernel
def kernel():
    thread, _, _ = cute.arch.thread_idx()
    packed = cutlass.utils.SmemAllocator().allocate_tensor(cutlass.Uint8, cute.make_layout((32, 16)))
    packed[thread, 0] = cutlass.Uint8(0)
    halves = cute.recast_ptr(packed.iterator, dtype=cutlass.Float16)
    unpacked = cute.make_tensor(halves, cute.make_layout((32, 32)))  # hint: allocation-too-small
    fragment = cute.make_fragment_like(unpacked[thread, None])
    written = cute.make_tensor(halves, cute.make_layout((32, 32)))  # expect: allocation-too-small
    written[thread, 31] = cutlass.Float16(0)


@cute.jit
def run():
    kernel().launch(grid=[1, 1, 1], block=[32, 1, 1])


cute.compile(run)
