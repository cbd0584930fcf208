//! Calls that are evaluated alone: a launch of a kernel, an entry into compiled code, a case of a test, or a
//! function that nothing calls.
//!
//! The code that makes such a call only binds its arguments and goes on. What it leaves behind is a [`Job`]:
//! a copy of the machine at that moment, which can be run on any thread, or not at all if an equal one has been.

use std::sync::Arc;

use super::fingerprint::{Fingerprint, Key};
use super::inputs::Inputs;
use super::uncalled::Definition;
use super::{Arguments, Closure, Guard, Launch, Machine, Mode, TableId, Trace, Value};
use crate::flow::{Recording, Sample};
use crate::ir::{Function, Name, Parameter};
use crate::num::{Int, Search, Sizes, find};
use crate::source::Span;

/// The jobs that one run may leave. Each holds a copy of the machine until that run has ended.
const MAX_WAITING: usize = 4_096;

/// What a parameter of the declared type holds when it is given a value, if not that value.
pub(crate) type Conversion = fn(&mut Machine, &Parameter, Option<&Value>, &Value) -> Option<Value>;

/// Makes a call a job. It travels with the call's arguments to whichever function takes them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    pub(crate) mode: Mode,
    pub(crate) launch: Option<Arc<Launch>>,
    pub(crate) compiler: Option<&'static dyn super::Compiler>,
    /// What the toolchain does to each argument on the way in.
    pub(crate) convert: Option<Conversion>,
    /// What the launch itself claims, before and after the kernel's body.
    pub(crate) before: Option<fn(&mut Machine)>,
    pub(crate) after: Option<fn(&mut Machine)>,
}

impl Entry {
    pub(crate) fn kernel(launch: impl Into<Option<Launch>>) -> Entry {
        Entry { mode: Mode::Device, launch: launch.into().map(Arc::new), ..Entry::default() }
    }
}

impl Arguments {
    pub(crate) fn entering(self, entry: Entry) -> Arguments {
        Arguments { entry: Some(Box::new(entry)), ..self }
    }
}

pub(crate) struct Job<'a> {
    machine: Machine<'a>,
    work: Work,
    pub(crate) function: Arc<Function>,
    /// The calls in its maker that led to it, outermost first. None if nothing in the code calls it.
    pub(crate) calls: Vec<Span>,
    pub(crate) key: Key,
    /// A key for each of its arguments, to choose among jobs by.
    pub(crate) arguments: Vec<u64>,
}

enum Work {
    /// The body of a function whose parameters are variables of `scope`.
    Body {
        closure: Arc<Closure>,
        scope: TableId,
        call: Span,
        entry: Entry,
    },
    Uncalled(Definition),
}

impl<'a> Machine<'a> {
    /// Binds the arguments of a call, and leaves its body for later.
    pub(super) fn defer(&mut self, closure: &Arc<Closure>, arguments: Arguments, entry: Entry, call: Span) {
        if self.importing.is_some() {
            return;
        } else if self.jobs.len() >= MAX_WAITING {
            return self.leave_out(closure.function.name.clone(), 1);
        }
        let launch = std::mem::replace(&mut self.launch, entry.launch.clone());
        let (scope, mut machine) = self.in_mode(entry.mode, |machine| {
            machine.in_frame(closure, None, call, |machine| {
                machine.bind_parameters(&closure.function, arguments, entry.convert);
                if entry.mode == Mode::Traced {
                    machine.need_constants_in(machine.scope);
                }
                (machine.scope, machine.fork())
            })
        });
        self.launch = launch;
        self.store.release(scope);
        machine.compiler = entry.compiler;

        let mut fingerprint = Fingerprint::new(&machine);
        fingerprint.closure(closure);
        fingerprint.span(call);
        let generics =
            closure.function.generics.iter().filter_map(|it| machine.field(closure.scope, &it.name));
        let given = generics.chain(machine.store.entries(scope).map(|(_, value)| value));
        let mut arguments: Vec<u64> = given.map(|value| fingerprint.part(|part| part.value(value))).collect();
        arguments.extend(entry.launch.iter().map(|launch| fingerprint.part(|part| part.launch(launch))));
        let conditions = self.conditions_on(&fingerprint);
        conditions.iter().for_each(|condition| fingerprint.int(condition));
        fingerprint.data(entry.before.map(|claim| claim as usize));
        fingerprint.data((entry.mode, machine.target, call.start == call.end));
        fingerprint.data((machine.is_speculative, machine.is_made_up));
        // Host code serves every GPU that it does not tell apart. An instance is named for one.
        fingerprint
            .data((machine.has_asked_device, machine.architecture().filter(|_| entry.mode == Mode::Device)));
        let key = fingerprint.finish();
        machine.guards = conditions.into_iter().map(Guard::Holds).collect();

        if self.spend(1 + arguments.len() as u64).is_ok() {
            let (function, calls) = (closure.function.clone(), self.calls().chain([call]).collect());
            let work = Work::Body { closure: closure.clone(), scope, call, entry };
            self.jobs.push(Job { machine, work, function, calls, key, arguments });
            self.stop_if_all_are_left();
        }
    }

    pub(super) fn stop_if_all_are_left(&mut self) {
        let is_left = |(name, before): &(Name, u32)| {
            self.jobs.iter().filter(|job| job.function.name == *name).count() > *before as usize
        };
        // A survey and a pass over a loop may yet be thrown away.
        let is_final = self.passes.depth == 0 && !self.is_surveying();
        if is_final && !self.awaited.is_empty() && self.awaited.iter().all(is_left) {
            self.max_steps = 0;
        }
    }

