//! `stridewise: assume` comments and named configurations: reading them, reporting those that have no
//! effect, and writing one for a layout that lacks inputs.

use std::sync::Arc;

use super::files::Texts;
use super::{Analysis, Configuration, Edit, Fix, Location, Related};
use crate::eval::{Files, Obligation, Record, Stated, Trace, words};
use crate::ir::{Function, Module, Name, Stmt, StmtKind};
use crate::library::worksheet::nearest;
use crate::source::{FileId, Language, Source, Span};
use crate::syntax::worksheet::assumptions;

/// Far more than any kernel has inputs.
const MAX_ASSUMPTIONS: usize = 256;

pub(super) struct Assumptions<'a> {
    file: FileId,
    configuration: Option<&'a Configuration>,
    pub(super) stated: Vec<Stated>,
    mistakes: Vec<(Span, String)>,
}

impl<'a> Assumptions<'a> {
    /// The comments of `file`, and then the configuration, which so has the last word.
    pub(super) fn read(
        texts: &mut Texts,
        file: FileId,
        module: &Module,
        configuration: Option<&'a Configuration>,
    ) -> Self {
        let mut read = Assumptions { file, configuration, stated: Vec::new(), mistakes: Vec::new() };
        let source = texts.source(file).clone();
        for &comment in &module.comments {
            let Some((_, directive)) = source.snippet(comment).split_once("stridewise:") else { continue };
            let Some(list) = directive.trim_start().strip_prefix("assume") else { continue };
            let start = comment.end as usize - list.len();
            let length = list.strip_suffix("*/").unwrap_or(list).len();
            read.add(
                &source,
                Span::new(file, start..start + length),
                enclosing(&module.body, comment, &source),
            );
        }
        if let Some(configuration) = configuration {
            let (own, source) = texts.add_unsaved(configuration.assume.join("\n"));
            let mut start = 0;
            for list in &configuration.assume {
                read.add(&source, Span::new(own, start..start + list.len()), None);
                start += list.len() + 1;
            }
        }
        read
    }

    fn add(&mut self, source: &Source, list: Span, function: Option<&Arc<Function>>) {
        let (found, mistake) = assumptions(source.text(), list);
        self.mistakes.extend(mistake);
        for assumption in found {
            if self.stated.len() == MAX_ASSUMPTIONS {
                return self
                    .mistakes
                    .push((list, format!("there are more than {MAX_ASSUMPTIONS} assumptions, the limit")));
            }
            let has_it = |function: &&Arc<Function>| {
                function
                    .parameters
                    .iter()
                    .chain(&function.generics)
                    .any(|own| own.name.eq_ignore_ascii_case(&assumption.name))
            };
            let function = function
                .filter(has_it)
                .map(|own| own.generics.first().map_or(own.span, |first| first.span.to(own.span)));
            let (name, span, value) = (assumption.name, assumption.span, assumption.value);
            self.stated.push(Stated { name, span, value, function, is_used: false, mistake: None });
        }
    }

    /// Adds a record for each assumption that could not be read or had no effect. The configuration's share
    /// one record at the top of the file, whose related places are returned.
    pub(super) fn report(mut self, trace: &mut Trace, texts: &Texts, module: &Module) -> Vec<Related> {
        let missing = trace
            .bindings
            .iter()
            .filter_map(|bound| bound.value.as_ref().err())
            .flat_map(|unknown| unknown.missing());
        let missing: Vec<&str> = missing.map(|name| &**name).collect();
        // A configuration may cover files that have no use for it.
        let is_configuration_meant =
            !missing.is_empty() || trace.stated.iter().any(|own| own.is_used && own.span.file != self.file);
        for (at, stated) in trace.stated.iter().enumerate() {
            let word = stated.name.rsplit('.').next().unwrap_or("");
            let snippet = |span: Span| texts.source(span.file).snippet(span);
            let is_helper = trace.stated[at + 1..]
                .iter()
                .any(|later| words(snippet(later.value.span)).any(|(_, own)| own == word));
            let is_comment = stated.span.file == self.file;
            if let Some((span, why)) = stated.mistake.as_ref().filter(|_| is_comment || stated.is_used) {
                self.mistakes.push((*span, format!("`{}` is given no value: {why}", stated.name)));
            } else if stated.is_used || is_helper || trace.incomplete.is_some() {
            } else if !self.is_in_code(word, texts, module) && (is_comment || is_configuration_meant) {
                let known = missing.iter().copied().chain(
                    words(texts.source(self.file).text()).map(|(_, own)| own).filter(|own| *own != word),
                );
                let hint = nearest(&stated.name, known)
                    .map_or(String::new(), |name| format!("; did you mean `{name}`?"));
                self.mistakes
                    .push((stated.span, format!("`{}` names nothing in the code{hint}", stated.name)));
            } else if is_comment && self.configuration.is_none() {
                let why = "wherever the analysis meets that name, the code gives it a value";
                self.mistakes.push((stated.span, format!("stating `{}` has no effect: {why}", stated.name)));
            }
        }
        let (own, configured): (Vec<_>, Vec<_>) =
            self.mistakes.into_iter().partition(|(span, _)| span.file == self.file);
        let top = texts.location(Span::new(self.file, 0..0));
        let related = self.configuration.map_or(Vec::new(), |it| where_written(it, &configured, &top));
        let configured = self.configuration.filter(|_| !configured.is_empty()).map(|configuration| {
            let messages: Vec<String> = configured.into_iter().map(|(_, message)| message).collect();
            (
                Span::new(self.file, 0..0),
                format!("in the configuration `{}`: {}", configuration.name, messages.join("; ")),
            )
        });
        let records = own.into_iter().chain(configured);
        trace.records.extend(
            records.map(|(span, message)| Record::unconditional(Obligation::Directive(message.into()), span)),
        );
        related
    }

