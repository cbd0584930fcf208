//! Block pointers and tensor descriptors: a block of a tensor whose shape and strides the code states.
//!
//! Both compute addresses in 64 bits, so what can wrap is the user's own arithmetic for the base and the offsets.
//! A descriptor clips every access to the shape. A block pointer tests only the axes that the access lists.

use super::integers::at_run_time;
use super::memory::counted;
use super::{arguments, blocks, computed, types};
use crate::eval::{
    AccessKind, Call, Fingerprint, Guard, Machine, Model, Native, Outcome, Subscript, TileAccess, Unknown,
    Value,
};
use crate::hardware::{Filler, Tile};
use crate::library::python::method;
use crate::library::tile::{self, differ, mismatch, one_or_many, padding, refusal};
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::widened;

pub(super) const TABLE: &[Native] = &[
    Native::new("make_block_ptr", |call| {
        let (base, given) = (Tile::of(&call.required(0, "base")?)?, call.required(3, "offsets")?);
        let window = Window::new(call, base, 4)?;
        Ok(Value::model(Window { offsets: offsets(call, &given, window.block.len())?, ..window }))
    }),
    Native::new("advance", advance),
    Native::new("make_tensor_descriptor", descriptor),
    Native::new("_experimental_make_tensor_descriptor", descriptor),
    Native::new("load_tensor_descriptor", LOAD.run),
    Native::new("store_tensor_descriptor", STORE.run),
];

pub(super) const ON_HOST: &[Native] = &[Native::new("from_tensor", |call| {
    let (tensor, block) = (call.required(0, "tensor")?, call.required(1, "block_shape")?);
    if tensor.as_model::<crate::library::torch::Array>().is_some_and(|array| !array.has_certain_rank()) {
        return Err(Unknown::because("the rank of the descriptor's tensor is not known"));
    }
    let (shape, stride) =
        ["shape", "stride"].map(|name| call.machine.attribute(&tensor, name, call.span)).into();
    let strides = call.machine.call(&stride, Default::default(), call.span);
    call.arguments = crate::eval::Arguments::of([tensor, shape, strides, block]);
    host_descriptor(call)
})];

const LOAD: Native =
    Native::new("load", |call| counted(call, |call| through_descriptor(call, AccessKind::Read)));
const STORE: Native =
    Native::new("store", |call| counted(call, |call| through_descriptor(call, AccessKind::Write)));
const REDUCE: Native =
    Native::new("atomic", |call| counted(call, |call| through_descriptor(call, AccessKind::Atomic)));

/// A descriptor moves whole pieces of this many bytes.
const PIECE: i128 = 16;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Window {
    base: Tile,
    shape: Vec<Int>,
    strides: Vec<Int>,
    block: Vec<Int>,
    /// Where a block pointer was before it made `moves` times the same `step`, which lets a loop be followed.
    offsets: Vec<Int>,
    step: Vec<Int>,
    moves: Int,
}

fn integers(call: &mut Call, given: &Value, rank: usize, what: &str) -> Result<Vec<Int>, Unknown> {
    let items = one_or_many(call.machine, given)?;
    if items.len() != rank {
        let message = format!("the block has rank {rank}, but there are {} {what}", items.len());
        return Err(mismatch(call.machine, call.span, |_| message));
    }
    let one = |item: Value| match arguments::size(call.machine, &item) {
        Ok(int) => Ok(int),
        Err(_) => Tile::of(&item)?.integer_lane().cloned(),
    };
    items.into_iter().map(one).collect()
}

fn offsets(call: &mut Call, given: &Value, rank: usize) -> Result<Vec<Int>, Unknown> {
    let is_wide = |item: &Value| item.as_int().is_ok_and(|int| int.ty().bits() == Some(64));
    if one_or_many(call.machine, given)?.iter().any(is_wide) {
        return Err(refusal(
            call.machine,
            call.span,
            "the offsets of a block must be `i32`, but one is 64 bits wide",
        ));
    }
    integers(call, given, rank, "offsets")?
        .into_iter()
        .map(|offset| at_run_time(offset.into()).as_int().cloned())
        .collect()
}

fn descriptor(call: &mut Call) -> Outcome {
    let window = Window::new(call, Tile::of(&call.required(0, "base")?)?, 3)?;
    window.check_descriptor(call)?;
    // The compiler narrows each extent without a word.
    let shape = window.shape.iter().map(|extent| {
        if extent.ty().bits() == Some(64) {
            extent.cast_at(IntType::I32, Some(call.span))
        } else {
            extent.clone()
        }
    });
    Ok(Value::model(Window { shape: shape.collect(), ..window }))
}

