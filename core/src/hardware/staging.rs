//! The shared-memory layouts that Hopper's and Blackwell's matrix instructions can read.
//!
//! Each is made of atoms of eight rows of 16 to 128 bytes, swizzled on byte addresses so that the
//! same 16 bytes of all eight rows lie in different banks.

use super::literal::{Nested, extent, layout};
use super::{Operand, TiledMma};
use crate::layout::{Algebra, Dialect, Error, IntTuple, Layout, Swizzle, Swizzled, Tree};

/// Which mode of a matrix is contiguous.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Major {
    /// The second: K of an input, N of the output.
    K,
    /// The first.
    Mn,
}

/// One kind of shared-memory atom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SmemAtom {
    pub(crate) major: Major,
    /// 16, 32, 64 or 128.
    pub(crate) row_bytes: i128,
    /// Whether it permutes 32 bytes at a time, as Blackwell needs for transposed 32-bit elements.
    pub(crate) coarse: bool,
}

impl SmemAtom {
    /// The atom with a name such as `K_SW128` or `MN_INTER`.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let (major, rest) = name.split_once('_')?;
        let major = [("K", Major::K), ("MN", Major::Mn)].into_iter().find(|(word, _)| *word == major)?.1;
        let row_bytes = match rest {
            "INTER" => 16,
            "SW32" => 32,
            "SW64" => 64,
            "SW128" | "SW128_32B" => 128,
            _ => return None,
        };
        Some(Self { major, row_bytes, coarse: rest == "SW128_32B" })
    }

    /// The widest atom whose rows divide `contiguous` elements of `bits` bits.
    pub(crate) fn widest(major: Major, bits: u32, contiguous: i128) -> Self {
        let divides = |bytes: &i128| contiguous * i128::from(bits) % (8 * bytes) == 0;
        Self { major, row_bytes: [128, 64, 32].into_iter().find(divides).unwrap_or(16), coarse: false }
    }

    /// [`Self::widest`] for a `(rows, columns)` tile that `tcgen05` reads.
    pub(crate) fn for_tcgen05(major: Major, bits: u32, tile: &IntTuple) -> Result<Self, Error> {
        let atom = Self::widest(major, bits, extent(tile, &[usize::from(major == Major::K)])?);
        Ok(Self { coarse: major == Major::Mn && bits == 32 && atom.row_bytes == 128, ..atom })
    }

    pub(crate) fn layout(self, bits: u32, dialect: Dialect) -> Result<Layout, Error> {
        let width = 8 * self.row_bytes / i128::from(bits);
        let rows = if self.coarse && dialect != Dialect::Dsl { 4 } else { 8 };
        let plain = match self.major {
            Major::K => layout((rows, width), (width, 1))?,
            Major::Mn => layout((width, rows), (1, width))?,
        };
        let swizzle = match self.coarse {
            true => Swizzle::new(2, 5, 2)?,
            false => Swizzle::new((self.row_bytes / 16).ilog2().into(), 4, 3)?,
        };
        Ok(plain.with_swizzle(match dialect {
            Dialect::Dsl => Swizzled::new(swizzle, 0),
            _ => Swizzled::for_pointer(swizzle, bits),
        }))
    }

    /// The order in which atoms fill `(rows, columns, stages)`: across the contiguous mode first.
    pub(crate) fn order(self) -> IntTuple {
        if self.major == Major::K { (0, 1, 2).tree() } else { (1, 0, 2).tree() }
    }

    /// The DSL's layout of `stages` tiles of this shape.
    pub(crate) fn staged(
        self,
        algebra: &mut Algebra,
        bits: u32,
        tile: &IntTuple,
        stages: &IntTuple,
    ) -> Result<Layout, Error> {
        algebra.tile_to_shape(&self.layout(bits, Dialect::Dsl)?, &tile.append(stages, 1), Some(&self.order()))
    }
}

