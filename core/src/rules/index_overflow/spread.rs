//! Where a wider type spreads to, once an operand is cast.
//!
//! ```python
//! start = Int32(0)                 # has to be widened too, or the branch does not compile
//! if is_low:
//!     start = Int64(row) * 128     # the type spreads to the product, and to `start`
//! x[start]                         # it ends here: an address takes any integer
//! launch(start)                    # it escapes: what `launch` does with it is not known
//! ```
//!
//! Every use in the code is followed, also on paths that this instance does not take.

use rustc_hash::FxHashSet;

use super::cast::{Cast, Library};
use super::wraps::Wrap;
use crate::eval::{Arithmetic, Obligation, Purpose, Record};
use crate::ir::{Argument, Expr, ExprKind, Function, Literal, Node, Operator, StmtKind, Target, UnaryOp};
use crate::num::{BinOp, Int};
use crate::rules::Context;
use crate::rules::code::{Cursor, Definition, Variable, last_name};
use crate::source::{Language, Span};
use crate::view::ElementType;

/// An overflow, and how it would be widened.
#[derive(Clone, Copy)]
pub(super) struct Widening<'a> {
    pub(super) wraps: &'a [Wrap],
    pub(super) arithmetic: &'a Arithmetic,
    pub(super) record: &'a Record,
    pub(super) cast: &'a Cast,
    pub(super) context: &'a Context<'a>,
}

/// A call that a wide argument is followed through.
pub(super) struct Through<'a> {
    pub(super) call: Cursor<'a>,
    pub(super) function: &'a Function,
    pub(super) parameter: Variable<'a>,
}

#[derive(Default)]
pub(super) struct Spread {
    /// What has to change with the cast, for the code to compile and the value to stay wide.
    pub(super) edits: Vec<(Span, String)>,
    /// Whether the type gets somewhere that may not take it.
    pub(super) escapes: bool,
    /// Whether it gets to an address that the overflow goes into.
    pub(super) reaches_the_overflow: bool,
}

impl Widening<'_> {
    pub(super) fn spread<'c>(&self, casts: &[Cursor<'c>], through: Option<&Through<'c>>) -> Spread {
        let mut walk = Walk {
            of: self,
            through,
            waiting: casts.to_vec(),
            wide: FxHashSet::default(),
            variables: FxHashSet::default(),
            partners: Vec::new(),
            spread: Spread::default(),
        };
        let mut seen = FxHashSet::default();
        while let Some(at) = walk.waiting.pop() {
            if seen.insert(at.identity()) {
                walk.wide.extend(at.expr().map(|expr| expr.span));
                walk.spread.escapes |= walk.step(&at).is_none();
            }
        }
        for partner in std::mem::take(&mut walk.partners) {
            if !seen.contains(&partner.identity()) {
                let edit = self.widen_partner(&partner);
                walk.spread.escapes |= edit.is_none();
                walk.spread.edits.extend(edit);
            }
        }
        walk.spread
    }

    /// Only what is plainly an integer is cast: a name may hold `None` or a float on another path.
    fn widen_partner(&self, partner: &Cursor) -> Option<(Span, String)> {
        let expr = partner.expr()?;
        let is_literal = |expr: &Expr| match &expr.kind {
            ExprKind::Unary(UnaryOp::Negate, inner) => {
                matches!(inner.kind, ExprKind::Literal(Literal::Int(_)))
            }
            kind => matches!(kind, ExprKind::Literal(Literal::Int(_))),
        };
        if let ExprKind::Call(callee, arguments) = &expr.kind
            && named_type(callee).is_some_and(|ty| ty.int_type().is_some())
        {
            return match &arguments[..] {
                [only] if is_literal(&only.value) && named_type(callee) == Some(ElementType::Signed(32)) => {
                    Some((callee.span, self.cast.wide_type.clone()))
                }
                _ => self.cast.edit(partner, self.context),
            };
        }
        let is_written_here = |int: &Int| [int.site(), int.mention()].contains(&Some(expr.span));
        let is_integer = is_literal(expr) || self.arithmetic.value.any_part(&is_written_here);
        if is_integer { self.cast.edit(partner, self.context) } else { None }
    }

    pub(super) fn holds_a_wrap(&self, value: &Int) -> bool {
        value.any_part(&|part| {
            self.wraps.iter().any(|wrap| {
                wrap.operation == *part || part.site().is_some() && part.site() == wrap.operation.site()
            })
        })
    }

    /// Whether the wrapped value is computed, or computed with, in `span` on its way to the address.
    fn passes_through(&self, span: Span) -> bool {
        let is_inside = |int: &Int| int.site().is_some_and(|site| span.contains(site));
        self.arithmetic.value.any_part(&|int| is_inside(int) && self.holds_a_wrap(int))
    }

    fn arithmetic_at(&self, span: Span, purpose: Purpose) -> Option<&Arithmetic> {
        let others = self.context.records.iter().map(|record| &**record);
        std::iter::once(self.record).chain(others).find_map(|record| match &record.obligation {
            Obligation::Arithmetic(found) if record.span == span && found.purpose == purpose => Some(found),
            _ => None,
        })
    }
}

