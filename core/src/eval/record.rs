//! What an evaluation leaves behind, as plain data that can cross threads.

use std::sync::Arc;

use super::{Arguments, Launch, Machine, Unknown, Value};
use crate::hardware::{Tiling, Transfer};
use crate::ir::Name;
use crate::layout::{self, Layout, Mode};
use crate::num::Int;
use crate::source::Span;
use crate::view::{ElementType, Tensor};

/// How often one place is recorded. Unrolled loops and many callers would otherwise fill the memory.
const MAX_RECORDS_PER_PLACE: u32 = 64;
const MAX_VALUES_PER_NAME: usize = 16;

/// A claim that the code makes by doing something. It is recorded whether it holds or not.
#[derive(Clone, Debug)]
pub(crate) enum Obligation {
    /// A layout, which claims nothing but can be drawn and run.
    Layout(Layout),
    /// A tensor, likewise.
    Tensor(Tensor),
    /// Each step of this call obeys its law, and the toolchain accepts it.
    Algebra(Arc<super::Operation>),
    /// The ranks, nestings or sizes of a call's operands do not fit together, for this reason.
    Mismatch(Name),
    /// This integer is computed without wrapping.
    Arithmetic(Arithmetic),
    /// A tiled copy or a tiled MMA, which claims nothing but can be drawn.
    Tiling(Tiling),
    /// Threads read or write memory.
    Transfer(Arc<Transfer>),
    /// A kernel takes this many bytes of shared memory, in a static variable if the flag is set.
    SharedMemory(Int, bool),
    /// This slice lies within its parent.
    Slicing(super::Slicing),
    /// The arguments of a slice make no sense, for this reason.
    MalformedSlice(Name),
    /// This tensor lies within its allocation, whose size is known.
    Placement(Tensor),
    /// This element lies within its tensor and its allocation.
    Subscripting(super::Subscripting),
    /// A worksheet's `assert`: its condition, and what to say if it fails.
    Assertion(Int, Option<Name>),
    /// A function or an operator was misused.
    Mistake(Name),
    /// A line of a worksheet cannot be read.
    Malformed(Name),
    /// A `stridewise:` comment or a stated input is wrong.
    Directive(Name),
}

impl Obligation {
    /// Tells apart the kinds that can be drawn or run, in the order in which to offer them. `None`
    /// for the rest.
    pub(crate) fn kind(&self) -> Option<u8> {
        match self {
            Obligation::Transfer(_) => Some(15),
            Obligation::Tiling(_) => Some(16),
            Obligation::SharedMemory(..) => None,
            Obligation::Algebra(_) => Some(30),
            Obligation::Mismatch(_) => None,
            Obligation::Slicing(_) => Some(40),
            Obligation::Placement(_) => Some(45),
            Obligation::MalformedSlice(_) | Obligation::Assertion(..) => None,
            Obligation::Arithmetic(_) => Some(50),
            Obligation::Subscripting(_) => Some(55),
            Obligation::Layout(_) | Obligation::Tensor(_) => Some(90),
            Obligation::Mistake(_) | Obligation::Malformed(_) | Obligation::Directive(_) => None,
        }
    }

    /// The layout to print for a name that is bound to it.
    pub(crate) fn layout(&self) -> Option<&Layout> {
        match self {
            Obligation::Layout(layout) => Some(layout),
            Obligation::Tensor(tensor) => Some(tensor.layout()),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Arithmetic {
    pub(crate) value: Int,
    pub(crate) purpose: Purpose,
    /// The products that a layout sums to an offset. A coordinate outside its extent is taken to be
    /// predicated away, so it is no witness of an overflow.
    pub(crate) terms: Vec<layout::Term>,
    /// What an offset counts.
    pub(crate) element: Option<ElementType>,
    /// The tensor that an offset leads into.
    pub(crate) tensor: Option<Tensor>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Offset,
    Extent,
    Stride,
    AllocationSize,
}

impl Purpose {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Purpose::Offset => "offset",
            Purpose::Extent => "extent",
            Purpose::Stride => "stride",
            Purpose::AllocationSize => "size",
        }
    }
}

impl Arithmetic {
    pub(crate) fn new(value: Int, purpose: Purpose) -> Arithmetic {
        Arithmetic { value, purpose, terms: Vec::new(), element: None, tensor: None }
    }
}

/// Something that holds on the way to a line.
#[derive(Clone, Debug)]
pub(crate) enum Guard {
    Holds(Int),
    /// A condition that the analysis could not follow. It may be the very predicate that makes the
    /// line safe.
    Opaque(Unknown),
}

/// An obligation, with how the evaluation got there.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub(crate) obligation: Obligation,
    pub(crate) span: Span,
    pub(crate) guards: Vec<Guard>,
    /// The calls that led here, outermost first.
    pub(crate) calls: Vec<Span>,
    pub(crate) launch: Option<Arc<Launch>>,
    /// Whether the code was run with values that it may never be run with.
    pub(crate) is_speculative: bool,
}

