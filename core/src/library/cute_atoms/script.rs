//! CuTe's copies and MMAs as actions in a kernel's script.

use super::copy_model::CopyModel;
use super::mma_model::MmaModel;
use crate::eval::{Call, Machine, Value};
use crate::flow::{Action, Move, Multiply, Operand, Predicate, Source, Synchronisation, Timing};
use crate::hardware::Transport;
use crate::layout::{Layout, Mode, Tree};
use crate::view::{AddressSpace, Elements, Tensor};

/// More than a thread has registers for.
const MAX_PREDICATES: i128 = 1024;

/// The tensor at `position`, with where it is written.
fn operand(call: &Call, position: usize, keyword: &str) -> Option<Operand> {
    Some(Operand::new(call.given(position, keyword)?.as_tensor().ok()?.clone(), call.span_of(position)))
}

/// A copy whose source is the argument at `first`.
pub(super) fn copy(call: &mut Call, first: usize, has_atom: bool) {
    let given = call.given(0, "atom").filter(|_| has_atom);
    let model = given.as_ref().and_then(Value::as_model::<CopyModel>);
    let (from, to) = (operand(call, first, "src"), operand(call, first + 1, "dst"));
    let name = model.map_or(String::new(), |model| model.atom.op.name.to_uppercase());
    let (Some(mut to), true) = (to.clone(), has_atom == model.is_some() && !name.contains("MULTICAST"))
    else {
        let lost = to.as_ref().and_then(Operand::allocation).cloned();
        call.machine.act(Action::Lose(lost), call.span);
        // An atom that is not known may be one whose lanes meet.
        return call.machine.synchronise(Synchronisation::Warp, call.span);
    };
    let mut moved = Move::new(Source::Computed, None);
    let mut from = from;
    match model.map(|model| (model, model.atom.op.transport)) {
        Some((model, Transport::LoadMatrix(_) | Transport::StoreMatrix(_))) => {
            moved.exchange = Some(model.atom.clone())
        }
        Some((_, Transport::Vector(_))) if name.contains("ASYNC") || name.contains("G2S") => {
            moved.timing = Timing::InGroup
        }
        Some((model, Transport::Engine)) => {
            if to.space() == AddressSpace::Shared {
                moved.timing = Timing::OnBarrier;
            }
            let swizzle = model.tma.as_ref().map(|tma| tma.swizzle);
            from.iter_mut().chain([&mut to]).for_each(|side| side.descriptor = swizzle);
            // Its elements do not land where a tile with another swizzle has them.
            let root = to.tensor.root();
            let own =
                root.pointer().and_then(|it| it.swizzle).or(root.layout().swizzled().map(|it| it.swizzle));
            from.take_if(|_| {
                moved.timing == Timing::OnBarrier
                    && swizzle.is_some_and(|bits| bits != own.map_or(0, |it| it.bits()))
            });
        }
        _ => {}
    }
    let predicate = if call.name.ends_with("_if") {
        call.given(first - 1, "pred")
    } else {
        call.optional(usize::MAX, "pred")
    };
    if let Some(predicate) = predicate {
        moved.predicate =
            conditions(call.machine, &predicate, &to.tensor).map_or(Predicate::Unknown, Predicate::Each);
    }
    moved.from = from.map_or(Source::Computed, Source::Memory);
    moved.to = Some(to);
    call.machine.act(Action::Move(Box::new(moved)), call.span);
}

/// The values of a tensor of predicates, which has one for each vector or each element of `data`.
fn conditions(machine: &mut Machine, predicates: &Value, data: &Tensor) -> Option<Vec<crate::num::Int>> {
    let predicates = predicates.as_tensor().ok().filter(|_| machine.is_playing())?;
    let count = predicates.layout().size().known().filter(|count| (1..=MAX_PREDICATES).contains(count))?;
    if data.layout().size().known()? % count != 0 {
        return None;
    }
    let (start, offsets) = (predicates.pointer()?, predicates.layout().concrete(&Default::default())?);
    offsets.offsets().map(|offset| machine.held(&start.advanced(&Elements(offset.into())))).collect()
}

