//! An editor gets only the forms that it offered.

use serde_json::{Value, json};

use super::client::{Client, items};
use super::project::{BINARY, COMPOSITION, Project, assert_has};

const SHEET: &str = "inner = 20:3\ncomposition(inner, 4:1)\n";

fn offering(project: &Project, capabilities: Value) -> Client {
    let options = json!({ "pictures": "dark", "commandLinks": true });
    let params = json!({ "capabilities": capabilities, "initializationOptions": options });
    let mut client = Client::with(project, project.command(BINARY, &["lsp"]), params);
    client.open("kernel.py", COMPOSITION);
    client.open("a.layout", SHEET);
    client
}

#[test]
fn a_hover_is_plain_unless_markdown_is_preferred() {
    let project = Project::new(&[]);
    for formats in [Value::Null, json!(["plaintext"]), json!(["plaintext", "markdown"])] {
        let mut client =
            offering(&project, json!({ "textDocument": { "hover": { "contentFormat": formats } } }));
        for (name, text, needle, wanted) in [
            ("kernel.py", COMPOSITION, "lawful", "lawful = (4,4):(9,15)"),
            ("a.layout", SHEET, "composition", "composition("),
        ] {
            let hover = client.ask("textDocument/hover", client.at(name, text, needle));
            assert_eq!(hover["contents"]["kind"], "plaintext");
            let value = hover["contents"]["value"].as_str().unwrap();
            assert!(value.starts_with(wanted) && !value.contains("```") && !value.contains("]("), "{value}");
        }
    }
}

#[test]
fn worksheet_answers_take_the_offered_forms() {
    let project = Project::new(&[]);
    let formats = ["markdown"];
    let everything = json!({ "textDocument": {
        "completion": { "completionItem": { "documentationFormat": formats } },
        "signatureHelp": { "signatureInformation": {
            "documentationFormat": formats,
            "parameterInformation": { "labelOffsetSupport": true },
        } },
        "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
    } });
    for (capabilities, is_offered) in [(everything, true), (json!({}), false)] {
        let mut client = offering(&project, capabilities);
        let at = client.at("a.layout", SHEET, "inner, 4");
        let completion = client.ask("textDocument/completion", at.clone())[0].take();
        let signature = client.ask("textDocument/signatureHelp", at.clone())["signatures"][0].take();
        for documentation in [&completion["documentation"], &signature["documentation"]] {
            assert_eq!(documentation["kind"] == "markdown", is_offered);
            assert_eq!(documentation.is_string(), !is_offered);
        }
        assert_eq!(signature["parameters"][0]["label"].is_array(), is_offered);
        let symbol = client.ask("textDocument/documentSymbol", at)[0].take();
        assert_eq!(symbol["selectionRange"].is_object(), is_offered);
        assert_eq!(symbol["location"].is_object(), !is_offered);
    }
}

#[test]
fn without_action_literals_an_edit_comes_through_a_command() {
    let project = Project::new(&[]);
    let mut client = offering(&project, json!({ "workspace": { "applyEdit": true } }));
    assert!(client.actions("kernel.py", 8).iter().all(|action| action["command"].is_string()));

    let command = client.action("kernel.py", 8, "Suppress");
    client.ask("workspace/executeCommand", command);
    let edit = client.notification("workspace/applyEdit")["edit"].take();
    assert_has(&client.edited("kernel.py", COMPOSITION, &edit), "ignore[inadmissible-composition]");
}

#[test]
fn an_editor_that_takes_no_edits_is_offered_none() {
    let project = Project::new(&[]);
    let actions = json!(offering(&project, json!({})).actions("kernel.py", 8));
    let commands: Vec<&Value> = items(&actions).iter().map(|action| &action["command"]).collect();
    assert_eq!(commands, ["stridewise.explore", "stridewise.run"]);
}
