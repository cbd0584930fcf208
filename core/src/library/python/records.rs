//! Objects that are only their fields: dataclasses, named tuples and namespaces.

use std::sync::Arc;

use super::inherits;
use super::objects::call_special;
use crate::eval::{
    Arguments, Call, Class, Fingerprint, Machine, Model, Native, Object, Outcome, TableId, Unknown, Value,
};
use crate::ir::{self, Expr, ExprKind, Name};
use crate::source::Span;

/// The member that marks a dataclass, as it does in Python.
pub(super) const MARK: &str = "__dataclass_fields__";

pub(super) const NAMED_TUPLE: &str = "typing.NamedTuple";

pub(super) const AS_DICTIONARY: Native = Native::new("_asdict", |call| match call.required(0, "self")? {
    Value::Object(object) => Ok(as_dictionary(call.machine, object.fields)),
    other => Err(other.is_not("a named tuple")),
});
const MAKE: Native = Native::new("_make", |call| {
    let (class, items) = (call.required(0, "cls")?, super::sequences::items(call, 1)?);
    Ok(call.machine.call(&class, Arguments::of(items), call.span))
});
pub(super) const REPLACE: Native = Native::new("replace", replace);
pub(super) const INITIALISE: Native = Native::new("__init__", |call| match call.arguments.shift() {
    Some(Value::Object(object)) => Ok(initialise(&object, call)),
    _ => Ok(Value::None),
});

pub(super) const DATACLASSES: &[Native] = &[
    Native::new("dataclass", dataclass),
    Native::new("field", |call| Ok(Value::model(FieldOptions(call.arguments.clone())))),
    Native::new("fields", fields),
    Native::new("make_dataclass", super::classes::make_dataclass),
    REPLACE,
];

/// What `dataclasses.field` was given.
#[derive(Debug)]
struct FieldOptions(Arguments);

impl Model for FieldOptions {
    fn kind(&self) -> &'static str {
        "a field of a dataclass"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.arguments(&self.0);
    }
}

fn dataclass(call: &mut Call) -> Outcome {
    let Some(decorated) = call.given(0, "cls") else { return Ok(Native::new("dataclass", dataclass).into()) };
    if let Value::Class(class) = &decorated {
        call.machine.set_field(class.members, MARK, Value::None);
    }
    Ok(decorated)
}

fn is_named_tuple(class: &Class) -> bool {
    inherits(class, &["NamedTuple"])
}

/// `collections.namedtuple`, as the class that `typing.NamedTuple` would be given.
pub(super) fn named_tuple(call: &mut Call) -> Outcome {
    let names = match call.required(1, "field_names")? {
        Value::Text(list) => {
            list.replace(',', " ").split_whitespace().map(|it| Value::Text(it.into())).collect()
        }
        list => call.machine.items(&list)?,
    };
    let fields = names.into_iter().map(|name| (name, Value::None)).collect();
    let class =
        super::classes::with_fields(call, vec![Value::External(NAMED_TUPLE.into())], fields, Vec::new())?;
    if let (Value::Class(class), Some(defaults)) = (&class, call.arguments.keyword("defaults").cloned()) {
        set_defaults(call.machine, class, &defaults);
    }
    Ok(class)
}

/// `NamedTuple(name, [(field, type), ...])`
pub(super) fn typed_tuple(call: &mut Call) -> Outcome {
    let mut fields = Vec::new();
    for field in call.machine.items(&call.required(1, "fields")?)? {
        let pair = <[Value; 2]>::try_from(call.machine.items(&field)?);
        fields.push(pair.map_err(|_| field.is_not("a name and a type"))?.into());
    }
    super::classes::with_fields(call, vec![Value::External(NAMED_TUPLE.into())], fields, Vec::new())
}

/// Gives the last fields their defaults.
fn set_defaults(machine: &mut Machine, class: &Class, defaults: &Value) {
    let defaults = machine.items(defaults).unwrap_or_default();
    for (field, default) in record_fields(machine, class).iter().rev().zip(defaults.into_iter().rev()) {
        machine.set_field(class.members, field.name.clone(), default);
    }
}

