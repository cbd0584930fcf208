//! Making TMA atoms, and partitioning tensors by them.

use std::sync::Arc;

use super::arguments::{self, Reading, compute, quietly};
use super::copy_model::CopyModel;
use super::mma_model::MmaModel;
use super::symbol::Fields;
use crate::eval::{Call, Obligation, Outcome, Unknown, Value};
use crate::hardware::Operand;
use crate::hardware::tma::{self, Tma, TmaRequest};
use crate::layout::{Dialect, Error, IntTuple, Layout, Tile, Tiler, Tree};
use crate::num::{Int, IntType};
use crate::view::{Storage, Tensor};

/// The class of the DSL's result, which unpacks into its first two fields.
pub(super) const INFO: &str = "TmaInfo";

/// Which part of the global tensor one block copies.
enum Extent {
    Tile(Tiler),
    Operand(Operand),
}

/// The DSL's `make_tiled_tma_atom`, and C++'s `make_tma_atom` and `make_tma_copy`.
pub(super) fn for_tile(call: &mut Call) -> Outcome {
    // C++ may leave out the tile, and give only the size of the cluster.
    let is_left_out = call.machine.dialect() != Dialect::Dsl
        && call.arguments.positional.len() < 5
        && call.name == "make_tma_copy"
        && !matches!(call.given(3, ""), Some(Value::Tuple(_)));
    let (tiler, multicast) = match is_left_out {
        true => (Tiler::from(&call.layout(2, "slayout")?.shape().product_each()), 3),
        false => (call.tiler(3, "cta_tiler")?, 4),
    };
    let multicast =
        (call.name == "make_tma_copy").then(|| call.shape_or(multicast, "", Tree::Leaf(1.into())));
    describe(call, Extent::Tile(tiler), multicast.transpose()?)
}

/// C++'s `make_tma_copy_A_sm90` and its kin. The operand lacks one mode of MNK, along which it is multicast.
pub(super) fn for_gemm(call: &mut Call, lacking: usize) -> Outcome {
    let mut modes = call.machine.items(&call.required(3, "cta_tiler")?)?;
    modes.drain(lacking.min(modes.len())..modes.len().min(lacking + 1));
    let tiler = crate::library::cute::tiler(call.machine, &Value::tuple(modes))?;
    let multicast = match call.given(4, "cluster_size") {
        Some(_) => call.shape(4, "cluster_size")?.get(&[lacking])?.clone(),
        None => Tree::Leaf(1.into()),
    };
    describe(call, Extent::Tile(tiler), Some(multicast))
}

/// The DSL's `make_tiled_tma_atom_A`, C++'s `make_tma_atom_A_sm100`, and their twins for B.
pub(super) fn for_operand(call: &mut Call, operand: Operand) -> Outcome {
    describe(call, Extent::Operand(operand), None)
}

/// With `multicast`, the result is tiled over that many blocks.
fn describe(call: &mut Call, extent: Extent, multicast: Option<IntTuple>) -> Outcome {
    let op = call.required(0, "op")?;
    let fields = op.as_model::<Fields>().ok_or_else(|| op.is_not("a TMA operation"))?;
    let (global, staged) = (
        call.tensor(1, "gmem_tensor")?,
        call.required(2, "smem_layout").or(call.required(2, "smem_layout_"))?,
    );
    let element =
        global.element().ok_or_else(|| Unknown::because("the tensor's element type is not known"))?;
    let unit = call.arguments.generics.first().cloned().or(call.optional(usize::MAX, "internal_type"));
    let unit_bits = match unit.map(|unit| arguments::element(&unit)).transpose()? {
        // Narrow values that are unpacked to bytes are still counted one by one.
        Some(unit) if unit.bits() != 8 || element.bits() >= 8 => unit.bits(),
        _ => element.bits(),
    };
    let is_operand = matches!(extent, Extent::Operand(_));
    let (tile, rank) = match extent {
        Extent::Tile(tiler) => {
            let rank = if let Tree::Leaf(Tile::Layout(tile)) = &tiler { tile.rank() } else { tiler.rank() };
            (compute(call, |algebra| tma::tile(algebra, global.layout(), &tiler))?, rank)
        }
        Extent::Operand(operand) => {
            let (tiler, mma) = (call.tiler(3, "mma_tiler_mnk")?, MmaModel::read(call, 4, "tiled_mma")?.tiled);
            (quietly(call, |algebra| tma::operand_tile(algebra, global.layout(), &tiler, &mma, operand))?, 3)
        }
    };
    let mut shared = crate::library::cute::layout(&staged)?.clone();
    let is_dsl = call.machine.dialect() == Dialect::Dsl;
    if is_dsl && shared.rank() == rank + 1 {
        shared = quietly(call, |_| shared.with_modes(shared.modes().take(0, rank)?))?;
    }
    let (name, blocks) =
        (fields.class.rsplit('.').next().unwrap_or_default(), super::dsl_ops::blocks(fields)?);
    let request = TmaRequest {
        name,
        blocks,
        global: global.layout(),
        element,
        unit_bits,
        shared: &shared,
        tile: &tile,
    };
    let made = quietly(call, |algebra| Tma::new(algebra, &request));
    let mut map = made.as_ref().map(|(_, map)| map.clone()).unwrap_or_default();
    let sizes =
        |layout: &Layout| layout.shape().product_each().leaves().map(Int::known).collect::<Option<Vec<_>>>();
    map.shapes = sizes(&tile).zip(sizes(&shared)).filter(|_| !is_operand).map(Into::into);
    map.start = global.pointer().cloned();
    call.oblige(Obligation::TensorMap(Box::new(map)));
    let descriptor = Arc::new(made?.0);
    let mut atom = CopyModel::of_atom(descriptor.atom.clone(), op.clone());
    atom.tma = Some(descriptor.clone());
    if let Some(multicast) = multicast {
        let blocks = arguments::count(&multicast.product().into())?;
        return Ok(atom.with_tiling(quietly(call, |algebra| descriptor.tiled(algebra, &request, blocks))?));
    }
    if !is_dsl {
        return Ok(Value::model(atom));
    }
    let tensor = coordinates(&descriptor, &global.layout().shape()).unwrap_or_else(Value::from);
    let fields = vec![("atom", Value::model(atom)), ("tma_tensor", tensor), ("smem_layout", staged)];
    Ok(Value::model(Fields { class: INFO, fields }))
}

