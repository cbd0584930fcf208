//! What becomes of each argument on its way into a kernel.
//!
//! A tensor becomes a pointer. An integer becomes an `i32` if it fits and an `i64` if not, except that 1 becomes
//! a constexpr. What the launch does not show becomes an input of the kind that the kernel uses it as.

use std::sync::Arc;

use indexmap::IndexMap;

use super::integers::as_constexpr;
use super::kernel::Kernel;
use super::roles::{Role, Roles};
use super::types;
use crate::eval::{Machine, Unknown, Value};
use crate::hardware::{Memory, Tile};
use crate::ir::{Name, Parameter, ParameterKind};
use crate::layout::{Layout, Mode, Tree};
use crate::library::torch;
use crate::num::{Input, InputKind, Int, IntType};
use crate::view::{AddressSpace, ElementType, Pointer};

/// Arguments by the names of their parameters.
pub(super) type Named = IndexMap<Name, Value>;

/// A number on the host. The same input of the program is the same number each time.
pub(super) fn size(machine: &mut Machine, value: &Value) -> Result<Int, Unknown> {
    match value {
        Value::Unknown(unknown) if unknown.path().is_some() => {
            Ok(symbol(machine, unknown, None, InputKind::Parameter))
        }
        _ => value.as_int().cloned(),
    }
}

/// An integer for `unknown`, which is named after its `parameter` unless it is an input of the program.
fn symbol(machine: &mut Machine, unknown: &Unknown, parameter: Option<&Parameter>, kind: InputKind) -> Int {
    let own = parameter.map(|parameter| (parameter.span, parameter.name.clone()));
    let (span, name) = unknown.path().cloned().or(own).unwrap_or_default();
    let note = format!("number {name} at {span:?}");
    if let Some(Value::Int(known)) = machine.noted(&note).filter(|_| unknown.path().is_some()) {
        return known.clone();
    }
    let range = IntType::I32.range();
    let int = Input::named(&name, IntType::Unbounded)
        .kind(kind)
        .limited_to(range.lo(), range.hi())
        .originating_at(span)
        .int();
    machine.note(note, int.clone().into());
    int
}

/// A pointer to memory of which the launch shows nothing. The same input is the same memory each time.
fn outside(
    machine: &mut Machine,
    unknown: &Unknown,
    parameter: &Parameter,
    element: Option<ElementType>,
) -> Value {
    let note = unknown.path().map(|(span, path)| format!("memory {path} at {span:?}"));
    let earlier = note.as_ref().and_then(|note| machine.noted(note)?.as_model::<Tile>()?.memory.clone());
    let memory = earlier.map(Arc::unwrap_or_clone).unwrap_or_else(|| Memory {
        name: parameter.name.clone(),
        start: Pointer::outside(AddressSpace::Global, element),
        layout: None,
        is_absent: Some(Input::named(&format!("{} is None", parameter.name), IntType::Bool).int()),
        is_unchecked_gradient: false,
    });
    let pointer = Value::from(Tile::pointer_to(Memory { name: parameter.name.clone(), ..memory }));
    note.into_iter().for_each(|note| machine.note(note, pointer.clone()));
    pointer
}

fn annotation(machine: &mut Machine, kernel: &Kernel, parameter: &Parameter) -> Value {
    parameter
        .annotation
        .as_ref()
        .map_or(Value::None, |annotation| machine.evaluate_in(kernel.closure.scope, annotation))
}

/// Gives each parameter that has no argument its default. If the call `is_open`, there may be more arguments.
pub(super) fn add_missing(machine: &mut Machine, kernel: &Kernel, named: &mut Named, is_open: bool) {
    for parameter in kernel.closure.function.parameters.iter().filter(|own| own.kind != ParameterKind::Rest) {
        if !named.contains_key(&parameter.name) {
            let value = match &parameter.default {
                Some(default) if !is_open => machine.evaluate_in(kernel.closure.scope, default),
                _ => Unknown::input(&parameter.name, parameter.span).into(),
            };
            named.insert(parameter.name.clone(), value);
        }
    }
}

/// Replaces unknown arguments by inputs. Until the `last` time, one that is only tested or passed on stays unknown.
pub(super) fn complete(machine: &mut Machine, kernel: &Kernel, roles: &Roles, named: &mut Named, last: bool) {
    for parameter in &kernel.closure.function.parameters {
        let Some(value) = named.get_mut(&parameter.name) else { continue };
        *value = machine.stated_argument(&kernel.closure.function, parameter, value);
        let Value::Unknown(unknown) = &*value else { continue };
        let declared = annotation(machine, kernel, parameter);
        let role = roles.of_parameter(&parameter.name);
        let kind = if types::is_constexpr(&declared) { InputKind::Constant } else { InputKind::Parameter };
        *value = match role {
            Some(Role::Pointer) if !types::is_constexpr(&declared) => {
                outside(machine, unknown, parameter, types::pointee(&declared))
            }
            Some(Role::Tuple(length)) => {
                let item =
                    |at| symbol(machine, &unknown.part(format_args!("[{at}]")), Some(parameter), kind).into();
                Value::tuple((0..length).map(item))
            }
            Some(Role::Object) => continue,
            Some(Role::Number) => symbol(machine, unknown, Some(parameter), kind).into(),
            _ if last && !roles.is_flag(&parameter.name) => {
                symbol(machine, unknown, Some(parameter), kind).into()
            }
            _ => continue,
        };
    }
}

