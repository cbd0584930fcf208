//! Runs chains of operations on arbitrary layouts. None may panic or hang, and the verdict on each small
//! composition must agree with enumeration.

#![no_main]

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use libfuzzer_sys::fuzz_target;
use stridewise_core::layout::{Algebra, Basis, Dialect, Error, Layout, Mode, Report, Scope, Stride, Subject};
use stridewise_core::layout::{Swizzle, Swizzled, Tile, Tree, Verdict};
use stridewise_core::num::{Assignment, Input, Int, IntType};

const OPERATIONS: usize = 4;
const SMALL: i128 = 512;

fuzz_target!(|data: &[u8]| {
    if let Some(Ok(layout)) = str::from_utf8(data).ok().map(str::parse::<Layout>) {
        assert_eq!(layout.to_string().parse(), Ok(layout));
    }
    let _ = run(&mut Unstructured::new(data));
});

fn int(data: &mut Unstructured) -> Result<Int> {
    let small = i128::from(data.int_in_range(-2i8..=13)?);
    Ok(match data.int_in_range(0..=15)? {
        0 => Int::fixed(small << data.int_in_range(0..=116)?),
        1 => Int::fixed_as(small << data.int_in_range(0..=27)?, IntType::I32),
        2 | 3 => Int::runtime(small, IntType::I32),
        4 => Input::named("n", IntType::I32).within(small, 40).divisible_by(data.int_in_range(1..=4)?).int(),
        _ => Int::fixed(small),
    })
}

fn tree<T>(data: &mut Unstructured, depth: u8, leaf: fn(&mut Unstructured) -> Result<T>) -> Result<Tree<T>> {
    if depth == 0 || data.ratio(1, 1 + depth)? {
        return leaf(data).map(Tree::Leaf);
    }
    let rank = data.int_in_range(0..=3)?;
    Tree::try_tuple((0..rank).map(|_| tree(data, depth - 1, leaf)))
}

fn layout(data: &mut Unstructured) -> Result<Layout> {
    let modes = tree(data, 2, |data| {
        let path = if data.ratio(1, 12)? { vec![data.int_in_range(0..=2)?] } else { Vec::new() };
        Ok(Mode::new(int(data)?, Stride::new(int(data)?, Basis::new(&path).unwrap())))
    })?;
    let plain = Layout::from_modes(modes).unwrap_or_else(|_| Layout::unit());
    match Swizzle::new(data.int_in_range(0..=15)?, data.int_in_range(0..=4)?, data.int_in_range(-4..=4)?) {
        Ok(swizzle) if swizzle.bits() > 0 => Ok(plain.with_swizzle(Swizzled::new(swizzle, int(data)?))),
        _ => Ok(plain),
    }
}

fn run(data: &mut Unstructured) -> Result<()> {
    let mut algebra = Algebra::new(*data.choose(&[Dialect::Exact, Dialect::Cpp, Dialect::Dsl])?);
    let mut current = layout(data)?;
    for _ in 0..OPERATIONS {
        if let Ok(next) = operate(data, &mut algebra, &current)? {
            current = next;
        }
        algebra.take_reports().iter().for_each(|report| check(report));
    }
    Ok(())
}

fn operate(data: &mut Unstructured, algebra: &mut Algebra, own: &Layout) -> Result<Result<Layout, Error>> {
    let tiler = |data: &mut Unstructured| {
        tree(data, 1, |data| match data.int_in_range(0..=5)? {
            0 => Ok(Tile::Keep),
            1 | 2 => int(data).map(Tile::Extent),
            _ => layout(data).map(Tile::Layout),
        })
    };
    let coord =
        |data: &mut Unstructured| tree(data, 2, |data| data.ratio(1, 2)?.then(|| int(data)).transpose());
    Ok(match data.int_in_range(0..=15)? {
        0 | 1 => algebra.composition(own, tiler(data)?),
        2 => algebra.flat_divide(own, tiler(data)?),
        3 => algebra.tiled_product(own, tiler(data)?),
        4 => algebra.raked_product(own, &layout(data)?),
        5 => algebra.tile_to_shape(own, &tree(data, 1, int)?, None),
        6 => algebra.complement(own, Some(&tree(data, 1, int)?)),
        7 => algebra.left_inverse(own),
        8 => algebra.right_inverse(own),
        9 => algebra.max_common_layout(own, &layout(data)?),
        10 => algebra.recast(own, data.int_in_range(0..=64)?, data.int_in_range(0..=64)?),
        11 => algebra.slice(own, &coord(data)?).map(|part| part.layout),
        12 => algebra.local_tile(own, tiler(data)?, &coord(data)?).map(|part| part.layout),
        13 => algebra.local_partition(own, &layout(data)?, &int(data)?).map(|part| part.layout),
        14 => algebra.max_alignment(own).and_then(|_| algebra.fragment_like(own)),
        _ => algebra.nullspace(own).and_then(|_| algebra.filter(own)),
    })
}

fn check(report: &Report) {
    assert!(!report.steps().is_empty());
    let (Subject::Composition { outer, inner, .. }, Ok(result)) = (&report.subject, &report.toolchain) else {
        return;
    };
    let small = |layout: &Layout| {
        let concrete = layout.concrete(&Assignment::default()).filter(|_| !layout.has_coordinate_strides());
        concrete.filter(|concrete| (1..=SMALL).contains(&concrete.size()))
    };
    let (Some(a), Some(b), Some(r)) = (small(outer), small(inner), small(result)) else { return };
    let wrong_at = (0..b.size()).find(|&i| (0..a.size()).contains(&b.at(i)) && r.at(i) != a.at(b.at(i)));
    match &report.verdict {
        Verdict::Proved => assert_eq!(wrong_at, None, "{report}"),
        Verdict::Refuted(wrong) if wrong.scope == Scope::Certain && r.size() == b.size() => {
            assert_eq!(wrong.witness.map(|witness| witness.index), wrong_at, "{report}");
        }
        _ => {}
    }
}
