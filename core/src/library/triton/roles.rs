//! What a kernel uses each of its parameters as. Triton declares no types, so where a launch does not show an
//! argument, only the body tells a pointer from a number.
//!
//! In `tl.load(x + row * stride)`, the leftmost term that is not known to be a number is the pointer.

use rustc_hash::{FxHashMap, FxHashSet};

use super::kernel::Kernel;
use crate::eval::{Closure, Machine, Value};
use crate::ir::{
    self, Argument, ArgumentKind, Expr, ExprKind, Name, Node, Operator, Stmt, StmtKind, Target, UnaryOp,
};
use crate::num::BinOp;
use crate::source::Span;

/// Helpers within helpers that are looked into.
const MAX_DEPTH: usize = 8;
/// More items than a tuple of strides has.
const MAX_TUPLE: i128 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Pointer,
    Number,
    /// At least this many numbers, such as all the strides of a tensor.
    Tuple(usize),
    /// A descriptor or a function, for which no input can stand.
    Object,
}

/// The flags that have to be set, or cleared, to reach one branch.
pub(super) type Way = Vec<(Name, bool)>;

#[derive(Default)]
pub(super) struct Roles {
    roles: FxHashMap<Name, Role>,
    /// The parameters that each variable may be an offset from.
    bases: FxHashMap<Name, Vec<Name>>,
    constexprs: FxHashSet<Name>,
    pub(super) ways: Vec<Way>,

    pub(super) reads_its_index: bool,
}

impl Roles {
    pub(super) fn of(machine: &mut Machine, closure: &Closure) -> Roles {
        let mut roles = Roles::within(machine, closure, &mut Vec::new());
        roles.find_ways(&closure.function.body, &Way::new());
        roles
    }

    pub(super) fn of_parameter(&self, name: &str) -> Option<Role> {
        self.roles.get(name).copied()
    }

    /// Whether it is a constexpr that is tested and never computed with.
    pub(super) fn is_flag(&self, name: &Name) -> bool {
        self.ways.iter().flatten().any(|(own, _)| own == name)
    }

    /// `open` are the helpers that are being looked into.
    fn within(machine: &mut Machine, closure: &Closure, open: &mut Vec<Span>) -> Roles {
        let (function, mut roles) = (&closure.function, Roles::default());
        for parameter in &function.parameters {
            let declared = parameter.annotation.as_ref().map(|it| machine.evaluate_in(closure.scope, it));
            if declared.is_some_and(|declared| super::types::is_constexpr(&declared)) {
                roles.constexprs.insert(parameter.name.clone());
            }
            roles.bases.insert(parameter.name.clone(), vec![parameter.name.clone()]);
        }
        ir::walk(&function.body, &mut |node| {
            if let Node::Expr(expr) = node {
                roles.note_plain_use(expr);
            }
            true
        });
        open.push(function.span);
        ir::walk(&function.body, &mut |node| {
            match node {
                Node::Stmt(Stmt { kind: StmtKind::Assign(target, value), .. }) => {
                    roles.note_assignment(target, value)
                }

                Node::Target(Target::Bind(name, _)) => _ = roles.bases.entry(name.clone()).or_default(),
                Node::Expr(Expr { kind: ExprKind::Call(callee, arguments), .. }) => {
                    roles.note_call(machine, closure, callee, arguments, open);
                }
                _ => {}
            }
            true
        });
        open.pop();
        roles
    }

    fn note(&mut self, expr: &Expr, role: Role) {
        if let ExprKind::Name(name) = &expr.kind {
            self.roles.entry(name.clone()).or_insert(role);
        }
    }

    fn note_plain_use(&mut self, expr: &Expr) {
        let is_number =
            |side: &Expr| !matches!(side.kind, ExprKind::Literal(ir::Literal::None | ir::Literal::Text(_)));
        match &expr.kind {
            ExprKind::Binary(Operator::Basic(BinOp::Add | BinOp::Sub), left, right) => {
                for side in [left, right] {
                    if matches!(&side.kind, ExprKind::Name(name) if self.constexprs.contains(name)) {
                        self.note(side, Role::Number);
                    }
                }
            }
            // Flags are combined by these as well.
            ExprKind::Binary(Operator::Is | Operator::In | Operator::Basic(BinOp::And | BinOp::Or), ..) => {}
            ExprKind::Binary(_, left, right) if is_number(left) && is_number(right) => {
                [left, right].into_iter().for_each(|side| self.note(side, Role::Number));
            }
            ExprKind::Attribute(object, name)
                if matches!(&**name, "load" | "store" | "block_shape" | "block_type") =>
            {
                self.note(object, Role::Object);
            }
            ExprKind::Attribute(object, name) if &**name == "element_ty" => {
                if let ExprKind::Attribute(pointer, _) = &object.kind {
                    self.note(pointer, Role::Pointer);
                }
            }
            ExprKind::Index(object, index) => {
                if let (ExprKind::Name(name), ExprKind::Literal(ir::Literal::Int(at))) =
                    (&object.kind, &index.kind)
                {
                    let length = at.known().unwrap_or(0).clamp(0, MAX_TUPLE) as usize + 1;
                    if let Role::Tuple(known) = self.roles.entry(name.clone()).or_insert(Role::Tuple(0)) {
                        *known = length.max(*known);
                    }
                }
            }
            ExprKind::Call(callee, _) => self.note(callee, Role::Object),
            _ => {}
        }
    }

