//! `stridewise: ignore[code]` comments.

use crate::rules::RULES;
use crate::source::{Source, Span};

#[derive(Default)]
pub(super) struct Suppressions {
    /// A line with a rule's code, or with `None` for every rule.
    lines: Vec<(u32, Option<&'static str>)>,
    /// Comments that name no rule.
    pub(super) mistakes: Vec<(Span, String)>,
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
            let first = found.lines.len();
            match rest.trim_start().strip_prefix('[').map(|list| list.split_once(']')) {
                None => found.lines.push((line, None)),
                Some(None) => found.mistake("this `ignore[` has no closing `]`".into(), comment),
                Some(Some((list, _))) => {
                    for code in list.split(',').map(str::trim).filter(|code| !code.is_empty()) {
                        found.add(line, code, comment);
                    }
                }
            }
            let rules: Vec<_> = found.lines[first..].iter().map(|&(_, rule)| rule).collect();
            let continues =
                |&line: &u32| source.line_bytes(line).is_some_and(|it| source.text()[it].ends_with('\\'));
            for line in (line..).take_while(continues) {
                found.lines.extend(rules.iter().map(|&rule| (line + 1, rule)));
            }
        }
        found
    }

    fn add(&mut self, line: u32, code: &str, comment: Span) {
        match RULES.iter().min_by_key(|rule| strsim::damerau_levenshtein(rule.code, code)) {
            Some(rule) if rule.code == code => self.lines.push((line, Some(rule.code))),
            Some(rule) => {
                self.mistake(format!("there is no rule `{code}`; the nearest is `{}`", rule.code), comment)
            }
            None => {}
        }
    }

    fn mistake(&mut self, message: String, comment: Span) {
        self.mistakes.push((comment, message));
    }

    pub(super) fn covers(&self, line: u32, code: &str) -> bool {
        self.lines.iter().any(|&(own, rule)| own == line && rule.is_none_or(|rule| rule == code))
    }
}
