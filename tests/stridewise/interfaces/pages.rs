//! The settings, tables and recipes in the manual's pages on the command line, configuration and editors.
//! Their Lua is run by `lsp/editors/neovim/test.lua`.

use serde_json::{Map, Value, json};

use super::client::{Client, items};
use super::project::{BINARY, COMPOSITION, NEEDS_WIDTH, Project, assert_has};
use crate::support::repository;

fn read(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

/// The text from `heading` to the next one.
fn section(page: &str, heading: &str) -> String {
    let text = read(&format!("docs/{page}.md"));
    text.split_once(&format!("# {heading}\n")).unwrap().1.split("\n##").next().unwrap().to_owned()
}

/// The first fenced block.
fn block(section: &str) -> &str {
    section.split("```").nth(1).unwrap().split_once('\n').unwrap().1
}

/// The cells of the first table, without its head.
fn rows(section: &str) -> Vec<Vec<&str>> {
    let lines = section.lines().skip_while(|line| !line.starts_with("|-")).skip(1);
    let rows =
        lines.map_while(|line| Some(line.strip_prefix("| ")?.strip_suffix(" |")?.split(" | ").collect()));
    rows.collect()
}

/// What stands between backticks.
fn code(text: &str) -> Vec<&str> {
    text.split('`').skip(1).step_by(2).collect()
}

fn extension_manifest() -> Value {
    serde_json::from_str(&read("lsp/editors/vscode/package.json")).unwrap()
}

#[test]
fn the_example_settings_do_what_they_say() {
    let kernel = "import cutlass.cute as cute\n@cute.jit\ndef f(mQ, head_dim):\n    gQ = cute.local_tile(mQ, (8, head_dim), (0, 0))";
    let project = Project::new(&[
        ("stridewise.toml", block(&section("configuration", "Configuration"))),
        ("flash_fwd.py", kernel),
        ("third_party/a.py", COMPOSITION),
        ("a_generated.py", COMPOSITION),
    ]);
    assert_eq!(project.findings(&[]), [""; 0]);
    assert_has(&project.run(&["values"]).out, "gQ = (8,128):(128,1)");

    let driver = "from kernel import tile\ntile(20)\n";
    for place in ["ci/kernels/wide.py", "scripts/train.py"] {
        let project = Project::new(&[("kernel.py", NEEDS_WIDTH), (place, driver)]);
        assert!(project.findings(&["kernel.py"]).is_empty());
        project.write("stridewise.toml", block(&section("configuration", "Drivers")));
        assert_eq!(project.findings(&["kernel.py"]), ["7 inadmissible-composition"]);
    }
}

#[test]
fn the_table_of_flags_is_that_of_the_help() {
    let flags = section("configuration", "Flags");
    let project = Project::new(&[]);
    let help = project.run(&["check", "-h"]).out;
    let offered = help.split_once("Settings:\n").unwrap().1.lines();
    assert_eq!(offered.clone().count(), rows(&flags).len());
    for (row, line) in rows(&flags).iter().zip(offered) {
        assert_has(line, code(row[0])[0].split(' ').next().unwrap());
    }
}

#[test]
fn both_pre_commit_hooks_run_check_on_every_kind_of_file() {
    let (files, in_ci) = (section("command-line", "Which files"), section("ci", "pre-commit"));
    let extensions: Vec<&str> = rows(&files).iter().flat_map(|row| code(row[0])).map(|it| &it[1..]).collect();
    let project = Project::new(&[]);
    let names: Vec<String> = extensions.iter().map(|extension| format!("a.{extension}")).collect();
    for name in &names {
        project.write(name, if name == "a.ipynb" { "{\"cells\": []}" } else { "" });
    }
    for hook in [block(&in_ci), &read(".pre-commit-hooks.yaml")] {
        assert_has(hook, &format!("files: (?i)\\.({})$\n", extensions.join("|")));
        let entry = hook.split_once("entry: stridewise ").unwrap().1.lines().next().unwrap();
        let arguments: Vec<&str> = entry.split(' ').chain(names.iter().map(String::as_str)).collect();
        assert_has(&project.run(&arguments).out, &format!("No faults in {} files", names.len()));
    }
}

#[test]
#[cfg(unix)]
fn each_completion_recipe_writes_a_script_and_bash_loads_its_own() {
    let project = Project::new(&[]);
    let bash = |script: &str| {
        let script = format!("set -e; stridewise() {{ \"$0\" \"$@\"; }}; {script}");
        let ran =
            project.command("bash", &["-c", &script, BINARY]).env("HOME", project.path("")).output().unwrap();
        assert!(ran.status.success(), "{script}");
        String::from_utf8(ran.stdout).unwrap()
    };
    let page = section("command-line", "Shell completions");
    let recipes: Vec<&str> = rows(&page).iter().map(|row| code(row[1])[0]).collect();
    let file = |recipe: &str| recipe.split_once("> ").unwrap().1.to_owned();
    for recipe in &recipes {
        let script = bash(&format!("mkdir -p \"$(dirname {0})\"; {recipe}; cat {0}", file(recipe)));
        assert_has(&script, "unsafe-fixes");
    }
    let complete =
        "COMP_WORDS=(stridewise check --format sa) COMP_CWORD=3; _stridewise stridewise sa --format";
    assert_eq!(bash(&format!("source {}; {complete}; echo ${{COMPREPLY[@]}}", file(recipes[0]))), "sarif\n");
}

#[test]
fn the_recipe_for_vs_code_builds_what_it_installs() {
    let page = section("editors", "VS Code");
    let words: Vec<&str> = block(&page).split_whitespace().collect();
    let after = |word| words[words.iter().position(|own| *own == word).unwrap() + 1];
    assert!(repository(after("cd")).join("package-lock.json").exists());
    let script = extension_manifest()["scripts"][after("run")].take();
    assert_has(script.as_str().unwrap(), &format!("--out {}", after("--install-extension")));
}

#[test]
fn the_server_has_the_settings_and_commands_of_the_manual() {
    let (settings, protocol) = (section("editors", "Settings"), section("editors", "Writing another client"));
    let default = |row: &Vec<&str>| code(row[1]).first().map_or(Value::Null, |it| it.parse().unwrap());
    let mut defaults: Map<_, _> =
        rows(&settings).iter().map(|row| (code(row[0])[0].into(), default(row))).collect();
    for key in ["hints", "inlayHintLength"] {
        let offered = &extension_manifest()["contributes"]["configuration"]["properties"];
        assert_eq!(offered[format!("stridewise.{key}")]["default"], defaults[key]);
    }

    let project = Project::new(&[]);
    let mut client = Client::start(&project);
    let commands = items(&client.capabilities["executeCommandProvider"]["commands"]).to_vec();
    let (protocol, _) = protocol.split_once("| capability |").unwrap();
    assert_eq!(commands, Vec::from_iter(rows(protocol).iter().map(|row| code(row[0])[0])));

    client.notify("workspace/didChangeConfiguration", json!({ "settings": defaults }));
    defaults.insert("zzz".into(), json!(0));
    client.notify("workspace/didChangeConfiguration", json!({ "settings": defaults }));
    let refusal = client.shown_message();
    let listed = rows(&settings).iter().map(|row| row[0]).collect::<Vec<_>>().join(", ");
    assert!(refusal.ends_with(&format!("`zzz`; the valid ones are {listed}")), "{refusal}");
}