struct Walk<'a, 'c> {
    of: &'a Widening<'a>,
    through: Option<&'a Through<'c>>,
    /// Expressions that have become wide.
    waiting: Vec<Cursor<'c>>,
    wide: FxHashSet<Span>,
    variables: FxHashSet<(&'c str, (usize, *const ()))>,
    /// Expressions that must have the same type as a wide one.
    partners: Vec<Cursor<'c>>,
    spread: Spread,
}

/// Each of these follows a wide expression into what holds it, and returns `None` if it escapes there.
impl<'c> Walk<'_, 'c> {
    fn step(&mut self, at: &Cursor<'c>) -> Option<()> {
        let (expr, parent) = (at.expr()?, at.parent()?);
        if let Some(size) = self.of.arithmetic_at(expr.span, Purpose::AllocationSize) {
            return self.end_in(size);
        }
        match parent.node()? {
            Node::Expr(outer) => self.operand(expr, outer, parent),
            Node::Target(Target::Index(_, index, span)) if std::ptr::eq(&**index, expr) => {
                self.subscript(*span)
            }
            Node::Stmt(stmt) => match &stmt.kind {
                StmtKind::Expr(_) | StmtKind::If(..) | StmtKind::While { .. } | StmtKind::Assert(_) => {
                    Some(())
                }
                StmtKind::Assign(Target::Bind(name, _) | Target::Update(name, _), _) => {
                    self.variable(&Variable::named(name, at)?)
                }
                StmtKind::Return(_) => {
                    let through = self.through?;
                    let is_its_own = std::ptr::eq(at.functions().next()?, through.function);
                    is_its_own.then(|| self.waiting.push(through.call.clone()))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn operand(&mut self, expr: &Expr, outer: &'c Expr, parent: Cursor<'c>) -> Option<()> {
        let is_own = |part: &Expr| std::ptr::eq(part, expr);
        match &outer.kind {
            ExprKind::Binary(operator, ..) if operator.is_comparison() => Some(()),
            ExprKind::Binary(Operator::Basic(op), ..) => {
                match self.of.arithmetic_at(outer.span, Purpose::Offset) {
                    Some(offset) if offset.element.is_some() => return self.end_in(offset),
                    _ => self.waiting.push(parent),
                }
                // Code that works on bits may count on there being 32 of them.
                (!matches!(op, BinOp::Shr | BinOp::Xor | BinOp::And | BinOp::Or)).then_some(())
            }
            ExprKind::Unary(UnaryOp::Not, _) => Some(()),
            ExprKind::Unary(UnaryOp::Negate | UnaryOp::Promote, _)
            | ExprKind::Tuple(_)
            | ExprKind::Slice(_) => self.pass_to(parent),
            ExprKind::Conditional(parts) if is_own(&parts[0]) => Some(()),
            ExprKind::Conditional(parts) => {
                if self.of.context.language == Language::Python {
                    self.partners.extend(parts[1..].iter().map(|side| parent.child(side)));
                }
                self.pass_to(parent)
            }
            ExprKind::Index(_, index) if is_own(index) => self.subscript(outer.span),
            ExprKind::Attribute(_, method) if matches!(&**method, "to" | "astype") => {
                let call = parent.parent()?;
                let ExprKind::Call(_, arguments) = &call.expr()?.kind else { return None };
                self.conversion(&call.child(&arguments.first()?.value), outer.span)
            }
            ExprKind::Call(callee, arguments) if !is_own(callee) => {
                self.argument(expr, callee, arguments, parent)
            }
            _ => None,
        }
    }

    fn argument(
        &mut self,
        expr: &Expr,
        callee: &'c Expr,
        arguments: &'c [Argument],
        call: Cursor<'c>,
    ) -> Option<()> {
        let (span, first) = (call.expr()?.span, call.child(&arguments.first()?.value));
        if let Some(through) = self.through.filter(|it| it.call.identity() == call.identity()) {
            return self.variable(&through.parameter);
        }
        if let Some(size) = self.of.arithmetic_at(span, Purpose::AllocationSize) {
            return self.end_in(size);
        }
        if let Some(offset) = self.of.arithmetic_at(span, Purpose::Offset) {
            return self.address(offset, call);
        }
        match (call.expr()?.as_builtin_call().map(|(path, _)| path), last_name(callee)) {
            // What lowering adds of its own is written nowhere, and hands its argument on.
            _ if span.start == span.end => self.pass_to(call),
            (Some("cpp.copy" | "cpp.const" | "cpp.common"), _) | (_, Some("make_coord" | "assume")) => {
                self.pass_to(call)
            }
            (Some("python.branch" | "cpp.shift_count"), _) => Some(()),
            (Some("cpp.cast" | "cpp.construct"), _) => self.conversion(&first, span),
            (Some("cpp.convert" | "cpp.constant"), _) => match call
                .outwards()
                .find(|it| it.expr().is_none_or(|it| it.span != span))?
                .stmt()
                .map(|it| &it.kind)
            {
                Some(StmtKind::Assign(Target::Bind(name, _), _)) => {
                    self.declaration(&first, &Variable::named(name, &call)?, expr.span)
                }
                _ => self.conversion(&first, expr.span),
            },
            (Some("cpp.assigned"), _) if std::ptr::eq(first.expr()?, expr) => Some(()),
            (Some("cpp.assigned"), _) => {
                let variable = Variable::at(&first)?;
                let Definition::Value(declared) = variable.definitions.first()? else { return None };
                let ("cpp.convert" | "cpp.declare", [ty, ..]) = declared.expr()?.as_builtin_call()? else {
                    return None;
                };
                self.declaration(&declared.child(&ty.value), &variable, expr.span)
            }
            (_, Some("astype")) => self.conversion(&call.child(&arguments.last()?.value), span),
            (_, Some("min" | "max" | "clamp")) => {
                self.partners.extend(arguments.iter().map(|argument| call.child(&argument.value)));
                self.waiting.push(call);
                // In C++ the arguments must agree, and two 64-bit types may still differ.
                None
            }
            _ => self.conversion(&call.child(callee), span),
        }
    }

    fn pass_to(&mut self, outer: Cursor<'c>) -> Option<()> {
        self.waiting.push(outer);
        Some(())
    }

    fn end_in(&mut self, address: &Arithmetic) -> Option<()> {
        self.spread.reaches_the_overflow |= self.of.holds_a_wrap(&address.value);
        Some(())
    }

    /// C++ and Fortran convert a subscript as need be. In Python only a tensor is known to take any integer.
    fn subscript(&mut self, span: Span) -> Option<()> {
        match self.of.arithmetic_at(span, Purpose::Offset) {
            Some(offset) => self.end_in(offset),
            None => (self.of.context.language != Language::Python).then_some(()),
        }
    }

    /// A call that computes an offset. A wide coordinate leaves the type of a tensor alone, but a wide
    /// extent or stride would not.
    fn address(&mut self, offset: &Arithmetic, call: Cursor<'c>) -> Option<()> {
        if offset.terms.is_empty() || self.of.cast.library.is_some_and(|it| it != Library::Dsl) {
            return self.end_in(offset);
        }
        if offset.tensor.is_none() {
            self.waiting.push(call);
        }
        let is_wide = |int: &Int| int.mention().is_some_and(|it| self.wide.contains(&it));
        let is_coordinate = offset.terms.iter().any(|term| term.coordinate.any_part(&is_wide));
        if is_coordinate { self.end_in(offset) } else { None }
    }

    /// An explicit conversion of `operand` ends the spread. A narrow one on the way to the address undoes the fix.
    fn conversion(&self, ty: &Cursor, operand: Span) -> Option<()> {
        (!is_narrow(ty)? || !self.of.passes_through(operand)).then_some(())
    }

    /// A C++ variable of a stated type, which is given the wide `value`.
    fn declaration(&mut self, ty: &Cursor<'c>, variable: &Variable<'c>, value: Span) -> Option<()> {
        if !is_narrow(ty)? || !self.of.passes_through(value) {
            return Some(());
        }
        let span = ty.expr()?.span;
        // `int a = 0, b = 1;` has one type for both.
        if Cursor::all_at(ty.module, span).len() == 1 {
            self.spread.edits.push((span, self.of.cast.wide_type.clone()));
            self.variable(variable);
        }
        None
    }

    fn variable(&mut self, variable: &Variable<'c>) -> Option<()> {
        if !variable.is_local() {
            return None;
        }
        if !self.variables.insert((variable.name, variable.scope.identity())) {
            return Some(());
        }
        self.waiting.extend(variable.reads());
        // What the preprocessor leaves out may use a C++ variable too.
        if self.of.context.language != Language::Python || variable.is_updated() {
            return None;
        }
        // A compiled branch or loop needs the same type on each path.
        let is_in_a_branch = |definition: &Definition| match definition {
            Definition::Value(value) => {
                value.outwards().nth(2).is_none_or(|block| block.identity() != variable.scope.identity())
            }
            _ => false,
        };
        if variable.definitions.len() > 1 && variable.definitions.iter().any(is_in_a_branch) {
            for definition in &variable.definitions {
                let Definition::Value(value) = definition else { return None };
                self.partners.push(value.clone());
            }
        }
        Some(())
    }
}

pub(super) fn named_type(expr: &Expr) -> Option<ElementType> {
    ElementType::from_name(last_name(expr)?)
}

/// Whether a type is an integer of fewer than 64 bits. `None` if it is no type that the file shows.
fn is_narrow(ty: &Cursor) -> Option<bool> {
    let (mut ty, mut aliases) = (ty.clone(), FxHashSet::default());
    while let Some(alias) = Variable::at(&ty) {
        match &alias.definitions[..] {
            [Definition::Value(meant)] if aliases.insert(meant.identity()) => ty = meant.clone(),
            [Definition::Import, ..] => break,
            _ => return None,
        }
    }
    if matches!(ty.expr()?.as_builtin_call(), Some(("cpp.pointer", _))) {
        return Some(false);
    }
    named_type(ty.expr()?).map(|ty| !ty.is_float() && ty.bits() < 64)
}
