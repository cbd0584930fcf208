//! One grid of a figure: how indices fold into rows and columns, and what each cell shows.

use crate::scene::theme::Paint;

/// One direction of a grid.
#[derive(Clone, Debug)]
pub(in crate::scene) struct Axis {
    pub extent: i128,
    /// What one step adds to the index.
    pub weight: i128,
    /// The ruler shows a cell's number times this.
    pub label_scale: i128,
    /// A border follows every so many cells; later ones are heavier.
    pub borders: Vec<i128>,
}

impl Axis {
    pub fn new(extent: i128, weight: i128) -> Self {
        Self { extent, weight, label_scale: 1, borders: Vec::new() }
    }

    pub fn with_borders(self, borders: Vec<i128>) -> Self {
        Self { borders, ..self }
    }
}

/// The cell at (column, row) has index `base + column * axes[0].weight + row * axes[1].weight`.
#[derive(Clone, Debug)]
pub(in crate::scene) struct Fold {
    /// Across, then down.
    pub axes: [Axis; 2],
    pub base: i128,
    /// Cells whose index is not below this are left blank.
    pub size: i128,
}

impl Fold {
    /// A matrix whose index runs down the columns, as CuTe's does.
    pub fn column_major(rows: i128, columns: i128) -> Self {
        Self { axes: [Axis::new(columns, rows), Axis::new(rows, 1)], base: 0, size: rows * columns }
    }

    /// A line of `size` cells that is broken every `width`, as text is.
    pub fn wrapped(size: i128, width: i128) -> Self {
        let rows = Axis { label_scale: width, ..Axis::new((size + width - 1) / width, width) };
        Self { axes: [Axis::new(width, 1), rows], base: 0, size }
    }

    pub fn index(&self, [column, row]: [i128; 2]) -> Option<i128> {
        let index = self.base + column * self.axes[0].weight + row * self.axes[1].weight;
        (index < self.size).then_some(index)
    }

    /// The column and row of `index`, unless it is outside the plane that is shown.
    pub fn place(&self, index: i128) -> Option<[i128; 2]> {
        if !(0..self.size).contains(&index) {
            return None;
        }
        let place = self.axes.each_ref().map(|axis| index / axis.weight % axis.extent);
        (self.index(place) == Some(index)).then_some(place)
    }
}

/// How a figure's cells are labelled, which decides their shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::scene) enum Labels {
    Single,
    /// Two numbers, one above the other.
    Stacked,
    /// One or two numbers on one line of a flat cell, for tall figures on wide screens.
    Inline,
}

/// A number with a prefix, such as `T3`.
pub(in crate::scene) type Tag = (&'static str, i128);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::scene) struct Cell {
    pub paint: Paint,
    pub lines: [Option<Tag>; 2],
    /// Shown as a folded corner: the cell shares its offset or its element with another.
    pub shared: bool,
}

impl Cell {
    pub const EMPTY: Self = Self { paint: Paint::Empty, lines: [None; 2], shared: false };

    pub fn number(paint: Paint, number: i128) -> Self {
        Self { paint, lines: [Some(("", number)), None], shared: false }
    }

    pub fn pair(paint: Paint, above: Tag, below: Tag) -> Self {
        Self { paint, lines: [Some(above), Some(below)], shared: false }
    }
}

pub(in crate::scene) struct Pane {
    pub name: String,
    /// Follows the name, in a weaker colour.
    pub caption: String,
    pub fold: Fold,
    /// Its column and row in the figure's table of panes.
    pub slot: [usize; 2],
    /// Directions with the same number scroll together, in whichever pane they are.
    pub tracks: [usize; 2],
    pub cell: Box<dyn Fn(i128) -> Cell + Send + Sync>,
}

impl Pane {
    /// A pane in column `column` of a row of panes, which scrolls by itself.
    pub fn new(
        column: usize,
        name: impl Into<String>,
        caption: impl Into<String>,
        fold: Fold,
        cell: impl Fn(i128) -> Cell + Send + Sync + 'static,
    ) -> Self {
        let (name, caption, cell) = (name.into(), caption.into(), Box::new(cell));
        Self { name, caption, fold, slot: [column, 0], tracks: [2 * column, 2 * column + 1], cell }
    }

    /// Scrolls with the pane in `column`.
    pub fn following(self, column: usize) -> Self {
        Self { tracks: [2 * column, 2 * column + 1], ..self }
    }
}

/// The number of characters in `number`.
pub(in crate::scene) fn digits(number: i128) -> usize {
    number.unsigned_abs().checked_ilog10().unwrap_or(0) as usize + 1 + usize::from(number < 0)
}
