//! The layout map: coordinates to offsets, over the memory that they land in.

use std::fmt::Write;

use super::count;
use crate::hardware::banks::BANKS;
use crate::layout::Tree;
use crate::scene::figure::{Cell, Figure, Fold, Footer, Key, Labels, Pane, Probe, Spot, Strip, digits};
use crate::scene::map::Map;
use crate::scene::picture::{Controls, Picture};
use crate::scene::theme::Paint;

/// The most elements at one offset that are lit.
const MOST_ALIASES: usize = 64;
/// About as many cells as a window shows with their labels.
const MOST_IN_SIGHT: i128 = 512;
/// The rows and columns of a grid in text.
const TEXT_GRID: i128 = 8;

pub(crate) fn layout_map(map: &Map, controls: &mut Controls) -> Picture {
    let fold = chosen_fold(map, controls);
    if !map.bases().is_empty() {
        return coordinate_map(map, fold);
    }
    let (colouring, key) = Colouring::choose(map, controls);
    let paint = {
        let map = map.clone();
        move |offset| colouring.paint(&map, offset)
    };
    let cell = {
        let map = map.clone();
        move |index| {
            let offset = map.at(index);
            let number = if colouring == Colouring::Bank { map.bank(offset) } else { offset };
            Cell { shared: map.is_aliased(offset), ..Cell::number(colouring.paint(&map, offset), number) }
        }
    };
    let probed = map.clone();
    let (name, digits) =
        if colouring == Colouring::Bank { ("Banks", 2) } else { ("Offsets", map.label_length()) };
    let pane = Pane::new(0, name, map.text(), fold, cell);
    let mut figure = Figure::new(vec![pane], digits, move |spot| Some(probe(&probed, spot)));
    figure.footer = Some(Footer::Strip(strip(map, paint)));
    figure.has_local_ramp = map.size() > MOST_IN_SIGHT && colouring == Colouring::Offset;
    let key = if figure.has_local_ramp { Key::ramp(Key::IN_SIGHT, map.range()) } else { key };
    figure.legend = vec![key, Key::swatch(Paint::Empty, "hole")];
    figure.legend.extend(map.may_alias().then_some(Key::Shared("shares its offset")));
    let (least, most) = map.range();
    Picture::of(map, format!("{} at offsets {least} to {most}.", count(map.size(), "element")), figure)
}

/// The map of the layout that `operation` was given, which opens on the first offset that is shared.
pub(crate) fn operand(map: &Map, operation: &str, controls: &mut Controls) -> Picture {
    let picture = layout_map(map, controls);
    let candidates = if map.bases().is_empty() { map.size().min(MOST_IN_SIGHT) } else { 0 };
    let shared = (0..candidates).find(|&index| map.is_aliased(map.at(index)));
    Picture {
        summary: format!("What {operation} works on: {}", picture.summary),
        anchor: shared.map(|index| Spot::Cell(0, index)),
        ..picture
    }
}

/// From rank 3 up, either every mode after the first runs across, or two are shown and the rest are fixed.
fn chosen_fold(map: &Map, controls: &mut Controls) -> Fold {
    let extents = map.extents();
    let rank = extents.len();
    let name = |mode: usize| format!("mode {mode}");
    if rank < 3 {
        return map.fold(if map.size() <= 24 { 24 } else { 16 });
    }
    let Some(down) = controls
        .option("rows", ["mode 0, all others across".into()].into_iter().chain((0..rank).map(name)))
        .checked_sub(1)
    else {
        return map.fold(16);
    };
    let others: Vec<_> = (0..rank).filter(|&mode| mode != down).collect();
    let across = others[controls.option("columns", others.iter().copied().map(name))];
    let fixed = others.into_iter().filter(|&mode| mode != across);
    let base = fixed
        .map(|mode| controls.number(&name(mode), extents[mode], 0) * map.axis(mode..mode + 1).weight)
        .sum();
    Fold { axes: [map.axis(across..across + 1), map.axis(down..down + 1)], base, size: map.size() }
}

/// What a map's colours stand for. Cells that are coloured by bank are numbered by bank too.
#[derive(Clone, Copy, PartialEq)]
enum Colouring {
    Offset,
    Remainder,
    Bank,
}

impl Colouring {
    fn choose(map: &Map, controls: &mut Controls) -> (Self, Key) {
        let banks = if map.element_bits.is_some() { "bank" } else { "bank, if 4-byte" };
        match controls.option("colour", ["offset", "offset mod 8", banks]) {
            0 => (Self::Offset, Key::ramp("offset", map.range())),
            1 => (Self::Remainder, Key::numbered("offset mod 8:", 8, 8, Paint::group)),
            _ => (Self::Bank, Key::numbered("bank", BANKS as i128, 32, Paint::one_of_32)),
        }
    }

