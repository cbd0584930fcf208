//! The members of layouts, tensors, swizzles and strides. What is a property elsewhere is a method in C++.

use super::convert::{self, layout, small};
use super::laws::with_tiler;
use super::{function, query};
use crate::eval::{Arguments, Call, Machine, Native, Outcome, Unknown, Value};
use crate::layout::{Algebra, Error, Layout, Tile, Tiler, Tree};
use crate::num::Int;
use crate::source::{Language, Span};
use crate::view::Storage;

const PROPERTIES: &[Native] = &[
    Native::new("data", iterator),
    Native::new("iterator", iterator),
    Native::new("element_type", element_type),
    Native::new("dtype", element_type),
    Native::new("inner", swizzle),
    Native::new("layout_a", swizzle),
    Native::new("outer", plain),
    Native::new("layout_b", plain),
    Native::new("offset", |call| {
        Ok(own(call)?.swizzled().map_or(Value::int(0), |outer| Value::int(&outer.offset)))
    }),
    Native::new("max_alignment", query::max_alignment),
    Native::new("leading_dim", |call| query::leading_dim(&own(call)?)),
];

const METHODS: &[Native] = &[
    Native::new("compose", |call| with_gathered(call, |algebra, own, tiler| algebra.composition(own, tiler))),
    Native::new("tile", |call| with_gathered(call, |algebra, own, tiler| algebra.tiled_divide(own, tiler))),
    Native::new("with_shape", |call| {
        with_gathered(call, |algebra, own, tiler| {
            let extent = |tile: &Tile| match tile {
                Tile::Extent(extent) => Ok(Tree::Leaf(extent.clone())),
                _ => Err(Error::Invalid("`with_shape` takes a shape".into())),
            };
            algebra.composition(own, Layout::compact(&tiler.try_expand(&mut { extent })?)?)
        })
    }),
    Native::new("get_hier_coord", |call| Ok((&own(call)?.coordinate_of(&call.int(1, "idx")?)?).into())),
    Native::new("get_flat_coord", |call| Ok((&own(call)?.flat_coordinate_of(&call.int(1, "idx")?)?).into())),
    Native::new("get_1d_coord", |call| {
        let own = own(call)?;
        Ok(own.coordinate_of(&call.int(1, "idx")?)?.crd2idx(&own.shape())?.into())
    }),
];

pub(super) fn attribute(machine: &mut Machine, object: &Value, name: &str, span: Span) -> Option<Outcome> {
    let is_cpp = machine.language() == Language::Cpp;
    let constant = match (object, name) {
        (Value::Swizzle(swizzle), "num_bits") => Value::int(swizzle.bits()),
        (Value::Swizzle(swizzle), "num_base") => Value::int(swizzle.base()),
        (Value::Swizzle(swizzle), "num_shift" | "num_shft") => Value::int(swizzle.shift()),
        (Value::Stride(stride), "value") => Value::int(&stride.scale),
        (Value::Stride(stride), "mode") => Value::tuple(stride.basis.path().map(Value::int)),
        (Value::Tensor(_), "value_type" | "element_type") if is_cpp => {
            return Some(Ok(machine.call(
                &Native::new("value_type", element_type).into(),
                only(object),
                span,
            )));
        }
        (Value::Tensor(tensor), "layout_type") if is_cpp => tensor.layout().clone().into(),
        (_, "rank") if is_cpp => Value::int(layout(object).ok()?.rank()),
        (Value::Layout(_) | Value::Tensor(_), _) => {
            if let Some(method) = Native::find(METHODS, name) {
                return Some(Ok(method.bound_to(object.clone())));
            }
            let is_shared = matches!(name, "shape" | "stride" | "layout") || (is_cpp && name == "size");
            let property = if is_shared { function(name)? } else { Native::find(PROPERTIES, name)? };
            if is_cpp {
                property.bound_to(object.clone())
            } else {
                machine.call(&property, only(object), span)
            }
        }
        _ => return None,
    };
    Some(Ok(constant))
}

fn only(receiver: &Value) -> Arguments {
    Arguments::of([receiver.clone()])
}

fn own(call: &Call) -> Result<Layout, Unknown> {
    layout(&call.required(0, "self")?).cloned()
}

fn iterator(call: &mut Call) -> Outcome {
    Ok(match call.required(0, "self")?.as_tensor()?.storage() {
        Storage::Memory(pointer) => pointer.clone().into(),
        Storage::Coordinates(origin) => origin.into(),
    })
}

fn element_type(call: &mut Call) -> Outcome {
    let element = call.required(0, "self")?.as_tensor()?.element();
    element.map(Value::Element).ok_or_else(|| Unknown::because("the tensor's element type is not known"))
}

fn swizzle(call: &mut Call) -> Outcome {
    own(call)?
        .swizzled()
        .map(|outer| outer.swizzle.into())
        .ok_or_else(|| Unknown::mistake("the layout has no swizzle"))
}

fn plain(call: &mut Call) -> Outcome {
    Ok(own(call)?.plain().into())
}

/// A method whose arguments after the receiver make up one tiler.
fn with_gathered(
    call: &mut Call,
    operation: fn(&mut Algebra, &Layout, &Tiler) -> Result<Layout, Error>,
) -> Outcome {
    if call.arguments.positional.len() > 2 {
        let tiles = call.arguments.positional.split_off(1);
        call.arguments.positional.push(Value::tuple(tiles));
    }
    with_tiler(call, operation)
}

/// `layout[index]`. A negative index counts from the end.
pub(super) fn mode(layout: &Layout, index: &Value) -> Outcome {
    let at = index.as_known()?;
    let at = small(&Value::int(if at < 0 { at + layout.rank() as i128 } else { at }))?;
    Ok(layout.get(&[at]).map_err(|error| Unknown::from(error).into_layout())?.into())
}

/// The DSL's `size[0]`, which is C++'s `size<0>`.
pub(super) fn with_modes(machine: &Machine, native: Native, modes: &Value) -> Option<Outcome> {
    let takes_modes = native.name == "select" || Native::find(query::TABLE, native.name).is_some();
    takes_modes.then(|| {
        let generics = convert::parts(machine, modes)?.leaves().cloned().collect();
        Ok(Value::Applied((native.into(), Arguments { generics, ..Arguments::default() }).into()))
    })
}

/// Whether two layouts have equal shapes and strides, static or not.
pub(super) fn equality(a: &Layout, b: &Layout) -> Outcome {
    let swizzle = |layout: &Layout| layout.swizzled().map(|outer| outer.swizzle);
    let mut modes = a.modes().leaves().zip(b.modes().leaves());
    let is_alike = a.modes().is_congruent(b.modes())
        && swizzle(a) == swizzle(b)
        && modes.all(|(a, b)| a.stride.basis == b.stride.basis);
    let equal = |(a, b): (&Int, &Int)| if a == b { true.into() } else { a.is_equal_to(b) };
    Ok(if is_alike { query::all(a.integers().zip(b.integers()).map(equal)) } else { false.into() })
}
