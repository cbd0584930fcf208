//! The calls with which a function that nothing calls is evaluated, once its [survey](super::survey) is done.
//!
//! A parameter takes each value that the code names for it in turn, so `d in (64, 128)` and three types make
//! three calls, and not six. What the code leaves open, a library may fill with a symbol: see
//! [`Library::example`](super::Library::example).

use rustc_hash::FxHashMap;

use super::loops::MAX_UNROLLED;
use super::survey::{Named, Survey};
use super::{Machine, Unknown, Value};
use crate::ir::{self, ExprKind, Literal, Parameter, ParameterKind};
use crate::num::{Input, IntType};
use crate::source::Span;

/// The arguments of one call, by where their parameters are declared. The others stay unknown.
pub(super) type Example = FxHashMap<Span, Value>;

/// One of the calls, while its arguments are chosen.
pub(crate) struct Turn<'s> {
    pub(crate) survey: &'s Survey,
    number: usize,
    /// How many values each choice so far had.
    lengths: Vec<usize>,
}

impl Turn<'_> {
    /// This call's value among those that are `named`, or `None` for one that the code does not name.
    pub(crate) fn pick(&mut self, Named { values, are_all }: Named) -> Option<Value> {
        let length = values.len() + usize::from(!are_all || values.is_empty());
        self.lengths.push(length);
        values.into_iter().nth(self.number % length)
    }

    /// The same for an integer with these spellings. One that only decides branches stays open, which takes them all.
    pub(crate) fn pick_integer(&mut self, spellings: &[Unknown]) -> Option<Value> {
        let mut named = self.survey.named(spellings);
        named.values.retain(|value| matches!(value, Value::Int(_)));
        if named.are_all || named.values.len() > 1 { self.pick(named) } else { None }
    }
}

pub(super) fn is_optional(parameter: &Parameter) -> bool {
    matches!(&parameter.default, Some(ir::Expr { kind: ExprKind::Literal(Literal::None), .. }))
}

impl Machine<'_> {
    /// The calls of a function with these `parameters`, and how many other combinations of their values there are.
    /// There are none if nothing is gained over unknown arguments.
    pub(super) fn examples(&mut self, parameters: &[&Parameter], survey: &Survey) -> (Vec<Example>, usize) {
        let (mut examples, mut lengths) = (Vec::new(), vec![1]);
        while lengths.iter().any(|&length| length > examples.len()) && examples.len() < MAX_UNROLLED {
            let mut turn = Turn { survey, number: examples.len(), lengths: Vec::new() };
            examples.push(self.example(parameters, &mut turn));
            lengths = std::cmp::max_by_key(lengths, turn.lengths, |lengths| product(lengths));
        }
        let values = || examples.iter().flat_map(Example::values);
        if values().all(|value| matches!(value, Value::None))
            && (self.jobs.is_empty() || values().next().is_none())
        {
            return (Vec::new(), 0);
        }
        let left_out = product(&lengths).saturating_sub(examples.len());
        (examples, left_out)
    }

    fn example(&mut self, parameters: &[&Parameter], turn: &mut Turn) -> Example {
        let (mut example, mut has_symbols, mut integers) =
            (Example::default(), false, Vec::<&Parameter>::new());
        for parameter in parameters {
            let is_open = parameter.default.is_none() || is_optional(parameter);
            if !is_open
                || !matches!(parameter.kind, ParameterKind::Plain | ParameterKind::KeywordOnly)
                || self.is_stated(&parameter.name)
            {
                continue;
            }
            let input = Unknown::input(&parameter.name, parameter.span);
            let mut named = turn.survey.named(std::slice::from_ref(&input));
            named.values.retain(|value| !matches!(value, Value::None));
            let declared = parameter.annotation.as_ref().map(|annotation| self.evaluate(annotation));
            let is = |class: &str| matches!(&declared, Some(Value::Native(own)) if own.name == class);
            let absent = || Named { values: vec![Value::None], are_all: false };
            let value = if is_optional(parameter) && turn.pick(absent()).is_some() {
                Some(Value::None)
            } else if let Some(symbol) =
                self.ask(|library, machine| library.example(machine, parameter, turn))
            {
                has_symbols = true;
                Some(symbol)
            } else if is("bool") {
                turn.pick(Named { values: vec![false.into(), true.into()], are_all: true })
            } else if named.values.iter().all(|value| matches!(value, Value::Int(_))) {
                integers.extend(is("int").then_some(*parameter));
                turn.pick_integer(&[input])
            } else {
                turn.pick(named)
            };
            example.extend(value.map(|value| (parameter.span, value)));
        }
        // Beside symbolic sizes an integer is a symbol too, so that the function's checks can relate them.
        for parameter in integers.into_iter().filter(|_| has_symbols) {
            let symbol = Input::named(&parameter.name, IntType::Unbounded).originating_at(parameter.span);
            example
                .entry(parameter.span)
                .or_insert_with(|| symbol.limited_to(i32::MIN.into(), i32::MAX.into()).int().into());
        }
        example
    }
}

fn product(lengths: &[usize]) -> usize {
    lengths.iter().copied().fold(1, usize::saturating_mul)
}
