//! Every fenced block of the README and the manual, each tested as its kind allows.
//!
//! Blocks of source code are run by `cases`, those of the page on rules by `rules`, Rust as doc tests,
//! and Lua by the Neovim test.

use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use super::project::{BINARY, Project};
use crate::fenced::Block;
use crate::support::{analyze, files_below, repository};

/// The first line of a transcript that only a machine with a card can repeat.
const NEEDS_A_GPU: &str = "# Needs a GPU.\n";

fn blocks(kind: &str) -> Vec<Block> {
    let blocks: Vec<_> = Block::all_in_manual().into_iter().filter(|block| block.kind == kind).collect();
    assert!(!blocks.is_empty(), "the manual has no `{kind}` block");
    blocks
}

/// A copy of the examples, with `stridewise` on the path and an `ssh` that stays on this machine.
struct Terminal(Project);

impl Terminal {
    fn new() -> Self {
        let project = Project::new(&[(".bin/ssh", "#!/bin/sh\nshift\nexec \"$@\"\n")]);
        std::fs::set_permissions(project.path(".bin/ssh"), PermissionsExt::from_mode(0o755)).unwrap();
        symlink(BINARY, project.path(".bin/stridewise")).unwrap();
        for path in files_below(&repository("examples")) {
            let name = path.strip_prefix(repository("")).unwrap().to_str().unwrap();
            project.write(name, std::fs::read(&path).unwrap());
        }
        Terminal(project)
    }

    /// The exit status of a line of shell, and both its streams as a screen would show them.
    fn run(&self, line: &str, sees_the_gpu: bool) -> (i32, String) {
        let mut shell = if sees_the_gpu { Command::new("sh") } else { self.0.command("sh", &[]) };
        let path = format!("{}:{}", self.0.path(".bin").display(), std::env::var("PATH").unwrap());
        shell.args(["-c", line]).current_dir(self.0.path("")).env("PATH", path).stdin(Stdio::null());
        let (mut screen, writer) = std::io::pipe().unwrap();
        let mut child = shell.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        drop(shell);
        let mut printed = String::new();
        screen.read_to_string(&mut printed).unwrap();
        (child.wait().unwrap().code().unwrap(), printed)
    }
}

fn is_in_this_build(command: &str) -> bool {
    cfg!(feature = "explorer")
        || !["stridewise draw", "stridewise explore"].iter().any(|it| command.contains(it))
}

/// A line of `...` stands for any lines, and `...` within a line for any part of it.
fn lines_match(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        (["...", rest @ ..], _) => (0..=printed.len()).any(|skip| lines_match(rest, &printed[skip..])),
        ([line, rest @ ..], [first, others @ ..]) => line_matches(line, first) && lines_match(rest, others),
        _ => shown.is_empty() && printed.is_empty(),
    }
}

fn line_matches(shown: &str, printed: &str) -> bool {
    let Some((start, rest)) = shown.split_once("...") else { return shown.trim_end() == printed.trim_end() };
    let Some(tail) = printed.strip_prefix(start) else { return false };
    (0..=tail.len()).any(|skip| tail.get(skip..).is_some_and(|tail| line_matches(rest, tail)))
}

/// Repeats the `console` blocks that need a GPU, or else all the others.
pub fn assert_transcripts(on_gpu: bool) {
    let mut compared = 0;
    for block in blocks("console").iter().filter(|block| block.text.starts_with(NEEDS_A_GPU) == on_gpu) {
        let (terminal, place) = (Terminal::new(), block.place());
        let transcript = block.text.trim_start_matches(NEEDS_A_GPU).strip_prefix("$ ");
        for entry in transcript.unwrap_or_else(|| panic!("{place} starts with no command")).split("\n$ ") {
            let (command, shown) = entry.split_once('\n').unwrap_or((entry, ""));
            if is_in_this_build(command) {
                let printed = terminal.run(command, on_gpu).1;
                let [shown, lines] = [shown, &printed].map(|text| Vec::from_iter(text.trim_end().lines()));
                assert!(lines_match(&shown, &lines), "{place}: `{command}` prints\n{printed}");
                compared += 1;
            }
        }
    }
    assert!(compared > 0);
}

#[test]
fn each_command_prints_what_its_page_shows() {
    assert_transcripts(false);
}

