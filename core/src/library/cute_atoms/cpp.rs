//! CuTe C++'s names for instructions and for the types made of them. A type is its default value.

use super::arguments::{self, Reading, quietly};
use super::copy_model::{self, CopyModel, Instruction};
use super::mma_model::{self, MmaModel};
use super::symbol::{Fields, GROUP, MAJOR};
use super::{blackwell, tma};
use crate::eval::{Call, Generic, Native, Outcome, Unknown, Value};
use crate::hardware::literal::extent;
use crate::hardware::{
    CopyOp, Major, MmaAtom, Operand, Residence, SmemAtom, Transport, copy_named, mma_named,
};
use crate::layout::{Dialect, Error};

pub(super) const FUNCTIONS: &[Native] = &[
    Native::new("make_tiled_copy", |call| match call.given(2, "tiler_mn") {
        Some(Value::Tuple(_)) => copy_model::of_layout(call),
        _ => copy_model::of_blocks(call),
    }),
    Native::new("make_tiled_copy_impl", copy_model::of_layout),
    Native::new("make_tiled_mma", super::dsl_ops::make_tiled_mma),
    Native::new("tile_size", mma_model::tile_size),
    Native::new("tile_shape", |call| {
        let mma = MmaModel::read(call, 0, "mma")?.tiled;
        Ok(Value::tuple([0, 1, 2].map(|mode| mma.tile_size(mode).into())))
    }),
    Native::new("thr_size", |call| Ok(MmaModel::read(call, 0, "mma")?.tiled.threads.size().into())),
    Native::new("ss_op_selector", |call| select_wgmma(call, Residence::Descriptor)),
    Native::new("rs_op_selector", |call| select_wgmma(call, Residence::Registers)),
    Native::new("make_tma_atom", tma::for_tile),
    Native::new("make_tma_copy", tma::for_tile),
    Native::new("make_tma_copy_A_sm90", |call| tma::for_gemm(call, 1)),
    Native::new("make_tma_copy_B_sm90", |call| tma::for_gemm(call, 0)),
    Native::new("make_tma_copy_C_sm90", |call| tma::for_gemm(call, 2)),
    Native::new("make_tma_atom_A_sm100", |call| tma::for_operand(call, Operand::A)),
    Native::new("make_tma_atom_B_sm100", |call| tma::for_operand(call, Operand::B)),
    Native::new("tma_partition", tma::partition),
    Native::new("tile_to_mma_shape", blackwell::tile_to_mma_shape),
    Native::new("get_utccp_smem_desc_tensor", |call| blackwell::descriptors(call, 0)),
];

/// A table from lines of `names => function`.
macro_rules! templates {
    ($($($name:literal)+ => $run:expr;)*) => { &[$($(Native::new($name, $run),)+)*] };
}

const TEMPLATES: &[Native] = templates! {
    "Copy_Atom" => copy_atom;
    "Copy_Traits" "MMA_Traits" "MMA_Atom" => |call| call.required(0, "operation");
    "TiledCopy" => copy_model::of_layout;
    "TiledMMA" => super::dsl_ops::make_tiled_mma;
    "UniversalCopy" "SM80_CP_ASYNC_CACHEALWAYS" "SM80_CP_ASYNC_CACHEGLOBAL" "SM80_CP_ASYNC_CACHEALWAYS_ZFILL"
    "SM80_CP_ASYNC_CACHEGLOBAL_ZFILL" => |call| {
        let bits = call.element(0, "type")?.bits();
        instruction(CopyOp::contiguous(call.name, Transport::Vector(bits), 1, bits.into()))
    };
    "AutoVectorizingCopyWithAssumedAlignment" => |call| {
        let bits = call.optional(0, "bits").map_or(Ok(128), |bits| arguments::count(&bits))?;
        instruction(CopyOp::single(call.name, Transport::Automatic(bits as u32)))
    };
    "UniversalFMA" => scalar_mma;
    "SM100_MMA_F16BF16_SS" "SM100_MMA_F16BF16_TS" "SM100_MMA_F16BF16_2x1SM_SS" "SM100_MMA_F16BF16_2x1SM_TS"
    "SM100_MMA_TF32_SS" "SM100_MMA_TF32_TS" "SM100_MMA_TF32_2x1SM_SS" "SM100_MMA_TF32_2x1SM_TS"
    "SM100_MMA_S8_SS" "SM100_MMA_S8_TS" "SM100_MMA_S8_2x1SM_SS" "SM100_MMA_S8_2x1SM_TS" => tcgen05;
    "Layout_K_INTER_Atom" "Layout_K_SW32_Atom" "Layout_K_SW64_Atom" "Layout_K_SW128_Atom"
    "Layout_MN_INTER_Atom" "Layout_MN_SW32_Atom" "Layout_MN_SW64_Atom" "Layout_MN_SW128_Atom"
    "Layout_MN_SW128_32B_Atom" "Layout_INTER_Atom" "Layout_SW32_Atom" "Layout_SW64_Atom" "Layout_SW128_Atom" => smem_atom;
};

const TMA_OPERATIONS: &[&str] = &[
    "SM90_TMA_LOAD",
    "SM90_TMA_LOAD_MULTICAST",
    "SM90_TMA_STORE",
    "SM90_TMA_REDUCE_ADD",
    "SM100_TMA_2SM_LOAD",
    "SM100_TMA_2SM_LOAD_MULTICAST",
];

