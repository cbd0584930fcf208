//! Running the functions that nothing called, so that a library's kernels are still examined.
//!
//! Those that no other waiting function names go first, since they may well call the rest with
//! real values.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::class::{CALL, CONSTRUCT};
use super::{Arguments, Class, Machine, Object, TableId, Unknown, Value};
use crate::ir::{self, ParameterKind};
use crate::source::{FileId, Language, Span};

#[derive(Clone)]
struct Definition {
    function: Arc<ir::Function>,
    value: Value,
    class: Option<Rc<Class>>,
}

#[derive(Default)]
pub(super) struct Definitions {
    /// The class whose body is being run.
    pub(super) open_class: Option<Rc<Class>>,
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
    pub(super) fn mark_called(&mut self, function: Span) {
        self.called.insert(function);
    }

    pub(super) fn note_object(&mut self, object: &Object) {
        self.objects.insert(object.class.members, object.clone());
    }
}

/// The offsets at which each word of a text stands.
fn index_words(text: &str) -> FxHashMap<&str, Vec<u32>> {
    let mut words: FxHashMap<&str, Vec<u32>> = FxHashMap::default();
    for word in text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()) {
        words.entry(word).or_default().push((word.as_ptr().addr() - text.as_ptr().addr()) as u32);
    }
    words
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
        if file != self.focus && self.language() == Language::Python {
            waiting.retain(Definition::may_show_values);
        }
        waiting.sort_by_key(|definition| definition.function.span);
        let words = index_words(source.text());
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
            Some(class) => {
                let object = self.example_of(class, span);
                // A method that is named but was not reached is not meant for this object's values.
                self.is_speculative = is_named && &*function.name != CALL;
                self.bind_member(value.clone(), &object, span)
            }
        };
        if !self.definitions.called.contains(&function.span) {
            let arguments = self.example_arguments(function, &callee);
            let result = self.call(&callee, arguments, span);
            self.ask(|library, machine| library.finish_uncalled(machine, &result, span));
        }
        self.definitions.mark_called(function.span);
        (self.launch, self.has_aborted, self.is_speculative) = (None, false, false);
    }

    fn example_of(&mut self, class: &Rc<Class>, span: Span) -> Value {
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
        let object = self.call(&Value::Class(class.clone()), arguments, span);
        self.has_aborted = false;
        object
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
