//! One load or store of a Triton kernel: the lanes of one program, beside a map of which program covers what.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::count;
use crate::scene::figure::{Cell, Figure, Fold, Key, Pane, Probe, Spot, digits};
use crate::scene::map::Map;
use crate::scene::picture::{Body, Picture};
use crate::scene::theme::Paint;

/// The most lanes that are looked through, to count them and to find a fault.
const MAX_SEARCHED: i128 = 1 << 16;
const LINE: i128 = 16;

/// The block of the chosen program.
#[derive(Clone)]
pub(crate) struct Lanes {
    pub(crate) shape: Vec<i128>,
    /// The offset of the lane with this row-major index, and whether it is on.
    pub(crate) at: Arc<dyn Fn(i128) -> Option<(i128, bool)> + Send + Sync>,
}

/// Which program touches each offset.
#[derive(Default)]
pub(crate) struct Coverage {
    pub(crate) chosen: i128,
    pub(crate) programs: i128,
    /// Whether every program was played.
    pub(crate) is_whole: bool,
    /// One program for each offset, the chosen one if it is among them, and whether there are others.
    pub(crate) owners: FxHashMap<i128, (i128, bool)>,
}

impl Coverage {
    pub(crate) fn add(&mut self, offset: i128, program: i128) {
        let (owner, is_shared) = self.owners.entry(offset).or_insert((program, false));
        *is_shared |= *owner != program;
        if program == self.chosen {
            *owner = program;
        }
    }

    fn paint(&self, program: i128) -> Paint {
        Paint::Group { hue: (program % 7) as u8, shade: if program == self.chosen { 3 } else { 0 } }
    }
}

/// `tensor` is the host's, if the launch shows it. Otherwise the map is of plain offsets.
pub(crate) fn programs(name: &str, lanes: Lanes, coverage: Coverage, tensor: Option<Map>) -> Picture {
    let size: i128 = lanes.shape.iter().product();
    let seen: Vec<(i128, i128, bool)> = (0..size.min(MAX_SEARCHED))
        .filter_map(|index| (lanes.at)(index).map(|(offset, is_on)| (index, offset, is_on)))
        .collect();
    let touched = || coverage.owners.keys().copied();
    let (least, most) = (touched().min().unwrap_or(0), touched().max().unwrap_or(0));
    let start = least - least.rem_euclid(LINE);
    let (caption, fold) = match &tensor {
        Some(tensor) => (tensor.text().to_owned(), tensor.fold(LINE)),
        None => (format!("offsets from {start}"), Fold::wrapped(most - start + 1, LINE)),
    };
    let (forth, back) = (tensor.clone(), tensor.clone());
    let offset_of = move |index| forth.as_ref().map_or(start + index, |tensor| tensor.at(index));
    let index_of = move |offset| back.as_ref().map_or(Some(offset - start), |tensor| tensor.index_at(offset));
    let range = tensor.as_ref().map(Map::range);
    let is_outside = move |offset: i128| range.is_some_and(|(first, last)| !(first..=last).contains(&offset));
    let fault = seen
        .iter()
        .find(|&&(_, offset, is_on)| is_on && is_outside(offset))
        .map(|&(index, ..)| Spot::Cell(0, index));
    let on: Vec<_> = seen.iter().filter(|(.., is_on)| *is_on).collect();
    let anchor = on.first().and_then(|&&(_, offset, _)| index_of(offset)).map(|index| Spot::Cell(1, index));
    let lane_of: FxHashMap<i128, i128> = on.iter().map(|&&(index, offset, _)| (offset, index)).collect();
    let label_length = seen
        .iter()
        .map(|&(_, offset, _)| digits(offset))
        .max()
        .unwrap_or(1)
        .max(digits(coverage.programs) + 1);

    let others = if coverage.is_whole { "" } else { " The map shows only the programs near it." };
    let counted = if size <= MAX_SEARCHED {
        format!("{} of its {}", on.len(), count(size, "lane"))
    } else {
        count(size, "lane")
    };
    let beyond = if fault.is_some() { ", not all of them inside the tensor" } else { "" };
    let summary = format!(
        "Program {} of {} touches `{name}` with {counted}{beyond}.{others}",
        coverage.chosen, coverage.programs
    );
    let mut legend = vec![
        Key::swatch(coverage.paint(coverage.chosen), "this program"),
        Key::swatch(Paint::Muted, "masked"),
    ];
    legend.push(Key::swatch(
        Paint::Empty,
        if coverage.is_whole { "touched by no program" } else { "not played" },
    ));
    legend.extend(
        coverage
            .owners
            .values()
            .any(|(_, is_shared)| *is_shared)
            .then_some(Key::Shared("touched by several programs")),
    );
    legend.extend(fault.map(|_| Key::swatch(Paint::Wrong, "outside the tensor")));

    let coverage = Arc::new(coverage);
    let (at, own) = (lanes.at.clone(), coverage.paint(coverage.chosen));
    let in_block = move |index| match at(index) {
        Some((offset, false)) => Cell::number(Paint::Muted, offset),
        Some((offset, true)) => Cell::number(if is_outside(offset) { Paint::Wrong } else { own }, offset),
        None => Cell::EMPTY,
    };
    let (drawn, place) = (coverage.clone(), offset_of.clone());
    let in_tensor = move |index| match drawn.owners.get(&place(index)) {
        Some(&(program, shared)) => {
            Cell { paint: drawn.paint(program), lines: [Some(("P", program)), None], shared }
        }
        None => Cell::EMPTY,
    };
    let width = if lanes.shape.len() > 1 { lanes.shape[lanes.shape.len() - 1] } else { size.min(LINE) };
    let mut rows = Fold::wrapped(size, width);
    rows.axes[1].label_scale = if lanes.shape.len() > 1 { 1 } else { width };
    let panes = vec![
        Pane::new(0, "Block", format!("{:?}, by offset", lanes.shape), rows, in_block),
        Pane::new(1, name, caption, fold, in_tensor),
    ];
    let probe = move |spot| {
        let (lane, offset) = match spot {
            Spot::Cell(0, index) => (Some(index), (lanes.at)(index)?.0),
            Spot::Cell(_, index) => (lane_of.get(&offset_of(index)).copied(), offset_of(index)),
            Spot::Offset(_) => return None,
        };
        let state = |lane| if (lanes.at)(lane).is_some_and(|(_, is_on)| is_on) { "on" } else { "masked" };
        let owner = coverage
            .owners
            .get(&offset)
            .map_or(String::new(), |(program, _)| format!(", touched by program {program}"));
        let lines = lane.map(|lane| format!("lane {lane} is {}", state(lane))).into_iter().chain([
            format!("offset {offset}{owner}"),
            "the compiler chooses its thread and its bank".into(),
        ]);
        let lit = lane
            .map(|lane| Spot::Cell(0, lane))
            .into_iter()
            .chain(index_of(offset).map(|index| Spot::Cell(1, index)));
        Some(Probe::new(lit.collect(), lines.collect()))
    };
    let mut figure = Figure::new(panes, label_length, probe);
    (figure.legend, figure.overview) = (legend, fault.is_none());
    Picture { first_fault: fault, anchor, ..Picture::new(summary, Body::Figure(figure)) }
}
