//! Each view, reached and read by its labels.

use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;
use stridewise_explorer::Launch;

use crate::support::{Window, examples};

fn example(name: &str) -> Window {
    Window::open(&std::fs::read_to_string(examples().join(name)).unwrap())
}

#[test]
fn the_map_reads_out_sums_and_aliases() {
    let mut window = Window::open("windows = (3,4):(200,100)");
    window.expect("Map picture");
    window.expect("injective\nno");
    window.point_at("700");
    window.expect("index 11, coordinate (2,3) → 2·200 + 3·100 = 700");
    window.enter("Go to", "@200");
    window.expect("offset 200 is shared with");
    window.enter("Go to", "(3,0)");
    window.expect("(3,0) is not a coordinate of the shape (3,4)");
}

#[test]
fn the_keyboard_reaches_any_cell_of_a_huge_layout() {
    let mut window = Window::open("(1048576,1048576):(1,1048576)");
    window.enter("Go to", "(1000000,1000000)");
    window.press(Modifiers::NONE, Key::ArrowRight);
    window.expect("coordinate (1000000,1000001)");
    assert!(window.painted("1048578048576").is_some());
    window.press(Modifiers::NONE, Key::F);
    assert!(window.painted("1048578048576").is_none());
}

#[test]
fn a_run_time_extent_has_a_slider() {
    let mut window = Window::open("dyn n: i32 in 1..100\nmake_layout((n, 5))");
    window.harness.get_by_role_and_label(Role::Slider, "n").set_value_accesskit(11.0);
    window.settle();
    window.expect("size\n55");
}

#[test]
fn a_wrong_composition_opens_on_its_first_wrong_cell() {
    let mut window = Window::open("composition((4,4):(3,5), 20:3)");
    window.expect("Composition picture");
    window.expect("i = 2 → B(i) = 6 → A(2,1) = 2·3 + 1·5 = 11");
    window.point_at("≠24");
    window.expect("i = 5 → B(i) = 15");
    window.click("First fault");
    window.expect("= 5, not 11");
    window.click("Explanation");
    window.expect("1.  ");
}

#[test]
fn a_layout_with_no_complement_opens_on_the_offset_that_it_reaches_twice() {
    let window = Window::open("complement((4,2):(1,2), 16)");
    window.expect("Operand picture");
    window.expect("offset 2 is shared with (0,1)");
}

#[test]
fn the_selection_carries_over_from_tiles_to_the_map() {
    let mut window = example("tour/tiles.layout");
    window.expect("Tiles picture");
    window.enter("Go to", "(5,3)");
    window.expect("element 5 of tile 3");
    window.click("Map");
    window.expect("Map picture");
    window.expect("index 53, coordinate ((1,1),(1,1))");
    window.click("one_tile, line 9");
    window.click("Slice");
    window.expect("16 elements from offset 56 of a parent of 96.");
}

#[test]
fn a_slice_shows_what_leaves_its_parent() {
    let mut window = Window::open("slice(tensor(f32, (6,10):(10,1)), 1, 7, 12)");
    window.expect("Slice picture");
    window.expect("coordinate (0,3)");
    window.expect("outside the parent");
    window.enter("Go to", "(2,1)");
    window.expect("parent: index 50, coordinate (2,8)");
}

#[test]
fn a_large_parent_scrolls_to_wherever_its_tile_goes() {
    let mut window =
        Window::open("dyn k: i32 in 0..250\nlocal_tile(tensor(f32, (1000,1000):(1000,1)), (4,4), (k,100))");
    window.click("Slice");
    window.harness.get_by_role_and_label(Role::Slider, "k").set_value_accesskit(200.0);
    window.settle();
    window.expect("parent: index 400800, coordinate (800,400)");
    // This neighbour is not in the tile, so only the parent can show it.
    assert!(window.painted("799400").is_some());
}

