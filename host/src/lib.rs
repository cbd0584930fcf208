//! Files and settings on disk, shared by stridewise's front ends.
//!
//! The engine touches no disk. This crate reads and writes for it, so that the command line, the language
//! server and the explorer see the same text under the same settings.
//!
//! This crate is part of the `stridewise` binary. Its items may change in any release.

#![warn(missing_docs)]

mod atomic;
mod baseline;
mod cache;
mod compile_commands;
mod document;
mod environment;
mod error;
mod notebook;
mod paths;
mod project;
mod settings;
mod text;
mod toml_file;
mod user;
mod workspace;

pub use atomic::{write_atomically, write_privately};
pub use baseline::{Baseline, Fingerprint};
pub use document::Document;
pub use error::Error;
pub use notebook::JoinedCells;
pub use paths::{absolute, walk};
pub use settings::{Settings, architecture, rule_code, select_configuration};
pub use text::{MAX_FILE_BYTES, TextFile, normalize_line_ends};
pub use toml_file::{nearest_word, unknown_word};
pub use user::{UserSettings, make_private, state_dir};
pub use workspace::{Inputs, Reader, STACK_BYTES, Workspace};
