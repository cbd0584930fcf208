//! The domain of a check on arithmetic: every combination of the inputs that act as coordinates.

use std::ops::Range;

use super::setting::{Setting, inputs_of, named};
use super::{MOST_INDICES, Mismatch, Prediction};
use crate::codegen::expr::Expr;
use crate::codegen::index::Digits;
use crate::codegen::ir::Kernel;
use crate::codegen::job::RunError;
use crate::codegen::lower::Lowering;
use crate::codegen::sweep::Sweep;
use crate::num::{Assignment, BinOp, Input, InputKind, Int, Interval, Op, Search, Sizes, find};

/// The values `first + step * k` of one input, for `k` below `count`.
struct Axis {
    input: Input,
    first: i64,
    step: i64,
    count: i64,
}

pub(super) struct Space {
    /// Fastest first, which is the reverse of the order in which a search for a witness minimises.
    axes: Vec<Axis>,
    /// The inputs that keep one value.
    fixed: Vec<Input>,
    /// A value for every input: the code's, or the witness's.
    pub at: Assignment,
    /// What must hold for a point to count.
    conditions: Vec<Int>,
}

impl Space {
    /// The space over which `values` are computed. `coordinates` are kept below their extents.
    pub fn new(setting: &Setting, values: &[Int], coordinates: &[(Int, Int)]) -> Result<Space, RunError> {
        let mut conditions: Vec<Int> = coordinates
            .iter()
            .flat_map(|(at, extent)| [Int::fixed(0).is_at_most(at), at.is_below(extent)])
            .collect();
        for value in values {
            value.visit(&mut |part| {
                if let Some(Op::Binary(
                    BinOp::DivTrunc | BinOp::DivFloor | BinOp::RemTrunc | BinOp::RemFloor,
                    _,
                    divisor,
                )) = part.op()
                {
                    conditions.push(divisor.is_equal_to(0).negated());
                }
            });
        }
        conditions.retain(|condition| !condition.inputs().is_empty());
        let ints = [values, &conditions].concat();
        let at = setting.choose(&ints, &conditions)?;
        // A coordinate that the code or the user puts outside its extent is still worth checking.
        conditions.retain(|condition| condition.evaluate(&at) != Some(0));
        conditions.extend(setting.guards_of(&ints));

        let mut inputs = inputs_of(values.iter().chain(&conditions));
        inputs.sort_by_key(|input| std::cmp::Reverse((input.kind(), input.id())));
        let sizes = inputs_of(
            inputs.iter().filter_map(Input::below).chain(coordinates.iter().map(|(_, extent)| extent)),
        );
        let mut space = Space { axes: Vec::new(), fixed: Vec::new(), at, conditions };
        for input in inputs {
            let is_coordinate = |int: &Int| int.without_casts().as_input() == Some(&input);
            let extent = coordinates
                .iter()
                .find(|(at, _)| is_coordinate(at))
                .and_then(|(_, extent)| extent.evaluate(&space.at));
            let is_size = input.kind() == InputKind::Extent || sizes.contains(&input) && !input.is_counter();
            let axis =
                (!is_size && setting.given(&input).is_none()).then(|| space.axis(&input, extent)).flatten();
            match axis.filter(|axis| i128::from(axis.count) * i128::from(space.size()) <= MOST_INDICES) {
                Some(axis) => space.axes.push(axis),
                None => space.fixed.push(input.clone()),
            }
            space.conditions.extend(input.below().map(|bound| Int::from(input.clone()).is_below(bound)));
        }
        Ok(space)
    }

    /// The values to sweep, if the code shows more than one. `extent` is that of the mode it indexes.
    fn axis(&self, input: &Input, extent: Option<i128>) -> Option<Axis> {
        let (range, own) = (input.range(), self.at.get(input)?);
        let (low, mut high) = match (input.value(), extent) {
            (Some(value), Some(_)) => (0, value),
            (None, Some(extent)) => (range.lo().max(0), range.hi().min(extent - 1)),
            (None, None) if input.is_shown() || input.below().is_some() => (range.lo(), range.hi()),
            (None, None) if input.is_counter() => (0, own),
            _ => return None,
        };
        // A bound that depends on other counters is swept to its largest, and the rest is left to the conditions.
        if let Some(bound) = input.below() {
            let range = |other: &Input| match self.at.get(other).filter(|_| !other.is_counter()) {
                Some(value) => Interval::point(value),
                None => other.range(),
            };
            high = (bound.range_where(&range).hi() - 1).min(input.open_range().hi());
        }
        let step = input.divisor();
        let first = low + (-low).rem_euclid(step);
        let [first, step, count, _] =
            [first, step, (high - first) / step + 1, high].map(|number| i64::try_from(number).ok());
        Some(Axis {
            input: input.clone(),
            first: first?,
            step: step?,
            count: count.filter(|&count| count > 1)?,
        })
        .filter(|_| (low..=high).contains(&own) && i64::try_from(high).is_ok())
    }

