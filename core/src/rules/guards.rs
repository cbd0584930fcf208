//! Which conditions on the way to a line may bear on a value there.
//!
//! In `if (x < columns) tile[row][x]` the guard says nothing of `row`. One that does may be the very
//! predicate that makes the line safe, so where it cannot be read, nothing is reported behind it.

use crate::eval::Record;
use crate::num::{Assignment, BinOp, Input, InputKind, Int, IntType, Op, Search, Sizes, find};

/// The guards of one record, taken apart.
pub(super) struct Guards<'a> {
    record: &'a Record,
    pub(super) conditions: Vec<Int>,
}

impl<'a> Guards<'a> {
    pub(super) fn of(record: &'a Record) -> Guards<'a> {
        Guards { record, conditions: record.conditions().iter().flat_map(Int::conjuncts).collect() }
    }

    /// Whether a condition that was not followed may depend on `inputs`. If the line `is_repeated`, an
    /// unrolled loop has made constants of more values that it may depend on.
    pub(super) fn may_hide(&self, inputs: &[Input], is_repeated: bool) -> bool {
        self.record.has_opaque_guard()
            || self.conditions.iter().any(|condition| self.is_unread(condition, inputs, is_repeated))
    }

    /// A value can depend only on what was there before it: one that the host read, on no thread's index.
    fn is_unread(&self, condition: &Int, inputs: &[Input], is_repeated: bool) -> bool {
        let varying = inputs.iter().filter(|input| Int::from((*input).clone()).known().is_none());
        let mut earliest = varying.map(Input::id).min().unwrap_or(u64::MAX);
        if is_repeated {
            let threads = self.record.launch.iter().flat_map(|launch| launch.thread_index[0].inputs());
            earliest = earliest.min(threads.map(|thread| thread.id()).min().unwrap_or(0));
        }
        condition.depends_on(|input| {
            input.kind() == InputKind::Opaque && !input.is_shown() && input.id() >= earliest
        })
    }

    /// Of `a or b`, where only `a` can be read, keeps `a`: that is still a way to the line.
    pub(super) fn keep_readable_ways(&mut self, inputs: &[Input], is_repeated: bool) {
        let narrowed = self.conditions.iter().flat_map(|condition| {
            let way = self.readable_way(condition, inputs, is_repeated);
            way.as_ref().unwrap_or(condition).conjuncts()
        });
        self.conditions = narrowed.collect();
    }

    fn readable_way(&self, condition: &Int, inputs: &[Input], is_repeated: bool) -> Option<Int> {
        match condition.op() {
            _ if !self.is_unread(condition, inputs, is_repeated) => Some(condition.clone()),
            Some(Op::Binary(BinOp::Or, a, b)) if condition.ty() == IntType::Bool => {
                let ways = [a, b].into_iter().filter_map(|way| self.readable_way(way, inputs, is_repeated));
                ways.reduce(|a, b| a | b)
            }
            _ => None,
        }
    }

    /// `inputs`, and those of every condition that shares an input with them, and so on.
    pub(super) fn entangled(&self, inputs: &[Input]) -> Vec<Input> {
        let mut unlinked: Vec<Vec<Input>> = self.conditions.iter().map(Int::inputs_with_bounds).collect();
        let (mut found, mut pending) = (Vec::new(), inputs.to_vec());
        while let Some(input) = pending.pop() {
            if !found.contains(&input) {
                // Two conditions on one known size are not related by that.
                let links = Int::from(input.clone()).known().is_none();
                pending.extend(unlinked.extract_if(.., |inputs| links && inputs.contains(&input)).flatten());
                found.push(input);
            }
        }
        found
    }

    /// Those of the entangled inputs of which neither the code nor a guard shows anything.
    pub(super) fn hidden(&self, inputs: &[Input]) -> Vec<Input> {
        let pins: Vec<_> = self.conditions.iter().flat_map(Int::pins).collect();
        let is_open = |input: &Input| is_hidden(input) && pins.iter().all(|(pinned, _)| pinned != input);
        self.entangled(inputs).into_iter().filter(is_open).collect()
    }

    /// Drops the conditions that let the witness `at` pass whenever the problem has a second tile.
    ///
    /// `tid < n` may keep `tid` inside a small array, by a contract on `n` that the code does not show. In
    /// `32*block + tid < n` the code shows that `n` is meant to pass 32, and then `tid` = 31 gets through.
    pub(super) fn drop_edges_of_tiles(&mut self, inputs: &[Input], at: &Assignment) {
        self.conditions.retain(|condition| {
            let (hidden, indices): (Vec<_>, Vec<_>) = condition.inputs().into_iter().partition(is_hidden);
            let with = |value: &dyn Fn(&Input) -> Option<i128>| {
                let given = indices.iter().filter_map(|index| Some((index, value(index)?)));
                condition.substitute(
                    &given.fold(Assignment::default(), |at, (index, value)| at.with(index, value)),
                )
            };
            let is_edge_along = |tile: &Input| {
                let second = with(&|index| {
                    let first = Int::from(index.clone()).range().lo();
                    Some(if index == tile { first + index.divisor() } else { first })
                });
                let stops_witness = with(&|index| at.get(index)).negated();
                matches!(find(&[second.clone(), stops_witness], Sizes::AsInCode), Search::Impossible)
                    && find(&[second], Sizes::AsInCode).found().is_some()
            };
            let mut tiles = indices.iter().filter(|index| {
                matches!(index.kind(), InputKind::Block(_) | InputKind::Loop)
                    && index.range().single().is_none()
                    && !inputs.contains(index)
            });
            hidden.is_empty() || !tiles.any(is_edge_along)
        });
    }
}

/// Whether the code shows nothing of it. A counter is as hidden as its bound, which counts by itself.
pub(super) fn is_hidden(input: &Input) -> bool {
    !input.is_shown() && input.below().is_none()
}
