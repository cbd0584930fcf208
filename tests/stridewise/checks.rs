//! Every kind of check, as a suite that any device can be put through.

use fastrand::Rng;
use stridewise_core::{Check, Device, Language, Report, RunOptions};

use crate::support::{analyze, worker};

/// A worksheet, and what the check of its last line must find.
pub struct Case {
    pub text: String,
    code: &'static str,
    mismatches: u64,
    first: Option<u64>,
}

fn case(code: &'static str, text: &str, mismatches: u64, first: Option<u64>) -> Case {
    Case { text: text.replace("; ", "\n"), code, mismatches, first }
}

impl Case {
    pub fn check(&self, options: &RunOptions) -> Check {
        let checks =
            analyze(Language::Worksheet, &self.text).checks(Some(self.text.lines().count()), options);
        let check = checks.unwrap().into_iter().find(|check| check.code == self.code);
        check.unwrap_or_else(|| panic!("no {} check in\n{}", self.code, self.text))
    }

    pub fn is_faulty(&self) -> bool {
        self.mismatches > 0
    }

    pub fn assert(&self, device: Device, worker: &mut stridewise_gpu::Worker) -> Report {
        let text = &self.text;
        let report = self.check(&RunOptions::default()).run(device, worker, &());
        let report = report.unwrap_or_else(|error| panic!("{text}\n{error}"));
        let found = report.principal();
        assert_eq!(found.card.is_some(), device == Device::Gpu);
        let first = found.first_mismatch.as_ref().map(|mismatch| mismatch.index);
        assert_eq!((found.mismatches, first), (self.mismatches, self.first), "{text}\n{report:?}");
        assert_eq!(report.prediction.is_faulty, Some(self.is_faulty()), "{text}");
        assert!(
            report.agrees() && found.is_complete() && report.passed() != self.is_faulty(),
            "{text}\n{report:?}"
        );
        report
    }
}

/// A faulty and a correct form of each kind, with counts worked out by hand.
pub fn cases() -> Vec<Case> {
    const COMPOSITION: &str = "inadmissible-composition";
    const COMPLEMENT: &str = "inadmissible-complement";
    const OVERFLOW: &str = "index-overflow";
    const SLICE: &str = "invalid-slice";
    const ALLOCATION: &str = "allocation-too-small";
    let wide = "out = tensor(bf16, (4099,4):(524288,1)); dyn row: i32 in 0..4099";
    let plane = "plane = tensor(f32, (6,10):(10,1))";
    vec![
        case(COMPOSITION, "composition((4,4):(3,5), 20:3)", 18, Some(2)),
        case(COMPOSITION, "composition(20:3, (4,4):(3,5))", 0, None),
        case(COMPOSITION, "composition((4,4):(1@0,1@1), (2,4):(2,4))", 0, None),
        case(COMPOSITION, "dyn n in 1..100; composition((n,8):(1,n), 4:1)", 1, Some(3)),
        case(COMPOSITION, "dyn m; zipped_divide((m,8):(8,1), (16,4))", 0, None),
        case(COMPOSITION, "logical_divide((6,4):(4,1), 3:1)", 0, None),
        case(COMPLEMENT, "complement((4,2):(1,8), 32)", 0, None),
        case(COMPLEMENT, "logical_divide(12:1, (2,2):(1,3))", 4, Some(2)),
        case("inadmissible-inverse", "right_inverse((4,8):(8,1))", 0, None),
        case(OVERFLOW, &format!("{wide}; domain_offset((row, 0), out)"), 3, Some(4096)),
        case(OVERFLOW, &format!("{wide}; domain_offset((i64(row), 0), out)"), 0, None),
        case(OVERFLOW, &format!("{wide}; dyn column: i32 in 0..4; out[row, column]"), 12, Some(4 * 4096)),
        case(OVERFLOW, &format!("{wide}; assume row < 4096; out[row, 1]"), 0, None),
        case(OVERFLOW, "out = tensor(u8, 4100:1048576); dyn row: u32 in 0..4100; out[row]", 4, Some(4096)),
        case(SLICE, "pool = tensor(i32, 12:1); slice(pool, axis=0, start=2, stop=7)", 0, None),
        case(SLICE, "pool = tensor(i32, 12:1); slice(pool, axis=0, start=8, stop=13)", 1, Some(4)),
        case(
            SLICE,
            &format!("{plane}; dyn stop in 5..=10; slice(plane, axis=1, start=4, stop=stop)"),
            0,
            None,
        ),
        case(SLICE, &format!("{plane}; slice(plane, axis=1, start=8, stop=12)"), 12, Some(1)),
        case(
            SLICE,
            "t = tensor(f32, Sw<2,0,3> o 0 o (8,8):(8,-1)); slice(t, axis=0, start=3, stop=6)",
            0,
            None,
        ),
        case(ALLOCATION, "b = alloc(4*5*7); tensor(f32, make_layout((5,4,7)), on=b)", 105, Some(35)),
        case(ALLOCATION, "dyn n, m; b = alloc(4*n*m); tensor(f32, make_layout((n,4,m)), on=b)", 48, Some(16)),
        case(ALLOCATION, "dyn n, m; b = alloc(16*n*m); tensor(f32, make_layout((n,4,m)), on=b)", 0, None),
        case(
            "out-of-bounds",
            "tile = tensor(f32, (8,8):(8,1)); dyn lane in 0..32; tile[lane, 0]",
            24,
            Some(8),
        ),
        case(
            "out-of-bounds",
            "tile = tensor(f32, (8,8):(8,1)); dyn lane in 0..32; tile[lane % 8, 0]",
            0,
            None,
        ),
        case("layout", "Sw<3,3,3> o 0 o ((8,2),64):((64,-512),1)", 0, None),
        case("layout", "(300,301):(20000000,-3)", 0, None),
        case("layout", "make_identity_layout((3,5))", 0, None),
    ]
}

