//! The picture of one element's way through a block, or of all that one thread touches.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::boards::{Plane, element_in_words};
use super::{Flow, Space, Step};
use crate::flow::{Action, Movers};
use crate::hardware::banks::{WARP, bank_of};
use crate::hardware::{MmaAtom, Residence};
use crate::num::Assignment;
use crate::scene::views::{self, Board, MOST_BOARDS, Mark, Numbering, Touches};
use crate::scene::{Choices, Controls, Picture, PictureError, Spot, Tone};
use crate::view::Tensor;

const ROWS: usize = 7;
/// The choices that have no control: they are made by pointing. One that is called `at N` is a coordinate's entry.
const TENSOR: &str = "tensor";
const RANK: &str = "rank";

/// Journeys that start at one tensor of a kernel. Cheap to clone; each picture plays the block, which takes a while.
#[derive(Clone)]
pub struct Journeys {
    flow: Flow,
    names: Arc<[String]>,
    start: usize,
    /// The file that a bare line number is of.
    file: Arc<Path>,
    /// Which thread moves each element of a global tensor, for those that have been drawn.
    movers: Arc<Mutex<FxHashMap<String, Arc<Movers>>>>,
}

type Addressing = dyn Fn(Vec<i64>) -> Option<Vec<i64>> + Send + Sync;

/// What a click on a board asks for.
enum Lead {
    /// The journey of that element of the tensor with this number.
    Element(Option<usize>, Plane, Box<Addressing>),
    /// All that the cell's thread touches. The board has a row for each of so many threads.
    Thread(i128),
    /// The same, for the thread that is the cell's number past this one.
    Lane(i128),
}

impl Journeys {
    /// For each tensor that `flow` moves, by its name.
    pub fn all(flow: &Flow, file: &Path) -> FxHashMap<String, Journeys> {
        let (names, movers): (Arc<[String]>, Arc<Mutex<_>>) = (flow.names().into(), Arc::default());
        let from = |start| Journeys {
            file: file.into(),
            flow: flow.clone(),
            names: names.clone(),
            start,
            movers: movers.clone(),
        };
        names.iter().cloned().zip((0..).map(from)).collect()
    }

    /// The choices that follow the element of its own tensor at `coordinate`.
    pub fn choices_at(&self, coordinate: &[i64]) -> Choices {
        element_choices(self.start, coordinate)
    }

    /// The same for a place such as `(5,17)`, or `sA(5,17,1)` in another tensor.
    pub fn choices_for(&self, place: &str) -> Result<Choices, PictureError> {
        let (name, numbers) = place.split_at(place.find(['(', '[']).unwrap_or(0));
        let named = self.names.iter().position(|own| own == name.trim());
        let tensor = named.or(name.trim().is_empty().then_some(self.start));
        let tensor = tensor
            .ok_or_else(|| PictureError(format!("the kernel moves no tensor called `{}`", name.trim())))?;
        let entries = numbers.trim().trim_matches(['(', ')', '[', ']']).split(',');
        let coordinate: Option<Vec<i64>> = entries.map(|entry| entry.trim().parse().ok()).collect();
        let coordinate = coordinate
            .ok_or_else(|| PictureError("write a coordinate such as (5,17), or sA(5,17)".into()))?;
        Ok(element_choices(tensor, &coordinate))
    }

    /// The journey that `choices` describe; by default that of the tensor's first element.
    pub fn picture(&self, choices: &Choices) -> Result<Picture, PictureError> {
        let mut controls = Controls::new(choices);
        let picture = match controls.option("follow", ["an element", "a thread"]) {
            0 => self.of_element(choices, &mut controls)?,
            _ => self.of_thread(controls.within("thread", 0..=i128::from(self.flow.threads()) - 1, 0) as u32),
        };
        Ok(picture.with_controls(controls))
    }

