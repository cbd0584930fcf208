//! What expressions evaluate to.

use std::any::Any;
use std::sync::Arc;

use super::{Arguments, Class, Closure, Model, Native, Object, TableId, Unknown};
use crate::ir::Name;
use crate::layout::{Layout, Stride, Swizzle};
use crate::num::Int;
use crate::view::{ElementType, Pointer, Tensor};

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Unknown(Unknown),
    /// Python's `None`, and CuTe's `_`.
    None,
    /// Also truth values.
    Int(Int),
    Float(f64),
    Text(Name),
    Tuple(Arc<[Value]>),
    /// Its items are in the store: see `Machine::items`.
    List(TableId),
    /// Its items are in the store, as (key, value) tuples.
    Dict(TableId),
    /// The subscript `start:stop:step`; a missing part is `None`.
    Slice(Arc<[Value; 3]>),
    Count(Arc<Count>),
    Function(Arc<Closure>),
    Native(Native),
    /// A callee with some of its arguments: a method, or `functools.partial`.
    Applied(Arc<(Value, Arguments)>),
    Class(Arc<Class>),
    Object(Object),
    /// One of the user's modules: its name and its variables.
    Module(Name, TableId),
    /// A dotted path outside the user's code: a library's module, or an item that is not modelled.
    External(Name),
    Layout(Layout),
    Swizzle(Swizzle),
    /// A coordinate stride such as `1@0`.
    Stride(Stride),
    Element(ElementType),
    Pointer(Arc<Pointer>),
    Tensor(Tensor),
    /// An object that a library defines.
    Model(Arc<dyn Model>),
}

/// The values of a counted loop.
#[derive(Clone, Debug)]
pub(crate) struct Count {
    pub(crate) start: Int,
    pub(crate) stop: Int,
    pub(crate) step: Int,
}

impl Value {
    pub(crate) fn int(value: impl Into<Int>) -> Value {
        Value::Int(value.into())
    }

    pub(crate) fn tuple(items: impl IntoIterator<Item = Value>) -> Value {
        Value::Tuple(items.into_iter().collect())
    }

    pub(crate) fn unknown(reason: impl Into<Name>) -> Value {
        Value::Unknown(Unknown::because(reason))
    }

    pub(crate) fn model(model: impl Model) -> Value {
        Value::Model(Arc::new(model))
    }

    /// The method of `receiver`: `self` with `receiver` as its first argument.
    pub(crate) fn bound_to(self, receiver: Value) -> Value {
        Value::Applied(Arc::new((self, Arguments::of([receiver]))))
    }

    pub(crate) fn as_model<T: Model>(&self) -> Option<&T> {
        if let Value::Model(model) = self { (&**model as &dyn Any).downcast_ref() } else { None }
    }

