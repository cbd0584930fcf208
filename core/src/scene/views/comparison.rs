//! Two layouts over the same indices: any two with their differences, or one before and after its swizzle.

use super::{layout, short_line};
use crate::layout::Basis;
use crate::scene::figure::{Cell, Figure, Footer, Key, Pane, Probe, Spot, digits};
use crate::scene::map::{Map, SMALL};
use crate::scene::picture::Picture;
use crate::scene::theme::Paint;

const DIFFERENT: Paint = Paint::Group { hue: 1, shade: 1 };

/// The first index of both at which they differ, and whether its absence proves them equal.
fn first_difference(one: &Map, other: &Map) -> (Option<i128>, bool) {
    let shared = one.size().min(other.size());
    let differs = |&index: &i128| index < shared && one.at(index) != other.at(index);
    // Without swizzles, two layouts that agree so far can part only where a mode of one of them begins.
    let starts = |map: &Map| -> Vec<i128> {
        map.concrete()
            .modes()
            .iter()
            .scan(1, |next, mode| Some(std::mem::replace(next, *next * mode.extent)))
            .collect()
    };
    let structural = starts(one).into_iter().chain(starts(other)).filter(differs).min();
    if one.concrete().swizzle().is_none() && other.concrete().swizzle().is_none() {
        return (structural, true);
    }
    (
        (0..shared.min(SMALL)).find(differs).or(structural),
        shared <= SMALL || one.concrete() == other.concrete(),
    )
}

pub(crate) fn comparison([(first_name, first), (second_name, second)]: [(&str, &Map); 2]) -> Picture {
    let cell = |own: &Map, other: &Map| {
        let (own, other) = (own.clone(), other.clone());
        move |index| {
            let offset = own.at(index);
            let same = index < other.size() && other.at(index) == offset;
            Cell::number(if same { Paint::Muted } else { DIFFERENT }, offset)
        }
    };
    let [left, right] = [first, second].map(|map| map.fold(short_line(map.size())));
    let alike = first.extents() == second.extents();
    let beside = Pane::new(1, second_name, second.text(), right, cell(second, first));
    let panes = vec![
        Pane::new(0, first_name, first.text(), left, cell(first, second)),
        if alike { beside.following(0) } else { beside },
    ];

    let named = [(first_name.to_owned(), first.clone()), (second_name.to_owned(), second.clone())];
    let probe = move |spot| {
        let Spot::Cell(_, index) = spot else { return None };
        let line = |(name, map): &(String, Map)| match index < map.size() {
            true => format!("{name}: {}", map.account(index)),
            false => format!("{name} has no index {index}"),
        };
        Some(Probe::new(vec![Spot::Cell(0, index), Spot::Cell(1, index)], named.iter().map(line).collect()))
    };
    let mut figure = Figure::new(panes, first.label_length().max(second.label_length()), probe);
    figure.legend =
        vec![Key::swatch(Paint::Muted, "the same offset in both"), Key::swatch(DIFFERENT, "different")];

    let (difference, decided) = first_difference(first, second);
    let mut summary = match difference {
        Some(index) => {
            format!("They first differ at index {index}: {} against {}.", first.at(index), second.at(index))
        }
        None if decided => "They give the same offset at every index that both have.".into(),
        None => format!("They agree at the first {SMALL} indices; the rest were not compared."),
    };
    if first.size() != second.size() {
        summary += &format!(" Their sizes are {} and {}.", first.size(), second.size());
    }
    let mut picture = Picture::of(first, summary, figure);
    let others = second.properties();
    for (name, value) in &mut picture.properties {
        if let Some((_, other)) =
            others.iter().find(|(other_name, other)| other_name == name && other != value)
        {
            *value = format!("{value} vs {other}");
        }
    }
    Picture { first_fault: difference.map(|index| Spot::Cell(0, index)), ..picture }
}

/// Cells are coloured by the bits that the swizzle flips, so that stripes turn into a scatter.
pub(crate) fn swizzle(map: &Map) -> Option<Picture> {
    let (swizzle, base) = map.concrete().swizzle()?;
    let lowest = swizzle.target_mask().trailing_zeros().min(62);
    let groups = 1 << swizzle.bits().min(3);
    let paint = move |offset: i128| Paint::group((offset >> lowest).rem_euclid(groups));
    let (plain, after, probed) = (map.clone(), map.clone(), map.clone());
    let unswizzled = move |index| plain.concrete().along(index, Basis::SCALAR) + base;
    let before = unswizzled.clone();
    let panes = vec![
        Pane::new(1, "After", map.text(), map.fold(16), move |index| {
            Cell::number(paint(after.at(index)), after.at(index))
        })
        .following(0),
        Pane::new(0, "Before", map.text().rsplit(" o ").next().unwrap_or(""), map.fold(16), move |index| {
            Cell::number(paint(before(index)), before(index))
        }),
    ];
    let probe = move |spot| {
        let mut probe = layout::probe(&probed, spot);
        if let Some(index) = probe.element() {
            let (from, to, width) = (unswizzled(index), probed.at(index), swizzle.period().ilog2() as usize);
            probe.lit.push(Spot::Cell(1, index));
            probe.lines.insert(1, format!("{from:0width$b} XOR {:0width$b} = {to:0width$b}", from ^ to));
        }
        Some(probe)
    };
    let bits = |mask: i128| match (mask.trailing_zeros(), mask.max(1).ilog2()) {
        (low, high) if low == high => format!("bit {low}"),
        (low, high) => format!("bits {low} to {high}"),
    };
    let mut figure = Figure::new(panes, map.label_length().max(digits(base + map.range().1)), probe);
    let divided = if lowest > 0 { format!(" / {}", 1i128 << lowest) } else { String::new() };
    figure.overview = true;
    figure.footer = Some(Footer::Strip(layout::strip(map, paint)));
    figure.legend = vec![Key::numbered(&format!("offset{divided} mod {groups}:"), groups, 8, Paint::group)];
    let summary = format!(
        "{swizzle} XORs {} of each element's offset into {}, and leaves the rest.",
        bits(swizzle.source_mask()),
        bits(swizzle.target_mask())
    );
    Some(Picture::of(map, summary, figure))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::map::tests::map;

    #[test]
    fn the_first_difference_is_the_one_that_enumeration_finds() {
        let mut random = fastrand::Rng::with_seed(8);
        let mut layout = || {
            let [a, b, c] = [(); 3].map(|()| random.i32(1..4));
            let [x, y, z] = [1, a, a * b].map(|stride| stride + i32::from(random.u8(..4) == 0));
            map(&format!("({a},{b},{c}):({x},{y},{z})"))
        };
        for _ in 0..1000 {
            let (one, other) = (layout(), layout());
            let expected = (0..one.size().min(other.size())).find(|&index| one.at(index) != other.at(index));
            assert_eq!(first_difference(&one, &other), (expected, true), "{} {}", one.text(), other.text());
        }
    }
}