    fn of_element(&self, choices: &Choices, controls: &mut Controls) -> Result<Picture, PictureError> {
        let chosen = choices.get(TENSOR).and_then(|&tensor| self.names.get(tensor as usize));
        let mut name = chosen.unwrap_or(&self.names[self.start]).clone();
        let entry = |mode| choices.get(&format!("at {mode}")).copied().unwrap_or(0) as i64;
        let mut coordinate: Vec<i64> =
            (0..choices.get(RANK).copied().unwrap_or(1).clamp(1, 16)).map(entry).collect();
        coordinate = self.in_full(&name, coordinate);
        let journey = |name: &str, at: &[i64]| {
            self.flow.journey(name, at).map_err(|error| PictureError(error.to_string()))
        };
        let mut steps = journey(&name, &coordinate)?;

        // What the same thread loads in the same way, one pass of the loop after another.
        if let Some(first) = steps.first().filter(|step| step.space == Space::Global && step.is_read).cloned()
        {
            let movers = first.name.as_deref().and_then(|name| self.movers(name)).unwrap_or_default();
            let alike = movers.iter().filter(|(_, own)| **own == (first.thread as u16, first.value));
            let mut passes: Vec<Vec<i64>> = alike.map(|(place, _)| place.to_vec()).collect();
            let own = passes.iter().position(|place| Some(place) == place_of(&first).as_ref()).unwrap_or(0);
            let pass = controls.within("pass", 0..=passes.len().max(1) as i128 - 1, own as i128) as usize;
            if let Some(root) = first.name.filter(|_| pass != own) {
                (name, coordinate) =
                    (root.clone(), self.addressing(&root)(passes.swap_remove(pass)).unwrap_or_default());
                steps = journey(&name, &coordinate)?;
            }
        }
        let mut boards = self.boards(&steps, true);
        let home = self.tensor(&name).map(|tensor| tensor.root().clone());
        let is_home = |(board, _): &(Board, Lead)| {
            self.tensor(&board.name).is_some_and(|it| Some(it.root()) == home.as_ref())
        };
        let start = boards.iter().position(is_home).unwrap_or(0);
        if steps.is_empty() {
            let step = self.bare_step(&name, &coordinate);
            boards.extend(step.map(|(plane, index)| {
                self.memory_board(&name, Space::Global, plane, vec![(index, Mark::Step)], true)
            }));
        }
        // Threads that do the same to one element share a row.
        let rows = steps.chunk_by(|one, next| {
            let key = |step: &Step| (step.location.bytes.clone(), step.space, step.offset, step.value);
            key(one) == key(next) && one.thread + 1 == next.thread
        });
        let row = |steps: &[Step]| {
            let (step, last) = (&steps[0], &steps[steps.len() - 1]);
            let number = |number: Option<i64>| number.map_or(String::new(), |it| it.to_string());
            let range = |of: fn(u32) -> u32| match [step.thread, last.thread].map(of) {
                [first, last] if first == last => first.to_string(),
                [first, last] => format!("{first}-{last}"),
            };
            vec![
                (self.line(step), Tone::Weak),
                (deed(step).into(), Tone::Weak),
                (
                    element_in_words(step.name.as_deref(), step.coordinate.as_deref(), step.offset),
                    Tone::Plain,
                ),
                (range(|thread| thread), Tone::Good),
                (range(|thread| thread / WARP as u32), Tone::Plain),
                (
                    range(|thread| thread % WARP as u32),
                    if step.space == Space::Mma { Tone::Good } else { Tone::Plain },
                ),
                (step.value.to_string(), Tone::Plain),
                (number(step.offset.filter(|_| step.register.is_none())), Tone::Plain),
                (number(step.bank.map(i64::from)), Tone::Good),
                (number(step.register.map(i64::from)), Tone::Plain),
            ]
        };
        let touches = Touches {
            header: vec![
                "line", "step", "element", "thread", "warp", "lane", "value", "offset", "bank", "register",
            ],
            rows: rows.map(row).collect(),
            room: ROWS,
            advice: "click an element to follow it, or a register or a lane to follow its thread",
            start,
            ..Touches::default()
        };
        Ok(finish(touches, boards, summary(&element_in_words(Some(&name), Some(&coordinate), None), &steps)))
    }

