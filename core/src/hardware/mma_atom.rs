//! Matrix instructions: which thread holds which element of A, B and C.
//!
//! Each layout maps `(thread, value)` to a column-major index in A (MxK), B (NxK) or C (MxN). From
//! SM75 on, one rule gives them all: four neighbouring lanes share a row, each with one 32-bit
//! register of it, and further registers step down by eight rows and then along.

use std::sync::Arc;

use super::literal::{compact, layout, squeezed};
use crate::layout::{Dialect, Error, Layout};
use crate::view::ElementType;

/// One of the three matrices of `C += A * B^T`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    A,
    B,
    C,
}

impl Operand {
    /// Its two modes among M, N and K.
    pub(crate) fn modes(self) -> [usize; 2] {
        match self {
            Operand::A => [0, 2],
            Operand::B => [1, 2],
            Operand::C => [0, 1],
        }
    }
}

/// Where an instruction expects an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Residence {
    Registers,
    /// In shared memory, named by a descriptor.
    Descriptor,
    TensorMemory,
}

/// One matrix instruction.
#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct MmaAtom {
    pub(crate) name: Arc<str>,
    /// M, N and K.
    pub(crate) shape: [i128; 3],
    /// From the instruction's threads to lanes, or to blocks for `tcgen05`.
    pub(crate) threads: Layout,
    /// Of A, B and C in turn, as are the next two.
    pub(crate) layouts: [Layout; 3],
    pub(crate) elements: [ElementType; 3],
    pub(crate) residences: [Residence; 3],
}

impl MmaAtom {
    /// One thread's fused multiply-add.
    pub(crate) fn scalar(name: &str, elements: [ElementType; 3]) -> Result<Self, Error> {
        let one = compact((1, 1))?;
        Ok(Self::in_registers(name, [1; 3], Layout::unit(), [one.clone(), one.clone(), one], elements))
    }

    /// Volta's 8x8x4, which a pair of quads performs. `k_major` is that of A and of B.
    pub(super) fn quad_pair(
        name: &str,
        elements: [ElementType; 3],
        k_major: [bool; 2],
    ) -> Result<Self, Error> {
        let input = |k_major| if k_major { compact((8, 4)) } else { layout(((4, 2), 4), ((8, 4), 1)) };
        let output = match elements[2].bits() {
            16 => compact((8, 8))?,
            _ => layout(((2, 2, 2), (2, 2, 2)), ((1, 16, 4), (8, 2, 32)))?,
        };
        let layouts = [input(k_major[0])?, input(k_major[1])?, output];
        Ok(Self::in_registers(name, [8, 8, 4], layout((4, 2), (1, 16))?, layouts, elements))
    }

    /// A warp's `mma.sync`.
    pub(crate) fn warp(name: &str, shape: [i128; 3], elements: [ElementType; 3]) -> Result<Self, Error> {
        let [m, n, k] = shape;
        // In mixed precision every input takes a byte.
        let packed = if name.contains("F8F6F4") { 4 } else { per_register(elements[0]) };
        if !matches!(m, 8 | 16) || n != 8 || k % (4 * packed) != 0 || !matches!(k / (4 * packed), 1 | 2 | 4) {
            return Err(no_such_shape(name, shape));
        }
        let matrix = |rows: i128, columns: i128, packed: i128| {
            let values = [(packed, rows), (rows / 8, 8), (columns / (4 * packed), 4 * packed * rows)];
            let mut values = squeezed(&values)?;
            if packed == 8 && values.rank() == 1 {
                values = Layout::tuple([&values])?;
            }
            // CuTe steps this one B by half a register from lane to lane.
            let step = if packed == 8 && rows == 8 && (m, k) == (16, 32) { 32 } else { packed * rows };
            Layout::tuple([&layout((4, 8), (step, 1))?, &values])
        };
        let layouts = [matrix(m, k, packed)?, matrix(n, k, packed)?, matrix(m, n, 2)?];
        Ok(Self::in_registers(name, shape, Layout::leaf(32, 1), layouts, elements))
    }

