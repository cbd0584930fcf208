//! Elements and sections, and the rule that arrays in one statement have one shape.

use super::array::{Array, count, from_one};
use super::real::Real;
use crate::eval::{Machine, Obligation, Outcome, Purpose, SliceRange, Subscript, Unknown, Value};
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
    for (at, (item, dimension)) in items.iter().zip(array.dimensions()).enumerate() {
        let label = format!("dimension {} of `{}`", at + 1, array.name);
        match item {
            Value::Slice(parts) => {
                coord.push(None);
                if parts.iter().any(|part| !matches!(part, Value::None)) {
                    let upper = &dimension.lower + &dimension.extent - 1;
                    let range = triplet(machine, parts, dimension.lower, upper, span);
                    view = view.and_then(|view| machine.slice(&view, at, label, range?, span));
                }
            }
            Value::Int(index) => {
                machine.must_not_wrap(index, Purpose::Offset, span);
                let subscript = Subscript {
                    index: index.clone(),
                    lower: dimension.lower,
                    extent: dimension.extent,
                    label: label.into(),
                };
                coord.push(Some(subscript.position()));
                subscripts.push(subscript);
            }
            other => view = Err(other.is_not("an integer subscript").derived()),
        }
    }
    machine.must_be_within(Some(&array.tensor), subscripts, span);
    let (view, is_element) = (view?, coord.iter().all(Option::is_some));
    let coord: Coord = Tree::flat(coord);
    let offset = view.layout().offset(&coord, Dialect::Exact)?.value;
    if is_element {
        touch(machine, &view, &offset, end, span);
        return element(machine, array, offset.as_leaf(), span);
    }
    let section = match coord.leaves().any(Option::is_some) {
        true => view.derived(
            view.storage().advanced(&offset)?,
            view.layout().with_modes(view.layout().modes().slice(&coord)?)?,
        ),
        false => view,
    };
    let shape: Vec<_> = section.layout().modes().leaves().map(|mode| from_one(mode.extent.clone())).collect();
    Ok(Value::model(Array::new(machine.snippet(span), section, &shape)))
}

fn element(machine: &Machine, array: &Array, offset: Option<&Int>, span: Span) -> Outcome {
    let at = offset.and_then(Int::known).and_then(|at| usize::try_from(at).ok());
    if let Some(item) = array.contents.as_ref().zip(at).and_then(|(items, at)| items.get(at)) {
        return Ok(item.clone().into());
    }
    match array.tensor.element() {
        Some(element) if let Some(ty) = element.int_type() => {
            Ok(Int::opaque(machine.snippet(span), ty).into())
        }
        element @ Some(_) => {
            let place =
                offset.filter(|_| array.is_contiguous()).map(|offset| (array.clone(), widened(offset)));
            Ok(Value::model(Real { element, ratio: None, place }))
        }
        None => Err(Unknown::because("it is read from memory")),
    }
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
    false
}
