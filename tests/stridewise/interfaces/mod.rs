//! The command line and the language server, driven through the real binary.

mod baseline;
mod build_flags;
mod capabilities;
mod check;
mod choosing;
mod client;
mod commands;
mod eval;
mod features;
mod files;
mod fix;
mod instances;
#[cfg(unix)]
pub mod manual;
mod pages;
mod project;
mod protocol;
mod released;
mod settings;
mod worksheets;
