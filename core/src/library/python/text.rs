//! Strings, as far as options, names of types and keys need them.

use super::sequences::items;
use crate::eval::{Call, Machine, Native, Outcome, Unknown, Value};
use crate::ir::{Name, Operator};
use crate::num::{BinOp, IntType};
use crate::source::Span;

/// No string is built past this many bytes.
const MAX_LENGTH: usize = 1 << 16;

pub(super) const BUILTINS: &[Native] =
    &[Native::new("str", join_pieces), Native::new("print", super::nothing)];

pub(super) const METHODS: &[Native] = &[
    Native::new("lower", |call| Ok(text(own(call)?.to_lowercase()))),
    Native::new("upper", |call| Ok(text(own(call)?.to_uppercase()))),
    Native::new("strip", |call| stripped(call, true, true)),
    Native::new("lstrip", |call| stripped(call, true, false)),
    Native::new("rstrip", |call| stripped(call, false, true)),
    Native::new("startswith", |call| has_affix(call, |whole, affix| whole.starts_with(affix))),
    Native::new("endswith", |call| has_affix(call, |whole, affix| whole.ends_with(affix))),
    Native::new("isdigit", |call| {
        let own = own(call)?;
        Ok((!own.is_empty() && own.chars().all(|c| c.is_ascii_digit())).into())
    }),
    Native::new("removeprefix", |call| {
        let own = own(call)?;
        Ok(text(own.strip_prefix(&*argument(call, 1)?).unwrap_or(&own)))
    }),
    Native::new("removesuffix", |call| {
        let own = own(call)?;
        Ok(text(own.strip_suffix(&*argument(call, 1)?).unwrap_or(&own)))
    }),
    Native::new("replace", |call| {
        let own = own(call)?;
        let parts: Vec<&str> = own.split(&*argument(call, 1)?).collect();
        joined(&parts, &argument(call, 2)?)
    }),
    Native::new("split", |call| {
        let own = own(call)?;
        let limit = call.given(2, "maxsplit").map_or(Ok(-1), |limit| limit.as_known())?;
        let limit = usize::try_from(limit).map_or(usize::MAX, |limit| limit.saturating_add(1));
        let parts: Vec<Value> = match call.optional(1, "sep") {
            Some(separator) => own.splitn(limit, &**separator.as_text()?).map(text).collect(),
            None => own.split_whitespace().map(text).collect(),
        };
        Ok(call.machine.new_list(parts))
    }),
    Native::new("join", |call| {
        let items = items(call, 1)?;
        let parts =
            items.iter().map(|item| item.as_text().map(|part| &**part)).collect::<Result<Vec<_>, _>>()?;
        joined(&parts, &own(call)?)
    }),
];

fn text(text: impl Into<Name>) -> Value {
    Value::Text(text.into())
}

fn own(call: &Call) -> Result<Name, Unknown> {
    argument(call, 0)
}

fn argument(call: &Call, position: usize) -> Result<Name, Unknown> {
    call.required(position, "text")?.as_text().cloned()
}

fn joined(parts: &[&str], separator: &str) -> Outcome {
    if parts.iter().map(|part| part.len() + separator.len()).sum::<usize>() > MAX_LENGTH {
        return Err(Unknown::because("a string is too long to follow"));
    }
    Ok(text(parts.join(separator)))
}

/// `str(x)`, and an f-string given as its pieces.
pub(super) fn join_pieces(call: &mut Call) -> Outcome {
    for piece in call.arguments.positional.iter().filter_map(|piece| piece.as_int().ok()) {
        call.machine.tell_families_apart(piece);
    }
    let spell = |piece: &Value| match piece {
        Value::Text(text) => Ok(text.to_string()),
        Value::None => Ok("None".into()),
        Value::Int(int) if int.ty() == IntType::Bool => {
            Ok(if piece.as_known()? == 0 { "False" } else { "True" }.into())
        }
        Value::Int(int) if int.ty() == IntType::Unbounded => Ok(piece.as_known()?.to_string()),
        _ => Err(piece.unknown_part().unwrap_or_else(|| Unknown::because("a formatted value"))),
    };
    let pieces = call.arguments.positional.iter().map(spell).collect::<Result<Vec<_>, _>>()?;
    joined(&pieces.iter().map(String::as_str).collect::<Vec<_>>(), "")
}

fn stripped(call: &mut Call, at_start: bool, at_end: bool) -> Outcome {
    let own = own(call)?;
    let set = call.optional(1, "chars").map(|set| set.as_text().cloned()).transpose()?;
    let goes = |c: char| set.as_ref().map_or(c.is_whitespace(), |set| set.contains(c));
    let rest = if at_start { own.trim_start_matches(goes) } else { &own };
    Ok(text(if at_end { rest.trim_end_matches(goes) } else { rest }))
}

fn has_affix(call: &mut Call, test: fn(&str, &str) -> bool) -> Outcome {
    let (own, given) = (own(call)?, call.required(1, "affix")?);
    let options =
        if let Value::Tuple(options) = &given { &options[..] } else { std::slice::from_ref(&given) };
    options
        .iter()
        .try_fold(false, |found, option| Ok(found || test(&own, option.as_text()?)))
        .map(Value::from)
}

pub(super) fn characters(whole: &str) -> Vec<Value> {
    whole.chars().map(|c| text(c.to_string())).collect()
}

pub(super) fn index(machine: &mut Machine, whole: &str, index: &Value, span: Span) -> Outcome {
    machine.spend(whole.len() as u64 / 8)?;
    match machine.index(&Value::tuple(characters(whole)), index, span) {
        Value::Tuple(part) => {
            part.iter().map(|c| c.as_text().map(|c| &**c)).collect::<Result<String, _>>().map(text)
        }
        other => Ok(other),
    }
}

pub(super) fn binary(op: Operator, left: &Value, right: &Value) -> Option<Outcome> {
    let (Operator::Basic(BinOp::Mul), Value::Text(part), Value::Int(times)) = (op, left, right) else {
        return None;
    };
    Some(joined(&vec![&**part; times.known()?.clamp(0, MAX_LENGTH as i128 + 1) as usize], ""))
}
