//! Overflow in a kernel that takes any call: does a right call go wrong just by growing, while its tensors
//! still fit the GPU?

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::wraps::{Wrap, collect};
use crate::eval::{Arithmetic, Purpose, Record};
use crate::layout::Term;
use crate::library::holds_tests;
use crate::num::{Assignment, BinOp, Input, InputKind, Int, Interval, Op, Search, find_among};
use crate::rules::sizes::{self, Address, Footprint, is_data, is_far, is_index};
use crate::rules::{Context, Severity};
use crate::view::Tensor;

/// A size this near the end of its own type breaks `n + 255`, which nobody means to guard against.
const MAX_NARROW_SIZE: i128 = 3 << 29;
/// A factor grows through these, so that the witness has an index and a factor of like plausibility. Only a count of
/// rows or a stride gets to the second: the extent of another axis may count heads.
const FACTOR_LIMITS: [i128; 2] = [1 << 17, 1 << 25];

/// The least call that wraps.
pub(super) struct Call {
    /// The sizes and the loaded indices that are larger than ordinary.
    pub(super) grown: Vec<Input>,
    /// The other sizes that the operation depends on.
    pub(super) others: Vec<Input>,
    /// What the tensor that is addressed takes at least.
    pub(super) bytes: i128,
}

pub(super) enum Growth {
    Wraps(Vec<Wrap>),
    /// Nothing wraps before the tensors have outgrown the GPU.
    Harmless,
    /// No call was found, or only one that is unlikely.
    Open,
}

/// The operations to try for one address: those that give it, after those that say how far its indices run.
fn operations<'a>(arithmetic: &'a Arithmetic, limits: &'a [Int]) -> Vec<&'a Int> {
    let mut all = Vec::new();
    // A grid that is too large is the business of `launch-limit`.
    let inputs = arithmetic.value.inputs();
    let is_grid = |limit: &&Int| {
        inputs.iter().any(|it| matches!(it.kind(), InputKind::Block(_)) && it.below() == Some(limit))
    };
    limits.iter().filter(|limit| !is_grid(limit)).for_each(|limit| collect(limit, &mut all));
    all.retain(|int| !int.depends_on(is_index));
    collect(&arithmetic.value, &mut all);
    all.retain(|int| {
        let is_lossy = match int.op() {
            // Nobody narrows an extent by mistake, but a count or an offset is another matter.
            Some(Op::Cast(inner)) => match inner.as_input() {
                Some(input) => {
                    input.kind() == InputKind::Extent && limits.iter().any(|it| it.has_input(input))
                }
                None => !matches!(inner.op(), Some(Op::Cast(_))),
            },
            op => matches!(op, Some(Op::Binary(BinOp::Mul | BinOp::Shl, ..))),
        };
        let may_grow = || !int.ty().range().covers(int.range()) || int.depends_on(Input::depends_on_a_value);
        is_lossy && int.ty().bits() == Some(32) && may_grow()
    });
    all
}

fn limits(arithmetic: &Arithmetic, record: &Record) -> Vec<Int> {
    let mut limits = sizes::limits(&arithmetic.value, &record.conditions());
    limits.extend(arithmetic.terms.iter().map(|term| term.mode.extent.clone()));
    limits
}

