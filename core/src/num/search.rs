//! Finding the first values of the inputs for which some conditions hold.
//!
//! The search halves the inputs' ranges and drops every box on which interval arithmetic rules a
//! condition out. For monotone conditions that takes one step per bit, whatever the ranges' size.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rustc_hash::FxHashMap;

use super::arithmetic::select_range;
use super::search_cache::{self, Outcome};
use super::{Assignment, BinOp, Input, Int, Interval, Op};

/// Interval operations that one search may spend.
const BUDGET: usize = 120_000;
/// A search that has looked at this many boxes is worth looking up.
const LONG_SEARCH: usize = 8;

#[derive(Clone, Debug)]
pub(crate) enum Search {
    /// Every condition holds here, and at no earlier assignment in the order of `InputKind`.
    Found(Assignment),
    Impossible,
    /// The budget ran out.
    Undecided,
}

impl Search {
    pub(crate) fn found(self) -> Option<Assignment> {
        if let Search::Found(at) = self { Some(at) } else { None }
    }
}

/// Whether inputs keep the values that the code gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sizes {
    AsInCode,
    Any,
}

/// The first assignment under which every condition is non-zero, read exactly.
///
/// Inputs whose range the code does not show are tried from 0 upwards only: they are sizes and
/// indices, and a witness with a negative one would be noise.
pub(crate) fn find(conditions: &[Int], sizes: Sizes) -> Search {
    find_under(&[], conditions, sizes)
}

/// [`find`] for `goals` on a path where `guards` hold. A guard about other things, such as `mode < 0`,
/// only has to be possible, so its inputs may be negative too.
pub(crate) fn find_under(guards: &[Int], goals: &[Int], sizes: Sizes) -> Search {
    find_within(guards, goals, sizes, BUDGET)
}

/// [`find_under`] with a tenth of the effort, for a witness that would only make a hint.
pub(crate) fn find_quickly(guards: &[Int], goals: &[Int], sizes: Sizes) -> Search {
    find_within(guards, goals, sizes, BUDGET / 10)
}

/// [`find`] where these inputs lie in these ranges, whatever values the code gives them. It makes the earlier
/// ones small first.
pub(crate) fn find_among(conditions: &[Int], ranges: &[(Input, Interval)]) -> Search {
    let mut conditions: Vec<Int> = conditions.iter().flat_map(Int::conjuncts).collect();
    let mut given: Vec<Input> = ranges.iter().map(|(input, _)| input.clone()).collect();
    // What is checked of one size holds for another that has to equal it.
    for (a, b) in conditions.iter().filter_map(equal_inputs) {
        if given.contains(a) || given.contains(b) {
            given.extend([a.clone(), b.clone()]);
        }
    }
    conditions.retain(|it| {
        it.truth() == Some(false) || it.inputs_with_bounds().iter().any(|input| given.contains(input))
    });
    search(&conditions, ranges, Sizes::AsInCode, 0, BUDGET)
}

fn equal_inputs(condition: &Int) -> Option<(&Input, &Input)> {
    let Some(Op::Binary(BinOp::Eq, a, b)) = condition.op() else { return None };
    a.without_casts().as_input().zip(b.without_casts().as_input())
}

/// Conditions that share no input with any others.
#[derive(Default)]
struct Group {
    conditions: Vec<Int>,
    inputs: Vec<Input>,
    has_goal: bool,
}

/// Each group is searched alone, so that its failures are not repeated for every value of another's inputs.
fn find_within(guards: &[Int], goals: &[Int], sizes: Sizes, budget: usize) -> Search {
    let mut groups: Vec<Group> = Vec::new();
    for (conditions, has_goal) in [(guards, false), (goals, true)] {
        for condition in conditions.iter().flat_map(Int::conjuncts) {
            let mut group =
                Group { inputs: condition.inputs_with_bounds(), conditions: vec![condition], has_goal };
            let own = group.inputs.clone();
            for other in groups.extract_if(.., |other| other.inputs.iter().any(|input| own.contains(input))) {
                group.inputs.extend(other.inputs.into_iter().filter(|input| !own.contains(input)));
                group.conditions.splice(..0, other.conditions);
                group.has_goal |= other.has_goal;
            }
            groups.push(group);
        }
    }
    let (mut values, mut is_decided) = (Vec::new(), true);
    for group in groups.iter().rev() {
        let outcome = match search(&group.conditions, &[], sizes, 0, budget) {
            Search::Impossible if !group.has_goal => search(&group.conditions, &[], sizes, i128::MIN, budget),
            outcome => outcome,
        };
        match outcome {
            Search::Found(at) => values.extend(at.iter().map(|(input, value)| (input.clone(), value))),
            Search::Impossible => return Search::Impossible,
            Search::Undecided => is_decided = false,
        }
    }
    values.sort_by_key(|(input, _)| (input.kind(), input.id()));
    let at = values.iter().fold(Assignment::default(), |at, (input, value)| at.with(input, *value));
    if is_decided { Search::Found(at) } else { Search::Undecided }
}

