//! Calls: their arguments, and which kind of callee takes them.

use super::{Machine, Model, Place, Unknown, Value};
use crate::ir::{Argument, ArgumentKind, Name};
use crate::num::Int;
use crate::source::Span;
use crate::view::ElementType;

pub(crate) type Outcome = Result<Value, Unknown>;

/// A library function.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Native {
    pub(crate) name: &'static str,
    pub(crate) run: fn(&mut Call) -> Outcome,
}

impl Native {
    pub(crate) const fn new(name: &'static str, run: fn(&mut Call) -> Outcome) -> Native {
        Native { name, run }
    }

    /// The function of that name in a library's table.
    pub(crate) fn find(table: &[Native], name: &str) -> Option<Value> {
        table.iter().find(|native| native.name == name).copied().map(Value::Native)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Arguments {
    /// A method's receiver comes first.
    pub(crate) positional: Vec<Value>,
    pub(crate) keywords: Vec<(Name, Value)>,
    /// What `f<...>` gave.
    pub(crate) generics: Vec<Value>,
    /// Where each positional argument was written, if it was.
    pub(crate) spans: Vec<Option<Span>>,
    /// The variable or field that each positional argument names, where a callee can take it by reference.
    /// It may be shorter than `positional`.
    pub(crate) places: Vec<Option<Place>>,
    /// Set when an unknown was spread, so that there may be more arguments than these.
    pub(crate) rest: Option<Unknown>,
    /// Set if the call is to be a job.
    pub(crate) entry: Option<Box<super::Entry>>,
}

impl Arguments {
    pub(crate) fn of(positional: impl IntoIterator<Item = Value>) -> Arguments {
        let positional: Vec<Value> = positional.into_iter().collect();
        Arguments { spans: vec![None; positional.len()], positional, ..Arguments::default() }
    }

    pub(crate) fn keyword(&self, name: &str) -> Option<&Value> {
        self.keywords.iter().rev().find(|(own, _)| &**own == name).map(|(_, value)| value)
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.keywords.iter().map(|(_, value)| value)).chain(&self.generics)
    }

    /// Takes the first positional argument away.
    pub(crate) fn shift(&mut self) -> Option<Value> {
        self.spans.drain(..self.spans.len().min(1));
        self.places.drain(..self.places.len().min(1));
        (!self.positional.is_empty()).then(|| self.positional.remove(0))
    }

    /// These arguments, then `later`.
    pub(crate) fn followed_by(mut self, later: Arguments) -> Arguments {
        self.spans.resize(self.positional.len(), None);
        if !later.places.is_empty() {
            self.places.resize(self.positional.len(), None);
            self.places.extend(later.places);
        }
        self.positional.extend(later.positional);
        self.spans.extend(later.spans);
        self.keywords.retain(|(name, _)| later.keywords.iter().all(|(other, _)| other != name));
        self.keywords.extend(later.keywords);
        self.generics.extend(later.generics);
        self.rest = self.rest.or(later.rest);
        self.entry = self.entry.or(later.entry);
        self
    }
}

/// What a library function is given.
pub(crate) struct Call<'c, 'm> {
    pub(crate) machine: &'c mut Machine<'m>,
    pub(crate) arguments: Arguments,
    pub(crate) span: Span,
    /// The function's own name, or empty where a value is called.
    pub(crate) name: &'static str,
}

impl Call<'_, '_> {
    /// The argument at `position` or named `keyword`, unless it is left out.
    pub(crate) fn given(&self, position: usize, keyword: &str) -> Option<Value> {
        let given = self.arguments.positional.get(position).or_else(|| self.arguments.keyword(keyword));
        given.cloned().or_else(|| self.arguments.rest.clone().map(Value::Unknown))
    }

    /// The same, where `None` also means left out.
    pub(crate) fn optional(&self, position: usize, keyword: &str) -> Option<Value> {
        self.given(position, keyword).filter(|value| !matches!(value, Value::None))
    }

    pub(crate) fn required(&self, position: usize, keyword: &str) -> Outcome {
        let lacking = || Unknown::mistake(format!("`{}` needs its argument `{keyword}`", self.name));
        self.given(position, keyword).ok_or_else(lacking)
    }

    pub(crate) fn int(&self, position: usize, keyword: &str) -> Result<Int, Unknown> {
        self.required(position, keyword)?.as_int().cloned()
    }

    /// An argument that has to be a `T`. `what` names that for the user, as in "a copy atom".
    pub(crate) fn model<T: Model + Clone>(
        &self,
        position: usize,
        keyword: &str,
        what: &str,
    ) -> Result<T, Unknown> {
        let value = self.required(position, keyword)?;
        value.as_model().cloned().ok_or_else(|| value.is_not(what))
    }

    /// The argument `dtype`, if it is given and known.
    pub(crate) fn dtype(&self, position: usize) -> Option<ElementType> {
        self.given(position, "dtype")?.as_element()
    }

