//! Switching between the instances of a kernel in the editor.

use serde_json::{Value, json};

use super::client::{Client, eventually};
use super::project::{Project, assert_has};
use crate::support::repository;

/// The command of the only lens, once its title holds `wanted`.
fn lens(client: &mut Client, wanted: &str) -> Value {
    eventually(|| {
        let document = json!({ "textDocument": { "uri": client.uri("a.py") } });
        let mut lenses = client.ask("textDocument/codeLens", document);
        let is_ready = lenses[0]["command"]["title"].as_str()?.contains(wanted);
        is_ready.then(|| lenses[0]["command"].take())
    })
}

#[test]
fn the_lens_steps_through_the_instances_and_an_action_picks_one() {
    let text = std::fs::read_to_string(repository("tests/cases/kernels/two_instances.py")).unwrap();
    let project = Project::new(&[("a.py", &text)]);
    let mut client = Client::start(&project);
    client.open("a.py", &text);

    let next = lens(&mut client, "(1 of 2)");
    assert_has(next["title"].as_str().unwrap(), "rows=16");
    assert_has(client.ask("workspace/executeCommand", next)["name"].as_str().unwrap(), "rows=64");
    lens(&mut client, "(2 of 2)");
    let hover = client.hover("a.py", &text, "tile =");
    assert!(hover.contains("(64,8)") && !hover.contains("(16,8)"), "{hover}");

    let mut back = client.action("a.py", 8, "Show instance rows=16")["command"].take();
    client.ask("workspace/executeCommand", back.clone());
    lens(&mut client, "(1 of 2)");
    assert_has(&client.hover("a.py", &text, "tile ="), "(16,8)");

    back["arguments"][0]["name"] = json!("rows=3");
    let request = client.begin("workspace/executeCommand", back);
    assert_eq!(client.reply(request)["error"]["message"], "the kernel has no such instance");
}
