//! Cubins and tuning results on disk. Losing any of it costs only time, so failures are ignored.
//!
//! An entry is a checksum, its whole key and its value. A damaged file or a clash of hashes is a miss.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};
use std::path::PathBuf;
use std::{fs, time};

/// The oldest entries go when there are more than this, which is about 50 MB.
const MOST_ENTRIES: usize = 4096;

pub(crate) struct Cache {
    pub folder: Option<PathBuf>,
}

fn hash(bytes: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(bytes)
}

impl Cache {
    /// The user's cache. The folder's name carries the version of the format.
    pub fn user() -> Self {
        Cache { folder: dirs::cache_dir().map(|cache| cache.join("stridewise").join("kernels-v1")) }
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{:016x}", hash(key.as_bytes()))))
    }

    pub fn get(&self, key: &str) -> Option<Vec<u8>> {
        let entry = fs::read(self.path(key)?).ok()?;
        let (checksum, rest) = entry.split_first_chunk()?;
        let value = rest.strip_prefix(key.as_bytes())?;
        (u64::from_le_bytes(*checksum) == hash(value)).then(|| value.to_vec())
    }

    pub fn put(&self, key: &str, value: &[u8]) {
        let (Some(folder), Some(path)) = (&self.folder, self.path(key)) else { return };
        let write = || -> io::Result<()> {
            fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&[&hash(value).to_le_bytes(), key.as_bytes(), value].concat())?;
            file.persist(&path)?;
            // Listing the folder is slow, so only about one entry in 64 does it.
            if hash(key.as_bytes()).is_multiple_of(64) {
                self.prune(MOST_ENTRIES);
            }
            Ok(())
        };
        write().ok();
    }

    fn prune(&self, keep: usize) {
        let entries = self.folder.iter().filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
        let mut dated: Vec<(time::SystemTime, PathBuf)> = entries
            .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
            .collect();
        dated.sort();
        for (_, path) in dated.iter().rev().skip(keep) {
            fs::remove_file(path).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_entry_is_a_miss_and_old_ones_are_pruned() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: Some(folder.path().join("new")) };
        assert_eq!(cache.get("a"), None);
        for key in ["a", "b", "c"] {
            cache.put(key, b"cubin");
        }
        assert_eq!(cache.get("a").unwrap(), b"cubin");

        let entry = fs::read(cache.path("a").unwrap()).unwrap();
        fs::write(cache.path("a").unwrap(), &entry[..entry.len() - 1]).unwrap();
        assert_eq!(cache.get("a"), None);

        fs::File::open(cache.path("b").unwrap()).unwrap().set_modified(time::UNIX_EPOCH).unwrap();
        cache.prune(2);
        assert_eq!((cache.get("b"), cache.get("c").is_some()), (None, true));
    }
}
