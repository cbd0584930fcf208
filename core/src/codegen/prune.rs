//! Drops what a kernel computes and never uses, so that its source shows only what matters.

use super::expr::{Expr, Kind};
use super::ir::{Kernel, Stmt};

impl Kernel {
    pub fn prune(&mut self) {
        let mut used = vec![false; self.variables.len()];
        self.result.iter().for_each(|result| mark(result, &mut used));
        prune(&mut self.body, &mut used);
    }
}

fn mark(expr: &Expr, used: &mut [bool]) {
    match &*expr.kind {
        Kind::Constant(_) | Kind::Thread | Kind::Block => {}
        Kind::Word(var, _) => used[var.0] = true,
        Kind::Cast(inner) => mark(inner, used),
        Kind::Binary { left, right, .. } => [left, right].into_iter().for_each(|part| mark(part, used)),
        Kind::Select(a, b, c) => [a, b, c].into_iter().for_each(|part| mark(part, used)),
    }
}

/// A name is declared before it is used, so one pass from the end is enough.
fn prune(body: &mut Vec<Stmt>, used: &mut [bool]) {
    body.reverse();
    body.retain_mut(|statement| {
        let operands: Vec<&Expr> = match statement {
            Stmt::Let { var, mutable: false, .. } if !used[var.0] => return false,
            Stmt::Comment(_) | Stmt::Barrier => Vec::new(),
            Stmt::Let { value, .. } | Stmt::Assign(_, value) => vec![value],
            Stmt::If(condition, body) => {
                prune(body, used);
                vec![condition]
            }
            Stmt::For { start, end, step, body, .. } => {
                prune(body, used);
                vec![start, end, step]
            }
            Stmt::Load { from, when, .. } => vec![&from.index, when],
            Stmt::Store(to, parts) => parts.iter().chain([&to.index]).collect(),
            Stmt::Stage { to, from } => vec![&to.index, &from.index],
            Stmt::Atomic(_, to, value) => vec![&to.index, value],
        };
        operands.into_iter().for_each(|operand| mark(operand, used));
        true
    });
    body.reverse();
}
