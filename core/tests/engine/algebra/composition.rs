//! Composition's verdicts, witnesses and lawful results, against enumeration.

use fastrand::Rng;
use stridewise_core::layout::{Algebra, Basis, Cause, Dialect, Layout, Mode, Report, Scope, Stride, Tree};
use stridewise_core::layout::{Verdict, is_composable};
use stridewise_core::num::{Assignment, Int, IntType};

use super::brute::{self, DIALECTS, Modes, at, awkward, flat, for_seeds, modes, nested};

fn report(dialect: Dialect, a: &Layout, b: &Layout) -> Report {
    let mut algebra = Algebra::new(dialect);
    let result = algebra.composition(a, b);
    let [report] = algebra.reports() else { panic!("one step makes one report: {result:?}") };
    assert_eq!(result.ok().as_ref(), report.result());
    (**report).clone()
}

/// Holds the verdict on the toolchain's result to enumeration, and says whether that result is wrong.
fn check_verdict(report: &Report, a: &Modes, b: &Modes) -> bool {
    let Ok(result) = &report.toolchain else { return false };
    let wrong_at = brute::first_mismatch(&modes(result), a, b);
    let certain = report.refutation().filter(|wrong| wrong.scope == Scope::Certain);
    let witness = certain.map(|wrong| wrong.witness.unwrap());
    assert_eq!(witness.map(|witness| witness.index), wrong_at, "{report}");
    assert!(!matches!(report.verdict, Verdict::Undecided(_)), "{report}");
    if let Some(witness) = witness {
        assert_eq!(witness.got, at(&modes(result), witness.index));
        assert_eq!(witness.expected, at(a, at(b, witness.index)));
    }
    wrong_at.is_some()
}

/// Strides of A that are near to continuing one another, so that carries often cancel.
fn nearly_compact(rng: &mut Rng) -> Modes {
    let mut next = 1;
    let mut mode = |_| {
        let (extent, stride) = (rng.i128(2..=4), next + rng.i128(-1..=1));
        next = extent * stride;
        (extent, stride)
    };
    (0..4).map(&mut mode).collect()
}

#[test]
fn verdicts_and_lawful_results_agree_with_enumeration() {
    let (mut wrong, mut refused, mut mended) = (0, 0, 0);
    for_seeds(6000, |rng| {
        let a = if rng.bool() { awkward(rng, 4, -4..=20) } else { nearly_compact(rng) };
        let b = awkward(rng, 3, 0..=13);
        let report = report(DIALECTS[rng.usize(..3)], &nested(rng, &a), &nested(rng, &b));
        wrong += usize::from(check_verdict(&report, &a, &b));
        refused += usize::from(report.toolchain.is_err());
        assert_eq!(report.lawful.is_some(), brute::composition_exists(&a, &b), "{report}");
        if let Some(lawful) = &report.lawful {
            let wanted: Vec<_> = brute::offsets(&b).iter().map(|&argument| at(&a, argument)).collect();
            assert_eq!(brute::image(lawful), wanted, "{report}");
            mended += usize::from(!report.is_clean());
        }
    });
    assert!(wrong > 100 && refused > 100 && mended > 100, "{wrong} {refused} {mended}");
}

#[test]
fn negative_strides_in_b_are_judged_inside_the_domain() {
    let mut wrong = 0;
    for_seeds(2000, |rng| {
        let (a, b) = (awkward(rng, 3, -4..=20), awkward(rng, 3, -6..=9));
        let report = report(Dialect::Cpp, &flat(&a), &flat(&b));
        wrong += usize::from(check_verdict(&report, &a, &b));
        assert!(report.lawful.iter().all(|lawful| brute::first_mismatch(&modes(lawful), &a, &b).is_none()));
    });
    assert!(wrong > 50);
}

#[test]
fn each_cause_states_a_true_fact() {
    let mut seen = [0; 3];
    for_seeds(3000, |rng| {
        let (a, b) = (awkward(rng, 3, 0..=20), awkward(rng, 3, 0..=9));
        let report = report(Dialect::Cpp, &flat(&a), &flat(&b));
        match report.refutation().map(|wrong| &wrong.cause) {
            Some(Cause::Stride { mode, stride, extent, .. }) => {
                assert!(b.contains(mode) && stride % extent != 0 && extent % stride != 0, "{report}");
                seen[0] += 1;
            }
            Some(Cause::Extent { mode, count, room, .. }) => {
                assert!(b.contains(mode) && count > room && count % room != 0, "{report}");
                seen[1] += 1;
            }
            Some(Cause::Carry { parts, boundary, .. }) => {
                assert!(parts.len() > 1 && parts.iter().all(|(mode, _)| b.contains(mode)), "{report}");
                assert!(parts.iter().map(|(_, share)| share).sum::<i128>() >= *boundary, "{report}");
                seen[2] += 1;
            }
            other => assert_eq!(other, None),
        }
    });
    assert!(seen.iter().all(|&count| count > 30), "{seen:?}");
}

