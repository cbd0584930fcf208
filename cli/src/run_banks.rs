//! The part of `stridewise run` that times accesses to shared memory.

use std::fmt::Write;

use serde_json::{Value, json};
use stridewise_core::{BankCost, BankReport, BankTiming};

use crate::report::Places;
use crate::report::json::place;
use crate::terminal::{BOLD, DIM, printable};

pub(crate) fn text(timing: &BankTiming, report: &BankReport, places: &Places) -> String {
    let verdict = match (report.agrees(), report.lost_cycles()) {
        (false, _) => "NOT AS PREDICTED (please report this)",
        (true, 0) => "passed",
        (true, _) => "conflict confirmed",
    };
    let mut text =
        format!("{DIM}{}:{DIM:#} {BOLD}bank-conflict: {verdict}{BOLD:#}\n", places.find(&timing.location));
    let mut row =
        |label: &str, value: &str| _ = writeln!(text, "  {DIM}{label:<10}{DIM:#}{}", printable(value));
    row("timing", &format!("cycles for one warp's {}", timing.instruction));
    for (label, cost) in [("as it is", Some(&report.before)), ("fixed", report.after.as_ref())] {
        if let Some(BankCost { layout, degree, cycles, measured: Some(measured), .. }) = cost {
            row(
                label,
                &format!("measured {measured:.2}, predicted {cycles} (degree {degree}), for {layout}"),
            );
        }
    }
    row("GPU", &report.card);
    text + "\n"
}

pub(crate) fn object(timing: &BankTiming, report: &BankReport, places: &Places) -> Value {
    let cost = |cost: &BankCost| json!({ "layout": cost.layout, "degree": cost.degree, "predicted": cost.cycles, "measured": cost.measured });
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
    let parts = [place(&places.find(&timing.location)), own];
    parts.iter().filter_map(Value::as_object).flat_map(Clone::clone).collect::<serde_json::Map<_, _>>().into()
}
