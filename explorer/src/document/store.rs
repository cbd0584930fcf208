//! What outlives a window: preferences, and drafts of unsaved text.
//!
//! Each file is JSON with a `version`. A file of another version is neither read nor replaced, and
//! a damaged one is kept. All are private to their user, since a draft holds a copy of the edited file.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use stridewise_host as host;

use crate::background::Latest;

const VERSION: u32 = 1;
const MOST_RECENT_FILES: usize = 10;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<Versioned<T>> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn read_current<T: DeserializeOwned>(path: &Path) -> Option<T> {
    read(path).filter(|stored| stored.version == VERSION).map(|stored| stored.content)
}

fn write(path: &Path, content: &impl Serialize) -> Result<(), host::Error> {
    let failed = |source| host::Error::Write { path: path.to_owned(), source };
    host::make_private(path.parent().unwrap_or(path)).map_err(failed)?;
    let bytes = serde_json::to_vec_pretty(&Versioned { version: VERSION, content });
    host::write_privately(path, &bytes.map_err(|error| failed(error.into()))?)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ThemeChoice {
    #[default]
    System,
    Light,
    Dark,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Preferences {
    pub theme: ThemeChoice,
    /// The latest first.
    pub recent: Vec<PathBuf>,
    /// What a later release has added, to be written back as it is.
    #[serde(flatten)]
    others: serde_json::Map<String, serde_json::Value>,
}

impl Preferences {
    const FILE: &str = "explorer.json";

    pub fn load(folder: &Path) -> Self {
        read_current(&folder.join(Self::FILE)).unwrap_or_default()
    }

    /// Changes what is stored now, which another window may have changed since it was loaded.
    pub fn update(folder: &Path, change: impl FnOnce(&mut Self)) -> Result<(), host::Error> {
        let path = folder.join(Self::FILE);
        if read::<serde_json::Map<_, _>>(&path).is_some_and(|stored| stored.version != VERSION) {
            return Ok(());
        }
        let stored = read_current(&path);
        if stored.is_none() && path.exists() {
            let aside = path.with_extension("damaged");
            fs::rename(&path, &aside).map_err(|source| host::Error::Write { path: aside, source })?;
        }
        let mut preferences = stored.unwrap_or_default();
        change(&mut preferences);
        write(&path, &preferences)
    }

    pub fn remember(&mut self, path: &Path) {
        self.recent.retain(|other| other != path);
        // JSON cannot spell a name that is not Unicode.
        self.recent.splice(..0, path.to_str().map(PathBuf::from));
        self.recent.truncate(MOST_RECENT_FILES);
    }
}

/// Unsaved text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Draft {
    pub path: PathBuf,
    pub is_untitled: bool,
    /// The saved text that it grew from.
    pub baseline: String,
    pub text: String,
}

/// A claim on a draft's file. The system releases its lock however the process ends, which is how a
/// later window tells a crashed window's draft from a live one's.
struct Claim {
    draft: PathBuf,
    _lock: File,
}

impl Claim {
    fn take(draft: PathBuf) -> std::io::Result<Self> {
        fs::create_dir_all(draft.parent().unwrap_or(&draft))?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let lock = options.write(true).create(true).truncate(true).open(draft.with_extension("lock"))?;
        lock.try_lock()?;
        Ok(Self { draft, _lock: lock })
    }

    fn discard(self) {
        // A draft that cannot be removed is offered again, which loses nothing.
        let _ = fs::remove_file(&self.draft);
        let _ = fs::remove_file(self.draft.with_extension("lock"));
    }
}

/// The draft of a window that is gone.
pub(crate) struct Orphan {
    pub draft: Draft,
    claim: Claim,
}

impl Orphan {
    /// Those in `folder`, and the files of those that are damaged or of another version.
    pub fn all(folder: &Path) -> (Vec<Self>, Vec<PathBuf>) {
        let entries = fs::read_dir(folder.join("drafts")).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|end| end == "json"));
        paths.sort();
        let (mut orphans, mut unreadable) = (Vec::new(), Vec::new());
        for claim in paths.into_iter().filter_map(|path| Claim::take(path).ok()) {
            match read_current(&claim.draft) {
                Some(draft) => orphans.push(Self { draft, claim }),
                None if claim.draft.exists() => unreadable.push(claim.draft),
                // Its window closed properly a moment ago.
                None => claim.discard(),
            }
        }
        (orphans, unreadable)
    }

    pub fn discard(self) {
        self.claim.discard();
    }
}

