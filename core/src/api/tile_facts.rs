//! What a hover says about a block of pointers, and about a load or a store of one.

use std::sync::Arc;

use super::Fact;
use super::facts::fact;
use crate::eval::{Obligation, Record, TileAccess};
use crate::hardware::{Bases, Linear, Memory, Tile, strided};
use crate::num::grouped;
use crate::num::{Assignment, BinOp, Input, InputKind, Int, IntType, Op};

/// The most lanes that are counted one by one.
const MAX_COUNTED: i128 = 1 << 14;

/// The first access that goes through exactly these pointers.
pub(super) fn access_by<'a>(
    block: &Tile,
    records: &'a [Arc<Record>],
) -> Option<(&'a TileAccess, &'a Record)> {
    let (memory, offset) = (block.memory.as_ref()?, block.lane.as_ref()?);
    records.iter().find_map(|record| match &record.obligation {
        Obligation::TileAccess(access) if access.offset == *offset && access.memory == *memory => {
            Some((&**access, &**record))
        }
        _ => None,
    })
}

pub(super) fn of_block(block: &Tile, records: &[Arc<Record>]) -> Vec<Fact> {
    let own = match (&block.memory, &block.lane) {
        (Some(memory), Some(offset)) => {
            let mask = access_by(block, records).map(|(access, _)| mask(access));
            of_pointers(memory, &block.shape, offset, mask)
        }
        (None, Some(lane)) if block.element.is_some() => vec![fact("value", lane.formula())],
        _ => Vec::new(),
    };
    [own, block.linear().as_ref().map(of_linear).unwrap_or_default()].concat()
}

pub(super) fn of_linear(linear: &Linear) -> Vec<Fact> {
    let name = if let Bases::Shared { .. } = linear.bases { "in CuTe" } else { "thread-value layout" };
    let cute =
        linear.cute.as_ref().map_or("none, since its bases share bits".into(), |layout| layout.formula());
    linear.named_bases().into_iter().map(|(name, text)| fact(name, text)).chain([fact(name, cute)]).collect()
}

pub(super) fn of_access(access: &TileAccess, record: &Record) -> Vec<Fact> {
    let mut facts = of_pointers(&access.memory, &access.shape, &access.offset, Some(mask(access)));
    let coordinates: Vec<String> = access
        .coordinates
        .iter()
        .map(|own| format!("{} of {}", own.index.formula(), own.extent.formula()))
        .collect();
    facts.extend((!coordinates.is_empty()).then(|| fact("coordinates", coordinates.join("; "))));
    facts.extend(lanes_left(access, record).map(|text| fact("lanes on", text)));
    facts
}

fn of_pointers(memory: &Memory, shape: &[Int], offset: &Int, mask: Option<Fact>) -> Vec<Fact> {
    let tensor =
        memory.layout.as_ref().map_or(String::new(), |layout| format!(", laid out as {}", layout.formula()));
    let layout =
        strided(shape, offset).filter(|_| !shape.is_empty()).map(|layout| fact("layout", layout.formula()));
    let place = [fact("points into", format!("{}{tensor}", memory.name)), fact("offset", offset.formula())];
    layout.into_iter().chain(place).chain(mask).chain([fact("32-bit offsets", safety(offset))]).collect()
}

fn mask(access: &TileAccess) -> Fact {
    let parts = |mask: &Int| mask.conjuncts().iter().map(Int::formula).collect::<Vec<_>>().join(" and ");
    fact("mask", access.mask.as_ref().map_or("none".into(), parts))
}

/// The terms of an offset that are computed in 32 bits and hold a product that grows with the launch.
fn narrow_terms<'a>(int: &'a Int, terms: &mut Vec<&'a Int>) {
    if int.ty().bits() != Some(32) {
        return int.op().into_iter().flat_map(Op::operands).for_each(|operand| narrow_terms(operand, terms));
    }
    let grows = int.any_part(&|part| {
        matches!(part.op(), Some(Op::Binary(BinOp::Mul | BinOp::Shl, ..)))
            && part.ty().bits() == Some(32)
            && part.depends_on(|input| !input.is_lane())
    });
    terms.extend(grows.then_some(int));
}

fn safety(offset: &Int) -> String {
    let mut terms = Vec::new();
    narrow_terms(offset, &mut terms);
    let limit = |term: &&Int| {
        let is_index = |input: &Input| matches!(input.kind(), InputKind::Block(_) | InputKind::Loop);
        let bound = match &term.inputs().into_iter().filter(is_index).collect::<Vec<_>>()[..] {
            [index] => (|| {
                let step = term.coefficient_of(index, |_| true)?.known().filter(|&step| step > 0)?;
                let rest = term.substitute(&Assignment::default().with(index, 0)).range().hi();
                let count =
                    (IntType::I32.range().hi() - rest).checked_div(step).filter(|&count| count >= 0)?;
                Some(format!("`{}` is below {}", index.name(), grouped(count + 1)))
            })(),
            _ => None,
        };
        bound.unwrap_or_else(|| format!("`{}` stays below 2^31", term.formula()))
    };
    match &terms[..] {
        [] => "none that grows, so it is safe at any size".into(),
        _ => format!("safe while {}", terms.iter().map(limit).collect::<Vec<_>>().join(" and ")),
    }
}

/// The inputs of an access that run along its lanes, each with its extent, the fastest first.
pub(super) fn lane_inputs<'a>(
    access: &'a TileAccess,
    shape: &'a [i128],
) -> impl Iterator<Item = (Option<&'a Input>, i128)> {
    access.lanes.iter().map(Int::as_input).zip(shape.iter().copied()).rev()
}

/// Gives the lanes the coordinates of the element `index`, in row-major order.
pub(super) fn set_lanes(at: &mut Assignment, access: &TileAccess, shape: &[i128], mut index: i128) {
    for (input, extent) in lane_inputs(access, shape) {
        input.into_iter().for_each(|input| at.set(input, index % extent));
        index /= extent;
    }
}

/// How many lanes the mask leaves on in the first program and in the last, if the launch shows that.
fn lanes_left(access: &TileAccess, record: &Record) -> Option<String> {
    let (mask, launch) = (access.mask.as_ref()?, record.launch.as_ref()?);
    let shape: Vec<i128> = access.shape.iter().map(Int::known).collect::<Option<_>>()?;
    let size = Some(shape.iter().product::<i128>()).filter(|&size| size <= MAX_COUNTED)?;
    let count = |end: fn(&Input) -> i128| {
        let indices = mask.inputs().into_iter().filter(|input| {
            input.is_shown() && matches!(input.kind(), InputKind::Block(_) | InputKind::Loop)
        });
        let mut at = indices.fold(Assignment::default(), |at, input| at.with(&input, end(&input)));
        (0..size).try_fold(0, |count, index| {
            set_lanes(&mut at, access, &shape, index);
            Some(count + i128::from(mask.evaluate(&at)? != 0))
        })
    };
    launch.grid.iter().all(Int::is_shown).then_some(())?;
    let (first, last) = (count(|input| input.range().lo())?, count(|input| input.range().hi())?);
    Some(format!("{first} of {size} in the first block, and {last} in the last"))
}
