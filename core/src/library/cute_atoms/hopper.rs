//! `cutlass.utils.hopper_helpers`: the DSL's choices of layouts and instructions for SM90.

use super::arguments::{self, Reading, compute, quietly};
use super::dsl_ops::{copy_atom, mma_atom, operation};
use super::mma_model::MmaModel;
use super::symbol::{ATOM_KIND, Fields, SOURCE};
use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::hardware::literal::{Nested, extent};
use crate::hardware::{Major, Operand, SmemAtom};
use crate::layout::{Dialect, IntTuple};
use crate::view::ElementType;

pub(super) const FUNCTIONS: &[Native] = &[
    Native::new("make_trivial_tiled_mma", trivial_mma),
    Native::new("get_smem_layout_atom", atom_kind),
    Native::new("make_smem_layout_a", |call| operand_layout(call, Operand::A, ["a_layout", "a_dtype"])),
    Native::new("make_smem_layout_b", |call| operand_layout(call, Operand::B, ["b_layout", "b_dtype"])),
    Native::new("make_smem_layout_epi", epilogue_layout),
    Native::new("compute_tile_shape_or_override", epilogue_tile),
    Native::new("get_smem_store_op", |call| store(call, 4)),
    Native::new("sm90_get_smem_store_op", |call| store(call, 4)),
];

fn trivial_mma(call: &mut Call) -> Outcome {
    let element = call.element(0, "a_dtype")?;
    let class = match element.bits() {
        16 => "warpgroup.MmaF16BF16Op",
        _ if element.is_float() => "warpgroup.MmaF8Op",
        _ => "warpgroup.MmaI8Op",
    };
    let [m, n] = arguments::counts(call.machine, &call.required(6, "tiler_mn")?)?;
    let mut fields = Fields::of_call(call, &["a_dtype", "b_dtype"]).fields;
    fields.extend([
        ("a_major_mode", call.required(2, "a_leading_mode")?),
        ("b_major_mode", call.required(3, "b_leading_mode")?),
        ("acc_dtype", call.required(4, "acc_dtype")?),
        ("shape_mnk", Value::from(&(m, n, i128::from(256 / element.bits())).tree())),
        ("a_src", call.optional(7, "a_source").map_or(SOURCE.member(0), Ok)?),
    ]);
    let atom = mma_atom(call, operation(class, fields)?)?;
    let atom = atom.as_model::<MmaModel>().cloned().ok_or_else(|| atom.is_not("an MMA"))?;
    atom.repeated(call, call.optional(5, "atom_layout_mnk"), None)
}

fn atom_kind(call: &mut Call) -> Outcome {
    let (major, bits) = (call.major(0, "layout")?, call.element(1, "element_type")?.bits());
    kind_of(SmemAtom::widest(major, bits, call.count(2, "major_mode_size")?))
}

pub(super) fn kind_of(atom: SmemAtom) -> Outcome {
    let kind = ATOM_KIND.find(|name, _| SmemAtom::named(name) == Some(atom));
    kind.ok_or_else(|| Unknown::mistake("there is no such shared-memory atom"))
}

/// `make_smem_layout_atom`, of both `warpgroup` and `tcgen05`.
pub(super) fn atom_layout(call: &mut Call) -> Outcome {
    let (kind, bits) = (call.required(0, "kind")?, call.element(1, "element_type")?.bits());
    let atom = SmemAtom::named(ATOM_KIND.read(&kind)?.name).ok_or_else(|| kind.is_not("a kind of atom"))?;
    quietly(call, |_| atom.layout(bits, Dialect::Dsl)).map(Value::from)
}

fn widest(call: &mut Call, major: Major, element: ElementType, tile: &IntTuple) -> Result<SmemAtom, Unknown> {
    let contiguous = compute(call, |_| extent(tile, &[usize::from(major == Major::K)]))?;
    Ok(SmemAtom::widest(major, element.bits(), contiguous))
}

fn operand_layout(call: &mut Call, operand: Operand, [order, dtype]: [&str; 2]) -> Outcome {
    let (major, tile) = (call.major(0, order)?, call.tile_mnk(1)?);
    let (element, stages) = (call.element(2, dtype)?, call.shape(3, "num_stages")?);
    let tile = compute(call, |_| tile.select(&operand.modes()))?;
    let atom = widest(call, major, element, &tile)?;
    compute(call, |algebra| atom.staged(algebra, element.bits(), &tile, &stages)).map(Value::from)
}

fn epilogue_layout(call: &mut Call) -> Outcome {
    let (element, major) = (call.element(0, "epi_dtype")?, call.major(1, "epi_layout")?);
    let (tile, stages) = (call.shape(2, "epi_tile")?, call.shape(3, "epi_stage")?);
    let atom = widest(call, major, element, &tile)?;
    let target = call.shape_or(4, "smem_trg_shape", tile.append(&stages, 1))?;
    let order = call.shape_or(5, "smem_order", atom.order())?;
    compute(call, |algebra| {
        algebra.tile_to_shape(&atom.layout(element.bits(), Dialect::Dsl)?, &target, Some(&order))
    })
    .map(Value::from)
}

fn epilogue_tile(call: &mut Call) -> Outcome {
    if let Some(tile) = call.optional(3, "epi_tile_override") {
        return Ok(tile);
    }
    let tile = call.shape(0, "tile_shape_mnk")?;
    let (rows, columns) = match call.optional(2, "is_cooperative").map_or(Ok(0), |flag| flag.as_known())? {
        0 if call.element(1, "element_type")?.bits() == 8 => (64, 64),
        0 => (64, 32),
        _ => (128, 32),
    };
    let tile =
        compute(call, |_| Ok((extent(&tile, &[0])?.min(rows), extent(&tile, &[1])?.min(columns)).tree()))?;
    Ok(Value::from(&tile))
}

/// `stmatrix` of this many matrices for 16-bit outputs, and plain stores for others.
pub(super) fn store(call: &mut Call, matrices: u32) -> Outcome {
    let (major, element) = (call.major(0, "layout_d")?, call.element(1, "elem_ty_d")?);
    store_atom(call, major, element, (element.bits() == 16).then_some(matrices))
}

pub(super) fn store_atom(
    call: &mut Call,
    major: Major,
    element: ElementType,
    matrices: Option<u32>,
) -> Outcome {
    let op = match matrices {
        None => operation("CopyUniversalOp", Vec::new()),
        Some(count) => operation(
            if element.bits() == 8 { "warp.StMatrix16x8x8bOp" } else { "warp.StMatrix8x8x16bOp" },
            vec![("transpose", (major == Major::Mn).into()), ("num_matrices", Value::int(count))],
        ),
    };
    copy_atom(call, op?, element, 0)
}