    /// The parameters that `expr` may be an offset from.
    fn bases_of(&self, expr: &Expr) -> Vec<Name> {
        match &expr.kind {
            ExprKind::Name(name) => {
                let may_point = |base: &&Name| {
                    !self.constexprs.contains(*base) && self.of_parameter(base) != Some(Role::Number)
                };
                self.bases.get(name).into_iter().flatten().filter(may_point).cloned().collect()
            }
            ExprKind::Binary(Operator::Basic(BinOp::Add), left, right) => {
                let bases = self.bases_of(left);
                if bases.is_empty() { self.bases_of(right) } else { bases }
            }
            ExprKind::Binary(Operator::Basic(BinOp::Sub), inner, _) | ExprKind::Index(inner, _) => {
                self.bases_of(inner)
            }
            ExprKind::Conditional(parts) => [self.bases_of(&parts[1]), self.bases_of(&parts[2])].concat(),
            ExprKind::Call(callee, arguments) => match (&callee.kind, arguments.first()) {
                (ExprKind::Attribute(_, name), Some(first))
                    if matches!(&**name, "multiple_of" | "max_contiguous") =>
                {
                    self.bases_of(&first.value)
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    fn note_assignment(&mut self, target: &Target, value: &Expr) {
        match (target, &value.kind) {
            (Target::Bind(name, _), _) => {
                for base in self.bases_of(value) {
                    let known = self.bases.entry(name.clone()).or_default();
                    known.extend((!known.contains(&base)).then_some(base));
                }
            }
            (Target::Unpack(targets), ExprKind::Tuple(values)) => {
                targets
                    .iter()
                    .zip(values)
                    .for_each(|(target, value)| self.note_assignment(target, &value.value));
            }
            (Target::Unpack(_), _) => self.note(value, Role::Object),
            _ => {}
        }
    }

    fn note_pointer(&mut self, expr: &Expr) {
        for base in self.bases_of(expr) {
            self.roles.entry(base).or_insert(Role::Pointer);
        }
    }

    fn note_call(
        &mut self,
        machine: &mut Machine,
        closure: &Closure,
        callee: &Expr,
        arguments: &[Argument],
        open: &mut Vec<Span>,
    ) {
        if callee.path().is_none_or(|path| self.bases.contains_key(&path[0])) {
            return;
        }
        let argument = |position: usize, keyword: &str| {
            let by_position =
                arguments.get(position).filter(|own| matches!(own.kind, ArgumentKind::Positional));
            let by_name = || {
                arguments
                    .iter()
                    .find(|own| matches!(&own.kind, ArgumentKind::Keyword(name) if **name == *keyword))
            };
            by_position.or_else(by_name).map(|own| &own.value)
        };
        let callee = machine.evaluate_in(closure.scope, callee);
        match (&callee, callee.as_model::<Kernel>()) {
            (Value::Native(native), _) if native.name == "program_id" => self.reads_its_index = true,
            (Value::Native(native), _) if super::memory::takes_a_pointer(native.name) => {
                argument(0, "pointer")
                    .or(argument(0, "base"))
                    .into_iter()
                    .for_each(|pointer| self.note_pointer(pointer));
            }
            (_, Some(helper)) if open.len() < MAX_DEPTH && !open.contains(&helper.closure.function.span) => {
                let inner = Roles::within(machine, &helper.closure, open);
                self.reads_its_index |= inner.reads_its_index;
                for (at, parameter) in helper.closure.function.parameters.iter().enumerate() {
                    match (inner.of_parameter(&parameter.name), argument(at, &parameter.name)) {
                        (Some(Role::Pointer), Some(given)) => self.note_pointer(given),
                        (Some(role), Some(given)) => self.note(given, role),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }

    /// Notes the way into each branch of `body`, which `outer` leads to.
    fn find_ways(&mut self, body: &[Stmt], outer: &Way) {
        ir::walk(body, &mut |node| {
            let (condition, sides) = match node {
                Node::Stmt(Stmt { kind: StmtKind::If(condition, then, otherwise), .. }) => {
                    (condition, [&then[..], otherwise])
                }
                Node::Expr(Expr { kind: ExprKind::Conditional(parts), .. }) => (&parts[0], [&[][..], &[]]),
                _ => return true,
            };
            for (holds, side) in [true, false].into_iter().zip(sides) {
                let mut way = outer.clone();
                self.require(condition, holds, &mut way);
                self.ways.extend((way.len() > outer.len()).then(|| way.clone()));
                self.find_ways(side, &way);
            }
            matches!(node, Node::Expr(_))
        });
    }

    /// Adds settings of flags under which `condition` can be as `holds` says.
    fn require(&self, condition: &Expr, holds: bool, way: &mut Way) {
        match (&condition.kind, holds) {
            (ExprKind::Name(name), _)
                if self.constexprs.contains(name) && self.of_parameter(name).is_none() =>
            {
                way.extend(way.iter().all(|(own, _)| own != name).then(|| (name.clone(), holds)));
            }
            (ExprKind::Unary(UnaryOp::Not, inner), _) => self.require(inner, !holds, way),
            (
                ExprKind::And(a, b)
                | ExprKind::Or(a, b)
                | ExprKind::Binary(Operator::Basic(BinOp::And | BinOp::Or), a, b),
                _,
            ) => {
                [a, b].into_iter().for_each(|side| self.require(side, holds, way));
            }
            _ => {
                if let Some(("python.branch", [inner])) = condition.as_builtin_call() {
                    self.require(&inner.value, holds, way);
                }
            }
        }
    }
}
