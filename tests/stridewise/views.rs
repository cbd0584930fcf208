//! What editors are shown of arrays and slices, stated inputs, and the bounds rules against brute force.

use stridewise_core::{Analysis, Binding, Configuration, Engine, Language, NoFiles, Options, Source};

use crate::support::{alarms, analyze};

fn binding<'a>(analysis: &'a Analysis, name: &str) -> &'a Binding {
    analysis.bindings.iter().find(|binding| binding.name == name).unwrap()
}

fn fact<'a>(binding: &'a Binding, name: &str) -> &'a str {
    &binding.facts.iter().find(|fact| fact.name == name).unwrap().text
}

#[test]
fn a_fortran_array_shows_its_bytes_and_bounds() {
    let text = "subroutine s(n, m)\r\n  real, device :: arr(n, 4, m)\r\n  complex(8) :: z(-1:1)\r\nend";
    let analysis = analyze(Language::Fortran, text);
    assert_eq!(binding(&analysis, "arr").hint, "16*n*m bytes");
    assert_eq!(
        (binding(&analysis, "z").hint.as_str(), fact(binding(&analysis, "z"), "bounds")),
        ("48 bytes", "(-1:1)")
    );
    assert!(analysis.diagnostics.iter().any(|hint| hint.message.contains("194288 allocates 4*n*m bytes")));
}

#[test]
fn fortran_that_stands_for_too_many_statements_is_refused() {
    let jumps: String = (1..=500).map(|at| format!("if (k == {at}) goto {at}\n")).collect();
    let labels: String = (1..=500).map(|at| format!("{at} continue\n")).collect();
    let analysis = analyze(Language::Fortran, &format!("subroutine s(k)\n{jumps}{labels}end\n"));
    assert!(analysis.incomplete.unwrap().contains("the limit"));
}

#[test]
fn a_view_shows_its_parent_and_its_offset() {
    let text = "import cuda.lang as cl\ndef f(x):\n  a = cl.shared_array((6, 10), cl.float32)\n  \
                b = a.slice(1, 4, 8).slice(0, 1, 3)\n  c = x.slice(0, 2, 5)\n";
    let analysis = analyze(Language::Python, text);
    let view = binding(&analysis, "b");
    assert_eq!([fact(view, "offset"), fact(view, "parent")], ["14", "(6,4):(10,1)"]);
    assert!(fact(view, "toolchain").contains("refuses"));
    let open = binding(&analysis, "c").layout.clone().unwrap_err();
    assert_eq!(open.partial.as_deref(), Some("a view of `x` with the extent 3 along axis 0"));
}

const KERNEL: &str = "\
import cutlass
import cutlass.cute as cute

@cute.jit
def kernel(rows: cutlass.Constexpr, step: cutlass.Constexpr):
    tile = cute.composition(cute.make_layout((4, 4), stride=(3, 5)), cute.make_layout(rows, stride=step))
";

#[test]
fn the_fix_writes_a_comment_that_determines_the_layout() {
    let unknown = binding(&analyze(Language::Python, KERNEL), "tile").layout.clone().unwrap_err();
    let written = unknown.fix.unwrap().apply(KERNEL);
    assert!(written.contains("    # stridewise: assume rows = ..., step = ...\n    tile"), "{written}");
    let filled = analyze(Language::Python, &written.replace("...", "2"));
    assert_eq!(binding(&filled, "tile").layout.as_deref(), Ok("2:6"));
    assert_eq!(alarms(&filled).count(), 0);
}

#[test]
fn every_configuration_is_tried() {
    let mut options = Options::default();
    options.configurations = [("good", "rows = 2, step = 2"), ("bad", "rows = 20, step = 3, stpe = 1")]
        .map(|(name, assume)| Configuration::new(name, vec![assume.into()]))
        .into();
    let analysis = Engine::default()
        .analyze(&Source::new("a.py", Language::Python, KERNEL), &options, &NoFiles)
        .unwrap();
    let values: Vec<_> = analysis
        .bindings
        .iter()
        .map(|own| (own.layout.as_deref().unwrap(), fact(own, "configuration")))
        .collect();
    assert_eq!(values, [("2:6", "good"), ("(2,10):(9,5)", "bad")]);
    let [misspelt, fault] = &alarms(&analysis).collect::<Vec<_>>()[..] else {
        panic!("{:?}", analysis.diagnostics)
    };
    assert_eq!(
        misspelt.message,
        "in the configuration `bad`: `stpe` names nothing in the code; did you mean `step`?"
    );
    assert_eq!(fault.notes.last().unwrap(), "with the configuration `bad`");
    assert_eq!((analysis.coverage.determined, analysis.coverage.met), (1, 1));
}

#[test]
fn slices_and_subscripts_are_reported_exactly_when_some_value_breaks_them() {
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..300 {
        let (extent, count, limit) = (rng.i32(1..24), rng.i32(1..8), rng.i32(1..9));
        let (scale, shift, length) = (rng.i32(-1..4), rng.i32(-1..8), rng.i32(-1..6));
        let text = format!(
            "t = tensor(f32, {extent}:1)\ndyn i in 0..{count}\nassume i < {limit}\nat = i * {scale} + {shift}\n\
             t[at]\nslice(t, 0, at, at + {length})\n"
        );
        let starts = || (0..count.min(limit)).map(|i| i * scale + shift);
        let leaves = starts().any(|at| !(0..extent).contains(&at));
        let is_invalid = leaves || length < 0 || starts().any(|at| at + length > extent);
        let wanted = [leaves.then_some("out-of-bounds"), is_invalid.then_some("invalid-slice")];
        let found: Vec<_> = alarms(&analyze(Language::Worksheet, &text)).map(|alarm| alarm.code).collect();
        assert_eq!(found, wanted.into_iter().flatten().collect::<Vec<_>>(), "{text}");
    }
}