#[test]
fn coordinate_strides_in_a_are_composed_axis_by_axis() {
    let mut proved = 0;
    for_seeds(1500, |rng| {
        let shape = flat(&awkward(rng, 3, 1..=1)).shape();
        let (a, b) = (Layout::identity(&shape).unwrap(), awkward(rng, 2, 0..=8));
        let report = report(Dialect::Dsl, &a, &flat(&b));
        let Ok(result) = &report.toolchain else { return };
        let [a, result] = [&a, result].map(|layout| layout.concrete(&Assignment::default()).unwrap());
        let differs = |index| {
            let mut axes = (0..shape.rank()).map(|axis| Basis::new(&[axis]).unwrap());
            at(&b, index) < a.size()
                && axes.any(|axis| result.along(index, axis) != a.along(at(&b, index), axis))
        };
        let certain = report.refutation().filter(|wrong| wrong.scope == Scope::Certain);
        let found = certain.map(|wrong| wrong.witness.unwrap().index);
        assert_eq!(found, (0..brute::size(&b)).find(|&index| differs(index)), "{report}");
        proved += usize::from(report.is_clean());
    });
    assert!(proved > 300);
}

#[test]
fn coordinate_strides_in_b_pick_modes_of_a() {
    for_seeds(1000, |rng| {
        let parts = [awkward(rng, 2, 0..=20), awkward(rng, 2, 0..=20)];
        let a = Layout::tuple(&parts.each_ref().map(|part| flat(part))).unwrap();
        let b: Vec<_> = awkward(rng, 3, 1..=4).into_iter().map(|mode| (mode, rng.usize(..2))).collect();
        let mode =
            |&((extent, scale), axis)| Mode::new(extent, Stride::new(scale, Basis::new(&[axis]).unwrap()));
        let report = report(Dialect::Cpp, &a, &Layout::from_modes(Tree::flat(b.iter().map(mode))).unwrap());
        let along = |axis| {
            b.iter().map(|&((extent, scale), own)| (extent, scale * i128::from(own == axis))).collect()
        };
        let along: [Modes; 2] = [along(0), along(1)];
        let exists = (0..2).all(|axis| brute::composition_exists(&parts[axis], &along[axis]));
        assert_eq!(report.lawful.is_some(), exists, "{report}");
        let wanted = |index| (0..2).map(|axis| at(&parts[axis], at(&along[axis], index))).sum();
        let wanted: Vec<i128> = (0..brute::size(&along[0])).map(wanted).collect();
        assert!(report.lawful.iter().all(|lawful| brute::image(lawful) == wanted), "{report}");
    });
}

#[test]
fn a_domain_of_two_to_the_forty_points_is_decided() {
    let n = 1 << 20;
    let carried = report(Dialect::Cpp, &flat(&[(2 * n - 2, 1), (2, 2 * n)]), &flat(&[(n, 1), (n, 1)]));
    assert_eq!(carried.refutation().unwrap().witness.unwrap().index, n * n - 1);
    assert_eq!(is_composable(&flat(&[(2 * n - 1, 1), (2, 2 * n)]), flat(&[(n, 1), (n, 1)])), Some(true));
    // The carries at 2 and at 6 cancel for ever.
    let cancelling = report(Dialect::Exact, &flat(&[(2, 1), (3, 3), (n, 8)]), &flat(&[(n * n, 3)]));
    assert_eq!(modes(cancelling.result().unwrap()), [(n * n, 4)]);
}

/// Static `int`s take a faster way through the engine than other integers do.
#[test]
fn the_integers_type_does_not_change_the_report() {
    for_seeds(1500, |rng| {
        let (a, b, dialect) = (awkward(rng, 4, -4..=20), awkward(rng, 3, -2..=13), DIALECTS[rng.usize(..3)]);
        let wide = |modes: &Modes| {
            let mode = |&(extent, stride)| Mode::new(extent, Int::fixed_as(stride, IntType::I64));
            Layout::from_modes(Tree::flat(modes.iter().map(mode))).unwrap()
        };
        assert_eq!(report(dialect, &flat(&a), &flat(&b)), report(dialect, &wide(&a), &wide(&b)));
    });
}