    fn of_thread(&self, thread: u32) -> Picture {
        let steps = self.flow.touched_by(thread);
        let mut by_line: IndexMap<_, Vec<&Step>> = IndexMap::new();
        for step in &steps {
            by_line.entry((self.line(step), deed(step), &step.name)).or_default().push(step);
        }
        let row = |((line, deed, _), steps): (&(String, &str, _), &Vec<&Step>)| {
            let first = steps[0];
            let mut banks: Vec<u32> = steps.iter().filter_map(|step| step.bank).collect();
            banks.sort_unstable();
            banks.dedup();
            vec![
                (line.to_string(), Tone::Weak),
                (deed.to_string(), Tone::Weak),
                (
                    format!(
                        "{}{}",
                        steps.len(),
                        if steps.len() < Flow::MOST_TOUCHES { "" } else { " or more" }
                    ),
                    Tone::Plain,
                ),
                (
                    element_in_words(first.name.as_deref(), first.coordinate.as_deref(), first.offset),
                    Tone::Plain,
                ),
                (banks.iter().map(u32::to_string).collect::<Vec<_>>().join(" "), Tone::Plain),
            ]
        };
        let touches = Touches {
            header: vec!["line", "step", "elements", "the first", "banks"],
            rows: by_line.iter().map(row).collect(),
            room: by_line.len().clamp(1, ROWS),
            legend: vec![(Mark::Party(0), "read".into()), (Mark::Party(1), "written".into())],
            advice: "click an element to follow it",
            ..Touches::default()
        };
        let (warp, lane) = (thread / WARP as u32, thread % WARP as u32);
        let summary = format!("Thread {thread}, lane {lane} of warp {warp}, touches the marked elements.");
        finish(touches, self.boards(&steps, false), summary)
    }

    fn tensor(&self, name: &str) -> Option<&Tensor> {
        self.flow.recording.script.names.iter().find(|(own, _)| **own == *name).map(|(_, tensor)| tensor)
    }

    fn line(&self, step: &Step) -> String {
        let (path, line) = (step.location.source.path(), step.location.start().line);
        match path.file_name().filter(|_| path != &*self.file) {
            Some(name) => format!("{}:{line}", name.display()),
            None => line.to_string(),
        }
    }

    fn movers(&self, name: &str) -> Option<Arc<Movers>> {
        let (tensor, mut known) =
            (self.tensor(name)?, self.movers.lock().unwrap_or_else(PoisonError::into_inner));
        Some(known.entry(name.into()).or_insert_with(|| Arc::new(self.flow.recording.movers(tensor))).clone())
    }

    /// A coordinate with an entry for each mode of the tensor, where one entry counts through them all.
    fn in_full(&self, name: &str, coordinate: Vec<i64>) -> Vec<i64> {
        let (&[mut index], extents @ [_, _, ..]) = (&coordinate[..], &self.extents(name)[..]) else {
            return coordinate;
        };
        let entry = |(mode, extent): (usize, &Option<i128>)| {
            let extent =
                extent.filter(|_| mode + 1 < extents.len()).map_or(i64::MAX, |it| (it as i64).max(1));
            let entry = index % extent;
            index /= extent;
            entry
        };
        extents.iter().enumerate().map(entry).collect()
    }

    /// From a cell's place to what [`Flow::journey`] takes. They differ where a matrix is known only by its offsets,
    /// and then only its first run of elements can be named.
    fn addressing(&self, name: &str) -> Box<Addressing> {
        let (extents, modes) =
            (self.extents(name), self.tensor(name).map(|tensor| tensor.layout().modes().items()));
        let is_dense = |mode: &crate::layout::Tree<crate::layout::Mode>| {
            mode.as_leaf().is_some_and(|it| it.stride.scale.known() == Some(1))
        };
        let dense = modes.and_then(|modes| modes.iter().position(is_dense));
        Box::new(move |place| match place[..] {
            [offset] if extents.len() > 1 => {
                let dense =
                    dense.filter(|&mode| extents[mode].is_some_and(|extent| extent > offset.into()))?;
                Some((0..extents.len()).map(|mode| if mode == dense { offset } else { 0 }).collect())
            }
            _ => Some(place),
        })
    }