pub(super) fn judge(arithmetic: &Arithmetic, record: &Record, context: &Context) -> Growth {
    let (Some(launch), Some(mut address)) = (&record.launch, Address::of(arithmetic)) else {
        return Growth::Open;
    };
    // A table of indices or flags is far smaller than the data that it goes with. This comes before any first look,
    // since the same product may also lead into the data.
    if address.holds_indices && context.footprint(launch).has_only_other_data(&address) {
        return Growth::Open;
    }
    let limits = &limits(arithmetic, record);
    let mut operations = operations(arithmetic, limits);
    // An unrolled loop repeats a product with other constants, and many addresses share one.
    // So does a recursion, which comes to it through the same calls again.
    let way: BTreeSet<_> = record.calls.iter().collect();
    operations.retain(|int| {
        let inputs = int.inputs().iter().filter(|_| int.site().is_none()).map(Input::id).collect::<Vec<_>>();
        let factor = int.op().and_then(|op| op.operands().nth(1)).filter(|_| int.site().is_none());
        context
            .is_first_look(int.site().unwrap_or(record.span), FxBuildHasher.hash_one((&way, inputs, factor)))
    });
    if operations.is_empty() {
        return Growth::Harmless;
    }
    let footprint = context.footprint(launch);
    let mut conditions = record.conditions();
    for term in arithmetic.terms.iter().filter(|it| it.coordinate.known().is_none()) {
        conditions.push(Int::fixed(0).is_at_most(&term.coordinate));
        if is_pool_of_a_test(term, arithmetic, context) {
            address.capacity = None;
        } else {
            conditions.push(term.coordinate.is_below(&term.mode.extent));
        }
    }
    // Like a size, a loop's variable that is nearly 2^31 already is no example.
    if let (Purpose::Counter, Some(Op::Cast(next))) = (arithmetic.purpose, arithmetic.value.op()) {
        conditions.extend(
            next.op().and_then(|sum| sum.operands().next()).map(|now| now.is_at_most(MAX_NARROW_SIZE)),
        );
    }
    conditions.extend(address.capacity.iter().map(|capacity| address.offset.is_below(capacity)));
    let calls = Calls::new(
        footprint,
        conditions,
        &arithmetic.value,
        limits,
        address.capacity.as_ref(),
        &launch.grid[0],
    );

    let (mut wraps, mut is_harmless) = (Vec::<Wrap>::new(), true);
    for operation in operations {
        let own = operation.inputs_with_bounds();
        let is_unknown =
            |size: &Int| size.as_input().is_some_and(|it| it.origin().is_none() && own.contains(it));
        let is_launched = launch.span.start < launch.span.end && !launch.grid.iter().any(is_unknown);
        let is_size = |input: &Input| !is_index(input) && input.origin().is_some();
        // `blockIdx.x * 256` shows no more than that the grid has some limit.
        let is_flat = !operation.depends_on(|input| is_size(input) || input.is_loaded());
        let is_unbounded = record.has_opaque_guard() || !limits.iter().any(|it| it.depends_on(is_size));
        // A kernel that steps by its grid needs no large one.
        let is_unbounded = is_unbounded
            || arithmetic.value.has_part(&launch.grid[0])
                && !operation.depends_on(|it| it.kind() == InputKind::Loop);
        let is_later = wraps.iter().any(|wrap| operation.has_part(&wrap.operation));
        // With no launch in sight, a layout's own product says no more than which types its author chose.
        let is_vague = !is_launched && (is_flat && is_unbounded || operation.site().is_none());
        // The test that keeps the call small would keep this small too, by a way that was not followed.
        let is_lost = |input: &Input| input.kind() == InputKind::Opaque && !input.is_loaded();
        // An index less something that was not followed may stay small, as a remainder does.
        let is_remainder = |part: &Int| {
            matches!(part.op(), Some(Op::Binary(BinOp::Sub, whole, taken))
                if whole.depends_on(is_far) && taken.depends_on(is_lost))
        };
        if is_later
            || operation.any_part(&is_remainder)
            || is_vague
            || (!is_launched || own.iter().any(is_lost)) && calls.conditions.iter().any(keeps_a_count_narrow)
            || counts_rows(operation, &address.offset)
            || address.holds_indices && footprint.has_only_tables() && has_rows_of_any_length(operation)
            || footprint.serves_lesser_tensors(operation)
            || address.stays_in_a_slot(operation)
        {
            is_harmless = false;
            continue;
        }
        let mut has_wrapped = false;
        let found = calls.candidates(operation, arithmetic, &address).find_map(|grown| {
            let mut at = calls.least(operation, grown)?;
            has_wrapped = true;
            if grown.is_none() && !footprint.fits(&at, context.device_memory) {
                at = calls.in_a_batch_of_one(operation, at);
            }
            // What wraps while the tensor is still small counts something else, such as heads.
            let is_own = footprint.elements(&address, &at) >= 1 << 30;
            let is_possible = is_own && footprint.fits(&at, context.device_memory);
            tracing::trace!(?operation, is_own, is_possible);
            is_possible.then_some(at)
        });
        is_harmless &= has_wrapped;
        if let Some(at) = found {
            let bytes = footprint.elements(&address, &at).saturating_mul(address.bits) / 8;
            let call = calls.described(operation, &at, bytes);
            // A call that cannot be put in the user's terms is no witness.
            if !call.grown.is_empty() {
                wraps.push(Wrap {
                    operation: operation.clone(),
                    at,
                    severity: Severity::Warning,
                    call: Some(call),
                });
            }
        }
    }
    match (wraps.is_empty(), is_harmless) {
        (false, _) => Growth::Wraps(wraps),
        (true, true) => Growth::Harmless,
        (true, false) => Growth::Open,
    }
}

