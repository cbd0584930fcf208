//! The stridewise engine: CuTe's layout algebra with proofs, and an analyser for kernel sources.
