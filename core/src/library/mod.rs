//! What each known function means. The shared models come last in each chain, so that a toolchain's
//! own module holds only what differs.

mod cooperative_groups;
mod cpp;
mod cuda;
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
mod torch;
mod torch_cpp;
pub(crate) mod worksheet;

pub(crate) use cute_dsl::implied_architecture;

use crate::eval::{Library, Toolchain};
use crate::layout::Dialect;
use crate::source::Language;

#[rustfmt::skip]
static WORKSHEET: &[&dyn Library] = &[
    &worksheet::Worksheet,
    &cute_atoms::CuteAtoms,
    &cute::Cute,
    &worksheet::Misspelt,
];

#[rustfmt::skip]
static PYTHON: &[&dyn Library] = &[
    &cutile::CuTile,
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
    Toolchain { language, dialect, libraries, stating: WORKSHEET, gives_layout: names::gives_layout }
}
