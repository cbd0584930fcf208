//! Hostile input gets an answer or a clear refusal, never a crash or a hang.

use std::path::Path;

use stridewise_core::{Engine, Language, LoadError, Loader, Options, Source};

use crate::support::{alarms, analyze};

const PYTHON: &str = "import cutlass.cute as cute\n";
const CPP: &str = "#include <cute/tensor.hpp>\nusing namespace cute;\n";

/// A worksheet may be refused by an error on the line. Any other file must be called incomplete.
#[track_caller]
fn assert_refused(language: Language, text: &str, cause: &str) {
    let analysis = analyze(language, text);
    let errors = alarms(&analysis).filter(|_| language == Language::Worksheet).map(|alarm| &alarm.message);
    let refusals: Vec<_> = errors.chain(&analysis.incomplete).collect();
    assert!(
        refusals.iter().any(|it| it.contains(cause)),
        "{language:?} does not say {cause:?}: {refusals:?}"
    );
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
    assert_refused(Language::Fortran, "program p\nreal :: a(2**2**40)\nend\n", "2^120");
    assert_refused(Language::Python, &format!("{PYTHON}x = cute.make_layout(2**2**40)"), "2^120");

    assert_refused(Language::Python, &format!("{PYTHON}n = 2**200\nx = cute.make_layout(n + 1)"), "2^120");
    assert_refused(
        Language::Cpp,
        &format!("{CPP}auto x = make_layout(Int<(1 << 1000000000)>{{}});"),
        "2^120",
    );
}

#[test]
fn large_values_that_no_layout_needs_are_no_reason_to_refuse() {
    let values = "largest = (2 - 2**-23) * 2**127\nmask = (1 << 256) - 1\nprime = 2**61 - 1\nsquare = prime * prime\n\
                  table = [0] * 100000 + list(range(100000))\nrows, columns = table\narea = rows * columns\n";
    let analysis = analyze(Language::Python, &format!("{PYTHON}{values}x = cute.make_layout(8)"));
    assert_eq!((analysis.incomplete, analysis.coverage.determined), (None, 1));
}

#[test]
fn a_division_by_zero_is_not_called_a_limit() {
    assert_refused(Language::Worksheet, "4 / 0", "a division by zero");
    let analysis = analyze(Language::Python, &format!("{PYTHON}x = cute.make_layout(4 // 0)"));
    assert_eq!((analysis.incomplete, analysis.coverage.determined), (None, 0));
}

#[test]
fn endless_recursion_ends() {
    assert_refused(
        Language::Python,
        &format!("{PYTHON}def f(n):\n    return f(n + 1)\nx = cute.make_layout(f(0))"),
        "limit",
    );
    // It is the depth that is reported, and not the steps that 2^100 calls would run out of.
    let twice = "def f(n):\n    return f(n + 1) + f(n + 2)\nx = cute.make_layout(f(0))";
    assert_eq!(analyze(Language::Python, &format!("{PYTHON}{twice}")).given_up, None);
    // A C++ function has a declared type, so its result is simply a run-time integer.
    assert_last_layout(
        Language::Cpp,
        &format!("{CPP}int f(int n) {{ return f(n + 1); }}\nauto x = make_layout(f(0));"),
        "?:_1",
    );
}

#[test]
fn a_kernel_that_calls_and_launches_itself_is_run_once() {
    let text = "module m\ncontains\nattributes(global) recursive subroutine again(a, n)\ninteger, value :: n\n\
                real :: a(n)\ncall again<<<1, 32>>>(a, n + 1)\ncall again(a, n + 1)\nend subroutine\nend module\n";
    assert_refused(Language::Fortran, text, "limit");
    let analysis = analyze(Language::Fortran, text);
    assert_eq!(analysis.kernels.iter().map(|kernel| kernel.instances.len()).sum::<usize>(), 1);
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
    for (start, step) in [("1", "(x, x)"), ("[1]", "x + x"), ("'a'", "x + x"), ("3", "x * x")] {
        let doubled = format!("x = {step}\n").repeat(100);
        assert_refused(
            Language::Python,
            &format!("{PYTHON}x = {start}\n{doubled}y = cute.make_layout(x)"),
            "the limit",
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
fn functions_that_hold_functions_are_bounded_too() {
    let doubling = "f = partial(print, f, f)\n".repeat(13);
    let text = format!("{PYTHON}from functools import partial\nf = 1\n{doubling}x = cute.make_layout(f)");
    assert_refused(Language::Python, &text, "the limit");
}

#[test]
fn a_sum_over_a_long_host_loop_is_not_called_a_run_time_value() {
    let text = format!("{PYTHON}n = 0\nfor i in range(10**12):\n    n += i\nx = cute.make_layout(n)");
    assert_eq!(analyze(Language::Python, &text).coverage.determined, 0);
}

#[test]
fn thousands_of_faults_end_the_analysis() {
    let analysis = analyze(Language::Worksheet, &"composition((4,4):(3,5), 20:3)\n".repeat(2_100));
    assert_eq!(alarms(&analysis).count(), 2_000);
    assert!(analysis.incomplete.is_some_and(|why| why.contains("2000 places")));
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

#[test]
fn a_composition_too_large_to_search_is_called_undecided() {
    let text = "composition((4,4,4):(-4,-4,-4), (4,4,4,2147483648):(4,4,-4,-2147483648))";
    let messages: Vec<_> =
        analyze(Language::Worksheet, text).diagnostics.into_iter().map(|it| it.message).collect();
    assert_eq!(messages, ["this composition could be neither proved nor refuted"]);
}
