//! Modules that a program finds by their names, as caches do that must not hold the classes themselves.
//!
//! ```python
//! key = (cls.__module__, cls.__qualname__)
//! cls = getattr(importlib.import_module(key[0]), key[1])
//! ```

use crate::eval::{Call, Fingerprint, Machine, Model, Native, Outcome, Value};
use crate::source::Span;

const MAIN: &str = "__main__";

pub(super) const IMPORT_MODULE: Native = Native::new("import_module", |call| {
    let name = call.required(0, "name")?;
    by_name(call.machine, &name, call.span)
});

/// The `__name__` of the module that holds the code at `span`.
pub(super) fn name_at(machine: &mut Machine, span: Span) -> Value {
    if machine.is_program(span) {
        return Value::Text(MAIN.into());
    }
    let path = machine.files.source(span.file).path();
    let module = if path.ends_with("__init__.py") { path.parent().unwrap_or(path) } else { path };
    let is_package =
        |folder: &&std::path::Path| machine.files.around.load(&folder.join("__init__.py")).is_ok();
    let packages = module.ancestors().skip(1).take_while(is_package).filter_map(|it| it.file_name());
    let mut parts: Vec<_> =
        module.file_stem().into_iter().chain(packages).map(|it| it.to_string_lossy()).collect();
    parts.reverse();
    Value::Text(parts.join(".").into())
}

fn by_name(machine: &mut Machine, name: &Value, span: Span) -> Outcome {
    match name.as_text()? {
        main if &**main == MAIN => Err(name.is_not("an imported module")),
        name => Ok(machine.module(name, span)),
    }
}

/// `sys.modules`, in which any module is taken to be loaded that can be.
#[derive(Debug)]
pub(super) struct Loaded;

impl Model for Loaded {
    fn kind(&self) -> &'static str {
        "the table of modules"
    }

    fn fingerprint(&self, _: &mut Fingerprint) {}

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        (name == "get").then_some(Ok(IMPORT_MODULE.into()))
    }
}

pub(super) fn subscript(machine: &mut Machine, table: &Value, name: &Value, span: Span) -> Option<Outcome> {
    table.as_model::<Loaded>().map(|_| by_name(machine, name, span))
}

/// `hashlib.sha256(data)` and its kin. Programs only compare digests and name things by them, so each gets digits
/// of its own in place of the real ones.
pub(super) fn hash(call: &mut Call) -> Outcome {
    let digits = format!("{:016x}", call.machine.key_of_this_moment(call.span)).repeat(4);
    let digest =
        Value::from(Native::new("hexdigest", super::first_argument)).bound_to(Value::Text(digits.into()));
    Ok(super::Namespace::of(call.machine, [("hexdigest".into(), digest)]))
}
