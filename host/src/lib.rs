//! Files and settings on disk, shared by stridewise's front ends.
//!
//! The engine touches no disk. This crate reads and writes for it, so that the command line, the language
//! server and the explorer see the same text under the same settings.

mod atomic;
mod error;
mod text;
mod toml_file;
mod user;

pub use atomic::write_atomically;
pub use error::Error;
pub use text::{MAX_FILE_BYTES, TextFile, normalize_line_ends};
pub use toml_file::unknown_word;
pub use user::{UserSettings, state_dir};
