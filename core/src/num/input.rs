//! The leaves of run-time arithmetic: values that come from outside it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Int, IntType, Interval};
use crate::source::Span;

/// Where an input comes from. A search for a witness makes the earlier kinds small first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum InputKind {
    /// A block index along axis 0, 1 or 2.
    Block(u8),
    /// The variable of a run-time loop.
    Loop,
    /// A scalar argument.
    Parameter,
    /// A template's parameter that nothing gives a value. It is chosen when the code is compiled.
    Constant,
    /// Where an allocation starts.
    Address,
    /// Read from memory, or computed in a way that the analysis did not follow.
    Opaque,
    /// A thread index along axis 0, 1 or 2.
    Thread(u8),
    /// A position along the axis of a tile that has this many axes after it.
    Lane(u8),
    /// An extent or a stride of a tensor, or the size of a launch.
    Extent,
}

/// A named run-time value. Two inputs are equal only if they are the very same one.
///
/// ```
/// use stridewise_core::num::{Input, IntType};
///
/// let rows = Input::named("rows", IntType::I32).within(1, 4096).divisible_by(8).int();
/// assert_eq!((&rows * 64 + &rows).formula(), "65*rows");
/// ```
#[derive(Clone, Debug)]
pub struct Input(Arc<InputBuilder>);

/// What is known of an [`Input`] that is being made.
#[derive(Clone, Debug)]
#[must_use]
pub struct InputBuilder {
    id: u64,
    name: Arc<str>,
    ty: IntType,
    kind: InputKind,
    range: Interval,
    shown: bool,
    is_static: bool,
    value: Option<i128>,
    divisor: i128,
    /// The run-time bound that it counts up to, and its range were that bound any other.
    below: Option<(Int, Interval)>,
    origin: Option<Span>,
    is_loaded: bool,
    is_inner: bool,
    has_open_type: bool,
}

impl InputBuilder {
    /// The code shows that it takes the values `lo..=hi`.
    pub fn within(self, lo: i128, hi: i128) -> Self {
        InputBuilder { shown: true, ..self.limited_to(lo, hi) }
    }

    /// It cannot lie outside `lo..=hi`, but nothing shows which of those values occur.
    pub(crate) fn limited_to(self, lo: i128, hi: i128) -> Self {
        let limits = Interval::new(lo, hi);
        InputBuilder { range: self.range.intersect(limits).unwrap_or(limits), ..self }
    }

    /// The value that the code gives it. It is still not static.
    pub fn with_value(self, value: i128) -> Self {
        InputBuilder { value: Some(value), ..self }
    }

    /// A compile-time constant that stays in formulas, so that they can be evaluated for another value of it.
    pub(crate) fn fixed_at(self, value: i128) -> Self {
        InputBuilder { is_static: true, ..self.with_value(value) }
    }

    /// It is promised to be a multiple of `divisor`.
    pub fn divisible_by(self, divisor: i128) -> Self {
        InputBuilder { divisor: divisor.clamp(1, i128::from(i64::MAX)), ..self }
    }

    /// It takes every value of `0..bound`, as a thread index or a loop counter does.
    pub(crate) fn counting_below(self, bound: &Int) -> Self {
        let open = self.limited_to(0, i128::MAX);
        // A constant bound is wholly expressed by the range.
        let below = bound.constant().is_none().then(|| (bound.clone(), open.range));
        InputBuilder { below, ..open.within(0, bound.range().hi() - 1) }
    }

    pub(crate) fn kind(self, kind: InputKind) -> Self {
        InputBuilder { kind, ..self }
    }

    /// Where it gets its value or its range: a launch, a constructor, a parameter.
    pub(crate) fn originating_at(self, origin: Span) -> Self {
        InputBuilder { origin: Some(origin), ..self }
    }

    /// It is data, which the code at `span` reads from the GPU's main memory.
    pub(crate) fn loaded_at(self, span: Span) -> Self {
        InputBuilder { is_loaded: true, ..self.kind(InputKind::Opaque).originating_at(span) }
    }

    /// Says whether it is an extent of one of the host's tensors, and not the first.
    pub(crate) fn inner(self, is_inner: bool) -> Self {
        InputBuilder { is_inner, ..self }
    }

    /// Says whether its type is only one of those that a template accepts.
    pub(crate) fn of_open_type(self, has_open_type: bool) -> Self {
        InputBuilder { has_open_type, ..self }
    }

    /// The input.
    pub fn build(self) -> Input {
        Input(Arc::new(InputBuilder { id: Input::new_id(), ..self }))
    }

