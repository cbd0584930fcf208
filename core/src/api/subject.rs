//! A handle on one value or operation, from which pictures and GPU checks are made.

use std::sync::Arc;

use super::places::Places;
use super::{Fact, Location};
use crate::eval::Record;
use crate::layout::{Dialect, Layout};
use crate::num::Assignment;

/// A value or an operation of the analysed text. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Subject {
    pub(crate) location: Location,
    pub(crate) record: Arc<Record>,
    /// The memory accesses of its instance: a remedy for one access must suit the others.
    pub(crate) records: Arc<[Arc<Record>]>,
    /// Where those are in the text.
    pub(crate) places: Option<Places>,
    pub(crate) dialect: Dialect,
    /// The rule that found fault with it, if one did.
    pub(crate) code: Option<&'static str>,
    /// The inputs of that finding's counterexample; empty if there is none.
    pub(crate) witness: Assignment,
    pub(crate) reported: Option<Arc<Reported>>,
}

/// What a finding says.
#[derive(Debug)]
pub(crate) struct Reported {
    pub(super) message: String,
    /// Its witness, as the JSON has it.
    pub(super) numbers: Option<serde_json::Value>,
}

impl Subject {
    /// Where it is in the text.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// Its layout, if it is a layout or a tensor.
    pub fn layout(&self) -> Option<&Layout> {
        self.record.obligation.layout()
    }

    /// What is known of it, for a hover.
    pub fn facts(&self) -> Vec<Fact> {
        super::facts::of(&self.record, &self.records, self.dialect)
    }
}
