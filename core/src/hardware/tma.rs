//! The tensor memory accelerator, which copies a box of up to five dimensions in one instruction.
//!
//! A kernel addresses global memory through a *coordinate tensor*, whose strides such as `1@0` say
//! which of the descriptor's dimensions each mode moves. The box is the longest run of shared memory
//! that walks whole modes of the global tensor from their start. Those modes come first, in the
//! order in which shared memory walks them, and the tensor's other modes follow.

use super::literal::{Nested, compact, count};
use super::partition::{ALL, KEEP, all};
use super::{CopyAtom, CopyOp, Operand, TensorMap, TiledCopy, TiledMma, Transport};
use crate::layout::{Algebra, Basis, Error, Layout, Mode, Stride, Tiler, Tree};
use crate::num::{Int, IntType};
use crate::view::{ElementType, widened};

const MAX_DIMENSIONS: usize = 5;
const MAX_BOX_EXTENT: i128 = 256;

/// What a descriptor is made from.
pub(crate) struct TmaRequest<'a> {
    pub(crate) name: &'a str,
    /// The one or two blocks that issue it together.
    pub(crate) blocks: i128,
    pub(crate) global: &'a Layout,
    pub(crate) element: ElementType,
    /// The width of the elements as the descriptor counts them.
    pub(crate) unit_bits: u32,
    /// One stage of shared memory.
    pub(crate) shared: &'a Layout,
    /// From a coordinate of `shared` to a coordinate of `global`.
    pub(crate) tile: &'a Layout,
}

/// A descriptor, as far as layouts depend on it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tma {
    pub(crate) atom: CopyAtom,
    /// The strides of the coordinate tensor, or why they cannot be expressed.
    pub(crate) strides: Result<Tree<Stride>, Error>,
    pub(crate) dimensions: usize,
    /// How many bits of an address in shared memory it swizzles.
    pub(crate) swizzle: u32,
}

/// The part of a tensor laid out as `global` that `tiler` cuts, in coordinates.
pub(crate) fn tile(algebra: &mut Algebra, global: &Layout, tiler: &Tiler) -> Result<Layout, Error> {
    algebra.composition(&Layout::identity(&global.shape())?, tiler)
}

/// The part of an operand's MNK tile that one block of `mma` loads, as `(values, tiles...)`.
pub(crate) fn operand_tile(
    algebra: &mut Algebra,
    global: &Layout,
    tiler: &Tiler,
    mma: &TiledMma,
    operand: Operand,
) -> Result<Layout, Error> {
    let modes: Vec<usize> = operand.modes().into_iter().chain(3..tiler.rank()).collect();
    let whole = tile(algebra, global, &tiler.select(&modes)?)?;
    let share = mma.by_thread(algebra, &whole, operand)?.get(&[1])?;
    share.with_modes(share.modes().slice(&Tree::tuple([ALL, all(whole.rank())]))?)
}

