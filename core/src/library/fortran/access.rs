//! Elements and sections, and the rule that arrays in one statement have one shape.

use super::array::{Array, Dimension, Element, Traits, count, from_one};
use super::real::Real;
use crate::eval::{Call, Machine, Obligation, Outcome, Purpose, SliceRange, Subscript, Unknown, Value};
use crate::hardware::End;
use crate::layout::{Coord, Dialect, Tree};
use crate::library::cute_atoms::touch;
use crate::num::Int;
use crate::source::Span;
use crate::view::{AddressSpace, Elements, widened};

/// `array(index)`: an element, or a section if any subscript is a triplet.
pub(super) fn subscript(
    machine: &mut Machine,
    array: &Array,
    index: &Value,
    end: End,
    span: Span,
) -> Outcome {
    let Value::Tuple(items) = index else { return Err(index.is_not("subscripts")) };
    if items.len() != array.lower.len() {
        let message = format!(
            "`{}` has rank {}, but is given {} subscripts",
            array.name,
            array.lower.len(),
            items.len()
        );
        machine.oblige(Obligation::Mismatch(message.into()), span);
        return Err(Unknown::because("it has the wrong number of subscripts"));
    }
    let (mut view, mut coord, mut subscripts) = (Ok(array.tensor.clone()), Vec::new(), Vec::new());
    // For each dimension of the result, the extent of its vector subscript, if it has one.
    let mut vectors = Vec::new();
    for (at, (item, dimension)) in items.iter().zip(array.dimensions()).enumerate() {
        let label = format!("dimension {} of `{}`", at + 1, array.name);
        let Dimension { lower, extent } = dimension;
        let subscript = |index: &Int| Subscript {
            index: index.clone(),
            lower: lower.clone(),
            extent: extent.clone(),
            label: label.as_str().into(),
        };
        match item {
            Value::Slice(parts) => {
                coord.push(None);
                vectors.push(None);
                if parts.iter().any(|part| !matches!(part, Value::None)) {
                    let upper = &lower + &extent - 1;
                    let range = triplet(machine, parts, lower, upper, span);
                    view = view.and_then(|view| machine.slice(&view, at, label, range?, span));
                }
            }
            Value::Int(index) => {
                machine.must_not_wrap(index, Purpose::Offset, span);
                coord.push(Some(subscript(index).position()));
                subscripts.push(subscript(index));
            }
            _ if let Some(vector) = item.as_model::<Array>() => {
                coord.push(None);
                vectors.push(Some(vector.size()));
                subscripts.extend(vector.contents.iter().flat_map(|indices| indices.iter()).map(subscript));
            }
            other => view = Err(other.is_not("an integer subscript").derived()),
        }
    }
    let position = position(array, index);
    // The last column of an assumed-size array may be incomplete.
    if let Some((position, length)) = position.as_ref().zip(array.length.clone()).filter(|_| items.len() > 1)
    {
        let label = format!("`{}` taken as one sequence of elements", array.name).into();
        subscripts.push(Subscript { index: position + 1, lower: Int::fixed(1), extent: length, label });
    }
    machine.must_be_within(Some(&array.tensor), subscripts, span);
    let view = view?;
    let coord: Coord = Tree::flat(coord);
    let offset = view.layout().offset(&coord, Dialect::Exact)?.value;
    if let Some(position) = position {
        touch(machine, &view, &offset, end, span);
        return element(machine, array, &position, span);
    }
    let section = match coord.leaves().any(Option::is_some) {
        true => view.derived(
            view.storage().advanced(&offset)?,
            view.layout().with_modes(view.layout().modes().slice(&coord)?)?,
        ),
        false => view,
    };
    let extents = section.layout().modes().leaves().zip(&vectors);
    let shape: Vec<_> =
        extents.map(|(mode, vector)| from_one(vector.as_ref().unwrap_or(&mode.extent).clone())).collect();
    let result = if vectors.iter().any(Option::is_some) {
        array.reshaped(&shape)?
    } else {
        Array::new(machine.snippet(span), section, &shape)
    };
    let contents = array.contents.as_ref().zip(positions(array, index));
    let contents =
        contents.and_then(|(all, taken)| taken.into_iter().map(|at| all.get(at).cloned()).collect());
    let traits = Traits { is_managed: array.traits.is_managed, ..Traits::default() };
    Ok(Value::model(Array { contents, traits, ..result }))
}

/// How many elements come before `array(index)`, if that is an element.
fn position(array: &Array, index: &Value) -> Option<Int> {
    let Value::Tuple(items) = index else { return None };
    let mut position = Int::fixed(0);
    for (item, Dimension { lower, extent }) in items.iter().zip(array.dimensions()).rev() {
        position = position * widened(&extent) + (widened(item.as_int().ok()?) - widened(&lower));
    }
    Some(position)
}

