//! The pictures of what following the data finds: races, holes, and layouts that disagree.

use rustc_hash::FxHashMap;

use super::Subject;
use super::boards::{Plane, element_in_words};
use crate::eval::Obligation;
use crate::flow::{Fault, GridAccess, GridFault, Spot, Touch};
use crate::layout::{Layout, Mode, Swizzle, Tree};
use crate::num::{Assignment, Input, InputKind, Int};
use crate::scene::views::{self, Mark, Touches};
use crate::scene::{Map, Picture, PictureError, Tone};
use crate::source::Span;

/// The most elements whose addresses are worked out, for each value of the index that matters.
const MOST_ELEMENTS: usize = 1 << 14;

/// The part of a strided tensor that stands for all of it.
const ROWS: i128 = 4;
const LONGEST_ROW: i128 = 1 << 12;

/// One element that a fault names, what is done to it and by whom.
struct Named<'a> {
    span: Option<Span>,
    deed: String,
    thread: Option<&'a [i128]>,
    spot: &'a Spot,
}

impl<'a> Named<'a> {
    fn touch(touch: &'a Touch) -> Self {
        let deed = if touch.is_write { "written" } else { "read" }.into();
        Named { span: Some(touch.span), deed, thread: Some(&touch.thread), spot: &touch.spot }
    }

    fn operand(span: Span, deed: impl Into<String>, spot: &'a Spot) -> Self {
        Named { span: Some(span), deed: deed.into(), thread: None, spot }
    }
}

impl Subject {
    /// For a tensor that is taken to be contiguous: its first rows as they lie, and as they are addressed. A
    /// stride that the code leaves open is taken to be twice the assumed one.
    pub(super) fn strided_rows(&self) -> Option<[Layout; 2]> {
        let assumed = self.number("assumed").filter(|_| self.code == Some("assumed-contiguous"))?;
        let rows = |stride: i128| {
            let modes = [Mode::new(ROWS, stride), Mode::new(assumed.min(LONGEST_ROW), 1)];
            Layout::from_modes(Tree::flat(modes)).ok()
        };
        Some([rows(self.number("stride").unwrap_or(2 * assumed))?, rows(assumed)?])
    }

    pub(super) fn touches(&self) -> Result<Picture, PictureError> {
        if let Some(layouts) = self.strided_rows() {
            let [stored, addressed] = layouts.map(|layout| Map::new(&layout, &self.witness));
            let name = if self.number("stride").is_some() { "As it lies" } else { "If it is a slice" };
            return Ok(views::comparison([(name, &stored?), ("As addressed", &addressed?)]));
        }
        let fault = match &self.record.obligation {
            Obligation::Flow(fault) => &**fault,
            Obligation::Grid(fault) => return Ok(self.of_a_grid(fault)),
            _ => return Err(PictureError("no element is named here".into())),
        };
        let named = match fault {
            Fault::Swizzles { write, swizzles: [written, read], .. } => {
                let map =
                    |swizzle: &Option<Swizzle>| Map::new(&write.spot.under(*swizzle)?, &self.witness).ok();
                if let Some((written, read)) = map(written).zip(map(read)) {
                    return Ok(views::comparison([("As written", &written), ("As read", &read)]));
                }
                vec![Named::touch(write)]
            }
            Fault::Outside { .. } => return Err(PictureError("no element is named here".into())),
            Fault::Race { first, second, .. } | Fault::Elements { write: first, read: second } => {
                vec![Named::touch(first), Named::touch(second)]
            }
            Fault::Unwritten { read, unread, .. } => {
                let unread = unread
                    .iter()
                    .map(|write| Named { deed: "written, never read".into(), ..Named::touch(write) });
                [Named { deed: "read, never written".into(), ..Named::touch(read) }]
                    .into_iter()
                    .chain(unread)
                    .collect()
            }
            Fault::Scrambled { span, operand, expected, found } => vec![
                Named::operand(*span, format!("found in {operand}"), found),
                Named::operand(*span, "belongs there", expected),
            ],
            Fault::Depths { span, a, b } => {
                vec![Named::operand(*span, "multiplied as A", a), Named::operand(*span, "multiplied as B", b)]
            }
            Fault::Misplaced { store: touch, .. } | Fault::Stage { read: touch, .. } => {
                vec![Named::touch(touch)]
            }
        };
        let mut touches = self.of_cells(&named);
        if let Fault::Misplaced { factors: [Some((_, row)), Some((_, column))], .. } = fault
            && let Some(board) = touches
                .boards
                .first_mut()
                .filter(|board| !board.is_linear && i128::from(*row) < board.shape[0])
        {
            board.marks.push((i128::from(*row) + i128::from(*column) * board.shape[0], Mark::Party(1)));
            touches.legend.push((Mark::Party(1), format!("where that sum belongs, ({row},{column})")));
        }
        Ok(views::touches(touches, self.message()))
    }

