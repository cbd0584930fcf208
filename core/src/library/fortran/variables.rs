//! Declaring, allocating, assigning and pointing.

use super::access::{Pairing, must_conform};
use super::array::{Array, Dimension, MAX_RANK, column_major, count, from_one, listed, temporary};
use super::real::Real;
use super::{kinds, shared};
use crate::eval::{Call, Machine, Mode, Native, Obligation, Outcome, Purpose, Unknown, Value};
use crate::num::{Input, InputKind, Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, Allocation, ElementType, Elements, Pointer, Tensor, widened};

pub(super) const TABLE: &[Native] = &[
    Native::new("type", kinds::intrinsic_type),
    Native::new("real_literal", kinds::real_literal),
    Native::new("scalar", scalar),
    Native::new("array", array),
    Native::new("allocate", allocate),
    Native::new("assign", assign),
    Native::new("point", point),
    Native::new("forget", forget),
    Native::new("constructor", constructor),
    Native::new("beyond", beyond),
    Native::new("any_of", any_of),
    Native::new("first", |call| call.required(0, "value")),
];

const OLD_FLANG: &str = "flang without the fix in llvm-project pull request 194288";

/// The arguments that describe any variable.
struct Declared {
    name: String,
    element: Option<ElementType>,
    attributes: String,
    /// The actual argument, or the initial value.
    given: Value,
}

impl Declared {
    fn read(call: &Call) -> Result<Declared, Unknown> {
        let text = |position, name| Ok::<_, Unknown>(call.required(position, name)?.as_text()?.to_string());
        let element =
            if let Value::Element(element) = call.required(1, "type")? { Some(element) } else { None };
        Ok(Declared {
            name: text(0, "name")?,
            element,
            attributes: text(2, "attributes")?,
            given: call.required(3, "value")?,
        })
    }

    fn has(&self, attribute: &str) -> bool {
        self.attributes.split(' ').any(|own| own == attribute)
    }

    fn is_on_device(&self) -> bool {
        ["device", "managed", "unified", "constant"].iter().any(|attribute| self.has(attribute))
    }

    fn space(&self, mode: Mode) -> AddressSpace {
        match mode {
            _ if self.has("shared") => AddressSpace::Shared,
            Mode::Device if !self.has("dummy") => AddressSpace::Register,
            Mode::Device => AddressSpace::Global,
            _ if self.is_on_device() => AddressSpace::Global,
            _ => AddressSpace::Generic,
        }
    }
}

fn scalar(call: &mut Call) -> Outcome {
    let declared = Declared::read(call)?;
    let Some(ty) = declared.element.and_then(ElementType::int_type) else {
        return Ok(match &declared.given {
            Value::Int(holds) if holds.ty() == IntType::Bool => declared.given,
            _ => Real::of(declared.element),
        });
    };
    Ok(Value::Int(match &declared.given {
        Value::Int(value) if declared.has("parameter") => value.cast_at(ty, Some(call.span)),
        Value::Int(value) if declared.has("intent(out)") => Int::opaque(&declared.name, value.ty()),
        Value::Int(value) if value.is_static() && ty.range().covers(value.range()) => {
            Input::named(&declared.name, ty).with_value(value.range().lo()).originating_at(call.span).int()
        }
        Value::Int(value) => value.to_runtime(ty, None),
        _ => Input::named(&declared.name, ty).originating_at(call.span).int(),
    }))
}

