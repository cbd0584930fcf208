//! `eval`, from arguments and from standard input.

use std::io::{BufRead, BufReader, Write};

use serde_json::json;

use super::project::{BINARY, Project, assert_has};

#[test]
fn each_line_gets_an_object_and_a_malformed_one_spoils_no_other() {
    let input = "f = (4,4):(3,5)\r\ncomposition(f, (20:3\n\ncomposition(20:3, f)\ncomposition(f, 20:3)";
    let ran = Project::new(&[]).feed(&["eval", "--format", "json"], input.as_bytes());
    let objects = ran.objects();

    let values: Vec<_> = objects.iter().map(|it| &it["value"]).collect();
    assert_eq!((ran.status, json!(values)), (1, json!(["(4,4):(3,5)", null, null, "(4,4):(9,15)", null])));
    let found = |index: usize| json!(["line", "code"].map(|key| &objects[index]["diagnostics"][0][key]));
    assert_eq!([found(1), found(4)], [json!([2, "syntax-error"]), json!([5, "inadmissible-composition"])]);
}

#[test]
fn values_go_to_standard_output_and_findings_to_standard_error() {
    let ran = Project::new(&[]).run(&["eval", "--dialect", "cpp", "f = (4,4):(3,5)", "composition(f, 20:3)"]);
    assert_eq!((ran.status, ran.out.replace('_', "")), (1, "(2,10):(9,5)\n".into()));
    assert_has(&ran.err, "2 | composition(f, 20:3)");
}

#[test]
fn a_value_that_is_not_known_says_why() {
    let (project, twice) = (Project::new(&[]), "composition(Sw<3,3,3>, Sw<3,3,3> o (8,64):(64,1))");
    assert_eq!(
        project.run(&["eval", twice]).err,
        "unknown: a swizzle of a swizzled layout is not modelled\n"
    );
    let objects = project.run(&["eval", "--format", "json", &format!("a = {twice}"), "size(b)"]).objects();
    assert!(objects[0]["unknown"].is_string() && objects[1].get("unknown").is_none(), "{objects:?}");
}

#[test]
fn a_line_is_answered_before_the_next_is_sent() {
    let project = Project::new(&[]);
    let mut child = project.command(BINARY, &["eval"]).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for (question, answer) in [("size((4,8):(1,4))", "32"), ("rank((4,8):(1,4))", "2")] {
        writeln!(child.stdin.as_mut().unwrap(), "{question}").unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), answer);
    }
    assert!(child.wait().unwrap().success());
}
