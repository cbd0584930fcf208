//! Tests of the whole product: the binary as users run it, and the engine through its facade.

mod accesses;
mod architecture;
mod checks;
mod control_flow;
mod cpp;
mod cpp_constants;
mod cutile;
mod dsl_refusals;
mod dsl_widths;
mod fenced;
#[cfg(feature = "gpu")]
mod fixes;
mod gfortran;
mod gluon;
mod gpu;
mod host_arrays;
mod interfaces;
mod journeys;
mod limits;
mod partitions;
mod python;
mod python_hosts;
mod races;
mod reuse;
mod rules;
mod run;
mod support;
mod trials;
mod triton;
mod unrelated;
mod views;
#[cfg(unix)]
mod worker;
mod worksheets;
