//! Broadcasting, and the operations that rearrange a tile. Each reports the shapes that its compiler refuses.

use super::{Words, constant, mapped, mismatch, refusal};
use crate::eval::{Machine, Unknown, Value};
use crate::hardware::Tile;
use crate::num::{Int, IntType};
use crate::source::Span;

/// Whether two extents are certainly not equal. Where the code does not show that, it is taken to compile.
pub(in crate::library) fn differ(machine: &Machine, a: &Int, b: &Int) -> bool {
    a != b && !machine.may_hold(&a.is_equal_to(b))
}

/// Every extent is a power of two.
pub(in crate::library) fn checked_shape(
    machine: &mut Machine,
    shape: Vec<Int>,
    span: Span,
) -> Result<Vec<Int>, Unknown> {
    let is_wrong = |extent: &&Int| match extent.known() {
        Some(extent) => extent < 1 || extent.count_ones() != 1,
        None => differ(machine, extent, &extent.next_power_of_two()),
    };
    let Some(extent) = shape.iter().find(is_wrong) else { return Ok(shape) };
    let message = |words: &Words| {
        let extent = extent.formula();
        format!(
            "the {} would have the shape {}, but {extent} is not a power of two",
            words.noun,
            words.shape(&shape)
        )
    };
    Err(match machine.compiler() {
        Some(_) => refusal(machine, span, message(&Words::of(machine))),
        None => mismatch(machine, span, message),
    })
}

/// The shape that both stretch to, by NumPy's rule.
pub(in crate::library) fn common_shape(machine: &Machine, a: &[Int], b: &[Int]) -> Option<Vec<Int>> {
    let one = Int::fixed(1);
    let pairs = (0..a.len().max(b.len()))
        .rev()
        .map(|later| [a, b].map(|shape| shape.iter().rev().nth(later).unwrap_or(&one)));
    let common = |[a, b]: [&Int; 2]| {
        if a == b || *b == one {
            Some(a.clone())
        } else if *a == one {
            Some(b.clone())
        } else if !differ(machine, a, b) {
            Some(if b.known().is_some() { b } else { a }.clone())
        } else if !differ(machine, b, &one) {
            Some(a.clone())
        } else {
            (!differ(machine, a, &one)).then(|| b.clone())
        }
    };
    pairs.map(common).collect()
}

/// `tile` under a shape that [`common_shape`] has given.
fn spread(machine: &mut Machine, tile: &Tile, shape: &[Int]) -> Tile {
    let added = shape.len() - tile.shape.len();
    let has_same_lanes =
        tile.shape.iter().zip(&shape[added..]).all(|(own, new)| own == new || own.known() == Some(1));
    if has_same_lanes {
        return Tile { shape: shape.to_vec(), ..tile.clone() };
    }
    // An extent that the code does not show has turned out to be another one, or 1.
    let is_one: Vec<bool> =
        tile.shape.iter().zip(&shape[added..]).map(|(own, new)| differ(machine, own, new)).collect();
    mapped(machine, tile, shape.to_vec(), |lanes| {
        let source =
            |(lane, is_one): (&Int, bool)| if is_one { Int::runtime(0, IntType::I32) } else { lane.clone() };
        lanes[added..].iter().zip(is_one).map(source).collect()
    })
}

/// Stretches the tiles to one shape.
pub(in crate::library) fn broadcast(
    machine: &mut Machine,
    tiles: &mut [Tile],
    span: Span,
) -> Result<(), Unknown> {
    let mut shape = Vec::new();
    for tile in tiles.iter() {
        let Some(common) = common_shape(machine, &shape, &tile.shape) else {
            return Err(mismatch(machine, span, |words| {
                let (noun, a, b) = (words.noun, words.shape(&shape), words.shape(&tile.shape));
                format!("{noun}s of the shapes {a} and {b} cannot be broadcast together")
            }));
        };
        shape = common;
    }
    for tile in tiles.iter_mut().filter(|tile| tile.shape != shape) {
        *tile = spread(machine, tile, &shape);
    }
    Ok(())
}

