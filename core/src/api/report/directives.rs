//! Findings on `stridewise:` comments and on configurations, which are no part of any job.

use super::Reporter;
use super::stated::where_written;
use crate::api::suppression::Suppressions;
use crate::api::{Diagnostic, Level, Severity};
use crate::rules::{INVALID_DIRECTIVE, UNUSED_SUPPRESSION};
use crate::source::{Language, Span};

impl Reporter<'_> {
    /// `suppressions` are the text's own, once they have hidden the other findings.
    pub(super) fn directives(&self, mut suppressions: Suppressions, is_incomplete: bool) -> Vec<Diagnostic> {
        let mut found = self.mistakes(&suppressions, is_incomplete);
        found.retain(|own| !suppressions.hide(own.location.start().line, own.code));
        if !is_incomplete && self.has_every_finding() {
            found.extend(self.unused(&suppressions));
        }
        found.retain(|own| !self.is_off(own.code));
        found
    }

    /// Those of the configuration share a finding at the top of the text.
    fn mistakes(&self, suppressions: &Suppressions, is_incomplete: bool) -> Vec<Diagnostic> {
        let [own, configured] = self.stated_mistakes(is_incomplete);
        let in_comments = own.into_iter().chain(suppressions.mistakes.iter().cloned());
        let mut all: Vec<_> =
            in_comments.map(|(span, why)| self.warning(INVALID_DIRECTIVE, span, why)).collect();
        if let Some(configuration) = self.configuration.filter(|_| !configured.is_empty()) {
            let messages: Vec<&str> = configured.iter().map(|(_, message)| &**message).collect();
            let message = format!("in the configuration `{}`: {}", configuration.name, messages.join("; "));
            let top = self.warning(INVALID_DIRECTIVE, Span::new(self.own.file, 0..0), message);
            all.push(Diagnostic { related: where_written(configuration, &configured, &top.location), ..top });
        }
        all
    }

    /// Whether all that can lead to a finding in the text was run.
    fn has_every_finding(&self) -> bool {
        let has_all_callers = self.options.only.is_none() || self.source.language() == Language::Worksheet;
        self.own.is_related
            && has_all_callers
            && self.options.instance.is_none()
            && self.visits.iter().all(|visit| visit.job.limit.is_none() && visit.job.left_out.is_empty())
    }

    fn unused(&self, suppressions: &Suppressions) -> Vec<Diagnostic> {
        let all: Vec<_> = suppressions.unused().collect();
        let mut found = Vec::new();
        for same in all.chunk_by(|a, b| a.comment == b.comment) {
            let codes: Vec<&str> = same.iter().filter_map(|own| own.code).collect();
            let looked_for: Vec<&str> = codes.iter().copied().filter(|code| !self.is_off(code)).collect();
            let message =
                if codes.is_empty() && self.options.levels.values().all(|level| *level != Level::Off) {
                    "this comment hides nothing".to_owned()
                } else if !looked_for.is_empty() && !codes.contains(&UNUSED_SUPPRESSION) {
                    format!("this comment hides no `{}`", looked_for.join("` and no `"))
                } else {
                    continue;
                };
            found.push(self.warning(UNUSED_SUPPRESSION, same[0].comment, message));
        }
        found
    }

    fn is_off(&self, code: &str) -> bool {
        self.options.levels.get(code) == Some(&Level::Off)
    }

    fn warning(&self, code: &'static str, span: Span, message: String) -> Diagnostic {
        Diagnostic {
            code,
            severity: self.severity(code, Severity::Warning),
            location: self.location(span),
            happens_at: None,
            definition: self.own.texts[&self.own.file].pieces.definition_at(span.start),
            instances: Vec::new(),
            origin: None,
            message,
            label: String::new(),
            notes: Vec::new(),
            related: Vec::new(),
            witness: None,
            fixes: Vec::new(),
            subject: None,
        }
    }
}
