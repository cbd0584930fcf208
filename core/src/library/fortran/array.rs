//! A Fortran array: a column-major tensor whose dimensions need not count from 0.

use std::sync::Arc;

use crate::eval::{Fingerprint, Model, Obligation, Outcome, Unknown, Value, not_below_zero};
use crate::ir::Name;
use crate::layout::{Layout, Mode, Tree};
use crate::num::{Input, InputKind, Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, Allocation, ElementType, Elements, Pointer, Tensor, widened};

/// The most dimensions that the standard allows.
pub(super) const MAX_RANK: usize = 15;
/// No address space holds more elements.
const MAX_EXTENT: i128 = 1 << 57;

#[derive(Clone, Debug)]
pub(super) struct Array {
    /// As declared. Empty for the value of an expression.
    pub(super) name: Name,
    /// Its layout is flat, with one mode for each dimension.
    pub(super) tensor: Tensor,
    pub(super) lower: Vec<Int>,
    pub(super) traits: Traits,
    /// Whether it is allocated or associated, if that is known.
    pub(super) is_allocated: Option<bool>,
    /// Its elements in order, if they are integers or logicals that are followed.
    pub(super) contents: Option<Arc<[Int]>>,
    /// For an assumed-size array, how many elements its actual argument has.
    pub(super) length: Option<Int>,
}

/// What a declaration says of an array, which no statement changes.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(super) struct Traits {
    /// Whether it is `allocatable` or a `pointer`.
    pub(super) is_deferred: bool,
    pub(super) is_pointer: bool,
    /// Whether assigning an array of another shape to all of it gives it that shape.
    pub(super) is_reallocated: bool,
    /// Whether the host reaches it without a transfer, although it is on the device.
    pub(super) is_managed: bool,
    /// Whether every change to its elements is seen, so that they can be followed.
    pub(super) is_listed: bool,
}

/// An array variable whose shape depends on the path taken. It has one again once it is allocated or assigned.
#[derive(Debug)]
struct Shapeless(Array);

/// An element as an actual argument, where it also stands for those after it.
#[derive(Debug)]
pub(super) struct Element {
    pub(super) value: Value,
    pub(super) array: Array,
    /// How many elements come before it.
    pub(super) before: Int,
}

#[derive(Clone, Debug)]
pub(super) struct Dimension {
    pub(super) lower: Int,
    pub(super) extent: Int,
}

impl Dimension {
    /// `lower:upper`, which is empty if `upper` is the lesser.
    pub(super) fn between(lower: Int, upper: &Int) -> Dimension {
        let extent = if lower.static_value() == Some(1) { upper.clone() } else { upper - &lower + 1 };
        Dimension { lower, extent: not_below_zero(&extent) }
    }

    /// Dimension `at`, from 0, of an array whose declaration does not give its extent. Its lower bound
    /// is unknown too unless it is given.
    pub(super) fn open(array: &str, at: usize, lower: Option<Int>) -> Dimension {
        let input = |inquiry: &str, ty| {
            Input::named(&format!("{inquiry}({array},{})", at + 1), ty).kind(InputKind::Extent)
        };
        let lower = lower.unwrap_or_else(|| input("lbound", IntType::I32).int());
        Dimension { lower, extent: input("size", IntType::I64).limited_to(0, MAX_EXTENT).int() }
    }
}

/// Unlike CuTe's compact layout, it keeps the stride of an extent of 1.
pub(super) fn column_major(dimensions: &[Dimension]) -> Result<Layout, Unknown> {
    let mut stride = Int::fixed(1);
    let modes = dimensions.iter().map(|Dimension { extent, .. }| {
        let next = &stride * extent;
        Mode::new(extent, std::mem::replace(&mut stride, next))
    });
    Ok(Layout::from_modes(Tree::flat(modes))?)
}

pub(super) fn count(extents: impl IntoIterator<Item = Int>) -> Int {
    Int::product(extents.into_iter().map(|extent| widened(&extent)))
}

impl Array {
    pub(super) fn new(name: &str, tensor: Tensor, dimensions: &[Dimension]) -> Array {
        let lower: Vec<Int> = dimensions.iter().map(|dimension| dimension.lower.clone()).collect();
        let bounds = dimensions.iter().map(|Dimension { lower, extent }| {
            format!("{}:{}", lower.formula(), (lower + extent - 1).formula())
        });
        let tensor = tensor.remarked("bounds", format!("({})", bounds.collect::<Vec<_>>().join(", ")));
        Array {
            name: name.into(),
            tensor,
            lower,
            traits: Traits::default(),
            is_allocated: Some(true),
            contents: None,
            length: None,
        }
    }

