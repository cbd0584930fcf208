//! `at::Tensor`, through which a PyTorch extension gets the sizes that it launches its kernels with.

use super::cpp;
use crate::eval::{Call, Fingerprint, Library, Machine, Model, Native, Outcome, TableId, Unknown, Value};
use crate::ir::{Name, Parameter};
use crate::num::{Input, IntType};
use crate::source::Span;
use crate::view::AddressSpace;

pub(super) struct TorchCpp;

const NAMESPACES: [&str; 3] = ["at", "torch", "c10"];

impl Library for TorchCpp {
    fn item(&self, _: &mut Machine, path: &str, _: Span) -> Option<Value> {
        let (namespace, name) = path.split_once('.').unwrap_or((path, ""));
        match name {
            _ if !NAMESPACES.contains(&namespace) => None,
            "" => Some(Value::External(path.into())),
            "Half" => Some(crate::view::ElementType::F16.into()),
            "BFloat16" => Some(crate::view::ElementType::BF16.into()),
            _ => None,
        }
    }

    fn parameter(
        &self,
        machine: &mut Machine,
        parameter: &Parameter,
        declared: Option<&Value>,
        value: &Value,
    ) -> Option<Value> {
        let is_tensor =
            matches!(declared?, Value::External(path) if matches!(&**path, "at.Tensor" | "torch.Tensor"));
        (is_tensor && matches!(value, Value::Unknown(_))).then(|| {
            Value::model(Tensor {
                name: parameter.name.clone(),
                span: parameter.span,
                answers: machine.new_table(),
            })
        })
    }
}

/// A tensor of which nothing is known, but which gives the same answer each time it is asked.
#[derive(Debug)]
struct Tensor {
    name: Name,
    span: Span,
    answers: TableId,
}

impl Model for Tensor {
    fn kind(&self) -> &'static str {
        "a torch tensor"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data(&self.name);
        into.span(self.span);
        into.table(self.answers);
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        Some(Ok(Native::find(METHODS, name)?.bound_to(this.clone())))
    }
}

const METHODS: &[Native] = &[
    Native::new("size", extent),
    Native::new("stride", extent),
    Native::new("numel", extent),
    Native::new("data_ptr", data),
    Native::new("const_data_ptr", data),
    Native::new("mutable_data_ptr", data),
];

fn extent(call: &mut Call) -> Outcome {
    let this = call.required(0, "tensor")?;
    let tensor: &Tensor = this.as_model().ok_or_else(|| Unknown::because("a tensor is missing"))?;
    let axis = call.given(1, "axis").map(|axis| axis.as_known()).transpose()?;
    let name =
        format!("{}.{}({})", tensor.name, call.name, axis.map(|axis| axis.to_string()).unwrap_or_default());
    let answer = call.machine.field(tensor.answers, &name).cloned().unwrap_or_else(|| {
        let input = Input::named(&name, IntType::I64).originating_at(tensor.span);
        input.limited_to(0, i64::MAX.into()).int().into()
    });
    call.machine.set_field(tensor.answers, name, answer.clone());
    Ok(answer)
}

fn data(call: &mut Call) -> Outcome {
    Ok(cpp::outside(AddressSpace::Generic, call.arguments.generics.first().and_then(Value::as_element))
        .into())
}
