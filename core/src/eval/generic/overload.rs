//! Functions that share a name, and choosing among them at a call.

use std::sync::Arc;

use super::deduce::{Deduction, Fit, best};
use crate::eval::{
    Arguments, Call, Class, Closure, Entry, Fingerprint, Machine, Model, Outcome, Receiver, TableId, Unknown,
    Value,
};
use crate::flow::{Action, Synchronisation};
use crate::ir::{Function, Parameter, ParameterKind};
use crate::source::Span;

const MAX_RECURSION: usize = 70;

#[derive(Clone, Debug)]
pub(crate) struct Overloads {
    closures: Arc<[Arc<Closure>]>,
    /// The object that they were reached through.
    receiver: Option<Value>,
}

/// Whom a call goes to.
enum Resolved {
    /// One of the overloads, inside the scope of its generic parameters.
    Own(Arc<Closure>),
    /// A library's function of that name, or an unknown.
    Other(Value),
}

/// A function that nothing calls, to be run with unknown arguments.
#[derive(Debug)]
struct Example(Arc<Closure>, Option<Arc<Class>>);

impl Overloads {
    /// Their name, if they are kernels.
    pub(crate) fn kernel_name(&self) -> Option<&crate::ir::Name> {
        self.closures.iter().find(|closure| closure.function.is_kernel).map(|closure| &closure.function.name)
    }

    pub(in crate::eval) fn through(&self, object: &Value) -> Value {
        Value::model(Overloads { closures: self.closures.clone(), receiver: Some(object.clone()) })
    }

    /// Calls the one that takes these operands: a method of the first, or a function of both.
    pub(crate) fn call_as_operator(
        &self,
        machine: &mut Machine,
        operands: &[Value; 2],
        span: Span,
    ) -> Option<Outcome> {
        let binary = self.closures.iter().filter(|closure| closure.function.parameters.len() == 2);
        let candidates = binary.filter_map(|closure| {
            let is_method = closure.function.is_method;
            let written = Arguments::of(operands[usize::from(is_method)..].to_vec());
            (!is_method || matches!(operands[0], Value::Object(_)))
                .then(|| machine.fit_function(closure, &written))
        });
        let chosen = best("operator", candidates.collect())?;
        Some(chosen.and_then(|closure| {
            let arguments = Arguments::of(operands.clone());
            machine.may_run(&closure, &arguments)?;
            Ok(machine.call_closure(&closure, arguments, span))
        }))
    }

    /// Runs the first of them with these generic arguments and unknown plain ones.
    pub(crate) fn run_example(&self, machine: &mut Machine, generics: &[Value], span: Span) {
        if let Some(closure) = self.closures.first() {
            machine.run_example(&Example(closure.clone(), None), generics, span);
        }
    }
}

impl Model for Overloads {
    fn kind(&self) -> &'static str {
        "a function"
    }

    fn call(&self, _: &Value, call: &mut Call) -> Option<Outcome> {
        Some(call.machine.call_overloads(self, std::mem::take(&mut call.arguments), call.span))
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        self.closures.iter().for_each(|closure| into.closure(closure));
        into.values(&self.receiver);
    }
}

impl Model for Example {
    fn kind(&self) -> &'static str {
        "a function"
    }

    fn call(&self, _: &Value, call: &mut Call) -> Option<Outcome> {
        Some(Ok(call.machine.run_example(self, &[], call.span)))
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.closure(&self.0);
        self.1.iter().for_each(|class| into.class(class));
    }
}

/// The parameters that a call's arguments go to.
fn written_parameters(function: &Function) -> &[Parameter] {
    function.parameters.get(usize::from(function.is_method)..).unwrap_or_default()
}

fn takes(function: &Function, arguments: &Arguments) -> bool {
    let (parameters, count) = (written_parameters(function), arguments.positional.len());
    let is_variadic = parameters.iter().any(|parameter| parameter.kind == ParameterKind::Rest);
    let needed =
        parameters.iter().filter(|it| it.default.is_none() && it.kind != ParameterKind::Rest).count();
    (count >= needed || arguments.rest.is_some()) && (count <= parameters.len() || is_variadic)
}

