//! `cutlass.utils.blackwell_helpers`, `blockscaled_layout` and the helpers of `tcgen05`: the DSL's
//! choices of layouts and instructions for SM100.

use super::arguments::{self, Reading, compute, quietly};
use super::copy_model::CopyModel;
use super::dsl_ops::{copy_atom, mma_atom, operation};
use super::hopper;
use super::mma_model::{MmaModel, descriptor_tensor};
use super::symbol::{self, Fields, GROUP, PACK, REPEAT, SOURCE};
use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::hardware::epilogue::{self, Output};
use crate::hardware::literal::{Nested, extent};
use crate::hardware::{Major, Operand, SmemAtom, Transport, staging, tmem};
use crate::layout::{IntTuple, Tile, Tree};
use crate::num::Int;
use crate::view::ElementType;

pub(super) const FUNCTIONS: &[Native] = &[
    Native::new("make_trivial_tiled_mma", |call| trivial_mma(call, false)),
    Native::new("make_blockscaled_trivial_tiled_mma", |call| trivial_mma(call, true)),
    Native::new("get_smem_layout_atom_ab", atom_kind),
    Native::new("make_smem_layout", plain_layout),
    Native::new("make_smem_layout_a", |call| operand_layout(call, Operand::A, ["a_dtype", "a_major_mode"])),
    Native::new("make_smem_layout_b", |call| operand_layout(call, Operand::B, ["b_dtype", "b_major_mode"])),
    Native::new("make_smem_layout_epi", epilogue_layout),
    Native::new("compute_epilogue_tile_shape", epilogue_tile),
    Native::new("get_tmem_load_op", accumulator_load),
    Native::new("get_smem_store_op", accumulator_store),
    Native::new("sm120_get_smem_store_op", |call| hopper::store(call, 2)),
    Native::new("cluster_shape_to_tma_atom_A", |call| tma_load(call, |cluster, _| cluster[1] > 1)),
    Native::new("cluster_shape_to_tma_atom_B", |call| tma_load(call, |cluster, blocks| cluster[0] != blocks)),
    Native::new("cluster_shape_to_tma_atom_SFB", |call| {
        tma_load(call, |cluster, blocks| cluster[0].max(blocks) > 1)
    }),
    Native::new("get_num_tmem_alloc_cols", allocated_columns),
    Native::new("find_tmem_tensor_col_offset", |call| {
        columns(call, &call.required(0, "tmem_tensor")?).map(Value::from)
    }),
    Native::new("make_smem_layout_atom", hopper::atom_layout),
    Native::new("tile_to_mma_shape", tile_to_mma_shape),
    Native::new("get_s2t_smem_desc_tensor", |call| descriptors(call, 1)),
    Native::new("tile_atom_to_shape_SF", global_scale_factors),
    Native::new("BlockScaledBasicChunk", |call| {
        if call.given(1, "major_mode").is_some() {
            return Err(Unknown::because("a chunk of scale factors with a `major_mode` is not modelled"));
        }
        let run = call.count(0, "sf_vec_size")?;
        let layout = quietly(call, |_| staging::scale_factor_block(run))?;
        Ok(crate::library::python::Namespace::of(call.machine, [("layout".into(), layout.into())]))
    }),
    Native::new("make_smem_layout_sfa", |call| shared_scale_factors(call, Operand::A)),
    Native::new("make_smem_layout_sfb", |call| shared_scale_factors(call, Operand::B)),
    Native::new("make_tmem_layout_sfa", |call| held_scale_factors(call, Operand::A)),
    Native::new("make_tmem_layout_sfb", |call| held_scale_factors(call, Operand::B)),
];

