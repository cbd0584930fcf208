//! Moving tiles between arrays and a block: `load`, `store`, and views that fix the shape of the tiles.

use super::array::{Array, touch};
use super::elements::check_rank;
use super::shapes::loaded;
use super::tile::shape_argument;
use crate::eval::{
    AccessKind, Call, Fingerprint, Machine, Model, Native, Outcome, Purpose, Subscript, Unknown, Value,
};
use crate::hardware::{Filler, Padding, Tile};
use crate::library::python::{flag, method};
use crate::library::tile::{axis_of, constants, lanes, mismatch, one_or_many, padding, stretched};
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::widened;

pub(super) const TABLE: &[Native] = &[
    Native::new("load", |call| {
        let shape = shape_argument(call, 2, "shape").map_err(Unknown::into_layout)?;
        TiledView::of(call, shape, usize::MAX)?.load(call)
    }),
    Native::new("store", |call| match Tile::of(&call.required(2, "tile")?) {
        Ok(tile) => {
            TiledView::of(call, tile.shape, usize::MAX)?.access(call, AccessKind::Write).map(|()| Value::None)
        }
        // How many tiles there are is not known, but the index still must not wrap.
        Err(_) => {
            let array = Array::of(call.machine, &call.required(0, "array")?).ok();
            touch(call, array.as_ref(), AccessKind::Write, None);
            let indices = one_or_many(call.machine, &call.required(1, "index")?)?;
            for index in indices.iter().filter_map(|index| index.as_int().ok()) {
                call.machine.must_not_wrap(index, Purpose::Offset, call.span);
            }
            Ok(Value::None)
        }
    }),
    Native::new("num_tiles", |call| {
        let shape = shape_argument(call, 2, "shape")?;
        TiledView::of(call, shape, 3)?.count(call)
    }),
];

pub(super) const METHODS: &[Native] = &[Native::new("tiled_view", |call| {
    let shape = shape_argument(call, 1, "tile_shape")?;
    let mut view = TiledView::of(call, shape, usize::MAX)?;
    if let Some(steps) = call.optional(usize::MAX, "traversal_steps") {
        view.steps = constants(call.machine, &steps)?;
        if let Some(array) = &view.array {
            check_rank(call.machine, array, view.steps.len(), "`traversal_steps`", call.span)?;
        }
    }
    Ok(Value::model(view))
})];

const OF_A_VIEW: &[Native] = &[
    Native::new("load", |call| view(call)?.load(call)),
    Native::new("num_tiles", |call| view(call)?.count(call)),
    Native::new("store", |call| store(call, AccessKind::Write)),
];

/// The index counts the view's tiles, and what is stored is broadcast to one of them.
fn store(call: &mut Call, kind: AccessKind) -> Outcome {
    let view = view(call)?;
    if let Some(Ok(tile)) = call.given(2, "tile").or(call.given(2, "update")).as_ref().map(Tile::of) {
        stretched(call.machine, &tile, &view.shape, "tile", call.span)?;
    }
    view.access(call, kind).map(|()| Value::None)
}

fn view(call: &Call) -> Result<TiledView, Unknown> {
    call.model(0, "self", "a tiled view")
}

/// An array as a grid of tiles. With the shape `()`, each element is a tile.
#[derive(Clone, Debug)]
struct TiledView {
    array: Option<Array>,
    shape: Vec<Int>,
    /// How far apart the tiles start.
    steps: Vec<Int>,
    order: Order,
    /// What a load puts past the array's end, if that is known.
    filler: Option<Filler>,
}

/// Which axis of the array each axis of a tile runs along.
#[derive(Clone, Debug, Hash)]
enum Order {
    Forward,
    Backward,
    Listed(Vec<usize>),
    NotKnown,
}

impl TiledView {
    /// The array is the first argument.
    fn of(call: &mut Call, shape: Vec<Int>, order_at: usize) -> Result<TiledView, Unknown> {
        let array = Array::of(call.machine, &call.required(0, "array")?).ok();
        if let Some(array) = array.as_ref().filter(|_| !shape.is_empty()) {
            check_rank(call.machine, array, shape.len(), "the tile", call.span)?;
        }
        let order = match call.optional(order_at, "order") {
            Some(Value::Text(order)) if &*order == "F" => Order::Backward,
            None | Some(Value::Text(_)) => Order::Forward,
            Some(order) => match constants(call.machine, &order) {
                Ok(axes) => {
                    array.iter().try_for_each(|array| {
                        check_rank(call.machine, array, axes.len(), "`order`", call.span)
                    })?;
                    let listed = axes.iter().map(|axis| axis_of(call.machine, axis, axes.len(), call.span));
                    Order::Listed(listed.collect::<Result<_, _>>()?)
                }
                Err(_) => Order::NotKnown,
            },
        };
        let filler = match call.optional(usize::MAX, "padding_mode") {
            None => Some(Filler::Undefined),
            Some(Value::External(path)) => match path.rsplit('.').next() {
                Some("UNDETERMINED") => Some(Filler::Undefined),
                Some("ZERO") => Some(Filler::Number(0.0)),
                Some("NEG_INF") => Some(Filler::Number(f64::NEG_INFINITY)),
                _ => None,
            },
            Some(_) => None,
        };
        Ok(TiledView { array, steps: shape.clone(), shape, order, filler })
    }

    /// The axis of the array that axis `at` of `rank` runs along, and its extent.
    fn axis(&self, at: usize, rank: usize) -> Option<(usize, Int)> {
        let axis = match &self.order {
            Order::Forward => at,
            Order::Backward => rank.checked_sub(at + 1)?,
            Order::Listed(axes) => *axes.get(at)?,
            Order::NotKnown => return None,
        };
        Some((axis, widened(&self.array.as_ref()?.axis(axis as i128).ok()?.extent)))
    }

