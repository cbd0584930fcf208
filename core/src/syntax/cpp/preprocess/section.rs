//! A text's sections, each of which runs up to an `#include`, and what preprocessing one of them did.
//!
//! A header is included by many files, and again after each keystroke in one of them. It comes out the same
//! whenever the macros that it reads are the same. So a [`Pass`] keeps those, and the macros that it defines.

use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::macros::{Change, Reads};
use super::token::{Kind, Token};
use super::{Expander, Include, Macros, Refusal};

/// The settings of its macros under which one section is remembered.
const MAX_PASSES: usize = 8;

/// What is remembered of one text.
#[derive(Debug, Default)]
pub(crate) struct Sections(pub(super) OnceLock<Vec<Section>>);

#[derive(Debug)]
pub(super) struct Section {
    /// Indices into the tokens of the whole text.
    pub(super) tokens: Range<usize>,
    passes: Mutex<Vec<Arc<Pass>>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Branch {
    Taking,
    /// No branch of this `#if` has been taken yet.
    Waiting,
    Finished,
}

/// What one section leaves to the next, besides macros.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct State {
    branches: Vec<Branch>,
    spent: usize,
    pub(super) refusal: Option<Refusal>,
}

#[derive(Debug)]
pub(super) struct Pass {
    before: State,
    reads: Reads,
    changes: Vec<Change>,
    pub(super) after: State,
    /// The line that ends the section, if it is in force.
    pub(super) include: Option<Include>,
    /// Of the tokens that it gave.
    pub(super) hash: u64,
}

fn lines<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    tokens.chunk_by(|_, next| !next.starts_line)
}

impl Section {
    pub(super) fn all_in(tokens: &[Token]) -> Vec<Section> {
        let (mut sections, mut start, mut end) = (Vec::new(), 0, 0);
        for line in lines(tokens) {
            end += line.len();
            if end == tokens.len() || matches!(line, [hash, name, ..] if hash.is("#") && name.is("include")) {
                sections.push(Section { tokens: start..end, passes: Mutex::default() });
                start = end;
            }
        }
        sections
    }

    /// An earlier pass that started as this one would. Its macros are defined again.
    pub(super) fn repeat(&self, state: &State, macros: &mut Macros) -> Option<Arc<Pass>> {
        let passes = self.passes.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let pass = passes.into_iter().rfind(|pass| pass.before == *state && pass.reads.hold_in(macros))?;
        pass.changes.iter().for_each(|change| macros.apply(change));
        Some(pass)
    }

    pub(super) fn remember(&self, pass: Arc<Pass>) {
        let mut passes = self.passes.lock().unwrap_or_else(PoisonError::into_inner);
        if passes.len() == MAX_PASSES {
            passes.remove(0);
        }
        passes.push(pass);
    }
}

impl Pass {
    /// Preprocesses the tokens of a section.
    pub(super) fn run<'a>(
        tokens: &[Token<'a>],
        before: &State,
        macros: &mut Macros,
    ) -> (Pass, Vec<Token<'a>>) {
        let mut section = Preprocessor {
            macros,
            expander: Expander::continuing(before.spent, before.refusal.clone()),
            branches: before.branches.clone(),
            changes: Vec::new(),
            include: None,
            output: Vec::with_capacity(tokens.len()),
        };
        section.read(tokens);
        let Preprocessor { expander, branches, changes, include, output, .. } = section;
        let (mut hasher, mut bytes) = (DefaultHasher::new(), Vec::new());
        output.iter().for_each(|token| token.encode(0, &mut bytes));
        hasher.write(&bytes);
        let after = State { branches, spent: expander.spent, refusal: expander.refusal };
        let pass = Pass {
            before: before.clone(),
            reads: expander.reads,
            changes,
            after,
            include,
            hash: hasher.finish(),
        };
        (pass, output)
    }

    /// The tokens that it gave, which are not kept.
    pub(super) fn output<'a>(&self, tokens: &[Token<'a>]) -> Vec<Token<'a>> {
        Pass::run(tokens, &self.before, &mut self.reads.macros()).1
    }
}

struct Preprocessor<'a, 'm> {
    macros: &'m mut Macros,
    expander: Expander,
    branches: Vec<Branch>,
    changes: Vec<Change>,
    include: Option<Include>,
    output: Vec<Token<'a>>,
}

impl<'a> Preprocessor<'a, '_> {
    fn read(&mut self, tokens: &[Token<'a>]) {
        let mut pending = Vec::new();
        let lines: Vec<_> = lines(tokens).collect();
        for (at, &line) in lines.iter().enumerate() {
            match line {
                [hash, directive @ ..] if hash.is("#") => {
                    // A macro's arguments may run across `#pragma` and `#if` lines.
                    if directive.first().is_some_and(|name| name.is_any(&["define", "undef"])) {
                        self.flush(&mut pending);
                    }
                    self.directive(hash, directive);
                    if let Some(branch @ Branch::Waiting) = self.branches.last_mut()
                        && super::unflagged::is_read(&mut self.expander, self.macros, &pending, &lines[at..])
                    {
                        *branch = Branch::Taking;
                    }
                }
                _ if self.is_taking() => pending.extend_from_slice(line),
                _ => {}
            }
        }
        self.flush(&mut pending);
    }

    fn is_taking(&self) -> bool {
        self.branches.last().is_none_or(|&branch| branch == Branch::Taking)
    }

    fn flush(&mut self, pending: &mut Vec<Token<'a>>) {
        self.expander.expand(self.macros, pending, &mut self.output);
        pending.clear();
    }

    fn directive(&mut self, hash: &Token, line: &[Token<'a>]) {
        let [name, rest @ ..] = line else { return };
        match &*name.text {
            "if" | "ifdef" | "ifndef" => {
                let branch = if self.is_taking() { self.test(&name.text, rest) } else { Branch::Finished };
                self.branches.push(branch);
            }
            "elif" | "elifdef" | "elifndef" | "else" => {
                let next = match self.branches.pop() {
                    Some(Branch::Waiting) => self.test(&name.text, rest),
                    Some(_) => Branch::Finished,
                    None => return,
                };
                self.branches.push(next);
            }
            "endif" => drop(self.branches.pop()),
            _ if !self.is_taking() => {}
            "define" => self.change(Change::definition(rest)),
            "undef" => self.change(rest.first().map(|name| Change::removal(&name.text))),
            "include" => self.include = include(hash, rest),
            _ => {}
        }
    }

    fn change(&mut self, change: Option<Change>) {
        let Some(change) = change else { return };
        self.macros.apply(&change);
        self.expander.note_change(&change);
        self.changes.push(change);
    }

    fn test(&mut self, directive: &str, line: &[Token<'a>]) -> Branch {
        if self.expander.test(self.macros, directive, line) { Branch::Taking } else { Branch::Waiting }
    }
}

fn include(hash: &Token, line: &[Token]) -> Option<Include> {
    let (name, quoted, last) = match line {
        [name] if name.kind == Kind::Quoted => (name.text.trim_matches('"').to_owned(), true, name),
        [open, parts @ .., close] if open.is("<") => {
            (parts.iter().map(|part| &*part.text).collect(), false, close)
        }
        _ => return None,
    };
    Some(Include { name, quoted, start: hash.start, end: last.end })
}
