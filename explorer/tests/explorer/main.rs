//! The explorer as a user meets it: a window driven by its labels, and exported files.

mod export;
mod files;
mod kernels;
mod pictures;
mod runs;
mod state;
mod support;
mod views;
