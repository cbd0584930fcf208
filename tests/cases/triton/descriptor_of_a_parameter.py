# Nothing shows the rank of `weight`, so a block of rank 2 is no mismatch.
import torch
from triton.tools.tensor_descriptor import TensorDescriptor


def describe(weight: torch.Tensor):
    height = weight.shape[0]
    return TensorDescriptor.from_tensor(weight, [64, 64]), height


TensorDescriptor.from_tensor(torch.empty(4096, device="cuda"), [64, 64])  # expect: shape-mismatch
