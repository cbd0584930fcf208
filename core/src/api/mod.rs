//! The facade: texts and options go in, and plain data comes out.

mod analysis;
mod diagnostic;
mod engine;
mod options;

pub use analysis::{Analysis, Answer, Binding, Coverage, Fact, Location, Subject, Undetermined};
pub use diagnostic::{Diagnostic, Edit, Fix, Related, RuleInfo, Severity, rule, rules};
pub use engine::{Cancelled, Engine, LoadError, Loader, NoFiles};
pub use options::{Cancel, Configuration, Level, Options};
