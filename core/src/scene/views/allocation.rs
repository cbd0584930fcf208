//! What a layout spans, against the buffer that it is laid over.

use super::count;
use crate::scene::figure::{Bar, Cell, Figure, Footer, Key, Pane, Probe, Spot};
use crate::scene::map::Map;
use crate::scene::picture::Picture;
use crate::scene::theme::Paint;

/// Offset 0 of `map` lies `start` bytes into a buffer of `bytes`, whose size the code writes as `formula`.
pub(crate) fn allocation(map: &Map, bits: u32, start: i128, bytes: i128, formula: &str) -> Picture {
    let bits = i128::from(bits.max(1));
    let (least, most) = map.range();
    let fitting = (-(8 * start).div_euclid(bits), (8 * (bytes - start)).div_euclid(bits) - 1);
    let first_byte = move |offset: i128| start + (offset * bits).div_euclid(8);
    let (from, to) = (first_byte(least), start + ((most + 1) * bits + 7).div_euclid(8));
    let (under, over) = ((to.min(0) - from).max(0), (to - bytes.max(from)).max(0));
    let fault = map.first_outside(fitting.0, fitting.1);

    let (drawn, probed) = (map.clone(), map.clone());
    let inside = (fitting.0.max(least), fitting.1.min(most).max(least));
    let fits = move |offset: i128| (fitting.0..=fitting.1).contains(&offset);
    let cell = move |index| {
        let offset = drawn.at(index);
        Cell::number(if fits(offset) { Paint::amount(offset, inside) } else { Paint::Wrong }, offset)
    };
    let probe = move |spot| {
        let Spot::Cell(_, index) = spot else { return None };
        let (offset, place) = (probed.at(index), if fits(probed.at(index)) { "inside" } else { "outside" });
        let verdict =
            format!("starts at byte {}, {place} the buffer of {}", first_byte(offset), count(bytes, "byte"));
        Some(Probe::new(vec![spot], vec![probed.account(index), verdict]))
    };

    let sized = |length: i128, paint, words: &str| (length, paint, format!("{length} {words}"));
    let blank = |length: i128| (length, Paint::Empty, String::new());
    let written = if formula == bytes.to_string() { String::new() } else { format!("{formula} = ") };
    let buffer = Bar {
        name: "Buffer",
        caption: format!("{written}{}", count(bytes, "byte")),
        stretches: vec![blank(-from.min(0)), sized(bytes, Paint::Group { hue: 6, shade: 1 }, "allocated")],
    };
    let span = Bar {
        name: "Layout",
        caption: format!("bytes {from} to {}", to - 1),
        stretches: vec![
            blank(from.max(0)),
            sized(under, Paint::Wrong, "before the start"),
            sized(to - from - under - over, Paint::Amount(0.5), "inside"),
            sized(over, Paint::Wrong, "past the end"),
        ],
    };
    let mut figure =
        Figure::new(vec![Pane::new(0, "Offsets", map.text(), map.fold(16), cell)], map.label_length(), probe);
    figure.footer = Some(Footer::Bars(vec![buffer, span]));
    figure.legend = vec![Key::ramp("offset inside the buffer", inside)];
    figure.legend.extend(fault.map(|_| Key::swatch(Paint::Wrong, "outside it")));
    let verdict = match under + over {
        0 => "It fits.".into(),
        outside => format!("It overruns by {}.", count(outside, "byte")),
    };
    let summary =
        format!("The layout spans {} and the buffer has {bytes}. {verdict}", count(to - from, "byte"));
    Picture { first_fault: fault.map(|index| Spot::Cell(0, index)), ..Picture::of(map, summary, figure) }
}
