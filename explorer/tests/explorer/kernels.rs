//! A file of kernels: its overview, its list and the workbench.

use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;
use stridewise_explorer::Launch;

use crate::support::{Window, examples};

fn open(name: &str, adjust: impl FnOnce(&mut Launch)) -> Window {
    Window::open_as(name, &std::fs::read_to_string(examples().join(name)).unwrap(), adjust)
}

fn gemm() -> Window {
    open("tiled_gemm.cu", |_| ())
}

fn set(window: &mut Window, slider: &str, value: f64) {
    window.harness.get_by_role_and_label(Role::Slider, slider).set_value_accesskit(value);
    window.settle();
}

#[test]
fn a_kernel_opens_on_the_routes_of_its_data_with_their_costs() {
    let window = gemm();
    for part in ["Overview picture", "mA → sA", "sA → rA", "rA → MMA", "MMA → rC", "rC → mC", "sB 8 KiB"]
    {
        window.expect(part);
    }
    for cost in ["128 bits, 16 sectors", "8-way conflict", "no conflict", "32 bits, 8 sectors for 4"] {
        assert!(window.painted(cost).is_some(), "{cost}");
    }
    window.expect("A grid of 2 x 2 blocks, each of 128 threads.");
}

#[test]
fn a_click_opens_a_finding_a_copy_or_a_tensor_and_a_key_leads_back() {
    let mut window = gemm();
    for (part, opened) in [
        ("bank-conflict", "warning[bank-conflict]"),
        ("rC → mC", "A warp's 4-byte store touches 8 sectors, and its data would fit 4."),
        ("sB → rB", "This ldmatrix.x4 is free of conflicts"),
        ("sB in shared memory", "sB(0,0) is loaded by thread 0, lands in bank 0"),
    ] {
        window.click(part);
        window.expect(opened);
        window.press(Modifiers::NONE, Key::F4);
        window.expect("Overview picture");
    }
}

#[test]
fn the_picker_changes_the_instance_that_all_values_come_from() {
    let mut window = gemm();
    window.click("2 instances");
    window.click("Depth=32 f16, from run");
    window.expect("sA 4 KiB");
    assert!(window.painted("4-way conflict").is_some());
    window.enter("Search", "sA");
    assert_eq!(window.words().iter().filter(|words| *words == "sA, line 17").count(), 1);
}

#[test]
fn the_list_is_searched_by_name() {
    let mut window = gemm();
    window.press(Modifiers::COMMAND, Key::F);
    window.harness.event(egui::Event::Text("gc".into()));
    window.settle();
    window.expect("gC, line 12");
    assert!(!window.shows("gA, line 10"));
    window.press(Modifiers::NONE, Key::Enter);
    window.expect("Tensor gC = ");
}

#[test]
fn a_triton_kernel_has_its_loads_and_stores() {
    let window = open("triton_ragged_tiles.py", |_| ());
    window.expect("Overview picture");
    assert!(window.painted("load").is_some() && window.painted("store").is_some());
    window.expect("out-of-bounds");
}

#[test]
fn a_name_that_the_file_lacks_is_reported() {
    let window = open("tiled_gemm.cu", |launch| launch.target.name = Some("tiles".into()));
    window.expect("no layout or tensor is named tiles; did you mean tile?");
    window.expect("Overview picture");
}

#[test]
fn a_line_opens_on_its_own_layout_and_not_on_a_step_towards_it() {
    let window = Window::open("tile_to_shape(Sw<3,3,3> o 0 o (8,(8,8)):(8,(1,64)), (128,64,3))");
    window.expect("Swizzle picture");
    window.expect("size\n24576");
}

#[test]
fn an_element_of_shared_memory_has_its_bank_as_a_number() {
    let mut window = Window::open("tile = tensor(f16, (8,64):(64,1), smem)");
    window.enter("Go to", "(5,17)");
    window.expect("bank 8, byte 674 of shared memory");
}

#[test]
fn an_mma_is_asked_for_an_element_of_any_operand() {
    let mut window = gemm();
    window.click("MMA in MMA");
    window.enter("Go to", "A(5,17)");
    window.expect("A(5,17) is (5,1) of tile (0,1)");
    window.expect("A(5,1): thread 20 value 1, thread 84 value 1");
}

#[test]
fn the_workbench_tries_swizzles_on_all_accesses_and_applies_the_best() {
    let mut window = gemm();
    window.click("sA → rA");
    window.click("Workbench");
    window.expect("With no swizzle, 1 of its 2 accesses conflict; as written, 1. The best is Sw<3,3,3>.");
    set(&mut window, "B", 2.0);
    assert!(window.painted("2-way, 8 wavefronts for 4").is_some());
    set(&mut window, "M", 2.0);
    window.expect("the kernel breaks: that splits its 16-byte vectors");
    window.click("Apply");
    window.expect("The source is not changed");

    window.click("Best");
    window.expect("With Sw<3,3,3>, 0 of its 2 accesses conflict");
    window.click("Apply");
    assert!(window.source().contains("(stored_a), cute::composition(cute::Swizzle<3, 3, 3>{}, tile));"));
    window.expect("0 of its 2 accesses conflict; as written, 0.");
    assert!(!window.shows("bank-conflict"));
}

