//! What an analysis found.

use std::path::PathBuf;

use super::{Diagnostic, Fix, Kernel, Subject};
use crate::source::{Position, Source};

/// Everything known about one text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Analysis {
    /// The analysed text.
    pub source: Source,
    /// Findings in order of position, hints included, with levels and suppressions applied.
    pub diagnostics: Vec<Diagnostic>,
    /// Names bound to a layout or a tensor, in order of position, once for each distinct value.
    pub bindings: Vec<Binding>,
    /// For a worksheet, one for each bare expression and each malformed line, in order.
    pub answers: Vec<Answer>,
    /// Every operation that was judged, whether it is fine or not, in order of position.
    pub subjects: Vec<Subject>,
    /// The kernels that it defines, in order of position.
    pub kernels: Vec<Kernel>,
    /// How much was determined and checked.
    pub coverage: Coverage,
    /// The other files that were read or looked for. A change to one outdates the analysis.
    pub dependencies: Vec<PathBuf>,
    /// Why the analysis stopped short, if it met one of the limits. What it did find still holds.
    pub incomplete: Option<String>,
    /// Where and why some of its host code was not followed to the end. Launches after that place are not seen.
    pub given_up: Option<String>,
    /// Whether it is a Python file that leads to no kernel library. None of it was then evaluated.
    pub is_unrelated: bool,
    /// The names that every configuration states, to no effect on this text.
    pub idle_assumptions: Vec<String>,
    /// The functions of which some launches, instantiations or calls went unchecked to save time, sorted.
    pub left_out: Vec<String>,
    /// How many such calls the text itself leads to.
    pub calls_left_out: usize,
    /// How many of the other files that call into the text were not run, to save time.
    pub callers_left_out: usize,
    /// Whether some of it was found in an earlier text: see [`Options::may_be_provisional`](super::Options::may_be_provisional).
    pub is_provisional: bool,
    /// Where each layout is bound, and whether it is determined.
    pub(super) layouts: Vec<(u32, bool)>,
}

/// A range of bytes in a text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Location {
    /// The text.
    pub source: Source,
    /// The bytes.
    pub bytes: std::ops::Range<usize>,
}

impl Location {
    /// Where it starts.
    pub fn start(&self) -> Position {
        self.source.position(self.bytes.start)
    }

    /// The position just after it.
    pub fn end(&self) -> Position {
        self.source.position(self.bytes.end)
    }

    /// The text in it.
    pub fn text(&self) -> &str {
        self.source.text().get(self.bytes.clone()).unwrap_or("")
    }
}

/// One value that a name takes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Binding {
    /// The name, such as `gA` or `self.layout`.
    pub name: String,
    /// Where it is bound.
    pub location: Location,
    /// Whether it is a function's parameter. Those are there for hovers, and not counted in [`Coverage`].
    pub is_parameter: bool,
    /// The names of the kernel instances in which, or on the way to which, it has this value.
    pub instances: Vec<String>,
    /// The other places where the name is read with this value.
    pub uses: Vec<Location>,
    /// The layout as the user's toolchain prints it, or why it is not determined.
    pub layout: Result<String, Undetermined>,
    /// A few characters for an inlay hint: usually the layout, for a Fortran array its bytes.
    pub hint: String,
    /// What else is known, for a hover.
    pub facts: Vec<Fact>,
    /// The value, to draw or run.
    pub subject: Option<Subject>,
}

/// Why a layout is not known.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Undetermined {
    /// The first cause.
    pub reason: String,
    /// The inputs whose values are missing.
    pub missing: Vec<String>,
    /// What is known all the same, such as the shape.
    pub partial: Option<String>,
    /// Writes a comment in which to state the missing inputs.
    pub fix: Option<Fix>,
}

/// One line of a hover, such as `bytes: 16*n*m`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fact {
    /// What it is about.
    pub name: &'static str,
    /// Plain text, possibly of several lines.
    pub text: String,
}

/// The outcome of a worksheet's bare expression. Its diagnostics are those that start on its lines.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// The expression.
    pub location: Location,
    /// Its value as text, if it has one.
    pub value: Option<String>,
    /// Why its value is not known, if that is so.
    pub unknown: Option<String>,
    /// The value, to draw or run.
    pub subject: Option<Subject>,
}

/// How much of a text was followed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coverage {
    /// The places that bind a layout or a tensor whose value is known. Run-time entries count as known.
    pub determined: usize,
    /// All places that bind a layout or a tensor.
    pub met: usize,
    /// The kernels that were checked.
    pub checked: usize,
    /// All kernels.
    pub kernels: usize,
    /// The instances of those that were checked.
    pub instances: usize,
    /// The places where a kernel touches global or shared memory, and some instance knows the address.
    pub decided: usize,
    /// All places where a kernel that could be evaluated touches global or shared memory.
    pub accesses: usize,
}

impl std::iter::Sum for Coverage {
    fn sum<I: Iterator<Item = Coverage>>(parts: I) -> Coverage {
        parts.fold(Coverage::default(), |sum, part| Coverage {
            determined: sum.determined + part.determined,
            met: sum.met + part.met,
            checked: sum.checked + part.checked,
            kernels: sum.kernels + part.kernels,
            instances: sum.instances + part.instances,
            decided: sum.decided + part.decided,
            accesses: sum.accesses + part.accesses,
        })
    }
}
