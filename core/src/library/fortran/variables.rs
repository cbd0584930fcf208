//! Declaring, allocating and pointing.

use super::array::{Array, Dimension, MAX_RANK, Traits, column_major, count};
use super::assignment::filled;
use super::locations::{Extent, Link, forgotten, loaded};
use super::real::{Real, Rounding};
use super::{kinds, shared};
use crate::eval::{Call, Machine, Mode, Native, Obligation, Outcome, Purpose, Unknown, Value};
use crate::num::{Input, Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, Allocation, ElementType, Elements, Pointer, Tensor, widened};

pub(super) const TABLE: &[Native] = &[
    Native::new("type", kinds::intrinsic_type),
    Native::new("real_literal", kinds::real_literal),
    Native::new("scalar", scalar),
    Native::new("array", array),
    Native::new("component", component),
    Native::new("or_initial", |call| {
        call.optional(0, "kept").map_or_else(|| call.required(1, "initial"), Ok)
    }),
    Native::new("allocate", allocate),
    Native::new("status", status),
    Native::new("point", point),
];

const OLD_FLANG: &str = "flang without the fix in llvm-project pull request 194288";

/// The arguments that describe any variable.
struct Declared {
    name: String,
    element: Option<ElementType>,
    attributes: String,
    /// The actual argument, the initial value, or `None`.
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
        ["device", "managed", "constant"].iter().any(|attribute| self.has(attribute))
    }

    fn is_deferred(&self) -> bool {
        self.has("allocatable") || self.has("pointer")
    }

    fn traits(&self) -> Traits {
        Traits {
            is_deferred: self.is_deferred(),
            is_pointer: self.has("pointer"),
            is_reallocated: self.has("allocatable") && !self.has("device"),
            is_managed: self.has("managed"),
            is_listed: self.has("listed"),
        }
    }

    /// What a variable holds that reaches `value` through a link.
    fn linked(&self, machine: &mut Machine, value: Value) -> Value {
        let is_reset = self.has("allocatable") && self.has("intent(out)");
        let is_associated = match &self.given {
            given if given.as_model::<Link>().is_some() && !is_reset => return given.clone(),
            Value::Unknown(_) if !is_reset => None,
            given => Some(!is_reset && !matches!(given, Value::None)),
        };
        Value::model(Link::to_heap(machine, value, is_associated))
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
    let value = initial_scalar(&declared, &loaded(call.machine, &declared.given), call.span);
    Ok(if declared.is_deferred() || declared.has("linked") {
        declared.linked(call.machine, value)
    } else {
        value
    })
}

fn initial_scalar(declared: &Declared, given: &Value, span: Span) -> Value {
    let ty = if declared.has("logical") {
        Some(IntType::Bool)
    } else {
        declared.element.and_then(ElementType::int_type)
    };
    let Some(ty) = ty else {
        return if let Value::Pointer(_) = given {
            given.clone()
        } else {
            Real::converted(given, declared.element)
        };
    };
    let input = Input::named(&declared.name, ty).originating_at(span);
    let value = match given {
        Value::Int(value) => value.clone(),
        _ if let Some(value) =
            given.as_model::<Real>().and_then(|real| real.rounded(Rounding::TowardsZero, ty)) =>
        {
            value
        }
        _ => return input.int().into(),
    };
    Value::Int(if declared.has("parameter") {
        value.cast_at(ty, Some(span))
    } else if declared.has("intent(out)") {
        Int::opaque(&declared.name, ty)
    } else if let Some(known) =
        value.known().filter(|&known| declared.has("recursive") && ty.range().contains(known))
    {
        // Only a constant decides the test that ends a recursion.
        Int::runtime(known, ty)
    } else if value.is_static() && ty != IntType::Bool && ty.range().covers(value.range()) {
        input.with_value(value.range().lo()).int()
    } else {
        value.to_runtime(ty, None)
    })
}

