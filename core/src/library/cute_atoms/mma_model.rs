//! MMA atoms, tiled MMAs and threads' slices of them, under the names of every language.

use std::sync::Arc;

use super::arguments::{Reading, compute, quietly, share_of, tiler_value};
use crate::eval::{Call, Fingerprint, Machine, Model, Native, Obligation, Outcome, Unknown, Value};
use crate::hardware::Operand::{self, A, B, C};
use crate::hardware::{MmaAtom, Residence, TiledMma, Tiling, staging, tmem};
use crate::layout::{Dialect, Error, Layout, Spell, Tile, Tiler, Tree};
use crate::library::cute;
use crate::num::Int;
use crate::source::Span;
use crate::view::{AddressSpace, ElementType, Pointer, Tensor};

/// An atom is held as a tiling of one.
#[derive(Clone, Debug)]
pub(crate) struct MmaModel {
    pub(super) tiled: Arc<TiledMma>,
    thread: Option<Int>,
    /// The DSL's description of the instruction.
    pub(super) op: Value,
}

impl MmaModel {
    pub(super) fn of_atom(atom: Result<MmaAtom, Error>, op: Value, dialect: Dialect) -> Outcome {
        let tiled = atom
            .and_then(|atom| TiledMma::single(atom, dialect))
            .map_err(|error| Unknown::mistake(error.to_string()))?;
        Ok(Value::model(MmaModel { tiled: Arc::new(tiled), thread: None, op }))
    }

    pub(super) fn read(call: &Call, position: usize, keyword: &str) -> Result<MmaModel, Unknown> {
        call.model(position, keyword, "an MMA")
    }

    /// Its atom repeated as `atoms`, a layout or a shape, says.
    pub(super) fn repeated(
        self,
        call: &mut Call,
        atoms: Option<Value>,
        permutation: Option<Value>,
    ) -> Outcome {
        let atoms =
            atoms.map_or(Ok(Layout::unit()), |atoms| cute::layout_or_compact(call.machine, &atoms))?;
        let permutation = permutation.map(|tiler| cute::tiler(call.machine, &tiler)).transpose()?;
        let permutation = permutation.unwrap_or(Tree::Leaf(Tile::Keep));
        let tiled =
            compute(call, |algebra| TiledMma::new(algebra, self.tiled.atom.clone(), &atoms, &permutation))?;
        Ok(Value::model(MmaModel { tiled: Arc::new(tiled), thread: None, op: self.op }))
    }
}

macro_rules! methods {
    ($($name:literal => $run:expr,)* ; $($a:literal $b:literal $c:literal => $each:ident,)*) => {&[
        $(Native::new($name, $run),)*
        $(
            Native::new($a, |call| $each(call, A)),
            Native::new($b, |call| $each(call, B)),
            Native::new($c, |call| $each(call, C)),
        )*
    ]};
}

/// C++ also calls some of these as functions, with the MMA first.
pub(super) const METHODS: &[Native] = methods! {
    "get_slice" => slice,
    "get_thread_slice" => slice,
    "get_tile_size" => tile_size,
    "tile_size_mnk" => tile_size,
    "get_thr_layout_vmnk" => |call| Ok(MmaModel::read(call, 0, "self")?.tiled.threads.clone().into()),
    "with" => |call| call.required(0, "self"),
    "with_" => |call| call.required(0, "self"),
    "set" => |_| Ok(Value::None),
    ;
    "partition_A" "partition_B" "partition_C" => partition,
    "partition_shape_A" "partition_shape_B" "partition_shape_C" => partition_shape,
    "partition_fragment_A" "partition_fragment_B" "partition_fragment_C" => partition_fragment,
    "make_fragment_A" "make_fragment_B" "make_fragment_C" => make_fragment,
    "get_layoutA_TV" "get_layoutB_TV" "get_layoutC_TV" => tv,
    "thrfrg_A" "thrfrg_B" "thrfrg_C" => by_thread,
};

impl Model for MmaModel {
    fn kind(&self) -> &'static str {
        "an MMA"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data(&self.tiled);
        into.ints(&self.thread);
        into.value(&self.op);
    }

    fn attribute(&self, this: &Value, machine: &mut Machine, name: &str, span: Span) -> Option<Outcome> {
        let (tiled, atom) = (&self.tiled, &self.tiled.atom);
        let method = |name| Some(Native::find(METHODS, name)?.bound_to(this.clone()));
        Some(Ok(match name {
            "op" => self.op.clone(),
            "thr_idx" => self.thread.clone()?.into(),
            "size" => tiled.threads.size().into(),
            "thr_id" | "ThrID" | "AtomThrID" => atom.threads.clone().into(),
            "shape_mnk" | "Shape_MNK" | "AtomShape_MNK" => Value::tuple(atom.shape.map(Value::int)),
            "thr_layout_vmnk" | "ThrLayoutVMNK" => tiled.threads.clone().into(),
            "permutation_mnk" => tiler_value(&Tiler::flat(tiled.permutation.clone()), machine.dialect()),
            "tv_layout_A" | "ALayout" | "LayoutA_TV" | "AtomLayoutA_TV" => atom.layout(A).clone().into(),
            "tv_layout_B" | "BLayout" | "LayoutB_TV" | "AtomLayoutB_TV" => atom.layout(B).clone().into(),
            "tv_layout_C" | "CLayout" | "LayoutC_TV" | "AtomLayoutC_TV" => atom.layout(C).clone().into(),
            "ValTypeA" => atom.elements[0].into(),
            "ValTypeB" => atom.elements[1].into(),
            "ValTypeC" | "ValTypeD" => atom.elements[2].into(),
            "tv_layout_A_tiled" => machine.call(&method("get_layoutA_TV")?, Default::default(), span),
            "tv_layout_B_tiled" => machine.call(&method("get_layoutB_TV")?, Default::default(), span),
            "tv_layout_C_tiled" => machine.call(&method("get_layoutC_TV")?, Default::default(), span),
            _ => method(name.trim_start_matches('_'))?,
        }))
    }

    fn is_same(&self, other: &Value) -> bool {
        other
            .as_model::<MmaModel>()
            .is_some_and(|other| (&self.tiled, &self.thread) == (&other.tiled, &other.thread))
    }

    fn show(&self, dialect: Dialect) -> Option<String> {
        let [m, n, k] = [0, 1, 2].map(|mode| self.tiled.tile_size(mode));
        Some(format!(
            "{} over {m}x{n}x{k}, threads {}",
            self.tiled.atom.name,
            self.tiled.threads.display(dialect)
        ))
    }

    fn subject(&self) -> Option<Obligation> {
        self.thread.is_none().then(|| Obligation::Tiling(Tiling::Mma(self.tiled.clone())))
    }
}

