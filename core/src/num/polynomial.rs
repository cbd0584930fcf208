//! Sums of products, derived from a graph to compare values and to print them as `16*n*m`.
//!
//! A factor is an input, or any part of the graph that is not a sum, a product or an exact quotient.

use std::cmp::Ordering;

use super::{BinOp, Input, Int, IntType, Op};

const MAX_TERMS: usize = 64;
const MAX_DEGREE: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Term {
    pub(super) coefficient: i128,
    /// Sorted by [`order`].
    pub(super) factors: Vec<Int>,
}

/// Inputs in the order in which they were made, then everything else by its structure. Keys would be
/// quicker to compare, but they depend on how many inputs the process has made before.
fn order(a: &Int, b: &Int) -> Ordering {
    let head = |int: &Int| match int.op() {
        Some(Op::Input(input)) => (0, input.id().into()),
        Some(Op::Binary(op, ..)) => (1, *op as i128),
        Some(Op::Cast(_)) => (2, int.divisor()),
        Some(Op::Select(..) | Op::Invalid(_)) => (3, int.divisor()),
        None => (4 + u8::from(int.is_static()), int.range().lo()),
    };
    (head(a), a.ty() as u8).cmp(&(head(b), b.ty() as u8)).then_with(|| {
        let mut operands = a.op().into_iter().zip(b.op()).flat_map(|(a, b)| a.operands().zip(b.operands()));
        operands.find(|(a, b)| a.key() != b.key()).map_or(Ordering::Equal, |(a, b)| order(a, b))
    })
}

#[derive(Clone, Debug, Default)]
struct Polynomial(Vec<Term>);

/// Whether inputs whose value the code gives stay as names.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    Named,
    Folded,
}

impl Polynomial {
    fn constant(coefficient: i128) -> Polynomial {
        Polynomial(Vec::from_iter((coefficient != 0).then(|| Term { coefficient, factors: Vec::new() })))
    }

    fn factor(int: &Int) -> Polynomial {
        Polynomial(vec![Term { coefficient: 1, factors: vec![int.clone()] }])
    }

    fn of(int: &Int, known: Known) -> Polynomial {
        if let Some(value) = if known == Known::Folded { int.known() } else { int.constant() } {
            return Polynomial::constant(value);
        }
        let of = |operand: &Int| Polynomial::of(operand, known);
        let expanded = match int.op() {
            Some(Op::Cast(a)) => Some(of(a)),
            Some(Op::Binary(BinOp::Add, a, b)) => of(a).add_scaled(&of(b), 1),
            Some(Op::Binary(BinOp::Sub, a, b)) => of(a).add_scaled(&of(b), -1),
            Some(Op::Binary(BinOp::Mul, a, b)) => of(a).times(&of(b)),
            Some(Op::Binary(BinOp::Shl, a, b)) => {
                let scale = b.constant().and_then(|bits| BinOp::Shl.apply(1, bits));
                scale.and_then(|scale| of(a).times(&Polynomial::constant(scale)))
            }
            Some(Op::Binary(BinOp::DivTrunc | BinOp::DivFloor, a, b)) => of(a).exact_quotient(&of(b)),
            Some(Op::Binary(BinOp::RemTrunc | BinOp::RemFloor, a, b)) => {
                of(a).exact_quotient(&of(b)).map(|_| Polynomial::default())
            }
            Some(Op::Binary(BinOp::Max, a, b)) if a.range().lo() >= b.range().hi() => Some(of(a)),
            Some(Op::Binary(BinOp::Max, a, b)) if b.range().lo() >= a.range().hi() => Some(of(b)),
            _ => None,
        };
        expanded.unwrap_or_else(|| Polynomial::factor(int))
    }

    fn push(&mut self, term: Term) -> Option<()> {
        match self.0.iter().position(|other| other.factors == term.factors) {
            None => self.0.push(term),
            Some(at) => {
                self.0[at].coefficient = BinOp::Add.apply(self.0[at].coefficient, term.coefficient)?
            }
        }
        self.0.retain(|term| term.coefficient != 0);
        (self.0.len() <= MAX_TERMS).then_some(())
    }

    fn add_scaled(mut self, other: &Polynomial, sign: i128) -> Option<Polynomial> {
        for term in &other.0 {
            self.push(Term { coefficient: term.coefficient * sign, ..term.clone() })?;
        }
        Some(self)
    }

    fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        let mut product = Polynomial::default();
        for (a, b) in self.0.iter().flat_map(|a| other.0.iter().map(move |b| (a, b))) {
            let mut factors = [&a.factors[..], &b.factors[..]].concat();
            if factors.len() > MAX_DEGREE {
                return None;
            }
            factors.sort_by(order);
            product.push(Term { coefficient: BinOp::Mul.apply(a.coefficient, b.coefficient)?, factors })?;
        }
        Some(product)
    }

    /// The quotient, if `divisor` is a single term that divides every term.
    fn exact_quotient(mut self, divisor: &Polynomial) -> Option<Polynomial> {
        let [divisor] = &divisor.0[..] else { return None };
        for term in &mut self.0 {
            if term.coefficient % divisor.coefficient != 0 {
                return None;
            }
            term.coefficient /= divisor.coefficient;
            for factor in &divisor.factors {
                term.factors.remove(term.factors.iter().position(|own| own == factor)?);
            }
        }
        Some(self)
    }

    /// Replaces each factor by what `rewrite` makes of it.
    fn rewrite(&self, rewrite: impl Fn(&Int) -> Option<Polynomial>) -> Option<Polynomial> {
        self.0.iter().try_fold(Polynomial::default(), |sum, term| {
            let start = Polynomial::constant(term.coefficient);
            sum.add_scaled(&term.factors.iter().try_fold(start, |product, f| product.times(&rewrite(f)?))?, 1)
        })
    }

    /// Writes every factor as one of its bounds plus or minus something that is not negative. If no
    /// negative coefficient is left, the sum cannot be negative. `n*m - n` with `n, m >= 1` becomes
    /// `(1+n')*(1+m') - (1+n')`, which is `m' + n'*m'`.
    fn is_never_negative(&self) -> bool {
        let lowers =
            |factor: &Int| self.0.iter().any(|term| term.coefficient < 0 && term.factors.contains(factor));
        let from_bound = |factor: &Int| {
            let (range, slack) = (factor.range(), Polynomial::factor(factor));
            let raises = self.0.iter().any(|term| term.coefficient > 0 && term.factors.contains(factor));
            let bound = match factor.op() {
                Some(Op::Input(input)) if lowers(factor) => input.below().map(|bound| bound - 1),
                _ => None,
            };
            match bound {
                Some(last) => {
                    Polynomial::of(&last, Known::Folded).rewrite(above_least)?.add_scaled(&slack, -1)
                }
                None if !raises && range.is_bounded() && !self.bounds_another(factor) => {
                    Polynomial::constant(range.hi()).add_scaled(&slack, -1)
                }
                None => above_least(factor),
            }
        };
        self.rewrite(from_bound).is_some_and(|shifted| shifted.0.iter().all(|term| term.coefficient >= 0))
    }

    /// Whether `factor` is part of a counter's bound, where it is always written from its least value.
    fn bounds_another(&self, factor: &Int) -> bool {
        self.0.iter().flat_map(|term| &term.factors).any(|other| match other.op() {
            Some(Op::Input(input)) => input.below().is_some_and(|bound| {
                Polynomial::of(bound, Known::Folded).0.iter().any(|term| term.factors.contains(factor))
            }),
            _ => false,
        })
    }
}

fn above_least(factor: &Int) -> Option<Polynomial> {
    let least = factor.range().lo();
    (least >= -super::interval::LIMIT).then_some(())?;
    Polynomial::constant(least).add_scaled(&Polynomial::factor(factor), 1)
}

impl Term {
    fn depends_on(&self, test: impl Fn(&Input) -> bool) -> bool {
        self.factors.iter().any(|factor| factor.depends_on(&test))
    }

    fn divided_by(&self, divisor: &Term) -> Option<Term> {
        Polynomial(vec![self.clone()]).exact_quotient(&Polynomial(vec![divisor.clone()]))?.0.pop()
    }

    fn value(&self) -> Int {
        Int::product(self.factors.iter().map(|factor| factor.cast(IntType::Unbounded))) * self.coefficient
    }
}

