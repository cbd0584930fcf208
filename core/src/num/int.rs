//! [`Int`]: its representation, and what can be read off it without computing.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use super::interval::LIMIT;
use super::{BinOp, Input, InputKind, IntType, Interval};
use crate::source::Span;

/// Bounds on a graph, so that every walk over one is cheap and cannot exhaust the stack.
const MAX_WEIGHT: u32 = 4096;
const MAX_DEPTH: u16 = 128;

/// A static integer, or the result of run-time arithmetic. Cheap to clone.
///
/// `==` compares structure: equal `Int`s have the same value and are both static or both not. Arithmetic
/// never panics. A result beyond ±2^120 has no value, and a layout refuses it.
///
/// ```
/// use stridewise_core::num::{Int, IntType};
///
/// let product = Int::fixed(4) * Int::runtime(3, IntType::I32);
/// assert_eq!((product.known(), product.is_static()), (Some(12), false));
/// ```
#[derive(Clone)]
pub struct Int(Repr);

/// `mention` is where this copy of the value was last written in the source, or empty.
#[derive(Clone)]
enum Repr {
    Constant { value: i128, ty: IntType, is_static: bool, mention: Span },
    Node { node: Arc<Node>, mention: Span },
}

struct Node {
    op: Op,
    ty: IntType,
    site: Option<Span>,
    range: Interval,
    divisor: i128,
    key: u64,
    weight: u32,
    depth: u16,
    is_static: bool,
    is_shown: bool,
    flaw: Option<Flaw>,
    /// Listed when they are first asked for, since rules ask again and again.
    inputs: OnceLock<Box<[Input]>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Op {
    Input(Input),
    Binary(BinOp, Int, Int),
    /// A conversion to the node's type. It may also promise a divisor.
    Cast(Int),
    /// `condition ? then : otherwise`
    Select(Int, Int, Int),
    Invalid(Flaw),
}

/// Why an integer has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    /// A division by zero, or a shift by a negative count.
    Undefined,
    TooLarge,
}

impl Op {
    pub(crate) fn operands(&self) -> impl Iterator<Item = &Int> {
        let operands = match self {
            Op::Input(_) | Op::Invalid(_) => [None, None, None],
            Op::Cast(a) => [Some(a), None, None],
            Op::Binary(_, a, b) => [Some(a), Some(b), None],
            Op::Select(a, b, c) => [Some(a), Some(b), Some(c)],
        };
        operands.into_iter().flatten()
    }
}