fn coordinates(descriptor: &Tma, shape: &IntTuple) -> Outcome {
    let layout = descriptor.strides.clone().and_then(|strides| Layout::new(shape, &strides));
    let layout = layout.map_err(|error| Unknown::because(error.to_string()).into_layout())?;
    let origin = Tree::flat(vec![Int::fixed(0); descriptor.dimensions]);
    Ok(Tensor::over(Storage::Coordinates(origin), layout).into())
}

/// C++'s `get_tma_tensor`.
pub(super) fn coordinate_tensor(call: &mut Call) -> Outcome {
    let descriptor =
        CopyModel::read(call, 0, "self")?.tma.ok_or_else(|| Unknown::mistake("this is not a TMA copy"))?;
    coordinates(&descriptor, &call.shape(1, "shape")?)
}

/// `tma_partition`. The DSL returns the shared tensor first, and C++ the global one.
pub(super) fn partition(call: &mut Call) -> Outcome {
    let first =
        if call.arguments.positional.len() == 3 && call.arguments.keywords.is_empty() { 1 } else { 3 };
    let mut share = |position, keyword| {
        partitioned(call, first, position, keyword)
            .unwrap_or_else(|unknown| unknown.derived().into_layout().into())
    };
    let (shared, global) = (share(first, "smem_tensor"), share(first + 1, "gmem_tensor"));
    Ok(Value::tuple(if call.machine.dialect() == Dialect::Dsl { [shared, global] } else { [global, shared] }))
}

fn partitioned(call: &mut Call, first: usize, position: usize, keyword: &str) -> Outcome {
    let (atom, shared) = (CopyModel::read(call, 0, "atom")?.atom, call.tensor(first, "smem_tensor")?);
    let tensor = call.tensor(position, keyword)?;
    let layout =
        quietly(call, |algebra| tma::by_instruction(algebra, &atom, shared.layout(), tensor.layout()))?;
    // Each block of a multicast starts at its own part of the box.
    let blocks = if first == 1 { Layout::unit() } else { call.layout(2, "cta_layout")? };
    if blocks.cosize().static_value() == Some(1) {
        return Ok(tensor.with_layout(layout).into());
    }
    let place =
        call.shape(1, "cta_coord").unwrap_or_else(|_| Tree::Leaf(Int::opaque("cta_coord", IntType::I32)));
    quietly(call, |algebra| {
        let part = atom.reference().get(&[1])?.size().div_trunc(blocks.cosize());
        let block = blocks.offset(&place.to_coord(), algebra.dialect())?.value.product();
        let start = Tree::Leaf(block * part).append(&Tree::Leaf(0.into()), layout.rank() - 1);
        let moved = algebra.domain_offset(&layout, &start.to_coord())?;
        Ok::<_, Error>(tensor.moved(&moved.offset.value, moved.layout)?.into())
    })
}
