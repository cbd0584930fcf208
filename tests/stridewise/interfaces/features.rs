//! What the server shows and offers in source files.

use serde_json::{Value, json};

use super::client::{Client, items};
use super::project::{BINARY, COMPOSITION, NEEDS_WIDTH, OVERFLOW, Project, assert_has};
use crate::support::{files_below, repository};

fn opened(project: &Project, name: &str, text: &str) -> (Client, Value) {
    let mut client = Client::start(project);
    client.open(name, text);
    let diagnostics = client.published(name)["diagnostics"].take();
    (client, diagnostics)
}

fn inlay_hints(client: &mut Client, name: &str) -> Vec<String> {
    let range = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 999, "character": 0 } });
    let params = json!({ "textDocument": { "uri": client.uri(name) }, "range": range });
    let line = |hint: &Value| hint["position"]["line"].as_u64().unwrap() + 1;
    let hints = client.ask("textDocument/inlayHint", params);
    items(&hints).iter().map(|hint| format!("{} {}", line(hint), hint["label"].as_str().unwrap())).collect()
}

#[test]
fn a_diagnostic_has_related_places_and_links_to_its_rule() {
    let project = Project::new(&[]);
    let (client, diagnostics) = opened(&project, "kernel.py", OVERFLOW);
    let [found] = items(&diagnostics) else { panic!("{diagnostics:#}") };

    assert_eq!(found["source"], "stridewise");
    let related = items(&found["relatedInformation"]);
    assert!(!related.is_empty() && related.iter().all(|it| it["location"]["uri"] == client.uri("kernel.py")));
    let link = found["codeDescription"]["href"].as_str().unwrap();
    let page = std::fs::read_to_string(link.strip_prefix("file://").unwrap().replace("%20", " ")).unwrap();
    assert!(page.starts_with("# index-overflow"));
}

#[test]
fn a_file_without_layouts_gets_nothing_even_if_it_is_broken() {
    let project = Project::new(&[]);
    let text = "import os\n\ndef f(x:\n    y = os.path.join(x, 'a')\n";
    let (mut client, diagnostics) = opened(&project, "tool.py", text);

    assert_eq!(diagnostics, json!([]));
    assert_eq!(client.hover("tool.py", text, "y ="), "");
    assert!(inlay_hints(&mut client, "tool.py").is_empty() && client.actions("tool.py", 4).is_empty());
    assert_eq!(client.ask("textDocument/completion", client.at("tool.py", text, "join")), Value::Null);
}

#[test]
fn inlay_hints_follow_the_editors_settings() {
    let project = Project::new(&[]);
    let (mut client, _) = opened(&project, "kernel.py", COMPOSITION);
    let all = ["6 (4,4):(3,5)", "7 20:3", "8 (2,10):(9,5)", "9 (4,4):(9,15)"];
    assert_eq!(inlay_hints(&mut client, "kernel.py"), all);

    for (length, first) in [(8, Some("6 (4,4):…")), (0, None)] {
        let settings = json!({ "settings": { "stridewise": { "inlayHintLength": length } } });
        client.notify("workspace/didChangeConfiguration", settings);
        assert_eq!(inlay_hints(&mut client, "kernel.py").first().map(String::as_str), first);
    }
}

#[test]
fn a_hover_has_the_value_its_derivation_and_a_grid() {
    let project = Project::new(&[]);
    let text = COMPOSITION.replace("(thirds, square)", "(thirds, square)  # (ROW, COLUMN)");
    let (mut client, _) = opened(&project, "kernel.py", &text);

    let hover = client.hover("kernel.py", &text, "lawful");
    for wanted in ["lawful = (4,4):(9,15)", "20:3", "COLUMN", " 72"] {
        assert_has(&hover, wanted);
    }
    assert_has(&client.hover("kernel.py", &text, "square, thirds"), "square = (4,4):(3,5)");
}

#[test]
fn a_hover_has_the_range_that_is_safe_in_32_bits() {
    let project = Project::new(&[]);
    let (mut client, _) = opened(&project, "kernel.py", OVERFLOW);
    assert_has(&client.hover("kernel.py", OVERFLOW, "grid: cute"), "536,870,912");
}

