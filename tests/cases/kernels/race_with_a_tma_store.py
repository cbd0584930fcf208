# An epilogue takes turns between two buffers. Each is free once its store has been waited for and the threads have met.
import cutlass
import cutlass.cute as cute
from cutlass import pipeline, utils
from cutlass.cute.nvgpu import cpasync
from cutlass.cute.runtime import make_fake_compact_tensor


@cute.kernel
def store(atom: cute.CopyAtom, coords: cute.Tensor, how: cutlass.Constexpr):
    buffers = utils.SmemAllocator().allocate_tensor(cutlass.Float32, cute.make_layout((64, 2)), 128)
    source, to = cpasync.tma_partition(atom, 0, cute.make_layout(1), buffers, cute.zipped_divide(coords, (64,)))
    threads = pipeline.CooperativeGroup(pipeline.Agent.Thread, 64)
    stores = pipeline.PipelineTmaStore.create(num_stages=3 if how == "one too many" else 2, producer_group=threads)
    barrier = pipeline.NamedBarrier(barrier_id=1, num_threads=64)
    thread, _, _ = cute.arch.thread_idx()
    for tile in cutlass.range_constexpr(4):
        if cutlass.const_expr(how == "right"):
            buffers[thread, tile % 2] = cutlass.Float32(thread + tile)
        elif cutlass.const_expr(how == "one too many"):
            buffers[thread, tile % 2] = cutlass.Float32(thread + tile)  # expect: data-race
        else:
            buffers[thread, tile % 2] = cutlass.Float32(thread + tile)  # expect: data-race
        cute.arch.fence_proxy("async.shared", space="cta")
        barrier.arrive_and_wait()
        if cute.arch.warp_idx() == 0:
            cute.copy(atom, source[None, tile % 2], to[None, tile])
            stores.producer_commit()
            stores.producer_acquire()
        if cutlass.const_expr(how != "only one warp knows"):
            barrier.arrive_and_wait()


@cute.jit
def main(x: cute.Tensor):
    atom, coords = cpasync.make_tiled_tma_atom(cpasync.CopyBulkTensorTileS2GOp(), x, cute.make_layout(64), (64,))
    for how in ("right", "one too many", "only one warp knows"):
        store(atom, coords, how).launch(grid=[1, 1, 1], block=[64, 1, 1])


cute.compile(main, make_fake_compact_tensor(cutlass.Float32, (256,), assumed_align=16))
