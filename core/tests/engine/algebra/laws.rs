//! Every other operation, held to its law by enumeration.

use fastrand::Rng;
use stridewise_core::layout::{Algebra, Cause, Coord, Dialect, IntTuple, Layout, Scope, Swizzle, Swizzled};
use stridewise_core::layout::{Tiler, Tree, Verdict};
use stridewise_core::num::{Assignment, Int};

use super::brute::{self, DIALECTS, at, awkward, flat, for_seeds, image, modes, nested, sorted, tidy};

fn algebra(rng: &mut Rng) -> Algebra {
    Algebra::new(DIALECTS[rng.usize(..3)])
}

fn shape(extents: &[i128]) -> IntTuple {
    Tree::flat(extents.iter().map(|&extent| Int::fixed(extent)))
}

fn range(end: i128) -> Vec<i128> {
    (0..end).collect()
}

fn any_layout(rng: &mut Rng) -> Layout {
    let modes = if rng.bool() { awkward(rng, 4, -3..=12) } else { tidy(rng, 3, &[1, 2, 3, 4], &[1, 1, 2]) };
    nested(rng, &modes)
}

/// Without gaps, and with extents that are powers of two, so that it composes with others of its kind.
fn dense(rng: &mut Rng, rank: usize) -> Layout {
    flat(&tidy(rng, rank, &[1, 2, 2, 4], &[1]))
}

fn is_clean(algebra: &Algebra) -> bool {
    algebra.reports().iter().all(|report| report.is_clean())
}

#[test]
fn measures_and_evaluation_agree_with_enumeration() {
    for_seeds(500, |rng| {
        let layout = any_layout(rng);
        let (offsets, concrete) = (image(&layout), layout.concrete(&Assignment::default()).unwrap());
        assert_eq!(layout.size().known(), Some(offsets.len() as i128));
        let spread = offsets.iter().max().unwrap() - offsets.iter().min().unwrap();
        assert_eq!(layout.cosize().known(), Some(spread + 1));
        assert_eq!(concrete.offsets().collect::<Vec<_>>(), offsets);
        assert_eq!(concrete.is_injective(), Some(brute::is_injective(&offsets)), "{layout}");
        assert_eq!(layout.to_string().parse(), Ok(layout.clone()));

        let index = rng.usize(..offsets.len());
        let coord = Tree::Leaf(Int::from(index)).idx2crd(&layout.shape()).unwrap();
        assert_eq!(coord.crd2idx(&layout.shape()).unwrap().known(), Some(index as i128));
        let offset = layout.offset(&coord.to_coord(), algebra(rng).dialect()).unwrap();
        assert_eq!(offset.integer().unwrap().known(), Some(offsets[index]));
        assert_eq!(
            Layout::identity(&layout.shape())
                .unwrap()
                .offset(&coord.to_coord(), Dialect::Exact)
                .unwrap()
                .value,
            coord
        );
    });
}

#[test]
fn compact_and_ordered_layouts_are_bijections() {
    for_seeds(300, |rng| {
        let model = any_layout(rng);
        let mut order = range(model.rank() as i128);
        rng.shuffle(&mut order);
        let (extents, all) = (model.shape(), range(image(&model).len() as i128));
        assert_eq!(image(&Layout::compact(&extents).unwrap()), all);
        assert_eq!(sorted(image(&Layout::row_major(&extents).unwrap())), all);
        let ordered = Layout::ordered(&extents, &shape(&order)).unwrap();
        assert_eq!(sorted(image(&ordered)), all);
        let fastest = ordered.get(&[order.iter().position(|&place| place == 0).unwrap()]).unwrap();
        assert_eq!(image(&fastest), range(image(&fastest).len() as i128));
        assert_eq!(ordered.compact_like(), Ok(ordered.clone()));
        assert_eq!(sorted(image(&algebra(rng).fragment_like(&ordered).unwrap())), all);
    });
}

#[test]
fn coalescing_and_regrouping_keep_the_function() {
    for_seeds(500, |rng| {
        let (layout, algebra) = (any_layout(rng), algebra(rng));
        let merged = algebra.coalesce(&layout).unwrap();
        let by_mode = algebra.coalesce_by(&layout, &Tree::flat(vec![(); layout.rank()])).unwrap();
        let grouped =
            layout.with_modes(layout.modes().group(0, rng.usize(1..=layout.rank())).unwrap()).unwrap();
        for same in [&merged, &by_mode, &grouped, &layout.flatten()] {
            assert_eq!(image(same), image(&layout), "{layout} and {same}");
        }
        assert_eq!(by_mode.rank(), layout.rank());
        assert!(modes(&merged).windows(2).all(|pair| pair[0].0 * pair[0].1 != pair[1].1), "{merged}");

        let (filtered, null) = (algebra.filter(&layout).unwrap(), algebra.nullspace(&layout).unwrap());
        assert!(image(&null).iter().all(|&index| at(&modes(&layout), index) == 0));
        let repeated = image(&filtered).repeat(image(&null).len());
        assert_eq!(sorted(repeated), sorted(image(&layout)));
    });
}

