//! Playing an MMA: putting its operands together from the lanes that hold them.

use std::rc::Rc;
use std::sync::Arc;

use super::journey::Passage;
use super::memory::{Content, key_of};
use super::moves::Mask;
use super::order::WARP;
use super::table::{Home, Table};
use super::{Multiply, Operand};
use crate::hardware::{self, Residence};
use crate::num::Assignment;
use crate::view::AddressSpace;

/// All of A or of B that one group of threads multiplies.
pub(super) struct Matrix {
    pub(super) rows: usize,
    pub(super) depth: usize,
    /// Row by row.
    pub(super) contents: Vec<Content>,
}

/// By the atom, the operand, the number of threads and the operand's extents.
pub(super) type Fragments = rustc_hash::FxHashMap<(Option<usize>, u8, [usize; 4]), Rc<Fragment>>;

/// Which entry of a matrix each thread of a group holds as each of its values.
pub(super) struct Fragment {
    rows: usize,
    columns: usize,
    /// Values for each thread.
    count: usize,
    /// By thread, and then by value.
    entries: Vec<(usize, usize)>,
}

impl Table<'_> {
    pub(super) fn multiply(&mut self, event: usize, product: &Multiply, threads: &[u16]) {
        if product.atom.is_some() {
            self.order.meet_in_warps(threads);
        }
        let size =
            product.atom.as_ref().map_or(Some(1), |atom| atom.threads.size().known()).unwrap_or(0) as usize;
        let is_run =
            product.atom.as_ref().is_none_or(|atom| atom.threads.cosize().known() == Some(size as i128));
        let is_group = |group: &[u16]| {
            usize::from(group[0]) % size == 0 && usize::from(group[group.len() - 1] - group[0]) == size - 1
        };
        let is_followed = self.is_certain(event) && size > 0 && is_run && threads.chunks(size).all(is_group);
        let mut gathered = |operand, side| match is_followed && product.d.space() == AddressSpace::Register {
            true => self.matrices(event, product, operand, side, threads, size),
            // `tcgen05` is issued by one thread, which names all of each operand.
            false => {
                let is_one = self.is_certain(event) && product.d.space() == AddressSpace::Tensor;
                self.read(event, operand, &threads[..1], if is_one { &Mask::All } else { &Mask::Doubtful });
                None
            }
        };
        let (a, b) = (gathered(&product.a, hardware::Operand::A), gathered(&product.b, hardware::Operand::B));
        if self.accumulate(event, product, threads, size.max(1), a.zip(b)).is_none() {
            product.d.allocation().into_iter().for_each(|allocation| self.lose(key_of(allocation)));
        }
    }

    fn accumulate(
        &mut self,
        event: usize,
        product: &Multiply,
        threads: &[u16],
        size: usize,
        operands: Option<(Vec<Matrix>, Vec<Matrix>)>,
    ) -> Option<()> {
        let located = self.locate(&product.d, threads)?;
        let Home::Registers(key) = located.home else { return None };
        let fragment = self.fragment(product, &product.d, hardware::Operand::C, size)?;
        // In a loop, rounds whose operands are not known go on adding to the same sums.
        let is_running = !std::mem::take(&mut self.registers.get_mut(&key)?.was_read);
        let Some((all_a, all_b)) = operands else { return is_running.then_some(()) };
        for (group, (a, b)) in all_a.iter().zip(&all_b).enumerate() {
            if (a.rows, b.rows) != (fragment.rows, fragment.columns) {
                return None;
            }
            let [of_a, of_b] = self.check_operands(event, product, [a, b]);
            let registers = self.registers.get_mut(&key)?;
            for (at, &(row, column)) in fragment.entries.iter().enumerate() {
                let (position, value) = (group * size + at / fragment.count, at % fragment.count);
                let (thread, byte) = (threads[position], located.addresses.of(position)[value]);
                let rows = [of_a.get(row).copied(), of_b.get(column).copied()];
                let content = match (rows, registers.get(thread, byte)) {
                    ([None, None], earlier @ Content::Product { .. }) if is_running => earlier,
                    ([None, None], _) => Content::Unknown,
                    _ => Content::Product { event: event as u32, rows },
                };
                let cells = (0..located.addresses.width).step_by(registers.cell_size() as usize);
                cells.for_each(|by| registers.set(thread, byte + by, content));
                if let Some(watcher) = &mut self.watcher {
                    watcher(Passage {
                        event,
                        space: None,
                        is_read: false,
                        view: located.view,
                        thread,
                        value,
                        byte,
                        content,
                    });
                }
            }
        }
        Some(())
    }

    /// One for each group of `size` threads.
    fn matrices(
        &mut self,
        event: usize,
        product: &Multiply,
        operand: &Operand,
        side: hardware::Operand,
        threads: &[u16],
        size: usize,
    ) -> Option<Vec<Matrix>> {
        // Every thread names all of an operand in shared memory, so one may stand for its group.
        let is_described =
            product.atom.as_ref().is_some_and(|atom| atom.residences[side as usize] == Residence::Descriptor);
        let holders = if is_described { 1 } else { size };
        let readers: Vec<u16> = threads.chunks(size).flat_map(|group| &group[..holders]).copied().collect();
        // A warp takes only its own rows of A, which it may have written itself.
        let is_own = is_described
            && side == hardware::Operand::A
            && size > usize::from(WARP)
            && self.is_written_by_threads(operand);
        let loaded =
            self.read(event, operand, &readers, if is_own { &Mask::Doubtful } else { &Mask::All })?;
        let Fragment { rows, columns: depth, count, ref entries } =
            *self.fragment(product, operand, side, holders)?;
        if count != loaded.count {
            return None;
        }
        if let Some(located) = self.watcher.is_some().then(|| self.locate(operand, &readers)).flatten()
            && let Some(watcher) = &mut self.watcher
        {
            for (at, (&byte, &content)) in located.addresses.all().iter().zip(&loaded.contents).enumerate() {
                let (thread, value) = (readers[at / count], at % count);
                watcher(Passage {
                    event,
                    space: None,
                    is_read: true,
                    view: located.view,
                    thread,
                    value,
                    byte,
                    content,
                });
            }
        }
        let matrix = |held: &[Content]| {
            let mut contents = vec![Content::Unknown; rows * depth];
            entries.iter().zip(held).for_each(|(&(row, k), &content)| contents[row * depth + k] = content);
            Matrix { rows, depth, contents }
        };
        Some(loaded.contents.chunks(entries.len()).map(matrix).collect())
    }

    fn is_written_by_threads(&self, operand: &Operand) -> bool {
        self.script.events.iter().any(|event| match &event.action {
            super::Action::Move(moved) => {
                moved.timing == super::Timing::AtOnce
                    && moved
                        .to
                        .as_ref()
                        .is_some_and(|to| to.allocation().map(key_of) == operand.allocation().map(key_of))
            }
            _ => false,
        })
    }

    fn fragment(
        &mut self,
        product: &Multiply,
        operand: &Operand,
        side: hardware::Operand,
        threads: usize,
    ) -> Option<Rc<Fragment>> {
        let modes = operand.tensor.layout().shape().product_each();
        let extents = modes.leaves().map(|extent| usize::try_from(self.sample.value(extent)?).ok());
        let [values, down, across] = extents.collect::<Option<Vec<_>>>()?[..] else { return None };
        let key = (
            product.atom.as_ref().map(|atom| Arc::as_ptr(atom).addr()),
            side as u8,
            [threads, values, down, across],
        );
        if let Some(known) = self.fragments.get(&key) {
            return Some(known.clone());
        }
        let ([height, width], places, stride) = match &product.atom {
            Some(atom) => (
                side.modes().map(|mode| atom.shape[mode] as usize),
                Some(atom.layout(side).concrete(&Assignment::default())?),
                atom.threads.size().known()? as usize,
            ),
            None => ([1, 1], None, 1),
        };
        if places.as_ref().map_or(1, |places| places.size() as usize) != stride * values
            || down * across > 1 << 16
        {
            return None;
        }
        let mut entries = Vec::with_capacity(threads * values * down * across);
        for thread in 0..threads {
            let place = |value| {
                places.as_ref().map_or(0, |places| places.at((thread + stride * value) as i128) as usize)
            };
            let places: Vec<usize> = (0..values).map(place).collect();
            if places.iter().any(|&place| place >= height * width) {
                return None;
            }
            for (column, row) in (0..across).flat_map(|column| (0..down).map(move |row| (column, row))) {
                entries.extend(
                    places
                        .iter()
                        .map(|place| (row * height + place % height, column * width + place / height)),
                );
            }
        }
        let fragment =
            Fragment { rows: down * height, columns: across * width, count: values * down * across, entries };
        Some(self.fragments.entry(key).or_insert(Rc::new(fragment)).clone())
    }
}
