//! The calls with which a function that nothing calls is evaluated, once its [survey](super::survey) is done.
//!
//! A parameter takes each value that the code names for it in turn, so `d in (64, 128)` and three types make
//! three calls, and not six. Values that it names together, as in `d == 192 and dv == 128`, get a call of their
//! own. What the code leaves open, a library may fill with a symbol: see
//! [`Library::example`](super::Library::example).

use rustc_hash::FxHashMap;

use super::loops::MAX_UNROLLED;
use super::survey::{Case, Named, Survey};
use super::{Machine, Unknown, Value};
use crate::ir::{self, ExprKind, Literal, Parameter, ParameterKind};
use crate::num::{Input, Int, IntType};
use crate::source::Span;

/// The arguments of one call, by where their parameters are declared. The others stay unknown.
pub(super) type Example = FxHashMap<Span, Value>;

/// One of the calls, while its arguments are chosen.
pub(crate) struct Turn<'s> {
    pub(crate) survey: &'s Survey,
    number: usize,
    /// How many values each choice so far had.
    lengths: Vec<usize>,
    /// The values that are settled: those of its case, and those that its [earlier runs](super::retries) asked for.
    pub(super) given: Case,
    pub(super) constants: Vec<(Input, i128)>,
}

impl<'s> Turn<'s> {
    fn new(survey: &'s Survey, number: usize, given: Case) -> Self {
        Turn { survey, number, lengths: Vec::new(), given, constants: Vec::new() }
    }

    /// The value that is settled for an input with these spellings.
    pub(crate) fn given(&self, spellings: &[Unknown]) -> Option<Value> {
        self.given.first()?;
        let inputs =
            spellings.iter().cloned().chain(spellings.iter().flat_map(|it| self.survey.equal_to(it)));
        let mut paths = inputs.filter_map(|input| input.path().cloned());
        paths.find_map(|path| Some(self.given.iter().find(|(own, _)| *own == path)?.1.clone()))
    }

    /// `symbol`, or its value if compiled code needs one.
    pub(crate) fn symbol(&self, symbol: Input) -> Int {
        let is_it = |own: &Input| (own.origin(), own.name()) == (symbol.origin(), symbol.name());
        let constant = self.constants.iter().find(|(own, _)| is_it(own));
        constant.map_or_else(|| symbol.clone().into(), |(_, value)| Int::fixed(*value))
    }

    /// This call's value among those that are `named`, or `None` for one that the code does not name.
    pub(crate) fn pick(&mut self, Named { values, are_all }: Named) -> Option<Value> {
        let length = values.len() + usize::from(!are_all || values.is_empty());
        self.lengths.push(length);
        values.into_iter().nth(self.number % length)
    }

    /// The same for an integer with these spellings. One that only decides branches stays open, which takes them all.
    pub(crate) fn pick_integer(&mut self, spellings: &[Unknown]) -> Option<Value> {
        if let Some(given) = self.given(spellings) {
            return Some(given);
        }
        let mut named = self.survey.named_alone(spellings);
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
    pub(super) fn examples<'s>(
        &mut self,
        parameters: &[&Parameter],
        survey: &'s Survey,
    ) -> (Vec<(Turn<'s>, Example)>, usize) {
        let (mut examples, mut lengths) = (Vec::new(), vec![1]);
        while lengths.iter().any(|&length| length > examples.len()) && examples.len() < MAX_UNROLLED {
            let mut turn = Turn::new(survey, examples.len(), Case::new());
            let example = self.example(parameters, &mut turn);
            lengths = std::cmp::max_by_key(lengths, turn.lengths.clone(), |lengths| product(lengths));
            examples.push((turn, example));
        }
        for case in survey.cases().into_iter().take(MAX_UNROLLED) {
            let mut turn = Turn::new(survey, 0, case);
            let example = self.example(parameters, &mut turn);
            examples.push((turn, example));
        }
        let values = || examples.iter().flat_map(|(_, example)| example.values());
        if values().all(|value| matches!(value, Value::None))
            && (self.jobs.is_empty() || values().next().is_none())
        {
            return (Vec::new(), 0);
        }
        let left_out = product(&lengths).saturating_sub(examples.len());
        (examples, left_out)
    }

    pub(super) fn example(&mut self, parameters: &[&Parameter], turn: &mut Turn) -> Example {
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
            let value = if let Some(given) = turn.given(std::slice::from_ref(&input)) {
                Some(given)
            } else if is_optional(parameter) && turn.pick(absent()).is_some() {
                Some(Value::None)
            } else if let Some(symbol) =
                self.ask(|library, machine| library.example(machine, parameter, turn))
            {
                has_symbols = true;
                Some(symbol)
            } else if is("bool") {
                turn.pick(Named { values: vec![false.into(), true.into()], are_all: true })
            } else if is_optional(parameter) && declared.is_some() && named.values.is_empty() && !is("int") {
                // It says that it is no tensor, and an unknown would only hide what depends on it.
                Some(Value::None)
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
            example.entry(parameter.span).or_insert_with(|| {
                turn.symbol(symbol.limited_to(i32::MIN.into(), i32::MAX.into()).build()).into()
            });
        }
        example
    }
}

fn product(lengths: &[usize]) -> usize {
    lengths.iter().copied().fold(1, usize::saturating_mul)
}
