//! `@cute.struct`: named parts of one block of memory, laid out as in C.

use std::sync::Arc;

use super::arguments;
use crate::eval::{Call, Fingerprint, Machine, Model, Native, Outcome, Unknown, Value};
use crate::ir::Name;
use crate::library::{cute, python};
use crate::num::Int;
use crate::source::Span;
use crate::view::{Allocation, Bytes, ElementType, Elements, Pointer};

/// `cute.struct` and its two generic members.
#[derive(Clone, Copy, Debug)]
pub(super) enum Vocabulary {
    Struct,
    MemRange,
    Align,
}

/// The declared type of one field.
#[derive(Clone, Debug)]
struct FieldType {
    content: Content,
    alignment: u64,
}

#[derive(Clone, Debug)]
enum Content {
    Scalar(ElementType),
    /// Its element type and its length, either of which may be unknown.
    Array(Result<ElementType, Unknown>, Result<Int, Unknown>),
    Struct(StructType),
}

#[derive(Clone, Debug)]
pub(super) struct StructType {
    fields: Arc<[Field]>,
    pub(super) size: Result<Int, Unknown>,
    pub(super) alignment: u64,
}

#[derive(Debug)]
struct Field {
    name: Name,
    declared: Span,
    ty: Result<FieldType, Unknown>,
    /// In bytes, if the sizes of the fields before it are known.
    offset: Option<Int>,
}

impl Model for Vocabulary {
    fn kind(&self) -> &'static str {
        "a part of `cute.struct`"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.plain(self);
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        match name {
            "MemRange" => Some(Ok(Value::model(Vocabulary::MemRange))),
            "Align" => Some(Ok(Value::model(Vocabulary::Align))),
            _ => None,
        }
    }

    fn call(&self, _: &Value, call: &mut Call) -> Option<Outcome> {
        let Some(Value::Class(class)) = call.given(0, "cls") else { return None };
        let declared = python::annotations(call.machine, &class).into_iter();
        let declared = declared.map(|(name, span, ty)| (name, span, FieldType::of(&ty)));
        Some(Ok(Value::model(StructType::new(declared.collect()))))
    }
}

impl Vocabulary {
    /// `MemRange[type, length]` or `Align[type, bytes]`.
    pub(super) fn instantiate(self, index: &Value) -> Outcome {
        let parts = if let Value::Tuple(parts) = index { &parts[..] } else { &[] };
        let [inner, number] = parts else {
            return Err(index.is_not("a type and a number"));
        };
        Ok(Value::model(match self {
            Vocabulary::Align => {
                let inner = FieldType::of(inner)?;
                FieldType { alignment: inner.alignment.max(arguments::count(number)? as u64), ..inner }
            }
            _ => {
                let element = arguments::element(inner);
                let alignment = element.as_ref().map_or(1, |element| element.natural_alignment());
                FieldType { content: Content::Array(element, number.as_int().cloned()), alignment }
            }
        }))
    }
}

impl FieldType {
    fn of(declared: &Value) -> Result<FieldType, Unknown> {
        if let Some(inner) = declared.as_model::<StructType>() {
            return Ok(FieldType { alignment: inner.alignment, content: Content::Struct(inner.clone()) });
        }
        match declared {
            Value::Element(element) => {
                Ok(FieldType { content: Content::Scalar(*element), alignment: element.natural_alignment() })
            }
            _ => declared.as_model().cloned().ok_or_else(|| declared.is_not("the type of a field")),
        }
    }

    fn size(&self) -> Result<Int, Unknown> {
        match &self.content {
            Content::Scalar(element) => Ok(Elements(1.into()).size(*element).0),
            Content::Array(_, Ok(length)) if length.known() == Some(0) => Ok(0.into()),
            Content::Array(element, length) => Ok(Elements(length.clone()?).size(element.clone()?).0),
            Content::Struct(inner) => inner.size.clone(),
        }
    }
}

impl Model for FieldType {
    fn kind(&self) -> &'static str {
        "the type of a field"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data(self.alignment);
        match &self.content {
            Content::Scalar(element) => into.data(element),
            Content::Array(element, length) => {
                into.data(element.as_ref().ok());
                into.ints(length);
            }
            Content::Struct(inner) => inner.fingerprint(into),
        }
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        (name == "size_in_bytes").then(|| self.size().map(Value::from))
    }
}

