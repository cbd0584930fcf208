//! The DSL's pipelines: where their barriers lie, the bytes that each stage expects, and whose turn a stage is.

use super::pipeline_state::{self, not_followed};
use crate::eval::{Arguments, Barrier, Call, Machine, Model, Native, Outcome, Unknown, Value};
use crate::flow::{Stage, Synchronisation, Turn};
use crate::layout::Layout;
use crate::library::natives;
use crate::library::python::{flag, method};
use crate::num::Int;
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

#[derive(Clone, Debug)]
struct Pipeline {
    /// How many the kernel has made before it.
    number: usize,
    stages: Option<i128>,
    barrier: Barrier,
    /// The bytes that one stage expects.
    bytes: Option<Int>,
    /// The start and the size of its barriers.
    storage: Option<(Pointer, i128)>,
    span: Span,
}

/// A producer or a consumer, which keeps its own state. Or the handle of one stage, whose state stays as it is.
#[derive(Clone, Debug)]
struct Participant {
    pipeline: Pipeline,
    state: Value,
}

/// The barrier that tells when a stage is full.
#[derive(Debug)]
pub(super) struct PipelineBarrier(pub(super) Barrier, pub(super) Stage);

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
    let (number, span) = (earlier.len(), call.span);
    let pipeline =
        Pipeline { number, stages, barrier: Barrier::OfPipeline(number, span), bytes, storage, span };
    if let Some((start, bytes)) = &pipeline.storage {
        must_hold(call.machine, start, *bytes, call.span);
    }
    for other in earlier.iter().filter_map(Value::as_model::<Pipeline>) {
        other.must_end_before(&pipeline, call.machine);
        pipeline.must_end_before(other, call.machine);
    }
    // The block meets once the barriers are made, unless the kernel does that itself.
    if !flag(call, usize::MAX, "defer_sync", false).unwrap_or(false) {
        call.machine.synchronise(Synchronisation::WaitForBarrier, span);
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

    fn stage(&self, machine: &mut Machine, state: &Value, span: Span) -> Stage {
        let index = machine.is_playing().then(|| machine.attribute(state, "index", span));
        Stage {
            pipeline: self.number,
            count: self.stages,
            index: index.and_then(|it| it.as_int().ok().cloned()),
        }
    }

    fn full_barrier(&self, machine: &mut Machine, state: &Value, span: Span) -> Value {
        Value::model(PipelineBarrier(self.barrier, self.stage(machine, state, span)))
    }

    /// Runs the method that `call` names on the stage that `state` is at.
    fn take_turn(&self, call: &mut Call, state: &Value) {
        let turn = match call.name.trim_start_matches("producer_").trim_start_matches("consumer_") {
            "acquire" | "acquire_and_advance" => Turn::Acquire,
            "wait" | "wait_and_advance" => Turn::Wait,
            "release" => Turn::Release,
            _ => Turn::Signal,
        };
        if turn == Turn::Acquire {
            // A subclass may take further bytes to expect, under a name of its own.
            let Arguments { positional, keywords, .. } = &call.arguments;
            let is_plain = positional.len() <= 3
                && keywords.iter().all(|(name, _)| matches!(&**name, "state" | "try_acquire_token"));
            call.machine.transact(self.barrier, true, self.bytes.clone().filter(|_| is_plain), call.span);
        }
        let stage = self.stage(call.machine, state, call.span);
        call.machine.synchronise(Synchronisation::Stage(turn, stage), call.span);
    }

    fn participant(&self, machine: &mut Machine) -> Value {
        let state = pipeline_state::first(machine, self.stages.map(Int::fixed));
        Value::model(Participant { pipeline: self.clone(), state: state.unwrap_or_else(Value::from) })
    }

    /// A member that is not modelled may do anything with any stage.
    fn lose(&self, machine: &mut Machine, span: Span) -> Outcome {
        let stage = Stage { pipeline: self.number, count: self.stages, index: None };
        machine.synchronise(Synchronisation::Stage(Turn::Unknown, stage), span);
        Err(not_followed())
    }
}

