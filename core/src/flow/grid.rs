//! Global memory, where blocks meet: do their addresses overlap, and do they cover the output?
//!
//! Blocks are too many to play, so these are questions about formulas, asked for a few calls.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::memory::key_of;
use super::sample::{USUAL_SIZE, open_sizes};
use super::views::View;
use super::{Action, Event, Operand, Sample, Script, Timing};
use crate::layout::Dialect;
use crate::num::{Assignment, BinOp, Input, InputKind, Int, IntType, Op, Search, find_in_call, passing_call};
use crate::source::Span;
use crate::view::{AddressSpace, Allocation, Tensor, widened};

/// The sizes of the calls that are tried: a multiple of any tile, one of none, one beyond any block, and one beyond
/// any grid that is capped.
const SIZES: [i128; 4] = [USUAL_SIZE, USUAL_SIZE + 1, 32 * USUAL_SIZE, 1 << 28];

#[derive(Clone, Debug)]
pub(crate) struct GridAccess {
    pub(crate) span: Span,
    pub(crate) is_write: bool,
    pub(crate) buffer: Arc<Allocation>,
    pub(crate) name: Option<Arc<str>>,
    /// In bytes, or `None` if it is not known.
    pub(crate) address: Option<Int>,
    pub(crate) width: i128,
    pub(crate) conditions: Arc<[Int]>,
    /// Whether there is a further condition that was not understood.
    pub(crate) is_doubtful: bool,
    /// Whether its lanes are masked by the toolchain, which shows nothing of what the author means to cover.
    pub(crate) is_clipped: bool,
    /// The size of its buffer, if the host makes that as an output.
    pub(crate) bytes: Option<Int>,
    /// The part of a CuTe tensor that it takes.
    pub(crate) tensor: Option<Tensor>,
    /// The address that it copies from, if it is a write of what was loaded.
    pub(crate) source: Option<Int>,
}

#[derive(Clone, Debug)]
pub(crate) enum GridFault {
    /// Two blocks or threads that differ in `index` write one element.
    Overlap { write: GridAccess, cause: Overlap, index: Input, element: i128, at: Assignment },
    /// An element would be written if `index` went on to `reach`, and nothing else writes it.
    Hole {
        write: GridAccess,
        index: Input,
        reach: i128,
        element: i128,
        coordinate: Option<Vec<i64>>,
        at: Assignment,
    },
}

/// What shows that two writers do not store one value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Overlap {
    /// Each loads the element here first.
    Updated(Span),
    /// They copy different elements.
    Copied,
    /// They load different data here.
    Computed(Span),
}

impl GridFault {
    pub(crate) fn span(&self) -> Span {
        let (GridFault::Overlap { write, .. } | GridFault::Hole { write, .. }) = self;
        write.span
    }
}

/// All that one launch does to global memory.
pub(crate) struct Grid {
    /// The indices of blocks and of threads, where the launch shows how far they run.
    pub(crate) indices: Vec<Input>,
    pub(crate) accesses: Vec<GridAccess>,
    /// Whether blocks may take turns, as by a lock.
    pub(crate) may_order_blocks: bool,
    pub(crate) may_order_threads: bool,
}

impl GridAccess {
    fn new(
        script: &Script,
        event: &Event,
        operand: &Operand,
        is_write: bool,
        value: &Int,
    ) -> Option<GridAccess> {
        let tensor = &operand.tensor;
        Some(GridAccess {
            span: operand.span,
            is_write,
            buffer: operand.allocation().filter(|_| operand.space() == AddressSpace::Global)?.clone(),
            name: script.name_of(tensor),
            address: tensor.address(value, Dialect::Exact).map(|bytes| bytes.0),
            width: tensor.element().map_or(1, |element| (element.bits() / 8).max(1).into()),
            conditions: event.conditions.clone(),
            is_doubtful: event.is_doubtful,
            is_clipped: false,
            bytes: operand.allocation()?.size.as_ref().map(|size| size.0.clone()),
            tensor: Some(tensor.clone()).filter(|tensor| tensor.root().layout().size().known() != Some(1)),
            source: None,
        })
    }

