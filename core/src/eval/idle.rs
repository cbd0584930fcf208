//! Work that is dropped once steps run short, so that the rest of a Python file is still evaluated.
//!
//! One kind never comes near a layout: a table of thousands of kernels being filled in, an autotuner, a hash
//! of a function's source. The other repeats itself: a benchmark that launches one kernel again and again.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::budget::MAX_STEPS;
use super::{Arguments, Machine, Mode, Obligation, Unknown, Value};
use crate::ir::Function;
use crate::source::{Language, Span};

/// The steps that the calls of one function may take in a row with nothing to show for them.
const MAX_IDLE_STEPS: u64 = 10_000;

/// The launches of one kernel that are always followed.
const MIN_LAUNCHES: usize = 4;

/// For each function, the steps of its calls since the last one that was of use.
#[derive(Default)]
struct IdleSteps(FxHashMap<Span, u64>);

impl Machine<'_> {
    /// The result of `run`, which is a call of `function`, unless that is not worth its steps.
    pub(super) fn unless_idle(
        &mut self,
        function: &Function,
        arguments: Arguments,
        run: impl FnOnce(&mut Self, Arguments) -> Value,
    ) -> Value {
        if self.language() != Language::Python {
            return run(self, arguments);
        }
        let idle = self.state::<IdleSteps>().0.get(&function.span).copied().unwrap_or(0);
        // In compiled code, even a function that makes no layout may well compute an index.
        let is_short = if self.mode == Mode::Host { !self.has_steps_to_spare() } else { self.is_past_half() };
        if idle > MAX_IDLE_STEPS && is_short {
            let skipped = Unknown::because(format!(
                "`{}` is no longer followed, since it took many steps and made no layout",
                function.name
            ));
            arguments.values().for_each(|argument| self.forget_contents(argument, &skipped));
            return skipped.into();
        }
        let (steps, records, bindings) = (self.steps(), self.trace.records.len(), self.trace.bindings.len());
        let result = run(self, arguments);
        let claims = |record: &super::Record| !matches!(record.obligation, Obligation::Mistake(_));
        let is_of_use = matches!(result.subject(), Some(Ok(_)))
            || self.trace.records.iter().skip(records).any(claims)
            || self.trace.bindings.len() > bindings;
        let idle = if is_of_use { 0 } else { idle + (self.steps() - steps) };
        self.state::<IdleSteps>().0.insert(function.span, idle);
        result
    }

    /// Whether to leave out this launch of `kernel`, which is then noted.
    pub(crate) fn leaves_out_launch(&mut self, kernel: &Value) -> bool {
        let Value::Function(kernel) = kernel else { return false };
        if !self.is_past_half() {
            return false;
        }
        // Records are counted, and not runs, since a loop may have taken a run back.
        let inside = self.trace.records.iter().filter(|record| kernel.function.span.contains(record.span));
        let mut launches: Vec<_> =
            inside.filter_map(|record| record.launch.as_ref().map(Arc::as_ptr)).collect();
        launches.dedup();
        let is_enough = launches.len() >= MIN_LAUNCHES;
        self.trace.left_out.extend(is_enough.then(|| kernel.function.name.clone()));
        is_enough
    }

    /// Whether work that can be done without is still affordable.
    pub(crate) fn has_steps_to_spare(&self) -> bool {
        self.steps() < MAX_STEPS / 4
    }

    pub(super) fn is_past_half(&self) -> bool {
        self.steps() >= MAX_STEPS / 2
    }

    /// A call that is skipped may have changed what it was given.
    pub(super) fn forget_contents(&mut self, argument: &Value, reason: &Unknown) {
        let table = match argument {
            Value::List(table) | Value::Dict(table) => *table,
            Value::Object(object) => object.fields,
            _ => return,
        };
        for (name, value) in self.fields(table) {
            if self.spend(1).is_ok() && !matches!(value, Value::Unknown(_)) {
                self.set_field(table, name, reason.clone().into());
            }
        }
    }
}