/// The arguments with each integer in its type, and the conditions under which it has that type.
///
/// An integer that the code does not show is an `i32`. A count that the grid is worked out from may pass 2^31
/// while nothing else does, so such a launch has a second instance in which it is an `i64`.
pub(super) fn typed(
    machine: &mut Machine,
    kernel: &Kernel,
    named: &Named,
    grid: &[Option<Int>; 3],
) -> Vec<(Named, Vec<Int>)> {
    let most = IntType::I32.range().hi();
    let sizes_the_grid = |int: &Int| grid.iter().flatten().any(|size| size != int && size.has_part(int));
    let (mut narrow, mut wide, mut has_count) =
        ((Named::new(), Vec::new()), (Named::new(), Vec::new()), false);
    for parameter in &kernel.closure.function.parameters {
        let Some(value) = named.get(&parameter.name) else { continue };
        let declared = annotation(machine, kernel, parameter);
        let is_plain = !types::is_constexpr(&declared) && types::annotated(&declared).is_none();
        let (mut as_narrow, mut as_wide) = (value.clone(), value.clone());
        match value {
            Value::Int(int) if is_plain && int.known() == Some(1) && int.ty() != IntType::Bool => {
                let is_specialized = !kernel.unspecialized.contains(&parameter.name);
                as_narrow =
                    if is_specialized { Int::fixed(1) } else { integer(parameter, int, IntType::I32) }.into();
                as_wide = as_narrow.clone();
            }
            Value::Int(int) if is_plain && int.known().is_none() && int.ty() != IntType::Bool => {
                let (may_be_wide, narrowed) = (int.range().hi() > most, int.fitted(IntType::I32));
                let is_count =
                    may_be_wide && sizes_the_grid(int) && machine.may_hold(&int.is_at_most(most).negated());
                narrow.1.extend(may_be_wide.then(|| int.is_at_most(most)));
                wide.1.extend(
                    may_be_wide.then(|| {
                        if is_count { int.is_at_most(most).negated() } else { int.is_at_most(most) }
                    }),
                );
                as_wide = if is_count { int.fitted(IntType::I64) } else { narrowed.clone() }.into();
                (as_narrow, has_count) = (narrowed.into(), has_count || is_count);
            }
            _ => {}
        }
        narrow.0.insert(parameter.name.clone(), as_narrow);
        wide.0.insert(parameter.name.clone(), as_wide);
    }
    if has_count { vec![narrow, wide] } else { vec![narrow] }
}

/// A run-time integer. One that the code gives a value is known by the name of its parameter.
fn integer(parameter: &Parameter, int: &Int, ty: IntType) -> Int {
    match int.known() {
        Some(known) if ty.range().contains(known) => {
            Input::named(&parameter.name, ty).originating_at(parameter.span).with_value(known).int()
        }
        _ => int.to_runtime(ty, Some(parameter.span)),
    }
}

pub(super) fn cross(
    machine: &mut Machine,
    parameter: &Parameter,
    declared: Option<&Value>,
    value: &Value,
) -> Option<Value> {
    let declared = declared.unwrap_or(&Value::None);
    Some(if types::is_constexpr(declared) {
        as_constexpr(value)
    } else {
        crossed(machine, parameter, types::annotated(declared), value)
    })
}

fn crossed(machine: &Machine, parameter: &Parameter, annotated: Option<ElementType>, value: &Value) -> Value {
    match (value, annotated.map(ElementType::int_type)) {
        (Value::Int(int), Some(Some(ty))) => integer(parameter, int, ty).into(),
        (Value::Int(_) | Value::Float(_), Some(None)) => Tile::new(Vec::new(), annotated).into(),
        (Value::Float(_), _) => Tile::new(Vec::new(), Some(ElementType::F32)).into(),
        (Value::Int(int), None) => match (int.ty(), int.known()) {
            (IntType::Bool, _) => integer(parameter, int, IntType::Bool),
            (IntType::Unbounded, Some(1)) => Int::fixed(1),
            (_, Some(known)) if known > IntType::I64.range().hi() => integer(parameter, int, IntType::U64),
            (_, Some(_)) => integer(parameter, int, IntType::holding(int.range())),
            (IntType::Unbounded, None) => int.fitted(IntType::I32),
            _ => int.clone(),
        }
        .into(),
        (Value::Tuple(items), _) => {
            Value::tuple(items.iter().map(|item| crossed(machine, parameter, None, item)))
        }
        _ => pointer(machine, &parameter.name, value).map_or(value.clone(), Value::from),
    }
}

/// A pointer to the first element of one of the host's tensors.
pub(super) fn pointer(machine: &Machine, name: &Name, tensor: &Value) -> Option<Tile> {
    let (start, layout) = match tensor {
        Value::Tensor(stated) => (stated.pointer()?.clone(), Some(stated.layout().clone())),
        _ => {
            let array = tensor.as_model::<torch::Array>()?;
            let modes = array.axes.iter().map(|axis| Mode::new(&axis.extent, &axis.stride));
            // Code that reads only `len(x)` shows no more than the first of its axes.
            let is_whole = array.has_certain_rank() || array.axes.len() > 1;
            (array.pointer.clone(), Layout::from_modes(Tree::flat(modes)).ok().filter(|_| is_whole))
        }
    };
    let start = start.in_space(AddressSpace::Global);
    let is_unchecked_gradient =
        tensor.as_model().is_some_and(|it: &torch::Array| it.has_any_strides(machine));
    Some(Tile::pointer_to(Memory {
        name: name.clone(),
        start,
        layout,
        is_absent: None,
        is_unchecked_gradient,
    }))
}
