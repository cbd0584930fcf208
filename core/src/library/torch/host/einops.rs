//! `einops.rearrange` and `repeat`, as the `reshape`, `permute` and `expand` that they come to.

use super::super::Array;
use crate::eval::{Arguments, Call, Native, Outcome, Unknown, Value};
use crate::num::Int;

pub(super) const FUNCTIONS: &[Native] =
    &[Native::new("rearrange", rearrange), Native::new("repeat", rearrange)];

const ELLIPSIS: &str = "...";

/// One side of a pattern: `b (h d)` is `[[b], [h, d]]`. An ellipsis becomes `spread` names, which no user can write.
fn groups(side: &str, spread: usize) -> Vec<Vec<String>> {
    let (mut groups, mut is_open): (Vec<Vec<String>>, bool) = (Vec::new(), false);
    for word in side.replace('(', " ( ").replace(')', " ) ").split_whitespace() {
        let names = match word {
            "(" | ")" => {
                is_open = word == "(";
                groups.extend(is_open.then(Vec::new));
                continue;
            }
            ELLIPSIS => (0..spread).map(|at| format!(".{at}")).collect(),
            _ => vec![word.to_owned()],
        };
        match groups.last_mut().filter(|_| is_open) {
            Some(group) => group.extend(names),
            None => groups.extend(names.into_iter().map(|name| vec![name])),
        }
    }
    groups
}

fn rearrange(call: &mut Call) -> Outcome {
    let (tensor, pattern) = (call.required(0, "tensor")?, call.required(1, "pattern")?);
    let (array, pattern) = (Array::of(&tensor)?, pattern.as_text()?);
    let unfit = || Unknown::because(format!("the pattern `{pattern}` does not fit its tensor"));
    let (from, to) = pattern.split_once("->").ok_or_else(unfit)?;
    let spread = array.axes.len().checked_sub(groups(from, 0).len()).ok_or_else(unfit)?;
    let (from, to) = (groups(from, spread), groups(to, spread));
    if from.len() != array.axes.len() {
        return Err(unfit());
    }
    let given = |name: &str| match name.parse() {
        Ok(number) => Some(Ok(Int::fixed(number))),
        Err(_) => call.arguments.keyword(name).map(|size| size.as_int().cloned()),
    };
    let mut parts: Vec<(&str, Int)> = Vec::new();
    for (group, axis) in from.iter().zip(&array.axes) {
        let known = Int::product(group.iter().filter_map(|name| given(name)).collect::<Result<Vec<_>, _>>()?);
        for name in group.iter().filter(|name| *name != "1") {
            parts.push((name, given(name).unwrap_or_else(|| Ok(axis.extent.div_trunc(&known)))?));
        }
    }
    let names = || to.iter().flatten().filter(|name| *name != "1");
    let place = |name: &str| parts.iter().position(|(own, _)| *own == name);
    let size = |name: &String| {
        place(name).map(|at| Ok(parts[at].1.clone())).or_else(|| given(name)).ok_or_else(unfit)?
    };
    let steps = [
        ("reshape", parts.iter().map(|(_, size)| size.clone()).collect()),
        ("permute", names().filter_map(|name| place(name)).map(Int::from).collect()),
        (
            "reshape",
            names()
                .map(|name| place(name).map_or(Ok(1.into()), |_| size(name)))
                .collect::<Result<Vec<Int>, _>>()?,
        ),
        ("expand", names().map(size).collect::<Result<_, _>>()?),
        (
            "reshape",
            to.iter()
                .map(|group| group.iter().map(size).collect::<Result<Vec<_>, _>>().map(Int::product))
                .collect::<Result<_, _>>()?,
        ),
    ];
    Ok(steps.into_iter().fold(tensor.clone(), |tensor, (name, sizes)| {
        let method = call.machine.attribute(&tensor, name, call.span);
        call.machine.call(
            &method,
            Arguments::of([Value::tuple(sizes.iter().map(|size| array.plain(size)))]),
            call.span,
        )
    }))
}