#[test]
fn an_allocation_shows_its_overrun_until_the_fix_is_applied() {
    let mut window = Window::open("buffer = alloc(40)\nt = tensor(f32, (4,4):(1,4), on=buffer)\n");
    window.expect("starts at byte 40, outside the buffer of 40 bytes");
    assert!(window.painted("24 past the end").is_some());
    window.click("Allocate 64 bytes");
    window.click("Allocation");
    window.expect("The layout spans 64 bytes and the buffer has 64. It fits.");
}

#[test]
fn the_overflow_plot_finds_the_first_wrap() {
    let mut window = Window::open(
        "dyn row: i32 in 0..536870913\ndomain_offset((row, 0), tensor(bf16, (536870913,4):(4,1)))",
    );
    window.expect("Overflow picture");
    window.expect("true 2147483648, computed -2147483648");
    assert!(window.painted("first wraps at row = 536870912").is_some());
    window.enter("Go to", "536870911");
    window.expect("true 2147483644, computed 2147483644: right");
}

#[test]
fn a_swizzle_is_shown_bit_by_bit_and_compared_with_the_plain_tile() {
    let mut window = Window::open("plain = (8,8):(8,1)\nswizzled = Sw<3,0,3> o 0 o (8,8):(8,1)");
    window.expect("Swizzle picture");
    window.enter("Go to", "(6,0)");
    window.expect("110000 XOR 000110 = 110110");
    window.click("Compare");
    window.expect("They first differ at index 1: 9 against 8.");
    window.click("First difference");
    window.expect("plain: index 1, coordinate (1,0) → 1·8 + 0·1 = 8");
}

#[test]
fn a_thread_can_be_isolated_in_a_thread_value_map() {
    let mut window = Window::open("((4,8),(2,2)):((32,1),(16,8))");
    window.click("Threads");
    window.enter("Go to", "(5,1)");
    window.expect("thread 5 value 1");
    window.click("show");
    window.click("one thread");
    assert!(window.painted("other threads").is_some());
}

/// The fragments of `mma.m16n8k8` as the PTX manual tabulates them: row `lane / 4`, column `lane % 4 * 2`.
#[test]
fn an_mma_shows_who_holds_each_element() {
    let mut window = example("tour/mma.layout");
    window.expect("MMA picture");
    window.enter("Go to", "(9,5)");
    window.expect("C(9,5): thread 6 value 3");
}

#[test]
fn a_copy_shows_who_reads_and_who_writes() {
    let mut window = example("tour/copy.layout");
    window.expect("Copy picture");
    window.enter("Go to", "(9,5)");
    window.expect("read    (9,5): thread 9 value 5");
    window.expect("written (9,5): thread 6 value 3");
}

#[test]
fn banks_show_the_lanes_that_collide_and_the_fix() {
    let window = Window::open("lane = thread_index(32)\ntensor(f32, (32,4):(4,1), smem)[lane, 0]");
    window.expect("Banks picture");
    window.expect("phase 0, bank 0: 4 different words");
    window.expect("lanes 0, 8, 16, 24");
    window.expect("wavefronts once fixed\n1");
}

#[test]
fn the_gallery_opens_each_founding_fault_on_its_own_view() {
    let mut window = Window::launch(Launch::default());
    for (title, view) in [
        ("A composition that is not A∘B", "Composition picture"),
        ("An offset that wraps at 2^31", "Overflow picture"),
        ("A slice past the end", "Slice picture"),
        ("A buffer that is too small", "Allocation picture"),
    ] {
        window.click(title);
        window.expect(view);
        window.click("Gallery");
    }
}

#[test]
fn an_idle_window_asks_for_no_frame() {
    let mut window = Window::open("(4,8):(8,1)");
    window.click("Source text");
    // The first look at the disk is still to be reported.
    std::thread::sleep(std::time::Duration::from_millis(300));
    window.settle();
    window.harness.run();
    std::thread::sleep(std::time::Duration::from_millis(600));
    assert!(!window.harness.ctx.has_requested_repaint(), "{:?}", window.harness.ctx.repaint_causes());
}
