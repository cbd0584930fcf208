//! How sure a finding is.

/// How sure a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Depends on sizes that nothing shows.
    Hint,
    /// Has a witness inside extents that the code shows, or costs speed.
    Warning,
    /// Certain for the values in the code.
    Error,
}

impl Severity {
    /// `hint`, `warning` or `error`.
    pub fn name(self) -> &'static str {
        match self {
            Severity::Hint => "hint",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}
