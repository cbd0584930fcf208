//! An offset against one of its inputs: its true value, and what the machine computes.

use crate::num::{Assignment, Input, Int, IntType};
use crate::scene::figure::Spot;
use crate::scene::picture::{Body, Picture};
use crate::scene::plot::Plot;

/// How far the plot runs on, in multiples of the first coordinate that wraps.
const FARTHEST: i128 = 3;

/// `offset` as `input` goes through `range` and the other inputs stay as they are `at`.
pub(crate) fn overflow(
    (quantity, offset): (&str, &Int),
    input: &Input,
    (least, most): (i128, i128),
    at: &Assignment,
) -> Picture {
    let (plotted, varied, others) = (offset.clone(), input.clone(), at.clone());
    let evaluate = move |value: i128| {
        let at = others.clone().with(&varied, value);
        plotted.evaluate(&at).zip(plotted.evaluate_as_written(&at))
    };

    // Doubling, then halving, finds the first wrap of an offset that grows with its input.
    let wraps = |value: i128| evaluate(value).is_some_and(|(exact, computed)| exact != computed);
    let start = least.max(0).min(most);
    let probes = (0..64).map(|power| (start + (1 << power) - 1).min(most));
    let first_wrap = probes.clone().find(|&value| wraps(value)).map(|mut wrong| {
        let mut right = probes.take_while(|&value| value < wrong).last().unwrap_or(wrong - 1);
        while wrong - right > 1 {
            let middle = right.midpoint(wrong);
            *(if wraps(middle) { &mut wrong } else { &mut right }) = middle;
        }
        wrong
    });

    let narrowest = narrowest(offset, first_wrap.map(|first| at.clone().with(input, first)));
    let (name, limit) = (input.name(), narrowest.range().hi() + 1);
    let mut properties =
        vec![("computed in", narrowest.to_string()), ("range", format!("{name} = {least} to {most}"))];
    let summary = match first_wrap.and_then(|first| Some((first, evaluate(first)?))) {
        Some((first, (exact, computed))) => {
            properties.push(("first wraps at", format!("{name} = {first}")));
            format!("At {name} = {first} the {quantity} should be {exact}, and is computed as {computed}.")
        }
        None => format!("The {quantity} is computed correctly at both ends of {name} = {least} to {most}."),
    };
    // A wrap at the very end of the range is shown with some of what lies beyond, or it would be a hairline.
    let end =
        first_wrap.map_or(most, |first| most.clamp(first + first.abs() / 4 + 1, FARTHEST * first.abs() + 8));
    let plot = Plot {
        coordinate: name.to_owned(),
        quantity: format!("{quantity} = {}", offset.formula()),
        range: (start, end.min(input.ty().range().hi()).max(start)),
        last_reached: most,
        first_wrap,
        limit: (limit, format!("2^{}", limit.ilog2())),
        evaluate: Box::new(evaluate),
    };
    Picture {
        properties,
        first_fault: first_wrap.map(Spot::Offset),
        ..Picture::new(summary, Body::Plot(plot))
    }
}

/// The narrowest type in which a part of `offset` is computed; of those that wrap `at` some values, if it does.
fn narrowest(offset: &Int, at: Option<Assignment>) -> IntType {
    let mut narrowest = IntType::I64;
    offset.visit(&mut |part| {
        let is_computed = match &at {
            Some(at) => part.evaluate(at) != part.evaluate_as_written(at),
            None => !part.is_static() && part.op().is_some_and(|op| op.operands().count() > 1),
        };
        if is_computed && part.ty().bits() >= Some(8) && part.ty().range().hi() < narrowest.range().hi() {
            narrowest = part.ty();
        }
    });
    narrowest
}