    /// The input as an integer.
    pub fn int(self) -> Int {
        self.build().into()
    }
}

impl Input {
    pub(crate) fn has_open_type(&self) -> bool {
        self.0.has_open_type
    }

    /// It is greater than that of every input so far.
    pub(crate) fn new_id() -> u64 {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        NEXT_ID.fetch_add(1, Ordering::Relaxed)
    }

    /// Starts an input that may be any value of `ty`.
    pub fn named(name: &str, ty: IntType) -> InputBuilder {
        InputBuilder {
            id: 0,
            // Some are named after the code that gives them, and a message has one line.
            name: name.split_once('\n').map_or(name.into(), |(first, _)| format!("{first}...").into()),
            ty,
            kind: InputKind::Parameter,
            range: ty.range(),
            shown: false,
            is_static: false,
            value: None,
            divisor: 1,
            below: None,
            origin: None,
            is_loaded: false,
            is_inner: false,
            has_open_type: false,
        }
    }

    /// Its name in formulas and messages.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether the code has a name for it.
    pub(crate) fn is_named(&self) -> bool {
        self.name() != "?"
    }

    /// Its machine type.
    pub(crate) fn ty(&self) -> IntType {
        self.0.ty
    }

    /// The values that it could take, whatever value the code gives it.
    pub(crate) fn range(&self) -> Interval {
        self.0.range
    }

    /// The value that the code gives it.
    pub(crate) fn value(&self) -> Option<i128> {
        self.0.value
    }

    /// What it is promised to be a multiple of.
    pub fn divisor(&self) -> i128 {
        self.0.divisor
    }

    pub(super) fn is_static(&self) -> bool {
        self.0.is_static
    }

    pub(crate) fn id(&self) -> u64 {
        self.0.id
    }

    pub(crate) fn kind(&self) -> InputKind {
        self.0.kind
    }

    pub(crate) fn is_block(&self) -> bool {
        matches!(self.kind(), InputKind::Block(_))
    }

    pub(crate) fn is_thread(&self) -> bool {
        matches!(self.kind(), InputKind::Thread(_))
    }

    pub(crate) fn is_lane(&self) -> bool {
        matches!(self.kind(), InputKind::Lane(_))
    }

    /// Whether it counts blocks, threads, lanes or the rounds of a loop.
    pub(crate) fn is_counter(&self) -> bool {
        self.is_block() || self.is_thread() || self.is_lane() || self.kind() == InputKind::Loop
    }

    /// Whether it runs over many values in one call. Any other input is a size, which has one.
    pub(crate) fn is_index(&self) -> bool {
        self.is_counter() || self.is_loaded()
    }

    /// Whether it is a size that comes with the call's data. What is compiled in, or was not followed, never grows.
    pub(crate) fn is_data(&self) -> bool {
        matches!(self.kind(), InputKind::Extent | InputKind::Parameter)
    }

    /// Whether it is a stride of one of the host's tensors, which unlike an extent may pass 2^31.
    pub(crate) fn is_stride(&self) -> bool {
        self.kind() == InputKind::Extent && self.range().hi() > i32::MAX.into()
    }

    /// Whether the code leaves it more than one value.
    pub(crate) fn may_vary(&self) -> bool {
        self.value().is_none() && self.range().single().is_none()
    }

    pub(crate) fn origin(&self) -> Option<Span> {
        self.0.origin
    }

    pub(crate) fn is_loaded(&self) -> bool {
        self.0.is_loaded
    }

    /// Whether it is an extent after a tensor's first, which is as likely to count heads or channels as data.
    pub(crate) fn is_inner(&self) -> bool {
        self.0.is_inner
    }

    /// The run-time bound that it counts up to.
    pub(crate) fn below(&self) -> Option<&Int> {
        self.0.below.as_ref().map(|(bound, _)| bound)
    }

    /// The values that it could take if the sizes in the code were any others.
    pub(crate) fn open_range(&self) -> Interval {
        self.0.below.as_ref().map_or(self.range(), |(_, open)| *open)
    }

    /// Whether a value that the code gives, its own or its bound's, narrows it.
    pub(crate) fn depends_on_a_value(&self) -> bool {
        self.value().is_some()
            || self.below().is_some_and(|bound| bound.inputs().iter().any(Input::depends_on_a_value))
    }

    /// Whether the code shows its value or which values it takes.
    pub(crate) fn is_shown(&self) -> bool {
        self.0.value.is_some() || (self.0.shown && self.below().is_none_or(Int::is_shown))
    }
}

impl PartialEq for Input {
    fn eq(&self, other: &Input) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Input {}
