//! Random small layouts, and what they mean by enumeration. Nothing here uses the algebra.

use fastrand::Rng;
use stridewise_core::layout::{Dialect, Layout, Mode, Tree};
use stridewise_core::num::Assignment;

pub const DIALECTS: [Dialect; 3] = [Dialect::Exact, Dialect::Cpp, Dialect::Dsl];

/// `(extent, stride)`, fastest first.
pub type Modes = Vec<(i128, i128)>;

/// Runs `check` once for each seed, naming the seed if it fails.
pub fn for_seeds(count: u64, mut check: impl FnMut(&mut Rng)) {
    for seed in 0..count {
        let run = std::panic::AssertUnwindSafe(|| check(&mut Rng::with_seed(seed)));
        assert!(std::panic::catch_unwind(run).is_ok(), "with seed {seed}");
    }
}

pub fn modes_under(layout: &Layout, at: &Assignment) -> Modes {
    let numbers = |mode: &Mode| (mode.extent.evaluate(at).unwrap(), mode.stride.scale.evaluate(at).unwrap());
    layout.modes().leaves().map(numbers).collect()
}

pub fn modes(layout: &Layout) -> Modes {
    modes_under(layout, &Assignment::default())
}

pub fn size(modes: &[(i128, i128)]) -> i128 {
    modes.iter().map(|mode| mode.0).product()
}

/// The last mode runs on.
pub fn at(modes: &[(i128, i128)], index: i128) -> i128 {
    match modes {
        [] => 0,
        [(_, stride)] => index * stride,
        [(extent, stride), rest @ ..] => index % extent * stride + at(rest, index / extent),
    }
}

pub fn offsets(modes: &[(i128, i128)]) -> Vec<i128> {
    (0..size(modes)).map(|index| at(modes, index)).collect()
}

/// The offsets of a layout, swizzled if it is.
pub fn image(layout: &Layout) -> Vec<i128> {
    let swizzled = |offset: i128| match layout.swizzled() {
        Some(outer) => outer.swizzle.apply(offset + outer.offset.known().unwrap()),
        None => offset,
    };
    offsets(&modes(layout)).into_iter().map(swizzled).collect()
}

pub fn sorted(mut values: Vec<i128>) -> Vec<i128> {
    values.sort_unstable();
    values
}

pub fn is_injective(values: &[i128]) -> bool {
    sorted(values.to_vec()).windows(2).all(|pair| pair[0] != pair[1])
}

/// The modes whose offsets are `values`, if there are any.
fn fit(values: &[i128]) -> Option<Modes> {
    let Some(&step) = values.get(1) else { return Some(Vec::new()) };
    let run = (0..values.len()).find(|&at| values[at] != at as i128 * step).unwrap_or(values.len());
    let slower: Vec<i128> = values.iter().copied().step_by(run).collect();
    let modes = [vec![(run as i128, step)], fit(&slower)?].concat();
    (offsets(&modes) == values).then_some(modes)
}

/// Whether some layout that refines `b`'s modes equals `a`∘`b`, with `a`'s last mode running on.
pub fn composition_exists(a: &[(i128, i128)], b: &[(i128, i128)]) -> bool {
    let along = |&mode: &(i128, i128)| fit(&offsets(&[mode]).iter().map(|&x| at(a, x)).collect::<Vec<_>>());
    let parts: Option<Vec<Modes>> = b.iter().map(along).collect();
    parts.is_some_and(|parts| {
        offsets(&parts.concat()) == offsets(b).iter().map(|&x| at(a, x)).collect::<Vec<_>>()
    })
}

/// The first index at which `result` is not `a`∘`b`, among those that `b` maps into `a`'s domain.
pub fn first_mismatch(result: &[(i128, i128)], a: &[(i128, i128)], b: &[(i128, i128)]) -> Option<i128> {
    (0..size(b))
        .find(|&index| (0..size(a)).contains(&at(b, index)) && at(result, index) != at(a, at(b, index)))
}

pub fn flat(modes: &[(i128, i128)]) -> Layout {
    Layout::from_modes(Tree::flat(modes.iter().map(|&(extent, stride)| Mode::new(extent, stride)))).unwrap()
}

/// The modes, with two neighbours sometimes bracketed.
pub fn nested(rng: &mut Rng, modes: &[(i128, i128)]) -> Layout {
    let layout = flat(modes);
    if modes.len() < 3 || rng.bool() {
        return layout;
    }
    let at = rng.usize(..modes.len() - 1);
    layout.with_modes(layout.modes().group(at, at + 2).unwrap()).unwrap()
}

/// Extents and strides with no relation to one another.
pub fn awkward(rng: &mut Rng, rank: usize, strides: std::ops::RangeInclusive<i128>) -> Modes {
    (0..rng.usize(1..=rank)).map(|_| (rng.i128(1..=6), rng.i128(strides.clone()))).collect()
}

/// Modes in a random order, each of whose strides is a multiple of the span of the one below.
pub fn tidy(rng: &mut Rng, rank: usize, extents: &[i128], gaps: &[i128]) -> Modes {
    let mut end = 1;
    let mut mode = |_| {
        let (extent, stride) = (extents[rng.usize(..extents.len())], end * gaps[rng.usize(..gaps.len())]);
        end = extent * stride;
        (extent, stride)
    };
    let mut modes: Modes = (0..rank).map(&mut mode).collect();
    rng.shuffle(&mut modes);
    modes
}
