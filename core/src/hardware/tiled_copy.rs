//! A copy instruction repeated over threads and values until it covers a tile.
//!
//! `tv` maps `(thread, value)` to a column-major index in the tile that `tiler` cuts from a tensor.
//! It speaks of the atom's reference end. At the other end the same elements have other owners:
//! with `ldmatrix`, lane 1 *names* row 1 of a matrix but *receives* a part of row 0.

use super::literal::{Nested, compact, count, layout};
use super::partition::{ALL, all, first_of_two};
use super::{CopyAtom, End, Operand, Partition, ThreadValueMap, TiledMma};
use crate::layout::{Algebra, Error, IntTuple, Layout, Tile, Tiler, Tree};
use crate::num::Int;

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct TiledCopy {
    pub(crate) atom: CopyAtom,
    pub(crate) tv: Layout,
    pub(crate) tiler: Tiler,
}

impl TiledCopy {
    pub(crate) fn new(atom: CopyAtom, tv: Layout, tiler: Tiler) -> Result<Self, Error> {
        for (mode, what) in ["threads", "values a thread"].into_iter().enumerate() {
            let have = count(&tv.get(&[mode])?.size(), "the size of a tiled copy")?;
            let need = count(&atom.reference().get(&[mode])?.size(), "the size of a copy atom")?;
            if have % need != 0 {
                return Err(Error::Mismatch(format!(
                    "the tiled copy has {have} {what}, which is not a multiple of the {need} that one `{}` takes",
                    atom.op.name
                )));
            }
        }
        Ok(Self { atom, tv, tiler })
    }

    /// Threads laid out as `threads`, each with a block of values laid out as `values`.
    pub(crate) fn of_blocks(
        algebra: &mut Algebra,
        atom: CopyAtom,
        threads: &Layout,
        values: &Layout,
    ) -> Result<Self, Error> {
        let (tile, tv) = layout_tv(algebra, threads, values)?;
        Self::new(atom, tv, Tiler::from(&tile))
    }

    /// The copy whose threads hold what they hold in one operand of `mma`.
    pub(crate) fn for_operand(
        algebra: &mut Algebra,
        atom: CopyAtom,
        mma: &TiledMma,
        operand: Operand,
    ) -> Result<Self, Error> {
        Self::new(atom, mma.tv(algebra, operand)?, Tiler::from(&mma.operand_tile(operand)))
    }

    /// The smallest copy that agrees with the accumulators of `mma`: one instruction a thread.
    pub(crate) fn for_accumulator_atom(
        algebra: &mut Algebra,
        atom: CopyAtom,
        mma: &TiledMma,
    ) -> Result<Self, Error> {
        let whole = mma.tv(algebra, Operand::C)?;
        let (have, need) = (whole.get(&[1])?.size(), atom.layout(End::Source).get(&[1])?.size());
        if need.at_most(&have) == Some(false) {
            return Err(Error::Mismatch(format!(
                "a thread has {have} accumulators, but the copy takes {need}"
            )));
        }
        let first =
            algebra.composition(&whole, Layout::compact(&Tree::flat([whole.get(&[0])?.size(), need]))?)?;
        Self::over_touched(algebra, atom, &first, &mma.operand_tile(Operand::C))
    }

    /// The copy whose `(thread, value)` pairs reach the offsets `addresses` of a tensor laid out as `data`.
    pub(crate) fn at_addresses(
        algebra: &mut Algebra,
        atom: CopyAtom,
        addresses: &Layout,
        data: &Layout,
    ) -> Result<Self, Error> {
        let to_index = Layout::tuple([&algebra.left_inverse(data)?, &Layout::unit()])?;
        let tv = algebra.composition(&to_index, addresses)?;
        let reached = algebra.composition(&Layout::tuple([data, &Layout::unit()])?, tv.get(&[1])?)?;
        if algebra.coalesce(&reached)? != algebra.coalesce(&addresses.get(&[1])?)? {
            let name = &atom.op.name;
            return Err(Error::Invalid(format!("`{name}` reaches memory that `{data}` does not cover")));
        }
        Self::over_touched(algebra, atom, &tv, &data.shape().product_each())
    }

    /// Shrinks the tile `shape` to the rows, columns and so on that `tv` touches.
    fn over_touched(
        algebra: &mut Algebra,
        atom: CopyAtom,
        tv: &Layout,
        shape: &IntTuple,
    ) -> Result<Self, Error> {
        let tiler = Tree::try_tuple((0..shape.rank()).map(|mode| {
            let only = Tree::flat((0..shape.rank()).map(|other| Int::fixed((other == mode).into())));
            let touched = algebra.composition(&Layout::new(shape, &only)?, tv)?;
            algebra.filter(&touched).map(Tiler::from)
        }))?;
        let tile = algebra.composition(&Layout::compact(shape)?, &tiler)?;
        let within_tile = algebra.left_inverse(&tile)?;
        Self::new(atom, algebra.composition(&within_tile, tv)?, tiler)
    }

    /// The copy whose threads hold what they hold at one end of `other`.
    pub(crate) fn matching(
        algebra: &mut Algebra,
        atom: CopyAtom,
        other: &Self,
        end: End,
    ) -> Result<Self, Error> {
        Self::new(atom, other.tv_at(algebra, end)?, other.tiler.clone())
    }

    pub(crate) fn threads(&self) -> Int {
        self.tv.shape().items().first().map_or(Int::fixed(1), IntTuple::product)
    }

    pub(crate) fn tile_shape(&self) -> IntTuple {
        self.tiler.expand(&mut |tile| match tile {
            Tile::Layout(layout) => layout.shape(),
            Tile::Extent(extent) => Tree::Leaf(extent.clone()),
            Tile::Keep => 1.tree(),
        })
    }

