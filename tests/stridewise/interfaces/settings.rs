//! Settings, on which the server and `check` must agree.

use serde_json::json;

use super::client::Client;
use super::project::{BINARY, COMPOSITION, NEEDS_WIDTH, Project, TWO_WIDTHS, assert_has};

#[test]
fn the_server_and_check_agree_as_the_settings_change() {
    let project = Project::new(&[("src/kernel.py", COMPOSITION)]);
    let mut client = Client::start(&project);
    client.open("src/kernel.py", COMPOSITION);
    assert_eq!(client.published("src/kernel.py")["diagnostics"][0]["severity"], 1);

    for (file, settings, severity) in [
        (
            "pyproject.toml",
            "[tool.stridewise.rules]\ninadmissible-composition = 'warning'",
            Some((2, "warning")),
        ),
        ("stridewise.toml", "exclude = ['src/']", None),
        ("src/stridewise.toml", "rules.inadmissible-composition = 'hint'", Some((4, "hint"))),
        ("src/stridewise.toml", "rules.inadmissible-composition = 'off'", None),
    ] {
        stridewise_host::write_atomically(&project.path(file), settings.as_bytes()).unwrap();
        client.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
        let published = client.published("src/kernel.py");
        assert_eq!(published["diagnostics"][0]["severity"].as_u64(), severity.map(|it| it.0), "{settings}");
        for path in [".", "src/kernel.py"] {
            let checked = project.run(&["check", "--hints", "--format", "json", path]).objects();
            assert_eq!(checked.first().and_then(|it| it["severity"].as_str()), severity.map(|it| it.1));
        }
    }
}

#[test]
fn a_misspelling_gets_its_place_and_the_nearest_word() {
    for (file, settings, wanted) in [
        ("stridewise.toml", "\nexclued = []", "toml:2:1: unknown key `exclued`; did you mean `exclude`?"),
        ("stridewise.toml", "search_paths = []", "did you mean `search-paths`?"),
        (
            "stridewise.toml",
            "[rules]\nindex-overflw = 'off'",
            "2:1: unknown rule `index-overflw`; did you mean `index-overflow`?",
        ),
        (
            "stridewise.toml",
            "[rules]\nindex-overflow = 'warn'",
            "2:18: unknown value `warn`; did you mean `warning`?",
        ),
        ("stridewise.toml", "architecture = 'sm90'", "did you mean `sm_90`?"),
        ("stridewise.toml", "exclude = ['a{']", "1:12: "),
        ("stridewise.toml", "[configurations.a]\nassume = []", "missing field `files`"),
        (
            "pyproject.toml",
            "[tool.stridewise]\nrule = {}",
            "pyproject.toml:2:1: unknown key `rule`; did you mean `rules`?",
        ),
    ] {
        let project = Project::new(&[(file, settings), ("a.py", COMPOSITION), ("b.py", COMPOSITION)]);
        let ran = project.run(&["check"]);
        assert_eq!((ran.status, ran.err.lines().count()), (2, 1), "{}", ran.err);
        assert_has(&ran.err, wanted);

        let mut client = Client::start(&project);
        client.open("a.py", COMPOSITION);
        assert_has(&client.shown_message(), wanted);
        assert_eq!(client.findings("a.py"), ["8 inadmissible-composition"], "it goes on with the defaults");
    }
}

#[test]
fn a_misspelt_editor_setting_gets_the_nearest_key() {
    let project = Project::new(&[]);
    let mut client = Client::start(&project);
    client.notify("workspace/didChangeConfiguration", json!({ "settings": { "python": { "x": 1 } } }));
    client.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": { "stridewise": { "hint": false } } }),
    );
    assert_has(&client.shown_message(), "unknown key `hint`; did you mean `hints`?");
}

#[test]
fn check_tries_every_configuration_unless_one_is_named() {
    let project = Project::new(&[
        ("kernel.py", NEEDS_WIDTH),
        ("other.py", NEEDS_WIDTH),
        ("stridewise.toml", TWO_WIDTHS),
    ]);
    assert_eq!(project.findings(&[]), ["7 inadmissible-composition"]);
    assert!(project.findings(&["--configuration", "narrow"]).is_empty());
    assert_eq!(project.findings(&["other.py", "--assume", "width = 20"]), ["7 inadmissible-composition"]);
    assert_has(&project.run(&["check", "--configuration", "wid"]).err, "did you mean `wide`?");
}