    fn paint(self, map: &Map, offset: i128) -> Paint {
        match self {
            Self::Offset => Paint::amount(offset, map.range()),
            Self::Remainder => Paint::group(offset),
            Self::Bank => Paint::one_of_32(map.bank(offset)),
        }
    }
}

/// Memory, with the index of the element at each offset.
pub(super) fn strip(map: &Map, paint: impl Fn(i128) -> Paint + Send + Sync + 'static) -> Strip {
    let (range, label_length, map) = (map.range(), digits(map.size() - 1), map.clone());
    let cell = move |offset| match map.indices_at(offset, 2) {
        (found, _) if !found.is_empty() => {
            Cell { shared: found.len() > 1, ..Cell::number(paint(offset), found[0]) }
        }
        (_, true) => Cell::EMPTY,
        (_, false) => Cell { paint: Paint::Muted, ..Cell::EMPTY },
    };
    Strip {
        caption: "the index of the element at each offset".into(),
        range,
        label_length,
        cell: Box::new(cell),
    }
}

/// A cell of grid 0 or an offset of the strip, with every element at that offset.
pub(super) fn probe(map: &Map, spot: Spot) -> Probe {
    let (pointed, offset) = match spot {
        Spot::Cell(_, index) => (Some(index), map.at(index)),
        Spot::Offset(offset) => (None, offset),
    };
    let (mut others, complete) = map.indices_at(offset, MOST_ALIASES);
    let Some(index) = pointed.or(others.first().copied()) else {
        let verdict =
            if complete { "is a hole: no element lies there" } else { "is undecided: the modes interleave" };
        return Probe::new(vec![spot], vec![format!("offset {offset} {verdict}")]);
    };
    others.retain(|&other| other != index);
    let mut lines = vec![map.account(index)];
    if !others.is_empty() {
        let listed: Vec<_> = others.iter().take(4).map(|&other| map.coordinate(other)).collect();
        let more = if others.len() > listed.len() || !complete { " and more" } else { "" };
        lines.push(format!("offset {offset} is shared with {}{more}", listed.join(", ")));
    }
    lines.extend(map.bank_in_words(offset));
    let cells = [index].into_iter().chain(others).map(|index| Spot::Cell(0, index));
    Probe::new(cells.chain([Spot::Offset(offset)]).collect(), lines)
}

/// A layout with strides such as `1@0` maps to coordinates, not to memory.
fn coordinate_map(map: &Map, fold: Fold) -> Picture {
    let (drawn, probed, range) = (map.clone(), map.clone(), map.range());
    let cell = move |index| {
        let along = |axis: usize| drawn.bases().get(axis).map(|&basis| drawn.concrete().along(index, basis));
        let total = (0..drawn.bases().len()).filter_map(along).sum();
        let lines = [along(0), along(1)].map(|entry| entry.map(|entry| ("", entry)));
        Cell { paint: Paint::amount(total, range), lines, shared: false }
    };
    let probe = move |spot| match spot {
        Spot::Cell(_, index) => Some(Probe::new(vec![spot], vec![probed.account(index)])),
        Spot::Offset(_) => None,
    };
    let mut figure =
        Figure::new(vec![Pane::new(0, "Coordinates", map.text(), fold, cell)], map.label_length(), probe);
    figure.labels = if map.bases().len() > 1 { Labels::Stacked } else { Labels::Single };
    figure.legend = vec![Key::ramp("sum of the entries", range)];
    let summary = format!(
        "{} that map to coordinates. A cell shows the first two entries.",
        count(map.size(), "element")
    );
    Picture::of(map, summary, figure)
}

/// The top left corner of the map, as aligned text.
pub(crate) fn text_grid(map: &Map) -> String {
    let fold = map.fold(TEXT_GRID);
    let [columns, rows] = fold.axes.each_ref().map(|axis| axis.extent);
    let label = |index| match map.bases() {
        [] => map.at(index).to_string(),
        bases => Tree::flat(bases.iter().map(|&basis| map.concrete().along(index, basis))).to_string(),
    };
    let row =
        |row| (0..columns.min(TEXT_GRID)).filter_map(|column| fold.index([column, row])).map(label).collect();
    let labels: Vec<Vec<String>> = (0..rows.min(TEXT_GRID)).map(row).collect();
    let width = labels.iter().flatten().map(String::len).max().unwrap_or(1);
    let more = if columns > TEXT_GRID { " …" } else { "" };
    let line = |row: &Vec<String>| {
        row.iter().map(|label| format!("{label:>width$}")).collect::<Vec<_>>().join(" ") + more
    };
    let mut text = labels.iter().map(line).collect::<Vec<_>>().join("\n");
    if rows > TEXT_GRID {
        let _ = write!(text, "\n{:>width$}", "…");
    }
    text
}