/// Whether `term` looks up a slot along the first axis of a test's tensor. The DSL compiles that extent in, but any
/// other caller's pool gets a kernel just like it.
fn is_pool_of_a_test(term: &Term, arithmetic: &Arithmetic, context: &Context) -> bool {
    let Some(whole) = arithmetic.tensor.as_ref().map(Tensor::root) else { return false };
    let made = whole.pointer().and_then(|start| start.allocation.declared);
    let reach = (&term.mode.extent * &term.mode.stride.scale).static_value();
    term.coordinate.depends_on(Input::is_loaded)
        && made.is_some_and(|made| holds_tests(context.files.source(made.file).path()))
        && reach.is_some_and(|reach| Some(reach) >= whole.layout().cosize().static_value())
}

/// Whether it multiplies an index by a size for which the code has no value. In a table that is a few entries.
fn has_rows_of_any_length(operation: &Int) -> bool {
    let Some(Op::Binary(BinOp::Mul, a, b)) = operation.op() else { return false };
    let is_length =
        |int: &Int| !int.depends_on(is_index) && int.depends_on(|it| it.kind() == InputKind::Parameter);
    is_length(a) != is_length(b)
}

/// Whether `size` says how far the blocks or the loops in `operation` run, or takes a tile's lanes back, as in `rows % size`.
fn counts_its_rows(size: &Input, operation: &Int) -> bool {
    operation.any_part(&|part| match part.op() {
        Some(Op::Input(index)) => is_far(index) && index.below().is_some_and(|bound| bound.has_input(size)),
        Some(Op::Binary(BinOp::RemTrunc | BinOp::RemFloor, rows, count)) => {
            rows.depends_on(Input::is_lane) && count.has_input(size)
        }
        _ => false,
    })
}

/// Whether it says that a product of sizes fits 32 bits.
fn keeps_a_count_narrow(condition: &Int) -> bool {
    let Some(Op::Binary(BinOp::Le | BinOp::Lt, count, most)) = condition.op() else { return false };
    let is_scaled =
        |size: &Input| count.coefficient_of(size, is_index).is_some_and(|it| it.known().is_none());
    count.inputs().iter().any(is_scaled)
        && !count.depends_on(is_index)
        && most.known().is_some_and(|most| (1 << 30..=1 << 32).contains(&most))
}

/// Whether `offset` multiplies the result of `operation` by a row's length, which the code does not show. There is no
/// room for 2^31 rows of any usual length.
fn counts_rows(operation: &Int, offset: &Int) -> bool {
    let is_length = |int: &Int| !int.depends_on(is_index) && int.depends_on(|it| !it.is_shown());
    let mut found = false;
    offset.visit(&mut |part| {
        if let Some(Op::Binary(BinOp::Mul, a, b)) = part.op() {
            found |=
                [(a, b), (b, a)].iter().any(|(rows, length)| is_length(length) && rows.has_part(operation));
        }
    });
    found && operation.depends_on(is_index)
}

/// The calls with which the code gets to one address.
struct Calls<'a> {
    footprint: &'a Footprint,
    conditions: Vec<Int>,
    value: &'a Int,
    indices: Vec<Input>,
    /// The sizes in the address. They stay ordinary, but for one.
    factors: Vec<Input>,
    /// The sizes that only say how far indices run. They grow as far as the witness needs.
    bounds: Vec<Input>,
    ordinary: Assignment,
}

impl<'a> Calls<'a> {
    fn new(
        footprint: &'a Footprint,
        mut conditions: Vec<Int>,
        value: &'a Int,
        limits: &[Int],
        capacity: Option<&Int>,
        blocks: &Int,
    ) -> Self {
        let mut all: Vec<Input> =
            [value].into_iter().chain(limits).chain(capacity).flat_map(Int::inputs_with_bounds).collect();
        all.sort_by_key(Input::id);
        all.dedup();
        all.retain(|input| input.ty().bits() != Some(1) && input.open_range().hi() > 1);
        let (mut indices, sizes): (Vec<_>, Vec<_>) = all.into_iter().partition(is_index);
        indices.sort_by_key(|index| (!index.is_loaded(), !is_far(index)));

        conditions.extend(footprint.implied(&conditions, &sizes));
        // A call that launches no block is no ordinary one.
        let runs = indices.iter().filter_map(Input::below).map(|count| Int::fixed(0).is_below(count));
        let checks: Vec<Int> = conditions.iter().cloned().chain(runs).collect();
        let ordinary = sizes::passing_call(&sizes, &checks, |size| footprint.ordinary(size));
        // A count that was not followed grows if it counts rows. With no rows, it may be that of the GPU's processors.
        let has_rows = value.depends_on(|it| {
            it.is_loaded() || is_data(it) && it.origin().is_some() && is_factor(it, value, blocks)
        });
        // So does one of 64 bits from which the grid is rounded up.
        let is_count = |size: &Input| {
            let is_cut = |it: &Input| {
                it.is_block() && sizes::is_tiled(it) && it.below().is_some_and(|it| it.has_input(size))
            };
            size.ty().bits() == Some(64) && indices.iter().any(is_cut)
        };
        let may_grow =
            |size: &Input| is_data(size) || size.kind() == InputKind::Opaque && (has_rows || is_count(size));
        let (factors, bounds) =
            sizes.into_iter().partition(|size| is_factor(size, value, blocks) || !may_grow(size));
        Calls { footprint, conditions, value, indices, factors, bounds, ordinary }
    }

