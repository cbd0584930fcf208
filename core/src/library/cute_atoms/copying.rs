//! The calls that move data. They give no value; they leave a [`Transfer`] for the rules to judge.

use std::sync::Arc;

use super::agreement;
use super::arguments::{Reading, quietly};
use super::copy_model::{CopyModel, Instruction};
use crate::eval::{Call, Machine, Native, Obligation, Outcome, Unknown, Value};
use crate::hardware::stream::Stream;
use crate::hardware::vector::{self, Limit, Vector};
use crate::hardware::{CopyOp, End, Transfer, TransferKind, Transport};
use crate::layout::{Dialect, IntTuple, Layout};
use crate::num::Input;
use crate::source::Span;
use crate::view::{AddressSpace, ElementType, Pointer, Tensor};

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
    Native::new("axpby", axpby),
    Native::new("gemm", gemm),
];

fn copy(call: &mut Call) -> Outcome {
    super::barriers::note_copy(call);
    let has_predicate = call.name.ends_with("_if");
    let given = call.arguments.positional.len()
        + ["atom", "src", "dst"].iter().filter(|name| call.arguments.keyword(name).is_some()).count();
    let has_atom = given > 2 + usize::from(has_predicate);
    let first = usize::from(has_atom) + usize::from(has_predicate);
    if call.machine.is_scripting() {
        super::script::copy(call, first, has_atom);
    }
    let mut data = |position, keyword| match call.required(position, keyword)? {
        listed @ (Value::List(_) | Value::Tuple(_)) => match &call.machine.items(&listed)?[..] {
            [only] => only.as_tensor().cloned(),
            _ => Err(Unknown::because("a copy with further operands is not modelled")),
        },
        other => other.as_tensor().cloned(),
    };
    let (source, destination) = (data(first, "src")?, data(first + 1, "dst")?);
    if call.machine.is_playing() {
        return Ok(Value::None);
    }
    let op = match call.given(0, "atom").filter(|_| has_atom) {
        Some(atom) => Some(instruction(&atom)?),
        None => None,
    };
    let is_predicated = has_predicate || call.optional(usize::MAX, "pred").is_some();
    agreement::of_copy(call, op.as_ref(), [&source, &destination], is_predicated)?;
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

pub(crate) fn fill(call: &mut Call) -> Outcome {
    super::script::fill(call);
    sweep(call.machine, &call.tensor(0, "tensor")?, End::Destination, call.span);
    Ok(Value::None)
}

/// C++'s `axpby(alpha, x, beta, y)`, which may have a predicate last.
fn axpby(call: &mut Call) -> Outcome {
    super::script::axpby(call);
    call.oblige(Obligation::Handover(Arc::new([call.tensor(1, "x")?, call.tensor(3, "y")?])));
    for (position, keyword, end) in [(1, "x", End::Source), (3, "y", End::Destination)] {
        if let Some(mut transfer) = one_by_one(TransferKind::Sweep, call.tensor(position, keyword)?, end) {
            transfer.is_predicated = call.arguments.positional.len() > 4;
            call.oblige(Obligation::Transfer(Arc::new(transfer)));
        }
    }
    Ok(Value::None)
}

/// Checks that the operands' tiles agree, and notes those that are read from shared memory.
fn gemm(call: &mut Call) -> Outcome {
    // The MMA and D may each be left out in C++, so the operands are counted from the end.
    let names = ["d", "a", "b", "c"];
    let named = names.iter().filter(|name| call.arguments.keyword(name).is_some()).count();
    let Some(first) = (call.arguments.positional.len() + named).checked_sub(3) else {
        return Ok(Value::None);
    };
    if call.machine.is_scripting() {
        super::script::gemm(call, first);
    }
    let (a, b, c) = (call.tensor(first, "a")?, call.tensor(first + 1, "b")?, call.tensor(first + 2, "c")?);
    for (position, operand) in [(first, &a), (first + 1, &b)] {
        if operand.space() == Some(AddressSpace::Shared) {
            sweep(call.machine, operand, End::Source, call.span_of(position));
        }
    }
    let mma = super::mma_model::MmaModel::read(call, 0, "atom").ok().map(|mma| mma.tiled);
    call.oblige(Obligation::Product(Arc::new(crate::eval::Product {
        mma,
        operands: [a.clone(), b.clone(), c.clone()],
    })));
    let d = first.checked_sub(1).and_then(|position| call.tensor(position, "d").ok());
    agreement::of_gemm(call, d.as_ref(), [&a, &b, &c]).map(|()| Value::None)
}

/// Records that a thread reads or writes every element of `tensor`, one by one.
fn sweep(machine: &mut Machine, tensor: &Tensor, end: End, span: Span) {
    if let Some(transfer) = one_by_one(TransferKind::Sweep, tensor.clone(), end) {
        machine.oblige(Obligation::Transfer(Arc::new(transfer)), span);
    }
}

/// Records that a thread reads or writes the element of `tensor` at `offset`, if that is in shared memory
/// or a cast may have left it between two of its own boundaries.
pub(crate) fn touch(machine: &mut Machine, tensor: &Tensor, offset: &IntTuple, end: End, span: Span) {
    super::script::element(machine, tensor, offset, end == End::Destination, span);
    if machine.is_playing() {
        return;
    }
    note_global(machine, tensor, offset, end, span);
    let matters = |pointer: &Pointer| pointer.space == AddressSpace::Shared || pointer.may_straddle();
    if tensor.pointer().is_some_and(matters)
        && let Ok(element) = tensor.moved(offset, Layout::unit())
        && let Some(transfer) = one_by_one(TransferKind::Element, element, end)
    {
        machine.oblige(Obligation::Transfer(Arc::new(transfer)), span);
    }
}

fn note_global(machine: &mut Machine, tensor: &Tensor, offset: &IntTuple, end: End, span: Span) {
    if matches!(tensor.space(), Some(AddressSpace::Global | AddressSpace::Generic))
        && let Some(bits) = tensor.element().map(ElementType::bits)
        && let Ok(element) = tensor.moved(offset, Layout::unit())
        && element
            .pointer()
            .and_then(Pointer::byte_offset)
            .is_some_and(|bytes| bytes.0.depends_on(Input::is_thread))
        && let Some(stream) = Stream::new(element, Transport::Vector(bits), end == End::Destination)
    {
        machine.oblige(Obligation::GlobalElement(stream), span);
    }
}

/// `None` for registers, and for elements of unknown type.
fn one_by_one(kind: TransferKind, tensor: Tensor, end: End) -> Option<Transfer> {
    let element = tensor.element().filter(|_| tensor.space() != Some(AddressSpace::Register))?;
    let (source, destination) = if end == End::Source { (Some(tensor), None) } else { (None, Some(tensor)) };
    Some(Transfer {
        kind,
        source,
        destination,
        transport: Transport::Vector(element.bits()),
        is_predicated: false,
    })
}
