//! The user's functions: defining them, binding their parameters and running their bodies.

use std::sync::Arc;

use super::job::Conversion;
use super::machine::with_stack;
use super::stmt::Flow;
use super::{Arguments, Machine, Native, TableId, Unknown, Value};
use crate::ir::{self, Expr, Parameter, ParameterKind};
use crate::num::Int;
use crate::source::Span;

const MAX_CALL_DEPTH: usize = 100;
/// How often a function may re-enter itself through conditions that are not decided.
const MAX_OPEN_RECURSION: usize = 2;

/// What a function gets as its first argument when it is reached through an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Receiver {
    #[default]
    Object,
    Class,
    Nothing,
    /// The object, and reading the member already calls it.
    Property,
    /// The same, and the object keeps the result.
    CachedProperty,
}

#[derive(Clone, Debug)]
pub(crate) struct Closure {
    pub(crate) function: Arc<ir::Function>,
    pub(crate) scope: TableId,
    pub(crate) receiver: Receiver,
    /// Takes every call instead, with the plain function as its first argument. This is how
    /// `@cute.jit` and `__global__` act.
    pub(crate) intercept: Option<Native>,
    /// Whether a toolchain compiles its text, and so that of the functions inside it.
    pub(crate) is_compiled: bool,
    /// Whether it has a decorator that is not understood.
    pub(super) is_wrapped: bool,
}

impl Closure {
    pub(super) fn new(function: &Arc<ir::Function>, scope: TableId, receiver: Receiver) -> Closure {
        Closure {
            function: function.clone(),
            scope,
            receiver,
            intercept: None,
            is_compiled: false,
            is_wrapped: false,
        }
    }

    /// The same function, compiled by the toolchain that takes its calls with `intercept`.
    pub(crate) fn compiled_by(&self, intercept: Native) -> Value {
        Value::Function(Arc::new(Closure { intercept: Some(intercept), is_compiled: true, ..self.clone() }))
    }

    /// The same function, whose calls go to `intercept`, unless they already go elsewhere.
    pub(crate) fn intercepted_by(&self, intercept: Native) -> Value {
        Value::Function(Arc::new(Closure { intercept: self.intercept.or(Some(intercept)), ..self.clone() }))
    }

    pub(crate) fn with_receiver(&self, receiver: Receiver) -> Value {
        Value::Function(Arc::new(Closure { receiver, ..self.clone() }))
    }
}

pub(super) struct Frame {
    pub(super) call: Span,
    /// Whether that call is in the code that made this job.
    pub(super) starts_job: bool,
    is_compiled: bool,
    pub(super) function: Arc<ir::Function>,
    pub(super) scope: TableId,
    /// How many guards held at the call.
    pub(super) guards: usize,
    /// How many widened loops were around the call.
    loops: usize,
    /// Each value returned so far, with the condition under which it is.
    pub(super) returns: Vec<(Result<Int, Unknown>, Value)>,
}

