# The way for contiguous tensors has 64-bit rows. The other one, which no test takes, has a 32-bit stride.
import cutlass
import cutlass.cute as cute
import torch


@cute.kernel
def clear_rows(x: cute.Tensor, is_packed: cutlass.Constexpr):
    thread, _, _ = cute.arch.thread_idx()
    block, _, _ = cute.arch.block_idx()
    row = cutlass.Int64(block) if cutlass.const_expr(is_packed) else block
    x[row, thread] = 0.0  # expect: index-overflow


@cute.jit
def launch(x: cute.Tensor, is_packed: cutlass.Constexpr):
    clear_rows(x, is_packed).launch(grid=(x.shape[0], 1, 1), block=(128, 1, 1))


def clear(x: torch.Tensor):
    rows, width = x.shape
    is_packed = x.is_contiguous()
    stride = 128 if is_packed else cute.sym_int()
    fake = cute.runtime.make_fake_tensor(cutlass.Float32, (cute.sym_int(), 128), (stride, 1))
    cute.compile(launch, fake, is_packed)
