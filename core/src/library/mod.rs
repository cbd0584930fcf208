//! What each known function means. The shared models come last in each chain, so that a toolchain's
//! own module holds only what differs.

mod cooperative_groups;
mod cpp;
mod cub;
mod cuda;
mod cuda_opt_in;
mod cuda_tensor_map;
pub(crate) mod cute;
mod cute_atoms;
mod cute_cpp;
mod cute_dsl;
mod cutile;
mod cutlass_cpp;
mod fortran;
mod names;
mod python;
mod slicing;
mod synchronisation;
mod tile;
mod torch;
mod torch_cpp;
mod triton;
pub(crate) mod worksheet;

use crate::eval::{Library, Toolchain};
use crate::layout::Dialect;
use crate::project::ModuleKind;
use crate::source::Language;

/// A table that lists each function under each of its names.
macro_rules! natives {
    ($($run:expr => $($name:literal)+,)*) => { &[$($(crate::eval::Native::new($name, $run)),+),*] };
}
use natives;

#[rustfmt::skip]
static WORKSHEET: &[&dyn Library] = &[
    &worksheet::Worksheet,
    &triton::GluonLayouts,
    &cute_atoms::CuteAtoms,
    &cute::Cute,
    &worksheet::Misspelt,
];

#[rustfmt::skip]
static PYTHON: &[&dyn Library] = &[
    &triton::Triton,
    &cutile::CuTile,
    &torch::TorchHost,
    &torch::Torch,
    &cute_dsl::CuteDsl,
    &python::Python,
    &cute_atoms::CuteAtoms,
    &cute::Cute,
];

#[rustfmt::skip]
static CPP: &[&dyn Library] = &[
    &cuda::Cuda,
    &cooperative_groups::CooperativeGroups,
    &cub::Cub,
    &torch_cpp::TorchCpp,
    &cutlass_cpp::CutlassCpp,
    &cpp::Cpp,
    &cute_cpp::CuteCpp,
    &cute_atoms::CuteAtoms,
    &cute::Cute,
];

#[rustfmt::skip]
static FORTRAN: &[&dyn Library] = &[
    &fortran::Fortran,
];

/// Only a worksheet has a choice of dialect.
pub(crate) fn toolchain(language: Language, worksheet_dialect: Dialect) -> Toolchain {
    let (libraries, dialect) = match language {
        Language::Worksheet => (WORKSHEET, worksheet_dialect),
        Language::Python => (PYTHON, Dialect::Dsl),
        Language::Cpp => (CPP, Dialect::Cpp),
        Language::Fortran => (FORTRAN, Dialect::Exact),
    };
    Toolchain {
        language,
        dialect,
        libraries,
        gives_layout: names::gives_layout,
        accesses_memory: names::accesses_memory,
        synchronises: synchronisation::of_call,
        implied_target: if language == Language::Python { cute_dsl::implied_target } else { |_| None },
        is_public: if language == Language::Python { |name| !is_private_name(name) } else { |_| false },
        has_packages: language == Language::Python,
        ignores_case: language == Language::Fortran,
        reports_mistakes: language == Language::Worksheet,
    }
}

/// The packages that hold a library in which kernels are written.
pub(crate) const KERNEL_PACKAGES: [&str; 3] = ["cutlass", "cuda", "triton"];

/// Whose the Python module at this dotted path is.
pub(crate) fn module_kind(path: &str) -> ModuleKind {
    if matches!(python::root_of(path), "cutlass" | "triton") || cutile::CuTile.owns_module(path) {
        ModuleKind::Kernels
    } else if PYTHON.iter().any(|library| library.owns_module(path)) {
        ModuleKind::Modelled
    } else {
        ModuleKind::User
    }
}

/// Whether the decorator at this dotted path makes a kernel, with the name of its language if that is not read.
pub(crate) fn kernel_decorator(path: &str) -> Option<Result<(), &'static str>> {
    match (python::root_of(path), path.rsplit('.').next()?) {
        (_, "kernel") if module_kind(path) == ModuleKind::Kernels => Some(Ok(())),
        ("triton", "jit") => Some(Ok(())),
        ("numba", "jit") if path.contains(".cuda.") => Some(Err("Numba")),
        ("tilelang", "prim_func") => Some(Err("TileLang")),
        ("helion", "kernel") => Some(Err("Helion")),
        ("warp", "kernel") => Some(Err("Warp")),
        _ => None,
    }
}

/// Whether the functions that kernels call have this decorator as well.
pub(crate) fn marks_helpers_too(decorator: &str) -> bool {
    python::root_of(decorator) == "triton"
}

/// Whether pytest looks for tests in the file at `path`.
pub(crate) fn holds_tests(path: &std::path::Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.starts_with("test_") && name.ends_with(".py") || name.ends_with("_test.py")
}

/// Whether pytest takes a function of this name for a test.
pub(crate) fn is_test_name(function: &str) -> bool {
    function.starts_with("test")
}

/// Whether a function of this name is by convention not for a library's users.
pub(crate) fn is_private_name(function: &str) -> bool {
    function.starts_with('_') && !function.ends_with("__")
}