/// Fills a partitioned shape, `((rows, columns), tiles down, tiles across, ...)`, with `atom`.
pub(crate) fn tile_to_mma_shape(
    algebra: &mut Algebra,
    atom: &Layout,
    shape: &IntTuple,
    order: Option<&IntTuple>,
) -> Result<Layout, Error> {
    let instruction = shape.get(&[0])?;
    let matrix = Tree::tuple([instruction.clone(), shape.take(1, 3)?]).zip()?;
    let whole = Tree::tuple(matrix.items().iter().chain(shape.items().iter().skip(3)).cloned());
    let filled = algebra.tile_to_shape(atom, &whole, order)?;
    let split = algebra.tiled_divide(&filled, &instruction.product_each())?;
    if algebra.dialect() == Dialect::Dsl { algebra.coalesce_by(&split, shape) } else { Ok(split) }
}

/// The DSL's layout for `stages` of one block's share of an operand of `tcgen05`.
pub(crate) fn tcgen05_operand(
    algebra: &mut Algebra,
    mma: &TiledMma,
    (operand, major, bits): (Operand, Major, u32),
    tile_mnk: &IntTuple,
    stages: &IntTuple,
) -> Result<Layout, Error> {
    let share = mma.partition_shape(algebra, &tile_mnk.select(&operand.modes())?, operand)?;
    let along = |mode: usize| Ok::<_, Error>(extent(&share, &[0, mode])? * extent(&share, &[mode + 1])?);
    let atom = SmemAtom::for_tcgen05(major, bits, &(along(0)?, along(1)?).tree())?;
    tile_to_mma_shape(
        algebra,
        &atom.layout(bits, Dialect::Dsl)?,
        &share.append(stages, 1),
        Some(&atom.order()),
    )
}

/// The layout of a tensor of descriptors, one for each instruction's worth of `share`, in units of 16 bytes.
pub(crate) fn descriptors(algebra: &mut Algebra, share: &Layout, bits: u32) -> Result<Layout, Error> {
    let wide = algebra.recast(&share.plain(), bits, 128)?;
    wide.with_modes(wide.modes().replace(0, Layout::unit().modes())?)
}

/// Scale factors come in blocks of 128 rows by 4 factors; each serves `run` consecutive elements of K.
pub(crate) fn scale_factor_block(run: i128) -> Result<Layout, Error> {
    layout(((32, 4), (run, 4)), ((16, 4), (0, 1)))
}

/// The DSL's shared-memory layout for `stages` of the scale factors of A or B.
pub(crate) fn scale_factors(
    algebra: &mut Algebra,
    mma: &TiledMma,
    (operand, run): (Operand, i128),
    tile_mnk: &IntTuple,
    stages: &IntTuple,
) -> Result<Layout, Error> {
    let mode = operand.modes()[0];
    let (rows, depth) = (extent(tile_mnk, &[mode])?, extent(tile_mnk, &[2])?);
    let held = match operand {
        Operand::A => rows / extent(&mma.atom.threads.shape(), &[])?,
        _ => (rows + 127) / 128 * 128,
    };
    let tile = (held, depth).tree();
    let filled = algebra.tile_to_shape(&scale_factor_block(run)?, &tile, Some(&(2, 1).tree()))?;
    let instructions = ((rows / mma.atom.shape[mode]).max(1), (depth / mma.atom.shape[2]).max(1));
    let split = algebra.tiled_divide(&filled, &tile.shape_div(&instructions.tree())?)?;
    let stage = algebra.logical_divide(&split, &((128, run),).tree())?;
    let next = Layout::new(stages, &Tree::Leaf(stage.filter_zeros().cosize()))?;
    stage.with_modes(stage.modes().append(next.modes(), 1))
}

/// SM120's layout for `stages` of the scale factors of a `[rows, depth]` tile, for an instruction of depth `k`.
pub(crate) fn warp_scale_factors(
    [rows, depth]: [i128; 2],
    run: i128,
    k: i128,
    stages: i128,
) -> Result<Layout, Error> {
    let (per_instruction, blocks, steps) = (k / run, (rows / 128).max(1), depth / run / 4);
    if !matches!(per_instruction, 1 | 2 | 4) || steps == 0 || rows % 32 != 0 {
        return Err(Error::Invalid("the tile does not hold whole blocks of scale factors".into()));
    }
    let down = layout(((32, (rows / 32).min(4)), blocks), ((16, 4), 512))?;
    let along = layout(
        ((run, per_instruction), 4 / per_instruction, steps),
        ((0, 1), per_instruction, 512 * blocks),
    )?;
    Layout::tuple([&down, &along, &Layout::leaf(stages, 512 * blocks * steps)])
}
