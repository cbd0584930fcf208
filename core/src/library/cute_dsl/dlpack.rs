//! `from_dlpack` and the `mark_*` methods: which extents and strides of an array become run-time
//! values, and of which width.

use super::fake::{dynamic, stride_type};
use super::memory::{promised, space_value};
use crate::eval::{Arguments, Call, Fingerprint, Machine, Model, Native, Outcome, TableId, Unknown, Value};
use crate::ir::Name;
use crate::layout::{IntTuple, Layout, Mode, Tree};
use crate::library::python::{flag, method};
use crate::library::torch::{Address, Array, Axis, dimension, slowest_first};
use crate::num::{Input, Int, IntType};
use crate::source::Span;
use crate::view::{ElementType, Pointer, Tensor};

pub(super) const TABLE: &[Native] = &[Native::new("from_dlpack", |call| {
    let source = call.required(0, "tensor_dlpack")?;
    let alignment = call.optional(1, "assumed_align");
    let mut tensor = HostTensor::over(call, Array::of(&source)?, alignment);
    tensor.stride_type = stride_type(call, 2)?;
    let forces_tf32 = flag(call, usize::MAX, "force_tf32", false).unwrap_or(false);
    if forces_tf32 && tensor.array.pointer.element == Some(ElementType::F32) {
        tensor.set_element(call.machine, Some(ElementType::TF32));
    }
    Ok(Value::model(tensor))
})];

const METHODS: &[Native] = &[
    Native::new("mark_layout_dynamic", |call| {
        marked(call, |tensor, call| {
            let leading = call.optional(1, "leading_dim").map(|at| at.as_known()).transpose()?;
            tensor.mark_layout_dynamic(call.machine, leading)
        })
    }),
    Native::new("mark_compact_shape_dynamic", |call| marked(call, HostTensor::mark_compact_shape_dynamic)),
];

/// A tensor on Python's side of the boundary, where its `shape` is still that of the array.
#[derive(Debug)]
pub(in crate::library) struct HostTensor {
    array: Array,
    /// What formulas call it.
    name: Name,
    span: Span,
    stride_type: IntType,
    /// Holds it as compiled code will see it, which the `mark_*` methods change in place.
    table: TableId,
}

const VIEW: &str = "view";

/// torch packs two FP4 elements into each item of its contiguous axis. The DSL counts them singly.
fn unpacked(array: &Array) -> Array {
    let mut array = array.clone();
    let packed = array.axes.iter().rposition(|axis| axis.stride.known() == Some(1));
    if let Some(packed) = packed.filter(|_| array.pointer.element == Some(ElementType::Opaque(8))) {
        array.pointer = array.pointer.recast(ElementType::F4E2M1);
        for (at, axis) in array.axes.iter_mut().enumerate() {
            let doubled = if at == packed { &mut axis.extent } else { &mut axis.stride };
            *doubled = &*doubled * 2;
        }
    }
    array
}

fn marked(call: &mut Call, mark: fn(&HostTensor, &mut Call) -> Result<(), Unknown>) -> Outcome {
    let this = call.required(0, "self")?;
    let tensor: &HostTensor = this.as_model().ok_or_else(|| this.is_not("a tensor"))?;
    mark(tensor, call)
        .inspect_err(|unknown| call.machine.set_field(tensor.table, VIEW, unknown.derived().into()))?;
    Ok(this)
}

impl HostTensor {
    /// The tensor over `array`, which is the first argument of `call`.
    pub(in crate::library) fn over(call: &mut Call, array: &Array, alignment: Option<Value>) -> HostTensor {
        let written = call.machine.snippet(call.span_of(0));
        let is_name = written.chars().all(|c| c.is_alphanumeric() || c == '_');
        let name = Some(written).filter(|_| is_name).or_else(|| call.machine.assigned_name(call.span));
        let name = name.unwrap_or("tensor").into();
        HostTensor::named(call.machine, name, array, alignment, call.span)
    }