/// Inputs whose range the code does not show are tried from `least` upwards.
fn search(
    conditions: &[Int],
    ranges: &[(Input, Interval)],
    sizes: Sizes,
    least: i128,
    budget: usize,
) -> Search {
    let mut tape = Tape::default();
    let asked: Vec<usize> = conditions.iter().map(|condition| tape.require(condition)).collect();
    let mut order: Vec<usize> = (0..tape.inputs.len()).collect();
    let given = |input: &Input| ranges.iter().position(|(own, _)| own == input);
    let rank = |input: &Input| (given(input).unwrap_or(usize::MAX), input.kind(), input.id());
    order.sort_by_cached_key(|&at| rank(&tape.inputs[at]));
    let range = |input| given(input).map_or_else(|| values_to_try(input, sizes, least), |at| ranges[at].1);
    let Some(start) =
        tape.inputs.iter().map(|input| multiples(input, range(input))).collect::<Option<Vec<_>>>()
    else {
        return Search::Impossible;
    };
    match tape.search(&asked, &order, &start, budget) {
        Outcome::Found(values) => Search::Found(
            order
                .iter()
                .fold(Assignment::default(), |at, &index| at.with(&tape.inputs[index], values[index])),
        ),
        Outcome::Impossible => Search::Impossible,
        Outcome::Undecided => Search::Undecided,
    }
}

fn values_to_try(input: &Input, sizes: Sizes, least: i128) -> Interval {
    match input.value() {
        Some(value) if sizes == Sizes::AsInCode => Interval::point(value),
        None if sizes == Sizes::Any && input.below().is_some() => input.open_range(),
        None if input.is_shown() => input.range(),
        _ => input.range().intersect(Interval::new(least, i128::from(u64::MAX))).unwrap_or(input.range()),
    }
}

/// A range of `input` in units of its divisor.
fn multiples(input: &Input, range: Interval) -> Option<Interval> {
    let (lo, hi) = (-(-range.lo()).div_euclid(input.divisor()), range.hi().div_euclid(input.divisor()));
    (lo <= hi).then(|| Interval::new(lo, hi))
}

#[derive(Hash)]
enum Step {
    Constant(Interval),
    /// With the step of the bound that it counts up to.
    Input(usize, Option<usize>),
    Binary(BinOp, usize, usize),
    Select(usize, usize, usize),
}

/// The conditions' graphs as one list, each shared part once.
#[derive(Default)]
struct Tape {
    steps: Vec<Step>,
    positions: FxHashMap<u64, usize>,
    inputs: Vec<Input>,
    conditions: Vec<usize>,
    /// For each step, a bit for each input that it depends on. Inputs from the 64th on share bits.
    masks: Vec<u64>,
    /// For each step, the range that comparisons with constants confine it to. So `n <= 100` bounds `n + 1` too.
    limits: Vec<Interval>,
}

/// The range of each step in the box that was looked at last. The next differs from it in an input or two.
#[derive(Default)]
struct Values {
    inputs: Vec<Interval>,
    steps: Vec<Interval>,
    /// Whether the step lies within its limits: throughout the box, nowhere in it, or in part.
    is_within: Vec<Option<bool>>,
}

impl Tape {
    /// The first point of the box `start` at which the steps that are `asked` for hold. Inputs are split in `order`.
    fn search(&self, asked: &[usize], order: &[usize], start: &[Interval], budget: usize) -> Outcome {
        let (mut boxes, mut values, mut key) = (vec![start.to_vec()], Values::default(), None);
        for round in 0..=budget / self.steps.len().max(1) {
            if round == LONG_SEARCH {
                let divisors: Vec<_> = self.inputs.iter().map(Input::divisor).collect();
                let course = (&self.steps, &self.conditions, asked, divisors, order, start, budget);
                key = Some(BuildHasherDefault::<DefaultHasher>::default().hash_one(course));
                if let Some(outcome) = key.and_then(search_cache::recall) {
                    return outcome;
                }
            }
            let Some(mut lower) = boxes.pop() else {
                return search_cache::remember(key, Outcome::Impossible);
            };
            let Some(is_certain) = self.admits(&lower, &mut values) else { continue };
            let open = order.iter().find(|&&at| lower[at].single().is_none());
            if let Some(&at) = open.filter(|_| !is_certain) {
                let (lo, hi) = (lower[at].lo(), lower[at].hi());
                // Most inputs have no bearing on the goal, and their least value will do.
                let middle = if lower[at] == start[at] { lo } else { lo + (hi - lo) / 2 };
                let mut upper = lower.clone();
                (lower[at], upper[at]) = (Interval::new(lo, middle), Interval::new(middle + 1, hi));
                boxes.extend([upper, lower]);
                continue;
            }
            // Intervals ignore undefined operations, so a candidate is confirmed by evaluation.
            let point: Vec<i128> =
                lower.iter().zip(&self.inputs).map(|(range, it)| range.lo() * it.divisor()).collect();
            let exact = self.evaluate(&point);
            if asked.iter().all(|&at| exact[at].is_some_and(|value| value != 0)) {
                return search_cache::remember(key, Outcome::Found(point.into()));
            } else if open.is_some() {
                break;
            }
        }
        search_cache::remember(key, Outcome::Undecided)
    }

