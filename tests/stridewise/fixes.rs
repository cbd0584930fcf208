//! What the fixes write, and which of them are safe. `tools/compile_fixes` compiles the results.

use stridewise_core::{Engine, Fix, Language, NoFiles, Options, Source};

use crate::support::repository;

fn fixes(name: &str, text: &str) -> Vec<Fix> {
    let mut options = Options::default();
    options.search_for_fixes = true;
    let source = Source::new(name, Language::of_path(name.as_ref()).unwrap(), text);
    let analysis = Engine::default().analyze(&source, &options, &NoFiles).unwrap();
    analysis.diagnostics.into_iter().flat_map(|found| found.fixes).collect()
}

/// For each fix: whether it is safe, and the lines that it writes.
fn outcomes(name: &str, text: &str) -> Vec<String> {
    let outcome = |fix: Fix| {
        let fixed = fix.apply(text);
        let new = fixed.lines().filter(|line| !text.lines().any(|old| old == *line));
        let code = new.map(|line| line.split("  #").next().unwrap().split("  //").next().unwrap().trim());
        format!("{}: {}", if fix.is_safe { "safe" } else { "unsafe" }, code.collect::<Vec<_>>().join(" | "))
    };
    fixes(name, text).into_iter().map(outcome).collect()
}

fn of_case(name: &str) -> Vec<String> {
    outcomes(name, &std::fs::read_to_string(repository("tests/cases/fixes").join(name)).unwrap())
}

#[test]
fn a_dsl_fix_is_whole_or_unsafe() {
    assert_eq!(
        of_case("branch.py"),
        ["safe: import cutlass | o = cutlass.Int64(0) | o = cutlass.Int64(row) * 128"]
    );
    assert_eq!(of_case("local_import.py"), ["safe: import cutlass | x[cutlass.Int64(row), t] = Float16(0)"]);
    let [helper] = &of_case("helper.py")[..] else { panic!() };
    assert!(helper.starts_with("safe") && helper.contains("mul(cutlass.Int64(row), 128)"), "{helper}");
    assert_eq!(
        of_case("spread.py"),
        [
            "safe: row_of(x, cl.Int64(row))",
            "safe: start = cl.Int64(0) | start = cl.Int64(row) * 128",
            "safe: start = cl.Int64(row) * 128 if lane < 64 else cl.Int64(lane)",
            "safe: start = cl.Int64(row) * 128",
            "unsafe: clear(x, cl.Int64(row) * 128)",
            "unsafe: start = cl.Int64(row) * 128",
            "unsafe: x.iterator + cl.Int64(c.assume(row, 8)) * 128",
        ]
    );
}

#[test]
fn a_triton_fix_widens_the_first_value_of_what_a_loop_carries() {
    let text = std::fs::read_to_string(repository("tests/cases/fixes/carried_offset.py")).unwrap();
    let edits = |fix: &Fix| fix.edits.iter().map(|edit| edit.text.clone()).collect::<Vec<_>>().join(" | ");
    assert_eq!(
        fixes("a.py", &text).iter().map(edits).collect::<Vec<_>>()[..3],
        [
            "tl.cast(0, tl.int64)",
            "tl.cast(tl.program_id(0), tl.int64)",
            "tl.cast(row, tl.int64) | tl.cast(0, tl.int64)"
        ]
    );
}

#[test]
fn a_cpp_fix_is_whole_or_unsafe() {
    let short = |name| {
        of_case(name).iter().map(|it| it.replace("static_cast<long long>", "WIDE")).collect::<Vec<_>>()
    };
    assert_eq!(short("max.cpp"), ["unsafe: p[std::max(WIDE(row) * w, WIDE(0))] = 1;"]);
    assert!(short("c_header.h")[0].contains("malloc((long long)n * w)"));
    assert_eq!(
        short("spread.cpp"),
        [
            "safe: p[WIDE(row) * width + 1] = 0;",
            "safe: wide start = WIDE(row) * width;",
            "unsafe: const long long start = WIDE(row) * width; | long long at;",
            "unsafe: auto start = WIDE(row) * width;",
        ]
    );
}

