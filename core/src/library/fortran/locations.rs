//! Variables that are reached under another name: through a scalar pointer, or as an actual argument.
//!
//! A location is the address of a variable, a [`Link`], or a tuple of the locations of a structure's components.

use super::array::{Array, Element};
use super::assignment::{converted, filled};
use super::real::Real;
use crate::eval::{Call, Machine, Model, Native, Outcome, Place, TableId, Value};
use crate::num::{Input, Int, IntType};
use crate::source::Span;

pub(super) const TABLE: &[Native] = &[
    Native::new("load", |call| Ok(loaded(call.machine, &call.required(0, "pointer")?))),
    Native::new("put", put),
    Native::new("some_of", |call| Ok(Value::model(SomeOf(call.required(0, "location")?)))),
    Native::new("link", link),
    Native::new("allocate_scalar", allocate_scalar),
    Native::new("move_allocation", move_allocation),
    Native::new("forget", |call| forget(call, Extent::Values)),
    Native::new("forget_wholly", |call| forget(call, Extent::Everything)),
    Native::new("unsettled", |call| {
        Ok(forgotten(&call.required(0, "variable")?, call.required(1, "name")?.as_text()?, Extent::Values))
    }),
];

/// What a scalar `pointer` or `allocatable` holds.
#[derive(Clone, Debug)]
pub(super) struct Link {
    /// `None` if it depends on the path taken.
    home: Option<Home>,
    /// Whether no target but its home can be what it points to.
    is_certain: bool,
    pub(super) is_associated: Option<bool>,
    /// A value of its type.
    example: Value,
}

#[derive(Clone, Debug, PartialEq)]
enum Home {
    Variable(Place),
    /// Memory that no variable names.
    Heap(TableId),
}

/// Some elements of the array at a location.
#[derive(Debug)]
struct SomeOf(Value);

/// How much of a variable may have changed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Values,
    /// Also the shape of an array that is allocated or pointed, and what a pointer points to.
    Everything,
}

impl Link {
    /// A link to memory that holds `value`, and that may be any target unless the caller says otherwise.
    pub(super) fn to_heap(machine: &mut Machine, value: Value, is_associated: Option<bool>) -> Link {
        let table = machine.new_table();
        machine.set_field(table, "", value.clone());
        Link { home: Some(Home::Heap(table)), is_certain: false, is_associated, example: value }
    }

    fn to_unknown(&self, machine: &mut Machine, name: &str, is_associated: Option<bool>) -> Link {
        Link::to_heap(machine, forgotten(&self.example, name, Extent::Everything), is_associated)
    }

    fn read(&self, machine: &Machine) -> Value {
        let held = match &self.home {
            Some(Home::Variable(place)) => Some(place.read(machine)),
            Some(Home::Heap(table)) => machine.field(*table, "").cloned(),
            None => None,
        };
        held.unwrap_or_else(|| forgotten(&self.example, "?", Extent::Everything))
    }

    /// Whether both point to one target, if that is known.
    pub(super) fn points_to(&self, other: &Link) -> Option<bool> {
        (self.is_certain && other.is_certain).then(|| self.home == other.home)
    }
}

impl Model for Link {
    fn kind(&self) -> &'static str {
        "a pointer"
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model::<Link>().is_some_and(|other| {
            (&other.home, other.is_certain, other.is_associated)
                == (&self.home, self.is_certain, self.is_associated)
        })
    }

    fn covering(&self, other: &Value) -> Option<Value> {
        let is_associated = self
            .is_associated
            .filter(|&own| other.as_model::<Link>().is_some_and(|other| other.is_associated == Some(own)));
        Some(Value::model(Link {
            home: None,
            is_certain: false,
            is_associated,
            example: self.example.clone(),
        }))
    }
}

impl Model for SomeOf {
    fn kind(&self) -> &'static str {
        "a part of an array"
    }
}

/// The plain value of a pointer's target or of an element.
pub(super) fn loaded(machine: &Machine, value: &Value) -> Value {
    match (value.as_model::<Link>(), value.as_model::<Element>()) {
        (Some(link), _) => link.read(machine),
        (_, Some(element)) => element.value.clone(),
        _ => value.clone(),
    }
}