/// The item at a path within the namespace `cute`.
pub(super) fn item(path: &str) -> Option<Value> {
    let name =
        ["SM90.", "GMMA.", "UMMA."].iter().fold(path, |path, space| path.strip_prefix(space).unwrap_or(path));
    let automatic = |bits| instruction(CopyOp::single(name, Transport::Automatic(bits)));
    let outcome = match name {
        "Major" => Ok(Value::model(MAJOR)),
        "Major.K" => MAJOR.member(0),
        "Major.MN" => MAJOR.member(1),
        "AutoVectorizingCopy" => automatic(128),
        "DefaultCopy" => automatic(8),
        _ if name.starts_with("partition_shape_") || name == "partition_fragment_C" => {
            return Native::find(mma_model::METHODS, name);
        }
        _ if name.starts_with("SM") => {
            return named_instruction(name).or_else(|| Generic::find(TEMPLATES, name));
        }
        _ => return Native::find(FUNCTIONS, name).or_else(|| Generic::find(TEMPLATES, name)),
    };
    outcome.ok()
}

fn named_instruction(name: &str) -> Option<Value> {
    let outcome = if let Some(class) = TMA_OPERATIONS.iter().find(|class| **class == name) {
        let blocks = GROUP.member(1 + i128::from(name.contains("2SM"))).ok()?;
        Ok(Value::model(Fields { class, fields: vec![("cta_group", blocks)] }))
    } else if let Some(atom) = mma_named(name) {
        MmaModel::of_atom(atom, Value::None, Dialect::Cpp)
    } else {
        instruction(copy_named(name)?)
    };
    Some(outcome.unwrap_or_else(Value::Unknown))
}

fn instruction(op: Result<CopyOp, Error>) -> Outcome {
    Ok(Value::model(Instruction(op?)))
}

fn copy_atom(call: &mut Call) -> Outcome {
    let (op, element) = (call.required(0, "operation")?, call.element(1, "type")?);
    let Instruction(instruction) = op.as_model().ok_or_else(|| op.is_not("a copy instruction"))?;
    CopyModel::new(call, instruction.clone(), element, Value::None).map(Value::model)
}

/// `UniversalFMA<D, A = D, B = A, C = D>`
fn scalar_mma(call: &mut Call) -> Outcome {
    let or = |position, default| {
        call.optional(position, "").map_or(Ok(default), |given| arguments::element(&given))
    };
    let d = call.element(0, "type")?;
    let a = or(1, d)?;
    MmaModel::of_atom(MmaAtom::scalar(call.name, [a, or(2, a)?, or(3, d)?]), Value::None, Dialect::Cpp)
}

/// `SM100_MMA_...<A, B, C, M, N, ...>`. K is always 256 bits.
fn tcgen05(call: &mut Call) -> Outcome {
    let elements = [call.element(0, "A")?, call.element(1, "B")?, call.element(2, "C")?];
    let shape = [call.count(3, "M")?, call.count(4, "N")?, i128::from(256 / elements[0].bits()).max(1)];
    let a = if call.name.ends_with("_TS") { Residence::TensorMemory } else { Residence::Descriptor };
    let atom = MmaAtom::tcgen05(
        call.name,
        shape,
        elements,
        a,
        1 + i128::from(call.name.contains("2x1SM")),
        Dialect::Cpp,
    );
    MmaModel::of_atom(atom, Value::None, Dialect::Cpp)
}

/// `Layout_K_SW128_Atom<T>`, or `Layout_SW128_Atom<T, major>`.
fn smem_atom(call: &mut Call) -> Outcome {
    let kind = call.name.trim_start_matches("Layout_").trim_end_matches("_Atom");
    let atom = match SmemAtom::named(kind) {
        Some(atom) => Some(atom),
        None => SmemAtom::named(&format!(
            "{}_{kind}",
            if call.major(1, "major")? == Major::K { "K" } else { "MN" }
        )),
    };
    let (atom, bits) =
        (atom.ok_or_else(|| Unknown::mistake("there is no such atom"))?, call.element(0, "type")?.bits());
    quietly(call, |_| atom.layout(bits, Dialect::Cpp)).map(Value::from)
}

/// The template arguments of a function, as if they were its plain ones.
fn promote_generics(call: &mut Call) {
    call.arguments.positional = std::mem::take(&mut call.arguments.generics);
}

/// `GMMA::ss_op_selector<A, B, C, TileMNK, ...>()`: the `wgmma` that is as wide as the tile.
fn select_wgmma(call: &mut Call, a: Residence) -> Outcome {
    promote_generics(call);
    let elements = [call.element(0, "A")?, call.element(1, "B")?, call.element(2, "C")?];
    let n = extent(&call.shape(3, "TileShape_MNK")?, &[1])?;
    if !matches!(n, 8 | 16 | 32 | 64 | 96 | 128 | 192 | 256) {
        return Err(Unknown::because("the instruction depends on `CUTE_SM90_EXTENDED_MMA_SHAPES_ENABLED`"));
    }
    let shape = [64, n, i128::from(256 / elements[0].bits())];
    MmaModel::of_atom(MmaAtom::warpgroup("wgmma", shape, elements, a), Value::None, Dialect::Cpp)
}

/// CUTLASS's `ss_smem_selector<major, T, rows, depth>()`: the widest atom that divides the tile.
pub(super) const SMEM_SELECTOR: Native = Native::new("ss_smem_selector", |call| {
    promote_generics(call);
    let (major, bits) = (call.major(0, "major")?, call.element(1, "type")?.bits());
    let contiguous = extent(&call.shape(if major == Major::K { 3 } else { 2 }, "extent")?, &[0])?;
    Ok(SmemAtom::widest(major, bits, contiguous).layout(bits, Dialect::Cpp)?.into())
});
