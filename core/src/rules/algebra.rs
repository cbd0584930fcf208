//! What the rules about the layout algebra share: which rule a call falls under, how grave its fault is,
//! its witness, and the fix that writes the lawful layout in its place.

use serde_json::json;

use super::{Context, Finding, Repair, Severity, inputs, is_dead, json_int, witness};
use crate::eval::{Obligation, Operation, Record, Replacement};
use crate::layout::{Condition, Dialect, Layout, Refutation, Report, Scope, Spell, Subject, Verdict};
use crate::num::Search;
use crate::source::Language;

/// The rule that a faulty step falls under.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Composition,
    Complement,
    Inverse,
    Rejected,
    Shape,
}

/// The step of a call that a rule has to word.
pub(super) struct Fault<'a> {
    pub(super) report: &'a Report,
    severity: Severity,
    operation: &'a Operation,
    record: &'a Record,
    context: &'a Context<'a>,
}

impl<'a> Fault<'a> {
    /// The call's principal fault, if it is of this kind. So each call gets one finding.
    pub(super) fn of(kind: Kind, record: &'a Record, context: &'a Context<'a>) -> Option<Self> {
        let Obligation::Algebra(operation) = &record.obligation else { return None };
        let report = operation.principal();
        let (_, severity) = classify(report).filter(|(own, _)| *own == kind && !is_dead(record))?;
        let severity = severity.min(allowed_by_guards(report, record)?);
        Some(Fault { report, severity, operation, record, context })
    }

    /// What the step is: "composition", "left inverse".
    fn name(&self) -> String {
        self.report.subject.name().replace('_', " ")
    }

    /// "this composition", or "the composition inside this call".
    pub(super) fn step(&self) -> String {
        let (callee, _) = self.context.snippet(self.record.span).split_once('(').unwrap_or_default();
        match callee.contains(self.report.subject.name()) {
            true if self.report.mode.is_empty() => format!("this {}", self.name()),
            true => format!("a mode of this {}", self.name()),
            false => format!("the {} inside this call", self.name()),
        }
    }

    /// A layout in a message: with the values of run-time entries in C++, and else their names.
    pub(super) fn show(&self, layout: &Layout) -> String {
        match layout.integers().all(|int| int.constant().is_some()) && self.context.dialect == Dialect::Cpp {
            true => format!("`{}`", layout.display(Dialect::Cpp)),
            false => format!("`{}`", layout.brief()),
        }
    }

    /// What the result depends on, for a verdict that is not certain: "is lawful if ...".
    pub(super) fn dependence(&self) -> String {
        // A condition that never holds is left open only by operands too large to search for a witness.
        let conditions = self.report.conditions();
        let can_hold = conditions.iter().all(|condition| condition.holds().decide() != Some(false));
        let Some((first, others)) = conditions.split_first().filter(|_| can_hold) else {
            return "could be neither proved nor refuted".into();
        };
        match others {
            [] => format!("is lawful if {first}"),
            [second] if second.to_string().len() < 60 => format!("is lawful if {first}, and {second}"),
            _ => format!("is lawful if {first}, among other conditions"),
        }
    }

    /// The finding, with the operands, the lawful result, the witness and the fix added to `notes`.
    pub(super) fn finding(&self, message: String, notes: impl IntoIterator<Item = String>) -> Finding {
        let Self { report, .. } = self;
        let mut finding = Finding::new(self.severity, self.record.span, message);
        finding.label = match &report.toolchain {
            Ok(result) => format!("{} gives {}", report.toolchain_name(), self.show(result)),
            Err(_) => format!("{} refuses this", report.toolchain_name()),
        };
        if !report.mode.is_empty() || !self.context.snippet(self.record.span).contains(report.operation) {
            finding.notes.push(format!("the step is the {}", report.heading()));
        }
        finding.notes.extend(notes);
        let whole = self.operation.replacement.as_ref();
        finding.notes.extend(match (whole, &report.lawful) {
            (Some(whole), _) => Some(format!("the lawful result is {}", self.show(&whole.lawful))),
            (None, Some(step)) => Some(format!("the lawful {} is {}", self.name(), self.show(step))),
            (None, None) => None,
        });
        finding.repairs.extend(whole.and_then(|whole| self.repair(whole)));
        if let Some(wrong) = report.refutation() {
            finding.witness = Some(witness_fields(report, wrong));
            finding.at = wrong.example.clone();
        }
        finding
    }