const METHODS: &[Native] = natives![
    |call| {
        let state = call.given(1, "state").unwrap_or_else(|| not_followed().into());
        Pipeline::read(call)?.take_turn(call, &state);
        Err(not_followed())
    } => "producer_acquire" "producer_try_acquire" "producer_commit" "producer_tail"
        "consumer_wait" "consumer_try_wait" "consumer_release",
    |call| {
        let state = call.given(1, "state").unwrap_or_else(|| not_followed().into());
        Ok(Pipeline::read(call)?.full_barrier(call.machine, &state, call.span))
    } => "producer_get_barrier",
    |call| Ok(Pipeline::read(call)?.participant(call.machine)) => "make_producer" "make_consumer",
    |call| {
        let pipeline = Pipeline::read(call)?;
        Ok(Value::tuple([(); 2].map(|()| pipeline.participant(call.machine))))
    } => "make_participants",
];

const PARTICIPANT_METHODS: &[Native] = natives![
    |call| {
        let own = Participant::read(call)?;
        own.pipeline.take_turn(call, &own.state);
        let handle = own.copy(call);
        if call.name.ends_with("_and_advance") {
            own.change_state(call, "advance");
        }
        Ok(handle)
    } => "acquire" "acquire_and_advance" "wait" "wait_and_advance",
    |call| {
        let own = Participant::read(call)?;
        let state = match call.optional(1, "handle") {
            Some(handle) => handle.as_model().map_or(not_followed().into(), |it: &Participant| it.state.clone()),
            None => own.state,
        };
        own.pipeline.take_turn(call, &state);
        Err(not_followed())
    } => "commit" "release",
    |call| {
        let own = Participant::read(call)?;
        own.pipeline.take_turn(call, &own.state);
        Err(not_followed())
    } => "try_acquire" "try_wait" "tail",
    |call| Ok(Participant::read(call)?.copy(call)) => "clone" "current_handle",
    |call| Ok(Participant::read(call)?.change_state(call, "advance")) => "advance",
    |call| Ok(Participant::read(call)?.change_state(call, "reset_count")) => "reset",
];

impl Participant {
    fn read(call: &Call) -> Result<Participant, Unknown> {
        call.model(0, "self", "a pipeline's producer or consumer")
    }

    fn change_state(&self, call: &mut Call, how: &str) -> Value {
        pipeline_state::change(call.machine, &self.state, how).unwrap_or_else(Value::from)
    }

    fn copy(&self, call: &mut Call) -> Value {
        Value::model(Participant { pipeline: self.pipeline.clone(), state: self.change_state(call, "clone") })
    }
}

impl Model for Pipeline {
    fn kind(&self) -> &'static str {
        "a pipeline"
    }

    fn attribute(&self, this: &Value, machine: &mut Machine, name: &str, span: Span) -> Option<Outcome> {
        method(METHODS, this, name).or_else(|| Some(self.lose(machine, span)))
    }
}

impl Model for Participant {
    fn kind(&self) -> &'static str {
        "a pipeline's producer or consumer"
    }

    fn attribute(&self, this: &Value, machine: &mut Machine, name: &str, span: Span) -> Option<Outcome> {
        Some(match name {
            "index" | "count" => Ok(machine.attribute(&self.state, name, span)),
            "barrier" => Ok(self.pipeline.full_barrier(machine, &self.state, span)),
            _ => method(PARTICIPANT_METHODS, this, name).unwrap_or_else(|| self.pipeline.lose(machine, span)),
        })
    }

    /// Outside a play no state is followed, so the stages of one pipeline are all alike.
    fn is_same(&self, other: &Value) -> bool {
        other.as_model().is_some_and(|other: &Participant| {
            let are_unknown = matches!((&self.state, &other.state), (Value::Unknown(_), Value::Unknown(_)));
            self.pipeline.number == other.pipeline.number && (are_unknown || self.state.is_same(&other.state))
        })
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
        other
            .as_model()
            .is_some_and(|PipelineBarrier(barrier, stage)| self.0 == *barrier && self.1.index == stage.index)
    }
}