#[test]
fn a_slice_and_its_dice_make_up_the_layout() {
    for_seeds(500, |rng| {
        let layout = any_layout(rng);
        let coord: Coord = layout
            .modes()
            .map(|mode| rng.bool().then(|| Int::fixed(rng.i128(0..mode.extent.known().unwrap()))));
        let part = algebra(rng).slice(&layout, &coord).unwrap();
        let start = part.offset.integer().unwrap().known().unwrap();
        let moved: Vec<_> = image(&part.layout).iter().map(|offset| start + offset).collect();
        assert_eq!(moved, offsets_at(&layout, &coord));
        let dropped = Layout::from_modes(layout.modes().dice(&coord).unwrap()).unwrap();
        assert_eq!(sorted(image(&Layout::tuple([&part.layout, &dropped]).unwrap())), sorted(image(&layout)));
        let shifted = algebra(rng).domain_offset(&layout, &coord).unwrap();
        assert_eq!((shifted.layout, shifted.offset.value), (layout, part.offset.value));
    });
}

/// The offsets of the indices that agree with `coord`, which is nested like the layout.
fn offsets_at(layout: &Layout, coord: &Coord) -> Vec<i128> {
    let matches = |index: &usize| {
        let mut rest = *index as i128;
        modes(layout).iter().zip(coord.leaves()).all(|(&(extent, _), entry)| {
            let digit = rest % extent;
            rest /= extent;
            entry.as_ref().is_none_or(|entry| entry.known() == Some(digit))
        })
    };
    let offsets = image(layout);
    (0..offsets.len()).filter(matches).map(|index| offsets[index]).collect()
}

#[test]
fn a_swizzled_slice_is_right_unless_it_is_refuted() {
    let (mut decayed, mut refuted) = (0, 0);
    for_seeds(1500, |rng| {
        let bits = rng.i128(1..=2);
        let swizzle = Swizzle::new(bits, rng.i128(0..=2), [bits, 3, -2][rng.usize(..3)]).unwrap();
        let modes = if rng.bool() { tidy(rng, 3, &[2, 4, 8, 3], &[1, 1, 2]) } else { awkward(rng, 3, 1..=9) };
        let layout = flat(&modes).with_swizzle(Swizzled::new(swizzle, 0));
        let mut coord: Vec<_> =
            modes.iter().map(|mode| rng.bool().then(|| Int::fixed(rng.i128(0..mode.0)))).collect();
        coord[rng.usize(..modes.len())] = None;
        let (coord, mut algebra) = (Tree::flat(coord), algebra(rng));
        let Ok(part) = algebra.slice(&layout, &coord) else {
            return assert_ne!(algebra.dialect(), Dialect::Exact);
        };
        let start = part.offset.integer().unwrap().known().unwrap();
        let is_right =
            image(&part.layout).iter().map(|offset| start + offset).eq(offsets_at(&layout, &coord));
        let is_refuted = algebra.reports().iter().any(|report| report.refutation().is_some());
        assert_eq!(is_right, !is_refuted || algebra.dialect() == Dialect::Exact, "{layout} at {coord:?}");
        decayed += usize::from(part.layout.swizzled().is_none());
        refuted += usize::from(is_refuted);
    });
    assert!(decayed > 200 && refuted > 5, "{decayed} {refuted}");
}

#[test]
fn a_complement_fills_the_gaps_or_is_refuted() {
    let (mut proved, mut collisions) = (0, 0);
    for_seeds(1500, |rng| {
        let (layout, target, mut algebra) = (any_layout(rng), rng.i128(1..=100), algebra(rng));
        let _ = algebra.complement(&layout, Some(&Tree::Leaf(target.into())));
        let (report, own) = (&algebra.reports()[0], algebra.filter(&layout).unwrap());
        if let Some(lawful) = &report.lawful {
            assert!(brute::is_injective(&image(&Layout::tuple([&own, lawful]).unwrap())), "{report}");
            assert!(image(lawful).is_sorted());
        }
        match report.refutation().map(|wrong| &wrong.cause) {
            None => {
                let covered = image(&Layout::tuple([&own, report.result().unwrap()]).unwrap());
                assert!((0..target).all(|offset| covered.contains(&offset)), "{report}");
                proved += 1;
            }
            Some(&Cause::Collision { indices: (first, second), offset, .. }) => {
                assert_eq!([first, second].map(|index| at(&modes(&layout), index)), [offset; 2]);
                assert_ne!(first, second);
                collisions += 1;
            }
            Some(Cause::Gap(.., missing)) => {
                let covered = image(&Layout::tuple([&own, report.result().unwrap()]).unwrap());
                assert!(!covered.contains(missing), "{report}");
            }
            Some(_) => assert!(brute::is_injective(&image(&own)), "{report}"),
        }
    });
    assert!(proved > 300 && collisions > 100);
}

