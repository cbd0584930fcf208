//! Where each element of each thread's part of a tensor lies.

use super::sample::{Column, Sample};
use crate::layout::Basis;
use crate::num::Int;
use crate::view::{Storage, Tensor};

/// The most elements that one event may touch. No block has more registers or shared memory.
const MAX_ELEMENTS: i64 = 1 << 18;
/// TMA names an element by up to five coordinates. They are packed into one offset, from these bits up.
const COORDINATE_BITS: [u32; 5] = [0, 18, 36, 46, 54];

/// The stride of one step along `basis`.
pub(super) fn unit_of(basis: Basis) -> Option<i64> {
    let Some(axis) = basis.path().next() else { return Some(1) };
    (Basis::new(&[axis]).ok()? == basis).then_some(1 << COORDINATE_BITS.get(axis)?)
}

/// Bytes from the start of the allocation, after any swizzle. Coordinates count as elements of one byte.
pub(super) struct Addresses {
    /// Elements for each thread.
    pub(super) count: usize,
    pub(super) width: i64,
    pub(super) is_guess: bool,
    bytes: Vec<i64>,
}

impl Addresses {
    /// `None` unless all of them are known.
    pub(super) fn new(tensor: &Tensor, threads: &[u16], sample: &mut Sample) -> Option<Addresses> {
        let (starts, width, of_pointer): (Vec<(Int, i64)>, _, _) = match tensor.storage() {
            Storage::Memory(pointer) => {
                let bits = pointer.element?.bits();
                (
                    vec![(pointer.byte_offset()?.0, 1)],
                    (bits % 8 == 0).then_some(bits / 8)?.into(),
                    pointer.swizzle,
                )
            }
            Storage::Coordinates(origin) => {
                let along =
                    |(axis, start): (usize, &Int)| Some((start.clone(), 1 << COORDINATE_BITS.get(axis)?));
                (origin.leaves().enumerate().map(along).collect::<Option<_>>()?, 1, None)
            }
        };
        let starts: Vec<(Column, i64)> =
            starts.iter().map(|(start, unit)| (sample.column(start), *unit)).collect();
        let (mut modes, mut count, mut is_guess) = (Vec::new(), 1i64, starts.iter().any(|it| it.0.is_guess));
        for mode in tensor.layout().modes().leaves() {
            let extent = sample.column(&mode.extent);
            let size = extent.get(0).filter(|&size| extent.is_uniform() && size > 0)?;
            if size > 1 {
                let stride = sample.column(&mode.stride.scale);
                is_guess |= extent.is_guess || stride.is_guess;
                count = count.checked_mul(size)?;
                modes.push((size, stride, unit_of(mode.stride.basis)?));
            }
        }
        if count.checked_mul(threads.len() as i64)? > MAX_ELEMENTS {
            return None;
        }
        let of_layout = tensor.layout().swizzled().map(|outer| (outer.swizzle, sample.column(&outer.offset)));
        let is_same_for_all = modes.iter().all(|(_, stride, _)| stride.is_uniform());

        let (mut offsets, mut bytes) = (Vec::new(), Vec::with_capacity(count as usize * threads.len()));
        for thread in threads.iter().map(|&thread| usize::from(thread)) {
            if offsets.is_empty() || !is_same_for_all {
                offsets = vec![0i64];
                for (extent, stride, unit) in &modes {
                    let (stride, before) = (stride.get(thread)?.checked_mul(*unit)?, offsets.len());
                    for at in 0..before * (*extent as usize - 1) {
                        offsets.push(offsets[at].checked_add(stride)?);
                    }
                }
            }
            let add = |sum: i64, (start, unit): &(Column, i64)| {
                sum.checked_add(start.get(thread)?.checked_mul(*unit)?)
            };
            let start = starts.iter().try_fold(0, add)?;
            let shifted = match &of_layout {
                Some((swizzle, shift)) => Some((swizzle, i128::from(shift.get(thread)?))),
                None => None,
            };
            for &offset in &offsets {
                let offset =
                    shifted.map_or(offset, |(swizzle, by)| swizzle.apply(by + i128::from(offset)) as i64);
                let byte = start.checked_add(offset.checked_mul(width)?)?;
                bytes.push(of_pointer.map_or(byte, |swizzle| swizzle.apply(byte.into()) as i64));
            }
        }
        Some(Addresses { count: count as usize, width, is_guess, bytes })
    }

    /// Those of the thread at `position` in the list that it was made for.
    #[inline]
    pub(super) fn of(&self, position: usize) -> &[i64] {
        &self.bytes[position * self.count..][..self.count]
    }

    pub(super) fn all(&self) -> &[i64] {
        &self.bytes
    }
}
