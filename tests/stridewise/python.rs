//! Python files that are broken, hostile or spread over several modules.

use std::path::Path;

use stridewise_core::{Analysis, Engine, Language, LoadError, Loader, Options, Severity, Source};

use crate::support::{alarms, analyze};

fn value<'a>(analysis: &'a Analysis, name: &str) -> Result<&'a str, &'a str> {
    let binding = analysis.bindings.iter().rfind(|binding| binding.name == name);
    binding.ok_or("not bound")?.layout.as_deref().map_err(|why| why.reason.as_str())
}

const KERNEL: &str = r#"import cutlass.cute as cute

@cute.jit
def main():
    before = cute.make_layout((4, 4), stride=(3, 5))
    LINE
    after = cute.make_layout(20, stride=3)
    broken = cute.composition(before, after)

def other():
    last = cute.make_layout((2, 8))
"#;

#[test]
fn a_line_that_is_being_typed_costs_only_itself() {
    let lines = [
        r#"tile = cute.logical_divide(before, tiler=({"a": [4]}["a"][0], 2))  # résumé"#,
        "if before.shape[0] > 2 and not after in (1, 2): pass",
        "for i, j in zip(range(3), 'abc'): print(f'{i}')",
        "def helper(a, b: int = 3, *c): return a @ b",
        r#"with open("""x""") as file: from os import path"#,
    ];
    for line in lines {
        for (typed, _) in line.char_indices().skip(1) {
            let analysis = analyze(Language::Python, &KERNEL.replace("LINE", &line[..typed]));
            let found: Vec<_> =
                alarms(&analysis).map(|alarm| (alarm.code, alarm.location.start().line)).collect();
            assert_eq!(found, [("inadmissible-composition", 8)], "{}", &line[..typed]);
            assert_eq!(value(&analysis, "last"), Ok("(2,8):(1,2)"), "{}", &line[..typed]);
        }
    }
}

#[test]
fn a_broken_assignment_does_not_leave_the_old_value() {
    for line in ["before =", "before = cute.make_layout((8,", "before, x = 1 +", "def before(a,"] {
        let analysis = analyze(Language::Python, &KERNEL.replace("LINE", line));
        assert_eq!(value(&analysis, "broken"), Err("this statement has a syntax error"), "{line}");
    }
}

#[test]
fn the_block_under_a_broken_header_is_still_read() {
    let text = KERNEL.replace("LINE", "if before.shape[0] ==\n        inside = cute.make_layout(8)");
    assert_eq!(value(&analyze(Language::Python, &text), "inside"), Ok("8:1"));
}

#[test]
fn excess_costs_only_the_lines_that_hold_it() {
    let lines = [
        format!("x = {}1{}", "(".repeat(100_000), ")".repeat(100_000)),
        format!("x = {}", "[".repeat(100_000)),
        format!("x = 1{}", " + 1 & 1".repeat(10_000)),
        "x = 2**2**40".into(),
        "x = 'a' * 10**12 + str(list(range(10**12)))".into(),
        "x = []; x.append(x); y = cute.make_layout(x); z = x == [x]".into(),
        "for i in range(10**12): x = i".into(),
        "f = lambda n: f(n + 1); x = f(0)".into(),
    ];
    for line in lines {
        let analysis = analyze(Language::Python, &KERNEL.replace("LINE", &line));
        assert_eq!(value(&analysis, "after"), Ok("20:3"), "{line:.40}");
    }
}

#[test]
fn the_tile_of_an_unknown_tensor_is_shown_with_extents_by_name() {
    let text = "import cutlass.cute as cute
def kernel(a: cute.Tensor, block):
    tiles = cute.local_tile(a, (128, 64), (block, None))
    first = tiles[None, None, 0]
    named = cute.make_layout((a.shape[0], 8))";
    let analysis = analyze(Language::Python, text);
    let bindings = analysis.bindings.iter().filter(|binding| !binding.is_parameter);
    let partial: Vec<_> =
        bindings.map(|binding| binding.layout.clone().unwrap_err().partial.unwrap()).collect();
    assert_eq!(partial, ["shape (128,64,?)", "shape (128,64)", "shape (a.shape[0],8)"]);
}

#[test]
fn a_jit_function_that_nothing_calls_may_be_given_constants() {
    let text = "import cutlass.cute as cute
@cute.jit
def helper(warps: int, stages: int = 2):
    staged = cute.make_layout(stages)
    tiled = cute.blocked_product(cute.make_layout(warps), staged)";
    let analysis = analyze(Language::Python, text);
    assert_eq!(value(&analysis, "staged"), Ok("2:1"));
    assert_eq!(value(&analysis, "tiled"), Err("nothing gives `warps` a value"));
    assert_eq!(alarms(&analysis).count(), 0);
}

