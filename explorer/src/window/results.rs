//! What a run found: the prediction, the CPU and the GPU side by side, and charts of what was timed.

use egui::{RichText, Role, Sense, Ui, WidgetInfo, vec2};
use stridewise_core::{BankCost, BenchReport, Measurement, Prediction, Report, TrialReport};

use super::style::{self, Palette};
use crate::render::chart::{self, Bars};
use crate::render::screen;
use crate::runner::Outcome;

/// The chart of an outcome, if it has one.
pub(super) fn bars(outcome: &Outcome) -> Option<Bars> {
    match outcome {
        Outcome::Checked { .. } | Outcome::Tried(_) => None,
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
        Outcome::Tried(report) => {
            let (verdict, color) = match (report.agrees(), report.written.is_wrong) {
                (false, _) => ("Not as predicted", palette.warning),
                (true, false) => ("Not observed", palette.warning),
                (true, true) => ("Fault confirmed", palette.fault),
            };
            headline(ui, RichText::new(format!("{verdict} on {}", report.card)).color(color), &report.title);
        }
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
        Outcome::Tried(report) => tried(ui, report),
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
    let device = report.principal().card.as_deref().unwrap_or("the CPU");
    headline(ui, RichText::new(format!("{verdict} on {device}")).color(color), title);
}

fn headline(ui: &mut Ui, verdict: RichText, title: &str) {
    ui.horizontal(|ui| {
        ui.label(verdict.size(15.0));
        ui.add(egui::Label::new(style::prose(ui, title, Palette::of(ui).weak)).truncate());
    });
}

fn tried(ui: &mut Ui, TrialReport { prediction, written, control: (change, control), .. }: &TrialReport) {
    let cards = [
        (0.24, ("Prediction".to_owned(), vec![prediction.clone(), "a CPU cannot show this".into()])),
        (0.38, ("GPU, as written".to_owned(), vec![written.text.clone()])),
        (0.38, ("GPU, corrected".to_owned(), vec![control.text.clone(), change.clone()])),
    ];
    show_cards(ui, cards);
}

/// The count, then the details.
fn findings(found: &Measurement, prediction: &Prediction) -> Vec<String> {
    let visited = found.checked.end - found.checked.start;
    let part = if visited < found.size { " visited" } else { "" };
    let first = found.first_mismatch.as_ref().map(|first| match first.text == prediction.text {
        true => "the first is the predicted one".to_owned(),
        false => format!("first: {}", first.text),
    });
    let count = format!("{} wrong of {visited}{part}", found.mismatches);
    [count].into_iter().chain(first).chain(found.notes.iter().map(|note| note.trim().to_owned())).collect()
}

fn side_by_side(ui: &mut Ui, report: &Report) {
    let prediction = &report.prediction;
    let timed = |device: &str, found: &Measurement| {
        (format!("{device}, {:.3} ms", found.milliseconds), findings(found, prediction))
    };
    let cards = [
        (0.24, ("Prediction".to_owned(), vec![prediction.text.clone()])),
        (0.38, timed("CPU", &report.cpu)),
        (
            0.38,
            report
                .gpu
                .as_ref()
                .map_or_else(|| ("GPU".into(), vec!["not run".into()]), |found| timed("GPU", found)),
        ),
    ];
    show_cards(ui, cards);
}

/// Each has its share of the width, its heading and its lines.
fn show_cards(ui: &mut Ui, cards: [(f32, (String, Vec<String>)); 3]) {
    let palette = Palette::of(ui);
    let width = ui.available_width() - 2.0 * ui.spacing().item_spacing.x;
    ui.horizontal_top(|ui| {
        for (share, (heading, lines)) in cards {
            style::filled(palette.page, 10, 7).corner_radius(6).show(ui, |ui| {
                ui.vertical(|ui| {
                    ui.set_width((width * share).floor() - 20.0);
                    ui.set_min_height(124.0);
                    ui.spacing_mut().item_spacing.y = 2.0;
                    ui.label(RichText::new(heading).small().weak());
                    for (number, line) in lines.iter().enumerate() {
                        ui.label(RichText::new(line).size(if number == 0 { 14.0 } else { 12.0 }));
                    }
                });
            });
        }
    });
}