impl Int {
    /// The coordinate of this offset along the axis on which `position` moves with the block, in the first batch, and
    /// the stride of that axis.
    ///
    /// For the position `64*block + thread`, that of `(batch*rows + 64*block + i) * stride + j` is `64*block + i`.
    pub(crate) fn coordinate_like(&self, position: &Int) -> Option<(Int, Int)> {
        let by_block = |int: &Int| {
            let mut terms = Polynomial::of(int, Known::Folded).0;
            terms.retain(|term| term.depends_on(Input::is_block));
            terms
        };
        let (offset, tile) = (Polynomial::of(self, Known::Folded).0, by_block(position));
        let is_stride = |term: &Term| !term.depends_on(Input::is_index);
        let strides: Vec<Term> =
            offset.iter().filter_map(|it| it.divided_by(tile.first()?)).filter(is_stride).collect();
        let [stride @ Term { coefficient: 1.., .. }] = &strides[..] else { return None };
        let mut along: Vec<Term> = offset.iter().filter_map(|term| term.divided_by(stride)).collect();
        let has_tile = |terms: &[Term]| tile.iter().all(|term| terms.contains(term));
        // A constant stride does not tell its axis from the next, so the code itself has to count in that unit.
        let is_counted =
            || self.any_part(&|part| part.depends_on(Input::is_block) && has_tile(&by_block(part)));
        (has_tile(&along) && (!stride.factors.is_empty() || is_counted())).then_some(())?;
        let is_foreign = |input: &Input| {
            !position.has_input(input) && !input.is_thread() && input.kind() != super::InputKind::Loop
        };
        along.retain(|term| !term.depends_on(is_foreign));
        Some((Int::sum(along.iter().map(Term::value)), stride.value()))
    }

    /// Its terms, in which an input stays a name even if the code gives it a value.
    pub(super) fn named_terms(&self) -> Vec<Term> {
        Polynomial::of(self, Known::Named).0
    }

    /// What one step of `input` adds to it, if that is the same for all values of the inputs that `vary`.
    pub(crate) fn coefficient_of(&self, input: &Input, vary: impl Fn(&Input) -> bool) -> Option<Int> {
        let (mut sum, own) = (Int::fixed(0), Int::from(input.clone()));
        for Term { coefficient, mut factors } in Polynomial::of(self, Known::Folded).0 {
            if factors.iter().any(|factor| factor.depends_on(|other| other == input)) {
                factors.remove(factors.iter().position(|factor| *factor == own)?);
                if factors.iter().any(|factor| factor.depends_on(&vary)) {
                    return None;
                }
                sum = sum + Term { coefficient, factors }.value();
            }
        }
        Some(sum)
    }

    /// Whether `self <= other` always holds, or never does. `None` if that depends or is not known.
    pub(crate) fn at_most(&self, other: &Int) -> Option<bool> {
        if let Some(decided) = BinOp::Le.bound(self.range(), other.range()).truth() {
            return Some(decided);
        }
        let gap =
            Polynomial::of(other, Known::Folded).add_scaled(&Polynomial::of(self, Known::Folded), -1)?;
        if gap.is_never_negative() {
            return Some(true);
        }
        Polynomial::constant(-1).add_scaled(&gap, -1)?.is_never_negative().then_some(false)
    }

    /// Whether the two are always equal, or never are. `None` if that depends or is not known.
    pub(crate) fn equals(&self, other: &Int) -> Option<bool> {
        if self.is_invalid() || other.is_invalid() {
            return None;
        }
        match (self.at_most(other), other.at_most(self)) {
            (Some(true), Some(true)) => Some(true),
            (Some(false), _) | (_, Some(false)) => Some(false),
            _ => None,
        }
    }

    /// Whether it is always a multiple of `divisor`, or never is.
    pub(crate) fn is_multiple_of(&self, divisor: &Int) -> Option<bool> {
        match (self.known(), divisor.known()) {
            (Some(value), Some(by)) => Some(value.checked_rem(by).map_or(value == 0, |rest| rest == 0)),
            (_, Some(by)) if by != 0 && self.divisor() % by == 0 => Some(true),
            _ => {
                let of = |int| Polynomial::of(int, Known::Folded);
                of(self).exact_quotient(&of(divisor)).map(|_| true)
            }
        }
    }

    /// Whether this condition always holds, or never does, by algebra as well as by ranges.
    pub(crate) fn decide(&self) -> Option<bool> {
        self.truth().or_else(|| match self.op()? {
            Op::Binary(BinOp::Le, a, b) => a.at_most(b),
            Op::Binary(BinOp::Lt, a, b) => b.at_most(a).map(|holds| !holds),
            Op::Binary(BinOp::Eq, a, b) => a.equals(b),
            _ => None,
        })
    }
}
