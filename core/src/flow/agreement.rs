//! Whether the layouts that an element passes through mean the same by it.

use super::memory::{Content, Row};
use super::multiply::Matrix;
use super::order::Stamp;
use super::table::Table;
use super::views::Coordinate;
use super::{Fault, Multiply, Operand};
use crate::layout::Swizzle;

/// A matrix whose entries are all elements of one global tensor.
struct Tile {
    view: u16,
    /// The coordinates of its first column, and of its first row.
    down: Vec<Coordinate>,
    along: Vec<(i64, Coordinate)>,
}

/// The one mode in which the coordinates differ.
fn moving_mode<'a>(mut coordinates: impl Iterator<Item = &'a Coordinate> + Clone) -> Option<usize> {
    let first = coordinates.next()?;
    let mut modes =
        (0..first.len()).filter(|&mode| coordinates.clone().any(|other| other[mode] != first[mode]));
    modes.next().filter(|_| modes.next().is_none())
}

impl Table<'_> {
    /// The cell at `byte` was last written as `write` says, and `thread` now reads it through `operand`.
    pub(super) fn compare_views(
        &mut self,
        write: Stamp,
        event: usize,
        operand: &Operand,
        thread: u16,
        byte: i64,
    ) {
        let before = write.event as usize;
        let Some(written) = self.operand(before, true, None) else { return };
        let numbers = [written, operand].map(|side| self.views.number(&side.tensor, &mut self.sample));
        let [first, second] = numbers.map(|number| &self.views[number]);
        if !first.has_tile_of(second) || !self.run_together(before, event) {
            return;
        }
        let swizzles = [(written, first), (operand, second)].map(|(side, view)| match side.descriptor {
            Some(bits) if bits != view.swizzle().map_or(0, Swizzle::bits) => {
                Swizzle::new(bits.into(), 4, 3).ok().filter(|_| bits > 0)
            }
            _ => view.swizzle(),
        });
        let types = [written, operand].map(|side| side.tensor.element().filter(|element| element.is_float()));
        // TF32 is a float whose last bits are ignored.
        let is_retyped = matches!(types, [Some(old), Some(new)] if old != new && old.bits() == new.bits() && old.bits() < 32);
        if swizzles[0] != swizzles[1] || is_retyped {
            let (write, read) =
                (self.touch(written, true, write.thread, byte), self.touch(operand, false, thread, byte));
            self.report(if is_retyped {
                Fault::Elements { write, read }
            } else {
                Fault::Swizzles { write, read, swizzles }
            });
        }
    }

    /// The row of a global tensor that each row of A and of B is, where that is known.
    pub(super) fn check_operands(
        &mut self,
        event: usize,
        product: &Multiply,
        matrices: [&Matrix; 2],
    ) -> [Vec<Row>; 2] {
        let tiles = [(&product.a, 'A', matrices[0]), (&product.b, 'B', matrices[1])];
        let [a, b] = tiles.map(|(operand, name, matrix)| self.tile(operand, name, matrix));
        if let (Some(a), Some(b)) = (&a, &b) {
            self.compare_depths(event, a, b);
        }
        [a, b].map(|tile| {
            let Some((tile, mode)) =
                tile.and_then(|tile| moving_mode(tile.down.iter()).map(|mode| (tile, mode)))
            else {
                return Vec::new();
            };
            tile.down
                .iter()
                .map(|at| Row { view: tile.view, mode: mode as u8, index: at[mode] as i32 })
                .collect()
        })
    }

    /// Any order of rows and of columns will do, but each row has to have the same columns.
    fn tile(&mut self, operand: &Operand, name: char, matrix: &Matrix) -> Option<Tile> {
        let Content::Element { view, .. } = *matrix.contents.first()? else { return None };
        let byte_of = |content: &Content| match *content {
            Content::Element { view: own, byte } if own == view => Some(byte),
            _ => None,
        };
        let bytes: Vec<i64> = matrix.contents.iter().map(byte_of).collect::<Option<_>>()?;
        let source = &self.views[view];
        let is_whole = source
            .root
            .element()
            .is_none_or(|own| Some(own.bits()) == operand.tensor.element().map(|it| it.bits()));
        if source.extents.len() < 2 || !is_whole {
            return None;
        }
        let down =
            bytes.iter().step_by(matrix.depth).map(|&byte| source.coordinate(byte)).collect::<Option<_>>()?;
        let along = bytes[..matrix.depth]
            .iter()
            .map(|&byte| Some((byte, source.coordinate(byte)?)))
            .collect::<Option<_>>()?;
        for row in bytes.chunks(matrix.depth) {
            let implied = |k: usize| row[0] + (bytes[k] - bytes[0]);
            if let Some(k) = (0..matrix.depth).find(|&k| row[k] != implied(k)) {
                let [expected, found] = [implied(k), row[k]].map(|byte| self.spot(view, byte));
                self.report(Fault::Scrambled { span: operand.span, operand: name, expected, found });
                return None;
            }
        }
        Some(Tile { view, down, along })
    }

    fn compare_depths(&mut self, event: usize, a: &Tile, b: &Tile) -> Option<()> {
        let [of_a, of_b] = [a, b].map(|tile| moving_mode(tile.along.iter().map(|(_, at)| at)));
        let (of_a, of_b, views) = (of_a?, of_b?, [a, b].map(|tile| &self.views[tile.view]));
        if views[0].extents[of_a] != views[1].extents[of_b] || a.along.len() != b.along.len() {
            return None;
        }
        let is_relative = self.is_specialised || views.iter().any(|view| view.is_guess);
        let apart = if is_relative { a.along[0].1[of_a] - b.along[0].1[of_b] } else { 0 };
        let (left, right) =
            a.along.iter().zip(&b.along).find(|(left, right)| left.1[of_a] - right.1[of_b] != apart)?;
        let (a, b) = (self.spot(a.view, left.0), self.spot(b.view, right.0));
        self.report(Fault::Depths { span: self.script.events[event].span, a, b });
        Some(())
    }

    /// Sums are stored to global memory. The row of A and the row of B that each is over have to be two of its coordinates.
    pub(super) fn check_placement(
        &mut self,
        operand: &Operand,
        view: u16,
        stored: impl Iterator<Item = (u16, i64, Content)>,
    ) {
        let target = &self.views[view];
        // For each factor, the modes that may still be its own, and how far the tile is moved along them.
        let mut candidates: [Option<Vec<(usize, i64)>>; 2] = [None, None];
        for (thread, byte, content) in stored {
            let (Content::Product { event: made, rows }, Some(place)) = (content, target.coordinate(byte))
            else {
                continue;
            };
            let fitting = |row: Row| {
                let extent = self.views[row.view].extents[usize::from(row.mode)];
                (0..place.len()).filter(move |&mode| target.extents[mode] == extent)
            };
            // A workspace has other extents, and an order of its own.
            if place.len() < 2 || rows.iter().flatten().any(|&row| fitting(row).next().is_none()) {
                return;
            }
            let mut is_misplaced = false;
            for (row, candidates) in rows.iter().zip(&mut candidates) {
                let Some(row) = *row else { continue };
                let apart = |mode: usize| place[mode] - i64::from(row.index);
                let is_relative = self.is_specialised || target.is_guess || self.views[row.view].is_guess;
                let start = |mode| (mode, if is_relative { apart(mode) } else { 0 });
                let candidates = candidates.get_or_insert_with(|| fitting(row).map(start).collect());
                candidates.retain(|&(mode, distance)| apart(mode) == distance);
                is_misplaced |= candidates.is_empty();
            }
            // Both may not claim the same mode.
            is_misplaced |= matches!(&candidates, [Some(a), Some(b)] if a.len() == 1 && b.len() == 1 && a[0].0 == b[0].0 && rows[0].map(|row| row.index) != rows[1].map(|row| row.index));
            if is_misplaced {
                let named = |row: Row| (self.script.name_of(&self.views[row.view].root), row.index.into());
                let (factors, multiplied) =
                    (rows.map(|row| row.map(named)), self.script.events[made as usize].span);
                let store = self.touch(operand, true, thread, byte);
                return self.report(Fault::Misplaced { store, multiplied, factors });
            }
        }
    }
}