/// The dimensions that pairs of bounds give. `open` makes one whose upper bound is not given.
fn dimensions(
    machine: &mut Machine,
    bounds: &Value,
    span: Span,
    open: impl Fn(usize, Int) -> Dimension,
) -> Result<Vec<Dimension>, Unknown> {
    let pairs = machine.items(bounds)?;
    if pairs.is_empty() || pairs.len() > MAX_RANK {
        return Err(Unknown::because(format!("an array has from 1 to {MAX_RANK} dimensions")));
    }
    let dimension = |(at, pair): (usize, &Value)| {
        let [lower, upper] = &machine.items(pair)?[..] else { return Err(pair.is_not("two bounds")) };
        let mut bound = |value: &Value| {
            value.as_int().cloned().inspect(|int| machine.must_not_wrap(int, Purpose::Extent, span))
        };
        let lower = if matches!(lower, Value::None) { Int::fixed_as(1, IntType::I32) } else { bound(lower)? };
        Ok(match upper {
            Value::None | Value::Text(_) => open(at, lower),
            // A name from a module elsewhere is a run-time extent like any other.
            Value::Unknown(unknown) if !unknown.missing().is_empty() => open(at, lower),
            upper => Dimension::between(lower, &bound(upper)?),
        })
    };
    pairs.iter().enumerate().map(dimension).collect::<Result<_, _>>().map_err(Unknown::into_layout)
}

fn array(call: &mut Call) -> Outcome {
    let (declared, bounds, span) = (Declared::read(call)?, call.required(4, "bounds")?, call.span);
    let (name, element, space) = (&declared.name, declared.element, declared.space(call.machine.mode()));
    let actual = declared.given.as_model::<Array>().filter(|_| declared.has("dummy"));
    let mut shape =
        dimensions(call.machine, &bounds, span, |at, lower| Dimension::open(name, at, Some(lower)))?;
    let upper_bounds =
        call.machine.items(&bounds)?.into_iter().filter_map(|pair| call.machine.items(&pair).ok()?.pop());
    let last_bound = upper_bounds.last().unwrap_or(Value::None);

    let array = if declared.has("allocatable") || declared.has("pointer") {
        let passed =
            actual.filter(|actual| actual.lower.len() == shape.len() && !declared.has("intent(out)"));
        let array = passed.map_or_else(
            || Array::unallocated(name, element, space, shape.len()),
            |actual| Ok(actual.clone()),
        )?;
        let is_reallocated = declared.has("allocatable") && !declared.has("device");
        Array { name: name.as_str().into(), is_reallocated, ..array }
    } else if matches!(last_bound, Value::None) {
        assumed_shape(&declared, space, shape, actual)?
    } else if declared.has("dummy") || matches!(last_bound, Value::Text(_)) {
        if declared.has("shared") && !declared.has("dummy") {
            shared::size_by_launch(call.machine, &mut shape, element);
        }
        explicit_dummy(call, &declared, space, shape)?
    } else {
        let array = Array::allocate(name, element, space, &shape, span)?;
        note_allocation(call, &declared, &array);
        let initial = declared.given.as_model::<Array>().filter(|_| declared.has("parameter"));
        let typed = initial
            .and_then(|initial| initial.contents.as_ref())
            .zip(element.and_then(ElementType::int_type));
        Array { contents: typed.map(|(items, ty)| items.iter().map(|item| item.cast(ty)).collect()), ..array }
    };
    Ok(Value::model(array))
}

/// `a(:, 0:)` takes its extents and its strides from the actual argument.
fn assumed_shape(
    declared: &Declared,
    space: AddressSpace,
    mut shape: Vec<Dimension>,
    actual: Option<&Array>,
) -> Result<Array, Unknown> {
    let tensor = match actual.filter(|actual| actual.lower.len() == shape.len()) {
        Some(actual) => {
            shape.iter_mut().zip(actual.extents()).for_each(|(dimension, extent)| dimension.extent = extent);
            actual.tensor.clone()
        }
        None => Tensor::new(Pointer::outside(space, declared.element), column_major(&shape)?),
    };
    Ok(Array::new(&declared.name, tensor, &shape))
}

