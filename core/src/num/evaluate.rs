//! The value of a graph once its inputs have values.

use super::arithmetic::select_range;
use super::{BinOp, Input, Int, IntType, Interval, Op};

/// Values for some inputs. An input that it leaves out has the value that the code gives it, if any.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assignment(Vec<(Input, i128)>);

impl Assignment {
    /// Gives `input` a value.
    pub fn set(&mut self, input: &Input, value: i128) {
        match self.0.iter_mut().find(|(other, _)| other == input) {
            Some(entry) => entry.1 = value,
            None => self.0.push((input.clone(), value)),
        }
    }

    /// This assignment, with `input` set to `value`.
    #[must_use]
    pub fn with(mut self, input: &Input, value: i128) -> Assignment {
        self.set(input, value);
        self
    }

    /// The value of `input`.
    pub fn get(&self, input: &Input) -> Option<i128> {
        self.iter().find(|(other, _)| *other == input).map(|(_, value)| value).or(input.value())
    }

    /// The inputs that have been set, with their values.
    pub fn iter(&self) -> impl Iterator<Item = (&Input, i128)> {
        self.0.iter().map(|(input, value)| (input, *value))
    }
}

impl Int {
    /// The exact value. `None` if an input has no value or an operation is undefined.
    pub fn evaluate(&self, at: &Assignment) -> Option<i128> {
        self.compute(at, |_, value| value)
    }

    /// The value that the machine computes, where each operation wraps to its type.
    pub fn evaluate_as_written(&self, at: &Assignment) -> Option<i128> {
        self.compute(at, IntType::wrap)
    }

    /// Bounds on its exact value, where each input lies in the range that `of` gives.
    pub(crate) fn range_where(&self, of: &dyn Fn(&Input) -> Interval) -> Interval {
        match self.op() {
            None | Some(Op::Invalid(_)) => self.range(),
            Some(Op::Input(input)) => of(input),
            Some(Op::Cast(a)) => a.range_where(of),
            Some(Op::Select(test, a, b)) => {
                select_range(test.range_where(of), a.range_where(of), b.range_where(of))
            }
            Some(Op::Binary(op, a, b)) => op.bound(a.range_where(of), b.range_where(of)),
        }
    }

    /// The value that the machine holds, if the code determines one.
    pub(crate) fn held(&self) -> Option<i128> {
        self.known().and_then(|_| self.evaluate_as_written(&Assignment::default()))
    }

    /// The constant that C++ makes of it, where unsigned arithmetic and conversions wrap by definition.
    /// It stays as it is if it is not known, or if signed arithmetic overflows in it.
    pub(crate) fn wrapped_by_definition(&self) -> Int {
        if self.op().is_none() || self.is_static() {
            return self.clone();
        }
        let (mut wraps, mut overflows) = (false, false);
        self.known().into_iter().for_each(|_| {
            self.visit(&mut |part| {
                wraps |= !part.ty().range().covers(part.range());
                overflows |= part.is_signed_overflow();
            })
        });
        match self.held() {
            Some(value) if wraps && !overflows => Int::runtime(value, self.ty()),
            _ => self.clone(),
        }
    }

    /// A shift may move a bit into the sign, but not past it.
    fn is_signed_overflow(&self) -> bool {
        let Some(Op::Binary(op, a, b)) = self.op().filter(|_| self.ty().is_signed()) else { return false };
        let limits = self.ty().range();
        let most = if *op == BinOp::Shl { limits.hi() - limits.lo() } else { limits.hi() };
        let result = a.held().zip(b.held()).and_then(|(a, b)| op.apply(a, b));
        result.is_some_and(|result| !(limits.lo()..=most).contains(&result))
    }

    fn compute(&self, at: &Assignment, fit: fn(IntType, i128) -> i128) -> Option<i128> {
        let Some(op) = self.op() else { return self.constant() };
        let value = match op {
            Op::Invalid(_) => return None,
            Op::Input(input) => at.get(input)?,
            Op::Cast(a) => a.compute(at, fit)?,
            Op::Select(condition, then, _) if condition.compute(at, fit)? != 0 => then.compute(at, fit)?,
            Op::Select(_, _, otherwise) => otherwise.compute(at, fit)?,
            Op::Binary(op, a, b) => {
                let (a, b) = (a.compute(at, fit)?, b.compute(at, fit)?);
                match op {
                    // The product of two 64-bit values can pass the engine's limit before it wraps.
                    BinOp::Mul if fit(self.ty(), i128::MAX) != i128::MAX => a.wrapping_mul(b),
                    _ if op.is_comparison() => op.apply(a, b)?,
                    _ => op.apply(fit(self.ty(), a), fit(self.ty(), b))?,
                }
            }
        };
        Some(fit(self.ty(), value))
    }

    /// The same arithmetic with the inputs that `at` sets replaced by run-time constants.
    pub(crate) fn substitute(&self, at: &Assignment) -> Int {
        self.replace_inputs(&|input| {
            at.iter().find(|(other, _)| *other == input).map(|(_, value)| Int::runtime(value, input.ty()))
        })
    }

    /// The same arithmetic on other inputs.
    pub(crate) fn replace_inputs(&self, replacement: &impl Fn(&Input) -> Option<Int>) -> Int {
        self.replaced(replacement).unwrap_or_else(|| self.clone())
    }

    /// `None` if no input is replaced. What stays as it is keeps its places in the text.
    fn replaced(&self, replacement: &impl Fn(&Input) -> Option<Int>) -> Option<Int> {
        let op = self.op()?;
        if let Op::Input(input) = op {
            let new = replacement(input)?;
            return Some(self.mention().map_or(new.clone(), |mention| new.mentioned_at(mention)));
        }
        let mut new = [None, None, None];
        new.iter_mut().zip(op.operands()).for_each(|(new, operand)| *new = operand.replaced(replacement));
        new.iter().flatten().next()?;
        let again = |at: usize, old| new[at].as_ref().unwrap_or(old);
        let rebuilt = match op {
            Op::Input(_) | Op::Invalid(_) => return None,
            Op::Cast(a) if self.range() != a.range() => again(0, a).fitted(self.ty()),
            Op::Cast(a) => again(0, a).cast_at(self.ty(), self.site()),
            Op::Select(condition, a, b) => again(0, condition).select(again(1, a), again(2, b)),
            Op::Binary(op, a, b) => again(0, a).binary(*op, again(1, b), self.site()),
        };
        Some(self.mention().map_or(rebuilt.clone(), |mention| rebuilt.mentioned_at(mention)))
    }
}
