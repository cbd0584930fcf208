//! A file of the findings that a project has accepted for now.
//!
//! ```text
//! {"stridewise-baseline":1}
//! {"path":"ops/norm.py","in":"norm_kernel","rule":"index-overflow","code":"row * stride"}
//! ```
//!
//! Each finding has a line of its own, in order, so that two branches' changes merge. No line numbers are kept.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use stridewise_core::{Diagnostic, Severity};

use crate::{Error, TextFile, absolute, write_atomically};

const VERSION: u64 = 1;

#[derive(Deserialize, Serialize)]
struct Header {
    #[serde(rename = "stridewise-baseline")]
    version: u64,
}

/// What tells a finding from others, wherever in its file it is and however it is worded.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Fingerprint {
    path: String,
    #[serde(rename = "in")]
    definition: String,
    rule: String,
    code: String,
}

/// How closely a finding must match what was recorded.
#[derive(Clone, Copy)]
enum Likeness {
    Same,
    /// Its function was renamed, or the code moved to another.
    InOtherFunction,
    /// Its file was renamed, or its function moved to another.
    InOtherFile,
}

impl Fingerprint {
    /// That of the fault itself, with its path taken from `folder`.
    pub fn of(diagnostic: &Diagnostic, folder: &Path) -> Fingerprint {
        let fault = diagnostic.happens_at.as_ref().unwrap_or(&diagnostic.location);
        Fingerprint {
            path: relative(fault.source.path(), &absolute(folder)),
            definition: diagnostic.definition.clone(),
            rule: diagnostic.code.into(),
            code: fault.text().split_whitespace().collect::<Vec<_>>().join(" "),
        }
    }

    /// A 64-bit FNV-1a hash, which unlike the standard library's is the same in every release.
    pub fn digest(&self) -> u64 {
        let bytes = self.key(Likeness::Same).join("\0").into_bytes();
        bytes
            .iter()
            .fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
    }

    fn key(&self, likeness: Likeness) -> [String; 4] {
        let Fingerprint { mut path, mut definition, rule, mut code } = self.clone();
        // What a formatter may add.
        code.retain(|character| !matches!(character, ' ' | ','));
        match likeness {
            Likeness::Same => {}
            Likeness::InOtherFunction => definition.clear(),
            Likeness::InOtherFile => path.clear(),
        }
        [path, definition, rule, code]
    }
}

/// The recorded errors and warnings. Hints fail nothing, so they are not recorded.
#[derive(Clone, Debug)]
pub struct Baseline {
    path: PathBuf,
    recorded: Vec<Fingerprint>,
}

impl Baseline {
    /// One that records nothing, to be saved at `path`.
    pub fn empty(path: &Path) -> Baseline {
        Baseline { path: absolute(path), recorded: Vec::new() }
    }

    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Baseline, Error> {
        if !path.exists() {
            return Err(Error::NoBaseline(path.into()));
        }
        let file = TextFile::read(path)?;
        let mistake =
            |line: usize, message: String| Error::Malformed { path: path.into(), line, column: 1, message };
        let mut lines = (1..).zip(file.text().lines()).filter(|(_, line)| !line.trim().is_empty());
        let header = lines.next().and_then(|(_, line)| serde_json::from_str::<Header>(line).ok());
        match header.map(|header| header.version) {
            Some(VERSION) => {}
            Some(later) if later > VERSION => {
                return Err(mistake(
                    1,
                    format!("this baseline has version {later}, so it needs a later stridewise"),
                ));
            }
            _ => {
                return Err(mistake(
                    1,
                    "this is not a stridewise baseline; delete it to write a new one".into(),
                ));
            }
        }
        let entry = |(number, line): (usize, &str)| {
            let damaged =
                "this line of the baseline is damaged; mend it, or delete the file to write a new one";
            serde_json::from_str(line).map_err(|_| mistake(number, damaged.into()))
        };
        Ok(Baseline { recorded: lines.map(entry).collect::<Result<_, _>>()?, ..Baseline::empty(path) })
    }

