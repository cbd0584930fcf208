//! The addresses that one side of a copy, or one element access, makes the lanes of a warp name.
//!
//! A thread's share of a tensor is run-time arithmetic on its thread index, swizzle included, so its
//! addresses are found by evaluating that arithmetic lane by lane. Layouts repeat themselves, so a
//! quick look takes two warps and one step along each mode.

use std::collections::BTreeSet;

use super::Transport;
use super::banks::{Instruction, WARP, WarpAccess};
use crate::layout::{Concrete, Swizzle};
use crate::num::{Assignment, Input, InputKind, Int};
use crate::view::Tensor;

/// Stands in for a size that the code does not show: large, and a multiple of any vector.
const AMPLE: i128 = 1 << 14;
const SECTOR_BYTES: i128 = 32;
/// The most instructions of one thread, and values of one loop counter, that a thorough look takes.
const THOROUGH: (i128, i128) = (64, 8);

/// The instructions with which each thread reads or writes its share of a tensor.
#[derive(Clone, Debug)]
pub(crate) struct Stream {
    /// Each instruction takes the next [`Stream::elements`] of it.
    pub(crate) tensor: Tensor,
    pub(crate) instruction: Instruction,
}

/// The threads that reach an access.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Crowd<'a> {
    /// The block's extents, if the launch shows them.
    pub(crate) block: Option<[i128; 3]>,
    /// Conditions that hold for each thread that takes part.
    pub(crate) guards: &'a [Int],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effort {
    Quick,
    Thorough,
}

/// One instruction of one warp.
#[derive(Clone, Debug)]
pub(crate) struct Issue {
    pub(crate) warp: i128,
    /// The index of its first element in each thread's share.
    pub(crate) index: i128,
    /// Bytes from the start of the allocation; `None` for a lane that sits out.
    pub(crate) addresses: [Option<i128>; WARP],
    /// The inputs of its first active lane.
    pub(crate) at: Assignment,
}

/// Why addresses cannot be told.
pub(crate) type Undetermined = String;

impl Stream {
    /// `None` where no thread's own address matters, or the tensor is not in memory.
    pub(crate) fn new(tensor: Tensor, transport: Transport, is_store: bool) -> Option<Self> {
        tensor.element()?;
        let instruction = match (transport, is_store) {
            // How an odd size such as that of `float3` is split is up to the compiler.
            (Transport::Vector(bits), _) if !bits.div_ceil(8).is_power_of_two() => return None,
            (Transport::Vector(bits), false) => Instruction::Load(bits.div_ceil(8).min(16)),
            (Transport::Vector(bits), true) => Instruction::Store(bits.div_ceil(8).min(16)),
            (Transport::LoadMatrix(count), false) => Instruction::LoadMatrix(count),
            (Transport::StoreMatrix(count), true) => Instruction::StoreMatrix(count),
            _ => return None,
        };
        Some(Self { tensor, instruction })
    }

    pub(crate) fn element_bits(&self) -> i128 {
        self.tensor.element().map_or(8, |element| element.bits().into())
    }

    /// The elements that a lane names in one instruction.
    pub(crate) fn elements(&self) -> i128 {
        (8 * i128::from(self.instruction.bytes()) / self.element_bits()).max(1)
    }

    /// Whether a swizzle moves smaller pieces than one instruction does. A pointer's counts in bytes, and a
    /// layout's in elements.
    pub(crate) fn is_split_by_swizzle(&self) -> bool {
        let splits = |swizzle: Swizzle, unit: i128| swizzle.bits() > 0 && 1 << swizzle.base() < unit;
        let of_pointer = self.tensor.pointer().and_then(|pointer| pointer.swizzle);
        of_pointer.is_some_and(|swizzle| splits(swizzle, self.instruction.bytes().into()))
            || self.tensor.layout().swizzled().is_some_and(|outer| splits(outer.swizzle, self.elements()))
    }

    /// The inputs that its addresses depend on.
    pub(crate) fn inputs(&self) -> Vec<Input> {
        let start = self.tensor.pointer().and_then(|pointer| pointer.byte_offset()).map(|bytes| bytes.0);
        let layout = self.tensor.layout();
        let steps = layout
            .modes()
            .leaves()
            .map(|mode| &mode.stride.scale)
            .chain(layout.swizzled().map(|outer| &outer.offset));
        distinct(start.iter().chain(steps))
    }

