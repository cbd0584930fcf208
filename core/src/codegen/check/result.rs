//! What the analysis expects of a check, and what a device finds.

use std::fmt;
use std::ops::Range;

use crate::codegen::sweep::Tally;
use crate::num::grouped;

/// What the analysis says that a check will find, worked out without running it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prediction {
    /// Whether there will be a mismatch. `None` if the analysis cannot tell.
    pub is_faulty: Option<bool>,
    /// An index at which there will be one.
    pub index: Option<u64>,
    /// The same in words.
    pub text: String,
}

impl Prediction {
    pub(super) fn clean() -> Self {
        Prediction { is_faulty: Some(false), index: None, text: "no mismatch".into() }
    }

    pub(super) fn undecided() -> Self {
        Prediction { is_faulty: None, index: None, text: "undecided".into() }
    }

    pub(super) fn faulty(text: String) -> Self {
        Prediction { is_faulty: Some(true), index: None, text }
    }

    pub(super) fn at(mismatch: Mismatch) -> Self {
        Prediction { index: Some(mismatch.index), ..Prediction::faulty(mismatch.text) }
    }
}

/// An index at which a check fails.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// Its number in the check's domain, with the first coordinate fastest.
    pub index: u64,
    /// What the code gives there.
    pub got: i64,
    /// What it should give, or the nearest value that is allowed.
    pub expected: i64,
    /// The same in words, with the names of the coordinates.
    pub text: String,
}

impl Mismatch {
    pub(super) fn new([index, got, expected]: [i64; 3], text: String) -> Self {
        Mismatch { index: index as u64, got, expected, text }
    }
}

/// What one device found.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Measurement {
    /// The GPU's name, or `None` for the CPU.
    pub card: Option<String>,
    /// The time that the comparison took, without compiling and allocating.
    pub milliseconds: f64,
    /// The indices in the check's domain.
    pub size: u64,
    /// Those that were visited. All counts are of these alone.
    pub checked: Range<u64>,
    /// How many failed.
    pub mismatches: u64,
    /// The first that did.
    pub first_mismatch: Option<Mismatch>,
    /// Those that failed among the 65,536 from the first on.
    pub positions: Vec<u64>,
    /// The device's own words, if a real access as written faulted.
    pub fault: Option<String>,
    /// For an allocation, the bytes that changed in its guard zones.
    pub overrun_bytes: Option<u64>,
    /// Whether the corrected form passed, where one was run: the widened access, or the buffer of the right size.
    pub corrected: Option<bool>,
    /// What else was seen, in words.
    pub notes: Vec<String>,
}

impl Measurement {
    pub(super) fn new(tally: Tally, describe: impl FnOnce([i64; 3]) -> Mismatch) -> Self {
        Measurement {
            milliseconds: tally.milliseconds,
            mismatches: tally.mismatches,
            first_mismatch: tally.first.map(describe),
            positions: tally.positions,
            ..Measurement::default()
        }
    }

    /// Whether every index was visited.
    pub fn is_complete(&self) -> bool {
        self.checked == (0..self.size)
    }

    /// Whether nothing went wrong.
    pub fn passed(&self) -> bool {
        self.mismatches == 0
            && self.fault.is_none()
            && self.overrun_bytes.unwrap_or(0) == 0
            && self.corrected != Some(false)
    }
}

/// The count, and the first mismatch if there is one.
impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mismatches {
            0 => f.write_str("no mismatch")?,
            1 => f.write_str("1 mismatch")?,
            count => write!(f, "{} mismatches", grouped(count.into()))?,
        }
        write!(f, " in {}", grouped((self.checked.end - self.checked.start).into()))?;
        if !self.is_complete() {
            write!(f, " of {}", grouped(self.size.into()))?;
        }
        self.first_mismatch.iter().try_for_each(|first| write!(f, "; {}", first.text))
    }
}
