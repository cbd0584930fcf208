//! `check --fix` and `check --diff`.

use super::project::{BINARY, OVERFLOW, Project, assert_has};

fn fixed() -> String {
    OVERFLOW.replace("(row, 0)", "(cutlass.Int64(row), 0)")
}

#[test]
fn diff_shows_what_fix_then_does() {
    let project = Project::new(&[("kernel.py", OVERFLOW)]);
    let diff = project.run(&["check", "--diff"]);
    assert_eq!((diff.status, project.read("kernel.py")), (1, OVERFLOW.into()));
    assert!(diff.out.starts_with("--- a/kernel.py\n+++ b/kernel.py\n@@"));
    assert_has(&diff.out, "\n+    moved = cute.domain_offset((cutlass.Int64(row), 0), grid)\n");

    let piped = project.feed(&["check", "--fix", "-", "--stdin-filename", "kernel.py"], OVERFLOW.as_bytes());
    assert_eq!((piped.status, piped.out, project.read("kernel.py")), (0, fixed(), OVERFLOW.into()));
    let ran = project.run(&["check", "--fix"]);
    assert_eq!((ran.status, project.read("kernel.py")), (0, fixed().into()));
    assert_has(&ran.out, "Made 1 fix.");
    assert_eq!(project.run(&["check", "--diff"]).out, "");
}

#[test]
#[cfg(unix)]
fn git_applies_the_diff_of_every_form_and_name() {
    // The fix is on the last line, so that a missing line end is part of the hunk.
    let sheet = "dyn row: i32 in 0..536870913\ngrid = tensor(bf16, (536870913,4):(4,1))\ndomain_offset((row, 0), grid)\n";
    let names = ["in/plain", "in/a space", "in/größe", "in/\"tab\t\\", "line\nend", "bell\x07", "plain"];
    let names = names.map(|name| format!("{name}.layout"));
    let project = Project::new(&[]);
    let files = || names.iter().zip(super::files::FORMS);
    files().for_each(|(name, form)| project.write(name, form(sheet)));

    project.write("fixes.diff", project.run(&["check", "--diff", project.path("").to_str().unwrap()]).bytes);
    let mut git = project.command("git", &["apply", "--whitespace=nowarn", "fixes.diff"]);
    assert!(git.status().unwrap().success());
    for (name, form) in files() {
        assert_eq!(project.read(name), form(&sheet.replace("(row, 0)", "(i64(row), 0)")), "{name}");
    }
}

#[test]
#[cfg(unix)]
fn a_file_is_fixed_once_through_its_links_and_keeps_its_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = Project::new(&[("real.py", OVERFLOW)]);
    std::fs::set_permissions(project.path("real.py"), PermissionsExt::from_mode(0o750)).unwrap();
    symlink("real.py", project.path("link.py")).unwrap();

    let diff = project.run(&["check", "--diff"]).out;
    assert_eq!(Vec::from_iter(diff.lines().filter(|line| line.starts_with("+++"))), ["+++ b/real.py"]);
    assert_eq!((project.run(&["check", "--fix"]).status, project.read("real.py")), (0, fixed().into()));
    assert!(project.path("link.py").is_symlink());
    assert_eq!(project.path("real.py").metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_midway_leaves_the_old_file_and_no_draft() {
    let text = OVERFLOW.to_owned() + &"# more\n".repeat(1000);
    let project = Project::new(&[("kernel.py", &text)]);
    let script = "trap '' XFSZ; ulimit -f 1; \"$0\" check --fix 2>&1";
    let ran = project.command("sh", &["-c", script, BINARY]).output().unwrap();

    assert_eq!((ran.status.code(), project.read("kernel.py")), (Some(2), text.into()));
    assert_has(&String::from_utf8_lossy(&ran.stdout), "cannot write kernel.py");
    assert_eq!(project.path("").read_dir().unwrap().count(), 1);
}

/// Only root can make another user's file, so anyone else tests their own file without the owner's write bit.
#[test]
#[cfg(unix)]
fn a_file_is_never_taken_from_its_owner() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    use std::os::unix::process::CommandExt;
    const OWNER: u32 = 54321;
    let project = Project::new(&[("kernel.py", OVERFLOW)]);
    let file = project.path("kernel.py");
    let set_mode = |path: &std::path::Path, mode| {
        std::fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap()
    };
    let is_root = chown(&file, Some(OWNER), Some(OWNER)).is_ok();
    // The build folder may be closed to the other user.
    let program = project.path("program");
    let mut copy = project.command("cp", &[BINARY, "program"]);
    assert!(copy.status().unwrap().success());
    set_mode(&project.path(""), 0o777);

    let refusals: &[_] =
        if is_root { &[(0o644, "denied"), (0o666, "owner could not be kept")] } else { &[(0o464, "denied")] };
    for &(mode, why) in refusals {
        set_mode(&file, mode);
        let mut command = project.command(program.to_str().unwrap(), &["check", "--fix", "kernel.py"]);
        if is_root {
            command.uid(OWNER + 1).gid(OWNER + 1);
        }
        let ran = command.stderr(std::process::Stdio::piped()).output().unwrap();
        assert_has(&String::from_utf8_lossy(&ran.stderr), why);
        assert_eq!((ran.status.code(), project.read("kernel.py")), (Some(2), OVERFLOW.into()));
    }

    set_mode(&file, 0o644);
    let owner = || file.metadata().map(|it| (it.uid(), it.gid())).unwrap();
    let before = owner();
    assert_eq!(project.run(&["check", "--fix", "kernel.py"]).status, 0);
    assert_eq!((project.read("kernel.py"), owner()), (fixed().into(), before));
}
