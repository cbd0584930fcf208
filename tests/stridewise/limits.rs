//! Hostile input gets an answer or a clear refusal, never a crash or a hang.

use std::path::Path;

use stridewise_core::{Analysis, Engine, Language, LoadError, Loader, Options, Source};

use crate::support::{alarms, analyze};

const PYTHON: &str = "import cutlass.cute as cute\n";
const CPP: &str = "#include <cute/tensor.hpp>\nusing namespace cute;\n";

/// Everything that the analysis says about what it could not do.
fn complaints(analysis: &Analysis) -> String {
    let unknowns = analysis.bindings.iter().filter_map(|binding| binding.layout.as_ref().err());
    let reasons = unknowns.map(|unknown| &unknown.reason).chain(alarms(analysis).map(|alarm| &alarm.message));
    reasons.chain(&analysis.incomplete).cloned().collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn assert_refused(language: Language, text: &str, cause: &str) {
    let complaints = complaints(&analyze(language, text));
    assert!(complaints.contains(cause), "{language:?} does not mention {cause:?}: {complaints}");
}

#[track_caller]
fn assert_last_layout(language: Language, text: &str, layout: &str) {
    let analysis = analyze(language, text);
    assert_eq!(analysis.bindings.last().map(|binding| binding.layout.as_deref()), Some(Ok(layout)));
}

#[test]
fn deep_brackets_are_refused() {
    let nested = format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000));
    assert_refused(Language::Worksheet, &format!("x = {nested}"), "nested");
    assert_refused(Language::Python, &format!("{PYTHON}x = cute.make_layout({nested})"), "nested");
    assert_refused(Language::Cpp, &format!("{CPP}auto x = make_layout({nested});"), "nested");
    assert_refused(
        Language::Fortran,
        &format!("program p\ninteger :: x\nx = {nested}\nend program p\n"),
        "nested",
    );
}

#[test]
fn huge_integers_are_refused() {
    assert_refused(Language::Worksheet, "2**2**40", "2^120");
    assert_refused(Language::Python, &format!("{PYTHON}x = cute.make_layout(2**2**40)"), "2^120");
}

#[test]
fn endless_recursion_ends() {
    assert_refused(
        Language::Python,
        &format!("{PYTHON}def f(n):\n    return f(n + 1)\nx = cute.make_layout(f(0))"),
        "limit",
    );
    // A C++ function has a declared type, so its result is simply a run-time integer.
    assert_last_layout(
        Language::Cpp,
        &format!("{CPP}int f(int n) {{ return f(n + 1); }}\nauto x = make_layout(f(0));"),
        "?:_1",
    );
}

#[test]
fn a_loop_of_any_length_costs_one_iteration() {
    let python = format!(
        "{PYTHON}n = 0\nfor i in range(10**12):\n    n += i\nwhile n != 1:\n    n += 2\nx = cute.make_layout(8)"
    );
    assert_last_layout(Language::Python, &python, "8:1");
    let cpp = format!(
        "{CPP}int main() {{ long n = 0; for (long i = 0; i < 1000000000000; ++i) n += i;\nauto x = Layout<_8>{{}}; }}"
    );
    assert_last_layout(Language::Cpp, &cpp, "_8:_1");
}

#[test]
fn a_value_that_doubles_on_every_line_is_refused() {
    for step in ["x = (x, x)\n", "x = x + x\n"] {
        assert_refused(
            Language::Python,
            &format!("{PYTHON}x = (2,)\n{}y = cute.make_layout(x)", step.repeat(100)),
            "limit",
        );
    }
    assert_refused(
        Language::Worksheet,
        &format!("x = 2:1\n{}", "x = make_layout(x, x)\n".repeat(100)),
        "256 modes",
    );
    assert_refused(Language::Worksheet, &format!("x = 2\n{}", "x = x * x\n".repeat(100)), "limit");
}

#[test]
fn a_huge_file_is_refused() {
    assert_refused(Language::Python, &format!("{PYTHON}{}", "x = 1\n".repeat(1 << 20)), "MiB");
}

#[test]
fn a_costly_statement_of_an_imported_module_costs_only_itself() {
    struct Tables;
    impl Loader for Tables {
        fn load(&self, path: &Path) -> Result<Source, LoadError> {
            let text = "def grow(n):\n    return 1 if n == 0 else grow(n - 1) + grow(n - 1)\nHUGE = grow(40)\nTILE = 8\n";
            (path == Path::new("tables.py"))
                .then(|| Source::new(path, Language::Python, text))
                .ok_or(LoadError::NotFound)
        }
    }
    let text = format!(
        "{PYTHON}from tables import HUGE, TILE\na = cute.make_layout(HUGE)\nb = cute.make_layout(TILE)"
    );
    let source = Source::new("kernel.py", Language::Python, text);
    let analysis = Engine::default().analyze(&source, &Options::default(), &Tables).unwrap();
    let layouts: Vec<_> = analysis.bindings.iter().map(|binding| binding.layout.as_deref().ok()).collect();
    assert_eq!((layouts, analysis.incomplete), (vec![None, Some("8:1")], None));
}
