//! The text being explored, and its relation to the file that it came from.

mod history;
mod store;

use std::path::{Path, PathBuf};
use std::time::Instant;

use history::History;
pub(crate) use store::{Draft, Drafts, Orphan, Preferences, ThemeChoice};
use stridewise_core::{Language, Source};
use stridewise_host::{self as host, TextFile, absolute, normalize_line_ends};

use crate::Error;

pub(crate) struct Document {
    /// Where it is saved; or, if it `is_untitled`, a name that gives its language.
    path: PathBuf,
    is_untitled: bool,
    language: Language,
    text: String,
    /// The text that could be closed without loss.
    baseline: String,
    /// The file as it was last read or written.
    file: Option<TextFile>,
    /// The file has changed under unsaved edits, and the user has yet to choose.
    in_conflict: bool,
    history: History,
    revision: u64,
}

fn language_of(path: &Path) -> Result<Language, Error> {
    Language::of_path(path).ok_or_else(|| Error::UnknownLanguage(path.to_owned()))
}

impl Document {
    /// A text that has no file yet. `name` gives its language.
    pub fn untitled(name: &str, text: &str) -> Self {
        let text = normalize_line_ends(text).into_owned();
        Self {
            path: name.into(),
            is_untitled: true,
            language: Language::of_path(name.as_ref()).unwrap_or(Language::Worksheet),
            baseline: text.clone(),
            text,
            file: None,
            in_conflict: false,
            history: History::default(),
            revision: 0,
        }
    }

    pub fn open(path: &Path) -> Result<Self, Error> {
        let file = TextFile::read(&absolute(path))?;
        let loaded = Self::untitled("", file.text());
        Ok(Self {
            path: absolute(path),
            is_untitled: false,
            language: language_of(path)?,
            file: Some(file),
            ..loaded
        })
    }

    /// Like [`Self::open`], but a file that does not exist yet is an empty text.
    pub fn open_or_start(path: &Path) -> Result<Self, Error> {
        if path.exists() {
            return Self::open(path);
        }
        Ok(Self {
            path: absolute(path),
            is_untitled: false,
            language: language_of(path)?,
            ..Self::untitled("", "")
        })
    }