fn trivial_mma(call: &mut Call, is_scaled: bool) -> Outcome {
    // The older form names one type for both inputs.
    let has_two_types = match call.arguments.positional.get(1) {
        Some(Value::Unknown(unknown)) => return Err(unknown.derived()),
        Some(second) => matches!(second, Value::Element(_)),
        None => call.arguments.keyword("b_dtype").is_some(),
    };
    let types: &[_] = if has_two_types { &["a_dtype", "b_dtype"] } else { &["ab_dtype"] };
    let kind: &[_] = if is_scaled { &["sf_dtype", "sf_vec_size"] } else { &["acc_dtype"] };
    let names =
        [types, &["a_leading_mode", "b_leading_mode"], kind, &["cta_group", "mma_tiler_mn", "a_source"]];
    let mut given = Fields::of_call(call, &names.concat());
    let element = arguments::element(given.need(types[0])?)?;
    let is_f4 = element.bits() == 4 && given.get("b_dtype").is_none_or(|b| b.is_same(&element.into()));
    let (class, k) = match element.bits() {
        _ if is_scaled && is_f4 => ("tcgen05.MmaMXF4NVF4Op", 64),
        _ if is_scaled => ("tcgen05.MmaMXF8F6F4Op", 32),
        32 => ("tcgen05.MmaTF32Op", 8),
        16 => ("tcgen05.MmaF16BF16Op", 16),
        _ if element.is_float() => ("tcgen05.MmaF8F6F4Op", 32),
        _ => ("tcgen05.MmaI8Op", 32),
    };
    let [m, n] = arguments::counts(call.machine, given.need("mma_tiler_mn")?)?;
    given.or_else("shape_mnk", Value::from(&(m, n, k).tree()));
    given.or_else("a_major_mode", given.get("a_leading_mode").cloned());
    given.or_else("b_major_mode", given.get("b_leading_mode").cloned());
    given.or_else("a_src", given.get("a_source").cloned().or(SOURCE.member(0).ok()));
    mma_atom(call, operation(class, given.fields)?)
}

fn atom_kind(call: &mut Call) -> Outcome {
    let (major, element) = (call.major(0, "major_mode")?, call.element(1, "element_type")?);
    let tile = call.shape(2, "smem_shape_mn_k")?;
    hopper::kind_of(compute(call, |_| SmemAtom::for_tcgen05(major, element.bits(), &tile))?)
}

fn plain_layout(call: &mut Call) -> Outcome {
    let (major, tile) = (call.major(0, "leading_mode")?, call.shape(1, "smem_tile_shape")?);
    let (bits, stages) = (call.element(2, "a_dtype")?.bits(), call.shape(3, "num_stages")?);
    compute(call, |algebra| {
        let staged = SmemAtom::for_tcgen05(major, bits, &tile)?.staged(algebra, bits, &tile, &stages)?;
        algebra.coalesce_by(&staged, &(1, 1, 1).tree()).map(Value::from)
    })
}

fn operand_layout(call: &mut Call, operand: Operand, [dtype, mode]: [&str; 2]) -> Outcome {
    let (mma, tile) = (MmaModel::read(call, 0, "tiled_mma")?, call.tile_mnk(1)?);
    let (bits, stages) = (call.element(2, dtype)?.bits(), call.shape(3, "num_stages")?);
    let major = match call.optional(4, "is_k_major") {
        Some(flag) => {
            if flag.as_known()? == 0 {
                Major::Mn
            } else {
                Major::K
            }
        }
        None => symbol::major(&call.machine.attribute(&mma.op, mode, call.span))?,
    };
    compute(call, |algebra| {
        staging::tcgen05_operand(algebra, &mma.tiled, (operand, major, bits), &tile, &stages)
    })
    .map(Value::from)
}

/// The extents of an epilogue tile, whose modes may be layouts, and how many of each are consecutive.
fn tile_extents(call: &mut Call, position: usize) -> Result<[IntTuple; 2], Unknown> {
    let tile = call.tiler(position, "epi_tile")?;
    let each = |measure: fn(&crate::layout::Layout) -> Int| {
        let extents = tile.map(|mode| match mode {
            Tile::Layout(layout) => measure(layout),
            Tile::Extent(extent) => extent.clone(),
            Tile::Keep => Int::fixed(0),
        });
        extents.product_each()
    };
    Ok([each(|layout| layout.size()), each(|layout| crate::hardware::vector::run(layout).0.into())])
}

