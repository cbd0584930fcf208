//! The examples in the manual's pages on the command line and on settings.

use super::project::{BINARY, Project};
use crate::support::{files_below, repository};

/// The blocks fenced as `language` in `page`.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// `...` stands for any lines.
#[test]
#[cfg(unix)]
fn each_command_prints_what_the_page_shows() {
    let page = std::fs::read_to_string(repository("docs/command-line.md")).unwrap();
    let examples = blocks(&page, "console");
    assert!(examples.len() >= 3);
    for example in examples {
        let (command, shown) = example.strip_prefix("$ stridewise").unwrap().split_once('\n').unwrap();
        let project = Project::new(&[]);
        let mut shell = project.command("sh", &["-c", &format!("\"$0\" {command}"), BINARY]);
        let printed = String::from_utf8(shell.current_dir(repository("")).output().unwrap().stdout).unwrap();
        match shown.split_once("...\n") {
            Some((start, end)) => assert!(printed.starts_with(start) && printed.ends_with(end), "{printed}"),
            None => assert_eq!(printed, shown),
        }
    }
}

#[test]
fn each_settings_file_on_the_page_and_among_the_examples_is_valid() {
    let page = std::fs::read_to_string(repository("docs/configuration.md")).unwrap();
    let mut settings: Vec<String> = blocks(&page, "toml").into_iter().map(str::to_owned).collect();
    assert!(settings.len() >= 2);
    let is_toml = |path: &std::path::PathBuf| path.extension().is_some_and(|extension| extension == "toml");
    let shipped = files_below(&repository("examples")).into_iter().filter(is_toml);
    settings.extend(shipped.map(|path| std::fs::read_to_string(path).unwrap()));
    for text in settings {
        let ran = Project::new(&[("stridewise.toml", &text), ("a.layout", "a = 4:1")]).run(&["check"]);
        assert_eq!(ran.status, 0, "{text}\n{}", ran.err);
    }
}