#[test]
fn int64_t_is_written_only_where_it_is_declared() {
    let code = "void f(char* p) {\n  int row = 70000;\n  p[row * 32768] = 0;\n}\n";
    for (before, after, is_declared) in [
        ("#include <cstdint>\n", "", true),
        ("#include \"own.h\"\nint64_t total;\n", "", true),
        ("// int64_t, from <cstdint>\nlong long total;\n", "", false),
        ("#if 0\n#include <cstdint>\n#endif\n", "", false),
        ("", "#include <cstdint>\n", false),
    ] {
        let found = outcomes("a.cpp", &format!("{before}{code}{after}"));
        assert_eq!(found[0].contains("int64_t"), is_declared, "{before}{after}");
    }
}

#[test]
fn a_python_cast_uses_only_imports_that_have_run() {
    let kernel = |imports: &str, first: &str| {
        let text = std::fs::read_to_string(repository("tests/cases/fixes/local_import.py")).unwrap();
        let text = text.replace("def version():", &format!("{imports}\ndef version():"));
        outcomes("a.py", &text.replace("    row, _, _ =", &format!("    {first}\n    row, _, _ =")))
    };
    assert_eq!(kernel("from cutlass import Int64 as Wide", "pass"), ["safe: x[Wide(row), t] = Float16(0)"]);
    assert_eq!(kernel("", "import cutlass as own"), ["safe: x[own.Int64(row), t] = Float16(0)"]);
    let imported = ["safe: import cutlass | x[cutlass.Int64(row), t] = Float16(0)"];
    assert_eq!(kernel("if False:\n    from cutlass import Int64", "pass"), imported);
    assert_eq!(kernel("from cutlass import Int64", "Int64 = 0"), imported);
    assert!(kernel("", "cutlass = 0").is_empty());
}

#[test]
fn a_fortran_fix_that_makes_a_line_too_long_is_unsafe() {
    let program = |padding| {
        format!("program p\nreal :: a(3000000000_8)\nj = 70000\n{:padding$}a(j * 32768) = 0\nend\n", "")
    };
    assert!(fixes("a.f90", &program(108))[0].is_safe);
    assert!(!fixes("a.f90", &program(109))[0].is_safe);
}

#[test]
fn one_instances_values_replace_only_literals() {
    let text =
        std::fs::read_to_string(repository("tests/cases/reports/bank_conflict_column_of_float_tile.py"))
            .unwrap();
    let titles = |text: &str| fixes("a.py", text).into_iter().map(|fix| fix.title).collect::<Vec<_>>();
    assert_eq!(
        titles(&text)[..2],
        ["Swizzle the tile with `S<5,0,5>`", "Lay the tile out as `(32,32):(33,1)`"]
    );

    let generic = text
        .replace("def columns():", "def columns(height: cutlass.Constexpr):")
        .replace("columns().launch", "columns(32).launch")
        .replace("rows = cute.make_layout((32,", "rows = cute.make_layout((height,");
    assert_eq!(titles(&generic), ["Swizzle the tile with `S<5,0,5>` (for these sizes only)"; 2]);

    let twice = generic.replace(
        "    columns(32).launch",
        "    columns(64).launch(grid=(1, 1, 1), block=(32, 1, 1))\n    columns(32).launch",
    );
    assert_eq!(titles(&twice), ["Swizzle the tile with `S<5,0,5>` (for these sizes only)"; 2]);
    let narrow = twice.replace("stride=(32, 1)", "stride=(height, 1)");
    assert_eq!(titles(&narrow), [""; 0], "the two instances need different swizzles");
}

#[test]
fn a_fix_follows_an_edit_of_the_imports() {
    let text = std::fs::read_to_string(repository("tests/cases/fixes/local_import.py")).unwrap();
    let engine = Engine::default();
    for name in ["Wide", "Long"] {
        let text =
            text.replace("def version():", &format!("from cutlass import Int64 as {name}\ndef version():"));
        let analysis = engine
            .analyze(&Source::new("a.py", Language::Python, text), &Options::default(), &NoFiles)
            .unwrap();
        assert_eq!(analysis.diagnostics[0].fixes[0].edits[0].text, format!("{name}(row)"));
    }
}

#[test]
fn a_plain_array_gets_longer_rows() {
    assert_eq!(of_case("bank_conflict_plain_array.cu")[0], "unsafe: __shared__ float tile[32][(TILE) + 1];");
    assert_eq!(of_case("bank_conflict_plain_array.cuf"), ["unsafe: real, shared :: tile(32 + 1, 32)"]);
}
