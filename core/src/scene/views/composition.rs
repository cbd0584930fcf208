//! A composition: B, A and the result side by side, with the path i → B(i) → A(B(i)).

use super::short_line;
use crate::scene::figure::{Cell, Figure, Key, Labels, Pane, Probe, Spot, digits};
use crate::scene::map::{Map, SMALL};
use crate::scene::picture::Picture;
use crate::scene::theme::Paint;

const RESULT: usize = 0;
const INNER: usize = 1;
const OUTER: usize = 2;

#[derive(Clone)]
struct Operands {
    a: Map,
    b: Map,
    /// Nothing if the composition is refused.
    result: Option<Map>,
}

impl Operands {
    fn expected(&self, index: i128) -> i128 {
        self.a.at(self.b.at(index))
    }

    fn is_inside(&self, index: i128) -> bool {
        (0..self.a.size()).contains(&self.b.at(index))
    }

    /// The result's value, where it is not the expected one.
    fn wrong(&self, index: i128) -> Option<i128> {
        self.result.as_ref().map(|result| result.at(index)).filter(|&got| got != self.expected(index))
    }

    fn paint(&self, index: i128) -> Paint {
        if self.is_inside(index) { Paint::amount(self.expected(index), self.a.range()) } else { Paint::Muted }
    }

    fn result_cell(&self, index: i128) -> Cell {
        // Past A's end a mismatch is ordinary: such elements are predicated away.
        let paint = if self.is_inside(index) { Paint::Wrong } else { Paint::Harmless };
        match self.wrong(index) {
            Some(got) => Cell::pair(paint, ("", got), ("≠", self.expected(index))),
            None => Cell::number(self.paint(index), self.expected(index)),
        }
    }

    fn outer_cell(&self, index: i128) -> Cell {
        let paint = self.b.index_at(index).map_or(Paint::Muted, |reached| self.paint(reached));
        Cell::number(paint, self.a.at(index))
    }

    fn probe(&self, spot: Spot) -> Option<Probe> {
        let Spot::Cell(pane, pointed) = spot else { return None };
        let Some(index) = (if pane == OUTER { self.b.index_at(pointed) } else { Some(pointed) }) else {
            return Some(Probe::new(
                vec![spot],
                vec![format!("A: {}", self.a.account(pointed)), "B never gives this index".into()],
            ));
        };
        let between = self.b.at(index);
        let beyond = if self.is_inside(index) { "" } else { ", past A's end" };
        let path = format!(
            "i = {index} → B(i) = {between}{beyond} → A{} = {}",
            parenthesised(self.a.coordinate(between)),
            self.a.sum(between)
        );
        let verdict = self.result.as_ref().map(|result| {
            let verdict = if self.wrong(index).is_some() {
                format!("not {}", self.expected(index))
            } else {
                "as it should".into()
            };
            format!("the result at {} gives {}, {verdict}", result.coordinate(index), result.sum(index))
        });
        let lit = vec![Spot::Cell(RESULT, index), Spot::Cell(INNER, index), Spot::Cell(OUTER, between)];
        let arrows = vec![[lit[INNER], lit[OUTER]], [lit[OUTER], lit[RESULT]]];
        Some(Probe { lit, lines: [path].into_iter().chain(verdict).collect(), arrows, rows: Vec::new() })
    }
}

fn parenthesised(coordinate: String) -> String {
    if coordinate.starts_with('(') { coordinate } else { format!("({coordinate})") }
}

/// `witness` is an index at which the result was found wrong, perhaps for other run-time values.
pub(crate) fn composition(a: &Map, b: &Map, result: Option<&Map>, witness: Option<i128>) -> Picture {
    let operands = Operands { a: a.clone(), b: b.clone(), result: result.cloned() };
    let candidates =
        || (0..b.size().min(SMALL / 16)).chain(witness.filter(|index| (0..b.size()).contains(index)));
    let mismatches: Vec<_> = candidates().filter(|&index| operands.wrong(index).is_some()).collect();
    let (inside, beyond): (Vec<i128>, Vec<i128>) =
        mismatches.iter().partition(|&&index| operands.is_inside(index));
    let first = inside.first().or(beyond.first()).copied();

    let with = |cell: fn(&Operands, i128) -> Cell| {
        let operands = operands.clone();
        move |index| cell(&operands, index)
    };
    let fold = b.fold(short_line(b.size()));
    let (name, text) = result.map_or(("A(B(i))", "is no layout here"), |result| ("Result", result.text()));
    let inner = |operands: &Operands, index| Cell::number(operands.paint(index), operands.b.at(index));
    let panes = vec![
        Pane::new(2, name, text, fold.clone(), with(Operands::result_cell)).following(0),
        Pane::new(0, "B", b.text(), fold, with(inner)),
        Pane::new(1, "A", a.text(), a.fold(short_line(a.size())), with(Operands::outer_cell)),
    ];
    let farthest = digits(a.at(b.range().1)).max(a.label_length()) + usize::from(first.is_some());
    let label_length = farthest.max(b.label_length()).max(result.map_or(0, Map::label_length));
    let summary = match first.and_then(|index| Some((index, operands.wrong(index)?))) {
        Some((index, got)) => format!(
            "At index {index} the result gives {got}, where A(B({index})) is {}.",
            operands.expected(index)
        ),
        None if result.is_none() => {
            "The composition is refused. The last grid shows the values that it would need.".into()
        }
        None => "B turns an index into an index of A, and A turns that into an offset.".into(),
    };

    let mut figure = Figure::new(panes, label_length, move |spot| operands.probe(spot));
    figure.labels = if first.is_some() { Labels::Stacked } else { Labels::Single };
    figure.legend =
        vec![Key::ramp("A(B(i))", a.range()), Key::swatch(Paint::Muted, "not reached, or past A's end")];
    figure.legend.extend((!inside.is_empty()).then(|| Key::swatch(Paint::Wrong, "wrong")));
    figure.legend.extend((!beyond.is_empty()).then(|| Key::swatch(Paint::Harmless, "wrong past A's end")));
    let picture = Picture::of(result.unwrap_or(b), summary, figure);
    let properties = if result.is_some() { picture.properties.clone() } else { Vec::new() };
    Picture { first_fault: first.map(|index| Spot::Cell(RESULT, index)), properties, ..picture }
}
