//! The stages of a pipeline, which a consumer may read only between its wait and its release.
//!
//! ```python
//! pipeline.consumer_wait(state)
//! cute.gemm(mma, acc, sA[state.index], ...)
//! pipeline.consumer_release(state)    # too early: `wait_group` has not seen the MMA end
//! ```
//!
//! That is a matter of each warp's own order, so it holds however the producer's branch interleaves with it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::order::WARP;
use super::table::Table;
use super::{Action, Breach, Event, Fault, Operand, Stage, Synchronisation, Turn};
use crate::hardware::Residence;
use crate::source::Span;
use crate::view::{AddressSpace, Tensor};

/// A tensor in shared memory that has a tile for each stage of a pipeline.
struct Ring<'a> {
    tiles: &'a Tensor,
    pipeline: usize,
    /// The bytes from one stage to the next.
    pitch: i64,
    fill: Span,
}

/// What one warp has done with one pipeline.
#[derive(Default)]
struct Consumer<'a> {
    /// The stages that it has waited for, each with the event that has released it since.
    awaited: FxHashMap<i64, Option<usize>>,
    /// The event since which it has certainly waited for nothing else that might stand for a stage: its last
    /// release, with that stage, or the block's last meeting before any stage was filled.
    since: Option<(usize, Option<i64>)>,
    /// The reads of MMAs that may still be running.
    running: Vec<Read<'a>>,
    /// Whether it has waited for a stage that is not known.
    is_lost: bool,
}

#[derive(Clone, Copy)]
struct Read<'a> {
    event: usize,
    operand: &'a Operand,
    stage: i64,
    fill: Span,
    /// How many groups of MMAs its warp has ended since.
    age: u32,
}

impl<'a> Table<'a> {
    pub(super) fn check_stages(&mut self) {
        let (script, rings) = (self.script, self.rings());
        let pipelines: FxHashSet<usize> = rings.iter().map(|ring| ring.pipeline).collect();
        let is_turn = |event: &Event| {
            matches!(event.action, Action::Fill(_) | Action::Synchronise(Synchronisation::Stage(..)))
        };
        let first_turn = script.events.iter().position(is_turn);
        let mut consumers = FxHashMap::<(u16, usize), Consumer>::default();
        for (at, event) in script.events.iter().enumerate().filter(|_| !rings.is_empty()) {
            let (threads, is_prologue) = (self.crowds[at].threads.clone(), Some(at) < first_turn);
            for thread in threads.chunk_by(|a, b| a / WARP == b / WARP).map(|lanes| lanes[0]) {
                if let Action::Synchronise(how) = &event.action {
                    for &pipeline in &pipelines {
                        let consumer = consumers.entry((thread / WARP, pipeline)).or_default();
                        self.pass(consumer, pipeline, how, at, thread);
                        if is_prologue && threads.len() == self.sample.threads() {
                            consumer.since = Some((at, None));
                        }
                    }
                }
                for (operand, is_late) in reads(&event.action) {
                    if let Some(ring) = rings.iter().find(|ring| ring.tiles == operand.tensor.root())
                        && let Some(stage) = self.stage_in(ring, operand, thread)
                    {
                        let consumer = consumers.entry((thread / WARP, ring.pipeline)).or_default();
                        let read = Read { event: at, operand, stage, fill: ring.fill, age: 0 };
                        self.check_held(consumer, read, thread);
                        consumer.running.extend(is_late.then_some(read));
                    }
                }
            }
        }
    }

