# A helper asks which way a copy goes by the class of its operation.
import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import cpasync


@cute.jit
def main():
    op = cpasync.CopyBulkTensorTileS2GOp()
    stores = isinstance(op, (cpasync.CopyBulkTensorTileS2GOp, cpasync.CopyReduceBulkTensorTileS2GOp))
    loads = isinstance(op, cpasync.CopyBulkTensorTileG2SOp)
    tile = cute.make_layout((4 if stores else 2, 4 if loads else 2))  # value: (4,2):(1,4)
