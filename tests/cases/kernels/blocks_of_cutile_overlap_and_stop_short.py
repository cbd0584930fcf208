import cuda.tile as ct
import torch


@ct.kernel
def ignores_its_column(x, y):
    tile = ct.load(x, index=(ct.bid(0), ct.bid(1)), shape=(64, 64))
    ct.store(y, index=(ct.bid(0), 0), tile=tile)  # expect: data-race


@ct.kernel
def stops_short(x, y):
    index = (ct.bid(0), ct.bid(1))
    ct.store(y, index=index, tile=ct.load(x, index=index, shape=(64, 64)))  # expect: incomplete-coverage


@ct.kernel
def copies(x, y):
    index = (ct.bid(0), ct.bid(1))
    ct.store(y, index=index, tile=ct.load(x, index=index, shape=(64, 64)))


@ct.kernel
def scatters_the_rest(x, y):
    index = (ct.bid(0), ct.bid(1))
    ct.store(y, index=index, tile=ct.load(x, index=index, shape=(64, 64)))
    ct.scatter(y, (y.shape[0] - 1 - ct.arange(64, dtype=ct.int32), 0), 0)


def public(x: torch.Tensor):
    rows, columns = x.shape
    assert columns <= 65536
    y, stream, across = torch.empty_like(x), torch.cuda.current_stream(), ct.cdiv(columns, 64)
    ct.launch(stream, (ct.cdiv(rows, 64), across, 1), ignores_its_column, (x, y))
    ct.launch(stream, (rows // 64, across, 1), stops_short, (x, y))
    ct.launch(stream, (ct.cdiv(rows, 64), across, 1), copies, (x, y))
    ct.launch(stream, (rows // 64, across, 1), scatters_the_rest, (x, y))
