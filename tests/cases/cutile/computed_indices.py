# Indices that go through helpers, loops, functions of tiles and memory.
import torch
from cuda import lang as cl
from cuda import tile as T

ROWS, WIDTH = 300000, 8192


@T.function
def window(a, first, length):
    return a.slice(axis=0, start=first, stop=first + length)  # expect: invalid-slice


@T.kernel
def bounds(a, N: T.Constant[int]):
    first, n = T.bid(0) * N, a.shape[0]
    window(a, first, N)
    a.slice(0, first, T.where(first + N < n, first + N, n))
    a.slice(0, first, T.where(first + N < n, n + 1, n))  # expect: invalid-slice
    lanes = first + T.arange(N, dtype=T.int32)
    a.slice(0, lanes, n)  # expect: invalid-slice
    a.slice(0, T.load(a, (0,), shape=()), n)  # expect: invalid-slice
    T.gather(a, lanes, mask=T.less(lanes, n), check_bounds=False)
    T.gather(a, lanes, mask=~(lanes >= n), check_bounds=False)
    T.gather(a, lanes, mask=~(lanes > n), check_bounds=False)  # expect: out-of-bounds
    T.gather(a, T.where(lanes < n, lanes, 0), check_bounds=False)
    T.gather(a, T.where(lanes <= n, lanes, 0), check_bounds=False)  # expect: out-of-bounds
    total = T.zeros((N,), T.float32)
    for k in range(4):
        part = a.slice(0, k * N, k * N + N)  # value: (?{div=128}):(1)
        total += T.exp(T.load(part, (0,), (N,)))
    running = T.cumsum(total, axis=0)  # value: (128):(1)
    T.insert(running, (3,), T.zeros((32,), T.float32))
    T.insert(running, (4,), T.zeros((32,), T.float32))  # expect: out-of-bounds
    T.reshape(running, (-1, -1))  # expect: shape-mismatch


@T.kernel
def widths(x: T.IndexedWithInt64, slots):
    row, lanes = T.bid(0), T.arange(128, dtype=T.int32)
    slot = T.load(slots, (row,), shape=())
    T.gather(x, slot * WIDTH + lanes)  # expect: index-overflow
    T.gather(x, T.gather(slots, row).item() * WIDTH)  # expect: index-overflow
    T.gather(x, T.int64(slot) * WIDTH + lanes)
    T.gather(x, T.int64(row + lanes // 128) * WIDTH)
    T.gather(x, T.int64((row + lanes // 128) * WIDTH))  # expect: index-overflow
    T.gather(x, T.bitwise_lshift(row, 13) + lanes)  # expect: index-overflow
    x.get_raw_memory().load_offset(row * WIDTH + lanes)  # expect: index-overflow
    for part in range(3):
        T.gather(x, part * 2**30 + lanes)  # expect: index-overflow


@cl.kernel
def threads():
    partial = cl.shared_array(12, cl.float32)
    partial[cl.warp_index()] = 0.0
    partial[cl.lane_index()] = 0.0  # expect: out-of-bounds
    staged = cl.shared_array((128, 128), cl.float32)


@cl.kernel
def any_array(values):
    for at in range(values.shape[0] + 1):
        values[at] = 0  # expect: out-of-bounds


T.launch(None, (8,), bounds, (torch.zeros(1000), 128))
T.launch(None, (ROWS,), widths, (torch.zeros(ROWS * WIDTH), torch.zeros(ROWS, dtype=torch.int32)))
cl.launch(None, (1,), (64,), threads, ())