    /// What kind of value it is, with its article, for messages.
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Value::Unknown(_) | Value::External(_) => "an unknown value",
            Value::None => "`None`",
            Value::Int(_) => "an integer",
            Value::Float(_) => "a floating-point number",
            Value::Text(_) => "a string",
            Value::Tuple(_) => "a tuple",
            Value::List(_) => "a list",
            Value::Dict(_) => "a dictionary",
            Value::Slice(_) | Value::Count(_) => "a range",
            Value::Function(_) | Value::Native(_) | Value::Applied(_) => "a function",
            Value::Class(_) => "a class",
            Value::Object(_) => "an object",
            Value::Module(..) => "a module",
            Value::Layout(_) => "a layout",
            Value::Swizzle(_) => "a swizzle",
            Value::Stride(_) => "a coordinate stride",
            Value::Element(_) => "an element type",
            Value::Pointer(_) => "a pointer",
            Value::Tensor(_) => "a tensor",
            Value::Model(model) => model.kind(),
        }
    }

    /// Why this value, or the first such part of it, is not known; with all that its parts lack.
    pub(crate) fn unknown_part(&self) -> Option<Unknown> {
        match self {
            Value::Unknown(unknown) => Some(unknown.derived()),
            Value::External(path) => {
                Some(Unknown::because(match path.strip_prefix(super::import::NOT_FOUND) {
                    Some(path) => format!(
                        "`{path}` was not found: its package is neither in the project nor in `search-paths`"
                    ),
                    None => format!("`{path}` is not modelled"),
                }))
            }
            Value::Tuple(items) => Value::first_unknown(items.iter()),
            Value::Slice(parts) => Value::first_unknown(parts.iter()),
            _ => None,
        }
    }

    pub(crate) fn first_unknown<'a>(values: impl IntoIterator<Item = &'a Value>) -> Option<Unknown> {
        values.into_iter().filter_map(Value::unknown_part).reduce(|first, other| first.also_lacking(&other))
    }

    /// Why this value will not do where `wanted` ("a layout") is needed.
    pub(crate) fn is_not(&self, wanted: &str) -> Unknown {
        self.unknown_part()
            .unwrap_or_else(|| Unknown::mistake(format!("expected {wanted}, found {}", self.kind())))
    }

    pub(crate) fn as_int(&self) -> Result<&Int, Unknown> {
        if let Value::Int(int) = self { Ok(int) } else { Err(self.is_not("an integer")) }
    }

    /// The integer that it is, or the one that its [model](Model::integer) has.
    pub(super) fn integer(&self) -> Option<&Int> {
        match self {
            Value::Int(int) => Some(int),
            Value::Model(model) => model.integer(),
            _ => None,
        }
    }

    /// The same value with another [`Self::integer`].
    pub(super) fn with_integer(&self, integer: Int) -> Value {
        let changed = if let Value::Model(model) = self { model.with_integer(integer.clone()) } else { None };
        changed.unwrap_or(Value::Int(integer))
    }

    /// An integer whose value the code determines, static or not.
    pub(crate) fn as_known(&self) -> Result<i128, Unknown> {
        let int = self.as_int()?;
        int.known().ok_or_else(|| {
            self.open_constant()
                .unwrap_or_else(|| Unknown::mistake("expected a constant, found a run-time value"))
        })
    }

    /// The inputs that it lacks, if it is an integer that will be a constant to compiled code: one that depends on
    /// a template's parameters, or one of the interpreter's own that is made of symbols such as `x.shape[0]`.
    pub(crate) fn open_constant(&self) -> Option<Unknown> {
        let int = self.as_int().ok().filter(|int| !int.is_shown())?;
        let symbols = int.symbols();
        let lacking = int.inputs().into_iter().filter_map(|input| {
            let is_symbol = symbols.contains(&input);
            let name = input
                .name()
                .split('.')
                .next()
                .filter(|_| is_symbol || input.kind() == crate::num::InputKind::Constant)?;
            Some(Unknown::input(name, input.origin().unwrap_or_default()).derived())
        });
        Some(lacking.reduce(|first, other| first.also_lacking(&other))?.made_of(symbols))
    }

    /// A type that the elements of a tensor can have.
    pub(crate) fn as_element(&self) -> Option<ElementType> {
        match self {
            Value::Element(element) => Some(*element),
            Value::Model(model) => model.element(),
            _ => None,
        }
    }

    pub(crate) fn as_text(&self) -> Result<&Name, Unknown> {
        if let Value::Text(text) = self { Ok(text) } else { Err(self.is_not("a string")) }
    }

    pub(crate) fn as_tensor(&self) -> Result<&Tensor, Unknown> {
        if let Value::Tensor(tensor) = self { Ok(tensor) } else { Err(self.is_not("a tensor")) }
    }

    /// Whether it is plain data that no call can change.
    pub(super) fn is_immutable(&self) -> bool {
        match self {
            Value::None | Value::Int(_) | Value::Float(_) | Value::Text(_) => true,
            Value::Element(_) | Value::Layout(_) => true,
            Value::Tuple(items) => items.iter().all(Value::is_immutable),
            _ => false,
        }
    }

    /// Whether the two are certainly one value. `false` also covers "cannot tell".
    pub(crate) fn is_same(&self, other: &Value) -> bool {
        let all = |a: &[Value], b: &[Value]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_same(b));
        match (self, other) {
            (Value::None, Value::None) => true,
            (Value::Unknown(a), Value::Unknown(b)) => a.is_same(b),
            (Value::Int(a), Value::Int(b)) => a == b && a.ty() == b.ty(),
            (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
            (Value::Text(a), Value::Text(b)) | (Value::External(a), Value::External(b)) => a == b,
            (Value::Tuple(a), Value::Tuple(b)) => Arc::ptr_eq(a, b) || all(a, b),
            (Value::Slice(a), Value::Slice(b)) => all(&a[..], &b[..]),
            (Value::List(a), Value::List(b)) | (Value::Dict(a), Value::Dict(b)) => a == b,
            (Value::Module(_, a), Value::Module(_, b)) => a == b,
            (Value::Count(a), Value::Count(b)) => {
                (&a.start, &a.stop, &a.step) == (&b.start, &b.stop, &b.step)
            }
            (Value::Function(a), Value::Function(b)) => Arc::ptr_eq(a, b),
            (Value::Native(a), Value::Native(b)) => a.name == b.name && std::ptr::fn_addr_eq(a.run, b.run),
            (Value::Applied(a), Value::Applied(b)) => {
                let is_plain = a.1.keywords.is_empty() && b.1.keywords.is_empty();
                Arc::ptr_eq(a, b) || (is_plain && a.0.is_same(&b.0) && all(&a.1.positional, &b.1.positional))
            }
            (Value::Class(a), Value::Class(b)) => Arc::ptr_eq(a, b),
            (Value::Object(a), Value::Object(b)) => a.fields == b.fields,
            (Value::Layout(a), Value::Layout(b)) => a == b,
            (Value::Swizzle(a), Value::Swizzle(b)) => a == b,
            (Value::Stride(a), Value::Stride(b)) => a == b,
            (Value::Element(a), Value::Element(b)) => a == b,
            (Value::Pointer(a), Value::Pointer(b)) => a == b,
            (Value::Tensor(a), Value::Tensor(b)) => a == b,
            (Value::Model(a), Value::Model(b)) => Arc::ptr_eq(a, b) || a.is_same(other),
            _ => false,
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $make:expr),* $(,)?) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Value {
                $make(source)
            }
        }
    )*};
}

value_from! {
    Unknown => Value::Unknown,
    Int => Value::Int,
    bool => Value::int,
    Native => Value::Native,
    Layout => Value::Layout,
    Swizzle => Value::Swizzle,
    ElementType => Value::Element,
    Pointer => |pointer| Value::Pointer(Arc::new(pointer)),
    Tensor => Value::Tensor,
}
