//! Operands at and past the engine's limits get an answer or an error, never a panic or a wrapped value.

use stridewise_core::layout::{Algebra, Error, Layout, Mode, Swizzle, Swizzled, Tree};
use stridewise_core::num::{Input, Int, IntType};

use super::brute::{DIALECTS, flat, for_seeds};

fn layout(text: &str) -> Layout {
    text.parse().unwrap()
}

#[test]
fn a_layout_cannot_double_for_ever() {
    let doubled = (0..100).try_fold(layout("2:1"), |half, _| Layout::tuple([&half, &half]));
    assert!(matches!(doubled, Err(Error::Limit(_))));
    assert!(matches!("(".repeat(100_000).parse::<Layout>(), Err(Error::Limit(_))));
}

#[test]
fn strides_do_not_wrap() {
    let huge = flat(&[(2, 1 << 100)]);
    let wide = Algebra::default().composition(&huge, flat(&[(2, 1024)])).unwrap();
    assert_eq!(wide, flat(&[(2, 1 << 110)]));
    assert!(matches!(Algebra::default().composition(&huge, &huge), Err(Error::Limit(_))));
}

#[test]
fn malformed_text_is_refused_with_its_column() {
    assert_eq!("(4,8:(1,4)".parse::<Layout>().unwrap_err().to_string(), "expected `)` at column 5");
    assert_eq!(
        "(4,8):(1,4,2)".parse::<Layout>().unwrap_err().to_string(),
        "the stride has 3 modes but the shape has 2 modes"
    );
}

#[test]
fn extreme_operands_never_panic() {
    const VALUES: [i128; 12] = [0, 1, 1, 2, 3, 8, -1, -4, 1 << 31, 1 << 62, 1 << 63, 1 << 119];
    let mut answers = 0;
    for_seeds(600, |rng| {
        let mut int = || match (VALUES[rng.usize(..VALUES.len())], rng.u8(..8)) {
            (value, 0) => Int::runtime(value, IntType::I64),
            (_, 1) => Input::named("n", IntType::I32).within(-2, 9).int(),
            (value, _) => Int::fixed(value),
        };
        let [a, b] = [3, 2]
            .map(|rank| Layout::from_modes(Tree::flat((0..rank).map(|_| Mode::new(int(), int())))).unwrap());
        let (index, swizzled) = (int(), a.with_swizzle(Swizzled::new(Swizzle::new(2, 1, 3).unwrap(), int())));
        let coord = Tree::flat([None, Some(index.clone()), None]);
        let mut algebra = Algebra::new(DIALECTS[rng.usize(..3)]);
        let results = [
            algebra.composition(&a, &b),
            algebra.flat_divide(&a, &b.shape()),
            algebra.logical_divide(&a, &b),
            algebra.raked_product(&a, &b),
            algebra.tile_to_shape(&b, &a.shape(), None),
            algebra.complement(&b, None),
            algebra.left_inverse(&a),
            algebra.right_inverse(&swizzled),
            algebra.max_common_layout(&a, &b),
            algebra.recast(&swizzled, 16, 64),
            algebra.fragment_like(&a),
            algebra.nullspace(&a),
            algebra.slice(&swizzled, &coord).map(|part| part.layout),
            algebra.local_partition(&a, &b, &index).map(|part| part.layout),
        ];
        answers += results.iter().flatten().count();
        assert!(algebra.reports().iter().all(|report| !report.steps().is_empty()));
    });
    assert!(answers > 1000);
}
