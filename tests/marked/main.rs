//! Every file under `tests/cases`, and every example of source code in the manual, each as a test of its own:
//! `cargo test --test marked founding/row_offset`.

mod case;
#[path = "../stridewise/fenced.rs"]
mod fenced;
mod respelling;
#[expect(dead_code, reason = "shared with the other tests")]
#[path = "../stridewise/support.rs"]
mod support;

use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Arguments, Trial};

use case::Case;

type Check = fn(&Case) -> Vec<String>;

const CHECKS: [(&str, Check); 4] = [
    ("marks", Case::misses),
    ("fixes", Case::fixes_that_leave_their_finding),
    ("respelt", respelling::changes_by_spelling),
    ("edited", respelling::stale_results),
];

fn main() -> ExitCode {
    let files = support::files_below(&support::repository("tests/cases"));
    let mut cases: Vec<Case> = files.iter().filter_map(|path| Case::read(path)).collect();
    let in_files = cases.len();
    cases.extend(fenced::Block::all_in_manual().iter().filter_map(Case::in_manual));
    assert!(in_files > 0 && cases.len() > in_files);

    let trials = cases.into_iter().map(Arc::new).flat_map(|case| {
        CHECKS.map(|(name, check)| {
            let case = case.clone();
            Trial::test(format!("{}::{name}", case.name), move || match &check(&case)[..] {
                [] => Ok(()),
                failures => Err(failures.join("\n").into()),
            })
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
