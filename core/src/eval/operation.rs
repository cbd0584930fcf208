//! What one call did in the layout algebra.

use std::sync::Arc;

use super::Unknown;
use crate::layout::{self, Layout, Report, Scope, Subject, Tiler, Verdict};
use crate::source::Span;

/// The steps of one call that have a law to obey, in order. There is at least one.
#[derive(Clone, Debug)]
pub(crate) struct Operation {
    pub(crate) reports: Vec<Arc<Report>>,
    /// The layout that the call gave, where the call is a single operation on a layout.
    pub(crate) result: Option<Layout>,
    /// Its operands, if it is a divide or a product.
    pub(crate) tiling: Option<Tiling>,
    /// What the call should have given, where it gives something else.
    pub(crate) replacement: Option<Replacement>,
}

#[derive(Clone, Debug)]
pub(crate) struct Tiling {
    pub(crate) source: Layout,
    pub(crate) tiler: Tiler,
    pub(crate) is_product: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Replacement {
    pub(crate) lawful: Layout,
    /// The argument whose storage the result shares, if it is a tensor.
    pub(crate) tensor: Option<Span>,
}

impl Operation {
    /// The step that best stands for the call: the first of the gravest faults, since later steps only
    /// inherit it, or else the first composition.
    pub(crate) fn principal(&self) -> &Report {
        let gravity = |report: &Report| match (&report.toolchain, &report.verdict) {
            _ if report.result().is_none() => (0, Scope::Certain),
            _ if report.is_mended() => (1, Scope::Certain),
            (_, Verdict::Refuted(wrong)) if wrong.scope <= Scope::Likely => (0, wrong.scope),
            (_, Verdict::Refuted(wrong)) => (2, wrong.scope),
            (_, Verdict::Undecided(_)) => (3, Scope::Certain),
            _ if matches!(report.subject, Subject::Composition { .. }) => (4, Scope::Certain),
            _ => (5, Scope::Certain),
        };
        let reports = self.reports.iter().map(|report| &**report);
        reports.min_by_key(|report| gravity(report)).expect("an operation has at least one report")
    }
}

impl From<layout::Error> for Unknown {
    fn from(error: layout::Error) -> Unknown {
        match error {
            // A rule reports the refusal.
            layout::Error::Refused(_) => Unknown::because(error.to_string()),
            layout::Error::Limit(reason) => Unknown::past_limit(reason),
            _ => Unknown::mistake(error.to_string()),
        }
    }
}
