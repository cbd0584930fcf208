//! A matrix instruction repeated over threads, and then over values, until it covers a tile.

use std::sync::Arc;

use super::literal::{Nested, compact, count};
use super::partition::{ALL, KEEP, all, first_of_two};
use super::{MmaAtom, Operand, Partition, ThreadValueMap};
use crate::layout::{Algebra, Dialect, Error, IntTuple, Layout, Tile, Tiler, Tree};
use crate::num::Int;

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct TiledMma {
    pub(crate) atom: Arc<MmaAtom>,
    /// From `(thread in the atom, atom in M, atom in N, atom in K)` to a thread index.
    pub(crate) threads: Layout,
    /// For M, N and K: the extent of the tile, or the order in which atoms take its coordinates.
    pub(crate) permutation: [Tile; 3],
    /// The number of atoms in M, N and K.
    atoms: [i128; 3],
}

impl TiledMma {
    pub(crate) fn new(
        algebra: &mut Algebra,
        atom: Arc<MmaAtom>,
        atoms: &Layout,
        permutation: &Tiler,
    ) -> Result<Self, Error> {
        if atoms.rank() > 3 || permutation.rank() > 3 {
            return Err(Error::Mismatch("a tiled MMA has three modes, M, N and K".into()));
        }
        let threads = algebra.tiled_product(&atom.threads, atoms.padded_to(3)?)?;
        let along = |mode: usize| count(&threads.get(&[mode + 1])?.size(), "the number of atoms");
        let order = |mode: usize| match permutation.items().get(mode) {
            None => Ok(Tile::Keep),
            Some(Tree::Leaf(tile)) => Ok(tile.clone()),
            Some(Tree::Tuple(_)) => Err(Error::Invalid("a nested permutation is not understood".into())),
        };
        let (atoms, permutation) = ([along(0)?, along(1)?, along(2)?], [order(0)?, order(1)?, order(2)?]);
        Ok(Self { atom, threads, permutation, atoms })
    }

    /// An atom alone.
    pub(crate) fn single(atom: MmaAtom, dialect: Dialect) -> Result<Self, Error> {
        Self::new(&mut Algebra::new(dialect), Arc::new(atom), &Layout::unit(), &KEEP)
    }

    /// The extent of the tile in M, N or K.
    pub(crate) fn tile_size(&self, mode: usize) -> Int {
        match &self.permutation[mode] {
            Tile::Layout(order) => order.size(),
            Tile::Extent(extent) => extent.clone(),
            Tile::Keep => Int::fixed(self.atom.shape[mode] * self.atoms[mode]),
        }
    }

    pub(crate) fn operand_tile(&self, operand: Operand) -> IntTuple {
        Tree::flat(operand.modes().map(|mode| self.tile_size(mode)))
    }

    /// A tensor's layout as `((thread in the atom, (atom row, atom column)), (values, (tiles...)))`.
    pub(crate) fn by_thread(
        &self,
        algebra: &mut Algebra,
        tensor: &Layout,
        operand: Operand,
    ) -> Result<Layout, Error> {
        if tensor.rank() < 2 {
            return Err(Error::Mismatch(format!(
                "operand {operand:?} is a matrix, but the tensor has rank 1"
            )));
        }
        let modes = operand.modes();
        let order = Tree::flat(modes.map(|mode| match &self.permutation[mode] {
            Tile::Keep => Tile::Extent(self.tile_size(mode)),
            given => given.clone(),
        }));
        let runs =
            |extents: [i128; 3]| Tree::try_tuple(modes.map(|mode| compact(extents[mode]).map(Tiler::from)));
        let permuted = algebra.logical_divide(tensor, order)?;
        let by_atom = algebra.zipped_divide(&permuted, runs(self.atom.shape)?)?;
        let owned = algebra.composition(&by_atom, first_of_two(self.atom.layout(operand)))?;
        algebra.zipped_divide(&owned, Tree::tuple([KEEP, runs(self.atoms)?]))
    }

