//! The worker's back end in a build without CUDA.

use stridewise_core::codegen::{Job, Monitor, Outcome, RunError};

use crate::protocol::Inventory;

const MISSING: &str = "this stridewise was built without its `gpu` feature";

pub(crate) struct Backend;

impl Backend {
    pub fn new() -> Self {
        Backend
    }

    pub fn inventory(&self) -> Inventory {
        let missing = || Err(MISSING.to_owned());
        Inventory { driver: missing(), card: missing(), nvrtc: missing(), details: Vec::new() }
    }

    pub fn compile(&self, _: &[String], _: u32, _: &dyn Monitor) -> Result<Vec<Vec<u8>>, RunError> {
        Err(RunError::Unavailable(MISSING.to_owned()))
    }

    pub fn execute(&self, _: &Job, _: &dyn Monitor) -> Result<Outcome, RunError> {
        Err(RunError::Unavailable(MISSING.to_owned()))
    }
}
