//! The rules' own examples, and the page of the manual that is generated from their explanations.

use stridewise_core::{Language, rules};

use crate::fenced::Block;
use crate::support::{analyze, repository};

/// The fenced examples of an explanation, each with whether it is a bad one.
fn examples(explanation: &str) -> Vec<(bool, Language, String)> {
    let example = |block: Block| {
        let above: String = explanation.lines().take(block.line).collect();
        let is_bad = above.rfind("Bad") > above.rfind("Good");
        (is_bad, block.language().expect("an example is source code"), block.text)
    };
    Block::all_in("", explanation).into_iter().map(example).collect()
}

#[test]
fn bad_examples_trigger_their_rule_and_good_ones_do_not() {
    for rule in rules() {
        let examples = examples(rule.explanation);
        for wanted in [true, false] {
            assert!(examples.iter().any(|example| example.0 == wanted), "{} lacks an example", rule.code);
        }
        for (is_bad, language, code) in examples {
            let analysis = analyze(language, &code);
            let codes: Vec<&str> = analysis.diagnostics.iter().map(|found| found.code).collect();
            assert_eq!(codes.contains(&rule.code), is_bad, "{}:\n{code}", rule.code);
            assert!(is_bad || crate::support::alarms(&analysis).next().is_none(), "{codes:?} in:\n{code}");
        }
    }
}

#[test]
fn the_manual_lists_the_rules_as_the_code_explains_them() {
    let mut page = String::from(
        "# Rules\n\n<!-- Generated from core/src/rules. To update it: UPDATE_DOCS=1 cargo test --test stridewise rules -->\n\n\
         An **error** is certain for the values in the code. A **warning** has a witness inside extents that the code\n\
         shows, or costs speed. A **hint** depends on sizes that nothing shows; `check` prints hints with `--hints`.\n\
         `stridewise explain CODE` prints a rule's entry, and [configuration](configuration.md) says how to change its level\n\
         or silence one finding.\n\n| code | finds |\n|---|---|\n",
    );
    page.extend(rules().iter().map(|rule| format!("| [`{0}`](#{0}) | {1} |\n", rule.code, rule.summary)));
    page.extend(
        rules()
            .iter()
            .map(|rule| format!("\n## {}\n\n{}.\n\n{}\n", rule.code, rule.summary, rule.explanation.trim())),
    );
    let path = repository("docs/rules.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page,
        "docs/rules.md is out of date; its top says how to update it"
    );
}
