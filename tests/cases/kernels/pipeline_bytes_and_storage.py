# A pipeline's transaction bytes, the room for its barriers, and the columns of tensor memory.
import cutlass
import cutlass.cute as cute
from cutlass import pipeline, utils
from cutlass.cute.nvgpu import cpasync
from cutlass.cute.runtime import make_fake_compact_tensor


@cute.struct
class Barriers:
    full: cute.struct.MemRange[cutlass.Int64, 2]
    empty: cute.struct.MemRange[cutlass.Int64, 2]
    short: cute.struct.MemRange[cutlass.Int64, 2]
    last: cute.struct.MemRange[cutlass.Int64, 4]


@cute.kernel
def load(atom: cute.CopyAtom, coords: cute.Tensor):
    memory = utils.SmemAllocator()
    barriers = memory.allocate(Barriers)
    stages = memory.allocate_tensor(cutlass.Float16, cute.make_layout((64, 2)), 128)
    to, source = cpasync.tma_partition(atom, 0, cute.make_layout(1), stages, cute.zipped_divide(coords, (64,)))
    create = pipeline.PipelineTmaAsync.create
    right = create(num_stages=2, tx_count=128, barrier_storage=barriers.full.data_ptr())
    create(num_stages=2, tx_count=128, barrier_storage=barriers.short.data_ptr())  # expect: allocation-too-small
    both = create(num_stages=2, tx_count=256, barrier_storage=barriers.last.data_ptr())  # expect: barrier-bytes
    producer, _ = both.make_participants()
    state = pipeline.make_pipeline_state(pipeline.PipelineUserType.Producer, 2)
    if cute.arch.warp_idx() == 0:
        for tile in range(8):
            right.producer_acquire(state)
            stage = producer.acquire_and_advance()
            cute.copy(atom, source[None, tile], to[None, state.index], tma_bar_ptr=right.producer_get_barrier(state))
            cute.copy(atom, source[None, tile], to[None, stage.index], tma_bar_ptr=stage.barrier)


@cute.kernel
def accumulate():
    memory = utils.TmemAllocator(None, barrier_for_retrieve=None)
    start = memory.retrieve_ptr(cutlass.Float32)
    layout = cute.make_layout((128, 128), stride=(65536, 1))
    cute.make_tensor(start, layout)
    cute.make_tensor(start + 64, layout)  # expect: allocation-too-small
    memory.allocate(128)


@cute.jit
def main(scales: cute.Tensor):
    atom, coords = cpasync.make_tiled_tma_atom(cpasync.CopyBulkTensorTileG2SOp(), scales, cute.make_layout(64), (64,))
    load(atom, coords).launch(grid=[1, 1, 1], block=[32, 1, 1])
    accumulate().launch(grid=[3, 1, 1], block=[128, 1, 1], cluster=[2, 1, 1])  # expect: launch-limit


cute.compile(main, make_fake_compact_tensor(cutlass.Float16, (1024,), assumed_align=16))
