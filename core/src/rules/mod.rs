//! The rules: one file each, with its explanation, its check, its message and its fix.

mod algebra;
mod allocation_too_small;
mod assertion_failed;
mod assumed_contiguous;
mod bank_conflict;
mod barrier_bytes;
mod barrier_fix;
mod breach;
mod code;
mod copy_bounds;
mod data_race;
mod finding;
mod flow_words;
mod guards;
mod inadmissible_complement;
mod inadmissible_composition;
mod inadmissible_inverse;
mod incomplete_coverage;
mod index_overflow;
mod inputs;
mod invalid_directive;
mod invalid_expression;
mod invalid_slice;
mod invalid_tma;
mod launch_limit;
mod layout_disagreement;
mod misaligned_access;
mod missing_mask;
mod narrow_copy;
mod out_of_bounds;
mod ragged;
mod severity;
mod shape_mismatch;
mod shared_memory_limit;
mod shared_opt_in;
mod sizes;
mod syntax_error;
mod tensor_memory;
mod tested_elsewhere;
mod tile_bounds;
mod toolchain_rejects;
mod uncoalesced_access;
mod unguarded;
mod unused_suppression;

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::num::grouped;
pub(crate) use bank_conflict::{Advice, Pattern, Usage};
pub(crate) use finding::{Finding, Repair, json_int};
pub(crate) use invalid_directive::INVALID_DIRECTIVE;
pub use severity::Severity;
pub(crate) use unused_suppression::UNUSED_SUPPRESSION;

use crate::eval::{Program, Record};
use crate::layout::Dialect;
use crate::num::{Int, Search, Sizes, find_under};
use crate::project::Files;
use crate::source::{Language, Span};

/// That of an A100 or an H100, unless the settings say otherwise.
const DEVICE_MEMORY: u64 = 80 << 30;

pub(crate) struct Rule {
    pub(crate) code: &'static str,
    pub(crate) summary: &'static str,
    /// Markdown. Each fenced example that follows "Bad:" must trigger the rule, and each
    /// that follows "Good:" must not; a test holds them to that.
    pub(crate) explanation: &'static str,
    pub(crate) check: fn(&Record, &Context) -> Option<Finding>,
}

/// In alphabetical order.
#[rustfmt::skip]
pub(crate) static RULES: &[&Rule] = &[
    &allocation_too_small::RULE,
    &assertion_failed::RULE,
    &assumed_contiguous::RULE,
    &bank_conflict::RULE,
    &barrier_bytes::RULE,
    &data_race::RULE,
    &inadmissible_complement::RULE,
    &inadmissible_composition::RULE,
    &inadmissible_inverse::RULE,
    &incomplete_coverage::RULE,
    &index_overflow::RULE,
    &invalid_directive::RULE,
    &invalid_expression::RULE,
    &invalid_slice::RULE,
    &invalid_tma::RULE,
    &launch_limit::RULE,
    &layout_disagreement::RULE,
    &misaligned_access::RULE,
    &missing_mask::RULE,
    &narrow_copy::RULE,
    &out_of_bounds::RULE,
    &shape_mismatch::RULE,
    &shared_memory_limit::RULE,
    &syntax_error::RULE,
    &toolchain_rejects::RULE,
    &uncoalesced_access::RULE,
    &unused_suppression::RULE,
];

/// What a rule may look at besides the record it judges.
pub(crate) struct Context<'a> {
    pub(crate) files: &'a Files<'a>,
    pub(crate) language: Language,
    pub(crate) dialect: Dialect,
    pub(crate) architecture: Option<&'a str>,
    pub(crate) search_for_fixes: bool,
    pub(crate) fixes_hints: bool,
    /// The bytes that the tensors of one call may take.
    pub(crate) device_memory: i128,
    pub(crate) footprint: OnceCell<sizes::Footprint>,
    tests: OnceCell<Vec<unguarded::Test>>,
    /// Every record of the job, in the order in which the code makes them.
    pub(crate) records: &'a [Arc<Record>],
    pub(crate) looked_at: RefCell<FxHashSet<(Span, u64)>>,
    pub(crate) first_uses: RefCell<FxHashMap<usize, Span>>,
    pub(crate) advice: bank_conflict::AdviceByTile,
}

impl<'a> Context<'a> {
    pub(crate) fn new(program: &'a Program, search_for_fixes: bool, records: &'a [Arc<Record>]) -> Self {
        Context {
            files: program.files,
            language: program.toolchain.language,
            dialect: program.toolchain.dialect,
            architecture: program.architecture,
            search_for_fixes,
            fixes_hints: true,
            device_memory: DEVICE_MEMORY.into(),
            footprint: OnceCell::new(),
            tests: OnceCell::new(),
            records,
            looked_at: RefCell::default(),
            first_uses: RefCell::default(),
            advice: Default::default(),
        }
    }

    fn footprint(&self, launch: &crate::eval::Launch) -> &sizes::Footprint {
        self.footprint.get_or_init(|| sizes::Footprint::of(self.records.iter().map(|it| &**it), launch))
    }

    /// True once for each place and key, so that a rule can skip a search that it has already made.
    pub(crate) fn is_first_look(&self, place: Span, key: u64) -> bool {
        self.looked_at.borrow_mut().insert((place, key))
    }

    /// The first `place` at which this was asked about `operation`, whose result may be passed on to others.
    pub(crate) fn first_use(&self, operation: &Int, place: Span) -> Option<Span> {
        Some(*self.first_uses.borrow_mut().entry(operation.identity()?).or_insert(place))
    }

    pub(crate) fn snippet(&self, span: Span) -> &str {
        self.files.source(span.file).snippet(span)
    }

    /// The expressions that are written at `span`.
    fn code_at(&self, span: Span) -> Vec<code::Cursor<'_>> {
        code::Cursor::all_at(&self.files.get(span.file).module, span)
    }

    /// Whether `span` is in a header that C programs may include.
    fn may_be_c(&self, span: Span) -> bool {
        self.files.source(span.file).path().extension().is_some_and(|it| it.eq_ignore_ascii_case("h"))
    }
}

/// The first values of the inputs with which the code gets to `record` and `goals` hold.
pub(crate) fn witness(record: &Record, goals: &[Int]) -> Search {
    find_under(&record.conditions(), goals, Sizes::AsInCode)
}

/// Whether the values in the code rule out getting to `record`.
pub(crate) fn is_dead(record: &Record) -> bool {
    matches!(witness(record, &[]), Search::Impossible)
}
