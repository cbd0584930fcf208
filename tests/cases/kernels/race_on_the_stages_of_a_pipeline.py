# A consumer may read a stage between its wait and its release, whichever warp fills it and wherever that branch stands.
import cutlass
import cutlass.cute as cute
from cutlass import pipeline, utils
from cutlass.cute.nvgpu import cpasync
from cutlass.cute.runtime import make_fake_compact_tensor


@cute.kernel
def consume(atom: cute.CopyAtom, coords: cute.Tensor, out: cute.Tensor, how: cutlass.Constexpr):
    memory = utils.SmemAllocator()
    barriers = memory.allocate_array(cutlass.Int64, 4)
    stages = memory.allocate_tensor(cutlass.Float16, cute.make_layout((64, 2)), 128)
    to, source = cpasync.tma_partition(atom, 0, cute.make_layout(1), stages, cute.zipped_divide(coords, (64,)))
    loads = pipeline.PipelineTmaAsync.create(num_stages=2, tx_count=128, barrier_storage=barriers)
    producer, consumer = loads.make_participants()
    state = pipeline.make_pipeline_state(pipeline.PipelineUserType.Consumer, 2)
    thread, _, _ = cute.arch.thread_idx()
    cute.arch.barrier()
    if thread < 64:
        for tile in range(8):
            if cutlass.const_expr(how == "right"):
                full = consumer.wait_and_advance()
                out[thread, tile] = stages[thread, full.index]
                full.release()
            elif cutlass.const_expr(how == "released"):
                full = consumer.wait_and_advance()
                full.release()
                out[thread, tile] = stages[thread, full.index]  # expect: data-race
            elif cutlass.const_expr(how == "ahead"):
                loads.consumer_wait(state)
                loads.consumer_release(state)
                state.advance()
                out[thread, tile] = stages[thread, state.index]  # expect: data-race
            elif cutlass.const_expr(how == "one warp waits"):
                if thread < 32:
                    loads.consumer_wait(state)
                cute.arch.barrier(barrier_id=1, number_of_threads=64)
                out[thread, tile] = stages[thread, state.index]
                loads.consumer_release(state)
                state.advance()
            else:
                loads.wait_in_some_other_way(state)
                out[thread, tile] = stages[thread, state.index]
                loads.consumer_release(state)
                state.advance()
    else:
        for tile in range(8):
            empty = producer.acquire_and_advance()
            cute.copy(atom, source[None, tile], to[None, empty.index], tma_bar_ptr=empty.barrier)


@cute.jit
def main(x: cute.Tensor, out: cute.Tensor):
    atom, coords = cpasync.make_tiled_tma_atom(cpasync.CopyBulkTensorTileG2SOp(), x, cute.make_layout(64), (64,))
    consume(atom, coords, out, "right").launch(grid=[1, 1, 1], block=[96, 1, 1])
    consume(atom, coords, out, "released").launch(grid=[1, 1, 1], block=[96, 1, 1])
    consume(atom, coords, out, "ahead").launch(grid=[1, 1, 1], block=[96, 1, 1])
    consume(atom, coords, out, "one warp waits").launch(grid=[1, 1, 1], block=[96, 1, 1])
    consume(atom, coords, out, "not followed").launch(grid=[1, 1, 1], block=[96, 1, 1])


x = make_fake_compact_tensor(cutlass.Float16, (512,), assumed_align=16)
cute.compile(main, x, make_fake_compact_tensor(cutlass.Float16, (64, 8)))
