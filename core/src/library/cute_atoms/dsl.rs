//! The CuTe DSL's names. Its modules re-export one another's items, so a path is read for its last
//! name and for the one module on the way that decides between namesakes.

use super::storage::Vocabulary;
use super::symbol::Family;
use super::{allocator, blackwell, copy_model, dsl_ops, geforce, hopper, pipeline, tma};
use crate::eval::{Native, Value};
use crate::hardware::Operand;

const FUNCTIONS: &[Native] = &[
    Native::new("make_copy_atom", dsl_ops::make_copy_atom),
    Native::new("make_mma_atom", |call| dsl_ops::mma_atom(call, call.required(0, "op")?)),
    Native::new("make_tiled_mma", dsl_ops::make_tiled_mma),
    Native::new("make_tiled_copy", copy_model::of_layout),
    Native::new("make_tiled_tma_atom", tma::for_tile),
    Native::new("make_tiled_tma_atom_A", |call| tma::for_operand(call, Operand::A)),
    Native::new("make_tiled_tma_atom_B", |call| tma::for_operand(call, Operand::B)),
    Native::new("tma_partition", tma::partition),
    Native::new("get_tmem_copy_properties", dsl_ops::tmem_copy_properties),
];

/// The item at a path within the package `cutlass`.
pub(super) fn item(path: &str) -> Option<Value> {
    let (modules, name) = path.rsplit_once('.').unwrap_or(("", path));
    let within = |names: &[&'static str]| {
        names.iter().copied().find(|name| modules.split('.').any(|module| module == *name))
    };
    if name == "create" && within(&pipeline::CLASSES).is_some() && within(&["experimental"]).is_none() {
        return Some(pipeline::CREATE.into());
    } else if name == "create" && within(&["PipelineTmaStore"]).is_some() {
        return Some(super::named_barrier::STORE_PIPELINE.into());
    } else if name == "NamedBarrier" && within(&["pipeline"]).is_some() {
        return Some(super::named_barrier::NAMED_BARRIER.into());
    }
    if name == "make_pipeline_state" && within(&["experimental"]).is_none() {
        return Some(super::pipeline_state::MAKE.into());
    }
    if within(&["experimental", "pipeline", "torch", "rubin_helpers"]).is_some() {
        return None;
    }
    if name.ends_with("Op") {
        let class =
            within(&["warp", "warpgroup", "tcgen05", "cpasync"]).map(|module| format!("{module}.{name}"));
        return Native::find(dsl_ops::OPERATIONS, class.as_deref().unwrap_or(name));
    }
    let is_hopper = within(&["sm90", "hopper_helpers"]).is_some() || name.starts_with("sm90_");
    match name {
        "struct" => Some(Value::model(Vocabulary::Struct)),
        "SmemAllocator" => Some(Value::model(allocator::SHARED)),
        "TmemAllocator" => Some(Value::model(allocator::TENSOR)),
        _ if is_hopper => Native::find(hopper::FUNCTIONS, name).or_else(|| Family::named(name)),
        _ if modules.is_empty() || modules == "cute" || !matches!(name, "copy" | "gemm") => {
            let tables = [FUNCTIONS, blackwell::FUNCTIONS, geforce::FUNCTIONS, allocator::FUNCTIONS];
            let own = tables.iter().find_map(|table| Native::find(table, name));
            own.or_else(|| super::shared_function(name)).or_else(|| Family::named(name))
        }
        // `tcgen05.copy` and `utils.gemm` are modules.
        _ => None,
    }
}
