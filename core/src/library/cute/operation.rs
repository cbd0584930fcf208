//! Runs the algebra for a call, and leaves its reports for the rules.

use std::sync::Arc;

use super::convert;
use crate::eval::{Call, Machine, Obligation, Operation, Outcome, Replacement, Tiling, Unknown, Value};
use crate::layout::{Algebra, Dialect, Error, Layout, Tiler};
use crate::source::Span;

/// Does `work` in the file's dialect, and records its reports as one obligation of the code at `span`.
pub(crate) fn algebra<T>(
    machine: &mut Machine,
    span: Span,
    work: impl FnOnce(&mut Algebra) -> Result<T, Error>,
) -> Result<T, Unknown> {
    let mut algebra = Algebra::new(machine.dialect());
    let result = work(&mut algebra);
    record(
        machine,
        span,
        Operation { reports: algebra.take_reports(), result: None, tiling: None, replacement: None },
    );
    checked(machine, span, result)
}

/// The call's first argument, a layout or a tensor, with the layout that `work` makes of its own. Where the
/// toolchain errs, the lawful layout is kept so that a fix can put it in the call's place.
pub(super) fn rewritten(
    call: &mut Call,
    target: &Value,
    work: impl Fn(&mut Algebra, &Layout) -> Result<Layout, Error>,
) -> Outcome {
    tiled(call, target, None, work)
}

/// [`rewritten`], for a call that may be a divide or a product by `tiler`.
pub(super) fn tiled(
    call: &mut Call,
    target: &Value,
    tiler: Option<Tiler>,
    work: impl Fn(&mut Algebra, &Layout) -> Result<Layout, Error>,
) -> Outcome {
    let layout = convert::layout(target)?;
    let is_product = call.name.ends_with("_product");
    let tiler = tiler.filter(|_| is_product || call.name.ends_with("_divide"));
    let tiling = tiler.map(|tiler| Tiling { source: layout.clone(), tiler, is_product });
    let mut algebra = Algebra::new(call.machine.dialect());
    let result = work(&mut algebra, layout);
    let reports = algebra.take_reports();
    let replacement = reports.iter().any(|report| !report.is_clean()).then(|| {
        let mut exact = Algebra::new(Dialect::Exact);
        let lawful = work(&mut exact, layout).ok()?;
        exact.reports().iter().all(|report| report.lawful.is_some()).then_some(())?;
        let tensor = matches!(target, Value::Tensor(_)).then(|| call.span_of(0));
        Some(Replacement { lawful, tensor })
    });
    let operation =
        Operation { reports, result: result.clone().ok(), tiling, replacement: replacement.flatten() };
    record(call.machine, call.span, operation);
    Ok(convert::with_layout(target, checked(call.machine, call.span, result)?))
}

fn record(machine: &mut Machine, span: Span, operation: Operation) {
    if !operation.reports.is_empty() {
        machine.oblige(Obligation::Algebra(Arc::new(operation)), span);
    }
}

/// The result, with operands that do not fit together recorded as a fault of the code at `span`.
pub(super) fn checked<T>(machine: &mut Machine, span: Span, result: Result<T, Error>) -> Result<T, Unknown> {
    result.map_err(|error| match error {
        Error::Mismatch(message) => {
            machine.oblige(Obligation::Mismatch(message.as_str().into()), span);
            Unknown::because(message)
        }
        other => other.into(),
    })
}

impl Call<'_, '_> {
    /// See [`checked`].
    pub(super) fn checked<T>(&mut self, result: Result<T, Error>) -> Result<T, Unknown> {
        checked(self.machine, self.span, result)
    }
}
