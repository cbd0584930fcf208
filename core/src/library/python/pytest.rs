//! `pytest`, whose parametrised tests are often the only place that shows a kernel's sizes.
//!
//! Each case of a test is a job. Several decorators multiply, so first come enough cases to give every value of
//! every decorator a turn, and then the other combinations if they are few.

use indexmap::IndexSet;

use crate::eval::{Arguments, Call, Entry, Fingerprint, Model, Native, Outcome, Unknown, Value};
use crate::ir::Name;

type Case = Vec<(Name, Value)>;

const MAX_COMBINATIONS: usize = 64;

pub(super) const MODULE: &[Native] = &[
    Native::new("mark.parametrize", parametrize),
    // Only a test for another GPU is skipped. One that waits for an option still shows sizes.
    Native::new("mark.skipif", |call| {
        let is_skipped =
            call.machine.has_asked_device() && super::flag(call, 0, "condition", false).unwrap_or(false);
        if is_skipped && call.machine.is_part_of("pytestmark", call.span) {
            call.machine.forget_uncalled();
        }
        Ok(Native::new("skipif", if is_skipped { skipped } else { super::first_argument }).into())
    }),
    Native::new("param", |call| Ok(Value::model(Values(call.arguments.positional.clone())))),
    Native::new("skip", super::standard::exit),
    Native::new("xfail", super::standard::exit),
    Native::new("raises", |_| Ok(Value::model(ExpectedFailure))),
];

fn skipped(call: &mut Call) -> Outcome {
    Ok(match call.required(0, "test")? {
        class @ Value::Class(_) => class,
        _ => Native::new("skipped", super::nothing).into(),
    })
}

/// What `pytest.raises` gives. The code under it is wrong on purpose, and is not run.
#[derive(Debug)]
pub(in crate::library) struct ExpectedFailure;

impl Model for ExpectedFailure {
    fn kind(&self) -> &'static str {
        "an expected failure"
    }
}

/// What `pytest.param` is given.
#[derive(Debug)]
struct Values(Vec<Value>);

impl Model for Values {
    fn kind(&self) -> &'static str {
        "a case of a test"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.values(&self.0);
    }
}

/// The decorator, and once it has been applied, the test.
#[derive(Debug)]
struct Parametrised {
    test: Option<Value>,
    /// The cases of each decorator.
    cases: Vec<Vec<Case>>,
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
    if cases.is_empty() {
        return Err(Unknown::because("a test has no cases"));
    }
    let named = |case: Vec<Value>| names.iter().cloned().zip(case).collect();
    Ok(Value::model(Parametrised { test: None, cases: vec![cases.into_iter().map(named).collect()] }))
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
        let all = self.cases.iter().map(Vec::len).fold(1, usize::saturating_mul);
        let choices = self.choices(all);
        if let (Value::Function(test), left_out @ 1..) = (test, all - choices.len()) {
            call.machine.leave_out(test.function.name.clone(), left_out);
        }
        for choice in choices {
            let keywords = self.cases.iter().zip(choice).flat_map(|(cases, at)| cases[at].clone()).collect();
            let case = Arguments { keywords, ..Arguments::default() }.entering(Entry::default());
            call.machine.call(test, case, call.span);
        }
        Some(Ok(Value::None))
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.values(&self.test);
        for cases in &self.cases {
            into.data(cases.len());
            for (name, value) in cases.iter().flatten() {
                into.data(name);
                into.value(value);
            }
        }
    }
}

impl Parametrised {
    /// The combinations to run of `all` that there are, each as the position of a case in every decorator.
    fn choices(&self, all: usize) -> IndexSet<Vec<usize>> {
        let lengths = || self.cases.iter().map(Vec::len);
        let covering =
            (0..lengths().max().unwrap_or(0)).map(|turn| lengths().map(|length| turn % length).collect());
        let nth = |mut rest: usize| {
            let digit = |length| {
                let digit = rest % length;
                rest /= length;
                digit
            };
            lengths().map(digit).collect()
        };
        covering.chain((0..if all <= MAX_COMBINATIONS { all } else { 0 }).map(nth)).collect()
    }

    fn decorate(&self, test: Value) -> Value {
        let mut cases = self.cases.clone();
        let test = match (test.as_model::<Parametrised>(), &test) {
            (Some(inner), _) => {
                cases.extend(inner.cases.clone());
                inner.test.clone()
            }
            (None, Value::Class(_)) => return test,
            (None, _) => Some(test),
        };
        Value::model(Parametrised { test, cases })
    }
}
