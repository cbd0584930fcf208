//! `pytest`, whose parametrised tests are often the only place that shows a kernel's sizes.
//!
//! A test is run twice at most: with the first case of each decorator, and with the largest of each.

use super::numbers::magnitude;
use crate::eval::{Arguments, Call, Model, Native, Outcome, Unknown, Value};
use crate::ir::Name;

type Case = Vec<(Name, Value)>;

pub(super) const MODULE: &[Native] = &[
    Native::new("mark.parametrize", parametrize),
    Native::new("param", |call| Ok(Value::model(Values(call.arguments.positional.clone())))),
    Native::new("skip", super::standard::exit),
    Native::new("xfail", super::standard::exit),
];

/// What `pytest.param` is given.
#[derive(Debug)]
struct Values(Vec<Value>);

impl Model for Values {
    fn kind(&self) -> &'static str {
        "a case of a test"
    }
}

/// The decorator, and once it has been applied, the test.
#[derive(Debug)]
struct Parametrised {
    test: Option<Value>,
    first: Case,
    largest: Case,
}

fn parametrize(call: &mut Call) -> Outcome {
    let names = call.required(0, "argnames")?;
    let (names, is_bare): (Vec<Name>, _) = match &names {
        Value::Text(list) => {
            let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
            (names.map(Name::from).collect(), !list.contains(','))
        }
        _ => {
            let names = call.machine.items(&names)?;
            (names.iter().map(|name| name.as_text().cloned()).collect::<Result<_, _>>()?, false)
        }
    };
    if call.given(2, "indirect").is_some() {
        return Err(Unknown::because("fixtures are not followed"));
    }
    let mut cases = Vec::new();
    for case in call.machine.items(&call.required(1, "argvalues")?)? {
        cases.push(match case.as_model() {
            Some(Values(values)) => values.clone(),
            None if is_bare => vec![case],
            None => call.machine.items(&case)?,
        });
    }
    let named = |case: Option<&Vec<Value>>| {
        let case = case.ok_or_else(|| Unknown::because("a test has no cases"))?;
        Ok::<Case, Unknown>(names.iter().cloned().zip(case.iter().cloned()).collect())
    };
    let largest = cases.iter().max_by_key(|case| magnitude(case));
    Ok(Value::model(Parametrised { test: None, first: named(cases.first())?, largest: named(largest)? }))
}

impl Model for Parametrised {
    fn kind(&self) -> &'static str {
        "a parametrised test"
    }

    fn call(&self, _: &Value, call: &mut Call) -> Option<Outcome> {
        let Some(test) = &self.test else { return Some(Ok(self.decorate(call.given(0, "function")?))) };
        // A test may also be called like any function, as from a `main`.
        if call.span.start < call.span.end {
            return Some(Ok(call.machine.call(test, call.arguments.clone(), call.span)));
        }
        let differs = self.first.iter().zip(&self.largest).any(|((_, a), (_, b))| !a.is_same(b));
        for (at, case) in [&self.largest, &self.first].into_iter().enumerate() {
            if at == 0 || (differs && call.machine.has_steps_to_spare()) {
                let arguments = Arguments { keywords: case.clone(), ..Arguments::default() };
                call.machine.call_to_its_end(test, call.arguments.clone().followed_by(arguments), call.span);
            }
        }
        Some(Ok(Value::None))
    }
}

impl Parametrised {
    fn decorate(&self, test: Value) -> Value {
        let (mut first, mut largest) = (self.first.clone(), self.largest.clone());
        let test = match (test.as_model::<Parametrised>(), &test) {
            (Some(inner), _) => {
                first.extend(inner.first.clone());
                largest.extend(inner.largest.clone());
                inner.test.clone()
            }
            (None, Value::Class(_)) => return test,
            (None, _) => Some(test),
        };
        Value::model(Parametrised { test, first, largest })
    }
}
