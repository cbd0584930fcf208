//! The fixes of a finding. Each instance works out its own, but a fix changes the text for all of them.

use super::Reporter;
use super::visit::Visit;
use crate::api::{Edit, Fix};
use crate::instances::Judged;
use crate::rules::Repair;

impl Reporter<'_> {
    pub(super) fn fixes(&self, visit: &Visit, judged: &Judged) -> Vec<Fix> {
        judged.finding.repairs.iter().filter_map(|repair| self.fix(visit, judged, repair)).collect()
    }

    fn fix(&self, visit: &Visit, judged: &Judged, repair: &Repair) -> Option<Fix> {
        let edits = self.edits(visit, repair)?;
        let (function, fault) = (visit.function(), visit.now(judged.finding.span));
        let mut is_safe = repair.is_safe;
        // Instances that were not asked for count too.
        for other in &self.visits {
            let is_same_fault =
                |own: &&Judged| own.code == judged.code && other.now(own.finding.span) == fault;
            let same_fault = other.job.findings.iter().find(is_same_fault);
            let same_repair = same_fault.and_then(|found| {
                found.finding.repairs.iter().find(|own| self.edits(other, own).as_ref() == Some(&edits))
            });
            let runs_the_code = same_fault.is_some() || function.is_some() && other.function() == function;
            if repair.fits_one_instance && runs_the_code && same_repair.is_none() {
                return None;
            }
            if same_fault.is_some() {
                is_safe &= same_repair.is_some_and(|own| own.is_safe);
            }
        }
        let caveat = if repair.fits_one_instance { " (for these sizes only)" } else { "" };
        Some(Fix { title: format!("{}{caveat}", repair.title), edits, is_safe })
    }

    /// A repair that would change another file is not offered.
    fn edits(&self, visit: &Visit, repair: &Repair) -> Option<Vec<Edit>> {
        let edits = repair.edits.iter();
        edits
            .map(|(span, text)| Some(Edit { bytes: self.here(visit, *span)?.bytes(), text: text.clone() }))
            .collect()
    }
}