/// The `__new__` of a named tuple, through which older code sets its defaults.
#[derive(Debug)]
struct Constructor(Arc<Class>);

impl Model for Constructor {
    fn kind(&self) -> &'static str {
        "a constructor"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.class(&self.0);
    }

    fn set_attribute(&self, machine: &mut Machine, name: &Name, value: Value) {
        if &**name == "__defaults__" {
            set_defaults(machine, &self.0, &value);
        }
    }
}

/// What a named tuple's class has besides its fields.
pub(super) fn tuple_member(machine: &Machine, class: &Arc<Class>, name: &str) -> Option<Value> {
    is_named_tuple(class).then_some(())?;
    Some(match name {
        "__new__" => Value::model(Constructor(class.clone())),
        "_fields" => {
            Value::tuple(record_fields(machine, class).iter().map(|it| Value::Text(it.name.clone())))
        }
        "_make" => Value::from(MAKE).bound_to(Value::Class(class.clone())),
        _ => return None,
    })
}

/// A declared field, and the class that declares it.
pub(in crate::library) struct Field<'c> {
    pub(in crate::library) name: &'c Name,
    pub(in crate::library) annotation: &'c Expr,
    pub(in crate::library) span: Span,
    pub(in crate::library) owner: &'c Class,
}

/// `ClassVar`, `typing.ClassVar[int]`, or either in quotes.
fn is_class_variable(annotation: &Expr) -> bool {
    match &annotation.kind {
        ExprKind::Index(generic, _) => is_class_variable(generic),
        ExprKind::Name(name) | ExprKind::Attribute(_, name) => &**name == "ClassVar",
        ExprKind::Literal(ir::Literal::Text(quoted)) => quoted.contains("ClassVar"),
        _ => false,
    }
}

/// The fields of a dataclass or a named tuple, in order; none for any other class.
pub(in crate::library) fn record_fields<'c>(machine: &Machine, class: &'c Class) -> Vec<Field<'c>> {
    let mut fields: Vec<Field> = Vec::new();
    for owner in class.lineage().rev() {
        if machine.field(owner.members, MARK).is_none() && !is_named_tuple(owner) {
            continue;
        }
        for (name, annotation, span) in owner.declared_fields() {
            let field = Field { name, annotation, span, owner };
            match fields.iter_mut().find(|earlier| earlier.name == name) {
                _ if is_class_variable(annotation) => {}
                Some(earlier) => *earlier = field,
                None => fields.push(field),
            }
        }
    }
    fields
}

/// Whether the first of `lineage` to have a constructor gets it from its fields.
pub(super) fn has_generated_constructor<'c>(
    machine: &Machine,
    mut lineage: impl Iterator<Item = &'c Class>,
) -> bool {
    let verdict = lineage.find_map(|class| match machine.field(class.members, "__init__") {
        Some(_) => Some(false),
        None => (machine.field(class.members, MARK).is_some() || is_named_tuple(class)).then_some(true),
    });
    verdict == Some(true)
}

pub(super) fn construct(class: &Arc<Class>, call: &mut Call) -> Option<Outcome> {
    has_generated_constructor(call.machine, class.lineage()).then(|| {
        let object = call.machine.new_object(class);
        Ok(initialise(&object, call))
    })
}

