//! Operations with which tests prepare indices and offsets for a kernel. Each gives a new, packed tensor.

use super::super::Array;
use super::super::geometry::{contiguous, count, dimension, extents};
use super::super::methods::{known, this};
use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::num::Int;
use crate::view::ElementType;

const INDEX: ElementType = ElementType::Signed(64);

pub(super) const FUNCTIONS: &[Native] = &[
    Native::new("argsort", |call| packed(call, Some(INDEX), &extents(&this(call)?.axes))),
    Native::new("gather", |call| packed(call, None, &extents(&Array::of(&call.required(2, "index")?)?.axes))),
    Native::new("index_select", |call| {
        let mut sizes = extents(&this(call)?.axes);
        let at = dimension(known(call, 1, "dim")?, sizes.len())?;
        sizes[at] = count(&Array::of(&call.required(2, "index")?)?.axes);
        packed(call, None, &sizes)
    }),
    // Every element may be other than 0, which is one real run.
    Native::new("nonzero", |call| {
        let array = this(call)?;
        match crate::library::python::flag(call, usize::MAX, "as_tuple", false)? {
            true => Err(Unknown::because("`nonzero` as a tuple is not followed")),
            false => packed(call, Some(INDEX), &[count(&array.axes), array.axes.len().into()]),
        }
    }),
    Native::new("pad", |call| {
        let mut sizes = extents(&this(call)?.axes);
        let margins = call.machine.items(&call.required(1, "pad")?)?;
        for (size, margins) in sizes.iter_mut().rev().zip(margins.chunks(2)) {
            *size = margins
                .iter()
                .try_fold(size.clone(), |size, margin| Ok::<_, Unknown>(size + margin.as_int()?))?;
        }
        packed(call, None, &sizes)
    }),
];

/// torch keeps the order of a strided operand in some of these, which is not followed.
fn packed(call: &Call, element: Option<ElementType>, sizes: &[Int]) -> Outcome {
    let array = this(call)?;
    if !super::super::geometry::is_contiguous(&array.axes) && ["argsort", "pad"].contains(&call.name) {
        return Err(Unknown::because(format!("`{}` of a strided tensor is not followed", call.name)));
    }
    let element = element.map_or_else(|| array.element(), Ok);
    array.converted(element, array.pointer.space, contiguous(sizes), call.span).into_value()
}

pub(super) fn method(object: &Value, name: &str) -> Option<Outcome> {
    object.as_model::<Array>().and_then(|_| crate::library::python::method(FUNCTIONS, object, name))
}
