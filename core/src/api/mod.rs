//! The facade: texts and options go in, and plain data comes out.

mod access_facts;
mod analysis;
mod boards;
mod configurations;
mod costs;
mod data;
mod diagnostic;
mod engine;
mod evidence;
mod facts;
mod flow;
mod flow_evidence;
mod journey;
mod kernel;
mod options;
mod overview;
mod picture;
mod places;
mod provenance;
mod report;
mod run;
mod run_banks;
mod run_copy;
mod run_trial;
mod subject;
mod suppression;
mod tile_facts;
mod tile_picture;
mod traffic;
mod workbench;
mod worksheet;

pub use analysis::{Analysis, Answer, Binding, Coverage, Fact, Location, Undetermined};
pub use diagnostic::{Diagnostic, Edit, Fix, Related, RuleInfo, rule, rules};
pub use engine::{Cancelled, Engine};
pub use flow::{Flow, JourneyError, Space, Step};
#[doc(hidden)]
pub use journey::Journeys;
pub use kernel::{Instance, InstanceId, Kernel};
pub use options::{Cancel, Configuration, Level, Options, architectures};
#[doc(hidden)]
pub use overview::{Overview, Part, PartKind};
#[doc(hidden)]
pub use run::{Check, Device, Report, RunOptions};
#[doc(hidden)]
pub use run_banks::{BankCost, BankReport, BankTiming};
#[doc(hidden)]
pub use run_copy::CopyBench;
#[doc(hidden)]
pub use run_trial::{Trial, TrialReport};
pub use subject::Subject;
#[doc(hidden)]
pub use workbench::Workbench;
pub use worksheet::{Completion, RenameError, Signature, Symbol, Token, TokenKind, Worksheet};

#[doc(hidden)]
pub use crate::codegen::check::{Measurement, Mismatch, Prediction};
#[doc(hidden)]
pub use crate::codegen::copy::{BenchOptions, BenchReport, Tuning};
#[doc(hidden)]
pub use crate::codegen::trial::Observation;
#[doc(hidden)]
pub use crate::codegen::{Gpu, Monitor, RunError};
pub use crate::project::{LoadError, Loader, NoFiles, Project};
pub use crate::rules::Severity;
