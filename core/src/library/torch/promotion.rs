//! The element type that torch and numpy give a result.

use super::array::{Array, Family};
use crate::eval::{Unknown, Value};
use crate::num::IntType;
use crate::view::ElementType::{self, BF16, Bool, F16, F32, F64, Signed, Unsigned};

/// Truth values, integers, floats, and the rest.
fn category(element: ElementType) -> u8 {
    match element {
        Bool => 0,
        Signed(_) | Unsigned(_) => 1,
        _ if element.is_float() => 2,
        _ => 3,
    }
}

/// The type of `exp`, `sqrt` and their like.
pub(super) fn floating(family: Family, element: ElementType) -> ElementType {
    match (family, element.bits()) {
        _ if category(element) > 1 => element,
        (Family::Numpy, ..=8) => F16,
        (Family::Numpy, 17..) => F64,
        _ => F32,
    }
}

/// The type of a quotient or of a mean.
pub(super) fn fractional(family: Family, element: ElementType) -> ElementType {
    if category(element) > 1 { element } else { family.usual_float() }
}

/// The type of a sum.
pub(super) fn accumulated(family: Family, element: ElementType) -> ElementType {
    match element {
        Unsigned(_) if family == Family::Numpy => Unsigned(64),
        Bool | Signed(_) | Unsigned(_) => Signed(64),
        other => other,
    }
}

fn promoted(family: Family, a: ElementType, b: ElementType) -> ElementType {
    let rank = |element: &ElementType| (category(*element), element.bits());
    let (lesser, greater) = if rank(&a) <= rank(&b) { (a, b) } else { (b, a) };
    match (lesser, greater) {
        (F16, BF16) | (BF16, F16) => F32,
        (Signed(_), Unsigned(64)) | (Unsigned(64), Signed(_)) => F64,
        (Signed(signed), Unsigned(unsigned)) | (Unsigned(unsigned), Signed(signed)) => {
            Signed(signed.max(2 * unsigned))
        }
        _ if family == Family::Numpy && category(greater) > 1 => {
            std::cmp::max_by_key(floating(family, lesser), greater, rank)
        }
        _ => greater,
    }
}

/// The type in which these arrays and numbers are combined. A number counts only if it is of a higher category than
/// the arrays, and so does a torch tensor without dimensions.
pub(super) fn common(family: Family, operands: &[Value]) -> Result<ElementType, Unknown> {
    let mut tiers: [Option<ElementType>; 3] = [None; 3];
    for operand in operands {
        let (tier, element) = match operand {
            Value::None => continue,
            Value::Int(int) => (2, if int.ty() == IntType::Bool { Bool } else { Signed(64) }),
            Value::Float(_) => (2, family.usual_float()),
            _ => {
                let array = Array::of(operand)?;
                (usize::from(family == Family::Torch && array.axes.is_empty()), array.element()?)
            }
        };
        tiers[tier] = Some(tiers[tier].map_or(element, |so_far| promoted(family, so_far, element)));
    }
    let stronger = |ours, theirs| if category(theirs) > category(ours) { theirs } else { ours };
    tiers.into_iter().flatten().reduce(stronger).ok_or_else(|| Unknown::because("nothing gives a type"))
}