    /// `tv` as one end sees it, with values split as `(one instruction's, the rest)`.
    pub(crate) fn tv_at(&self, algebra: &mut Algebra, end: End) -> Result<Layout, Error> {
        let owners = self.owners(algebra, end)?;
        algebra.composition(&compact(self.tile_shape())?, owners)
    }

    pub(crate) fn map(&self, algebra: &mut Algebra, end: End) -> Option<ThreadValueMap> {
        let shape = self.tile_shape();
        let rows = shape.items().first()?.product().known()?;
        let columns = shape.product().known()?.checked_div(rows)?;
        Some(ThreadValueMap { rows, columns, layout: self.tv_at(algebra, end).ok()? })
    }

    fn owners(&self, algebra: &mut Algebra, end: End) -> Result<Layout, Error> {
        let to_reference = algebra.right_inverse(self.atom.reference())?;
        let exchange = algebra.composition(&to_reference, self.atom.layout(end))?;
        let by_atom = algebra.zipped_divide(&self.tv, &self.atom.reference().shape().product_each())?;
        let exchanged = algebra.composition(&by_atom, first_of_two(exchange))?;
        algebra.coalesce_by(&exchanged.with_modes(exchanged.modes().zip()?)?, &(1, (1, 1)).tree())
    }

    /// A tensor's layout as `(thread, values, (tiles...))`.
    pub(crate) fn by_thread(
        &self,
        algebra: &mut Algebra,
        tensor: &Layout,
        end: End,
    ) -> Result<Layout, Error> {
        if tensor.rank() < self.tiler.rank() {
            let (have, need) = (tensor.rank(), self.tiler.rank());
            return Err(Error::Mismatch(format!(
                "the copy's tile has rank {need}, but the tensor has rank {have}"
            )));
        }
        let owners = algebra.quietly(|algebra| self.owners(algebra, end))?;
        let tiles = algebra.zipped_divide(tensor, &self.tiler)?;
        let owned = algebra.composition(&tiles, first_of_two(owners))?;
        owned.with_modes(owned.modes().slice(&Tree::tuple([all(2), ALL]))?)
    }

    pub(crate) fn partition(
        &self,
        algebra: &mut Algebra,
        tensor: &Layout,
        end: End,
        thread: &Int,
    ) -> Result<Partition, Error> {
        let coord = Tree::tuple([Tree::Leaf(Some(thread.clone())), ALL, all(tensor.rank())]);
        Ok(Partition { layout: self.by_thread(algebra, tensor, end)?, coord })
    }

    /// Regroups a thread's `(values, rows, columns...)` fragment into this copy's instructions and tiles.
    pub(crate) fn retile(&self, algebra: &mut Algebra, fragment: &Layout) -> Result<Layout, Error> {
        let leading = count(&fragment.get(&[0])?.size(), "the first mode of a fragment")?;
        let (tile, order) = algebra.quietly(|algebra| {
            let to_owner = algebra.right_inverse(&self.tv)?;
            let to_owner = algebra.composition(&to_owner, compact(self.tile_shape())?)?;
            // Which of a thread's groups of `leading` values each place in the tile belongs to.
            let group = algebra
                .upcast(&to_owner, count(&(self.threads() * leading), "the size of a tile")? as u32)?;
            let places = algebra.right_inverse(&group)?;
            let values = algebra.logical_product(&compact(leading)?, places)?;
            let instruction = Layout::compact(&Tree::Leaf(self.atom.reference().get(&[1])?.size()))?;
            let tile = group.shape().product_each().prepend(&leading.tree(), 1);
            Ok::<_, Error>((tile, algebra.zipped_divide(&values, instruction)?))
        })?;
        let tiles = algebra.zipped_divide(fragment, &tile)?;
        let ordered = algebra.composition(&tiles, first_of_two(order))?;
        let rest = Tree::Leaf(Some(Int::fixed(0))).append(&ALL, fragment.rank() - 1);
        ordered.with_modes(ordered.modes().slice(&Tree::tuple([ALL, rest]))?)
    }

    /// The copy that the four warps of a warpgroup, or one elected thread, make of a tensor-memory tensor.
    pub(crate) fn for_tensor_memory(
        algebra: &mut Algebra,
        atom: CopyAtom,
        data: &Layout,
    ) -> Result<Self, Error> {
        let Some(footprint) = &atom.op.footprint else {
            return Err(Error::Invalid(format!("`{}` does not reach tensor memory", atom.op.name)));
        };
        let bits = atom.element.bits();
        let threads = match atom.op.threads.size().known() {
            Some(32) => layout((32, 4), (0, 32 * super::tmem::lane_stride(bits)))?,
            _ => Layout::leaf(atom.op.threads.size(), 0),
        };
        let values = algebra.recast(footprint, 1, bits)?;
        let addresses = Layout::tuple([&threads, &algebra.coalesce(&values)?])?;
        Self::at_addresses(algebra, atom, &addresses, data)
    }
}

/// The tile that `threads` cover with one block of `values` each, and its thread-value layout.
pub(crate) fn layout_tv(
    algebra: &mut Algebra,
    threads: &Layout,
    values: &Layout,
) -> Result<(IntTuple, Layout), Error> {
    let owner = algebra.raked_product(threads, values)?;
    let place = algebra.right_inverse(&owner)?;
    let tv = algebra.composition(&place, Layout::compact(&Tree::flat([threads.size(), values.size()]))?)?;
    Ok((owner.shape().product_each(), tv))
}
