# A slice is a view of its parent's memory, and
# nothing checks that it stays inside the parent.
import cuda.lang as cl


@cl.kernel
def partition():
    pool = cl.shared_array((6, 10), cl.float32)
    too_long = pool.slice(1, 8, 13)

    # Literal bounds, chained, with no copy.
    middle = pool.slice(axis=-1, start=4, stop=8)
    corner = middle.slice(axis=0, start=1, stop=3)

    # Run-time bounds: one row for each thread.
    row = cl.thread_index(0)
    mine = pool.slice(0, row, row + 1)


def run(stream):
    cl.launch(stream, (1,), (6,), partition, ())