fn epilogue_layout(call: &mut Call) -> Outcome {
    let (bits, major) = (call.element(0, "epi_dtype")?.bits(), call.major(1, "epi_layout")?);
    let ([tile, runs], stages) = (tile_extents(call, 2)?, call.shape(3, "epi_stage")?);
    compute(call, |algebra| SmemAtom::for_tcgen05(major, bits, &runs)?.staged(algebra, bits, &tile, &stages))
        .map(Value::from)
}

fn output(call: &Call, [order, dtype]: [usize; 2], letter: char) -> Result<Output, Unknown> {
    let major = call.major(order, &format!("layout_{letter}"))?;
    Ok(Output { major, bits: call.element(dtype, &format!("elem_ty_{letter}"))?.bits() })
}

/// The block's tile of accumulators, and how the epilogue's warps share it.
fn block_and_warps(call: &mut Call, pair_position: usize) -> Result<[[i128; 2]; 2], Unknown> {
    let tile = call.shape(0, "cta_tile_shape")?;
    let block = compute(call, |_| Ok([extent(&tile, &[0])?, extent(&tile, &[1])?]))?;
    let warps = match call.optional(usize::MAX, "tmem_warp_shape_mn") {
        Some(warps) => arguments::counts(call.machine, &warps)?,
        None => epilogue::warps(block[0], call.required(pair_position, "use_2cta_instrs")?.as_known()? != 0),
    };
    Ok([block, warps])
}

fn epilogue_tile(call: &mut Call) -> Outcome {
    let ([block, warps], written) = (block_and_warps(call, 1)?, output(call, [2, 3], 'd')?);
    let source = match call.optional(usize::MAX, "elem_ty_c") {
        Some(element) => {
            let major =
                call.optional(usize::MAX, "layout_c").map_or(Ok(Major::Mn), |order| symbol::major(&order))?;
            Some(Output { major, bits: arguments::element(&element)?.bits() })
        }
        None => None,
    };
    Ok(Value::tuple(
        quietly(call, |algebra| epilogue::tile(algebra, block, warps, written, source))?.map(Value::from),
    ))
}

fn accumulator_load(call: &mut Call) -> Outcome {
    let ([_, warps], written) = (block_and_warps(call, 5)?, output(call, [1, 2], 'd')?);
    let (accumulator, [tile, _]) = (call.element(3, "elem_ty_acc")?, tile_extents(call, 4)?);
    let load = quietly(call, |_| {
        epilogue::load(
            [extent(&tile, &[0])? / warps[0], extent(&tile, &[1])? / warps[1]],
            accumulator.bits(),
            written,
        )
    })?;
    let halves = if (load.lanes, load.bits) == (16, 32) { "x2" } else { "" };
    let fields = vec![("repeat", REPEAT.member(load.repeat)?), ("pack", PACK.member(load.packed.into())?)];
    copy_atom(
        call,
        operation(&format!("tcgen05.Ld{}x{}b{halves}Op", load.lanes, load.bits), fields)?,
        accumulator,
        0,
    )
}

fn accumulator_store(call: &mut Call) -> Outcome {
    let (written, accumulator) = (output(call, [0, 1], 'd')?, call.element(2, "elem_ty_acc")?);
    let matrices = match CopyModel::read(call, 3, "tiled_tmem_load")?.atom.op.transport {
        Transport::TensorMemory(load) if load.is_load => {
            epilogue::matrices_stored(load, accumulator.bits(), written)
        }
        _ => None,
    };
    hopper::store_atom(call, written.major, call.element(1, "elem_ty_d")?, matrices)
}

