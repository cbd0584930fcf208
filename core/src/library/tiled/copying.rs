//! The calls that move data. They give no value; they leave a [`Transfer`] for the rules to judge.

use std::sync::Arc;

use super::arguments::{Reading, quietly};
use super::copy_model::{CopyModel, Instruction};
use crate::eval::{Call, Machine, Native, Obligation, Outcome, Unknown, Value};
use crate::hardware::vector::{self, Limit, Vector};
use crate::hardware::{CopyOp, End, Transfer, TransferKind, Transport};
use crate::layout::{Dialect, IntTuple, Layout, Spell};
use crate::num::Int;
use crate::source::Span;
use crate::view::{AddressSpace, Tensor};

pub(super) const FUNCTIONS: &[Native] = &[
    Native::new("copy", copy),
    Native::new("copy_if", copy),
    Native::new("copy_aligned", copy),
    Native::new("copy_atom_call", copy),
    Native::new("autovec_copy", copy),
    Native::new("basic_copy", copy),
    Native::new("basic_copy_if", copy),
    Native::new("clear", fill),
    Native::new("fill", fill),
    Native::new("gemm", gemm),
];

fn copy(call: &mut Call) -> Outcome {
    let has_predicate = call.name.ends_with("_if");
    let given = call.arguments.positional.len()
        + ["src", "dst"].iter().filter(|end| call.arguments.keyword(end).is_some()).count();
    let has_atom = given > 2 + usize::from(has_predicate);
    let first = usize::from(has_atom) + usize::from(has_predicate);
    // The DSL may list further operands after the data.
    let data = |position, keyword| match call.required(position, keyword)? {
        Value::Tensor(tensor) => Ok(Tensor::clone(&tensor)),
        other => Err(other.is_not("a tensor")),
    };
    let (source, destination) = (data(first, "src")?, data(first + 1, "dst")?);
    let op = match call.given(0, "atom").filter(|_| has_atom) {
        Some(atom) => Some(instruction(&atom)?),
        None => None,
    };
    check_shapes(call, op.as_ref(), &source, &destination)?;
    let is_predicated = has_predicate || call.optional(usize::MAX, "pred").is_some();
    let mut transfer = match op {
        Some(CopyOp { transport: Transport::Automatic(most), .. }) => {
            automatic(call, source, destination, most, None)?
        }
        Some(op) => {
            let (source, destination) = (Some(source), Some(destination));
            Transfer {
                kind: TransferKind::Atom(op.name),
                source,
                destination,
                transport: op.transport,
                is_predicated,
            }
        }
        None if has_predicate || call.name == "basic_copy" => automatic(call, source, destination, 0, None)?,
        None => {
            let ends = [(End::Source, &source), (End::Destination, &destination)];
            let is_cautious = call.name == "copy" && call.machine.dialect() != Dialect::Dsl;
            let runtime = ends.into_iter().find(|(_, tensor)| is_cautious && !tensor.layout().is_static());
            let runtime = runtime.map(|(end, _)| Limit::RuntimeLayout(end));
            automatic(call, source, destination, 128, runtime)?
        }
    };
    transfer.is_predicated = is_predicated;
    call.oblige(Obligation::Transfer(Arc::new(transfer)));
    Ok(Value::None)
}

fn instruction(atom: &Value) -> Result<CopyOp, Unknown> {
    let of_atom = atom.as_model::<CopyModel>().map(|copy| &copy.atom.op);
    of_atom.or(atom.as_model().map(|Instruction(op)| op)).cloned().ok_or_else(|| atom.is_not("a copy atom"))
}

/// A copy of up to `most` bits at a time, unless `veto` keeps it to single elements.
fn automatic(
    call: &mut Call,
    source: Tensor,
    destination: Tensor,
    most: u32,
    veto: Option<Limit>,
) -> Result<Transfer, Unknown> {
    let vector = quietly(call, |algebra| Ok(vector::choose(algebra, &source, &destination, most)))?;
    let mut vector = vector.ok_or_else(|| Unknown::because("an element type is not known"))?;
    if let Some((element, limit)) = source.element().zip(veto).filter(|_| vector.order.is_some()) {
        vector = Vector { bits: element.bits(), limit: Some(limit), order: None };
    }
    let mut ordered = |tensor: Tensor| match &vector.order {
        Some(order) => quietly(call, |algebra| algebra.logical_divide(tensor.layout(), order))
            .map(|layout| tensor.with_layout(layout)),
        None => Ok(tensor),
    };
    let (source, destination) = (Some(ordered(source)?), Some(ordered(destination)?));
    let transport = Transport::Vector(vector.bits);
    Ok(Transfer {
        kind: TransferKind::Automatic(vector),
        source,
        destination,
        transport,
        is_predicated: false,
    })
}

fn mismatch(call: &mut Call, text: String) -> Unknown {
    call.oblige(Obligation::Mismatch(text.as_str().into()));
    Unknown::because(text)
}

fn differ(a: &Int, b: &Int) -> bool {
    a.is_static() && b.is_static() && a != b
}

