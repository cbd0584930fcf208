//! What the code around a binding says about it: where its value came from, and what its author
//! calls its modes.

use super::Fact;
use crate::eval::{Bound, Obligation};
use crate::layout::{Dialect, Layout, Spell};
use crate::source::{Source, Span};

/// A hover has room for this many steps.
const MAX_STEPS: usize = 5;

pub(super) struct Provenance<'a> {
    pub(super) source: &'a Source,
    pub(super) comments: &'a [Span],
    pub(super) bounds: &'a [Bound],
    pub(super) dialect: Dialect,
    /// Where a span of one of those is in `source`, if it is.
    pub(super) now: &'a dyn Fn(Span) -> Option<Span>,
}

fn layout_of(bound: &Bound) -> Option<&Layout> {
    bound.value.as_ref().ok().and_then(Obligation::layout)
}

impl Provenance<'_> {
    pub(super) fn facts(&self, bound: &Bound) -> Vec<Fact> {
        let facts = [("modes", self.named_modes(bound)), ("derived from", self.derivation(bound))];
        facts.into_iter().filter_map(|(name, text)| Some(Fact { name, text: text? })).collect()
    }

    fn line(&self, offset: u32) -> u32 {
        self.source.position(offset as usize).line
    }

    /// The named layouts that went into it, the nearest first.
    fn derivation(&self, bound: &Bound) -> Option<String> {
        let (mut steps, mut next) = (bound.sources.clone(), 0);
        while let Some(&at) = steps.get(next).filter(|_| steps.len() < MAX_STEPS) {
            let unlisted: Vec<usize> =
                self.bounds[at].sources.iter().copied().filter(|at| !steps.contains(at)).collect();
            steps.extend(unlisted);
            next += 1;
        }
        let lines = steps.iter().take(MAX_STEPS).filter_map(|&at| {
            let step = &self.bounds[at];
            let layout = layout_of(step)?.display(self.dialect);
            Some(format!("{} = {layout}  (line {})", step.name, self.line((self.now)(step.span)?.start)))
        });
        Some(lines.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
    }

    /// Pairs the modes with the names in a comment such as `(MMA, MMA_M, MMA_K)` that ends the
    /// statement or stands just above it.
    fn named_modes(&self, bound: &Bound) -> Option<String> {
        let (layout, statement) = (layout_of(bound)?, (self.now)(bound.statement)?);
        let from = self.comments.partition_point(|comment| comment.start < statement.start);
        let last_line = self.line(statement.end);
        let beside = self.comments[from..].iter().take_while(|comment| self.line(comment.start) <= last_line);
        let above = from.checked_sub(1).map(|at| &self.comments[at]).filter(|comment| {
            let line = self.line(comment.start);
            let start = self.source.line_bytes(line).map_or(0, |bytes| bytes.start);
            line + 1 == self.line(statement.start)
                && self.source.text()[start..comment.start as usize].trim().is_empty()
        });
        let mut names = beside.chain(above).filter_map(|comment| mode_names(self.source.snippet(*comment)));
        let names = names.find(|names| names.len() == layout.rank())?;
        let modes = names.iter().enumerate().map(|(at, name)| {
            Some(format!("{name} = {}", layout.get(&[at]).ok()?.plain().display(self.dialect)))
        });
        Some(modes.collect::<Option<Vec<_>>>()?.join("\n"))
    }
}

/// The items of the last bracketed list in a comment: in `(M,K) -> (M,K,PIPE)` that is the result.
fn mode_names(comment: &str) -> Option<Vec<&str>> {
    let (mut depth, mut start, mut names, mut complete) = (0usize, 0, Vec::new(), None);
    for (at, character) in comment.char_indices() {
        match (character, depth) {
            ('(', 0) => (start, names) = (at + 1, Vec::new()),
            (',' | ')', 1) => {
                names.push(comment[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
        depth = depth.saturating_add_signed(isize::from(character == '(') - isize::from(character == ')'));
        if character == ')' && depth == 0 && !names.is_empty() {
            complete = Some(std::mem::take(&mut names));
        }
    }
    // A list of words with spaces is prose, and one of numbers is a value.
    let is_name = |name: &&str| !name.is_empty() && (name.starts_with('(') || !name.contains(' '));
    complete.filter(|names| {
        names.len() > 1
            && names.iter().all(is_name)
            && names.iter().any(|name| name.contains(char::is_alphabetic))
    })
}
