//! `cute.compile`. The function is evaluated with the example arguments, and again when the compiled
//! function is called with sizes or scalars that the examples did not show.

use super::boundary::{cross_as_example, is_constant};
use super::dlpack::HostTensor;
use super::fake::dynamic;
use crate::eval::{Arguments, Call, Entry, Fingerprint, Machine, Model, Native, Outcome, Value};
use crate::ir::Name;
use crate::layout::{Layout, Mode, Tree};

use crate::library::torch::{Array, Axis};
use crate::num::Int;
use crate::source::Span;
use crate::view::{Pointer, Tensor};

pub(super) const TABLE: &[Native] = &[Native::new("compile", compile)];

#[derive(Debug)]
struct Compiled {
    function: Value,
    examples: Arguments,
    /// The parameters that a call gives, each with its position among all of them.
    parameters: Vec<(usize, Name)>,
}

fn compile(call: &mut Call) -> Outcome {
    let function = call.required(0, "func")?;
    let mut examples = call.arguments.clone();
    examples.shift();
    examples.keywords.retain(|(name, _)| !["options", "no_jit_engine"].contains(&&**name));
    let Some(parameters) = runtime_parameters(call.machine, &function, call.span) else {
        call.machine.need_constants([&function]);
        call.machine.call(&function, examples.clone(), call.span);
        return Ok(Value::model(Compiled { function, examples, parameters: Vec::new() }));
    };
    let entry =
        Entry { mode: crate::eval::Mode::Traced, convert: Some(cross_as_example), ..Entry::default() };
    call.machine.call(&function, examples.clone().entering(entry), call.span);
    Ok(Value::model(Compiled { function, examples, parameters }))
}

/// The parameters that are given at run time, if `function` is a jit function.
fn runtime_parameters(machine: &mut Machine, function: &Value, span: Span) -> Option<Vec<(usize, Name)>> {
    let mut callee = match function {
        Value::Object(object) => machine.defined_member(object, "__call__", span)?,
        _ => function.clone(),
    };
    let mut bound = 0;
    while let Value::Applied(applied) = callee {
        (callee, bound) = (applied.0.clone(), bound + applied.1.positional.len());
    }
    let Value::Function(closure) = callee else { return None };
    closure.intercept.filter(|_| closure.is_compiled)?;
    let mut names = Vec::new();
    for (at, parameter) in closure.function.parameters.iter().skip(bound).enumerate() {
        let declared =
            parameter.annotation.as_ref().map(|annotation| machine.evaluate_in(closure.scope, annotation));
        if !is_constant(parameter, declared.as_ref()) {
            names.push((at, parameter.name.clone()));
        }
    }
    Some(names)
}

impl Model for Compiled {
    fn kind(&self) -> &'static str {
        "a compiled function"
    }

    fn call(&self, _: &Value, call: &mut Call) -> Option<Outcome> {
        let mut arguments = self.examples.clone();
        let mut has_news = false;
        for (position, (at, name)) in self.parameters.iter().enumerate() {
            let by_name = arguments.keywords.iter_mut().find(|(own, _)| own == name).map(|(_, value)| value);
            if let Some(example) = arguments.positional.get_mut(*at).or(by_name)
                && let Some(given) = call.given(position, name)
                && let Some(actual) = with_values_of(call.machine, example, &given)
            {
                (*example, has_news) = (actual, true);
            }
        }
        if has_news {
            call.machine.call(&self.function, arguments, call.span);
        }
        Some(Ok(Value::None))
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.value(&self.function);
        into.arguments(&self.examples);
    }
}

fn array_of(value: &Value) -> Option<&Array> {
    value.as_model().or_else(|| value.as_model().map(HostTensor::array))
}

/// An argument of the example's type with the values of `given`, if those are known and other.
fn with_values_of(machine: &Machine, example: &Value, given: &Value) -> Option<Value> {
    if let (Value::Int(example), Value::Int(given)) = (example, given) {
        let value = given.known().filter(|&value| example.known() != Some(value))?;
        return Some(Int::fixed_as(value, example.ty()).into());
    }
    if let (Value::Tuple(examples), Value::Tuple(given)) = (example, given) {
        let actual: Vec<_> = examples
            .iter()
            .zip(given.iter())
            .map(|(example, given)| with_values_of(machine, example, given))
            .collect();
        let has_news = examples.len() == given.len() && actual.iter().any(Option::is_some);
        return has_news.then(|| {
            Value::tuple(
                actual
                    .into_iter()
                    .zip(examples.iter())
                    .map(|(actual, example)| actual.unwrap_or(example.clone())),
            )
        });
    }
    let tensor = example
        .as_tensor()
        .ok()
        .cloned()
        .or_else(|| example.as_model::<HostTensor>()?.compiled(machine).ok())?;
    let array = array_of(given)?;
    let modes: Vec<&Mode> = tensor.layout().modes().leaves().collect();
    (modes.len() == array.axes.len()).then_some(())?;
    let mut differs = false;
    let mut entry = |example: &Int, actual: &Int| match (actual.known(), &example.inputs()[..]) {
        (Some(value), [input]) if example.known() != Some(value) => {
            differs = true;
            let fits = example.ty().range().contains(value) && value % input.divisor() == 0;
            fits.then(|| {
                dynamic(
                    input.name(),
                    example.ty(),
                    input.divisor(),
                    Some(value),
                    input.origin().unwrap_or_default(),
                )
            })
        }
        _ => Some(example.clone()),
    };
    let mode = |(mode, axis): (&&Mode, &Axis)| {
        Some(Mode::new(entry(&mode.extent, &axis.extent)?, entry(&mode.stride.scale, &axis.stride)?))
    };
    let modes = modes.iter().zip(&array.axes).map(mode).collect::<Option<Vec<_>>>().filter(|_| differs)?;
    let promised = tensor.pointer()?;
    let pointer = Pointer::outside(promised.space, promised.element).aligned(promised.base_alignment);
    Some(Tensor::new(pointer, Layout::from_modes(Tree::flat(modes)).ok()?).into())
}
