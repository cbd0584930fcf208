//! Who holds what: thread-value maps, alone, as a copy's two sides, and as an MMA's three operands.

use super::count;
use crate::hardware::banks::WARP;
use crate::scene::figure::{Cell, Figure, Fold, Key, Labels, Pane, Probe, Spot, digits};
use crate::scene::map::Map;
use crate::scene::picture::{Body, Controls, Picture};
use crate::scene::theme::Paint;

const LANES: i128 = WARP as i128;

/// A tile, and the layout from (thread, value) to its column-major index.
#[derive(Clone)]
struct Tile {
    map: Map,
    rows: i128,
    columns: i128,
    threads: i128,
}

impl Tile {
    fn new(map: &Map, [rows, columns]: [i128; 2]) -> Self {
        let threads = map.extents().first().copied().unwrap_or(1);
        Self { map: map.clone(), rows: rows.max(1), columns: columns.max(1), threads }
    }

    fn values(&self) -> i128 {
        self.map.size() / self.threads
    }

    /// The (thread, value) pairs that hold an element, up to `limit` of them.
    fn owners(&self, element: i128, limit: usize) -> Vec<(i128, i128)> {
        let indices = self.map.indices_at(element, if self.map.may_alias() { limit } else { 1 }).0;
        indices.into_iter().map(|index| (index % self.threads, index / self.threads)).collect()
    }

    /// The value under which `thread` holds an element.
    fn value_in(&self, thread: i128, element: i128, by_value: &Option<Map>) -> Option<i128> {
        by_value.as_ref()?.index_at(element - self.map.at(thread))
    }

    fn elements_of(&self, thread: i128) -> impl Iterator<Item = i128> {
        (0..self.values().min(256)).map(move |value| self.map.at(thread + value * self.threads))
    }

    fn describe(&self, element: i128) -> String {
        let owners = self.owners(element, 5);
        let names: Vec<_> =
            owners.iter().take(3).map(|(thread, value)| format!("thread {thread} value {value}")).collect();
        let holders = match owners.len() {
            0 => "no thread".into(),
            1..=3 => names.join(", "),
            _ => names.join(", ") + " and more",
        };
        format!("({},{}): {holders}", element % self.rows, element / self.rows)
    }

    fn pane(&self, column: usize, name: &str, focus: Focus) -> Pane {
        let (tile, by_value) = (self.clone(), self.map.without_first_mode());
        let cell = move |element| {
            let owners = tile.owners(element, 2);
            let in_focus = |thread| Some((thread, tile.value_in(thread, element, &by_value)?));
            let chosen = match owners.first() {
                Some(&owner) if focus.holds(owner.0) => Some(owner),
                _ if owners.len() > 1 => (focus.first..focus.end.min(tile.threads)).find_map(in_focus),
                _ => None,
            };
            let Some((thread, value)) = chosen.or(owners.first().copied()) else { return Cell::EMPTY };
            Cell { shared: owners.len() > 1, ..Cell::pair(focus.paint(thread), ("T", thread), ("V", value)) }
        };
        Pane::new(column, name, self.map.text(), Fold::column_major(self.rows, self.columns), cell)
    }
}

/// The threads that are shown in colour.
#[derive(Clone, Copy)]
struct Focus {
    first: i128,
    end: i128,
}

impl Focus {
    fn choose(threads: i128, controls: &mut Controls) -> Self {
        let options = ["all threads", "one thread", "one warp"];
        match controls.option("show", options.into_iter().take(if threads > LANES { 3 } else { 2 })) {
            0 => Self { first: 0, end: threads },
            1 => {
                let first = controls.number("thread", threads, 0);
                Self { first, end: first + 1 }
            }
            _ => {
                let first = LANES * controls.number("warp", (threads + LANES - 1) / LANES, 0);
                Self { first, end: first + LANES }
            }
        }
    }

    fn holds(self, thread: i128) -> bool {
        (self.first..self.end).contains(&thread)
    }

    fn is_by_warp(self) -> bool {
        self.end - self.first > LANES
    }

