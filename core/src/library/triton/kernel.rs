//! `@triton.jit`, and the decorators that choose some of a kernel's arguments.

use std::sync::Arc;

use super::arguments::size;
use super::launch;
use crate::eval::{Call, Class, Closure, Fingerprint, Machine, Model, Native, Outcome, Value};
use crate::ir::Name;
use crate::library::python::{Namespace, inherits};
use crate::source::Span;

pub(super) const TABLE: &[Native] = &[
    JIT,
    Native::new("autotune", |call| {
        let pruning = call.optional(2, "prune_configs_by").unwrap_or(Value::None);
        Ok(Value::model(Stage::Autotune { configs: call.required(0, "configs")?, pruning }))
    }),
    Native::new("heuristics", |call| Ok(Value::model(Stage::Heuristics(call.required(0, "values")?)))),
    Native::new("Config", |call| {
        let option = |position, name: &str, usual: i32| {
            (name.into(), call.given(position, name).unwrap_or(Value::int(usual)))
        };
        let fields = [
            ("kwargs".into(), call.required(0, "kwargs")?),
            option(1, "num_warps", 4),
            option(2, "num_stages", 3),
        ];
        Ok(Namespace::of(call.machine, fields))
    }),
    Native::new("constexpr_function", |call| match call.required(0, "fn")? {
        Value::Function(closure) => Ok(closure.intercepted_by(AS_PYTHON)),
        other => Ok(other),
    }),
    Native::new("cdiv", |call| {
        let [x, y] = [call.required(0, "x")?, call.required(1, "y")?];
        Ok(size(call.machine, &x)?.ceil_div(size(call.machine, &y)?).into())
    }),
    Native::new("next_power_of_2", |call| {
        let n = call.required(0, "n")?;
        Ok(size(call.machine, &n)?.next_power_of_two().into())
    }),
];

/// Python runs it, also when a kernel calls it.
const AS_PYTHON: Native = Native::new("constexpr_function", |call| {
    let (function, span) = (call.arguments.shift().unwrap_or(Value::None), call.span);
    let arguments = std::mem::take(&mut call.arguments);
    Ok(call.machine.without_compiler(|machine| machine.call(&function, arguments, span)))
});

const JIT: Native = Native::new("jit", |call| {
    let Some(Value::Function(closure)) = call.given(0, "fn") else {
        let options = std::mem::take(&mut call.arguments);
        return Ok(match options.positional.is_empty() {
            true => Value::Applied(Arc::new((JIT.into(), options))),
            false => options.positional[0].clone(),
        });
    };
    let listed = call.optional(usize::MAX, "do_not_specialize").map(|list| call.machine.items(&list));
    let parameter = |item: &Value| match item {
        Value::Text(name) => Some(name.clone()),
        _ => {
            Some(closure.function.parameters.get(usize::try_from(item.as_known().ok()?).ok()?)?.name.clone())
        }
    };
    let unspecialized = listed.iter().flatten().flatten().filter_map(parameter).collect();
    Ok(Value::model(Kernel { closure, stages: Vec::new(), unspecialized }))
});

/// A `@triton.jit` function: a kernel if it is launched, and a helper if a kernel calls it.
#[derive(Clone, Debug)]
pub(super) struct Kernel {
    pub(super) closure: Arc<Closure>,
    /// Outermost first, which is the order in which they add their arguments.
    pub(super) stages: Vec<Stage>,
    /// The parameters for which the integer 1 stays a run-time value.
    pub(super) unspecialized: Vec<Name>,
}

/// A decorator that adds arguments to each launch.
#[derive(Clone, Debug)]
pub(super) enum Stage {
    Autotune { configs: Value, pruning: Value },
    Heuristics(Value),
}

impl Kernel {
    fn under(&self, stage: Stage) -> Value {
        let stages = [stage].into_iter().chain(self.stages.iter().cloned()).collect();
        Value::model(Kernel { stages, ..self.clone() })
    }
}

impl Model for Stage {
    fn kind(&self) -> &'static str {
        "a decorator"
    }

    fn call(&self, _: &Value, call: &mut Call) -> Option<Outcome> {
        let decorated = call.given(0, "fn")?;
        Some(Ok(decorated
            .as_model::<Kernel>()
            .map_or(decorated.clone(), |kernel| kernel.under(self.clone()))))
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        match self {
            Stage::Autotune { configs, pruning } => into.values([configs, pruning]),
            Stage::Heuristics(values) => into.values([values]),
        }
    }
}

impl Model for Kernel {
    fn kind(&self) -> &'static str {
        "a Triton function"
    }

    fn attribute(&self, this: &Value, machine: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        let function = &self.closure.function;
        Some(Ok(match name {
            "__name__" => Value::Text(function.name.clone()),
            "arg_names" => {
                machine.new_list(function.parameters.iter().map(|own| Value::Text(own.name.clone())))
            }
            "fn" if !self.stages.is_empty() => {
                Value::model(Kernel { stages: self.stages[1..].to_vec(), ..self.clone() })
            }
            "run" => Value::from(launch::RUN).bound_to(this.clone()),
            _ => return None,
        }))
    }

    fn call(&self, _: &Value, call: &mut Call) -> Option<Outcome> {
        let arguments = std::mem::take(&mut call.arguments);
        if call.machine.compiler().is_some() {
            return Some(Ok(call.machine.call(&Value::Function(self.closure.clone()), arguments, call.span)));
        }
        // The host cannot call it without a grid, so this is the call that stands in where nothing launches it.
        if call.span.start == call.span.end {
            launch::launch(call.machine, self, None, arguments, call.span);
        }
        Some(Ok(Value::None))
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.closure(&self.closure);
        into.data(&self.unspecialized);
        self.stages.iter().for_each(|stage| stage.fingerprint(into));
    }
}

/// Libraries derive from `Autotuner` to keep its choices on disk. It still takes the kernel and then the configurations.
/// Any other `KernelInterface` around a kernel only launches it sooner.
pub(super) fn wrapped_by(class: &Class, call: &mut Call) -> Option<Outcome> {
    if inherits(class, &["KernelInterface"]) {
        return call.given(0, "fn").filter(|it| it.as_model::<Kernel>().is_some()).map(Ok);
    }
    let decorated = call.given(0, "fn").filter(|_| inherits(class, &["Autotuner"]))?;
    let pruning = call.optional(usize::MAX, "prune_configs_by").unwrap_or(Value::None);
    let configs =
        call.given(2, "configs").unwrap_or_else(|| Value::unknown("the configurations are not known"));
    Some(Ok(decorated.as_model::<Kernel>()?.under(Stage::Autotune { configs, pruning })))
}
