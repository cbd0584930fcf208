//! Gluon's explicit layouts, which kernels and worksheets share.

use std::sync::Arc;

use super::operand;
use crate::eval::{
    Arguments, Call, Fingerprint, Machine, Model, Native, Obligation, Outcome, Unknown, Value,
};
use crate::hardware::{Bases, Encoding, Linear, Mma, Tile};
use crate::layout::Dialect;
use crate::library::python::{flag, nothing};
use crate::library::tile::mismatch;
use crate::num::Int;
use crate::source::Span;

/// More than any count in a layout that fits a block, and more bases than any number has bits.
const MAX_COUNT: i128 = 1 << 20;
const MAX_ENTRIES: usize = 20;

pub(in crate::library) const LAYOUTS: &[Native] = &[
    Native::new("BlockedLayout", |call| {
        let order = order(call, 3)?;
        let mut per_axis = |position, name| counts(call, position, name, order.len());
        let (size_per_thread, threads_per_warp) =
            (per_axis(0, "size_per_thread")?, per_axis(1, "threads_per_warp")?);
        let warps_per_cta = per_axis(2, "warps_per_cta")?;
        in_one_block(call, 4, Encoding::Blocked { size_per_thread, threads_per_warp, warps_per_cta, order })
    }),
    Native::new("SliceLayout", |call| {
        let (dim, parent) = (call.required(0, "dim")?.as_known()?, encoding(&call.required(1, "parent")?)?);
        let dim = usize::try_from(dim).ok().filter(|&dim| parent.rank().is_some_and(|rank| dim < rank));
        Ok(Value::model(Encoding::Slice {
            dim: dim.ok_or_else(|| Unknown::mistake("`dim` is no axis of the parent"))?,
            parent,
        }))
    }),
    Native::new("NVMMADistributedLayout", |call| {
        let (version, warps) = (numbers(call, 0, "version")?, counts(call, 1, "warps_per_cta", 2)?);
        let columns = numbers(call, 2, "instr_shape")?
            .get(1)
            .copied()
            .filter(|&columns| columns >= 8 && is_count(columns));
        let columns = columns
            .ok_or_else(|| Unknown::mistake("the columns of `instr_shape` must be a power of two, from 8"))?;
        let is_version_3 = match version.first() {
            Some(&major @ (2 | 3)) => major == 3,
            _ => return Err(Unknown::mistake("`version` must start with 2 or 3")),
        };
        in_one_block(
            call,
            3,
            Encoding::Mma(Mma { is_version_3, warps_per_cta: [warps[0], warps[1]], columns }),
        )
    }),
    Native::new("DotOperandLayout", |call| {
        let Encoding::Mma(parent) = (*encoding(&call.required(1, "parent")?)?).clone() else {
            return Err(Unknown::because("only the operands of an NVMMA layout are modelled"));
        };
        let is_b = call.required(0, "operand_index")?.as_known()? == 1;
        Ok(Value::model(Encoding::DotOperand { is_b, parent, k_width: count(call, 2, "k_width")? }))
    }),
    Native::new("DistributedLinearLayout", |call| {
        let (register, lane, warp) =
            (bases(call, 0, "reg_bases")?, bases(call, 1, "lane_bases")?, bases(call, 2, "warp_bases")?);
        in_one_block(call, 3, Encoding::Written(Bases::Distributed { register, lane, warp }))
    }),
    Native::new("SwizzledSharedLayout", |call| {
        let (vec, per_phase, max_phase) =
            (count(call, 0, "vec")?, count(call, 1, "per_phase")?, count(call, 2, "max_phase")?);
        let order = order(call, 3)?;
        in_one_block(call, 4, Encoding::Swizzled { vec, per_phase, max_phase, order })
    }),
    Native::new("NVMMASharedLayout", |call| {
        let (swizzle_bytes, element_bits) =
            (call.required(0, "swizzle_byte_width")?.as_known()?, count(call, 1, "element_bitwidth")?);
        if ![0, 32, 64, 128].contains(&swizzle_bytes) || !(8..=64).contains(&element_bits) {
            return Err(Unknown::mistake(
                "the swizzle must be of 0, 32, 64 or 128 bytes, and an element of 8 to 64 bits",
            ));
        } else if call.given(2, "rank").map_or(Ok(2), |rank| rank.as_known())? != 2
            || flag(call, 4, "fp4_padded", false)?
        {
            return Err(Unknown::because("only unpadded NVMMA shared layouts of rank 2 are modelled"));
        }
        let is_transposed = flag(call, 3, "transposed", false)?;
        in_one_block(call, 5, Encoding::MmaShared { swizzle_bytes, element_bits, is_transposed })
    }),
    Native::new("SharedLinearLayout", |call| {
        let offset = bases(call, 0, "offset_bases")?;
        in_one_block(call, 1, Encoding::Written(Bases::Shared { offset }))
    }),
    Native::new("to_linear_layout", |call| {
        let (encoding, shape) = (encoding(&call.required(0, "layout")?)?, numbers(call, 1, "shape")?);
        Ok(Value::model(fitted(call, &encoding, &shape)?))
    }),
    super::shared::ALLOCATE,
];