    fn step(&self, at: usize) -> Int {
        self.steps.get(at).cloned().unwrap_or(1.into())
    }

    fn count(&self, call: &mut Call) -> Outcome {
        let (axis, unknown) =
            (call.int(1, "axis")?, || Unknown::because("the extent of an array is not known"));
        let rank =
            self.array.as_ref().and_then(Array::rank).or(Some(self.shape.len()).filter(|&rank| rank > 0));
        let at = match (rank, &self.order) {
            (Some(rank), _) => axis_of(call.machine, &axis, rank, call.span)?,
            (None, Order::Forward) => {
                axis.known().and_then(|at| usize::try_from(at).ok()).ok_or_else(unknown)?
            }
            (None, _) => return Err(unknown()),
        };
        let (_, extent) = self.axis(at, rank.unwrap_or(0)).ok_or_else(unknown)?;
        Ok(extent.ceil_div(self.step(at)).to_runtime(IntType::I32, None).into())
    }

    fn load(&self, call: &mut Call) -> Outcome {
        self.access(call, AccessKind::Read)?;
        let tile = loaded(call, self.shape.clone(), self.array.as_ref().and_then(Array::element))?;
        let indices = one_or_many(call.machine, &call.required(1, "index")?).unwrap_or_default();
        let lanes = lanes(call.machine, &self.shape);
        let along = |(at, (index, lane)): (usize, (&Value, &Int))| {
            let (_, extent) = self.axis(at, lanes.len())?;
            let outside = extent.is_at_most(widened(index.as_int().ok()?) * self.step(at) + widened(lane));
            Some(Padding { outside, extent: Some(extent), filler: self.filler?, load: call.span })
        };
        Ok(padding::padded(tile, indices.iter().zip(&lanes).enumerate().filter_map(along).collect()))
    }

    fn access(&self, call: &mut Call, kind: AccessKind) -> Result<(), Unknown> {
        let coordinates = self.coordinates(call);
        touch(call, self.array.as_ref(), kind, coordinates);
        self.check_index(call)
    }

    /// Those of a lane of the tile that `call` names, in the order of the array's axes.
    fn coordinates(&self, call: &mut Call) -> Option<Vec<(Int, Int)>> {
        let indices = one_or_many(call.machine, &call.given(1, "index")?).ok()?;
        let (lanes, mut all) = (lanes(call.machine, &self.shape), Vec::new());
        for (at, index) in indices.iter().enumerate() {
            let (axis, extent) = self.axis(at, indices.len())?;
            let lane = lanes.get(at).map_or(Int::fixed(0), widened);
            all.push((axis, (widened(index.as_int().ok()?) * self.step(at) + lane, extent)));
        }
        all.sort_by_key(|(axis, _)| *axis);
        Some(all.into_iter().map(|(_, coordinate)| coordinate).collect())
    }

    /// A tile that lies wholly outside its array is undefined. It may hang over the end while bounds are checked.
    fn check_index(&self, call: &mut Call) -> Result<(), Unknown> {
        let Ok(indices) = one_or_many(call.machine, &call.required(1, "index")?) else { return Ok(()) };
        if !self.shape.is_empty() && self.shape.len() != indices.len() {
            let message =
                format!("the tile has rank {}, but its index has rank {}", self.shape.len(), indices.len());
            return Err(mismatch(call.machine, call.span, |_| message));
        }
        self.array
            .iter()
            .try_for_each(|array| check_rank(call.machine, array, indices.len(), "the index", call.span))?;
        let (may_hang_over, mut subscripts) =
            (flag(call, usize::MAX, "check_bounds", true).unwrap_or(true), Vec::new());
        for (at, index) in indices.iter().enumerate() {
            let Value::Int(index) = index else { continue };
            call.machine.must_not_wrap(index, Purpose::Offset, call.span);
            let Some((axis, extent)) = self.axis(at, indices.len()) else { continue };
            let tiles = extent.ceil_div(self.step(at));
            subscripts.push(Subscript::from_zero(index, tiles, format!("axis {axis} of the grid of tiles")));
            if let Some(length) = self.shape.get(at).filter(|_| !may_hang_over) {
                let last = widened(index) * self.step(at) + (length - 1);
                subscripts.push(Subscript::from_zero(&last, extent, format!("axis {axis}")));
            }
        }
        call.machine.must_be_within(self.array.as_ref().and_then(Array::tensor), subscripts, call.span);
        Ok(())
    }
}

impl Model for TiledView {
    fn kind(&self) -> &'static str {
        "a tiled view"
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        match name {
            "tile_shape" => Some(Ok(Value::tuple(self.shape.iter().map(Value::int)))),
            "traversal_steps" => Some(Ok(Value::tuple(self.steps.iter().map(Value::int)))),
            "dtype" => self.array.as_ref()?.element().map(|element| Ok(element.into())),
            _ if name.starts_with("atomic_store") => {
                Some(Ok(Value::from(Native::new("store", |call| store(call, AccessKind::Atomic)))
                    .bound_to(this.clone())))
            }
            _ => method(OF_A_VIEW, this, name),
        }
    }

    fn memory(&self) -> Option<Result<(), Unknown>> {
        Some(self.array.as_ref().map(drop).ok_or_else(|| Unknown::because("an array is not known")))
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        self.array.iter().for_each(|array| array.fingerprint(into));
        into.data(&self.order);
        into.ints(&self.shape);
        into.ints(&self.steps);
    }
}
