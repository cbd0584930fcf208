//! The scale factors of SM120's block-scaled `mma.sync`, which threads hold in registers.

use std::sync::Arc;

use super::arguments::{Reading, quietly, share_of};
use super::mma_model::MmaModel;
use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::hardware::literal::extent;
use crate::hardware::{Operand, TiledMma, staging};
use crate::layout::Layout;
use crate::library::cute;

pub(super) const FUNCTIONS: &[Native] = &[
    Native::new("sm120_make_smem_layout_sfa", |call| shared_layout(call, 0)),
    Native::new("sm120_make_smem_layout_sfb", |call| shared_layout(call, 1)),
    Native::new("get_layoutSFA_TV", |call| tv(call, Operand::A)),
    Native::new("get_layoutSFB_TV", |call| tv(call, Operand::B)),
    Native::new("partition_fragment_SFA", |call| fragment(call, Operand::A, "sfa_tensor")),
    Native::new("partition_fragment_SFB", |call| fragment(call, Operand::B, "sfb_tensor")),
    Native::new("get_permutation_mnk", permutation),
];

fn shared_layout(call: &mut Call, mode: usize) -> Outcome {
    let (mma, tile) = (MmaModel::read(call, 0, "tiled_mma")?.tiled, call.shape(1, "tile_shape_mnk")?);
    let (run, stages) = (call.count(2, "sf_vec_size")?, call.count(3, "num_stages")?);
    quietly(call, |_| {
        let tile = [extent(&tile, &[mode])?, extent(&tile, &[2])?];
        staging::warp_scale_factors(tile, run, mma.atom.shape[2], stages).map(Value::from)
    })
}

/// The MMA at `position`, with its scale factors in the place of its inputs.
fn of_scale_factors(call: &mut Call, position: usize, keyword: &str) -> Result<TiledMma, Unknown> {
    let mut mma = TiledMma::clone(&MmaModel::read(call, position, keyword)?.tiled);
    mma.atom = Arc::new(mma.atom.of_scale_factors()?);
    Ok(mma)
}

fn tv(call: &mut Call, operand: Operand) -> Outcome {
    let mma = of_scale_factors(call, 0, "tiled_mma")?;
    quietly(call, |algebra| mma.tv(algebra, operand)).map(Value::from)
}

fn fragment(call: &mut Call, operand: Operand, keyword: &str) -> Outcome {
    let (tensor, mma, thread) =
        (call.tensor(0, keyword)?, of_scale_factors(call, 1, "thr_mma")?, call.thread(2)?);
    let mut partition = quietly(call, |algebra| mma.partition(algebra, tensor.layout(), operand, &thread))?;
    // Unlike an input's, the tiles stay bracketed until everything is flattened.
    partition.coord = partition.coord.replace(1, &crate::layout::Tree::flat([None, None]))?;
    let mut modes = share_of(call, &tensor, partition)?.layout().modes().flatten().group(0, 2)?;
    if operand == Operand::B {
        modes = modes.group(1, 3)?;
    }
    let layout = Layout::from_modes(modes)?.compact_like()?;
    Ok(cute::registers(call, tensor.element(), layout))
}

fn permutation(call: &mut Call) -> Outcome {
    let rows = extent(&call.shape(0, "tile_shape_mnk")?, &[0])?.min(128);
    let depth = if call.required(2, "use_mxf8f6f4")?.as_known()? == 0 { 64 } else { 32 };
    let columns = crate::hardware::literal::layout((8, 2, 2), (1, 16, 8))?;
    Ok(Value::tuple([Value::int(rows), columns.into(), Value::int(depth)]))
}
