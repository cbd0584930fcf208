# A flag that is not known may be what keeps this layout from the recast.
import cutlass.cute as cute


def descriptors(in_tensor_memory):
    layout = cute.make_layout((4, 2), stride=(2, 1024))
    if in_tensor_memory:
        return cute.recast_layout(32, 16, layout)  # hint: shape-mismatch
    return layout
