//! Text files as people save them, and writing one back with only the edited characters changed.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::{Error, write_atomically};

/// The largest file that is read. Notebooks carry their pictures, so this is far above any source file.
pub const MAX_FILE_BYTES: usize = 64 << 20;

/// Past this, the comparison of old and new text gets coarser, and more of it is encoded afresh.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// The text of a file, with what is needed to store it again in the same form.
#[derive(Clone, Debug)]
pub struct TextFile {
    path: PathBuf,
    bytes: Vec<u8>,
    text: String,
}

/// Turns CRLF and lone CR into LF. Lines and columns stay as they were.
pub fn normalize_line_ends(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

/// A byte-order mark selects the encoding, and bytes that are not valid in it become U+FFFD.
fn decode(bytes: &[u8]) -> (Cow<'_, str>, &'static Encoding) {
    let (text, encoding, _) = UTF_8.decode(bytes);
    (text, encoding)
}

impl TextFile {
    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let file = File::open(path).map_err(|source| Error::Read { path: path.to_owned(), source })?;
        Self::from_reader(path, file)
    }

    /// Reads a stream, such as standard input, that goes by the name `path`.
    pub fn from_reader(path: &Path, reader: impl Read) -> Result<Self, Error> {
        let path = path.to_owned();
        let mut bytes = Vec::new();
        if let Err(source) = reader.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes) {
            return Err(Error::Read { path, source });
        }
        if bytes.len() > MAX_FILE_BYTES {
            return Err(Error::TooLarge(path));
        }
        let text = normalize_line_ends(&decode(&bytes).0).into_owned();
        if text.contains('\0') {
            return Err(Error::Binary(path));
        }
        Ok(TextFile { path, bytes, text })
    }

    /// Where the file was read from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The text, with LF line ends and no byte-order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The file as it is stored.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Whether the disk now holds other bytes than were read. A file that is gone has not changed: saving
    /// over it loses nothing.
    pub fn changed_on_disk(&self) -> bool {
        match Self::read(&self.path) {
            Ok(now) => now.bytes != self.bytes,
            Err(_) => self.path.exists(),
        }
    }

    /// Replaces the file with `text`, atomically and in the form given by [`encode`](Self::encode), unless
    /// another program has changed it.
    pub fn save(&mut self, text: &str) -> Result<(), Error> {
        if self.changed_on_disk() {
            return Err(Error::ChangedOnDisk(self.path.clone()));
        }
        self.overwrite(text)
    }

    /// Like [`save`](Self::save), for when the user has agreed to lose what is on disk.
    pub fn overwrite(&mut self, text: &str) -> Result<(), Error> {
        let bytes = self.encode(text);
        write_atomically(&self.path, &bytes)?;
        self.text = normalize_line_ends(text).into_owned();
        self.bytes = bytes;
        Ok(())
    }

    /// `text` as this file would store it. Unchanged characters keep their bytes, so mixed line ends and a
    /// comment in another encoding survive; new ones take the file's encoding and its first line's end.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let (decoded, encoding) = decode(&self.bytes);
        let first_end = decoded.find(['\r', '\n']).map_or("", |at| &decoded[at..]);
        let line_end = ["\r\n", "\r"].into_iter().find(|end| first_end.starts_with(end)).unwrap_or("\n");
        let fresh = |characters: &[char]| -> Vec<u8> {
            let text = String::from_iter(characters).replace('\n', line_end);
            match encoding {
                e if e == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                e if e == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                _ => text.into(),
            }
        };
        let mark = Encoding::for_bom(&self.bytes).map_or(0, |(_, length)| length);
        let mut bytes = self.bytes[..mark].to_vec();
        let mut stored = stored_characters(&self.bytes[mark..], &decoded, encoding);

        // Lines are compared first, so that a notebook's pictures are never spread out into characters.
        let text = normalize_line_ends(text);
        let [old, new] = [self.text(), &text].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        let characters = |lines: &[&str]| Vec::from_iter(lines.iter().flat_map(|line| line.chars()));
        let deadline = Some(Instant::now() + DIFF_TIME);
        for lines in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
            let (tag, was, now) = lines.as_tag_tuple();
            if tag == DiffTag::Equal {
                let kept = old[was].iter().map(|line| line.chars().count()).sum();
                bytes.extend(stored.by_ref().take(kept).flatten());
                continue;
            }
            let (old, new) = (characters(&old[was]), characters(&new[now]));
            for change in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
                let (tag, was, now) = change.as_tag_tuple();
                let before = stored.by_ref().take(was.len()).flatten().copied().collect();
                bytes.extend::<Vec<u8>>(if tag == DiffTag::Equal { before } else { fresh(&new[now]) });
            }
        }
        bytes
    }
}