    /// The exact value of each step, if it has one.
    fn evaluate(&self, inputs: &[i128]) -> Vec<Option<i128>> {
        let mut values: Vec<Option<i128>> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            values.push(match *step {
                Step::Constant(range) => range.single(),
                Step::Input(at, _) => Some(inputs[at]),
                Step::Binary(op, a, b) => values[a].zip(values[b]).and_then(|(a, b)| op.apply(a, b)),
                Step::Select(test, a, b) => {
                    values[test].and_then(|holds| values[if holds != 0 { a } else { b }])
                }
            });
        }
        values
    }

    /// Returns the position of `condition`.
    fn require(&mut self, condition: &Int) -> usize {
        let position = self.add(condition);
        self.conditions.push(position);
        if let Step::Binary(op @ (BinOp::Lt | BinOp::Le), lesser, greater) = self.steps[position] {
            let gap = i128::from(op == BinOp::Lt);
            let (at, limit) = match (&self.steps[lesser], &self.steps[greater]) {
                (_, Step::Constant(most)) => (lesser, Interval::new(i128::MIN, most.hi() - gap)),
                (Step::Constant(least), _) => (greater, Interval::new(least.lo() + gap, i128::MAX)),
                _ => return position,
            };
            // Of two limits that exclude each other one is kept, and the other's condition then fails.
            self.limits[at] = self.limits[at].intersect(limit).unwrap_or(limit);
        }
        position
    }

    fn add(&mut self, int: &Int) -> usize {
        if let Some(&position) = self.positions.get(&int.key()) {
            return position;
        }
        let step = match int.op() {
            None | Some(Op::Invalid(_)) => Step::Constant(int.range()),
            Some(Op::Cast(a)) => {
                let position = self.add(a);
                self.positions.insert(int.key(), position);
                if int.divisor() != a.divisor() {
                    self.require(&a.rem_trunc(int.divisor()).is_equal_to(0));
                }
                return position;
            }
            Some(Op::Binary(op, a, b)) => Step::Binary(*op, self.add(a), self.add(b)),
            Some(Op::Select(condition, a, b)) => Step::Select(self.add(condition), self.add(a), self.add(b)),
            Some(Op::Input(input)) => {
                let bound = input.below().map(|bound| self.add(bound));
                self.inputs.push(input.clone());
                Step::Input(self.inputs.len() - 1, bound)
            }
        };
        let position = self.steps.len();
        self.masks.push(match step {
            Step::Constant(_) => 0,
            Step::Input(at, bound) => 1 << (at % 64) | bound.map_or(0, |bound| self.masks[bound]),
            Step::Binary(_, a, b) => self.masks[a] | self.masks[b],
            Step::Select(condition, a, b) => self.masks[condition] | self.masks[a] | self.masks[b],
        });
        self.steps.push(step);
        self.limits.push(Interval::ALL);
        self.positions.insert(int.key(), position);
        if let Some(Op::Input(input)) = int.op()
            && let Some(bound) = input.below()
        {
            self.require(&int.is_below(bound));
        }
        position
    }

    /// `None` if a condition fails throughout the box; otherwise whether all hold throughout it.
    fn admits(&self, inputs: &[Interval], last: &mut Values) -> Option<bool> {
        let is_first = last.steps.is_empty();
        let changed = (0..last.inputs.len()).filter(|&at| last.inputs[at] != inputs[at]);
        let changed = changed.fold(0, |mask, at| mask | 1 << (at % 64));
        inputs.clone_into(&mut last.inputs);
        let values = &mut last.steps;
        values.resize(self.steps.len(), Interval::ALL);
        last.is_within.resize(self.steps.len(), None);
        for (position, step) in
            self.steps.iter().enumerate().filter(|&(at, _)| is_first || self.masks[at] & changed != 0)
        {
            let range = match *step {
                Step::Constant(range) => range,
                Step::Input(at, bound) => {
                    let own = match self.inputs[at].divisor() {
                        1 => inputs[at],
                        divisor => BinOp::Mul.bound(inputs[at], Interval::point(divisor)),
                    };
                    // Otherwise a loop's later turns would seem possible in every box until the loop is split.
                    bound.map_or(own, |bound| Interval::new(own.lo(), own.hi().min(values[bound].hi() - 1)))
                }
                Step::Binary(op, a, b) => op.bound(values[a], values[b]),
                Step::Select(condition, a, b) => select_range(values[condition], values[a], values[b]),
            };
            let confined = range.intersect(self.limits[position]);
            last.is_within[position] = confined.map_or(Some(false), |part| (part == range).then_some(true));
            values[position] = confined.unwrap_or(range);
        }
        let truths = self.conditions.iter().map(|&at| values[at].truth());
        truths.chain(last.is_within.iter().copied()).try_fold(true, |is_certain, truth| match truth {
            Some(false) => None,
            truth => Some(is_certain && truth.is_some()),
        })
    }
}
