//! What a run found: the prediction, the CPU and the GPU side by side, and charts of what was timed.

use egui::{RichText, Role, Sense, Ui, WidgetInfo, vec2};
use stridewise_core::{BankCost, BenchReport, Measurement, Report};

use super::style::{self, Palette};
use crate::render::chart::{self, Bars};
use crate::render::screen;
use crate::runner::Outcome;

/// The chart of an outcome, if it has one.
pub(super) fn bars(outcome: &Outcome) -> Option<Bars> {
    match outcome {
        Outcome::Checked { .. } => None,
        Outcome::Timed(reports) => copy_bars(reports),
        Outcome::Banks { instruction, report } => {
            let costs = [("as written", Some(&report.before)), ("fixed", report.after.as_ref())];
            let group = |(name, cost): (&str, Option<&BankCost>)| {
                Some((name.to_owned(), [Some(cost?.cycles.into()), cost?.measured]))
            };
            Some(Bars {
                title: format!("cycles for one warp's {instruction} on {}", report.card),
                series: ["predicted", "measured"],
                groups: costs.into_iter().filter_map(group).collect(),
                ceiling: None,
            })
        }
    }
}

fn copy_bars(reports: &[(String, BenchReport)]) -> Option<Bars> {
    let card = reports.first()?.1.card.as_ref()?;
    let ceiling = reports.iter().map(|(_, report)| report.copy_gbps).fold(0.0, f64::max);
    let group =
        |(name, report): &(String, BenchReport)| (name.clone(), [report.naive_gbps, report.gbps].map(Some));
    Some(Bars {
        title: format!("GB/s read and written on {card}"),
        series: ["naive", "tuned"],
        groups: reports.iter().map(group).collect(),
        ceiling: Some((ceiling, format!("plain copy {ceiling:.0}"))),
    })
}

pub(super) fn show(ui: &mut Ui, outcome: &Outcome) {
    let palette = Palette::of(ui);
    match outcome {
        Outcome::Checked { title, report, .. } => verdict(ui, title, report),
        Outcome::Banks { report, .. } => {
            let (verdict, color) = if report.agrees() {
                ("As predicted", palette.accent)
            } else {
                ("Not as predicted", palette.warning)
            };
            ui.label(RichText::new(format!("{verdict} on {}", report.card)).size(15.0).color(color));
        }
        Outcome::Timed(reports) => {
            for (name, _) in reports.iter().filter(|(_, report)| !report.verified) {
                ui.colored_label(
                    palette.fault,
                    format!("The copy out of {name} gave wrong data, so its speed means nothing."),
                );
            }
        }
    }
    if let Some(bars) = bars(outcome) {
        let size = vec2(ui.available_width(), 72.0 + 38.0 * bars.groups.len().max(2) as f32).floor();
        let (rect, response) = ui.allocate_exact_size(size, Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, &bars.title));
        ui.painter().rect_filled(rect, 6.0, palette.page);
        screen::paint(
            ui.painter(),
            &chart::bars(&bars, size.into(), &palette.picture),
            rect.min.round(),
            1.0,
        );
    }
    match outcome {
        Outcome::Checked { report, .. } => side_by_side(ui, report),
        Outcome::Banks { .. } => {}
        Outcome::Timed(reports) => {
            for (name, report) in reports {
                let words =
                    format!("`{name}`: {:.1} MiB, {}", report.bytes as f64 / f64::from(1 << 20), report.plan);
                ui.label(style::prose(ui, &words, palette.weak));
            }
        }
    }
}

fn verdict(ui: &mut Ui, title: &str, report: &Report) {
    let palette = Palette::of(ui);
    let (verdict, color) = match (report.agrees(), report.passed()) {
        (false, _) => ("Not as predicted", palette.warning),
        (true, true) => ("Passed", palette.accent),
        (true, false) => ("Fault confirmed", palette.fault),
    };
    ui.horizontal(|ui| {
        let device = report.principal().card.as_deref().unwrap_or("the CPU");
        ui.label(RichText::new(format!("{verdict} on {device}")).size(15.0).color(color));
        ui.add(egui::Label::new(style::prose(ui, title, palette.weak)).truncate());
    });
}

fn findings(found: &Measurement) -> Vec<String> {
    let visited = found.checked.end - found.checked.start;
    let part = if visited < found.size { format!(" visited, out of {}", found.size) } else { String::new() };
    let mut lines = vec![format!("{} of {visited} wrong{part}", found.mismatches)];
    lines.extend(found.first_mismatch.iter().map(|mismatch| format!("first: {}", mismatch.text)));
    lines.extend(found.notes.iter().cloned());
    lines
}

fn side_by_side(ui: &mut Ui, report: &Report) {
    let palette = Palette::of(ui);
    let timed = |device: &str, found: &Measurement| {
        (format!("{device}, {:.3} ms", found.milliseconds), findings(found))
    };
    let cards = [
        ("Prediction".to_owned(), vec![report.prediction.text.clone()]),
        timed("CPU", &report.cpu),
        report
            .gpu
            .as_ref()
            .map_or_else(|| ("GPU".into(), vec!["not run".into()]), |found| timed("GPU", found)),
    ];
    ui.columns(3, |columns| {
        for (ui, (heading, lines)) in columns.iter_mut().zip(cards) {
            style::filled(palette.page, 10, 7).corner_radius(6).show(ui, |ui| {
                ui.set_min_size(vec2(ui.available_width(), 124.0));
                ui.vertical(|ui| {
                    ui.spacing_mut().item_spacing.y = 3.0;
                    ui.label(RichText::new(heading).small().weak());
                    lines.iter().for_each(|line| _ = ui.label(style::prose(ui, line, palette.text)));
                });
            });
        }
    });
}
