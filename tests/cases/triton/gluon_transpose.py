# Gluon states its layouts, so the banks of a transpose through shared memory can be judged.
import torch
from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@gluon.jit
def transpose(x_ptr, out_ptr, rows, SIZE: gl.constexpr):
    across: gl.constexpr = gl.BlockedLayout([1, 1], [1, 32], [4, 1], [1, 0])
    down: gl.constexpr = gl.BlockedLayout([1, 1], [32, 1], [1, 4], [0, 1])
    r = gl.arange(0, SIZE, layout=gl.SliceLayout(1, across))
    c = gl.arange(0, SIZE, layout=gl.SliceLayout(0, across))
    x = gl.load(x_ptr + r[:, None] * SIZE + c[None, :])  # value: f32[32,32]
    gl.load(x_ptr + (gl.program_id(0) * SIZE + r)[:, None] * SIZE + c[None, :])  # expect: out-of-bounds
    linear: gl.constexpr = gl.to_linear_layout(across, [SIZE, SIZE])  # value: ((32,4),8):((32,1),4)

    plain = gl.allocate_shared_memory(gl.float32, [SIZE, SIZE], gl.SwizzledSharedLayout(1, 1, 1, [1, 0]), x)
    y = plain.load(down)  # expect: bank-conflict
    plain.permute((1, 0)).load(down)
    stages = gl.allocate_shared_memory(gl.float32, [2, SIZE, SIZE], gl.SwizzledSharedLayout(1, 1, 32, [1, 0]))
    swizzled = stages.index(1)  # value: S<5,0,5>o0o(32,32):(32,1)
    swizzled.store(x * 2.0)
    swizzled.load(down)
    plain.store(gl.where(y > 0, y, 0.0))  # expect: bank-conflict
    stages.index(2)  # expect: out-of-bounds
    gl.zeros([SIZE], gl.float32, down)  # expect: shape-mismatch


x = torch.zeros((48, 32), device="cuda")
transpose[(2,)](x, torch.empty_like(x), 48, SIZE=32)