/// A value of the same kind as `variable`, of which nothing else is known.
pub(super) fn forgotten(variable: &Value, name: &str, extent: Extent) -> Value {
    if let Some(array) = Array::in_variable(variable) {
        let has_shape = variable.as_model::<Array>().is_some() && array.is_allocated != Some(false);
        if array.traits.is_deferred && (extent == Extent::Everything || !has_shape) {
            return array.reset(None).unwrap_or_else(Value::Unknown);
        }
        return if array.contents.is_some() { Value::model(array.holding(None)) } else { variable.clone() };
    }
    match (variable, variable.as_model::<Real>()) {
        (Value::Int(old), _) if old.ty() == IntType::Bool => Int::opaque(name, old.ty()).into(),
        (Value::Int(old), _) => Input::named(name, old.ty()).int().into(),
        (Value::Pointer(_), _) => Real::of(None),
        (_, Some(real)) => Real::of(real.element),
        _ => variable.clone(),
    }
}

/// What a variable is called in the text.
fn name_of(place: &Place) -> &str {
    let name = place.name.rsplit("::").next().unwrap_or_default();
    name.split('@').next().unwrap_or_default()
}

/// Changes variables through their locations.
pub(super) struct Writer<'w, 'm> {
    machine: &'w mut Machine<'m>,
    /// The locations of what a pointer may point to.
    targets: Value,
    span: Span,
}

impl<'w, 'm> Writer<'w, 'm> {
    /// `targets` is the position of the argument that lists them.
    pub(super) fn of(call: &'w mut Call<'_, 'm>, targets: usize) -> Self {
        Writer {
            targets: call.given(targets, "").unwrap_or(Value::None),
            span: call.span,
            machine: call.machine,
        }
    }

    /// Replaces what lies at a location that is no tuple by what `change` makes of it and of its name.
    fn change(&mut self, location: &Value, change: &dyn Fn(&Value, &str) -> Value) {
        if let Some(place) = location.as_model::<Place>() {
            let old = place.read(self.machine);
            if old.as_model::<Link>().is_some() {
                return self.change(&old, change);
            }
            let new = self.machine.or_stated(name_of(place), self.span, change(&old, name_of(place)));
            if !new.is_same(&old) {
                place.write(self.machine, new);
            }
        } else if let Some(link) = location.as_model::<Link>() {
            let old = link.read(self.machine);
            if !link.is_certain {
                let targets = std::mem::replace(&mut self.targets, Value::None);
                self.forget(&targets, Extent::Values);
            }
            match &link.home {
                Some(Home::Variable(place)) => place.write(self.machine, change(&old, name_of(place))),
                Some(Home::Heap(table)) => self.machine.set_field(*table, "", change(&old, "?")),
                None => {}
            }
        } else if let Some(SomeOf(array)) = location.as_model() {
            self.forget(array, Extent::Values);
        }
    }

    /// The link that the variable at `location` holds, and that variable.
    fn link_at(&self, location: &Value) -> Option<(Link, Place)> {
        let place = location.as_model::<Place>()?;
        Some((place.read(self.machine).as_model::<Link>()?.clone(), place.clone()))
    }

    pub(super) fn forget(&mut self, location: &Value, extent: Extent) {
        if let Value::Tuple(parts) = location {
            return parts.iter().for_each(|part| self.forget(part, extent));
        }
        self.change(location, &|old, name| forgotten(old, name, extent));
        if let Some((link, place)) = self.link_at(location)
            && (extent == Extent::Everything || link.is_associated == Some(false))
        {
            let link = link.to_unknown(self.machine, name_of(&place), None);
            place.write(self.machine, Value::model(link));
        }
    }

    /// Gives the array at `location` the elements of `value`, and leaves its shape.
    pub(super) fn fill(&mut self, location: &Value, value: &Value) {
        self.change(location, &|old, name| match old.as_model::<Array>() {
            Some(_) => filled(old, value),
            None => forgotten(old, name, Extent::Values),
        });
    }

