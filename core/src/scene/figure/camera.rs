//! Panning, zooming and pointing.

use super::arrange::{Arrangement, LEGIBLE};
use super::footer::{Footer, Strip, THINNEST_STRIP_CELL};
use super::ruler::{Origin, Ruler};
use super::{Figure, Probe, Spot};
use crate::scene::shapes::Point;

const LARGEST_SCALE: f64 = 5.0;

/// Which part of a figure is in sight. The default is the view that the figure opens with.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Camera {
    pub(super) scale: Option<f64>,
    pub(super) fitted: bool,
    /// One for each track; a figure has at most six panes.
    pub(super) origins: [Origin; 12],
    pub(super) strip_cell: Option<f64>,
    pub(super) strip_origin: Origin,
}

impl Camera {
    /// The view that shows the whole figure, whatever the size of the viewport.
    pub fn fitted() -> Self {
        Self { fitted: true, ..Self::default() }
    }

    /// The view in which cells are just large enough to read with ease.
    pub fn legible() -> Self {
        Self { scale: Some(1.0), ..Self::default() }
    }
}

impl Figure {
    fn strip_ruler(&self, arrangement: &Arrangement, camera: &Camera) -> Option<(&Strip, Ruler)> {
        let Some(Footer::Strip(strip)) = &self.footer else { return None };
        Some((strip, strip.ruler(arrangement.footer, camera)))
    }

    /// The strip's ruler, if a gesture at `point` is meant for the strip.
    fn strip_under(&self, arrangement: &Arrangement, camera: &Camera, point: Point) -> Option<Ruler> {
        let (_, ruler) = self.strip_ruler(arrangement, camera)?;
        arrangement.footer.grow(4.0).contains(point).then_some(ruler)
    }

    /// The spot under `point`.
    pub fn spot_at(&self, camera: &Camera, size: Point, point: Point) -> Option<Spot> {
        let arrangement = self.arrange(camera, size);
        if let Some((strip, ruler)) = self.strip_ruler(&arrangement, camera)
            && Strip::rect(arrangement.footer, &ruler).contains(point)
        {
            return Some(Spot::Offset(strip.range.0 + ruler.cell_at(point[0])));
        }
        let number = arrangement.panes.iter().position(|placed| placed.rect().contains(point))?;
        let place = [0, 1].map(|axis| arrangement.panes[number].rulers[axis].cell_at(point[axis]));
        Some(Spot::Cell(number, self.panes[number].fold.index(place)?))
    }

    /// The spot some columns and rows away from `spot`, held within its grid.
    pub fn neighbour(&self, spot: Spot, by: [i128; 2]) -> Option<Spot> {
        match (spot, &self.footer) {
            (Spot::Cell(number, index), _) => {
                let fold = &self.panes.get(number)?.fold;
                let place = fold.place(index).unwrap_or_default();
                let moved = [0, 1]
                    .map(|axis| place[axis].saturating_add(by[axis]).clamp(0, fold.axes[axis].extent - 1));
                Some(Spot::Cell(number, fold.index(moved).unwrap_or(fold.size - 1)))
            }
            (Spot::Offset(offset), Some(Footer::Strip(strip))) => {
                Some(Spot::Offset(offset.saturating_add(by[0]).clamp(strip.range.0, strip.range.1)))
            }
            (Spot::Offset(_), _) => None,
        }
    }

    /// Drags the grid or strip nearest to `point` by some pixels.
    pub fn pan(&self, camera: &mut Camera, size: Point, point: Point, by: Point) {
        let arrangement = self.arrange(camera, size);
        if let Some(ruler) = self.strip_under(&arrangement, camera, point) {
            camera.strip_origin = ruler.under(ruler.start - by[0] - by[1]);
        } else if let Some(number) = nearest(&arrangement, point) {
            for (axis, ruler) in arrangement.panes[number].rulers.iter().enumerate() {
                camera.origins[self.panes[number].tracks[axis]] = ruler.under(ruler.start - by[axis]);
            }
        }
    }

    /// Enlarges by `factor`, keeping what is under `point` there.
    pub fn zoom(&self, camera: &mut Camera, size: Point, point: Point, factor: f32) {
        let before = self.arrange(camera, size);
        if let Some(ruler) = self.strip_under(&before, camera, point) {
            camera.strip_cell = Some((ruler.cell * f64::from(factor)).clamp(THINNEST_STRIP_CELL, 160.0));
            if let Some(after) = self.strip_under(&before, camera, point) {
                camera.strip_origin = after.origin_with(ruler.under(point[0]), point[0]);
            }
            return;
        }
        camera.fitted = false;
        camera.scale = Some((before.scale * f64::from(factor)).clamp(before.fit.min(LEGIBLE), LARGEST_SCALE));
        let (Some(number), after) = (nearest(&before, point), self.arrange(camera, size)) else { return };
        for (axis, pixel) in point.into_iter().enumerate() {
            let (old, new) = (&before.panes[number].rulers[axis], &after.panes[number].rulers[axis]);
            let pixel = pixel.clamp(old.start, old.end());
            camera.origins[self.panes[number].tracks[axis]] = new.origin_with(old.under(pixel), pixel);
        }
    }

    /// Scrolls each grid and the strip until the first spot that `probe` lights there is in sight.
    /// The grid or strip that holds `steady` is left alone.
    pub fn reveal(&self, camera: &mut Camera, size: Point, probe: &Probe, steady: Option<Spot>) {
        let arrangement = self.arrange(camera, size);
        let held = match steady {
            Some(Spot::Cell(number, _)) => self.panes.get(number).map_or(&[][..], |pane| &pane.tracks),
            _ => &[],
        };
        let strip =
            self.strip_ruler(&arrangement, camera).filter(|_| !matches!(steady, Some(Spot::Offset(_))));
        for &spot in probe.lit.iter().rev() {
            match (spot, &strip) {
                (Spot::Cell(number, index), _) => {
                    let Some(pane) = self.panes.get(number) else { continue };
                    let Some(place) = pane.fold.place(index) else { continue };
                    for axis in (0..2).filter(|&axis| !held.contains(&pane.tracks[axis])) {
                        let ruler = &arrangement.panes[number].rulers[axis];
                        camera.origins[pane.tracks[axis]] = ruler.origin_showing(place[axis]);
                    }
                }
                (Spot::Offset(offset), Some((strip, ruler))) => {
                    camera.strip_origin = ruler.origin_showing(offset.saturating_sub(strip.range.0));
                }
                (Spot::Offset(_), None) => {}
            }
        }
    }
}

fn nearest(arrangement: &Arrangement, point: Point) -> Option<usize> {
    let distance = |number: &usize| {
        let rect = arrangement.panes[*number].rect();
        let gap = |axis: usize| (rect.min[axis] - point[axis]).max(point[axis] - rect.max[axis]).max(0.0);
        gap(0).hypot(gap(1))
    };
    (0..arrangement.panes.len()).min_by(|one, other| distance(one).total_cmp(&distance(other)))
}
