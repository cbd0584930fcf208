//! Worksheets through the facade: their answers, and what editors are told about their text.

use stridewise_core::{Language, RenameError, Source, TokenKind, Worksheet};

use crate::support::{analyze, repository};

fn answers(text: &str) -> Vec<Option<String>> {
    analyze(Language::Worksheet, text).answers.into_iter().map(|answer| answer.value).collect()
}

fn messages(text: &str) -> Vec<String> {
    analyze(Language::Worksheet, text).diagnostics.into_iter().map(|found| found.message).collect()
}

/// The worksheet without its `$`, and where that was.
fn at_cursor(marked: &str) -> (Worksheet, usize, String) {
    let text = marked.replace('$', "");
    (Worksheet::new(&Source::new("a.layout", Language::Worksheet, &text)), marked.find('$').unwrap(), text)
}

#[test]
fn what_is_printed_reads_back_as_itself() {
    for printed in [
        "(4):(1)",
        "((4),2):((-1),4)",
        "(?,?{div=4}):(?{i64 div=8},1)",
        "(4,(2,2)):(1@0,(1@0@1,-2@1@1))",
        "Sw<3,4,-3> o 8 o (8,64):(64,1)",
        "Sw<3,4,3> o smem_ptr[16b](unset) o (8,64):(64,1)",
        "tensor<ptr<f16, smem, align<1024>, Sw<3,4,3>> o (8,64):(64,1)>",
        "tensor<(0,2) o (4,4):(1@0,1@1)>",
        "(4:1,_,(2,2):(1,4))",
    ] {
        assert_eq!(answers(printed), [Some(printed.into())]);
    }
}

#[test]
fn pasted_cpp_names_a_mode_in_angle_brackets() {
    let text = "L = (4,(2,0X8)):(1,(4,8))\nsize<1>(L)\ncute::get<1,1>(L)\nsize = 3\nsize<4";
    assert_eq!(answers(text), ["16", "8:8", "true"].map(|answer| Some(answer.into())));
}

#[test]
fn statements_past_the_limit_are_refused() {
    let analysis = analyze(Language::Worksheet, &"a = 1\n".repeat(50_001));
    assert_eq!(analysis.incomplete.unwrap(), "line 50001: there are more than 50000 statements, the limit");
}

#[test]
fn lines_after_a_malformed_one_are_evaluated() {
    let text = "a = (4,4:(1,4)\nsize(a)\nsize(8:1)\n";
    let analysis = analyze(Language::Worksheet, text);
    let [only] = &analysis.diagnostics[..] else { panic!("{:?}", messages(text)) };
    assert_eq!((only.code, only.location.start().line, only.location.start().column), ("syntax-error", 1, 5));
    assert_eq!(answers(text), [None, None, Some("8".into())]);
}

#[test]
fn a_misuse_names_its_cause() {
    for (text, cause) in [
        ("compositon(4:1, 2:1)", "did you mean `composition`?"),
        ("tile = 4:1\nsize(tiel)", "did you mean `tile`?"),
        ("dyn n in 4..4", "empty range"),
        ("dyn n: i32 in 0..2**40", "holds only"),
        ("dyn n in 1..4 div 8", "no multiple of 8"),
        ("tensor(f32, 4:1, algin=4)", "no argument `algin`"),
        ("make_layout((4,4), strides=(4,1))", "no argument `strides`"),
        ("tensor(4:1)", "an element type"),
        ("zipped_divide((64,64):(64,1), 8, 8)", "is given 3 arguments"),
        ("a, b = (1,2,3)\na", "2 names for a tuple of 3"),
        ("a, b = 4", "expected a tuple"),
        ("(４,4):(1,4)", "U+FF14"),
        ("f32(3)", "not an integer type"),
        ("slice(((4,2),2):((1,8),4), 0, 1, 3)", "multiples of 4"),
        ("dyn n in 0..9\nassert n*n < 64", "when n = 8"),
    ] {
        let said = messages(text);
        assert!(said.len() == 1 && said[0].contains(cause), "{text}: {said:?}");
    }
}

#[test]
fn every_offered_function_exists_and_is_in_the_manual() {
    let manual = std::fs::read_to_string(repository("docs/worksheets.md")).unwrap();
    for function in Worksheet::functions() {
        let name = function.label.split('(').next().unwrap();
        assert!(answers(name)[0].is_some(), "{name}");
        let row = format!("| `{}` | {} |", function.label, function.documentation);
        assert!(manual.contains(&row), "docs/worksheets.md lacks the row\n{row}");
    }
}

#[test]
fn a_name_means_its_latest_earlier_definition() {
    let (sheet, offset, text) = at_cursor("o = 4:1\no = $o o o\nsize(o, o=1");
    assert_eq!(sheet.definition(offset), Some(0..1));
    assert_eq!(sheet.rename(offset, "a").unwrap().apply(&text), "a = 4:1\no = a o a\nsize(o, o=1");
    assert_eq!(sheet.references(8).len(), 2);
    assert_eq!(
        sheet.symbols().iter().map(|symbol| symbol.statement.clone()).collect::<Vec<_>>(),
        [0..7, 8..17]
    );
}

#[test]
fn a_rename_that_changes_a_meaning_is_refused() {
    let (sheet, offset, _) = at_cursor("dyn $n, m\nsize(n:m)");
    assert_eq!(sheet.rename(offset, "m"), Err(RenameError::Clash("m".into())));
    assert_eq!(sheet.rename(offset, "size"), Err(RenameError::Clash("size".into())));
    assert_eq!(sheet.rename(offset, "_4"), Err(RenameError::NotAName("_4".into())));
    assert_eq!(sheet.rename(10, "x"), Err(RenameError::NotDefinedHere));
    assert!(sheet.rename(offset, "höhe").is_ok());
}

#[test]
fn tokens_are_told_apart() {
    use TokenKind::{Comment, Function, Keyword, Number, Operator, Parameter, Type, Variable};
    let (sheet, ..) = at_cursor("$dyn n\ntensor(f16, n:1, on=b) # c");
    let kinds: Vec<_> = sheet.tokens().iter().map(|token| token.kind).collect();
    let wanted = [
        Keyword, Variable, Function, Type, Variable, Operator, Number, Parameter, Operator, Variable, Comment,
    ];
    assert_eq!(kinds, wanted);
}

#[test]
fn help_follows_the_cursor() {
    let active = |marked| {
        let (sheet, offset, _) = at_cursor(marked);
        let signature = sheet.signature(offset)?;
        Some(signature.label[signature.parameters[signature.active?].clone()].to_owned())
    };
    assert_eq!(active("composition(Sw<3,3,3>, (4,$").as_deref(), Some("b"));
    assert_eq!(active("slice(t, stop=$)").as_deref(), Some("stop"));
    assert_eq!(active("slice(t, size(4:1), $").as_deref(), Some("start"));
    assert_eq!(active("size(4:1)$"), None);

    let (sheet, offset, _) = at_cursor("tile = 4:1\nslice(ti$\nlater = 1");
    let offers = sheet.completions(offset);
    assert_eq!((offers[0].label.as_str(), offers[0].replaces.clone()), ("tile", 17..19));
    let has = |label| offers.iter().any(|offer| offer.label == label);
    assert!(has("axis=") && has("tiled_divide") && !has("later"));
    let (sheet, offset, _) = at_cursor("# si$");
    assert_eq!(sheet.completions(offset), []);
}