/// Stretches `tile` to a shape that cannot yield. `what` is its role, such as "mask".
pub(in crate::library) fn stretched(
    machine: &mut Machine,
    tile: &Tile,
    shape: &[Int],
    what: &str,
    span: Span,
) -> Result<Tile, Unknown> {
    let one = Int::fixed(1);
    let fits = |(own, wanted): (&Int, &Int)| {
        *own == one || !differ(machine, own, wanted) || !differ(machine, own, &one)
    };
    if tile.shape.len() <= shape.len() && tile.shape.iter().rev().zip(shape.iter().rev()).all(fits) {
        return Ok(spread(machine, tile, shape));
    }
    Err(mismatch(machine, span, |words| {
        format!(
            "a {what} of the shape {} cannot be broadcast to {}",
            words.shape(&tile.shape),
            words.shape(shape)
        )
    }))
}

/// `axis` counted from 0.
pub(in crate::library) fn axis_of(
    machine: &mut Machine,
    axis: &Int,
    rank: usize,
    span: Span,
) -> Result<usize, Unknown> {
    let (axis, rank) = (axis.known().ok_or_else(|| Unknown::because("an axis is not known"))?, rank as i128);
    if (-rank..rank).contains(&axis) {
        return Ok(axis.rem_euclid(rank) as usize);
    }
    Err(mismatch(machine, span, |words| format!("a {} of rank {rank} has no axis {axis}", words.noun)))
}

/// Each new axis is the old one that `sources` names, or else has the extent 1.
fn rearranged(machine: &mut Machine, tile: &Tile, sources: &[Option<usize>]) -> Tile {
    let shape = sources.iter().map(|source| source.map_or(Int::fixed(1), |at| tile.shape[at].clone()));
    mapped(machine, tile, shape.collect(), |lanes| {
        let new_place = |old| sources.iter().position(|source| *source == Some(old));
        (0..tile.shape.len()).filter_map(new_place).map(|at| lanes[at].clone()).collect()
    })
}

/// `tile[:, None]`
pub(in crate::library) fn with_new_axes(
    machine: &mut Machine,
    tile: &Tile,
    index: &Value,
    span: Span,
) -> Result<Tile, Unknown> {
    let items = if let Value::Tuple(items) = index { &items[..] } else { std::slice::from_ref(index) };
    let is_whole = |item: &Value| matches!(item, Value::Slice(parts) if parts.iter().all(|part| matches!(part, Value::None)));
    let (rank, named) = (tile.shape.len(), items.iter().filter(|item| is_whole(item)).count());
    // Triton passes over each `:` without counting them.
    if named > rank && machine.compiler().is_none() {
        return Err(mismatch(machine, span, |_| {
            format!("the subscript names {named} axes, but the tile has {rank}")
        }));
    }
    let (mut old, mut sources) = (0..rank, Vec::new());
    for item in items {
        match item {
            Value::None => sources.push(None),
            _ if is_whole(item) => sources.extend(old.next().map(Some)),
            Value::External(path) if path.ends_with(".Ellipsis") => {
                sources.extend(old.by_ref().take(rank.saturating_sub(named)).map(Some));
            }
            _ => return Err(Unknown::because("this subscript of a tile is not modelled")),
        }
    }
    sources.extend(old.map(Some));
    Ok(rearranged(machine, tile, &sources))
}

/// With an extent of 1 at each of `axes`, which count in the result.
pub(in crate::library) fn expanded(
    machine: &mut Machine,
    tile: &Tile,
    axes: &[Int],
    span: Span,
) -> Result<Tile, Unknown> {
    let (rank, mut old) = (tile.shape.len() + axes.len(), 0..tile.shape.len());
    let axes: Vec<usize> =
        axes.iter().map(|axis| axis_of(machine, axis, rank, span)).collect::<Result<_, _>>()?;
    let sources: Vec<_> = (0..rank).map(|at| if axes.contains(&at) { None } else { old.next() }).collect();
    Ok(rearranged(machine, tile, &sources))
}

