//! The shape of what the parser builds. Meanings are tested through the facade.

use super::*;
use crate::ir::{ExprKind, Literal};

fn show(expr: &Expr) -> String {
    let list = |items: &[Argument]| items.iter().map(|item| show(&item.value)).collect::<Vec<_>>().join(" ");
    match &expr.kind {
        ExprKind::Literal(Literal::Int(value)) => value.to_string(),
        ExprKind::Literal(Literal::None) => "_".into(),
        ExprKind::Literal(Literal::Text(name)) | ExprKind::Name(name) => name.to_string(),
        ExprKind::Builtin(path) => path.trim_start_matches("worksheet.").into(),
        ExprKind::Call(callee, arguments) => format!("{}({})", show(callee), list(arguments)),
        ExprKind::Tuple(items) => format!("[{}]", list(items)),
        ExprKind::Binary(_, left, right) => format!("op({} {})", show(left), show(right)),
        other => panic!("not expected in these tests: {other:?}"),
    }
}

fn lowered(text: &str) -> Module {
    lower(&Source::new("test.layout", crate::Language::Worksheet, text), FileId(0))
}

fn parsed(text: &str) -> String {
    let module = lowered(text);
    assert_eq!(module.errors, [], "{text}");
    let [statement] = &module.body[..] else { panic!("not one statement: {text}") };
    let StmtKind::Show(expr) = &statement.kind else { panic!("not an expression: {text}") };
    show(expr)
}

#[test]
fn brackets_make_tuples_unless_they_group() {
    assert_eq!(parsed("(4):(-1)"), "layout([4] [-1])");
    assert_eq!(parsed("(n+1):(1)"), "layout([op(n 1)] [1])");
    assert_eq!(parsed("(n+1):1"), "layout(op(n 1) 1)");
    assert_eq!(parsed("(n)*2:1"), "layout(op(n 2) 1)");
    assert_eq!(parsed("(4:1)(3)"), "layout(4 1)(3)");
    assert_eq!(parsed("f(a, (4:1))"), "f(a [layout(4 1)])");
}

#[test]
fn pasted_text_reads_like_clean_text() {
    let clean = parsed("Sw<3,3,3> o 0 o (8,4):(-1,8)");
    for pasted in [
        "\u{feff}Sw<3,3,3>\u{a0}∘\u{a0}_0 ∘ (_8,_4):(_-1,_8)\r\n",
        "S<3,3,3> o 0 o (8,4,):(\u{2212}1,8,),",
        "!cute.composed_layout<\"S<3,3,3> o 0 o (8,4):(-1,8)\">",
        "cute::Swizzle<3,3,3>{} o Int<0>{} o (\n  8, # rows\n  4\n):(-1,8);",
    ] {
        assert_eq!(parsed(pasted), clean, "{pasted}");
    }
}

#[test]
fn a_mistake_has_a_place_and_costs_one_statement() {
    for (line, marked, message) in [
        ("f((4,4):(1,4)", "(", "never closed"),
        ("(4,4):", ":", "expected a value after"),
        ("(4 4):(1,4)", "4", "expected `,` or `)`"),
        ("(1,024):(1,2)", "024", "1,024"),
        ("2^30:1", "^", "`**` or `xor`"),
        ("4x4", "4x4", "cannot follow a number"),
        ("4,4:1,4", ",", "needs brackets"),
        ("4:1:2", ":", "one `:`"),
        ("4:1)", ")", "closes nothing"),
        ("4 € 2", "€", "U+20AC"),
        ("dyn n: f32", "f32", "not an integer type"),
    ] {
        let text = format!("{line}\n8:1\n");
        let module = lowered(&text);
        let [(span, said)] = &module.errors[..] else { panic!("not one mistake in {line}") };
        assert_eq!(&text[span.bytes()], marked, "{line}");
        assert!(said.contains(message), "{line}: {said}");
        assert_eq!(module.body.len(), 1, "{line}");
    }
}

#[test]
fn deep_and_long_expressions_are_refused() {
    for text in ["(".repeat(100_000), "1+".repeat(100_000) + "1", "-".repeat(100_000), "A<".repeat(50_000)] {
        assert_eq!(lowered(&text).errors.len(), 1);
    }
}

#[test]
fn assumptions_are_split_at_outer_commas() {
    let text = "self.tile = (128, 64), Traits::kStages = 3, n: i64 in 1..=4096 div 8, oops";
    let (stated, mistake) = assumptions(text, Span::new(FileId(0), 0..text.len()));
    let stated: Vec<_> = stated.iter().map(|one| format!("{} {}", one.name, show(&one.value))).collect();
    assert_eq!(stated, ["self.tile [128 64]", "Traits.kStages 3", "n declare(n i64 1 4096 8)"]);
    assert_eq!(mistake.map(|(span, _)| &text[span.bytes()]), Some("oops"));
}