#[test]
fn a_mistake_in_a_configuration_is_shown_once_and_where_it_is_written() {
    let settings =
        "[configurations.a]\nfiles = ['*.py']\nassume = [\n  'width = 2, widht = 3',\n  \"n =\\t(\",\n]";
    let project =
        Project::new(&[("a.py", NEEDS_WIDTH), ("b.py", NEEDS_WIDTH), ("stridewise.toml", settings)]);
    let found = project.run(&["check", "--format", "json"]).objects();
    let mut places: Vec<_> = found.iter().map(|it| json!([it["path"], it["line"], it["column"]])).collect();
    places.sort_by_key(|place| place[1].as_u64());
    assert_eq!(json!(places), json!([["stridewise.toml", 4, 15], ["stridewise.toml", 5, 3]]));
    assert_has(&project.run(&["check"]).out, "4 |   'width = 2, widht = 3',");

    let mut client = Client::start(&project);
    client.open("a.py", NEEDS_WIDTH);
    let related = client.published("a.py")["diagnostics"][0]["relatedInformation"].take();
    assert_eq!(related[0]["location"]["uri"], client.uri("stridewise.toml"));
}

#[test]
fn the_editor_switches_between_configurations() {
    let project = Project::new(&[("stridewise.toml", TWO_WIDTHS)]);
    let mut client = Client::start(&project);
    client.open("kernel.py", NEEDS_WIDTH);
    assert_eq!(client.findings("kernel.py"), ["7 inadmissible-composition"]);

    assert_has(&client.hover("kernel.py", NEEDS_WIDTH, "thirds"), "thirds = 2:3  # narrow");
    let command = client.action("kernel.py", 6, "Show configuration narrow")["command"].take();
    client.ask("workspace/executeCommand", command);
    assert!(client.findings("kernel.py").is_empty());
    assert!(!client.hover("kernel.py", NEEDS_WIDTH, "thirds").contains("20:3"));
    let list = json!({ "command": "stridewise.listConfigurations", "arguments": [{ "uri": client.uri("kernel.py") }] });
    assert_eq!(
        client.ask("workspace/executeCommand", list),
        json!({ "names": ["narrow", "wide"], "active": "narrow" })
    );

    client.notify("workspace/didChangeConfiguration", json!({ "settings": { "configuration": "wide" } }));
    assert_eq!(client.findings("kernel.py"), ["7 inadmissible-composition"]);
}

#[test]
fn imports_are_found_on_the_search_paths() {
    let kernel = format!("from sizes import N\n{}", COMPOSITION.replace("20", "N"));
    let project = Project::new(&[("src/kernel.py", &kernel), ("vendor/lib/sizes.py", "N = 20")]);
    assert!(project.findings(&["src"]).is_empty());
    assert_eq!(project.findings(&["src", "-I", "vendor/lib"]), ["9 inadmissible-composition"]);

    project.write("ci/other.toml", "search-paths = ['vendor/lib']");
    assert_eq!(project.findings(&["src", "--settings", "ci/other.toml"]), ["9 inadmissible-composition"]);
    project.write("src/stridewise.toml", "search-paths = ['../vendor/lib']");
    assert_eq!(project.findings(&["src"]), ["9 inadmissible-composition"]);
}

#[test]
fn a_test_gives_values_to_the_kernels_own_file() {
    let test = "from kernel import tile\n\ndef test_wide():\n    tile(20)\n";
    let project =
        Project::new(&[("kernel.py", NEEDS_WIDTH), ("tests/test_tile.py", test), ("stridewise.toml", "")]);
    assert_eq!(project.findings(&["kernel.py"]), ["7 inadmissible-composition"]);
    assert_eq!(project.findings(&[]), ["7 inadmissible-composition"], "one cause gets one finding");

    project.write("stridewise.toml", "drivers = []");
    assert!(project.findings(&["kernel.py"]).is_empty());
}

#[test]
fn of_installed_packages_only_those_built_on_the_dsl_are_read() {
    let kernel = format!("from helpers import N\n{}", COMPOSITION.replace("20", "N"));
    let package = ".venv/lib/python3.12/site-packages/helpers";
    let project = Project::new(&[("src/kernel.py", &kernel), (&format!("{package}/__init__.py"), "N = 20")]);
    assert!(project.findings(&[]).is_empty());
    project.write(&format!("{package}/copies.py"), "import cutlass.cute as cute");
    assert_eq!(project.findings(&[]), ["9 inadmissible-composition"]);

    project.write(".hook/lib/python3.12/site-packages/pip.py", "");
    let mut in_hook = project.command(BINARY, &["check"]);
    in_hook.env("VIRTUAL_ENV", project.path(".hook"));
    assert_eq!(in_hook.output().unwrap().status.code(), Some(0), "the active environment goes first");
    project.write(&format!("{package}/../nvidia_cutlass_dsl/dsl_packages/other.py"), "");
    assert_eq!(in_hook.output().unwrap().status.code(), Some(1), "unless only another has the DSL");
}
