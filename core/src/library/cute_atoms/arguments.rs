//! Reading arguments, and running the algebra on behalf of a call.

use super::symbol;
use crate::eval::{Call, Machine, Outcome, Unknown, Value};
use crate::hardware::{Major, Partition, literal};
use crate::layout::{Algebra, Dialect, Error, IntTuple, Layout, Tile, Tiler, Tree};
use crate::library::cute;
use crate::num::{Int, IntType};
use crate::view::{ElementType, Tensor};

/// Typed arguments, by position or by keyword.
pub(super) trait Reading {
    fn layout(&self, position: usize, keyword: &str) -> Result<Layout, Unknown>;
    fn tensor(&self, position: usize, keyword: &str) -> Result<Tensor, Unknown>;
    fn element(&self, position: usize, keyword: &str) -> Result<ElementType, Unknown>;
    fn major(&self, position: usize, keyword: &str) -> Result<Major, Unknown>;
    fn count(&self, position: usize, keyword: &str) -> Result<i128, Unknown>;
    fn shape(&mut self, position: usize, keyword: &str) -> Result<IntTuple, Unknown>;
    fn shape_or(&mut self, position: usize, keyword: &str, default: IntTuple) -> Result<IntTuple, Unknown>;
    /// An MNK tile, which may have `None` for a mode that is not used.
    fn tile_mnk(&mut self, position: usize) -> Result<IntTuple, Unknown>;
    fn tiler(&mut self, position: usize, keyword: &str) -> Result<Tiler, Unknown>;
    /// A thread index. One that is not known still gives the same layouts.
    fn thread(&self, position: usize) -> Result<Int, Unknown>;
    /// A layout or a tensor, with its layout changed.
    fn relaid(
        &mut self,
        position: usize,
        keyword: &str,
        change: impl FnOnce(&mut Algebra, &Layout) -> Result<Layout, Error>,
    ) -> Outcome;
}

impl Reading for Call<'_, '_> {
    fn layout(&self, position: usize, keyword: &str) -> Result<Layout, Unknown> {
        cute::layout(&self.required(position, keyword)?).cloned()
    }

    fn tensor(&self, position: usize, keyword: &str) -> Result<Tensor, Unknown> {
        Ok(Tensor::clone(self.required(position, keyword)?.as_tensor()?))
    }

    fn element(&self, position: usize, keyword: &str) -> Result<ElementType, Unknown> {
        element(&self.required(position, keyword)?)
    }

    fn major(&self, position: usize, keyword: &str) -> Result<Major, Unknown> {
        symbol::major(&self.required(position, keyword)?)
    }

    fn count(&self, position: usize, keyword: &str) -> Result<i128, Unknown> {
        count(&self.required(position, keyword)?)
    }

    fn shape(&mut self, position: usize, keyword: &str) -> Result<IntTuple, Unknown> {
        let value = self.required(position, keyword)?;
        cute::int_tuple(self.machine, &value)
    }

    fn shape_or(&mut self, position: usize, keyword: &str, default: IntTuple) -> Result<IntTuple, Unknown> {
        self.optional(position, keyword).map_or(Ok(default), |value| cute::int_tuple(self.machine, &value))
    }

    fn tile_mnk(&mut self, position: usize) -> Result<IntTuple, Unknown> {
        let given = self.required(position, "mma_tiler_mnk")?;
        let modes = self.machine.items(&given)?.into_iter();
        let filled =
            Value::tuple(modes.map(|mode| if let Value::None = mode { Value::int(1) } else { mode }));
        cute::int_tuple(self.machine, &filled)
    }

    fn tiler(&mut self, position: usize, keyword: &str) -> Result<Tiler, Unknown> {
        let value = self.required(position, keyword)?;
        cute::tiler(self.machine, &value)
    }

    fn thread(&self, position: usize) -> Result<Int, Unknown> {
        match self.required(position, "thr_idx")? {
            Value::Unknown(_) if self.machine.dialect() != Dialect::Exact => {
                Ok(Int::opaque("thread index", IntType::I32))
            }
            given => given.as_int().cloned(),
        }
    }

    fn relaid(
        &mut self,
        position: usize,
        keyword: &str,
        change: impl FnOnce(&mut Algebra, &Layout) -> Result<Layout, Error>,
    ) -> Outcome {
        let value = self.required(position, keyword)?;
        let layout = cute::layout(&value)?;
        let changed = compute(self, |algebra| change(algebra, layout))?;
        Ok(cute::with_layout(&value, changed))
    }
}

pub(super) fn element(value: &Value) -> Result<ElementType, Unknown> {
    value.as_element().ok_or_else(|| value.is_not("an element type"))
}

/// A known positive integer of the size of a tile.
pub(super) fn count(value: &Value) -> Result<i128, Unknown> {
    Ok(literal::count(&Int::fixed(value.as_known()?), "this size")?)
}

pub(super) fn counts<const N: usize>(machine: &mut Machine, value: &Value) -> Result<[i128; N], Unknown> {
    let counts = machine.items(value)?.iter().map(count).collect::<Result<Vec<_>, _>>()?;
    counts.try_into().map_err(|_| Unknown::mistake(format!("expected {N} extents")))
}

/// The DSL hands a tiler's integers back as layouts.
pub(super) fn tiler_value(tiler: &Tiler, dialect: Dialect) -> Value {
    match tiler {
        Tree::Tuple(modes) => Value::tuple(modes.iter().map(|mode| tiler_value(mode, dialect))),
        Tree::Leaf(Tile::Layout(layout)) => layout.clone().into(),
        Tree::Leaf(Tile::Extent(extent)) if dialect == Dialect::Dsl => {
            Layout::leaf(extent, i32::from(extent.static_value() != Some(1))).into()
        }
        Tree::Leaf(Tile::Extent(extent)) => extent.clone().into(),
        Tree::Leaf(Tile::Keep) => Value::None,
    }
}

/// Runs operations on the user's layouts, and records their laws and mismatches for the rules.
pub(super) fn compute<T>(
    call: &mut Call,
    work: impl FnOnce(&mut Algebra) -> Result<T, Error>,
) -> Result<T, Unknown> {
    cute::algebra(call.machine, call.span, work)
}

/// Runs operations that are the toolchain's own business. Only a mismatch of shapes is recorded.
pub(super) fn quietly<T>(
    call: &mut Call,
    work: impl FnOnce(&mut Algebra) -> Result<T, Error>,
) -> Result<T, Unknown> {
    compute(call, |algebra| algebra.quietly(work))
}

/// One thread's share of `tensor`.
pub(super) fn share_of(call: &mut Call, tensor: &Tensor, partition: Partition) -> Result<Tensor, Unknown> {
    let sliced = compute(call, |algebra| algebra.slice(&partition.layout, &partition.coord))?;
    cute::moved(call.machine, tensor, sliced, call.span)
}

/// The optional argument `swizzle`.
pub(super) fn swizzle(call: &Call, position: usize) -> Result<Option<crate::layout::Swizzle>, Unknown> {
    match call.optional(position, "swizzle") {
        Some(Value::Swizzle(swizzle)) => Ok(Some(swizzle)),
        Some(other) => Err(other.is_not("a swizzle")),
        None => Ok(None),
    }
}
