//! Calls, and what they do to the variables that they are given.
//!
//! Arguments are passed by reference, and the standard lets a procedure change one under its dummy's name only.
//! So values are copied in, and a procedure returns what it leaves in its dummies beside its result.
//! `fortran.returned` copies those to the locations of the actual arguments.

use tree_sitter::Node;

use super::scope::{Role, Variable};
use super::variables::FILE_VARIABLES;
use super::{Lowering, child_of_kind, children, library, nowhere, read};
use crate::ir::{Argument, ArgumentKind, Expr, ExprKind, Name, StmtKind};
use crate::source::Span;

/// Subroutines that end the program.
const STOPPING: [&str; 3] = ["exit", "abort", "mpi_abort"];

/// The intrinsic subroutines that change none but their arguments. Others may change what the file's units share.
const INTRINSIC: [&str; 14] = [
    "c_f_pointer",
    "cpu_time",
    "date_and_time",
    "execute_command_line",
    "flush",
    "get_command",
    "get_command_argument",
    "get_environment_variable",
    "getarg",
    "mvbits",
    "random_init",
    "random_number",
    "random_seed",
    "system_clock",
];

/// An actual argument.
#[derive(Clone, Copy)]
struct Actual<'t> {
    keyword: Option<Node<'t>>,
    value: Node<'t>,
}

fn actuals(list: Option<Node>) -> Vec<Actual> {
    let actual = |item| match children(item)[..] {
        [keyword, value] if item.kind() == "keyword_argument" => Actual { keyword: Some(keyword), value },
        _ => Actual { keyword: None, value: item },
    };
    list.map(children).unwrap_or_default().into_iter().map(actual).collect()
}