impl Tma {
    /// With what the driver will be given for it.
    pub(crate) fn new(algebra: &mut Algebra, request: &TmaRequest) -> Result<(Self, TensorMap), Error> {
        let TmaRequest { global, shared, tile, element, .. } = *request;
        if shared.size().equals(&tile.size()) == Some(false) {
            let (shared, tile) = (shared.size().formula(), tile.size().formula());
            return Err(Error::Mismatch(format!(
                "the tile has {tile} elements, but its shared layout has {shared}"
            )));
        }
        let in_memory_order = algebra.right_inverse(&shared.plain())?;
        let walk = algebra.composition(tile, in_memory_order)?;
        let walk = algebra.coalesce(&walk)?;
        let boxed: Vec<&Mode> =
            walk.modes().leaves().take_while(|mode| mode.stride.scale.static_value() == Some(1)).collect();
        if boxed.is_empty() {
            return Err(Error::Invalid(
                "shared memory does not run along any mode of the global tensor".into(),
            ));
        }
        let axes = Layout::identity(&global.shape())?;
        let modes: Vec<(Basis, &Mode)> =
            axes.modes().leaves().map(|axis| axis.stride.basis).zip(global.modes().leaves()).collect();
        let dimensions = dimensions(request, &boxed, &modes)?;
        let strides = modes.iter().map(|&(axis, mode)| coordinate_stride(request, &dimensions, axis, mode));
        let strides = strides.collect::<Result<Vec<_>, _>>().map(|strides| {
            let mut strides = strides.into_iter();
            global.modes().map(|_| strides.next().unwrap_or_else(|| 0.into()))
        });
        let elements = count(&Int::product(boxed.iter().map(|mode| &mode.extent)), "the size of a TMA box")?;
        let op = CopyOp::contiguous(
            request.name,
            Transport::Engine,
            request.blocks,
            elements * i128::from(element.bits()),
        )?;
        let map = tensor_map(request, &boxed, &modes, &dimensions);
        let (atom, swizzle) =
            (CopyAtom::new(algebra, op, element)?, shared.swizzled().map_or(0, |it| it.swizzle.bits()));
        Ok((Self { atom, strides, dimensions: dimensions.len(), swizzle }, map))
    }

    /// C++'s `make_tma_copy`: the blocks of a multicast are its threads, and each loads a part of the box.
    pub(crate) fn tiled(
        &self,
        algebra: &mut Algebra,
        request: &TmaRequest,
        multicast: i128,
    ) -> Result<TiledCopy, Error> {
        let elements = count(&self.atom.reference().get(&[1])?.size(), "the size of a TMA box")?;
        let in_memory_order = algebra.right_inverse(&request.shared.plain())?;
        let one_box = algebra.composition(&in_memory_order, &elements.tree())?;
        let values =
            algebra.tile_to_shape(&Layout::tuple([&one_box])?, &Tree::Leaf(request.tile.size()), None)?;
        let parts =
            algebra.composition(&Layout::leaf(multicast, elements / multicast), compact(multicast)?)?;
        let blocks = algebra.composition(&in_memory_order, parts)?;
        let tv = Layout::tuple([&blocks, &values])?;
        Ok(TiledCopy {
            atom: self.atom.clone(),
            tv,
            tiler: Tiler::from(&request.tile.shape().product_each()),
        })
    }
}

/// For each dimension of the descriptor, the modes of the global tensor that move it.
fn dimensions(
    request: &TmaRequest,
    boxed: &[&Mode],
    modes: &[(Basis, &Mode)],
) -> Result<Vec<Vec<Basis>>, Error> {
    let (bits, unit_bits) = (i128::from(request.element.bits()), i128::from(request.unit_bits));
    let mut dimensions: Vec<Vec<Basis>> = Vec::new();
    // The elements in the last dimension, and the stride that would continue it.
    let (mut length, mut next) = (1, None);
    for mode in boxed {
        let extent = count(&mode.extent, "an extent of a TMA box")?;
        let axis = mode.stride.basis;
        let global = modes.iter().find(|(other, _)| *other == axis);
        let stride = global.and_then(|(_, mode)| mode.stride.scale.static_value());
        let limit = if dimensions.len() == 1 { MAX_BOX_EXTENT * unit_bits / bits } else { MAX_BOX_EXTENT };
        match dimensions.last_mut() {
            Some(last) if stride.is_some() && stride == next && length * extent <= limit => {
                last.push(axis);
                length *= extent;
            }
            _ => {
                dimensions.push(vec![axis]);
                length = extent;
            }
        }
        next = stride.and_then(|stride| stride.checked_mul(extent));
    }
    for (axis, mode) in modes {
        if !is_idle(mode) && !dimensions.iter().flatten().any(|taken| taken == axis) {
            dimensions.push(vec![*axis]);
        }
    }
    if dimensions.len() > MAX_DIMENSIONS {
        let last = dimensions.drain(MAX_DIMENSIONS - 1..).flatten().collect();
        dimensions.push(last);
    }
    Ok(dimensions)
}