/// The part of `bytes` that each character of `decoded` came from, with CRLF taken as one character.
fn stored_characters<'a>(
    mut bytes: &'a [u8],
    decoded: &str,
    encoding: &'static Encoding,
) -> impl Iterator<Item = &'a [u8]> {
    let mut characters = decoded.chars().peekable();
    std::iter::from_fn(move || {
        let character = characters.next()?;
        let line_feed = usize::from(characters.next_if(|&next| (character, next) == ('\r', '\n')).is_some());
        let length = if characters.peek().is_none() {
            bytes.len()
        } else if encoding != UTF_8 {
            2 * (character.len_utf16() + line_feed)
        } else {
            let window = &bytes[..bytes.len().min(4)];
            let undecodable = window.utf8_chunks().next().filter(|chunk| chunk.valid().is_empty());
            undecodable.map_or(character.len_utf8(), |chunk| chunk.invalid().len()) + line_feed
        };
        bytes.split_off(..length)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(bytes: &[u8]) -> TextFile {
        TextFile::from_reader(Path::new("kernel.py"), bytes).unwrap()
    }

    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
    }

    #[test]
    fn every_form_reads_alike_and_is_written_back_alike() {
        let forms: [fn(&str) -> Vec<u8>; 6] = [
            |text| text.into(),
            |text| format!("\u{feff}{text}").into(),
            |text| text.replace('\n', "\r\n").into(),
            |text| text.replace('\n', "\r").into(),
            |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
            |text| utf16(text, u16::to_be_bytes),
        ];
        let (before, after) = ("größe = 1 # 𝛼\nb = row\n", "import x\ngröße = 1 # 𝛼\nb = Int64(row)\n");
        for form in forms {
            let read = file(&form(before));
            assert_eq!(read.text(), before);
            assert_eq!(read.encode(after), form(after));
        }
    }

    #[test]
    fn an_edit_keeps_undecodable_bytes_and_mixed_line_ends() {
        let read = file(b"a = row # caf\xe9 \xe2\x88\r\nb = 2\nc = 3\r\n");
        let edited = read.text().replace("row", "Int64(row)");
        assert_eq!(read.encode(&edited), b"a = Int64(row) # caf\xe9 \xe2\x88\r\nb = 2\nc = 3\r\n");
    }

    #[test]
    fn any_bytes_survive_a_save_without_edits() {
        let mut random = fastrand::Rng::with_seed(7);
        let alphabet = b"a\r\n\xff\xfe\xef\xbb\xbf\xe2\x88\xf0\x9d\xd8\xdc";
        for _ in 0..3000 {
            let bytes: Vec<u8> = (0..random.usize(..9)).map(|_| *random.choice(alphabet).unwrap()).collect();
            let read = file(&bytes);
            assert_eq!(read.encode(read.text()), bytes);
        }
    }

    #[test]
    fn binary_and_endless_input_are_refused() {
        let path = Path::new("kernel.py");
        assert!(matches!(TextFile::from_reader(path, &b"\x7fELF\0\0"[..]), Err(Error::Binary(_))));
        assert!(matches!(TextFile::from_reader(path, std::io::repeat(b'a')), Err(Error::TooLarge(_))));
    }

    #[test]
    fn a_change_on_disk_is_not_overwritten_unasked() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.layout");
        std::fs::write(&path, "a = 1\r\n").unwrap();
        let mut read = TextFile::read(&path).unwrap();
        read.save("a = 2\n").unwrap();
        std::fs::write(&path, "theirs").unwrap();

        assert!(matches!(read.save("a = 3\n"), Err(Error::ChangedOnDisk(_))));
        assert_eq!(std::fs::read(&path).unwrap(), b"theirs");
        read.overwrite("a = 3\n").unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"a = 3\r\n");
    }
}
