//! Taking conditions apart.

use super::{BinOp, Input, Int, IntType, Op};

impl Int {
    /// The conditions that all hold where this one does.
    pub(crate) fn conjuncts(&self) -> Vec<Int> {
        match self.op() {
            Some(Op::Binary(BinOp::And, a, b)) if self.ty() == IntType::Bool => {
                [a.conjuncts(), b.conjuncts()].concat()
            }
            _ => vec![self.clone()],
        }
    }

    /// The numbers that the code does not show and that this condition gives a value, as `d == 64` does.
    pub(crate) fn pins(&self) -> Vec<(Input, i128)> {
        fn input(int: &Int) -> Option<&Input> {
            match int.op()? {
                Op::Input(input) => Some(input),
                Op::Cast(inner) if int.ty().range().covers(inner.range()) => input(inner),
                _ => None,
            }
        }
        let pin = |open: &Int, known: &Int| {
            let (input, value) = (input(open)?, known.known()?);
            let is_open = !input.is_shown() && input.below().is_none() && input.ty() != IntType::Bool;
            let is_possible = input.range().contains(value) && value % input.divisor() == 0;
            (is_open && is_possible).then(|| (input.clone(), value))
        };
        let pins = self.conjuncts().into_iter().filter_map(|condition| match condition.op()? {
            Op::Binary(BinOp::Eq, a, b) => pin(a, b).or_else(|| pin(b, a)),
            _ => None,
        });
        pins.collect()
    }

    /// A condition under which this one holds for every `counter` from `first` to `last`, if one can be
    /// written. What is linear in the counter holds throughout if it holds at both ends.
    pub(crate) fn throughout(&self, counter: &Input, first: &Int, last: &Int) -> Option<Int> {
        if !self.depends_on(|input| input == counter) {
            return Some(self.clone());
        }
        let at =
            |int: &Int, value: &Int| int.replace_inputs(&|input| (input == counter).then(|| value.clone()));
        let at_ends = |condition: &Int| at(condition, first) & at(condition, last);
        let is_linear = |a: &Int, b: &Int| [a, b].iter().all(|side| side.is_linear_in(counter));
        let each = |part: &Int| part.throughout(counter, first, last);
        match self.op()? {
            Op::Binary(BinOp::And, a, b) if self.ty() == IntType::Bool => Some(each(a)? & each(b)?),
            Op::Binary(BinOp::Or, a, b) if self.ty() == IntType::Bool => {
                [a, b].into_iter().filter_map(each).reduce(|a, b| a | b)
            }
            Op::Binary(op, a, b) if op.is_comparison() && is_linear(a, b) => Some(at_ends(self)),
            _ => match self.negated().op()? {
                Op::Binary(BinOp::Eq, a, b) if is_linear(a, b) => {
                    Some(at_ends(&a.is_below(b)) | at_ends(&b.is_below(a)))
                }
                _ => None,
            },
        }
    }

    fn is_linear_in(&self, counter: &Input) -> bool {
        self.named_terms().iter().all(|term| {
            let mut varying =
                term.factors.iter().filter(|factor| factor.depends_on(|input| input == counter));
            varying.next().is_none_or(|factor| matches!(factor.op(), Some(Op::Input(_))))
                && varying.next().is_none()
        })
    }
}