impl StructType {
    fn new(declared: Vec<(Name, Span, Result<FieldType, Unknown>)>) -> StructType {
        let round_up = |offset: Int, alignment: u64| offset.ceil_div(alignment) * alignment;
        let alignment =
            declared.iter().flat_map(|(.., field)| field).map(|field| field.alignment).fold(1, u64::max);
        let mut end = Ok(Int::fixed(0));
        let placed = declared.into_iter().map(|(name, declared, field)| {
            let start = end
                .clone()
                .and_then(|end| Ok(round_up(end, field.as_ref().map_err(Unknown::derived)?.alignment)));
            end = start.clone().and_then(|start| Ok(start + field.clone()?.size()?));
            Field { name, declared, ty: field, offset: start.ok() }
        });
        StructType { fields: placed.collect(), size: end.map(|end| round_up(end, alignment)), alignment }
    }

    /// The struct that lies at `base`.
    pub(super) fn at(&self, base: Pointer) -> Value {
        let part = |Field { name, declared, ty: field, offset }: &Field| {
            let part = field.as_ref().map_err(Unknown::derived).map(|field| {
                let pointer = match offset {
                    Some(offset) => base.recast(ElementType::Signed(8)).advanced(&Elements(offset.clone())),
                    None => Pointer::outside(base.space, None).aligned(field.alignment),
                };
                match &field.content {
                    Content::Struct(inner) => inner.at(pointer),
                    Content::Scalar(element) => Value::model(Part { pointer: pointer.recast(*element) }),
                    Content::Array(element, _) => {
                        let mut pointer = pointer.recast(element.clone().ok());
                        // A field of no length marks a place.
                        let bytes =
                            field.size().ok().filter(|bytes| bytes.known().is_some_and(|bytes| bytes > 0));
                        let alone = bytes
                            .map(|bytes| Allocation::new(base.space, Bytes(bytes)).declared_at(*declared));
                        pointer.field = alone.map(|alone| Arc::new(Allocation { is_field: true, ..alone }));
                        Value::model(Part { pointer })
                    }
                }
            });
            (name.clone(), part.unwrap_or_else(Value::Unknown))
        };
        Value::model(Instance(self.fields.iter().map(part).collect()))
    }
}

impl Model for StructType {
    fn kind(&self) -> &'static str {
        "a struct"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        for Field { name, declared, ty, .. } in self.fields.iter() {
            into.data(name);
            into.span(*declared);
            match ty {
                Ok(ty) => ty.fingerprint(into),
                Err(unknown) => into.unknown(unknown),
            }
        }
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        let size = Native::new("size_in_bytes", |call| {
            let this = call.required(0, "self")?;
            this.as_model::<StructType>()
                .ok_or_else(|| this.is_not("a struct"))?
                .size
                .clone()
                .map(Value::from)
        });
        matches!(name, "size_in_bytes" | "__sizeof__").then(|| Ok(Value::from(size).bound_to(this.clone())))
    }

    fn call(&self, _: &Value, call: &mut Call) -> Option<Outcome> {
        let Some(Value::Pointer(base)) = call.given(0, "base") else { return None };
        Some(Ok(self.at(Pointer::clone(&base))))
    }
}

#[derive(Debug)]
struct Instance(Vec<(Name, Value)>);

impl Model for Instance {
    fn kind(&self) -> &'static str {
        "a struct in memory"
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        self.0.iter().find(|(own, _)| &**own == name).map(|(_, part)| Ok(part.clone()))
    }
}

/// One field in memory.
#[derive(Clone, Debug)]
struct Part {
    pointer: Pointer,
}

impl Part {
    fn read(call: &Call) -> Result<Part, Unknown> {
        call.model(0, "self", "a field")
    }
}

impl Model for Part {
    fn kind(&self) -> &'static str {
        "a field of a struct"
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        const METHODS: &[Native] = &[
            Native::new("data_ptr", |call| Ok(Part::read(call)?.pointer.into())),
            Native::new("get_tensor", tensor),
        ];
        match name {
            "ptr" => Some(Ok(self.pointer.clone().into())),
            _ => Native::find(METHODS, name).map(|method| Ok(method.bound_to(this.clone()))),
        }
    }
}

fn tensor(call: &mut Call) -> Outcome {
    let (part, given) = (Part::read(call)?, call.required(1, "layout")?);
    let layout = cute::layout_or_compact(call.machine, &given)?;
    let element = call
        .optional(3, "dtype")
        .map(|dtype| arguments::element(&dtype).ok())
        .unwrap_or(part.pointer.element);
    let mut pointer = part.pointer.recast(element).swizzled(arguments::swizzle(call, 2)?);
    // A tensor of the field's own type should fit the field. With another type, the code reuses the struct.
    if call.optional(3, "dtype").is_some() {
        pointer.field = None;
    }
    Ok(cute::lay(call.machine, &pointer, layout, call.span).with_layout_text(call.written(1)).into())
}