    /// Whether all is known of where it goes, and when.
    fn is_followed(&self) -> bool {
        !self.is_doubtful
            && self.address.as_ref().is_some_and(|it| !is_lost(it))
            && !self.conditions.iter().any(is_lost)
    }

    fn formulas(&self) -> impl Iterator<Item = &Int> {
        self.address.iter().chain(&*self.conditions)
    }
}

fn is_lost(int: &Int) -> bool {
    let is_open =
        |input: &Input| matches!(input.kind(), InputKind::Opaque | InputKind::Constant | InputKind::Address);
    int.inputs_with_bounds().iter().any(|input| is_open(input) && input.value().is_none())
}

/// The value of `int` at `at`, where the indices that it leaves out are 0.
fn value_at(int: &Int, at: &Assignment) -> Option<i128> {
    let open = int.inputs().into_iter().filter(|input| at.get(input).is_none());
    int.evaluate(&open.fold(at.clone(), |at, input| at.with(&input, input.range().lo().max(0))))
}

/// How many values `index` takes in `call`.
fn reach(index: &Input, call: &Assignment) -> Option<i128> {
    index.below().map_or(Some(index.range().hi() + 1), |bound| bound.evaluate(call))
}

fn with_index(int: &Int, index: &Input, value: i128) -> Int {
    int.substitute(&Assignment::default().with(index, value))
}

impl Grid {
    /// Adds the accesses of a script in which each loop has run once, for all its iterations.
    pub(crate) fn add(&mut self, script: &Script) {
        let mut seen = FxHashSet::default();
        for event in &script.events {
            match &event.action {
                Action::Move(moved) => {
                    self.may_order_blocks |= moved.timing == Timing::Atomic;
                    let Some(global) = event.operands().find(|it| it.space() == AddressSpace::Global) else {
                        continue;
                    };
                    let size = global.tensor.layout().size();
                    let value = match size.known() {
                        Some(1) => Int::fixed(0),
                        _ => Input::named("value", IntType::I64)
                            .kind(InputKind::Lane(0))
                            .counting_below(&size)
                            .int(),
                    };
                    let read = moved.read().and_then(|it| GridAccess::new(script, event, it, false, &value));
                    let mut write =
                        moved.to.as_ref().and_then(|it| GridAccess::new(script, event, it, true, &value));
                    if let Some(write) = &mut write {
                        write.source = read.as_ref().and_then(|read| read.address.clone());
                    }
                    self.accesses.extend(read.into_iter().chain(write));
                }
                Action::Synchronise(how) => {
                    self.may_order_threads = true;
                    self.may_order_blocks |= how.is_open();
                }
                Action::Lose(Some(buffer)) if seen.insert(key_of(buffer)) => self.accesses.push(GridAccess {
                    span: event.span,
                    is_write: true,
                    buffer: buffer.clone(),
                    name: None,
                    address: None,
                    width: 1,
                    conditions: Arc::default(),
                    is_doubtful: true,
                    is_clipped: false,
                    bytes: None,
                    tensor: None,
                    source: None,
                }),
                Action::Lose(_) | Action::Multiply(_) | Action::Fill(_) | Action::Private => {}
            }
        }
    }

    pub(crate) fn faults(&self) -> Vec<GridFault> {
        let (mut places, mut buffers, mut faults): (_, _, Vec<GridFault>) =
            (FxHashSet::default(), FxHashSet::default(), Vec::new());
        faults.extend(self.indices.iter().find_map(|index| self.ignored_by_writes(index)));
        for write in self.accesses.iter().filter(|it| it.is_write && !it.is_followed()) {
            tracing::trace!(address = ?write.address, conditions = ?write.conditions, "a write is not followed");
        }
        for (at, write) in self.accesses.iter().enumerate().filter(|(_, it)| it.is_write && it.is_followed())
        {
            if places.insert(write.span) {
                faults.extend(self.overlap(write, &self.accesses[..at]));
            }
            if buffers.insert(key_of(&write.buffer)) {
                faults.extend(self.hole(write));
            }
        }
        faults
    }

