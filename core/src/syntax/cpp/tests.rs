use super::*;

fn lowered(text: &str) -> Module {
    lower_alone(text, FileId::default())
}

#[test]
fn a_global_function_is_a_kernel_however_it_is_spelt() {
    let module = lowered(
        r#"
        #define KERNEL(name) static __global__ void __launch_bounds__(128) name
        __global__ void plain(float* p) {}
        void __global__ after_the_type() {}
        extern "C" __global__ void unmangled() {}
        template <int N> __launch_bounds__(N) __global__ static void generic() {}
        template __global__ void generic<4>();
        KERNEL(by_macro)(int n) {}
        CUTLASS_GLOBAL void by_cutlass() {}
        __device__ void device() {}
        void host() {}
        "#,
    );
    let kernels = module.body.iter().filter_map(|statement| match &statement.kind {
        StmtKind::Overload(function) if function.is_kernel => Some(&*function.name),
        _ => None,
    });
    let expected = ["plain", "after_the_type", "unmangled", "generic", "by_macro", "by_cutlass"];
    assert_eq!(kernels.collect::<Vec<_>>(), expected);
    assert_eq!(module.errors, []);
}

const DECLARATORS: &str = include_str!("../../../../tests/cases/cpp/declarators.cu");

#[test]
fn valid_declarators_are_read() {
    let unread = lowered(DECLARATORS).errors.into_iter();
    let lines: Vec<_> = unread.map(|(span, _)| DECLARATORS[span.start as usize..].lines().next()).collect();
    assert_eq!(lines, []);
}

/// Declarations whose code depends on those before them, and macros that depend on one another.
const LINES: [&str; 30] = [
    "namespace outer {",
    "inline namespace v1 { using T = int; }",
    "extern \"C\" {",
    "}",
    "int T = 3;",
    "using T = float;",
    "int scaled(int x) { return (T) - x + T(x) * N; }",
    "struct Base { int n; int size(); };",
    "struct Base { static constexpr int n = 2; };",
    "struct Derived : Base { int twice() { return 2 * n; } };",
    "int Base::size() { return n + TWICE(N); }",
    "struct { union { int a; float b; }; } unnamed;",
    "template <int M, class... Ts> auto make(Ts... ts) { return Layout<Shape<Int<M + N>, Ts...>>{}; }",
    "__global__ void k(float* p) { for (int i = 0; i < N; ++i) { int& r = i; p[r] = [=] { return i; }(); } }",
    "void broken() { int x = @; switch (x) { case 1: x++; default: break; } }",
    "/* a comment */",
    "#define N 4",
    "#define N (M + 1)",
    "#define M 8",
    "#undef N",
    "#define TWICE(x) ((x) + (x))",
    "#define TWICE(x) x##x",
    "#define NN 16",
    "#ifdef N",
    "#if M > 4 && !defined(TWICE)",
    "#else",
    "#endif",
    "#include \"0.h\"",
    "#include \"1.h\"",
    "#include \"2.h\"",
];

/// Headers `0.h`, `1.h` and `2.h`, and last the file that is compiled.
#[derive(Default)]
struct Program {
    texts: [Vec<&'static str>; 4],
    sections: [Sections; 4],
    declarations: [Declarations; 4],
}

/// Adds the lowered form of each file that is reached to `modules`, with its fingerprint.
fn read(
    at: usize,
    (texts, sections): (&[String; 4], &[Sections; 4]),
    declarations: &mut [Declarations; 4],
    macros: &mut Macros,
    modules: &mut Vec<(usize, u64, String)>,
) {
    let preprocessed = preprocess(&texts[at], &sections[at], macros, &mut |include, macros| {
        let header: usize = include.name[..1].parse().unwrap();
        if header < at {
            read(header, (texts, sections), declarations, macros, modules);
        }
    });
    let fingerprint = preprocessed.fingerprint();
    let module = lower(preprocessed, FileId(at as u32), Some(&mut declarations[at]));
    modules.push((at, fingerprint, format!("{module:?}")));
}

#[test]
fn what_is_remembered_changes_no_result() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..12 {
        let mut program = Program::default();
        for text in &mut program.texts {
            *text = (0..8).map(|_| random.choice(LINES).unwrap()).collect();
        }
        for _ in 0..20 {
            let edited = random.usize(..6).min(3);
            let text = &mut program.texts[edited];
            match random.usize(..3) {
                0 if !text.is_empty() => _ = text.remove(random.usize(..text.len())),
                _ => text.insert(random.usize(..=text.len()), random.choice(LINES).unwrap()),
            }
            program.sections[edited] = Sections::default();
            let texts = program.texts.each_ref().map(|lines| lines.join("\n"));
            let [mut again, mut anew] = [Vec::new(), Vec::new()];
            read(
                3,
                (&texts, &program.sections),
                &mut program.declarations,
                &mut predefined(None, &[]),
                &mut again,
            );
            let Program { sections, mut declarations, .. } = Program::default();
            read(3, (&texts, &sections), &mut declarations, &mut predefined(None, &[]), &mut anew);
            assert_eq!(again, anew, "{texts:#?}");
            if let [(_, _, alone)] = anew.as_slice() {
                assert_eq!(*alone, format!("{:?}", lower_alone(&texts[3], FileId(3))));
            }
        }
    }
}

#[test]
fn an_edit_parses_only_the_declaration_that_it_is_in() {
    let functions: String = (0..20).map(|n| format!("int f{n}(int x) {{ return x + {n}; }}\n")).collect();
    let mut memory = Declarations::default();
    let mut parsed_tokens = |text: &str| {
        let preprocessed = preprocess(text, &Sections::default(), &mut predefined(None, &[]), &mut |_, _| {});
        lower(preprocessed, FileId::default(), Some(&mut memory));
        memory.parsed_tokens
    };
    assert_eq!(parsed_tokens(&format!("namespace a::b {{ {functions} }}")), 20 * 13);
    assert_eq!(parsed_tokens(&format!("// moved\nnamespace a::b {{ {functions} }}")), 0);
    assert_eq!(parsed_tokens(&format!("namespace a::b {{ {} }}", functions.replace("+ 7", "+ 700"))), 13);
}

#[test]
fn a_header_is_split_into_tokens_again_only_if_a_macro_that_it_reads_has_changed() {
    let (header, sections) = ("#define AREA (ROWS * 2)\nint cells[AREA];", Sections::default());
    let is_lexed = |definition: &str| {
        let mut macros = predefined(None, &[]);
        macros.define_text("ROWS 4");
        macros.define_text(definition);
        let is_lexed = preprocess(header, &sections, &mut macros, &mut |_, _| {}).is_lexed();
        assert!(Expander::new().holds(&macros, "if", "AREA == 2 * ROWS"));
        is_lexed
    };
    let definitions = ["OTHER 1", "OTHER 2", "ROWS 8", "ROWS 4", "cells grid", "AREA 0"];
    assert_eq!(definitions.map(is_lexed), [true, false, true, false, true, false]);
}