/// A nested layout as text, after the declarations that it needs, and its offsets by brute force.
fn random_layout(rng: &mut Rng) -> (String, Vec<(String, i128)>, Vec<i64>) {
    let scale = [9, 3000, 1 << 33][rng.usize(..3)];
    let modes: Vec<(i64, i64)> =
        (0..rng.usize(1..=6)).map(|_| (rng.i64(1..=5), rng.i64(-scale / 3..=scale))).collect();
    let mut offsets = vec![0];
    for &(extent, stride) in &modes {
        offsets =
            (0..extent).flat_map(|step| offsets.iter().map(move |offset| offset + step * stride)).collect();
    }
    let mut values = Vec::new();
    let mut entry = |rng: &mut Rng, value: i64| {
        if rng.u8(..4) > 0 {
            return value.to_string();
        }
        values.push((format!("n{}", values.len()), i128::from(value)));
        format!("n{}", values.len() - 1)
    };
    let mut parts: Vec<_> =
        modes.iter().map(|&(extent, stride)| (entry(rng, extent), entry(rng, stride))).collect();
    while parts.len() > 1 {
        let start = rng.usize(..parts.len() - 1);
        let (shape, stride): (Vec<_>, Vec<_>) =
            parts.drain(start..rng.usize(start + 2..=parts.len())).unzip();
        parts.insert(start, (format!("({})", shape.join(",")), format!("({})", stride.join(","))));
    }
    let mut text = format!("{}:{}", parts[0].0, parts[0].1);
    if rng.u8(..3) == 0 {
        let (bits, base, shift, moved) = (rng.u32(1..=3), rng.u32(0..=3), rng.u32(3..=4), rng.i64(0..9));
        let mask = ((1 << bits) - 1) << base;
        offsets
            .iter_mut()
            .for_each(|offset| *offset = (*offset + moved) ^ ((*offset + moved) >> shift & mask));
        text = format!("Sw<{bits},{base},{shift}> o {moved} o {text}");
    }
    let declarations: String = values.iter().map(|(name, _)| format!("dyn {name}: i64\n")).collect();
    (declarations + &text, values, offsets)
}

/// The kernel's offsets equal the engine's on `device`, and the engine's equal brute force.
pub fn assert_random_layouts(seeds: std::ops::Range<u64>, device: Device) {
    let mut worker = worker();
    for seed in seeds {
        let (text, values, offsets) = random_layout(&mut Rng::with_seed(seed));
        let analysis = analyze(Language::Worksheet, &text);
        let subject = analysis.answers.last().and_then(|answer| answer.subject.as_ref()).expect(&text);
        let layout = subject.layout().unwrap();
        let mut at = stridewise_core::num::Assignment::default();
        for input in layout.integers().flat_map(|int| int.inputs()) {
            at.set(&input, values.iter().find(|(name, _)| name == input.name()).unwrap().1);
        }
        assert!(
            layout.concrete(&at).unwrap().offsets().eq(offsets.iter().map(|&offset| i128::from(offset))),
            "{text}"
        );

        let mut options = RunOptions::default();
        options.values = values;
        let report = subject.checks(&options)[0].run(device, &mut worker, &()).expect(&text);
        assert_eq!(report.principal().checked, 0..offsets.len() as u64, "{text}");
        assert!(report.passed() && report.gpu.is_some() == (device == Device::Gpu), "{text}\n{report:?}");
    }
}

#[test]
fn every_kind_of_check_runs_on_the_cpu() {
    for case in cases() {
        case.assert(Device::Cpu, &mut worker());
    }
}

#[test]
fn random_layouts_agree_with_brute_force_on_the_cpu() {
    assert_random_layouts(0..500, Device::Cpu);
}

