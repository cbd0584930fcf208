//! The fix: a cast on a factor, before the operation that wraps.

use super::cast::Cast;
use super::wraps::Wrap;
use crate::eval::{Arithmetic, Record};
use crate::num::{BinOp, Int, Op};
use crate::rules::{Context, Repair};
use crate::source::{Language, Span};

const NARROW_TYPES: [&str; 6] = ["unsigned int", "unsigned", "int32_t", "uint32_t", "int", "uint"];

pub(super) fn repair(
    wraps: &[Wrap],
    arithmetic: &Arithmetic,
    record: &Record,
    context: &Context,
) -> Option<Repair> {
    let mut places: Vec<Span> = Vec::new();
    for wrap in wraps {
        let place = place_to_widen(wrap.operation).filter(|place| !is_assigned_to(*place, context))?;
        if places.iter().all(|other| !other.contains(place) && !place.contains(*other)) {
            places.push(place);
        }
    }
    let first = *places.first()?;
    let cast = Cast::for_file(context, first);
    let mut edits: Vec<(Span, String)> =
        places.iter().map(|&place| (place, cast.of(context.snippet(place)))).collect();
    let title = format!("Widen to 64 bits: `{}`", edits[0].1);
    edits.extend(cast.import.clone());

    let passes_a_variable =
        wraps.iter().any(|wrap| wrap.operation.site().is_some_and(|site| !record.span.contains(site)));
    if context.language == Language::Cpp {
        for declaration in narrow_declarations(&arithmetic.value, wraps, context) {
            edits.push((declaration, cast.wide_type.into()));
        }
    }
    // A typed variable on the way narrows the value again, and its declaration may be anywhere.
    let is_safe = !passes_a_variable || matches!(context.language, Language::Python | Language::Worksheet);
    Some(Repair { title, edits, is_safe })
}

/// The expression whose widening makes `operation` 64-bit.
fn place_to_widen(operation: &Int) -> Option<Span> {
    let Some(Op::Binary(op, left, right)) = operation.op() else { return None };
    let operands = match op {
        BinOp::Shl => vec![left],
        // A literal can be cast as well, but a reader expects the variable to be.
        _ if left.op().is_none() && right.op().is_some() => vec![right, left],
        _ => vec![left, right],
    };
    operands.into_iter().find_map(|operand| match (operand.mention(), operation.site()) {
        (Some(mention), Some(_)) if operand.site().is_some_and(|inner| mention.contains(inner)) => {
            place_to_widen(operand).or(Some(mention))
        }
        (Some(mention), _) => Some(mention),
        (None, _) => match operand.op()? {
            Op::Cast(inner) => inner.mention(),
            _ => place_to_widen(operand),
        },
    })
}

/// Whether the expression is the left side of `+=` or the like, where a cast cannot go.
fn is_assigned_to(place: Span, context: &Context) -> bool {
    let after = context.files.source(place.file).text().get(place.end as usize..).unwrap_or("").trim_start();
    ["+=", "-=", "*=", "<<=", "++", "--"].iter().any(|operator| after.starts_with(operator))
}

/// The type in each `int name = ...` that a wrapping operation's result passes through.
fn narrow_declarations(value: &Int, wraps: &[Wrap], context: &Context) -> Vec<Span> {
    let mut types = Vec::new();
    value.visit(&mut |int| {
        let Some(site) = int.site() else { return };
        let mut holds_a_wrap = false;
        int.visit(&mut |part| holds_a_wrap |= wraps.iter().any(|wrap| wrap.operation == part));
        let declared = holds_a_wrap.then(|| declared_type_before(site, context)).flatten();
        types.extend(declared.filter(|declared| !types.contains(declared)));
    });
    types
}

fn declared_type_before(initializer: Span, context: &Context) -> Option<Span> {
    let before = context.files.source(initializer.file).text().get(..initializer.start as usize)?;
    let declarator = before.trim_end_matches(['(', ' ', '\t', '\n', '\r']).strip_suffix('=')?.trim_end();
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let specifiers = declarator.trim_end_matches(is_word).trim_end();
    let specifiers = specifiers.strip_suffix(" const").unwrap_or(specifiers);
    let start = NARROW_TYPES
        .iter()
        .find_map(|name| specifiers.strip_suffix(name).filter(|rest| !rest.ends_with(is_word)))?;
    Some(Span::new(initializer.file, start.len()..specifiers.len()))
}