/// CuTe cuts a long box into several, so only the box's contiguous extent is told, and only where it is short.
fn tensor_map(
    request: &TmaRequest,
    boxed: &[&Mode],
    modes: &[(Basis, &Mode)],
    dimensions: &[Vec<Basis>],
) -> TensorMap {
    let bits = i128::from(request.element.bits());
    let is_contiguous = |axis: &Basis| dimensions[0].contains(axis);
    let others = modes.iter().filter(|(axis, mode)| !is_contiguous(axis) && mode.extent.known() != Some(1));
    let stride = |(_, mode): &(Basis, &Mode)| {
        (
            format!("the stride of the mode of extent {}", mode.extent.formula()),
            widened(&mode.stride.scale) * bits,
        )
    };
    let run =
        Int::product(boxed.iter().filter(|mode| is_contiguous(&mode.stride.basis)).map(|mode| &mode.extent));
    TensorMap {
        element_bits: Some(bits),
        strides: others.map(stride).collect(),
        extents: Vec::from_iter((run.known() <= Some(MAX_BOX_EXTENT)).then_some(run)),
        ..TensorMap::default()
    }
}

fn is_idle(mode: &Mode) -> bool {
    mode.is_unit() || mode.stride.is_zero()
}

fn coordinate_stride(
    request: &TmaRequest,
    dimensions: &[Vec<Basis>],
    axis: Basis,
    mode: &Mode,
) -> Result<Stride, Error> {
    let Some((at, sharers)) =
        dimensions.iter().enumerate().find(|(_, axes)| axes.contains(&axis) && !is_idle(mode))
    else {
        return Ok(0.into());
    };
    let scale = match (at, sharers.len()) {
        (0, _) => {
            let (bits, unit) = (request.element.bits(), request.unit_bits);
            if !bits.is_power_of_two() && bits != unit {
                return Err(Error::Invalid(
                    "the descriptor's elements are not a power of two of the tensor's".into(),
                ));
            }
            let halvings = (unit / bits).max(1).ilog2() as u8;
            return Ok(Stride::new(
                &mode.stride.scale * (bits / unit).max(1),
                Basis::new(&[0])?.halved(halvings),
            ));
        }
        (_, 1) => Int::fixed(1),
        // Modes that share a dimension are scaled by the common divisor of their strides, at run time.
        _ => Int::opaque("tma_scale", IntType::I32),
    };
    Ok(Stride::new(scale, Basis::new(&[at])?))
}

/// Reorders the first mode of `tensor` as `(one instruction, further instructions)`, following `shared`.
pub(crate) fn by_instruction(
    algebra: &mut Algebra,
    atom: &CopyAtom,
    shared: &Layout,
    tensor: &Layout,
) -> Result<Layout, Error> {
    let (stage, tile) = (shared.get(&[0])?.plain(), tensor.get(&[0])?);
    if stage.size().equals(&tile.size()) == Some(false) {
        let (stage, tile) = (stage.size().formula(), tile.size().formula());
        return Err(Error::Mismatch(format!(
            "the global tile has {tile} elements, but the shared one has {stage}"
        )));
    }
    let order = algebra.quietly(|algebra| {
        let in_memory_order = Layout::tuple([&algebra.right_inverse(&stage)?])?;
        let whole = algebra.tile_to_shape(&in_memory_order, &Tree::Leaf(stage.size()), None)?;
        algebra.logical_divide(&whole, Layout::compact(&Tree::Leaf(atom.reference().get(&[1])?.size()))?)
    })?;
    let tiler = Tree::tuple([Tiler::from(order)]).append(&KEEP, tensor.rank() - 1);
    let ordered = algebra.composition(tensor, tiler)?;
    algebra.coalesce_by(&ordered, &((1, 1),).tree())
}