fn tma_load(call: &mut Call, is_multicast: fn([i128; 2], i128) -> bool) -> Outcome {
    let (cluster, threads) = (call.shape(0, "cluster_shape_mnk")?, call.layout(1, "atom_thr_id")?.shape());
    let (cluster, blocks) =
        compute(call, |_| Ok(([extent(&cluster, &[0])?, extent(&cluster, &[1])?], extent(&threads, &[])?)))?;
    let kind = if is_multicast(cluster, blocks) { "Multicast" } else { "" };
    operation(&format!("cpasync.CopyBulkTensorTileG2S{kind}Op"), vec![("cta_group", GROUP.member(blocks)?)])
}

fn columns(call: &mut Call, tensor: &Value) -> Result<Int, Unknown> {
    let tensor = tensor.as_tensor()?;
    quietly(call, |algebra| {
        tmem::columns(algebra, tensor.layout(), tensor.element().map_or(32, ElementType::bits))
    })
}

fn allocated_columns(call: &mut Call) -> Outcome {
    let given = call.required(0, "tmem_tensors")?;
    let tensors = if given.as_tensor().is_ok() { vec![given] } else { call.machine.items(&given)? };
    let total = Int::sum(tensors.iter().map(|tensor| columns(call, tensor)).collect::<Result<Vec<_>, _>>()?);
    match call.optional(1, "rounding").map_or(Ok(1), |flag| flag.as_known())? {
        0 => Ok(total.into()),
        _ => Ok(Value::int((arguments::count(&total.into())? as u32).next_power_of_two().max(32))),
    }
}

pub(super) fn tile_to_mma_shape(call: &mut Call) -> Outcome {
    let (atom, shape) = (call.layout(0, "atom")?, call.shape(1, "mma_tile_shape")?);
    let order = call.shape_or(2, "order", Tree::flat((1..shape.rank()).map(Int::from)))?;
    compute(call, |algebra| staging::tile_to_mma_shape(algebra, &atom, &shape, Some(&order))).map(Value::from)
}

/// The descriptors through which `tcgen05.cp` reads the tensor at `position`.
pub(super) fn descriptors(call: &mut Call, position: usize) -> Outcome {
    let tensor = call.tensor(position, "smem_tensor")?;
    let bits =
        tensor.element().ok_or_else(|| Unknown::because("the tensor's element type is not known"))?.bits();
    Ok(descriptor_tensor(quietly(call, |algebra| algebra.recast(tensor.layout(), bits, 128))?).into())
}

fn global_scale_factors(call: &mut Call) -> Outcome {
    let (shape, run) = (call.shape(0, "Shape")?, call.count(1, "sf_vec_size")?);
    quietly(call, |algebra| {
        algebra.tile_to_shape(&staging::scale_factor_block(run)?, &shape, Some(&(2, 1, 3).tree()))
    })
    .map(Value::from)
}

fn shared_scale_factors(call: &mut Call, operand: Operand) -> Outcome {
    let (mma, tile) = (MmaModel::read(call, 0, "tiled_mma")?, call.tile_mnk(1)?);
    let (run, stages) = (call.count(2, "sf_vec_size")?, call.shape(3, "num_stages")?);
    quietly(call, |algebra| staging::scale_factors(algebra, &mma.tiled, (operand, run), &tile, &stages))
        .map(Value::from)
}

fn held_scale_factors(call: &mut Call, operand: Operand) -> Outcome {
    let (mma, tile) = (MmaModel::read(call, 0, "tiled_mma")?, call.tile_mnk(1)?);
    let rows = compute(call, |_| Ok(extent(&tile, &[0])? / extent(&mma.tiled.atom.threads.shape(), &[])?))?;
    if operand == Operand::B && rows == 64 {
        return Err(Unknown::because("scale factors for blocks of 64 rows are not modelled"));
    }
    let shape = call.layout(3, "smem_layout")?.shape();
    quietly(call, |algebra| tmem::scale_factors(algebra, &shape)).map(Value::from)
}
