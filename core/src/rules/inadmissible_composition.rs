use super::algebra::{Fault, Kind};
use super::{Context, Finding, Rule, grouped};
use crate::eval::Record;
use crate::layout::{Cause, Layout, Refutation, Scope, Stride, Subject, Witness};

pub(super) static RULE: Rule = Rule {
    code: "inadmissible-composition",
    summary: "A composition's result is not A∘B, or no layout is",
    explanation: "\
`composition(A, B)` promises a layout R with R(i) = A(B(i)). Divides, products, tiles and partitions are \
built on it. CuTe composes each mode of B on its own, rounds up where a division is inexact and checks \
only static operands, so it can return a layout that reads the wrong elements, with no complaint. There \
are three causes:

- a stride of B crosses an extent of A without dividing it, or being a multiple of it;
- a mode of B crosses an extent of A and cannot be cut there into equal pieces;
- two modes of B are each fine alone, but their sum carries into A's next mode.

The finding gives the first wrong index, both values there, and the lawful layout if one exists. B may \
reach past A's size, as a last tile does: a mismatch that shows only out there is a hint. With run-time \
extents the finding states the condition under which the result is lawful. It is then a warning if values \
that the code shows break that condition, and otherwise a hint.

Bad:

```layout
composition((4,4):(3,5), 20:3)
composition((6,2):(1,7), (3,2):(2,3))
```

Good:

```layout
composition(20:3, (4,4):(3,5))
composition((6,2):(1,7), (3,2):(2,6))
```

Choose a tile that divides the extents it crosses, or tile each mode on its own with a tuple. Where a \
lawful layout exists the fix writes it in place of the call; it is a constant, which no longer follows \
the operands. The same code covers a slice of a swizzled layout whose offsets carry into the swizzle's bits.
",
    check,
};

fn check(record: &Record, context: &Context) -> Option<Finding> {
    let fault = Fault::of(Kind::Composition, record, context)?;
    let (report, step) = (fault.report, fault.step());
    let Subject::Composition { outer, inner } = &report.subject else { return Some(other_law(&fault)) };
    let mut notes = vec![format!("A is {} and B is {}", fault.show(outer), fault.show(inner))];
    let Some(wrong) = report.refutation() else {
        return Some(fault.finding(format!("{step} {}", fault.dependence()), notes));
    };
    let example = wrong.example_prefix();
    let message = match (&report.toolchain, wrong.scope) {
        (Err(_), _) => format!("no layout equals {step}: {example}{}", wrong.cause),
        (Ok(_), Scope::Possible) => {
            notes.push(format!("{example}{}", mismatch(wrong)));
            format!("{step} {}", fault.dependence())
        }
        (Ok(_), Scope::Harmless) => {
            format!("{step} is wrong past the end of A: {example}{}", mismatch(wrong))
        }
        (Ok(_), _) => format!("{step} is wrong: {example}{}", mismatch(wrong)),
    };
    match &report.toolchain {
        Ok(result) => notes.extend(consequences(&fault, outer, inner, result)),
        Err(_) => notes.extend(wrong.witness.map(|witness| {
            format!(
                "the only layout that could be right fails {}",
                values(witness).replacen("it gives", "with", 1)
            )
        })),
    }
    if wrong.scope == Scope::Likely
        && wrong.conditions.first().is_some_and(|first| first.holds().known().is_none())
    {
        notes.push(format!("it {}", fault.dependence()));
    }
    Some(fault.finding(message, notes))
}

/// "at index 2 it gives 5 where A(B(2)) is 11; stride 3 does not divide extent 4"
fn mismatch(wrong: &Refutation) -> String {
    wrong.witness.map_or(wrong.cause.to_string(), |witness| format!("{}; {}", values(witness), wrong.cause))
}

fn values(Witness { index, got, expected, axis, .. }: Witness) -> String {
    let (got, expected) = (Stride::new(got, axis), Stride::new(expected, axis));
    format!("at index {index} it gives {got} where A(B({index})) is {expected}")
}

fn consequences(fault: &Fault, outer: &Layout, inner: &Layout, result: &Layout) -> Vec<String> {
    let (report, mut notes) = (fault.report, Vec::new());
    if let Some((have, want)) = result.size().known().zip(inner.size().known()).filter(|(a, b)| a != b) {
        notes.push(format!("the result has {} coordinates where B has {}", grouped(have), grouped(want)));
    }
    if !outer.is_static() && report.lawful.is_some() {
        notes.push("CuTe merges A's modes only where their extents and strides are static".into());
    } else if !inner.is_static() || !outer.shape().product().is_static() {
        notes.push("CuTe checks divisibility only between static integers".into());
    }
    if report.lawful.is_none() && report.refutation().is_some_and(|wrong| wrong.scope == Scope::Certain) {
        notes.push("no layout with the shape of B equals A∘B".into());
    }
    notes
}

/// The finding for a step that rests on a composition but has a law of its own.
fn other_law(fault: &Fault) -> Finding {
    let (report, step) = (fault.report, fault.step());
    let message = match report.refutation() {
        Some(Refutation { cause: Cause::Coverage(have, claimed), .. }) => {
            format!("the two layouts have {have} elements in common, not the {claimed} that CuTe finds")
        }
        Some(Refutation { cause, witness: Some(witness), .. }) => {
            format!("{step} is wrong: {witness}; {cause}")
        }
        _ => format!("{step} {}", fault.dependence()),
    };
    fault.finding(message, [format!("it is `{}`", report.subject)])
}
