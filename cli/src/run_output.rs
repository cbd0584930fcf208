//! What `stridewise run` prints for a check, for a trial, and for the timing of an access to shared memory.

use serde_json::{Map, Value, json};
use stridewise_core::{BankCost, BankReport, BankTiming, Check, Measurement, Report, Trial, TrialReport};

use crate::device;
use crate::report::{Place, json};
use crate::terminal::{BOLD, DIM, Format, printable};

pub(crate) fn check(check: &Check, report: &Report, place: &Place, format: Format) -> String {
    if format == Format::Json {
        let values: Map<_, _> =
            check.values.iter().map(|(name, value)| (name.clone(), json!(*value as i64))).collect();
        let own = json!({
            "code": check.code,
            "message": report.summary(),
            "values": values,
            "predicted": { "faulty": report.prediction.is_faulty, "index": report.prediction.index },
            "reference": measurement(&report.cpu),
            "passed": report.passed(),
            "agrees": report.agrees(),
            "fallback": report.fallback,
        });
        return json_line(&[json::place(place), measurement(report.principal()), own]);
    }
    let mut rows = vec![("checking", check.title.clone())];
    rows.extend(check.values_in_words().map(|values| ("with", values)));
    rows.extend([("predicted", report.prediction.text.clone()), ("CPU", report.cpu.to_string())]);
    if let Some(gpu) = &report.gpu {
        let card = gpu.card.as_deref().unwrap_or_default();
        rows.extend([("GPU", gpu.to_string()), ("", format!("{card}, {:.3} ms", gpu.milliseconds))]);
    }
    rows.extend(report.principal().notes.iter().map(|note| ("", note.clone())));
    table(place, check.code, report.verdict(), &rows)
}

pub(crate) fn timing(timing: &BankTiming, report: &BankReport, place: &Place, format: Format) -> String {
    if format == Format::Json {
        let own = json!({
            "code": "bank-conflict",
            "device": "gpu",
            "card": report.card,
            "mismatches": report.lost_cycles(),
            "first_mismatch": null,
            "instruction": timing.instruction,
            "before": cost(&report.before),
            "after": report.after.as_ref().map(cost),
            "passed": report.lost_cycles() == 0,
            "agrees": report.agrees(),
        });
        return json_line(&[json::place(place), own]);
    }
    let verdict = match (report.agrees(), report.lost_cycles()) {
        (false, _) => "not as predicted",
        (true, 0) => "passed",
        (true, _) => "conflict confirmed",
    };
    let mut rows = vec![("timing", format!("cycles for one warp's {}", timing.instruction))];
    for (label, cost) in [("as it is", Some(&report.before)), ("fixed", report.after.as_ref())] {
        if let Some(BankCost { layout, degree, cycles, measured: Some(measured), .. }) = cost {
            let words = format!("measured {measured:.2}, predicted {cycles} (degree {degree}), for {layout}");
            rows.push((label, words));
        }
    }
    rows.push(("GPU", report.card.clone()));
    table(place, "bank-conflict", verdict, &rows)
}

pub(crate) fn trial(trial: &Trial, report: &TrialReport, place: &Place, format: Format) -> String {
    let (written, (change, control)) = (&report.written, &report.control);
    if format == Format::Json {
        let own = json!({
            "code": trial.code,
            "device": "gpu",
            "card": report.card,
            "mismatches": u8::from(written.is_wrong),
            "first_mismatch": null,
            "message": format!("{} on {}: {}", report.verdict(), report.card, written.text),
            "verdict": report.verdict(),
            "observed": written.text,
            "control": control.text,
            "corrected": !control.is_wrong,
            "passed": false,
            "agrees": report.agrees(),
        });
        return json_line(&[json::place(place), own]);
    }
    let rows = [
        ("trying", report.title.clone()),
        ("predicted", report.prediction.clone()),
        ("GPU", written.text.clone()),
        ("control", format!("{change}: {}", control.text)),
        ("", report.card.clone()),
    ];
    table(place, trial.code, report.verdict(), &rows)
}

fn table(place: &Place, code: &str, verdict: &str, rows: &[(&str, String)]) -> String {
    let row = |(label, words): &(&str, String)| format!("  {DIM}{label:<10}{DIM:#}{}\n", printable(words));
    let (place, rows) = (printable(&place.to_string()), rows.iter().map(row).collect::<String>());
    format!("{DIM}{place}:{DIM:#} {BOLD}{code}: {verdict}{BOLD:#}\n{rows}\n")
}

/// The fields of all `objects` as one.
fn json_line(objects: &[Value]) -> String {
    let fields: Map<_, _> = objects.iter().filter_map(Value::as_object).flat_map(Map::clone).collect();
    format!("{}\n", Value::from(fields))
}

fn measurement(found: &Measurement) -> Value {
    let first = found.first_mismatch.as_ref();
    json!({
        "device": device::kind(found.card.as_deref()),
        "card": found.card,
        "mismatches": found.mismatches,
        "first_mismatch": first.map(|first| first.index),
        "got": first.map(|first| first.got),
        "expected": first.map(|first| first.expected),
        "checked": found.checked.end - found.checked.start,
        "size": found.size,
        "milliseconds": found.milliseconds,
        "fault": found.fault,
        "overrun_bytes": found.overrun_bytes,
        "corrected": found.corrected,
    })
}

fn cost(cost: &BankCost) -> Value {
    json!({ "layout": cost.layout, "degree": cost.degree, "predicted": cost.cycles, "measured": cost.measured })
}
