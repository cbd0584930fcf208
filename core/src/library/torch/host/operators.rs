//! `torch.library.custom_op`, and `torch.ops`, through which such an operator is found again.

use super::autograd::Differentiable;
use crate::eval::{Call, Fingerprint, Machine, Model, Native, Outcome, TableId, Value};
use crate::ir::{Expr, ExprKind, Literal, Name, Stmt, StmtKind, Target};
use crate::library::python::transparent;
use crate::source::Span;

/// The function is its second argument, or is given in a second call as to a decorator.
pub(super) const DEFINE: Native = Native::new("custom_op", |call| match call.optional(1, "fn") {
    Some(_) => (DEFINE_LATER.run)(call),
    None => Ok(Value::from(DEFINE_LATER).bound_to(Value::None)),
});
const DEFINE_LATER: Native = Native::new("custom_op", |call| {
    Ok(Value::model(Operator { function: call.required(1, "fn")?, gradient: call.machine.new_table() }))
});

#[derive(Debug)]
struct Operator {
    function: Value,
    /// What `register_autograd` was given.
    gradient: TableId,
}

const REGISTER_AUTOGRAD: Native = Native::new("register_autograd", |call| {
    if let Some(Operator { gradient, .. }) = call.required(0, "self")?.as_model() {
        for (position, name) in [(1, "backward"), (2, "setup_context")] {
            call.optional(position, name)
                .into_iter()
                .for_each(|function| call.machine.set_field(*gradient, name, function));
        }
    }
    Ok(Value::None)
});

impl Model for Operator {
    fn kind(&self) -> &'static str {
        "a custom operator"
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        Some(Ok(match name {
            "default" | "_opoverload" => this.clone(),
            "register_autograd" => Value::from(REGISTER_AUTOGRAD).bound_to(this.clone()),
            "register_fake" | "register_kernel" | "register_vmap" => {
                Native::new("register", transparent).into()
            }
            _ => return None,
        }))
    }

    fn call(&self, _: &Value, call: &mut Call) -> Option<Outcome> {
        let [setup, backward] =
            ["setup_context", "backward"].map(|name| call.machine.field(self.gradient, name).cloned());
        Some(Ok(Differentiable { forward: self.function.clone(), has_context: false, setup, backward }
            .apply(call)))
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.value(&self.function);
        into.table(self.gradient);
    }
}

/// `torch.ops.library.name`, if the file at `span` or one that it imports defines it at its top level.
pub(super) fn registered(machine: &mut Machine, path: &str, span: Span) -> Option<Value> {
    let (library, name) = path.split_once('.').filter(|(_, name)| !name.contains('.'))?;
    let (files, qualified) = (machine.files, format!("{library}::{name}"));
    let own = files.get(span.file);
    let find = |body: &[Stmt]| body.iter().find_map(|stmt| variable_of(stmt, &qualified, name).cloned());
    if let Some(variable) = find(&own.module.body) {
        return machine.look_up_global(&variable, span);
    }
    let mut modules: Vec<&Name> = own.index().aliases.values().flatten().map(|alias| &alias.module).collect();
    modules.sort();
    modules.dedup();
    modules.into_iter().find_map(|path| {
        let module = machine.module(path, span);
        let Value::Module(_, table) = &module else { return None };
        let variable = find(&files.get(table.module()?).module.body)?;
        Some(machine.attribute(&module, &variable, span))
    })
}

/// The variable that holds the operator or its function, if `stmt` defines the one with these names.
fn variable_of<'s>(stmt: &'s Stmt, qualified: &str, name: &str) -> Option<&'s Name> {
    let names = |call: &Expr, wanted: &str| {
        matches!(&call.kind, ExprKind::Call(_, arguments) if arguments.first().is_some_and(|first| {
            matches!(&first.value.kind, ExprKind::Literal(Literal::Text(text)) if **text == *wanted)
        }))
    };
    match &stmt.kind {
        StmtKind::Function(function) if function.decorators.iter().any(|call| names(call, qualified)) => {
            Some(&function.name)
        }
        StmtKind::Assign(Target::Bind(variable, _), call) if names(call, qualified) => Some(variable),
        // `library.impl("name", function)`, or a project's own helper of that form.
        StmtKind::Expr(call @ Expr { kind: ExprKind::Call(_, arguments), .. })
            if names(call, name) || names(call, qualified) =>
        {
            arguments.iter().find_map(|argument| {
                if let ExprKind::Name(function) = &argument.value.kind { Some(function) } else { None }
            })
        }
        _ => None,
    }
}