impl Record {
    /// A record that no path through the code leads to.
    pub(crate) fn unconditional(obligation: Obligation, span: Span) -> Record {
        Record {
            obligation,
            span,
            guards: Vec::new(),
            calls: Vec::new(),
            launch: None,
            is_speculative: false,
        }
    }

    /// The conditions that hold at this line, for `num::find`.
    pub(crate) fn conditions(&self) -> Vec<Int> {
        self.guards
            .iter()
            .filter_map(|guard| if let Guard::Holds(c) = guard { Some(c.clone()) } else { None })
            .collect()
    }

    pub(crate) fn shares_launch_with(&self, other: &Record) -> bool {
        self.launch
            .as_ref()
            .zip(other.launch.as_ref())
            .is_some_and(|(ours, theirs)| Arc::ptr_eq(ours, theirs))
    }

    /// The extents of the block that runs this line, if its launch shows them.
    pub(crate) fn block(&self) -> Option<[i128; 3]> {
        let [x, y, z] = &self.launch.as_ref()?.block;
        Some([x.known()?, y.known()?, z.known()?])
    }

    pub(crate) fn has_opaque_guard(&self) -> bool {
        self.guards.iter().any(|guard| matches!(guard, Guard::Opaque(_)))
    }
}

/// One value of a name.
#[derive(Clone, Debug)]
pub(crate) struct Bound {
    pub(crate) name: Name,
    pub(crate) span: Span,
    /// The statement or parameter that binds it.
    pub(crate) statement: Span,
    pub(crate) is_parameter: bool,
    /// The bindings that the statement read, by their indices in the trace.
    pub(crate) sources: Vec<usize>,
    pub(crate) value: Result<Obligation, Unknown>,
}

#[derive(Debug, Default)]
pub(crate) struct Trace {
    pub(crate) records: Vec<Record>,
    pub(crate) bindings: Vec<Bound>,
    /// Places where a name is read, each with the index of its binding.
    pub(crate) uses: Vec<(Span, usize)>,
    /// A worksheet's bare expressions, with their text and subject.
    pub(crate) answers: Vec<(Span, Option<String>, Option<Obligation>)>,
    /// The stated inputs, with what became of each.
    pub(crate) stated: Vec<super::Stated>,
    /// Why the evaluation stopped short.
    pub(crate) incomplete: Option<String>,
}

/// The lengths of a trace, to return to when a loop is run again.
pub(super) struct Checkpoint([usize; 3]);

impl Value {
    /// What to list for a name bound to this value, if it is of any interest.
    pub(super) fn subject(&self) -> Option<Result<Obligation, Unknown>> {
        match self {
            Value::Layout(layout) => Some(Ok(Obligation::Layout(layout.clone()))),
            Value::Tensor(tensor) => Some(Ok(Obligation::Tensor(tensor.clone()))),
            Value::Model(model) => model.subject().map(Ok).or_else(|| model.undetermined().map(Err)),
            Value::Unknown(unknown) if unknown.is_layout() => Some(Err(unknown.clone())),
            _ => None,
        }
    }
}

impl Bound {
    /// Whether a reader would see no difference between its value and `value`.
    fn shows(&self, value: &Value) -> bool {
        match (&self.value, value) {
            (Ok(Obligation::Layout(own)), Value::Layout(other)) => own == other,
            (Ok(Obligation::Tensor(own)), Value::Tensor(other)) => own.layout() == other.layout(),
            (Ok(own @ (Obligation::Layout(_) | Obligation::Tensor(_))), Value::Model(other)) => {
                other.subject().is_some_and(|other| other.layout() == own.layout())
            }
            (Ok(Obligation::Layout(_) | Obligation::Tensor(_)), _) => false,
            (Ok(_), other) => matches!(other, Value::Model(model) if model.subject().is_some()),
            (Err(_), Value::Model(other)) => other.undetermined().is_some(),
            (Err(_), other) => matches!(other, Value::Unknown(_)),
        }
    }
}

