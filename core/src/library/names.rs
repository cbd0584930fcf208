//! What a call is known to do by its name alone, which counts when it cannot be evaluated.
//!
//! Some calls give a layout or a tensor. When such a call cannot be evaluated, its result counts as
//! a layout that was met and not determined.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

const PREFIXES: &[&str] = &["partition_fragment_", "make_fragment", "make_smem_layout", "make_rmem_tensor"];

const SUFFIXES: &[&str] = &["_divide", "_product", "_inverse"];

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "ComposedLayout", "Layout", "Tensor",
    "allocate_tensor", "as_position_independent_swizzle_tensor", "coalesce", "complement", "compose",
    "composition", "domain_offset", "downcast", "filter_zeros", "from_dlpack", "get_tensor",
    "get_tma_tensor", "group_modes", "local_partition", "local_tile", "make_composed_layout",
    "make_fake_compact_tensor", "make_fake_tensor", "make_identity_layout", "make_identity_tensor",
    "make_layout", "make_layout_like", "make_ordered_layout", "make_tensor", "make_tensor_like",
    "mark_compact_shape_dynamic", "mark_layout_dynamic", "max_common_layout", "nullspace",
    "partition_A", "partition_B", "partition_C", "partition_D", "partition_S", "recast", "recast_layout",
    "recast_tensor", "retile", "retile_D", "retile_S", "shared_array", "tile_to_mma_shape",
    "tile_to_shape", "tma_partition", "upcast",
];

pub(super) fn gives_layout(name: &str) -> bool {
    static ALL: LazyLock<FxHashSet<&str>> = LazyLock::new(|| NAMES.iter().copied().collect());
    ALL.contains(name)
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// Whether a call of this name reads or writes memory.
pub(super) fn accesses_memory(name: &str) -> bool {
    ["copy", "copy_if", "autovec_copy", "basic_copy", "basic_copy_if", "load", "store", "gather", "scatter"]
        .contains(&name)
        || name.starts_with("atomic")
}
