# Fields of a struct, allocations that are reused, and the limits of shared memory.
import cutlass
import cutlass.cute as cute
from cutlass import Float16, Float32
from cutlass.memory import SmemAllocator


@cute.struct
class Storage:
    barriers: cute.struct.MemRange[cutlass.Int64, 3]
    count: cutlass.Int32
    a: cute.struct.Align[cute.struct.MemRange[Float16, 4096], 1024]
    b: cute.struct.Align[cute.struct.MemRange[Float16, 4096], 1024]


@cute.kernel
def fields():
    storage = SmemAllocator().allocate(Storage)
    size = cute.make_layout(Storage.size_in_bytes())  # value: 17408:1
    a = storage.a.get_tensor(cute.make_layout((64, 64)))  # value: (64,64):(1,64)
    into_b = storage.a.get_tensor(cute.make_layout((64, 128)))  # expect: allocation-too-small
    both = cute.make_tensor(cute.recast_ptr(a.iterator, dtype=Float32), cute.make_layout((64, 64)))
    past = cute.make_tensor(cute.recast_ptr(a.iterator, dtype=Float32), cute.make_layout((64, 65)))  # expect: allocation-too-small


@cute.kernel
def reused():
    smem = SmemAllocator()
    a = smem.allocate_tensor(Float16, cute.make_layout(4096), 16)
    b = smem.allocate_tensor(Float16, cute.make_layout(4096), 16)
    both = cute.make_tensor(cute.recast_ptr(a.iterator, dtype=Float32), cute.make_layout(4096))  # hint: allocation-too-small
    by_mistake = cute.make_tensor(a.iterator, cute.make_layout(8192))  # expect: allocation-too-small


@cute.kernel
def large():
    smem = SmemAllocator()
    block, _, _ = cute.arch.block_idx()
    if block == 0:
        smem.allocate_array(Float32, 50_000)
    else:
        smem.allocate_array(Float32, 50_000)


@cute.kernel
def too_large():
    smem = SmemAllocator()
    first = smem.allocate_array(Float32, 50_000)
    second = smem.allocate_array(Float32, 50_000)  # expect: shared-memory-limit
    third = smem.allocate_array(Float32, 8)


@cute.kernel
def launched_with_less():
    tile = SmemAllocator().allocate_tensor(Float32, cute.make_layout(1024))  # expect: shared-memory-limit


@cute.jit
def main():
    fields().launch(grid=[1, 1, 1], block=[32, 1, 1])
    reused().launch(grid=[1, 1, 1], block=[32, 1, 1])
    large().launch(grid=[2, 1, 1], block=[32, 1, 1], smem_merge_branch_allocs=True)
    too_large().launch(grid=[1, 1, 1], block=[32, 1, 1])
    launched_with_less().launch(grid=[1, 1, 1], block=[32, 1, 1], smem=1024)


cute.compile(main)
