//! The DSL's ways to obtain shared memory and tensor memory.

use super::arguments::{self, Reading};
use super::storage::StructType;
use crate::eval::{Call, Fingerprint, Machine, Model, Native, Obligation, Outcome, Unknown, Value};
use crate::hardware::limits;
use crate::library::cute;
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, Allocation, Bytes, ElementType, Elements, Pointer, SizeText};

pub(super) const FUNCTIONS: &[Native] = &[
    Native::new("get_smem_capacity_in_bytes", capacity),
    Native::new("alloc_smem", |call| array(call, ["size_in_elems", "alignment"])),
    Native::new("get_dyn_smem", |call| {
        let element = call.element(0, "element_type")?;
        let size = call.machine.launch(IntType::I32).shared_bytes.clone().map(Bytes);
        let memory = Allocation { size, space: AddressSpace::Shared, ..Allocation::default() };
        Ok(Pointer::to(memory, element).aligned(alignment(call, 1, "alignment", element)?).into())
    }),
    Native::new("alloc_tmem", claim_columns),
    Native::new("retrieve_tmem_ptr", |call| Ok(tensor_memory(call.element(0, "element_type")?))),
];

/// An allocator, or its class: neither has state that a layout depends on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Allocator(&'static [Native]);

pub(super) const SHARED: Allocator = Allocator(&[
    Native::new("allocate", allocate),
    Native::new("allocate_array", |call| array(call, ["num_elems", "byte_alignment"])),
    Native::new("allocate_tensor", allocate_tensor),
    Native::new("capacity_in_bytes", capacity),
]);

pub(super) const TENSOR: Allocator = Allocator(&[
    Native::new("retrieve_ptr", |call| {
        Ok(tensor_memory(
            call.optional(0, "dtype").map_or(Ok(ElementType::F32), |dtype| arguments::element(&dtype))?,
        ))
    }),
    Native::new("allocate", claim_columns),
    Native::new("reserve", |call| claim_columns(call).map(|_| Value::model(POOL))),
]);

const POOL: Allocator = Allocator(&[
    Native::new("allocate", |call| Ok(tensor_memory(call.element(1, "dtype")?))),
    Native::new("allocate_tensor", |call| {
        let pointer = Pointer::outside(AddressSpace::Tensor, call.element(1, "dtype")?).aligned(16);
        Ok(cute::lay(call.machine, &pointer, call.layout(0, "layout")?, call.span).into())
    }),
]);

impl Model for Allocator {
    fn kind(&self) -> &'static str {
        "an allocator"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data(self.0.len());
        into.data(self.0.first().map(|method| method.name));
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        Native::find(self.0, name).map(Ok)
    }

    fn call(&self, this: &Value, _: &mut Call) -> Option<Outcome> {
        Some(Ok(this.clone()))
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model::<Allocator>().is_some_and(|other| std::ptr::eq(self.0, other.0))
    }
}

fn claim_columns(call: &mut Call) -> Outcome {
    let columns = call.int(0, "num_columns").ok().and_then(|columns| columns.known());
    call.oblige(Obligation::TensorMemory(columns));
    Ok(Value::None)
}

fn tensor_memory(element: ElementType) -> Value {
    Pointer::outside(AddressSpace::Tensor, element).aligned(16).into()
}

fn capacity(call: &mut Call) -> Outcome {
    let named = call.optional(0, "compute_capability").map(|name| name.as_text().cloned()).transpose()?;
    let capability = match named {
        Some(name) => limits::capability(&name)
            .map(Int::from)
            .ok_or_else(|| Unknown::because(format!("`{name}` is not a known architecture")))?,
        None if call.machine.language() == crate::source::Language::Python => {
            call.machine.target_capability()?
        }
        None => call.machine.architecture().and_then(limits::capability).map(Int::from).ok_or_else(|| {
            Unknown::because("the capacity of shared memory depends on the architecture, and none is set")
        })?,
    };
    call.machine.tell_families_apart(&capability);
    limits::shared_bytes(&format!("sm_{capability}"))
        .map(Value::int)
        .ok_or_else(|| Unknown::because(format!("`sm_{capability}` is not a known architecture")))
}