impl Machine<'_> {
    pub(super) fn define_function(&mut self, function: &Arc<ir::Function>, scope: TableId) -> Value {
        let scope = if function.captures.is_empty() { scope } else { self.store.new_table(Some(scope)) };
        for (name, expr) in &function.captures {
            let value = self.evaluate(expr);
            self.store.set(scope, name.clone(), value);
        }
        self.store.capture(scope);
        let closure = Closure {
            is_compiled: self.is_in_compiled_function(),
            ..Closure::new(function, scope, Receiver::Object)
        };
        let mut value = Value::Function(Arc::new(closure));
        // An object around it may not be callable at all, as one that launches a kernel by `kernel[grid]` is not.
        let mut callable = value.clone();
        for decorator in function.decorators.chunks(1).rev() {
            value = self.decorate(value, decorator);
            let is_callable =
                |it: &super::Object| self.class_member(it.class.lineage(), super::class::CALL).is_some();
            if !matches!(&value, Value::Object(it) if !is_callable(it)) {
                callable = value.clone();
            }
        }
        self.note_function(function, &callable);
        value
    }

    /// A decorator that is not understood is taken to leave its function or class as it is.
    pub(super) fn decorate(&mut self, definition: Value, decorators: &[Expr]) -> Value {
        decorators.iter().rev().fold(definition, |definition, decorator| {
            let callee = self.evaluate(decorator);
            match self.call(&callee, Arguments::of([definition.clone()]), decorator.span) {
                Value::Unknown(_) | Value::None => match definition {
                    Value::Function(closure) => {
                        Value::Function(Arc::new(Closure { is_wrapped: true, ..(*closure).clone() }))
                    }
                    other => other,
                },
                decorated => decorated,
            }
        })
    }

    pub(super) fn call_closure(
        &mut self,
        closure: &Arc<Closure>,
        mut arguments: Arguments,
        span: Span,
    ) -> Value {
        if let Some(intercept) = closure.intercept {
            let plain = Value::Function(Arc::new(Closure { intercept: None, ..(**closure).clone() }));
            let outcome = self.call_native(intercept, Arguments::of([plain]).followed_by(arguments), span);
            return self.settle(outcome, span);
        }
        let function = &closure.function;
        if let Some(entry) = arguments.entry.take() {
            self.defer(closure, arguments, *entry, span);
            return Value::unknown(format!(
                "`{}` is compiled, and its result is not followed",
                function.name
            ));
        } else if let Err(unknown) = self.check_recursion(function, &arguments) {
            return unknown.into();
        }
        let has_references = function.parameters.iter().any(|it| it.kind == ParameterKind::Reference);
        let places = if has_references { arguments.places.clone() } else { Vec::new() };
        if has_references && self.is_scripting() {
            let referred = function.parameters.iter().zip(&arguments.spans);
            let referred = referred.filter(|(parameter, _)| parameter.kind == ParameterKind::Reference);
            referred.filter_map(|(_, span)| *span).for_each(|span| self.doubt_load(span));
        }
        let (scope, (result, checked)) = self.in_frame(closure, None, span, |machine| {
            machine.bind_parameters(function, arguments, None);
            (machine.scope, machine.run_body(closure))
        });
        checked.into_iter().for_each(|condition| self.assume(condition));
        self.write_back(function, scope, &places);
        self.store.release(scope);
        result
    }

    /// Runs `body` as a call of `closure`, in a new scope. A job brings the one that it has `prepared`.
    pub(super) fn in_frame<T>(
        &mut self,
        closure: &Closure,
        prepared: Option<TableId>,
        call: Span,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let scope = prepared.unwrap_or_else(|| self.store.new_table(Some(closure.scope)));
        let outer = (std::mem::replace(&mut self.scope, scope), self.statement, self.assigning.take());
        let outer_guards = self.guards.len();
        // In a kernel, such a decorator may be what picks the threads that run the function.
        if self.mode == super::Mode::Device && closure.is_wrapped {
            self.guards.push(super::Guard::Opaque(Unknown::because("a decorator is not understood")));
        }
        self.frames.push(Frame {
            call,
            starts_job: prepared.is_some(),
            is_compiled: closure.is_compiled,
            function: closure.function.clone(),
            scope,
            guards: self.guards.len(),
            loops: self.passes.depth,
            returns: Vec::new(),
        });
        let result = body(self);
        self.frames.pop();
        self.guards.truncate(outer_guards);
        (self.scope, self.statement, self.assigning) = outer;
        result
    }

    /// Runs the function whose frame is the last, and whose parameters are bound. Returns its result, and what
    /// host code has checked on its only way out, which then holds for the caller too.
    pub(super) fn run_body(&mut self, closure: &Closure) -> (Value, Vec<Int>) {
        let function = &closure.function;
        self.trace.bodies_run += 1;
        let is_first = self.trace.entered.insert(function.span);
        if is_first {
            self.note_file_read(function.span.file);
        }
        if !self.is_blind(function) {
            self.trace.entered_blindly.remove(&function.span);
        } else if is_first {
            self.trace.entered_blindly.insert(function.span);
        }
        for (parameters, scope) in [(&function.generics, closure.scope), (&function.parameters, self.scope)] {
            for Parameter { name, span, .. } in parameters.iter().filter(|_| self.program.notes_uses) {
                if let Some(value) = self.field(scope, name).cloned() {
                    self.note_binding(name, *span, &value, true);
                }
            }
        }
        let flow = with_stack(|| self.execute_all(&function.body));
        let returns =
            self.frames.last_mut().map(|frame| std::mem::take(&mut frame.returns)).unwrap_or_default();

        let has_one_exit = returns.len() + usize::from(flow == Flow::Next) == 1 && flow != Flow::Abort;
        let since = self
            .frames
            .last()
            .filter(|_| has_one_exit && self.mode == super::Mode::Host)
            .map(|frame| frame.guards);
        let checked = since
            .and_then(|since| self.guards.get(since..))
            .unwrap_or_default()
            .iter()
            .filter_map(super::Guard::condition);
        let checked = checked.filter(|condition| !condition.is_opaque()).cloned().collect();
        // The last way out is taken when no earlier one was, so its condition does not matter.
        // A function that declares a result never gets to its end without one.
        let has_result = self.types().is_some() && returns.iter().any(|(_, it)| matches!(it, Value::Int(_)));
        let mut returns = returns.into_iter().rev();
        let last = match flow {
            Flow::Next if !has_result => Some(Value::None),
            _ => returns.next().map(|(_, value)| value),
        };
        let result = match last {
            Some(last) => {
                returns.fold(last, |later, (condition, value)| self.join(&condition, &value, &later))
            }
            None => {
                self.has_aborted = true;
                Value::unknown(format!("`{}` does not return", function.name))
            }
        };
        (result, checked)
    }

    fn is_blind(&self, function: &ir::Function) -> bool {
        let first = || self.store.get(self.scope, &function.parameters.first()?.name);
        self.mode == super::Mode::Host
            && (self.toolchain.is_public)(&function.name)
            && matches!(first(), Some(Value::Unknown(lost)) if lost.path().is_none())
    }

    fn check_recursion(
        &mut self,
        function: &Arc<ir::Function>,
        arguments: &Arguments,
    ) -> Result<(), Unknown> {
        // A recursion that has met the limit is left at once. Each of its other calls would go as deep again.
        self.is_unwinding =
            self.frames.len() >= MAX_CALL_DEPTH || self.is_unwinding && !self.frames.is_empty();
        let is_running = || self.frames.iter().any(|frame| Arc::ptr_eq(&frame.function, function));
        if self.frames.len() >= MAX_CALL_DEPTH || self.is_unwinding && is_running() {
            return Err(self.give_up(format!("calls are nested more than {MAX_CALL_DEPTH} deep, the limit")));
        }
        let mut guards_at_entry: Vec<usize> = self
            .frames
            .iter()
            .filter(|frame| Arc::ptr_eq(&frame.function, function))
            .map(|f| f.guards)
            .collect();
        guards_at_entry.push(self.guards.len());
        guards_at_entry.dedup();
        // A walk over an unknown structure would try every branch at every level, and learn nothing.
        let is_blind =
            guards_at_entry.len() > 1 && arguments.values().any(|value| matches!(value, Value::Unknown(_)));
        // Each pass of the loop would run the whole function again, with that loop in it.
        let is_in_own_loop = self
            .frames
            .iter()
            .any(|frame| Arc::ptr_eq(&frame.function, function) && frame.loops < self.passes.depth);
        if guards_at_entry.len() > MAX_OPEN_RECURSION || is_blind || is_in_own_loop {
            return Err(Unknown::because(format!("`{}` recurses to an unknown depth", function.name)));
        }
        Ok(())
    }

    pub(super) fn bind_parameters(
        &mut self,
        function: &ir::Function,
        arguments: Arguments,
        convert: Option<Conversion>,
    ) {
        let Arguments { positional, mut keywords, rest, .. } = arguments;
        let mut positional = positional.into_iter();
        for parameter in &function.parameters {
            let given = match parameter.kind {
                ParameterKind::Rest | ParameterKind::RestKeywords if rest.is_some() => {
                    Some(Unknown::input(&parameter.name, parameter.span).into())
                }
                ParameterKind::Rest => Some(Value::tuple(positional.by_ref())),
                ParameterKind::RestKeywords => {
                    Some(self.new_dict(keywords.drain(..).map(|(name, value)| (Value::Text(name), value))))
                }
                ParameterKind::Plain | ParameterKind::Reference if positional.len() > 0 => positional.next(),
                ParameterKind::Plain | ParameterKind::Reference | ParameterKind::KeywordOnly => {
                    let position = keywords.iter().position(|(name, _)| *name == parameter.name);
                    position.map(|at| keywords.remove(at).1)
                }
            };
            // Where nothing calls the function, `*args` does not hide the defaults that follow it.
            let is_open = rest.is_some()
                && (parameter.kind != ParameterKind::KeywordOnly || self.current_call().is_some());
            let given = given.or_else(|| is_open.then(|| self.left_out(parameter, true)));
            let given = self.stated_parameter(function, parameter, given.as_ref()).or(given);
            let value = given.unwrap_or_else(|| self.left_out(parameter, false));
            let declared = parameter.annotation.as_ref().map(|annotation| self.evaluate(annotation));
            let converted = match convert {
                Some(convert) => convert(self, parameter, declared.as_ref(), &value),
                None => self
                    .ask(|library, machine| library.parameter(machine, parameter, declared.as_ref(), &value)),
            };
            let value = converted.unwrap_or(value);

            self.store.set(self.scope, parameter.name.clone(), value);
        }
    }

    /// The value of a parameter that the call does not name. If the call `is_open`, its arguments
    /// are not all known, and a default may well be overridden.
    pub(super) fn left_out(&mut self, parameter: &Parameter, is_open: bool) -> Value {
        match &parameter.default {
            Some(default) if !is_open => self.evaluate(default),
            _ => Unknown::input(&parameter.name, parameter.span).into(),
        }
    }

    pub(crate) fn is_in_compiled_function(&self) -> bool {
        self.frames.last().is_some_and(|frame| frame.is_compiled)
    }

    /// Equal for the calls of one instantiation of the current function.
    pub(crate) fn current_instantiation(&self) -> Option<TableId> {
        self.store.table(self.frames.last()?.scope).parent
    }

    pub(crate) fn current_function(&self) -> Option<&ir::Function> {
        self.frames.last().map(|frame| &*frame.function)
    }

    /// Where the function being run was called, if the code calls it.
    pub(crate) fn current_call(&self) -> Option<Span> {
        self.frames.last().map(|frame| frame.call).filter(|call| call.start < call.end)
    }

    /// The function being run, and its first argument: what `super()` needs.
    pub(crate) fn current_method(&self) -> Option<(&Arc<ir::Function>, &Value)> {
        let frame = self.frames.last()?;
        Some((&frame.function, self.store.get(frame.scope, &frame.function.parameters.first()?.name)?))
    }
}