    /// Where the argument at `position` was written, or else the whole call.
    pub(crate) fn span_of(&self, position: usize) -> Span {
        self.arguments.spans.get(position).copied().flatten().unwrap_or(self.span)
    }

    /// Where the argument at `position` was written, if it was.
    pub(crate) fn written(&self, position: usize) -> Option<Span> {
        self.arguments.spans.get(position).copied().flatten()
    }

    /// The variable or field that the argument at `position` names.
    pub(crate) fn place_of(&self, position: usize) -> Option<Place> {
        self.arguments.places.get(position).cloned().flatten()
    }

    pub(crate) fn oblige(&mut self, obligation: super::Obligation) {
        self.machine.oblige(obligation, self.span);
    }
}

impl Machine<'_> {
    pub(super) fn arguments(&mut self, written: &[Argument]) -> Arguments {
        let mut arguments = Arguments::default();
        // Only a language with declared types has parameters that are references.
        let has_references = self.types().is_some();
        for argument in written {
            let value = self.evaluate(&argument.value);
            match &argument.kind {
                ArgumentKind::Keyword(name) => arguments.keywords.push((name.clone(), value)),
                ArgumentKind::SpreadKeywords => match self.entries(&value) {
                    Ok(entries) => {
                        let named = |(key, value): (Value, Value)| Some((key.as_text().ok()?.clone(), value));
                        arguments.keywords.extend(entries.into_iter().filter_map(named));
                    }
                    Err(unknown) => arguments.rest = Some(unknown.derived()),
                },
                // After a spread of unknown length, no position is known.
                ArgumentKind::Positional | ArgumentKind::Spread if arguments.rest.is_some() => {}
                ArgumentKind::Positional => {
                    if let Some(place) = has_references.then(|| self.place_named(&argument.value)).flatten() {
                        arguments.places.resize(arguments.positional.len(), None);
                        arguments.places.push(Some(place));
                    }
                    arguments.positional.push(value);
                    arguments.spans.push(Some(argument.value.span));
                }
                ArgumentKind::Spread => match self.items(&value) {
                    Ok(items) => {
                        arguments.positional.extend(items);
                        arguments.spans.resize(arguments.positional.len(), None);
                    }
                    Err(unknown) => {
                        if let Value::Unknown(input) = &value {
                            self.read_part(input, format_args!(".spread"));
                        }
                        arguments.rest = Some(unknown.derived());
                    }
                },
            }
        }
        arguments
    }

    pub(crate) fn call(&mut self, callee: &Value, arguments: Arguments, span: Span) -> Value {
        if let Err(unknown) = self.spend(1) {
            return unknown.into();
        }
        let outcome = match callee {
            Value::Function(closure) => return self.call_closure(closure, arguments, span),
            Value::Applied(applied) => {
                return self.call(&applied.0, applied.1.clone().followed_by(arguments), span);
            }
            Value::Native(native) => self.call_native(*native, arguments, span),
            _ => self.call_value(callee, arguments, span),
        };
        self.settle(outcome, span)
    }

    pub(super) fn call_native(&mut self, native: Native, arguments: Arguments, span: Span) -> Outcome {
        let mut call = Call { machine: self, arguments, span, name: native.name };
        call.machine.toolchain.libraries.iter().try_for_each(|library| library.check_arguments(&mut call))?;
        let count = call.machine.trace.records.len();
        let outcome = (native.run)(&mut call);
        if call.machine.has_refused_since(count) {
            call.note_operands();
        }
        if let Ok(result) = &outcome {
            call.machine.derived_strides_must_not_wrap(result, &call.arguments, span);
        }
        outcome.map_err(|unknown| {
            // One look at a hover should name every missing input, not only the first.
            let unknown =
                call.arguments.values().filter_map(Value::unknown_part).fold(unknown, |unknown, other| {
                    if unknown.is_mistake() { other } else { unknown.also_lacking(&other) }
                });
            if (call.machine.toolchain.gives_layout)(native.name) { unknown.into_layout() } else { unknown }
        })
    }

    fn call_value(&mut self, callee: &Value, arguments: Arguments, span: Span) -> Outcome {
        let libraries = self.toolchain.libraries;
        let mut call = Call { machine: self, arguments, span, name: "" };
        if let Value::Model(model) = callee
            && let Some(outcome) = model.call(callee, &mut call)
        {
            return outcome;
        }
        if let Some(outcome) = libraries.iter().find_map(|library| library.call(callee, &mut call)) {
            return outcome;
        }
        let arguments = call.arguments;
        match callee {
            Value::Class(class) => Ok(self.construct(class, arguments, span)),
            Value::Object(object) => match self.defined_member(object, super::class::CALL, span) {
                Some(method) => Ok(self.call(&method, arguments, span)),
                None => Err(Unknown::because(format!("`{}` cannot be called", object.class.name()))),
            },
            _ => {
                let lacking = arguments.values().filter_map(Value::unknown_part);
                Err(lacking.fold(callee.is_not("a function"), |unknown, other| unknown.also_lacking(&other)))
            }
        }
    }
}
