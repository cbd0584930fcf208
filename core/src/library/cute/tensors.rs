//! Functions that make tensors, and that take parts of tensors and layouts.

use super::access::{self, moved};
use super::build::laid_out;
use super::convert::{self, coord, generic_or, int_tuple, layout, tiler};
use super::laws::target;
use super::operation::algebra;
use super::reshape::{operand_and_coordinate, pattern, rearranged};
use crate::eval::{Call, Native, Obligation, Outcome, Unknown, Value};
use crate::layout::{Algebra, Coord, Dialect, Error, Layout, Sliced, Spell, Tree};
use crate::num::{InputKind, Int, IntType};
use crate::source::Language;
use crate::view::{AddressSpace, ElementType, Pointer, Storage, Tensor};

pub(super) const TABLE: &[Native] = &[
    Native::new("make_tensor", make_tensor),
    Native::new("make_identity_tensor", |call| {
        Ok(Tensor::identity(&convert::shape(call.machine, &call.required(0, "shape")?)?)?.into())
    }),
    Native::new("make_coord_tensor", make_coord_tensor),
    Native::new("make_counting_tensor", make_coord_tensor),
    Native::new("make_inttuple_iter", |call| match &call.arguments.positional[..] {
        [origin] => Ok(origin.clone()),
        entries => Ok(Value::tuple(entries.to_vec())),
    }),
    Native::new("make_rmem_tensor", make_rmem_tensor),
    Native::new("make_fragment", make_rmem_tensor),
    Native::new("make_rmem_tensor_like", make_tensor_like),
    Native::new("make_tensor_like", make_tensor_like),
    Native::new("make_fragment_like", make_fragment_like),
    Native::new("recast", recast),
    Native::new("recast_tensor", recast),
    Native::new("recast_ptr", recast_ptr),
    Native::new("slice", slice),
    Native::new("slice_", slice),
    Native::new("slice_and_offset", |call| at_coordinate(call, Algebra::slice)),
    Native::new("domain_offset", |call| at_coordinate(call, Algebra::domain_offset)),
    Native::new("crd2idx", crd2idx),
    Native::new("local_tile", local_tile),
    Native::new("inner_partition", local_tile),
    Native::new("outer_partition", outer_partition),
    Native::new("local_partition", local_partition),
];

/// `make_tensor(iterator, layout...)`, or C++'s `make_tensor<T>(layout...)`, which owns its registers.
fn make_tensor(call: &mut Call) -> Outcome {
    let owned = call.arguments.generics.first().cloned();
    let first = usize::from(owned.is_none());
    let laid = match call.required(first, "layout")? {
        Value::Layout(layout) => layout,
        shape => laid_out(call, &shape, call.optional(first + 1, "stride").as_ref())?,
    };
    if let Some(element) = owned {
        return Ok(registers(call, element.as_element(), laid));
    }
    match call.required(0, "iterator")? {
        Value::Pointer(pointer) => {
            let text = call.written(1).filter(|_| matches!(call.given(1, ""), Some(Value::Layout(_))));
            Ok(access::lay(call.machine, &pointer, laid, call.span).with_layout_text(text).into())
        }
        origin @ (Value::Int(_) | Value::Tuple(_)) => {
            Ok(Tensor::over(Storage::Coordinates(int_tuple(call.machine, &origin)?), laid).into())
        }
        unknown @ (Value::Unknown(_) | Value::External(_)) if laid.has_coordinate_strides() => {
            Err(unknown.is_not("an iterator").knowing(format!("layout {laid}")))
        }
        // Nothing is known of the memory, but the layout is.
        Value::Unknown(_) | Value::External(_) => {
            let pointer = Pointer::outside(AddressSpace::Generic, None);
            Ok(access::lay(call.machine, &pointer, laid, call.span).into())
        }
        other => Err(other.is_not("a pointer")),
    }
}

fn make_coord_tensor(call: &mut Call) -> Outcome {
    let laid = layout(&target(call)?)?.clone();
    let origin = laid.offset(&Tree::Leaf(None), Dialect::Exact)?.value;
    Ok(Tensor::over(Storage::Coordinates(origin), laid).into())
}

/// A tensor in new registers. Its layout is known even if its element type is not.
pub(crate) fn registers(call: &mut Call, element: Option<ElementType>, layout: Layout) -> Value {
    let is_followed = |int: &Int| int.inputs().iter().all(|input| input.kind() != InputKind::Opaque);
    if call.machine.language() == Language::Cpp && !layout.is_static() && layout.integers().all(is_followed) {
        let text = format!(
            "CuTe C++ refuses a tensor in registers with run-time entries: `{}`",
            layout.display(Dialect::Cpp)
        );
        call.oblige(Obligation::Refused(text.into()));
    }
    let alignment = if call.machine.dialect() == Dialect::Dsl { 32 } else { 16 };
    let pointer = match element {
        Some(element) => {
            Tensor::allocate_at(element, AddressSpace::Register, layout.clone(), call.span).pointer().cloned()
        }
        None => None,
    };
    let pointer = pointer.unwrap_or_else(|| Pointer::outside(AddressSpace::Register, None));
    Tensor::new(pointer.aligned(alignment), layout).made_at(call.span).into()
}

