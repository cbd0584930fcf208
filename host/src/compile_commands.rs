//! The flags with which a build compiles its C++ files: include folders, macros and the target.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use stridewise_core::Options;

use crate::{Error, TextFile, absolute, architecture};

/// Where a database may lie, seen from a folder above the file.
pub(crate) const PLACES: [&str; 2] = ["compile_commands.json", "build/compile_commands.json"];

#[derive(Debug, Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

#[derive(Debug)]
pub(crate) struct CompileCommands(Vec<Entry>);

impl CompileCommands {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        // A large build's database is longer than any source file may be.
        let bytes = std::fs::read(path).map_err(|source| Error::Read { path: path.into(), source })?;
        let mut entries: Vec<Entry> = serde_json::from_slice(&bytes).map_err(|error| Error::Malformed {
            path: path.into(),
            line: error.line(),
            column: error.column(),
            message: error.to_string().split(" at line ").next().unwrap_or_default().into(),
        })?;
        for entry in &mut entries {
            entry.directory = path.with_file_name("").join(&entry.directory);
            entry.file = absolute(&entry.directory.join(&entry.file));
        }
        Ok(CompileCommands(entries))
    }

    /// Adds the flags for `path` behind what `options` already say. A file that is not listed, such as a
    /// header, takes those of the nearest CUDA file.
    pub(crate) fn apply(&self, path: &Path, options: &mut Options) {
        let nearness = |entry: &&Entry| {
            let common = entry.file.components().zip(path.components()).take_while(|(a, b)| a == b).count();
            let is_cuda = entry.file.extension().is_some_and(|extension| extension == "cu");
            (entry.file == path, is_cuda, common, entry.file.file_stem() == path.file_stem())
        };
        let Some(entry) = self.0.iter().rev().max_by_key(nearness) else { return };
        let Flags { search_paths, defines, mut targets } = entry.flags();
        options.search_paths.extend(search_paths);
        options.defines.splice(..0, defines);
        targets.dedup();
        if let [only] = &targets[..] {
            options.architecture = options.architecture.take().or_else(|| architecture(only).ok());
        }
    }
}

#[derive(Default)]
struct Flags {
    search_paths: Vec<PathBuf>,
    defines: Vec<String>,
    targets: Vec<String>,
}

impl Entry {
    fn flags(&self) -> Flags {
        let written =
            self.arguments.clone().or_else(|| shlex::split(self.command.as_deref()?)).unwrap_or_default();
        let (mut flags, mut in_files) = (Flags::default(), Vec::new());
        for (flag, value) in pairs(&written) {
            if flag == "--options-file" || flag == "@" {
                let file = TextFile::read(&self.directory.join(value)).ok();
                in_files.extend(file.and_then(|file| shlex::split(file.text())).unwrap_or_default());
            }
        }
        for (flag, value) in pairs(&written).into_iter().chain(pairs(&in_files)) {
            match flag {
                "-I" | "-iquote" | "--include-path" => {
                    flags.search_paths.push(absolute(&self.directory.join(value)))
                }
                "-D" | "--define-macro" => flags.defines.push(value.into()),
                "-U" => flags.defines.retain(|define| define.split('=').next() != Some(value)),
                "--options-file" | "@" => {}
                _ => flags.targets.extend(target_in(value)),
            }
        }
        flags
    }
}

/// The flags that matter, each with its value, which may be joined to it or be the next word.
fn pairs(words: &[String]) -> Vec<(&'static str, &str)> {
    const FLAGS: [&str; 13] = [
        "-I",
        "-iquote",
        "--include-path",
        "-D",
        "--define-macro",
        "-U",
        "--options-file",
        "@",
        "-arch",
        "--gpu-architecture",
        "--cuda-gpu-arch",
        "-gencode",
        "--generate-code",
    ];
    let (mut words, mut pairs) = (words.iter(), Vec::new());
    while let Some(word) = words.next() {
        match FLAGS.iter().find_map(|flag| Some((*flag, word.strip_prefix(flag)?))) {
            Some((flag, "")) => pairs.extend(words.next().map(|value| (flag, value.as_str()))),
            Some((flag, joined)) => pairs.push((flag, joined.strip_prefix('=').unwrap_or(joined))),
            None => {}
        }
    }
    pairs
}

/// `sm_90a` of `sm_90a`, `compute_90a` or `arch=compute_90a,code=sm_90a`.
fn target_in(value: &str) -> Option<String> {
    let (_, rest) = value.split_once('_')?;
    Some(format!("sm_{}", rest.split(|c: char| !c.is_ascii_alphanumeric()).next()?))
}
