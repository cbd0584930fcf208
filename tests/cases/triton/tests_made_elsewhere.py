# What one access tests shows how far the tensors go, also where no size is given.
import torch
import triton
import triton.language as tl


@triton.jit
def gate(q, g, out, T, K, BK: tl.constexpr):
    columns = tl.arange(0, BK)
    first = tl.program_id(0).to(tl.int64) * T * K
    p_q, p_g, p_out = q + first + columns, g + first + columns, out + first + columns
    for _ in range(T):
        value = tl.load(p_q, mask=columns < K)
        value *= tl.load(p_g)  # expect: out-of-bounds
        tl.store(p_out, value, mask=columns < K)
        p_q += K
        p_g += K
        p_out += K


def run_gate(q, g):
    assert q.is_contiguous() and g.is_contiguous()
    B, T, K = q.shape
    gate[(B,)](q, g, torch.empty_like(q), T, K, BK=triton.next_power_of_2(K))


@triton.jit
def copy_state(state, out, K, V):
    o_k = tl.program_id(0).to(tl.int64) * 32 + tl.arange(0, 32)
    o_v = tl.program_id(1).to(tl.int64) * 32 + tl.arange(0, 32)
    tl.load(out + o_k, mask=o_k < K)
    crossed = (o_k < K)[None, :] & (o_v < V)[:, None]
    tl.load(state + o_k[:, None] * V + o_v[None, :], mask=crossed)  # expect: out-of-bounds
    right = (o_k < K)[:, None] & (o_v < V)[None, :]
    tl.load(state + o_k[:, None] * V + o_v[None, :], mask=right)


def run_copy_state(state, out, K: int, V: int):
    copy_state[(triton.cdiv(K, 32), triton.cdiv(V, 32))](state, out, K, V)  # hint: launch-limit


@triton.jit
def last_rows(g, T):
    start = tl.program_id(0).to(tl.int64) * 16
    rows, columns = start + tl.arange(0, 16), tl.arange(0, 64)
    tl.load(g + rows[:, None] * 64 + columns[None, :], mask=rows[:, None] < T)
    tl.load(g + (start + 15) * 64 + columns)  # expect: out-of-bounds
    tl.load(g + (min(start + 16, T) - 1) * 64 + columns)
    tl.load(g + start * 64 + columns)


def run_last_rows(g, T: int):
    last_rows[(triton.cdiv(T, 16),)](g, T)
