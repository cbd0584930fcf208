//! Replacing a file so that a crash or a full disk leaves either the old contents or the new.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::Error;

/// Writes `bytes` to `path` in one step.
///
/// A file that is already there keeps its permissions, and on Unix its owner and extended attributes. If the
/// user may not write to it, or any of those would be lost, it is left alone. A symbolic link stays a link,
/// and its target is replaced. Other hard links keep the old contents.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    replace(path, bytes, false).map_err(|source| Error::Write { path: path.to_owned(), source })
}

/// Like [`write_atomically`], but a new file can be read by its user alone.
pub fn write_privately(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    replace(path, bytes, true).map_err(|source| Error::Write { path: path.to_owned(), source })
}

fn replace(path: &Path, bytes: &[u8], is_private: bool) -> io::Result<()> {
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let old = match fs::metadata(&target) {
        // A rename would put a plain file in the place of a pipe or a device such as /dev/stdout.
        Ok(old) if !old.is_file() => return fs::write(path, bytes),
        // Root could open it all the same.
        Ok(old) if old.permissions().readonly() => {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        // A rename asks only for leave to write to the folder, so the system is asked about the file.
        Ok(_) => Some(File::options().write(true).open(&target)?),
        Err(_) => None,
    };

    let folder = target.parent().unwrap_or(&target);
    let mut builder = tempfile::Builder::new();
    builder.prefix(".stridewise-");
    // tempfile's own permissions are 0600, and `create_new` gives those of the user's umask.
    let mut draft = if is_private || old.is_some() {
        builder.tempfile_in(folder)?
    } else {
        builder.make_in(folder, |name| File::create_new(name))?
    };
    draft.write_all(bytes)?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            keep_owner(draft.as_file(), &old).map_err(|why| losing("owner", why))?;
            keep_attributes(draft.as_file(), &old).map_err(|why| losing("extended attributes", why))?;
        }
        draft.as_file().set_permissions(old.metadata()?.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(&target)?;
    Ok(())
}

#[cfg(unix)]
fn losing(what: &str, why: io::Error) -> io::Error {
    io::Error::new(why.kind(), format!("its {what} could not be kept: {why}"))
}

#[cfg(unix)]
fn keep_owner(draft: &File, old: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let owner = |file: &File| file.metadata().map(|it| (it.uid(), it.gid()));
    let (user, group) = owner(old)?;
    // Some file systems refuse `fchown` even where it would change nothing.
    if owner(draft)? == (user, group) { Ok(()) } else { fchown(draft, Some(user), Some(group)) }
}

/// On Linux these include the access control list and the security label.
#[cfg(unix)]
fn keep_attributes(draft: &File, old: &File) -> io::Result<()> {
    use xattr::FileExt;
    const ACCESS_LIST: &str = "system.posix_acl_access";
    let names = match old.list_xattr() {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => return Ok(()),
        names => names?,
    };
    // The draft may have inherited a list from its folder.
    if draft.list_xattr()?.any(|name| name == ACCESS_LIST) {
        draft.remove_xattr(ACCESS_LIST)?;
    }
    for name in names {
        if let Some(value) = old.get_xattr(&name)?
            && draft.get_xattr(&name)?.as_ref() != Some(&value)
        {
            draft.set_xattr(&name, &value)?;
        }
    }
    Ok(())
}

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
    fn keeps_extended_attributes() {
        // Not in /tmp, which may be a file system that has none.
        let folder = tempfile::tempdir_in(std::env::current_exe().unwrap().parent().unwrap()).unwrap();
        let file = folder.path().join("kernel.py");
        fs::write(&file, "old").unwrap();
        xattr::set(&file, "user.origin", b"kept").unwrap();

        write_atomically(&file, b"new").unwrap();

        assert_eq!(fs::read(&file).unwrap(), b"new");
        assert_eq!(xattr::get(&file, "user.origin").unwrap().unwrap(), b"kept");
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