    /// The conditions on the way here that bear on the inputs in `fingerprint`. The others, such as a test of
    /// the device's version, predicate nothing inside the job, unless they rule it out altogether.
    fn conditions_on(&self, fingerprint: &Fingerprint) -> Vec<Int> {
        let mut others: Vec<Int> = self.guards.iter().filter_map(Guard::condition).cloned().collect();
        let mut kept: Vec<Int> = Vec::new();
        loop {
            let is_known =
                |input| fingerprint.has(&input) || kept.iter().any(|own| own.inputs().contains(&input));
            let linked: Vec<Int> =
                others.extract_if(.., |other| other.inputs().into_iter().any(is_known)).collect();
            if linked.is_empty() {
                break;
            }
            kept.extend(linked);
        }
        if matches!(find(&others, Sizes::AsInCode), Search::Impossible) {
            kept.push(false.into());
        }
        kept
    }

    pub(super) fn job_for(&self, definition: Definition) -> Job<'a> {
        let mut machine = self.fork();
        machine.is_speculative = definition.is_speculative;
        let mut fingerprint = Fingerprint::new(&machine);
        definition.fingerprint(&mut fingerprint);
        fingerprint.data((machine.target, machine.has_asked_device, machine.is_speculative));
        let (key, function) = (fingerprint.finish(), definition.function.clone());
        Job {
            machine,
            work: Work::Uncalled(definition),
            function,
            calls: Vec::new(),
            key,
            arguments: Vec::new(),
        }
    }

    /// The jobs that have been left since this was last asked.
    pub(crate) fn take_jobs(&mut self) -> Vec<Job<'a>> {
        std::mem::take(&mut self.jobs)
    }

    pub(crate) fn trace_mut(&mut self) -> &mut Trace {
        &mut self.trace
    }

    /// What the job has left, and what it has read from outside it.
    pub(crate) fn into_trace(self) -> (Trace, Inputs) {
        (self.trace, self.start.map(|start| start.inputs(&self.reads)).unwrap_or_default())
    }
}

impl<'a> Job<'a> {
    pub(crate) fn mode(&self) -> Mode {
        self.machine.mode
    }

    /// The target that it is evaluated for.
    pub(crate) fn architecture(&self) -> Option<&'a str> {
        self.machine.architecture()
    }

    /// What tells it from other calls of its function, such as `N=4096`, the most telling first.
    pub(crate) fn labels(&self) -> Vec<(Name, String)> {
        match &self.work {
            Work::Body { closure, scope, .. } => self.machine.labels(closure, *scope),
            Work::Uncalled(_) => Vec::new(),
        }
    }

    /// What it is specialised on, as keys of each setting and of its value.
    pub(crate) fn settings(&self) -> Vec<(u64, u64)> {
        match &self.work {
            Work::Body { scope, .. } => self.machine.settings(*scope),
            Work::Uncalled(_) => Vec::new(),
        }
    }

    /// Whether all that an earlier job with this key read is the same for this one.
    pub(crate) fn sees<'i>(&self, inputs: impl Iterator<Item = &'i Inputs>) -> bool {
        self.machine.fork().sees(inputs)
    }

    fn start(&self) -> Machine<'a> {
        let mut machine = self.machine.fork();
        machine.guards = self.machine.guards.clone();
        machine.start = Some(Box::new(self.machine.fork()));
        machine
    }

    /// That of a kernel which the code launches.
    pub(crate) fn launch(&self) -> Option<Arc<Launch>> {
        self.machine
            .launch
            .clone()
            .filter(|_| self.mode() == Mode::Device && matches!(self.work, Work::Body { .. }))
    }

    pub(crate) fn is_speculative(&self) -> bool {
        self.machine.is_speculative
    }

    pub(crate) fn is_made_up(&self) -> bool {
        self.machine.is_made_up
    }

    /// One of its blocks, if the launch shows their size and has the one that is `chosen`.
    pub(crate) fn sample(&self, chosen: Option<[u32; 3]>) -> Option<Sample> {
        let (launch, conditions): (_, Vec<Int>) =
            (self.launch()?, self.machine.conditions().cloned().collect());
        Sample::new(&launch.grid, &launch.block, launch.shared_bytes.as_ref(), &conditions, chosen)
    }

    /// The script of one block, and whether the steps ran out before its end.
    pub(crate) fn play(&self, sample: Sample, is_traced: bool) -> Option<(Recording, bool)> {
        let mut machine = self.start();
        machine.start_play(sample, is_traced);
        let mut machine = self.run_on(machine);
        let (is_cut, sample) = (machine.is_spent(), machine.play.take()?.sample);
        Some((Recording { script: machine.trace.script, sample }, is_cut))
    }

    /// The machine at the end of the job, or once it has left all the `awaited` jobs if there are any.
    pub(crate) fn run(&self, awaited: Vec<(Name, u32)>) -> Machine<'a> {
        let mut machine = self.start();
        machine.awaited = awaited;
        self.run_on(machine)
    }

    fn run_on(&self, mut machine: Machine<'a>) -> Machine<'a> {
        match &self.work {
            Work::Uncalled(definition) => machine = machine.run_definition(definition, || self.start()),
            Work::Body { closure, scope, call, entry } => {
                if machine.is_scripting() {
                    machine
                        .fields(*scope)
                        .iter()
                        .for_each(|(name, value)| machine.name_in_script(name, value));
                }
                entry.before.iter().for_each(|claim| claim(&mut machine));
                machine.in_frame(closure, Some(*scope), *call, |machine| machine.run_body(closure));
                entry.after.iter().for_each(|claim| claim(&mut machine));
            }
        }
        machine
    }
}
