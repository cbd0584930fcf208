//! Program units: modules, procedures and the main program.

use std::sync::Arc;

use tree_sitter::Node;

use super::declarations::dim3;
use super::jumps::Jumps;
use super::scope::{Procedure, Role, Scope, Variable};
use super::specification::Unit;
use super::variables::{FILE_VARIABLES, PRESET_VARIABLES};
use super::{Lowering, bind_hidden, child_of_kind, children, library, nowhere, read};
use crate::ir::{Expr, ExprKind, Function, Name, Parameter, Stmt, StmtKind};
use crate::source::Span;

const HEADERS: [&str; 2] = ["subroutine_statement", "function_statement"];
const MAIN: &str = "main program";
/// The arguments of an elemental procedure, which may be arrays although its dummies are scalars.
const ELEMENTS: &str = "@elements";

impl Lowering<'_> {
    /// Modules and procedures first, and then a call of the main program.
    pub(super) fn file(&mut self, root: Node) -> Vec<Stmt> {
        // A file that the grammar cannot read at all is one broken unit.
        let units = if root.is_error() { vec![root] } else { self.items(root) };
        let start = nowhere(self.span(root));
        self.scopes.innermost().types.insert("dim3".into(), dim3(start));
        self.scopes.has_main = units.iter().any(|unit| unit.kind() == "program");
        self.declare_procedures(&units, Some(""));
        let (mut definitions, mut calls) = (Vec::new(), Vec::new());
        for unit in units {
            let span = self.span(unit);
            if matches!(unit.kind(), "module" | "submodule") {
                definitions.extend(self.module(unit));
            } else if let Some(function) = self.procedure(unit) {
                if header(unit).is_none() {
                    let call = ExprKind::Call(read(&function.name, span).into(), Vec::new());
                    calls.push(StmtKind::Expr(call.at(span)).at(span));
                }
                definitions.push(StmtKind::Function(Arc::new(function)).at(span));
            }
        }
        let mut body = std::mem::take(&mut self.scopes.statics);
        body.extend(definitions);
        let all = Expr::tuple(std::mem::take(&mut self.scopes.file_variables), start);
        let preset = Expr::tuple(std::mem::take(&mut self.scopes.preset_variables), start);
        body.push(bind_hidden(&FILE_VARIABLES.into(), all).at(start));
        body.push(bind_hidden(&PRESET_VARIABLES.into(), preset).at(start));
        body.extend(calls);
        // A procedure that the main program is not seen to call may be called at any time.
        body.push(self.forget(self.shared_with_other_files(start), start).at(start));
        body
    }

    /// Makes procedures known, since a call may come before the definition. Those of a `module` are the file's.
    fn declare_procedures(&mut self, units: &[Node], module: Option<&str>) {
        for header in units.iter().filter_map(|&unit| header(unit)) {
            let Some(key) = header.child_by_field_name("name").map(|name| self.key(name)) else { continue };
            let name = module.map_or(key.as_str().into(), |module| self.scopes.file_name(module, &key));
            self.scopes.declare(key, Variable::new(name, Role::Procedure { dummies: dummies(header).len() }));
        }
    }

    fn module(&mut self, unit: Node) -> Vec<Stmt> {
        let heading = unit.named_child(0).unwrap_or(unit);
        let name = child_of_kind(heading, "name").map(|name| self.key(name)).unwrap_or_default();
        let items = self.items(unit);
        self.scopes.open.push(Scope::default());
        // A submodule sees its ancestor.
        self.use_statement(heading);
        let procedures = contained(&items);
        self.declare_procedures(&procedures, Some(&name));
        let body =
            [self.specification(&items, Unit::Module(&name), &[]), self.definitions(&procedures)].concat();
        self.scopes.modules.extend(self.scopes.open.pop().map(|scope| (name, scope)));
        body
    }

    fn definitions(&mut self, units: &[Node]) -> Vec<Stmt> {
        let functions = units.iter().filter_map(|&unit| self.procedure(unit));
        functions
            .map(|function| (function.span, Arc::new(function)))
            .map(|(span, f)| StmtKind::Function(f).at(span))
            .collect()
    }

    /// A subroutine, a function or the main program.
    fn procedure(&mut self, unit: Node) -> Option<Function> {
        if !matches!(unit.kind(), "subroutine" | "function" | "program" | "ERROR") {
            return None;
        }
        self.nested(unit, |this| {
            let (header, span, items) = (header(unit), this.span(unit), this.items(unit));
            let name = header.and_then(|header| header.child_by_field_name("name"));
            let name: Name = name.map_or(MAIN.into(), |name| this.assigned_variable(&this.key(name)).name);
            let prefixes = header.map(|header| this.prefixes(header)).unwrap_or_default();
            let has = |prefix: &str| prefixes.iter().any(|own| own == prefix);
            let is_kernel = has("global") || has("grid_global");
            let is_device_code = is_kernel || (has("device") && !has("host"));

            this.scopes.open.push(Scope::default());
            let procedures = contained(&items);
            this.declare_procedures(&procedures, None);
            let survey = this.survey(&items);
            let own = Procedure { is_device_code, jumps: Jumps::new(survey.jumps), ..Procedure::default() };
            let outer = std::mem::replace(&mut this.scopes.procedure, own);
            let mut body = Vec::new();
            let dummies = header.map(dummies).unwrap_or_default();
            if has("elemental") {
                let given = dummies.iter().map(|&dummy| read(&this.key(dummy).into(), nowhere(span)));
                body.push(bind_hidden(&ELEMENTS.into(), Expr::tuple(given, span)).at(span));
            }
            body.extend(this.specification(
                &items,
                header.map_or(Unit::Main, Unit::Procedure),
                &survey.defined,
            ));
            if let Some(header) = header {
                body.push(this.prepare_outcome(header, has("elemental")));
            }
            body.extend(this.definitions(&procedures));
            body.extend(this.statements(&items));
            body.push(this.leave(span));
            let parameters = dummies.into_iter().map(|dummy| this.parameter(dummy)).collect();
            this.scopes.open.pop();
            this.scopes.procedure = outer;

            let decorators = Vec::from_iter(
                is_device_code.then(|| ExprKind::Builtin("fortran.device_code".into()).at(span)),
            );
            Function { name, span, parameters, is_kernel, decorators, body, ..Function::default() }
        })
    }

    /// The words before `subroutine` or `function`, and those in its `attributes(...)`.
    pub(super) fn prefixes(&self, header: Node) -> Vec<String> {
        let is_prefix = |part: &Node| matches!(part.kind(), "procedure_attributes" | "procedure_qualifier");
        let keys = children(header).into_iter().filter(is_prefix).map(|part| self.key(part));
        keys.flat_map(|key| key.split(['(', ',', ')']).map(String::from).collect::<Vec<_>>()).collect()
    }

    fn parameter(&self, dummy: Node) -> Parameter {
        let (key, span) = (self.key(dummy), self.span(dummy));
        let is_optional = self.scopes.variable(&key).is_some_and(|own| own.is_optional);
        Parameter {
            name: key.into(),
            span,
            default: is_optional.then(|| Expr::none(span)),
            ..Parameter::default()
        }
    }

    /// Works out what a procedure returns: its result, the names of its dummy arguments with their values on
    /// entry, and their values at the end. Gives the statement that keeps the values on entry.
    fn prepare_outcome(&mut self, header: Node, is_elemental: bool) -> Stmt {
        let span = nowhere(self.span(header));
        let mut result = match result_name(header) {
            Some(name) => library("result", [self.stored(&self.key(name), span)], span),
            None => Expr::none(span),
        };
        if is_elemental {
            result = library("for_each_element", [result, read(&ELEMENTS.into(), span)], span);
        }
        let keys: Vec<String> = dummies(header).into_iter().map(|dummy| self.key(dummy)).collect();
        let outputs =
            Expr::tuple(keys.iter().map(|key| self.output(key, span).unwrap_or(Expr::none(span))), span);
        let names = Expr::tuple(keys.iter().map(|key| Expr::text(key, span)), span);
        let on_entry: Name = "@entry".into();
        let keep = bind_hidden(&on_entry, Expr::tuple([names, outputs.clone()], span));
        self.scopes.procedure.outcome = Some(Expr::tuple([result, read(&on_entry, span), outputs], span));
        self.scopes.procedure.outcome_size = keys.len();
        keep.at(span)
    }

    pub(super) fn leave(&self, span: Span) -> Stmt {
        let Procedure { outcome, outcome_size, .. } = &self.scopes.procedure;
        StmtKind::Return(outcome.clone().filter(|_| self.can_imply(outcome_size / 16))).at(span)
    }
}

pub(super) fn header(unit: Node) -> Option<Node> {
    children(unit).into_iter().find(|child| HEADERS.contains(&child.kind()))
}

pub(super) fn dummies(header: Node) -> Vec<Node> {
    header.child_by_field_name("parameters").map(children).unwrap_or_default()
}

/// The variable that holds a function's value.
pub(super) fn result_name(header: Node) -> Option<Node> {
    let named = child_of_kind(header, "function_result").and_then(|result| result.named_child(0));
    named.or(header.child_by_field_name("name")).filter(|_| header.kind() == "function_statement")
}

/// The procedures after `contains`. Those under a preprocessor test are all read: each stands alone.
fn contained<'t>(items: &[Node<'t>]) -> Vec<Node<'t>> {
    let lists = items.iter().filter(|item| item.kind() == "internal_procedures");
    let (mut pending, mut procedures): (Vec<Node>, _) = (lists.copied().rev().collect(), Vec::new());
    while let Some(node) = pending.pop() {
        if node.kind() == "internal_procedures" || node.kind().starts_with("preproc_") {
            pending.extend(children(node).into_iter().rev());
        } else {
            procedures.push(node);
        }
    }
    procedures
}