/// The positions of the elements of `array(index)`, if the array's elements can be followed.
pub(super) fn positions(array: &Array, index: &Value) -> Option<Vec<usize>> {
    let known = |position: Int| usize::try_from(position.known()?).ok();
    if let Some(only) = position(array, index) {
        return Some(vec![known(only)?]);
    }
    let (Value::Tuple(items), [lower], size) = (index, &array.lower[..], array.listed_size()?) else {
        return None;
    };
    let [Value::Slice(parts)] = &items[..] else {
        let vector = items.first()?.as_model::<Array>()?.contents.as_ref()?;
        return vector.iter().map(|index| known(index - lower)).collect();
    };
    let lower = lower.known()?;
    let part = |at: usize, default| {
        if let Value::None = parts[at] { Some(default) } else { parts[at].as_known().ok() }
    };
    let (first, last, step) = (part(0, lower)?, part(1, lower + size as i128 - 1)?, part(2, 1)?);
    let taken = (last - first + step).checked_div(step).filter(|&taken| taken <= size as i128)?;
    (0..taken).map(|at| usize::try_from(first + at * step - lower).ok()).collect()
}

fn element(machine: &mut Machine, array: &Array, position: &Int, span: Span) -> Outcome {
    let at = position.known().and_then(|at| usize::try_from(at).ok());
    if let Some(item) = array.contents.as_ref().zip(at).and_then(|(items, at)| items.get(at)) {
        return Ok(item.clone().into());
    }
    match array.tensor.element() {
        Some(element) if let Some(ty) = element.int_type() => {
            Ok(machine.loaded(ty, Some(crate::view::AddressSpace::Generic), span).into())
        }
        element @ Some(_) => Ok(Real::of(element)),
        None => Err(Unknown::because("it is read from memory")),
    }
}

/// `array(index)` as an actual argument.
pub(super) fn part(call: &mut Call) -> Outcome {
    let (whole, index) = (call.required(0, "array")?, call.required(1, "subscripts")?);
    let value = call.machine.index(&whole, &index, call.span);
    let array = whole.as_model::<Array>().filter(|array| array.is_contiguous());
    Ok(match array.and_then(|array| Some((array.clone(), position(array, &index)?))) {
        Some((array, before)) => Value::model(Element { value, array, before }),
        None => value,
    })
}

fn triplet(
    machine: &mut Machine,
    parts: &[Value; 3],
    lower: Int,
    upper: Int,
    span: Span,
) -> Result<SliceRange, Unknown> {
    let mut part = |at: usize, default: Int| match &parts[at] {
        Value::None => Ok(default),
        given => given.as_int().cloned().inspect(|int| machine.must_not_wrap(int, Purpose::Offset, span)),
    };
    let (first, last, step) = (part(0, lower.clone())?, part(1, upper)?, part(2, Int::fixed(1))?);
    if step.known() == Some(0) {
        return Err(machine.refuse_slice("the step of a section cannot be 0".into(), span));
    }
    Ok(SliceRange::Triplet { first, last, step, lower })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pairing {
    /// The second is assigned to the first.
    Assignment,
    Operands,
}

/// Reports two arrays whose shapes certainly differ, and says whether they may agree.
pub(super) fn must_conform(
    machine: &mut Machine,
    left: &Array,
    right: &Array,
    pairing: Pairing,
    span: Span,
) -> bool {
    let (ours, theirs) = (left.extents(), right.extents());
    let differ = |(a, b): (&Int, &Int)| widened(a).equals(&widened(b)) == Some(false);
    if ours.len() == theirs.len() && !ours.iter().zip(&theirs).any(differ) {
        return true;
    }
    let describe = |array: &Array, role: &str| {
        let value = |extent: &Int| extent.known().map_or_else(|| extent.formula(), |known| known.to_string());
        let shape = array.extents().iter().map(value).collect::<Vec<_>>().join(",");
        let name = if array.name.is_empty() { role.into() } else { format!("`{}`", array.name) };
        format!("{name} has the shape ({shape})")
    };
    let (first, second) = (describe(left, "one side"), describe(right, "the other side"));
    let is_transfer = (left.space() == AddressSpace::Generic) != (right.space() == AddressSpace::Generic);
    let surplus = (count(theirs) - count(ours)).known().filter(|&surplus| surplus != 0);
    let message = match (pairing, surplus) {
        (Pairing::Assignment, Some(surplus)) if is_transfer => {
            let direction = if surplus > 0 { "too many" } else { "too few" };
            format!("{first}, but {second}: the transfer has {} {direction}", Elements(surplus.abs().into()))
        }
        _ => format!("{first}, but {second}"),
    };
    machine.oblige(Obligation::Mismatch(message.into()), span);
    let sides = [left, right].map(|array| (array.name.to_string(), Value::Tensor(array.tensor.clone())));
    machine.note_operands(sides.iter().map(|(name, value)| (name.clone(), value)));
    false
}