    fn repair(&self, Replacement { lawful, tensor }: &Replacement) -> Option<Repair> {
        let call = self.context.snippet(self.record.span);
        // A name that the layout depends on may mean something else at the call.
        (lawful.is_static() && *tensor != Some(self.record.span)).then_some(())?;
        let tensor = tensor.map(|tensor| self.context.snippet(tensor));
        let text = match (self.context.language, tensor) {
            (Language::Python, _) => {
                let (module, _) = call.split_once('(')?.0.rsplit_once('.')?;
                let layout = lawful.to_source(Dialect::Dsl).replace("cute.", &format!("{module}."));
                tensor.map_or(layout.clone(), |own| format!("{module}.make_tensor({own}.iterator, {layout})"))
            }
            (Language::Cpp, _) => {
                let namespace = if call.starts_with("cute::") { "cute::" } else { "" };
                let qualified = |text: String, name| text.replace(name, &format!("{namespace}{name}"));
                let layout =
                    ["make_", "Int<", "Swizzle<"].into_iter().fold(lawful.to_source(Dialect::Cpp), qualified);
                tensor.map_or(layout.clone(), |own| format!("{namespace}make_tensor({own}.data(), {layout})"))
            }
            (_, Some(own)) => format!("make_tensor({own}.iterator, {lawful})"),
            (_, None) => lawful.to_string(),
        };
        let title = format!("Write the lawful layout `{lawful}` in its place");
        // The constant no longer follows the operands.
        Some(Repair::new(title, vec![(self.record.span, text)], false).with_instance_values(self.context))
    }
}

/// The finding for a call that does not compile. A condition that was not understood may be the very test
/// that keeps such operands away from it.
pub(super) fn certain_if_reached(record: &Record, message: &str) -> Option<Finding> {
    let severity = if record.has_opaque_guard() { Severity::Hint } else { Severity::Error };
    (!is_dead(record)).then(|| Finding::new(severity, record.span, message))
}

fn classify(report: &Report) -> Option<(Kind, Severity)> {
    let own = match report.subject {
        Subject::Complement { .. } => Kind::Complement,
        Subject::LeftInverse(_) | Subject::RightInverse(_) => Kind::Inverse,
        Subject::Recast { .. } | Subject::TileToShape { .. } => Kind::Shape,
        _ => Kind::Composition,
    };
    let gravest = if report.is_mended() { Severity::Warning } else { Severity::Error };
    Some(match (&report.toolchain, &report.verdict) {
        (Ok(_), Verdict::Proved) => return None,
        (Ok(_), Verdict::Undecided(_)) => (own, Severity::Hint),
        (Ok(_), Verdict::Refuted(wrong)) => match wrong.scope {
            Scope::Certain => (own, gravest),
            Scope::Likely => (own, Severity::Warning),
            Scope::Possible | Scope::Harmless => (own, Severity::Hint),
        },
        (Err(_), Verdict::Refuted(_)) if report.lawful.is_none() || own == Kind::Shape => (own, gravest),
        (Err(_), _) => (Kind::Rejected, gravest),
    })
}

/// The gravest that the conditions on the way to the call let its fault be. `None` if they rule it out.
fn allowed_by_guards(report: &Report, record: &Record) -> Option<Severity> {
    let ceiling = if record.has_opaque_guard() { Severity::Warning } else { Severity::Error };
    if report.toolchain.is_err() || report.conditions().is_empty() || record.guards.is_empty() {
        return Some(ceiling);
    }
    let can_break = |condition: &Condition| {
        !matches!(witness(record, &[condition.holds().negated()]), Search::Impossible)
    };
    report.conditions().iter().any(can_break).then_some(())?;
    let example = report.refutation().map(|wrong| &wrong.example);
    let is_excluded =
        example.is_some_and(|at| record.conditions().iter().any(|guard| guard.evaluate(at) == Some(0)));
    Some(if is_excluded || record.has_opaque_guard() { Severity::Hint } else { ceiling })
}

fn witness_fields(report: &Report, wrong: &Refutation) -> serde_json::Value {
    json!({
        "index": wrong.witness.map(|witness| json_int(witness.index)),
        "got": wrong.witness.map(|witness| json_int(witness.got)),
        "expected": wrong.witness.map(|witness| json_int(witness.expected)),
        "cause": wrong.cause.to_string(),
        "step": report.subject.to_string(),
        "result": report.toolchain.as_ref().ok().map(Layout::formula),
        "lawful": report.lawful.as_ref().map(Layout::formula),
        "inputs": inputs::json(&wrong.example),
    })
}