    /// The document that a draft was taken from, with the draft's edits as one step to undo.
    pub fn restore(draft: &Draft) -> Self {
        let reopened = (!draft.is_untitled).then(|| Self::open_or_start(&draft.path).ok()).flatten();
        let name = draft.path.file_name().unwrap_or_default().to_string_lossy();
        let mut document = reopened.unwrap_or_else(|| Self::untitled(&name, &draft.baseline));
        document.in_conflict = document.file.is_some() && document.baseline != draft.baseline;
        document.replace(&draft.text);
        document
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn language(&self) -> Language {
        self.language
    }

    /// Where it is saved.
    pub fn path(&self) -> Option<&Path> {
        (!self.is_untitled).then_some(&self.path)
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn source(&self) -> Source {
        Source::new(&self.path, self.language, &self.text)
    }

    /// Grows with every change to the text or to what is saved of it.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn is_modified(&self) -> bool {
        self.text != self.baseline
    }

    pub fn in_conflict(&self) -> bool {
        self.in_conflict
    }

    /// What a crash would lose.
    pub fn draft(&self) -> Option<Draft> {
        self.is_modified().then(|| Draft {
            path: self.path.clone(),
            is_untitled: self.is_untitled,
            // The old text is gone from the disk, so a restored draft must be in conflict again.
            baseline: if self.in_conflict { String::new() } else { self.baseline.clone() },
            text: self.text.clone(),
        })
    }

    /// Takes the text after a keystroke.
    pub fn typed(&mut self, text: &str) {
        self.change(text, Some(Instant::now()));
    }

    /// Takes a new text as a step of its own.
    pub fn replace(&mut self, text: &str) {
        self.change(text, None);
    }

    /// Takes a text that is kept safe elsewhere: on disk, or in the editor that is being followed.
    pub fn mirror(&mut self, text: &str) {
        self.replace(text);
        self.settle();
    }

    fn change(&mut self, text: &str, typed: Option<Instant>) {
        let text = normalize_line_ends(text);
        if text != self.text {
            self.history.record(&self.text, &text, typed);
            self.text = text.into_owned();
            self.revision += 1;
        }
    }

    fn settle(&mut self) {
        self.baseline.clone_from(&self.text);
        self.in_conflict = false;
        self.revision += 1;
    }

    /// Undoes or redoes a step, and gives the byte at which the cursor belongs.
    pub fn step(&mut self, back: bool) -> Option<usize> {
        self.revision += 1;
        self.history.step(&mut self.text, back)
    }

    pub fn can_step(&self, back: bool) -> bool {
        self.history.can_step(back)
    }

    fn changed_on_disk(&self) -> bool {
        self.file.as_ref().map_or_else(|| !self.is_untitled && self.path.exists(), TextFile::changed_on_disk)
    }

    /// Follows a change on disk, unless that would lose edits.
    pub fn follow_disk(&mut self) -> Result<(), Error> {
        match self.changed_on_disk() {
            true if self.is_modified() => {
                self.in_conflict = true;
                self.revision += 1;
            }
            true => self.reload()?,
            false => {}
        }
        Ok(())
    }

    /// Takes what is on disk. The text before it stays within reach of undo.
    pub fn reload(&mut self) -> Result<(), Error> {
        let file = TextFile::read(&self.path)?;
        self.mirror(file.text());
        self.file = Some(file);
        Ok(())
    }

    /// Saves, unless another program has changed the file.
    pub fn save(&mut self) -> Result<(), Error> {
        if self.in_conflict || self.changed_on_disk() {
            self.in_conflict = true;
            return Err(host::Error::ChangedOnDisk(self.path.clone()).into());
        }
        self.overwrite()
    }

    /// Saves over whatever is on disk.
    pub fn overwrite(&mut self) -> Result<(), Error> {
        self.save_as(&self.path.clone())
    }

    /// Saves to `path`, over whatever is there, in the encoding and with the line ends that it was read in.
    pub fn save_as(&mut self, path: &Path) -> Result<(), Error> {
        let (path, language) = (absolute(path), language_of(path)?);
        let bytes =
            self.file.as_ref().map_or_else(|| self.text.clone().into_bytes(), |file| file.encode(&self.text));
        let file = TextFile::from_reader(&path, bytes.as_slice())?;
        host::write_atomically(&path, &bytes)?;
        (self.path, self.is_untitled, self.language, self.file) = (path, false, language, Some(file));
        self.settle();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn opened(contents: &str) -> (tempfile::TempDir, PathBuf, Document) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("sheet.layout");
        fs::write(&path, contents).unwrap();
        let document = Document::open(&path).unwrap();
        (folder, path, document)
    }

    #[test]
    fn saving_keeps_the_line_ends_also_under_a_new_name() {
        let (folder, path, mut document) = opened("a = 4:1\r\n");
        document.typed("a = 4:1\nb = 8:2\n");
        document.save().unwrap();
        document.save_as(&folder.path().join("copy.layout")).unwrap();

        assert_eq!(fs::read_to_string(path).unwrap(), "a = 4:1\r\nb = 8:2\r\n");
        assert_eq!(fs::read_to_string(document.path().unwrap()).unwrap(), "a = 4:1\r\nb = 8:2\r\n");
        assert!(!document.is_modified());
    }

    #[test]
    fn an_unmodified_document_follows_the_disk() {
        let (_folder, path, mut document) = opened("4:1");
        fs::write(&path, "8:1").unwrap();
        document.follow_disk().unwrap();
        assert_eq!((document.text(), document.is_modified()), ("8:1", false));
    }

    #[test]
    fn neither_side_of_a_conflict_is_lost_unasked() {
        let (_folder, path, mut document) = opened("4:1");
        document.typed("mine");
        fs::write(&path, "theirs").unwrap();

        assert!(document.save().is_err());
        document.follow_disk().unwrap();
        assert_eq!((document.text(), fs::read_to_string(&path).unwrap().as_str()), ("mine", "theirs"));

        document.reload().unwrap();
        assert_eq!(document.text(), "theirs");
        document.step(true);
        assert_eq!(document.text(), "mine");
    }

    #[test]
    fn a_restored_draft_does_not_overwrite_a_later_change() {
        let (_folder, path, mut document) = opened("4:1");
        document.typed("mine");
        let draft = document.draft().unwrap();
        assert!(!Document::restore(&draft).in_conflict());

        fs::write(&path, "theirs").unwrap();
        let mut restored = Document::restore(&draft);
        assert_eq!(restored.text(), "mine");
        assert!(restored.save().is_err());
    }
}
