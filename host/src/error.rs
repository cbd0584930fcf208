//! What can go wrong with a file, worded for the user.

use std::io;
use std::path::{Path, PathBuf};

use crate::MAX_FILE_BYTES;

/// A file could not be read, understood or written. The message names the file and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused to read the file.
    #[error("cannot read {}: {source}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The system refused to write the file, which is left as it was.
    #[error("cannot write {}: {source}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The file is larger than [`MAX_FILE_BYTES`].
    #[error("{} is larger than the limit of {} MiB", .0.display(), MAX_FILE_BYTES >> 20)]
    TooLarge(PathBuf),
    /// The file is not text.
    #[error("{} holds NUL bytes: it is a binary file, or UTF-16 without a byte-order mark", .0.display())]
    Binary(PathBuf),
    /// Another program changed the file after it was read, so it was not overwritten.
    #[error("{} changed on disk after it was read, so it was not overwritten", .0.display())]
    ChangedOnDisk(PathBuf),
    /// The file's extension is of no language that stridewise reads.
    #[error(
        "cannot tell the language of {}: expected .py, .ipynb, .cu, .cuh, .cpp, .hpp, .h, .cuf, .f90 or .layout",
        .0.display()
    )]
    UnknownLanguage(PathBuf),
    /// A baseline was named that has not been written.
    #[error("there is no baseline at {}; `check --update-baseline` writes it", .0.display())]
    NoBaseline(PathBuf),
    /// The analysis was stopped on request.
    #[error(transparent)]
    Cancelled(#[from] stridewise_core::Cancelled),
    /// The engine panicked.
    #[error("{} was not checked, because of a bug in stridewise: {message}", path.display())]
    Internal {
        /// The file that was being analysed.
        path: PathBuf,
        /// The panic's message.
        message: String,
    },
    /// A settings file, a baseline or a notebook is malformed.
    #[error("{}:{line}:{column}: {message}", path.display())]
    Malformed {
        /// The file.
        path: PathBuf,
        /// The line of the mistake, from 1.
        line: usize,
        /// Its column in characters, from 1.
        column: usize,
        /// What is wrong there.
        message: String,
    },
}

impl Error {
    pub(crate) fn malformed(path: &Path, text: &str, offset: usize, message: impl Into<String>) -> Self {
        let before = text.get(..offset).unwrap_or(text);
        Error::Malformed {
            path: path.to_owned(),
            line: before.split('\n').count(),
            column: before.chars().rev().take_while(|&c| c != '\n').count() + 1,
            message: message.into(),
        }
    }
}
