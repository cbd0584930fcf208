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
    assert_eq!(values(&project.analyze(&Engine::default(), &options), "row"), ["_4:_1", "_16:_1"]);
}

#[test]
fn a_template_s_index_is_narrow_until_a_file_chooses_a_wide_one() {
    let project = Project(&[
        (
            "/p/kernel.cuh",
            "template <class I> __global__ void k(float* x, const I* pages, int n) { x[pages[blockIdx.x] * n] = 0; }",
        ),
        (
            "/p/wide.cu",
            "#include \"kernel.cuh\"\nvoid go(float* x, int64_t* p, int n) { k<<<8, 1>>>(x, p, n); }",
        ),
    ]);
    for (drivers, is_warned) in [(vec![], true), (vec!["/p/wide.cu".into()], false)] {
        let mut options = Options::default();
        options.drivers = drivers;
        let found = project.analyze(&Engine::default(), &options).diagnostics;
        assert_eq!(found.iter().any(|it| it.severity == stridewise_core::Severity::Warning), is_warned);
    }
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
    let aliases: String = (0..40).map(|n| format!("using T{} = Shape<T{n}, T{n}>;\n", n + 1)).collect();
    let texts = [
        format!("void f(int* a) {{ {}0{}; }}", "a[".repeat(40), "]++".repeat(40)),
        "struct P { P first; P second = first; P third{2, 4}; int n; int f() { return n; } };".into(),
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

fn refusal(language: Language, text: &str) -> String {
    analyze(language, text).incomplete.unwrap_or_else(|| format!("none for {}", &text[..80]))
}

#[test]
fn brackets_of_any_kind_that_nest_too_deeply_are_refused() {
    for (open, close) in
        [("(", ")"), ("a[", "]"), ("[", "]"), ("{", "}"), ("Shape<", ">"), ("<", ">"), ("F(", ")"), ("!", "")]
    {
        for close in [close, ""] {
            let text = format!("#define F(x) x\nauto x = {}1{};", open.repeat(2000), close.repeat(2000));
            assert!(refusal(Language::Cpp, &text).contains("the limit"), "{open}1{close}");
        }
    }
    let condition = format!("#if {}1{}\n#endif", "(".repeat(2000), ")".repeat(2000));
    assert!(refusal(Language::Cpp, &condition).contains("nested more than 200 deep"));
    for open in ["(", "[", "{", "<"] {
        let text = format!("program p\nx = {}\nend program\n", open.repeat(2000));
        assert!(refusal(Language::Fortran, &text).contains("nested more than 100 deep"), "{open}");
    }
}

#[test]
fn macros_that_double_are_refused() {
    let chain = |line: fn(usize, usize) -> String| (0..100).map(|n| line(n + 1, n)).collect::<String>();
    let sums = chain(|new, old| format!("#define M{new} (M{old} + M{old})\n"));
    let words = chain(|new, old| format!("#define M{new}(x) M{old}(x##x)\n"));
    for (language, text) in [
        (Language::Cpp, format!("{sums}int x = M100;")),
        (Language::Cpp, format!("{words}int x = M100(a);")),
        (Language::Fortran, format!("{sums}program p\nreal :: a(M100)\nend program\n")),
    ] {
        assert!(refusal(language, &text).contains("macros expand to more than"), "{}", &text[..40]);
    }
}

#[test]
fn a_layout_that_needs_a_class_that_doubles_is_refused() {
    let classes: String = (0..40).map(|n| format!("struct T{} {{ T{n} a, b; }};\n", n + 1)).collect();
    let text =
        format!("struct T0 {{ int a; }};\n{classes}T40 object; auto l = Layout<Int<sizeof(T40)>>{{}};");
    assert!(refusal(Language::Cpp, &text).contains("16384 fields"));
}

#[test]
fn loops_do_not_multiply_the_work() {
    let nest: String =
        (0..20).map(|n| format!("int s{n} = 1; for (int i = 0; i < n; ++i) {{ s{n} *= 3; ")).collect();
    let heavy = format!("void heavy(int n) {{ {} }}", "n = n / 2;".repeat(4000));
    for text in [
        format!("void f(int n) {{ {nest} auto l = Layout<_7>{{}}; {} }}", "}".repeat(20)),
        "void f(int n) { int s = 1; for (int i = 0; i < n; ++i) { s *= 3; f(s); } auto l = Layout<_7>{}; }"
            .into(),
        format!(
            "{heavy} void f() {{ for (long n = 1; n < 1l << 60; n *= 2) heavy(0); auto l = Layout<_7>{{}}; }}"
        ),
    ] {
        let analysis = analyze(Language::Cpp, &text);
        assert_eq!((values(&analysis, "l"), analysis.incomplete), (vec!["_7:_1".to_owned()], None));
    }
}

#[test]
fn a_function_that_runs_out_of_steps_keeps_its_findings_and_costs_the_others_nothing() {
    let heavy = format!("void heavy(int n) {{ float x[4]; x[4] = 0; {} }}", "n = n / 2;".repeat(1000));
    let text =
        format!("{heavy} void f() {{ {} }} void g() {{ auto l = Layout<_7>{{}}; }}", "heavy(0);".repeat(600));
    let analysis = analyze(Language::Cpp, &text);
    assert_eq!((alarms(&analysis).count(), values(&analysis, "l")), (1, vec!["_7:_1".to_owned()]));
    assert!(analysis.given_up.is_some_and(|why| why.contains("host code took")));
}

#[test]
fn a_statement_that_cannot_be_read_is_not_passed_off_as_fine() {
    let cpp = analyze(Language::Cpp, "void f() {\nauto l = make_layout(@ 4);\n}");
    assert_eq!(values(&cpp, "l"), ["the statement that sets it could not be read"]);
    for analysis in [cpp, analyze(Language::Fortran, "program p\nx = = 1\nend program\n")] {
        let found = analysis.diagnostics.iter().map(|found| (found.code, found.location.start().line));
        assert_eq!((found.collect::<Vec<_>>(), alarms(&analysis).count()), (vec![("syntax-error", 2)], 0));
    }
}

#[test]
fn prototypes_and_run_time_types_are_read() {
    let text = "void no(Shape<_1> s) = delete; int count(void); bool start(int *argc, char **argv); typedef void *(*Routine)(void *);\n\
                void CUDART_CB done(void* data) { if (typeid(data) == typeid(double)) count(); }";
    assert_eq!(analyze(Language::Cpp, text).diagnostics.len(), 0);
}

#[test]
fn nested_dispatch_macros_are_followed_in_their_first_cases() {
    let define = "#define EITHER(flag, ...) [&] { if (flag) return __VA_ARGS__(); return __VA_ARGS__(); }()";
    let body = format!("auto l = Layout<_7>{{}}; {}", "touch(1, 2, 3);".repeat(20));
    let nest = (0..16).fold(body, |inner, n| format!("EITHER(flags[{n}], [&] {{ {inner} }});"));
    let analysis = analyze(Language::Cpp, &format!("{define}\nvoid run(bool* flags) {{ {nest} }}"));
    assert_eq!((values(&analysis, "l"), analysis.incomplete), (vec!["_7:_1".to_owned()], None));
}

#[test]
fn a_long_usage_text_is_not_deep_nesting() {
    let text = format!("void usage() {{ std::cout{}; }}", " << \"line\"".repeat(500));
    assert_eq!(analyze(Language::Cpp, &text).incomplete, None);
}

#[test]
fn a_finding_with_no_layout_names_what_needs_the_memory() {
    let text = "struct Tiles { float a[64]; };\n\
                __global__ void k() { extern __shared__ char raw[]; auto* tiles = (Tiles*)raw; }\n\
                void f(char* from) { char to[8]; memcpy(to, from, 16); k<<<1, 1, 64>>>(); }";
    let analysis = analyze(Language::Cpp, text);
    assert_eq!(
        alarms(&analysis).map(|alarm| &*alarm.message).collect::<Vec<_>>(),
        [
            "`Tiles` needs 256 bytes, but the allocation has 64 bytes",
            "the destination of `memcpy` needs 16 bytes, but the allocation has 8 bytes"
        ]
    );
    assert!(alarms(&analysis).flat_map(|alarm| &alarm.notes).all(|note| !note.contains("layout")));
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

#[test]
fn a_header_on_no_search_path_is_the_nearest_of_its_name_in_the_project() {
    let main = "#include \"sizes.h\"\n#include \"pad.h\"\nusing Tile = cute::Layout<cute::Int<ROWS>>;\n\
                using Padded = cute::Layout<cute::Int<PAD>>;";
    let project = Project(&[
        ("/p/csrc/gemm/main.cu", main),
        ("/p/csrc/headers/sizes.h", "#define ROWS 8"),
        ("/p/tools/sizes.h", "#define ROWS 4"),
        ("/p/csrc/one/pad.h", "#define PAD 1"),
        ("/p/csrc/other/pad.h", "#define PAD 2"),
    ]);
    let mut options = Options::default();
    options.project =
        Some(stridewise_core::Project::new(project.0.iter().map(|(path, _)| path.into())).into());
    let analysis = project.analyze(&Engine::default(), &options);
    assert_eq!(values(&analysis, "Tile"), ["_8:_1"]);
    assert_eq!(values(&analysis, "Padded"), ["`PAD` is not defined"]);
}