    fn line(&self, span: Option<Span>) -> (String, Tone) {
        let place = self.places.as_ref().zip(span).and_then(|(places, span)| places.find(span));
        (place.map_or("elsewhere".into(), |place| place.start().line.to_string()), Tone::Weak)
    }

    /// The first element is the one at fault.
    fn of_cells(&self, named: &[Named]) -> Touches {
        let mut touches = Touches {
            header: vec!["line", "element", "is", "by thread", "offset"],
            room: named.len(),
            ..Touches::default()
        };
        let mut planes: Vec<(&Spot, Plane)> = Vec::new();
        for (position, Named { span, deed, thread, spot }) in named.iter().enumerate() {
            let (name, coordinate) = (spot.name.as_deref(), spot.coordinate.as_deref());
            let known = planes.iter().position(|(other, plane)| {
                (&other.name, other.tensor.layout()) == (&spot.name, spot.tensor.layout())
                    && plane.index(coordinate, Some(spot.offset)).is_some()
            });
            let at = known.unwrap_or_else(|| {
                let extents: Vec<_> =
                    spot.tensor.layout().shape().product_each().leaves().map(Int::known).collect();
                let length = spot
                    .tensor
                    .pointer()
                    .and_then(|it| it.allocation.size.as_ref()?.capacity(it.element?).0.known());
                let plane = Plane::around(&extents, coordinate, spot.offset, length);
                touches.boards.push(plane.board(name.unwrap_or("the tile"), ""));
                planes.push((spot, plane));
                planes.len() - 1
            });
            let mark = if position == 0 { Mark::Wrong } else { Mark::Party(0) };
            let marks = &mut touches.boards[at].marks;
            match planes[at].1.index(coordinate, Some(spot.offset)) {
                Some(index) if marks.iter().any(|&(own, _)| own == index) => {
                    touches.legend[0].1 +=
                        &if *deed == named[0].deed { " twice".into() } else { format!(" and {deed}") }
                }
                Some(index) => {
                    marks.push((index, mark));
                    touches.legend.push((mark, deed.clone()));
                }
                None => {}
            }
            let thread = thread.iter().copied().flatten().map(i128::to_string).collect::<Vec<_>>().join(",");
            let words = [
                element_in_words(name, coordinate, Some(spot.offset)),
                deed.clone(),
                thread,
                spot.offset.to_string(),
            ];
            touches
                .rows
                .push([self.line(*span)].into_iter().chain(words.map(|text| (text, Tone::Plain))).collect());
        }
        touches
    }

