//! The instructions of `cutlass.cute.nvgpu`. An operation object only holds its arguments; the atom
//! is built from them when the code asks for one.

use super::arguments::{self, Reading, quietly};
use super::copy_model::{CopyModel, Instruction};
use super::mma_model::MmaModel;
use super::symbol::{Fields, GROUP, MAJOR, PACK, REPEAT, SOURCE, UNPACK};
use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::hardware::{CopyOp, MmaAtom, Residence, TmemAccess, Transport};
use crate::layout::{Dialect, Error};
use crate::library::cute_dsl::refuse;
use crate::view::ElementType::{self, F4E2M1, F32, Signed, TF32};

/// A table of constructors from lines of `names: [parameters]`.
macro_rules! operations {
    ($($($name:literal)+ : $parameters:expr;)*) => {
        &[$($(Native::new($name, |call| Ok(describe(call, &$parameters))),)+)*]
    };
}

const SHAPE: &str = "instruction_shape";
const BLOCKS: &str = "cta_group";
const A_MAJOR: &str = "a_major_mode";
const B_MAJOR: &str = "b_major_mode";

/// Class names carry their module, since several modules have an `MmaF16BF16Op`.
pub(super) const OPERATIONS: &[Native] = operations! {
    "MmaUniversalOp": ["abacc_dtype"];
    "warp.MmaF16BF16Op" "warp.MmaFP8Op": ["ab_dtype", "acc_dtype", "shape_mnk"];
    "warp.MmaMXF4Op" "warp.MmaMXF4NVF4Op" "warp.MmaMXF8Op": ["ab_dtype", "acc_dtype", "sf_type"];
    "warp.MmaMXF8F6F4Op": ["a_dtype", "b_dtype", "acc_dtype", "sf_type"];
    "warp.MmaTF32Op": ["shape_mnk"];
    "warpgroup.MmaF16BF16Op": ["ab_dtype", "acc_dtype", SHAPE, "a_src", A_MAJOR, B_MAJOR];
    "warpgroup.MmaF8Op" "warpgroup.MmaI8Op": ["a_dtype", "b_dtype", "acc_dtype", SHAPE, "a_src", A_MAJOR, B_MAJOR];
    "tcgen05.MmaF16BF16Op" "tcgen05.MmaFP8Op": ["ab_dtype", "acc_dtype", SHAPE, BLOCKS, "a_src", A_MAJOR, B_MAJOR];
    "tcgen05.MmaTF32Op": [SHAPE, BLOCKS, "a_src", A_MAJOR, B_MAJOR];
    "tcgen05.MmaI8Op" "tcgen05.MmaMXF8Op": ["ab_dtype", SHAPE, BLOCKS, "a_src", A_MAJOR, B_MAJOR];
    "tcgen05.MmaF8F6F4Op": ["a_dtype", "b_dtype", "acc_dtype", SHAPE, BLOCKS, "a_src", A_MAJOR, B_MAJOR];
    "tcgen05.MmaMXF8F6F4Op": ["a_dtype", "b_dtype", SHAPE, BLOCKS, "a_src", A_MAJOR, B_MAJOR];
    "tcgen05.MmaMXF4Op" "tcgen05.SM103MmaMXF4Op": [SHAPE, BLOCKS, "a_src"];
    "tcgen05.MmaMXF4NVF4Op" "tcgen05.SM103MmaMXF4NVF4Op": ["sf_dtype", SHAPE, BLOCKS, "a_src"];

    "CopyUniversalOp" "CopyG2ROp" "CopyR2GOp" "CopyS2ROp" "CopyR2SOp": [];
    "cpasync.CopyG2SOp": ["cache_mode"];
    "cpasync.CopyBulkG2SOp" "cpasync.CopyBulkG2SMulticastOp" "cpasync.CopyBulkS2GOp" "cpasync.CopyBulkS2SOp": [];
    "cpasync.CopyBulkTensorTileG2SOp" "cpasync.CopyBulkTensorTileG2SMulticastOp": [BLOCKS];
    "cpasync.CopyBulkTensorTileS2GOp" "cpasync.CopyReduceBulkTensorTileS2GOp": [];
    "warp.LdMatrix8x8x16bOp" "warp.LdMatrix8x16x8bOp" "warp.LdMatrix16x8x8bOp" "warp.LdMatrix16x16x8bOp"
    "warp.StMatrix8x8x16bOp" "warp.StMatrix16x8x8bOp":
        ["transpose", "num_matrices", "unpack_bits"];
    "tcgen05.Ld32x32bOp" "tcgen05.Ld16x64bOp" "tcgen05.Ld16x128bOp" "tcgen05.Ld16x256bOp" "tcgen05.Ld16x32bx2Op"
    "tcgen05.LdRed32x32bOp": ["repeat", "pack"];
    "tcgen05.St32x32bOp" "tcgen05.St16x64bOp" "tcgen05.St16x128bOp" "tcgen05.St16x256bOp" "tcgen05.St16x32bx2Op":
        ["repeat", "unpack"];
    "tcgen05.Cp4x32x128bOp": [BLOCKS];
};