    /// An array in memory of its own, made at `span`.
    pub(super) fn allocate(
        name: &str,
        element: Option<ElementType>,
        space: AddressSpace,
        dimensions: &[Dimension],
        span: Span,
    ) -> Result<Array, Unknown> {
        let elements = Elements(count(dimensions.iter().map(|dimension| dimension.extent.clone())));
        let size = element.map(|element| elements.size(element));
        let pointer =
            Pointer::to(Allocation { size, space, ..Allocation::default() }.declared_at(span), element);
        Ok(Array::new(name, Tensor::new(pointer, column_major(dimensions)?).made_at(span), dimensions))
    }

    /// An array of unknown bounds in unknown memory.
    pub(super) fn unallocated(
        name: &str,
        element: Option<ElementType>,
        space: AddressSpace,
        rank: usize,
    ) -> Result<Array, Unknown> {
        let dimensions: Vec<_> = (0..rank).map(|at| Dimension::open(name, at, None)).collect();
        let tensor = Tensor::new(Pointer::outside(space, element), column_major(&dimensions)?);
        Ok(Array { is_allocated: None, ..Array::new(name, tensor, &dimensions) })
    }

    /// The same variable with bounds of which nothing is known.
    pub(super) fn reset(&self, is_allocated: Option<bool>) -> Outcome {
        let blank = Array::unallocated(&self.name, self.tensor.element(), self.space(), self.lower.len())?;
        Ok(self.replaced_by(Array { is_allocated, ..blank }))
    }

    pub(super) fn of(value: &Value) -> Result<&Array, Unknown> {
        match value.as_model::<Shapeless>() {
            Some(shapeless) => Err(shapeless.reason()),
            None => value.as_model().ok_or_else(|| value.is_not("an array")),
        }
    }

    /// The array that a variable holds, for a statement that gives it a new shape.
    pub(super) fn in_variable(value: &Value) -> Option<&Array> {
        value.as_model().or(value.as_model().map(|Shapeless(blank)| blank))
    }

    /// What a procedure gets that takes `value` as a run of elements: the array, and how many of them
    /// it skips. An element stands for itself and all after it.
    pub(super) fn sequence(value: &Value) -> Option<(&Array, Int)> {
        match value.as_model::<Element>() {
            Some(element) => Some((&element.array, element.before.clone())),
            None => Some((value.as_model()?, Int::fixed(0))),
        }
    }

    /// The number of its elements.
    pub(super) fn size(&self) -> Int {
        self.length.clone().unwrap_or_else(|| count(self.extents()))
    }

    /// The same, if they are few enough to be followed, as those of a list of extents are.
    pub(super) fn listed_size(&self) -> Option<usize> {
        usize::try_from(self.size().known()?).ok().filter(|&size| size <= MAX_RANK)
    }

    pub(super) fn is_contiguous(&self) -> bool {
        column_major(&self.dimensions()).is_ok_and(|compact| compact == *self.tensor.layout())
    }

    pub(super) fn extents(&self) -> Vec<Int> {
        self.tensor.layout().modes().leaves().map(|mode| mode.extent.clone()).collect()
    }

    pub(super) fn dimensions(&self) -> Vec<Dimension> {
        self.lower
            .iter()
            .zip(self.extents())
            .map(|(lower, extent)| Dimension { lower: lower.clone(), extent })
            .collect()
    }

    /// Its dimensions, each counted from 1, as they are in an expression.
    pub(super) fn shape(&self) -> Vec<Dimension> {
        self.extents().into_iter().map(from_one).collect()
    }

    pub(super) fn space(&self) -> AddressSpace {
        self.tensor.space().unwrap_or_default()
    }

    /// The value of an expression of this shape over its elements.
    pub(super) fn reshaped(&self, shape: &[Dimension]) -> Result<Array, Unknown> {
        let traits = Traits { is_managed: self.traits.is_managed, ..Traits::default() };
        Ok(Array { traits, ..temporary(shape, self.space())? })
    }

    /// The result of an operation on each of its elements.
    pub(super) fn elementwise(&self) -> Outcome {
        self.reshaped(&self.shape()).map(Value::model)
    }