struct Files(&'static [(&'static str, &'static str)]);

impl Loader for Files {
    fn load(&self, path: &Path) -> Result<Source, LoadError> {
        match self.0.iter().find(|(own, _)| Path::new(own) == path) {
            Some((_, "unreadable")) => Err(LoadError::Unreadable("permission denied".into())),
            Some((own, text)) => Ok(Source::new(own, Language::Python, *text)),
            None => Err(LoadError::NotFound),
        }
    }
}

const KERNELS: &str = "import cutlass.cute as cute
class Kernel:
    def __init__(self, rows, columns=2):
        self.shape = (rows, columns)
    @cute.jit
    def __call__(self):
        seen = cute.make_layout(self.shape)";

const TEST_OF_KERNELS: &str = "import cutlass.cute as cute
from kernels import Kernel
def test_small(): cute.compile(Kernel(4, 3))";

#[test]
fn a_test_gives_a_kernel_its_values_unless_they_are_stated() {
    let mut options = Options::default();
    options.drivers.push("/p/test_kernels.py".into());
    for (comment, layout) in [("", "(4,3):(1,4)"), ("# stridewise: assume rows = 8", "(8,2):(1,8)")] {
        let source = Source::new("/p/kernels.py", Language::Python, format!("{comment}\n{KERNELS}"));
        let analysis = Engine::default().analyze(&source, &options, &PROJECT).unwrap();
        assert_eq!((analysis.bindings.len(), value(&analysis, "seen")), (1, Ok(layout)));
    }
}

const PROJECT: Files = Files(&[
    ("/p/pkg/__init__.py", "from .sizes import *"),
    ("/p/pkg/sizes.py", "ROWS = 8\nif __name__ == '__main__':\n    ROWS = 9"),
    ("/p/pkg/ops/shapes.py", "import cutlass.cute as cute\ndef tile(n): return cute.make_layout((n, 2))"),
    ("/p/pkg/ping.py", "from pkg.pong import B as EARLY\nA = 3"),
    ("/p/pkg/pong.py", "from pkg.ping import A\nB = A"),
    ("/p/pkg/locked.py", "unreadable"),
    ("/p/pkg/tiles.py", "class Tile:\n    ROWS = 7"),
    (
        "/p/pkg/lazy/__init__.py",
        "def __getattr__(name):\n    if name == 'N': return 2\n    raise AttributeError(name)",
    ),
    ("/p/pkg/lazy/inner.py", "M = 11"),
    ("/p/plain/helpers/width.py", "W = 6"),
    ("/p/kernels.py", KERNELS),
    ("/p/test_kernels.py", TEST_OF_KERNELS),
    ("/lib/extra.py", "N = 5"),
]);

fn in_project(imports: &str, size: &str) -> Result<String, String> {
    let text = format!("import cutlass.cute as cute\n{imports}\nseen = cute.make_layout({size})");
    let mut options = Options::default();
    options.search_paths.push("/lib".into());
    let source = Source::new("/p/pkg/ops/kernel.py", Language::Python, text);
    let analysis = Engine::default().analyze(&source, &options, &PROJECT).unwrap();
    value(&analysis, "seen").map(Into::into).map_err(Into::into)
}

#[test]
fn imports_are_followed_in_every_spelling() {
    let table = [
        ("import pkg", "pkg.ROWS", "8:1"),
        ("import pkg.sizes", "pkg.sizes.ROWS", "8:1"),
        ("import pkg.sizes as s", "s.ROWS", "8:1"),
        ("from pkg import sizes", "sizes.ROWS", "8:1"),
        ("from ..sizes import ROWS as R", "R", "8:1"),
        ("from .. import sizes", "sizes.ROWS", "8:1"),
        ("from . import shapes", "shapes.tile(4).shape", "(4,2):(1,4)"),
        ("from shapes import *", "tile(4).shape", "(4,2):(1,4)"),
        ("from pkg.ops import shapes", "shapes.tile(4).shape", "(4,2):(1,4)"),
        ("import plain.helpers.width", "plain.helpers.width.W", "6:1"),
        ("from plain.helpers import width", "width.W", "6:1"),
        ("import extra", "extra.N", "5:1"),
        ("from pkg.ping import A", "A", "3:1"),
        ("from pkg.lazy import N, inner", "N * inner.M", "22:1"),
        ("import importlib", "importlib.import_module('pkg.sizes').ROWS", "8:1"),
        (
            "import sys\nfrom pkg.tiles import Tile as T",
            "getattr(sys.modules[T.__module__], T.__qualname__).ROWS",
            "7:1",
        ),
    ];
    for (imports, size, layout) in table {
        assert_eq!(in_project(imports, size).as_deref(), Ok(layout), "{imports}");
    }
}

#[test]
fn an_import_that_fails_gives_its_reason() {
    let table = [("from absent import N", "absent.N"), ("from pkg.locked import N", "permission denied")];
    for (imports, cause) in table {
        let reason = in_project(imports, "N").unwrap_err();
        assert!(reason.contains(cause), "{imports}: {reason}");
    }
}

#[test]
fn a_statement_that_cannot_be_read_gets_a_hint_in_a_file_about_kernels() {
    let hinted = |text: &str| {
        let analysis = analyze(Language::Python, text);
        let unread = analysis.diagnostics.iter().filter(|found| found.code == "syntax-error");
        unread.map(|found| (found.severity, found.location.start().line)).collect::<Vec<_>>()
    };
    assert_eq!(hinted(&KERNEL.replace("LINE", "x = (1 +")), [(Severity::Hint, 6)]);
    assert_eq!(hinted("import os\nx = (1 +"), []);
}

#[test]
fn brackets_that_are_never_closed_count_as_nesting() {
    let analysis = analyze(Language::Python, &KERNEL.replace("LINE", &format!("x = {}", "(".repeat(1000))));
    assert!(analysis.incomplete.is_some_and(|why| why.starts_with("line 6: the code is nested")));
}

/// Each call of `busy` takes about 128,000 steps, most of them cheap ones that copy a tuple.
const BUSY: &str = "import cutlass.cute as cute
TABLE = tuple(range(16000))
def copies(n):
    return len(TABLE) if n == 0 else copies(n - 1) + copies(n - 1)
def busy(sizes):
    copies(6)
    sizes.append(2)
";

#[test]
fn costly_host_code_is_given_up_and_costs_the_rest_nothing() {
    let rest = "sizes = []
for _ in range(3):
    busy(sizes), busy(sizes), busy(sizes)
changed = cute.make_layout(len(sizes))
@cute.kernel
def kernel():
    wrong = cute.composition(cute.make_layout((4, 4), stride=(3, 5)), cute.make_layout(20, stride=3))
last = cute.make_layout(8)";
    let analysis = analyze(Language::Python, &format!("{BUSY}{rest}"));
    assert!(analysis.given_up.as_ref().is_some_and(|why| why.contains("host code took")));
    assert_eq!(
        (&analysis.incomplete, value(&analysis, "last"), alarms(&analysis).count()),
        (&None, Ok("8:1"), 1)
    );
    assert!(value(&analysis, "changed").is_err());
}

#[test]
fn a_kernel_that_is_launched_again_and_again_leaves_steps_for_the_rest() {
    let rest = "@cute.kernel
def kernel():
    busy([])
    wrong = cute.composition(cute.make_layout((4, 4), stride=(3, 5)), cute.make_layout(20, stride=3))
@cute.jit
def benchmark():
    for _ in (0,) * 40:
        kernel().launch(grid=[1, 1, 1], block=[32, 1, 1])
    last = cute.make_layout(8)
benchmark()";
    let analysis = analyze(Language::Python, &format!("{BUSY}{rest}"));
    assert_eq!((&analysis.incomplete, value(&analysis, "last")), (&None, Ok("8:1")));
    assert_eq!(alarms(&analysis).count(), 1);
}

#[test]
fn a_driver_or_an_import_that_takes_too_long_costs_the_file_nothing() {
    const ENDLESS: &str = "import cutlass.cute as cute
TABLE = tuple(range(16000))
def recurse(n): return recurse(n + 1)
recurse(0)
for _ in (0,) * 4000:
    len(TABLE)";
    const FILES: Files = Files(&[("/p/slow.py", ENDLESS), ("/p/test_slow.py", ENDLESS)]);
    let mut options = Options::default();
    options.drivers.push("/p/test_slow.py".into());
    let text = "import cutlass.cute as cute\nimport slow\ndef kernel():\n    last = cute.make_layout(len(slow.TABLE))";
    let source = Source::new("/p/kernels.py", Language::Python, text);
    let analysis = Engine::default().analyze(&source, &options, &FILES).unwrap();
    assert_eq!((&analysis.incomplete, value(&analysis, "last")), (&None, Ok("16000:1")));
}
