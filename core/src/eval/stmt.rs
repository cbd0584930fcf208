//! Executing statements.

use super::machine::with_stack;
use super::{Answered, Machine, Mode, Obligation, Truth, Value};
use crate::ir::{Expr, Stmt, StmtKind, Target};
use crate::source::Span;

/// How a statement ended. Where its branches end differently, the one that goes furthest counts,
/// and the others leave a guard behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Flow {
    Next,
    Continue,
    Break,
    Return,
    Abort,
}

impl Machine<'_> {
    pub(super) fn execute_all(&mut self, body: &[Stmt]) -> Flow {
        body.iter().map(|stmt| self.execute(stmt)).find(|flow| *flow != Flow::Next).unwrap_or(Flow::Next)
    }

    /// For the body of a module or a class, where one failing statement must not hide the rest.
    pub(super) fn execute_leniently(&mut self, body: &[Stmt]) {
        for stmt in body {
            self.execute_alone(stmt);
        }
    }

    /// Outside any function, each statement has the budget of host code to itself.
    pub(super) fn execute_alone(&mut self, stmt: &Stmt) -> Flow {
        let mut flow = self.execute(stmt);
        if self.frames.is_empty() && self.importing.is_none() {
            if self.is_past_host_budget() {
                self.resume_after(stmt);
                flow = Flow::Next;
            }
            self.host_start = self.steps();
        }
        flow
    }

    pub(super) fn in_scope<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.store.new_table(Some(self.scope));
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = body(self);
        self.scope = outer;
        self.store.release(scope);
        result
    }

    fn execute(&mut self, stmt: &Stmt) -> Flow {
        if self.spend(1).is_err() {
            return Flow::Abort;
        }
        self.statement = stmt.span;
        let flow = with_stack(|| self.execute_kind(stmt));
        if self.has_aborted
            || flow == Flow::Abort && matches!(stmt.kind, StmtKind::Abort | StmtKind::Assert(_))
        {
            tracing::trace!(at = self.snippet(stmt.span).lines().next(), "a path ends");
        }
        if std::mem::take(&mut self.has_aborted) { Flow::Abort } else { flow }
    }

    fn execute_kind(&mut self, stmt: &Stmt) -> Flow {
        match &stmt.kind {
            StmtKind::Expr(expr) => drop(self.evaluate(expr)),
            StmtKind::Show(expr) => self.show(expr),
            StmtKind::Assign(target, value) => {
                if let Target::Bind(name, _) = target {
                    self.assigning = Some((value.span, name.clone()));
                }
                let source = value.span;
                let value =
                    self.survey_spread(target, value).unwrap_or_else(|| self.assigned_value(target, value));
                if !self.has_aborted {
                    self.assign_from(target, value, source);
                }
            }
            StmtKind::Field(name, annotation) => {
                if self
                    .compiler
                    .is_some_and(|compiler| compiler.declares_a_constant(&self.evaluate(annotation)))
                {
                    self.declare_constant(name.clone());
                }
            }
            StmtKind::If(written, then, otherwise) => {
                let condition = self.evaluate(written);
                if let Some(Stmt { kind: StmtKind::Abort, .. }) = then.last() {
                    self.survey_requirement(written, &condition, false);
                }
                if !self.has_aborted {
                    return self.branch(&condition, then, otherwise);
                }
            }
            StmtKind::For(target, source, body) => {
                let source = self.evaluate(source);
                if !self.has_aborted {
                    return self.run_for(target, &source, body, stmt.span);
                }
            }
            StmtKind::While { condition, body, step } => return self.run_while(condition, body, step),
            StmtKind::Return(value) => {
                let value = value.as_ref().map_or(Value::None, |value| self.evaluate(value));
                // Nothing here calls the outermost function, so a function that it hands out takes any call.
                if self.frames.len() == 1 && self.mode == Mode::Host && self.types().is_some() {
                    self.export(&value, stmt.span);
                }
                let since = self.frames.last().map_or(0, |frame| frame.guards);
                let condition = self.condition_since(since);
                if let Some(frame) = self.frames.last_mut().filter(|_| !self.has_aborted) {
                    frame.returns.push((condition, value));
                }
                return Flow::Return;
            }
            StmtKind::Break => return Flow::Break,
            StmtKind::Continue => return Flow::Continue,
            StmtKind::Abort => return Flow::Abort,
            StmtKind::Assert(condition) => return self.assert(condition, stmt.span),
            StmtKind::Try { body, handler } => {
                return match self.execute_all(body) {
                    Flow::Abort => self.execute_all(handler),
                    flow => flow,
                };
            }
            StmtKind::Block(body) => return self.in_scope(|machine| machine.execute_all(body)),
            StmtKind::Function(function) => {
                let scope = match &self.definitions.open_class {
                    Some(class) if class.members == self.scope && !class.definition.encloses_methods => {
                        self.store.table(self.scope).parent.unwrap_or(self.scope)
                    }
                    _ => self.scope,
                };
                let value = self.define_function(function, scope);
                self.store.set(self.scope, function.name.clone(), value);
            }
            StmtKind::Class(class) => {
                let value = self.define_class(class);
                self.store.set(self.scope, class.name.clone(), value);
            }
            StmtKind::Overload(function) => self.define_overload(function),
            StmtKind::Template(template) => self.define_template(template),
            StmtKind::Namespace(name, body) => self.extend_namespace(name, body),
            StmtKind::Use(namespace) => self.use_namespace(namespace),
            StmtKind::Import(import) => self.import(import, stmt.span),
        }
        Flow::Next
    }

    /// What the right side of an assignment gives its variable. One that lowering has added is written nowhere.
    fn assigned_value(&mut self, target: &Target, written: &Expr) -> Value {
        let value = self.evaluate(written);
        let Some(compiler) = self.compiler else { return value };
        match target {
            Target::Bind(_, span) if span.start == span.end => value,
            Target::Bind(name, _) => {
                compiler.assigned(value, self.store.table(self.scope).constants.contains(name))
            }
            // Only a constructor sets fields, and Python runs that.
            Target::Attribute(..) => value,
            _ => compiler.assigned(value, false),
        }
    }

    fn assert(&mut self, written: &Expr, span: Span) -> Flow {
        let condition = self.evaluate(written);
        self.survey_requirement(written, &condition, true);
        let holds = match self.truth(&condition) {
            Truth::Known(holds) => holds,
            Truth::Runtime(condition) if condition.decide() == Some(false) => false,
            Truth::Runtime(condition) => {
                self.assume(condition);
                true
            }
            Truth::Unknown(_) => {
                self.learn_of_unknowns(written, true);
                true
            }
        };
        if !holds && self.toolchain.reports_mistakes {
            self.oblige(Obligation::Mistake("this assertion does not hold".into()), span);
        }
        if holds { Flow::Next } else { Flow::Abort }
    }

    fn show(&mut self, expr: &Expr) {
        let value = self.evaluate(expr);
        let text = self.text_of(&value);
        let (unknown, subject) = (Value::first_unknown([&value]), value.subject().and_then(Result::ok));
        self.trace.answers.push(Answered { span: expr.span, text, unknown, subject });
    }
}
