//! Help while typing: completions and signatures.

use std::ops::Range;

use super::{TokenKind, Worksheet};
use crate::library::worksheet::{Entry, catalogue};
use crate::syntax::worksheet::lexer::{Kind, Token};
use crate::syntax::worksheet::names::Role;
use crate::view::{AddressSpace, ElementType};

/// Something that could be typed at a place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completion {
    /// The text to insert.
    pub label: String,
    /// What it is.
    pub kind: TokenKind,
    /// A function's signature, or a name's definition. May be empty.
    pub detail: String,
    /// What it does, in Markdown. May be empty.
    pub documentation: String,
    /// The part of a name that it replaces.
    pub replaces: Range<usize>,
}

/// How a function is called.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    /// Such as `composition(a, b)`.
    pub label: String,
    /// Where each parameter is in the label.
    pub parameters: Vec<Range<usize>>,
    /// The parameter being typed.
    pub active: Option<usize>,
    /// What the function does, in Markdown.
    pub documentation: String,
}

impl Signature {
    fn of(entry: Entry) -> Signature {
        let mut start = entry.name.len() + 1;
        let parameters = entry.parameters().map(|parameter| {
            let range = start..start + parameter.len();
            start = range.end + ", ".len();
            range
        });
        let (label, documentation) = (entry.signature.into(), entry.summary.into());
        Signature { label, parameters: parameters.collect(), active: None, documentation }
    }

    fn parameter_names(&self) -> impl Iterator<Item = &str> {
        self.parameters.iter().filter_map(|range| self.label.get(range.clone())?.split('=').next())
    }
}

impl Worksheet {
    /// The signature of every function of the library.
    pub fn functions() -> Vec<Signature> {
        catalogue().map(Signature::of).collect()
    }

    /// Everything that may be typed at `offset`, the worksheet's own names first. Filtering by what has
    /// been typed is left to the editor.
    pub fn completions(&self, offset: usize) -> Vec<Completion> {
        let touched = self.tokens.iter().rfind(|token| (token.span.start as usize) < offset);
        let replaces = match touched.filter(|token| offset <= token.span.end as usize) {
            Some(token) if token.kind == Kind::Name => token.span.bytes(),
            Some(token) if !matches!(token.kind, Kind::Symbol(_) | Kind::Newline) => return Vec::new(),
            _ => offset..offset,
        };
        let offer = |label: &str, kind, detail: &str, documentation: &str| Completion {
            label: label.into(),
            kind,
            detail: detail.into(),
            documentation: documentation.into(),
            replaces: replaces.clone(),
        };
        let earlier =
            self.names.definitions.iter().rev().filter(|own| (own.statement.end as usize) < replaces.start);
        let mut offers: Vec<Completion> = earlier
            .map(|own| {
                offer(
                    self.source.snippet(own.name),
                    TokenKind::Variable,
                    self.source.snippet(own.statement),
                    "",
                )
            })
            .collect();
        if let Some(signature) = self.signature(offset) {
            let names = signature.parameter_names();
            offers.extend(
                names.map(|name| offer(&format!("{name}="), TokenKind::Parameter, &signature.label, "")),
            );
        }
        offers.extend(
            catalogue().map(|entry| offer(entry.name, TokenKind::Function, entry.signature, entry.summary)),
        );
        offers.extend(ElementType::short_names().map(|name| offer(name, TokenKind::Type, "", "")));
        let words = ["dyn", "assert", "assume"].into_iter().chain(AddressSpace::ALL.map(AddressSpace::name));
        offers.extend(words.map(|word| offer(word, TokenKind::Keyword, "", "")));
        let mut seen = rustc_hash::FxHashSet::default();
        offers.retain(|offer| seen.insert(offer.label.clone()));
        offers
    }

    /// The innermost call of a library function whose brackets are around `offset`.
    pub fn signature(&self, offset: usize) -> Option<Signature> {
        let is_before = |token: &Token| (token.span.start as usize) < offset;
        let statement = self.statements.iter().rfind(|tokens| tokens.first().is_some_and(is_before))?;
        let after_statement =
            self.source.text().get(statement.last()?.span.end as usize..offset).unwrap_or("");
        if after_statement.rsplit_once('\n').is_some_and(|(_, indent)| indent.is_empty()) {
            return None;
        }
        // For each open bracket: the token before it, the commas since, and where the last argument starts.
        let mut open: Vec<(Option<&Token>, usize, usize)> = Vec::new();
        for (at, token) in statement.iter().enumerate().take_while(|(_, token)| is_before(token)) {
            let previous = at.checked_sub(1).and_then(|at| statement.get(at));
            let is_swizzle = |name: &Token| matches!(self.source.snippet(name.span), "S" | "Sw" | "Swizzle");
            if token.nesting() > 0 || (token.is("<") && previous.is_some_and(is_swizzle)) {
                open.push((previous, 0, at + 1));
            } else if token.nesting() < 0
                || (token.is(">") && open.last().is_some_and(|last| last.0.is_some_and(is_swizzle)))
            {
                open.pop();
            } else if let Some((_, commas, start)) = open.last_mut().filter(|_| token.is(",")) {
                (*commas, *start) = (*commas + 1, at + 1);
            }
        }
        open.into_iter().rev().find_map(|(callee, commas, start)| {
            let signature = self.function(callee?.span.start as usize)?;
            let active = match statement.get(start..start + 2) {
                Some([name, equals]) if equals.is("=") => {
                    signature.parameter_names().position(|own| own == self.source.snippet(name.span))
                }
                _ => (commas < signature.parameters.len()).then_some(commas),
            };
            Some(Signature { active, ..signature })
        })
    }

    /// The library function whose name is at `offset`, for a hover.
    pub fn function(&self, offset: usize) -> Option<Signature> {
        let roles = &self.names.roles;
        let next = roles.get(roles.partition_point(|(span, _)| span.end as usize <= offset));
        let (span, _) = next.filter(|(span, role)| *role == Role::Free && span.bytes().contains(&offset))?;
        Entry::named(self.source.snippet(*span)).map(Signature::of)
    }
}
