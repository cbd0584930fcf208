//! Front ends: each lowers one language to the IR.

pub(crate) mod python;
pub(crate) mod worksheet;
