//! Between the evaluator's values and the algebra's trees.

use crate::eval::{Call, Machine, Outcome, Unknown, Value};
use crate::layout::{Coord, IntTuple, Layout, Stride, Tile, Tiler, Tree};
use crate::num::{Int, IntType};
use crate::source::Language;

/// Lists can hold themselves, so reading one needs limits of its own.
const MAX_DEPTH: usize = 64;
const MAX_LEAVES: usize = 4096;

/// The nested tuples and lists of `value`, with `leaf` reading whatever else is in them.
pub(super) fn tree<T>(
    machine: &Machine,
    value: &Value,
    leaf: &impl Fn(&Value) -> Result<T, Unknown>,
) -> Result<Tree<T>, Unknown> {
    fn read<T>(
        machine: &Machine,
        value: &Value,
        leaf: &impl Fn(&Value) -> Result<T, Unknown>,
        (depth, budget): (usize, &mut usize),
    ) -> Result<Tree<T>, Unknown> {
        *budget = budget.checked_sub(1).filter(|_| depth <= MAX_DEPTH).ok_or_else(|| {
            Unknown::mistake(format!("a tuple may have {MAX_LEAVES} parts, nested {MAX_DEPTH} deep"))
        })?;
        match value {
            Value::Tuple(items) => {
                Tree::try_tuple(items.iter().map(|item| read(machine, item, leaf, (depth + 1, budget))))
            }
            Value::List(table) => read(machine, &machine.contents(*table), leaf, (depth, budget)),
            _ => leaf(value).map(Tree::Leaf),
        }
    }
    read(machine, value, leaf, (0, &mut { MAX_LEAVES }))
        .map_err(|unknown| value.unknown_part().unwrap_or(unknown))
}

pub(crate) fn int_tuple(machine: &Machine, value: &Value) -> Result<IntTuple, Unknown> {
    tree(machine, value, &entry)
}

/// An extent or a stride, of which it must be known whether it is static and with which value.
fn entry(value: &Value) -> Result<Int, Unknown> {
    let int = value.as_int()?;
    let is_untyped = [IntType::Unbounded, IntType::Bool].contains(&int.ty());
    value.open_constant().filter(|_| is_untyped).map_or_else(|| Ok(int.clone()), Err)
}

/// A coordinate, in which `None` or a bare `:` keeps a mode.
pub(crate) fn coord(machine: &Machine, value: &Value) -> Result<Coord, Unknown> {
    tree(machine, value, &|leaf| match leaf {
        Value::None => Ok(None),
        Value::Slice(parts) if parts.iter().all(|part| matches!(part, Value::None)) => Ok(None),
        // Which element an unknown entry picks does not change the layout of the rest.
        Value::Unknown(entry)
            if !entry.is_layout()
                && matches!(value, Value::Tuple(_))
                && machine.language() != Language::Worksheet =>
        {
            Ok(Some(Int::opaque(entry.path().map_or("?", |(_, path)| path), IntType::I64)))
        }
        _ => leaf.as_int().cloned().map(Some),
    })
}

pub(crate) fn tiler(machine: &Machine, value: &Value) -> Result<Tiler, Unknown> {
    tree(machine, value, &|leaf| match leaf {
        Value::None => Ok(Tile::Keep),
        Value::Int(_) => entry(leaf).map(Tile::Extent),
        Value::Layout(layout) => Ok(Tile::Layout(layout.clone())),
        _ => Err(leaf.is_not("a layout, an integer or a tuple of them")),
    })
}

pub(super) fn strides(machine: &Machine, value: &Value) -> Result<Tree<Stride>, Unknown> {
    tree(machine, value, &|leaf| match leaf {
        Value::Stride(stride) => Ok(stride.clone()),
        _ => entry(leaf).map(|scale| Stride::from(&scale)),
    })
}

/// A layout, or a tensor's.
pub(crate) fn layout(value: &Value) -> Result<&Layout, Unknown> {
    match value {
        Value::Layout(layout) => Ok(layout),
        Value::Tensor(tensor) => Ok(tensor.layout()),
        _ => Err(value.is_not("a layout")),
    }
}

/// A layout, a tensor's, or the compact layout of a shape.
pub(crate) fn layout_or_compact(machine: &Machine, value: &Value) -> Result<Layout, Unknown> {
    match layout(value) {
        Ok(layout) => Ok(layout.clone()),
        Err(_) => Ok(Layout::compact(&shape(machine, value)?)?),
    }
}

