import cuda.lang as cl


@cl.kernel
def staged(count: cl.Constant[int]):
    pool = cl.shared_array(shape=(count, 33), dtype=cl.float32)  # value: (32,33):(33,1)
    thread = cl.thread_index(0)
    mine = pool.slice(0, thread // 2, thread // 2 + 1)
    mine[0, 32] = 0.0
    mine[0, 33] = 0.0  # expect: out-of-bounds
    pool[thread, 0] = 0.0  # expect: out-of-bounds
    if thread < count:
        pool[thread, 0] = 0.0
    parts = [pool.slice(0, k * 10, k * 10 + 10) for k in cl.static_iter(range(4))]  # expect: invalid-slice
    with cl.local_array((2,), cl.int32) as pair:
        pair[2] = 0  # expect: out-of-bounds


cl.launch(None, (1,), (64,), staged, (32,))
