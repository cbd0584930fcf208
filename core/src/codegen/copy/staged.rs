//! Copies a tile through shared memory, so that both sides are read and written in their own order.

use serde::{Deserialize, Serialize};

use super::problem::{Problem, Side};
use super::tile::{Tile, Walk, ordered};
use crate::codegen::expr::{Expr, Op};
use crate::codegen::index::{Digits, sum, swizzled};
use crate::codegen::ir::{Kernel, Mem};

/// Which tiles run at about the same time, and so share cache lines and DRAM pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Order {
    /// Those that are neighbours on one side.
    Along(Side),
    /// The nearest neighbours on each side in turn.
    Alternating,
}

impl Order {
    /// The axes that have several tiles, with the one that the block index moves along fastest first.
    pub fn axes(self, tile: &Tile) -> Vec<usize> {
        let split = |axis: &usize| tile.count(*axis) > 1;
        let [src, dst] = [Side::Source, Side::Destination]
            .map(|side| ordered(&tile.axes, side).into_iter().filter(split).collect::<Vec<_>>());
        let place =
            |order: &[usize], axis| order.iter().position(|&other| other == axis).unwrap_or(order.len());
        let mut axes = dst.clone();
        match self {
            Order::Along(Side::Destination) => {}
            Order::Along(Side::Source) => axes.sort_by_key(|&axis| place(&src, axis)),
            Order::Alternating => axes.sort_by_key(|&axis| place(&src, axis).min(place(&dst, axis))),
        }
        axes
    }
}

pub(super) fn kernel(problem: &Problem, tile: &Tile, order: Order, threads: i64) -> Kernel {
    let grid = order.axes(tile);

    let mut kernel = Kernel::new("copy", grid.iter().map(|&axis| tile.count(axis)).product(), threads);
    kernel.prefetch_bytes = tile.prefetch_bytes;
    let (src, dst) = problem.pointers(&mut kernel);
    let shared = kernel.shared("tile", tile.unit, tile.length);

    let counts: Vec<Expr> = grid.iter().map(|&axis| tile.count(axis).into()).collect();
    let block = kernel.bind("block", kernel.block());
    let places = Digits::from(block).coordinates(&mut kernel, &counts);
    let mut limits: Vec<Expr> = tile.shape.iter().map(|&size| size.into()).collect();
    let (mut corner, mut cut) = (Vec::new(), None);
    for (&axis, place) in grid.iter().zip(places) {
        let (extent, size) = (tile.axes[axis].extent, tile.shape[axis]);
        let nominal = place * tile.steps[axis];
        let skew = tile.skew.filter(|skew| skew.axis == axis);
        let back = skew.map_or(0.into(), |skew| kernel.bind("back", nominal.min(skew.overlap)));
        let start = kernel.bind(
            &format!("start{axis}"),
            if skew.is_some() { (nominal - &back).within(0, extent - 1) } else { nominal },
        );
        limits[axis] = kernel.bind(&format!("limit{axis}"), (Expr::from(extent) - &start).min(size));
        if let Some(skew) = skew {
            let stride = tile.axes[axis].dst;
            let is_at_an_end = start.equals(0).or((&start + &limits[axis]).equals(extent));
            cut = Some(Cut {
                from: back * stride,
                length: tile.steps[axis] * stride,
                alignment: skew.alignment,
                is_at_an_end,
            });
        }
        corner.push((axis, start));
    }
    let [src_corner, dst_corner] =
        [("src_corner", Side::Source), ("dst_corner", Side::Destination)].map(|(name, side)| {
            let offset = sum(corner.iter().map(|(axis, start)| start * tile.axes[*axis].stride(side)));
            kernel.bind(name, (offset + problem.side(side).offset).narrowed())
        });
    let origin = kernel.bind("origin", misalignment(&tile.load, &src_corner));

    let block = Block { problem, tile, shared, limits, origin, cut };
    block.load(&mut kernel, src, &src_corner);
    kernel.barrier();
    block.store(&mut kernel, dst, &dst_corner);
    let has_edges = block.cut.as_ref().map_or(Expr::truth(true), |cut| cut.is_at_an_end.clone());
    if !(tile.store.aligned && tile.store.whole) {
        kernel.when(has_edges, |kernel| block.store_edges(kernel, dst, &dst_corner));
    }
    kernel
}

/// How many elements `offset` is past a vector.
fn misalignment(walk: &Walk, offset: &Expr) -> Expr {
    if walk.aligned { 0.into() } else { offset.exact(Op::And, walk.vector - 1).narrowed() }
}