    /// What it would record of a finding. `None` for a hint.
    pub fn fingerprint(&self, diagnostic: &Diagnostic) -> Option<Fingerprint> {
        (diagnostic.severity != Severity::Hint).then(|| Fingerprint::of(diagnostic, self.folder()))
    }

    /// For each of `found`, whether it is recorded, and then the number of entries that nothing matched of those
    /// that `was_looked_for` by file and rule. An entry hides one finding, so a second like it is shown.
    pub fn compare(
        &self,
        found: &[&Fingerprint],
        was_looked_for: impl Fn(&Path, &str) -> bool,
    ) -> (Vec<bool>, usize) {
        let mut is_recorded = vec![false; found.len()];
        let mut left: Vec<&Fingerprint> = self.recorded.iter().collect();
        for likeness in [Likeness::Same, Likeness::InOtherFunction, Likeness::InOtherFile] {
            if let Likeness::InOtherFile = likeness {
                left.retain(|entry| self.is_settled(entry, &was_looked_for));
            }
            let mut by_key: HashMap<_, Vec<&Fingerprint>> = HashMap::new();
            for entry in left {
                by_key.entry(entry.key(likeness)).or_default().push(entry);
            }
            for (own, is_recorded) in found.iter().zip(&mut is_recorded).filter(|(_, done)| !**done) {
                *is_recorded = by_key.get_mut(&own.key(likeness)).and_then(Vec::pop).is_some();
            }
            left = by_key.into_values().flatten().collect();
            left.sort();
        }
        (is_recorded, left.len())
    }

    /// Takes the recorded ones out of the findings of the file at `path`.
    pub fn leave_out(&self, diagnostics: &mut Vec<Diagnostic>, path: &Path) {
        let all: Vec<_> = diagnostics.iter().map(|found| self.fingerprint(found)).collect();
        let (is_recorded, _) = self.compare(&Vec::from_iter(all.iter().flatten()), |own, _| own == path);
        let (mut all, mut is_recorded) = (all.iter(), is_recorded.into_iter());
        diagnostics.retain(|_| all.next().is_some_and(Option::is_none) || is_recorded.next() == Some(false));
    }

    /// Records `found` in place of the entries that `was_looked_for`, and keeps the others. Returns how many it holds.
    pub fn update(
        mut self,
        found: &[&Fingerprint],
        was_looked_for: impl Fn(&Path, &str) -> bool,
    ) -> Result<usize, Error> {
        let old = std::mem::take(&mut self.recorded);
        self.recorded = old.into_iter().filter(|entry| !self.is_settled(entry, &was_looked_for)).collect();
        // A fault in a file that was not checked can still be met through one that was.
        let mut kept: HashMap<_, usize> = HashMap::new();
        for entry in &self.recorded {
            *kept.entry(entry.key(Likeness::Same)).or_default() += 1;
        }
        for &own in found {
            match kept.get_mut(&own.key(Likeness::Same)) {
                Some(count @ 1..) => *count -= 1,
                _ => self.recorded.push(own.clone()),
            }
        }
        self.recorded.sort();
        let mut text = line(&Header { version: VERSION });
        text.extend(self.recorded.iter().map(line));
        write_atomically(&self.path, text.as_bytes())?;
        Ok(self.recorded.len())
    }

    /// Whether this run would have found the entry's fault, if it were still there.
    fn is_settled(&self, entry: &Fingerprint, was_looked_for: impl Fn(&Path, &str) -> bool) -> bool {
        let file = absolute(&self.folder().join(&entry.path));
        was_looked_for(&file, &entry.rule) || !file.exists()
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

fn line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("strings and numbers can be written") + "\n"
}

/// The way from `folder` to `path`, with `/` on every system.
fn relative(path: &Path, folder: &Path) -> String {
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.to_string_lossy().into_owned();
    }
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let parts = up.chain(path.components().skip(shared));
    parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
}
