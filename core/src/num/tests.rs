//! Ranges, divisors, proofs and the search, each held against enumeration.

use super::*;

const OPS: [BinOp; 18] = {
    use BinOp::*;
    [
        Add, Sub, Mul, DivTrunc, DivFloor, RemTrunc, RemFloor, Min, Max, And, Or, Xor, Shl, Shr, Lt, Le, Eq,
        DoubledTo,
    ]
};

struct Space {
    inputs: [Input; 3],
    random: fastrand::Rng,
}

impl Space {
    fn new(seed: u64) -> Space {
        let mut random = fastrand::Rng::with_seed(seed);
        let x = Input::named("x", IntType::I64).within(random.i128(-4..=2), 5).build();
        let n = Input::named("n", IntType::I64).within(2, 8).divisible_by(2).build();
        let i = Input::named("i", IntType::I64).counting_below(&n.clone().into()).build();
        Space { inputs: [x, n, i], random }
    }

    fn expression(&mut self, depth: u32, ops: &[BinOp]) -> Int {
        match self.random.u32(0..if depth == 0 { 4 } else { 12 }) {
            0 => Int::fixed(self.random.i128(-3..=8)),
            at @ 1..=3 => self.inputs[at as usize - 1].clone().into(),
            _ => {
                let op = ops[self.random.usize(..ops.len())];
                self.expression(depth - 1, ops).binary(op, &self.expression(depth - 1, ops), None)
            }
        }
    }

    /// Every assignment, in the order in which the search meets them.
    fn points(&self) -> Vec<Assignment> {
        let [x, n, i] = &self.inputs;
        let pairs = (x.range().lo()..=5).flat_map(|x| [2, 4, 6, 8].map(|n| (x, n)));
        let triples = pairs.flat_map(|(x, n)| (0..n).map(move |i| (x, n, i)));
        triples.map(|(a, b, c)| Assignment::default().with(x, a).with(n, b).with(i, c)).collect()
    }
}

#[test]
fn ranges_and_divisors_hold_everywhere() {
    for seed in 0..600 {
        let mut space = Space::new(seed);
        let int = space.expression(3, &OPS);
        for value in space.points().iter().filter_map(|at| int.evaluate(at)) {
            assert!(int.range().contains(value), "{int:?} = {value}, outside {:?}", int.range());
            assert_eq!(value.checked_rem(int.divisor()).unwrap_or(value), 0, "{int:?}");
        }
    }
}

#[test]
fn proofs_of_order_hold_everywhere() {
    let mut decided = 0;
    for seed in 0..1500 {
        let mut space = Space::new(seed);
        let (a, b) = (space.expression(2, &OPS[..4]), space.expression(2, &OPS[..3]));
        let Some(claim) = a.at_most(&b) else { continue };
        decided += 1;
        for at in space.points() {
            if let Some((x, y)) = a.evaluate(&at).zip(b.evaluate(&at)) {
                assert_eq!(x <= y, claim, "{a:?} <= {b:?} at {at:?}");
            }
        }
    }
    assert!(decided > 300, "only {decided} were decided");
}

#[test]
fn the_search_finds_the_first_witness() {
    for seed in 0..400 {
        let mut space = Space::new(seed);
        let goal = space.expression(2, &OPS[..3]).is_below(space.expression(2, &OPS[..3]));
        let every_input = Int::sum(space.inputs.clone()).is_below(100);
        let first = space.points().into_iter().find(|at| goal.evaluate(at) == Some(1));
        match find(&[goal.clone(), every_input], Sizes::AsInCode) {
            Search::Found(at) => assert_eq!(Some(at), first, "{goal:?}"),
            Search::Impossible => assert_eq!(first, None, "{goal:?}"),
            Search::Undecided => panic!("{goal:?} is small enough to decide"),
        }
    }
}

#[test]
fn a_counter_stays_below_its_symbolic_bound() {
    let extent = |name| Input::named(name, IntType::I32).limited_to(1, i128::MAX).int();
    let (n, m) = (extent("n"), extent("m"));
    let i = Input::named("i", IntType::I32).counting_below(&n).int();
    assert_eq!((&i * &m + &m).at_most(&(&n * &m)), Some(true));
    assert_eq!((&n * 24 * &m).at_most(&(&n * &m * 4)), Some(false));
    assert_eq!((&n * 4 * &m * 4).formula(), "16*n*m");
    assert_eq!(i.at_most(&m), None);
}

#[test]
fn types_follow_the_wider_operand() {
    let of = |ty| Input::named("x", ty).int();
    assert_eq!((of(IntType::I32) * 4).ty(), IntType::I32);
    assert_eq!((of(IntType::I32) * (1i64 << 31)).ty(), IntType::I64);
    assert_eq!((of(IntType::I32) * of(IntType::U32)).ty(), IntType::U32);
    assert_eq!((of(IntType::U32) * of(IntType::I64)).ty(), IntType::I64);
}

#[test]
fn runaway_values_are_invalid_and_runaway_graphs_are_summarised() {
    let doubled = (0..200).fold(Int::fixed(3), |int, _| &int * 2);
    assert!(doubled.is_invalid());
    assert!(Int::fixed(1).div_trunc(0).is_invalid());
    let squared = (0..10_000).fold(Int::opaque("x", IntType::I32), |int, _| &int * &int + 1);
    assert_eq!(squared.ty(), IntType::I32);
}

#[test]
fn a_formula_does_not_depend_on_the_inputs_made_before() {
    for _ in 0..20 {
        let [n, m] = ["n", "m"].map(|name| Int::opaque(name, IntType::I32));
        let [a, b, c] = [n.div_trunc(3), m.div_trunc(3), n.rem_trunc(5)];
        assert_eq!((&c * &b * &a).formula(), "(n / 3)*(m / 3)*(n % 5)");
        assert_eq!((&c * &b * &a).equals(&(&a * &c * &b)), Some(true));
    }
}

#[test]
fn a_remembered_search_gives_what_a_fresh_one_does() {
    let factors_within = |lo: i128, hi: i128| {
        let [x, y] = ["x", "y"].map(|name| Input::named(name, IntType::I64).within(lo, hi).int());
        let found = find(&[(&x * &y).is_equal_to(101), x.is_at_most(&y)], Sizes::AsInCode).found();
        found.map(|at| at.iter().map(|(_, value)| value).collect::<Vec<_>>())
    };
    for _ in 0..2 {
        assert_eq!(factors_within(2, 200), None);
        assert_eq!(factors_within(1, 200), Some(vec![1, 101]));
    }
}

#[test]
fn a_formula_that_multiplies_out_without_end_is_left_unwritten() {
    let inputs = ["a", "b", "c", "d"].map(|name| Int::opaque(name, IntType::I64));
    let nested = |depth| (0..depth).fold(Int::fixed(3), |int, _| int.div_trunc(3) * Int::sum(&inputs));
    assert_eq!(nested(1).formula(), "a + b + c + d");
    assert_eq!(nested(30).formula(), "?");
}
