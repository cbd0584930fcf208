//! Following the data through a kernel instance, once it has been evaluated.

use std::sync::Arc;

use super::Settings;
use crate::eval::{AccessKind, Job, Launch, Obligation, Record, Trace};
use crate::flow::{
    Action, Event, Fault, Grid, GridAccess, Lack, Predicate, Recording, Sample, Script, Table,
};
use crate::num::{BinOp, Input, InputKind, Int, Op};
use crate::source::Span;
use crate::view::{AddressSpace, widened};

/// What is kept of it besides its faults.
#[derive(Debug, Default)]
pub(crate) struct Followed {
    pub(crate) recording: Option<Arc<Recording>>,
    /// Why races in its shared memory may have gone unseen.
    pub(crate) gap: Option<Gap>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Gap {
    /// The launch does not show the block.
    Block,
    /// The first synchronisation that is not understood.
    Synchronisation(Span),
    /// The play took all its steps.
    Steps,
}

/// Adds a record to `trace` for each fault.
pub(super) fn follow(job: &Job, trace: &mut Trace, settings: &Settings) -> Followed {
    let script = std::mem::take(&mut trace.script);
    if trace.limit.is_some() {
        return Followed::default();
    }
    let launch = job.launch();
    let record = |obligation, span| Record {
        mode: job.mode(),
        launch: launch.clone(),
        is_speculative: job.is_speculative(),
        is_made_up: job.is_made_up(),
        ..Record::unconditional(obligation, span)
    };
    for fault in
        launch.as_ref().map(|launch| grid(launch, &script, &trace.records).faults()).unwrap_or_default()
    {
        let span = fault.span();
        trace.records.push(record(Obligation::Grid(Arc::new(fault)), span));
    }
    // A traced block has all turns of its loops. Faults are looked for in the usual, shorter play.
    let traced = settings
        .traced_block
        .and_then(|block| job.play(job.sample(Some(block))?, true))
        .map(|(it, _)| Arc::new(it));
    if !script.shares_data() {
        return Followed { recording: traced, gap: None };
    }
    let whole = job.sample(None);
    let is_corner = whole.is_none();
    let Some((recording, is_cut)) = whole.or_else(|| corner(&script)).and_then(|it| job.play(it, false))
    else {
        return Followed { recording: traced, gap: Some(Gap::Block) };
    };
    let start = std::time::Instant::now();
    let writes_whole_tiles = !is_cut && !is_corner && !script.events.iter().any(may_leave_out_elements);
    for mut fault in Table::new(&recording.script, recording.sample.clone()).faults(writes_whole_tiles) {
        let span = fault.span();
        // Which threads of a corner are lanes of one warp is not known.
        if let Fault::Race { lack: lack @ Lack::WarpBarrier, .. } = &mut fault
            && is_corner
        {
            *lack = Lack::Barrier;
        }
        trace.records.push(record(Obligation::Flow(Arc::new(fault)), span));
    }
    tracing::debug!(events = recording.script.events.len(), micros = start.elapsed().as_micros(), "played");
    let is_unknown = |event: &&Event| matches!(&event.action, Action::Synchronise(how) if how.is_open());
    let unknown =
        recording.script.events.iter().find(is_unknown).map(|event| Gap::Synchronisation(event.span));
    let gap = is_corner.then_some(Gap::Block).or(is_cut.then_some(Gap::Steps)).or(unknown);
    Followed { recording: traced, gap }
}

/// The threads to play of a block of unknown size, if it is known where some of them touch shared memory.
fn corner(script: &Script) -> Option<Sample> {
    let shared =
        script.events.iter().flat_map(Event::operands).filter(|it| it.space() == AddressSpace::Shared);
    let starts: Vec<Int> = shared.filter_map(|it| Some(it.tensor.pointer()?.byte_offset()?.0)).collect();
    let moves_along =
        |axis| starts.iter().any(|start| start.depends_on(|it| it.kind() == InputKind::Thread(axis)));
    let mut conditions = script.events.iter().flat_map(|event| event.conditions.iter());
    // A kernel that never asks for its thread may have only one.
    let has_threads =
        moves_along(0) || conditions.any(|it| it.depends_on(|input| input.kind() == InputKind::Thread(0)));
    let is_warp = |part: &Int| match part.op() {
        Some(Op::Binary(op @ (BinOp::DivTrunc | BinOp::DivFloor | BinOp::Shr), thread, by)) => {
            thread.without_casts().as_input().is_some_and(|it| it.kind() == InputKind::Thread(0))
                && by.known() == Some(if *op == BinOp::Shr { 5 } else { 32 })
        }
        _ => false,
    };
    let has_warps = starts.iter().any(|start| start.any_part(&is_warp));
    (has_threads && !starts.is_empty()).then(|| Sample::corner(has_warps, moves_along(1)))
}

/// Whether sizes or data decide which elements of shared memory it writes. Those that it leaves out may rightly be
/// read, into results that are thrown away.
fn may_leave_out_elements(event: &Event) -> bool {
    let Action::Move(moved) = &event.action else { return false };
    let Some(to) = moved.to.as_ref().filter(|to| to.space() == AddressSpace::Shared) else { return false };
    let is_own = |input: &Input| input.is_thread() || input.kind() == InputKind::Loop && input.is_shown();
    let is_part_of_a_tile = to.tensor.root().layout().size().known() != Some(1);
    let is_by_size = |condition: &Int| {
        let is_block_size = |input: &Input| input.value().is_some();
        condition.depends_on(|input| !is_own(input) && !is_block_size(input))
            || is_part_of_a_tile && condition.depends_on(Input::is_thread)
    };
    event.is_doubtful
        || !matches!(moved.predicate, Predicate::None)
        || event.conditions.iter().any(is_by_size)
}

fn grid(launch: &Launch, script: &Script, records: &[Record]) -> Grid {
    let sized =
        launch.block_index.iter().zip(&launch.grid).chain(launch.thread_index.iter().zip(&launch.block));
    // A size that the launch does not show has an input that nothing else knows of.
    let is_shown =
        |size: &Int| size.as_input().is_none_or(|input| input.value().is_some() || input.origin().is_some());
    // One that is refused has been told so.
    let is_launched = |(index, size): &(&Int, &Int)| size.range().lo() <= index.range().hi() + 1;
    let indices = sized
        .filter(|(_, size)| is_shown(size))
        .filter(is_launched)
        .filter_map(|(index, _)| index.as_input().cloned());
    let mut grid = Grid {
        indices: indices.collect(),
        accesses: Vec::new(),
        may_order_blocks: false,
        may_order_threads: false,
    };
    grid.add(script);
    for record in records {
        let (kind, name, start, offset, end, inside) = match &record.obligation {
            Obligation::TileAccess(it) => {
                let end = it.bounds().map(|bounds| bounds.end);
                (it.kind, Some(&it.memory.name), &it.memory.start, Some(it.offset.clone()), end, Vec::new())
            }
            Obligation::ArrayAccess(it) => {
                // Whatever its strides are, its elements are counted row by row.
                let count = |so_far: Int, (at, extent): &(Int, Int)| so_far * extent + at;
                let offset = it.coordinates.as_ref().map(|all| all.iter().fold(Int::fixed(0), count));
                let inside = it.coordinates.iter().flatten().map(|(at, extent)| at.is_below(extent));
                (it.kind, it.name.as_ref(), &it.start, offset, None, inside.collect())
            }
            _ => continue,
        };
        // A program's lanes are shared out among its threads by the compiler.
        grid.may_order_threads = true;
        grid.may_order_blocks |= kind == AccessKind::Atomic;
        let width = start.element.map_or(1, |element| (element.bits() / 8).max(1));
        let base = start.byte_offset().map(|bytes| bytes.0).filter(|_| kind != AccessKind::Atomic);
        grid.accesses.push(GridAccess {
            span: record.span,
            is_write: kind != AccessKind::Read,
            buffer: start.allocation.clone(),
            name: name.cloned(),
            is_clipped: !inside.is_empty(),
            address: base.zip(offset).map(|(base, offset)| widened(&base) + widened(&offset) * width),
            width: width.into(),
            conditions: [record.conditions(), inside].concat().into(),
            is_doubtful: record.has_opaque_guard(),
            bytes: end.filter(|_| start.allocation.declared.is_some()).map(|end| widened(&end) * width),
            tensor: None,
            source: None,
        });
    }
    grid
}