/// Takes a structure, the position of a component, and what that is unless a value is given.
fn component(call: &mut Call) -> Outcome {
    let position = call.required(1, "position")?.as_known()? as usize;
    let part = match call.required(0, "structure")? {
        Value::None => return call.required(2, "default"),
        Value::Tuple(parts) => parts.get(position).cloned(),
        _ => None,
    };
    part.ok_or_else(|| Unknown::because("nothing gives this component a value"))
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
    let is_link = declared.given.as_model::<Link>().is_some();
    let given = if is_link { loaded(call.machine, &declared.given) } else { declared.given.clone() };
    let actual = given.as_model::<Array>();
    let mut shape =
        dimensions(call.machine, &bounds, span, |at, lower| Dimension::open(name, at, Some(lower)))?;
    let upper_bounds =
        call.machine.items(&bounds)?.into_iter().filter_map(|pair| call.machine.items(&pair).ok()?.pop());
    let last_bound = upper_bounds.last().unwrap_or(Value::None);

    let array = if declared.is_deferred() {
        let is_reset =
            matches!(given, Value::None) || (declared.has("intent(out)") && declared.has("allocatable"));
        match actual.filter(|actual| actual.lower.len() == shape.len() && !is_reset) {
            Some(actual) => actual.clone(),
            None => Array {
                is_allocated: is_reset.then_some(false),
                ..Array::unallocated(name, element, space, shape.len())?
            },
        }
    } else if matches!(last_bound, Value::None) {
        assumed_shape(&declared, space, shape, actual)?
    } else if let Some(initial) =
        actual.filter(|_| declared.has("parameter") && matches!(last_bound, Value::Text(_)))
    {
        // `integer, parameter :: a(*) = [1, 2]`
        shape.iter_mut().zip(initial.extents()).for_each(|(dimension, extent)| dimension.extent = extent);
        Array::allocate(name, element, space, &shape, span)?
    } else if declared.has("dummy") || matches!(last_bound, Value::Text(_)) {
        if declared.has("shared") && !declared.has("dummy") {
            shared::size_by_launch(call.machine, &mut shape, element);
        }
        // Old code writes `a(1)` for `a(*)`.
        let is_assumed_size = matches!(last_bound, Value::Text(_))
            || shape.last().is_some_and(|last| last.extent.static_value() == Some(1));
        explicit_dummy(call, &declared, &given, shape, is_assumed_size && declared.has("dummy"))?
    } else {
        let array = Array::allocate(name, element, space, &shape, span)?;
        note_allocation(call, &declared, &array);
        array
    };
    let array = Array { name: name.as_str().into(), traits: declared.traits(), ..array };
    let value = match actual {
        Some(initial) if declared.has("parameter") => {
            Value::model(array.holding(initial.contents.as_deref()))
        }
        _ => filled(&Value::model(array), &given),
    };
    Ok(if declared.has("linked") { declared.linked(call.machine, value) } else { value })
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
    given: &Value,
    mut shape: Vec<Dimension>,
    is_assumed_size: bool,
) -> Result<Array, Unknown> {
    let (actual, skipped) = Array::sequence(given).unzip();
    let space = actual.map(Array::space).filter(|&space| space == AddressSpace::Shared);
    let space = space.unwrap_or(declared.space(call.machine.mode()));
    let actual_element = actual.and_then(|actual| actual.tensor.element());
    let size = actual.zip(actual_element).map(|(actual, element)| Elements(actual.size()).size(element));
    let origin = actual.and_then(|actual| actual.tensor.origin());
    let allocation = Allocation { size, space, declared: origin, ..Allocation::default() };
    // An old program may pass an array of one type as one of another.
    let rescaled = |count: Int| match actual_element.zip(declared.element) {
        Some((theirs, ours)) if theirs.bits() != ours.bits() => {
            (count * theirs.bits()).div_trunc(ours.bits())
        }
        _ => count,
    };
    let skipped = skipped.unwrap_or(0.into());
    let pointer = Pointer::to(allocation, declared.element).advanced(&Elements(rescaled(skipped.clone())));
    if !is_assumed_size {
        // The fault lies with the caller, whose array is too small.
        let place = call.machine.current_call().filter(|_| actual.is_some()).unwrap_or(call.span);
        let tensor = call.machine.lay_over(pointer, column_major(&shape)?, place).made_at(call.span);
        return Ok(Array::new(&declared.name, tensor, &shape));
    }
    let length = actual.map(|actual| rescaled(actual.size() - skipped));
    if let Some((last, others)) = shape.split_last_mut() {
        let column = count(others.iter().map(|dimension| dimension.extent.clone()));
        last.extent = match &length {
            Some(length) if others.is_empty() => length.clone(),
            Some(length) if column.known().is_some_and(|column| column > 0) => {
                widened(length).ceil_div(column)
            }
            _ => Dimension::open(&declared.name, others.len(), None).extent,
        };
    }
    let tensor = Tensor::new(pointer, column_major(&shape)?).made_at(call.span);
    Ok(Array { length, ..Array::new(&declared.name, tensor, &shape) })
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
    let Some(old) = Array::in_variable(&variable) else { return Ok(variable) };
    let shape = match call.optional(1, "bounds") {
        Some(bounds) => dimensions(call.machine, &bounds, call.span, |at, lower| {
            Dimension::open(&old.name, at, Some(lower))
        }),
        None => Array::of(&call.required(2, "source")?).map(Array::dimensions),
    };
    let (element, space) = (old.tensor.element(), old.space());
    match shape {
        Ok(shape) => Ok(old.replaced_by(Array::allocate(&old.name, element, space, &shape, call.span)?)),
        Err(_) => old.reset(Some(true)),
    }
}

/// What `stat=` gets. Takes whether the statement allocates, and its objects. Memory is taken not to run out.
fn status(call: &mut Call) -> Outcome {
    let allocates = call.required(0, "allocates")?.as_known()? != 0;
    let mut objects = call.arguments.positional.iter().filter_map(|object| object.as_model::<Array>());
    // A pointer may be allocated again.
    let fails =
        objects.any(|array| array.is_allocated == Some(allocates) && !(allocates && array.traits.is_pointer));
    let status = Input::named("stat", IntType::I32).originating_at(call.span);
    Ok(if fails { status.limited_to(1, i128::MAX) } else { status.with_value(0) }.int().into())
}

/// `pointer => target`, perhaps with new lower bounds or a whole new shape. A target of `None` is `null()`.
fn point(call: &mut Call) -> Outcome {
    let (variable, target) = (call.required(0, "pointer")?, call.required(1, "target")?);
    let (pointer, target) = match (Array::in_variable(&variable), target.as_model::<Array>()) {
        (Some(pointer), Some(target)) => (pointer, target),
        (Some(pointer), None) if matches!(target, Value::None) => return pointer.reset(Some(false)),
        _ => return Ok(forgotten(&variable, "?", Extent::Everything)),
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
