//! The laws of partitions and remedies, against enumeration.

use super::banks::{Instruction, WarpAccess};
use super::remedy::SharedTile;
use super::stream::Stream;
use super::*;
use crate::layout::{Algebra, Dialect, Layout, Swizzle, Swizzled, Tile, Tree};
use crate::num::{Assignment, Input, Int, IntType};
use crate::view::{AddressSpace, ElementType, Tensor};

fn random_tile(random: &mut fastrand::Rng, rows: i128, columns: i128) -> Tensor {
    let stride = if random.bool() { (columns, 1) } else { (1, rows) };
    let swizzle = Swizzle::new(random.i128(0..=3), 3, random.i128(3..=4)).unwrap();
    let layout = literal::layout((rows, columns), stride).unwrap().with_swizzle(Swizzled::new(swizzle, 0));
    Tensor::allocate_at(ElementType::F16, AddressSpace::Shared, layout, None)
}

/// Slicing by a run-time thread turns a swizzle into run-time strides. They must still lead each
/// thread to the elements that the thread-value map gives it.
#[test]
fn a_swizzled_share_reaches_the_cells_that_its_thread_owns() {
    let mut random = fastrand::Rng::with_seed(6);
    for round in 0..40 {
        let algebra = &mut Algebra::new([Dialect::Cpp, Dialect::Dsl][round % 2]);
        let atom = mma_named("SM80_16x8x16_F32F16F16F32_TN").unwrap().unwrap();
        let warps = literal::compact((1 << random.u32(0..2), 1 << random.u32(0..2), 1)).unwrap();
        let permutation = Tree::flat([32, 32, 32].map(|extent| Tile::Extent(extent.into())));
        let mma = TiledMma::new(algebra, atom.into(), &warps, &permutation).unwrap();
        let op = CopyOp::matrices("ldmatrix", true, 1 << random.u32(0..3), random.bool()).unwrap();
        let atom = CopyAtom::new(algebra, op, ElementType::F16).unwrap();
        let operand = [Operand::A, Operand::B][random.usize(..2)];
        let copy = TiledCopy::for_operand(algebra, atom, &mma, operand).unwrap();

        let (tile, map) = (random_tile(&mut random, 32, 32), copy.map(algebra, End::Source).unwrap());
        let (threads, cells) =
            (copy.threads().known().unwrap(), map.layout.concrete(&Assignment::default()).unwrap());
        let input = Input::named("thread", IntType::I32).within(0, threads - 1).build();
        let share = copy.partition(algebra, tile.layout(), End::Source, &Int::from(input.clone())).unwrap();
        let share = algebra.slice(&share.layout, &share.coord).unwrap();
        let share = tile.moved(&share.offset.value, share.layout).unwrap();
        let stream = Stream { tensor: share, instruction: Instruction::Load(2) };
        let whole = tile.layout().concrete(&Assignment::default()).unwrap();
        for thread in 0..threads {
            let own = stream.share(&Assignment::default().with(&input, thread)).unwrap();
            for value in 0..cells.size() / threads {
                assert_eq!(
                    own.address(value),
                    2 * whole.at(cells.at(thread + threads * value)),
                    "{}",
                    tile.layout()
                );
            }
        }
    }
}

/// The addresses that a layout gives to a warp that reads 16 bytes at each of these indices.
fn reading(layout: &Layout, indices: &[i128; 32]) -> WarpAccess {
    let concrete = layout.concrete(&Assignment::default()).unwrap();
    WarpAccess {
        instruction: Instruction::Load(16),
        addresses: indices.map(|at| Some(2 * concrete.at(at) as u32)),
    }
}

#[test]
fn a_remedy_s_layout_is_free_of_conflicts_and_keeps_vectors_whole() {
    let (mut random, mut remedied) = (fastrand::Rng::with_seed(7), 0);
    for _ in 0..60 {
        let (length, count) = (16 << random.u32(0..4), 32);
        let layout = literal::compact((length, count)).unwrap();
        let swizzle = Swizzled::new(Swizzle::new(random.i128(0..2), 3, 3).unwrap(), 0);
        let tile =
            Tensor::allocate_at(ElementType::F16, AddressSpace::Shared, layout.with_swizzle(swizzle), None);
        let walks =
            [std::array::from_fn(|lane| lane as i128 * length), std::array::from_fn(|lane| lane as i128 * 8)];
        let shared = SharedTile::new(&tile).unwrap();
        for remedy in shared.remedies(&walks.map(|walk| reading(tile.layout(), &walk))) {
            let after = shared.layout_after(remedy).unwrap();
            assert!(walks.iter().all(|walk| reading(&after, walk).degree() == 1), "{after}");
            let concrete = after.concrete(&Assignment::default()).unwrap();
            assert_eq!(concrete.is_injective(), Some(true), "{after}");
            assert!((0..concrete.size()).all(|at| concrete.at(at) % 8 == at % 8), "{after}");
            remedied += 1;
        }
    }
    assert!(remedied >= 60, "only {remedied} remedies were found");
}