/// Keys stand in for structure, so every bit of every word has to reach every bit of the key. This is
/// the SplitMix64 finaliser, applied after each word.
fn key_of(words: impl IntoIterator<Item = u64>) -> u64 {
    words.into_iter().fold(0, |key: u64, word| {
        let mixed = (key ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    })
}

impl Int {
    /// A static integer with no machine type.
    #[inline]
    pub fn fixed(value: i128) -> Int {
        Int::new_constant(value, IntType::Unbounded, true)
    }

    /// A static integer of a machine type, such as C++'s `Int<4>`.
    pub fn fixed_as(value: i128, ty: IntType) -> Int {
        Int::new_constant(value, ty, true)
    }

    /// A run-time integer whose value is known, such as a C++ literal.
    pub fn runtime(value: i128, ty: IntType) -> Int {
        Int::new_constant(value, ty, false)
    }

    /// A run-time integer of which nothing is known but its type.
    pub(crate) fn opaque(name: &str, ty: IntType) -> Int {
        Input::named(name, ty).kind(InputKind::Opaque).int()
    }

    #[inline]
    pub(super) fn new_constant(value: i128, ty: IntType, is_static: bool) -> Int {
        if (-LIMIT..=LIMIT).contains(&value) {
            Int(Repr::Constant { value, ty, is_static, mention: Span::default() })
        } else {
            Int::flawed(Flaw::TooLarge)
        }
    }

    pub(super) fn flawed(flaw: Flaw) -> Int {
        Int::new_node(Op::Invalid(flaw), IntType::Unbounded, None, Interval::ALL, 1)
    }

    pub(super) fn new_node(op: Op, ty: IntType, site: Option<Span>, range: Interval, divisor: i128) -> Int {
        let nodes = || op.operands().filter_map(Int::node);
        let weight = 1 + nodes().map(|node| node.weight).sum::<u32>();
        let depth = 1 + nodes().map(|node| node.depth).max().unwrap_or(0);
        let flaw = if let Op::Invalid(flaw) = op { Some(flaw) } else { nodes().find_map(|node| node.flaw) };
        if weight > MAX_WEIGHT || depth > MAX_DEPTH {
            return flaw.map_or_else(|| Int::summary(ty, range, divisor), Int::flawed);
        }
        let (tag, is_static, is_shown) = match &op {
            Op::Input(input) => (input.id(), input.is_static(), input.is_shown()),
            Op::Invalid(_) => (0, false, false),
            _ => {
                let tag = if let Op::Binary(op, ..) = op { op as u64 } else { divisor as u64 };
                (tag, op.operands().all(Int::is_static), op.operands().all(Int::is_shown))
            }
        };
        let arity = op.operands().count() as u64 + u64::from(matches!(op, Op::Invalid(_))) * 4;
        let key = key_of([arity, tag, ty as u64].into_iter().chain(op.operands().map(Int::key)));
        let inputs = OnceLock::new();
        let node =
            Node { op, ty, site, range, divisor, key, weight, depth, is_static, is_shown, flaw, inputs };
        Int(Repr::Node { node: Arc::new(node), mention: Span::default() })
    }

    /// Stands in for a graph that has grown too large to keep.
    fn summary(ty: IntType, range: Interval, divisor: i128) -> Int {
        match range.single() {
            Some(value) => Int::runtime(ty.wrap(value), ty),
            None => {
                let range = if ty.range().covers(range) { range } else { ty.range() };
                let input = Input::named("?", ty).kind(InputKind::Opaque);
                input.limited_to(range.lo(), range.hi()).divisible_by(divisor).int()
            }
        }
    }

    #[inline]
    fn node(&self) -> Option<&Node> {
        match &self.0 {
            Repr::Constant { .. } => None,
            Repr::Node { node, .. } => Some(node),
        }
    }

    /// The operation that gives it, or `None` for a constant.
    pub(crate) fn op(&self) -> Option<&Op> {
        self.node().map(|node| &node.op)
    }

    /// The value of a plain constant, static or not, that no input feeds.
    #[inline]
    pub(crate) fn constant(&self) -> Option<i128> {
        if let Repr::Constant { value, .. } = self.0 { Some(value) } else { None }
    }

    /// Whether the toolchain treats it as a compile-time constant.
    #[inline]
    pub fn is_static(&self) -> bool {
        match &self.0 {
            Repr::Constant { is_static, .. } => *is_static,
            Repr::Node { node, .. } => node.is_static,
        }
    }

    /// Its value, if it is static.
    #[inline]
    pub(crate) fn static_value(&self) -> Option<i128> {
        if self.is_static() { self.known() } else { None }
    }

    /// Its exact value, if the code determines one, static or not.
    #[inline]
    pub fn known(&self) -> Option<i128> {
        match &self.0 {
            Repr::Constant { value, .. } => Some(*value),
            Repr::Node { node, .. } => node.range.single(),
        }
    }

    /// Its machine type.
    #[inline]
    pub fn ty(&self) -> IntType {
        match &self.0 {
            Repr::Constant { ty, .. } => *ty,
            Repr::Node { node, .. } => node.ty,
        }
    }

    /// Its machine type, or for an integer that has none the usual one that holds it.
    pub(crate) fn machine_type(&self) -> IntType {
        if self.ty() == IntType::Unbounded { IntType::holding(self.range()) } else { self.ty() }
    }

    /// Bounds on its exact value, given the values in the code.
    pub(crate) fn range(&self) -> Interval {
        match &self.0 {
            Repr::Constant { value, .. } => Interval::point(*value),
            Repr::Node { node, .. } => node.range,
        }
    }

    /// What it is a multiple of, whatever values its inputs take. 0 for the constant 0.
    pub(crate) fn divisor(&self) -> i128 {
        match &self.0 {
            Repr::Constant { value, .. } => value.abs(),
            Repr::Node { node, .. } => node.divisor,
        }
    }

    /// Whether it comes from a division by zero or from a value beyond ±2^120.
    #[inline]
    pub(crate) fn is_invalid(&self) -> bool {
        self.node().is_some_and(|node| node.flaw.is_some())
    }

    pub(crate) fn is_too_large(&self) -> bool {
        self.node().is_some_and(|node| node.flaw == Some(Flaw::TooLarge))
    }

    /// Tells apart operations that were carried out separately, even if they are equal.
    pub(crate) fn identity(&self) -> Option<usize> {
        self.node().map(|node| std::ptr::from_ref(node).addr())
    }

    /// Whether the code shows the value or the range of every input.
    pub(crate) fn is_shown(&self) -> bool {
        self.node().is_none_or(|node| node.is_shown)
    }

    /// The operations that a walk over its graph visits.
    pub(crate) fn weight(&self) -> u32 {
        self.node().map_or(0, |node| node.weight)
    }

    /// Equal for equal structures.
    pub(crate) fn key(&self) -> u64 {
        match &self.0 {
            Repr::Constant { value, ty, is_static, .. } => {
                key_of([u64::MAX - u64::from(*is_static), *ty as u64, *value as u64, (*value >> 64) as u64])
            }
            Repr::Node { node, .. } => node.key,
        }
    }

    /// Where the user wrote the operation. `None` for arithmetic inside a library.
    pub(crate) fn site(&self) -> Option<Span> {
        self.node().and_then(|node| node.site)
    }

    /// The expression that this copy of the value was last read from: where a cast could go.
    pub(crate) fn mention(&self) -> Option<Span> {
        let (Repr::Constant { mention, .. } | Repr::Node { mention, .. }) = self.0;
        (mention.start < mention.end).then_some(mention)
    }

    pub(crate) fn mentioned_at(mut self, span: Span) -> Int {
        let (Repr::Constant { mention, .. } | Repr::Node { mention, .. }) = &mut self.0;
        *mention = span;
        self
    }

    /// The inputs that it depends on, each once, in order of appearance.
    pub fn inputs(&self) -> Vec<Input> {
        self.input_list().to_vec()
    }

    fn input_list(&self) -> &[Input] {
        let Some(node) = self.node() else { return &[] };
        if let Op::Input(input) = &node.op {
            return std::slice::from_ref(input);
        }
        node.inputs.get_or_init(|| {
            let mut inputs: Vec<Input> = Vec::new();
            for input in node.op.operands().flat_map(Int::input_list) {
                if !inputs.contains(input) {
                    inputs.push(input.clone());
                }
            }
            inputs.into()
        })
    }

    /// Its inputs, and those of the bounds that they count up to.
    pub(crate) fn inputs_with_bounds(&self) -> Vec<Input> {
        let (mut inputs, mut seen) = (self.inputs(), 0);
        while let Some(input) = inputs.get(seen) {
            let mut further = input.below().map(Int::inputs).unwrap_or_default();
            further.retain(|input| !inputs.contains(input));
            inputs.extend(further);
            seen += 1;
        }
        inputs
    }

    /// Whether any of its inputs passes `test`.
    pub(crate) fn depends_on(&self, test: impl Fn(&Input) -> bool) -> bool {
        self.input_list().iter().any(test)
    }

    /// Whether part of it was read from memory, or computed in a way that was not followed.
    pub(crate) fn is_opaque(&self) -> bool {
        !self.is_shown() && self.depends_on(|input| input.kind() == InputKind::Opaque && !input.is_shown())
    }

    /// The input that it is, if it is no more than that.
    pub(crate) fn as_input(&self) -> Option<&Input> {
        if let Some(Op::Input(input)) = self.op() { Some(input) } else { None }
    }

    /// What it is a conversion of, through any number of them.
    pub(crate) fn without_casts(&self) -> &Int {
        if let Some(Op::Cast(inner)) = self.op() { inner.without_casts() } else { self }
    }

    pub(crate) fn has_input(&self, input: &Input) -> bool {
        self.depends_on(|own| own == input)
    }

    pub(crate) fn has_part(&self, part: &Int) -> bool {
        if self.weight() <= part.weight() {
            return self == part;
        }
        self.op().is_some_and(|op| op.operands().any(|operand| operand.has_part(part)))
    }

    /// Whether any part of the graph, itself included, passes `test`.
    pub(crate) fn any_part(&self, test: &impl Fn(&Int) -> bool) -> bool {
        test(self) || self.op().is_some_and(|op| op.operands().any(|operand| operand.any_part(test)))
    }

    /// Calls `f` on every part of the graph, operands before their operation.
    pub(crate) fn visit<'a>(&'a self, f: &mut impl FnMut(&'a Int)) {
        self.op().into_iter().flat_map(Op::operands).for_each(|operand| operand.visit(f));
        f(self);
    }
}

impl From<Input> for Int {
    fn from(input: Input) -> Int {
        let range = input.value().map_or(input.range(), Interval::point);
        let (ty, divisor) = (input.ty(), input.divisor());
        Int::new_node(Op::Input(input), ty, None, range, divisor)
    }
}

macro_rules! static_from {
    ($($primitive:ty),*) => {$(
        impl From<$primitive> for Int {
            #[inline]
            fn from(value: $primitive) -> Int {
                Int::fixed(value as i128)
            }
        }
    )*};
}
static_from!(i32, i64, i128, u32, u64, usize);

impl From<bool> for Int {
    fn from(value: bool) -> Int {
        Int::fixed_as(i128::from(value), IntType::Bool)
    }
}

impl From<&Int> for Int {
    #[inline]
    fn from(int: &Int) -> Int {
        int.clone()
    }
}

impl PartialEq for Int {
    #[inline]
    fn eq(&self, other: &Int) -> bool {
        match (self.node(), other.node()) {
            (None, None) => self.constant() == other.constant() && self.is_static() == other.is_static(),
            (Some(a), Some(b)) => a.key == b.key,
            _ => false,
        }
    }
}

impl Eq for Int {}

impl Hash for Int {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.constant(), self.node().map(|node| node.key)).hash(state);
    }
}

/// A static value as its number, and any other as `?`.
impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.static_value() {
            Some(value) => write!(f, "{value}"),
            None => f.write_str("?"),
        }
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.known() {
            _ if self.is_static() => write!(f, "{self}"),
            Some(value) => write!(f, "{{{} = {value}: {}}}", self.formula(), self.ty()),
            None => write!(f, "{{{}: {}}}", self.formula(), self.ty()),
        }
    }
}