fn make_rmem_tensor(call: &mut Call) -> Outcome {
    let laid = convert::layout_or_compact(call.machine, &call.required(0, "layout_or_shape")?)?;
    let element = call.required(1, "dtype")?.as_element();
    Ok(registers(call, element, laid))
}

/// The element type that a call names, or else that of the tensor that it imitates.
fn element_like(call: &Call, model: &Value) -> Option<ElementType> {
    match generic_or(call, 0, 1, "dtype") {
        Some(named) => named.as_element(),
        None => model.as_tensor().ok()?.element(),
    }
}

fn make_tensor_like(call: &mut Call) -> Outcome {
    let model = target(call)?;
    let own = convert::layout_or_compact(call.machine, &model)?;
    let like = if own.has_coordinate_strides() { Layout::compact(&own.shape()) } else { own.compact_like() };
    Ok(registers(call, element_like(call, &model), like?))
}

/// The DSL imitates a tensor's order in every mode; otherwise the first mode is made fastest.
fn make_fragment_like(call: &mut Call) -> Outcome {
    let model = target(call)?;
    let is_tensor = matches!(model, Value::Tensor(_));
    if is_tensor && call.machine.dialect() == Dialect::Dsl {
        return make_tensor_like(call);
    }
    let like = match layout(&model) {
        Ok(own) => algebra(call.machine, call.span, |algebra| algebra.fragment_like(own))?,
        Err(_) => convert::layout_or_compact(call.machine, &model)?,
    };
    let has_storage = is_tensor || generic_or(call, 0, 1, "dtype").is_some();
    Ok(if has_storage { registers(call, element_like(call, &model), like) } else { like.into() })
}

/// `recast<T>(tensor)` or `recast_tensor(tensor, T)`.
fn recast(call: &mut Call) -> Outcome {
    let value = target(call)?;
    let (tensor, named) = (value.as_tensor()?, generic_or(call, 0, 1, "dtype"));
    let named = named.map_or_else(|| call.required(1, "dtype"), Ok)?;
    let new = named.as_element().ok_or_else(|| named.is_not("an element type"))?;
    let (pointer, old) = tensor
        .pointer()
        .zip(tensor.element())
        .ok_or_else(|| Unknown::because("the element type of the tensor that is recast is not known"))?;
    let recast = |algebra: &mut Algebra| algebra.recast(tensor.layout(), old.bits(), new.bits());
    let laid = algebra(call.machine, call.span, recast)?;
    let swizzle = pointer.swizzle.filter(|_| call.machine.dialect() != Dialect::Dsl);
    Ok(tensor.derived(Storage::Memory(retyped(call, pointer, &named).swizzled(swizzle)), laid).into())
}

/// A type that is given as `recast<T>` is a C++ one, and has an alignment.
fn retyped(call: &mut Call, pointer: &Pointer, ty: &Value) -> Pointer {
    if call.arguments.generics.is_empty() {
        pointer.recast(ty.as_element())
    } else {
        crate::library::cpp::recast(call.machine, pointer, ty)
    }
}

/// C++'s `recast_ptr<T>(pointer)` keeps the pointer's swizzle. The DSL's
/// `recast_ptr(pointer, swizzle, dtype)` replaces it.
fn recast_ptr(call: &mut Call) -> Outcome {
    let pointer = match call.required(0, "ptr")? {
        Value::Pointer(pointer) => (*pointer).clone(),
        Value::Unknown(_) => Pointer::outside(AddressSpace::Generic, None),
        other => return Err(other.is_not("a pointer")),
    };
    let mut pointer =
        generic_or(call, 0, 2, "dtype").map_or(pointer.clone(), |named| retyped(call, &pointer, &named));
    pointer.is_reused = call.machine.language() == Language::Python;
    match call.optional(1, "swizzle_") {
        _ if call.machine.language() == Language::Cpp => Ok(pointer.into()),
        Some(Value::Swizzle(swizzle)) => {
            Ok(pointer.swizzled(Some(swizzle).filter(|own| own.bits() > 0)).into())
        }
        Some(other) => Err(other.is_not("a swizzle")),
        None => Ok(pointer.swizzled(None).into()),
    }
}

