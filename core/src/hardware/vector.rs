//! How wide the toolchains make a copy that leaves the width to them, and what holds it back.

use super::End;
use crate::layout::{Algebra, Dialect, Layout, Mode};
use crate::num::{Int, gcd};
use crate::view::Tensor;

/// Why a copy is no wider.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Limit {
    /// At this end a thread has no more consecutive elements.
    Run(End),
    /// Both ends have longer runs, but along different modes.
    Order,
    /// This stride is not known to be a multiple of a wider vector.
    Stride(End, Int),
    /// The address is promised to be a multiple of only this many bytes.
    Alignment(End, u64),
    /// A swizzle moves pieces no larger.
    Swizzle(End),
    /// C++'s `copy` assumes no alignment of a layout with a run-time entry.
    RuntimeLayout(End),
    /// Elements are converted one by one.
    Conversion,
}

impl std::fmt::Display for Limit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Limit::Run(end) => {
                write!(f, "no more of the {end}'s elements are statically known to be consecutive")
            }
            Limit::Order => {
                f.write_str("the source and the destination are contiguous along different modes")
            }
            Limit::Stride(end, stride) => write!(
                f,
                "the {end}'s stride {} is not known to be a multiple of a wider vector",
                stride.formula()
            ),
            Limit::Alignment(end, bytes) => {
                write!(f, "the {end}'s address is only known to be a multiple of {bytes}")
            }
            Limit::Swizzle(end) => write!(f, "the {end}'s swizzle moves pieces of that size"),
            Limit::RuntimeLayout(end) => write!(
                f,
                "the {end}'s layout is not static, so `copy` assumes no alignment; `copy_aligned` does"
            ),
            Limit::Conversion => f.write_str("each element is converted to another type"),
        }
    }
}

/// The elements that a copy moves at once.
#[derive(Clone, Debug)]
pub(crate) struct Vector {
    pub(crate) bits: u32,
    /// `None` if it is as wide as was allowed.
    pub(crate) limit: Option<Limit>,
    /// The indices that are consecutive at both ends, if there are several.
    pub(crate) order: Option<Layout>,
}

/// The vector that the toolchain picks. `most` is the widest that it may, in bits; C++ takes that
/// much alignment on trust, and the DSL proves it. `None` if an element type is not known.
pub(crate) fn choose(
    algebra: &mut Algebra,
    source: &Tensor,
    destination: &Tensor,
    most: u32,
) -> Option<Vector> {
    let bits = source.element()?.bits();
    if destination.element()?.bits() != bits
        || (algebra.dialect() != Dialect::Dsl && source.element() != destination.element())
    {
        return Some(Vector { bits, limit: Some(Limit::Conversion), order: None });
    }
    let order = algebra.max_common_layout(&source.layout().plain(), &destination.layout().plain()).ok();
    let common = order.as_ref().and_then(|order| order.size().static_value()).unwrap_or(1);
    let (mut elements, mut limit) = (i128::from(most / bits).max(1), None);
    let mut narrow = |to: i128, why: Limit| {
        if gcd(elements, to) < elements {
            (elements, limit) = (gcd(elements, to), Some(why));
        }
    };
    let ends = [(End::Source, source), (End::Destination, destination)];
    for (end, tensor) in ends {
        narrow(run(tensor.layout()).0, Limit::Run(end));
    }
    narrow(common, Limit::Order);
    let proves = algebra.dialect() == Dialect::Dsl;
    for (end, tensor) in ends {
        let (pointer, in_elements) = (tensor.pointer()?, |bytes: i128| (8 * bytes / i128::from(bits)).max(1));
        if let Some(outer) = tensor.layout().swizzled().filter(|outer| outer.swizzle.bits() > 0) {
            narrow(1 << outer.swizzle.base(), Limit::Swizzle(end));
        }
        if let Some(swizzle) = pointer.swizzle.filter(|swizzle| swizzle.bits() > 0) {
            narrow(in_elements(1 << swizzle.base()), Limit::Swizzle(end));
        }
        for stride in run(tensor.layout()).1.into_iter().filter(|stride| proves || stride.is_static()) {
            narrow(stride.divisor(), Limit::Stride(end, stride.clone()));
        }
        if proves {
            narrow(in_elements(pointer.alignment().into()), Limit::Alignment(end, pointer.alignment()));
        }
    }
    Some(Vector { bits: bits * elements as u32, limit, order: order.filter(|_| elements > 1) })
}

/// How many consecutive offsets the layout is statically known to start with, and its other strides.
pub(crate) fn run(layout: &Layout) -> (i128, Vec<&Int>) {
    let mut others: Vec<&Mode> = layout.modes().leaves().filter(|mode| !mode.is_unit()).collect();
    let mut length = 1i128;
    let continues =
        |mode: &Mode, length| mode.stride.scale.static_value() == Some(length) && mode.extent.is_static();
    while let Some(next) = others.iter().position(|mode| continues(mode, length)) {
        length = length.saturating_mul(others.remove(next).extent.static_value().unwrap_or(1).max(1));
    }
    (length, others.into_iter().map(|mode| &mode.stride.scale).collect())
}
