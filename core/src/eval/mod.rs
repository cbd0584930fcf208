//! The one abstract interpreter.
//!
//! It runs lowered code over [`Value`]s. Where a condition is open it runs both branches and joins
//! what they wrote; where a loop's length is open it runs the body once for every iteration at
//! once. It knows no library and words no finding: it asks the [`Library`] chain what known names
//! mean, and leaves [`Record`]s for the rules to judge.

mod access;
mod assign;
mod binding;
mod bounds;
mod branch;
mod cached;
mod call;
mod class;
mod device;
mod examples;
mod expr;
mod facts;
mod fingerprint;
mod function;
mod generic;
mod heap;
mod host_budget;
mod import;
mod induction;
mod inputs;
mod job;
mod join;
mod labels;
mod launch;
mod launch_request;
mod library;
mod limits;
mod loops;
mod machine;
mod member;
mod namespace;
mod obligation;
mod operands;
mod operation;
mod operator;
mod path;
mod place;
mod record;
mod recurrence;
mod retries;
mod rounds;
mod scope;
mod script;
mod settings;
mod show;
mod stall;
mod stated;
mod stmt;
mod store;
mod survey;
mod tile_access;
mod uncalled;
mod unknown;
mod value;
mod widening;

pub(crate) use binding::Bound;
pub(crate) use bounds::{RequirementKind, SliceRange, Slicing, Subscript, Subscripting, not_below_zero};
pub(crate) use branch::Truth;
pub(crate) use call::{Arguments, Call, Native, Outcome};
pub(crate) use class::{Class, Object};
pub(crate) use device::{Device, Targets};
pub(crate) use examples::Turn;
pub(crate) use fingerprint::{Fingerprint, Key};
pub(crate) use function::{Closure, Receiver};
pub(crate) use generic::{Absent, Fit, Generic, Overloads, Types};
pub(crate) use host_budget::HOST_STEPS;
pub(crate) use inputs::Inputs;
pub(crate) use job::{Entry, Job};
pub(crate) use launch::{GridWords, Launch};
pub(crate) use launch_request::{LaunchRequest, OptIn};
pub(crate) use library::{Compiler, Library, Model, Toolchain};
pub(crate) use machine::{Machine, Mode, Program};
pub(crate) use obligation::{Arithmetic, Barrier, Obligation, Product, Purpose, Transaction};
pub(crate) use operands::Shaped;
pub(crate) use operation::{Operation, Replacement, Tiling};
pub(crate) use operator::on_integers;
pub(crate) use place::Place;
pub(crate) use record::{Answered, Guard, Limit, Record, Trace};
pub(crate) use stated::{Stated, Statements};
pub(crate) use store::TableId;
pub(crate) use survey::{Named, Survey};

pub(crate) use tile_access::{AccessKind, ArrayAccess, TileAccess};
pub(crate) use unknown::Unknown;
pub(crate) use value::{Count, Value};
