//! A divide or a product: the source and the result, coloured by tile.

use super::{count, short_line};
use crate::scene::figure::{Cell, Figure, Key, Pane, Probe, Spot, digits};
use crate::scene::map::{Map, SMALL};
use crate::scene::picture::{Controls, Picture};
use crate::scene::theme::Paint;

/// `zipped` has the result's elements as (element of a tile, tile). The three layouts are linked through
/// their offsets, so the picture is the same for the logical, zipped, tiled and flat forms.
pub(crate) fn tiles(source: &Map, result: &Map, zipped: &Map, controls: &mut Controls) -> Picture {
    let tile_size = zipped.extents().first().copied().unwrap_or(1);
    let tile_count = zipped.size() / tile_size;
    let labels = controls.option("labels", ["offset", "tile", "place in the tile"]);
    // Where tiles overlap, an index tells more than its offset does, if the result is the zipped form itself.
    let is_zipped = result.concrete() == zipped.concrete();
    let place = {
        let (maps, zipped) = ([result.clone(), source.clone()], zipped.clone());
        move |pane: usize, index| {
            let offset = maps[pane].at(index);
            let place = if pane == 0 && is_zipped { Some(index) } else { zipped.index_at(offset) };
            (offset, place.map(|place| (place / tile_size, place % tile_size)))
        }
    };
    let cell = |pane: usize| {
        let (place, zipped) = (place.clone(), zipped.clone());
        move |index| match place(pane, index) {
            (offset, Some((tile, within))) => {
                let label = [offset, tile, within][labels];
                Cell { shared: zipped.is_aliased(offset), ..Cell::number(tile_paint(tile), label) }
            }
            (offset, None) => Cell::number(Paint::Wrong, offset),
        }
    };
    let panes = vec![
        Pane::new(1, "Result", result.text(), result.fold(short_line(result.size())), cell(0)),
        Pane::new(0, "Source", source.text(), source.fold(short_line(source.size())), cell(1)),
    ];
    let dropped = (0..source.size().min(SMALL / 16))
        .find(|&index| zipped.indices_at(source.at(index), 1) == (vec![], true));

    let maps = [result.clone(), source.clone()];
    let probe = move |spot| {
        let Spot::Cell(pane, index) = spot else { return None };
        let (offset, tile) = place(pane, index);
        let twin = maps[1 - pane].index_at(offset).map(|index| Spot::Cell(1 - pane, index));
        let membership =
            tile.map_or("in no tile".into(), |(tile, within)| format!("element {within} of tile {tile}"));
        Some(Probe::new(
            [spot].into_iter().chain(twin).collect(),
            vec![maps[pane].account(index), membership],
        ))
    };
    let label_length =
        source.label_length().max(result.label_length()).max(digits(tile_count.max(tile_size) - 1));
    let mut figure = Figure::new(panes, label_length, probe);
    figure.overview = true;
    figure.legend = vec![Key::numbered("tile", tile_count, 21, tile_paint)];
    figure.legend.extend(zipped.may_alias().then_some(Key::Shared("in several tiles")));
    figure.legend.extend(dropped.map(|_| Key::swatch(Paint::Wrong, "in no tile")));
    let summary = format!("{} of {}.", count(tile_count, "tile"), count(tile_size, "element"));
    Picture { first_fault: dropped.map(|index| Spot::Cell(1, index)), ..Picture::of(result, summary, figure) }
}

/// Seven hues, so that neighbours differ when a power of two of tiles make a column, and none looks like a fault.
fn tile_paint(tile: i128) -> Paint {
    Paint::Group { hue: (tile % 7) as u8, shade: [1, 3, 0][(tile / 7 % 3) as usize] }
}