    fn paint(self, thread: i128) -> Paint {
        match self.holds(thread) {
            true if self.is_by_warp() => {
                Paint::Group { hue: (thread / LANES % 8) as u8, shade: (thread % 4) as u8 }
            }
            true => Paint::one_of_32(thread),
            false => Paint::Muted,
        }
    }

    /// The figure of some tiles' panes, with the legend that they need.
    fn figure(
        self,
        panes: Vec<Pane>,
        tiles: &[&Tile],
        probe: impl Fn(Spot) -> Option<Probe> + Send + Sync + 'static,
    ) -> Figure {
        let threads = tiles.iter().map(|tile| tile.threads).max().unwrap_or(1);
        let values = tiles.iter().map(|tile| tile.values()).max().unwrap_or(1);
        let mut figure = Figure::new(panes, digits(threads - 1) + digits(values - 1) + 3, probe);
        (figure.labels, figure.overview) = (Labels::Inline, true);
        figure.legend = vec![match self.end - self.first {
            1 => Key::swatch(self.paint(self.first), format!("thread {}", self.first)),
            shown if self.is_by_warp() => Key::numbered("warp", (shown + LANES - 1) / LANES, 8, Paint::group),
            shown => Key::numbered("lane", shown, LANES, Paint::one_of_32),
        }];
        figure
            .legend
            .extend((self.end - self.first < threads).then(|| Key::swatch(Paint::Muted, "other threads")));
        figure.legend.extend(
            tiles.iter().any(|tile| tile.map.may_alias()).then_some(Key::Shared("held more than once")),
        );
        figure
    }
}

/// A rank-2 layout read as (thread, value), on a tile whose height can be chosen unless its `rows` are known.
pub(crate) fn thread_values(map: &Map, rows: Option<i128>, controls: &mut Controls) -> Picture {
    let covered = map.range().1 + 1;
    let mut heights: Vec<_> = (1..=covered.min(1024)).filter(|rows| covered % rows == 0).collect();
    let squarest =
        heights.iter().position(|rows| rows * rows >= covered).unwrap_or(heights.len().saturating_sub(1));
    heights.rotate_left(squarest);
    let heights = rows.map_or(heights, |rows| vec![rows]);
    let chosen = controls.option("tile", heights.iter().map(|rows| format!("{rows} x {}", covered / rows)));
    let rows = heights.get(chosen).copied().unwrap_or(1);
    let tile = Tile::new(map, [rows, covered / rows]);
    let focus = Focus::choose(tile.threads, controls);

    let (drawn, probed) = (tile.clone(), tile.clone());
    let cell = move |index| {
        let element = drawn.map.at(index);
        Cell::pair(focus.paint(index % drawn.threads), ("r", element % rows), ("c", element / rows))
    };
    let table = Fold::column_major(tile.threads, tile.values());
    let panes =
        vec![Pane::new(1, "Threads", "down, values across", table, cell), tile.pane(0, "Tile", focus)];
    let probe = move |spot| {
        let Spot::Cell(pane, index) = spot else { return None };
        let element = if pane == 0 { probed.map.at(index) } else { index };
        let held = if pane == 0 { Some(index) } else { probed.map.index_at(element) };
        let lit = held.map(|index| Spot::Cell(0, index)).into_iter().chain([Spot::Cell(1, element)]);
        let lines = [probed.describe(element)].into_iter().chain(held.map(|index| probed.map.account(index)));
        Some(Probe::new(lit.collect(), lines.collect()))
    };
    let mut figure = focus.figure(panes, &[&tile], probe);
    figure.label_length = figure.label_length.max(digits(rows - 1) + digits(tile.columns - 1) + 3);
    figure.overview = false;
    let summary =
        format!("Read as {} with {} each.", count(tile.threads, "thread"), count(tile.values(), "value"));
    Picture::of(map, summary, figure)
}