    fn extents(&self, name: &str) -> Vec<Option<i128>> {
        let mut sample = self.flow.recording.sample.clone();
        let shape = self.tensor(name).map(|tensor| tensor.layout().shape().product_each());
        shape.iter().flat_map(|shape| shape.leaves()).map(|extent| sample.value(extent)).collect()
    }

    fn plane(&self, name: &str, coordinate: Option<&[i64]>, offset: i64) -> Plane {
        let (mut sample, tensor) = (self.flow.recording.sample.clone(), self.tensor(name));
        let pointer = tensor.and_then(Tensor::pointer);
        let length =
            pointer.and_then(|it| sample.value(&it.allocation.size.as_ref()?.capacity(it.element?).0));
        Plane::around(&self.extents(name), coordinate, offset, length)
    }

    /// The cell of an element that the block never touches.
    fn bare_step(&self, name: &str, coordinate: &[i64]) -> Option<(Plane, i128)> {
        let padded = [coordinate, &[0; 8]].concat();
        let at = &padded[..self.tensor(name)?.layout().rank().min(padded.len())];
        let plane = self.plane(name, Some(at), at[0]);
        let index = plane.index(Some(at), Some(at[0]))?;
        Some((plane, index))
    }

    /// One for each tensor that the steps touch and one for the MMA, in their order.
    fn boards(&self, steps: &[Step], is_journey: bool) -> Vec<(Board, Lead)> {
        let mut groups: IndexMap<(&str, Space), Vec<&Step>> = IndexMap::new();
        for step in steps.iter().filter(|step| step.name.is_some() || step.space != Space::Register) {
            groups.entry((step.name.as_deref().unwrap_or_default(), step.space)).or_default().push(step);
        }
        let board = |(&(name, space), steps): (&(&str, Space), &Vec<&Step>)| match space {
            Space::Mma => self.mma_board(steps),
            Space::Register => Some(self.register_board(name, steps)),
            _ => {
                let first = steps[0];
                let last = steps.iter().filter_map(|step| step.offset).max().unwrap_or(0);
                let plane = self.plane(name, first.coordinate.as_deref(), last);
                let mark = |step: &&Step| {
                    let mark = if is_journey { Mark::Step } else { Mark::Party((!step.is_read).into()) };
                    Some((plane.index(step.coordinate.as_deref(), step.offset)?, mark))
                };
                let marks = steps.iter().filter_map(mark).collect();
                Some(self.memory_board(name, space, plane, marks, is_journey))
            }
        };
        groups.iter().filter_map(board).take(MOST_BOARDS).collect()
    }

    fn memory_board(
        &self,
        name: &str,
        space: Space,
        plane: Plane,
        marks: Vec<(i128, Mark)>,
        is_numbered: bool,
    ) -> (Board, Lead) {
        let tensor = self.tensor(name).filter(|_| is_numbered);
        let (caption, numbers) = match (space, tensor) {
            (Space::Shared, Some(tensor)) => ("banks", banks(tensor, &plane).map(|of| (Numbering::Bank, of))),
            (Space::Global, Some(_)) => {
                let (movers, plane) = (self.movers(name).unwrap_or_default(), plane.clone());
                let of: Numbers =
                    Arc::new(move |index| Some(movers.get(&plane.coordinate(index)[..])?.0.into()));
                ("threads", Some((Numbering::Thread, of)))
            }
            _ => (space.name(), None),
        };
        let board = Board { numbers, marks, ..plane.board(name, caption) };
        (board, Lead::Element(self.names.iter().position(|own| own == name), plane, self.addressing(name)))
    }

