//! `cute.compile`. The function is evaluated with the example arguments, and again when the compiled
//! function is called with sizes or scalars that the examples did not show.

use std::cell::Cell;

use super::boundary::Boundary;
use super::dlpack::HostTensor;
use super::fake::dynamic;
use crate::eval::{Arguments, Call, Model, Native, Outcome, Value};
use crate::ir::Name;
use crate::layout::{Layout, Mode, Tree};
use crate::library::python::magnitude;
use crate::library::torch::{Array, Axis};
use crate::num::Int;
use crate::view::{Pointer, Tensor};

/// A loop of calls, as in a benchmark, shows little that is new. After the first few, only one with
/// larger sizes than any before it is followed.
const FIRST_CALLS: u8 = 2;
const MAX_CALLS: u8 = 16;

pub(super) const TABLE: &[Native] = &[Native::new("compile", compile)];

#[derive(Debug)]
struct Compiled {
    function: Value,
    examples: Arguments,
    /// The parameters that a call gives, each with its position among all of them.
    parameters: Vec<(usize, Name)>,
    calls: Cell<u8>,
    largest: Cell<i128>,
}

fn compile(call: &mut Call) -> Outcome {
    let function = call.required(0, "func")?;
    let mut examples = call.arguments.clone();
    examples.shift();
    examples.keywords.retain(|(name, _)| !["options", "no_jit_engine"].contains(&&**name));
    call.machine.state::<Boundary>().takes_examples = true;
    call.machine.call(&function, examples.clone(), call.span);
    let boundary = call.machine.state::<Boundary>();
    boundary.takes_examples = false;
    let bound = match &function {
        Value::Object(_) => 1,
        Value::Applied(applied) => applied.1.positional.len(),
        _ => 0,
    };
    let names = std::mem::take(&mut boundary.runtime_names).into_iter().skip(bound).enumerate();
    let parameters = names.filter_map(|(at, name)| Some((at, name?))).collect();
    Ok(Value::model(Compiled { function, examples, parameters, calls: Cell::new(0), largest: Cell::new(0) }))
}

impl Model for Compiled {
    fn kind(&self) -> &'static str {
        "a compiled function"
    }

    fn call(&self, _: &Value, call: &mut Call) -> Option<Outcome> {
        let mut arguments = self.examples.clone();
        let mut sizes = Vec::new();
        for (position, (at, name)) in self.parameters.iter().enumerate() {
            let by_name = arguments.keywords.iter_mut().find(|(own, _)| own == name).map(|(_, value)| value);
            if let Some(example) = arguments.positional.get_mut(*at).or(by_name)
                && let Some(given) = call.given(position, name)
                && let Some(actual) = with_values_of(example, &given)
            {
                sizes.push(array_of(&given).map_or(given.clone(), Array::shape));
                *example = actual;
            }
        }
        let (calls, size) = (self.calls.get(), magnitude(&sizes));
        if !sizes.is_empty() && (calls < FIRST_CALLS || (calls < MAX_CALLS && size > self.largest.get())) {
            self.largest.set(size.max(self.largest.get()));
            self.calls.set(calls + 1);
            call.machine.call(&self.function, arguments, call.span);
        }
        Some(Ok(Value::None))
    }
}

fn array_of(value: &Value) -> Option<&Array> {
    value.as_model().or_else(|| value.as_model().map(HostTensor::array))
}

/// An argument of the example's type with the values of `given`, if those are known and other.
fn with_values_of(example: &Value, given: &Value) -> Option<Value> {
    if let (Value::Int(example), Value::Int(given)) = (example, given) {
        let value = given.known().filter(|&value| example.known() != Some(value))?;
        return Some(Int::fixed_as(value, example.ty()).into());
    }
    if let (Value::Tuple(examples), Value::Tuple(given)) = (example, given) {
        let actual: Vec<_> = examples
            .iter()
            .zip(given.iter())
            .map(|(example, given)| with_values_of(example, given))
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
    let tensor =
        example.as_tensor().ok().cloned().or_else(|| example.as_model::<HostTensor>()?.compiled().ok())?;
    let array = array_of(given)?;
    let modes: Vec<&Mode> = tensor.layout().modes().leaves().collect();
    (modes.len() == array.axes.len()).then_some(())?;
    let mut differs = false;
    let mut entry = |example: &Int, actual: &Int| match (actual.known(), &example.inputs()[..]) {
        (Some(value), [input]) if example.known() != Some(value) => {
            differs = true;
            let fits = example.ty().range().contains(value) && value % input.divisor() == 0;
            fits.then(|| dynamic(input.name(), example.ty(), input.divisor(), Some(value)))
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
