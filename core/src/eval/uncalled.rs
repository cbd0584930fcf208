//! Running the functions that nothing called, so that a library's kernels are still examined.
//!
//! Those that no other waiting function names go first, since they may well call the rest with real values.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::class::{CALL, CONSTRUCT};
use super::examples::{Example, is_optional};
use super::{Arguments, Class, Fingerprint, Job, Machine, Object, Receiver, TableId, Unknown, Value};
use crate::ir::{self, Anchor, ExprKind, Name, Node, ParameterKind};
use crate::source::Span;

#[derive(Clone)]
pub(super) struct Definition {
    pub(super) function: Arc<ir::Function>,
    value: Value,
    class: Option<Arc<Class>>,
    /// An object of that class that the code has made.
    object: Option<Object>,
    /// Whether it is run with values that it may never get: it is a method, and is named but was not reached.
    pub(super) is_speculative: bool,
}

#[derive(Default)]
pub(super) struct Definitions {
    /// Whether this job is to run the functions of the program that it defines and nothing calls.
    pub(super) are_noted: bool,
    /// The class whose body is being run.
    pub(super) open_class: Option<Arc<Class>>,
    waiting: Vec<Definition>,
    /// The functions that other programs may call, and that are therefore run even if this one does.
    pub(super) exported: FxHashSet<Span>,
    seen: FxHashSet<(Span, Name)>,
    /// The latest object of each class, by the class's members.
    objects: FxHashMap<TableId, Object>,
}

impl Definitions {
    pub(super) fn note_object(&mut self, object: &Object) {
        if self.are_noted {
            self.objects.insert(object.class.members, object.clone());
        }
    }
}

impl Definition {
    pub(super) fn fingerprint(&self, into: &mut Fingerprint) {
        into.code(self.function.span);
        into.value(&self.value);
        into.values(&self.class.clone().map(Value::Class));
        into.values(&self.object.clone().map(Value::Object));
    }

    /// Which of `all`, in order of position, may call it.
    fn callers(
        &self,
        all: &[Definition],
        places: &FxHashMap<&str, Vec<u32>>,
        libraries: &[&dyn super::Library],
    ) -> Vec<usize> {
        let naming = |name: &str, own: Span| {
            let outside = places[name].iter().filter(move |&&at| !(own.start..own.end).contains(&at));
            outside.filter_map(|&at| {
                let last = all.partition_point(|other| other.function.span.start <= at).checked_sub(1)?;
                (at < all[last].function.span.end).then_some(last)
            })
        };
        let Definition { function, class, .. } = self;
        let mut callers = Vec::new();
        if let Some(class) = class {
            callers.extend(naming(class.name(), class.definition.span));
            let before = libraries.iter().find_map(|library| library.method_before(class, &function.name));
            callers.extend(all.iter().position(|other| {
                Some(&*other.function.name) == before && class.definition.span.contains(other.function.span)
            }));
        }
        match (class, &*function.name) {
            // Running any other method constructs an object.
            (Some(class), CONSTRUCT) => callers.extend((0..all.len()).filter(|&at| {
                &*all[at].function.name != CONSTRUCT
                    && all[at].class.as_ref().is_some_and(|own| Arc::ptr_eq(own, class))
            })),
            (_, CALL) => {}
            (_, name) => callers.extend(naming(name, function.span)),
        }
        callers
    }
}

fn count_ancestors(of: usize, parents: &[Vec<usize>]) -> usize {
    let (mut seen, mut pending) = (FxHashSet::from_iter([of]), vec![of]);
    while let Some(next) = pending.pop() {
        pending.extend(parents[next].iter().filter(|&&parent| seen.insert(parent)));
    }
    seen.len()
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

/// The offsets at which each of these functions, and each of their classes, is named in `body`.
fn mentions<'d>(body: &[ir::Stmt], definitions: &'d [Definition]) -> FxHashMap<&'d str, Vec<u32>> {
    let classes = definitions.iter().filter_map(|own| Some(own.class.as_ref()?.name()));
    let names = definitions.iter().map(|own| &*own.function.name).chain(classes);
    let mut places: FxHashMap<&str, Vec<u32>> = names.map(|name| (name, Vec::new())).collect();
    ir::walk(body, &mut |node| {
        if let Node::Expr(ir::Expr { kind: ExprKind::Name(name) | ExprKind::Attribute(_, name), span }) = node
        {
            places.get_mut(&**name).into_iter().for_each(|places| places.push(span.start));
        }
        true
    });
    places
}