    /// The tensors that one followed pipeline fills, each stage into its own tile.
    fn rings(&mut self) -> Vec<Ring<'a>> {
        let (script, mut rings, mut refused) = (self.script, Vec::<Ring>::new(), Vec::new());
        let mut lost = Vec::new();
        for (at, event) in script.events.iter().enumerate() {
            if let Action::Synchronise(Synchronisation::Stage(Turn::Unknown, stage)) = &event.action {
                lost.push(stage.pipeline);
            }
            let (Action::Fill(fill), Some(&thread)) = (&event.action, self.crowds[at].threads.first()) else {
                continue;
            };
            let (stage, to) = &**fill;
            let tiles = to.tensor.root();
            let Some(pitch) = pitch_of(tiles, stage.count) else { continue };
            let ring = Ring { tiles, pipeline: stage.pipeline, pitch, fill: event.span };
            let named = self.index_of(stage, thread);
            let is_elsewhere = named.is_some() && named != self.stage_in(&ring, to, thread);
            // A tile that is loaded once, along with the first stage, stays for as long as it is needed.
            let is_later = named.is_some_and(|index| index > 0);
            match rings.iter().find(|other| other.tiles == tiles) {
                other if is_elsewhere || other.is_some_and(|it| it.pipeline != ring.pipeline) => {
                    refused.push(tiles)
                }
                None if is_later => rings.push(ring),
                _ => {}
            }
        }
        tracing::trace!(rings = rings.len(), refused = refused.len(), ?lost, "pipelines");
        rings.retain(|ring| !refused.contains(&ring.tiles) && !lost.contains(&ring.pipeline));
        rings
    }

    fn index_of(&mut self, stage: &Stage, thread: u16) -> Option<i64> {
        self.sample.column(stage.index.as_ref()?).get(thread.into())
    }

    fn stage_in(&mut self, ring: &Ring, operand: &Operand, thread: u16) -> Option<i64> {
        let mut start =
            |tensor: &Tensor| self.sample.column(&tensor.pointer()?.byte_offset()?.0).get(thread.into());
        Some((start(&operand.tensor)? - start(ring.tiles)?).div_euclid(ring.pitch))
    }

    /// A warp gets past `how`, which is the action of the event `at`.
    fn pass(
        &mut self,
        consumer: &mut Consumer<'a>,
        pipeline: usize,
        how: &Synchronisation,
        at: usize,
        thread: u16,
    ) {
        match how {
            Synchronisation::Stage(turn, stage) if stage.pipeline == pipeline => {
                match (turn, self.index_of(stage, thread)) {
                    (Turn::Wait, Some(stage)) => drop(consumer.awaited.insert(stage, None)),
                    (Turn::Wait, None) => consumer.is_lost = true,
                    (Turn::Release, Some(stage)) => {
                        for read in consumer.running.extract_if(.., |read| read.stage == stage) {
                            self.breach(Breach::StillMultiplied, read, at, thread);
                        }
                        consumer.awaited.entry(stage).and_modify(|release| *release = Some(at));
                        consumer.since = Some((at, Some(stage)));
                    }
                    _ => {}
                }
            }
            Synchronisation::CommitProducts => consumer.running.iter_mut().for_each(|read| read.age += 1),
            Synchronisation::WaitForProducts(left) => consumer.running.retain(|read| read.age <= *left),
            Synchronisation::Stage(Turn::Release | Turn::Signal, _)
            | Synchronisation::Warp
            | Synchronisation::Commit
            | Synchronisation::CommitStores
            | Synchronisation::WaitForStores(_)
            | Synchronisation::WaitForGroups(_) => {}
            // Whoever it meets there may have waited for the stage.
            Synchronisation::Block
            | Synchronisation::Named(_)
            | Synchronisation::WaitForBarrier
            | Synchronisation::Stage(Turn::Acquire | Turn::Wait, _) => consumer.since = None,
            Synchronisation::Unknown | Synchronisation::Stage(Turn::Unknown, _) => {
                consumer.since = None;
                consumer.running.clear();
            }
        }
    }

    fn check_held(&mut self, consumer: &Consumer, read: Read, thread: u16) {
        let is_held = |release: &Option<usize>| release.is_none_or(|at| !self.run_alike(at, read.event));
        if let Some((release, stage)) = consumer.since
            && !consumer.is_lost
            && !consumer.awaited.get(&read.stage).is_some_and(is_held)
        {
            let breach = if stage == Some(read.stage) { Breach::Released } else { Breach::NotAwaited };
            self.breach(breach, read, release, thread);
        }
    }

    /// Whether a warp that runs one of these events runs the other.
    fn run_alike(&self, first: usize, second: usize) -> bool {
        self.crowds[first].doubts == self.crowds[second].doubts
            && [first, second].iter().all(|&at| !self.script.events[at].is_doubtful)
    }

    fn breach(&mut self, breach: Breach, read: Read, release: usize, thread: u16) {
        if self.run_alike(read.event, release)
            && let Some(located) = self.locate(read.operand, &[thread])
        {
            let Read { operand, stage, fill, .. } = read;
            let read = self.touch(operand, false, thread, located.addresses.all()[0]);
            self.report(Fault::Stage {
                breach,
                read,
                stage,
                fill,
                release: self.script.events[release].span,
            });
        }
    }
}

/// What `action` reads from shared memory, and whether it goes on doing so until its group is waited for.
fn reads(action: &Action) -> impl Iterator<Item = (&Operand, bool)> {
    let all = match action {
        Action::Move(moved) => [moved.read().map(|read| (read, false)), None],
        Action::Multiply(product) => {
            let is_late = product.d.space() == AddressSpace::Register
                && product.atom.as_ref().is_some_and(|atom| atom.residences.contains(&Residence::Descriptor));
            [Some((&product.a, is_late)), Some((&product.b, is_late))]
        }
        _ => [None; 2],
    };
    all.into_iter().flatten().filter(|(operand, _)| operand.space() == AddressSpace::Shared)
}

/// The stages are the slowest mode.
fn pitch_of(tiles: &Tensor, stages: Option<i128>) -> Option<i64> {
    let modes = tiles.layout().modes().leaves().filter(|mode| !mode.is_unit());
    let slowest = modes.max_by_key(|mode| mode.stride.scale.known())?;
    let bits = slowest.stride.scale.known()? * i128::from(tiles.element()?.bits());
    i64::try_from(bits / 8).ok().filter(|&bytes| bytes > 0 && slowest.extent.known() == stages)
}
