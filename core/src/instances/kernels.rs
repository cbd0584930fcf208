//! The kernels that a file defines, whether or not they can be run.

use rustc_hash::FxHashSet;

use crate::ir::{self, Expr, ExprKind, Name, Node};
use crate::library::{kernel_decorator, marks_helpers_too};
use crate::project::File;
use crate::source::Span;

#[derive(Clone, Debug)]
pub(crate) struct Kernel {
    pub(crate) name: Name,
    pub(crate) span: Span,
    /// Where its own text starts, after any decorators.
    pub(crate) start: u32,
    /// The language that it is written in, if that is not read.
    pub(crate) foreign: Option<&'static str>,
}

pub(super) fn defined_in(file: &File) -> Vec<Kernel> {
    let (mut kernels, mut called) = (Vec::new(), FxHashSet::default());
    ir::walk(&file.module.body, &mut |node| {
        match node {
            Node::Function(function) => {
                let by_decorator = |decorator: &Expr| {
                    let named =
                        if let ExprKind::Call(callee, _) = &decorator.kind { callee } else { decorator };
                    let path = file.index().imported_path(named)?;
                    kernel_decorator(&path).map(|kind| (kind, marks_helpers_too(&path)))
                };
                let kind = function
                    .decorators
                    .iter()
                    .find_map(by_decorator)
                    .or(function.is_kernel.then_some((Ok(()), false)));
                let kind =
                    kind.filter(|&(_, may_be_a_helper)| !may_be_a_helper || !function.returns_a_value());
                let start = function.decorators.last().map_or(function.span.start, |last| last.span.end);
                let (name, span) = (function.name.clone(), function.span);
                kernels.extend(kind.map(|(kind, may_be_a_helper)| {
                    (Kernel { name, span, start, foreign: kind.err() }, may_be_a_helper)
                }));
            }
            Node::Expr(Expr { kind: ExprKind::Call(callee, _), .. }) => {
                if let ExprKind::Name(name) = &callee.kind {
                    called.insert(name);
                }
            }
            _ => {}
        }
        true
    });
    // Only a helper is called without a grid.
    kernels.retain(|(kernel, may_be_a_helper)| !may_be_a_helper || !called.contains(&kernel.name));
    kernels.into_iter().map(|(kernel, _)| kernel).collect()
}