    /// What to let grow, the likeliest first: the bounds alone, then each loaded index too, and then each factor.
    fn candidates(
        &self,
        operation: &Int,
        arithmetic: &Arithmetic,
        address: &Address,
    ) -> impl Iterator<Item = Option<(&Input, i128)>> {
        // A loop by itself runs along one axis, which is more often a weight's than the data's.
        let moves_far = operation.depends_on(|input| is_far(input) && input.kind() != InputKind::Loop)
            || operation.depends_on(is_far) && self.footprint.is_the_only_data(address);
        let is_count = !operation.depends_on(is_index) && !arithmetic.value.has_part(operation);
        // The lanes of one tile lie far apart only in a tensor that is given with its own strides.
        let is_strided = |factor: &Input| {
            operation.depends_on(is_index) && !operation.depends_on(is_far) && factor.is_stride()
        };
        let factors =
            self.factors.iter().filter(|it| is_data(it) && it.origin().is_some() && operation.has_input(it));
        // An author who has widened the main addresses has judged which strides can be large.
        let factors = factors.filter(|it| is_strided(it) || !self.footprint.is_widened());
        let factors: Vec<&Input> = factors.filter(|it| moves_far || is_count || is_strided(it)).collect();
        let (rows, others): (Vec<&Input>, Vec<_>) =
            factors.iter().partition(|it| counts_its_rows(it, operation));
        // Beside an index that is loaded, it is the index that gets large.
        let is_stride = |size: &Input| {
            !operation.depends_on(Input::is_loaded)
                && !self.indices.iter().filter_map(Input::below).any(|it| it.has_input(size))
        };
        let long = rows.iter().chain(others.iter().filter(|it| is_count || is_strided(it) || is_stride(it)));
        let [usual, most] = FACTOR_LIMITS;
        let each: Vec<_> =
            factors.iter().map(|it| Some((*it, usual))).chain(long.map(|it| Some((*it, most)))).collect();
        let loaded = self.indices.iter().filter(move |it| it.is_loaded() && operation.has_input(it));
        let loaded: Vec<_> = loaded.map(|index| Some((index, MAX_NARROW_SIZE))).collect();
        (moves_far || is_count).then_some(None).into_iter().chain(loaded).chain(each)
    }