pub(super) fn host_descriptor(call: &mut Call) -> Outcome {
    let tensor = call.required(0, "base")?;
    let name = call.machine.snippet(call.span_of(0)).into();
    let window = Window::new(
        call,
        arguments::pointer(call.machine, &name, &tensor).ok_or_else(|| tensor.is_not("a tensor"))?,
        3,
    )?;
    // A tuner's hook may give it another block before the launch.
    let is_placeholder = window.block.iter().all(|extent| extent.known() == Some(1));
    if is_placeholder {
        Err(Unknown::because("the block of a descriptor is set later"))
    } else {
        Ok(Value::model(window))
    }
}

fn advance(call: &mut Call) -> Outcome {
    let (base, given) = (call.required(0, "base")?, call.required(1, "offsets")?);
    let window = base.as_model::<Window>().ok_or_else(|| base.is_not("a block pointer"))?;
    let step = offsets(call, &given, window.block.len())?;
    let is_same_step = window.step.is_empty() || window.step == step;
    let (offsets, moves) = match is_same_step {
        true => (window.offsets.clone(), &window.moves + 1),
        false => (window.position(), Int::runtime(1, IntType::I64)),
    };
    Ok(Value::model(Window { offsets, step, moves, ..window.clone() }))
}

fn through_descriptor(call: &mut Call, kind: AccessKind) -> Outcome {
    let (descriptor, given) = (call.required(0, "desc")?, call.required(1, "offsets")?);
    let window = descriptor.as_model::<Window>().ok_or_else(|| descriptor.is_not("a descriptor"))?;
    let position = offsets(call, &given, window.block.len())?;
    window.access(call, kind, &position, &|_| true, call.given(2, "value"))
}

impl Window {
    /// The shape and the strides are the arguments 1 and 2.
    fn new(call: &mut Call, base: Tile, block_at: usize) -> Result<Window, Unknown> {
        if base.memory.is_none() {
            return Err(Unknown::because("the base of a block is not known to be a pointer"));
        }
        let [shape, strides, block] = [
            call.required(1, "shape")?,
            call.required(2, "strides")?,
            call.required(block_at, "block_shape")?,
        ];
        let block = tile::constants(call.machine, &block)?;
        let block = blocks::checked(call, block)?;
        let (shape, strides) = (
            integers(call, &shape, block.len(), "extents")?,
            integers(call, &strides, block.len(), "strides")?,
        );
        Ok(Window {
            base,
            shape,
            strides,
            block,
            offsets: Vec::new(),
            step: Vec::new(),
            moves: Int::runtime(0, IntType::I64),
        })
    }

    fn check_descriptor(&self, call: &mut Call) -> Result<(), Unknown> {
        let bytes = |count: &Int| Some(count.known()? * i128::from(self.base.element?.bits()) / 8);
        let (Some((last, others)), Some(row)) = (self.strides.split_last(), self.block.last()) else {
            return Ok(());
        };
        let message = if let Some(stride) = last.known().filter(|&stride| stride != 1) {
            format!("the last stride of a descriptor must be 1, but is {stride}")
        } else if let Some(bytes) = bytes(row).filter(|&bytes| bytes < PIECE) {
            format!("a descriptor's block must have rows of at least {PIECE} bytes, but has {bytes}")
        } else if let Some(bytes) = others.iter().filter_map(bytes).find(|bytes| bytes % PIECE != 0) {
            format!("the strides of a descriptor must be multiples of {PIECE} bytes, but one is {bytes}")
        } else {
            return Ok(());
        };
        Err(refusal(call.machine, call.span, message))
    }

    fn position(&self) -> Vec<Int> {
        let moved = |(at, offset): (usize, &Int)| {
            self.step.get(at).map_or(offset.clone(), |step| widened(offset) + &self.moves * widened(step))
        };
        self.offsets.iter().enumerate().map(moved).collect()
    }

