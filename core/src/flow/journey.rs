//! The steps of one element, or of one thread, through a block.

use std::sync::Arc;

use super::addresses::Addresses;
use super::memory::Content;
use super::views::View;
use super::{Action, Event, Move, Operand, Sample, Script, Source, Spot, Table};
use crate::layout::{Coord, Dialect, Layout};
use crate::source::Span;
use crate::view::{AddressSpace, Tensor};

/// A thread reads or writes one element.
#[derive(Clone, Copy)]
pub(super) struct Passage {
    pub(super) event: usize,
    /// `None` for an operand or a result of an MMA.
    pub(super) space: Option<AddressSpace>,
    pub(super) is_read: bool,
    pub(super) view: u16,
    pub(super) thread: u16,
    pub(super) value: usize,
    pub(super) byte: i64,
    pub(super) content: Content,
}

/// A passage in the user's terms.
#[derive(Clone, Debug)]
pub(crate) struct Hop {
    pub(crate) span: Span,
    /// `None` for an operand or a result of an MMA.
    pub(crate) space: Option<AddressSpace>,
    pub(crate) is_read: bool,
    pub(crate) thread: u16,
    /// Its position among what the thread names in that call.
    pub(crate) value: usize,
    /// From the start of the allocation.
    pub(crate) byte: i64,
    pub(crate) spot: Spot,
}

/// A thread and its value for each element of a tensor, by its coordinate or else its offset, in the order of the code.
pub(crate) type Movers =
    indexmap::IndexMap<super::views::Coordinate, (u16, usize), rustc_hash::FxBuildHasher>;

/// All that it takes to play a block again.
#[derive(Debug)]
pub(crate) struct Recording {
    pub(crate) script: Script,
    pub(crate) sample: Sample,
}

impl Recording {
    /// The tensors that are known by name, each once.
    pub(crate) fn names(&self) -> impl Iterator<Item = &(Arc<str>, Tensor)> {
        let names = &self.script.names;
        let is_first =
            |(at, (name, _)): &(usize, &(Arc<str>, _))| names[..*at].iter().all(|(other, _)| other != name);
        names.iter().enumerate().filter(is_first).map(|(_, named)| named).filter(|(_, tensor)| {
            let is_used = |own: &Tensor| is_same_memory(own, tensor);
            self.script
                .events
                .iter()
                .flat_map(|event| event.operands())
                .any(|operand| is_used(&operand.tensor))
        })
    }

    /// Everywhere that the element of `tensor` at `coordinate` gets to, or came from. A thread's own tensor is that
    /// of thread 0. `None` if its address is not known.
    pub(crate) fn journey(&self, tensor: &Tensor, coordinate: &Coord) -> Option<Vec<Hop>> {
        let offset = tensor.layout().offset(coordinate, Dialect::Exact).ok()?.value;
        let element = tensor.moved(&offset, Layout::unit()).ok()?;
        let start = Addresses::new(&element, &[0], &mut self.sample.clone())?;
        let is_private = Operand::new(element, Span::default()).space() == AddressSpace::Register;
        let byte = start.all()[0];

        // The cell names the value that is first seen there. A vector may start some way before it.
        // What global memory holds there is known beforehand, which most often saves a second play.
        let is_loaded = |content| matches!(content, Content::Element { byte: from, .. } if (byte - 15..=byte).contains(&from));
        let is_near = |it: &Passage| (byte - 15..=byte).contains(&it.byte) && (!is_private || it.thread == 0);
        let met = self.passages(|it| is_near(it) || is_loaded(it.content));
        let is_here = |(passage, view): &&(Passage, View)| {
            is_near(passage) && is_same_memory(&view.root, tensor) && byte < passage.byte + view.width
        };
        let here: Vec<&(Passage, View)> = met.iter().filter(is_here).collect();
        let is_followed = |content| matches!(content, Content::Element { .. } | Content::Product { .. });
        let Some((first, _)) = here.iter().find(|(passage, _)| is_followed(passage.content)) else {
            return Some(self.distinct(here));
        };
        // An output may be read before it is written.
        let is_product =
            |(passage, _): &&&(Passage, View)| matches!(passage.content, Content::Product { .. });
        let wanted = here.iter().find(is_product).map_or(first, |(passage, _)| passage).content;
        let is_step = |it: &Passage| {
            let is_it = match (it.content, wanted) {
                (Content::Product { rows, .. }, Content::Product { rows: other, .. }) => rows == other,
                (content, _) => content == wanted,
            };
            // Where it is read from is where it was last put.
            is_it && (!it.is_read || matches!(it.space, None | Some(AddressSpace::Global)))
        };
        let steps = match is_loaded(wanted) {
            true => met.iter().filter(|(it, _)| is_step(it)).cloned().collect(),
            false => self.passages(is_step),
        };
        Some(self.distinct(&steps))
    }

