//! Copy atoms, tiled copies and threads' slices of them, under the names of every language.

use std::sync::Arc;

use super::arguments::{Reading, compute, quietly, share_of, tiler_value};
use super::mma_model::MmaModel;
use crate::eval::{Barrier, Call, Fingerprint, Machine, Model, Native, Obligation, Outcome, Unknown, Value};
use crate::hardware::tma::Tma;
use crate::hardware::{CopyAtom, CopyOp, End, Operand, TiledCopy, Tiling};
use crate::layout::{Dialect, Layout, Spell};
use crate::num::Int;
use crate::source::Span;
use crate::view::{ElementType, Owner};

/// A copy instruction that has no element type yet, as C++ names one.
#[derive(Debug)]
pub(super) struct Instruction(pub(super) CopyOp);

impl Model for Instruction {
    fn kind(&self) -> &'static str {
        "a copy instruction"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.plain(self);
    }
}

#[derive(Clone, Debug)]
pub(crate) struct CopyModel {
    pub(super) atom: Arc<CopyAtom>,
    pub(super) tiled: Option<Arc<TiledCopy>>,
    pub(super) tma: Option<Arc<Tma>>,
    /// What C++'s `with` has given it to signal.
    pub(super) barrier: Option<Barrier>,
    thread: Option<Int>,
    /// The DSL's description of the instruction.
    op: Value,
}

impl CopyModel {
    pub(super) fn of_atom(atom: CopyAtom, op: Value) -> CopyModel {
        CopyModel { atom: Arc::new(atom), tiled: None, tma: None, barrier: None, thread: None, op }
    }

    pub(super) fn new(
        call: &mut Call,
        op: CopyOp,
        element: ElementType,
        described: Value,
    ) -> Result<CopyModel, Unknown> {
        Ok(CopyModel::of_atom(quietly(call, |algebra| CopyAtom::new(algebra, op, element))?, described))
    }

    pub(super) fn read(call: &Call, position: usize, keyword: &str) -> Result<CopyModel, Unknown> {
        call.model(position, keyword, "a copy atom")
    }

    pub(super) fn with_tiling(self, tiled: TiledCopy) -> Value {
        Value::model(CopyModel { tiled: Some(Arc::new(tiled)), thread: None, ..self })
    }

    pub(super) fn tiling(&self) -> Result<&Arc<TiledCopy>, Unknown> {
        self.tiled.as_ref().ok_or_else(|| Unknown::mistake("expected a tiled copy, found a copy atom"))
    }
}

pub(super) const METHODS: &[Native] = &[
    Native::new("get_slice", slice),
    Native::new("get_thread_slice", slice),
    Native::new("partition_S", |call| partition(call, End::Source, "src")),
    Native::new("partition_D", |call| partition(call, End::Destination, "dst")),
    Native::new("tidfrg_S", |call| by_thread(call, End::Source)),
    Native::new("tidfrg_D", |call| by_thread(call, End::Destination)),
    Native::new("retile", retile),
    Native::new("retile_S", retile),
    Native::new("retile_D", retile),
    Native::new("get_layoutS_TV", |call| tv_at(call, End::Source)),
    Native::new("get_layoutD_TV", |call| tv_at(call, End::Destination)),
    Native::new("get_tma_tensor", super::tma::coordinate_tensor),
    Native::new("with", with_barrier),
    // Masks and cache hints change no layout.
    Native::new("with_", |call| call.required(0, "self")),
    Native::new("set", |_| Ok(Value::None)),
];

