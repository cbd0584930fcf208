//! Views against brute force.

use super::*;
use crate::layout::{Dialect, Error, Layout, Mode, Swizzle, Swizzled, Tree};
use crate::num::{Assignment, Input, Int, IntType};

fn random_layout(rng: &mut fastrand::Rng) -> Layout {
    let modes: Vec<_> = (0..rng.usize(1..4)).map(|_| Mode::new(rng.i32(1..10), rng.i32(-20..70))).collect();
    let layout = Layout::from_modes(Tree::flat(modes)).unwrap();
    if rng.bool() {
        return layout;
    }
    let bits = rng.i128(0..4);
    let shift = (bits + rng.i128(0..2)) * if rng.bool() { 1 } else { -1 };
    layout.with_swizzle(Swizzled::new(Swizzle::new(bits, rng.i128(0..4), shift).unwrap(), rng.i32(0..40)))
}

fn slice(tensor: &Tensor, axis: usize, range: std::ops::Range<i128>) -> Result<Tensor, Error> {
    tensor.section(axis, &range.start.into(), &(range.end - range.start).into(), &1.into())
}

fn addresses(tensor: &Tensor) -> Vec<i128> {
    let address = |index: i128| tensor.address(index, Dialect::Exact).unwrap().0.known().unwrap();
    (0..tensor.layout().size().known().unwrap()).map(address).collect()
}

#[test]
fn reach_is_the_least_and_the_greatest_offset() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let layout = random_layout(&mut rng);
        let offsets: Vec<_> = layout.concrete(&Assignment::default()).unwrap().offsets().collect();
        let reach = reach(&layout).unwrap();
        assert_eq!(reach.start.0.known(), offsets.iter().copied().min(), "{layout}");
        assert_eq!(reach.end.0.known(), offsets.iter().max().map(|last| last + 1), "{layout}");
    }
}

#[test]
fn a_swizzled_pointer_touches_what_its_addresses_say() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let pointer = Pointer::outside(AddressSpace::Shared, ElementType::F16)
            .swizzled(Swizzle::new(rng.i128(1..4), 4, 3).unwrap())
            .advanced(&Elements(rng.i32(600..700).into()));
        let tensor = Tensor::new(pointer, random_layout(&mut rng).plain());
        let (touched, addresses) = (tensor.bytes_touched().unwrap(), addresses(&tensor));
        assert_eq!(touched.start.0.known(), addresses.iter().copied().min());
        assert_eq!(touched.end.0.known(), addresses.iter().max().map(|last| last + 2));
    }
}

#[test]
fn a_slice_names_the_same_bytes_as_its_parent() {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..200 {
        let mut tensor =
            Tensor::allocate_at(ElementType::F32, AddressSpace::Global, random_layout(&mut rng), None);
        for _ in 0..3 {
            let extents: Vec<_> = tensor.layout().shape().leaves().map(|int| int.known().unwrap()).collect();
            let axis = rng.usize(..extents.len());
            let start = rng.i128(0..extents[axis]);
            let stop = rng.i128(start + 1..=extents[axis]);
            let below: i128 = extents[..axis].iter().product();
            let is_taken = |index: &i128| (start..stop).contains(&(index / below % extents[axis]));
            let taken = (0..).zip(addresses(&tensor)).filter(|(index, _)| is_taken(index));
            let expected: Vec<_> = taken.map(|(_, address)| address).collect();
            tensor = slice(&tensor, axis, start..stop).unwrap();
            assert_eq!(addresses(&tensor), expected);
        }
    }
}

#[test]
fn a_nested_mode_is_sliced_only_in_whole_runs() {
    let tensor = Tensor::allocate_at(
        ElementType::F32,
        AddressSpace::Global,
        "((4,8),2):((2,16),1)".parse().unwrap(),
        None,
    );
    let part = slice(&tensor, 0, 8..20).unwrap();
    assert_eq!(part.layout().to_string(), "((4,3),2):((2,16),1)");
    assert_eq!(part.pointer().unwrap().offset().0.known(), Some(32));
    assert!(slice(&tensor, 0, 2..6).is_err());
}

#[test]
fn constant_extents_count_towards_a_symbolic_size() {
    let [n, m] = ["n", "m"].map(|name| Input::named(name, IntType::I32).int());
    let layout = Layout::compact(&Tree::flat([n, Int::fixed(4), m])).unwrap();
    let tensor = Tensor::allocate_at(ElementType::F32, AddressSpace::Global, layout, None);
    assert_eq!(tensor.pointer().unwrap().allocation.size.as_ref().unwrap().to_string(), "16*n*m bytes");
}

#[test]
fn a_recast_pointer_keeps_its_address() {
    let pointer = Pointer::outside(AddressSpace::Global, ElementType::F4E2M1).aligned(16);
    let pointer =
        pointer.advanced(&Elements(8.into())).recast(ElementType::F16).advanced(&Elements(2.into()));
    assert_eq!(pointer.byte_offset().unwrap().0.known(), Some(8));
    assert_eq!(pointer.alignment(), 8);
    assert_eq!(Elements(3.into()).size(ElementType::F4E2M1).0.known(), Some(2));
}
