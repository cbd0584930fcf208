//! Functions of imported modules that keep their results, as those under `functools.cache` do.
//!
//! A library builds or loads a kernel's module in such a function, and every call of the kernel asks for it.
//! Like an [imported name](super::import), its result is worked out once for the program and then frozen.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::fingerprint::Fingerprint;
use super::inputs::Reads;
use super::store::{Place, Store};
use super::{Arguments, Machine, Mode, Value};
use crate::project::lock;
use crate::source::Span;

/// By function. `None` for one that has to run in its caller's job, such as one that compiles a kernel.
#[derive(Default)]
pub(super) struct Calls(Mutex<FxHashMap<Span, Option<Results>>>);

/// By the key of each call.
type Results = FxHashMap<u64, Arc<Kept>>;

struct Kept {
    result: Value,
    /// What it changed outside itself, each with the value before and after.
    writes: Vec<(Place, Option<Value>, Value)>,
    reads: Reads,
    has_asked_device: bool,
}

impl Machine<'_> {
    pub(crate) fn call_cached(&mut self, function: &Value, arguments: Arguments, span: Span) -> Value {
        let Some(kept) = self.kept(function, &arguments, span) else {
            return self.call(function, arguments, span);
        };
        for (hash, read) in &kept.reads {
            self.reads.entry(*hash).or_insert_with(|| read.clone());
        }
        self.has_asked_device |= kept.has_asked_device;
        for ((table, name), before, after) in &kept.writes {
            let now = self.field(*table, name);
            if now.is_some_and(|now| now.is_same(after)) {
                continue;
            }
            let is_untouched =
                now.is_none_or(|now| before.as_ref().is_some_and(|before| before.is_same(now)));
            let value =
                if is_untouched { after.clone() } else { Value::unknown("a cached function changes it") };
            self.set_field(*table, name.clone(), value);
        }
        kept.result.clone()
    }

    fn kept(&self, function: &Value, arguments: &Arguments, span: Span) -> Option<Arc<Kept>> {
        let Value::Function(closure) = function else { return None };
        let is_in_host_job = self.mode == Mode::Host && !self.store.is_to_freeze();
        let is_plain_call = arguments.entry.is_none()
            && arguments.rest.is_none()
            && arguments.values().all(|value| self.is_shareable(value));
        if closure.scope.module().is_none() || !is_in_host_job || !is_plain_call {
            return None;
        }
        let mut fingerprint = Fingerprint::new(self);
        fingerprint.value(function);
        fingerprint.arguments(arguments);
        fingerprint.data((self.implied_target(), self.has_asked_device));
        let (key, Calls(known)) = (fingerprint.finish().meaning, &self.program.modules.calls);
        let code = closure.function.span;
        if let Some(kept) =
            lock(known).entry(code).or_insert_with(|| Some(Results::default())).as_ref()?.get(&key)
        {
            return Some(kept.clone());
        }
        let Some(kept) = self.run_frozen(function, arguments.clone(), span) else {
            lock(known).insert(code, None);
            return None;
        };
        // Another job may have been quicker, and all must see the same objects.
        Some(lock(known).get_mut(&code)?.as_mut()?.entry(key).or_insert(Arc::new(kept)).clone())
    }

    /// Whether it means the same in every job.
    fn is_shareable(&self, value: &Value) -> bool {
        match value {
            Value::None | Value::Float(_) | Value::Text(_) | Value::Element(_) | Value::External(_) => true,
            Value::Int(int) => int.constant().is_some(),
            Value::Tuple(items) => items.iter().all(|item| self.is_shareable(item)),
            // A survey has to see what is done with its inputs.
            Value::Unknown(unknown) => unknown.path().is_none() || !self.is_surveying(),
            _ => false,
        }
    }

    fn run_frozen(&self, function: &Value, arguments: Arguments, span: Span) -> Option<Kept> {
        let mut machine = Machine::over(self.program, Store::to_freeze(&self.program.modules.heaps));
        (machine.target, machine.has_asked_device) = (self.implied_target(), self.has_asked_device);
        machine.max_steps = super::import::MAX_STEPS;
        let trial = machine.store.begin();
        let result = machine.call(function, arguments, span);
        let writes = machine.store.undo(trial);
        tracing::debug!(steps = machine.steps(), "ran a cached function");
        let trace = &machine.trace;
        let shows_nothing = trace.records.is_empty() && trace.bindings.is_empty() && trace.stated.is_empty();
        let has_ended = !machine.has_aborted && !machine.is_spent() && trace.limit.is_none();
        if !shows_nothing || !has_ended || !machine.jobs.is_empty() || machine.is_speculative {
            return None;
        }
        let with_before = |(place, after): (Place, Value)| {
            let before = machine.field(place.0, &place.1).cloned();
            (place, before, after)
        };
        let writes = writes.into_iter().map(with_before).collect();
        machine.store.freeze();
        Some(Kept { result, writes, reads: machine.reads, has_asked_device: machine.has_asked_device })
    }
}
