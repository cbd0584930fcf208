//! `PackedTensorAccessor32` and its kin: a pointer with the sizes and strides of its tensor.

use super::methods::this;
use super::tensor::{Tensor, size};
use crate::eval::{Call, Fingerprint, Machine, Model, Native, Outcome, Purpose, Subscript, Unknown, Value};
use crate::library::cpp::{self, Fresh, Type};
use crate::library::natives;
use crate::library::torch::{self, Axis};
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::{ElementType, Elements, Pointer};

#[derive(Clone, Debug)]
pub(crate) struct AccessorType {
    pub(in crate::library) element: Value,
    pub(in crate::library) rank: usize,
    /// The type of its sizes.
    pub(in crate::library) index: IntType,
}

#[derive(Clone, Debug)]
pub(in crate::library) struct Accessor {
    pub(in crate::library) ty: AccessorType,
    pointer: Pointer,
    axes: Vec<Axis>,
}

pub(super) const TEMPLATES: &[Native] = natives![
    |call| Type::Accessor(AccessorType::of(call.name, &call.arguments.positional)?).value()
        => "TensorAccessor" "PackedTensorAccessor" "PackedTensorAccessor32" "PackedTensorAccessor64" "GenericPackedTensorAccessor",
];

impl AccessorType {
    /// From the arguments `<T, N, Traits, index_t>` of the template or method `name`.
    fn of(name: &str, arguments: &[Value]) -> Result<AccessorType, Unknown> {
        let [element, rank, rest @ ..] = arguments else {
            return Err(Unknown::because("an accessor lacks a template argument"));
        };
        let rank = usize::try_from(rank.as_known()?).ok().filter(|rank| (1..=6).contains(rank));
        let stated = rest.get(1).and_then(Value::as_element).and_then(ElementType::int_type);
        Ok(AccessorType {
            element: element.clone(),
            rank: rank.ok_or_else(|| Unknown::because("an accessor of this rank is not modelled"))?,
            index: stated.unwrap_or(if name.ends_with("32") { IntType::I32 } else { IntType::I64 }),
        })
    }

    /// The arguments from which the template `name` makes it.
    pub(in crate::library) fn arguments(&self, name: &str) -> Option<Vec<Value>> {
        Native::find(TEMPLATES, name)?;
        let traits = Value::unknown("an accessor's pointer traits are not followed");
        let rank = Int::runtime(self.rank as i128, IntType::U64);
        Some(vec![self.element.clone(), rank.into(), traits, ElementType::of_int(self.index)?.into()])
    }

    /// PyTorch refuses a tensor of another rank, and a 32-bit accessor for 2^31 elements or more.
    pub(in crate::library) fn over(&self, machine: &mut Machine, tensor: &Tensor, span: Span) -> Outcome {
        if tensor.rank.constant().is_none() {
            machine.assume(tensor.rank.is_equal_to(size(self.rank as i128)));
        }
        let tensor = tensor.settled(machine);
        let axes = tensor.ranked_axes()?.to_vec();
        if axes.len() != self.rank {
            return Err(Unknown::because("the accessor's rank is not its tensor's"));
        } else if self.index == IntType::I32 {
            machine.assume(tensor.count.is_at_most(i32::MAX));
        }
        let start = cpp::pointer_to(
            machine,
            &self.element,
            tensor.start(self.element.as_element(), None),
            &Fresh::local("", span),
        );
        let pointer =
            cpp::address_in(machine, &start).unwrap_or_else(|| tensor.start(self.element.as_element(), None));
        Ok(Value::model(Accessor { ty: self.clone(), pointer, axes }))
    }
}

/// `x.packed_accessor32<float, 2>()`
pub(super) fn of_tensor(call: &mut Call) -> Outcome {
    let tensor = this(call)?;
    AccessorType::of(call.name, &call.arguments.generics)?.over(call.machine, &tensor, call.span)
}

impl Accessor {
    /// Where item `index` of its first axis starts. An index inside the tensor keeps the offset in range.
    pub(in crate::library) fn address(&self, machine: &mut Machine, index: &Value, span: Span) -> Pointer {
        let index = index.as_int().cloned().unwrap_or_else(|_| Int::opaque("?", self.ty.index));
        let (Axis { extent, stride }, dimension) = (&self.axes[0], self.ty.rank - self.axes.len());
        machine.must_not_wrap(&index, Purpose::Offset, span);
        let subscript = Subscript::from_zero(&index, extent.clone(), format!("dimension {dimension}"));
        machine.must_be_within(None, vec![subscript], span);
        self.pointer.advanced(&Elements(index.cast(IntType::I64) * stride))
    }

    pub(super) fn load(&self, machine: &mut Machine, index: &Value, span: Span) -> Value {
        let pointer = self.address(machine, index, span);
        match &self.axes[1..] {
            [] => machine.index(&pointer.into(), &first(index), span),
            rest => Value::model(Accessor { ty: self.ty.clone(), pointer, axes: rest.to_vec() }),
        }
    }

    pub(super) fn store(&self, machine: &mut Machine, index: &Value, value: &Value, span: Span) {
        let pointer = self.address(machine, index, span);
        machine.store_item(&pointer.into(), &first(index), value.clone(), span);
    }
}

/// The subscript of the element that `index` has led to, which is as well known as that index.
fn first(index: &Value) -> Value {
    index.unknown_part().map_or(size(0).into(), Value::Unknown)
}

const METHODS: &[Native] = natives![
    measure => "size" "stride",
    |call| Ok(accessor(call)?.pointer.into()) => "data",
];

fn accessor(call: &Call) -> Result<Accessor, Unknown> {
    call.required(0, "self")?.as_model().cloned().ok_or_else(|| Unknown::because("an accessor is missing"))
}

fn measure(call: &mut Call) -> Outcome {
    let Accessor { ty, axes, .. } = accessor(call)?;
    let axis = &axes[torch::dimension(call.required(1, "dim")?.as_known()?, axes.len())?];
    Ok(if call.name == "size" { &axis.extent } else { &axis.stride }.cast(ty.index).into())
}

impl Model for Accessor {
    fn kind(&self) -> &'static str {
        "a tensor accessor"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data((self.ty.rank, self.ty.index));
        into.pointer(&self.pointer);
        into.ints(self.axes.iter().flat_map(|axis| [&axis.extent, &axis.stride]));
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        Some(Ok(Native::find(METHODS, name)?.bound_to(this.clone())))
    }
}
