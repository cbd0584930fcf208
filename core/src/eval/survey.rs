//! What a function that nothing calls says about its own parameters.
//!
//! It is first run with unknown arguments, and what it does with them is noted:
//!
//! ```python
//! def norm(x):
//!     rows, width = x.shape           # `x.shape` is read, and has 2 items
//!     assert width in (64, 128)       # `x.shape[1]` must be 64 or 128
//! ```
//!
//! From that, [`examples`](super::examples) makes the calls that are evaluated.

use rustc_hash::FxHashSet;

use super::facts::is_constant;
use super::{Machine, Truth, Unknown, Value};
use crate::ir::{ArgumentKind, Expr, ExprKind, Literal, Name, Operator, Target, UnaryOp};
use crate::num::BinOp;
use crate::source::Span;

/// An input or a part of one: see [`Unknown::path`].
type Path = (Span, Name);

#[derive(Default)]
pub(crate) struct Survey {
    read: FxHashSet<Path>,
    tests: Vec<Test>,
    /// What the code tests together, as in `d == 192 and dv == 128`, each with its first test.
    cases: Vec<(usize, Case)>,
    /// The properties that the code asks about and that an example has unless it is told not to.
    otherwise: Case,
    /// The inputs that are items of a tuple which another input is compared with, each with the tuple's length.
    items: FxHashSet<(Path, usize)>,
}

/// Constants that the code names together, each with its input.
pub(super) type Case = Vec<(Path, Value)>;

/// A comparison of an input with some values.
struct Test {
    span: Span,
    input: Path,
    /// Constants, or other inputs.
    values: Vec<Value>,
    /// Whether the code fails for any other value.
    is_required: bool,
    /// Whether it does so only for some calls.
    is_guarded: bool,
}

/// The constants that the code compares an input with.
#[derive(Default)]
pub(crate) struct Named {
    pub(crate) values: Vec<Value>,
    /// Whether the code accepts no others.
    pub(crate) are_all: bool,
}

impl Unknown {
    /// How many items it has.
    pub(crate) fn length(&self) -> Unknown {
        self.part(format_args!(".length"))
    }
}

impl Survey {
    pub(crate) fn is_read(&self, input: &Unknown) -> bool {
        input.path().is_some_and(|path| self.read.contains(path))
    }

    /// Whether `input` is among so many items that another input is compared with, as in `k.shape == (b, s, h, d)`.
    pub(crate) fn is_one_of(&self, input: &Unknown, length: usize) -> bool {
        input.path().is_some_and(|path| self.items.contains(&(path.clone(), length)))
    }

    /// `input`, and the inputs that the code requires to equal it.
    pub(crate) fn equal_to(&self, input: &Unknown) -> Vec<Unknown> {
        self.related_to(input, |test| test.is_required)
    }

    /// The same with all that it is compared with.
    pub(crate) fn compared_with(&self, input: &Unknown) -> Vec<Unknown> {
        let mut all = self.related_to(input, |_| true);
        // Each of them gets the same list.
        all.sort_by(|a, b| a.path().cmp(&b.path()));
        all
    }

    fn related_to(&self, input: &Unknown, counts: fn(&&Test) -> bool) -> Vec<Unknown> {
        let (mut found, mut seen) = (vec![input.clone()], 0);
        while let Some(next) = found.get(seen).cloned() {
            for value in self.tests_of(&next).filter(counts).flat_map(|test| &test.values) {
                if let Value::Unknown(other) = value
                    && !found.iter().any(|own| own.is_same(other))
                {
                    found.push(other.clone());
                }
            }
            seen += 1;
        }
        found
    }

    /// What the code names for a value that it spells in these ways.
    pub(crate) fn named(&self, spellings: &[Unknown]) -> Named {
        self.named_by(spellings, |_| true)
    }

    /// The same without the values that go with others in a [case](Self::cases).
    pub(super) fn named_alone(&self, spellings: &[Unknown]) -> Named {
        let mut inputs = spellings.iter().flat_map(|input| self.equal_to(input));
        let is_cased = |path: &Path| self.cases.iter().flat_map(|(_, case)| case).any(|(own, _)| own == path);
        let has_cases = inputs.any(|input| input.path().is_some_and(is_cased));
        let mut named = self.named_by(spellings, |test| !has_cases || test.values.len() > 1);
        // A batch that has to be 1 for packed sequences may be anything for others.
        let is_open = |test: &&Test| !test.is_guarded;
        named.are_all &= named.values.len() > 1 || self.named_by(spellings, is_open).are_all;
        named
    }

