//! The DSL's wrappers around a named barrier and around the groups of TMA stores. Epilogues take turns with these.

use crate::eval::{Call, Fingerprint, Machine, Model, Native, Outcome, Value};
use crate::flow::Synchronisation;
use crate::library::natives;
use crate::library::python::{method, nothing};
use crate::library::synchronisation::named;
use crate::source::Span;

#[derive(Clone, Debug)]
struct NamedBarrier {
    id: Value,
    threads: Value,
}

pub(super) const NAMED_BARRIER: Native = Native::new("NamedBarrier", |call| {
    let (id, threads) = (call.required(0, "barrier_id")?, call.required(1, "num_threads")?);
    Ok(Value::model(NamedBarrier { id, threads }))
});

const BARRIER_METHODS: &[Native] = natives![
    |call| {
        let NamedBarrier { id, .. } = call.model(0, "self", "a named barrier")?;
        synchronise(call, named(Some(&id)))
    } => "arrive_and_wait" "sync" "wait" "wait_unaligned",
    nothing => "arrive" "arrive_unaligned",
];

impl Model for NamedBarrier {
    fn kind(&self) -> &'static str {
        "a named barrier"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.values([&self.id, &self.threads]);
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        match name {
            "barrier_id" => Some(Ok(self.id.clone())),
            "num_threads" => Some(Ok(self.threads.clone())),
            _ => method(BARRIER_METHODS, this, name),
        }
    }
}

/// `PipelineTmaStore`, with its stages.
#[derive(Clone, Debug)]
struct Stores(u32);

pub(super) const STORE_PIPELINE: Native = Native::new("create", |call| {
    let stages = call.required(usize::MAX, "num_stages")?;
    let count = u32::try_from(stages.as_known()?).ok().filter(|&count| count > 0);
    Ok(Value::model(Stores(count.ok_or_else(|| stages.is_not("a count of stages"))?)))
});

const STORE_METHODS: &[Native] = natives![
    |call| synchronise(call, Synchronisation::CommitStores) => "producer_commit",
    |call| {
        let Stores(stages) = call.model(0, "self", "a pipeline")?;
        synchronise(call, Synchronisation::WaitForStores(stages - 1))
    } => "producer_acquire",
    |call| synchronise(call, Synchronisation::WaitForStores(0)) => "producer_tail",
];

impl Model for Stores {
    fn kind(&self) -> &'static str {
        "a pipeline of TMA stores"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.plain(&self.0);
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        if name == "num_stages" { Some(Ok(Value::int(self.0))) } else { method(STORE_METHODS, this, name) }
    }
}

fn synchronise(call: &mut Call, how: Synchronisation) -> Outcome {
    call.machine.synchronise(how, call.span);
    Ok(Value::None)
}