    /// Whether `word` stands in the file outside its comments, or in a file that it imports.
    fn is_in_code(&self, word: &str, texts: &Texts, module: &Module) -> bool {
        let is_comment = |at: usize| module.comments.iter().any(|comment| comment.bytes().contains(&at));
        texts.files().any(|(file, source)| {
            let same = |own: &str| {
                own == word || (source.language() == Language::Fortran && own.eq_ignore_ascii_case(word))
            };
            words(source.text()).any(|(at, own)| same(own) && !(file == self.file && is_comment(at)))
        })
    }
}

/// The place of each of a configuration's `mistakes`, if any was written in a file. The others get `top`.
fn where_written(configuration: &Configuration, mistakes: &[(Span, String)], top: &Location) -> Vec<Related> {
    if mistakes.iter().all(|(span, _)| configuration.place_of(span.bytes()).is_none()) {
        return Vec::new();
    }
    let related = |(span, why): &(Span, String)| Related {
        location: configuration.place_of(span.bytes()).unwrap_or_else(|| top.clone()),
        message: format!("in the configuration `{}`: {why}", configuration.name),
    };
    mistakes.iter().map(related).collect()
}

/// The function that `comment` is in, or stands just above.
fn enclosing<'m>(body: &'m [Stmt], comment: Span, source: &Source) -> Option<&'m Arc<Function>> {
    let is_just_above = |span: Span| {
        let between = source.text().get(comment.end as usize..span.start as usize);
        let is_preamble = |line: &str| {
            ["#", "//", "!", "@", "template"].iter().any(|start| line.trim_start().starts_with(start))
        };
        between.is_some_and(|between| {
            let lines: Vec<&str> = between.split('\n').skip(1).collect();
            lines.split_last().is_some_and(|(_, whole)| whole.iter().all(|line| is_preamble(line)))
        })
    };
    body.iter().find_map(|stmt| match &stmt.kind {
        StmtKind::Function(function) if function.span.contains(comment) || is_just_above(function.span) => {
            enclosing(&function.body, comment, source).or(Some(function))
        }
        StmtKind::Class(class) if class.span.contains(comment) => enclosing(&class.body, comment, source),
        StmtKind::Block(inner) => enclosing(inner, comment, source),
        _ => None,
    })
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

/// One analysis from those of several configurations. A finding says which configurations have it,
/// unless all do.
pub(super) fn merged(mut analyses: Vec<(&str, Analysis)>) -> Option<Analysis> {
    let place = |found: &super::Diagnostic| (found.location.bytes.start, found.code);
    let places: Vec<(&str, Vec<_>)> =
        analyses.iter().map(|(name, own)| (*name, own.diagnostics.iter().map(place).collect())).collect();
    for (name, analysis) in &mut analyses {
        for found in &mut analysis.diagnostics {
            let names: Vec<&str> =
                places.iter().filter(|(_, own)| own.contains(&place(found))).map(|(name, _)| *name).collect();
            if names.len() < places.len() {
                found.notes.push(format!("with the configuration `{}`", names.join("`, `")));
            }
        }
        for binding in &mut analysis.bindings {
            binding.facts.push(super::Fact { name: "configuration", text: name.to_string() });
        }
    }
    let mut all = analyses.into_iter().map(|(_, analysis)| analysis).reduce(|mut all, other| {
        all.diagnostics.extend(other.diagnostics);
        all.bindings.extend(other.bindings);
        all.subjects.extend(other.subjects);
        all.dependencies.extend(other.dependencies);
        all.left_out.extend(other.left_out);
        all.incomplete = all.incomplete.or(other.incomplete);
        all
    })?;
    all.diagnostics.sort_by_key(|found| (place(found), std::cmp::Reverse(found.severity)));
    all.diagnostics.dedup_by(|later, earlier| {
        place(later) == place(earlier)
            && (later.code != "invalid-directive" || later.message == earlier.message)
    });
    let subject_place = |subject: &super::Subject| {
        (subject.location.bytes.start, subject.location.bytes.end, subject.record.obligation.subject_kind())
    };
    all.subjects.sort_by_key(|subject| (subject_place(subject), subject.code.is_none()));
    all.subjects.dedup_by_key(|subject| subject_place(subject));
    all.dependencies.sort();
    all.dependencies.dedup();
    all.left_out.sort();
    all.left_out.dedup();
    super::report::put_in_order(&mut all.bindings);
    all.coverage = super::report::coverage(&all.bindings);
    Some(all)
}