    fn named_by(&self, spellings: &[Unknown], counts: impl Fn(&&Test) -> bool) -> Named {
        let inputs: Vec<Unknown> = spellings.iter().flat_map(|input| self.equal_to(input)).collect();
        let tests = inputs.iter().flat_map(|input| self.tests_of(input)).filter(counts);
        let (required, others): (Vec<&Test>, Vec<&Test>) =
            tests.filter(|test| test.values.iter().all(is_constant)).partition(|test| test.is_required);
        let mut values: Vec<Value> = Vec::new();
        for value in
            if required.is_empty() { &others } else { &required }.iter().flat_map(|test| &test.values)
        {
            if !values.iter().any(|own| own.is_same(value)) {
                values.push(value.clone());
            }
        }
        // Requirements that no value meets together lie in different branches.
        let meets_all =
            |value: &Value| required.iter().all(|test| test.values.iter().any(|own| own.is_same(value)));
        if values.iter().any(meets_all) {
            values.retain(meets_all);
        }
        Named { values, are_all: !required.is_empty() }
    }

    /// Each once.
    pub(super) fn cases(&self) -> Vec<Case> {
        let mut cases: Vec<Case> = Vec::new();
        for (_, case) in &self.cases {
            let is_same = |other: &Case| {
                other.len() == case.len()
                    && other.iter().zip(case).all(|(a, b)| a.0 == b.0 && a.1.is_same(&b.1))
            };
            cases.extend((!cases.iter().any(is_same)).then(|| case.clone()));
        }
        cases.extend((!self.otherwise.is_empty()).then(|| self.otherwise.clone()));
        cases
    }

    /// What the check at `span` asks for.
    pub(super) fn demands(&self, span: Span) -> Case {
        let tests = self.tests.iter().filter(|test| test.is_required && span.contains(test.span));
        let demand =
            |test: &Test| Some((test.input.clone(), test.values.iter().find(|it| is_constant(it))?.clone()));
        tests.filter_map(demand).collect()
    }

    /// The tests from `start` on are made together.
    fn group(&mut self, start: usize) {
        let mut case = Case::new();
        for test in &self.tests[start..] {
            if let [value @ Value::Int(_)] = &test.values[..]
                && is_constant(value)
                && case.iter().all(|(input, _)| *input != test.input)
            {
                case.push((test.input.clone(), value.clone()));
            }
        }
        if case.len() > 1 {
            self.cases.retain(|(first, _)| *first < start);
            self.cases.push((start, case));
        }
    }

    fn tests_of(&self, input: &Unknown) -> impl Iterator<Item = &Test> {
        self.tests.iter().filter(|test| Some(&test.input) == input.path())
    }

    fn add(&mut self, input: &Unknown, values: Vec<Value>, is_required: bool, span: Span) {
        if let Some(input) = input.path().filter(|_| !values.is_empty()) {
            self.tests.push(Test { span, input: input.clone(), values, is_required, is_guarded: false });
        }
    }

    fn add_equality(&mut self, left: &Value, right: &Value, span: Span) {
        match (left, right) {
            (Value::Tuple(left), Value::Tuple(right)) => {
                left.iter().zip(right.iter()).for_each(|(left, right)| self.add_equality(left, right, span));
            }
            (Value::Unknown(input), Value::Tuple(items)) => {
                self.add(&input.length(), vec![Value::int(items.len())], false, span);
                for (at, item) in items.iter().enumerate() {
                    let part = Value::Unknown(input.part(format_args!("[{at} of {}]", items.len())));
                    if let Value::Unknown(item) = item {
                        self.items.extend(item.path().map(|path| (path.clone(), items.len())));
                    }
                    self.add_equality(&part, item, span);
                    self.add_equality(item, &part, span);
                }
            }
            (Value::Unknown(input), _) => self.add(input, vec![right.clone()], false, span),
            _ => {}
        }
    }

    /// The code fails unless `condition` is as `holds` says.
    fn require(&mut self, condition: &Expr, holds: bool) {
        match (&condition.kind, holds) {
            (ExprKind::Unary(UnaryOp::Not, inner), _) => self.require(inner, !holds),
            (ExprKind::And(left, right), true) | (ExprKind::Or(left, right), false) => {
                self.require(left, holds);
                self.require(right, holds);
            }
            // An input that is absent is not looked at.
            (ExprKind::Or(left, right), true) if is_test_of_absence(left) && !is_test_of_absence(right) => {
                self.require(right, true)
            }
            (ExprKind::Or(left, right), true) | (ExprKind::And(left, right), false) => {
                let (ours, theirs) = (self.required(left, holds), self.required(right, holds));
                for mut test in ours {
                    if let Some(other) = theirs.iter().find(|other| other.input == test.input) {
                        test.values.extend(other.values.iter().cloned());
                        self.tests.push(test);
                    }
                }
            }
            (ExprKind::Binary(Operator::Basic(BinOp::Eq) | Operator::In | Operator::Is, ..), true)
            | (ExprKind::Binary(Operator::NotEqual, ..), false) => {
                let made: Vec<Test> = self
                    .tests
                    .iter()
                    .filter(|test| test.span == condition.span && !test.is_required)
                    .map(|test| Test {
                        input: test.input.clone(),
                        values: test.values.clone(),
                        is_required: true,
                        ..*test
                    })
                    .collect();
                self.tests.extend(made);
            }
            _ => {}
        }
    }

    /// What `require` would add.
    fn required(&mut self, condition: &Expr, holds: bool) -> Vec<Test> {
        let before = self.tests.len();
        self.require(condition, holds);
        self.tests.split_off(before)
    }
}

