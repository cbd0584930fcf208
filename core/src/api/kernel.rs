//! A text's kernels, and the ways in which each is launched.

use std::path::PathBuf;

use super::Location;
use super::overview::Inside;
use crate::instances::Step;
use crate::ir::Anchor;

/// The name of the instance of a kernel that nothing launches.
pub(super) const ANY_LAUNCH: &str = "any launch";

/// A kernel that the analysed text defines.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kernel {
    /// Its name.
    pub name: String,
    /// Where that is written.
    pub location: Location,
    /// The bytes of its whole definition.
    pub bytes: std::ops::Range<usize>,
    /// Each distinct way in which it is launched, the most telling first. One that nothing launches has a single
    /// instance, with unknown arguments.
    pub instances: Vec<Instance>,
    /// Why none of its instances was checked, if that is so.
    pub unchecked: Option<String>,
}

/// A kernel with its arguments and its launch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instance {
    /// What tells it from the others, such as `N=4096 bf16 sm_90, from test_softmax`.
    pub name: String,
    /// Names it to a later analysis, also of an edited text.
    pub id: InstanceId,
    /// The places where it touches global or shared memory.
    pub accesses: usize,
    /// Those at which the address is known, and so was judged.
    pub decided: usize,
    /// Why it was not checked, or not all of it, if that is so.
    pub unchecked: Option<String>,
    /// Why a race in its shared memory may have gone unseen, if one may.
    pub unfollowed: Option<String>,
    /// How its data moves through the block that [`Options::traced_block`](super::Options::traced_block) names.
    pub flow: Option<super::Flow>,
    /// Whether it has an error or a warning.
    pub has_faults: bool,
    pub(super) places: Vec<(Anchor, bool)>,
    pub(super) inside: Option<Inside>,
}

/// The way to an instance: a program, and which of its calls lead there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstanceId {
    pub(super) program: PathBuf,
    pub(super) route: Vec<Step>,
}