pub(super) fn fill(call: &mut Call) {
    let from = match call.given(1, "value") {
        None => Source::Constant(0),
        Some(Value::Float(float)) => Source::Constant(float.to_bits()),
        Some(Value::Int(int)) if let Some(constant) = int.constant() => {
            Source::Constant((constant as f64).to_bits())
        }
        Some(_) => Source::Computed,
    };
    let action = operand(call, 0, "tensor")
        .map_or(Action::Lose(None), |to| Action::Move(Box::new(Move::new(from, Some(to)))));
    call.machine.act(action, call.span);
}

/// `y = alpha * x + beta * y` leaves each element of `x` in its place.
pub(super) fn axpby(call: &mut Call) {
    let Some(to) = operand(call, 3, "y") else { return };
    let mut moved = Move::new(operand(call, 1, "x").map_or(Source::Computed, Source::Memory), Some(to));
    if call.arguments.positional.len() > 4 {
        moved.predicate = Predicate::Unknown;
    }
    call.machine.act(Action::Move(Box::new(moved)), call.span);
}

/// A `gemm` whose A is the argument at `first`.
pub(super) fn gemm(call: &mut Call, first: usize) {
    let given = call.given(0, "atom").filter(|it| !matches!(it, Value::Tensor(_)));
    let atom = given.as_ref().and_then(Value::as_model::<MmaModel>).map(|mma| mma.tiled.atom.clone());
    let result = first.checked_sub(1).and_then(|at| operand(call, at, "d")).or(operand(call, first + 2, "c"));
    let product = || {
        let (a, b, d) = (operand(call, first, "a")?, operand(call, first + 1, "b")?, result.clone()?);
        let has_values = d.tensor.layout().rank() == 3;
        let (a, b, d) =
            (in_three_modes(a, has_values)?, in_three_modes(b, has_values)?, in_three_modes(d, has_values)?);
        let is_alone = |atom: &crate::hardware::MmaAtom| atom.shape == [1; 3];
        (given.is_some() == atom.is_some()).then(|| Multiply {
            atom: atom.clone().filter(|it| !is_alone(it)),
            a,
            b,
            d,
        })
    };
    match (product(), result.as_ref().and_then(Operand::allocation)) {
        (Some(product), _) => call.machine.act(Action::Multiply(Box::new(product)), call.span),
        (None, lost) => {
            lost.cloned().into_iter().for_each(|lost| call.machine.act(Action::Lose(Some(lost)), call.span));
            call.machine.synchronise(Synchronisation::Warp, call.span);
        }
    }
}

/// As (values, tiles, tiles).
fn in_three_modes(operand: Operand, has_values: bool) -> Option<Operand> {
    let (layout, unit): (&Layout, _) = (operand.tensor.layout(), Tree::Leaf(Mode::new(1, 0)));
    let mut modes = layout.modes().items().to_vec();
    if !has_values {
        modes.insert(0, unit.clone());
    }
    if modes.len() == 2 {
        modes.push(unit);
    }
    let layout = layout.with_modes(Tree::tuple(modes)).ok().filter(|layout| layout.rank() == 3)?;
    Some(Operand { tensor: operand.tensor.with_layout(layout), ..operand })
}

/// A thread reads or writes the element of `tensor` at `offset`.
pub(super) fn element(
    machine: &mut Machine,
    tensor: &Tensor,
    offset: &crate::layout::IntTuple,
    is_store: bool,
    span: crate::source::Span,
) {
    if machine.is_scripting()
        && tensor.pointer().is_some()
        && let Ok(element) = tensor.moved(offset, Layout::unit())
    {
        machine.act_on(element, is_store, span);
    }
}