#[test]
fn a_hover_has_a_picture_and_links_where_the_editor_takes_them() {
    let project = Project::new(&[]);
    let options = json!({ "initializationOptions": { "pictures": "dark", "commandLinks": true } });
    let mut client = Client::with(&project, project.command(BINARY, &["lsp"]), options);
    client.open("kernel.py", COMPOSITION);

    let hover = client.hover("kernel.py", COMPOSITION, "square");
    assert_has(&hover, "](data:image/svg+xml");
    assert_has(&hover, "[Open in explorer](command:stridewise.explore?");
}

#[test]
fn a_hover_lists_each_value_that_reaches_a_function() {
    let project = Project::new(&[]);
    let text = format!("{NEEDS_WIDTH}\n\ntile(1)\ntile(2)\n");
    let (mut client, _) = opened(&project, "kernel.py", &text);
    assert_has(&client.hover("kernel.py", &text, "thirds"), "thirds = 1:3\nthirds = 2:3");
}

#[test]
fn an_unknown_layout_names_what_it_lacks_and_an_action_states_it() {
    let project = Project::new(&[]);
    let (mut client, _) = opened(&project, "kernel.py", NEEDS_WIDTH);
    assert_has(&client.hover("kernel.py", NEEDS_WIDTH, "thirds"), "It needs `width`");

    let action = client.action("kernel.py", 6, "width");
    assert_has(&client.edited("kernel.py", NEEDS_WIDTH, &action["edit"]), "# stridewise: assume width");
}

#[test]
fn suppression_clears_a_finding_for_the_server_and_for_check() {
    let project = Project::new(&[]);
    let plain = "broken = cute.composition(square, thirds)";
    for written in
        [plain, &format!("{plain}  # why"), "broken = \\\n        cute.composition(square, \\\n thirds)"]
    {
        let text = COMPOSITION.replace(plain, written);
        let (mut client, diagnostics) = opened(&project, "kernel.py", &text);
        let line = diagnostics[0]["range"]["start"]["line"].as_u64().unwrap() + 1;

        let action = client.action("kernel.py", line, "Suppress inadmissible-composition");
        let text = client.edited("kernel.py", &text, &action["edit"]);
        client.change("kernel.py", 2, json!({ "text": text }));
        assert!(client.findings("kernel.py").is_empty(), "{text}");
        assert_has(&client.hover("kernel.py", &text, "lawful"), "(4,4):(9,15)");
        project.write("kernel.py", &text);
        assert!(project.findings(&[]).is_empty());
    }
}

#[test]
fn the_lawful_layout_can_replace_a_wrong_one() {
    let project = Project::new(&[]);
    let text = COMPOSITION
        .replace("(4, 4), stride=(3, 5)", "(8, 8), stride=(2, 32)")
        .replace("20, stride=3", "6, stride=3");
    let (mut client, diagnostics) = opened(&project, "kernel.py", &text);
    assert_eq!(items(&diagnostics).len(), 1);

    let action = client.action("kernel.py", 8, "Write the lawful layout");
    client.change("kernel.py", 2, json!({ "text": client.edited("kernel.py", &text, &action["edit"]) }));
    assert!(client.findings("kernel.py").is_empty());
}

/// Every quick fix that any of the marked cases offers.
#[test]
fn each_quick_fix_clears_its_finding() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project);
    let mut fixed = std::collections::BTreeSet::new();
    for case in
        ["tests/cases/founding", "tests/cases/reports"].iter().flat_map(|it| files_below(&repository(it)))
    {
        let name = case.file_name().unwrap().to_string_lossy().into_owned();
        let text = std::fs::read_to_string(&case).unwrap();
        client.open(&name, &text);
        let before = client.findings(&name);
        for finding in &before {
            let (line, code) = finding.split_once(' ').unwrap();
            let count = |findings: &[String]| findings.iter().filter(|it| it.ends_with(code)).count();
            client.change(&name, 2, json!({ "text": text }));
            client.published(&name);
            let actions = client.actions(&name, line.parse().unwrap());
            for action in actions.iter().filter(|action| action["diagnostics"][0]["code"] == code) {
                client.change(&name, 3, json!({ "text": client.edited(&name, &text, &action["edit"]) }));
                let after = client.findings(&name);
                assert!(count(&after) < count(&before), "{name}: {} leaves {after:?}", action["title"]);
                if !action["title"].as_str().unwrap().starts_with("Suppress") {
                    fixed.insert(code.to_owned());
                }
            }
        }
    }
    for code in ["index-overflow", "allocation-too-small", "bank-conflict"] {
        assert!(fixed.contains(code), "no fix for {code} was offered, only for {fixed:?}");
    }
}
