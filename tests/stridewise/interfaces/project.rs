//! A scratch project to run the binary in, and the texts that many tests share.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub use crate::support::BINARY;

/// One `inadmissible-composition`, on line 8.
pub const COMPOSITION: &str = "\
import cutlass.cute as cute


@cute.jit
def main():
    square = cute.make_layout((4, 4), stride=(3, 5))
    thirds = cute.make_layout(20, stride=3)
    broken = cute.composition(square, thirds)
    lawful = cute.composition(thirds, square)


cute.compile(main)
";

/// One `index-overflow`, on line 9, with a safe fix.
pub const OVERFLOW: &str = "\
import torch
import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import from_dlpack


@cute.kernel
def touch(grid: cute.Tensor, row: cutlass.Int32):
    moved = cute.domain_offset((row, 0), grid)
    moved[(0, 0)] = cutlass.BFloat16(2.0)


@cute.jit
def start(grid: cute.Tensor, row: cutlass.Int32):
    touch(grid, row).launch(grid=[1, 1, 1], block=[1, 1, 1])


data = torch.zeros((2**29 + 1, 4), device=\"cuda\", dtype=torch.bfloat16)
start(from_dlpack(data), cutlass.Int32(2**29))
";

/// A layout, on line 6, that is unknown until `width` is stated.
pub const NEEDS_WIDTH: &str = "\
import cutlass.cute as cute
from cutlass import Constexpr

@cute.jit
def tile(width: Constexpr):
    thirds = cute.make_layout(width, stride=3)
    both = cute.composition(cute.make_layout((4, 4), stride=(3, 5)), thirds)
";

/// Two configurations for [`NEEDS_WIDTH`] saved as `kernel.py`. Only `wide` has a fault.
pub const TWO_WIDTHS: &str = "\
[configurations.narrow]
files = ['kernel.py']
assume = ['width = 2']

[configurations.wide]
files = ['kernel.py']
assume = ['width = 20']
";

pub struct Project {
    folder: tempfile::TempDir,
}

pub struct Ran {
    pub status: i32,
    pub bytes: Vec<u8>,
    pub out: String,
    pub err: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Project { folder: tempfile::Builder::new().prefix("a project ").tempdir().unwrap() };
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// `program` in the project's folder, out of reach of the user's own settings, screen and GPU.
    pub fn command(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments).current_dir(self.path("")).stdin(Stdio::piped()).stdout(Stdio::piped());
        command.env("XDG_CONFIG_HOME", self.path(".config")).env("XDG_STATE_HOME", self.path(".state"));
        command.env("CUDA_VISIBLE_DEVICES", "").env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command.env_remove("VIRTUAL_ENV").env_remove("CONDA_PREFIX");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.feed(arguments, b"")
    }

    pub fn feed(&self, arguments: &[&str], input: &[u8]) -> Ran {
        let mut child = self.command(BINARY, arguments).stderr(Stdio::piped()).spawn().unwrap();
        // A command that fails may end without reading.
        _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let (out, err) = (text(&output.stdout), text(&output.stderr));
        Ran { status: output.status.code().unwrap(), out, err, bytes: output.stdout }
    }

    /// The line and code of each finding of `check` with these further arguments.
    pub fn findings(&self, arguments: &[&str]) -> Vec<String> {
        let ran = self.run(&[&["check", "--format", "json"], arguments].concat());
        assert!(ran.status < 2, "{}", ran.err);
        ran.objects().iter().map(|it| format!("{} {}", it["line"], it["code"].as_str().unwrap())).collect()
    }
}

impl Ran {
    pub fn objects(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

#[track_caller]
pub fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is not in:\n{text}");
}
