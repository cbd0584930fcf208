//! C++ across files, and C++ that is broken or built to be costly. Single files are in `tests/cases/cpp`.

use std::path::{Path, PathBuf};

use stridewise_core::{Analysis, Engine, Language, LoadError, Loader, Options, Source};

use crate::support::{alarms, analyze, repository};

struct Project<'a>(&'a [(&'a str, &'a str)]);

impl Loader for Project<'_> {
    fn load(&self, path: &Path) -> Result<Source, LoadError> {
        let found = self.0.iter().find(|(name, _)| Path::new(name) == path);
        found.map(|(name, text)| Source::new(*name, Language::Cpp, *text)).ok_or(LoadError::NotFound)
    }
}

impl Project<'_> {
    /// Analyses the first file.
    fn analyze(&self, engine: &Engine, options: &Options) -> Analysis {
        engine.analyze(&self.load(Path::new(self.0[0].0)).unwrap(), options, self).unwrap()
    }
}

/// Each value of a name, or why it has none.
fn values(analysis: &Analysis, name: &str) -> Vec<String> {
    let bindings = analysis.bindings.iter().filter(|binding| binding.name == name);
    bindings.map(|binding| binding.layout.clone().unwrap_or_else(|unknown| unknown.reason)).collect()
}

#[test]
fn headers_give_macros_templates_and_parts_of_a_namespace() {
    let project = Project(&[
        (
            "/p/src/main.cu",
            "#define ROWS 8\n#include \"traits.h\"\n#include <lib/pad.hpp>\n#include \"missing.h\"\n\
             namespace k { using Tile = Traits<COLUMNS + kPad>::Smem; }",
        ),
        (
            "/p/src/traits.h",
            "#pragma once\n#include \"../config.h\"\nnamespace k { template <int N> struct Traits {\n\
             using Smem = cute::Layout<cute::Shape<cute::Int<ROWS>, cute::Int<N>>>; }; }",
        ),
        ("/p/config.h", "#include \"src/traits.h\"\n#define COLUMNS 4"),
        ("/third_party/lib/pad.hpp", "namespace k { constexpr int kPad = 1; }"),
    ]);
    let mut options = Options::default();
    let alone = project.analyze(&Engine::default(), &options);
    assert_eq!(values(&alone, "Tile"), ["`kPad` is not defined"]);

    options.search_paths = vec!["/third_party".into()];
    let analysis = project.analyze(&Engine::default(), &options);
    assert_eq!(values(&analysis, "Tile"), ["(_8,_5):(_1,_8)"]);
    assert!(analysis.dependencies.contains(&PathBuf::from("/p/config.h")));
}

#[test]
fn a_cached_header_is_read_again_under_other_macros() {
    let engine = Engine::default();
    for rows in [2, 3] {
        let main = format!("#define ROWS {rows}\n#include \"tile.h\"\nauto tile = Tile{{}};");
        let header = "using Tile = cute::Layout<cute::Int<ROWS>>;";
        let analysis =
            Project(&[("/p/main.cu", &main), ("/p/tile.h", header)]).analyze(&engine, &Options::default());
        assert_eq!(values(&analysis, "tile"), [format!("_{rows}:_1")]);
    }
}

#[test]
fn a_file_that_includes_a_header_gives_its_templates_their_arguments() {
    let project = Project(&[
        (
            "/p/kernel.h",
            "namespace k { template <int N> __global__ void run() { auto row = Layout<Int<N>>{}; } }",
        ),
        (
            "/p/launch.h",
            "#include \"kernel.h\"\nnamespace k { template <int N> void go() { run<2 * N><<<1, 1>>>(); } }",
        ),
        ("/p/small.cu", "#include \"launch.h\"\nnamespace k { void small() { go<2>(); } }"),
        ("/p/large.cu", "#include \"launch.h\"\ntemplate void k::go<8>();"),
    ]);
    let mut options = Options::default();
    assert_eq!(values(&project.analyze(&Engine::default(), &options), "row"), ["nothing gives `N` a value"]);
    options.drivers = vec!["/p/small.cu".into(), "/p/large.cu".into()];
    assert_eq!(values(&project.analyze(&Engine::default(), &options), "row"), ["_16:_1", "_4:_1"]);
}

#[test]
fn the_architecture_decides_conditional_code() {
    let text = "#if __CUDA_ARCH__ >= 900\nusing L = Layout<_2>;\n#else\nusing L = Layout<_3>;\n#endif";
    for (architecture, expected) in [(None, "_2:_1"), (Some("sm_80"), "_3:_1"), (Some("sm_100a"), "_2:_1")] {
        let mut options = Options::default();
        options.architecture = architecture.map(str::to_owned);
        assert_eq!(
            values(&Project(&[("/a.cu", text)]).analyze(&Engine::default(), &options), "L"),
            [expected]
        );
    }
}

#[test]
fn additions_to_cute_do_not_hide_it() {
    let text = "struct Mine {};\nnamespace cute { template <class T> auto size(Mine, T) { return 0; } }\n\
                auto l = cute::make_layout(cute::size(cute::Shape<cute::_2, cute::_3>{}));";
    assert_eq!(values(&analyze(Language::Cpp, text), "l"), ["_6:_1"]);
}

#[test]
fn costly_texts_end_and_spare_the_next_statement() {
    let doubling: String = (0..40).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
    let aliases: String = (0..40).map(|n| format!("using T{} = Shape<T{n}, T{n}>;\n", n + 1)).collect();
    let texts = [
        format!("{doubling}int x = M40;"),
        format!("using T0 = _1;\n{aliases}"),
        format!("int x = {}1{};", "(".repeat(5000), ")".repeat(5000)),
        format!("using T = {}_1{};", "Shape<".repeat(2000), ">".repeat(2000)),
        format!("void f() {}{}", "{".repeat(2000), "}".repeat(2000)),
        format!("int {}p;", "*".repeat(2000)),
        "#define SELF SELF + 1\n#define A(x) B(x)\n#define B(x) A(x)\nint x = SELF + A(1);".into(),
        "template <int N> struct Up : Up<N + 1> {}; Up<0> up;".into(),
        "struct Node { Node* next; Node inner; int n; }; Node node; int n = sizeof(Node);".into(),
        "template <class T> int f(T t) { return f(make_shape(t)); } int x = f(1);".into(),
        "struct T { T(float f); }; T magnitude(T t) { return magnitude(float(t.x)); } int g(int n) { return g(n); } int y = g(1);".into(),
"template <int... I> auto f(Unread<I...>) { return make_shape(Int<I>{}...); } auto t = unflatten(f(g()), Shape<_2, _2>{});".into(),
"#if 1 / 0 || (\n#elif\n#endif\n#endif\n#else\n#define\n#define F(\n#include\nchar c = ';".into(),
    ];
    for text in texts {
        let analysis = analyze(Language::Cpp, &format!("{text}\nauto after = Layout<_7>{{}};"));
        let start: String = text.chars().take(60).collect();
        assert_eq!(values(&analysis, "after"), ["_7:_1"], "after {start}");
        assert_eq!(alarms(&analysis).count(), 0, "in {start}");
    }
}

/// What an editor holds while a correct file is typed from its first line to its last.
#[test]
fn no_prefix_of_a_correct_file_is_an_error() {
    let text = std::fs::read_to_string(repository("tests/cases/cpp/templates.cpp")).unwrap();
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..12 {
        let typed = &text[..random.usize(..text.len())];
        assert_eq!(alarms(&analyze(Language::Cpp, typed)).count(), 0, "after {} bytes", typed.len());
    }
}
