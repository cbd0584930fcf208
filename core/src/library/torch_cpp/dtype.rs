//! `at::ScalarType`, which is a number at run time and stands for a C++ type in a dispatch.

use crate::eval::{Generic, Native, Unknown, Value};
use crate::library::natives;
use crate::num::{Input, InputKind, Int, IntType};
use crate::view::ElementType::{
    self, BF16, Bool, Complex, F8E4M3, F8E5M2, F8E8M0, F16, F32, F64, Opaque, Signed, Unsigned,
};

pub(super) const NUMBER: IntType = IntType::I32;
/// No type has a greater number.
pub(super) const LAST: i128 = 63;

/// Each type's number, and its names without their `k`.
#[rustfmt::skip]
const TYPES: &[(i128, &[&str], ElementType)] = &[
    (0, &["Byte", "UInt8"], Unsigned(8)), (1, &["Char", "Int8"], Signed(8)), (2, &["Short", "Int16"], Signed(16)),
    (3, &["Int", "Int32"], Signed(32)), (4, &["Long", "Int64"], Signed(64)),
    (5, &["Half", "Float16"], F16), (6, &["Float", "Float32"], F32), (7, &["Double", "Float64"], F64),
    (8, &["ComplexHalf"], Complex(32)), (9, &["ComplexFloat"], Complex(64)), (10, &["ComplexDouble"], Complex(128)),
    (11, &["Bool"], Bool), (15, &["BFloat16"], BF16),
    (23, &["Float8_e5m2"], F8E5M2), (24, &["Float8_e4m3fn"], F8E4M3),
    (25, &["Float8_e5m2fnuz"], F8E5M2), (26, &["Float8_e4m3fnuz"], F8E4M3),
    (27, &["UInt16"], Unsigned(16)), (28, &["UInt32"], Unsigned(32)), (29, &["UInt64"], Unsigned(64)),
    (44, &["Float8_e8m0fnu"], F8E8M0), (45, &["Float4_e2m1fn_x2"], Opaque(8)),
];

const TEMPLATES: &[Native] = natives![
    |call| {
        let number = call.required(0, "type")?.as_known()?;
        element(number).map(Value::Element).ok_or_else(|| Unknown::because("this scalar type is not modelled"))
    } => "ScalarTypeToCPPTypeT",
    |call| {
        let ty = call.required(0, "type")?;
        Ok(ty.as_element().and_then(of).ok_or_else(|| ty.is_not("a scalar type"))?.into())
    } => "CppTypeToScalarType",
    |call| {
        let part = call.required(0, "type")?;
        Ok(Complex(2 * part.as_element().ok_or_else(|| part.is_not("a scalar type"))?.bits()).into())
    } => "complex",
    |call| {
        let ty = call.required(0, "type")?;
        let is_on_the_cpu = call.given(1, "is_cuda").is_some_and(|it| it.as_known().ok() == Some(0));
        Ok(match ty.as_element().ok_or_else(|| ty.is_not("a scalar type"))? {
            F32 if is_on_the_cpu => F64,
            Signed(_) | Unsigned(_) if call.name == "acc_type" => Signed(64),
            narrow if narrow.is_float() && narrow.bits() < 32 => F32,
            other => other,
        }
        .into())
    } => "acc_type" "opmath_type",
];

/// `kHalf` and `ScalarType::Half` are numbers, where `Half` is a type.
pub(super) fn item(name: &str, is_enumerator: bool) -> Option<Value> {
    let bare = name.strip_prefix('k');
    match TYPES.iter().find(|(_, names, _)| names.contains(&bare.unwrap_or(name))) {
        Some((number, ..)) if is_enumerator || bare.is_some() => Some(Int::runtime(*number, NUMBER).into()),
        Some((.., element)) => Some((*element).into()),
        None if name == "elementSize" => {
            Some(Native::new("elementSize", |call| Ok(bytes(&call.int(0, "type")?).into())).into())
        }
        None => Generic::find(TEMPLATES, name),
    }
}

pub(super) fn element(number: i128) -> Option<ElementType> {
    TYPES.iter().find(|(own, ..)| *own == number).map(|(.., element)| *element)
}

pub(super) fn of(element: ElementType) -> Option<Int> {
    TYPES.iter().find(|(.., own)| *own == element).map(|(number, ..)| Int::runtime(*number, NUMBER))
}

pub(super) fn any() -> Int {
    Input::named("dtype", NUMBER).kind(InputKind::Parameter).limited_to(0, LAST).int()
}

/// The size of an element. It stays tied to the number, so a later dispatch on that decides it.
pub(super) fn bytes(number: &Int) -> Int {
    let size = |bits: u32| Int::runtime((bits / 8).into(), IntType::I64);
    let wider = TYPES.iter().filter(|(.., element)| element.bits() > 8);
    wider.fold(size(8), |others, (own, _, element)| {
        number.is_equal_to(*own).select(&size(element.bits()), &others)
    })
}