    pub fn size(&self) -> i64 {
        self.axes.iter().map(|axis| axis.count).product()
    }

    /// The inputs that keep one value, with that value.
    pub fn values(&self) -> Vec<(String, i128)> {
        named(&self.fixed, &self.at)
    }

    pub fn sweep(&self, name: &'static str, note: &str, window: Range<i64>) -> Sweep {
        Sweep {
            name,
            notes: vec![note.to_owned()],
            extents: self.axes.iter().map(|axis| axis.count).collect(),
            window,
        }
    }

    /// The inputs at `index`, and whether that point counts.
    pub fn enter(&self, kernel: &mut Kernel, index: Digits) -> (Lowering, Expr) {
        let mut lowering = Lowering::with_values(kernel, &self.fixed, &self.at);
        let counts: Vec<Expr> = self.axes.iter().map(|axis| axis.count.into()).collect();
        for (axis, place) in self.axes.iter().zip(index.coordinates(kernel, &counts)) {
            let value =
                kernel.bind(axis.input.name(), place.within(0, axis.count - 1) * axis.step + axis.first);
            lowering.bind(&axis.input, value);
        }
        let counted = lowering.all(kernel, &self.conditions);
        (lowering, counted)
    }

    fn index(&self, at: &Assignment) -> i64 {
        self.axes.iter().rev().fold(0, |index, axis| {
            let place = (at.get(&axis.input).unwrap_or(0) - i128::from(axis.first)) / i128::from(axis.step);
            index * axis.count + place.clamp(0, i128::from(axis.count - 1)) as i64
        })
    }

    fn point(&self, mut index: i64) -> Assignment {
        self.axes.iter().fold(self.at.clone(), |at, axis| {
            let place = i128::from(index % axis.count);
            index /= axis.count;
            at.with(&axis.input, i128::from(axis.first) + i128::from(axis.step) * place)
        })
    }

    /// `at row = 7, column = 2, `, or nothing if there is only one point.
    pub fn place(&self, index: i64) -> String {
        let named = named(self.axes.iter().rev().map(|axis| &axis.input), &self.point(index));
        let parts: String = named.iter().map(|(name, value)| format!("{name} = {value}, ")).collect();
        if parts.is_empty() { parts } else { format!("with {parts}") }
    }

    /// Searches for the first point where one of `faults` holds. `judge` says what goes wrong there, if anything.
    pub fn predict(
        &self,
        faults: &[Int],
        judge: impl Fn(i64, &Assignment) -> Option<Mismatch>,
    ) -> Prediction {
        let fixed = self
            .fixed
            .iter()
            .fold(Assignment::default(), |fixed, input| fixed.with(input, self.at.get(input).unwrap_or(0)));
        // The search must see the axes' ranges and not the code's values, so each gets a stand-in.
        let stand_ins: Vec<Input> = (self.axes.iter().rev())
            .map(|axis| {
                let (first, step) = (i128::from(axis.first), i128::from(axis.step));
                let input = Input::named(axis.input.name(), axis.input.ty()).divisible_by(step);
                input.within(first, first + step * i128::from(axis.count - 1)).build()
            })
            .collect();
        let pairs = || self.axes.iter().rev().map(|axis| &axis.input).zip(&stand_ins);
        let restated = |int: &Int| {
            int.substitute(&fixed)
                .replace_inputs(&|input| Some(pairs().find(|(own, _)| *own == input)?.1.clone().into()))
        };
        let conditions: Vec<Int> = self.conditions.iter().map(restated).collect();
        let (mut mismatches, mut is_decided) = (Vec::new(), true);
        for fault in faults {
            match find(&[&conditions[..], &[restated(fault)]].concat(), Sizes::AsInCode) {
                Search::Impossible => {}
                Search::Undecided => is_decided = false,
                Search::Found(found) => {
                    let first = |input: &Input| found.get(input).unwrap_or(input.range().lo());
                    let at =
                        pairs().fold(self.at.clone(), |at, (own, stand_in)| at.with(own, first(stand_in)));
                    let mismatch = judge(self.index(&at), &at);
                    is_decided &= mismatch.is_some();
                    mismatches.extend(mismatch);
                }
            }
        }
        match mismatches.into_iter().min_by_key(|mismatch| mismatch.index) {
            Some(mismatch) => Prediction::at(mismatch),
            None if is_decided => Prediction::clean(),
            None => Prediction::undecided(),
        }
    }

    /// Where to look if not everywhere: at the predicted fault, or else where the values are largest.
    pub fn focus(&self, prediction: &Prediction) -> i64 {
        prediction.index.map_or(self.size() - 1, |index| index as i64)
    }
}
