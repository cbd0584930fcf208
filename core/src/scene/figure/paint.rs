//! Paints the visible cells of a pane, with its title, rulers, borders and highlights.

use super::arrange::{CELL_FONT, LEGIBLE, Placed, RULER_FONT, TITLE_FONT};
use super::pane::{Axis, Cell, Pane, digits};
use super::ruler::Ruler;
use crate::scene::shapes::{Align, Point, Rect, Scene, Shape, Text, characters_width};
use crate::scene::theme::{Paint, Theme};

/// The title, the rulers and the scroll bars around a pane.
pub(super) fn surroundings(scene: &mut Scene, pane: &Pane, placed: &Placed, theme: &Theme) {
    title(scene, pane, placed, theme);
    for (axis, ruler) in placed.rulers.iter().enumerate() {
        let edge = placed.rulers[1 - axis];
        numbers(scene, ruler, axis, edge.start, (0, pane.fold.axes[axis].label_scale), theme);
        thumb(scene, ruler, axis, edge.end(), theme);
    }
}

/// The cells in sight, each with its rectangle.
pub(super) fn visible_cells(pane: &Pane, placed: &Placed) -> Vec<(Rect, Cell)> {
    let [across, down] = &placed.rulers;
    let gap = if across.cell.min(down.cell) >= 6.0 { 1.0 } else { 0.0 };
    let (wide, tall) = (across.block(), down.block());
    let columns: Vec<_> = across.multiples(wide).map(|column| (column, across.span(column, wide))).collect();
    let mut cells = Vec::new();
    for row in down.multiples(tall) {
        let (top, bottom) = down.span(row, tall);
        for &(column, (left, right)) in &columns {
            let rect = Rect { min: [left, top], max: [right - gap, bottom - gap] };
            cells.extend(pane.fold.index([column, row]).map(|index| (rect, (pane.cell)(index))));
        }
    }
    cells
}

/// Spreads the ramp over the numbers that `cells` show, and gives their range.
pub(super) fn spread_ramp(cells: &mut [(Rect, Cell)]) -> Option<(i128, i128)> {
    let number = |cell: &Cell| cell.lines[0].map(|(_, number)| number);
    let numbers = || cells.iter().filter_map(|(_, cell)| number(cell));
    let range = (numbers().min()?, numbers().max()?);
    for (_, cell) in cells {
        cell.paint = number(cell).map_or(cell.paint, |number| Paint::amount(number, range));
    }
    Some(range)
}

/// The size of labels at a scale, unless they would be too small to read.
pub(super) fn font(scale: f64) -> Option<f32> {
    (scale >= LEGIBLE).then(|| (CELL_FONT * scale.min(scale.sqrt()) as f32 * 2.0).round() / 2.0)
}

pub(super) fn cell(scene: &mut Scene, rect: Rect, cell: Cell, font: Option<f32>, theme: &Theme) {
    let [width, height] = rect.size();
    match cell.paint {
        Paint::Empty if width.min(height) >= 6.0 => scene.frame(rect, 1.0, theme.rule),
        Paint::Empty => {}
        paint => scene.fill(rect, theme.color(paint)),
    }
    if cell.shared {
        corner(scene, rect, theme);
    }
    let (Some(font), Some((prefix, number))) = (font, cell.lines[0]) else { return };
    let [x, y] = rect.center();
    let mut write = |y, text| scene.text([x, y], Align::Center, font, text, theme.ink(cell.paint));
    match cell.lines[1] {
        None => write(y, format!("{prefix}{number}")),
        Some((next, second)) if height < 2.2 * font => write(y, format!("{prefix}{number} {next}{second}")),
        Some((next, second)) => {
            write(y - 0.56 * font, format!("{prefix}{number}"));
            write(y + 0.56 * font, format!("{next}{second}"));
        }
    }
}

/// The folded corner of a cell that shares its offset.
pub(super) fn corner(scene: &mut Scene, rect: Rect, theme: &Theme) {
    let [width, height] = rect.size();
    let (side, right, top) = ((width.min(height) * 0.5).clamp(3.0, 9.0), rect.max[0], rect.min[1]);
    scene.add(Shape::Polygon(vec![[right - side, top], [right, top], [right, top + side]]), theme.warning);
}

/// The diamond on a cell that a run found wrong.
pub(super) fn measured_mark(scene: &mut Scene, [x, y]: Point, reach: f32, theme: &Theme) {
    for (reach, color) in [(reach + 1.0, theme.background), (reach, theme.text)] {
        let corners = vec![[x - reach, y], [x, y - reach], [x + reach, y], [x, y + reach]];
        scene.add(Shape::Polygon(corners), color);
    }
}

/// A double ring, which shows on cells of any colour.
pub(super) fn highlight(scene: &mut Scene, rect: Rect, theme: &Theme) {
    let rect = Rect { max: rect.max.map(|at| at - 1.0), ..rect };
    scene.frame(rect.grow(2.0), 2.0, theme.text);
    scene.frame(rect, 1.0, theme.background);
}