    /// `tl.load` or `tl.store` of a block pointer, whose `boundary_check` is at `checks_at`.
    pub(super) fn through_pointer(&self, call: &mut Call, kind: AccessKind, checks_at: usize) -> Outcome {
        if call
            .optional(if kind == AccessKind::Read { 1 } else { 2 }, "mask")
            .is_some_and(|mask| Tile::of(&mask).is_ok())
        {
            return Err(refusal(
                call.machine,
                call.span,
                "a block pointer takes `boundary_check`, and no mask",
            ));
        }
        let listed = call.optional(checks_at, "boundary_check").unwrap_or(Value::tuple([]));
        let listed: Vec<i128> =
            one_or_many(call.machine, &listed)?.iter().map(Value::as_known).collect::<Result<_, _>>()?;
        let values = call.given(1, "value").filter(|_| kind == AccessKind::Write);
        self.access(call, kind, &self.position(), &|axis| listed.contains(&(axis as i128)), values)
    }

    fn access(
        &self,
        call: &mut Call,
        kind: AccessKind,
        position: &[Int],
        is_checked: &dyn Fn(usize) -> bool,
        values: Option<Value>,
    ) -> Outcome {
        let (machine, span) = (&mut *call.machine, call.span);
        if let Some(values) = values
            .as_ref()
            .and_then(|values| values.as_model::<Tile>())
            .filter(|values| !values.shape.is_empty())
            && (values.shape.len() != self.block.len()
                || values.shape.iter().zip(&self.block).any(|(a, b)| differ(machine, a, b)))
        {
            return Err(mismatch(machine, span, |words| {
                format!(
                    "the value has the shape {}, but the block has {}",
                    words.shape(&values.shape),
                    words.shape(&self.block)
                )
            }));
        }
        let (Some(memory), Some(start), true) =
            (self.base.memory.clone(), self.base.lane.clone(), position.len() == self.block.len())
        else {
            return Err(Unknown::because("an offset is not known"));
        };
        let lanes = tile::lanes(machine, &self.block);
        let (mut offset, mut mask, mut coordinates, mut unchecked) = (start, None, Vec::new(), Vec::new());
        for (axis, lane) in lanes.iter().enumerate() {
            let (index, extent) = (widened(&position[axis]) + widened(lane), widened(&self.shape[axis]));
            offset = offset + &index * self.strides[axis].cast(IntType::I64);
            let coordinate = Subscript::from_zero(&index, extent.clone(), format!("axis {axis}"));
            if is_checked(axis) {
                let inside = Int::fixed(0).is_at_most(&index) & index.is_below(extent);
                mask = Some(mask.map_or(inside.clone(), |others: Int| others & inside));
            } else {
                unchecked.push(Subscript {
                    label: format!("axis {axis} (not in `boundary_check`)").into(),
                    ..coordinate.clone()
                });
            }
            coordinates.push(coordinate);
        }
        machine.guarded(mask.iter().cloned().map(Guard::Holds).collect(), |machine| {
            machine.must_be_within(None, unchecked, span)
        });
        let tested = mask.clone().unwrap_or(true.into());
        machine.access_tile(
            TileAccess { kind, memory, offset, shape: self.block.clone(), lanes, mask, coordinates },
            None,
            span,
        );
        Ok(match kind {
            AccessKind::Read => {
                let loaded = computed(machine, Tile::new(self.block.clone(), self.base.element), span);
                padding::masked(loaded, &tested, Filler::Number(0.0), span)
            }
            _ => Value::None,
        })
    }
}

impl Model for Window {
    fn kind(&self) -> &'static str {
        "a block pointer or a descriptor"
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        let is_descriptor = self.offsets.is_empty();
        let tuple = |ints: &[Int]| Some(Ok(Value::tuple(ints.iter().map(Value::int))));
        match name {
            "dtype" if is_descriptor => Some(types::element_or_unknown(self.base.element)),
            "dtype" | "type" => Some(types::of(&self.base)),
            "block_shape" => tuple(&self.block),
            "shape" => tuple(&self.shape),
            "strides" => tuple(&self.strides),
            _ if name.starts_with("atomic_") => Some(Ok(Value::from(REDUCE).bound_to(this.clone()))),
            _ if is_descriptor => method(&[LOAD, STORE], this, name),
            _ => super::function(name).map(|function| Ok(function.bound_to(this.clone()))),
        }
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model() == Some(self)
    }

    fn integer(&self) -> Option<&Int> {
        Some(&self.moves)
    }

    fn with_integer(&self, moves: Int) -> Option<Value> {
        Some(Value::model(Window { moves, ..self.clone() }))
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        self.base.fingerprint(into);
        for ints in [&self.shape, &self.strides, &self.block, &self.offsets, &self.step] {
            into.ints(ints);
        }
        into.int(&self.moves);
    }
}