#[test]
fn dots_stand_only_for_what_they_replace() {
    let printed = ["took 0.25 ms", "b", "c"];
    assert!(lines_match(&["took ... ms", "...", "c"], &printed));
    assert!(lines_match(&["...", "b", "...", "c", "..."], &printed));
    for shown in [&["took ... s", "..."][..], &["took ...", "c"], &["...", "b"], &["...", "c", "d"]] {
        assert!(!lines_match(shown, &printed), "{shown:?}");
    }
}

/// A test cannot build, install or benchmark, so of such a command only the paths are checked.
#[test]
fn each_shell_line_runs_or_names_files_that_exist() {
    let (terminal, mut ran) = (Terminal::new(), 0);
    for block in blocks("sh") {
        for line in block.text.lines().filter(|line| is_in_this_build(line)) {
            let built = line.strip_prefix("cargo run ").and_then(|rest| rest.split_once("-- "));
            let command = built.map_or(line.into(), |(_, arguments)| format!("stridewise {arguments}"));
            if command.starts_with("stridewise ") {
                let (status, printed) = terminal.run(&command, false);
                assert!(status < 2 || printed.contains("there is no display"), "`{line}` prints\n{printed}");
                ran += 1;
                continue;
            }
            let is_ours = |word: &&str| {
                let top = word.split_once('/').map_or("", |(top, _)| top);
                !["", "target"].contains(&top) && repository(top).is_dir()
            };
            for path in line.split_whitespace().filter(is_ours) {
                assert!(repository(path).exists(), "{}: there is no {path}", block.place());
            }
        }
    }
    assert!(ran > 0);
}

#[test]
fn each_settings_file_in_the_manual_and_among_the_examples_is_valid() {
    let shipped = files_below(&repository("examples")).into_iter();
    let shipped = shipped.filter(|path| path.ends_with("stridewise.toml"));
    let shipped = shipped.map(|path| std::fs::read_to_string(path).unwrap());
    for text in blocks("toml").into_iter().map(|block| block.text).chain(shipped) {
        let name = if text.contains("[tool.stridewise") { "pyproject.toml" } else { "stridewise.toml" };
        let ran = Project::new(&[(name, &text), ("a.layout", "a = 4:1")]).run(&["check"]);
        assert_eq!(ran.status, 0, "{text}\n{}", ran.err);
    }
}

#[test]
fn each_hook_finds_the_fault_in_an_example() {
    for block in blocks("yaml") {
        let entry = block.text.lines().find_map(|line| line.trim().strip_prefix("entry: "));
        let entry = entry.unwrap_or_else(|| panic!("{} is no pre-commit hook", block.place()));
        let (status, printed) = Terminal::new().run(&format!("{entry} examples/row_offset_wraps.py"), false);
        assert!(status == 1 && printed.contains("index-overflow"), "{printed}");
    }
}

#[test]
fn each_suppression_hides_a_finding() {
    let mut suppressions = 0;
    for block in Block::all_in_manual() {
        let Some(language) = block.language().filter(|_| !block.is_of_a_rule()) else { continue };
        let findings = |text: &str| analyze(language, text).diagnostics.len();
        for (at, directive) in block.text.match_indices("stridewise: ignore") {
            let without = [&block.text[..at], &block.text[at + directive.len()..]].concat();
            assert!(findings(&without) > findings(&block.text), "{}", block.place());
            suppressions += 1;
        }
    }
    assert!(suppressions > 0);
}

#[test]
fn every_block_is_of_a_kind_that_is_tested() {
    let engine = files_below(&repository("core/src")).into_iter();
    let engine: String = engine.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let neovim = std::fs::read_to_string(repository("lsp/editors/neovim/test.lua")).unwrap();
    for block in Block::all_in_manual() {
        let is_doc_test = block.kind == "rust" && engine.contains(&format!("../{}\")]", block.page));
        let is_run_by_neovim = block.kind == "lua" && neovim.contains(&block.page);
        let is_diagram = block.kind == "text" && block.text.contains('─');
        let is_tested =
            block.language().is_some() || ["console", "sh", "toml", "yaml"].contains(&&*block.kind);
        assert!(
            is_tested || is_run_by_neovim || is_doc_test || is_diagram,
            "{}: no test runs a `{}` block",
            block.place(),
            block.kind
        );
    }
}