    fn call(&self, accesses: &[&GridAccess], usual: i128) -> Assignment {
        let indices: Vec<Int> = self.indices.iter().cloned().map(Int::from).collect();
        let formulas = accesses.iter().flat_map(|access| access.formulas().chain(&access.source));
        passing_call(&open_sizes(formulas.chain(&indices)), &accesses[0].conditions, |_| usual)
    }

    /// Blocks that differ in `index` read different data, and yet nothing that they write depends on it.
    fn ignored_by_writes(&self, index: &Input) -> Option<GridFault> {
        let bears = |int: &Int| int.inputs_with_bounds().contains(index);
        let is_unknown = |input: &Input| matches!(input.kind(), InputKind::Opaque | InputKind::Address);
        let may_bear = |int: &Int| bears(int) || int.depends_on(is_unknown);
        let is_alike =
            |it: &&GridAccess| !it.is_doubtful && it.address.is_some() && !it.formulas().any(may_bear);
        let mut writes = self.accesses.iter().filter(|it| it.is_write);
        let write = writes.clone().next().filter(|_| writes.all(|it| is_alike(&it)))?;
        let read = self
            .accesses
            .iter()
            .find(|it| !it.is_write && it.address.as_ref().is_some_and(|it| it.has_input(index)))?;
        // A sum that is loaded first has a finding of its own.
        let is_reloaded =
            self.accesses.iter().any(|it| !it.is_write && Arc::ptr_eq(&it.buffer, &write.buffer));
        let call = self.call(&[write], USUAL_SIZE);
        if !index.is_block()
            || self.may_order_blocks
            || is_reloaded
            || write.source.is_some()
            || reach(index, &call)? < 2
        {
            return None;
        }
        let at = find_in_call(&write.conditions, &call).found()?;
        let element = value_at(write.address.as_ref()?, &at)? / write.width;
        Some(GridFault::Overlap {
            write: write.clone(),
            cause: Overlap::Computed(read.span),
            index: index.clone(),
            element,
            at,
        })
    }

