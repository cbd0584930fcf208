//! The values and types of integer and character literals, on a 64-bit Linux target.

use crate::num::IntType;

/// `None` for a floating-point literal, or for one that no integer type holds.
pub(super) fn integer(text: &str) -> Option<(i128, IntType)> {
    let text = text.to_ascii_lowercase().replace('\'', "");
    let body = text.trim_end_matches(['u', 'l', 'z']);
    let suffix = &text[body.len()..];
    let (digits, radix) = match body.as_bytes() {
        [b'0', b'x', ..] => (&body[2..], 16),
        [b'0', b'b', ..] => (&body[2..], 2),
        [b'0', _, ..] => (body, 8),
        _ => (body, 10),
    };
    let value = i128::from_str_radix(digits, radix).ok()?;
    let (unsigned, long) = (suffix.contains('u'), suffix.contains(['l', 'z']));
    // A decimal literal never becomes unsigned by its size alone; the other bases do.
    let allowed = |&ty: &IntType| {
        let is_long = ty.bits() == Some(64);
        let sign_fits = if ty.is_signed() { !unsigned } else { unsigned || radix != 10 || is_long };
        sign_fits && (is_long || !long) && ty.range().contains(value)
    };
    Some((value, [IntType::I32, IntType::U32, IntType::I64, IntType::U64].into_iter().find(allowed)?))
}

pub(super) fn character(text: &str) -> Option<i128> {
    let byte = match text.strip_prefix('\'')?.strip_suffix('\'')?.as_bytes() {
        [plain] => *plain,
        br"\n" => b'\n',
        br"\t" => b'\t',
        br"\r" => b'\r',
        [b'\\', b'x', digits @ ..] => u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?,
        [b'\\', digits @ ..] if digits.first().is_some_and(u8::is_ascii_digit) => {
            u8::from_str_radix(str::from_utf8(digits).ok()?, 8).ok()?
        }
        [b'\\', escaped @ (b'\\' | b'\'' | b'"')] => *escaped,
        _ => return None,
    };
    Some(byte.cast_signed().into())
}