pub(super) const TABLE: &[Native] = &[
    Native::new("convert_layout", |call| Ok(laid_out(call, 1, operand(call, 0, "value")?))),
    Native::new("set_auto_layout", |call| Ok(laid_out(call, 1, operand(call, 0, "value")?))),
    Native::new("barrier", nothing),
    Native::new("thread_barrier", nothing),
    Native::new("warp_specialize", |call| {
        let mut results = Vec::new();
        for partition in call.machine.items(&call.required(0, "functions_and_args")?)? {
            let [function, arguments] = &call.machine.items(&partition)?[..] else {
                return Err(partition.is_not("a function and its arguments"));
            };
            let arguments = Arguments::of(call.machine.items(arguments)?);
            results.push(call.machine.call(function, arguments, call.span));
        }
        Ok(results.into_iter().next().unwrap_or(Value::None))
    }),
];

/// `NVMMASharedLayout.get_default_for`: the widest swizzle that a row of the block holds.
pub(super) const DEFAULT_SHARED: Native = Native::new("get_default_for", |call| {
    let (ty, is_transposed) = (call.required(1, "dtype")?, flag(call, 2, "transposed", false)?);
    let element_bits = i128::from(ty.as_element().ok_or_else(|| ty.is_not("a type"))?.bits().max(8));
    let &[rows, columns] = &numbers(call, 0, "block_shape")?[..] else {
        return Err(Unknown::because("only rank 2 is modelled"));
    };
    let (rows, columns) = if is_transposed { (columns, rows) } else { (rows, columns) };
    let fits = |bytes: &i128| rows >= 8 && columns.saturating_mul(element_bits) % (8 * bytes) == 0;
    let swizzle_bytes = [128, 64, 32].into_iter().find(fits).unwrap_or(0);
    in_one_block(call, 4, Encoding::MmaShared { swizzle_bytes, element_bits, is_transposed })
});

fn integers(machine: &mut Machine, value: &Value) -> Result<Vec<i128>, Unknown> {
    let items = crate::library::tile::one_or_many(machine, value)?;
    if items.len() > MAX_ENTRIES {
        return Err(Unknown::mistake(format!("a list in a layout has more than {MAX_ENTRIES} entries")));
    }
    items.iter().map(Value::as_known).collect()
}

pub(super) fn numbers(call: &mut Call, position: usize, name: &str) -> Result<Vec<i128>, Unknown> {
    integers(call.machine, &call.required(position, name)?)
}

fn is_count(number: i128) -> bool {
    (1..=MAX_COUNT).contains(&number) && number.count_ones() == 1
}

fn counts(call: &mut Call, position: usize, name: &str, rank: usize) -> Result<Vec<i128>, Unknown> {
    let given = numbers(call, position, name)?;
    match given.len() == rank && given.iter().copied().all(is_count) {
        true => Ok(given),
        false if rank == 1 => Err(Unknown::mistake(format!("`{name}` must be one power of two"))),
        false => Err(Unknown::mistake(format!("`{name}` must be {rank} powers of two"))),
    }
}

fn count(call: &mut Call, position: usize, name: &str) -> Result<i128, Unknown> {
    Ok(counts(call, position, name, 1)?[0])
}

