//! Tests of the whole product: the binary as users run it, and the engine through its facade.

mod architecture;
mod cases;
mod rules;
mod support;