fn initialise(object: &Object, call: &mut Call) -> Value {
    let mut position = 0;
    for field in record_fields(call.machine, &object.class) {
        let default = call.machine.field(field.owner.members, field.name).cloned();
        let options = default.as_ref().and_then(Value::as_model::<FieldOptions>).map(|options| &options.0);
        let option = |name: &str| options.and_then(|options| options.keyword(name));
        let is_passed = option("init").is_none_or(|init| init.as_known().ok() != Some(0));
        let given = is_passed.then(|| call.given(position, field.name)).flatten();
        position += usize::from(is_passed);
        let value = given.or_else(|| match option("default_factory") {
            Some(factory) => Some(call.machine.call(factory, Arguments::default(), field.span)),
            None if options.is_some() => option("default").cloned(),
            None => default.clone(),
        });
        let value = value.unwrap_or_else(|| Unknown::input(field.name, field.span).into());
        call.machine.set_field(object.fields, field.name.clone(), value);
    }
    let object = Value::Object(object.clone());
    call_special(call.machine, &object, "__post_init__", [], call.span);
    object
}

/// A copy of an object, with the keyword arguments as its new fields.
pub(super) fn replace(call: &mut Call) -> Outcome {
    let original = call.required(0, "object")?;
    let Value::Object(original) = original else { return Err(original.is_not("an object")) };
    call.arguments.rest.clone().map_or(Ok(()), Err)?;
    let copy = call.machine.new_object(&original.class);
    for (name, value) in
        call.machine.fields(original.fields).into_iter().chain(call.arguments.keywords.clone())
    {
        call.machine.set_field(copy.fields, name, value);
    }
    Ok(Value::Object(copy))
}

fn fields(call: &mut Call) -> Outcome {
    let class = match call.required(0, "class_or_instance")? {
        Value::Object(object) => object.class,
        Value::Class(class) => class,
        other => return Err(other.is_not("a dataclass")),
    };
    let fields = record_fields(call.machine, &class);
    let describe =
        |field: &Field| Namespace::of(call.machine, [("name".into(), Value::Text(field.name.clone()))]);
    Ok(Value::tuple(fields.iter().map(describe)))
}

fn field_values(machine: &Machine, object: &Object) -> Option<Vec<Value>> {
    let fields = record_fields(machine, &object.class);
    fields.iter().map(|field| machine.field(object.fields, field.name).cloned()).collect()
}

pub(super) fn tuple_items(machine: &Machine, object: &Object) -> Option<Vec<Value>> {
    is_named_tuple(&object.class).then(|| field_values(machine, object))?
}

/// Two records of one class are equal if their fields are.
pub(super) fn equal(machine: &Machine, left: &Value, right: &Value) -> Option<Outcome> {
    let (Value::Object(a), Value::Object(b)) = (left, right) else { return None };
    (Arc::ptr_eq(&a.class, &b.class) && has_generated_constructor(machine, a.class.lineage()))
        .then_some(())?;
    let (a, b) = (Value::tuple(field_values(machine, a)?), Value::tuple(field_values(machine, b)?));
    Some(
        machine
            .equality(&a, &b)
            .map(Value::Int)
            .ok_or_else(|| Unknown::because("a comparison is not decided")),
    )
}

pub(super) fn as_dictionary(machine: &mut Machine, table: TableId) -> Value {
    let entries = machine.fields(table).into_iter().map(|(name, value)| (Value::Text(name), value));
    machine.new_dict(entries)
}

/// `types.SimpleNamespace`, and what `argparse` returns.
#[derive(Debug)]
pub(in crate::library) struct Namespace(pub(super) TableId);

impl Namespace {
    pub(in crate::library) fn of(
        machine: &mut Machine,
        fields: impl IntoIterator<Item = (Name, Value)>,
    ) -> Value {
        let table = machine.new_table();
        fields.into_iter().for_each(|(name, value)| machine.set_field(table, name, value));
        Value::model(Namespace(table))
    }
}

impl Model for Namespace {
    fn kind(&self) -> &'static str {
        "a namespace"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.table(self.0);
    }

    fn attribute(&self, _: &Value, machine: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        match name {
            "__dict__" => Some(Ok(as_dictionary(machine, self.0))),
            _ => machine.field(self.0, name).cloned().map(Ok),
        }
    }

    fn set_attribute(&self, machine: &mut Machine, name: &Name, value: Value) {
        machine.set_field(self.0, name.clone(), value);
    }
}
