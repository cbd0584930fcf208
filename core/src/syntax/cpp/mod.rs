//! CuTe C++ and CUDA.
//!
//! A text is preprocessed into tokens that remember their places, and cut into declarations (`outline`). Each
//! is respelt where the grammar would stumble (`smooth`, `angles`, `vexing`), parsed by tree-sitter, and lowered.
//! No header of CuTe or CUDA is read: `library` knows what their names mean.

mod angles;
mod attributes;
mod declarations;
mod literal;
mod lower;
mod nesting;
mod outline;
mod parse;
mod preprocess;
mod smooth;
mod vexing;

pub(crate) use attributes::{CLUSTER_DIMS, LAUNCH_BOUNDS};
pub(crate) use declarations::Declarations;
pub(crate) use lower::{
    ALIGNMENT, ANONYMOUS, CALL_OPERATOR, CONSTRUCTOR, INDEX_OPERATOR, INTEGER_CONVERSION,
};
pub(crate) use preprocess::{Expander, Include, Macros, Preprocessed, Sections, predefined, preprocess};

use crate::ir::{Import, ImportKind, Module, StmtKind};
use crate::source::{FileId, Span};

/// Libraries that are modelled, or that hold no layout of the user's.
const NEVER_READ: [&str; 12] = [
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
    "tvm/",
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
pub(crate) fn includes(text: &str, sections: &Sections) -> Vec<Include> {
    super::with_stack(|| preprocess(text, sections, &mut predefined(None, &[]), &mut |_, _| {}).includes())
}

/// A text that includes nothing of the user's.
pub(crate) fn lower_alone(text: &str, file: FileId) -> Module {
    lower(preprocess(text, &Sections::default(), &mut predefined(None, &[]), &mut |_, _| {}), file, None)
}

/// It is quicker if `memory` comes from an earlier version of the file.
pub(crate) fn lower(preprocessed: Preprocessed, file: FileId, memory: Option<&mut Declarations>) -> Module {
    let expanded = preprocessed.expanded();
    let comments = expanded.comments.into_iter().map(|bytes| Span::new(file, bytes)).collect();
    let refusal = expanded.refusal.map(|(bytes, reason)| (Span::new(file, bytes), reason));
    let written = expanded.includes.iter();
    let includes = written.map(|it| (Span::new(file, it.start..it.end), it.name.as_str().into())).collect();
    let imports = expanded.includes.into_iter().filter(Include::is_followed).map(|include| {
        let import = Import { module: include.name.into(), kind: ImportKind::Pasted };
        StmtKind::Import(import).at(Span::new(file, include.start..include.end))
    });
    let mut imports = imports.peekable();
    let mut body = Vec::new();
    let lowered = declarations::lower_all(&expanded.tokens, file, memory);
    for statement in lowered.body {
        body.extend(std::iter::from_fn(|| imports.next_if(|import| import.span.start < statement.span.end)));
        body.push(statement);
    }
    body.extend(imports);
    Module { body, comments, includes, refusal: refusal.or(lowered.refusal), ..lowered }
}

#[cfg(test)]
mod tests;
