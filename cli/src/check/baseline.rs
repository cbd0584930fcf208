//! Comparing a run's findings with their baselines, or recording them there.
//!
//! Files under different settings may have different baselines, so each file says which is its own.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stridewise_host::{Baseline, Error, Fingerprint, absolute};

use super::{Args, Checked, Finding};
use crate::batch::Batch;
use crate::terminal::{count, one_line};

pub(super) struct Baselines {
    /// By their paths as the user wrote them.
    all: BTreeMap<PathBuf, Arc<Baseline>>,
    of_file: HashMap<PathBuf, PathBuf>,
}

impl Baselines {
    /// Reads them all before any work is done, so that a damaged one is neither waited for nor overwritten.
    pub(super) fn read(args: &Args, batch: &Batch) -> Result<Baselines, Box<dyn std::error::Error>> {
        let (mut all, mut of_file, reader) = (BTreeMap::new(), HashMap::new(), batch.workspace.reader());
        for file in batch.paths().filter(|_| !args.no_baseline) {
            let settings = reader.settings(file)?;
            let Some(path) = args.baseline.as_deref().or(settings.baseline()) else { continue };
            let baseline = match reader.baseline(path) {
                Err(Error::NoBaseline(_)) if args.update_baseline => Arc::new(Baseline::empty(path)),
                other => other?,
            };
            all.insert(path.to_owned(), baseline);
            of_file.insert(absolute(file), path.to_owned());
        }
        if args.update_baseline && all.is_empty() && batch.paths().next().is_some() {
            return Err("--update-baseline needs --baseline FILE, or `baseline` in the settings".into());
        }
        Ok(Baselines { all, of_file })
    }

    pub(super) fn of(&self, file: &Path) -> Option<(&PathBuf, &Arc<Baseline>)> {
        self.all.get_key_value(self.of_file.get(file)?)
    }

    /// Takes the recorded ones out of `findings`, after recording all if that was asked. Returns what to tell the user.
    pub(super) fn apply(
        &self,
        args: &Args,
        checked: &[Checked],
        findings: &mut Vec<&Finding>,
    ) -> Result<String, Error> {
        let whole: HashSet<&Path> =
            checked.iter().filter(|file| file.is_whole).map(|file| &*file.path).collect();
        let was_looked_for = |file: &Path, code: &str| whole.contains(file) && args.wants(code);
        let mut text = String::new();
        for (path, baseline) in &self.all {
            let own = findings.iter().filter_map(|found| found.entry_in(path));
            let (own, name) = (Vec::from_iter(own), one_line(&path.to_string_lossy()));
            let is_recorded = if args.update_baseline {
                let total = Baseline::clone(baseline).update(&own, was_looked_for)?;
                _ = writeln!(text, "Recorded {} in {name}.", count(total, "finding"));
                vec![true; own.len()]
            } else {
                let (is_recorded, gone) = baseline.compare(&own, was_looked_for);
                let hidden = is_recorded.iter().filter(|it| **it).count();
                _ = write!(text, "The baseline {name} hides {}", count(hidden, "finding"));
                if gone > 0 {
                    _ = write!(text, "; `--update-baseline` drops {gone} that it no longer needs");
                }
                text.push_str(".\n");
                is_recorded
            };
            let mut is_recorded = is_recorded.into_iter();
            findings.retain(|found| found.entry_in(path).is_none() || is_recorded.next() == Some(false));
        }
        Ok(text)
    }
}

impl Finding {
    fn entry_in(&self, baseline: &Path) -> Option<&Fingerprint> {
        let (own, fingerprint) = self.entry.as_ref()?;
        (own == baseline).then_some(fingerprint)
    }
}