impl<'a> Machine<'a> {
    pub(super) fn note_function(&mut self, function: &Arc<ir::Function>, value: &Value) {
        // A local function that is not called is dead for the values that its maker was given.
        if self.definitions.are_noted
            && self.is_program(function.span)
            && self.frames.is_empty()
            && self.definitions.seen.insert((function.span, function.name.clone()))
        {
            let class = self.definitions.open_class.clone();
            // A compiler instantiates only the methods that are called, and this one may be for other instances.
            let is_speculative = (class.is_some() && &*function.name != CALL) || self.templates.is_running();
            let (function, value) = (function.clone(), value.clone());
            self.definitions.waiting.push(Definition {
                function,
                value,
                class,
                object: None,
                is_speculative,
            });
        }
    }

    /// None of the file's functions is run unless something calls it. In a class's body, this does nothing.
    pub(crate) fn forget_uncalled(&mut self) {
        if self.definitions.open_class.is_none() && self.is_program(self.statement) {
            self.definitions = Definitions::default();
        }
    }

    /// The next functions to run of those that are `wanted`, and that neither this job nor the `others` has entered.
    pub(crate) fn uncalled(
        &mut self,
        others: &FxHashSet<Anchor>,
        wanted: &dyn Fn(Span) -> bool,
    ) -> Vec<Job<'a>> {
        let file = self.files.get(self.program.file);
        let is_entered = |machine: &Machine, span| {
            machine.trace.entered.contains(&span) && !machine.trace.entered_blindly.contains(&span)
                || others.contains(&file.text.pieces.anchor(span))
        };
        let mut waiting = std::mem::take(&mut self.definitions.waiting);
        let is_due = |span| self.definitions.exported.contains(&span) || !is_entered(self, span);
        waiting.retain(|own| is_due(own.function.span) && wanted(own.function.span));
        if waiting.is_empty() {
            let has_more = self.run_unused_templates(is_entered);
            return if has_more { self.uncalled(others, wanted) } else { Vec::new() };
        }
        waiting.sort_by_key(|definition| definition.function.span);
        let places = mentions(&file.module.body, &waiting);
        let callers: Vec<Vec<usize>> =
            waiting.iter().map(|own| own.callers(&waiting, &places, self.toolchain.libraries)).collect();
        // If they all name one another, those go first that the fewest others lead to.
        let leading: Vec<usize> = match callers.iter().any(Vec::is_empty) {
            true => callers.iter().map(Vec::len).collect(),
            false => (0..callers.len()).map(|at| count_ancestors(at, &callers)).collect(),
        };
        let are_roots = leading.iter().map(|count| Some(count) == leading.iter().min());
        let mut jobs = Vec::new();
        for (mut definition, is_root) in waiting.iter().cloned().zip(are_roots) {
            if !is_root {
                self.definitions.waiting.push(definition);
                continue;
            }
            definition.is_speculative &= !places[&*definition.function.name].is_empty();
            let objects = &self.definitions.objects;
            definition.object =
                definition.class.as_ref().and_then(|class| objects.get(&class.members)).cloned();
            jobs.push(self.job_for(definition));
        }
        jobs
    }

    /// Runs it with unknown arguments, and then on a machine from `start` with those that this has suggested.
    /// Returns the machine whose run counts.
    pub(super) fn run_definition(
        mut self,
        definition: &Definition,
        start: impl Fn() -> Machine<'a>,
    ) -> Machine<'a> {
        // Where parameters have types, those already say what stands for an argument.
        self.survey = self.types().is_none().then(Box::default);
        self.call_definition(definition, &Example::default());
        let Some(survey) =
            self.survey.take().filter(|_| self.trace.entered.contains(&definition.function.span))
        else {
            return self;
        };
        let constructor = definition.class.as_ref().and_then(|class| self.constructor_of(class));
        let functions =
            std::iter::once(&definition.function).chain(constructor.iter().map(|own| &own.function));
        let parameters: Vec<_> = functions.flat_map(|function| &function.parameters).collect();
        let (examples, left_out) = self.examples(&parameters, &survey);
        if examples.is_empty() {
            return self;
        }
        let mut machine = start();
        machine.awaited.clone_from(&self.awaited);
        for (turn, example) in examples {
            let mut example = Some(example);
            machine.with_retries(&parameters, turn, |machine, turn| {
                let example = example.take().unwrap_or_else(|| self.example(&parameters, turn));
                machine.aside(|machine| machine.call_definition(definition, &example));
            });
        }
        if left_out > 0 {
            machine.leave_out(definition.function.name.clone(), left_out);
        }
        // A guess that the function refuses must not hide its kernels.
        let is_refused = machine.jobs.is_empty() && !self.jobs.is_empty();
        let (mut kept, dropped) = if is_refused { (self, machine) } else { (machine, self) };
        kept.reads.extend(dropped.reads);
        kept
    }

    fn call_definition(
        &mut self,
        Definition { function, value, class, object, is_speculative }: &Definition,
        example: &Example,
    ) {
        self.is_speculative = *is_speculative;
        let was_entered = self.trace.entered.contains(&function.span);
        let entry = class
            .as_ref()
            .and_then(|class| self.ask(|library, machine| library.entry_to(machine, class, &function.name)));
        self.definitions.are_noted = true;
        let span = Span { end: function.span.start, ..function.span };
        let callee = match class.as_ref().filter(|_| !is_meant_to_be_static(function, value)) {
            _ if let Some(entry) = entry => entry,
            None => value.clone(),
            Some(class) => {
                // The constructor is meant for this object's values, whether or not the method is.
                let is_speculative = std::mem::take(&mut self.is_speculative);
                let object =
                    object.clone().map_or_else(|| self.example_of(class, example, span), Value::Object);
                self.is_speculative = is_speculative;
                self.bind_member(value.clone(), &object, span)
            }
        };
        // Constructing the object may have run it.
        if was_entered || !self.trace.entered.contains(&function.span) {
            let mut arguments = self.example_arguments(function, &callee, example);
            if function.is_kernel {
                arguments = arguments.entering(super::Entry::kernel(None));
            }
            let result = self.call_to_its_end(&callee, arguments, span);
            self.ask(|library, machine| library.finish_uncalled(machine, &result, span));
        }
        (self.launch, self.is_speculative) = (None, false);
    }

    /// A call that no code makes, so that one that raises ends nothing else.
    fn call_to_its_end(&mut self, callee: &Value, arguments: Arguments, span: Span) -> Value {
        let result = self.call(callee, arguments, span);
        self.has_aborted = false;
        result
    }

    fn constructor_of(&self, class: &Class) -> Option<Arc<super::Closure>> {
        if let Value::Function(constructor) = self.class_member(class.lineage(), CONSTRUCT)? {
            Some(constructor)
        } else {
            None
        }
    }

    fn example_of(&mut self, class: &Arc<Class>, example: &Example, span: Span) -> Value {
        let arguments = self.constructor_of(class).map_or_else(Arguments::default, |constructor| {
            let bound = Value::Function(constructor.clone()).bound_to(Value::None);
            self.example_arguments(&constructor.function, &bound, example)
        });
        self.call_to_its_end(&Value::Class(class.clone()), arguments, span)
    }

    /// Gives each parameter its value in `example`, and leaves the others to their defaults or unknown. A default of
    /// `None` says that the argument is optional, not that it is absent, so it is unknown too.
    fn example_arguments(&mut self, function: &ir::Function, callee: &Value, example: &Example) -> Arguments {
        let taken = if let Value::Applied(applied) = callee { applied.1.positional.len() } else { 0 };
        let mut arguments = Arguments::default();
        for parameter in function.parameters.iter().skip(taken) {
            let input = Unknown::input(&parameter.name, parameter.span);
            let value = example.get(&parameter.span).cloned().unwrap_or_else(|| input.clone().into());
            // A decorator's wrapper must see the arguments too.
            let is_given = parameter.default.is_none() && self.types().is_none();
            match parameter.kind {
                ParameterKind::Rest => arguments.rest = Some(input),
                ParameterKind::Plain if is_given => arguments.positional.push(value),
                ParameterKind::KeywordOnly if is_given => {
                    arguments.keywords.push((parameter.name.clone(), value))
                }
                _ if is_optional(parameter) => arguments.keywords.push((parameter.name.clone(), value)),
                _ => {}
            }
        }
        arguments
    }
}
