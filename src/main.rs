//! The `stridewise` binary.

fn main() -> std::process::ExitCode {
    stridewise_cli::main()
}
