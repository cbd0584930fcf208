//! The C preprocessor, as nvcc runs it on device code. It yields tokens rather than text, so that each
//! keeps its place in the user's file.

mod condition;
mod macros;
mod token;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::LazyLock;

pub(crate) use macros::{Expander, Macros};
pub(super) use token::{Kind, Token, closing};

/// An `#include` line that is in force.
#[derive(Debug)]
pub(crate) struct Include {
    pub name: String,
    /// Written `"name"` and not `<name>`.
    pub quoted: bool,
    pub start: usize,
    pub end: usize,
}

/// Called at each `#include`, to add the macros of that file.
pub(crate) type Includer<'i> = dyn FnMut(&Include, &mut Macros) + 'i;

/// Where a text goes past a limit, and which.
pub(crate) type Refusal = (Range<usize>, String);

pub(crate) struct Preprocessed<'a> {
    pub tokens: Vec<Token<'a>>,
    pub includes: Vec<Include>,
    pub comments: Vec<Range<usize>>,
    pub refusal: Option<Refusal>,
}

impl Preprocessed<'_> {
    /// Equal for two runs over one text only if they lower to the same module.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.tokens.iter().for_each(|token| (&token.text, token.start).hash(&mut hasher));
        self.includes.iter().for_each(|include| include.start.hash(&mut hasher));
        hasher.finish()
    }
}

/// The macros in force at the top of a file, for a compute capability, which is 90 unless given.
pub(crate) fn predefined(capability: Option<u32>) -> Macros {
    static COMMON: LazyLock<Macros> = LazyLock::new(|| {
        let mut macros = Macros::default();
        preprocess(include_str!("predefined.h"), &mut macros, &mut |_, _| {});
        macros
    });
    let mut macros = COMMON.clone();
    macros.define_text(&format!("__CUDA_ARCH__ {}0", capability.unwrap_or(90)));
    macros
}

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taking,
    /// No branch of this `#if` has been taken yet.
    Waiting,
    Finished,
}

/// Leaves in `macros` those in force at the end of the file.
pub(crate) fn preprocess<'a>(
    text: &'a str,
    macros: &mut Macros,
    includer: &mut Includer,
) -> Preprocessed<'a> {
    let mut comments = Vec::new();
    let all = token::tokenize_with_comments(text, &mut comments);
    let result =
        Preprocessed { tokens: Vec::with_capacity(all.len()), includes: Vec::new(), comments, refusal: None };
    let mut file = Preprocessor { macros, includer, expander: Expander::new(), branches: Vec::new(), result };
    let mut pending = Vec::new();
    for line in all.chunk_by(|_, next| !next.starts_line) {
        match line {
            [hash, directive @ ..] if hash.is("#") => {
                // A macro's arguments may run across `#pragma` and `#if` lines.
                if directive.first().is_some_and(|name| name.is_any(&["define", "undef", "include"])) {
                    file.flush(&mut pending);
                }
                file.directive(hash, directive);
            }
            _ if file.is_taking() => pending.extend_from_slice(line),
            _ => {}
        }
    }
    file.flush(&mut pending);
    Preprocessed { refusal: file.expander.refusal, ..file.result }
}

struct Preprocessor<'a, 'm, 'i> {
    macros: &'m mut Macros,
    includer: &'m mut Includer<'i>,
    expander: Expander,
    branches: Vec<Branch>,
    result: Preprocessed<'a>,
}

impl<'a> Preprocessor<'a, '_, '_> {
    fn is_taking(&self) -> bool {
        self.branches.last().is_none_or(|&branch| branch == Branch::Taking)
    }

    fn flush(&mut self, pending: &mut Vec<Token<'a>>) {
        self.expander.expand(self.macros, pending, &mut self.result.tokens);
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
            "define" => self.macros.define(rest),
            "undef" => rest.iter().take(1).for_each(|name| self.macros.undefine(&name.text)),
            "include" => self.include(hash, rest),
            _ => {}
        }
    }

    fn test(&mut self, directive: &str, line: &[Token<'a>]) -> Branch {
        if self.expander.test(self.macros, directive, line) { Branch::Taking } else { Branch::Waiting }
    }

    fn include(&mut self, hash: &Token, line: &[Token<'a>]) {
        let (name, quoted, last) = match line {
            [name] if name.kind == Kind::Quoted => (name.text.trim_matches('"').to_owned(), true, name),
            [open, parts @ .., close] if open.is("<") => {
                (parts.iter().map(|part| &*part.text).collect(), false, close)
            }
            _ => return,
        };
        let include = Include { name, quoted, start: hash.start, end: last.end };
        (self.includer)(&include, self.macros);
        self.result.includes.push(include);
    }
}