impl Model for CopyModel {
    fn kind(&self) -> &'static str {
        if self.tiled.is_some() { "a tiled copy" } else { "a copy atom" }
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data((&self.atom, &self.tiled));
        into.plain(&(&self.tma, &self.barrier));
        into.ints(&self.thread);
        into.value(&self.op);
    }

    fn attribute(&self, this: &Value, machine: &mut Machine, name: &str, span: Span) -> Option<Outcome> {
        let (atom, tiled) = (&self.atom, self.tiled.as_ref());
        let method = |name| Some(Native::find(METHODS, name)?.bound_to(this.clone()));
        Some(Ok(match name {
            "op" => self.op.clone(),
            "thr_idx" => self.thread.clone()?.into(),
            "value_type" | "ValType" => atom.element.into(),
            "thr_id" | "ThrID" | "AtomThrID" => atom.op.threads.clone().into(),
            "layout_src_tv" | "ValLayoutSrc" | "AtomLayoutSrc" => atom.layout(End::Source).clone().into(),
            "layout_dst_tv" | "ValLayoutDst" | "AtomLayoutDst" => {
                atom.layout(End::Destination).clone().into()
            }
            "ValLayoutRef" | "AtomLayoutRef" => atom.reference().clone().into(),
            "NumValSrc" => atom.layout(End::Source).get(&[1]).ok()?.size().into(),
            "NumValDst" => atom.layout(End::Destination).get(&[1]).ok()?.size().into(),
            "AtomNumVal" => atom.reference().get(&[1]).ok()?.size().into(),
            "layout_tv_tiled" | "TiledLayout_TV" => tiled?.tv.clone().into(),
            "tiler_mn" | "Tiler_MN" => tiler_value(&tiled?.tiler, machine.dialect()),
            "size" | "TiledNumThr" => tiled?.threads().into(),
            "TiledNumVal" => tiled?.tv.get(&[1]).ok()?.size().into(),
            "layout_src_tv_tiled" => machine.call(&method("get_layoutS_TV")?, Default::default(), span),
            "layout_dst_tv_tiled" => machine.call(&method("get_layoutD_TV")?, Default::default(), span),
            _ => method(name)?,
        }))
    }

    fn is_same(&self, other: &Value) -> bool {
        other.as_model::<CopyModel>().is_some_and(|other| {
            (&self.atom, &self.tiled, &self.tma, &self.thread, self.barrier)
                == (&other.atom, &other.tiled, &other.tma, &other.thread, other.barrier)
        })
    }

    fn show(&self, dialect: Dialect) -> Option<String> {
        let name = &self.atom.op.name;
        let [source, destination] =
            [End::Source, End::Destination].map(|end| self.atom.layout(end).display(dialect));
        Some(match &self.tiled {
            Some(tiled) => {
                format!(
                    "{name} over {}, thread-value layout {}",
                    tiled.tile_shape().display(dialect),
                    tiled.tv.display(dialect)
                )
            }
            None => format!("{name} from {source} to {destination}"),
        })
    }

    fn subject(&self) -> Option<Obligation> {
        self.tiled
            .clone()
            .filter(|_| self.thread.is_none())
            .map(|tiled| Obligation::Tiling(Tiling::Copy(tiled)))
    }
}

/// A TMA load's `with` takes its barrier, which may follow another descriptor. That of `cp.async` takes a predicate.
fn with_barrier(call: &mut Call) -> Outcome {
    let copy = CopyModel::read(call, 0, "self")?;
    let given = call.arguments.positional.get(1).filter(|_| copy.atom.op.name.contains("LOAD"));
    Ok(Value::model(CopyModel { barrier: given.map(super::barriers::barrier_of), ..copy }))
}

fn slice(call: &mut Call) -> Outcome {
    let copy = CopyModel::read(call, 0, "self")?;
    copy.tiling()?;
    Ok(Value::model(CopyModel { thread: Some(call.thread(1)?), ..copy }))
}

fn partition(call: &mut Call, end: End, keyword: &str) -> Outcome {
    let (copy, tensor) = (CopyModel::read(call, 0, "self")?, call.tensor(1, keyword)?);
    let thread = copy
        .thread
        .as_ref()
        .ok_or_else(|| Unknown::mistake("take a thread's slice first, with `get_slice`"))?;
    let tiled = copy.tiling()?;
    let partition = compute(call, |algebra| tiled.partition(algebra, tensor.layout(), end, thread))?;
    // A thread beyond the copy runs on along the last of the thread modes, unless that stands still.
    let last = partition.layout.modes().items().first().and_then(|threads| threads.leaves().last());
    let threads = tiled.threads().static_value().filter(|_| last.is_some_and(|mode| !mode.stride.is_zero()));
    let share = share_of(call, &tensor, partition)?;
    Ok(match threads {
        Some(threads) => share.owned_by(Owner { thread: thread.clone(), threads, span: call.span }).into(),
        None => share.into(),
    })
}

fn by_thread(call: &mut Call, end: End) -> Outcome {
    let copy = CopyModel::read(call, 0, "self")?;
    let tiled = copy.tiling()?;
    call.relaid(1, "tensor", |algebra, layout| tiled.by_thread(algebra, layout, end))
}

fn retile(call: &mut Call) -> Outcome {
    let copy = CopyModel::read(call, 0, "self")?;
    let tiled = copy.tiling()?;
    call.relaid(1, "src", |algebra, layout| tiled.retile(algebra, layout))
}

fn tv_at(call: &mut Call, end: End) -> Outcome {
    let tiled = CopyModel::read(call, 0, "self")?.tiling()?.clone();
    quietly(call, |algebra| tiled.tv_at(algebra, end)).map(Value::from)
}