    /// Many may rightly store one value. So it takes a sum that is loaded first, or a copy of different elements.
    fn overlap(&self, write: &GridAccess, earlier: &[GridAccess]) -> Option<GridFault> {
        let address = write.address.as_ref()?;
        let is_same_element = |it: &&GridAccess| {
            !it.is_write && Arc::ptr_eq(&it.buffer, &write.buffer) && it.address.as_ref() == Some(address)
        };
        let read = earlier.iter().rfind(is_same_element).filter(|read| read.is_followed());
        let conditions: Vec<&Int> = read.into_iter().chain([write]).flat_map(|it| &*it.conditions).collect();
        let read = read.map(|read| read.span);
        let is_copy = write.source.as_ref().is_some_and(|source| !is_lost(source));
        let call = self.call(&[write], USUAL_SIZE);
        self.indices.iter().find_map(|index| {
            let is_thread = index.is_thread();
            // Tiles that overlap as their inputs do, by a halo, get the same values twice.
            let step = |it: &GridAccess| {
                Some(it.address.as_ref()?.coefficient_of(index, Input::is_index)?.known()? / it.width)
            };
            let mut inputs = earlier
                .iter()
                .filter(|it| !it.is_write)
                .filter_map(|it| Some((it.span, step(it).filter(|&step| step != 0)?)));
            let computed = step(write)
                .filter(|&own| !is_thread && own > 0 && inputs.clone().all(|(_, step)| step > own));
            let cause = read.map(Overlap::Updated).or(is_copy.then_some(Overlap::Copied));
            let cause = cause.or(computed.and(inputs.next()).map(|(span, _)| Overlap::Computed(span)))?;
            let may_be_ordered = if is_thread { self.may_order_threads } else { self.may_order_blocks };
            // Strides that were made up may overlap where real ones do not.
            let is_guess = address.has_input(index) && !open_sizes([address]).is_empty();
            // A loop whose length depends on the index may be how the work is shared out.
            let inputs: Vec<Input> = write.formulas().flat_map(Int::inputs).collect();
            let is_shared_out = inputs.iter().filter_map(Input::below).any(|bound| bound.has_input(index));
            if may_be_ordered || is_guess || is_shared_out || reach(index, &call)? < 2 {
                return None;
            }
            // The second has indices of its own inside it.
            let is_inner = |input: &Input| input.is_lane() || !is_thread && input.is_thread();
            let twin = |input: &Input| {
                let bound = input.below().cloned().unwrap_or_else(|| (input.range().hi() + 1).into());
                Input::named(input.name(), input.ty()).kind(input.kind()).counting_below(&bound).int()
            };
            let twins: Vec<(&Input, Int)> =
                inputs.iter().filter(|it| is_inner(it)).map(|it| (it, twin(it))).collect();
            let first = |int: &Int| with_index(int, index, 0);
            let second = |int: &Int| {
                let twin =
                    |input: &Input| twins.iter().find(|(own, _)| *own == input).map(|(_, twin)| twin.clone());
                with_index(int, index, 1).replace_inputs(&twin)
            };
            // The first of each is enough to show it, and keeps the search short.
            let outer = inputs
                .iter()
                .filter(|it| *it != index && it.is_index() && !is_inner(it) && address.has_input(it));
            let call = outer.fold(call.clone(), |call, it| call.with(it, it.range().lo()));
            let mut goals: Vec<Int> = conditions.iter().flat_map(|it| [first(it), second(it)]).collect();
            goals.push(first(address).is_equal_to(second(address)));
            goals.extend(
                write
                    .source
                    .iter()
                    .filter(|_| read.is_none())
                    .map(|it| first(it).is_equal_to(second(it)).negated()),
            );
            let at = find_in_call(&goals, &call).found()?;
            let element = value_at(&first(address), &at)? / write.width;
            Some(GridFault::Overlap { write: write.clone(), cause, index: index.clone(), element, at })
        })
    }

