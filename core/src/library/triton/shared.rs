//! Gluon's shared memory. A load or a store becomes each thread's share of a CuTe tensor, whose banks the
//! rules then judge as they do any other's.

use std::sync::Arc;

use super::computed;
use super::gluon::{encoding, fitted, laid_out, numbers};
use crate::eval::{
    Call, Fingerprint, Machine, Model, Native, Obligation, Outcome, Subscript, Unknown, Value,
};
use crate::hardware::linear::{index_of, of_bits};
use crate::hardware::{Bases, Encoding, End, Tile, Transfer, TransferKind, Transport};
use crate::layout::{Dialect, Layout, Spell, Swizzled};
use crate::library::python::method;
use crate::library::tile::{self, mismatch};
use crate::num::{Assignment, Input, InputKind, Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, ElementType, Tensor};

/// The widest access of one thread.
const MAX_VECTOR_BITS: i128 = 128;
const WORD_BITS: i128 = 32;

/// One tile, or several one after another where the shape has more axes than the layout.
#[derive(Clone, Debug)]
pub(super) struct Shared {
    buffers: Vec<i128>,
    shape: Vec<i128>,
    element: ElementType,
    tile: Tensor,
}

pub(super) const ALLOCATE: Native = Native::new("allocate_shared_memory", |call| {
    let (ty, mut buffers) = (call.required(0, "element_ty")?, numbers(call, 1, "shape")?);
    let (element, encoding) = (
        ty.as_element().ok_or_else(|| ty.is_not("an element type"))?,
        encoding(&call.required(2, "layout")?)?,
    );
    let shape = buffers.split_off(buffers.len().saturating_sub(encoding.rank().unwrap_or(usize::MAX)));
    let linear = fitted(call, &encoding, &shape)?;
    let Bases::Shared { .. } = linear.bases else {
        return Err(Unknown::mistake("shared memory needs a shared layout"));
    };
    let layout = linear.cute.ok_or_else(|| Unknown::because("no CuTe layout is the same function"))?;
    let tile = Tensor::allocate_at(element, AddressSpace::Shared, layout, call.span);
    let pointer = tile.pointer().cloned().ok_or_else(|| Unknown::because("the tile has no memory"))?;
    let tile = Tensor::new(pointer.aligned(1024), tile.layout().clone()).made_at(call.span);
    let shared = Shared { buffers, shape, element, tile };
    if let Some(values) = call.optional(3, "value") {
        shared.store(call, &values)?;
    }
    Ok(Value::model(shared))
});

const METHODS: &[Native] = &[
    Native::new("load", |call| {
        let shared = this(call)?;
        let block =
            Tile::new(shared.shape.iter().map(|&extent| extent.into()).collect(), Some(shared.element));
        let block = Tile::of(&laid_out(call, 1, block))?;
        shared.transfer(call, block.encoding.as_deref(), End::Source);
        Ok(computed(call.machine, block, call.span))
    }),
    Native::new("store", |call| this(call)?.store(call, &call.required(1, "value")?)),
    Native::new("index", |call| {
        let (mut shared, index) = (this(call)?, call.int(1, "index")?);
        if shared.buffers.is_empty() {
            return Err(Unknown::because("a row of a tile in shared memory is not modelled"));
        }
        let subscript = Subscript::from_zero(&index, shared.buffers.remove(0).into(), "axis 0");
        call.machine.must_be_within(None, vec![subscript], call.span);
        Ok(Value::model(shared))
    }),
    Native::new("permute", |call| {
        let (shared, order) = (this(call)?, numbers(call, 1, "order")?);
        if order != [1, 0] || shared.shape.len() != 2 || !shared.buffers.is_empty() {
            return Err(Unknown::because("only the transpose of a matrix in shared memory is modelled"));
        }
        let layout = shared.tile.layout();
        let turned = Layout::tuple([&layout.plain().get(&[1])?, &layout.plain().get(&[0])?])?;
        let tile = shared.tile.with_layout(layout.with_modes(turned.modes().clone())?);
        Ok(Value::model(Shared { shape: vec![shared.shape[1], shared.shape[0]], tile, ..shared }))
    }),
];

fn this(call: &Call) -> Result<Shared, Unknown> {
    call.model(0, "self", "shared memory")
}