    /// The least call, with the indices in it, at which `operation` is the first to wrap.
    fn least(&self, operation: &Int, grown: Option<(&Input, i128)>) -> Option<Assignment> {
        let from_ordinary = |size: &Input, most: i128| {
            let most = if size.range().hi() > u32::MAX.into() { most } else { most.min(MAX_NARROW_SIZE) };
            (size.clone(), Interval::new(self.ordinary.get(size).unwrap_or(0), most.min(size.range().hi())))
        };
        let is_equal_to_grown = |size: &Input| {
            let ties = |it: &Int| matches!(it.op(), Some(Op::Binary(BinOp::Eq, ..))) && it.has_input(size);
            grown.is_some_and(|(own, _)| {
                own == size
                    || self
                        .conditions
                        .iter()
                        .flat_map(Int::conjuncts)
                        .any(|it| ties(&it) && it.has_input(own))
            })
        };
        // Beside a block's index, one that is loaded is a length, which is as ordinary as it can be.
        let is_length = |index: &Input| operation.has_input(index) && operation.depends_on(Input::is_block);
        // Where a sequence starts late, so does the next, which is where it ends.
        let grows_along = |index: &Input| {
            let is_end = || index.is_loaded() && !self.value.has_input(index);
            grown.map_or_else(is_end, |(own, _)| own == index || own.is_loaded() && is_end())
        };
        let indices = self.indices.iter().map(|index| match index.is_loaded() {
            true => {
                let least = if is_length(index) { self.footprint.ordinary(index) } else { 0 };
                let most = if grows_along(index) { MAX_NARROW_SIZE } else { self.footprint.ordinary(index) };
                (index.clone(), Interval::new(least, index.range().hi().min(most)))
            }
            false => (index.clone(), index.open_range()),
        });
        let factors = self.factors.iter().filter_map(|size| match grown {
            Some((_, most)) if is_equal_to_grown(size) => Some(from_ordinary(size, most)),
            _ => Some((size.clone(), Interval::point(self.ordinary.get(size)?))),
        });
        let is_factor_of_blocks = |length: &Input| {
            operation.coefficient_of(length, |_| false).is_some_and(|it| it.depends_on(Input::is_block))
        };
        // The search keeps small what comes first, and it is a tensor's first axis that grows.
        let bounds = self.bounds.iter().rev().map(|size| from_ordinary(size, 1 << 40));
        let mut ranges: Vec<_> = indices.chain(factors).chain(bounds).collect();
        ranges.sort_by_key(|(input, _)| {
            (!is_index(input), input.is_loaded() && grows_along(input) && !is_factor_of_blocks(input))
        });

        let given = |input: &Input| {
            ranges.iter().find(|(own, _)| own == input).map_or(input.range(), |(_, range)| *range)
        };
        // A signed product that goes on into unsigned arithmetic comes out right up to 2^32.
        let mut limits = vec![operation.ty().range().hi(), u32::MAX.into()];
        limits.dedup();
        let highest = operation.range_where(&given).hi();
        limits.retain(|&most| most < highest);
        for most in limits {
            let at = self.passing(operation, most, &ranges)?;
            let is_exact = |int: &Int| int.evaluate(&at) == int.evaluate_as_written(&at);
            if !self.value.has_part(operation) || !is_exact(self.value) {
                let is_first = operation.op()?.operands().all(is_exact);
                return is_first.then_some(at);
            }
        }
        None
    }

    /// The least call within `ranges` in which `operation` goes into the address and is above `most`.
    fn passing(&self, operation: &Int, most: i128, ranges: &[(Input, Interval)]) -> Option<Assignment> {
        let mut choices = Vec::new();
        add_choices(self.value, operation, &mut choices);
        // A flag or a mode is no size, and need not start from an ordinary one.
        let is_flag =
            |input: &Input| !operation.has_input(input) && choices.iter().any(|it| it.has_input(input));
        let freed = |(input, range): &(Input, Interval)| {
            (
                input.clone(),
                if is_flag(input) { range.hull(Interval::point(input.nearest_to(0))) } else { *range },
            )
        };
        let ranges: Vec<_> = ranges.iter().map(freed).collect();
        let wraps = Int::fixed(most).is_below(operation);
        let goals = [&self.conditions[..], &choices, &[wraps]].concat();
        let outcome = match find_among(&goals, &ranges) {
            Search::Undecided => by_doubling(&goals, &ranges),
            outcome => outcome,
        };
        tracing::trace!(?operation, conditions = ?self.conditions, ranges = ?ranges.iter().map(|(it, range)| (it.name(), range.lo(), range.hi())).collect::<Vec<_>>(), outcome = match outcome { Search::Found(_) => "found", Search::Impossible => "impossible", Search::Undecided => "undecided" });
        let mut at = outcome.found()?;
        for input in
            self.value.inputs().into_iter().filter(|input| at.get(input).is_none()).collect::<Vec<_>>()
        {
            at.set(
                &input,
                if is_index(&input) { input.range().lo().max(0) } else { self.footprint.ordinary(&input) },
            );
        }
        Some(at)
    }

    /// A sequence that is cut into tiles gets very long only where it is alone.
    fn in_a_batch_of_one(&self, operation: &Int, at: Assignment) -> Assignment {
        if !operation.depends_on(|it| it.is_block() && sizes::is_tiled(it) && at.get(it) > Some(0)) {
            return at;
        }
        let is_idle = |size: &Input| {
            let mut counted =
                self.indices.iter().filter(|it| it.below().is_some_and(|bound| bound.has_input(size)));
            counted.all(|index| at.get(index).unwrap_or(0) == 0)
        };
        let batches = self.footprint.batches().into_iter().filter(is_idle);
        let single = batches.fold(at.clone(), |at, size| at.with(&size, 1));
        if self.conditions.iter().all(|it| it.evaluate(&single) != Some(0)) { single } else { at }
    }

