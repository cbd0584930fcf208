//! The C preprocessor, as nvcc runs it on device code. It yields tokens rather than text, so that each
//! keeps its place in the user's file.

mod condition;
mod macros;
mod section;
mod token;
mod unflagged;

use std::cell::OnceCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

pub(crate) use macros::{Expander, Macros};
pub(crate) use section::Sections;
use section::{Pass, Section, State};
pub(super) use token::{Kind, Token, closing};

/// An `#include` line that is in force.
#[derive(Clone, Debug)]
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

/// A text whose macros and includes have been followed. Its tokens are made only if they are asked for.
pub(crate) struct Preprocessed<'a> {
    text: &'a str,
    lexed: OnceCell<Lexed<'a>>,
    parts: Vec<Part<'a>>,
}

struct Lexed<'a> {
    tokens: Vec<Token<'a>>,
    comments: Vec<Range<usize>>,
}

struct Part<'a> {
    input: Range<usize>,
    pass: Arc<Pass>,
    /// `None` if the pass is an earlier one.
    output: Option<Vec<Token<'a>>>,
}

pub(super) struct Expanded<'a> {
    pub tokens: Vec<Token<'a>>,
    pub includes: Vec<Include>,
    pub comments: Vec<Range<usize>>,
    pub refusal: Option<Refusal>,
}

impl<'a> Preprocessed<'a> {
    /// Equal for two runs over one text only if they lower to the same module.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for Part { pass, .. } in &self.parts {
            (pass.hash, pass.include.is_some(), &pass.after.refusal).hash(&mut hasher);
        }
        hasher.finish()
    }

    #[cfg(test)]
    pub(super) fn is_lexed(&self) -> bool {
        self.lexed.get().is_some()
    }

    fn lexed(&self) -> &Lexed<'a> {
        self.lexed.get_or_init(|| {
            let mut comments = Vec::new();
            Lexed { tokens: token::tokenize_with_comments(self.text, &mut comments), comments }
        })
    }

    pub(super) fn includes(&self) -> Vec<Include> {
        self.parts.iter().filter_map(|part| part.pass.include.clone()).collect()
    }

    pub(super) fn expanded(mut self) -> Expanded<'a> {
        let includes = self.includes();
        let parts = std::mem::take(&mut self.parts);
        let refusal = parts.last().and_then(|part| part.pass.after.refusal.clone());
        let Lexed { tokens: all, comments } = self.lexed();
        let mut tokens = Vec::new();
        for Part { input, pass, output } in parts {
            let mut output = output.unwrap_or_else(|| pass.output(&all[input]));
            if tokens.is_empty() { tokens = output } else { tokens.append(&mut output) }
        }
        Expanded { tokens, includes, comments: comments.clone(), refusal }
    }
}

/// What CuTe's headers say that a GPU has, from each compute capability on. Code waits and synchronises behind these.
const FEATURES: [(u32, &[&str]); 3] = [
    (75, &["LDSM_SM75", "MMA_SM75"]),
    (80, &["CP_ASYNC_SM80", "MMA_SM80"]),
    (90, &["CLUSTER_SM90", "ELECT_ONE_SM90", "STSM_SM90", "TMA_SM90"]),
];

/// The macros in force at the top of a file, for a compute capability, which is 90 unless given.
/// `defines` are written as they are after `-D`.
pub(crate) fn predefined(capability: Option<u32>, defines: &[String]) -> Macros {
    static COMMON: LazyLock<Macros> = LazyLock::new(|| {
        let mut macros = Macros::default();
        for text in [include_str!("predefined.h"), include_str!("frameworks.h"), &dispatch_families()] {
            preprocess(text, &Sections::default(), &mut macros, &mut |_, _| {});
        }
        macros
    });
    let mut macros = COMMON.clone();
    let target = capability.unwrap_or(90);
    macros.define_text(&format!("__CUDA_ARCH__ {target}0"));
    for (_, features) in FEATURES.iter().filter(|(since, _)| *since <= target) {
        features.iter().for_each(|feature| macros.define_text(&format!("CUTE_ARCH_{feature}_ENABLED")));
    }
    for (name, is_open) in
        [(unflagged::ANY_TARGET, capability.is_none()), (unflagged::ANY_FLAGS, defines.is_empty())]
    {
        is_open.then(|| macros.define_text(name));
    }
    for define in defines {
        let (name, body) = define.split_once('=').unwrap_or((define, "1"));
        macros.define_text(&format!("{name} {body}"));
    }
    macros
}

/// `AT_DISPATCH_ALL_TYPES_AND2` and the like, which add types to one of the families of cases.
fn dispatch_families() -> String {
    const FAMILIES: [&str; 8] = [
        "FLOATING_TYPES",
        "FLOATING_TYPES_AND_HALF",
        "REDUCED_FLOATING_TYPES",
        "COMPLEX_TYPES",
        "INTEGRAL_TYPES",
        "ALL_TYPES",
        "ALL_TYPES_AND_COMPLEX",
        "FLOATING_AND_COMPLEX_TYPES",
    ];
    let mut text = String::new();
    for family in FAMILIES {
        for (suffix, count) in
            [("", 0), ("_AND", 1), ("_AND1", 1), ("_AND2", 2), ("_AND3", 3), ("_AND4", 4), ("_AND5", 5)]
        {
            let added: String = (0..count).map(|at| format!("added{at}, ")).collect();
            let cases: String =
                (0..count).map(|at| format!(" AT_DISPATCH_CASE(added{at}, __VA_ARGS__)")).collect();
            let cases = format!("AT_DISPATCH_CASE_{family}(__VA_ARGS__){cases}");
            text += &format!(
                "#define AT_DISPATCH_{family}{suffix}({added}type, name, ...) AT_DISPATCH_SWITCH(type, name, {cases})\n"
            );
            if count > 0 {
                text += &format!("#define AT_DISPATCH_CASE_{family}{suffix}({added}...) {cases}\n");
            }
        }
    }
    text
}

/// Leaves in `macros` those in force at the end of the file. `sections` is new, or has only ever seen this text.
pub(crate) fn preprocess<'a>(
    text: &'a str,
    sections: &Sections,
    macros: &mut Macros,
    includer: &mut Includer,
) -> Preprocessed<'a> {
    let mut result = Preprocessed { text, lexed: OnceCell::new(), parts: Vec::new() };
    let first = State::default();
    for section in sections.0.get_or_init(|| Section::all_in(&result.lexed().tokens)) {
        let (input, state) =
            (section.tokens.clone(), result.parts.last().map_or(&first, |part| &part.pass.after));
        let part = match section.repeat(state, macros) {
            Some(pass) => Part { input, pass, output: None },
            None => {
                let (pass, output) = Pass::run(&result.lexed().tokens[input.clone()], state, macros);
                let pass = Arc::new(pass);
                section.remember(pass.clone());
                Part { input, pass, output: Some(output) }
            }
        };
        if let Some(include) = &part.pass.include {
            includer(include, macros);
        }
        result.parts.push(part);
    }
    result
}
