//! Files as people save them, and notebooks.

use serde_json::json;
use stridewise_core::Language;

use super::project::{COMPOSITION, OVERFLOW, Project, assert_has};
use crate::support::repository;

pub const FORMS: [fn(&str) -> Vec<u8>; 7] = [
    |text| format!("\u{feff}{text}").into(),
    |text| text.replace('\n', "\r\n").into(),
    |text| text.replace('\n', "\r").into(),
    |text| text.trim_end().into(),
    |text| {
        format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect()
    },
    |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    |text| text.replace("grid)\n", "grid)  # café\n").chars().map(|latin1| latin1 as u8).collect(),
];

#[test]
fn every_form_gives_the_same_findings_and_keeps_its_form_when_fixed() {
    let name = "mes noyaux/größe 布局.py";
    let project = Project::new(&[(name, OVERFLOW)]);
    let clean = project.run(&["check", "--format", "json"]).out;
    let fixed = OVERFLOW.replace("(row, 0)", "(cutlass.Int64(row), 0)");
    assert_has(&clean, name);

    for form in FORMS {
        project.write(name, form(OVERFLOW));
        assert_eq!(project.run(&["check", "--format", "json"]).out, clean);
        let piped = project.feed(&["check", "--fix", "-", "--stdin-filename", name], &form(OVERFLOW));
        assert_eq!(piped.bytes, form(&fixed));
        assert_eq!(project.run(&["check", "--fix"]).status, 0);
        assert_eq!(project.read(name), form(&fixed));
    }
    project.write(name, OVERFLOW.replace("    ", "\t"));
    assert_eq!(project.findings(&[]), ["9 index-overflow"]);
}

#[test]
fn each_language_reads_alike_in_every_form_and_with_tabs_and_foreign_names() {
    for name in ["row_offset.cu", "unlawful_composition.cpp", "mixed_extents.cuf", "row_offset_wraps.py"] {
        let text = std::fs::read_to_string(repository("examples").join(name)).unwrap();
        let project = Project::new(&[(name, &text)]);
        let clean = project.findings(&[]);
        assert!(!clean.is_empty());
        let typed = text.replace("    ", "\t").replace(" = ", "\t=\t").replace("row", "größe");
        let latin1 = [
            text.as_bytes(),
            Language::of_path(name.as_ref()).unwrap().line_comment().as_bytes(),
            b" caf\xe9",
        ];
        for bytes in FORMS[..6].iter().map(|form| form(&text)).chain([typed.into(), latin1.concat()]) {
            project.write(name, bytes);
            assert_eq!(project.findings(&[]), clean, "{name}");
        }
    }
}

#[test]
fn every_form_of_settings_and_of_standard_input_is_read() {
    let project = Project::new(&[("kernel.py", COMPOSITION)]);
    for form in FORMS {
        project.write("stridewise.toml", form("[rules]\ninadmissible-composition = 'off'\n"));
        assert!(project.findings(&[]).is_empty());
        assert_eq!(project.feed(&["eval"], &form("a = 8:2\nsize(a)\n")).out, "8\n");
    }
}

#[test]
fn a_file_that_is_not_text_is_named_and_stops_no_other() {
    let project =
        Project::new(&[("a.py", "\x7fELF\0"), ("b.ipynb", "{\"cells\": [\n"), ("c.py", COMPOSITION)]);
    let ran = project.run(&["check", "--format", "json"]);
    assert_eq!((ran.status, ran.objects().len()), (2, 1));
    assert_has(&ran.err, "a.py holds NUL bytes");
    assert_has(&ran.err, "b.ipynb:2:1: not a Jupyter notebook");
}

#[test]
fn a_notebook_is_checked_and_fixed_by_cell() {
    let (imports, kernel) = OVERFLOW.split_once("\n\n\n").unwrap();
    let code =
        |text: &str| json!({ "cell_type": "code", "source": text.split_inclusive('\n').collect::<Vec<_>>() });
    let cells = [
        json!({ "cell_type": "markdown", "source": "(row" }),
        code(&format!("!ls\n{imports}")),
        code(kernel),
    ];
    let notebook = format!("{:#}\n", json!({ "cells": cells, "nbformat": 4 }));
    let project = Project::new(&[("study.ipynb", &notebook)]);

    let found = &project.run(&["check", "--format", "json"]).objects()[0];
    assert_eq!([&found["cell"], &found["line"]], [3, 3]);
    assert_has(&project.run(&["check"]).out, "study.ipynb:cell 3:3:");
    assert_eq!(project.run(&["check", "--fix"]).status, 0);
    assert_eq!(
        project.read("study.ipynb"),
        notebook.replace("(row, 0)", "(cutlass.Int64(row), 0)").as_bytes()
    );
}
