//! Compiles, runs and times stridewise's kernels in a worker process.