/// `a(n, m)` and `a(n, *)` lay their own shape over the elements of the actual argument.
fn explicit_dummy(
    call: &mut Call,
    declared: &Declared,
    space: AddressSpace,
    mut shape: Vec<Dimension>,
) -> Result<Array, Unknown> {
    let (actual, skipped) = Array::sequence(&declared.given).unzip();
    // Old code writes `a(1)` for `a(*)`.
    let last = shape.len().saturating_sub(1);
    if let Some(dimension) = shape.last_mut().filter(|dimension| dimension.extent.static_value() == Some(1)) {
        *dimension = Dimension::open(&declared.name, last, Some(dimension.lower.clone()));
    }
    let space = actual.map(Array::space).filter(|&space| space == AddressSpace::Shared).unwrap_or(space);
    let (size, origin) =
        (actual.and_then(|actual| actual.tensor.bytes()), actual.and_then(|actual| actual.tensor.origin()));
    let allocation = Allocation { size, space, declared: origin, ..Allocation::default() };
    let pointer = Pointer::to(allocation, declared.element).advanced(&Elements(skipped.unwrap_or(0.into())));
    // The fault lies with the caller, whose array is too small.
    let place = call.machine.current_call().filter(|_| actual.is_some()).unwrap_or(call.span);
    let tensor = call.machine.lay_over(pointer, column_major(&shape)?, place).made_at(call.span);
    Ok(Array::new(&declared.name, tensor, &shape))
}

/// Records what a local array's declaration claims.
fn note_allocation(call: &mut Call, declared: &Declared, array: &Array) {
    let (Some(element), Some(bytes)) = (declared.element, array.tensor.bytes()) else { return };
    if array.space() == AddressSpace::Shared {
        shared::claim(call.machine, array, element, bytes.0, call.span);
    }
    let (constant, run_time): (Vec<Int>, Vec<Int>) = array.extents().into_iter().partition(Int::is_static);
    let is_mixed = !run_time.is_empty() && count(constant).known().is_some_and(|factor| factor > 1);
    if is_mixed && declared.is_on_device() && call.machine.mode() == Mode::Host {
        let allocation = Allocation::new(array.space(), Elements(count(run_time)).size(element));
        let allocation =
            Allocation { sized_by_compiler: Some(OLD_FLANG), ..allocation }.declared_at(call.span);
        let tensor = Tensor::new(Pointer::to(allocation, element), array.tensor.layout().clone());
        call.oblige(Obligation::Placement(tensor.made_at(call.span)));
    }
}

/// `allocate(array(bounds))`, or `allocate(array, source=model)`.
fn allocate(call: &mut Call) -> Outcome {
    let variable = call.required(0, "array")?;
    let Some(old) = variable.as_model::<Array>() else { return Ok(variable) };
    let shape = match call.optional(1, "bounds") {
        Some(bounds) => dimensions(call.machine, &bounds, call.span, |at, lower| {
            Dimension::open(&old.name, at, Some(lower))
        }),
        None => Array::of(&call.required(2, "source")?).map(Array::dimensions),
    };
    let (element, space) = (old.tensor.element(), old.space());
    Ok(old.replaced_by(match shape {
        Ok(shape) => Array::allocate(&old.name, element, space, &shape, call.span)?,
        Err(_) => Array::unallocated(&old.name, element, space, old.lower.len())?,
    }))
}

/// What a variable holds after `variable = value`.
fn assign(call: &mut Call) -> Outcome {
    let (variable, value) = (call.required(0, "variable")?, call.required(1, "value")?);
    let Some(target) = variable.as_model::<Array>() else {
        return Ok(match (&variable, &value) {
            // A logical holds its condition, or else is a scalar that may be either.
            (_, Value::Int(holds)) if holds.ty() == IntType::Bool => value,
            (Value::Int(old), _) if old.ty() == IntType::Bool => Real::of(None),
            (Value::Int(old), Value::Int(new)) => new.to_runtime(old.ty(), Some(call.span)).into(),
            (Value::Int(old), _) => Int::opaque(call.machine.snippet(call.span_of(0)), old.ty()).into(),
            (Value::Pointer(_), _) => Real::of(None),
            _ => variable,
        });
    };
    let (element, space, rank) = (target.tensor.element(), target.space(), target.lower.len());
    match value.as_model::<Array>() {
        // A transfer from the device does not reallocate.
        Some(source) if target.is_reallocated && source.space() == space && source.lower.len() == rank => {
            if source.extents() == target.extents() {
                return Ok(variable);
            }
            Ok(target.replaced_by(Array::allocate(
                &target.name,
                element,
                space,
                &source.dimensions(),
                call.span,
            )?))
        }
        Some(source) => {
            must_conform(call.machine, target, source, Pairing::Assignment, call.span);
            Ok(variable)
        }
        // A function that is not modelled may return an array of any shape.
        None if target.is_reallocated && matches!(value, Value::Unknown(_)) => {
            Ok(target.replaced_by(Array::unallocated(&target.name, element, space, rank)?))
        }
        None => Ok(variable),
    }
}

