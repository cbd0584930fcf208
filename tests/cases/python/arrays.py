# Views of host arrays. Each value is what CuTe DSL 4.9.0 prints with torch 2.10 and numpy 2.4.
import numpy as np
import torch

import cutlass
import cutlass.torch as helpers
from cutlass.cute.runtime import from_dlpack


if __name__ == "__main__":
    base = torch.randn(2, 6, 8, dtype=torch.float16, device="cuda")
    permuted = from_dlpack(base.permute(1, 2, 0))  # value: (6,8,2):(8,1,48)
    converted = from_dlpack(base.transpose(0, -1).float().clone())  # value: (8,6,2):(1,8,48)
    packed = from_dlpack(base.mT.contiguous())  # value: (2,8,6):(48,6,1)
    sliced = from_dlpack(base[1, 1:5, ::2])  # value: (4,4):(8,2)
    copied = from_dlpack(torch.empty_like(base[..., :3]))  # value: (2,6,3):(18,3,1)
    viewed = from_dlpack(base[:, :, :4].view(-1, 2, 2))  # value: (12,2,2):(8,2,1)
    reshaped = from_dlpack(base.permute(1, 0, 2).reshape(12, 8))  # value: (12,8):(8,1)
    flattened = from_dlpack(base.flatten(1))  # value: (2,48):(48,1)
    expanded = from_dlpack(base[0, 0].unsqueeze(0).expand(3, -1))  # value: (3,8):(0,1)
    as_bytes = from_dlpack(base.view(torch.uint8))  # value: (2,6,16):(96,16,1)
    strided = from_dlpack(torch.empty_strided((4, base.size(-1)), (1, 5)).zero_() * 2)  # value: (4,8):(1,4)
    literal = from_dlpack(torch.tensor([[1, 2, 3], [4, 5, 6]]))  # value: (2,3):(3,1)
    counted = from_dlpack(torch.arange(2, 14, 2).reshape(3, 2).t())  # value: (2,3):(1,2)
    fortran = from_dlpack(np.zeros((4, 6), dtype="float32", order="F"))  # value: (4,6):(1,4)
    turned = from_dlpack(np.ones((2, 3, 4)).transpose(2, 0, 1).astype(np.int8))  # value: (4,2,3):(1,12,4)
    drawn = from_dlpack(np.random.default_rng(0).standard_normal((3, 5)).T)  # value: (5,3):(1,5)
    image = torch.empty(2, 3, 4, 5).to(memory_format=torch.channels_last)
    channels_last = from_dlpack(image)  # value: (2,3,4,5):(60,1,15,3)
    restored = from_dlpack(image.clone(memory_format=torch.contiguous_format))  # value: (2,3,4,5):(60,20,5,1)
    picked = from_dlpack(base[:, torch.tensor([0, 2, 4])])  # value: (2,3,8):(24,8,1)
    joined = from_dlpack(torch.cat([base, base - base.amax(1, keepdim=True)], dim=1))  # value: (2,12,8):(96,8,1)
    either = from_dlpack(base if base.data_ptr() % 16 == 0 else base.clone())  # value: (2,6,8):(48,8,1)
    matrix = helpers.matrix(2, 16, 8, True, cutlass.Float16)
    like, _ = helpers.cute_tensor_like(matrix, cutlass.Float16, True, 16)  # value: (?,?,?):(1,?{i64},?{i64})