fn alignment(call: &Call, position: usize, keyword: &str, element: ElementType) -> Result<u64, Unknown> {
    let asked = call.optional(position, keyword).map_or(Ok(1), |bytes| arguments::count(&bytes))?;
    Ok(element.natural_alignment().max(asked as u64))
}

/// Records that the kernel takes `bytes` of shared memory, in a static variable if `is_static`.
pub(crate) fn claim_shared(machine: &mut Machine, bytes: &Int, is_static: bool, span: Span) {
    machine.oblige(Obligation::SharedMemory(bytes.clone(), is_static), span);
}

/// Records the dynamic shared memory that the launch asks for.
pub(crate) fn claim_dynamic(machine: &mut Machine) {
    let launch = machine.launch(IntType::I32);
    if let Some(bytes) = launch.shared_bytes.as_ref().filter(|bytes| bytes.known() != Some(0)) {
        claim_shared(machine, bytes, false, launch.span);
    }
}

/// The same at the end of a kernel whose launch asks for all its bytes, also those that it allocates itself.
pub(crate) fn claim_rest(machine: &mut Machine) {
    let launch = machine.launch(IntType::I32);
    let claims = machine.records().iter().filter_map(|record| match &record.obligation {
        Obligation::SharedMemory(bytes, _) => bytes.known(),
        _ => None,
    });
    let asked = launch.shared_bytes.as_ref().and_then(Int::known).unwrap_or(0);
    let rest = claims.fold(asked, |rest, bytes| rest.saturating_sub(bytes.max(0)));
    if rest > 0 {
        claim_shared(machine, &rest.into(), false, launch.span);
    }
}

fn shared(call: &mut Call, size: Option<Bytes>, text: Option<SizeText>, element: ElementType) -> Pointer {
    size.iter().for_each(|size| claim_shared(call.machine, &size.0, false, call.span));
    let allocation = Allocation {
        size,
        space: AddressSpace::Shared,
        declared: Some(call.span),
        size_text: text,
        ..Allocation::default()
    };
    Pointer::to(allocation, element)
}

fn allocate(call: &mut Call) -> Outcome {
    let (wanted, byte) = (call.required(0, "size_or_type")?, ElementType::Signed(8));
    if let Some(record) = wanted.as_model::<StructType>() {
        let aligned = alignment(call, 1, "byte_alignment", byte)?.max(record.alignment);
        return Ok(record.at(shared(call, record.size.clone().ok().map(Bytes), None, byte).aligned(aligned)));
    }
    let (size, text, element) = match &wanted {
        Value::Element(element) => (Elements(1.into()).size(*element), None, *element),
        _ => (Bytes(wanted.as_int()?.clone()), call.written(0).map(SizeText::Bytes), byte),
    };
    let aligned = alignment(call, 1, "byte_alignment", element)?;
    Ok(shared(call, Some(size), text, element).aligned(aligned).into())
}

fn array(call: &mut Call, [count, aligned]: [&str; 2]) -> Outcome {
    let element = call.element(0, "element_type")?;
    let count = call.optional(1, count).unwrap_or(Value::int(1));
    let size = count.as_int().ok().map(|count| Elements(count.clone()).size(element));
    let text = call.written(1).map(|span| SizeText::Elements(span, element));
    let aligned = alignment(call, 2, aligned, element)?;
    Ok(shared(call, size, text, element).aligned(aligned).into())
}

fn allocate_tensor(call: &mut Call) -> Outcome {
    let (element, given) = (call.element(0, "element_type")?, call.required(1, "layout")?);
    let layout = cute::layout_or_compact(call.machine, &given)?;
    let aligned = alignment(call, 2, "byte_alignment", element)?;
    let pointer = shared(call, Some(Elements(layout.cosize()).size(element)), None, element);
    let pointer = pointer.aligned(aligned).swizzled(arguments::swizzle(call, 3)?);
    Ok(cute::lay(call.machine, &pointer, layout, call.span).with_layout_text(call.written(1)).into())
}