fn order(call: &mut Call, position: usize) -> Result<Vec<usize>, Unknown> {
    let order = numbers(call, position, "order")?;
    match (0..order.len() as i128).all(|axis| order.contains(&axis)) {
        true => Ok(order.into_iter().map(|axis| axis as usize).collect()),
        false => Err(Unknown::mistake("`order` must name each axis once")),
    }
}

fn bases(call: &mut Call, position: usize, name: &str) -> Result<Vec<Vec<i128>>, Unknown> {
    let items = call.machine.items(&call.required(position, name)?)?;
    if items.len() > MAX_ENTRIES {
        return Err(Unknown::mistake(format!("`{name}` has more than {MAX_ENTRIES} bases")));
    }
    items.iter().map(|basis| integers(call.machine, basis)).collect()
}

/// `encoding`, unless the argument at `position` spreads it over a cluster.
fn in_one_block(call: &mut Call, position: usize, encoding: Encoding) -> Outcome {
    match call.optional(position, "cga_layout").or(call.optional(position, "block_bases")) {
        Some(bases) if !call.machine.items(&bases)?.is_empty() => {
            Err(Unknown::because("a layout over a cluster is not modelled"))
        }
        _ => Ok(Value::model(encoding)),
    }
}

pub(super) fn encoding(value: &Value) -> Result<Arc<Encoding>, Unknown> {
    let written = value.as_model::<Linear>().map(|linear| Encoding::Written(linear.bases.clone()));
    written
        .or_else(|| value.as_model().cloned())
        .map(Arc::new)
        .ok_or_else(|| value.is_not("one of Gluon's layouts"))
}

pub(super) fn fitted(call: &mut Call, encoding: &Encoding, shape: &[i128]) -> Result<Linear, Unknown> {
    encoding.on(shape).map_err(|why| mismatch(call.machine, call.span, |_| why))
}

/// `block` in the layout that the argument at `position` states. In plain Triton there is none.
pub(super) fn laid_out(call: &mut Call, position: usize, block: Tile) -> Value {
    let encoding = call.optional(position, "layout").and_then(|layout| encoding(&layout).ok());
    let shape: Option<Vec<i128>> = block.shape.iter().map(Int::known).collect();
    match encoding.as_ref().zip(shape).map(|(encoding, shape)| fitted(call, encoding, &shape)) {
        Some(Err(unknown)) => unknown.into(),
        _ => Tile { encoding, ..block }.into(),
    }
}

/// `result` in the layout of the first of `operands` that has one.
pub(super) fn like<'a>(result: Value, operands: impl IntoIterator<Item = &'a Value>) -> Value {
    let encoding = operands.into_iter().find_map(|operand| operand.as_model::<Tile>()?.encoding.clone());
    match (result.as_model::<Tile>(), encoding) {
        (Some(block), Some(encoding)) if encoding.rank() == Some(block.shape.len()) => {
            Tile { encoding: Some(encoding), ..block.clone() }.into()
        }
        _ => result,
    }
}

impl Model for Encoding {
    fn kind(&self) -> &'static str {
        "a Gluon layout"
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        let tuple = |counts: &[i128]| Value::tuple(counts.iter().map(|&count| Value::int(count)));
        Some(Ok(match (self, name) {
            (_, "rank") => Value::int(self.rank()?),
            (Encoding::Slice { parent, .. }, "parent") => Value::Model(parent.clone()),
            (Encoding::Blocked { size_per_thread, .. }, "size_per_thread") => tuple(size_per_thread),
            (Encoding::Blocked { threads_per_warp, .. }, "threads_per_warp") => tuple(threads_per_warp),
            (Encoding::Blocked { warps_per_cta, .. }, "warps_per_cta") => tuple(warps_per_cta),
            _ => return None,
        }))
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model() == Some(self)
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.plain(self);
    }
}

impl Model for Linear {
    fn kind(&self) -> &'static str {
        "a linear layout"
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        let none = || Unknown::mistake("no CuTe layout is the same function, since its bases share bits");
        (name == "layout").then(|| self.cute.clone().map(Value::Layout).ok_or_else(none))
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model() == Some(self)
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.plain(&(&self.shape, &self.bases));
    }

    fn show(&self, _: Dialect) -> Option<String> {
        Some(self.to_string())
    }

    fn subject(&self) -> Option<Obligation> {
        Some(Obligation::Linear(Arc::new(self.clone())))
    }
}
