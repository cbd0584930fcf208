//! From the spans of a job to places in the analysed text.

use std::sync::Arc;

use super::Location;
use crate::eval::Record;
use crate::project::Text;
use crate::source::{FileId, Span};

/// A job that was reused has its spans in the text as it was when the job ran.
#[derive(Clone, Debug)]
pub(crate) struct Places {
    pub(super) file: FileId,
    pub(super) then: Option<Arc<Text>>,
    pub(super) now: Arc<Text>,
}

impl Places {
    /// `None` if it lies in another file.
    pub(super) fn find(&self, span: Span) -> Option<Location> {
        if span.file != self.file {
            return None;
        }
        let span = match &self.then {
            Some(then) if !then.source.is_same(&self.now.source) => {
                self.now.pieces.find(then.pieces.anchor(span))?
            }
            _ => span,
        };
        Some(Location { source: self.now.source.clone(), bytes: span.bytes() })
    }

    /// Where a record was made, or else the call that led to it in another file.
    pub(super) fn of(&self, record: &Record) -> Option<Location> {
        let mut spans = std::iter::once(&record.span).chain(record.calls.iter().rev());
        spans.find_map(|&span| self.find(span).filter(|place| !place.bytes.is_empty()))
    }
}
