import cuda.tile as ct
import cuda.lang as cl
N = 16
def constant_extents():
    pool = cl.shared_array(N, cl.int32)
    x = pool.slice(0, 4, N)  # value: (12):(1)
    y = x.slice(0, 8, 13)  # expect: invalid-slice
    z = pool.slice(-2, 0, 1)  # expect: invalid-slice
    w = pool.slice(0, 16, 16)  # expect: invalid-slice
    v = pool.slice(0, 3, 3)  # value: (0):(1)
    cube = cl.shared_array((2, 3, 4), cl.float16)
    u = cube.slice(-2, 1, 3)  # value: (2,2,4):(12,4,1)
    t = pool.slice(0, 0, N / 2)  # expect: invalid-slice
    for k in cl.static_iter(range(5)):
        pool.slice(0, 4 * k, 4 * k + 4)  # expect: invalid-slice
    s = pool.slice(0, cl.thread_index(0), 16)  # hint: invalid-slice
    r = pool.slice(0, True, 4)  # expect: invalid-slice
def run_time_extents(values, lo, hi: int):
    n = values.shape[0]
    values.slice(0, n, n)  # expect: invalid-slice
    values.slice(0, n // 2, n // 2 - 1)  # expect: invalid-slice
    values.slice(0, 1, n)
    values.slice(0, 0, n - 1)
    values.slice(0, n - 4, n)
    values.slice(0, 0, 2 * n)  # expect: invalid-slice
    values.slice(0, lo, hi)
    values.slice(0, lo, -1)  # expect: invalid-slice
    values.slice(0, lo, n + 1)  # expect: invalid-slice
    values.slice(0, lo + 1, lo)  # expect: invalid-slice
    front = values.slice(0, 0, n // 2)
    front.slice(0, 0, n)  # expect: invalid-slice
    values.slice(1, 0, values.shape[1] + 2)  # expect: invalid-slice
    m, k = values.shape
    values.slice(1, 0, k + 1)  # expect: invalid-slice
    pool = cl.shared_array((12,), cl.int32)
    p = pool.slice(0, lo, lo + 4)  # value: (?):(1)  # hint: invalid-slice
    q = pool.slice(0, lo, 13)  # expect: invalid-slice
    pool.slice(0, lo, lo + 13)  # expect: invalid-slice
@ct.kernel
def per_block(x):
    i = ct.bid(0)
    w = x.slice(0, 0, 64)
    w.slice(0, i * 16, i * 16 + 16)  # expect: invalid-slice
    x.slice(0, i * 131072, i * 131072 + 4)
def run(s, x):
    ct.launch(s, (5, 1, 1), per_block, (x,))
