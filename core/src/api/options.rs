//! What a caller can choose about an analysis.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{InstanceId, Location, Project};
use crate::layout::Dialect;
use crate::source::{FileId, Source, Span};
use crate::syntax::worksheet::assumptions;

/// Settings for one analysis. Start from `Options::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Whose answers worksheets give. Source files always follow their own toolchain.
    pub dialect: Dialect,
    /// The target, such as `sm_90`. Without one, only what no architecture allows is reported.
    pub architecture: Option<String>,
    /// The bytes that the tensors of one call may take, where the code shows no sizes. 80 GiB if it is not given.
    pub device_memory: Option<u64>,
    /// Levels by rule code, in place of the rules' own.
    pub levels: BTreeMap<String, Level>,
    /// Folders in which imports and includes are looked for, after the file's own surroundings.
    pub search_paths: Vec<PathBuf>,
    /// Macros for C++, as written after a compiler's `-D`: `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Files, such as tests, that are evaluated too because they give the text's functions their values.
    pub drivers: Vec<PathBuf>,
    /// The files among which further drivers are looked for: those that lead to the text's definitions.
    pub project: Option<Arc<Project>>,
    /// If set, other files are run only as far as it takes to get to these instances, which an earlier analysis
    /// found. That is quick, and misses what only their other instances show.
    pub only: Option<Vec<InstanceId>>,
    /// With [`only`](Self::only): the text's other instances of those kernels are not evaluated either, and keep what
    /// the last analysis found. See [`Analysis::is_provisional`](super::Analysis::is_provisional).
    pub may_be_provisional: bool,
    /// Keeps only the instances whose names hold this text, with the findings and values on the way to them.
    pub instance: Option<String>,
    /// If set, each function's values come from one instance: from one of these, where they run it.
    pub shown: Option<Vec<InstanceId>>,
    /// If set, each instance has the [`flow`](super::Instance::flow) of the block with these indices.
    pub traced_block: Option<[u32; 3]>,
    /// Sets of stated inputs. The file is analysed once with each, or once with none if there are none.
    pub configurations: Vec<Configuration>,
    /// Whether to look for fixes that take a search, such as a swizzle that removes a bank conflict.
    pub search_for_fixes: bool,
    /// Leaves out the fixes of hints, which saves time where hints are only counted.
    pub skip_fixes_of_hints: bool,
    /// Leaves [`Binding::facts`](super::Binding::facts) empty, which saves time where nobody hovers.
    pub skip_facts: bool,
    /// Leaves bindings, answers, subjects and dependencies empty, which saves time and memory. Layouts are still counted.
    pub skip_values: bool,
    /// Stops the analysis from another thread.
    pub cancel: Cancel,
}

/// The values that [`Options::architecture`] may have, each also with a suffix as in `sm_90a`.
pub fn architectures() -> Vec<String> {
    crate::hardware::limits::architectures()
}

/// How a rule's findings are reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Not at all.
    Off,
    /// As hints.
    Hint,
    /// Errors and warnings as warnings. Hints stay hints.
    Warning,
    /// Errors and warnings as errors. Hints stay hints.
    Error,
}

/// Named values for inputs that the code leaves open.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Configuration {
    /// Its name.
    pub name: String,
    /// What would follow `stridewise: assume` in a comment, one string for each comment.
    pub assume: Vec<String>,
    written_at: Vec<Location>,
}

impl Configuration {
    /// A configuration of these assumptions.
    pub fn new(name: impl Into<String>, assume: Vec<String>) -> Configuration {
        Configuration { name: name.into(), assume, written_at: Vec::new() }
    }

    /// The names that it states.
    pub fn names(&self) -> Vec<String> {
        let read = |list: &String| assumptions(list, Span::new(FileId::default(), 0..list.len())).0;
        self.assume.iter().flat_map(read).map(|stated| stated.name.to_string()).collect()
    }

    /// Says where in `file` each string of [`assume`](Self::assume) stands. The finding for their mistakes
    /// then has the place of each as a [related](super::Diagnostic::related) one.
    pub fn written_in(self, file: &Source, places: impl IntoIterator<Item = Range<usize>>) -> Configuration {
        let written_at = places.into_iter().map(|bytes| Location { source: file.clone(), bytes }).collect();
        Configuration { written_at, ..self }
    }

    /// Where these `bytes` of the strings, joined by line ends, were written.
    pub(super) fn place_of(&self, mut bytes: Range<usize>) -> Option<Location> {
        for (list, whole) in self.assume.iter().zip(&self.written_at) {
            if bytes.start <= list.len() {
                // A string with escapes is not in the file as it is here, so all of it is marked.
                let start = whole.text().find(list.as_str()).map(|quotes| whole.bytes.start + quotes);
                let bytes = start.map_or(whole.bytes.clone(), |start| start + bytes.start..start + bytes.end);
                return Some(Location { bytes, ..whole.clone() });
            }
            bytes = bytes.start - list.len() - 1..bytes.end - list.len() - 1;
        }
        None
    }
}

/// A request to stop, shared by its clones.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Asks the work to stop soon.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`Cancel::cancel`] has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub(crate) fn flag(&self) -> &AtomicBool {
        &self.0
    }
}
