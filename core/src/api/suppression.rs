//! `stridewise: ignore[code]` comments.

use std::ops::RangeInclusive;

use crate::rules::RULES;
use crate::source::{Source, Span};

#[derive(Default)]
pub(super) struct Suppressions {
    all: Vec<Suppression>,
    /// Comments that name no rule.
    pub(super) mistakes: Vec<(Span, String)>,
}

/// One rule of one comment.
pub(super) struct Suppression {
    pub(super) comment: Span,
    /// `None` stands for every rule.
    pub(super) code: Option<&'static str>,
    lines: RangeInclusive<u32>,
    is_used: bool,
}

impl Suppressions {
    /// A comment covers its own line, or the next one if it stands alone, with the lines that `\` joins to it.
    pub(super) fn read(source: &Source, comments: &[Span]) -> Suppressions {
        let mut found = Suppressions::default();
        for &comment in comments {
            let mut directives = source.snippet(comment).split("stridewise:").skip(1);
            let Some(rest) = directives.find_map(|it| it.trim_start().strip_prefix("ignore")) else {
                continue;
            };
            let line = source.position(comment.start as usize).line;
            let before = source
                .line_bytes(line)
                .and_then(|bytes| source.text().get(bytes.start..comment.start as usize));
            let line = line + u32::from(before.is_some_and(|before| before.trim().is_empty()));
            let continues =
                |&line: &u32| source.line_bytes(line).is_some_and(|it| source.text()[it].ends_with('\\'));
            let lines = line..=line + (line..).take_while(continues).count() as u32;
            let codes = match rest.trim_start().strip_prefix('[').map(|list| list.split_once(']')) {
                None => vec![None],
                Some(None) => {
                    found.mistake("this `ignore[` has no closing `]`".into(), comment);
                    continue;
                }
                Some(Some((list, _))) => {
                    let written = list.split(',').map(str::trim).filter(|code| !code.is_empty());
                    written.filter_map(|code| found.rule(code, comment)).map(Some).collect()
                }
            };
            let suppression = |code| Suppression { comment, code, lines: lines.clone(), is_used: false };
            found.all.extend(codes.into_iter().map(suppression));
        }
        found
    }

    fn rule(&mut self, code: &str, comment: Span) -> Option<&'static str> {
        let nearest = RULES.iter().min_by_key(|rule| strsim::damerau_levenshtein(rule.code, code))?.code;
        if nearest != code {
            self.mistake(format!("there is no rule `{code}`; the nearest is `{nearest}`"), comment);
            return None;
        }
        Some(nearest)
    }

    fn mistake(&mut self, message: String, comment: Span) {
        self.mistakes.push((comment, message));
    }

    /// Whether a comment hides a finding of this rule on this line. It then counts as used.
    pub(super) fn hide(&mut self, line: u32, code: &str) -> bool {
        let mut is_hidden = false;
        for own in &mut self.all {
            if own.lines.contains(&line) && own.code.is_none_or(|own| own == code) {
                (own.is_used, is_hidden) = (true, true);
            }
        }
        is_hidden
    }

    pub(super) fn unused(&self) -> impl Iterator<Item = &Suppression> {
        self.all.iter().filter(|own| !own.is_used)
    }
}