#[test]
fn the_workbench_pads_a_plain_array() {
    let text = "__global__ void turn(float* data) {
  __shared__ float tile[32][32];
  tile[threadIdx.y][threadIdx.x] = data[32 * threadIdx.y + threadIdx.x];
  __syncthreads();
  data[32 * threadIdx.y + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
void run(float* data) { turn<<<1, dim3(32, 32)>>>(data); }
";
    let mut window = Window::open_as("turn.cu", text, |_| ());
    window.click("bank-conflict");
    window.click("Workbench");
    set(&mut window, "pitch", 34.0);
    assert!(window.painted("2-way, 2 wavefronts for 1").is_some());
    window.click("Best");
    window.click("Apply");
    assert!(window.source().contains("tile[32][32 + 1]"), "{}", window.source());
}

#[test]
fn an_element_is_followed_to_its_thread_its_bank_and_its_lane() {
    let mut window = gemm();
    window.click("mB in global memory");
    window.expect("Journey picture");
    window.enter("Go to", "(5,17)");
    // Thread 5 * 8 + 17 / 8. Offset 5 * 64 + 17 is 377 under the swizzle, and 377 / 2 % 32 is 28.
    window.expect(
        "mB(5,17) is loaded by thread 42, lands in bank 28 and is multiplied in lane 20 of warps 0 and 1.",
    );
    set(&mut window, "pass", 2.0);
    window.expect("mB(5,145) is loaded by thread 42");

    // The cell beside it, by keyboard.
    for key in [Key::F7, Key::ArrowDown, Key::Enter] {
        window.press(Modifiers::NONE, key);
    }
    window.expect("mB(6,145) is loaded by thread 50");
    window.enter("Go to", "(5,1000)");
    window.expect("and so no element there");
}

#[test]
fn a_click_on_a_cell_follows_that_element() {
    let mut window = gemm();
    window.click("mA in global memory");
    // No bank, register or lane has that number.
    let cell = window.painted("40").unwrap();
    window.harness.hover_at(cell);
    window.harness.drag_at(cell);
    window.harness.drop_at(cell);
    window.settle();
    window.expect("mA(5,0) is loaded by thread 40");
}

#[test]
fn a_thread_shows_all_that_it_touches() {
    let mut window = gemm();
    window.click("sA in shared memory");
    window.click("follow");
    window.click("a thread");
    set(&mut window, "thread", 37.0);
    window.expect("Thread 37, lane 5 of warp 1, touches");
    assert!(window.painted("global store").is_some());
}

#[test]
fn an_element_that_is_selected_in_a_map_is_the_one_that_is_followed() {
    let mut window = open("tiled_gemm.cu", |launch| launch.target.name = Some("sA".into()));
    window.enter("Go to", "(5,17)");
    window.click("Journey");
    window.expect("sA(5,17) is loaded by thread 42, lands in bank 8");
}

#[test]
fn an_overview_asks_for_the_inputs_that_it_lacks() {
    let text = "import cutlass
import cutlass.cute as cute

@cute.kernel
def stage(rows: cutlass.Constexpr):
    thread, _, _ = cute.arch.thread_idx()
    tile = cutlass.utils.SmemAllocator().allocate_tensor(cutlass.Float32, make_tile(rows))
    tile[0, thread] = 1.0

def make_tile(rows):
    return cute.make_layout((rows, 32)) if rows > 8 else cute.make_layout((8, 32))

@cute.jit
def run(rows: cutlass.Constexpr):
    stage(rows).launch(grid=(1, 1, 1), block=(32, 1, 1))
";
    let mut window = Window::open_as("stage.py", text, |_| ());
    window.expect("Nothing gives a value to rows.");
    window.enter("Assume", "rows = 16");
    assert!(window.painted("16-way conflict").is_some());
}

#[test]
fn a_tma_copy_opens_on_its_tile_in_shared_memory() {
    let case = examples().join("../tests/cases/kernels/tma_stage_not_on_128_byte_boundary.py");
    let mut window = Window::open_as("stages.py", &std::fs::read_to_string(case).unwrap(), |_| ());
    let copy =
        window.words().into_iter().find(|words| words.contains(" → ") && !words.contains(", line")).unwrap();
    window.click(&copy);
    window.expect("Map");
}
