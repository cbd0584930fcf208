//! The `stridewise` binary.

/// Parsing and evaluation make millions of small values, on which the C library's allocator spends a sixth of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    stridewise_cli::main()
}
