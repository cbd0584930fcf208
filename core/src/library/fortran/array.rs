//! A Fortran array: a column-major tensor whose dimensions need not count from 0.

use std::sync::Arc;

use super::real::Real;
use crate::eval::{Model, Obligation, Outcome, Unknown, Value, not_below_zero};
use crate::ir::Name;
use crate::layout::{Layout, Mode, Tree};
use crate::num::{Input, InputKind, Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, Allocation, ElementType, Elements, Pointer, Tensor, widened};

/// The most dimensions that the standard allows.
pub(super) const MAX_RANK: usize = 15;

#[derive(Clone, Debug)]
pub(super) struct Array {
    /// As declared. Empty for the value of an expression.
    pub(super) name: Name,
    /// Its layout is flat, with one mode for each dimension.
    pub(super) tensor: Tensor,
    pub(super) lower: Vec<Int>,
    /// Whether assigning an array of another shape to all of it gives it that shape.
    pub(super) is_reallocated: bool,
    /// The elements of a constant array of integers, or of a constructor.
    pub(super) contents: Option<Arc<[Int]>>,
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
        let input = |inquiry: &str| {
            Input::named(&format!("{inquiry}({array},{})", at + 1), IntType::I32).kind(InputKind::Extent)
        };
        let lower = lower.unwrap_or_else(|| input("lbound").int());
        Dimension { lower, extent: input("size").limited_to(0, i128::MAX).int() }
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
        Array { name: name.into(), tensor, lower, is_reallocated: false, contents: None }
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
        Ok(Array::new(
            name,
            Tensor::new(Pointer::outside(space, element), column_major(&dimensions)?),
            &dimensions,
        ))
    }

    pub(super) fn of(value: &Value) -> Result<&Array, Unknown> {
        value.as_model().ok_or_else(|| value.is_not("an array"))
    }

    /// What a procedure gets that takes `value` as a run of elements: the array, and how many of them
    /// it skips. An element stands for itself and all after it.
    pub(super) fn sequence(value: &Value) -> Option<(&Array, Int)> {
        match value.as_model::<Real>() {
            Some(real) => real.place.as_ref().map(|(array, before)| (array, before.clone())),
            None => Some((value.as_model()?, Int::fixed(0))),
        }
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

    /// The result of an operation on each of its elements.
    pub(super) fn elementwise(&self) -> Outcome {
        temporary(&self.shape(), self.space())
    }

    /// The same variable with another value.
    pub(super) fn replaced_by(&self, other: Array) -> Value {
        Value::model(Array {
            name: self.name.clone(),
            is_reallocated: self.is_reallocated,
            contents: None,
            ..other
        })
    }
}

pub(super) fn from_one(extent: Int) -> Dimension {
    Dimension { lower: Int::fixed_as(1, IntType::I32), extent }
}

/// The value of an expression, of which only the shape is known.
pub(super) fn temporary(dimensions: &[Dimension], space: AddressSpace) -> Outcome {
    let tensor = Tensor::new(Pointer::outside(space, None), column_major(dimensions)?);
    Ok(Value::model(Array::new("", tensor, dimensions)))
}

/// The value of `[a, b, c]`.
pub(super) fn listed(items: Vec<Int>) -> Outcome {
    let shape = [from_one(items.len().into())];
    let tensor = Tensor::new(Pointer::outside(AddressSpace::Generic, None), column_major(&shape)?);
    Ok(Value::model(Array { contents: Some(items.into()), ..Array::new("", tensor, &shape) }))
}

impl Model for Array {
    fn kind(&self) -> &'static str {
        "an array"
    }

    fn is_same(&self, other: &Value) -> bool {
        other
            .as_model::<Array>()
            .is_some_and(|other| other.tensor == self.tensor && other.lower == self.lower)
    }

    fn subject(&self) -> Option<Obligation> {
        Some(Obligation::Tensor(self.tensor.clone()))
    }
}
