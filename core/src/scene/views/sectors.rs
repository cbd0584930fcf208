//! One warp's instruction in memory: each 32-byte sector that it touches, and which lane takes which bytes.

use std::sync::Arc;

use super::count;
use crate::scene::figure::{Axis, Cell, Figure, Fold, Key, Labels, Pane, Probe, Spot};
use crate::scene::picture::{Body, Picture};
use crate::scene::theme::Paint;

const SECTOR: i128 = 32;

/// What one lane names in the instruction.
pub(crate) struct Lane {
    pub number: i128,
    /// The byte at which each of its elements starts.
    pub bytes: Vec<i128>,
    /// Whether they are not one aligned vector.
    pub is_misaligned: bool,
}

pub(crate) fn sectors(instruction: &str, warp: i128, element_bytes: i128, lanes: Vec<Lane>) -> Picture {
    // A cell is small enough for every lane to start at one.
    let starts =
        lanes.iter().flat_map(|lane| &lane.bytes).fold(element_bytes | SECTOR, |bits, byte| bits | byte);
    let (whole, element_bytes) = (element_bytes, 1 << starts.trailing_zeros());
    let parts = |byte: &i128| (*byte..*byte + whole).step_by(element_bytes as usize);
    let mut sectors: Vec<i128> = lanes
        .iter()
        .flat_map(|lane| &lane.bytes)
        .flat_map(parts)
        .map(|byte| byte.div_euclid(SECTOR))
        .collect();
    sectors.sort_unstable();
    sectors.dedup();
    let (columns, rows) = ((SECTOR / element_bytes).max(1), sectors.len() as i128);
    let index_of = |byte: i128| {
        sectors.partition_point(|&sector| sector < byte.div_euclid(SECTOR)) * columns as usize
            + (byte.rem_euclid(SECTOR) / element_bytes) as usize
    };
    let mut takers = vec![Vec::new(); (rows * columns) as usize];
    for (position, lane) in lanes.iter().enumerate() {
        lane.bytes.iter().flat_map(parts).for_each(|byte| takers[index_of(byte)].push(position));
    }
    let first_fault = lanes
        .iter()
        .find(|lane| lane.is_misaligned)
        .map(|lane| Spot::Cell(0, index_of(lane.bytes[0]) as i128));
    let blame = lanes.iter().find(|lane| lane.is_misaligned).map(|lane| {
        format!(
            "Lane {} starts at byte {}, and its data is not one aligned vector. ",
            lane.number, lane.bytes[0]
        )
    });
    let used = takers.iter().filter(|own| !own.is_empty()).count() as i128 * element_bytes;
    let (lanes, takers) = (Arc::new(lanes), Arc::new(takers));

    let cell = {
        let (lanes, takers) = (lanes.clone(), takers.clone());
        move |index: i128| match &takers[index as usize][..] {
            [] => Cell::EMPTY,
            [first, others @ ..] => {
                let Lane { number, is_misaligned, .. } = lanes[*first];
                let paint = if is_misaligned { Paint::Wrong } else { Paint::one_of_32(number) };
                Cell { shared: !others.is_empty(), ..Cell::number(paint, number) }
            }
        }
    };
    let down = Axis { label_scale: element_bytes, ..Axis::new(columns, 1) };
    let fold = Fold { axes: [Axis::new(rows.max(1), columns), down], base: 0, size: rows * columns };
    let pane = Pane::new(0, "Lanes", "sectors across, bytes down", fold, cell);
    let probe = move |spot| {
        let Spot::Cell(_, index) = spot else { return None };
        let byte = sectors[(index / columns) as usize] * SECTOR + index % columns * element_bytes;
        let mut lines = vec![format!("byte {byte}, in sector {}", byte.div_euclid(SECTOR))];
        let own = &takers[index as usize];
        lines.push(match own.first().map(|&first| &lanes[first]) {
            Some(lane) => {
                format!("lane {} of warp {warp}, which starts at byte {}", lane.number, lane.bytes[0])
            }
            None => "it is moved, but no lane uses it".into(),
        });
        let is_same = |other: &usize| own.first().is_some_and(|first| takers[*other].contains(first));
        let others = (0..takers.len()).filter(is_same).map(|other| Spot::Cell(0, other as i128));
        Some(Probe::new([spot].into_iter().chain(others).collect(), lines))
    };
    let mut figure = Figure::new(vec![pane], 3, probe);
    (figure.labels, figure.overview) = (Labels::Inline, true);
    figure.legend =
        vec![Key::numbered("lane", 32, 32, Paint::one_of_32), Key::swatch(Paint::Empty, "moved for nothing")];
    figure.legend.extend(first_fault.map(|_| Key::swatch(Paint::Wrong, "not one aligned vector")));
    let needed = (used + SECTOR - 1) / SECTOR;
    let summary = format!(
        "{}A warp's {instruction} touches {}, and its data would fit {needed}.",
        blame.unwrap_or_default(),
        count(rows, "sector")
    );
    let properties = vec![
        ("instruction", instruction.to_owned()),
        ("sectors", rows.to_string()),
        ("bytes moved", (rows * SECTOR).to_string()),
        ("bytes used", used.to_string()),
    ];
    Picture { properties, first_fault, ..Picture::new(summary, Body::Figure(figure)) }
}
