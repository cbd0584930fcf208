//! What a job reads besides its arguments: global variables, and the files that imports stand for.
//!
//! Its result holds for any later job with the same arguments for which these are the same. A function is
//! the same if its piece of the text is, so an edit to one kernel leaves the results of the others standing.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::fingerprint::Fingerprint;
use super::store::Global;
use super::{Machine, TableId};
use crate::ir::Name;
use crate::project::lock;
use crate::source::{FileId, Span};

#[derive(Clone, Debug, Hash)]
pub(super) enum Read {
    /// Also one that is not there.
    Variable(Global, Name),
    Import(FileId, Name),
    /// What a file imports, which decides its target and how a fix spells things.
    Imports(FileId),
    /// Whether the GPU is one of these.
    Device(super::Targets),
    /// Whether this is the first run of the program.
    FirstRun,
}

/// By their hashes, in the order in which they were first made, since one may load the file of the next.
pub(super) type Reads = IndexMap<u64, Read, FxBuildHasher>;

/// Each read, with the fingerprint of its answer.
#[derive(Debug, Default)]
pub(crate) struct Inputs(Vec<(Arc<Read>, u64)>);

/// The reads of a program's jobs, by their hashes. Most jobs make the same few hundred, which are kept once.
#[derive(Default)]
pub(super) struct SharedReads(Mutex<FxHashMap<u64, Arc<Read>>>);

impl Inputs {
    /// Equal for two jobs that read the same.
    pub(crate) fn key(&self) -> u64 {
        self.0.iter().fold(0, |key, (_, answer)| key ^ answer)
    }

    /// The GPUs for which the job would go the same way.
    pub(crate) fn targets(&self) -> impl Iterator<Item = super::Targets> {
        self.0
            .iter()
            .filter_map(|(read, _)| if let Read::Device(alike) = **read { Some(alike) } else { None })
    }
}

impl Machine<'_> {
    pub(super) fn note_variable_read(&mut self, scope: Global, name: &str) {
        self.reads
            .entry(FxBuildHasher.hash_one((scope, name)))
            .or_insert_with(|| Read::Variable(scope, name.into()));
    }

    pub(super) fn note_import_read(&mut self, from: FileId, module: &Name) {
        self.reads
            .entry(FxBuildHasher.hash_one((module, from)))
            .or_insert_with(|| Read::Import(from, module.clone()));
    }

    pub(super) fn note_device_read(&mut self, alike: super::Targets) {
        self.reads.entry(FxBuildHasher.hash_one(alike)).or_insert(Read::Device(alike));
    }

    pub(super) fn note_first_run_read(&mut self) {
        self.reads.entry(0).or_insert(Read::FirstRun);
    }

    pub(super) fn note_file_read(&mut self, file: FileId) {
        if self.toolchain.has_packages {
            self.reads.entry(FxBuildHasher.hash_one(file)).or_insert(Read::Imports(file));
        }
    }

    pub(super) fn inputs(mut self, reads: &Reads) -> Inputs {
        let SharedReads(shared) = &self.program.modules.reads;
        let input = |(hash, read): (&u64, &Read)| {
            let read = lock(shared).entry(*hash).or_insert_with(|| Arc::new(read.clone())).clone();
            let answer = self.answer(&read);
            (read, answer)
        };
        Inputs(reads.iter().map(input).collect())
    }

    pub(super) fn sees<'i>(mut self, inputs: impl Iterator<Item = &'i Inputs>) -> bool {
        let mut confirmed = FxHashSet::default();
        inputs
            .flat_map(|inputs| &inputs.0)
            .all(|(read, answer)| !confirmed.insert(*answer) || self.answer(read) == *answer)
    }

    fn answer(&mut self, read: &Read) -> u64 {
        let value = match read {
            Read::Imports(file) => {
                let file = self.files.get(*file);
                return FxBuildHasher.hash_one((
                    file.id,
                    file.index().imports_hash,
                    (self.toolchain.implied_target)(file),
                ));
            }
            Read::Device(alike) => {
                return FxBuildHasher.hash_one((alike, alike.contains(self.program.device.capability)));
            }
            Read::FirstRun => return FxBuildHasher.hash_one((read, self.program.device.is_first)),
            Read::Import(file, module) => Some(self.module(module, Span { file: *file, ..Span::default() })),
            Read::Variable(scope, name) => {
                let table = match scope {
                    Global::Program(path) => self.globals.get(path).copied(),
                    Global::Imported(file) => Some(TableId::of_module(*file)),
                };
                table.and_then(|table| self.visible_in(table, name, Span::default(), &mut Vec::new()))
            }
        };
        let mut fingerprint = Fingerprint::new(self);
        fingerprint.data(read);
        fingerprint.values(&value);
        let key = fingerprint.finish();
        key.meaning ^ key.places
    }
}
