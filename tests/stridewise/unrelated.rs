//! A Python file follows its imports only if they lead to a kernel library.

use std::path::Path;

use stridewise_core::{Analysis, Engine, Language, LoadError, Loader, Options, Source};

use crate::support::alarms;

struct Project;

impl Loader for Project {
    fn load(&self, path: &Path) -> Result<Source, LoadError> {
        let text = match path.to_str().unwrap_or("") {
            "ops/kernel.py" => {
                "import cutlass.cute as cute\n\
                 def pick(step):\n    \
                     return cute.composition(cute.make_layout((4, 4), stride=(3, 5)), cute.make_layout(20, stride=step))\n"
            }
            "wrapper.py" => {
                "from ops import (  # no __init__.py\n    other,\n    kernel,\n)\npick = kernel.pick\n"
            }
            "endless.py" => "def f(n):\n    return f(n + 1)\n",
            _ => return Err(LoadError::NotFound),
        };
        Ok(Source::new(path, Language::Python, text))
    }
}

fn analyze(text: &str) -> Analysis {
    Engine::default()
        .analyze(&Source::new("main.py", Language::Python, text), &Options::default(), &Project)
        .unwrap()
}

#[test]
fn a_caller_two_imports_from_the_library_is_checked() {
    for text in ["from ops.kernel import pick\npick(3)", "import os, wrapper as w\nw.pick(3)"] {
        let codes: Vec<_> = alarms(&analyze(text)).map(|alarm| alarm.code).collect();
        assert_eq!(codes, ["inadmissible-composition"], "{text}");
    }
}

#[test]
fn the_imports_of_other_files_are_watched_but_not_evaluated() {
    let text = "import endless\nendless.f(0)\n";
    let alone = analyze(text);
    assert_eq!(alone.incomplete, None);
    assert!(alone.dependencies.contains(&"endless.py".into()));
    assert!(analyze(&format!("import cutlass\n{text}")).incomplete.is_some());
}

#[test]
fn a_name_of_cute_is_no_layout_in_other_files() {
    assert_eq!(analyze("import sets\nrest = sets.complement(1)\n").coverage.met, 0);
    assert_eq!(analyze("from cutlass import cute\nrest = cute.complement(n)\n").coverage.met, 1);
}