fn check_shapes(
    call: &mut Call,
    op: Option<&CopyOp>,
    source: &Tensor,
    destination: &Tensor,
) -> Result<(), Unknown> {
    let dialect = call.machine.dialect();
    let (from, to) = (source.layout().shape(), destination.layout().shape());
    let shapes =
        || format!("the source is {} and the destination is {}", from.display(dialect), to.display(dialect));
    let transport = op.map_or(Transport::Automatic(0), |op| op.transport);
    // In an engine's copy, and in tensor memory, the first mode is not a count of the thread's own values.
    let first = usize::from(matches!(transport, Transport::Engine | Transport::TensorMemory(_)));
    let [have, need] =
        [&from, &to].map(|shape| Int::product(shape.items().iter().skip(first).map(|mode| mode.product())));
    let by_modes = op.is_some() && (dialect == Dialect::Dsl || !matches!(transport, Transport::Automatic(_)));
    if by_modes && from.rank() != to.rank() {
        return Err(mismatch(call, format!("a copy by an atom needs equal ranks, but {}", shapes())));
    }
    if differ(&have, &need) {
        let unit = if first == 0 { "elements" } else { "tiles" };
        return Err(mismatch(call, format!("{have} {unit} are copied into {need}: {}", shapes())));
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
        // The DSL compiles this, to accesses that we cannot tell.
        return Err(if dialect == Dialect::Dsl { Unknown::because(text) } else { mismatch(call, text) });
    }
    Ok(())
}

pub(crate) fn fill(call: &mut Call) -> Outcome {
    sweep(call.machine, &call.tensor(0, "tensor")?, End::Destination, call.span);
    Ok(Value::None)
}

/// Records that a thread reads or writes every element of `tensor`, one by one.
fn sweep(machine: &mut Machine, tensor: &Tensor, end: End, span: Span) {
    record(machine, TransferKind::Sweep, tensor.clone(), end, span);
}

/// Records that a thread reads or writes the element of `tensor` at `offset`, if that is in shared memory.
pub(crate) fn touch(machine: &mut Machine, tensor: &Tensor, offset: &IntTuple, end: End, span: Span) {
    if tensor.space() == Some(AddressSpace::Shared)
        && let Ok(element) = tensor.moved(offset, Layout::unit())
    {
        record(machine, TransferKind::Element, element, end, span);
    }
}

/// Records that a thread reads or writes the element at `pointer` with one instruction, as it does a `float4`.
pub(crate) fn touch_vector(machine: &mut Machine, pointer: &crate::view::Pointer, end: End, span: Span) {
    let Some(bits) = pointer.element.map(|element| element.bits()) else { return };
    let bytes = Tensor::new(
        pointer.recast(crate::view::ElementType::Unsigned(8)),
        Layout::leaf(bits / 8, crate::num::Int::fixed(1)),
    );
    let (source, destination) = if end == End::Source { (Some(bytes), None) } else { (None, Some(bytes)) };
    let transfer = Transfer {
        kind: TransferKind::Element,
        source,
        destination,
        transport: Transport::Vector(bits),
        is_predicated: false,
    };
    machine.oblige(Obligation::Transfer(Arc::new(transfer)), span);
}

fn record(machine: &mut Machine, kind: TransferKind, tensor: Tensor, end: End, span: Span) {
    let Some(element) = tensor.element().filter(|_| tensor.space() != Some(AddressSpace::Register)) else {
        return;
    };
    let (source, destination) = if end == End::Source { (Some(tensor), None) } else { (None, Some(tensor)) };
    let transfer = Transfer {
        kind,
        source,
        destination,
        transport: Transport::Vector(element.bits()),
        is_predicated: false,
    };
    machine.oblige(Obligation::Transfer(Arc::new(transfer)), span);
}

/// Checks that the tiles of `(V,M,K) x (V,N,K) => (V,M,N)` agree, and notes operands read from shared memory.
fn gemm(call: &mut Call) -> Outcome {
    let operands = &call.arguments.positional;
    let Some([a, b, c]) = operands.last_chunk::<3>() else { return Ok(Value::None) };
    let (a, b, c) = (a.as_tensor()?.clone(), b.as_tensor()?.clone(), c.as_tensor()?.clone());
    for (position, operand) in [(operands.len() - 3, &a), (operands.len() - 2, &b)] {
        if operand.space() == Some(AddressSpace::Shared) {
            sweep(call.machine, operand, End::Source, call.span_of(position));
        }
    }
    let [a, b, c] = [a, b, c]
        .map(|operand| operand.layout().shape().product_each().leaves().cloned().collect::<Vec<_>>());
    let pairs = match (&a[..], &b[..], &c[..]) {
        ([_, am, ak], [_, bn, bk], [_, cm, cn]) => {
            vec![("A", "C", 'M', am, cm), ("B", "C", 'N', bn, cn), ("A", "B", 'K', ak, bk)]
        }
        ([_, am], [_, bn], [_, cm, cn]) => vec![("A", "C", 'M', am, cm), ("B", "C", 'N', bn, cn)],
        _ => Vec::new(),
    };
    match pairs.into_iter().find(|(.., ours, theirs)| differ(ours, theirs)) {
        Some((one, other, mode, ours, theirs)) => {
            Err(mismatch(call, format!("{one} has {ours} tiles along {mode}, but {other} has {theirs}")))
        }
        None => Ok(Value::None),
    }
}
