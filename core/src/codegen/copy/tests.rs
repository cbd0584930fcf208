//! Every plan's index arithmetic, on the CPU executor, against offsets computed on the host.

use fastrand::Rng;

use super::plan::Plan;
use super::problem::{DST, Problem, SRC, Side};
use super::verify;
use crate::codegen::index::{Mapping, Mode};
use crate::codegen::job::Step;
use crate::codegen::program::Executor;
use crate::layout::Swizzle;

/// Lays `extents` out in a random order, at times padded, sliced, reversed or broadcast.
fn random_mapping(rng: &mut Rng, extents: &[i64], side: Side) -> Mapping {
    let mut order: Vec<_> = (0..extents.len()).collect();
    rng.shuffle(&mut order);
    let mut mapping = Mapping::plain(extents.iter().map(|&extent| (extent, 0)));
    let mut stride = if rng.u8(..10) == 0 { 2 } else { 1 };
    for axis in order {
        if side == Side::Source && rng.u8(..10) == 0 {
            continue;
        }
        mapping.modes[axis].stride = if rng.u8(..10) == 0 { -stride } else { stride };
        stride = stride * extents[axis] + if rng.u8(..5) == 0 { rng.i64(1..17) } else { 0 };
    }
    mapping.offset = if rng.u8(..5) == 0 { rng.i64(1..20) } else { 0 };
    mapping.swizzle = (rng.u8(..10) == 0).then(|| Swizzle::new(2, rng.i128(0..4), 3).unwrap());
    mapping
}

fn random_problem(rng: &mut Rng) -> Problem {
    let unit = 1 << rng.u32(0..5);
    let (rank, even) = (rng.usize(1..=5), rng.u8(..3) == 0);
    let mut room = 40_000 / unit;
    let mut extents: Vec<i64> = (0..rank)
        .map(|axis| {
            let most = (room as f64).powf(1.3 / (rank - axis) as f64).min(room as f64).max(1.0) as i64;
            let extent = if even { 1 << rng.i64(1..=most).ilog2() } else { rng.i64(1..=most) };
            room /= extent;
            extent
        })
        .collect();
    let src = random_mapping(rng, &extents, Side::Source);
    if rng.u8(..8) == 0 {
        rng.shuffle(&mut extents);
    }
    Problem::new(unit, src, random_mapping(rng, &extents, Side::Destination))
}

fn assert_copies(problem: &Problem, plan: Plan) {
    let Some(built) = plan.build(problem) else { return };
    let mut program = verify::prepared(problem, 7);
    program.call(built.kernel);
    let reads = [(SRC, Side::Source), (DST, Side::Destination)]
        .map(|(from, side)| program.job.push(Step::Read { from, words: problem.bytes(side) as usize / 8 }));
    let outcome = program.run(&mut Executor::Cpu, &()).unwrap();
    assert_eq!(outcome.fault, None, "{problem:?} {}", built.description);
    let [src, dst] = reads.map(|read| -> Vec<u8> {
        outcome.steps[read].words.iter().flat_map(|word| word.to_le_bytes()).collect()
    });
    let (mut expected, unit) = (vec![0xA5; dst.len()], problem.unit as usize);
    for index in 0..problem.size() {
        let [from, to] = [&problem.src, &problem.dst].map(|mapping| mapping.value(index) as usize * unit);
        expected[to..to + unit].copy_from_slice(&src[from..from + unit]);
    }
    assert!(dst == expected, "{problem:?} {}", built.description);
}

#[test]
fn random_plans_copy_random_layouts() {
    let mut rng = Rng::with_seed(8);
    let plans = Plan::all(&transpose(4, 64, 64));
    for round in 0..200 {
        let problem = random_problem(&mut rng);
        assert_copies(&problem, plans[rng.usize(..plans.len())]);
        assert_copies(
            &problem,
            if round % 8 == 0 { Plan::Naive } else { rng.choice(Plan::openings(&problem)).unwrap() },
        );
    }
}

#[test]
fn skewed_tiles_write_each_element() {
    let mut rng = Rng::with_seed(1);
    let plans = Plan::all(&transpose(4, 64, 64));
    let mut skewed = 0;
    while skewed < 24 {
        let unit = 1 << rng.u32(0..5);
        let extents = [rng.i64(1..4), rng.i64(300..700) / (unit + 1) * 2, rng.i64(50..90)];
        let [src, dst] =
            [Side::Source, Side::Destination].map(|side| random_mapping(&mut rng, &extents, side));
        let (problem, plan) = (Problem::new(unit, src, dst), plans[rng.usize(..plans.len())]);
        if plan.build(&problem).is_some_and(|built| built.description.contains("cut at")) {
            assert_copies(&problem, plan);
            skewed += 1;
        }
    }
}

fn transpose(unit: i64, rows: i64, columns: i64) -> Problem {
    Problem::new(
        unit,
        Mapping::plain([(rows, columns), (columns, 1)]),
        Mapping::plain([(rows, 1), (columns, rows)]),
    )
}

#[test]
fn a_common_run_becomes_wide_elements() {
    let [src, dst] = [[(64, 1), (5, 64), (3, 320)], [(64, 1), (5, 192), (3, 64)]].map(Mapping::plain);
    let simple = Problem::new(2, src.clone(), dst.clone()).simplified();
    assert_eq!((simple.unit, simple.dst.modes), (16, vec![Mode { extent: 120, stride: 1 }]));
    assert_eq!(Problem::new(2, Mapping { offset: 2, ..src }, dst).simplified().unit, 4);
}

#[test]
fn indices_are_wide_only_where_they_must_be() {
    let is_wide = |problem| super::source(&problem).unwrap().contains("long long)");
    assert!(!is_wide(transpose(1, 50_001, 60_001)));
    assert!(is_wide(transpose(1, 70_001, 70_001)));
}

#[test]
fn verification_notices_wrong_and_stray_writes() {
    let padded = |pitch| Mapping::plain([(8, 1), (8, pitch)]);
    let problem = Problem::new(4, padded(8), padded(10));
    let mismatches = |copied: Problem| {
        let mut program = verify::prepared(&problem, 1);
        program.call(Plan::Naive.build(&copied).unwrap().kernel);
        let verification = verify::add(&mut program, &problem);
        verification.mismatches(&program.run(&mut Executor::Cpu, &()).unwrap()).unwrap()
    };
    assert_eq!(mismatches(problem.clone()), 0);
    assert_eq!(mismatches(Problem::new(4, Mapping::plain([(8, 8), (8, 1)]), padded(10))), 56);
    let with_padding = |pitch| Mapping::plain([(9, 1), (7, pitch)]);
    assert_eq!(mismatches(Problem::new(4, with_padding(8), with_padding(10))), 8 + 7);
}

#[test]
fn collisions_agree_with_brute_force() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..2000 {
        let mapping = Mapping::plain((0..rng.usize(1..5)).map(|_| (rng.i64(1..5), rng.i64(-30..60))));
        let offsets: std::collections::HashSet<_> =
            (0..mapping.size()).map(|index| mapping.value(index)).collect();
        match super::collision(&mapping).unwrap() {
            Some([a, b]) => {
                assert!(a < b && b < mapping.size() && mapping.value(a) == mapping.value(b), "{mapping:?}")
            }
            None => assert_eq!(offsets.len() as i64, mapping.size(), "{mapping:?}"),
        }
    }
}
