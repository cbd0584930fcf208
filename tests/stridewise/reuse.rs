//! Work that is saved, and what must still be found.

use std::path::Path;

use stridewise_core::{Analysis, Engine, Language, LoadError, Loader, NoFiles, Options, Source};

use crate::support::{alarms, analyze};

const KERNEL: &str = "\
import cutlass
import cutlass.cute as cute

def stride():
    return 1

@cute.kernel
def kernel(rows: cutlass.Constexpr, step: cutlass.Constexpr):
    tile = cute.make_layout(rows, stride=stride())
    part = cute.composition(cute.make_layout((4, 4), stride=(1, 8)), cute.make_layout(4, stride=step))

@cute.jit
def launch(rows: cutlass.Constexpr, step: cutlass.Constexpr):
    kernel(rows, step).launch(grid=[1, 1, 1], block=[32, 1, 1])

";

/// The values of `name`, sorted.
fn layouts<'a>(analysis: &'a Analysis, name: &str) -> Vec<Option<&'a str>> {
    let named = analysis.bindings.iter().filter(|binding| binding.name == name);
    let mut layouts: Vec<_> = named.map(|binding| binding.layout.as_deref().ok()).collect();
    layouts.sort_unstable();
    layouts
}

#[test]
fn a_fault_after_300_right_launches_is_found() {
    let lines: String = (1..=300).map(|rows| format!("launch({rows}, 1)\n")).collect();
    let list: String = (1..=300).map(|rows| format!("({rows}, 1), ")).collect();
    for host in
        [format!("{lines}launch(8, 3)\n"), format!("for case in [{list}(8, 3)]:\n    launch(*case)\n")]
    {
        let analysis = analyze(Language::Python, &format!("{KERNEL}{host}"));
        let codes: Vec<_> = alarms(&analysis).map(|alarm| alarm.code).collect();
        assert_eq!(codes, ["inadmissible-composition"]);
    }
}

#[test]
fn a_long_loop_that_shows_nothing_leaves_what_it_changes_unknown() {
    let slow = "def slow(i):\n    return sum([j * i for j in range(60)])\n";
    let loops = [
        "n = len([slow(i) for i in range(8000)])",
        "n = 0\nfor i in list(range(8000)):\n    n = n + 1 + 0 * slow(i)",
    ];
    for code in loops {
        let text = format!(
            "import cutlass.cute as cute\n{slow}{code}\nx = cute.make_layout(n)\nx = cute.make_layout(8)"
        );
        let analysis = analyze(Language::Python, &text);
        assert_eq!(layouts(&analysis, "x"), [None, Some("8:1")], "{code}");
        assert_eq!((analysis.incomplete, analysis.given_up), (None, None), "{code}");
    }
}

struct Module(&'static str);

impl Loader for Module {
    fn load(&self, path: &Path) -> Result<Source, LoadError> {
        if path != Path::new("tuning.py") {
            return Err(LoadError::NotFound);
        }
        Ok(Source::new(path, Language::Python, self.0))
    }
}

#[test]
fn a_cached_function_runs_once_for_each_argument_and_keeps_its_effects() {
    let tuning = Module(
        "import functools\nBUILT = []\n@functools.lru_cache(maxsize=None)\ndef tile(n):\n    \
         return [n * 2]\n@functools.cache\ndef build():\n    BUILT.append(1)\n",
    );
    let text = "import cutlass.cute as cute\nimport tuning\ntuning.build()\ntuning.build()\n\
                built = cute.make_layout(len(tuning.BUILT) + 2)\ntuning.tile(4).append(0)\n\
                x = cute.make_layout(len(tuning.tile(4)))\nx = cute.make_layout(tuning.tile(3)[0])\n";
    let source = Source::new("kernel.py", Language::Python, text);
    let analysis = Engine::default().analyze(&source, &Options::default(), &tuning).unwrap();
    assert_eq!(layouts(&analysis, "built"), [Some("3:1")]);
    assert_eq!(layouts(&analysis, "x"), [Some("2:1"), Some("6:1")]);
}

#[test]
fn a_function_that_is_given_up_before_any_launch_is_not_tried_on_other_gpus() {
    let host = "import torch\nTABLE = tuple(range(16000))\n\
                def work(n):\n    return len(TABLE) if n == 0 else work(n - 1) + work(n - 1)\n\
                def tune():\n    if torch.cuda.get_device_capability()[0] == 9:\n        work(DEPTH)\n        launch(16, 1)\n    else:\n        launch(32, 1)\n";
    let from_tune = |depth: &str| {
        let analysis = analyze(Language::Python, &format!("{KERNEL}{}", host.replace("DEPTH", depth)));
        let count = analysis.kernels[0].instances.iter().filter(|it| it.name.contains("from tune")).count();
        (count, analysis.given_up.is_some())
    };
    assert_eq!([from_tune("1"), from_tune("10")], [(2, false), (0, true)]);
}

#[test]
fn a_keystroke_evaluates_only_the_instance_on_show() {
    let (engine, text) = (Engine::default(), format!("{KERNEL}launch(16, 1)\nlaunch(64, 1)\n"));
    let analyze = |text: &str, options: &Options| {
        engine.analyze(&Source::new("kernel.py", Language::Python, text), options, &NoFiles).unwrap()
    };
    let mut options = Options::default();
    options.only = Some(vec![analyze(&text, &options).kernels[0].instances[0].id.clone()]);
    options.may_be_provisional = true;
    assert!(!analyze(&text, &options).is_provisional);

    let edited = text.replace("return 1", "return 2");
    let quick = analyze(&edited, &options);
    assert_eq!((layouts(&quick, "tile"), quick.is_provisional), (vec![Some("16:2"), Some("64:1")], true));
    options.may_be_provisional = false;
    let whole = analyze(&edited, &options);
    assert_eq!((layouts(&whole, "tile"), whole.is_provisional), (vec![Some("16:2"), Some("64:2")], false));
}
