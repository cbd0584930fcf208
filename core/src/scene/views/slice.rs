//! A view on its greyed parent.

use std::sync::Arc;

use super::{count, short_line};
use crate::scene::figure::{Cell, Figure, Key, Pane, Probe, Spot, digits};
use crate::scene::map::{Map, SMALL};
use crate::scene::picture::Picture;
use crate::scene::theme::Paint;

/// From an index of one layout to the same element's index in the other.
type Link = Arc<dyn Fn(i128) -> Option<i128> + Send + Sync>;

/// Every `step`th element from `start` on along one mode of `parent`, as many as `view` has there.
pub(crate) fn slice_along(parent: &Map, view: &Map, axis: usize, start: i128, step: i128) -> Picture {
    let along = axis..axis + 1;
    let (whole, taken) = (parent.axis(along.clone()), view.axis(along).extent);
    let (weight, extent) = (whole.weight, whole.extent);
    let relink = move |index: i128, from: i128, moved: i128, to: i128| {
        (0..to).contains(&moved).then(|| index % weight + weight * (moved + to * (index / weight / from)))
    };
    let position = move |number: i128| start.saturating_add(number.saturating_mul(step));
    let up = move |index| relink(index, taken, position(index / weight % taken), extent);
    let down = move |index| {
        let distance = index / weight % extent - start;
        relink(index, extent, distance.checked_div(step).filter(|number| number * step == distance)?, taken)
    };
    let first_outside = match step {
        _ if !(0..extent).contains(&start) => 0,
        0 => taken,
        1.. => (extent - 1 - start) / step + 1,
        _ => start / -step + 1,
    };
    let fault = (first_outside < taken).then(|| first_outside * weight);
    // A swizzled view has the move inside its layout.
    let base = match parent.concrete().swizzle() {
        Some(_) => 0,
        None => parent.offset_of_mode(axis, start),
    };
    picture(parent, view, base, [Arc::new(up), Arc::new(down)], fault)
}

/// The elements of `parent` that lie at `base` plus an offset of `view`.
pub(crate) fn slice_at(parent: &Map, view: &Map, base: i128) -> Picture {
    let link = |from: &Map, to: &Map, shift: i128| -> Link {
        let (from, to) = (from.clone(), to.clone());
        Arc::new(move |index| to.index_at(from.at(index) + shift))
    };
    let is_outside = |&index: &i128| parent.indices_at(view.at(index) + base, 1) == (vec![], true);
    let past_the_ends = view.first_outside(parent.range().0 - base, parent.range().1 - base);
    let fault = (0..view.size().min(SMALL / 16)).find(is_outside).or(past_the_ends);
    picture(parent, view, base, [link(view, parent, base), link(parent, view, -base)], fault)
}

fn picture(parent: &Map, view: &Map, base: i128, [up, down]: [Link; 2], fault: Option<i128>) -> Picture {
    let indices = (0, view.size() - 1);
    let in_view = {
        let (view, parent, up) = (view.clone(), parent.clone(), up.clone());
        move |index| match up(index) {
            Some(there) => Cell::number(
                Paint::amount(index + view.size() / 4, (0, view.size() * 5 / 4)),
                parent.at(there),
            ),
            None => Cell::number(Paint::Wrong, base.saturating_add(view.at(index))),
        }
    };
    let in_parent = {
        let (parent, down, in_view) = (parent.clone(), down.clone(), in_view.clone());
        move |index| down(index).map_or_else(|| Cell::number(Paint::Muted, parent.at(index)), &in_view)
    };
    let panes = vec![
        Pane::new(1, "View", view.text(), view.fold(short_line(view.size())), in_view),
        Pane::new(0, "Parent", parent.text(), parent.fold(12.max(short_line(parent.size()))), in_parent),
    ];
    let maps = [view.clone(), parent.clone()];
    let probe = move |spot| {
        let Spot::Cell(pane, index) = spot else { return None };
        let (inner, outer) = if pane == 0 { (Some(index), up(index)) } else { (down(index), Some(index)) };
        let lines = vec![
            inner.map_or("not in the view".into(), |index| format!("view:   {}", maps[0].account(index))),
            outer.map_or("outside the parent".into(), |index| format!("parent: {}", maps[1].account(index))),
        ];
        let lit = [inner.map(|index| Spot::Cell(0, index)), outer.map(|index| Spot::Cell(1, index))];
        Some(Probe::new(lit.into_iter().flatten().collect(), lines))
    };
    let mut figure =
        Figure::new(panes, parent.label_length().max(digits(base.saturating_add(view.range().1))), probe);
    let paints = (6..30).map(|step| Paint::amount(step, (0, 29))).collect();
    figure.legend = vec![
        Key::Scale(format!("index in the view {}", indices.0), paints, indices.1.to_string()),
        Key::swatch(Paint::Muted, "rest of the parent"),
    ];
    figure.legend.extend(fault.map(|_| Key::swatch(Paint::Wrong, "outside the parent")));
    let beyond = if fault.is_some() { ", not all of them inside it" } else { "" };
    let summary = format!(
        "{} from offset {base} of a parent of {}{beyond}.",
        count(view.size(), "element"),
        parent.size()
    );
    Picture {
        first_fault: fault.map(|index| Spot::Cell(0, index)),
        anchor: Some(Spot::Cell(0, 0)),
        ..Picture::of(view, summary, figure)
    }
}