    pub(super) fn named(
        machine: &mut Machine,
        name: Name,
        array: &Array,
        alignment: Option<Value>,
        span: Span,
    ) -> HostTensor {
        let array = &unpacked(array);
        let pointer = Address(array.pointer.clone()).start();
        let pointer = promised(pointer.in_space(crate::view::AddressSpace::Global), alignment);
        let tensor = HostTensor {
            array: array.clone(),
            name,
            span,
            stride_type: IntType::I64,
            table: machine.new_table(),
        };
        tensor.set_view(machine, pointer, array.axes.clone());
        tensor
    }

    fn view(&self, machine: &Machine) -> Result<(Pointer, Vec<Axis>), Unknown> {
        let tensor = machine.field(self.table, VIEW).unwrap_or(&Value::None).as_tensor()?;
        let axis = |mode: &Mode| Axis { extent: mode.extent.clone(), stride: mode.stride.scale.clone() };
        let pointer = tensor.pointer().ok_or_else(|| self.array.why_unknown())?;
        Ok((pointer.clone(), tensor.layout().modes().leaves().map(axis).collect()))
    }

    fn set_view(&self, machine: &mut Machine, pointer: Pointer, axes: Vec<Axis>) {
        let layout =
            Layout::from_modes(Tree::flat(axes.into_iter().map(|axis| Mode::new(axis.extent, axis.stride))));
        let view = layout
            .map_or_else(|error| Unknown::from(error).into(), |layout| Tensor::new(pointer, layout).into());
        machine.set_field(self.table, VIEW, view);
    }

    pub(super) fn array(&self) -> &Array {
        &self.array
    }

    pub(in crate::library) fn set_element(&self, machine: &mut Machine, element: Option<ElementType>) {
        if let Ok((pointer, axes)) = self.view(machine) {
            self.set_view(machine, pointer.recast(element), axes);
        }
    }

    fn dynamic_extent(&self, mode: usize, divisor: i128) -> Result<Int, Unknown> {
        let actual = &self.array.axes[mode].extent;
        // The host's own symbol brings along all that has been checked of it.
        if actual.as_input().is_some_and(Input::may_vary) && divisor == 1 {
            return Ok(actual.fitted(IntType::I32));
        }
        self.entry("shape", mode, IntType::I32, divisor, actual.known())
    }

    fn entry(
        &self,
        part: &str,
        mode: usize,
        ty: IntType,
        divisor: i128,
        value: Option<i128>,
    ) -> Result<Int, Unknown> {
        let name = format!("{}.{part}[{mode}]", self.name);
        match value {
            Some(value) if !ty.range().contains(value) || divisor <= 0 || value % divisor != 0 => {
                Err(Unknown::because(format!(
                    "the DSL refuses {value} as `{name}`, an {ty} divisible by {divisor}"
                )))
            }
            _ => Ok(dynamic(&name, ty, divisor, value, self.span)),
        }
    }

    /// Everything becomes dynamic but strides of 0 and the stride of 1 that leads.
    pub(in crate::library) fn mark_layout_dynamic(
        &self,
        machine: &mut Machine,
        leading: Option<i128>,
    ) -> Result<(), Unknown> {
        let actual = &self.array.axes;
        let units = || (0..actual.len()).filter(|&mode| actual[mode].stride.known() == Some(1));
        let leading = match leading {
            Some(written) => Some(dimension(written, actual.len())?),
            None => units().find(|&mode| actual[mode].extent.known() != Some(1)).or_else(|| units().next()),
        };
        if leading.is_some_and(|mode| actual[mode].stride.known().is_some_and(|stride| stride != 1)) {
            return Err(Unknown::because("the DSL refuses a leading dimension whose stride is not 1"));
        }
        let reach = Int::sum(actual.iter().map(|axis| (&axis.extent - 1) * &axis.stride));
        if reach.known().is_some_and(|last| !self.stride_type.range().contains(last)) {
            return Err(Unknown::because("the DSL refuses 32-bit strides for an array of this size"));
        }
        let (pointer, mut axes) = self.view(machine)?;
        for (mode, axis) in axes.iter_mut().enumerate() {
            axis.extent = self.dynamic_extent(mode, 1)?;
            axis.stride = match actual[mode].stride.known() {
                _ if leading == Some(mode) => Int::fixed(1),
                Some(0) => Int::fixed(0),
                value => self.entry("stride", mode, self.stride_type, 1, value)?,
            };
        }
        self.set_view(machine, pointer, axes);
        Ok(())
    }