/// Keeps this window's draft on disk, from a thread so that typing never waits for the disk.
pub(crate) struct Drafts {
    writer: Latest<Option<Draft>, Result<(), host::Error>>,
}

impl Drafts {
    /// `wake` is called when there may be an error to show.
    pub fn new(folder: &Path, wake: impl Fn() + Send + 'static) -> Self {
        let started = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let path = folder.join("drafts").join(format!("{started}-{}.json", std::process::id()));
        let mut claim = None;
        let keep = move |draft: Option<Draft>| {
            let Some(draft) = draft else {
                claim.take().into_iter().for_each(Claim::discard);
                return Ok(());
            };
            if claim.is_none() {
                let failed = |source| host::Error::Write { path: path.clone(), source };
                claim = Some(Claim::take(path.clone()).map_err(failed)?);
            }
            write(&path, &draft)
        };
        Self { writer: Latest::start(keep, wake) }
    }

    /// Stores `draft` in place of the last one, or removes that.
    pub fn keep(&mut self, draft: Option<Draft>) {
        self.writer.ask(draft);
    }

    /// Waits until the last draft is on disk.
    pub fn flush(&mut self) -> Result<(), host::Error> {
        self.writer.wait().and_then(Result::ok).unwrap_or(Ok(()))
    }

    pub fn failure(&mut self) -> Option<host::Error> {
        self.writer.answer()?.ok()?.err()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_is_offered_only_once_its_window_is_gone() {
        let folder = tempfile::tempdir().unwrap();
        let draft =
            Draft { path: "a.layout".into(), is_untitled: true, baseline: String::new(), text: "4:1".into() };
        let mut drafts = Drafts::new(folder.path(), || ());
        drafts.keep(Some(draft.clone()));
        drafts.flush().unwrap();
        assert!(Orphan::all(folder.path()).0.is_empty());
        #[cfg(unix)]
        for entry in fs::read_dir(folder.path().join("drafts")).unwrap() {
            assert_eq!(
                std::os::unix::fs::MetadataExt::mode(&entry.unwrap().metadata().unwrap()) & 0o777,
                0o600
            );
        }

        drop(drafts);
        let orphan = Orphan::all(folder.path()).0.pop().unwrap();
        assert_eq!(orphan.draft, draft);
        orphan.discard();
        assert_eq!(fs::read_dir(folder.path().join("drafts")).unwrap().count(), 0);
    }

    #[test]
    fn preferences_of_a_later_version_are_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let (path, later) =
            (folder.path().join(Preferences::FILE), r#"{"version": 2, "theme": {"name": "sepia"}}"#);
        fs::write(&path, later).unwrap();

        Preferences::update(folder.path(), |preferences| preferences.theme = ThemeChoice::Dark).unwrap();

        assert_eq!(Preferences::load(folder.path()), Preferences::default());
        assert_eq!(fs::read_to_string(path).unwrap(), later);
    }

    #[test]
    fn a_preference_that_a_later_release_adds_survives_an_update() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(Preferences::FILE);
        fs::write(&path, r#"{"version": 1, "font": 14}"#).unwrap();
        Preferences::update(folder.path(), |preferences| preferences.theme = ThemeChoice::Dark).unwrap();
        let stored = fs::read_to_string(path).unwrap();
        assert!(stored.contains(r#""font": 14"#) && stored.matches("version").count() == 1, "{stored}");
    }

    #[test]
    fn two_windows_add_to_one_list_of_recent_files() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a", "b", "a"] {
            Preferences::update(folder.path(), |preferences| preferences.remember(name.as_ref())).unwrap();
        }
        assert_eq!(Preferences::load(folder.path()).recent, [Path::new("a"), Path::new("b")]);
    }
}
