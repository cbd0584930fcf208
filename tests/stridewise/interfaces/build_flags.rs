//! `-D`, `defines` and `compile_commands.json`.

use serde_json::json;

use super::project::{Project, assert_has};

/// Out of bounds unless `CELLS` is 32 or more, if the header is found and the target is `sm_80`.
const KERNEL: &str = "\
#include \"sizes.h\"
__global__ void fill() {
  __shared__ float cells[CELLS];
#if __CUDA_ARCH__ == 800
  cells[threadIdx.x] = 0;
#endif
}
void run() { fill<<<1, kThreads>>>(); }
";

fn project() -> Project {
    Project::new(&[
        ("src/kernel.cu", KERNEL),
        ("src/kernel.cuh", KERNEL),
        ("far away/sizes.h", "const int kThreads = 32;"),
    ])
}

fn faults(project: &Project, arguments: &[&str]) -> usize {
    project.run(&[&["check", "--format", "json"], arguments].concat()).objects().len()
}

#[test]
fn macros_come_from_the_flags_and_the_settings() {
    let project = project();
    project.write("stridewise.toml", "architecture = 'sm_80'\nsearch-paths = ['far away']");
    assert_eq!(faults(&project, &["src/kernel.cu"]), 0);
    assert_eq!(faults(&project, &["-DCELLS=16", "src/kernel.cu"]), 1);
    project
        .write("stridewise.toml", "architecture = 'sm_80'\nsearch-paths = ['far away']\ndefines = ['CELLS']");
    assert_eq!(faults(&project, &["src/kernel.cu"]), 1);
    assert_eq!(faults(&project, &["-D", "CELLS=32", "src/kernel.cu"]), 0);
}

#[test]
fn a_compilation_database_gives_the_folders_the_macros_and_the_target() {
    let project = project();
    project.write("build/includes.rsp", "-I'../far away'");
    let in_one_line = |flags: &str| json!({ "directory": ".", "file": "../src/kernel.cu", "command": format!("nvcc {flags}") });
    let listed = ["nvcc", "-I", "../far away", "-D", "CELLS=8", "-arch=sm_80"];
    for (entry, wanted) in [
        (json!({ "directory": project.path("build"), "file": "../src/kernel.cu", "arguments": listed }), 1),
        (in_one_line("--options-file includes.rsp -DCELLS=8 -gencode arch=compute_80,code=sm_80"), 1),
        (in_one_line("--options-file includes.rsp -DCELLS=8 -UCELLS -arch sm_80"), 0),
        (in_one_line("--options-file includes.rsp -DCELLS=8 -arch=sm_90"), 0),
    ] {
        let other = json!({ "directory": ".", "file": "../other/big.cu", "command": "nvcc -DCELLS=64" });
        project.write("build/compile_commands.json", json!([other, entry]).to_string());
        for file in ["src/kernel.cu", "src/kernel.cuh"] {
            assert_eq!(faults(&project, &[file]), wanted, "{file} with {entry}");
        }
        assert_eq!(faults(&project, &["-DCELLS=32", "src/kernel.cu"]), 0);
    }
}

#[test]
fn a_broken_database_is_pointed_out() {
    let project = project();
    project.write("compile_commands.json", "[\n{\"file\": 1}]");
    let ran = project.run(&["check", "src/kernel.cu"]);
    assert_eq!(ran.status, 2);
    assert_has(&ran.err, "compile_commands.json:2:");
}
