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
    let page = ["README.md", "docs/command-line.md"]
        .map(|path| std::fs::read_to_string(repository(path)).unwrap())
        .concat();
    let examples = blocks(&page, "console");
    assert!(examples.len() >= 4);
    for example in examples {
        let (command, shown) = example.strip_prefix("$ stridewise").unwrap().split_once('\n').unwrap();
        let project = Project::new(&[]);
        let mut shell = project.command("sh", &["-c", &format!("\"$0\" {command}"), BINARY]);
        let printed = String::from_utf8(shell.current_dir(repository("")).output().unwrap().stdout).unwrap();
        let mut parts = shown.split("...\n").collect::<Vec<_>>().into_iter();
        let mut rest = parts.next().and_then(|first| printed.strip_prefix(first));
        let last = parts.next_back();
        for part in parts {
            rest = rest.and_then(|rest| Some(rest.split_once(part)?.1));
        }
        assert!(
            rest.is_some_and(|rest| last.map_or(rest.is_empty(), |last| rest.ends_with(last))),
            "{printed}"
        );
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