fn slice(call: &mut Call) -> Outcome {
    let (operand, place) = operand_and_coordinate(call)?;
    match &operand {
        Value::Layout(own) => access::sliced_layout(call, own, &coord(call.machine, &place)?),
        Value::Tensor(tensor) => {
            access::sliced_tensor(call.machine, tensor, &coord(call.machine, &place)?, call.span)
        }
        _ => {
            let pattern = pattern(call, &place)?;
            rearranged(call, &operand, |modes| modes.slice(&pattern))
        }
    }
}

/// Part of a tensor; or of a layout, as the pair of the part and its offset.
fn part(
    call: &mut Call,
    whole: &Value,
    work: impl FnOnce(&mut Algebra, &Layout) -> Result<Sliced, Error>,
) -> Outcome {
    let own = layout(whole)?;
    let sliced = algebra(call.machine, call.span, |algebra| work(algebra, own))?;
    match whole {
        Value::Tensor(tensor) => moved(call.machine, tensor, sliced, call.span).map(Value::Tensor),
        _ => {
            access::record_offset(call.machine, &sliced.offset, None, call.span);
            Ok(Value::tuple([sliced.layout.into(), (&sliced.offset.value).into()]))
        }
    }
}

fn at_coordinate(
    call: &mut Call,
    work: fn(&mut Algebra, &Layout, &Coord) -> Result<Sliced, Error>,
) -> Outcome {
    let whole = ["tensor", "src"].iter().find_map(|name| call.given(1, name));
    let whole = whole.map_or_else(|| call.required(1, "layout"), Ok)?;
    layout(&whole)?;
    let place = coord(call.machine, &call.required(0, "coord")?)?;
    part(call, &whole, |algebra, layout| work(algebra, layout, &place))
}

/// `crd2idx(coord, layout)`, `crd2idx(coord, shape)` or `crd2idx(coord, shape, stride)`.
fn crd2idx(call: &mut Call) -> Outcome {
    let (place, second) = (coord(call.machine, &call.required(0, "coord")?)?, call.required(1, "layout")?);
    let laid = match layout(&second) {
        Ok(own) => own.clone(),
        Err(_) => laid_out(call, &second, call.optional(2, "stride").as_ref())?,
    };
    access::offset(call, &laid, &place)
}

/// The argument at `position`, without the modes that the projection leaves out.
fn projected(call: &mut Call, position: usize, keyword: &str) -> Outcome {
    let value = call.required(position, keyword)?;
    let Some(projection) = call.optional(3, "proj") else { return Ok(value) };
    let pattern = pattern(call, &projection)?;
    // The DSL keeps the modes that the projection does not reach.
    let is_dsl = call.machine.dialect() == Dialect::Dsl;
    rearranged(call, &value, |modes| match modes.items().split_at_checked(pattern.rank()) {
        Some((reached, rest @ [_, ..])) if is_dsl => {
            let kept = Tree::tuple(reached.to_vec()).dice(&pattern)?;
            Ok(Tree::tuple(kept.items().iter().chain(rest).cloned()))
        }
        _ => modes.dice(&pattern),
    })
}

fn local_tile(call: &mut Call) -> Outcome {
    let whole = target(call)?;
    let (tile, place) = (projected(call, 1, "tiler"), projected(call, 2, "coord"));
    let outline = || super::partial::tile(call.machine, tile.as_ref().ok()?, place.as_ref().ok()?);
    layout(&whole).map_err(|unknown| unknown.outlined(outline()))?;
    let (tile, place) = (tile?, place?);
    let (tile, place) = (tiler(call.machine, &tile)?, coord(call.machine, &place)?);
    let mut terms = Vec::new();
    let tile = part(call, &whole, |algebra, layout| {
        algebra.local_tile(layout, tile, &place).inspect(|tile| terms.clone_from(&tile.offset.terms))
    });
    if let Value::Tensor(tensor) = &whole {
        call.machine.must_be_a_tile(tensor, &terms, call.span);
    }
    tile
}

fn outer_partition(call: &mut Call) -> Outcome {
    let tile = tiler(call.machine, &call.required(1, "tiler")?)?;
    let place = coord(call.machine, &call.required(2, "coord")?)?;
    part(call, &target(call)?, |algebra, layout| algebra.outer_partition(layout, tile, &place))
}

fn local_partition(call: &mut Call) -> Outcome {
    let (threads, index) = (projected(call, 1, "tiler")?, call.required(2, "index")?);
    // An index that is not known still gives the same layout.
    let index = match index {
        Value::Unknown(_) => Int::opaque("?", IntType::I32),
        index => index.as_int()?.clone(),
    };
    let threads = layout(&threads)?;
    part(call, &target(call)?, |algebra, layout| algebra.local_partition(layout, threads, &index))
}