/// What a call goes to.
enum Callee<'t> {
    /// A procedure of this file, or a dummy one, and the object that it is bound to.
    Followed(Name, Option<Node<'t>>),
    /// One of several procedures of this file.
    Ambiguous(Option<Node<'t>>),
    /// An intrinsic, or a procedure of another file.
    Foreign,
}

impl Lowering<'_> {
    pub(super) fn call_statement(&mut self, node: Node, span: Span) -> Option<Vec<StmtKind>> {
        let name = node.child_by_field_name("subroutine")?;
        let (key, actuals) = (self.key(name), actuals(child_of_kind(node, "argument_list")));
        let callee = self.callee(name, actuals.len());
        if let Some(sizes) = child_of_kind(node, "cuda_kernel_argument_list") {
            let kernel = match callee {
                Callee::Followed(kernel, _) => read(&kernel, self.span(name)),
                _ => Expr::unknown("this kernel is not followed", self.span(name)),
            };
            let sizes: Vec<_> = children(sizes).into_iter().map(|size| self.expression(size)).collect();
            let launch = library("launch", std::iter::once(kernel).chain(sizes), span);
            let launch = ExprKind::Call(launch.into(), self.passed(&actuals)).at(span);
            self.scopes.procedure.accesses += 1;
            return Some(vec![StmtKind::Expr(launch)]);
        }
        if !matches!(callee, Callee::Foreign) {
            return Some(vec![StmtKind::Expr(self.own_call(callee, actuals, span))]);
        }
        if let Some(kinds) = self.intrinsic_subroutine(&key, &actuals, span) {
            return Some(kinds);
        }
        let arguments = self.arguments_of(&actuals, Self::expression);
        let call = ExprKind::Call(self.expression(name).into(), arguments).at(span);
        let mut changed = self.changed_by(&key, &actuals, true);
        if !INTRINSIC.contains(&key.as_str()) && !self.scopes.procedure.is_device_code {
            changed.extend(self.shared_with_other_files(span));
        }
        Some(vec![StmtKind::Expr(call), self.forget(changed, span)])
    }

    fn intrinsic_subroutine(&mut self, key: &str, actuals: &[Actual], span: Span) -> Option<Vec<StmtKind>> {
        if STOPPING.contains(&key) {
            return Some(vec![StmtKind::Abort]);
        }
        if key == "c_f_pointer" {
            let pointer = self.actual(actuals, 1, "fptr")?;
            let (key, place) = (self.key(pointer), self.span(pointer));
            self.scopes.variable(&key).filter(|variable| variable.is_array())?;
            let adopt = ExprKind::Builtin("fortran.adopt".into()).at(span);
            let adopted = ExprKind::Call(adopt.into(), self.arguments_of(actuals, Self::expression)).at(span);
            return Some(vec![self.update(&key, place, adopted)]);
        }
        if key == "move_alloc" {
            let ends = [self.actual(actuals, 0, "from")?, self.actual(actuals, 1, "to")?];
            let locations = ends.map(|end| self.location(&self.key(end), span));
            return Some(vec![StmtKind::Expr(library("move_allocation", locations, span))]);
        }
        None
    }

    fn actual<'t>(&self, actuals: &[Actual<'t>], position: usize, name: &str) -> Option<Node<'t>> {
        let named = actuals.iter().find(|actual| actual.keyword.is_some_and(|own| self.key(own) == name));
        Some(named.or(actuals.get(position).filter(|actual| actual.keyword.is_none()))?.value)
    }

    /// `name(...)`, where `name` is no array.
    pub(super) fn function_call(&mut self, name: Node, list: Node, span: Span) -> Expr {
        let (key, actuals) = (self.key(name), actuals(Some(list)));
        let callee = self.callee(name, actuals.len());
        if !matches!(callee, Callee::Foreign) {
            return self.own_call(callee, actuals, span);
        }
        if let Some(structure) = self.structure(&key, &actuals, span) {
            return structure;
        }
        if key == "present"
            && let [only] = &actuals[..]
            && let Some(dummy) = self.scopes.variable(&self.key(only.value))
        {
            return read(&presence(&dummy.name), span);
        }
        let lower = match key.as_str() {
            "allocated" | "associated" => Self::passed_value,
            _ if key.starts_with("cudamem") => Self::passed_value,
            _ => Self::expression,
        };
        let arguments = self.arguments_of(&actuals, lower);
        // What a module that is not used here defines hides no intrinsic.
        let function = match self.scopes.file_names.contains(key.as_str()) {
            true => ExprKind::Builtin(key.as_str().into()).at(self.span(name)),
            false => self.expression(name),
        };
        let call = ExprKind::Call(function.into(), arguments).at(span);
        let effect = match self.actual(&actuals, 0, "devptr").zip(self.actual(&actuals, 1, "count")) {
            Some((pointer, count))
                if key == "cudamalloc" && self.scopes.variable(&self.key(pointer)).is_some() =>
            {
                let arguments = [self.expression(pointer), self.expression(count)];
                self.update(&self.key(pointer), self.span(pointer), library("reserve", arguments, span))
            }
            _ => match self.changed_by(&key, &actuals, false) {
                changed if changed.is_empty() => return call,
                changed => self.forget(changed, span),
            },
        };
        with_effect(call, effect)
    }

    /// The locations that a foreign procedure may change. Without an interface, a function is taken to leave its
    /// arguments alone, but CUDA's answer through theirs: `status = cudaGetDeviceCount(n)`.
    fn changed_by(&self, key: &str, actuals: &[Actual], is_subroutine: bool) -> Vec<Expr> {
        let is_query =
            ["get", "occupancy", "pitch", "elapsed", "create"].iter().any(|part| key.contains(part));
        let mut changed = Vec::new();
        for (at, actual) in actuals.iter().enumerate() {
            let may_change = match self.scopes.callable(key) {
                Some(Variable { role: Role::External(dummies), .. }) => {
                    let keyword = actual.keyword.map(|keyword| self.key(keyword));
                    let named = keyword.map(|keyword| dummies.iter().find(|(own, _)| *own == keyword));
                    named.unwrap_or(dummies.get(at)).is_none_or(|&(_, may_change)| may_change)
                }
                _ => {
                    is_subroutine
                        || (key.starts_with("cu") && is_query)
                        || (key.starts_with("cudamem") && at == 0)
                }
            };
            changed.extend(may_change.then(|| self.location_of_value(actual.value)));
        }
        changed
    }

    fn callee<'t>(&self, name: Node<'t>, count: usize) -> Callee<'t> {
        let key = self.key(name);
        let object = name.named_child(0).filter(|_| name.kind() == "derived_type_member_expression");
        if let Some((object, (_, binding))) = object.zip(key.rsplit_once('%')) {
            return match self.scopes.variable(&self.key(object)).map(|own| &own.role) {
                Some(Role::Structure { ty, is_polymorphic }) => match ty.bindings.get(binding) {
                    Some(Some(procedure)) if !is_polymorphic => {
                        Callee::Followed(procedure.clone(), Some(object))
                    }
                    Some(_) => Callee::Ambiguous(Some(object)),
                    None => Callee::Foreign,
                },
                _ => Callee::Foreign,
            };
        }
        let fits = |own: &&Variable| !matches!(own.role, Role::Procedure { dummies } if dummies < count);
        match self.scopes.callable(&key) {
            Some(Variable { name, role: Role::Procedure { .. }, .. }) => Callee::Followed(name.clone(), None),
            Some(Variable { role: Role::Generic(all), .. }) => {
                match all.iter().filter(fits).collect::<Vec<_>>()[..] {
                    // With a type of the same name, the call may be to its constructor.
                    [Variable { name, role: Role::Procedure { .. }, .. }]
                        if self.scopes.derived_type(&key).is_none() =>
                    {
                        Callee::Followed(name.clone(), None)
                    }
                    _ => Callee::Ambiguous(None),
                }
            }
            _ => Callee::Foreign,
        }
    }

    fn own_call<'t>(&mut self, callee: Callee<'t>, mut actuals: Vec<Actual<'t>>, span: Span) -> Expr {
        self.scopes.procedure.accesses += 1;
        let (procedure, object) = match callee {
            Callee::Followed(name, object) => (read(&name, nowhere(span)), object),
            Callee::Ambiguous(object) => {
                (Expr::unknown("it is not known which procedure is called", span), object)
            }
            Callee::Foreign => (Expr::none(span), None),
        };
        actuals.splice(0..0, object.map(|value| Actual { keyword: None, value }));
        let call = ExprKind::Call(procedure.into(), self.passed(&actuals)).at(span);
        let mut arguments: Vec<Argument> =
            [call, self.targets(span), read(&FILE_VARIABLES.into(), nowhere(span))]
                .map(Argument::from)
                .into();
        arguments.extend(self.arguments_of(&actuals, |this, value| this.location_of_value(value)));
        ExprKind::Call(ExprKind::Builtin("fortran.returned".into()).at(span).into(), arguments).at(span)
    }

    fn passed(&mut self, actuals: &[Actual]) -> Vec<Argument> {
        self.arguments_of(actuals, Self::passed_value)
    }

    /// What a dummy argument gets. An element stands for itself and for all after it, and a pointer for its target.
    fn passed_value(&mut self, node: Node) -> Expr {
        let (key, span) = (self.key(node), self.span(node));
        match self.scopes.variable(&key) {
            Some(dummy) if dummy.is_optional => {
                library("if_present", [self.stored(&key, span), read(&presence(&dummy.name), span)], span)
            }
            Some(variable) if variable.is_data() => self.stored(&key, span),
            _ => match self.expression(node) {
                Expr { kind: ExprKind::Index(array, subscripts), .. } => {
                    library("part", [*array, *subscripts], span)
                }
                value => value,
            },
        }
    }

    pub(super) fn arguments(&mut self, list: Node) -> Vec<Argument> {
        self.arguments_of(&actuals(Some(list)), Self::expression)
    }

    fn arguments_of(&mut self, actuals: &[Actual], lower: impl Fn(&mut Self, Node) -> Expr) -> Vec<Argument> {
        let argument = |actual: &Actual| Argument {
            kind: actual
                .keyword
                .map_or(ArgumentKind::Positional, |name| ArgumentKind::Keyword(self.key(name).into())),
            value: lower(self, actual.value),
        };
        actuals.iter().map(argument).collect()
    }

    /// The value of `ty(...)`, if `ty` is a derived type: its components in order.
    fn structure(&mut self, ty: &str, actuals: &[Actual], span: Span) -> Option<Expr> {
        let ty = self.scopes.derived_type(ty).filter(|ty| self.can_imply(ty.components.len() / 16))?;
        let mut components = Vec::new();
        for (at, (key, component)) in ty.components.iter().enumerate() {
            components.push(match self.actual(actuals, at, key) {
                Some(given) => self.expression(given),
                None => component.initial.clone().unwrap_or(Expr::none(span)),
            });
        }
        Some(Expr::tuple(components, span))
    }
}

/// The variable that says whether an optional dummy argument is present.
pub(super) fn presence(dummy: &str) -> Name {
    format!("{dummy}@present").into()
}

/// `value`, after which the statement `effect` runs.
fn with_effect(value: Expr, effect: StmtKind) -> Expr {
    let span = value.span;
    match effect {
        StmtKind::Assign(target, new) => {
            library("first", [value, ExprKind::Assign(target.into(), new.into()).at(span)], span)
        }
        StmtKind::Expr(effect) => library("first", [value, effect], span),
        _ => value,
    }
}
