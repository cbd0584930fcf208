//! The few parts of CUTLASS outside CuTe that kernels take their tile sizes, strides and atoms from.

mod helpers;

use super::cpp::{constant, of_type, of_value};
use super::cute;
use crate::eval::{
    Arguments, Call, Fingerprint, Generic, Library, Machine, Model, Native, Outcome, Unknown, Value,
};
use crate::ir::Operator;
use crate::layout::Tree;
use crate::num::{BinOp, Int, IntType};
use crate::source::Span;
use crate::view::ElementType;

pub(super) struct CutlassCpp;

impl Library for CutlassCpp {
    fn item(&self, _: &mut Machine, path: &str, _: Span) -> Option<Value> {
        let is_ours = !path.contains('.') || path.starts_with("cutlass.") || path.starts_with("cute.");
        let name = path.rsplit('.').next().filter(|_| is_ours)?;
        if let Some(target) = path.strip_suffix(".kMinComputeCapability") {
            return Some(Int::runtime(target.rsplit_once("Sm")?.1.parse().ok()?, IntType::I32).into());
        }
        let own = Generic::find(TEMPLATES, name).or_else(|| Native::find(FUNCTIONS, name));
        own.or_else(|| Generic::find(helpers::TEMPLATES, name))
            .or_else(|| Native::find(helpers::FUNCTIONS, name))
    }

    /// `++state`
    fn binary(&self, _: &mut Machine, op: Operator, left: &Value, right: &Value, _: Span) -> Option<Outcome> {
        let Operator::Basic(op @ (BinOp::Add | BinOp::Sub)) = op else { return None };
        Some(Ok(left.as_model::<helpers::Stage>()?.moved(op, right)))
    }
}

const TEMPLATES: &[Native] = &[
    Native::new("GemmShape", |call| extents(call, &["kM", "kN", "kK"])),
    Native::new("MatrixShape", |call| extents(call, &["kRow", "kColumn"])),
    Native::new("log2_up", |call| {
        let below = call.required(0, "value")?.as_known()?.saturating_sub(1).max(0);
        of_value(call, below.checked_ilog2().map_or(0, |power| power + 1).into(), IntType::I32)
    }),
    Native::new("TagToStrideA", stride_of_tag),
    Native::new("TagToStrideA_t", stride_of_tag),
    Native::new("TagToStrideB", stride_of_tag),
    Native::new("TagToStrideB_t", stride_of_tag),
    Native::new("TagToStrideC", stride_of_tag),
    Native::new("TagToStrideC_t", stride_of_tag),
];

const FUNCTIONS: &[Native] = &[
    Native::new("const_min", |call| Ok(constant(&call.int(0, "a")?.minimum(call.int(1, "b")?)))),
    Native::new("const_max", |call| Ok(constant(&call.int(0, "a")?.maximum(call.int(1, "b")?)))),
    Native::new("make_cute_packed_stride", packed_stride),
    Native::new("ss_smem_selector", widest_atom),
    Native::new("sm90_cluster_shape_to_tma_atom", |call| {
        let is_alone = call.required(0, "extent")?.as_known()? == 1;
        cute_item(call, if is_alone { "SM90_TMA_LOAD" } else { "SM90_TMA_LOAD_MULTICAST" })
    }),
    Native::new("sm90_get_smem_store_op_for_accumulator", accumulator_store),
    Native::new("alignment_for_swizzle", |call| {
        let swizzle = cute::layout(&call.required(0, "layout")?)?.swizzled().map(|outer| outer.swizzle);
        let bits = swizzle
            .map_or(0, |own| i128::from(own.bits()) + i128::from(own.base()) + i128::from(own.shift()).abs());
        Ok(Int::runtime(1 << bits.min(62), IntType::U64).into())
    }),
    Native::new("ss_op_selector", warpgroup_instruction),
    Native::new("rs_op_selector", warpgroup_instruction),
];

