//! Divides and products. Each is a complement, a composition and some regrouping of modes.

use super::algebra::Outcome;
use super::coalesce::Knowledge;
use super::complement::{Purpose, overlap};
use super::compose::compose;
use super::error::modes;
use super::{Algebra, Cause, Dialect, Error, IntTuple, Layout, Mode, Refusal, Refutation, Scope, Subject};
use super::{Tiler, Tree, Verdict};
use crate::num::{Assignment, Int};

/// How the `(tile, rest)` pairs of a divide or a product are arranged.
#[derive(Clone, Copy)]
enum Grouping {
    /// `((tile, ...), (rest, ...))`
    Zipped,
    /// `((tile, ...), rest, ...)`
    Tiled,
    /// `(tile, ..., rest, ...)`
    Flat,
}

type Logical = fn(&mut Algebra, &Layout, Tiler) -> Result<Layout, Error>;

macro_rules! regrouped {
    ($($(#[$doc:meta])* $name:ident = $logical:ident, $grouping:ident;)*) => {
        impl Algebra {$(
            $(#[$doc])*
            pub fn $name(&mut self, layout: &Layout, tiler: impl Into<Tiler>) -> Result<Layout, Error> {
                self.named(stringify!($name), |algebra| {
                    algebra.regroup(layout, tiler.into(), Self::$logical, Grouping::$grouping)
                })
            }
        )*}
    };
}

regrouped! {
    /// [`Self::logical_divide`], as `((tile, ...), (rest, ...))`.
    zipped_divide = logical_divide, Zipped;
    /// [`Self::logical_divide`], as `((tile, ...), rest, ...)`.
    tiled_divide = logical_divide, Tiled;
    /// [`Self::logical_divide`], as `(tile, ..., rest, ...)`.
    flat_divide = logical_divide, Flat;
    /// [`Self::logical_product`], as `((block, ...), (repeat, ...))`.
    zipped_product = logical_product, Zipped;
    /// [`Self::logical_product`], as `((block, ...), repeat, ...)`.
    tiled_product = logical_product, Tiled;
    /// [`Self::logical_product`], as `(block, ..., repeat, ...)`.
    flat_product = logical_product, Flat;
}

impl Algebra {
    /// Splits `layout`, or each mode that a tuple has an entry for, into `(tile, rest)`.
    ///
    /// ```
    /// use stridewise_core::layout::{Algebra, IntTuple, Layout};
    ///
    /// let matrix: Layout = "(8,6):(6,1)".parse()?;
    /// let tile = IntTuple::flat([4.into(), 2.into()]);
    /// let mut cute = Algebra::default();
    /// assert_eq!(cute.logical_divide(&matrix, &tile)?.to_string(), "((4,2),(2,3)):((6,24),(1,2))");
    /// assert_eq!(cute.zipped_divide(&matrix, &tile)?.to_string(), "((4,2),(2,3)):((6,1),(24,2))");
    /// # Ok::<(), stridewise_core::layout::Error>(())
    /// ```
    pub fn logical_divide(&mut self, layout: &Layout, tiler: impl Into<Tiler>) -> Result<Layout, Error> {
        self.named("logical_divide", |algebra| {
            algebra.by_tile(layout, &tiler.into(), &|algebra, layout, tile| {
                let tile = tile.layout()?;
                let whole =
                    if tile.has_coordinate_strides() { layout.clone() } else { algebra.coalesce(layout)? };
                let rest = algebra.complement_for(Purpose::Divide, &tile, &whole.shape())?;
                algebra.compose(layout, &Layout::tuple([&tile, &rest])?)
            })
        })
    }

    /// Repeats `block`, or each mode that a tuple has an entry for, as `(block, repeat)`.
    pub fn logical_product(&mut self, block: &Layout, tiler: impl Into<Tiler>) -> Result<Layout, Error> {
        self.named("logical_product", |algebra| {
            algebra.by_tile(block, &tiler.into(), &|algebra, block, tile| {
                let tile = tile.layout()?;
                let cotarget = Tree::Leaf(block.size() * tile.cosize());
                if algebra.refuses_runtime_block(block) {
                    let mut cpp = Algebra::new(Dialect::Cpp);
                    let lawful = cpp.complement_for(Purpose::Product, block, &cotarget).ok();
                    let toolchain = Err(Refusal::RuntimeInDsl("the block of a product"));
                    let verdict =
                        cpp.take_reports().pop().map_or(Verdict::Proved, |last| last.verdict.clone());
                    let subject = Subject::Complement { layout: block.clone(), cotarget: cotarget.clone() };
                    algebra.record(subject, Outcome { toolchain, lawful, verdict })?;
                }
                let mut places = algebra.complement_for(Purpose::Product, block, &cotarget)?;
                if let Some(outcome) = algebra.overlap_past_the_end(block, &places, &tile) {
                    places =
                        algebra.record(Subject::Complement { layout: block.clone(), cotarget }, outcome)?;
                }
                Layout::tuple([block, &algebra.compose(&places, &tile)?])
            })
        })
    }

    /// Repeats `block` as `tiler` says, with each block kept together: `((block, repeat), ...)`.
    ///
    /// ```
    /// use stridewise_core::layout::Algebra;
    ///
    /// let blocks = Algebra::default().blocked_product(&"(2,5):(5,1)".parse()?, &"(3,4):(1,3)".parse()?)?;
    /// assert_eq!(blocks.to_string(), "((2,3),(5,4)):((5,10),(1,30))");
    /// # Ok::<(), stridewise_core::layout::Error>(())
    /// ```
    pub fn blocked_product(&mut self, block: &Layout, tiler: &Layout) -> Result<Layout, Error> {
        self.named("blocked_product", |algebra| {
            let product = algebra.product_of_equal_ranks(block, tiler)?;
            product.with_modes(algebra.zip_pair(product.modes())?)
        })
    }

    /// Repeats `block` as `tiler` says, with the repeats dealt out between its elements:
    /// `((repeat, block), ...)`. The DSL also coalesces each mode.
    pub fn raked_product(&mut self, block: &Layout, tiler: &Layout) -> Result<Layout, Error> {
        self.named("raked_product", |algebra| {
            let product = algebra.product_of_equal_ranks(block, tiler)?;
            let raked = product.with_modes(algebra.zip_pair(&product.modes().select(&[1, 0])?)?)?;
            match algebra.dialect() {
                Dialect::Dsl => algebra.coalesce_by(&raked, &Tree::flat(vec![(); raked.rank()])),
                _ => Ok(raked),
            }
        })
    }

    /// Repeats `block` until it has the extents of `shape`. `order` says which modes' repeats are fastest;
    /// by default, the first.
    ///
    /// ```
    /// use stridewise_core::layout::{Algebra, Tree};
    ///
    /// let shape = Tree::flat([24.into(), 16.into()]);
    /// let tiled = Algebra::default().tile_to_shape(&"(8,8):(1,8)".parse()?, &shape, None)?;
    /// assert_eq!(tiled.to_string(), "((8,3),(8,2)):((1,64),(8,192))");
    /// # Ok::<(), stridewise_core::layout::Error>(())
    /// ```
    pub fn tile_to_shape(
        &mut self,
        block: &Layout,
        shape: &IntTuple,
        order: Option<&IntTuple>,
    ) -> Result<Layout, Error> {
        if block.rank() > shape.rank() {
            let (ours, theirs) = (modes(block.rank()), modes(shape.rank()));
            return Err(Error::Mismatch(format!("the block has {ours} but the target shape has {theirs}")));
        }
        let padded = block.padded_to(shape.rank())?;
        let (have, want) = (padded.shape().product_each(), shape.product_each());
        let repeats = want.ceil_div(&have)?;
        let tiler =
            order.map_or_else(|| Layout::compact(&repeats), |order| Layout::ordered(&repeats, order))?;
        self.named("tile_to_shape", |algebra| {
            let result = algebra.blocked_product(&padded, &tiler)?;
            let sizes = have.leaves().zip(want.leaves());
            let mut sizes = sizes.filter_map(|(have, want)| have.static_value().zip(want.static_value()));
            // C++ checks a static target. Otherwise the result is rounded up, which may be what was wanted.
            let is_checked = algebra.dialect() != Dialect::Dsl && shape.leaves().all(Int::is_static);
            let outcome = match sizes.find(|&(have, want)| have != 0 && want % have != 0) {
                Some((have, want)) => {
                    let scope = if is_checked { Scope::Certain } else { Scope::Likely };
                    let verdict =
                        Verdict::Refuted(Refutation::new(Cause::Indivisible(have, want), None, scope));
                    let toolchain =
                        if is_checked { Err(Refusal::Indivisible(have, want)) } else { Ok(result) };
                    Outcome { toolchain, lawful: None, verdict }
                }
                None if is_checked && !block.size().is_static() => {
                    Outcome::judged(result, Verdict::Proved).refused(Refusal::Runtime("the block's shape"))
                }
                None => return Ok(result),
            };
            algebra.record(Subject::TileToShape { block: block.clone(), shape: shape.clone() }, outcome)
        })
    }

    /// A compact layout for registers that hold the same elements: the first mode is fastest, and the
    /// others keep the order of their strides. This is CuTe's `make_fragment_like`.
    pub fn fragment_like(&mut self, layout: &Layout) -> Result<Layout, Error> {
        if layout.rank() < 2 || !layout.size().is_static() {
            return Layout::compact(&layout.shape());
        }
        let (first, rest) = (layout.get(&[0])?, Layout::part(&layout.modes().take(1, layout.rank())?));
        let first = Layout::new(&first.shape(), &Layout::compact(&first.filter_zeros().shape())?.stride())?;
        let rest = match rest.has_coordinate_strides() {
            true => Layout::compact(&rest.shape())?,
            false => Layout::ordered(&rest.shape(), &rest.modes().map(|mode| mode.stride.scale.clone()))?,
        };
        self.named("make_fragment_like", |algebra| algebra.tiled_product(&first, rest))
    }

    /// Zips a block with its repeats. The toolchains fail where a lone mode has come out as a tuple on one
    /// side only, though the two still pair up.
    fn zip_pair(&self, pair: &Tree<Mode>) -> Result<Tree<Mode>, Error> {
        match pair.zip() {
            Err(_) if self.dialect() == Dialect::Exact => Ok(Tree::tuple([pair.clone()])),
            zipped => zipped,
        }
    }

    /// A padded block's complement can have fewer `places` than `tile` asks for. Its last mode then runs on
    /// into the block itself.
    fn overlap_past_the_end(&self, block: &Layout, places: &Layout, tile: &Layout) -> Option<Outcome> {
        (tile.cosize().known()? > places.size().known()?).then_some(())?;
        let collision = |layout: &Layout| overlap(layout.concrete(&Assignment::default())?.modes());
        let repeats = compose(places, tile, Knowledge::Static(self.dialect()), &mut |_, _| {}).ok()?.ok()?;
        let cause = collision(&Layout::tuple([block, &repeats]).ok()?)?;
        (collision(tile).is_none() && collision(block).is_none()).then_some(())?;
        let roomy = Tree::Leaf(block.cosize() * tile.cosize() * 2);
        Some(Outcome {
            toolchain: Ok(places.clone()),
            lawful: self.quietly(|algebra| algebra.complement_for(Purpose::Product, block, &roomy)).ok(),
            verdict: Verdict::Refuted(Refutation::new(cause, None, Scope::Certain)),
        })
    }

    fn refuses_runtime_block(&self, block: &Layout) -> bool {
        self.dialect() == Dialect::Dsl && !block.is_static() && !self.is_within("tile_to_shape")
    }

    fn product_of_equal_ranks(&mut self, block: &Layout, tiler: &Layout) -> Result<Layout, Error> {
        let rank = block.rank().max(tiler.rank());
        self.logical_product(&block.padded_to(rank)?, tiler.padded_to(rank)?)
    }

    fn regroup(
        &mut self,
        layout: &Layout,
        tiler: Tiler,
        logical: Logical,
        grouping: Grouping,
    ) -> Result<Layout, Error> {
        let pairs = logical(self, layout, tiler.clone())?;
        let (tile, rest) = unzip(pairs.modes(), &tiler)?;
        let parts = match grouping {
            Grouping::Zipped => [vec![tile], vec![rest]],
            Grouping::Tiled => [vec![tile], self.spread(&rest).to_vec()],
            Grouping::Flat => [self.spread(&tile).to_vec(), self.spread(&rest).to_vec()],
        };
        pairs.with_modes(Tree::tuple(parts.into_iter().flatten()))
    }

    /// The modes that `group` turns into when its brackets are removed. C++ leaves a tuple of one as it is.
    pub(super) fn spread<'a, T>(&self, group: &'a Tree<T>) -> &'a [Tree<T>] {
        if group.rank() == 1 && self.dialect() != Dialect::Dsl {
            std::slice::from_ref(group)
        } else {
            group.items()
        }
    }
}

/// The first halves and the second halves of the pairs that `tiler` made. Modes past it join the second.
fn unzip(pairs: &Tree<Mode>, tiler: &Tiler) -> Result<(Tree<Mode>, Tree<Mode>), Error> {
    let Tree::Tuple(tiles) = tiler else {
        let [tile, rest] = pairs.items() else {
            return Err(Error::Mismatch(format!(
                "the mode `{}` is left alone by the tiler, so it has no (tile, rest) pair to zip",
                Layout::part(pairs)
            )));
        };
        return Ok((tile.clone(), rest.clone()));
    };
    let halves = pairs.items().iter().zip(tiles.iter()).map(|(pair, tile)| unzip(pair, tile));
    let (tiles, rests): (Vec<_>, Vec<_>) = halves.collect::<Result<_, _>>()?;
    let untouched = pairs.items().iter().skip(tiles.len()).cloned();
    Ok((Tree::tuple(tiles), Tree::tuple(rests.into_iter().chain(untouched))))
}