    /// Its instructions in shared memory. They are told only if no unknown value can change their banks.
    pub(crate) fn shared(
        &self,
        crowd: Crowd,
        effort: Effort,
    ) -> Result<Vec<(Issue, WarpAccess)>, Undetermined> {
        let open: Vec<Input> = self.inputs().into_iter().filter(is_open).collect();
        let with = |moved: Option<&Input>| {
            let step = |input: &Input| input.divisor() * (1 + i128::from(Some(input) == moved));
            open.iter().fold(Assignment::default(), |at, input| at.with(input, step(input)))
        };
        let issues = self.issues(crowd, effort, &with(None))?;
        for input in &open {
            let moved = self.issues(crowd, Effort::Quick, &with(Some(input)))?;
            let shifts: BTreeSet<i128> = issues
                .first()
                .zip(moved.first())
                .into_iter()
                .flat_map(|(a, b)| a.addresses.iter().zip(&b.addresses))
                .filter_map(|(a, b)| Some((a.as_ref()? - b.as_ref()?).rem_euclid(128)))
                .collect();
            // An opaque value may differ from lane to lane, so it must not move any lane to another bank.
            if shifts.len() > 1
                || (input.kind() == InputKind::Opaque && shifts.iter().any(|&shift| shift != 0))
            {
                return Err(format!("its banks depend on `{}`", input.name()));
            }
        }
        let narrowed = |issue: Issue| {
            let addresses = issue.addresses.map(|at| at.map(|at| at.rem_euclid(1 << 30) as u32));
            (issue, WarpAccess { instruction: self.instruction, addresses })
        };
        Ok(issues.into_iter().map(narrowed).collect())
    }

    /// The 32-byte sectors that a warp's worst instruction touches, and the fewest that could hold
    /// its data. Run-time strides are taken to be large and aligned.
    pub(crate) fn sectors(&self, crowd: Crowd) -> Result<Option<(usize, usize)>, Undetermined> {
        let bytes = i128::from(self.instruction.bytes());
        let count = |issue: &Issue| {
            let starts: BTreeSet<i128> = issue.addresses.iter().flatten().copied().collect();
            let sectors =
                starts.iter().flat_map(|at| [*at, at + bytes - 1]).map(|at| at.div_euclid(SECTOR_BYTES));
            (
                sectors.collect::<BTreeSet<_>>().len(),
                (starts.len() * bytes as usize).div_ceil(SECTOR_BYTES as usize),
            )
        };
        Ok(self.issues(crowd, Effort::Quick, &Assignment::default())?.iter().map(count).max())
    }

    /// Its instructions, with `given` values for some inputs and ordinary ones for the rest.
    pub(crate) fn issues(
        &self,
        crowd: Crowd,
        effort: Effort,
        given: &Assignment,
    ) -> Result<Vec<Issue>, Undetermined> {
        let own = self.inputs();
        let guards: Vec<&Int> = crowd.guards.iter().filter(|guard| picks_lanes(guard)).collect();
        let inputs = distinct(guards.iter().copied().chain(self.tensor.layout().integers()));
        let inputs: Vec<&Input> = inputs.iter().chain(&own).collect();
        let axis = |input: &Input| {
            if let InputKind::Thread(axis) = input.kind() { Some(usize::from(axis)) } else { None }
        };
        let threads: Vec<(&Input, usize)> =
            inputs.iter().filter_map(|&input| Some((input, axis(input)?))).collect();
        let block = match crowd.block {
            Some(block) => block.map(|extent| extent.clamp(1, 1024)),
            None if threads.iter().all(|&(_, axis)| axis == 0) => {
                let shown = threads.iter().filter(|(input, _)| input.is_shown());
                [
                    shown
                        .map(|(input, _)| input.range().hi() + 1)
                        .min()
                        .unwrap_or(WARP as i128)
                        .clamp(1, 1024),
                    1,
                    1,
                ]
            }
            None => return Err("no launch shows the shape of the block".into()),
        };
        let mut at = given.clone();
        for input in inputs.iter().filter(|input| given.get(input).is_none()) {
            at.set(input, ordinary(input));
        }
        let count = block.iter().product::<i128>().min(1024);
        let lanes = |warp: i128, at: &mut Assignment| -> Vec<Option<Assignment>> {
            let lane = |lane: usize| {
                let thread = warp * WARP as i128 + lane as i128;
                let place = [thread % block[0], thread / block[0] % block[1], thread / (block[0] * block[1])];
                threads.iter().for_each(|&(input, axis)| at.set(input, place[axis % 3]));
                (thread < count && guards.iter().all(|guard| guard.evaluate(at) != Some(0)))
                    .then(|| at.clone())
            };
            (0..self.instruction.lanes()).map(lane).collect()
        };
        let mut warps = 0..(count + WARP as i128 - 1) / WARP as i128;
        let mut is_active = |warp: &i128| lanes(*warp, &mut at).iter().any(Option::is_some);
        let warps: Vec<i128> = match effort {
            Effort::Quick => {
                [warps.find(&mut is_active), warps.rfind(&mut is_active)].into_iter().flatten().collect()
            }
            Effort::Thorough => warps.filter(is_active).collect(),
        };
        let mut issues = Vec::new();
        for (turn, mut at) in turns(&at, &own, effort).into_iter().enumerate() {
            for &warp in warps.iter().take(if turn == 0 { usize::MAX } else { 1 }) {
                let share = |at: &Option<Assignment>| {
                    at.as_ref().map(|at| self.share(at).ok_or("an address has no value")).transpose()
                };
                let lanes = lanes(warp, &mut at);
                let shares = lanes.iter().map(share).collect::<Result<Vec<_>, _>>()?;
                let Some((first, at)) = shares.iter().flatten().zip(lanes.iter().flatten()).next() else {
                    continue;
                };
                let indices = if turn > 0 && effort == Effort::Quick {
                    vec![0]
                } else {
                    first.indices(self.elements(), effort)
                };
                issues.extend(indices.into_iter().map(|index| {
                    let addresses =
                        std::array::from_fn(|lane| Some(shares.get(lane)?.as_ref()?.address(index)));
                    Issue { warp, index, addresses, at: at.clone() }
                }));
            }
        }
        Ok(issues)
    }