    /// Threads down, and each one's elements across.
    fn register_board(&self, name: &str, steps: &[&Step]) -> (Board, Lead) {
        let (threads, tensor) = (i128::from(self.flow.threads()), self.tensor(name));
        let bits = i128::from(tensor.and_then(Tensor::element).map_or(32, |element| element.bits()));
        let last = steps.iter().filter_map(|step| step.offset).max().unwrap_or(0);
        let length =
            tensor.and_then(|tensor| tensor.layout().cosize().known()).unwrap_or(0).max(i128::from(last) + 1);
        let mark =
            |step: &&Step| Some((i128::from(step.thread) + threads * i128::from(step.offset?), Mark::Step));
        let board = Board {
            numbers: Some((Numbering::Register, Arc::new(move |index| Some(index / threads * bits / 32)))),
            marks: steps.iter().filter_map(mark).collect(),
            ..Plane::Matrix([threads, length], Vec::new()).board(name, "registers by thread")
        };
        (board, Lead::Thread(threads))
    }

    /// One instruction's operand, by the lane that holds each element.
    fn mma_board(&self, steps: &[&Step]) -> Option<(Board, Lead)> {
        let (atom, side) = self.operand(steps[0])?;
        let [rows, columns] = [[0, 2], [1, 2], [0, 1]][side].map(|mode| atom.shape[mode]);
        let layout = atom.layouts[side].concrete(&Assignment::default())?;
        let lanes = atom.layouts[side].get(&[0]).ok()?.size().known()?;
        let is_held = atom.residences[side] == Residence::Registers;
        let holders: FxHashMap<i128, i128> =
            (0..layout.size()).filter(|_| is_held).map(|index| (layout.at(index), index % lanes)).collect();
        let mark = |step: &&Step| {
            let index =
                i128::from(step.thread) % lanes + lanes * (step.value as i128 % (layout.size() / lanes));
            (layout.at(index), Mark::Step)
        };
        let caption = if is_held { "lanes of the MMA" } else { "of the MMA" };
        let board = Board {
            numbers: Some((Numbering::Lane, Arc::new(move |index| holders.get(&index).copied()))),
            marks: steps.iter().map(mark).collect(),
            ..Plane::Matrix([rows, columns], Vec::new()).board(["A", "B", "C"][side], caption)
        };
        Some((board, Lead::Lane(i128::from(steps[0].thread) / lanes * lanes)))
    }

    /// The instruction of a step in an MMA, and which of A, B and C the element is.
    fn operand(&self, step: &Step) -> Option<(&MmaAtom, usize)> {
        let script = &self.flow.recording.script;
        script.events.iter().find_map(|event| {
            let Action::Multiply(product) = &event.action else { return None };
            self.flow.places.get(&event.span).filter(|place| place.bytes == step.location.bytes)?;
            let is_it = |operand: &&crate::flow::Operand| {
                script.name_of(&operand.tensor).as_deref() == step.name.as_deref()
            };
            let side = if step.is_read { [&product.a, &product.b].iter().position(is_it)? } else { 2 };
            Some((product.atom.as_deref()?, side))
        })
    }
}

type Numbers = Arc<dyn Fn(i128) -> Option<i128> + Send + Sync>;

/// The bank of each cell of a plane of a tensor in shared memory.
fn banks(tensor: &Tensor, plane: &Plane) -> Option<Numbers> {
    let (at, pointer) = (Assignment::default(), tensor.pointer()?);
    let (bits, swizzle) = (i128::from(pointer.element?.bits()), pointer.swizzle);
    let bank = |byte: i128| Some(bank_of(byte));
    let Plane::Matrix([rows, columns], rest) = plane else {
        return Some(Arc::new(move |offset| bank(offset * bits / 8)));
    };
    let (layout, start) = (tensor.layout().concrete(&at)?, pointer.byte_offset()?.0.evaluate(&at)?);
    let extents: Vec<i128> =
        tensor.layout().shape().product_each().leaves().map(|it| it.evaluate(&at)).collect::<Option<_>>()?;
    let others = rest
        .iter()
        .zip(extents.get(2..)?)
        .rev()
        .fold(0, |index, (&at, extent)| index * extent + i128::from(at));
    let base = others * rows * columns;
    Some(Arc::new(move |index| {
        let byte = start + layout.at(base + index) * bits / 8;
        bank(swizzle.map_or(byte, |swizzle| swizzle.apply(byte)))
    }))
}

