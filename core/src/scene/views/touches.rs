//! Tensors side by side with some of their cells marked, over a table that says who touches those.
//!
//! It shows the journey of an element, all that a thread touches, and the cells of a race or of a hole.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::scene::diagram::Tone;
use crate::scene::figure::{Cell, Figure, Fold, Footer, Key, Labels, Pane, Probe, Spot, Table};
use crate::scene::picture::{Body, Picture};
use crate::scene::theme::Paint;

/// A figure scrolls no more grids than this.
pub(crate) const MOST_BOARDS: usize = 6;
const MOST_IN_A_ROW: usize = 4;

/// What the numbers in a board's cells are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Numbering {
    Thread,
    Bank,
    Register,
    Lane,
}

/// Why a cell stands out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    /// It is outlined, and keeps its colour.
    Step,
    /// It belongs to the first or the second of two parties.
    Party(u8),
    Wrong,
}

type Numbers = Arc<dyn Fn(i128) -> Option<i128> + Send + Sync>;

/// A matrix whose index runs down its columns, or a run of memory that is broken into lines.
#[derive(Clone)]
pub(crate) struct Board {
    pub name: String,
    pub caption: String,
    /// Rows and columns.
    pub shape: [i128; 2],
    pub is_linear: bool,
    pub numbers: Option<(Numbering, Numbers)>,
    /// In the order in which they matter.
    pub marks: Vec<(i128, Mark)>,
}

impl Board {
    pub(crate) fn place_in_words(&self, index: i128) -> String {
        match self.is_linear {
            _ if matches!(self.numbers, Some((Numbering::Register, _))) => {
                format!(
                    "element {} of thread {}'s {}",
                    index / self.shape[0],
                    index % self.shape[0],
                    self.name
                )
            }
            true => format!("{}[{index}]", self.name),
            false => format!("{}({},{})", self.name, index % self.shape[0], index / self.shape[0]),
        }
    }

    fn pane(&self, position: usize, count: usize) -> Pane {
        let [rows, columns] = self.shape.map(|extent| extent.max(1));
        let fold = if self.is_linear {
            Fold::wrapped(rows * columns, columns)
        } else {
            Fold::column_major(rows, columns)
        };
        let marks: FxHashMap<i128, Mark> = self.marks.iter().rev().copied().collect();
        let numbers = self.numbers.clone();
        let cell = move |index| {
            let number = numbers.as_ref().and_then(|(numbering, of)| Some((*numbering, of(index)?)));
            let paint = match (marks.get(&index), number) {
                (Some(mark @ (Mark::Party(_) | Mark::Wrong)), _) => mark.paint(),
                (_, Some((Numbering::Register, number))) => {
                    Paint::Group { hue: 3, shade: 2 + number as u8 % 2 }
                }
                (_, Some((_, number))) => Paint::one_of_32(number),
                (Some(mark), None) => mark.paint(),
                (None, None) => Paint::Muted,
            };
            number.map_or(Cell { paint, ..Cell::EMPTY }, |(_, number)| Cell::number(paint, number))
        };
        let across = if count > MOST_IN_A_ROW { count.div_ceil(2) } else { count };
        Pane {
            slot: [position % across, position / across],
            ..Pane::new(position, &self.name, &self.caption, fold, cell)
        }
    }
}

impl Mark {
    fn paint(self) -> Paint {
        match self {
            Mark::Step => Paint::Amount(1.0),
            Mark::Party(party) => Paint::group(party.into()),
            Mark::Wrong => Paint::Wrong,
        }
    }
}

#[derive(Default)]
pub(crate) struct Touches {
    pub boards: Vec<Board>,
    pub header: Vec<&'static str>,
    pub rows: Vec<Vec<(String, Tone)>>,
    /// The rows that the table has room for.
    pub room: usize,
    pub legend: Vec<(Mark, String)>,
    /// What to say of a cell besides its place.
    pub advice: &'static str,
    /// The board whose first mark is selected at first.
    pub start: usize,
}

pub(crate) fn touches(touches: Touches, summary: impl Into<String>) -> Picture {
    let Touches { mut boards, header, rows, room, legend, advice, start } = touches;
    boards.truncate(MOST_BOARDS);
    let panes =
        boards.iter().enumerate().map(|(position, board)| board.pane(position, boards.len())).collect();
    let spots = |(pane, board): (usize, &Board), wanted: &dyn Fn(Mark) -> bool| -> Vec<Spot> {
        board
            .marks
            .iter()
            .filter(|(_, mark)| wanted(*mark))
            .map(|&(index, _)| Spot::Cell(pane, index))
            .collect()
    };
    let firsts: Vec<Spot> =
        boards.iter().enumerate().filter_map(|board| spots(board, &|_| true).first().copied()).collect();
    let pinned =
        boards.iter().enumerate().flat_map(|board| spots(board, &|mark| mark == Mark::Step)).collect();
    let first_fault = boards
        .iter()
        .enumerate()
        .find_map(|board| spots(board, &|mark| mark == Mark::Wrong).first().copied());
    let anchor = firsts.iter().copied().find(|spot| matches!(spot, Spot::Cell(pane, _) if *pane >= start));

    let label_length = if boards.iter().any(|board| board.numbers.is_some()) { 3 } else { 1 };
    let probe = move |spot| {
        let Spot::Cell(pane, index) = spot else { return None };
        let board = &boards[pane];
        let mut line = board.place_in_words(index);
        line.extend(board.numbers.as_ref().and_then(|(numbering, of)| {
            Some(format!(": {} {}", format!("{numbering:?}").to_lowercase(), of(index)?))
        }));
        // The marks of all boards belong together, so that each scrolls to its own.
        let is_marked = board.marks.iter().any(|&(own, _)| own == index);
        let others = firsts.iter().copied().filter(|_| is_marked);
        Some(Probe::new([spot].into_iter().chain(others).collect(), vec![line, advice.into()]))
    };
    let mut figure = Figure::new(panes, label_length, probe);
    (figure.aligned, figure.labels, figure.pinned) = (true, Labels::Inline, pinned);
    figure.footer = (room > 0).then_some(Footer::Table(Table { header, rows, room }));
    figure.legend = legend.into_iter().map(|(mark, meaning)| Key::swatch(mark.paint(), meaning)).collect();
    Picture { first_fault, anchor, ..Picture::new(summary, Body::Figure(figure)) }
}
