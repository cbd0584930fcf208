//! Putting each record of a job before each rule.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Settings;
use super::result::{JobResult, Values};
use crate::eval::{Limit, Obligation, Program, Record, Trace};
use crate::rules::{Context, Finding, RULES, Rule, Severity};
use crate::source::Span;

/// More errors and warnings than anyone would read, which cost time and memory to word.
const MAX_ALARMS: usize = 2_000;

#[derive(Debug)]
pub(crate) struct Judged {
    pub(crate) code: &'static str,
    pub(crate) finding: Finding,
    pub(crate) record: Arc<Record>,
}

impl Judged {
    /// Every place that its report can mention.
    pub(super) fn spans(&self) -> impl Iterator<Item = Span> {
        let Finding { span, related, repairs, cause, .. } = &self.finding;
        let edits = repairs.iter().flat_map(|repair| &repair.edits).chain(related).map(|(span, _)| *span);
        [*span, self.record.span]
            .into_iter()
            .chain(*cause)
            .chain(edits)
            .chain(self.record.calls.iter().copied())
    }
}

/// What is to be kept of a trace.
pub(super) fn judge(trace: Trace, program: &Program, settings: &Settings) -> JobResult {
    let Trace {
        records,
        script: _,
        bodies_run: _,
        bindings,
        uses,
        answers,
        accesses,
        entered,
        entered_blindly,
        stated,
        left_out,
        given_up,
        has_untyped_loads,
        mut limit,
        steps,
    } = trace;
    let records: Vec<Arc<Record>> = records.into_iter().map(Arc::new).collect();
    let has_claims = !records.is_empty();
    let findings = findings(&records, program, settings, &mut limit);

    let mut layouts: IndexMap<Span, bool> = IndexMap::new();
    for bound in bindings.iter().filter(|bound| !bound.is_parameter) {
        if bound.value.as_ref().ok().is_none_or(|value| value.layout().is_some()) {
            *layouts.entry(bound.span).or_default() |= bound.value.is_ok();
        }
    }
    let unknowns = bindings.iter().filter_map(|bound| bound.value.as_ref().err());
    let mut missing: Vec<_> = unknowns.flat_map(|unknown| unknown.missing()).cloned().collect();
    missing.sort();
    missing.dedup();
    let mut places = IndexMap::new();
    for (span, doubt) in accesses {
        let earlier: &mut Option<_> = places.entry(span).or_default();
        *earlier = earlier.take().or(doubt);
    }

    let is_transfer = |record: &Arc<Record>| {
        use Obligation::*;
        matches!(record.obligation, Transfer(_) | TileAccess(_))
            || settings.keeps_values
                && matches!(record.obligation, GlobalElement(_) | SharedMemory(..) | Product(_) | Handover(_))
    };
    let needs_transfers = settings.keeps_values || findings.iter().any(|found| is_transfer(&found.record));
    let mut values = Values::default();
    if settings.keeps_values {
        let mut seen = FxHashSet::default();
        let is_first = |record: &&Arc<Record>| {
            record.obligation.subject_kind().is_some_and(|kind| seen.insert((record.span, kind)))
        };
        values =
            Values { bindings, uses, answers, subjects: records.iter().filter(is_first).cloned().collect() };
    }
    let anchor = |span: Span| program.files.get(span.file).text.pieces.anchor(span);
    JobResult {
        findings,
        transfers: records.into_iter().filter(|record| needs_transfers && is_transfer(record)).collect(),
        layouts: layouts.into_iter().collect(),
        accesses: places.into_iter().collect(),
        values,
        missing,
        stated,
        limit,
        left_out,
        given_up,
        has_untyped_loads,
        has_claims,
        entered: entered.into_iter().map(anchor).collect(),
        entered_blindly: entered_blindly.into_iter().map(anchor).collect(),
        steps,
        ..JobResult::default()
    }
}

/// The gravest finding of each rule at each place.
fn findings(
    records: &[Arc<Record>],
    program: &Program,
    settings: &Settings,
    limit: &mut Option<Limit>,
) -> Vec<Judged> {
    let mut context = Context::new(program, settings.searches_for_fixes, records);
    context.fixes_hints = settings.fixes_hints;
    context.device_memory = settings.device_memory.map_or(context.device_memory, i128::from);
    let rules: Vec<&Rule> =
        RULES.iter().copied().filter(|rule| !settings.rules_off.contains(&rule.code)).collect();
    let mut found: BTreeMap<(Span, &str), Judged> = BTreeMap::new();
    let mut settled: FxHashMap<Span, Vec<&str>> = FxHashMap::default();
    for record in records.iter().take_while(|_| !program.is_cancelled()) {
        if settled.len() >= MAX_ALARMS {
            let reason = format!("there are faults in {MAX_ALARMS} places, the limit");
            limit.get_or_insert(Limit { calls: Vec::new(), reason });
            break;
        }
        // Once a place has its error or warning from a rule, other paths to it add nothing.
        let done = settled.get(&record.span).cloned().unwrap_or_default();
        for rule in rules.iter().filter(|rule| !done.contains(&rule.code)) {
            let start = tracing::enabled!(tracing::Level::DEBUG).then(std::time::Instant::now);
            let finding = (rule.check)(record, &context);
            if let Some(micros) =
                start.map(|start| start.elapsed().as_micros()).filter(|&micros| micros > 500)
            {
                tracing::debug!(rule = rule.code, micros, at = context.snippet(record.span), "slow to judge");
            }
            let Some(mut finding) = finding else { continue };
            // Sizes that were made up bound nothing, and that the toolchain refuses them is no fault.
            finding.outgrows_examples &= !record.is_made_up;
            if record.is_speculative || record.is_made_up && finding.severity == Severity::Error {
                finding.severity = Severity::Hint;
            } else if finding.severity > Severity::Hint {
                settled.entry(record.span).or_default().push(rule.code);
            }
            let key = (Span { end: 0, ..finding.span }, rule.code);
            if found.get(&key).is_none_or(|earlier| earlier.finding.severity < finding.severity) {
                found.insert(key, Judged { code: rule.code, finding, record: record.clone() });
            }
        }
    }
    found.into_values().collect()
}