fn element_choices(tensor: usize, coordinate: &[i64]) -> Choices {
    let entries = coordinate.iter().enumerate().map(|(mode, &at)| (format!("at {mode}"), at.into()));
    entries.chain([(TENSOR.into(), tensor as i128), (RANK.into(), coordinate.len() as i128)]).collect()
}

/// What names the element of a step to [`Flow::journey`].
fn place_of(step: &Step) -> Option<Vec<i64>> {
    step.coordinate.clone().or(step.offset.map(|offset| vec![offset]))
}

fn deed(step: &Step) -> &'static str {
    match (step.space, step.is_read) {
        (Space::Global, true) => "global load",
        (Space::Global, false) => "global store",
        (Space::Shared, true) => "shared load",
        (Space::Shared, false) => "shared store",
        (Space::Register, _) => "register",
        (Space::Tensor, _) => "tensor memory",
        (Space::Mma, true) => "MMA operand",
        (Space::Mma, false) => "MMA result",
    }
}

/// Who moves it, its bank, and the lanes that multiply it.
fn summary(element: &str, steps: &[Step]) -> String {
    let mut parts = Vec::new();
    for step in steps {
        let Step { thread, .. } = step;
        let part = match (step.space, step.bank) {
            (Space::Mma, Some(_)) => format!("is read by the MMA of warp group {}", thread / 128),
            (Space::Mma, None) => {
                let (verb, lane) =
                    (if step.is_read { "is multiplied" } else { "is summed" }, thread % WARP as u32);
                let alike =
                    steps.iter().filter(|it| it.space == Space::Mma && it.thread % WARP as u32 == lane);
                let warps: std::collections::BTreeSet<u32> =
                    alike.map(|it| it.thread / WARP as u32).collect();
                let plural = if warps.len() > 1 { "s" } else { "" };
                let warps: Vec<String> = warps.iter().map(u32::to_string).collect();
                format!("{verb} in lane {lane} of warp{plural} {}", listed(&warps))
            }
            (Space::Global, _) if step.offset.is_none() => {
                format!("is {} by TMA", if step.is_read { "loaded" } else { "stored" })
            }
            (Space::Global, _) => {
                format!("is {} by thread {thread}", if step.is_read { "loaded" } else { "stored" })
            }
            (_, Some(bank)) => format!("lands in bank {bank}"),
            _ => continue,
        };
        parts.extend((!parts.contains(&part)).then_some(part));
    }
    match &parts[..parts.len().min(5)] {
        [] if steps.is_empty() => format!("The first block is not seen to touch {element}."),
        [] => format!("{element} is seen only in registers."),
        [only] => format!("{element} {only}, and is not followed further."),
        parts => format!("{element} {}.", listed(parts)),
    }
}

fn listed(parts: &[String]) -> String {
    match parts {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => parts.concat(),
    }
}

fn finish(touches: Touches, boards: Vec<(Board, Lead)>, summary: String) -> Picture {
    let (boards, leads): (Vec<Board>, Vec<Lead>) = boards.into_iter().unzip();
    let numbers: Vec<_> = boards.iter().map(|board| board.numbers.clone()).collect();
    let of_thread = |thread| Choices::from([("follow".into(), 1), ("thread".into(), thread)]);
    views::touches(Touches { boards, ..touches }, summary).leading_to(move |spot| {
        let Spot::Cell(pane, index) = spot else { return None };
        match leads.get(pane)? {
            Lead::Element(tensor, plane, address) => {
                Some(element_choices((*tensor)?, &address(plane.coordinate(index))?))
            }
            Lead::Thread(threads) => Some(of_thread(index % threads)),
            Lead::Lane(first) => Some(of_thread(first + numbers[pane].as_ref()?.1(index)?)),
        }
    })
}
