//! The host code of Python libraries: which instances it leads to.

use stridewise_core::{Analysis, Engine, Language, NoFiles, Options, Source};

use crate::support::analyze;

const KERNEL: &str = "\
import cutlass
import cutlass.cute as cute
import pytest
import torch
from cutlass.base_dsl import Arch, BaseDSL

@cute.kernel
def kernel(tile: cutlass.Constexpr):
    layout = cute.make_layout(tile)

@cute.jit
def launch(tile: cutlass.Constexpr):
    kernel(tile).launch(grid=[1, 1, 1], block=[32, 1, 1])

";

/// The tile and the target of each instance, sorted.
fn instances(analysis: &Analysis) -> Vec<String> {
    let short = |name: &str| {
        let words =
            name.split([' ', ',']).filter(|word| word.starts_with("tile=") || word.starts_with("sm_"));
        words.collect::<Vec<_>>().join(" ")
    };
    let mut names: Vec<_> = analysis.kernels[0].instances.iter().map(|own| short(&own.name)).collect();
    // A function that stops on one GPU leaves the kernel to a run on unknowns, too.
    names.retain(|name| name.contains("tile="));
    names.sort();
    names
}

fn instances_of(host: &str) -> Vec<String> {
    instances(&analyze(Language::Python, &format!("{KERNEL}{host}")))
}

#[test]
fn a_branch_on_the_device_gives_an_instance_for_each_target_that_it_names() {
    let cases: [(&str, &[&str]); 6] = [
        ("launch(1 if major == 9 else 2)", &["tile=1 sm_90", "tile=2 sm_100"]),
        ("launch(1 if (major, minor) >= (9, 0) else 2)", &["tile=1 sm_90", "tile=2 sm_80"]),
        (
            "assert major in (10, 12); launch(3 if major * 10 + int(minor) == 120 else 4)",
            &["tile=3 sm_120", "tile=4 sm_100"],
        ),
        ("launch({(8, 9): 5}.get((major, minor), 6))", &["tile=5 sm_89", "tile=6 sm_90"]),
        (
            "launch(7 if BaseDSL._get_dsl().get_arch_enum() in [Arch.sm_103a] else 8)",
            &["tile=7 sm_103", "tile=8 sm_90"],
        ),
        ("launch(9)", &["tile=9 sm_90"]),
    ];
    for (line, wanted) in cases {
        let ask = "major, minor = torch.cuda.get_device_capability()";
        assert_eq!(instances_of(&format!("{ask}\n{line}\n")), wanted, "{line}");
        assert_eq!(instances_of(&format!("def public():\n    {ask}\n    {line}\n")), wanted, "{line}");
    }
}

#[test]
fn a_test_runs_only_for_the_targets_that_it_tells_apart_and_does_not_skip() {
    let host = "\
IS_BLACKWELL = torch.cuda.get_device_properties(0).major == 10

@pytest.mark.skipif(not IS_BLACKWELL, reason='')
def test_new():
    launch(1)

def test_any():
    launch(2)
";
    assert_eq!(instances_of(host), ["tile=1 sm_100", "tile=2 sm_90"]);
}

#[test]
fn a_mark_of_the_module_skips_all_its_tests() {
    let mark = "pytest.mark.skipif(torch.cuda.get_device_capability()[0] != 10, reason='')";
    for marks in [mark.to_owned(), format!("[pytest.mark.slow, {mark}]")] {
        let host = format!(
            "def test_before():\n    launch(1)\npytestmark = {marks}\ndef test_after():\n    launch(2)\n"
        );
        assert_eq!(instances_of(&host), ["tile=1 sm_100", "tile=2 sm_100"], "{marks}");
    }
}

#[test]
fn a_named_architecture_is_the_only_device() {
    let mut options = Options::default();
    options.architecture = Some("sm_100a".into());
    let text = format!("{KERNEL}launch(1 if torch.cuda.get_device_capability()[0] == 9 else 2)\n");
    let analysis =
        Engine::default().analyze(&Source::new("input", Language::Python, text), &options, &NoFiles);
    assert_eq!(instances(&analysis.unwrap()), ["tile=2 sm_100a"]);
}

