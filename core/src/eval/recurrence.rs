//! Variables that a loop takes through a few values, as a pipeline does its stage.
//!
//! One pass over the body gives a variable's next value in terms of its current one, however the code
//! spells that: `s = (s + 1) % 3`, `if (++s == 3) s = 0`. Iterating this from the start, 0, 1, 2, 0, shows
//! that `s` is `k % 3` in iteration `k`. Where the next value depends on more, its range is still found.

use super::loops::MAX_UNROLLED;
use crate::num::{
    Assignment, BinOp, Input, InputKind, Int, IntType, Interval, Op, Search, Sizes, find_quickly,
};

pub(super) struct Recurrence {
    pub(super) start: Int,
    /// Stands for its value at the top of any iteration.
    pub(super) current: Input,
    pub(super) next: Int,
}

pub(super) struct Solution {
    /// Its value at the top of an iteration, unless nothing is gained.
    pub(super) during: Option<Int>,
    pub(super) after: Int,
}

/// What is known of each after `steps` iterations, and after the `total` that the loop makes.
pub(super) fn solve(all: &[Recurrence], steps: &Int, total: &Int) -> Vec<Option<Solution>> {
    let exact = |own: &Recurrence| {
        let orbit = Orbit::of(own, all, total.range().hi())?;
        let at = |steps| orbit.at(steps).to_runtime(own.current.ty(), None);
        Some(Solution { during: Some(at(steps)), after: at(total) })
    };
    all.iter().map(|own| exact(own).or_else(|| own.bounded())).collect()
}

/// The values that a variable takes in turn.
struct Orbit {
    values: Vec<i128>,
    /// Where it goes on after the last, unless the loop has ended by then.
    again_from: Option<usize>,
}

impl Orbit {
    /// `None` unless it depends on nothing but constants and other such variables.
    fn of(own: &Recurrence, all: &[Recurrence], most_steps: i128) -> Option<Orbit> {
        let (mut group, mut at) = (vec![own], Assignment::default());
        let mut seen = 0;
        while let Some(member) = group.get(seen) {
            for input in member.next.inputs() {
                match all.iter().find(|other| other.current == input) {
                    Some(_) if group.iter().any(|member| member.current == input) => {}
                    Some(other) => group.push(other),
                    None => at.set(&input, Int::from(input.clone()).known()?),
                }
            }
            seen += 1;
        }
        let mut states = vec![group.iter().map(|member| member.start.known()).collect::<Option<Vec<_>>>()?];
        let mut again_from = None;
        while again_from.is_none() && states.len() as i128 <= most_steps {
            if states.len() > MAX_UNROLLED {
                return None;
            }
            group.iter().zip(states.last()?).for_each(|(member, value)| at.set(&member.current, *value));
            let next = |member: &&Recurrence| {
                let value = member.next.evaluate(&at)?;
                (member.next.evaluate_as_written(&at) == Some(value)).then_some(value)
            };
            let state = group.iter().map(next).collect::<Option<Vec<_>>>()?;
            again_from = states.iter().position(|earlier| *earlier == state);
            states.extend(again_from.is_none().then_some(state));
        }
        Some(Orbit { values: states.iter().map(|state| state[0]).collect(), again_from })
    }

    fn at(&self, steps: &Int) -> Int {
        let position = match self.again_from {
            None => steps.clone(),
            Some(0) => steps.rem_trunc(self.values.len()),
            Some(from) => {
                let round = (steps - from).binary(BinOp::RemFloor, &(self.values.len() - from).into(), None);
                steps.is_below(from).select(&steps.minimum(from), &(round + from))
            }
        };
        look_up(&self.values, &position)
    }
}

/// `values[position]`: a formula where they are evenly spaced, and else a choice between halves.
fn look_up(values: &[i128], position: &Int) -> Int {
    let step = values.get(1).map_or(0, |second| second - values[0]);
    if values.windows(2).all(|pair| pair[1] - pair[0] == step) {
        let last = values.len() as i128 - 1;
        // Clamping changes no value that is chosen, but it keeps the range as narrow as the values are.
        let position = if position.range().lo() < 0 { position.maximum(0) } else { position.clone() };
        let position = if position.range().hi() > last { position.minimum(last) } else { position };
        return position * step + Int::runtime(values[0], IntType::I64);
    }
    let (low, high) = values.split_at(values.len() / 2);
    position.is_below(low.len()).select(&look_up(low, position), &look_up(high, &(position - low.len())))
}

impl Recurrence {
    /// A range that it cannot leave. If its start is not known to lie inside, that is a condition of
    /// its value after the loop, which an outer loop may go on to prove.
    fn bounded(&self) -> Option<Solution> {
        if !self.may_go_round() {
            return None;
        }
        let from_start = self.closure(self.start.range());
        let range = from_start.or_else(|| self.closure(Interval::point(0)))?;
        let inside = Input::named(self.current.name(), self.current.ty()).kind(InputKind::Opaque);
        let inside = inside.limited_to(range.lo(), range.hi()).divisible_by(self.current.divisor()).int();
        if from_start.is_some() {
            return Some(Solution { during: Some(inside.clone()), after: inside });
        }
        let starts_inside =
            Int::fixed(range.lo()).is_at_most(&self.start) & self.start.is_at_most(range.hi());
        Some(Solution { during: None, after: starts_inside.select(&inside, &self.current.clone().into()) })
    }

    /// Whether anything but sums and products is done to it.
    fn may_go_round(&self) -> bool {
        self.next.any_part(&|part| match part.op() {
            Some(Op::Binary(BinOp::Add | BinOp::Sub | BinOp::Mul, ..)) => false,
            Some(Op::Binary(..)) => part.has_input(&self.current),
            Some(Op::Select(condition, ..)) => condition.has_input(&self.current),
            _ => false,
        })
    }

    /// The least range around `start` that holds the next value of each of its own.
    fn closure(&self, start: Interval) -> Option<Interval> {
        let current = Int::from(self.current.clone());
        let within =
            |int: &Int, range: Interval| Int::fixed(range.lo()).is_at_most(int) & int.is_at_most(range.hi());
        let leaves = |from, to| {
            find_quickly(&[within(&current, from), within(&self.next, to).negated()], &[], Sizes::AsInCode)
        };
        let widest = self.current.divisor().saturating_mul(MAX_UNROLLED as i128);
        if start.hi() - start.lo() > widest
            || !matches!(
                leaves(start, Interval::new(start.lo() - widest, start.hi() + widest)),
                Search::Impossible
            )
        {
            return None;
        }
        let mut range = start;
        while range.hi() - range.lo() <= widest && self.current.ty().range().covers(range) {
            match leaves(range, range) {
                Search::Impossible => return Some(range),
                outcome => range = range.hull(Interval::point(self.next.evaluate(&outcome.found()?)?)),
            }
        }
        None
    }
}