/// An arrow from a cell of one pane to a cell of the next. It runs along the seams between cells and
/// through the gap between the panes, so that it covers no label.
pub(super) fn arrow(scene: &mut Scene, (from, pane): (Rect, Rect), to: Rect, theme: &Theme) {
    let along = usize::from(to.min[0] < pane.max[0]);
    let at = |main: f32, cross: f32| if along == 0 { [main, cross] } else { [cross, main] };
    let (gap, leaving, arriving) =
        (pane.max[along] + 10.0, from.max[1 - along] - 0.5, to.min[1 - along] - 0.5);
    let tip = to.min[along] - 1.0;
    let path =
        vec![at(from.max[along], leaving), at(gap, leaving), at(gap, arriving), at(tip - 6.0, arriving)];
    scene.add(Shape::Line(path.clone(), 5.0), theme.background);
    scene.add(Shape::Line(path, 2.0), theme.text);
    for (size, color) in [(8.0, theme.background), (5.5, theme.text)] {
        let (front, back) = (tip - 5.5 + size, tip - 7.5 - size / 2.0);
        let head = vec![at(front, arriving), at(back, arriving + size), at(back, arriving - size)];
        scene.add(Shape::Polygon(head), color);
    }
}

fn title(scene: &mut Scene, pane: &Pane, placed: &Placed, theme: &Theme) {
    let (at, width) = placed.title;
    let [across, down] = placed.rulers.map(|ruler| ruler.block());
    let caption = match across.saturating_mul(down) {
        1 => pane.caption.clone(),
        block => format!("(1 cell in {block} drawn) {}", pane.caption),
    };
    heading(scene, at, width, &pane.name, &caption, theme);
}

pub(in crate::scene) fn heading(
    scene: &mut Scene,
    [x, y]: Point,
    width: f32,
    name: &str,
    caption: &str,
    theme: &Theme,
) {
    let name = Text::shortened(name, TITLE_FONT, width);
    let taken = Text::width(&name, TITLE_FONT) + 8.0;
    scene.text([x, y], Align::Left, TITLE_FONT, name, theme.text);
    if width - taken > 30.0 && !caption.is_empty() {
        let caption = Text::shortened(caption, CELL_FONT, width - taken);
        scene.text([x + taken, y], Align::Left, CELL_FONT, caption, theme.weak_text);
    }
}

/// The numbers beside a grid, as many as have room. Cell `n` is called `first + n * scale`.
pub(super) fn numbers(
    scene: &mut Scene,
    ruler: &Ruler,
    axis: usize,
    edge: f32,
    (first, scale): (i128, i128),
    theme: &Theme,
) {
    let longest = digits(first + ruler.cell_at(ruler.end()) * scale).max(digits(first));
    let room = if axis == 0 { characters_width(longest, RULER_FONT) + 8.0 } else { 13.0 };
    for cell in ruler.multiples(ruler.step(room.into())) {
        let (from, to) = ruler.span(cell, 1);
        let (middle, label) = (from.midpoint(to), (first + cell * scale).to_string());
        let overhang = if axis == 0 { Text::width(&label, RULER_FONT) / 2.0 - 8.0 } else { 0.0 }.max(0.0);
        if middle - overhang < ruler.start - 0.5 || middle + overhang > ruler.end() {
            continue;
        }
        match axis {
            0 => scene.text([middle, edge - 8.0], Align::Center, RULER_FONT, label, theme.weak_text),
            _ => scene.text([edge - 5.0, middle], Align::Right, RULER_FONT, label, theme.weak_text),
        }
    }
}

/// A rectangle given by its spans along `axis` and across it.
fn oriented(axis: usize, along: (f32, f32), across: (f32, f32)) -> Rect {
    let ((left, right), (top, bottom)) = if axis == 0 { (along, across) } else { (across, along) };
    Rect { min: [left, top], max: [right, bottom] }
}

pub(super) fn thumb(scene: &mut Scene, ruler: &Ruler, axis: usize, edge: f32, theme: &Theme) {
    if let Some(thumb) = ruler.thumb() {
        let across = (edge + 3.0, edge + 6.0);
        scene.fill(oriented(axis, (ruler.start, ruler.end()), across), theme.color(Paint::Muted));
        scene.fill(oriented(axis, thumb, across), theme.weak_text);
    }
}

pub(super) fn borders(scene: &mut Scene, placed: &Placed, axis: usize, along: &Axis, theme: &Theme) {
    let (ruler, other) = (&placed.rulers[axis], &placed.rulers[1 - axis]);
    let roomy = along.borders.iter().filter(|&&period| period > 1 && period as f64 * ruler.cell >= 14.0);
    for (level, &period) in roomy.enumerate() {
        let width = if ruler.cell >= 12.0 { 4.0 } else { 2.0 } + 2.0 * level.min(1) as f32;
        for cell in ruler.multiples(period).filter(|&cell| cell > 0) {
            let (at, across) = (ruler.position(cell), (other.start, other.end()));
            scene.fill(oriented(axis, (at - width / 2.0, at + width / 2.0), across), theme.background);
            if level > 0 {
                scene.fill(oriented(axis, (at - 1.0, at + 1.0), across), theme.weak_text);
            }
        }
    }
}
