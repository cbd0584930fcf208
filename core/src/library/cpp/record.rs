//! Structs, classes and unions: where their fields lie, and their objects.

use std::sync::Arc;

use super::construct::{Fresh, instance};
use super::convert::convert;
use super::types::{MAX_DEPTH, Size, alignment_asked, size_of, unaligned};
use crate::eval::{Arguments, Class, Machine, Model, Object, Outcome, Unknown, Value};
use crate::ir::Name;
use crate::source::Span;
use crate::syntax::cpp::{ALIGNMENT, ANONYMOUS, CONSTRUCTOR};
use crate::view::Pointer;

/// A pointer to an object is that object, with this field for where it lies.
const ADDRESS: &str = "<address>";
const LAYOUT: &str = "<layout>";

/// Limits on one class, which keep classes that each hold two of the last from filling the memory.
const MAX_FIELDS: usize = 16_384;
const MAX_NESTED_CLASSES: usize = 64;

#[derive(Debug)]
struct Field {
    name: Name,
    ty: Value,
    offset: Option<i128>,
    span: Span,
}

#[derive(Debug)]
pub(super) struct RecordLayout {
    /// Those of its bases first. The fields of an anonymous member stand in its place.
    fields: Vec<Field>,
    pub(super) size: Result<Size, Unknown>,
    /// How many fields an object has, with those of the objects in it, or why none can be made.
    weight: Result<usize, Unknown>,
}

/// Kept among the members of its class, from the first time that it is needed.
#[derive(Debug)]
struct Known(Arc<RecordLayout>);

impl Model for Known {
    fn kind(&self) -> &'static str {
        "the layout of a class"
    }

    fn is_memo(&self) -> bool {
        true
    }
}

impl RecordLayout {
    fn impossible(reason: Unknown) -> Arc<RecordLayout> {
        Arc::new(RecordLayout { fields: Vec::new(), size: Err(reason.clone()), weight: Err(reason) })
    }
}

pub(super) fn layout(machine: &mut Machine, class: &Class) -> Arc<RecordLayout> {
    if let Some(Known(known)) = machine.field(class.members, LAYOUT).and_then(Value::as_model) {
        return known.clone();
    } else if machine.open_classes > MAX_NESTED_CLASSES {
        let reason = format!("classes are nested more than {MAX_NESTED_CLASSES} deep, the limit");
        return RecordLayout::impossible(Unknown::past_limit(reason));
    }
    let unfinished =
        RecordLayout::impossible(Unknown::because(format!("`{}` contains itself", class.name())));
    machine.memoize(class.members, LAYOUT, Value::model(Known(unfinished)));
    machine.open_classes += 1;
    let layout = lay_out(machine, class).map_or_else(RecordLayout::impossible, Arc::new);
    machine.open_classes -= 1;
    machine.memoize(class.members, LAYOUT, Value::model(Known(layout.clone())));
    layout
}

fn lay_out(machine: &mut Machine, class: &Class) -> Result<RecordLayout, Unknown> {
    let is_union = class.definition.is_union;
    let asked =
        machine.field(class.members, ALIGNMENT).cloned().and_then(|asked| alignment_asked(machine, &asked));
    let (mut fields, mut size) = (Vec::new(), Ok(Size { bytes: 0, alignment: asked.unwrap_or(1) }));
    let mut parts: Vec<_> =
        class.bases.iter().map(|base| (Name::from(ANONYMOUS), base.clone(), class.definition.span)).collect();
    parts.extend(
        class
            .declared_fields()
            .map(|(name, ty, span)| (name.clone(), machine.evaluate_in(class.members, ty), span)),
    );
    let mut weight = 0;
    for (name, ty, span) in parts {
        weight += 1 + if let Value::Class(inner) = unaligned(&ty) {
            layout(machine, inner).weight.clone()?
        } else {
            0
        };
        if weight > MAX_FIELDS {
            return Err(Unknown::past_limit(format!("a class has more than {MAX_FIELDS} fields, the limit")));
        }
        let inner = match &ty {
            Value::Class(inner) if name.starts_with(ANONYMOUS) => Some(layout(machine, inner)),
            _ => None,
        };
        if inner.as_ref().is_some_and(|base| base.fields.is_empty() && base.size.is_ok()) {
            continue;
        }
        let mut offset = None;
        size = size.and_then(|so_far| {
            let own = size_of(machine, &ty)?;
            let start =
                *offset.insert(if is_union { 0 } else { Size { bytes: so_far.bytes, ..own }.padded().bytes });
            Ok(Size {
                bytes: so_far.bytes.max(start + own.bytes),
                alignment: so_far.alignment.max(own.alignment),
            })
        });
        match inner {
            Some(inner) => fields.extend(inner.fields.iter().map(|field| Field {
                name: field.name.clone(),
                ty: field.ty.clone(),
                offset: offset.zip(field.offset).map(|(outer, own)| outer + own),
                span: field.span,
            })),
            None => fields.extend((!name.starts_with(ANONYMOUS)).then_some(Field { name, ty, offset, span })),
        }
    }
    let size = size.map(|size| Size { bytes: size.bytes.max(1), ..size }.padded());
    Ok(RecordLayout { fields, size, weight: Ok(weight) })
}

/// Why no object of `class` is made, if none is.
pub(super) fn obstacle(machine: &mut Machine, class: &Class) -> Option<Unknown> {
    layout(machine, class).weight.clone().err()
}

