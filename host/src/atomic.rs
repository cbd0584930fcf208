//! Replacing a file so that a crash or a full disk leaves either the old contents or the new.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::Error;

/// Writes `bytes` to `path` in one step, keeping the owner and permissions of a file that is already there.
///
/// A symbolic link stays a link, and its target is replaced. Other hard links keep the old contents. A
/// read-only file is refused.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    replace(path, bytes).map_err(|source| Error::Write { path: path.to_owned(), source })
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let existing = fs::metadata(&target).ok();
    match &existing {
        // A rename would put a plain file in the place of a pipe or a device such as /dev/stdout.
        Some(old) if !old.is_file() => return fs::write(path, bytes),
        Some(old) if old.permissions().readonly() => {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        _ => {}
    }

    // `create_new` gives a new file the permissions of the user's umask; tempfile's own are 0600.
    let mut draft = tempfile::Builder::new()
        .prefix(".stridewise-")
        .make_in(target.parent().unwrap_or(&target), |name| fs::File::create_new(name))?;
    if let Some(old) = existing {
        keep_owner(draft.as_file(), &old);
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(&target)?;
    Ok(())
}

/// Best effort: only root may give a file away, and only root (in a container, say) needs to.
#[cfg(unix)]
fn keep_owner(draft: &fs::File, old: &fs::Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let _ = fchown(draft, Some(old.uid()), Some(old.gid()));
}

#[cfg(not(unix))]
fn keep_owner(_: &fs::File, _: &fs::Metadata) {}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn keeps_permissions_and_links_and_leaves_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("kernel.py"), folder.path().join("link.py"));
        fs::write(&file, "old").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o751)).unwrap();
        symlink(&file, &link).unwrap();

        write_atomically(&link, b"new").unwrap();

        assert_eq!(fs::read(&file).unwrap(), b"new");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o751);
        assert!(link.is_symlink());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[test]
    fn refuses_a_read_only_file() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("kernel.py");
        fs::write(&file, "old").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o444)).unwrap();

        let error = write_atomically(&file, b"new").unwrap_err();

        assert!(error.to_string().ends_with("the file is read-only"), "{error}");
        assert_eq!(fs::read(&file).unwrap(), b"old");
    }
}