/// `GemmShape<M, N, K>` and its kin.
#[derive(Debug)]
struct Extents(Vec<(&'static str, Value)>);

impl Model for Extents {
    fn kind(&self) -> &'static str {
        "a tile's extents"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.values(self.0.iter().map(|(_, extent)| extent));
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        self.0.iter().find(|(own, _)| *own == name).map(|(_, extent)| Ok(extent.clone()))
    }

    fn is_same(&self, other: &Value) -> bool {
        let is_same = |(a, b): (&(&str, Value), &(&str, Value))| a.0 == b.0 && a.1.is_same(&b.1);
        other.as_model().is_some_and(|Extents(other)| self.0.iter().zip(other).all(is_same))
    }
}

fn extents(call: &Call, names: &[&'static str]) -> Outcome {
    let extent = |at| match call.given(at, "") {
        Some(Value::Int(extent)) => extent.to_runtime(IntType::I32, None).into(),
        given => given.unwrap_or_else(|| Int::runtime(1, IntType::I32).into()),
    };
    Ok(Value::model(Extents(names.iter().enumerate().map(|(at, name)| (*name, extent(at))).collect())))
}

/// B is indexed by (N, K), so its tags mean the opposite of A's and C's.
fn stride_of_tag(call: &mut Call) -> Outcome {
    let (wide, unit) = (Value::from(ElementType::Signed(64)), Value::from(Int::fixed_as(1, IntType::I32)));
    let is_row_major = match call.required(0, "tag")? {
        Value::External(tag) if tag.ends_with(".RowMajor") => true,
        Value::External(tag) if tag.ends_with(".ColumnMajor") => false,
        stride @ Value::Tuple(_) => return of_type(call, stride),
        other => return Err(other.is_not("a matrix's layout tag")),
    };
    let has_unit_last = is_row_major != call.name.starts_with("TagToStrideB");
    of_type(
        call,
        Value::tuple(if has_unit_last { [wide.clone(), unit, wide] } else { [unit, wide.clone(), wide] }),
    )
}

/// CUTLASS's strides for a compact matrix or batch of matrices, in the types of the stride that it is given.
fn packed_stride(call: &mut Call) -> Outcome {
    let model = cute::int_tuple(call.machine, &call.required(0, "stride")?)?;
    let shape = call.machine.items(&call.required(1, "shape")?)?;
    let (mut stride, [rows, columns, rest @ ..]) =
        (model.leaves().cloned().collect::<Vec<_>>(), shape.as_slice())
    else {
        return Err(Unknown::because("a packed stride needs two extents"));
    };
    let (rows, columns) = (rows.as_int()?, columns.as_int()?);
    match stride.as_mut_slice() {
        [pitch, unit, ..] if unit.is_static() && !pitch.is_static() && model.depth() == 1 => {
            *pitch = columns.to_runtime(pitch.ty(), None)
        }
        [unit, pitch, ..] if unit.is_static() && !pitch.is_static() && model.depth() == 1 => {
            *pitch = rows.to_runtime(pitch.ty(), None)
        }
        _ => return Err(Unknown::because("only the strides of matrices are packed")),
    }
    if let (Some(batch), Some(count)) = (stride.get_mut(2).filter(|batch| !batch.is_static()), rest.first()) {
        let area = rows.to_runtime(batch.ty(), None) * columns.to_runtime(batch.ty(), None);
        *batch = Int::fixed(1).is_below(count.as_int()?).select(&area, &Int::runtime(0, batch.ty()));
    }
    Ok((&Tree::flat(stride)).into())
}

fn generic(call: &Call, position: usize) -> Outcome {
    call.arguments
        .generics
        .get(position)
        .cloned()
        .ok_or_else(|| Unknown::because(format!("`{}` lacks a template argument", call.name)))
}

fn cute_item(call: &mut Call, name: &str) -> Outcome {
    let item = call.machine.library_item(&format!("cute.{name}"), call.span);
    item.ok_or_else(|| Unknown::because(format!("`{name}` is not modelled")))
}

/// `ss_smem_selector<major, T, MN, K>()`: the most widely swizzled atom that divides the tile.
fn widest_atom(call: &mut Call) -> Outcome {
    let major = generic(call, 0)?;
    major.unknown_part().map_or(Ok(()), |unknown| Err(unknown.into_layout()))?;
    let (name, mode) = if major.is_same(&cute_item(call, "GMMA.Major.K")?) { ("K", 1) } else { ("MN", 0) };
    let tile = cute::int_tuple(call.machine, &generic(call, 2 + mode)?)?;
    let extent = Value::int(tile.get(&[0])?.product()).as_known()?;
    for swizzle in ["SW128", "SW64", "SW32", "INTER"] {
        let template = cute_item(call, &format!("Layout_{name}_{swizzle}_Atom"))?;
        let atom = call.machine.call(&template, Arguments::of([generic(call, 1)?]), call.span);
        if cute::layout(&atom)?.get(&[mode])?.size().known().and_then(|width| extent.checked_rem(width))
            == Some(0)
        {
            return Ok(atom);
        }
    }
    Err(Unknown::because("no shared-memory atom divides this tile"))
}

/// `sm90_get_smem_store_op_for_accumulator<Stride, T, Tile>()`: the widest `stmatrix` that fits, if any does.
fn accumulator_store(call: &mut Call) -> Outcome {
    let (strides, element) = (call.machine.items(&generic(call, 0)?)?, generic(call, 1)?);
    let is_half = element.as_element().ok_or_else(|| element.is_not("an element type"))?.bits() == 16;
    let unit = strides
        .iter()
        .take(2)
        .position(|stride| matches!(stride, Value::Int(int) if int.static_value() == Some(1)));
    let is_wide = match call.arguments.generics.get(2) {
        Some(tile) => {
            Value::int(cute::int_tuple(call.machine, tile)?.get(&[1])?.product()).as_known()? % 16 == 0
        }
        None => true,
    };
    let name = match (unit.filter(|_| is_half), is_wide) {
        (None, _) => "AutoVectorizingCopy",
        (Some(0), true) => "SM90_U16x8_STSM_T",
        (Some(0), false) => "SM90_U16x4_STSM_T",
        (Some(_), true) => "SM90_U32x4_STSM_N",
        (Some(_), false) => "SM90_U32x2_STSM_N",
    };
    cute_item(call, name)
}

/// `ss_op_selector<A, B, C, TileShape>()`: the WGMMA whose N is the widest that divides the tile's.
fn warpgroup_instruction(call: &mut Call) -> Outcome {
    /// The other multiples of 8 exist only under `CUTE_SM90_EXTENDED_MMA_SHAPES_ENABLED`.
    const USUAL: [i128; 8] = [8, 16, 32, 64, 96, 128, 192, 256];
    let element =
        |at| generic(call, at).and_then(|ty| ty.as_element().ok_or_else(|| ty.is_not("an element type")));
    let types = [element(2)?, element(0)?, element(1)?];
    let tile =
        Value::int(cute::int_tuple(call.machine, &generic(call, 3)?)?.get(&[1])?.product()).as_known()?;
    let n = (1..=32).rev().map(|eighths| 8 * eighths).find(|n| tile % n == 0).filter(|n| USUAL.contains(n));
    let n = n.ok_or_else(|| {
        Unknown::because("the instruction depends on whether CuTe's extended shapes are enabled")
    })?;
    let spelt = types.map(|ty| match ty {
        ElementType::Signed(bits) => format!("S{bits}"),
        _ => ty.to_string().to_uppercase().replace("F8E", "E"),
    });
    let form = call.name[..2].to_uppercase();
    cute_item(call, &format!("SM90_64x{n}x{}_{}_{form}", 256 / types[1].bits(), spelt.concat()))
}
