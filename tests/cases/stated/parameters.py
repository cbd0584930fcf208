import cutlass
import cutlass.cute as cute
from cutlass.utils import LayoutEnum

from settings import STAGES

# stridewise: assume head_dim = 128, rows: i32 in 1..=4096 div 8, mQ = tensor(bf16, (rows,128):(128,1))
# stridewise: assume self.warps = 4, STAGES = 3
# stridewise: assume hed_dim = 64  # expect: invalid-directive
# stridewise: assume tile_m = ...  # expect: invalid-directive
# stridewise: assume mK = tensor(bf17, 8:1)  # expect: invalid-directive


class Attention:
    def __init__(self, head_dim, tile_m=64, window=None):
        self.tile = (tile_m if window is None else window, head_dim)

    @cute.jit
    def __call__(self, mQ: cute.Tensor, mK: cute.Tensor):
        tiles = cute.zipped_divide(mQ, self.tile)  # value: ((64,128),(?,1)):((128,1),(8192,0))
        threads = cute.make_layout((self.warps, 32))  # value: (4,32):(1,4)
        staged = cute.make_layout((8, STAGES))  # value: (8,3):(1,8)


@cute.jit
def narrow(width: cutlass.Constexpr):
    # stridewise: assume width = 8
    line = cute.make_layout(width)  # value: 8:1


# stridewise: assume width = 16
@cute.jit
def wide(width: cutlass.Constexpr = 4):
    line = cute.make_layout(width)  # value: 16:1
