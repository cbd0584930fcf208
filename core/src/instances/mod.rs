//! Running a file as a program: its top level, and then each job that this leaves, alone and in parallel.
//!
//! ```text
//! test_softmax.py                    the top level defines the test
//! └ test_softmax                     nothing calls it
//!   ├ test_softmax(N=256)            a case
//!   │ └ Softmax.__call__             an entry into compiled code
//!   │   └ Softmax.kernel             a launch: this job is a kernel instance
//!   └ test_softmax(N=4096) ...
//! ```
//!
//! Each job is judged as soon as it has run. What is kept of it is plain data, which later analyses reuse.

mod assumptions;
mod choice;
mod devices;
mod flow;
mod judge;
mod kernels;
mod progress;
mod result;
mod run;
mod scheduler;

pub(crate) use assumptions::{Assumptions, Lists};
pub(crate) use flow::Gap;
pub(crate) use judge::Judged;
pub(crate) use kernels::Kernel;
pub(crate) use result::{JobResult, Step};
pub(crate) use run::{Request, Run, Runs, Settings, tests_in};
