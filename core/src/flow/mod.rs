//! Following the data through a kernel.
//!
//! Many faults are right at every single access and wrong as a whole. To find them, the accesses of one block
//! are played in order. Each cell of memory holds no number but where its value came from, who wrote it and who
//! has read it since:
//!
//! ```text
//! tile[y][x] = in[i];     cell 1 holds in[1], from thread 1
//! out[j] = tile[x][y];    thread 32 reads cell 1, and has passed no barrier since: a race
//! ```
//!
//! Where a step is not understood, what flows from it is unknown, and nothing is reported.

mod addresses;
mod agreement;
mod fault;
mod grid;
mod handover;
mod journey;
mod late;
mod memory;
mod moves;
mod multiply;
mod order;
mod sample;
mod script;
mod shared;
mod stages;
mod table;
mod views;

pub(crate) use fault::{Breach, Fault, Lack, Spot, Touch};
pub(crate) use grid::{Grid, GridAccess, GridFault, Overlap};
pub(crate) use journey::{Hop, Movers, Recording};
pub(crate) use sample::Sample;
pub(crate) use script::{
    Action, Event, Move, Multiply, Operand, Predicate, Script, Source, Stage, Synchronisation, Timing, Turn,
};
pub(crate) use table::Table;