fn is_test_of_absence(condition: &Expr) -> bool {
    matches!(&condition.kind, ExprKind::Binary(Operator::Is, _, none) if matches!(none.kind, ExprKind::Literal(Literal::None)))
}

impl Machine<'_> {
    /// Whether this run is only to learn about the parameters of a function that nothing calls.
    pub(crate) fn is_surveying(&self) -> bool {
        self.survey.is_some()
    }

    /// The part of `input` that `step` leads to, which the code reads.
    pub(crate) fn read_part(&mut self, input: &Unknown, step: std::fmt::Arguments) -> Unknown {
        let part = input.part(step);
        if let (Some(survey), Some(path)) = (&mut self.survey, part.path()) {
            survey.read.insert(path.clone());
        }
        part
    }

    /// Asks for one more call, in which `property` and all others like it are false.
    pub(crate) fn survey_also_without(&mut self, property: &Unknown) {
        if let (Some(survey), Some(path)) = (&mut self.survey, property.path())
            && survey.otherwise.iter().all(|(own, _)| own != path)
        {
            survey.otherwise.push((path.clone(), false.into()));
        }
    }

    /// The code fails unless `input` is one of `values`.
    pub(super) fn survey_choice(&mut self, input: &Unknown, values: impl IntoIterator<Item = Value>) {
        if let Some(survey) = &mut self.survey {
            survey.add(input, values.into_iter().collect(), true, Span::default());
        }
    }

    pub(super) fn survey_comparison(&mut self, op: Operator, left: &Value, right: &Value, span: Span) {
        let choices = match (op, right) {
            (Operator::In, Value::Tuple(_) | Value::List(_) | Value::Dict(_)) if self.is_surveying() => {
                self.items(right).unwrap_or_default()
            }
            _ => Vec::new(),
        };
        let Some(survey) = &mut self.survey else { return };
        match (op, left) {
            (Operator::Basic(BinOp::Eq) | Operator::NotEqual | Operator::Is, _) => {
                survey.add_equality(left, right, span);
                survey.add_equality(right, left, span);
            }
            (Operator::In, Value::Tuple(_)) => {
                for choice in &choices {
                    let start = survey.tests.len();
                    survey.add_equality(left, choice, Span::default());
                    survey.group(start);
                }
            }
            (Operator::In, Value::Unknown(input)) => survey.add(input, choices, false, span),
            _ => {}
        }
    }

    /// What code does with an optional input, or with one of two, says something of the first.
    pub(super) fn survey_either(&self, a: &Value, b: &Value) -> Option<Value> {
        let is_input = |value: &&Value| matches!(value, Value::Unknown(it) if it.path().is_some());
        let are_inputs = [a, b].iter().all(|it| is_input(it) || matches!(it, Value::None));
        [a, b].into_iter().find(is_input).filter(|_| are_inputs).cloned()
    }

    /// Evaluates `a and b` with `run`.
    pub(super) fn survey_together(&mut self, run: impl FnOnce(&mut Self) -> Value) -> Value {
        let start = self.survey.as_ref().map_or(0, |survey| survey.tests.len());
        let value = run(self);
        self.survey.iter_mut().for_each(|survey| survey.group(start));
        value
    }

    /// The code fails unless `condition`, which has this `value`, is as `holds` says.
    pub(super) fn survey_requirement(&mut self, condition: &Expr, value: &Value, holds: bool) {
        if matches!(self.truth(value), Truth::Known(is) if is != holds) {
            self.note_refusal(condition.span);
        }
        if let (Some(survey), Value::Unknown(_)) = (&mut self.survey, value) {
            let is_guarded = self.guards.iter().any(|guard| guard.condition().is_none());
            let tests = survey.required(condition, holds);
            survey.tests.extend(tests.into_iter().map(|test| Test { is_guarded, ..test }));
        }
    }

    /// The value of `*k.shape, d` where it is unpacked, which shows how many items are spread.
    pub(super) fn survey_spread(&mut self, target: &Target, value: &Expr) -> Option<Value> {
        let (true, Target::Unpack(targets), ExprKind::Tuple(written)) =
            (self.is_surveying(), target, &value.kind)
        else {
            return None;
        };
        let spreads = written.iter().filter(|item| matches!(item.kind, ArgumentKind::Spread)).count();
        if spreads != 1 || targets.iter().any(|target| matches!(target, Target::Rest(_))) {
            return None;
        }
        let (length, mut items) = ((targets.len() + 1).checked_sub(written.len())?, Vec::new());
        for item in written {
            match (&item.kind, self.evaluate(&item.value)) {
                (ArgumentKind::Spread, Value::Unknown(input)) => {
                    self.survey_choice(&input.length(), [Value::int(length)]);
                    items.extend((0..length).map(|at| input.part(format_args!("[{at}]")).into()));
                }
                (ArgumentKind::Spread, known) => items.extend(self.items(&known).ok()?),
                (_, value) => items.push(value),
            }
        }
        Some(Value::tuple(items))
    }
}