/// An object whose fields are not known.
pub(super) fn blank(machine: &mut Machine, class: &Arc<Class>, fresh: &Fresh) -> Object {
    let object = machine.new_object(class);
    for field in &layout(machine, class).fields {
        let label = if fresh.label == "this" {
            field.name.to_string()
        } else {
            format!("{}.{}", fresh.label, field.name)
        };
        let span = if fresh.is_input() { fresh.span } else { field.span };
        let value = match instance(
            machine,
            &field.ty,
            &Fresh { label: &label, span, depth: fresh.depth + 1, ..*fresh },
        ) {
            // An array in a struct is only as aligned as its place in it.
            Value::Pointer(array)
                if array.allocation.size.is_some()
                    && let Some(offset @ 1..) = field.offset =>
            {
                let alignment = array.base_alignment.min(1 << offset.trailing_zeros().min(32));
                Pointer::clone(&array).aligned(alignment).into()
            }
            value => value,
        };
        machine.set_field(object.fields, field.name.clone(), value);
    }
    object
}

/// The object that `address` points to.
pub(super) fn at(machine: &mut Machine, class: &Arc<Class>, address: Pointer, fresh: &Fresh) -> Value {
    let object = blank(machine, class, &Fresh { space: address.space, ..*fresh });
    machine.set_field(object.fields, ADDRESS, address.into());
    Value::Object(object)
}

pub(super) fn address(machine: &Machine, object: &Object) -> Option<Arc<Pointer>> {
    if let Some(Value::Pointer(address)) = machine.field(object.fields, ADDRESS) {
        Some(address.clone())
    } else {
        None
    }
}

pub(super) fn is_pointer(machine: &Machine, object: &Object) -> bool {
    address(machine, object).is_some()
}

pub(super) fn construct(
    machine: &mut Machine,
    class: &Arc<Class>,
    arguments: Arguments,
    fresh: &Fresh,
) -> Value {
    if let [only @ Value::Object(other)] = arguments.positional.as_slice()
        && Arc::ptr_eq(&other.class, class)
    {
        return copied(machine, only.clone());
    }
    let object = blank(machine, class, fresh);
    apply_defaults(machine, &object, 0);
    initialize(machine, &object, class, arguments, fresh.span);
    Value::Object(object)
}

/// Gives fields the values in their declarations, and runs the default constructors of those that are objects.
fn apply_defaults(machine: &mut Machine, object: &Object, depth: usize) {
    for (name, blank) in machine.fields(object.fields) {
        match (machine.class_member(object.class.lineage(), &name), blank) {
            (Some(default), _) => {
                let default = copied(machine, default);
                machine.set_field(object.fields, name, default);
            }
            (None, Value::Object(inner))
                if depth < MAX_DEPTH && machine.field(inner.class.members, CONSTRUCTOR).is_none() =>
            {
                apply_defaults(machine, &inner, depth + 1);
            }
            _ => {}
        }
    }
}

/// Runs a constructor of `class`, which may be a base of the object's, or else fills the fields in order.
pub(super) fn initialize(
    machine: &mut Machine,
    object: &Object,
    class: &Class,
    arguments: Arguments,
    span: Span,
) {
    if let Some(constructors) = machine.field(class.members, CONSTRUCTOR).cloned() {
        let bound = machine.bind_member(constructors, &Value::Object(object.clone()), span);
        let (has_arguments, bodies) = (!arguments.positional.is_empty(), machine.trace_mut().bodies_run);
        // A constructor that was not followed may have replaced any default.
        if let unknown @ Value::Unknown(_) = machine.call(&bound, arguments, span)
            && has_arguments
            && machine.trace_mut().bodies_run == bodies
        {
            for (name, value) in machine.fields(object.fields) {
                if crate::library::cuda::is_dim3(&value)
                    || machine.class_member(class.lineage(), &name).is_some()
                {
                    machine.set_field(object.fields, name, unknown.clone());
                }
            }
        }
        return;
    }
    let mut positional = arguments.positional.iter();
    for field in &layout(machine, class).fields {
        if let Some(value) = positional.next().or_else(|| arguments.keyword(&field.name)) {
            let value = convert(machine, &field.ty, value.clone(), &Fresh::local(&field.name, span));
            machine.set_field(object.fields, field.name.clone(), value);
        }
    }
}

/// A copy of an object. Any other value, and a pointer to an object, is its own copy.
pub(super) fn copied(machine: &mut Machine, value: Value) -> Value {
    copied_within(machine, value, 0)
}

fn copied_within(machine: &mut Machine, value: Value, depth: usize) -> Value {
    let Value::Object(original) = &value else { return value };
    let fields = machine.fields(original.fields);
    if depth > MAX_DEPTH || is_pointer(machine, original) || machine.spend(fields.len() as u64).is_err() {
        return value;
    }
    let copy = machine.new_object(&original.class);
    let layout = layout(machine, &original.class);
    for (name, field) in fields {
        let is_held = layout.fields.iter().any(|own| own.name == name && matches!(own.ty, Value::Class(_)));
        let field = if is_held { copied_within(machine, field, depth + 1) } else { field };
        machine.set_field(copy.fields, name, field);
    }
    Value::Object(copy)
}

/// For a structured binding.
pub(super) fn field_values(machine: &mut Machine, object: &Object) -> Option<Vec<Value>> {
    if machine.class_member(object.class.lineage(), "begin").is_some() {
        return None;
    }
    layout(machine, &object.class)
        .fields
        .iter()
        .map(|field| machine.field(object.fields, &field.name).cloned())
        .collect()
}

/// A member that comes from a base which is not one of the user's classes.
pub(super) fn inherited(machine: &mut Machine, class: &Class, name: &str, span: Span) -> Option<Outcome> {
    let mut foreign =
        class.lineage().flat_map(|class| &class.bases).filter(|base| !matches!(base, Value::Class(_)));
    let found = foreign
        .find_map(|base| machine.find_attribute(base, name, span).or_else(|| base.unknown_part().map(Err)));
    found.or_else(|| Some(Err(Unknown::because(format!("`{}` has no known member `{name}`", class.name())))))
}
