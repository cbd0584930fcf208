//! Buffers that threads share. A page takes memory only once it is written, so that one access to a
//! buffer of many gigabytes costs no more than one to a small buffer.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};

use super::Stop;
use crate::codegen::expr::Op;
use crate::codegen::job::{Buffer, RunError};

const PAGE_BYTES: i64 = 1 << 16;
/// The largest buffer, and the most of one that may be written.
const MOST_BYTES: u64 = 1 << 37;
const MOST_WRITTEN: i64 = 3 << 30;

type Page = Box<[AtomicU64]>;

pub(super) struct Pages {
    bytes: i64,
    fill: u64,
    pages: Vec<OnceLock<Page>>,
    written: AtomicI64,
}

impl Pages {
    pub fn new(buffer: &Buffer) -> Result<Self, RunError> {
        if buffer.bytes > MOST_BYTES {
            return Err(RunError::Unavailable(format!(
                "a buffer of {} bytes is more than the CPU executor's limit of {} GiB",
                buffer.bytes,
                MOST_BYTES >> 30
            )));
        }
        let mut pages = Pages::blank(buffer.bytes as i64, buffer.fill);
        for (slot, words) in buffer.words.chunks(PAGE_BYTES as usize / 8).enumerate() {
            let page = pages.page();
            page.iter().zip(words).for_each(|(cell, &word)| cell.store(word as u64, Relaxed));
            pages.pages[slot] = OnceLock::from(page);
        }
        Ok(pages)
    }

    pub fn blank(bytes: i64, fill: u8) -> Self {
        let pages = (0..=bytes / PAGE_BYTES).map(|_| OnceLock::new()).collect();
        Pages { bytes, fill: u64::from_ne_bytes([fill; 8]), pages, written: AtomicI64::new(0) }
    }

    fn page(&self) -> Page {
        self.written.fetch_add(PAGE_BYTES, Relaxed);
        (0..=self.bytes.min(PAGE_BYTES - 1) / 8).map(|_| AtomicU64::new(self.fill)).collect()
    }

    /// Faults where a GPU would, and also on any byte outside the buffer.
    pub fn admit(&self, at: i64, bytes: i64) -> Result<(), Stop> {
        if at < 0 || at > self.bytes - bytes {
            Err(Stop::Fault(format!("illegal address: byte {at} of a buffer of {} bytes", self.bytes)))
        } else if at & (bytes - 1) != 0 {
            Err(Stop::Fault(format!("misaligned address: {bytes} bytes at byte {at}")))
        } else {
            Ok(())
        }
    }

    /// Reads at most eight bytes.
    pub fn load(&self, at: i64, bytes: i64) -> Result<i64, Stop> {
        self.admit(at, bytes)?;
        let word = match self.pages[(at / PAGE_BYTES) as usize].get() {
            Some(page) => page[(at % PAGE_BYTES / 8) as usize].load(Relaxed),
            None => self.fill,
        };
        Ok((word >> (at % 8 * 8) & u64::MAX >> (64 - 8 * bytes)) as i64)
    }

    fn word(&self, at: i64, bytes: i64) -> Result<&AtomicU64, Stop> {
        self.admit(at, bytes)?;
        if self.written.load(Relaxed) > MOST_WRITTEN {
            let limit = MOST_WRITTEN >> 30;
            let message = format!("the CPU executor writes at most {limit} GiB of a buffer");
            return Err(Stop::Error(RunError::Unavailable(message)));
        }
        let page = self.pages[(at / PAGE_BYTES) as usize].get_or_init(|| self.page());
        Ok(&page[(at % PAGE_BYTES / 8) as usize])
    }

    /// Writes at most eight bytes.
    pub fn store(&self, at: i64, bytes: i64, value: i64) -> Result<(), Stop> {
        let word = self.word(at, bytes)?;
        if bytes == 8 {
            word.store(value as u64, Relaxed);
        } else {
            // Another block may be writing the rest of the word, so change only our own bits.
            let (mask, shift) = (u64::MAX >> (64 - 8 * bytes), at % 8 * 8);
            word.update(Relaxed, Relaxed, |old| old & !(mask << shift) | (value as u64 & mask) << shift);
        }
        Ok(())
    }

    pub fn atomic(&self, op: Op, at: i64, value: i64) -> Result<(), Stop> {
        let word = self.word(at, 8)?;
        match op {
            Op::Min => word.fetch_min(value as u64, Relaxed),
            Op::Or => word.fetch_or(value as u64, Relaxed),
            _ => word.fetch_add(value as u64, Relaxed),
        };
        Ok(())
    }
}