/// The shape of a layout, a tensor or a tiler, or a shape itself.
pub(super) fn shape(machine: &Machine, value: &Value) -> Result<IntTuple, Unknown> {
    let parts = tree(machine, value, &|leaf| match layout(leaf) {
        Ok(layout) => Ok(layout.shape()),
        Err(_) if let Value::Model(model) = leaf => model.shape().ok_or_else(|| leaf.is_not("a shape")),
        Err(_) => entry(leaf).map(Tree::Leaf),
    })?;
    Ok(parts.expand(&mut Tree::clone))
}

/// The brackets of a tuple, whatever its leaves are. An unknown leaf might itself be a tuple.
pub(super) fn parts(machine: &Machine, value: &Value) -> Result<Tree<Value>, Unknown> {
    match value {
        Value::Unknown(_) | Value::External(_) => Err(value.is_not("a tuple")),
        Value::List(table) => parts(machine, &machine.contents(*table)),
        _ => tree(machine, value, &|leaf| Ok(leaf.clone())),
    }
}

/// The modes of a layout or a tensor, each leaf as a layout; or the parts of a tuple.
pub(super) fn modes(machine: &Machine, value: &Value) -> Result<Tree<Value>, Unknown> {
    match layout(value) {
        Ok(layout) => Ok(layout.modes().map(|mode| Layout::leaf(&mode.extent, mode.stride.clone()).into())),
        Err(_) => parts(machine, value),
    }
}

/// Undoes [`modes`]: a value of the same kind as `like`, with these modes.
pub(super) fn with_modes(like: &Value, modes: &Tree<Value>) -> Outcome {
    let Ok(old) = layout(like) else { return Ok(modes.into()) };
    let modes = modes.try_expand(&mut |leaf| layout(leaf).map(|mode| mode.modes().clone()))?;
    Ok(with_layout(like, old.with_modes(modes)?))
}

/// `layout`, over the storage of `like` if that is a tensor.
pub(crate) fn with_layout(like: &Value, layout: Layout) -> Value {
    match like {
        Value::Tensor(tensor) => tensor.with_layout(layout).into(),
        _ => layout.into(),
    }
}

/// A count or the number of a mode.
pub(super) fn small(value: &Value) -> Result<usize, Unknown> {
    let number = value.as_known()?;
    usize::try_from(number).ok().filter(|&number| number <= MAX_LEAVES).ok_or_else(|| {
        Unknown::mistake(format!("expected a mode or a count from 0 to {MAX_LEAVES}, found {number}"))
    })
}

/// The modes named by `f<0,1>(x)`, `f(x, mode=[0, 1])` or `f(x, 0, 1)`.
pub(super) fn mode_list(call: &Call) -> Result<Vec<usize>, Unknown> {
    let written = call.arguments.positional.iter().skip(1).chain(call.arguments.keyword("mode"));
    let mut list = Vec::new();
    for value in call.arguments.generics.iter().chain(written).filter(|value| !matches!(value, Value::None)) {
        list.extend(tree(call.machine, value, &small)?.leaves());
    }
    Ok(list)
}

/// C++'s `f<a, b>(x)` as the other languages write it: `f(x, a, b)`.
pub(super) fn generic_or(call: &Call, generic: usize, position: usize, keyword: &str) -> Option<Value> {
    call.arguments.generics.get(generic).cloned().or_else(|| call.optional(position, keyword))
}

fn value_of<T>(tree: &Tree<T>, leaf: &impl Fn(&T) -> Value) -> Value {
    match tree {
        Tree::Leaf(value) => leaf(value),
        Tree::Tuple(items) => Value::tuple(items.iter().map(|item| value_of(item, leaf))),
    }
}

impl From<&Tree<Value>> for Value {
    fn from(tree: &Tree<Value>) -> Value {
        value_of(tree, &Value::clone)
    }
}

impl From<&Tree<Int>> for Value {
    fn from(tree: &Tree<Int>) -> Value {
        value_of(tree, &|int| Value::int(int))
    }
}

impl From<&Tree<Stride>> for Value {
    fn from(tree: &Tree<Stride>) -> Value {
        value_of(tree, &|stride| stride.as_int().map_or_else(|| Value::Stride(stride.clone()), Value::int))
    }
}