    /// The same variable with another value.
    pub(super) fn replaced_by(&self, other: Array) -> Value {
        let contents = other.contents.clone().filter(|_| self.traits.is_listed);
        Value::model(Array { name: self.name.clone(), traits: self.traits, contents, ..other })
    }

    /// The same array with these elements, in its own type.
    pub(super) fn holding(&self, contents: Option<&[Int]>) -> Array {
        let ty = self.tensor.element().and_then(ElementType::int_type).filter(|_| self.traits.is_listed);
        let contents = contents.filter(|items| self.size().known() == Some(items.len() as i128));
        let typed = contents.zip(ty).map(|(items, ty)| items.iter().map(|item| item.cast(ty)).collect());
        Array { contents: typed, ..self.clone() }
    }
}

/// An element-wise operation on `operands`, some of which are arrays. `each` is given scalars only.
pub(super) fn combined(operands: &[Value], mut each: impl FnMut(&[Value]) -> Value) -> Outcome {
    let Some(first) = operands.iter().find_map(Value::as_model::<Array>) else { return Ok(each(operands)) };
    let item = |operand: &Value, at: usize| match operand.as_model::<Array>() {
        Some(array) => Some(Value::Int(array.contents.as_ref()?.get(at)?.clone())),
        None => Some(operand.clone()),
    };
    let result = |at| {
        each(&operands.iter().map(|own| item(own, at)).collect::<Option<Vec<_>>>()?).as_int().ok().cloned()
    };
    let contents = first.listed_size().and_then(|size| (0..size).map(result).collect());
    Ok(Value::model(Array { contents, ..first.reshaped(&first.shape())? }))
}

pub(super) fn from_one(extent: Int) -> Dimension {
    Dimension { lower: Int::fixed_as(1, IntType::I32), extent }
}

/// The value of an expression, of which only the shape is known.
pub(super) fn temporary(dimensions: &[Dimension], space: AddressSpace) -> Result<Array, Unknown> {
    let tensor = Tensor::new(Pointer::outside(space, None), column_major(dimensions)?);
    Ok(Array::new("", tensor, dimensions))
}

/// The value of `[a, b, c]`.
pub(super) fn listed(items: Vec<Int>) -> Outcome {
    let array = temporary(&[from_one(items.len().into())], AddressSpace::Generic)?;
    Ok(Value::model(Array { contents: Some(items.into()), ..array }))
}

impl Model for Array {
    fn kind(&self) -> &'static str {
        "an array"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data((&self.name, self.traits, self.is_allocated));
        into.ints(&self.length);
        into.tensor(&self.tensor);
        into.ints(&self.lower);
        into.ints(self.contents.iter().flat_map(|items| items.iter()));
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model::<Array>().is_some_and(|other| {
            (&other.tensor, &other.lower) == (&self.tensor, &self.lower)
                && (other.is_allocated, &other.contents) == (self.is_allocated, &self.contents)
        })
    }

    fn covering(&self, other: &Value) -> Option<Value> {
        let is_alike = |other: &&Array| {
            let is_same_memory = other.tensor == self.tensor || !self.traits.is_pointer;
            is_same_memory && other.tensor.layout() == self.tensor.layout() && other.lower == self.lower
        };
        if let Some(other) = other.as_model().filter(is_alike) {
            let is_allocated = self.is_allocated.filter(|_| other.is_allocated == self.is_allocated);
            let contents = self.contents.clone().filter(|_| other.contents == self.contents);
            return Some(Value::model(Array { is_allocated, contents, ..self.clone() }));
        }
        let blank = self.reset(None).ok().filter(|_| self.traits.is_deferred)?;
        Some(Value::model(Shapeless(blank.as_model::<Array>()?.clone())))
    }

    fn subject(&self) -> Option<Obligation> {
        Some(Obligation::Tensor(self.tensor.clone()))
    }
}

impl Shapeless {
    fn reason(&self) -> Unknown {
        Unknown::because(format!("the shape of `{}` depends on the path taken", self.0.name))
    }
}

impl Model for Shapeless {
    fn kind(&self) -> &'static str {
        "an array of unknown shape"
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model::<Shapeless>().is_some()
    }

    fn covering(&self, _: &Value) -> Option<Value> {
        Some(Value::model(Shapeless(self.0.clone())))
    }

    fn undetermined(&self) -> Option<Unknown> {
        Some(self.reason().into_layout())
    }
}

impl Model for Element {
    fn kind(&self) -> &'static str {
        "an element of an array"
    }
}