#[test]
fn a_few_calls_cover_the_values_that_a_function_accepts_and_the_rest_are_counted() {
    let host = "def public(a, b):\n    assert a in (1, 2, 3) and b in (10, 20)\n    launch(a + b)\n";
    let analysis = analyze(Language::Python, &format!("{KERNEL}{host}"));
    assert_eq!(instances(&analysis), ["tile=11", "tile=13", "tile=22"]);
    assert_eq!(analysis.calls_left_out, 3);
}

#[test]
fn a_size_that_is_compiled_in_gets_a_value_and_a_guessed_rank_gives_no_layout() {
    let host = "\
@cute.jit
def take(x: cute.Tensor):
    whole = x

def public(x: torch.Tensor):
    launch(64 if x.shape[-1] <= 64 else 128)
    take(x)
";
    let analysis = analyze(Language::Python, &format!("{KERNEL}{host}"));
    let listed = analysis.bindings.iter().filter(|binding| ["layout", "whole"].contains(&&*binding.name));
    let reasons: Vec<_> = listed.map(|binding| binding.layout.clone().map_err(|why| why.reason)).collect();
    assert_eq!(reasons, [Ok("128:1".to_owned()), Err("nothing gives `x` a value".to_owned())]);
}

#[test]
fn a_size_that_is_made_up_passes_the_checks() {
    let host = "\
def public(x: torch.Tensor):
    rows, width = x.shape
    assert width <= 40
    launch(width)
";
    assert_eq!(instances_of(host), ["tile=32"]);
}

#[test]
fn sizes_that_are_tested_together_get_a_call() {
    let host = "\
def public(q: torch.Tensor, v: torch.Tensor):
    (_, d), (_, dv) = q.shape, v.shape
    is_wide = d == 192 and dv == 320
    launch(d + dv if is_wide else 8)
";
    assert!(instances_of(host).contains(&"tile=512".to_owned()));
}

#[test]
fn a_size_that_only_some_calls_must_have_stays_open_for_the_others() {
    let host = "\
def public(x: torch.Tensor, starts: torch.Tensor | None = None):
    batch, _ = x.shape
    if starts is not None:
        assert batch == 1
    launch(batch)
";
    assert_eq!(instances_of(host), ["tile=1", "tile=128"]);
}

#[test]
fn an_example_that_is_refused_is_mended() {
    let host = "\
def public(x: torch.Tensor, bias: torch.Tensor | None = None, mask: torch.Tensor | None = None):
    if bias is not None:
        assert mask is None
        launch(24)
    else:
        launch(8)
";
    assert_eq!(instances_of(host), ["tile=24", "tile=8"]);
}

#[test]
fn a_missing_import_is_not_called_unmodelled() {
    let text = "import cutlass.cute as cute\nfrom absent.tiles import TILE\na = cute.make_layout(TILE)\nb = cute.make_layout(cute.absent)\n";
    let analysis = analyze(Language::Python, text);
    let [a, b] = [0, 1].map(|at| analysis.bindings[at].layout.clone().unwrap_err().reason);
    assert!(a.starts_with("`absent.tiles.TILE` was not found"), "{a}");
    assert_eq!(b, "`cutlass.cute.absent` is not modelled");
}

#[test]
fn a_costly_program_varies_only_the_settings_that_reach_new_code() {
    let text = "\
import cutlass
import cutlass.cute as cute

def count(n):
    return 1 if n == 0 else count(n - 1) + count(n - 1)

@cute.kernel
def kernel(tile: cutlass.Constexpr, masked: cutlass.Constexpr):
    work = count(13)
    if cutlass.const_expr(masked):
        mask = cute.make_layout(tile)

@cute.jit
def launch(tile: cutlass.Constexpr, masked: cutlass.Constexpr):
    kernel(tile, masked).launch(grid=[1, 1, 1], block=[32, 1, 1])

for tile in range(2, 42):
    launch(tile, tile == 41)
";
    let analysis = analyze(Language::Python, text);
    let run = analysis.kernels[0].instances.len();
    assert!(run < 10, "{run}");
    assert_eq!(run + analysis.calls_left_out, 40);
    assert_eq!(
        analysis.bindings.iter().find(|binding| binding.name == "mask").unwrap().layout.as_deref(),
        Ok("41:1")
    );
}