impl Machine<'_> {
    /// Records that the code at `span` makes this claim.
    pub(crate) fn oblige(&mut self, obligation: Obligation, span: Span) {
        let count = self.record_counts.entry(span).or_default();
        if *count >= MAX_RECORDS_PER_PLACE {
            return;
        }
        *count += 1;
        self.trace.records.push(Record {
            obligation,
            span,
            guards: self.guards.clone(),
            calls: self.frames.iter().map(|frame| frame.call).collect(),
            launch: self.launch.clone(),
            is_speculative: self.is_speculative,
        });
    }

    /// Records that `value` must not have wrapped, if it was computed at all.
    pub(crate) fn must_not_wrap(&mut self, value: &Int, purpose: Purpose, span: Span) {
        if value.op().is_some_and(|op| op.operands().next().is_some()) {
            self.oblige(Obligation::Arithmetic(Arithmetic::new(value.clone(), purpose)), span);
        }
    }

    /// Records the strides that a call made and that may be too large for their type: a 32-bit stride of
    /// 2^24, divided by a tile of 128, gives one of -2^31.
    pub(super) fn derived_strides_must_not_wrap(&mut self, result: &Value, given: &Arguments, span: Span) {
        fn modes(value: &Value) -> impl Iterator<Item = &Mode> {
            let layout = match value {
                Value::Layout(layout) => Some(layout),
                Value::Tensor(tensor) => Some(tensor.layout()),
                _ => None,
            };
            layout.into_iter().flat_map(|layout| layout.modes().leaves())
        }
        for Mode { extent, stride } in modes(result) {
            let stride = &stride.scale;
            let may_wrap =
                stride.op().is_some() && stride.is_shown() && !stride.ty().range().covers(stride.range());
            let is_new = || given.values().flat_map(modes).all(|old| old.stride.scale != *stride);
            if may_wrap && extent.range().hi() > 1 && is_new() {
                self.must_not_wrap(stride, Purpose::Stride, span);
            }
        }
    }

    /// The value of an outcome. A misuse is recorded here, once.
    pub(crate) fn settle(&mut self, outcome: super::Outcome, span: Span) -> Value {
        match outcome.and_then(Value::within_limits) {
            Ok(Value::Unknown(unknown)) | Err(unknown) if unknown.is_mistake() => {
                self.oblige(Obligation::Mistake(unknown.reason().into()), span);
                unknown.reported().into()
            }
            outcome => outcome.unwrap_or_else(Value::Unknown),
        }
    }

    pub(super) fn note_binding(&mut self, name: &Name, span: Span, value: &Value, is_parameter: bool) {
        if span.file != self.focus || span.start == span.end {
            return;
        }
        let Some(subject) = value.subject() else { return };
        let known = self.bindings_by_name.entry(name.clone()).or_default();
        let bindings = &self.trace.bindings;
        let here = || known.iter().enumerate().filter(|&(_, &at)| bindings[at].span == span);
        // A run on made-up unknowns has nothing to add to a place that real values have reached.
        let is_made_up = self.frames.first().is_some_and(|frame| frame.call.start == frame.call.end);
        let is_idle = is_made_up && subject.is_err() && here().any(|(_, &at)| bindings[at].value.is_ok());
        if let Some((position, _)) = here().find(|&(_, &at)| bindings[at].shows(value)) {
            // Reads look for their binding from the end.
            known[position..].rotate_left(1);
        } else if here().count() < MAX_VALUES_PER_NAME && !is_idle {
            known.push(bindings.len());
            let statement = if is_parameter { span } else { self.statement };
            let within = Span { end: 0, ..statement }..Span { start: statement.end, ..statement };
            let mut sources: Vec<usize> = self.latest_reads.range(within).map(|(_, &at)| at).collect();
            sources.retain(|&at| at < bindings.len());
            sources.dedup();
            self.trace.bindings.push(Bound {
                sources,
                name: name.clone(),
                span,
                statement,
                is_parameter,
                value: subject,
            });
        }
    }

    pub(super) fn note_use(&mut self, name: &str, span: Span, value: &Value) {
        if span.file != self.focus
            || !matches!(value, Value::Layout(_) | Value::Tensor(_) | Value::Model(_) | Value::Unknown(_))
        {
            return;
        }
        let candidates = self.bindings_by_name.get(name).into_iter().flatten().rev();
        let is_listed = !matches!(value, Value::Unknown(unknown) if !unknown.is_layout());
        if let Some(&at) =
            candidates.take(MAX_VALUES_PER_NAME).find(|&&at| self.trace.bindings[at].shows(value))
            && is_listed
        {
            self.latest_reads.insert(span, at);
            self.trace.uses.extend(self.noted_uses.insert((span, at)).then_some((span, at)));
        }
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint([self.trace.records.len(), self.trace.bindings.len(), self.trace.uses.len()])
    }

    pub(super) fn rewind(&mut self, Checkpoint([records, bindings, uses]): Checkpoint) {
        for record in self.trace.records.drain(records..) {
            self.record_counts.entry(record.span).and_modify(|count| *count -= 1);
        }
        for bound in self.trace.bindings.drain(bindings..) {
            self.bindings_by_name.entry(bound.name).and_modify(|known| known.retain(|&at| at < bindings));
        }
        for noted in self.trace.uses.drain(uses..) {
            self.noted_uses.remove(&noted);
        }
    }
}
