//! How the code at one place spells a conversion to a signed 64-bit integer.

use crate::ir::{ExprKind, UnaryOp};
use crate::rules::Context;
use crate::rules::code::{Cursor, Variable, imports_from, qualified, spelling};
use crate::source::{Language, Span};

/// Including a file that starts like one of these declares `int64_t`.
const DECLARE_INT64: [&str; 8] =
    ["cstdint", "stdint.h", "cinttypes", "inttypes.h", "cute/", "cutlass/", "torch/", "ATen/"];

/// The Python libraries that have kernels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Library {
    Dsl,
    Tile,
    Lang,
    Triton,
    Gluon,
}

impl Library {
    const MODULES: [(Library, &str); 5] = [
        (Library::Dsl, "cutlass"),
        (Library::Tile, "cuda.tile"),
        (Library::Lang, "cuda.lang"),
        (Library::Gluon, "triton.experimental.gluon"),
        (Library::Triton, "triton"),
    ];

    /// The one that decorates a function around `place`, or else the first that the file imports.
    fn at(place: &Cursor) -> Library {
        let decorators = place.functions().flat_map(|function| &function.decorators);
        let paths = decorators.filter_map(|decorator| match &decorator.kind {
            ExprKind::Call(callee, _) => qualified(callee, place),
            _ => qualified(decorator, place),
        });
        let of_path = |path: String| {
            Self::MODULES.into_iter().find(|(_, module)| path.starts_with(&format!("{module}.")))
        };
        let imported =
            || Self::MODULES.into_iter().find(|(_, module)| !imports_from(module, place).is_empty());
        paths.filter_map(of_path).next().or_else(imported).map_or(Library::Dsl, |(library, _)| library)
    }
}

pub(super) struct Cast {
    form: Form,
    pub(super) wide_type: String,
    pub(super) library: Option<Library>,
    /// An import that the spelling needs.
    pub(super) import: Option<(Span, String)>,
    /// Whether the spelling is certain to mean the conversion there.
    pub(super) is_certain: bool,
}

enum Form {
    /// What stands before and after the operand.
    Around(String, String),
    /// `(type)operand`, the only cast that C has.
    Prefix,
}

impl Cast {
    pub(super) fn at(place: &Cursor, context: &Context) -> Option<Cast> {
        let span = place.expr()?.span;
        match context.language {
            Language::Worksheet => Some(Cast::call("i64")),
            Language::Fortran if Variable::named("int", place).is_some() => None,
            Language::Fortran => {
                Some(Cast { form: Form::Around("int(".into(), ", 8)".into()), ..Cast::call("int") })
            }
            Language::Cpp => {
                let cast =
                    Cast::call(if has_int64_t(place, span, context) { "int64_t" } else { "long long" });
                Some(match &*cast.wide_type {
                    _ if context.may_be_c(span) => Cast { form: Form::Prefix, ..cast },
                    "int64_t" => cast,
                    wide => Cast { form: Form::Around(format!("static_cast<{wide}>("), ")".into()), ..cast },
                })
            }
            Language::Python => {
                let library = Library::at(place);
                let cast = match library {
                    Library::Dsl => Cast::in_dsl(place, context)?,
                    Library::Lang => Cast::call(&spelling("cuda.lang.int64", place)?),
                    // Unlike the method `to`, the function also takes a constexpr, such as a stride of 1.
                    Library::Triton | Library::Gluon => {
                        let module = if library == Library::Gluon {
                            "triton.experimental.gluon.language"
                        } else {
                            "triton.language"
                        };
                        Cast::by_function(
                            &spelling(&format!("{module}.cast"), place)?,
                            &spelling(&format!("{module}.int64"), place)?,
                        )
                    }
                    Library::Tile => Cast::by_function(
                        &spelling("cuda.tile.astype", place)?,
                        &spelling("cuda.tile.int64", place)?,
                    ),
                };
                Some(Cast { library: Some(library), ..cast })
            }
        }
    }

    fn call(wide_type: &str) -> Cast {
        let form = Form::Around(format!("{wide_type}("), ")".into());
        Cast { form, wide_type: wide_type.into(), library: None, import: None, is_certain: true }
    }

    fn by_function(function: &str, wide_type: &str) -> Cast {
        Cast {
            form: Form::Around(format!("{function}("), format!(", {wide_type})")),
            ..Cast::call(wide_type)
        }
    }

    fn in_dsl(place: &Cursor, context: &Context) -> Option<Cast> {
        if let Some(function) = spelling("cutlass.Int64", place) {
            return Some(Cast::call(&function));
        }
        if Variable::named("cutlass", place).is_some() {
            return None;
        }
        // Without such an import to stand beside, the file may have been meant to load without the DSL.
        let own = place.top_statement()?;
        let beside =
            imports_from("cutlass", place).into_iter().find(|import| !own.span.contains(import.span));
        let start = beside.unwrap_or(own).span;
        let text = context.files.source(start.file).text();
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let import = Some((Span { end: start.start, ..start }, format!("import cutlass{line_end}")));
        Some(Cast { import, is_certain: beside.is_some(), ..Cast::call("cutlass.Int64") })
    }

    /// The edit that converts the expression at `place`.
    pub(super) fn edit(&self, place: &Cursor, context: &Context) -> Option<(Span, String)> {
        let mut expr = place.expr()?;
        let (span, operand) = (expr.span, context.snippet(expr.span));
        while let ExprKind::Unary(UnaryOp::Promote, inner) = &expr.kind {
            expr = inner;
        }
        let text = match (&self.form, &expr.kind) {
            (Form::Around(before, after), _) => format!("{before}{operand}{after}"),
            (
                Form::Prefix,
                ExprKind::Name(_) | ExprKind::Attribute(..) | ExprKind::Index(..) | ExprKind::Literal(_),
            ) => {
                format!("({}){operand}", self.wide_type)
            }
            (Form::Prefix, _) => format!("({})({operand})", self.wide_type),
        };
        Some((span, text))
    }
}

/// Whether an earlier line includes a header that declares `int64_t`, or writes that name.
fn has_int64_t(place: &Cursor, span: Span, context: &Context) -> bool {
    let mut earlier = place.module.includes.iter().filter(|(at, _)| at.end <= span.start);
    let mut found = earlier.any(|(_, name)| DECLARE_INT64.iter().any(|start| name.starts_with(start)));
    crate::ir::walk(&place.module.body, &mut |node| {
        if let crate::ir::Node::Expr(expr) = node
            && matches!(&expr.kind, ExprKind::Name(name) if &**name == "int64_t")
        {
            // `long long` is lowered to the same name.
            found |= expr.span.end <= span.start && context.snippet(expr.span) == "int64_t";
        }
        !found
    });
    found
}