/// What the threads of a block share.
struct Block<'a> {
    problem: &'a Problem,
    tile: &'a Tile,
    shared: Mem,
    /// The extent of this tile along each axis, which is less than the box's at a ragged edge.
    limits: Vec<Expr>,
    /// Where its first element is in shared memory.
    origin: Expr,
    cut: Option<Cut>,
}

/// The part of each destination row that a skewed tile would write if rows were aligned.
struct Cut {
    from: Expr,
    length: i64,
    alignment: i64,
    /// Whether the box holds the first or the last element of its rows.
    is_at_an_end: Expr,
}

impl Cut {
    /// The positions that the block writes in the row at `global`. In the first tile they start before the row does.
    fn owned(&self, kernel: &mut Kernel, global: &Expr) -> [Expr; 2] {
        [("own_start", self.from.clone()), ("own_end", &self.from + self.length)].map(|(name, position)| {
            kernel.bind(name, &position - ((global + &position) % self.alignment).narrowed())
        })
    }
}

/// One thread's place in a row of the tile.
struct Slot {
    /// Its number within the row.
    column: Expr,
    /// The offsets of the row's first element.
    global: Expr,
    shared: Expr,
    /// The elements in the row.
    length: Expr,
}

impl Block<'_> {
    /// Spreads `per_row` slots of each row that exists over the threads.
    fn each_slot(
        &self,
        kernel: &mut Kernel,
        walk: &Walk,
        corner: &Expr,
        per_row: i64,
        build: impl FnOnce(&mut Kernel, Slot),
    ) {
        let tile = self.tile;
        let length = walk.run.iter().fold(Expr::from(1), |length, &axis| length * &self.limits[axis]);
        let length = kernel.bind("length", length);
        kernel.share("slot", per_row * tile.rows(walk), |kernel, slot| {
            let extents: Vec<Expr> = [per_row]
                .into_iter()
                .chain(walk.rows.iter().map(|&axis| tile.shape[axis]))
                .map(Expr::from)
                .collect();
            let mut coordinates = Digits::from(slot).coordinates(kernel, &extents);
            let column = kernel.bind("column", coordinates.remove(0));
            let row: Vec<_> = (walk.rows.iter().zip(coordinates))
                .map(|(&axis, at)| (axis, kernel.bind(&format!("c{axis}"), at)))
                .collect();
            let inside =
                row.iter().fold(Expr::truth(true), |all, (axis, at)| all.and(at.lt(&self.limits[*axis])));
            kernel.when(inside, |kernel| {
                let global =
                    corner + sum(row.iter().map(|(axis, at)| at * tile.axes[*axis].stride(walk.side)));
                let side = self.problem.side(walk.side);
                let global = kernel.bind("row", global.within(0, side.bounds().1 - side.base));
                let shared = kernel.bind(
                    "tile_row",
                    &self.origin + sum(row.iter().map(|(axis, at)| at * tile.strides[*axis])),
                );
                build(kernel, Slot { column, global, shared, length });
            });
        });
    }

    fn load(&self, kernel: &mut Kernel, src: Mem, corner: &Expr) {
        let walk = &self.tile.load;
        let vector = walk.vector;
        let reach = walk.length + if walk.aligned { 0 } else { vector - 1 };
        kernel.comment(format!("Read rows of {} in aligned vectors of {vector}.", walk.length));
        self.each_slot(kernel, walk, corner, (reach + vector - 1) / vector, |kernel, slot| {
            let along = kernel.bind("along", slot.column * vector);
            let floor = |offset: &Expr| if walk.aligned { offset.clone() } else { offset / vector * vector };
            kernel.when(along.lt(misalignment(walk, &slot.global) + &slot.length), |kernel| {
                let to = swizzled(kernel, floor(&slot.shared) + &along, self.tile.swizzle);
                let from = self.address(kernel, walk, floor(&slot.global) + &along);
                kernel.stage(kernel.vector(self.shared, to, vector), kernel.vector(src, from, vector));
            });
        });
    }

    /// The elements of a destination row before its first aligned vector.
    fn head(&self, kernel: &mut Kernel, slot: &Slot) -> Expr {
        let walk = &self.tile.store;
        kernel.bind("head", (Expr::from(walk.vector) - misalignment(walk, &slot.global)) % walk.vector)
    }

    fn store(&self, kernel: &mut Kernel, dst: Mem, corner: &Expr) {
        let walk = &self.tile.store;
        let vector = walk.vector;
        kernel.comment(format!("Write rows of {} in aligned vectors of {vector}.", walk.length));
        self.each_slot(kernel, walk, corner, self.tile.vectors_per_row(), |kernel, slot| {
            let [start, end] = match &self.cut {
                Some(cut) => cut.owned(kernel, &slot.global),
                None => [self.head(kernel, &slot), slot.length.clone()],
            };
            let end = if self.cut.is_some() { end.min(&slot.length) } else { end };
            let along = kernel.bind("along", start + &slot.column * vector);
            kernel.when(Expr::from(0).le(&along).and((&along + vector).le(end)), |kernel| {
                let along = along.within(0, walk.length - vector);
                let places = self.places(kernel, &slot.shared, &along);
                let elements: Vec<_> =
                    places.into_iter().flat_map(|place| self.read(kernel, place)).collect();
                let to = self.address(kernel, walk, &slot.global + &along);
                kernel.store(kernel.vector(dst, to, vector), pack(&elements, self.tile.unit));
            });
        });
    }

    /// Neighbouring threads write the loose elements at both ends of a row, so that they coalesce.
    fn store_edges(&self, kernel: &mut Kernel, dst: Mem, corner: &Expr) {
        let walk = &self.tile.store;
        let vector = walk.vector;
        let per_row = if walk.aligned || walk.whole { vector } else { 2 * vector - 2 };
        kernel.comment("Write the elements before and after each row's vectors.");
        self.each_slot(kernel, walk, corner, per_row, |kernel, slot| {
            let head = self.head(kernel, &slot);
            let body = (slot.length.exact(Op::Max, &head) - &head).within(0, walk.length) / vector * vector;
            let along = kernel.bind("along", slot.column.lt(&head).select(&slot.column, &slot.column + body));
            let owned = self.cut.as_ref().map(|cut| cut.owned(kernel, &slot.global));
            let is_owned =
                owned.map_or(Expr::truth(true), |[start, end]| start.le(&along).and(along.lt(end)));
            kernel.when(along.lt(&slot.length).and(is_owned), |kernel| {
                let place =
                    &slot.shared + self.tile.shared(&walk.run).at(kernel, along.within(0, walk.length - 1));
                let element = self.read(kernel, place);
                let to = self.address(kernel, walk, &slot.global + &along);
                kernel.store(kernel.at(dst, to), element);
            });
        });
    }

    /// Where the elements of the vector at `along` in a destination row are in the tile.
    fn places(&self, kernel: &mut Kernel, row: &Expr, along: &Expr) -> Vec<Expr> {
        let walk = &self.tile.store;
        let (run, last) = (self.tile.shared(&walk.run), walk.vector - 1);
        let place = |kernel: &mut Kernel, name, element: i64| {
            let position = kernel.bind("position", along + element);
            let place = row + run.at(kernel, position);
            kernel.bind(name, place)
        };
        match run.modes[..] {
            [fastest, ref others @ ..]
                if others.is_empty() || walk.aligned && fastest.extent % walk.vector == 0 =>
            {
                let first = place(kernel, "first", 0);
                (0..=last).map(|element| &first + element * fastest.stride).collect()
            }
            // The vector leaves the fastest axis at most once, so its two ends place all of it.
            [fastest, ..] if fastest.extent >= last && last > 1 => {
                let first = place(kernel, "first", 0);
                let resumed = place(kernel, "last", last) - last * fastest.stride;
                let resumed = kernel.bind("resumed", resumed);
                let before = kernel.bind("before_turn", Expr::from(fastest.extent) - along % fastest.extent);
                (0..=last)
                    .map(|element| {
                        Expr::from(element).lt(&before).select(&first, &resumed) + element * fastest.stride
                    })
                    .collect()
            }
            _ => (0..=last).map(|element| place(kernel, "place", element)).collect(),
        }
    }

    /// The place in global memory of an offset before its layout's swizzle.
    fn address(&self, kernel: &mut Kernel, walk: &Walk, offset: Expr) -> Expr {
        let side = self.problem.side(walk.side);
        swizzled(kernel, offset, side.swizzle) + side.base
    }

    fn read(&self, kernel: &mut Kernel, place: Expr) -> Vec<Expr> {
        let place = swizzled(kernel, place.within(0, self.tile.length - 1), self.tile.swizzle);
        kernel.load("element", kernel.at(self.shared, place))
    }
}

/// Joins elements narrower than a register into registers.
fn pack(elements: &[Expr], unit: i64) -> Vec<Expr> {
    let join = |word: &[Expr]| {
        let shifted = (0..).zip(word).map(|(lane, element)| element.exact(Op::Shl, 8 * unit * lane));
        shifted.fold(Expr::from(0), |word, element| word.or(element))
    };
    elements.chunks((4 / unit).max(1) as usize).map(join).collect()
}
