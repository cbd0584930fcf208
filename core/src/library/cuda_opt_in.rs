//! `cudaFuncSetAttribute`, with which a kernel opts in to more than 48 KiB of dynamic shared memory.

use crate::eval::{Call, Machine, Model, OptIn, Overloads, Place, Value};
use crate::ir::Name;
use crate::num::Int;
use crate::source::Span;

const GRANTS: &str = "shared memory grants";

#[derive(Debug)]
struct Grant {
    /// `None` if it may be any.
    kernel: Option<Kernel>,
    bytes: Option<Int>,
    span: Span,
}

impl Model for Grant {
    fn kind(&self) -> &'static str {
        "a grant of shared memory"
    }
}

#[derive(Debug)]
struct Kernel {
    name: Name,
    generics: Vec<Value>,
}

impl Kernel {
    fn of(machine: &Machine, value: &Value) -> Option<Kernel> {
        let value = value.as_model::<Place>().map_or(value.clone(), |place| place.read(machine));
        let (function, generics) = match &value {
            Value::Applied(applied) => (&applied.0, applied.1.generics.clone()),
            plain => (plain, Vec::new()),
        };
        Some(Kernel { name: function.as_model::<Overloads>()?.kernel_name()?.clone(), generics })
    }

    /// Each instantiation of a template opts in for itself.
    fn may_be(&self, other: &Kernel) -> bool {
        let differ = |pair: (&Value, &Value)| match pair {
            (Value::Int(a), Value::Int(b)) => a.known().zip(b.known()).is_some_and(|(a, b)| a != b),
            (Value::Element(a), Value::Element(b)) => a != b,
            _ => false,
        };
        self.name == other.name && !self.generics.iter().zip(&other.generics).any(differ)
    }
}

fn grants(machine: &Machine) -> Vec<Value> {
    if let Some(Value::Tuple(all)) = machine.noted(GRANTS) { all.to_vec() } else { Vec::new() }
}

fn grant(call: &mut Call, kernel: Option<Kernel>, bytes: Option<Int>) {
    let all =
        grants(call.machine).into_iter().chain([Value::model(Grant { kernel, bytes, span: call.span })]);
    call.machine.note(GRANTS, Value::tuple(all));
}

pub(super) fn set_attribute(call: &mut Call) {
    let is_other =
        |name: &str| name.starts_with("cudaFuncAttribute") && !name.ends_with("MaxDynamicSharedMemorySize");
    if !matches!(call.given(1, "attribute"), Some(Value::External(name)) if is_other(&name)) {
        let kernel = call.given(0, "kernel").and_then(|kernel| Kernel::of(call.machine, &kernel));
        grant(call, kernel, call.int(2, "value").ok());
    }
}

/// A function that is not read may opt in for any kernel that it is given.
pub(super) fn pass_to_unread(call: &mut Call) {
    let kernels: Vec<_> =
        call.arguments.values().filter_map(|value| Kernel::of(call.machine, value)).collect();
    for kernel in kernels {
        grant(call, Some(kernel), None);
    }
}

/// `None` unless all that the job has granted `kernel` is known.
pub(super) fn of_launch(machine: &Machine, kernel: &Value, bytes: Int) -> Option<OptIn> {
    let (kernel, mut allowed) = (Kernel::of(machine, kernel)?, Vec::new());
    for grant in grants(machine).iter().filter_map(Value::as_model::<Grant>) {
        if grant.kernel.as_ref()?.may_be(&kernel) {
            allowed.push((grant.bytes.clone()?, grant.span));
        }
    }
    Some(OptIn { kernel: kernel.name, bytes, allowed })
}
