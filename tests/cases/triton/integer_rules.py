# The types of Triton's integers, and what it refuses of them.
import torch
import triton
import triton.language as tl

ROWS = tl.constexpr(4096)


@triton.jit
def doubled(x, FACTOR):
    return x * tl.arange(0, FACTOR)


@triton.jit(do_not_specialize=["plain_one"])
def kernel(x_ptr, ids_ptr, small, large, one, plain_one, stated: tl.int64, C: tl.constexpr):
    pid = tl.program_id(0)  # value: i32
    by_value = pid * small  # value: i32
    by_large_value = pid * large  # value: i64
    by_annotation = pid * stated  # value: i64
    by_constant = pid * (C * C)  # value: i32
    assigned = C * C * 128  # value: u32
    declared: tl.constexpr = C // 128
    lanes = tl.arange(0, declared)  # value: i32[32]
    passed = doubled(pid, 8)  # value: i32[8]
    ids = tl.load(ids_ptr + lanes)  # value: i16[32]
    narrow = ids * ids  # value: i16[32]
    total = tl.sum(ids)  # value: i32
    count = tl.sum(ids > 0)  # value: u32
    either = (ids > 0) + (lanes > 0)  # value: i1[32]
    both = (lanes < small) and (lanes > 0)  # value: i1[32]
    ratio = lanes / small  # value: f32[32]
    pointers = x_ptr + lanes[:, None] * 32 + lanes[None, :]  # value: *f16[32,32]
    for step in range(0, large, 4):  # value: i64
        pass
    for unrolled in tl.static_range(1, 3):
        tl.arange(0, unrolled)
    plain_one.to(tl.int64)
    tl.cast(one, tl.int64)
    one.to(tl.int64)  # expect: toolchain-rejects
    pid * (C * C * C)  # expect: toolchain-rejects
    pid // assigned  # expect: toolchain-rejects
    pid**2  # expect: toolchain-rejects
    width = C // 128
    tl.arange(0, width)  # expect: toolchain-rejects
    lanes[0]  # expect: toolchain-rejects
    tl.zeros((2048, 1024), tl.float32)  # expect: toolchain-rejects
    tl.arange(0, 2048)[:, None] + tl.arange(0, 1024)  # expect: toolchain-rejects
    position = 0
    for _ in range(small):
        position += by_large_value  # expect: toolchain-rejects
    first = pid
    if pid > 0:
        first = pid * stated  # expect: toolchain-rejects
    if C > 0:
        count = count.to(tl.int64)
    # At run time a quotient is rounded towards zero, so this is element 0.
    tl.load(x_ptr + (pid - 1) // ROWS)
    tl.load(x_ptr + (pid - 1) % ROWS)  # expect: out-of-bounds


x, ids = torch.zeros(4096, dtype=torch.float16), torch.zeros(32, dtype=torch.int16)
kernel[(8,)](x, ids, 100, 2**31, 1, 1, 5, C=4096)