    /// One extent becomes dynamic, and every stride is worked out afresh from `stride_order`, which
    /// lists the modes slowest first.
    fn mark_compact_shape_dynamic(&self, call: &mut Call) -> Result<(), Unknown> {
        let rank = self.array.axes.len();
        let mode = dimension(call.required(1, "mode")?.as_known()?, rank)?;
        let order = match call.optional(2, "stride_order") {
            Some(order) => {
                call.machine.items(&order)?.iter().map(|at| dimension(at.as_known()?, rank)).collect()
            }
            None => Ok(slowest_first(&self.array.axes)),
        }?;
        let divisor = call.given(3, "divisibility").map_or(Ok(1), |divisor| divisor.as_known())?;
        let (pointer, mut axes) = self.view(call.machine)?;
        axes[mode].extent = self.dynamic_extent(mode, divisor)?;
        let mut product = Int::fixed(1);
        for at in order.into_iter().rev() {
            axes[at].stride = match product.ty() {
                _ if axes[at].extent.static_value() == Some(1) => Int::fixed(0),
                IntType::Unbounded => product.clone(),
                _ => self.entry("stride", at, self.stride_type, product.divisor().max(1), product.known())?,
            };
            product = product * &axes[at].extent;
        }
        self.set_view(call.machine, pointer, axes);
        Ok(())
    }

    /// The tensor that compiled code receives.
    pub(super) fn compiled(&self, machine: &Machine) -> Result<Tensor, Unknown> {
        let tensor = machine.field(self.table, VIEW).unwrap_or(&Value::None).as_tensor()?;
        let layout = tensor.layout();
        // Such an entry will be static, with a value that nothing here shows.
        if !self.array.has_certain_rank() {
            return Err(self.array.why_unknown());
        } else if layout.integers().any(|int| int.ty() == IntType::Unbounded && !int.is_static()) {
            let symbols = layout.integers().flat_map(Int::symbols);
            return Err(self.array.why_unknown().knowing(layout.formula()).made_of(symbols));
        }
        Ok(tensor.clone().made_at(self.span))
    }
}

impl Model for HostTensor {
    fn kind(&self) -> &'static str {
        "a tensor"
    }

    fn attribute(&self, this: &Value, machine: &mut Machine, name: &str, span: Span) -> Option<Outcome> {
        let pointer = || self.view(machine).map(|(pointer, _)| pointer);
        Some(match name {
            "shape" => Ok(self.array.shape()),
            "stride" => Ok(self.array.strides()),
            "iterator" => pointer().map(Value::from),
            "data_ptr" => Ok(Value::model(Address(self.array.pointer.clone()))),
            "memspace" => Ok(space_value(self.array.pointer.space)),
            "element_type" | "dtype" => pointer().and_then(|pointer| {
                pointer.element.map(Value::Element).ok_or_else(|| self.array.why_unknown())
            }),
            "leading_dim" => {
                let function = crate::library::cute::function(name)?;
                Ok(machine.call(&function, Arguments::of([self.array.shape(), self.array.strides()]), span))
            }
            _ => return method(METHODS, this, name),
        })
    }

    fn set_attribute(&self, machine: &mut Machine, name: &Name, value: Value) {
        if &**name == "element_type" {
            self.set_element(machine, value.as_element());
        }
    }

    fn present_value(&self, machine: &Machine) -> Option<Value> {
        self.compiled(machine).ok().map(Value::Tensor)
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        self.array.fingerprint(into);
        into.data((&self.name, self.stride_type));
        into.span(self.span);
        into.table(self.table);
    }

    fn shape(&self) -> Option<IntTuple> {
        let extents = self.array.axes.iter().map(|axis| axis.extent.known().map(Int::fixed));
        extents.collect::<Option<Vec<_>>>().map(Tree::flat)
    }
}
