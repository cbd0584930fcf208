//! The stated inputs that could not be read or had no effect, and a comment for a layout that lacks inputs.

use super::Reporter;
use crate::api::{Configuration, Edit, Fix, Location, Related};
use crate::ir::Name;
use crate::library::worksheet::nearest;
use crate::source::{Language, Source, Span};

impl Reporter<'_> {
    /// The configuration's names that were not used. That is no mistake, since it may cover other files too.
    pub(super) fn idle_assumptions(&self, is_incomplete: bool) -> Vec<String> {
        let mut idle = Vec::new();
        for (at, stated) in self.own.assumptions.all.iter().enumerate() {
            let is_used = self.visits.iter().any(|visit| visit.job.stated.iter().any(|&(own, _)| own == at));

            if stated.span.file != self.own.file && !(is_used || stated.is_helper || is_incomplete) {
                idle.push(stated.name.to_string());
            }
        }
        idle
    }

    /// What is wrong with the assumptions in comments, and with those of the configuration.
    pub(super) fn stated_mistakes(&self, is_incomplete: bool) -> [Vec<(Span, String)>; 2] {
        let assumptions = &self.own.assumptions;
        let mut mistakes = assumptions.mistakes.clone();
        let jobs = || self.visits.iter().map(|visit| visit.job);
        let was_asked = |at: usize, has_value: bool| jobs().any(|job| job.stated.contains(&(at, has_value)));
        let is_used = |at: usize| was_asked(at, true) || was_asked(at, false);
        let missing = || jobs().flat_map(|job| &job.missing).map(|name| &**name);
        // A configuration may cover files that have no use for it.
        let is_configuration_meant = missing().next().is_some()
            || assumptions
                .all
                .iter()
                .enumerate()
                .any(|(at, own)| is_used(at) && own.span.file != self.own.file);
        for (at, stated) in assumptions.all.iter().enumerate() {
            let (name, is_comment) = (&stated.name, stated.span.file == self.own.file);
            let word = name.rsplit('.').next().unwrap_or("");
            let is_same = |own: &Name| {
                **own == *word || (self.toolchain.ignores_case && own.eq_ignore_ascii_case(word))
            };
            if let Some((span, why)) =
                stated.mistake.as_ref().filter(|_| !was_asked(at, true) && (is_comment || is_used(at)))
            {
                mistakes.push((*span, format!("`{name}` is given no value: {why}")));
            } else if is_used(at) || stated.is_helper || is_incomplete {
            } else if !assumptions.names.iter().any(is_same) && (is_comment || is_configuration_meant) {
                let mut known: Vec<&str> = assumptions.names.iter().map(|own| &**own).collect();
                known.sort_unstable();
                let hint =
                    nearest(name, missing().chain(known)).map(|name| format!("; did you mean `{name}`?"));
                mistakes.push((
                    stated.span,
                    format!("`{name}` names nothing in the code{}", hint.unwrap_or_default()),
                ));
            } else if is_comment && self.configuration.is_none() {
                let why = "wherever the analysis meets that name, the code gives it a value";
                mistakes.push((stated.span, format!("stating `{name}` has no effect: {why}")));
            }
        }
        let (own, configured) = mistakes.into_iter().partition(|(span, _)| span.file == self.own.file);
        [own, configured]
    }
}

/// The place of each of a configuration's `mistakes`, if any was written in a file. The others get `top`.
pub(super) fn where_written(
    configuration: &Configuration,
    mistakes: &[(Span, String)],
    top: &Location,
) -> Vec<Related> {
    if mistakes.iter().all(|(span, _)| configuration.place_of(span.bytes()).is_none()) {
        return Vec::new();
    }
    let related = |(span, why): &(Span, String)| Related {
        location: configuration.place_of(span.bytes()).unwrap_or_else(|| top.clone()),
        message: format!("in the configuration `{}`: {why}", configuration.name),
    };
    mistakes.iter().map(related).collect()
}

/// Writes a comment for the `missing` inputs above the line on which `statement` starts.
pub(super) fn comment_fix(source: &Source, statement: Span, missing: &[Name]) -> Option<Fix> {
    if missing.is_empty() || source.language() == Language::Worksheet {
        return None;
    }
    let line = source.line_bytes(source.position(statement.start as usize).line)?;
    let text = source.text().get(line.clone())?;
    let indent = &text[..text.len() - text.trim_start().len()];
    let line_end = if source.text()[line.end..].starts_with('\r') { "\r\n" } else { "\n" };
    let list = missing.iter().map(|name| format!("{name} = ...")).collect::<Vec<_>>().join(", ");
    let text = format!("{indent}{} stridewise: assume {list}{line_end}", source.language().line_comment());
    let title = format!("State `{}` in a comment", missing.join("`, `"));
    Some(Fix { title, edits: vec![Edit { bytes: line.start..line.start, text }], is_safe: false })
}