/// `pointer => target`, perhaps with new lower bounds or a whole new shape.
fn point(call: &mut Call) -> Outcome {
    let (variable, target) = (call.required(0, "pointer")?, call.required(1, "target")?);
    let (Some(pointer), Some(target)) = (variable.as_model::<Array>(), target.as_model::<Array>()) else {
        return forgotten(&variable, "?");
    };
    let Some(bounds) = call.optional(2, "bounds") else { return Ok(pointer.replaced_by(target.clone())) };
    let extents = target.extents();
    let kept =
        |at: usize, lower| Dimension { lower, extent: extents.get(at).cloned().unwrap_or(Int::fixed(0)) };
    let shape = dimensions(call.machine, &bounds, call.span, kept)?;
    let tensor = if shape.iter().map(|dimension| &dimension.extent).eq(&extents) {
        target.tensor.clone()
    } else {
        let allocation = Allocation {
            size: target.tensor.bytes(),
            space: target.space(),
            declared: target.tensor.origin(),
            ..Allocation::default()
        };
        call.machine.lay_over(
            Pointer::to(allocation, target.tensor.element()),
            column_major(&shape)?,
            call.span,
        )
    };
    Ok(pointer.replaced_by(Array::new(&pointer.name, tensor, &shape)))
}

fn forget(call: &mut Call) -> Outcome {
    forgotten(&call.required(0, "variable")?, call.required(1, "name")?.as_text()?)
}

/// A value of the same kind as `variable`, of which nothing else is known.
fn forgotten(variable: &Value, name: &str) -> Outcome {
    Ok(match (variable, variable.as_model::<Array>()) {
        (Value::Int(old), _) if old.ty() == IntType::Bool => Real::of(None),
        (Value::Int(old), _) => Input::named(name, old.ty()).kind(InputKind::Parameter).int().into(),
        (Value::Pointer(_), _) => Real::of(None),
        (_, Some(old)) => old.replaced_by(Array::unallocated(
            &old.name,
            old.tensor.element(),
            old.space(),
            old.lower.len(),
        )?),
        _ => variable.clone(),
    })
}

/// `[a, b, c]`. Its items may be arrays themselves.
fn constructor(call: &mut Call) -> Outcome {
    if let Ok(items) = call.arguments.values().map(|item| item.as_int().cloned()).collect() {
        return listed(items);
    }
    let length = |item: &Value| match item.as_model::<Array>() {
        Some(array) => Ok(count(array.extents())),
        None => item.unknown_part().map_or(Ok(Int::fixed(1)), Err),
    };
    let lengths: Vec<Int> = call.arguments.positional.iter().map(length).collect::<Result<_, _>>()?;
    temporary(&[from_one(Int::sum(lengths))], AddressSpace::Generic)
}

/// The first value that a loop up to and including `last` does not take.
fn beyond(call: &mut Call) -> Outcome {
    let (last, step) = (call.int(0, "last")?, call.int(1, "step")?);
    call.machine.must_not_wrap(&last, Purpose::Extent, call.span);
    Ok((widened(&last) + if step.range().hi() < 0 { -1 } else { 1 }).into())
}

fn any_of(call: &mut Call) -> Outcome {
    let conditions = call.arguments.positional.iter().map(|condition| condition.as_int().cloned());
    Ok(conditions
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .fold(Int::from(false), |any, one| any | one)
        .into())
}
