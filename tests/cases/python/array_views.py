# Views and copies of arrays, and how much memory is left behind one that starts inside its buffer.
import cutlass
import cutlass.cute as cute
import numpy as np
import torch
from cutlass.cute.runtime import from_dlpack, make_ptr

plane = np.zeros((6, 8), np.float32)
same = from_dlpack(np.asarray(plane.T))  # value: (8,6):(1,8)
copied = from_dlpack(np.array(plane.T))  # value: (8,6):(1,8)
copied = from_dlpack(np.copy(plane.T))  # value: (8,6):(1,8)
packed = from_dlpack(plane.T.copy())  # value: (8,6):(6,1)
by_column = from_dlpack(plane.copy(order="F"))  # value: (6,8):(1,6)
batch = from_dlpack(np.expand_dims(plane, 0))  # value: (1,6,8):(48,8,1)
moved = from_dlpack(np.moveaxis(np.ones((2, 3, 4)), 0, -1))  # value: (3,4,2):(4,1,12)
right = from_dlpack(np.split(plane, 2, axis=1)[1])  # value: (6,4):(8,1)
rounded = from_dlpack(np.zeros(int(np.ceil(10 / 4))))  # value: (3):(1)

fused = torch.empty(5, 24)
keys = from_dlpack(fused.chunk(3, dim=-1)[1])  # value: (5,8):(24,1)
last = from_dlpack(fused.split(10, 1)[-1])  # value: (5,4):(24,1)
uneven = from_dlpack(torch.split(fused, [16, 4, 4], dim=1)[0])  # value: (5,16):(24,1)
heads = from_dlpack(fused.unflatten(1, (3, -1)).unbind(1)[2])  # value: (5,8):(24,1)
column = from_dlpack(fused.select(1, -1))  # value: (5):(24)
fresh = from_dlpack(fused.t().new_zeros((2, 3)))  # value: (2,3):(3,1)
flat = from_dlpack(fused.ravel())  # value: (120):(1)
like = from_dlpack(torch.randperm(120).view_as(fused))  # value: (5,24):(24,1)


@cute.kernel
def pointers():
    tid, _, _ = cute.arch.thread_idx()
    counters = cute.arch.alloc_smem(cutlass.Float32, 16)
    cute.arch.atomic_add(counters + tid % 16, cutlass.Float32(1))
    cute.arch.atomic_add(counters + tid, cutlass.Float32(1))  # expect: out-of-bounds
    (counters + tid).store(0.0)  # expect: out-of-bounds
    with cute.arch.elect_one():
        (counters + tid).store(0.0)


@cute.kernel
def dynamic_memory():
    memory = cute.arch.get_dyn_smem(cutlass.Float32)
    cute.make_tensor(memory, cute.make_layout((16, 16)))
    cute.make_tensor(memory, cute.make_layout((32, 32)))  # expect: allocation-too-small


@cute.jit
def main(rest: cute.Tensor, address: cute.Pointer):
    cute.make_tensor(rest.iterator, cute.make_layout((10, 20)))
    cute.make_tensor(rest.iterator, cute.make_layout((16, 16)))  # expect: allocation-too-small
    cute.make_tensor(address, cute.make_layout((16, 16)))  # expect: allocation-too-small
    pointers().launch(grid=[1, 1, 1], block=[32, 1, 1])
    dynamic_memory().launch(grid=[1, 1, 1], block=[32, 1, 1], smem=32 * 32)


rest = torch.empty(300)[100:]
main(from_dlpack(rest), make_ptr(cutlass.Float32, rest.data_ptr(), cute.AddressSpace.gmem))