#[test]
fn inverses_undo_their_layout_or_are_refuted() {
    let (mut proved, mut refuted) = (0, 0);
    for_seeds(1500, |rng| {
        let (layout, mut algebra) = (any_layout(rng), algebra(rng));
        let (own, right) = (modes(&layout), algebra.right_inverse(&layout).unwrap());
        assert!(image(&right).iter().zip(0..).all(|(&index, offset)| at(&own, index) == offset), "{layout}");
        if sorted(image(&layout)) == range(brute::size(&own)) {
            assert_eq!(right.size(), layout.size());
        }
        let _ = algebra.left_inverse(&layout);
        let report = &algebra.reports()[1];
        let Some(left) = report.toolchain.as_ref().ok().or(report.lawful.as_ref()) else {
            return assert!(report.refutation().is_some());
        };
        let canonical = image(&Layout::new(&layout.shape(), &broadcasts_at_zero(&layout)).unwrap());
        let undoes = image(&layout).iter().map(|&offset| at(&modes(left), offset)).eq(canonical);
        assert_eq!(report.verdict == Verdict::Proved, undoes, "{report}");
        *(if undoes { &mut proved } else { &mut refuted }) += 1;
    });
    assert!(proved > 300 && refuted > 30, "{proved} {refuted}");
}

/// The strides that give each index back, with 0 for its coordinate along a mode of stride 0.
fn broadcasts_at_zero(layout: &Layout) -> IntTuple {
    let mut next = 1;
    layout.modes().map(|mode| {
        let weight = next;
        next *= mode.extent.known().unwrap();
        Int::fixed(if mode.stride.scale.known() == Some(0) { 0 } else { weight })
    })
}

#[test]
fn the_common_layout_is_contiguous_in_both() {
    let mut longer = 0;
    for_seeds(1000, |rng| {
        let [a, b] = [(); 2].map(|()| flat(&tidy(rng, 2, &[2, 3, 4, 6], &[1, 1, 1, 2])));
        let mut algebra = Algebra::new(Dialect::Exact);
        let common = algebra.max_common_layout(&a, &b).unwrap();
        for layout in [&a, &b] {
            let offsets = image(&common).into_iter().map(|index| at(&modes(layout), index));
            assert!(offsets.eq(0..common.size().known().unwrap()), "{a} and {b} give {common}");
        }
        assert_eq!(algebra.max_common_vector(&a, &b), Ok(common.size()));
        longer += usize::from(common.size().known() > Some(1));
    });
    assert!(longer > 100);
}

#[test]
fn divides_only_rearrange_the_elements() {
    for_seeds(400, |rng| {
        let parts = [(); 2].map(|()| flat(&tidy(rng, 2, &[4, 8], &[1, 3])));
        let (layout, tiles) = (Layout::tuple(&parts).unwrap(), [dense(rng, 2), dense(rng, 1)]);
        let (tiler, mut algebra) = (Tree::tuple(tiles.iter().map(Tiler::from)), algebra(rng));
        let logical = algebra.logical_divide(&layout, &tiler).unwrap();
        assert_eq!(sorted(image(&logical)), sorted(image(&layout)));
        let zipped = algebra.zipped_divide(&layout, &tiler).unwrap();
        assert_eq!(zipped.get(&[0]), algebra.composition(&layout, &tiler));
        assert_eq!(sorted(image(&zipped)), sorted(image(&layout)));
        let (tiled, flat) = (algebra.tiled_divide(&layout, &tiler), algebra.flat_divide(&layout, &tiler));
        for (same, rank) in [(tiled.unwrap(), 3), (flat.unwrap(), 4)] {
            assert_eq!((image(&same), same.rank()), (image(&zipped), rank));
        }
        assert!(is_clean(&algebra));
    });
}

#[test]
fn a_divide_that_loses_or_misplaces_an_element_is_reported() {
    let mut faulty = 0;
    for_seeds(1500, |rng| {
        let (layout, tile) = (flat(&tidy(rng, 2, &[2, 3, 4, 6], &[1, 2])), flat(&awkward(rng, 2, 1..=6)));
        let mut algebra = Algebra::new(Dialect::Cpp);
        let Ok(divided) = algebra.logical_divide(&layout, &tile) else { return };
        let is_whole = image(&layout).iter().all(|offset| image(&divided).contains(offset));
        let is_reported = algebra
            .reports()
            .iter()
            .filter_map(|report| report.refutation())
            .any(|wrong| wrong.scope <= Scope::Likely);
        assert!(is_whole || is_reported, "{layout} by {tile} gives {divided}");
        faulty += usize::from(!is_whole);
    });
    assert!(faulty > 30);
}