fn describe(call: &mut Call, parameters: &[&'static str]) -> Value {
    Value::model(completed(Fields::of_call(call, parameters)))
}

/// `op` with the fields that its class implies.
pub(super) fn completed(mut op: Fields) -> Fields {
    let class = op.class;
    let implied = [("TF32", TF32), ("MXF4", F4E2M1)].into_iter().find(|(word, _)| class.contains(word));
    if class.contains("Mma") {
        let input =
            op.get("ab_dtype").or(op.get("abacc_dtype")).cloned().or(implied.map(|(_, ty)| ty.into()));
        op.or_else("a_dtype", input.clone());
        op.or_else("b_dtype", input);
        op.or_else("acc_dtype", op.get("abacc_dtype").cloned());
        op.or_else("acc_dtype", Value::from(if class.contains("I8") { Signed(32) } else { F32 }));
        op.or_else("shape_mnk", op.get(SHAPE).cloned());
        if class.starts_with("warp.MmaMX") {
            op.or_else(
                "shape_mnk",
                Value::tuple([16, 8, if class.contains("MXF4") { 64 } else { 32 }].map(Value::int)),
            );
        }
        op.or_else(A_MAJOR, MAJOR.member(0).ok());
        op.or_else(B_MAJOR, MAJOR.member(0).ok());
    }
    if class.starts_with("tcgen05.Ld") || class.starts_with("tcgen05.St") {
        op.or_else("repeat", REPEAT.member(1).ok());
        op.or_else("pack", PACK.member(0).ok());
        op.or_else("unpack", UNPACK.member(0).ok());
    }
    if class.contains("Matrix") {
        op.or_else("transpose", Value::from(false));
        op.or_else("num_matrices", Value::int(1));
    }
    op.or_else(BLOCKS, GROUP.member(1).ok());
    op
}

pub(super) fn blocks(op: &Fields) -> Result<i128, Unknown> {
    Ok(GROUP.read(op.need(BLOCKS)?)?.value)
}

/// The atom that an operation describes. An atom stays as it is.
pub(super) fn mma_atom(call: &mut Call, described: Value) -> Outcome {
    if described.as_model::<MmaModel>().is_some() {
        return Ok(described);
    }
    let op = described.as_model::<Fields>().ok_or_else(|| described.is_not("an MMA operation"))?;
    let element = |name| arguments::element(op.need(name)?);
    let elements = [element("a_dtype")?, element("b_dtype")?, element("acc_dtype")?];
    let Some((module, name)) = op.class.split_once('.') else {
        return MmaModel::of_atom(MmaAtom::scalar(op.class, elements), described.clone(), Dialect::Dsl);
    };
    let shape = arguments::counts(call.machine, op.need("shape_mnk")?)?;
    let a = || {
        let source = SOURCE.read(op.need("a_src")?)?.value as usize;
        Ok::<_, Unknown>([Residence::Descriptor, Residence::Registers, Residence::TensorMemory][source])
    };
    let atom = match module {
        "warp" => MmaAtom::warp(name, shape, elements),
        "warpgroup" => MmaAtom::warpgroup(name, shape, elements, a()?),
        _ => MmaAtom::tcgen05(name, shape, elements, a()?, blocks(op)?, Dialect::Dsl),
    };
    // The DSL offers fewer forms of this one than the hardware has.
    let is_offered =
        op.class != "warp.MmaF16BF16Op" || (matches!(shape, [16, 8, 8 | 16]) && elements[0].bits() == 16);
    match atom {
        Err(Error::Invalid(why)) => Err(refuse(call.machine, "this MMA", &why, call.span)),
        _ if !is_offered => Err(refuse(
            call.machine,
            "this MMA",
            &format!("`{name}` is 16x8x8 or 16x8x16, on 16-bit floats"),
            call.span,
        )),
        atom => MmaModel::of_atom(atom, described.clone(), Dialect::Dsl),
    }
}

pub(super) fn make_tiled_mma(call: &mut Call) -> Outcome {
    let atom = mma_atom(call, call.required(0, "op_or_atom")?)?;
    let atom = atom.as_model::<MmaModel>().cloned().ok_or_else(|| atom.is_not("an MMA"))?;
    atom.repeated(call, call.optional(1, "atom_layout_mnk"), call.optional(2, "permutation_mnk"))
}

pub(super) fn make_copy_atom(call: &mut Call) -> Outcome {
    let (op, element) = (call.required(0, "op")?, call.element(1, "copy_internal_type")?);
    let bits = call.optional(2, "num_bits_per_copy").map(|bits| bits.as_known()).transpose()?;
    let bits = u32::try_from(bits.unwrap_or(0))
        .map_err(|_| Unknown::mistake("`num_bits_per_copy` is out of range"))?;
    copy_atom(call, op, element, bits)
}

/// `bits` is the width that the code asks for, or 0.
pub(super) fn copy_atom(call: &mut Call, described: Value, element: ElementType, bits: u32) -> Outcome {
    if let Some(Instruction(op)) = described.as_model() {
        return CopyModel::new(call, op.clone(), element, Value::None).map(Value::model);
    }
    let op = described.as_model::<Fields>().ok_or_else(|| described.is_not("a copy operation"))?;
    let name = op.class.rsplit('.').next().unwrap_or_default();
    let matrices = || arguments::count(op.need("num_matrices")?).map(|count| count as u32);
    if name.contains("Matrix") && matrices().is_ok_and(|count| ![1, 2, 4].contains(&count)) {
        return Err(refuse(
            call.machine,
            "this copy",
            &format!("`{name}` moves 1, 2 or 4 matrices"),
            call.span,
        ));
    }
    let is_load = name.starts_with("Ld");
    let instruction = match name {
        "LdMatrix8x8x16bOp" | "LdMatrix8x16x8bOp" | "StMatrix8x8x16bOp" => {
            CopyOp::matrices(name, is_load, matrices()?, op.need("transpose")?.as_known()? != 0)
        }
        "LdMatrix16x8x8bOp" => CopyOp::load_byte_half_matrices(name, matrices()?),
        "LdMatrix16x16x8bOp" => CopyOp::load_byte_matrices(name, matrices()?),
        "StMatrix16x8x8bOp" => CopyOp::store_byte_matrices(name, matrices()?),
        "Cp4x32x128bOp" => CopyOp::broadcast_to_tensor_memory(name, blocks(op)?),
        _ if op.get("repeat").is_some() => CopyOp::tensor_memory(name, tmem_access(op, name)?),
        _ if name.contains("Mma") || name.contains("Tensor") => {
            return Err(described.is_not("a plain copy operation"));
        }
        _ if name.contains("Bulk") && bits == 0 => CopyOp::single(name, Transport::Engine),
        _ if name.contains("Bulk") => CopyOp::contiguous(name, Transport::Engine, 1, bits.into()),
        _ if bits == 0 => CopyOp::single(name, Transport::Automatic(128)),
        _ => CopyOp::contiguous(name, Transport::Vector(bits), 1, bits.into()),
    };
    let instruction = quietly(call, |_| instruction)?;
    CopyModel::new(call, instruction, element, described.clone()).map(Value::model)
}

/// The lanes, the bits, the repetitions and the packing of a copy to or from tensor memory.
pub(super) fn tmem_copy_properties(call: &mut Call) -> Outcome {
    let described = call.machine.attribute(&call.required(0, "atom")?, "op", call.span);
    let op = described.as_model::<Fields>().ok_or_else(|| described.is_not("a copy operation"))?;
    let access = tmem_access(op, op.class.rsplit('.').next().unwrap_or_default())?;
    let packing = op.need(if access.is_load { "pack" } else { "unpack" })?.clone();
    Ok(Value::tuple([Value::int(access.lanes), Value::int(access.bits), Value::int(access.repeat), packing]))
}

/// Reads the lanes and the bits from a name such as `Ld16x256bOp`.
fn tmem_access(op: &Fields, name: &str) -> Result<TmemAccess, Unknown> {
    let mut numbers =
        name.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    let (lanes, bits) = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
    let packed = PACK.read(op.need("pack")?)?.value + UNPACK.read(op.need("unpack")?)?.value > 0;
    Ok(TmemAccess {
        lanes,
        bits,
        repeat: REPEAT.read(op.need("repeat")?)?.value,
        packed,
        is_load: name.starts_with("Ld"),
    })
}

/// The operation of this class, which must be one of [`OPERATIONS`], with these arguments.
pub(super) fn operation(class: &str, fields: Vec<(&'static str, Value)>) -> Outcome {
    let known = OPERATIONS.iter().find(|native| native.name == class);
    let class = known.ok_or_else(|| Unknown::because(format!("`{class}` is not modelled")))?.name;
    Ok(Value::model(completed(Fields { class, fields })))
}