    pub(crate) fn partition(
        &self,
        algebra: &mut Algebra,
        tensor: &Layout,
        operand: Operand,
        thread: &Int,
    ) -> Result<Partition, Error> {
        let layout = self.by_thread(algebra, tensor, operand)?;
        let (digits, shape) = (self.threads.coordinate_of(thread)?, self.threads.shape());
        let indices = digits.items().iter().zip(shape.items()).map(|(digits, shape)| digits.crd2idx(shape));
        let place = Tree::try_tuple(indices.map(|index| index.map(|index| Tree::Leaf(Some(index)))))?;
        let atom = place.select(&operand.modes().map(|mode| mode + 1))?;
        let owner = Tree::tuple([place.get(&[0])?.clone(), atom]);
        let coord = Tree::tuple([owner, Tree::tuple([ALL, all(layout.get(&[1, 1])?.rank())])]);
        Ok(Partition { layout, coord })
    }

    /// The shape of any thread's share of a tensor of this shape.
    pub(crate) fn partition_shape(
        &self,
        algebra: &mut Algebra,
        shape: &IntTuple,
        operand: Operand,
    ) -> Result<IntTuple, Error> {
        if algebra.dialect() == Dialect::Dsl && shape.rank() >= 2 {
            return self.count_instructions(shape, operand);
        }
        let share = self.partition(algebra, &Layout::compact(shape)?, operand, &Int::fixed(0))?;
        share.layout.shape().slice(&share.coord)
    }

    /// The DSL only counts the instructions along each mode, so the permutation plays no part.
    fn count_instructions(&self, shape: &IntTuple, operand: Operand) -> Result<IntTuple, Error> {
        let mut modes = vec![self.atom.layout(operand).get(&[1])?.shape()];
        for (extent, mode) in shape.items().iter().zip(operand.modes()) {
            let (extent, step) = (extent.product(), self.atom.shape[mode] * self.atoms[mode]);
            modes.push(Tree::Leaf(extent.clone()).shape_div(&step.tree()).map_err(|_| {
                let name = ['M', 'N', 'K'][mode];
                Error::Mismatch(format!(
                    "the MMA's threads cover {step} of {name} at a time, which does not divide {extent}"
                ))
            })?);
        }
        Ok(Tree::tuple(modes.into_iter().chain(shape.items().iter().skip(2).cloned())))
    }

    /// From `(thread index, value)` to a column-major index in one operand's tile.
    pub(crate) fn tv(&self, algebra: &mut Algebra, operand: Operand) -> Result<Layout, Error> {
        // The DSL stops at the first thread index that no atom has.
        let place = match algebra.dialect() {
            Dialect::Dsl => algebra.right_inverse(&self.threads)?,
            _ => self.place_of_thread(algebra)?,
        };
        self.tv_at(algebra, operand, place)
    }

    /// From every thread index, across any gaps between atoms, to its place in `threads`.
    fn place_of_thread(&self, algebra: &mut Algebra) -> Result<Layout, Error> {
        let gaps = algebra.complement(&self.threads, None)?;
        let place = algebra.right_inverse(&Layout::tuple([&self.threads, &gaps])?)?;
        let wrapping = Layout::tuple([&Layout::leaf(self.threads.size(), 1), &Layout::unit()])?;
        algebra.composition(&wrapping, place)
    }

    fn tv_at(&self, algebra: &mut Algebra, operand: Operand, place: Layout) -> Result<Layout, Error> {
        let mut owned = self.by_thread(algebra, &Layout::compact(&self.operand_tile(operand))?, operand)?;
        if operand != Operand::C {
            // Atoms that differ only in N hold the same A, and those that differ only in M the same B.
            let steps = if operand == Operand::A { (1, 0) } else { (0, 1) };
            let shared = Layout::new(&(self.atoms[0], self.atoms[1]).tree(), &steps.tree())?;
            owned = algebra.composition(&owned, first_of_two(Tree::tuple([KEEP, first_of_two(shared)])))?;
        }
        algebra.composition(&owned, first_of_two(place))
    }

    pub(crate) fn map(&self, algebra: &mut Algebra, operand: Operand) -> Option<ThreadValueMap> {
        let [rows, columns] = operand.modes().map(|mode| self.tile_size(mode).known());
        let place = self.place_of_thread(algebra).ok()?;
        Some(ThreadValueMap {
            rows: rows?,
            columns: columns?,
            layout: self.tv_at(algebra, operand, place).ok()?,
        })
    }
}