    /// Hopper's `wgmma`, which four warps perform.
    pub(crate) fn warpgroup(
        name: &str,
        shape: [i128; 3],
        elements: [ElementType; 3],
        a: Residence,
    ) -> Result<Self, Error> {
        let [m, n, k] = shape;
        let packed = per_register(elements[0]);
        if m != 64 || n % 8 != 0 || !(8..=256).contains(&n) || k != 8 * packed {
            return Err(no_such_shape(name, shape));
        }
        let whole = |rows| layout((128, (rows, k)), (0, (1, rows)));
        let first = match a {
            Residence::Registers => Layout::tuple([
                &layout((4, 8, 4), (64 * packed, 1, 16))?,
                &squeezed(&[(packed, 64), (2, 8), (2, 256 * packed)])?,
            ])?,
            _ => whole(m)?,
        };
        let output = layout(((4, 8, 4), (2, 2, n / 8)), ((128, 1, 16), (64, 8, 512)))?;
        let atom =
            Self::in_registers(name, shape, Layout::leaf(128, 1), [first, whole(n)?, output], elements);
        Ok(Self { residences: [a, Residence::Descriptor, Residence::Registers], ..atom })
    }

    /// Blackwell's `tcgen05.mma`. Its "threads" are the one or two blocks that split its rows.
    pub(crate) fn tcgen05(
        name: &str,
        shape: [i128; 3],
        elements: [ElementType; 3],
        a: Residence,
        blocks: i128,
        dialect: Dialect,
    ) -> Result<Self, Error> {
        let [m, n, k] = shape;
        if !matches!((blocks, m), (1, 64 | 128) | (2, 128 | 256)) || n % 8 != 0 || !(8..=256).contains(&n) {
            return Err(no_such_shape(name, shape));
        }
        let split = |rows: i128, columns| {
            let step = if blocks == 1 && dialect != Dialect::Dsl { 0 } else { rows / blocks };
            layout((blocks, (rows / blocks, columns)), (step, (1, rows)))
        };
        let layouts = [split(m, k)?, split(n, k)?, split(m, n)?];
        let atom = Self::in_registers(name, shape, compact(blocks)?, layouts, elements);
        Ok(Self { residences: [a, Residence::Descriptor, Residence::TensorMemory], ..atom })
    }

    /// For a block-scaled `mma.sync`: who holds the scale factor of each element of A and B.
    pub(crate) fn of_scale_factors(&self) -> Result<Self, Error> {
        let values = |rows: i128| match self.shape[2] {
            32 => layout((32, 1), (rows, 0)),
            64 => layout(64, rows),
            _ => Err(Error::Invalid(format!("`{}` has no scale factors", self.name))),
        };
        let a = Layout::tuple([&layout((2, 2, 8), (8, 0, 1))?, &values(16)?])?;
        let b = Layout::tuple([&layout((4, 8), (0, 1))?, &values(8)?])?;
        Ok(Self { layouts: [a, b, self.layouts[2].clone()], ..self.clone() })
    }

    fn in_registers(
        name: &str,
        shape: [i128; 3],
        threads: Layout,
        layouts: [Layout; 3],
        elements: [ElementType; 3],
    ) -> Self {
        Self { name: name.into(), shape, threads, layouts, elements, residences: [Residence::Registers; 3] }
    }

    pub(crate) fn layout(&self, operand: Operand) -> &Layout {
        &self.layouts[operand as usize]
    }
}

fn per_register(element: ElementType) -> i128 {
    i128::from(32 / element.bits()).max(1)
}

fn no_such_shape(name: &str, [m, n, k]: [i128; 3]) -> Error {
    Error::Invalid(format!("`{name}` has no {m}x{n}x{k} form for these element types"))
}
