//! Running the functions that nothing called, so that a library's kernels are still examined.
//!
//! Those that no other waiting function names go first, since they may well call the rest with
//! real values.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::Account;
use super::class::{CALL, CONSTRUCT};
use super::{Arguments, Class, Machine, Object, Receiver, TableId, Unknown, Value};
use crate::ir::{self, Name, ParameterKind};
use crate::source::{FileId, Language, Span};

#[derive(Clone)]
struct Definition {
    function: Arc<ir::Function>,
    value: Value,
    class: Option<Arc<Class>>,
}

#[derive(Default)]
pub(super) struct Definitions {
    /// The class whose body is being run.
    pub(super) open_class: Option<Arc<Class>>,
    /// The functions that have a decorator which is not understood.
    pub(super) wrapped: FxHashSet<Span>,
    /// The functions of the files that are run as programs.
    waiting: Vec<Definition>,
    seen: FxHashSet<Span>,
    called: FxHashSet<Span>,
    /// The latest object of each class, by the class's members.
    objects: FxHashMap<TableId, Object>,
}

impl Definition {
    /// Whether a function of a driver is a test, or needs no argument. Any other would pass on unknowns.
    fn may_show_values(&self) -> bool {
        let mut parameters = self.function.parameters.iter().skip(usize::from(self.class.is_some()));
        self.function.name.starts_with("test") || parameters.all(|parameter| parameter.default.is_some())
    }
}

impl Definitions {
    /// Returns whether this is its first call.
    pub(super) fn mark_called(&mut self, function: Span) -> bool {
        self.called.insert(function)
    }

    /// A function whose only call was cut short has still to be run.
    pub(super) fn mark_uncalled(&mut self, function: Span) {
        self.called.remove(&function);
    }

    pub(super) fn note_object(&mut self, object: &Object) {
        self.objects.insert(object.class.members, object.clone());
    }
}

/// Whether a method says that its first parameter is of some type, and does not call it `self`. Such a one is
/// called through its class.
fn is_meant_to_be_static(function: &ir::Function, value: &Value) -> bool {
    matches!(value, Value::Function(closure) if closure.receiver == Receiver::Object)
        && function
            .parameters
            .first()
            .is_some_and(|first| first.annotation.is_some() && &*first.name != "self")
}

/// The offsets at which the name of each of these functions, or of its class, stands in a text.
fn index_names(text: &str, definitions: &[Definition]) -> FxHashMap<Name, Vec<u32>> {
    let classes = definitions.iter().filter_map(|own| Some(&own.class.as_ref()?.definition.name));
    let names = definitions.iter().map(|own| &own.function.name).chain(classes);
    let mut places: FxHashMap<Name, Vec<u32>> = names.map(|name| (name.clone(), Vec::new())).collect();
    for (at, word) in words(text) {
        if let Some(places) = places.get_mut(word) {
            places.push(at as u32);
        }
    }
    places
}

/// Each name or number in a text, with its offset.
pub(crate) fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