    fn described(&self, operation: &Int, at: &Assignment, bytes: i128) -> Call {
        let is_named = |size: &&Input| size.origin().is_some() && size.is_named();
        let ordinary =
            |size: &Input| self.ordinary.get(size).unwrap_or_else(|| self.footprint.ordinary(size));
        let loaded = self.indices.iter().filter(|index| index.is_loaded());
        let sizes = self.bounds.iter().chain(&self.factors).chain(loaded).filter(is_named).cloned();
        let (mut grown, mut others): (Vec<_>, Vec<_>) =
            sizes.partition(|size| at.get(size) > Some(ordinary(size)));
        if !grown.iter().any(|size| size.is_loaded() || self.bounds.contains(size)) {
            let indices =
                operation.inputs().into_iter().filter(|index| is_far(index) && at.get(index) > Some(0));
            grown.splice(..0, indices.filter(|index| !index.is_loaded()));
        }
        let is_forced =
            |size: &Input| self.bounds.contains(size) && ordinary(size) > self.footprint.ordinary(size);
        others.retain(|size| {
            (operation.has_input(size) || is_forced(size)) && size.kind() != InputKind::Opaque
        });
        others.extend(self.footprint.batches().into_iter().filter(|size| at.get(size) == Some(1)));
        Call { grown, others, bytes }
    }
}

/// Where a size both bounds the indices and scales them, as when rows are shared out among a fixed grid, intervals
/// rule out little. So the last size that may grow is tried at each power of two.
fn by_doubling(goals: &[Int], ranges: &[(Input, Interval)]) -> Search {
    let is_open = |(input, range): &(Input, Interval)| !is_index(input) && range.single().is_none();
    let is_given = |it: &(Input, Interval)| is_open(it) && is_data(&it.0) && it.0.origin().is_some();
    let Some(at) = ranges.iter().rposition(is_given).or_else(|| ranges.iter().rposition(is_open)) else {
        return Search::Undecided;
    };
    let (range, mut ranges) = (ranges[at].1, ranges.to_vec());
    ranges.iter_mut().filter(|it| is_open(it)).for_each(|(_, range)| *range = Interval::point(range.lo()));
    for size in (0..64).map(|power| 1 << power).filter(|&size| range.contains(size)) {
        ranges[at].1 = Interval::point(size);
        match find_among(goals, &ranges) {
            Search::Impossible => {}
            outcome => return outcome,
        }
    }
    Search::Undecided
}

/// Adds the conditions under which `value` takes the first way to `part`.
fn add_choices(value: &Int, part: &Int, conditions: &mut Vec<Int>) {
    let Some(op) = value.op().filter(|_| value != part) else { return };
    let next = match op {
        Op::Select(condition, a, b) if a.has_part(part) != b.has_part(part) => {
            let is_first = a.has_part(part);
            conditions.push(if is_first { condition.clone() } else { condition.negated() });
            Some(if is_first { a } else { b })
        }
        _ => op.operands().find(|operand| operand.has_part(part)),
    };
    next.into_iter().for_each(|next| add_choices(next, part, conditions));
}

/// Whether `size` goes into `value` otherwise than as the limit of an index, as `n` does in `min(i, n)` and `i % n`, or
/// by way of the count of `blocks` that a loop steps by.
fn is_factor(size: &Input, value: &Int, blocks: &Int) -> bool {
    let is_step = |part: &Int| part.has_part(blocks) && !part.depends_on(is_index);
    let is_round =
        |part: &Int| part.without_casts().as_input().is_some_and(|it| it.kind() == InputKind::Loop);
    let is_factor = |size, part| is_factor(size, part, blocks);
    match value.op() {
        Some(Op::Binary(BinOp::Mul, round, step)) if is_round(round) && is_step(step) => false,
        Some(Op::Input(input)) => input == size,
        Some(Op::Select(_, a, b)) => is_factor(size, a) || is_factor(size, b),
        Some(Op::Binary(BinOp::Min | BinOp::RemTrunc | BinOp::RemFloor, a, b))
            if value.depends_on(is_index) =>
        {
            [a, b].into_iter().any(|side| side.depends_on(is_index) && is_factor(size, side))
        }
        op => op.is_some_and(|op| op.operands().any(|operand| is_factor(size, operand))),
    }
}
