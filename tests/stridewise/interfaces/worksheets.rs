//! What the server adds in worksheets.

use serde_json::{Value, json};

use super::client::{Client, items};
use super::project::{BINARY, Project, assert_has};

const NAME: &str = "a.layout";
const TEXT: &str = "𝛼 = (4,4):(3,5)  # the outer one\ninner = 20:3\ncomposition(inner, 𝛼)\nsize(inner)\n";

fn opened(project: &Project) -> Client {
    let mut client = Client::start(project);
    client.open(NAME, TEXT);
    client
}

fn with(mut params: Value, key: &str, value: Value) -> Value {
    params[key] = value;
    params
}

#[test]
fn completion_and_signature_help() {
    let project = Project::new(&[]);
    let mut client = opened(&project);

    let completions = client.ask("textDocument/completion", client.at(NAME, TEXT, "inner, 𝛼"));
    for label in ["inner", "zipped_divide"] {
        assert!(items(&completions).iter().any(|item| item["label"] == label), "{label}");
    }
    let help = client.ask("textDocument/signatureHelp", client.at(NAME, TEXT, "𝛼)"));
    assert!(help["signatures"][0]["label"].as_str().unwrap().starts_with("composition("));
    assert_eq!(help["activeParameter"], 1);
}

#[test]
fn definition_references_and_symbols() {
    let project = Project::new(&[]);
    let mut client = opened(&project);
    let lines =
        |list: &Value| json!(items(list).iter().map(|it| &it["range"]["start"]["line"]).collect::<Vec<_>>());

    let definition = client.ask("textDocument/definition", client.at(NAME, TEXT, "𝛼)"));
    assert_eq!(definition["range"]["end"], json!({ "line": 0, "character": 2 }));
    for (with_definition, wanted) in [(true, json!([1, 2, 3])), (false, json!([2, 3]))] {
        let params =
            with(client.at(NAME, TEXT, "inner"), "context", json!({ "includeDeclaration": with_definition }));
        assert_eq!(lines(&client.ask("textDocument/references", params)), wanted);
    }
    let symbols = client.ask("textDocument/documentSymbol", client.at(NAME, TEXT, ""));
    assert_eq!([&symbols[0]["name"], &symbols[1]["name"]], ["𝛼", "inner"]);
}

#[test]
fn renaming_changes_every_use_and_refuses_a_clash() {
    let project = Project::new(&[]);
    let mut client = opened(&project);

    let edit =
        client.ask("textDocument/rename", with(client.at(NAME, TEXT, "𝛼)"), "newName", json!("outer")));
    assert_eq!(client.edited(NAME, TEXT, &edit), TEXT.replace('𝛼', "outer"));
    let id =
        client.begin("textDocument/rename", with(client.at(NAME, TEXT, "𝛼)"), "newName", json!("inner")));
    assert_has(client.reply(id)["error"]["message"].as_str().unwrap(), "inner");
}

#[test]
fn semantic_tokens_cover_the_right_text() {
    let project = Project::new(&[]);
    let mut client = opened(&project);
    let data = client.ask("textDocument/semanticTokens/full", client.at(NAME, TEXT, ""))["data"].take();
    let types = &client.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"];

    let (mut line, mut column, mut tokens) = (0, 0, Vec::new());
    for &[down, right, length, kind, _] in serde_json::from_value::<Vec<usize>>(data).unwrap().as_chunks().0 {
        (line, column) = (line + down, if down == 0 { column + right } else { right });
        let units: Vec<u16> = TEXT.lines().nth(line).unwrap().encode_utf16().collect();
        let text = String::from_utf16(&units[column..column + length]).unwrap();
        tokens.push(format!("{} {text}", types[kind].as_str().unwrap()));
    }
    for wanted in ["variable 𝛼", "comment # the outer one", "number 20", "function composition"] {
        assert!(tokens.iter().any(|token| token == wanted), "{wanted} is not in {tokens:?}");
    }
}

#[test]
fn an_expression_shows_its_value_and_a_malformed_line_spoils_no_other() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project);
    client.open(NAME, "a = 4:1\n(4,,4):(1\nsize(a)\n");
    assert_eq!(client.findings(NAME), ["2 syntax-error"]);

    let range = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 3, "character": 0 } });
    let hints = client.ask("textDocument/inlayHint", with(client.at(NAME, "", ""), "range", range));
    let [hint] = items(&hints) else { panic!("{hints:#}") };
    assert_eq!((&hint["label"], &hint["position"]), (&json!("4"), &json!({ "line": 2, "character": 7 })));
}

#[test]
fn an_editor_that_can_is_told_to_ask_these_things_only_in_worksheets() {
    let project = Project::new(&[]);
    let can = json!({ "capabilities": { "textDocument": { "rename": { "dynamicRegistration": true } } } });
    let mut client = Client::with(&project, project.command(BINARY, &["lsp"]), can);
    assert!(
        client.capabilities["renameProvider"].is_null()
            && client.capabilities["definitionProvider"].is_object()
    );

    let registrations = client.notification("client/registerCapability")["registrations"].take();
    let [rename] = items(&registrations) else { panic!("{registrations:#}") };
    assert_eq!(rename["method"], "textDocument/rename");
    assert_eq!(rename["registerOptions"]["documentSelector"][0]["language"], "stridewise");
}
