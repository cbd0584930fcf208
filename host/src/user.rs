//! The user's own settings, which no opened repository can supply.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;

use crate::{Error, TextFile, toml_file};

/// Settings that name programs to run, read from `stridewise/user.toml` in the user's configuration folder.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct UserSettings {
    /// The command that starts a GPU worker, such as `ssh gpubox stridewise worker`.
    pub worker: Option<String>,
}

impl UserSettings {
    /// Where these settings are kept, if the user has a home folder.
    pub fn path() -> Option<PathBuf> {
        Some(dirs::config_dir()?.join("stridewise").join("user.toml"))
    }

    /// Reads the settings. Without a file they are the defaults.
    pub fn load() -> Result<Self, Error> {
        match Self::path().filter(|path| path.exists()) {
            Some(path) => toml_file::parse(&TextFile::read(&path)?),
            None => Ok(Self::default()),
        }
    }
}

/// The folder for what stridewise remembers between runs, such as history. It may not exist yet.
pub fn state_dir() -> Option<PathBuf> {
    Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("stridewise"))
}

/// Makes `folder` if need be, and closes it and all that it holds to other users.
pub fn make_private(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    // On Windows a user's folders are private already.
    #[cfg(unix)]
    for entry in ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten() {
        use std::os::unix::fs::PermissionsExt;
        if entry.depth() > 0 && entry.path_is_symlink() {
            continue;
        }
        let Ok(mode) = fs::metadata(entry.path()).map(|it| it.permissions().mode()) else { continue };
        if mode & 0o077 != 0 {
            let closed = fs::set_permissions(entry.path(), fs::Permissions::from_mode(mode & !0o077));
            // Once the folder is closed nobody else gets inside, where another window may be removing files.
            if entry.depth() == 0 {
                closed?;
            }
        }
    }
    Ok(())
}
