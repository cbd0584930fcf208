//! The DSL's pipelines, as far as their barriers go: where those lie, and the bytes that each stage expects.

use crate::eval::{Barrier, Call, Machine, Model, Native, Outcome, TableId, Unknown, Value};
use crate::layout::Layout;
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, Allocation, Bytes, ElementType, Pointer, Tensor};

/// The kernel's pipelines so far.
const PIPELINES: &str = "pipelines";
/// Each stage has a full and an empty barrier.
const BYTES_PER_STAGE: i128 = 16;

/// The classes whose `create` takes that much storage.
pub(super) const CLASSES: [&str; 7] = [
    "PipelineAsync",
    "PipelineCpAsync",
    "PipelineTmaAsync",
    "PipelineTmaUmma",
    "PipelineAsyncUmma",
    "PipelineUmmaAsync",
    "PipelineClcFetchAsync",
];

/// A pipeline, or its producer. Their methods have different names.
#[derive(Clone, Debug)]
struct Pipeline {
    barrier: Barrier,
    /// The bytes that one stage expects.
    bytes: Option<Int>,
    /// The start and the size of its barriers.
    storage: Option<(Pointer, i128)>,
    span: Span,
}

/// A stage that the producer has acquired.
#[derive(Debug)]
struct Stage(Barrier);

#[derive(Debug)]
pub(super) struct PipelineBarrier(pub(super) Barrier);

pub(super) const CREATE: Native = Native::new("create", |call| {
    let earlier = match call.machine.noted(PIPELINES) {
        Some(Value::Tuple(all)) => all.to_vec(),
        _ => Vec::new(),
    };
    let stages = call.int(usize::MAX, "num_stages").ok().and_then(|stages| stages.known());
    let storage = match (call.given(usize::MAX, "barrier_storage"), stages) {
        (Some(Value::Pointer(start)), Some(stages @ 1..1024)) => {
            Some((Pointer::clone(&start), stages * BYTES_PER_STAGE))
        }
        _ => None,
    };
    let bytes = call.int(usize::MAX, "tx_count").ok();
    let pipeline =
        Pipeline { barrier: Barrier::OfPipeline(earlier.len(), call.span), bytes, storage, span: call.span };
    if let Some((start, bytes)) = &pipeline.storage {
        must_hold(call.machine, start, *bytes, call.span);
    }
    for other in earlier.iter().filter_map(Value::as_model::<Pipeline>) {
        other.must_end_before(&pipeline, call.machine);
        pipeline.must_end_before(other, call.machine);
    }
    let pipeline = Value::model(pipeline);
    call.machine.note(PIPELINES, Value::tuple(earlier.into_iter().chain([pipeline.clone()])));
    Ok(pipeline)
});

fn must_hold(machine: &mut Machine, start: &Pointer, bytes: i128, span: Span) {
    let barriers = Tensor::new(start.recast(ElementType::Unsigned(8)), Layout::leaf(bytes, 1));
    machine.place(barriers.standing_for("this pipeline, with two barriers a stage,"), span);
}

impl Pipeline {
    /// The full and the empty barriers often have a field each, so the room ends only where the next pipeline starts.
    fn must_end_before(&self, next: &Pipeline, machine: &mut Machine) {
        let (Some((start, bytes)), Some((end, _))) = (&self.storage, &next.storage) else { return };
        let place = |pointer: &Pointer| pointer.byte_offset()?.0.known();
        if std::sync::Arc::ptr_eq(&start.allocation, &end.allocation)
            && let Some((from, to)) = place(start).zip(place(end))
            && from < to
        {
            let mut room = Allocation::new(AddressSpace::Shared, Bytes(Int::fixed(to - from)));
            room.declared = start.field.as_ref().and_then(|field| field.declared);
            must_hold(machine, &Pointer::to(room, None), *bytes, self.span);
        }
    }

    fn read(call: &Call) -> Result<Pipeline, Unknown> {
        call.model(0, "self", "a pipeline")
    }
}

fn acquire(call: &mut Call) -> Outcome {
    let pipeline = Pipeline::read(call)?;
    // A subclass may take further bytes to expect, under a name of its own.
    let is_plain = call.arguments.positional.len() <= 3
        && call.arguments.keywords.iter().all(|(name, _)| matches!(&**name, "state" | "try_acquire_token"));
    call.machine.transact(pipeline.barrier, true, pipeline.bytes.filter(|_| is_plain), call.span);
    Ok(Value::model(Stage(pipeline.barrier)))
}