impl Shared {
    fn store(&self, call: &mut Call, values: &Value) -> Outcome {
        let block = values.as_model::<Tile>();
        let shape: Vec<Int> = self.buffers.iter().chain(&self.shape).map(|&extent| extent.into()).collect();
        if let Some(block) = block
            && (block.shape.len() != shape.len()
                || block.shape.iter().zip(&shape).any(|(a, b)| tile::differ(call.machine, a, b)))
        {
            return Err(mismatch(call.machine, call.span, |words| {
                format!(
                    "the value has the shape {}, but the shared memory has {}",
                    words.shape(&block.shape),
                    words.shape(&shape)
                )
            }));
        }
        self.transfer(call, block.and_then(|block| block.encoding.as_deref()), End::Destination);
        Ok(Value::None)
    }

    /// Records that threads move the tile from or to registers laid out as `encoding`.
    fn transfer(&self, call: &mut Call, encoding: Option<&Encoding>, end: End) {
        let share = encoding.and_then(|encoding| self.share(encoding, call.span));
        call.machine.note_access(
            call.span,
            share.is_none().then(|| Unknown::because("it is not known how the threads move the tile")),
        );
        let Some((share, bits)) = share else { return };
        let (source, destination) =
            if end == End::Source { (Some(share), None) } else { (None, Some(share)) };
        let transport = Transport::Vector(bits as u32);
        call.oblige(Obligation::Transfer(Arc::new(Transfer {
            kind: TransferKind::Sweep,
            source,
            destination,
            transport,
            is_predicated: false,
        })));
    }

    /// One thread's elements, nearest first as the compiler orders them, and how many bits it moves at once.
    fn share(&self, encoding: &Encoding, span: Span) -> Option<(Tensor, i128)> {
        let linear = encoding
            .on(&self.shape)
            .ok()
            .filter(|linear| linear.cute.is_some() && self.buffers.is_empty())?;
        let Bases::Distributed { register, lane, warp } = &linear.bases else { return None };
        let (layout, bits) = (self.tile.layout(), i128::from(self.element.bits()));
        let plain = layout.plain().concrete(&Assignment::default())?;
        let stride = |basis: &Vec<i128>| plain.at(index_of(&self.shape, basis));
        let mut values: Vec<i128> = register.iter().map(stride).filter(|&stride| stride != 0).collect();
        values.sort_unstable();
        let swizzle = layout.swizzled().map(|outer| outer.swizzle);
        let run = (0..).zip(&values).take_while(|(at, stride)| **stride == 1 << at).count() as u32;
        let vector = (bits << swizzle.map_or(run, |swizzle| run.min(swizzle.base()))).min(MAX_VECTOR_BITS);
        // The compiler has other ways with parts of a word: `ldmatrix` transposes them, and it may undo a swizzle
        // of them in registers. It also counts the wide loads of lanes that pair up as free of conflicts.
        let splits_words = swizzle.is_some_and(|swizzle| bits << swizzle.base() < WORD_BITS);
        let pairs_up = vector > WORD_BITS && lane.iter().take(2).any(|basis| stride(basis) == 0);
        if splits_words || pairs_up || encoding.is_of_an_mma() && vector < WORD_BITS {
            return None;
        }
        let threads = of_bits(lane.iter().chain(warp).map(stride))?;
        let thread =
            Input::named("thread", IntType::I32).kind(InputKind::Thread(0)).counting_below(&threads.size());
        let start = threads
            .offset(&crate::layout::Tree::Leaf(Some(thread.originating_at(span).int())), Dialect::Exact)
            .ok()?
            .value;
        let share = match swizzle {
            Some(swizzle) => self
                .tile
                .with_layout(of_bits(values)?.with_swizzle(Swizzled::new(swizzle, start.as_leaf()?.clone()))),
            None => self.tile.moved(&start, of_bits(values)?).ok()?,
        };
        Some((share, vector))
    }
}

impl Model for Shared {
    fn kind(&self) -> &'static str {
        "a tile in shared memory"
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        match name {
            "shape" => Some(Ok(Value::tuple(
                self.buffers.iter().chain(&self.shape).map(|&extent| Value::int(extent)),
            ))),
            "dtype" => Some(Ok(self.element.into())),
            _ => method(METHODS, this, name),
        }
    }

    fn is_same(&self, other: &Value) -> bool {
        other
            .as_model::<Shared>()
            .is_some_and(|other| (&other.buffers, &other.tile) == (&self.buffers, &self.tile))
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data((&self.buffers, &self.shape));
        into.tensor(&self.tile);
    }

    fn show(&self, dialect: Dialect) -> Option<String> {
        Some(self.tile.display(dialect).to_string())
    }

    fn subject(&self) -> Option<Obligation> {
        Some(Obligation::Tensor(self.tile.clone()))
    }
}
