# What tests do to prepare a kernel's arguments. The layouts are those of torch 2.
import random

import cutlass.cute as cute
import pytest
import torch
import torch.nn.functional as F
from cutlass.cute.runtime import from_dlpack
from einops import rearrange, repeat


@cute.jit
def show(split, merged, repeated, offsets, order, kept, drawn):
    a = split  # value: (2,4,6,8):(192,8,32,1)
    b = merged  # value: (12,32):(32,1)
    c = repeated  # value: (2,6,32,3):(192,32,1,0)
    d = offsets  # value: (3):(1)
    e = order  # value: (2,6,32):(192,32,1)
    f = kept  # value: (384):(1)
    g = drawn  # value: (6):(1)


def test_shapes():
    x = torch.randn(2, 6, 32, device="cuda")
    tensors = [
        rearrange(x, "b s (h d) -> b h s d", h=4),
        rearrange(x, "b s ... -> (b s) ..."),
        repeat(x, "b s d -> b s d g", g=3),
        F.pad(torch.ones(2), (1, 0)),
        x.argsort(dim=-1),
        torch.nonzero(x.flatten()).flatten(),
        torch.ones(random.randrange(0, 8, 2)),
    ]
    show(*map(from_dlpack, tensors))
    with pytest.raises(TypeError):
        show(cute.make_layout(2.5))