/// The tile of a copy, as its threads read it and as they write it.
pub(crate) fn copy(source: &Map, destination: &Map, shape: [i128; 2], controls: &mut Controls) -> Picture {
    let tiles = [Tile::new(source, shape), Tile::new(destination, shape)];
    let focus = Focus::choose(tiles[0].threads, controls);
    let panes = vec![tiles[0].pane(0, "Source", focus), tiles[1].pane(1, "Destination", focus).following(0)];
    let probed = tiles.clone();
    let probe = move |spot| {
        let Spot::Cell(_, element) = spot else { return None };
        let lines = vec![
            format!("read    {}", probed[0].describe(element)),
            format!("written {}", probed[1].describe(element)),
        ];
        Some(Probe::new(vec![Spot::Cell(0, element), Spot::Cell(1, element)], lines))
    };
    let [rows, columns] = shape;
    let summary = format!("{} copy a tile of {rows} x {columns}.", count(tiles[0].threads, "thread"));
    let properties = vec![
        ("tile", format!("{rows} x {columns}")),
        ("threads", tiles[0].threads.to_string()),
        ("values read", tiles[0].values().to_string()),
        ("values written", tiles[1].values().to_string()),
    ];
    let figure = focus.figure(panes, &tiles.each_ref(), probe);
    Picture { properties, subject: Map::matrix(shape), ..Picture::new(summary, Body::Figure(figure)) }
}

/// C with A to its left and B above it, so that a row of A and a column of B meet in their element of C.
pub(crate) fn mma([a, b, c]: [&Map; 3], [m, n, k]: [i128; 3], controls: &mut Controls) -> Picture {
    let tiles = [Tile::new(c, [m, n]), Tile::new(a, [m, k]), Tile::new(b, [n, k])];
    let (m, n, k) = (tiles[0].rows, tiles[0].columns, tiles[1].columns);
    let focus = Focus::choose(tiles[0].threads, controls);
    let [along_m, along_n, along_k] = [0, 1, 2];
    let placed = |tile: &Tile, name, caption, slot, tracks| Pane {
        slot,
        tracks,
        caption,
        ..tile.pane(0, name, focus)
    };
    let mut panes = vec![
        placed(&tiles[0], "C", format!("M x N = {m} x {n}"), [1, 1], [along_n, along_m]),
        placed(&tiles[1], "A", format!("M x K = {m} x {k}"), [0, 1], [along_k, along_m]),
        placed(&tiles[2], "B", format!("K x N = {k} x {n}"), [1, 0], [along_n, along_k]),
    ];
    panes[2].fold.axes.reverse();

    let probed = tiles.clone();
    let probe = move |spot| {
        let Spot::Cell(pane, element) = spot else { return None };
        let mut probe = Probe::new(
            vec![spot],
            vec![format!("{}{}", ["C", "A", "B"][pane], probed[pane].describe(element))],
        );
        if let Some(&(thread, _)) = probed[pane].owners(element, 1).first() {
            for (pane, tile) in probed
                .iter()
                .enumerate()
                .filter(|(_, tile)| !tile.map.is_aliased(tile.map.at(0)) || tile.values() <= 32)
            {
                probe.lit.extend(tile.elements_of(thread).map(|element| Spot::Cell(pane, element)));
            }
            let (warp, lane) = (thread / LANES, thread % LANES);
            probe.lines.push(format!(
                "thread {thread} is lane {lane} of warp {warp}; its other values are outlined too"
            ));
        }
        Some(probe)
    };
    let summary =
        format!("{} compute C += A·B on a tile of {m} x {n} x {k}.", count(tiles[0].threads, "thread"));
    let mut properties =
        vec![("M x N x K", format!("{m} x {n} x {k}")), ("threads", tiles[0].threads.to_string())];
    properties.extend(
        [("values of A", 1), ("values of B", 2), ("values of C", 0)]
            .map(|(name, tile)| (name, tiles[tile].values().to_string())),
    );
    let mut figure = focus.figure(panes, &tiles.each_ref(), probe);
    figure.aligned = true;
    let operands = vec![("C", [m, n]), ("A", [m, k]), ("B", [n, k])];
    Picture {
        properties,
        operands,
        subject: Map::matrix([m, n]),
        ..Picture::new(summary, Body::Figure(figure))
    }
}
