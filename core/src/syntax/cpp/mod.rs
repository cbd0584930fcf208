//! CuTe C++ and CUDA.
//!
//! A text is preprocessed into tokens that remember their places, respelt where the grammar would
//! stumble (`smooth`, `angles`, `vexing`), parsed by tree-sitter, and lowered. No header of CuTe or CUDA is read:
//! `library` knows what their names mean.

mod angles;
mod literal;
mod lower;
mod nesting;
mod parse;
mod preprocess;
mod smooth;
mod vexing;

pub(crate) use lower::{ALIGNMENT, ANONYMOUS, CONSTRUCTOR};
pub(crate) use preprocess::{Expander, Include, Macros, Preprocessed, predefined, preprocess};
pub(crate) use smooth::{CALL_OPERATOR, INDEX_OPERATOR};

use crate::ir::{Import, ImportKind, Module, StmtKind};
use crate::source::{FileId, Span};

/// Libraries that are modelled, or that hold no layout of the user's.
const NEVER_READ: [&str; 11] = [
    "cute/",
    "cutlass/",
    "cuda/",
    "cuda_",
    "cuda.h",
    "cub/",
    "thrust/",
    "torch/",
    "ATen/",
    "c10/",
    "pybind11/",
];

impl Include {
    /// Whether the file may be one of the user's own.
    pub(crate) fn is_followed(&self) -> bool {
        let is_library =
            |prefix: &&str| self.name.starts_with(prefix) && (prefix.ends_with('/') || !self.quoted);
        self.name.contains('.') && !NEVER_READ.iter().any(is_library)
    }
}

/// The `#include` lines that are in force in `text` when it is read alone.
pub(crate) fn includes(text: &str) -> Vec<Include> {
    super::with_stack(|| preprocess(text, &mut predefined(None), &mut |_, _| {}).includes)
}

pub(crate) fn lower(preprocessed: Preprocessed, file: FileId) -> Module {
    let comments = preprocessed.comments.into_iter().map(|bytes| Span::new(file, bytes)).collect();
    let mut tokens = preprocessed.tokens;
    let too_deep = nesting::prune(&mut tokens);
    let refusal = preprocessed.refusal.or(too_deep).map(|(bytes, reason)| (Span::new(file, bytes), reason));
    let (mut tokens, folded) = angles::fold(&smooth::smooth(&{ tokens }));
    vexing::brace_initializers(&mut tokens);
    let Some(parsed) = parse::parse(tokens) else {
        let refusal = Some((Span::new(file, 0..0), "the C++ parser gave up on this file".to_owned()));
        return Module { comments, refusal, ..Module::default() };
    };
    let written = preprocessed.includes.iter();
    let includes = written.map(|it| (Span::new(file, it.start..it.end), it.name.as_str().into())).collect();
    let imports = preprocessed.includes.into_iter().filter(Include::is_followed).map(|include| {
        let import = Import { module: include.name.into(), kind: ImportKind::Pasted };
        StmtKind::Import(import).at(Span::new(file, include.start..include.end))
    });
    let mut imports = imports.peekable();
    let mut body = Vec::new();
    let lowered = lower::file(&parsed, &folded, file);
    for statement in lowered.body {
        body.extend(std::iter::from_fn(|| imports.next_if(|import| import.span.start < statement.span.end)));
        body.push(statement);
    }
    body.extend(imports);
    Module { body, comments, includes, refusal: refusal.or(lowered.refusal), ..lowered }
}

#[cfg(test)]
mod tests;