    /// A launch may rightly write only part of a buffer. So the kernel itself has to show that there is more to do:
    /// one index further on, its own tests still pass, or its tensor still has elements, or less than a tile is left over.
    fn hole(&self, write: &GridAccess) -> Option<GridFault> {
        let address = write.address.as_ref()?;
        let mut writes = vec![write];
        writes.extend(
            self.accesses.iter().filter(|it| {
                it.is_write && Arc::ptr_eq(&it.buffer, &write.buffer) && !std::ptr::eq(*it, write)
            }),
        );
        if writes.iter().any(|it| it.address.as_ref().is_none_or(is_lost)) {
            return None;
        }
        tracing::trace!(?address, conditions = ?write.conditions, indices = self.indices.len(), "an output");
        let is_lane = |input: &Input| write.tensor.is_none() && !write.is_clipped && input.is_lane();
        let mut calls: Vec<Assignment> = SIZES.iter().map(|&usual| self.call(&writes, usual)).collect();
        calls.dedup();
        let indices =
            address.inputs().into_iter().filter(|input| self.indices.contains(input) || is_lane(input));
        let mut tries = indices.flat_map(|index| calls.iter().map(move |call| (index.clone(), call)));
        tries.find_map(|(index, call)| {
            let has_room = write.tensor.as_ref().is_some_and(|tensor| is_laid_out_for_more(tensor, &index));
            let reach = reach(&index, call)?;
            let is_rounded_down = || {
                let step = address.coefficient_of(&index, Input::is_index)?.evaluate(call)?;
                let left = write.bytes.as_ref()?.evaluate(call)?
                    - value_at(&with_index(address, &index, reach), call)?;
                Some(
                    index.is_block()
                        && write.conditions.iter().all(|it| !it.depends_on(Input::is_index))
                        && (1..step).contains(&left),
                )
            };
            if !has_room && !is_tested(&index, address, &write.conditions) && is_rounded_down() != Some(true)
            {
                return None;
            }
            // A test that lets its size itself through does not show that such an element exists.
            let strict = |test: Int| match test.op() {
                Some(Op::Binary(BinOp::Le, position, size)) if !size.depends_on(Input::is_index) => {
                    position.is_below(size)
                }
                _ => test,
            };
            let tests = write.conditions.iter().flat_map(Int::conjuncts);
            let goals: Vec<Int> = tests
                .map(|it| if it.has_input(&index) { with_index(&strict(it), &index, reach) } else { it })
                .collect();
            let at = find_in_call(&goals, call).found()?;
            let byte = value_at(&with_index(address, &index, reach), &at)?;
            let coordinate = match &write.tensor {
                Some(tensor) => Some(
                    View::new(tensor.root(), &mut Sample::of_call(call)).coordinate(byte as i64)?.to_vec(),
                ),
                None => None,
            };
            let size = write.buffer.size.as_ref().map(|size| &size.0).or(write.bytes.as_ref());
            let size = size.and_then(|size| size.evaluate(call));
            let is_missed = |other: &&GridAccess| {
                let Some(start) = other.address.as_ref().map(widened) else { return false };
                let mut goals: Vec<Int> =
                    other.conditions.iter().filter(|it| !is_lost(it)).cloned().collect();
                goals.extend([start.is_at_most(byte), Int::from(byte).is_below(start + other.width)]);
                let writer = find_in_call(&goals, call);
                tracing::trace!(index = index.name(), reach, byte, ?writer, "an element past the launch");
                matches!(writer, Search::Impossible)
            };
            (size.is_none_or(|size| byte < size) && writes.iter().all(is_missed)).then(|| GridFault::Hole {
                write: write.clone(),
                index,
                reach,
                element: byte / write.width,
                coordinate,
                at: call.clone(),
            })
        })
    }
}

/// Whether a condition keeps `index` below a size, and the launch has taken that same size into account.
fn is_tested(index: &Input, address: &Int, conditions: &[Int]) -> bool {
    let is_another_block = |input: &Input| input != index && input.is_block();
    let known = open_sizes(index.below());
    conditions.iter().flat_map(Int::conjuncts).any(|test| match test.op() {
        Some(Op::Binary(BinOp::Lt | BinOp::Le, position, size)) => {
            let rises =
                position.coefficient_of(index, Input::is_index).is_some_and(|step| step.range().lo() > 0);
            // Beside another block's index, a constant bounds the parts of one tile, which other kernels may fill.
            let bounds_one_tile = size.inputs().is_empty() && address.depends_on(is_another_block);
            rises
                && !size.depends_on(Input::is_index)
                && !position.depends_on(is_another_block)
                && !bounds_one_tile
                && open_sizes([&test]).iter().all(|size| known.contains(size))
        }
        _ => false,
    })
}

/// Whether `index` picks a tile of the tensor, or is a thread of a tiled copy that has more.
fn is_laid_out_for_more(part: &Tensor, index: &Input) -> bool {
    match index.kind() {
        InputKind::Block(_) => {
            let known = open_sizes(index.below());
            let extents = part.root().layout().modes().leaves().map(|mode| &mode.extent);
            let sizes = open_sizes(extents);
            let is_shared_out =
                part.pointer().is_some_and(|start| start.offset().0.depends_on(Input::is_thread));
            if !is_shared_out && part.layout().size().known() == Some(1) {
                return false;
            }
            sizes.is_empty() && known.is_empty()
                || !known.is_empty() && known.iter().all(|size| sizes.contains(size))
        }
        _ => part.owner().is_some_and(|owner| {
            owner.thread.has_input(index) && owner.thread.range().hi() + 1 < owner.threads
        }),
    }
}