impl Machine<'_> {
    pub(in crate::eval) fn define_overload(&mut self, function: &Arc<Function>) {
        self.store.capture(self.scope);
        let closure = Arc::new(Closure::new(function, self.scope, Receiver::Nothing));
        let earlier = self.field(self.scope, &function.name).and_then(Value::as_model::<Overloads>);
        let closures = earlier
            .into_iter()
            .flat_map(|earlier| earlier.closures.iter().cloned())
            .chain([closure.clone()])
            .collect();
        self.set_field(
            self.scope,
            function.name.clone(),
            Value::model(Overloads { closures, receiver: None }),
        );
        let class = self.definitions.open_class.take();
        self.note_function(function, &Value::model(Example(closure, class.clone())));
        self.definitions.open_class = class;
    }

    fn run_example(&mut self, Example(closure, class): &Example, generics: &[Value], span: Span) -> Value {
        let function = &closure.function;
        let scope = Deduction::within(self, closure.scope, &function.generics, |machine, deduction| {
            deduction.give(machine, generics);
            deduction.finish(machine, true);
            deduction.make_symbolic(machine);
            deduction.scope
        });
        let receiver = function.parameters.first().filter(|_| function.is_method).map(|this| {
            let (unknown, class) =
                (Unknown::input(&this.name, this.span).into(), class.clone().map(Value::Class));
            self.ask(|library, machine| library.parameter(machine, this, class.as_ref(), &unknown))
                .unwrap_or(unknown)
        });
        let rest = Some(Unknown::input(&function.name, function.span));
        let entry = (function.is_kernel || function.may_be_launched).then(|| Box::new(Entry::kernel(None)));
        self.call_closure(
            &Arc::new(Closure { scope, ..(**closure).clone() }),
            Arguments { rest, entry, ..Arguments::of(receiver) },
            span,
        )
    }

    fn call_overloads(&mut self, overloads: &Overloads, arguments: Arguments, span: Span) -> Outcome {
        let closure = match self.resolve(overloads, &arguments, span)? {
            Resolved::Own(closure) => closure,
            Resolved::Other(callee) => return Ok(self.call(&callee, arguments, span)),
        };
        if let Err(reason) = self.may_run(&closure, &arguments) {
            return Ok(self.call(&reason.into(), arguments, span));
        }
        let function = &closure.function;
        let receiver = function.parameters.first().filter(|_| function.is_method).map(|this| {
            // `Base::method()` inside another method has that method's object.
            let receiver = overloads.receiver.clone().or_else(|| self.look_up(&this.name, span));
            receiver.unwrap_or_else(|| Unknown::input(&this.name, this.span).into())
        });
        let mut arguments = Arguments::of(receiver).followed_by(arguments);
        // A wrapper that hands its launch on leaves the instance to the kernel that does the work.
        if let ([wrapper], Some(launch)) = (&self.frames[..], &self.launch)
            && function.may_be_launched
            && wrapper.starts_job
            && wrapper.function.name == function.name
        {
            arguments = arguments.entering(Entry::kernel(crate::eval::Launch::clone(launch)));
        }
        Ok(self.call_closure(&closure, arguments, span))
    }

    fn resolve(
        &mut self,
        overloads: &Overloads,
        arguments: &Arguments,
        span: Span,
    ) -> Result<Resolved, Unknown> {
        let Some(name) = overloads.closures.first().map(|closure| closure.function.name.clone()) else {
            return Err(Unknown::because("a function has no definition"));
        };
        self.spend(overloads.closures.len() as u64)?;
        let rival = overloads.receiver.is_none().then(|| self.library_item(&name, span)).flatten();
        // Default arguments may stand in a declaration, which is not kept.
        let is_only = |function: &Arc<Function>| {
            overloads.closures.len() == 1
                && rival.is_none()
                && arguments.positional.len() < written_parameters(function).len()
                && !self.is_running(function)
        };
        let by_count = overloads
            .closures
            .iter()
            .filter(|closure| takes(&closure.function, arguments) || is_only(&closure.function));
        let by_count: Vec<_> = by_count.collect();

        // The code compiles, so a lone candidate is the one, whatever the model of types makes of it.
        // Or it is a namesake of one that is not read, which is likely if it would call itself.
        if let ([only], None) = (by_count.as_slice(), &rival)
            && !self.is_running(&only.function)
        {
            let is_plain = only.function.generics.is_empty();
            return Ok(Resolved::Own(if is_plain {
                Arc::clone(only)
            } else {
                self.fit_function(only, arguments).1
            }));
        }
        let mut candidates: Vec<_> =
            by_count.into_iter().map(|closure| self.fit_function(closure, arguments)).collect();
        // An addition to a library's function is for types that are certainly the user's own.
        candidates.retain(|(fit, closure)| {
            rival.is_none() || *fit != Fit::Maybe || !self.extends_library(closure.scope)
        });
        // Of two methods that differ only in `const`, one calls the other and not itself.
        let twins: Vec<Fit> =
            candidates.iter().filter(|it| !self.is_running(&it.1.function)).map(|it| it.0).collect();
        candidates.retain(|(fit, closure)| {
            let is_twin = closure.function.is_method && matches!(fit, Fit::Yes(_)) && twins.contains(fit);
            !is_twin || !self.is_running(&closure.function)
        });
        if let Some(closure) = self.best_by_the_rest(&candidates, arguments) {
            return Ok(Resolved::Own(closure));
        }
        let unmatched = || Value::unknown(format!("no definition of `{name}` takes these arguments"));
        let fitting = candidates.iter().filter(|(fit, _)| *fit != Fit::No && self.is_playing());
        let fitting: Vec<_> = fitting.map(|(_, closure)| closure.clone()).collect();
        match best(&name, candidates) {
            Some(Ok(closure)) => Ok(Resolved::Own(closure)),
            Some(Err(unsure)) => {
                self.play_any_of(&fitting, arguments, span);
                Err(Value::first_unknown(arguments.values()).unwrap_or(unsure))
            }
            None => Ok(Resolved::Other(rival.unwrap_or_else(unmatched))),
        }
    }

    /// A parameter that has one type in all candidates does not choose among them, so its argument need not be known.
    fn best_by_the_rest(
        &mut self,
        candidates: &[(Fit, Arc<Closure>)],
        arguments: &Arguments,
    ) -> Option<Arc<Closure>> {
        let viable: Vec<_> = candidates.iter().filter(|(fit, _)| *fit != Fit::No).collect();
        let is_open = |(fit, closure): &&(Fit, Arc<Closure>)| {
            *fit == Fit::Maybe && closure.function.generics.is_empty()
        };
        let types = self.types().filter(|_| viable.len() > 1 && viable.iter().all(is_open))?;
        let mut fits = vec![Fit::Yes(0); viable.len()];
        for (at, value) in arguments.positional.iter().enumerate() {
            let declared = viable.iter().map(|(_, closure)| {
                let written = written_parameters(&closure.function).get(at)?.annotation.as_ref()?;
                Some(self.evaluate_in(closure.scope, written))
            });
            let declared: Vec<Value> = declared.collect::<Option<_>>()?;
            let is_alike = |ty: &Value| match (ty, &declared[0]) {
                (Value::Unknown(a), Value::Unknown(b)) => a.reason() == b.reason(),
                (a, b) => a.is_same(b) || types.is_same(a, b) == Some(true),
            };
            if !declared.iter().all(is_alike) {
                fits.iter_mut().zip(&declared).for_each(|(fit, ty)| *fit = fit.and(types.accepts(ty, value)));
            }
        }
        let chosen = best("", fits.iter().copied().zip(0..).collect())?.ok()?;
        (fits.iter().filter(|&&fit| fit == fits[chosen]).count() == 1).then(|| viable[chosen].1.clone())
    }

    /// Has a function, or an instance of a template, run with unknown arguments even if the code calls it.
    pub(crate) fn export(&mut self, function: &Value, span: Span) {
        if let Some(all) = function.as_model::<Overloads>() {
            self.definitions.exported.extend(all.closures.iter().map(|closure| closure.function.span));
        } else if let Value::Applied(applied) = function
            && let Some(template) = applied.0.as_model::<Overloads>()
        {
            template.run_example(self, &applied.1.generics, span);
        }
    }

    /// A call of one of these, such as the overloads of a warp's sum, is understood if none does more than
    /// bring the lanes of a warp together.
    fn play_any_of(&mut self, closures: &[Arc<Closure>], arguments: &Arguments, span: Span) {
        let is_number = |value: &Value| match value {
            Value::Unknown(unknown) => !unknown.is_layout(),
            other => matches!(other, Value::Int(_) | Value::Float(_)),
        };
        let is_plain =
            |closure: &Arc<Closure>| !closure.function.is_method && !self.is_running(&closure.function);
        if !arguments.values().all(is_number) || !closures.iter().all(is_plain) {
            return;
        }
        let (checkpoint, start, bodies) =
            (self.checkpoint(), self.trace.script.events.len(), self.trace.bodies_run);
        let is_understood = closures.iter().all(|closure| {
            self.aside(|machine| drop(machine.call_closure(closure, arguments.clone(), span)));
            let mut actions = self.trace.script.events[start..].iter().map(|event| &event.action);
            actions.all(|action| matches!(action, Action::Synchronise(Synchronisation::Warp)))
        });
        let meets = self.trace.script.events.len() > start;
        self.rewind(checkpoint);
        if !is_understood {
            self.trace.bodies_run = bodies;
        } else if meets {
            self.synchronise(Synchronisation::Warp, span);
        }
    }

    fn is_running(&self, function: &Arc<Function>) -> bool {
        self.frames.iter().any(|frame| Arc::ptr_eq(&frame.function, function))
    }

    /// Whether `scope` lies in a namespace that a library owns.
    fn extends_library(&mut self, scope: TableId) -> bool {
        self.store.chain(scope).any(|scope| self.templates.library_namespaces.contains(&scope))
    }

    /// Recursion over types that are not known never ends.
    fn may_run(&self, closure: &Closure, arguments: &Arguments) -> Result<(), Unknown> {
        let function = &closure.function;
        if self.is_running(function) {
            if self.frames.len() >= MAX_RECURSION {
                return Err(Unknown::because(format!("`{}` recurses too deeply to follow", function.name)));
            }
            let generics = self
                .store
                .entries(closure.scope)
                .map(|(_, value)| value)
                .filter(|_| !function.generics.is_empty());
            Value::first_unknown(arguments.values().chain(generics)).map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    /// How well a function fits, and the function inside the scope of its generic parameters.
    fn fit_function(&mut self, closure: &Arc<Closure>, arguments: &Arguments) -> (Fit, Arc<Closure>) {
        let function = &closure.function;
        let (fit, scope) = self.deduce(function, closure.scope, arguments);
        (fit, Arc::new(Closure { scope, ..(**closure).clone() }))
    }

    fn deduce(&mut self, function: &Function, outer: TableId, arguments: &Arguments) -> (Fit, TableId) {
        let Some(types) = self.types() else { return (Fit::Maybe, outer) };
        Deduction::within(self, outer, &function.generics, |machine, deduction| {
            let mut fit = match &function.pattern {
                Some(_) if arguments.generics.is_empty() => Fit::Yes(0),
                Some(pattern) => deduction
                    .matches_all(machine, pattern, &arguments.generics)
                    .and(deduction.finish(machine, false)),
                None => deduction.give(machine, &arguments.generics),
            };
            let mut converted = Vec::new();
            for (at, parameter) in written_parameters(function).iter().enumerate() {
                let rest = arguments.positional.get(at..).unwrap_or_default();
                fit = fit.and(match (&parameter.annotation, rest.first()) {
                    (Some(pattern), _)
                        if parameter.kind == ParameterKind::Rest && arguments.rest.is_none() =>
                    {
                        let rest: Vec<Value> =
                            rest.iter().map(|value| types.type_of(machine, value)).collect();
                        deduction.matches_pack(machine, pattern, &rest)
                    }
                    (Some(pattern), Some(value)) if deduction.depends(pattern) => {
                        let ty = types.type_of(machine, value);
                        deduction.matches(machine, pattern, &ty)
                    }
                    (Some(declared), Some(value)) => {
                        converted.push((declared, value));
                        Fit::Yes(0)
                    }
                    (None, Some(_)) => Fit::DEDUCED,
                    (_, None) => Fit::Yes(0),
                });
            }
            // A pack that could not be deduced is not thereby empty.
            let is_open =
                deduction.forget_postponed() || !matches!(fit, Fit::Yes(_)) || arguments.rest.is_some();
            let is_typed = written_parameters(function).iter().all(|it| it.annotation.is_some());
            if !is_open && is_typed && deduction.lacks_a_value(machine) {
                fit = Fit::No;
            }
            fit = fit.and(deduction.finish(machine, is_open));
            if function.is_kernel {
                deduction.make_symbolic(machine);
            }
            for (declared, value) in converted {
                fit = fit.and(types.accepts(&machine.evaluate(declared), value));
            }
            (fit, deduction.scope)
        })
    }
}