fn slice(call: &mut Call) -> Outcome {
    Ok(Value::model(MmaModel { thread: Some(call.thread(1)?), ..MmaModel::read(call, 0, "self")? }))
}

pub(super) fn tile_size(call: &mut Call) -> Outcome {
    let mma = MmaModel::read(call, 0, "self")?;
    let mode = call.arguments.generics.first().cloned().map_or_else(|| call.required(1, "mode_idx"), Ok)?;
    match mode.as_known()? {
        mode @ 0..3 => Ok(mma.tiled.tile_size(mode as usize).into()),
        mode => Err(Unknown::mistake(format!("an MMA has no mode {mode}"))),
    }
}

fn partition(call: &mut Call, operand: Operand) -> Outcome {
    let keyword = ["input_mk", "input_nk", "input_mn"][operand as usize];
    let (mma, tensor) = (MmaModel::read(call, 0, "self")?, call.tensor(1, keyword)?);
    let thread =
        mma.thread.ok_or_else(|| Unknown::mistake("take a thread's slice first, with `get_slice`"))?;
    let partition = compute(call, |algebra| mma.tiled.partition(algebra, tensor.layout(), operand, &thread))?;
    share_of(call, &tensor, partition).map(Value::from)
}

fn partition_shape(call: &mut Call, operand: Operand) -> Outcome {
    let keyword = ["shape_mk", "shape_nk", "shape_mn"][operand as usize];
    let (mma, shape) = (MmaModel::read(call, 0, "self")?, call.shape(1, keyword)?);
    Ok(Value::from(&compute(call, |algebra| mma.tiled.partition_shape(algebra, &shape, operand))?))
}

fn partition_fragment(call: &mut Call, operand: Operand) -> Outcome {
    let is_shape = matches!(call.required(1, "tensor")?, Value::Tuple(_));
    let share = if is_shape { partition_shape(call, operand) } else { partition(call, operand) }?;
    fragment(call, operand, &share)
}

fn make_fragment(call: &mut Call, operand: Operand) -> Outcome {
    fragment(call, operand, &call.required(1, "input")?)
}

/// What the instruction takes as `operand`, for a share that is a tensor, a layout or a shape.
fn fragment(call: &mut Call, operand: Operand, share: &Value) -> Outcome {
    let atom = MmaModel::read(call, 0, "self")?.tiled.atom.clone();
    let layout = cute::layout_or_compact(call.machine, share)?;
    let element = atom.elements[operand as usize];
    Ok(Value::from(match atom.residences[operand as usize] {
        Residence::Registers => {
            let layout = quietly(call, |algebra| match operand {
                C => Layout::compact(&layout.shape()),
                _ => algebra.fragment_like(&layout),
            })?;
            return Ok(cute::registers(call, Some(element), layout));
        }
        // A play follows the data that is described.
        Residence::Descriptor if call.machine.is_playing() => share.as_tensor()?.clone(),
        Residence::Descriptor => {
            let bits = share.as_tensor()?.element().unwrap_or(element).bits();
            let made =
                descriptor_tensor(quietly(call, |algebra| staging::descriptors(algebra, &layout, bits))?);
            call.oblige(crate::eval::Obligation::Handover([share.as_tensor()?.clone(), made.clone()].into()));
            made
        }
        Residence::TensorMemory => {
            let layout = quietly(call, |algebra| tmem::fragment(algebra, &atom, operand, &layout.shape()))?;
            Tensor::new(Pointer::outside(AddressSpace::Tensor, element), layout).made_at(call.span)
        }
    }))
}

/// A tensor whose elements are descriptors of shared memory, which no thread loads.
pub(super) fn descriptor_tensor(layout: Layout) -> Tensor {
    Tensor::new(Pointer::outside(AddressSpace::Register, ElementType::Opaque(128)), layout)
}

fn tv(call: &mut Call, operand: Operand) -> Outcome {
    let mma = MmaModel::read(call, 0, "self")?;
    quietly(call, |algebra| mma.tiled.tv(algebra, operand)).map(Value::from)
}

fn by_thread(call: &mut Call, operand: Operand) -> Outcome {
    let mma = MmaModel::read(call, 0, "self")?;
    call.relaid(1, "input", |algebra, layout| mma.tiled.by_thread(algebra, layout, operand))
}