    /// Without the steps that later rounds of a loop repeat.
    fn distinct<'p>(&self, steps: impl IntoIterator<Item = &'p (Passage, View)>) -> Vec<Hop> {
        let mut seen = rustc_hash::FxHashSet::default();
        let is_new = |(it, _): &&(Passage, View)| {
            seen.insert((
                self.script.events[it.event].span,
                it.space,
                it.is_read,
                it.view,
                it.thread,
                it.byte,
            ))
        };
        steps.into_iter().filter(is_new).map(|own| self.hop(own)).collect()
    }

    /// What `thread` touches outside its registers, up to `most` reads and as many writes at each place in the code.
    pub(crate) fn touched_by(&self, thread: u16, most: usize) -> Vec<Hop> {
        let mut counts = rustc_hash::FxHashMap::<_, usize>::default();
        let is_its = |it: &Passage| {
            it.thread == thread && it.space.is_some_and(|space| space != AddressSpace::Register) && {
                let count = counts.entry((self.script.events[it.event].span, it.is_read)).or_default();
                *count += 1;
                *count <= most
            }
        };
        self.passages(is_its).iter().map(|own| self.hop(own)).collect()
    }

    /// The first thread to touch each element of a whole tensor in global memory.
    pub(crate) fn movers(&self, tensor: &Tensor) -> Movers {
        // Only their own ends of the moves that touch it are played.
        let is_it = |operand: &&Operand| is_same_memory(&operand.tensor, tensor);
        let own_end = |event: &Event| {
            let Action::Move(moved) = &event.action else { return None };
            let (from, to) = (moved.read().filter(is_it).cloned(), moved.to.as_ref().filter(is_it).cloned());
            let is_touched = from.is_some() || to.is_some();
            let end = || Move {
                predicate: moved.predicate.clone(),
                ..Move::new(from.map_or(Source::Computed, Source::Memory), to)
            };
            is_touched.then(|| Event { action: Action::Move(Box::new(end())), ..event.clone() })
        };
        let script =
            Script { events: self.script.events.iter().filter_map(own_end).collect(), names: Vec::new() };
        let (mut movers, mut passages, mut issuer) = (Movers::default(), Vec::new(), (usize::MAX, 0));
        let mut watcher = |it: Passage| {
            if issuer.0 != it.event {
                issuer = (it.event, it.thread);
            }
            // Each thread that reaches a TMA copy names the whole box.
            if tensor.pointer().is_some() || issuer.1 == it.thread {
                passages.push((it.view, it.byte, it.thread, it.value));
            }
        };
        let mut table = Table::new(&script, self.sample.clone());
        table.watcher = Some(&mut watcher);
        table.play();
        let views = table.views;
        for (view, byte, thread, value) in passages {
            let place =
                views[view].coordinate(byte).unwrap_or_else(|| smallvec::smallvec![byte / views[view].width]);
            movers.entry(place).or_insert((thread, value));
        }
        movers
    }

    fn passages(&self, mut is_wanted: impl FnMut(&Passage) -> bool) -> Vec<(Passage, View)> {
        let mut kept = Vec::new();
        let mut watcher = |passage| kept.extend(is_wanted(&passage).then_some(passage));
        let mut table = Table::new(&self.script, self.sample.clone());
        table.watcher = Some(&mut watcher);
        table.play();
        let views = table.views;
        kept.into_iter().map(|passage| (passage, views[passage.view].clone())).collect()
    }

    fn hop(&self, (passage, view): &(Passage, View)) -> Hop {
        let Passage { event, space, is_read, thread, value, byte, .. } = *passage;
        let spot = view.spot(&self.script, byte);
        Hop { span: self.script.events[event].span, space, is_read, thread, value, byte, spot }
    }
}

fn is_same_memory(a: &Tensor, b: &Tensor) -> bool {
    match (a.pointer(), b.pointer()) {
        (Some(a), Some(b)) => Arc::ptr_eq(&a.allocation, &b.allocation),
        _ => a.root().is_identical(b.root()),
    }
}
