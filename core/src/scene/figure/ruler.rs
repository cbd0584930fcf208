//! Where the cells of one axis fall on the screen, however many there are.

/// Cells thinner than this are drawn in blocks, which is what bounds the cost of a frame.
const THINNEST_BLOCK: f64 = 4.0;

/// A position along an axis, in cells. The whole part is kept apart so that it stays exact beyond 2^53.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Origin {
    whole: i128,
    part: f64,
}

impl Origin {
    pub(super) fn at(cell: i128) -> Self {
        Self { whole: cell, part: 0.0 }
    }

    pub(super) fn moved(self, cells: f64) -> Self {
        let total = self.part + cells;
        Self { whole: self.whole.saturating_add(total.floor() as i128), part: total - total.floor() }
    }

    fn distance_to(self, cell: i128) -> f64 {
        cell.saturating_sub(self.whole) as f64 - self.part
    }
}

/// The visible stretch of an axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ruler {
    pub start: f32,
    pub length: f32,
    /// Pixels per cell.
    pub cell: f64,
    pub extent: i128,
    origin: Origin,
}

impl Ruler {
    /// Starts at `origin`, or as near to it as keeps the stretch inside the axis.
    pub(super) fn new(start: f32, length: f32, cell: f64, extent: i128, origin: Origin) -> Self {
        // The stretch holds a whole number of cells, so that at rest no label is cut.
        let visible = f64::from(length) / cell;
        let visible =
            if visible >= 1.0 && cell >= THINNEST_BLOCK { (visible + 0.01).floor() } else { visible };
        let length = (visible * cell) as f32;
        let origin = if origin.whole < 0 || extent as f64 <= visible {
            Origin::default()
        } else if origin.distance_to(extent) < visible {
            Origin::at(extent).moved(-visible)
        } else {
            origin
        };
        Self { start, length, cell, extent, origin }
    }

    pub(super) fn end(&self) -> f32 {
        self.start + self.length
    }

    /// The pixel at which `cell` begins, held within reach of the stretch.
    pub(super) fn position(&self, cell: i128) -> f32 {
        (self.start + (self.origin.distance_to(cell) * self.cell).clamp(-1e5, 1e5) as f32).round()
    }

    /// The pixels that `count` cells from `cell` cover.
    pub(super) fn span(&self, cell: i128, count: i128) -> (f32, f32) {
        (self.position(cell), self.position(cell.saturating_add(count).min(self.extent)))
    }

    pub(super) fn under(&self, pixel: f32) -> Origin {
        self.origin.moved(f64::from(pixel - self.start) / self.cell)
    }

    pub(super) fn cell_at(&self, pixel: f32) -> i128 {
        self.under(pixel).whole.clamp(0, (self.extent - 1).max(0))
    }

    /// The origin that would bring `place` to `pixel`.
    pub(super) fn origin_with(&self, place: Origin, pixel: f32) -> Origin {
        place.moved(-f64::from(pixel - self.start) / self.cell)
    }

    /// The origin that shows `cell`: the present one if it does, else one with the cell in the middle.
    pub(super) fn origin_showing(&self, cell: i128) -> Origin {
        let (from, to) = self.span(cell, 1);
        if from >= self.start - 1.0 && to <= self.end() + 1.0 {
            return self.origin;
        }
        Origin::at(cell.saturating_sub((f64::from(self.length) / self.cell / 2.0) as i128))
    }

    /// The least power of two of cells that is at least `pixels` long.
    pub(super) fn step(&self, pixels: f64) -> i128 {
        1 << (pixels / self.cell).log2().ceil().clamp(0.0, 120.0) as u32
    }

    /// How many cells are drawn as one.
    pub(super) fn block(&self) -> i128 {
        self.step(THINNEST_BLOCK)
    }

    /// The multiples of `step` whose runs of `step` cells touch the stretch.
    pub(super) fn multiples(&self, step: i128) -> impl Iterator<Item = i128> + use<> {
        let last = self.cell_at(self.end() - 0.5);
        (self.origin.whole / step..=last.div_euclid(step)).map(move |count| count * step)
    }

    /// The pixels of a scroll bar's thumb, if part of the axis is out of sight.
    pub(super) fn thumb(&self) -> Option<(f32, f32)> {
        let hidden = self.extent as f64 - f64::from(self.length) / self.cell;
        if hidden * self.cell < 1.0 {
            return None;
        }
        let length = (self.length * (1.0 - hidden / self.extent as f64) as f32).max(self.length.min(14.0));
        let from = self.start + (self.length - length) * (-self.origin.distance_to(0) / hidden) as f32;
        Some((from, from + length))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_far_beyond_a_doubles_precision_are_still_told_apart() {
        let far = (1 << 62) + 5;
        let ruler = Ruler::new(10.0, 300.0, 30.0, 1 << 63, Origin::at(far));
        assert_eq!(ruler.cell_at(75.0), far + 2);
        assert_eq!(ruler.span(far + 2, 1), (70.0, 100.0));
    }

    #[test]
    fn the_number_of_blocks_depends_on_the_pixels_alone() {
        for power in 0..100 {
            let extent = 3i128 << power;
            let ruler = Ruler::new(0.0, 800.0, 800.0 / extent as f64, extent, Origin::default());
            assert!(ruler.multiples(ruler.block()).count() <= 201);
        }
    }

    #[test]
    fn scrolling_stops_at_the_end() {
        let ruler = Ruler::new(0.0, 100.0, 10.0, 64, Origin::at(1000));
        assert_eq!((ruler.cell_at(0.5), ruler.cell_at(99.5)), (54, 63));
    }
}
