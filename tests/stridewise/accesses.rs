//! What is said about memory accesses: hovers, remedies, limits and timings.

use stridewise_core::codegen::{Job, Outcome};
use stridewise_core::{
    Analysis, Engine, Gpu, Language, Monitor, NoFiles, Options, RunError, Severity, Source,
};

use crate::support::{alarms, analyze};

const STAGING: &str = "\
t = thread_index(128)
data = tensor(f16, (64,64):(4096,1))
tile = tensor(f16, (64,64):(64,1), smem)
plan = make_tiled_copy(Copy_Atom(UniversalCopy(u128), f16), THREADS, (1,8):(0,1))
copy(plan, plan.get_slice(t).partition_S(data), plan.get_slice(t).partition_D(tile))
";

fn staging(threads: &str) -> (String, Analysis) {
    let text = STAGING.replace("THREADS", threads);
    let analysis = analyze(Language::Worksheet, &text);
    (text, analysis)
}

fn hover_on_copy(threads: &str) -> Vec<String> {
    let (_, analysis) = staging(threads);
    let subject = analysis.subjects.iter().find(|it| it.location().text().starts_with("copy(plan")).unwrap();
    subject.facts().iter().map(|fact| format!("{}: {}", fact.name, fact.text)).collect()
}

#[test]
fn a_hover_on_a_copy_gives_width_sectors_and_conflicts() {
    let along = hover_on_copy("(16,8):(8,1)");
    assert!(along.contains(&"vector width: 128 bits, 8 elements".into()), "{along:?}");
    assert!(
        along.contains(&"sectors per warp: 16 for each 16-byte load, the fewest possible".into()),
        "{along:?}"
    );
    assert!(along.contains(&"bank conflicts: none in the 16-byte store".into()), "{along:?}");

    let down = hover_on_copy("(64,2):(1,64)");
    assert!(
        down.contains(&"sectors per warp: 32 for each 16-byte load, where 16 would do".into()),
        "{down:?}"
    );
    let conflicts = "bank conflicts: 8-way in the 16-byte store: 32 wavefronts where 4 would do";
    assert!(down.contains(&conflicts.into()), "{down:?}");
}

#[test]
fn a_remedy_suits_every_access_to_the_tile() {
    let titles = |more: &str| {
        let text = format!(
            "t = thread_index(32)\ntile = tensor(f32, (32,32):(32,1), smem)\ntile(t % 8, t / 8)\n{more}"
        );
        let analysis = analyze(Language::Worksheet, &text);
        let fixes = &alarms(&analysis).next().unwrap().fixes;
        for fix in fixes {
            assert_eq!(alarms(&analyze(Language::Worksheet, &fix.apply(&text))).count(), 0, "{}", fix.title);
        }
        fixes.iter().map(|fix| fix.title.clone()).collect::<Vec<_>>()
    };
    assert_eq!(titles(""), ["Swizzle the tile with `Sw<3,2,3>`", "Lay the tile out as `(32,32):(36,1)`"]);
    // A whole column needs all five bits of the bank to change, which the first access cannot bear.
    assert_eq!(titles("tile(t, 0)"), [""; 0]);
}

#[test]
fn findings_do_not_wait_for_the_search() {
    let (text, searched) = staging("(64,2):(1,64)");
    let source = Source::new("input", Language::Worksheet, &*text);
    let quick = Engine::default().analyze(&source, &Options::default(), &NoFiles).unwrap();
    let (quick, searched) = (alarms(&quick).next().unwrap(), alarms(&searched).next().unwrap());
    assert_eq!((&quick.message, &quick.witness), (&searched.message, &searched.witness));
    assert_eq!((quick.fixes.len(), searched.fixes.len()), (0, 2));
}

#[test]
fn the_limit_of_shared_memory_follows_the_architecture() {
    let severity = |kib: u32, architecture: Option<&str>| {
        let mut options = Options::default();
        options.architecture = architecture.map(str::to_owned);
        let source = Source::new("input", Language::Worksheet, &*format!("alloc({}, smem)", 1024 * kib));
        let analysis = Engine::default().analyze(&source, &options, &NoFiles).unwrap();
        alarms(&analysis).next().map(|found| found.severity)
    };
    assert_eq!((severity(99, Some("sm_86")), severity(100, Some("sm_86"))), (None, Some(Severity::Error)));
    assert_eq!((severity(227, Some("sm_90a")), severity(228, Some("sm_90a"))), (None, Some(Severity::Error)));
    assert_eq!((severity(227, None), severity(228, None)), (None, Some(Severity::Warning)));
    assert_eq!(severity(328, None), Some(Severity::Error));
}

/// Answers each timing with the next of these cycle counts, and keeps the job.
struct Stopwatch(Vec<i64>, Option<Job>);

impl Gpu for Stopwatch {
    fn name(&mut self, _: &dyn Monitor) -> Result<String, RunError> {
        Ok("a stand-in".into())
    }

    fn execute(&mut self, job: &Job, _: &dyn Monitor) -> Result<Outcome, RunError> {
        let mut outcome = Outcome::default();
        for cycles in &self.0 {
            outcome.record(0.0, Vec::new());
            outcome.record(0.0, vec![*cycles, 100]);
        }
        self.1 = Some(job.clone());
        Ok(outcome)
    }

    fn recall(&self, _: &str) -> Option<String> {
        None
    }

    fn remember(&self, _: &str, _: &str) {}
}

#[test]
fn a_timing_sends_both_patterns_and_judges_the_answer() {
    let [timing] = &staging("(64,2):(1,64)").1.bank_timings(None)[..] else { panic!("expected one timing") };
    let mut gpu = Stopwatch(vec![3201, 402], None);
    let report = timing.run(&mut gpu, &()).unwrap();
    assert_eq!((report.agrees(), report.lost_cycles()), (true, 28));
    let job = gpu.1.unwrap();
    assert_eq!(job.buffers[0].words[..3], [0, 128, 256]);
    assert_eq!(job.buffers[2].words[..3], [0, 144, 288]);
    assert!(!timing.run(&mut Stopwatch(vec![1600, 402], None), &()).unwrap().agrees());
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs a GPU"]
fn a_gpu_takes_the_predicted_cycles() {
    let case = crate::support::repository("tests/cases/reports/bank_conflict_ldmatrix_m_major_tile.cu");
    let mut run = std::process::Command::new(env!("CARGO_BIN_EXE_stridewise"));
    let output = run.args(["run", "--device", "gpu", "--format", "json"]).arg(case).output().unwrap();
    let rows = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    let timed: Vec<_> = rows.map(Result::unwrap).filter(|row| row["code"] == "bank-conflict").collect();
    assert_eq!(timed.len(), 2);
    assert!(timed.iter().all(|row| row["agrees"] == true), "{timed:?}");
}