/// The constructors that every language spells alike.
pub(super) const CONSTRUCTORS: &[Native] = &[
    Native::new("make_tiled_copy_tv", of_blocks),
    Native::new("make_tiled_copy_A", |call| for_operand(call, Operand::A)),
    Native::new("make_tiled_copy_B", |call| for_operand(call, Operand::B)),
    Native::new("make_tiled_copy_C", |call| for_operand(call, Operand::C)),
    Native::new("make_tiled_copy_C_atom", for_accumulator_atom),
    Native::new("make_tiled_copy_S", |call| matching(call, End::Source)),
    Native::new("make_tiled_copy_D", |call| matching(call, End::Destination)),
    Native::new("make_cotiled_copy", at_addresses),
    Native::new("make_tmem_copy", for_tensor_memory),
    Native::new("make_s2t_copy", for_tensor_memory),
    Native::new("make_utccp_copy", for_tensor_memory),
    Native::new("make_layout_tv", layout_tv),
];

pub(super) fn of_blocks(call: &mut Call) -> Outcome {
    let (copy, threads) = (CopyModel::read(call, 0, "atom")?, call.layout(1, "thr_layout")?);
    let values =
        call.optional(2, "val_layout").map_or(Ok(Layout::unit()), |_| call.layout(2, "val_layout"))?;
    let tiled =
        compute(call, |algebra| TiledCopy::of_blocks(algebra, (*copy.atom).clone(), &threads, &values))?;
    Ok(copy.with_tiling(tiled))
}

/// From a thread-value layout and a tiler.
pub(super) fn of_layout(call: &mut Call) -> Outcome {
    let (copy, tv, tiler) =
        (CopyModel::read(call, 0, "atom")?, call.layout(1, "layout_tv")?, call.tiler(2, "tiler_mn")?);
    let tiled = compute(call, |_| TiledCopy::new((*copy.atom).clone(), tv, tiler))?;
    Ok(copy.with_tiling(tiled))
}

fn layout_tv(call: &mut Call) -> Outcome {
    let (threads, values) = (call.layout(0, "thr_layout")?, call.layout(1, "val_layout")?);
    let (tile, tv) = compute(call, |algebra| crate::hardware::layout_tv(algebra, &threads, &values))?;
    Ok(Value::tuple([Value::from(&tile), tv.into()]))
}

fn for_operand(call: &mut Call, operand: Operand) -> Outcome {
    let (copy, mma) = (CopyModel::read(call, 0, "atom")?, MmaModel::read(call, 1, "tiled_mma")?.tiled);
    let tiled =
        quietly(call, |algebra| TiledCopy::for_operand(algebra, (*copy.atom).clone(), &mma, operand))?;
    Ok(copy.with_tiling(tiled))
}

fn for_accumulator_atom(call: &mut Call) -> Outcome {
    let (copy, mma) = (CopyModel::read(call, 0, "atom")?, MmaModel::read(call, 1, "mma")?.tiled);
    let tiled =
        quietly(call, |algebra| TiledCopy::for_accumulator_atom(algebra, (*copy.atom).clone(), &mma))?;
    Ok(copy.with_tiling(tiled))
}

fn matching(call: &mut Call, end: End) -> Outcome {
    let (copy, other) =
        (CopyModel::read(call, 0, "atom")?, CopyModel::read(call, 1, "tiled_copy")?.tiling()?.clone());
    let tiled = quietly(call, |algebra| TiledCopy::matching(algebra, (*copy.atom).clone(), &other, end))?;
    Ok(copy.with_tiling(tiled))
}

fn at_addresses(call: &mut Call) -> Outcome {
    let copy = CopyModel::read(call, 0, "atom")?;
    let (addresses, data) = (call.layout(1, "atom_layout_tv")?, call.layout(2, "data_layout")?);
    let tiled =
        quietly(call, |algebra| TiledCopy::at_addresses(algebra, (*copy.atom).clone(), &addresses, &data))?;
    Ok(copy.with_tiling(tiled))
}

fn for_tensor_memory(call: &mut Call) -> Outcome {
    let (first, tensor) = (call.required(0, "atom")?, call.tensor(1, "tmem_tensor")?);
    let copy = match (first.as_model::<Instruction>(), tensor.element()) {
        (Some(Instruction(op)), Some(element)) => CopyModel::new(call, op.clone(), element, Value::None)?,
        _ => CopyModel::read(call, 0, "atom")?,
    };
    let data =
        if call.name == "make_s2t_copy" { tensor.layout().filter_zeros() } else { tensor.layout().clone() };
    let tiled = quietly(call, |algebra| TiledCopy::for_tensor_memory(algebra, (*copy.atom).clone(), &data))?;
    Ok(copy.with_tiling(tiled))
}
