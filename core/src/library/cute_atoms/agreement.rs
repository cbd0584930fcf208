//! What the operands of a copy or a `gemm` must agree in.

use crate::eval::{Call, Obligation, Unknown};
use crate::hardware::{CopyOp, End, Transport};
use crate::layout::{Dialect, IntTuple, Spell};
use crate::num::{Input, Int};
use crate::view::Tensor;

/// A copy by the instruction `op`, or by one that the toolchain picks.
pub(super) fn of_copy(
    call: &mut Call,
    op: Option<&CopyOp>,
    [source, destination]: [&Tensor; 2],
    is_predicated: bool,
) -> Result<(), Unknown> {
    let dialect = call.machine.dialect();
    let (from, to) = (source.layout().shape(), destination.layout().shape());
    if let Some(text) = unequal_sizes(op, [&from, &to], dialect, is_predicated) {
        let shapes =
            format!("the source is {} and the destination is {}", from.display(dialect), to.display(dialect));
        return Err(mismatch(call, format!("{text}: {shapes}")));
    }
    let transport = op.map_or(Transport::Automatic(0), |op| op.transport);
    if let (Dialect::Dsl, Some(old), Some(new)) = (dialect, source.element(), destination.element())
        && matches!(transport, Transport::Automatic(_) | Transport::Vector(_))
        && old.bits() != new.bits()
    {
        return Err(mismatch(
            call,
            format!("a copy does not convert, but the source holds `{old}` and the destination `{new}`"),
        ));
    }
    let (Transport::Vector(bits), Some(element), Some(leading)) =
        (transport, source.element(), from.items().first())
    else {
        return Ok(());
    };
    let (leading, each) = (leading.product(), i128::from((bits / element.bits()).max(1)));
    if leading.static_value().is_some_and(|leading| leading % each != 0) {
        let text =
            format!("a {bits}-bit copy moves {each} elements at a time, but the first mode has {leading}");
        // The DSL may compile this, to accesses that we cannot tell.
        return Err(if dialect == Dialect::Dsl { Unknown::because(text) } else { mismatch(call, text) });
    }
    let ends = [(End::Source, source), (End::Destination, destination)];
    match ends.into_iter().find(|(_, tensor)| dialect == Dialect::Cpp && hides_its_run(tensor, each)) {
        Some((end, _)) => {
            let text = format!(
                "CuTe C++ refuses this {bits}-bit copy: the stride between the {end}'s elements is a \
                 run-time value, where it needs a static 1"
            );
            call.oblige(Obligation::Refused(text.as_str().into()));
            Err(Unknown::because(text))
        }
        None => Ok(()),
    }
}

fn unequal_sizes(
    op: Option<&CopyOp>,
    [from, to]: [&IntTuple; 2],
    dialect: Dialect,
    is_predicated: bool,
) -> Option<String> {
    let by_modes = |op: &&CopyOp| dialect == Dialect::Dsl || !matches!(op.transport, Transport::Automatic(_));
    let Some(op) = op.filter(by_modes) else {
        let (have, need) = (from.product(), to.product());
        let (have_known, need_known) = have.known().zip(need.known())?;
        // With run-time sizes nothing is checked, and the loop runs over the destination.
        let is_overread = have_known < need_known && !is_predicated;
        return (differ(&have, &need) || is_overread)
            .then(|| format!("{have_known} elements are copied into {need_known}"));
    };
    if from.rank() != to.rank() {
        return Some("a copy by an atom needs equal ranks".into());
    }
    let [(have, tiles), (need, places)] = [from, to].map(|shape| {
        let mut modes = shape.items().iter().map(IntTuple::product);
        (modes.next().unwrap_or(Int::fixed(1)), Int::product(modes))
    });
    if differ(&tiles, &places) {
        return Some(format!("after the first mode, {tiles} tiles are copied into {places}"));
    }
    // In an engine's copy, and in tensor memory, the first mode is not a count of the thread's own values.
    if matches!(op.transport, Transport::Engine | Transport::TensorMemory(_)) {
        return None;
    }
    // A lane of `ldmatrix.x2` names a row of 16 bytes and receives 8.
    let (named, received) = (op.source.get(&[1]).ok()?.size(), op.destination.get(&[1]).ok()?.size());
    differ(&(&have * received), &(&need * named))
        .then(|| format!("in the first mode, {have} elements are copied into {need}"))
}

/// Whether a stride within the first vector of `each` elements is certainly not static.
fn hides_its_run(tensor: &Tensor, each: i128) -> bool {
    // A swizzle gives strides that depend on the thread, and those are misaligned rather than hidden.
    let is_given = |stride: &Int| !stride.is_static() && stride.inputs().iter().all(Input::is_data);
    let mut before = 1;
    tensor.layout().modes().leaves().any(|mode| {
        let is_hidden = before < each && !mode.is_unit() && is_given(&mode.stride.scale);
        before = mode.extent.static_value().unwrap_or(each).saturating_mul(before);
        is_hidden
    })
}

/// `d = a * b + c`, where each operand has its own modes among V, M, N and K.
pub(super) fn of_gemm(call: &mut Call, d: Option<&Tensor>, [a, b, c]: [&Tensor; 3]) -> Result<(), Unknown> {
    let [of_a, of_b, of_c] = match [a, b, c].map(|operand| operand.layout().rank()) {
        [1, 1, 2] => ["M", "N", "MN"],
        [2, 2, 2] => ["MK", "NK", "MN"],
        [2, 2, 3] => ["VM", "VN", "VMN"],
        [3, 3, 3] => ["VMK", "VNK", "VMN"],
        _ => return Ok(()),
    };
    let d = d.filter(|d| d.layout().rank() == c.layout().rank()).map(|d| ('D', of_c, d));
    let mut seen: Vec<(char, char, Int)> = Vec::new();
    for (name, modes, operand) in [('A', of_a, a), ('B', of_b, b), ('C', of_c, c)].into_iter().chain(d) {
        let shape = operand.layout().shape();
        for (mode, extent) in modes.chars().zip(shape.items()).filter(|(mode, _)| *mode != 'V') {
            let ours = extent.product();
            if let Some((other, _, theirs)) =
                seen.iter().find(|(_, along, theirs)| *along == mode && differ(theirs, &ours))
            {
                return Err(mismatch(
                    call,
                    format!("{other} has {theirs} tiles along {mode}, but {name} has {ours}"),
                ));
            }
            seen.push((name, mode, ours));
        }
    }
    Ok(())
}

fn mismatch(call: &mut Call, text: String) -> Unknown {
    call.oblige(Obligation::Mismatch(text.as_str().into()));
    Unknown::because(text)
}

fn differ(a: &Int, b: &Int) -> bool {
    a.static_value().zip(b.static_value()).is_some_and(|(a, b)| a != b)
}
