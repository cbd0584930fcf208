//! The command line and the language server, driven through the real binary.

mod capabilities;
mod check;
mod client;
mod commands;
mod eval;
mod features;
mod files;
mod fix;
#[cfg(unix)]
pub mod manual;
mod pages;
mod project;
mod protocol;
mod settings;
mod worksheets;
