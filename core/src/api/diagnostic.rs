//! Findings, and the rules that make them.

use super::kernel::ANY_LAUNCH;
use super::{InstanceId, Location, Subject};
use crate::rules::{RULES, Rule, Severity};

/// One finding.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The rule's stable code, such as `index-overflow`.
    pub code: &'static str,
    /// How sure it is.
    pub severity: Severity,
    /// Where it is. Always in the analysed text.
    pub location: Location,
    /// Where the fault itself is, if `location` only marks the call that leads to it in another file. It is
    /// the first of `related` too.
    pub happens_at: Option<Location>,
    /// The function or class that the fault is in, such as `Attention.kernel`. Empty at the top level.
    pub definition: String,
    /// The names of the kernel instances that have it. Empty for a fault in host code.
    pub instances: Vec<String>,
    /// The way to it, unless it is at the top level of the text. See [`Options::only`](super::Options::only).
    pub origin: Option<InstanceId>,
    /// One line that stands alone.
    pub message: String,
    /// A few words to put under the marked text. May be empty.
    pub label: String,
    /// Further sentences: the cause, the consequence, what to do.
    pub notes: Vec<String>,
    /// Other places that take part.
    pub related: Vec<Related>,
    /// The counterexample. Its fields depend on the rule.
    pub witness: Option<serde_json::Value>,
    /// Changes that clear it, the best first.
    pub fixes: Vec<Fix>,
    /// What can be drawn or run to show it.
    pub subject: Option<Subject>,
}

/// A place that helps to understand a finding.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Related {
    /// The place, which may be in another file.
    pub location: Location,
    /// What happens there.
    pub message: String,
}

/// A change to the analysed text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fix {
    /// What it does, as a command.
    pub title: String,
    /// Replacements that do not overlap.
    pub edits: Vec<Edit>,
    /// Whether it keeps what the author meant, so that it may be applied without a look.
    pub is_safe: bool,
}

/// One replacement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// The bytes to replace; empty for an insertion.
    pub bytes: std::ops::Range<usize>,
    /// The new text. Its line ends are those of the file.
    pub text: String,
}

impl Diagnostic {
    /// A sentence that names its first few [`instances`](Self::instances), if it has any that a launch gives.
    pub fn instances_in_words(&self) -> Option<String> {
        let named: Vec<&str> =
            self.instances.iter().map(String::as_str).filter(|name| *name != ANY_LAUNCH).collect();
        Some(match named[..] {
            [] => return None,
            [only] => format!("in the instance `{only}`"),
            [first, second] => format!("in the instances `{first}` and `{second}`"),
            [first, ..] => format!("in the instance `{first}` and {} others", named.len() - 1),
        })
    }
}

impl Fix {
    /// `text` with the edits made. An edit that does not fit the text is left out.
    pub fn apply(&self, text: &str) -> String {
        let mut edits: Vec<&Edit> = self.edits.iter().collect();
        edits.sort_by_key(|edit| (edit.bytes.start, edit.bytes.end));
        let (mut result, mut done) = (String::new(), 0);
        for edit in edits {
            if let (Some(kept), Some(_)) = (text.get(done..edit.bytes.start), text.get(edit.bytes.clone())) {
                result.extend([kept, &edit.text]);
                done = edit.bytes.end;
            }
        }
        result + &text[done..]
    }
}

/// A rule's entry in the manual.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RuleInfo {
    /// Its stable code.
    pub code: &'static str,
    /// What it finds, in one line.
    pub summary: &'static str,
    /// Markdown: the harm, a bad and a good example, the fix.
    pub explanation: &'static str,
}

/// Every rule.
pub fn rules() -> Vec<RuleInfo> {
    let entry =
        |rule: &&Rule| RuleInfo { code: rule.code, summary: rule.summary, explanation: rule.explanation };
    RULES.iter().map(entry).collect()
}

/// The rule with this code.
pub fn rule(code: &str) -> Option<RuleInfo> {
    rules().into_iter().find(|rule| rule.code == code)
}