#[test]
fn random_compositions_count_what_brute_force_counts() {
    let mut rng = Rng::with_seed(5);
    let (mut faulty, mut fine) = (0, 0);
    for _ in 0..400 {
        let mut layout =
            || format!("({},{}):({},{})", rng.u8(2..7), rng.u8(1..7), rng.u8(1..7), rng.u8(0..13));
        let (a, b) = (layout(), layout());
        let analysis = analyze(Language::Worksheet, &format!("composition({a}, {b})"));
        let checks = analysis.checks(None, &RunOptions::default()).unwrap();
        let Ok(report) = checks[0].run(Device::Cpu, &mut worker(), &()) else { continue };
        assert!(report.agrees(), "{a} {b} {report:?}");
        if report.passed() {
            fine += 1;
            continue;
        }
        let [a, b] = [a, b].map(|text| text.parse::<stridewise_core::layout::Layout>().unwrap());
        let result =
            stridewise_core::layout::Algebra::new(stridewise_core::layout::Dialect::Cpp).composition(&a, &b);
        let [a, b, result] =
            [a, b, result.unwrap()].map(|layout| layout.concrete(&Default::default()).unwrap());
        let wrong: Vec<u64> =
            (0..b.size()).filter(|&i| result.at(i) != a.at(b.at(i))).map(|i| i as u64).collect();
        assert_eq!((report.cpu.mismatches, &report.cpu.positions), (wrong.len() as u64, &wrong));
        faulty += 1;
    }
    assert!(faulty >= 10 && fine >= 10, "{faulty} faulty and {fine} fine");
}

#[test]
fn random_complements_are_as_predicted() {
    let (mut rng, mut options, mut outcomes) = (Rng::with_seed(7), RunOptions::default(), [0, 0]);
    options.hints = true;
    for _ in 0..200 {
        let [a, b, x, y, target] = [1..5, 1..5, 0..5, 0..13, 1..60].map(|range| rng.u8(range));
        let text = format!(
            "import cutlass.cute as cute\n@cute.jit\ndef f():\n    \
             cute.complement(cute.make_layout(({a}, {b}), stride=({x}, {y})), {target})"
        );
        let checks = analyze(Language::Python, &text).checks(Some(4), &options).unwrap();
        let report = checks[0].run(Device::Cpu, &mut worker(), &()).expect(&text);
        assert!(report.agrees() && report.prediction.is_faulty.is_some(), "{text}\n{report:?}");
        outcomes[usize::from(report.passed())] += 1;
    }
    assert!(outcomes.iter().all(|&count| count >= 20), "{outcomes:?}");
}

#[test]
fn real_accesses_fault_or_land_elsewhere_until_widened() {
    let reports: Vec<_> = (cases().iter().filter(|case| case.code == "index-overflow" && case.is_faulty()))
        .map(|case| case.assert(Device::Cpu, &mut worker()).cpu)
        .collect();
    assert!(reports.iter().all(|found| found.corrected == Some(true)));
    assert!(reports[0].fault.as_ref().unwrap().contains("byte -4294967296"));
    let unsigned = &reports[2];
    assert!(unsigned.fault.is_none() && unsigned.notes[1].contains("another element"), "{unsigned:?}");
}

#[test]
fn values_can_be_set_and_an_overrun_is_counted_in_bytes() {
    let case = case(
        "allocation-too-small",
        "dyn n, m; b = alloc(4*n*m); tensor(f32, make_layout((n,4,m)), on=b)",
        0,
        None,
    );
    let mut options = RunOptions::default();
    options.values = vec![("n".into(), 100), ("m".into(), 30)];
    let found = case.check(&options).run(Device::Cpu, &mut worker(), &()).unwrap().cpu;
    assert_eq!((found.mismatches, found.overrun_bytes, found.corrected), (9000, Some(36_000), Some(true)));
}

#[test]
fn a_slice_far_longer_than_its_parent_is_refused() {
    let case = case("invalid-slice", "slice(tensor(f32, 4:1), axis=0, start=0, stop=60000000000)", 0, None);
    assert!(case.check(&RunOptions::default()).obstacle().unwrap().contains("too many"));
}

#[test]
fn a_dividend_beyond_64_bits_is_refused() {
    let text = "dyn n: i64 in 5..=6; t = tensor(u8, 16:1); t[n * 4611686018427387904 / 2305843009213693952]";
    let check = case("index-overflow", text, 0, None).check(&RunOptions::default());
    assert!(check.obstacle().unwrap().contains("more than 64 bits"));
}

#[test]
fn a_limit_keeps_the_predicted_fault_in_view_and_says_that_it_is_partial() {
    let mut options = RunOptions::default();
    options.limit = Some(1000);
    let big = "out = tensor(bf16, (536870913,4):(4,1)); dyn row: i32 in 0..536870913";
    for (code, line, mismatches) in [
        ("index-overflow", "domain_offset((row, 0), out)", 1),
        ("invalid-slice", "slice(out, axis=0, start=1, stop=536870900)", 0),
        ("invalid-slice", "slice(out, axis=0, start=1, stop=536870915)", 2),
        ("allocation-too-small", "tensor(u8, 536870913:1, on=alloc(536870900))", 13),
    ] {
        let report = case(code, &format!("{big}; {line}"), 0, None)
            .check(&options)
            .run(Device::Cpu, &mut worker(), &())
            .unwrap();
        assert!(report.agrees() && !report.cpu.is_complete(), "{line}\n{report:?}");
        assert_eq!(report.cpu.mismatches, mismatches, "{line}");
    }
}