impl Machine<'_> {
    pub(super) fn note_function(&mut self, function: &Arc<ir::Function>, value: &Value) {
        // A local function that is not called is dead for the values that its maker was given.
        if self.is_program(function.span.file)
            && self.frames.is_empty()
            && self.definitions.seen.insert(function.span)
        {
            let class = self.definitions.open_class.clone();
            self.definitions.waiting.push(Definition {
                function: function.clone(),
                value: value.clone(),
                class,
            });
        }
    }

    pub(super) fn run_uncalled(&mut self, file: FileId) {
        let source = self.files.source(file).clone();
        let mut waiting: Vec<Definition> = self
            .definitions
            .waiting
            .extract_if(.., |definition| definition.function.span.file == file)
            .collect();
        let is_driver = self.budget.account == Account::Drivers;
        if is_driver {
            waiting.retain(Definition::may_show_values);
        }
        waiting.retain(|definition| !self.definitions.called.contains(&definition.function.span));
        if waiting.is_empty() {
            return;
        }
        waiting.sort_by_key(|definition| definition.function.span);
        let words = index_names(source.text(), &waiting);
        let places = |name: &str| words.get(name).map_or(&[][..], Vec::as_slice);
        while self.spend(waiting.len() as u64).is_ok() {
            waiting.retain(|definition| !self.definitions.called.contains(&definition.function.span));
            let names_it_from_outside = |name: &str, own: Span| {
                places(name).iter().filter(|&&at| !(own.start..own.end).contains(&at)).any(|&at| {
                    let after = waiting.partition_point(|other| other.function.span.start <= at);
                    after.checked_sub(1).is_some_and(|index| at < waiting[index].function.span.end)
                })
            };
            let is_root = |Definition { function, class, .. }: &&Definition| {
                let is_special = [CALL, CONSTRUCT].contains(&&*function.name);
                (is_special || !names_it_from_outside(&function.name, function.span))
                    && class
                        .as_ref()
                        .is_none_or(|class| !names_it_from_outside(class.name(), class.definition.span))
            };
            let mut round: Vec<Definition> = waiting.iter().filter(is_root).cloned().collect();
            if round.is_empty() {
                // They name one another. Callers tend to come last in a file.
                let Some(last) = waiting.last() else { return };
                round.push(last.clone());
            }
            round.sort_by_key(|definition| &*definition.function.name != CALL);
            for definition in round {
                // A driver may have hundreds of tests, and the first have shown enough.
                if is_driver && !self.has_steps_to_spare() {
                    self.trace.left_out.insert(definition.function.name.clone());
                    return;
                }
                if !self.definitions.called.contains(&definition.function.span) {
                    let is_named = places(&definition.function.name).len() > 1;
                    self.run_definition(&definition, is_named);
                }
            }
        }
    }

    fn run_definition(&mut self, Definition { function, value, class }: &Definition, is_named: bool) {
        let span = Span { end: function.span.start, ..function.span };
        let callee = match class {
            None => value.clone(),
            Some(_) if self.language() == Language::Python && is_meant_to_be_static(function, value) => {
                value.clone()
            }
            Some(class) => {
                let object = self.example_of(class, span);
                // A method that is named but was not reached is not meant for this object's values.
                self.is_speculative = is_named && &*function.name != CALL;
                self.bind_member(value.clone(), &object, span)
            }
        };
        if !self.definitions.called.contains(&function.span) {
            let arguments = self.example_arguments(function, &callee);
            let result = self.call_to_its_end(&callee, arguments, span);
            self.ask(|library, machine| library.finish_uncalled(machine, &result, span));
        }
        self.definitions.mark_called(function.span);
        (self.launch, self.has_aborted, self.is_speculative) = (None, false, false);
    }

    /// A call that no code makes, so that one that raises ends nothing else.
    pub(crate) fn call_to_its_end(&mut self, callee: &Value, arguments: Arguments, span: Span) -> Value {
        let result = self.call(callee, arguments, span);
        self.has_aborted = false;
        result
    }

    fn example_of(&mut self, class: &Arc<Class>, span: Span) -> Value {
        if let Some(object) = self.definitions.objects.get(&class.members) {
            return Value::Object(object.clone());
        }
        let arguments = match self.class_member(class.lineage(), CONSTRUCT) {
            Some(Value::Function(constructor)) => {
                let bound = Value::Function(constructor.clone()).bound_to(Value::None);
                self.example_arguments(&constructor.function, &bound)
            }
            _ => Arguments::default(),
        };
        self.call_to_its_end(&Value::Class(class.clone()), arguments, span)
    }

    /// Leaves each parameter to its default, or to be an unknown input. A default of `None` says that
    /// the argument is optional, not that it is absent, so it is unknown too.
    fn example_arguments(&mut self, function: &ir::Function, callee: &Value) -> Arguments {
        let taken = if let Value::Applied(applied) = callee { applied.1.positional.len() } else { 0 };
        let mut arguments = Arguments::default();
        for parameter in function.parameters.iter().skip(taken) {
            let default = parameter.default.as_ref().map(|default| &default.kind);
            if matches!(default, Some(ir::ExprKind::Literal(ir::Literal::None))) {
                arguments
                    .keywords
                    .push((parameter.name.clone(), Unknown::input(&parameter.name, parameter.span).into()));
            } else if parameter.kind == ParameterKind::Rest {
                arguments.rest = Some(Unknown::input(&parameter.name, parameter.span));
            }
        }
        arguments
    }
}
