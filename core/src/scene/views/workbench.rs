//! A tile's banks as it is written and as it might be stored, over the conflicts of each of its accesses.

use std::sync::Arc;

use crate::hardware::banks::{BANKS, bank_of};
use crate::scene::diagram::Tone;
use crate::scene::figure::{Axis, Cell, Figure, Fold, Footer, Key, Labels, Pane, Probe, Spot, Table};
use crate::scene::picture::{Body, Picture};
use crate::scene::theme::Paint;

const MOST_ROWS: usize = 8;

/// One way to store the tile.
pub(crate) struct Storage {
    pub caption: String,
    /// The byte at which an element starts, by its column-major index.
    pub byte: Arc<dyn Fn(i128) -> i128 + Send + Sync>,
}

/// What the worst instruction of an access takes.
#[derive(Clone, Copy)]
pub(crate) struct Load {
    pub degree: u32,
    pub wavefronts: u32,
    pub ideal: u32,
}

pub(crate) struct Access {
    pub place: String,
    pub instruction: String,
    /// As written and as tried, or why that is not known or not possible.
    pub loads: [Result<Load, String>; 2],
}

/// The tile's first two modes, in cells of as many elements as its widest access takes.
pub(crate) struct Grid {
    pub shape: [i128; 2],
    pub vector: [i128; 2],
    /// The elements at which the lanes of the worst phase start.
    pub served_together: Vec<i128>,
}

fn in_words(load: &Result<Load, String>) -> (String, Tone) {
    match load {
        Ok(Load { degree: ..=1, .. }) => ("no conflict".into(), Tone::Good),
        Ok(Load { degree, wavefronts, ideal }) => {
            (format!("{degree}-way, {wavefronts} wavefronts for {ideal}"), Tone::Fault)
        }
        Err(reason) => (reason.clone(), Tone::Warning),
    }
}

pub(crate) fn workbench(
    grid: &Grid,
    storages: [Storage; 2],
    accesses: &[Access],
    summary: String,
) -> Picture {
    let Grid { shape: [rows, columns], vector: [tall, wide], .. } = *grid;
    let axis =
        |extent: i128, weight, step| Axis { label_scale: step, ..Axis::new(extent / step, weight * step) };
    let fold = match columns {
        1 => Fold::wrapped(rows, BANKS as i128),
        _ => Fold { axes: [axis(columns, rows, wide), axis(rows, 1, tall)], base: 0, size: rows * columns },
    };
    let pane = |(column, name): (usize, &str)| {
        let byte = storages[column].byte.clone();
        let cell = move |index| {
            let bank = bank_of(byte(index));
            Cell::number(Paint::one_of_32(bank), bank)
        };
        Pane::new(column, name, &storages[column].caption, fold.clone(), cell).following(0)
    };
    let panes = ["As written", "As tried"].into_iter().enumerate().map(pane).collect();
    let probe = move |spot| {
        let Spot::Cell(_, index) = spot else { return None };
        let line = |(storage, name): (&Storage, &str)| {
            let byte = (storage.byte)(index);
            format!("({},{}) {name}: bank {}, byte {byte}", index % rows, index / rows, bank_of(byte))
        };
        let lines = storages.iter().zip(["as written", "as tried"]).map(line).collect();
        Some(Probe::new(vec![Spot::Cell(0, index), Spot::Cell(1, index)], lines))
    };
    let mut figure = Figure::new(panes, 3, probe);
    (figure.aligned, figure.labels) = (true, Labels::Inline);
    let cell_of = |index: i128| match columns {
        1 => index,
        _ => index % rows / tall * tall + index / rows / wide * wide * rows,
    };
    let pinned = grid.served_together.iter().map(|&index| cell_of(index));
    figure.pinned = pinned.flat_map(|index| [0, 1].map(|pane| Spot::Cell(pane, index))).collect();
    figure.legend = vec![Key::numbered("bank", BANKS as i128, 32, Paint::one_of_32)];
    figure.legend.extend((!figure.pinned.is_empty()).then_some(Key::Outlined("served together")));
    let row = |access: &Access| {
        let named = [(access.place.clone(), Tone::Weak), (access.instruction.clone(), Tone::Plain)];
        named.into_iter().chain(access.loads.iter().map(in_words)).collect()
    };
    figure.footer = Some(Footer::Table(Table {
        header: vec!["line", "access", "as written", "as tried"],
        rows: accesses.iter().map(row).collect(),
        room: accesses.len().min(MOST_ROWS),
    }));
    Picture::new(summary, Body::Figure(figure))
}
