//! Run-time integers: `dyn`, `?`, conversions, and assertions about them.

use crate::eval::{Call, Obligation, Outcome, Truth, Unknown, Value};
use crate::layout::Layout;
use crate::num::{Input, InputBuilder, InputKind, Int, IntType};
use crate::view::{ElementType, widened};

/// How many `?` have been met, so that formulas can tell them apart.
const ENTRIES: &str = "entries";

/// An input of the stated type and divisor that is never negative.
fn input(call: &Call, name: &str, default_type: IntType) -> Result<InputBuilder, Unknown> {
    let named =
        call.arguments.keyword("type").and_then(|ty| ElementType::from_name(ty.as_text().ok()?)?.int_type());
    let input = Input::named(name, named.unwrap_or(default_type)).originating_at(call.span);
    // The DSL prints a divisor that has wrapped as 0 or as a negative number.
    Ok(input.divisible_by(call.arguments.keyword("div").map_or(Ok(1), Value::as_known)?))
}

pub(super) fn entry(call: &mut Call) -> Outcome {
    let count = 1 + call.machine.noted(ENTRIES).map_or(Ok(0), Value::as_known)?;
    call.machine.note(ENTRIES, Value::int(count));
    let name = format!("?{count}");
    Ok(input(call, &name, IntType::I32)?.kind(InputKind::Extent).limited_to(0, i128::MAX).int().into())
}

pub(super) fn declare(call: &mut Call) -> Outcome {
    let name = call.required(0, "name")?.as_text()?.clone();
    let fact = |name| call.arguments.keyword(name).map(|value| value.as_int().map(widened)).transpose();
    let end = fact("below")?.or(fact("through")?.map(|last| last + 1));
    let range = fact("from")?.zip(end);
    let value = call.arguments.keyword("value").map(Value::as_known).transpose()?;
    let divisor = call.arguments.keyword("div").map_or(Ok(1), Value::as_known)?;

    let constants = range.iter().flat_map(|(first, end)| [first.known(), end.known().map(|end| end - 1)]);
    let constants: Vec<i128> = constants.chain([value]).flatten().collect();
    let fits = |ty: IntType| constants.iter().all(|&constant| ty.range().contains(constant));
    let mut input = input(call, &name, if fits(IntType::I32) { IntType::I32 } else { IntType::I64 })?;
    let ty = input.clone().build().ty();
    let mistake = |why: String| Err(Unknown::mistake(format!("`{name}` {why}")));
    if range.as_ref().is_some_and(|(first, end)| end.at_most(first) == Some(true)) {
        return mistake("has an empty range: `a..b` leaves `b` out, and `a..=b` takes it in".into());
    }
    if !fits(ty) {
        return mistake(format!(
            "has the type {ty}, which holds only {} to {}",
            ty.range().lo(),
            ty.range().hi()
        ));
    }
    if divisor < 1 || value.is_some_and(|value| value % divisor != 0) {
        return mistake(format!("cannot be a multiple of {divisor}"));
    }
    if let Some(value) = value {
        input = input.with_value(value);
    }
    let Some((first, end)) = range else {
        return Ok(input.limited_to(value.unwrap_or(0).min(0), i128::MAX).int().into());
    };
    Ok(Value::Int(match (first.constant(), end.constant()) {
        (Some(first), Some(end)) if value.is_some_and(|value| !(first..end).contains(&value)) => {
            return mistake("is given a value outside its range".into());
        }
        (Some(first), Some(end)) if (end - 1).div_euclid(divisor) * divisor < first => {
            return mistake(format!("has no multiple of {divisor} in its range"));
        }
        (Some(first), Some(end)) => input.within(first, end - 1).int(),
        (Some(first), None) if first >= 0 => input.counting_below(&end).limited_to(first, i128::MAX).int(),
        _ => {
            let input = input.within(first.range().lo(), end.range().hi() - 1).int();
            call.machine.assume(first.is_at_most(&input) & input.is_below(end));
            input
        }
    }))
}

/// `i64(x)`
pub(super) fn convert(element: ElementType, call: &mut Call) -> Outcome {
    let ty =
        element.int_type().ok_or_else(|| Unknown::mistake(format!("{element} is not an integer type")))?;
    match &call.arguments.positional[..] {
        [value] => Ok(value.as_int()?.to_runtime(ty, Some(call.span)).into()),
        _ => Err(Unknown::mistake(format!("`{element}(...)` converts one integer"))),
    }
}

pub(super) fn assert(call: &mut Call) -> Outcome {
    let machine = &*call.machine;
    let (holds, sides) = match &call.arguments.positional[..] {
        [left, right] => {
            let holds = match (left, right) {
                (Value::Layout(left), Value::Layout(right)) => Some(layouts_are_equal(left, right)),
                (Value::Tensor(left), Value::Tensor(right)) => Some((left == right).into()),
                _ => machine.equality(left, right),
            };
            let text = |side: &Value| match side {
                Value::Int(int) if !int.is_static() => Some(int.formula()),
                Value::Layout(layout) if !layout.is_static() => Some(layout.formula()),
                _ => machine.text_of(side),
            };
            (holds, text(left).zip(text(right)).map(|(left, right)| format!("{left} is not {right}").into()))
        }
        [claim @ Value::Int(_)] => match machine.truth(claim) {
            Truth::Known(holds) => (Some(holds.into()), None),
            Truth::Runtime(holds) => (Some(holds), None),
            Truth::Unknown(unknown) => return Err(unknown),
        },
        _ => return Err(call.required(0, "claim")?.is_not("a condition")),
    };
    let incomparable = || Unknown::mistake("these two cannot be compared");
    let holds =
        holds.ok_or_else(|| Value::first_unknown(call.arguments.values()).unwrap_or_else(incomparable))?;
    call.oblige(Obligation::Assertion(holds, sides));
    Ok(Value::None)
}

/// The condition that two layouts have the same nesting and equal entries, static or not.
fn layouts_are_equal(left: &Layout, right: &Layout) -> Int {
    let form = |layout: &Layout| {
        let outer = layout.swizzled().map(|outer| (outer.swizzle, outer.pointer_bits));
        (outer, layout.modes().map(|mode| mode.stride.basis))
    };
    if form(left) != form(right) {
        return false.into();
    }
    let open = left.integers().zip(right.integers()).filter(|(left, right)| left.equals(right) != Some(true));
    open.map(|(left, right)| left.is_equal_to(right)).reduce(|all, one| all & one).unwrap_or(true.into())
}
