//! Verdicts that involve run-time integers hold for the values that those can take.

use fastrand::Rng;
use stridewise_core::layout::{Algebra, Dialect, Layout, Mode, Scope, Tree, Verdict};
use stridewise_core::num::{Assignment, Input, Int, IntType};

use super::brute::{self, Modes, awkward, for_seeds, modes_under, tidy};

/// The modes, with some entries replaced by what `runtime` makes of them.
fn mixed(rng: &mut Rng, modes: &Modes, runtime: &mut impl FnMut(&mut Rng, i128) -> Int) -> Layout {
    let mut entry = |value| if rng.u8(..4) == 0 { runtime(rng, value) } else { Int::fixed(value) };
    let modes: Vec<_> =
        modes.iter().map(|&(extent, stride)| Mode::new(entry(extent), entry(stride))).collect();
    Layout::from_modes(Tree::flat(modes)).unwrap()
}

/// Whether `result` has B's size and equals A∘B inside A's domain.
fn is_right(result: &Layout, a: &Layout, b: &Layout, at: &Assignment) -> bool {
    let (result, a, b) = (modes_under(result, at), modes_under(a, at), modes_under(b, at));
    brute::size(&result) == brute::size(&b) && brute::first_mismatch(&result, &a, &b).is_none()
}

#[test]
fn known_run_time_values_get_certain_verdicts() {
    let mut wrong = 0;
    for_seeds(2000, |rng| {
        let known = &mut |_: &mut Rng, value| Int::runtime(value, IntType::I32);
        let (a, b) = (tidy(rng, 3, &[2, 3, 4, 6], &[1, 1, 2]), awkward(rng, 2, 1..=6));
        let (a, b) = (mixed(rng, &a, known), mixed(rng, &b, known));
        let mut algebra = Algebra::new(Dialect::Cpp);
        let Ok(result) = algebra.composition(&a, &b) else { return };
        let report = &algebra.reports()[0];
        let is_right = is_right(&result, &a, &b, &Assignment::default());
        match report.refutation() {
            Some(refutation) if refutation.scope == Scope::Harmless => {}
            refutation => assert_eq!(refutation.is_none(), is_right, "{report}"),
        }
        wrong += usize::from(!is_right);
    });
    assert!(wrong > 100);
}

#[test]
fn stated_conditions_are_enough_and_examples_are_real() {
    let (mut proved, mut conditional, mut refuted) = (0, 0, 0);
    for_seeds(700, |rng| {
        let mut inputs = Vec::new();
        let unknown = &mut |rng: &mut Rng, _| {
            let divisor = [1, 1, 2, 4][rng.usize(..4)];
            inputs.push(Input::named("n", IntType::I32).within(1, 12).divisible_by(divisor).build());
            Int::from(inputs[inputs.len() - 1].clone())
        };
        let (a, b) = (tidy(rng, 3, &[2, 4, 6], &[1, 1, 2]), tidy(rng, 2, &[2, 4, 3], &[1, 1, 2]));
        let (a, b) = (mixed(rng, &a, unknown), mixed(rng, &b, unknown));
        let mut algebra = Algebra::new([Dialect::Cpp, Dialect::Dsl][rng.usize(..2)]);
        let _ = algebra.composition(&a, &b);
        let report = &algebra.reports()[0];
        for _ in 0..6 {
            let mut at = Assignment::default();
            for input in &inputs {
                at.set(input, input.divisor() * rng.i128(1..=12 / input.divisor()));
            }
            assert!(report.lawful.iter().all(|lawful| is_right(lawful, &a, &b, &at)), "{report} at {at:?}");
            let holds =
                report.conditions().iter().all(|condition| condition.holds().evaluate(&at) == Some(1));
            if let Some(result) = report.toolchain.as_ref().ok().filter(|_| holds && !inputs.is_empty()) {
                assert!(is_right(result, &a, &b, &at), "{report} at {at:?}");
                *(if report.verdict == Verdict::Proved { &mut proved } else { &mut conditional }) += 1;
            }
        }
        if let (Ok(result), Some(wrong)) = (&report.toolchain, report.refutation()) {
            assert!(wrong.scope == Scope::Harmless || !is_right(result, &a, &b, &wrong.example), "{report}");
            refuted += 1;
        }
    });
    assert!(proved > 100 && conditional > 100 && refuted > 100, "{proved} {conditional} {refuted}");
}

#[test]
fn a_promised_divisor_proves_a_divide_across_run_time_modes() {
    let verdicts = |divisor| {
        let rows = Input::named("rows", IntType::I32).divisible_by(divisor).int();
        let [heads, pitch] = ["heads", "pitch"].map(|name| Input::named(name, IntType::I32).int());
        let layout = Layout::from_modes(Tree::flat([Mode::new(rows, 1), Mode::new(heads, pitch)])).unwrap();
        let mut algebra = Algebra::new(Dialect::Dsl);
        algebra.logical_divide(&layout, &Tree::Leaf(Int::fixed(64))).unwrap();
        algebra.reports()[1].conditions().iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    assert_eq!(verdicts(64), [""; 0]);
    assert_eq!(verdicts(8), ["one of `64` and `rows` divides the other"]);
}

#[test]
fn a_borrow_between_modes_of_b_is_never_proved_away() {
    let pitch = Input::named("pitch", IntType::I32).int();
    for stride in [pitch, Int::fixed(1 << 62)] {
        let a = Layout::from_modes(Tree::flat([Mode::new(4, stride), Mode::new(4, 1)])).unwrap();
        let mut algebra = Algebra::default();
        // B(3) is 3, which is A's last coordinate in its first mode and not one before its second.
        algebra.composition(&a, brute::flat(&[(2, 4), (2, -1)])).unwrap();
        let report = &algebra.reports()[0];
        assert!(!report.is_clean() && report.lawful.is_none(), "{report}");
    }
}
