//! The list of findings and layouts.

use egui::{Align2, FontId, Role, ScrollArea, Sense, Ui, WidgetInfo, pos2, vec2};
use stridewise_core::scene::Text;

use super::command::Command;
use super::style::{self, CODE, Palette};
use crate::outline::Entry;

const ROW: f32 = 23.0;
const DETAIL: FontId = FontId::monospace(11.0);

/// `reveal` scrolls to the selected entry.
pub(super) fn show(
    ui: &mut Ui,
    entries: &[Entry],
    selected: Option<usize>,
    reveal: bool,
    commands: &mut Vec<Command>,
) {
    let findings = entries.iter().filter(|entry| entry.finding.is_some()).count();
    ui.horizontal(|ui| {
        ui.add_space(8.0);
        let count = |number, noun| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
        ui.weak(format!("{}, {}", count(findings, "finding"), count(entries.len() - findings, "layout")));
    });
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().id_salt("entries").auto_shrink(false).animated(false).show_rows(
        ui,
        ROW,
        entries.len(),
        |ui, visible| {
            if let Some(selected) = selected.filter(|_| reveal) {
                let top = ui.cursor().min + vec2(0.0, (selected as f32 - visible.start as f32) * ROW);
                ui.scroll_to_rect(egui::Rect::from_min_size(top, vec2(1.0, ROW)), None);
            }
            for position in visible {
                if row(ui, &entries[position], selected == Some(position)) {
                    commands.push(Command::Select(position));
                }
            }
        },
    );
}

fn row(ui: &mut Ui, entry: &Entry, selected: bool) -> bool {
    let palette = Palette::of(ui);
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::click());
    let name = format!("{}, line {}", entry.label, entry.line);
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, selected, &name));
    let painter = ui.painter();
    if selected {
        painter.rect_filled(rect, 5.0, ui.visuals().selection.bg_fill);
    } else if response.hovered() || response.has_focus() {
        painter.rect_filled(rect, 5.0, ui.visuals().widgets.inactive.weak_bg_fill);
    }
    let at = |x: f32| pos2(rect.left() + x, rect.center().y);
    match entry.severity() {
        Some(severity) => style::paint_severity(painter, at(12.0), severity, &palette),
        None => {
            let color = if entry.subjects.is_empty() { palette.rule } else { palette.accent };
            painter.rect_filled(egui::Rect::from_center_size(at(12.0), vec2(6.0, 6.0)), 1.0, color);
        }
    }
    let room = rect.width() - 72.0;
    let label =
        Text::shortened(&entry.label, CODE.size, if entry.value.is_some() { room * 0.6 } else { room * 0.8 });
    let label = painter.text(at(24.0), Align2::LEFT_CENTER, label, CODE, palette.text);
    let detail = Text::shortened(&entry.detail.replace('`', ""), DETAIL.size, room - label.width() - 8.0);
    painter.text(at(24.0 + label.width() + 10.0), Align2::LEFT_CENTER, detail, DETAIL, palette.weak);
    painter.text(at(rect.width() - 10.0), Align2::RIGHT_CENTER, entry.line, DETAIL, palette.weak);
    let details = style::prose(ui, &entry.detail, palette.text);
    response.on_hover_text(details).clicked()
}