    /// The share of the thread that `at` describes.
    pub(crate) fn share(&self, at: &Assignment) -> Option<Share> {
        let pointer = self.tensor.pointer()?;
        let start = pointer.byte_offset()?.0.evaluate(at).filter(|start| start.abs() < 1 << 63)?;
        Some(Share {
            start,
            layout: self.tensor.layout().concrete(at)?,
            bits: self.element_bits(),
            swizzle: pointer.swizzle,
        })
    }
}

/// One thread's share of a tensor, in plain numbers.
pub(crate) struct Share {
    start: i128,
    layout: Concrete,
    bits: i128,
    swizzle: Option<Swizzle>,
}

impl Share {
    /// The byte in which element `index` starts.
    pub(crate) fn address(&self, index: i128) -> i128 {
        let address = self.start + ((self.layout.at(index) * self.bits) >> 3);
        self.swizzle.map_or(address, |swizzle| swizzle.apply(address))
    }

    /// The first elements of some of its instructions, each of which takes `elements`.
    fn indices(&self, elements: i128, effort: Effort) -> Vec<i128> {
        let size = self.layout.size();
        let leading = if effort == Effort::Quick { 1 } else { THOROUGH.0 };
        let steps = self
            .layout
            .modes()
            .iter()
            .scan(1, |weight, mode| Some(std::mem::replace(weight, *weight * mode.extent)));
        let instructions = (0..leading).chain(steps.map(|index| (index + elements - 1) / elements));
        let indices: BTreeSet<i128> =
            instructions.map(|count| count * elements).filter(|&index| index < size).collect();
        indices.into_iter().collect()
    }
}

/// `at`, and then `at` with each loop counter in turn some steps further on.
fn turns(at: &Assignment, inputs: &[Input], effort: Effort) -> Vec<Assignment> {
    let steps = if effort == Effort::Quick { 2 } else { THOROUGH.1 };
    let later = inputs.iter().filter(|input| input.kind() == InputKind::Loop).flat_map(|input| {
        let values = (1..steps).map(move |step| ordinary(input) + step * input.divisor());
        values.filter(|&value| input.range().contains(value)).map(|value| at.clone().with(input, value))
    });
    std::iter::once(at.clone()).chain(later).collect()
}

/// The value that an input has in the first block and the first turn of a large problem.
pub(crate) fn ordinary(input: &Input) -> i128 {
    let wanted = match input.kind() {
        InputKind::Extent | InputKind::Parameter | InputKind::Constant => AMPLE * input.divisor(),
        _ => 0,
    };
    input.value().unwrap_or(wanted.clamp(input.range().lo(), input.range().hi()))
}

/// Whether the code leaves its value open, rather than stepping it through a range.
pub(crate) fn is_open(input: &Input) -> bool {
    input.may_vary() && !matches!(input.kind(), InputKind::Block(_) | InputKind::Thread(_) | InputKind::Loop)
}

/// Whether a guard tells threads apart in a way that can be evaluated.
fn picks_lanes(guard: &Int) -> bool {
    guard.depends_on(Input::is_thread) && !guard.depends_on(|input| input.kind() == InputKind::Opaque)
}

fn distinct<'a>(ints: impl Iterator<Item = &'a Int>) -> Vec<Input> {
    let mut inputs = Vec::new();
    for input in ints.flat_map(Int::inputs) {
        if !inputs.contains(&input) {
            inputs.push(input);
        }
    }
    inputs
}