pub(in crate::library) fn permuted(
    machine: &mut Machine,
    tile: &Tile,
    order: &[Int],
    span: Span,
) -> Result<Tile, Unknown> {
    let rank = tile.shape.len();
    let sources: Vec<_> =
        order.iter().map(|axis| axis_of(machine, axis, rank, span).map(Some)).collect::<Result<_, _>>()?;
    if sources.len() != rank || (0..rank).any(|axis| !sources.contains(&Some(axis))) {
        return Err(mismatch(machine, span, |words| {
            format!(
                "{} does not name each axis of the shape {} once",
                words.shape(order),
                words.shape(&tile.shape)
            )
        }));
    }
    Ok(rearranged(machine, tile, &sources))
}

/// The same elements in row-major order. One extent may be -1.
pub(in crate::library) fn reshaped(
    machine: &mut Machine,
    tile: &Tile,
    asked: &[Int],
    span: Span,
) -> Result<Tile, Unknown> {
    let is_open = |extent: &Int| extent.known() == Some(-1);
    let (count, given) =
        (Int::product(&tile.shape), Int::product(asked.iter().filter(|extent| !is_open(extent))));
    if asked.iter().filter(|extent| is_open(extent)).count() > 1 {
        return Err(mismatch(machine, span, |words| {
            format!("only one extent of the shape {} can be left open", words.shape(asked))
        }));
    }
    let filled = |extent: &Int| {
        if is_open(extent) && given.range().hi() > 0 {
            constant(&count.div_trunc(&given))
        } else {
            extent.clone()
        }
    };
    let shape: Vec<Int> = asked.iter().map(filled).collect();
    let new_count = Int::product(&shape);
    if count.known().zip(new_count.known()).is_some_and(|(old, new)| old != new) || new_count.is_invalid() {
        return Err(mismatch(machine, span, |words| {
            let (noun, own, asked) = (words.noun, words.shape(&tile.shape), words.shape(asked));
            format!(
                "a {noun} of the shape {own} has {} elements, which do not make the shape {asked}",
                count.formula()
            )
        }));
    }
    let shape = checked_shape(machine, shape, span)?;
    let long =
        |shape: &[Int]| (0..shape.len()).filter(|&at| shape[at].known() != Some(1)).collect::<Vec<_>>();
    let (old, new) = (long(&tile.shape), long(&shape));
    let keeps_axes = old.iter().map(|&at| &tile.shape[at]).eq(new.iter().map(|&at| &shape[at]));
    let step = |shape: &[Int], at: usize| Int::product(&shape[at + 1..]).fitted(IntType::I32);
    Ok(mapped(machine, tile, shape.clone(), |lanes| {
        let position = Int::sum(lanes.iter().enumerate().map(|(at, lane)| lane * step(&shape, at)));
        let coordinate = |at: usize| match old.iter().position(|&own| own == at) {
            Some(nth) if keeps_axes => lanes[new[nth]].clone(),
            _ => position.div_trunc(step(&tile.shape, at)).rem_trunc(tile.shape[at].fitted(IntType::I32)),
        };
        (0..tile.shape.len()).map(|at| coordinate(at).to_runtime(IntType::I32, None)).collect()
    }))
}

/// The shape of a reduction along `axes`, or along all.
pub(in crate::library) fn reduced_shape(
    machine: &mut Machine,
    tile: &Tile,
    axes: Option<Vec<Int>>,
    keeps_axes: bool,
    span: Span,
) -> Result<Vec<Int>, Unknown> {
    let rank = tile.shape.len();
    let mut reduced = Vec::new();
    for axis in axes.unwrap_or_else(|| (0..rank).map(Int::from).collect()) {
        let axis = axis_of(machine, &axis, rank, span)?;
        if reduced.contains(&axis) {
            return Err(mismatch(machine, span, |_| format!("axis {axis} is reduced twice")));
        }
        reduced.push(axis);
    }
    let extent = |(axis, extent): (usize, &Int)| match reduced.contains(&axis) {
        true => keeps_axes.then(|| Int::fixed(1)),
        false => Some(extent.clone()),
    };
    Ok(tile.shape.iter().enumerate().filter_map(extent).collect())
}
