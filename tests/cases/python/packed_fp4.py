# The DSL documents that from_dlpack counts the two FP4 elements of each packed item singly.
import torch

import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import from_dlpack


@cute.jit
def store(codes: cute.Tensor):
    fragment = cute.make_rmem_tensor(256, cutlass.Float4E2M1FN)
    cute.autovec_copy(fragment, codes[0, None])  # hint: narrow-copy


codes = from_dlpack(torch.empty(128, 128, dtype=torch.float4_e2m1fn_x2, device="cuda"))  # value: (128,256):(256,1)
cute.compile(store, codes)
