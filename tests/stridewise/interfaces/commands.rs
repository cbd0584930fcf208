//! "Run on GPU" and "Open in explorer". The GPU is hidden from these tests, so runs fall back to the CPU.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::client::{Client, eventually};
use super::project::{BINARY, COMPOSITION, Project, assert_has};

/// Starts the command of the action with this title, on the faulty line.
fn begin(client: &mut Client, title: &str) -> i64 {
    client.open("kernel.py", COMPOSITION);
    client.published("kernel.py");
    let command = client.action("kernel.py", 8, title)["command"].take();
    client.begin("workspace/executeCommand", command)
}

fn progress(client: &mut Client, kind: &str) -> Value {
    client.wait_for(|message| message["params"]["value"]["kind"] == kind)["params"].take()
}

#[test]
fn a_run_shows_progress_and_leaves_its_result_on_the_line() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project);
    let id = begin(&mut client, "Run on GPU");

    let result = client.reply(id)["result"][0].take();
    assert_eq!((&result["code"], &result["device"]), (&json!("inadmissible-composition"), &json!("cpu")));
    assert!(result["mismatches"].as_u64() > Some(0));
    assert_eq!(progress(&mut client, "begin")["token"], progress(&mut client, "end")["token"]);
    assert_has(&client.shown_message(), "CPU");
    assert_eq!(client.findings("kernel.py"), ["8 inadmissible-composition", "8 remark"]);
}

#[test]
fn a_run_can_be_cancelled_in_either_way_while_other_requests_are_answered() {
    // This worker never answers.
    let project = Project::new(&[(".config/stridewise/user.toml", "worker = \"sh -c 'cat > asked'\"")]);
    for by_token in [true, false] {
        let mut client = Client::start(&project);
        let id = begin(&mut client, "Run on GPU");
        let token = progress(&mut client, "begin")["token"].take();
        eventually(|| std::fs::remove_file(project.path("asked")).ok());
        assert_has(&client.hover("kernel.py", COMPOSITION, "lawful"), "(4,4):(9,15)");

        if by_token {
            client.notify("window/workDoneProgress/cancel", json!({ "token": token }));
        } else {
            client.notify("$/cancelRequest", json!({ "id": id }));
        }
        assert_eq!(client.reply(id)["error"]["code"], -32800);
        assert_eq!(progress(&mut client, "end")["token"], token);
    }
}

#[test]
fn neither_a_repository_nor_the_editors_settings_can_name_the_worker() {
    let project = Project::new(&[("stridewise.toml", "worker = 'touch started'")]);
    let options = json!({ "initializationOptions": { "worker": "touch started" } });
    let mut client = Client::with(&project, project.command(BINARY, &["lsp"]), options);
    let id = begin(&mut client, "Run on GPU");

    assert_eq!(client.reply(id)["result"][0]["device"], "cpu");
    assert_has(&client.shown_message(), "unknown key `worker`");
    assert_has(&client.shown_message(), "unknown key `worker`");
    assert!(!project.path("started").exists());
}

#[test]
fn the_explorer_is_sent_that_very_value_and_each_later_text() {
    // Once the server runs, a script that records its input takes the place of its binary.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (binary, project) = (folder.path().join("stridewise"), Project::new(&[]));
    std::fs::hard_link(BINARY, &binary).unwrap();
    let mut client = Client::with(&project, project.command(&binary, &["lsp"]), json!({}));
    std::fs::remove_file(&binary).unwrap();
    project.write("script", "#!/bin/sh\necho \"$1 $2\" > arguments\nexec cat > sent\n");
    std::fs::set_permissions(project.path("script"), PermissionsExt::from_mode(0o755)).unwrap();
    // A file that this process has had open for writing may be too busy to execute.
    assert!(project.command("cp", &["-p", "script"]).arg(&binary).status().unwrap().success());

    client.open("kernel.py", COMPOSITION);
    let at = json!({ "uri": client.uri("kernel.py"), "position": { "line": 7, "character": 32 } });
    client.ask("workspace/executeCommand", json!({ "command": "stridewise.explore", "arguments": [at] }));
    client.change("kernel.py", 2, json!({ "text": "edited" }));

    let whole = |text: &String| text.matches('\n').count() == 2;
    let sent = eventually(|| std::fs::read_to_string(project.path("sent")).ok().filter(whole));
    let sent: Vec<Value> = sent.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        sent,
        [json!({ "text": COMPOSITION, "line": 6, "name": "square" }), json!({ "text": "edited" })]
    );
    assert_eq!(project.read("arguments"), b"explore --follow-stdin\n");
}

#[test]
fn an_explorer_that_cannot_start_says_why() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project);
    begin(&mut client, "Open in explorer");
    assert_has(&client.shown_message(), "the explorer stopped: ");
}
