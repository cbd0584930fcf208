//! What `cuTensorMapEncodeTiled` is given, whether by the user or by CuTe.

use crate::num::Int;
use crate::view::Pointer;

/// Dimension 0 is the contiguous one. What is not known is left out.
#[derive(Clone, Debug, Default)]
pub(crate) struct TensorMap {
    pub(crate) start: Option<Pointer>,
    pub(crate) element_bits: Option<i128>,
    pub(crate) rank: Option<i128>,
    /// The distances between the steps of the other dimensions, in bits, each with what the user calls it.
    pub(crate) strides: Vec<(String, Int)>,
    /// The extents of the box, in elements.
    pub(crate) extents: Vec<Int>,
    /// The bytes within which the swizzle moves data, if there is one.
    pub(crate) swizzle_bytes: Option<i128>,
    /// The tile and its shared layout, by the sizes of their modes.
    pub(crate) shapes: Option<[Vec<i128>; 2]>,
}