const METHODS: &[Native] = &[
    Native::new("producer_acquire", acquire),
    Native::new("acquire", acquire),
    Native::new("acquire_and_advance", acquire),
    Native::new("producer_get_barrier", |call| {
        Ok(Value::model(PipelineBarrier(Pipeline::read(call)?.barrier)))
    }),
    Native::new("make_producer", |call| call.required(0, "self")),
    Native::new("make_participants", |call| {
        Ok(Value::tuple([call.required(0, "self")?, not_followed().into()]))
    }),
];

/// A `PipelineState`. Its table has the stage that it is at, and its count.
#[derive(Debug)]
struct State {
    stages: Int,
    table: TableId,
}

/// Only a play follows the stage.
pub(super) const STATE: Native = Native::new("make_pipeline_state", |call| {
    let stages = call.int(1, "stages").ok().filter(|_| call.machine.is_playing()).ok_or_else(not_followed)?;
    let table = call.machine.new_table();
    for name in ["index", "count"] {
        call.machine.set_field(table, name, Int::runtime(0, IntType::I32).into());
    }
    Ok(Value::model(State { stages, table }))
});

fn change_state(call: &mut Call) -> Outcome {
    let this = call.required(0, "self")?;
    let State { stages, table } = this.as_model().ok_or_else(not_followed)?;
    let mut fields = call.machine.fields(*table);
    let table = if call.name == "clone" { call.machine.new_table() } else { *table };
    for (name, value) in &mut fields {
        match (call.name, &**name, value.as_int()) {
            ("advance", "index", Ok(index)) => *value = (index + 1).rem_trunc(stages).into(),
            ("advance", _, Ok(count)) => *value = (count + 1).into(),
            ("reset_count", "count", _) => *value = Int::runtime(0, IntType::I32).into(),
            _ => {}
        }
        call.machine.set_field(table, name.clone(), value.clone());
    }
    Ok(Value::model(State { stages: stages.clone(), table }))
}

impl Model for State {
    fn kind(&self) -> &'static str {
        "the state of a pipeline"
    }

    fn attribute(&self, this: &Value, machine: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        const CHANGES: &[Native] = crate::library::natives![change_state => "advance" "clone" "reset_count",];
        if let Some(method) = Native::find(CHANGES, name) {
            return Some(Ok(method.bound_to(this.clone())));
        } else if !["index", "count", "phase", "stages"].contains(&name) {
            // Any other member may be what changes it.
            self.set_attribute(machine, &name.into(), Value::None);
        }
        Some(machine.field(self.table, name).cloned().ok_or_else(not_followed))
    }

    fn set_attribute(&self, machine: &mut Machine, _: &crate::ir::Name, _: Value) {
        for name in ["index", "count"] {
            machine.set_field(self.table, name, Int::opaque(name, IntType::I32).into());
        }
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model::<State>().is_some_and(|other| other.table == self.table)
    }
}

fn not_followed() -> Unknown {
    Unknown::because("the state of a pipeline is not followed")
}

impl Model for Pipeline {
    fn kind(&self) -> &'static str {
        "a pipeline"
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        Some(Native::find(METHODS, name).map(|method| method.bound_to(this.clone())).ok_or_else(not_followed))
    }
}

impl Model for Stage {
    fn kind(&self) -> &'static str {
        "a stage of a pipeline"
    }

    fn attribute(&self, _: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        Some(if name == "barrier" { Ok(Value::model(PipelineBarrier(self.0))) } else { Err(not_followed()) })
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model().is_some_and(|Stage(other)| self.0 == *other)
    }
}

impl Model for PipelineBarrier {
    fn kind(&self) -> &'static str {
        "a pipeline's barrier"
    }

    /// Its address goes to inline assembly, which may deliver any bytes.
    fn attribute(&self, _: &Value, machine: &mut Machine, _: &str, span: Span) -> Option<Outcome> {
        machine.transact(self.0, false, None, span);
        Some(Err(not_followed()))
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model().is_some_and(|PipelineBarrier(other)| self.0 == *other)
    }
}
