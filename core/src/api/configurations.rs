//! Joining the analyses of a file under several configurations.

use super::{Analysis, Diagnostic, Fact, Subject};
use crate::rules::{INVALID_DIRECTIVE, UNUSED_SUPPRESSION};

/// One analysis from those of several configurations. A finding says which configurations have it,
/// unless all do.
pub(super) fn merged(mut analyses: Vec<(&str, Analysis)>) -> Option<Analysis> {
    let place = |found: &Diagnostic| (found.location.bytes.start, found.code);
    let places: Vec<(&str, Vec<_>)> =
        analyses.iter().map(|(name, own)| (*name, own.diagnostics.iter().map(place).collect())).collect();
    for (name, analysis) in &mut analyses {
        // A comment is of use if any configuration needs it.
        let is_in_all = |found: &Diagnostic| places.iter().all(|(_, own)| own.contains(&place(found)));
        analysis.diagnostics.retain(|found| found.code != UNUSED_SUPPRESSION || is_in_all(found));
        for found in &mut analysis.diagnostics {
            let names: Vec<&str> =
                places.iter().filter(|(_, own)| own.contains(&place(found))).map(|(name, _)| *name).collect();
            if names.len() < places.len() {
                found.notes.push(format!("with the configuration `{}`", names.join("`, `")));
            }
        }
        for binding in &mut analysis.bindings {
            binding.facts.push(Fact { name: "configuration", text: name.to_string() });
        }
    }
    let mut all = analyses.into_iter().map(|(_, analysis)| analysis).reduce(|mut all, other| {
        all.diagnostics.extend(other.diagnostics);
        all.bindings.extend(other.bindings);
        all.subjects.extend(other.subjects);
        all.dependencies.extend(other.dependencies);
        all.left_out.extend(other.left_out);
        all.calls_left_out += other.calls_left_out;
        all.is_provisional |= other.is_provisional;
        all.layouts.extend(other.layouts);
        for (kernel, same) in all.kernels.iter_mut().zip(other.kernels) {
            kernel.instances.extend(same.instances);
            kernel.unchecked = kernel.unchecked.take().and(same.unchecked);
        }
        all.incomplete = all.incomplete.or(other.incomplete);
        all.given_up = all.given_up.or(other.given_up);
        all.idle_assumptions.retain(|own| other.idle_assumptions.contains(own));
        all
    })?;
    all.diagnostics.sort_by_key(|found| (place(found), std::cmp::Reverse(found.severity)));
    all.diagnostics.dedup_by(|later, earlier| {
        place(later) == place(earlier)
            && (later.code != INVALID_DIRECTIVE || later.message == earlier.message)
    });
    let subject_place = |subject: &Subject| {
        (subject.location.bytes.start, subject.location.bytes.end, subject.record.obligation.subject_kind())
    };
    all.subjects.sort_by_key(|subject| (subject_place(subject), subject.code.is_none()));
    all.subjects.dedup_by_key(|subject| subject_place(subject));
    all.dependencies.sort();
    all.dependencies.dedup();
    all.left_out.sort();
    all.left_out.dedup();
    super::report::put_in_order(&mut all.bindings);
    all.coverage = super::report::coverage(&all.layouts, &all.kernels);
    Some(all)
}