    /// What the runners with two values of one index write: two that overlap, or the last and the one that is missing.
    fn of_a_grid(&self, fault: &GridFault) -> Picture {
        let (GridFault::Overlap { write, index, element, at, .. }
        | GridFault::Hole { write, index, element, at, .. }) = fault;
        let (values, last) = match fault {
            GridFault::Overlap { .. } => ([0, 1], Mark::Party(1)),
            GridFault::Hole { reach, .. } => ([reach - 1, *reach], Mark::Wrong),
        };
        let mut marks: FxHashMap<i128, Mark> = FxHashMap::default();
        for (value, mark) in values.into_iter().zip([Mark::Party(0), last]) {
            for offset in written(write, index, at.clone().with(index, value)) {
                let is_shared = marks.get(&offset) == Some(&Mark::Party(0)) && mark == Mark::Party(1);
                marks
                    .entry(offset)
                    .and_modify(|own| *own = if is_shared { Mark::Wrong } else { *own })
                    .or_insert(mark);
            }
        }
        marks.insert(*element, Mark::Wrong);
        let root = write.tensor.as_ref().map(|tensor| tensor.root()).filter(|root| root.layout().rank() >= 2);
        let matrix = root.and_then(|root| {
            let start = root.pointer()?.byte_offset()?.0.evaluate(at)? / write.width;
            Some((Map::new(root.layout(), at).ok()?, start))
        });
        let last = marks.keys().copied().max().unwrap_or(0);
        let plane = match &matrix {
            Some((map, _)) => Plane::Matrix([map.extents()[0], map.size() / map.extents()[0]], Vec::new()),
            None => Plane::around(
                &[],
                None,
                last as i64,
                write.buffer.size.as_ref().and_then(|size| Some(size.0.evaluate(at)? / write.width)),
            ),
        };
        let cell =
            |offset: i128| matrix.as_ref().map_or(Some(offset), |(map, start)| map.index_at(offset - start));
        let mut marks: Vec<_> = marks.into_iter().collect();
        marks.sort_by_key(|&(offset, _)| (offset != *element, offset));
        let mut board = plane.board(write.name.as_deref().unwrap_or("the output"), "");
        board.marks = marks.into_iter().filter_map(|(offset, mark)| Some((cell(offset)?, mark))).collect();
        let by = |value: i128| format!("written with {} = {value}", index.name());
        let legend = match fault {
            GridFault::Overlap { .. } => {
                vec![(Mark::Party(0), by(0)), (Mark::Party(1), by(1)), (Mark::Wrong, "by both".into())]
            }
            GridFault::Hole { .. } => {
                vec![
                    (Mark::Party(0), by(values[0]) + ", the last"),
                    (Mark::Wrong, format!("never written: that takes {}", values[1])),
                ]
            }
        };
        views::touches(Touches { boards: vec![board], legend, ..Touches::default() }, self.message())
    }
}

/// The offsets that `write` reaches `at` these sizes, as its threads and lanes run. The other blocks are the first.
fn written(write: &GridAccess, fixed: &Input, mut at: Assignment) -> Vec<i128> {
    let Some(address) = &write.address else { return Vec::new() };
    let mut inner: Vec<(Input, i128)> = Vec::new();
    for input in write.conditions.iter().chain([address]).flat_map(Int::inputs) {
        let is_inner = matches!(input.kind(), InputKind::Thread(_) | InputKind::Lane(_) | InputKind::Loop);
        if input != *fixed && is_inner && inner.iter().all(|(own, _)| *own != input) {
            let count = input.below().and_then(|bound| bound.evaluate(&at)).unwrap_or(input.range().hi() + 1);
            inner.push((input, count.clamp(1, MOST_ELEMENTS as i128)));
        } else if at.get(&input).is_none() {
            at.set(&input, input.range().lo().max(0));
        }
    }
    inner.sort_by_key(|(input, _)| input.kind() == InputKind::Loop);
    let count = inner.iter().fold(1i128, |all, (_, count)| all.saturating_mul(*count));
    let offset = |number: i128| {
        inner.iter().fold(number, |rest, (input, count)| {
            at.set(input, rest % count);
            rest / count
        });
        let takes_part = write.conditions.iter().all(|condition| condition.evaluate(&at) != Some(0));
        Some(address.evaluate(&at).filter(|_| takes_part)? / write.width)
    };
    (0..count).take(MOST_ELEMENTS).filter_map(offset).collect()
}
