//! Random atoms, partitions and fragments, against what the real toolchains computed for them.
//! `tools/partitions` records the answers.

use stridewise_core::Language;

use crate::support::{analyze, repository};

/// A statement, and its layout if that was recorded.
type Statement = (String, Option<String>);

/// The layout without spaces, and without what the DSL knows of a run-time entry. In C++, whose
/// static integers start with `_`, every other entry becomes `?`.
fn normal(layout: &str, language: Language) -> String {
    // C++ prints the run-time offset under a swizzle with the bits that it may have.
    let parts: Vec<&str> =
        layout.split(" o ").map(|part| if part.starts_with("M_") { "?" } else { part }).collect();
    let layout = parts.join("o");
    let (mut text, mut in_braces) = (String::new(), false);
    for letter in layout.chars().filter(|letter| *letter != ' ') {
        let starts_entry = text.is_empty() || text.ends_with(['(', ',', ':', 'o']);
        let in_swizzle = text.rfind('<') > text.rfind('>');
        match letter {
            '{' | '}' => in_braces = letter == '{',
            _ if in_braces => {}
            '-' | '0'..='9' if language == Language::Cpp && starts_entry && !in_swizzle => text.push('?'),
            '0'..='9' if text.ends_with('?') => {}
            _ => text.push(letter),
        }
    }
    text
}

fn agree(file: &str, language: Language, at_least: usize) {
    let recorded = std::fs::read_to_string(repository("tests/data").join(file)).unwrap();
    let mut rows = recorded.lines();
    let program: String = serde_json::from_str(rows.next().unwrap()).unwrap();
    let first_line = program.lines().position(|line| line.contains("CASE")).unwrap() + 1;
    let (mut compared, mut misses) = (0, Vec::new());
    for (number, row) in rows.enumerate() {
        let case: Vec<Statement> = serde_json::from_str(row).unwrap();
        let body: Vec<&str> = case.iter().map(|(code, _)| code.as_str()).collect();
        let analysis = analyze(language, &program.replace("CASE", &body.join("\n    ")));
        let wrong = case.iter().enumerate().find_map(|(at, (code, layout))| {
            let want = normal(layout.as_ref()?, language);
            compared += 1;
            let bound = analysis
                .bindings
                .iter()
                .find(|binding| binding.location.start().line as usize == first_line + at);
            let got = bound.map(|binding| match &binding.layout {
                Ok(layout) => normal(layout, language),
                Err(unknown) => unknown.reason.clone(),
            });
            (got.as_ref() != Some(&want))
                .then(|| format!("case {number}: {code}\n  want {want}\n   got {}", got.unwrap_or_default()))
        });
        misses.extend(wrong);
    }
    assert!(misses.is_empty(), "{} cases differ:\n{}", misses.len(), misses.join("\n"));
    assert!(compared >= at_least, "only {compared} layouts were compared");
}

#[test]
fn partitions_equal_the_dsl() {
    agree("partitions_dsl.jsonl", Language::Python, 1000);
}

#[test]
fn partitions_equal_cute_cpp() {
    agree("partitions_cpp.jsonl", Language::Cpp, 500);
}