    /// Makes what lies at `location` a copy of `value`, with its allocation or its association.
    pub(super) fn put(&mut self, location: &Value, value: &Value) {
        match (location, value) {
            (Value::Tuple(parts), Value::Tuple(values)) => {
                return parts.iter().zip(values.iter()).for_each(|(part, value)| self.put(part, value));
            }
            (Value::Tuple(_), _) => return self.forget(location, Extent::Everything),
            _ => {}
        }
        if let Some((_, place)) = self.link_at(location).filter(|_| value.as_model::<Link>().is_some()) {
            return place.write(self.machine, value.clone());
        }
        let (value, span) = (loaded(self.machine, value), self.span);
        self.change(location, &|old, name| match (Array::in_variable(old), &value) {
            (Some(array), Value::None) if array.traits.is_deferred => {
                array.reset(Some(false)).unwrap_or_else(Value::Unknown)
            }
            (Some(array), _) if array.traits.is_deferred => match value.as_model::<Array>() {
                Some(new) if new.lower.len() == array.lower.len() => array.replaced_by(new.clone()),
                _ => forgotten(old, name, Extent::Everything),
            },
            (Some(_), _) if value.as_model::<Array>().is_some() => filled(old, &value),
            (Some(_), _) => forgotten(old, name, Extent::Values),
            (None, Value::Pointer(_)) => value.clone(),
            (None, _) => converted(old, &value, name, span),
        });
    }

    /// `pointer => target`, where `target` is a location, `None` for `null()`, or any other value.
    fn link(&mut self, pointer: &Value, target: &Value) {
        if let Value::Tuple(parts) = pointer {
            for (at, part) in parts.iter().enumerate() {
                let own = if let Value::Tuple(targets) = target { targets.get(at) } else { None };
                self.link(part, own.unwrap_or(target));
            }
        }
        let Some((old, place)) = self.link_at(pointer) else { return };
        let link = match (self.link_at(target), target.as_model::<Place>()) {
            (Some((other, _)), _) => other,
            (_, Some(variable)) => Link {
                home: Some(Home::Variable(variable.clone())),
                is_certain: true,
                is_associated: Some(true),
                ..old
            },
            _ => {
                old.to_unknown(self.machine, name_of(&place), matches!(target, Value::None).then_some(false))
            }
        };
        place.write(self.machine, Value::model(link));
    }

    fn allocate(&mut self, pointer: &Value, is_associated: Option<bool>) {
        if let Value::Tuple(parts) = pointer {
            // A component may be a pointer itself.
            parts.iter().for_each(|part| self.allocate(part, None));
        } else if let Some((old, place)) = self.link_at(pointer) {
            let link =
                Link { is_certain: true, ..old.to_unknown(self.machine, name_of(&place), is_associated) };
            place.write(self.machine, Value::model(link));
        }
    }
}

fn put(call: &mut Call) -> Outcome {
    let (location, value) = (call.required(0, "location")?, call.required(1, "value")?);
    Writer::of(call, 2).put(&location, &value);
    Ok(Value::None)
}

fn forget(call: &mut Call, extent: Extent) -> Outcome {
    let locations = call.required(0, "locations")?;
    Writer::of(call, 1).forget(&locations, extent);
    Ok(Value::None)
}

fn link(call: &mut Call) -> Outcome {
    let (pointer, target) = (call.required(0, "pointer")?, call.required(1, "target")?);
    Writer::of(call, 2).link(&pointer, &target);
    Ok(Value::None)
}

fn allocate_scalar(call: &mut Call) -> Outcome {
    let pointer = call.required(0, "pointer")?;
    Writer::of(call, 1).allocate(&pointer, Some(true));
    Ok(Value::None)
}

fn move_allocation(call: &mut Call) -> Outcome {
    let (from, to) = (call.required(0, "from")?, call.required(1, "to")?);
    let held = from.as_model::<Place>().map(|place| loaded(call.machine, &place.read(call.machine)));
    let mut writer = Writer::of(call, 2);
    match held.filter(|held| Array::in_variable(held).is_some()) {
        Some(array) => {
            writer.put(&to, &array);
            writer.put(&from, &Value::None);
        }
        None if matches!(from, Value::None) => writer.forget(&to, Extent::Everything),
        None => {
            writer.link(&to, &from);
            writer.link(&from, &Value::None);
        }
    }
    Ok(Value::None)
}