#[test]
fn tiles_and_partitions_cover_the_layout_once() {
    for_seeds(150, |rng| {
        let (layout, mut algebra) = (flat(&tidy(rng, 2, &[4, 8], &[1, 3])), algebra(rng));
        let threads = dense(rng, 2);
        let (tile, count) = (threads.shape(), threads.size().known().unwrap());
        let (mut by_tile, mut by_thread) = (Vec::new(), Vec::new());
        let gather = |into: &mut Vec<i128>, part: stridewise_core::layout::Sliced| {
            let start = part.offset.integer().unwrap().known().unwrap();
            into.extend(image(&part.layout).iter().map(|offset| start + offset));
        };
        for index in 0..layout.size().known().unwrap() / count {
            gather(
                &mut by_tile,
                algebra.local_tile(&layout, &tile, &Tree::Leaf(Some(index.into()))).unwrap(),
            );
        }
        for thread in 0..count {
            gather(&mut by_thread, algebra.local_partition(&layout, &threads, &thread.into()).unwrap());
        }
        assert_eq!([sorted(by_tile), sorted(by_thread)], [(); 2].map(|()| sorted(image(&layout))));
    });
}

#[test]
fn products_repeat_the_block_without_overlap() {
    let mut checked = 0;
    for_seeds(1500, |rng| {
        let block = flat(&(0..2).map(|_| (rng.i128(1..=4), rng.i128(1..=12))).collect::<Vec<_>>());
        let (tiler, mut algebra) = (dense(rng, 2), algebra(rng));
        let Ok(logical) = algebra.logical_product(&block, &tiler) else { return };
        assert_eq!(logical.get(&[0]), Ok(block.clone()));
        assert_eq!(logical.size(), block.size() * tiler.size());
        if algebra.dialect() == Dialect::Exact {
            assert!(brute::is_injective(&image(&logical)), "{block} by {tiler} gives {logical}");
        }
        if !is_clean(&algebra) {
            return;
        }
        assert!(brute::is_injective(&image(&logical)), "{block} by {tiler} gives {logical}");
        let (blocked, raked) =
            (algebra.blocked_product(&block, &tiler), algebra.raked_product(&block, &tiler));
        let regrouped = [Algebra::zipped_product, Algebra::tiled_product, Algebra::flat_product];
        let regrouped = regrouped.map(|product| product(&mut algebra, &block, &tiler));
        for same in regrouped.into_iter().chain([blocked.clone(), raked]) {
            assert_eq!(sorted(image(&same.unwrap())), sorted(image(&logical)));
        }
        let target = blocked.unwrap().shape().product_each();
        let tiled = algebra.tile_to_shape(&block, &target, None);
        if is_clean(&algebra) {
            assert_eq!(tiled.as_ref().unwrap().shape().product_each(), target);
            assert!(brute::is_injective(&image(&tiled.unwrap())));
        }
        checked += 1;
    });
    assert!(checked > 300);
}

#[test]
fn a_recast_covers_the_same_bits_or_is_refuted() {
    let (mut proved, mut refuted) = (0, 0);
    for_seeds(1500, |rng| {
        let layout = flat(&tidy(rng, 3, &[1, 2, 3, 4, 8], &[1, 1, 1, 2]));
        let ([old, new], mut algebra) =
            ([(); 2].map(|()| [1, 2, 4, 3][rng.usize(..4)]), Algebra::new(Dialect::Dsl));
        let bits = |layout: &Layout, width: u32| {
            let width = i128::from(width);
            sorted(image(layout).iter().flat_map(|offset| offset * width..(offset + 1) * width).collect())
        };
        let recast = algebra.recast(&layout, old, new).unwrap();
        let is_same = bits(&recast, new) == bits(&layout, old);
        // Thirds can happen to cover the same bits in another order.
        let is_coincidence = is_same && (old == 3 || new == 3);
        assert!(
            is_clean(&algebra) == is_same || is_coincidence,
            "{layout} from {old} to {new} gives {recast}"
        );
        *(if is_same { &mut proved } else { &mut refuted }) += 1;
    });
    assert!(proved > 300 && refuted > 300);
}

#[test]
fn a_narrowing_without_a_unit_stride_is_accepted_by_the_dsl_and_so_not_certainly_harmful() {
    let mut algebra = Algebra::new(Dialect::Dsl);
    assert_eq!(algebra.recast(&flat(&[(1, 0)]), 32, 16), Ok(flat(&[(1, 0)])));
    assert_eq!(algebra.reports()[0].refutation().map(|wrong| wrong.scope), Some(Scope::Likely));
}
