//! The list of findings and layouts, in groups that fold, under a field that searches them.

use std::collections::BTreeMap;

use egui::{Align2, FontId, Id, Role, ScrollArea, Sense, Ui, WidgetInfo, pos2, vec2};
use stridewise_core::scene::Text;

use super::command::Command;
use super::style::{self, CODE, Palette};
use crate::outline::{Entry, Group};

const ROW: f32 = 22.0;
const DETAIL: FontId = FontId::monospace(11.0);
/// A list of no more entries than this starts with every group open.
const SHORT: usize = 24;

#[derive(Clone, Copy, PartialEq)]
enum Row {
    /// A group, with the number of its entries and whether they show.
    Heading(Group, usize, bool),
    Entry(usize),
}

#[derive(Default)]
pub(super) struct List {
    search: String,
    /// The groups that were opened or closed.
    is_open: BTreeMap<Group, bool>,
}

/// The entries, and where the user is among them.
pub(super) struct Listed<'a> {
    pub entries: &'a [Entry],
    pub selected: Option<usize>,
    /// Entries of other kernels show only in a search.
    pub kernel: Option<usize>,
}

pub(super) fn search_id() -> Id {
    Id::unique("search")
}

impl List {
    /// The entries that belong in it, in its order, whether or not their groups are open.
    pub fn order(&self, Listed { entries, kernel, .. }: &Listed) -> Vec<usize> {
        let words: Vec<String> = self.search.split_whitespace().map(str::to_lowercase).collect();
        let is_wanted = |entry: &Entry| match &words[..] {
            [] => entry.finding.is_some() || entry.kernel.is_none() || entry.kernel == *kernel,
            _ => {
                let text = format!("{} {} {}", entry.label, entry.detail, entry.line).to_lowercase();
                words.iter().all(|word| text.contains(word))
            }
        };
        let mut order: Vec<usize> = (0..entries.len())
            .filter(|&at| entries[at].overview.is_none() && is_wanted(&entries[at]))
            .collect();
        order.sort_by_key(|&at| entries[at].group);
        order
    }

    fn rows(&self, listed: &Listed) -> Vec<Row> {
        let (order, mut rows) = (self.order(listed), Vec::new());
        let group_of = |at: &usize| listed.entries[*at].group;
        for members in order.chunk_by(|one, next| group_of(one) == group_of(next)) {
            let group = group_of(&members[0]);
            let by_default = order.len() <= SHORT || matches!(group, Group::Findings | Group::Values);
            let is_open = !self.search.trim().is_empty() || *self.is_open.get(&group).unwrap_or(&by_default);
            rows.push(Row::Heading(group, members.len(), is_open));
            rows.extend(members.iter().filter(|_| is_open).copied().map(Row::Entry));
        }
        rows
    }

    /// `reveal` scrolls to the selected entry.
    pub fn show(&mut self, ui: &mut Ui, listed: &Listed, reveal: bool, commands: &mut Vec<Command>) {
        let revealed = listed.selected.filter(|_| reveal);
        self.is_open.extend(revealed.map(|at| (listed.entries[at].group, true)));
        let field = style::field(ui, &mut self.search, "Search names, layouts and findings").id(search_id());
        let field = ui.add(field.desired_width(f32::INFINITY)).accessible_name("Search");
        if field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter)) {
            commands.extend(self.order(listed).first().copied().map(Command::Select));
        }
        let rows = self.rows(listed);
        if rows.is_empty() && !self.search.trim().is_empty() {
            ui.weak("Nothing matches.");
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        let area = ScrollArea::vertical().id_salt("entries").auto_shrink(false).animated(false);
        area.min_scrolled_height(0.0).show_rows(ui, ROW, rows.len(), |ui, visible| {
            if let Some(row) = revealed.and_then(|at| rows.iter().position(|row| *row == Row::Entry(at))) {
                let top = ui.cursor().min + vec2(0.0, (row as f32 - visible.start as f32) * ROW);
                ui.scroll_to_rect(egui::Rect::from_min_size(top, vec2(1.0, ROW)), None);
            }
            for &row in &rows[visible] {
                match row {
                    Row::Heading(group, count, is_open) if heading(ui, group, count, is_open) => {
                        self.is_open.insert(group, !is_open);
                        ui.ctx().request_repaint();
                    }
                    Row::Entry(at) if entry(ui, &listed.entries[at], listed.selected == Some(at)) => {
                        commands.push(Command::Select(at));
                    }
                    _ => {}
                }
            }
        });
    }
}

fn button(ui: &mut Ui, name: &str, selected: bool, is_lit: bool) -> egui::Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, selected, name));
    if is_lit {
        ui.painter().rect_filled(rect, 5.0, ui.visuals().selection.bg_fill);
    } else if response.hovered() || response.has_focus() {
        ui.painter().rect_filled(rect, 5.0, ui.visuals().widgets.inactive.weak_bg_fill);
    }
    response
}

fn heading(ui: &mut Ui, group: Group, count: usize, is_open: bool) -> bool {
    let (palette, response) =
        (Palette::of(ui), button(ui, &format!("{}, {count}", group.title()), is_open, false));
    let at = |x: f32| pos2(response.rect.left() + x, response.rect.center().y);
    let corners = [vec2(-2.0, -4.0), vec2(3.0, 0.0), vec2(-2.0, 4.0)];
    let corners = corners.map(|corner| at(9.0) + if is_open { vec2(-corner.y, corner.x) } else { corner });
    ui.painter().add(egui::Shape::convex_polygon(corners.into(), palette.weak, egui::Stroke::NONE));
    let title = ui.painter().text(
        at(20.0),
        Align2::LEFT_CENTER,
        group.title(),
        FontId::proportional(13.0),
        palette.text,
    );
    ui.painter().text(at(28.0 + title.width()), Align2::LEFT_CENTER, count, DETAIL, palette.weak);
    response.clicked()
}

fn entry(ui: &mut Ui, entry: &Entry, selected: bool) -> bool {
    let response = button(ui, &format!("{}, line {}", entry.label, entry.line), selected, selected);
    let (palette, painter, rect) = (Palette::of(ui), ui.painter(), response.rect);
    let at = |x: f32| pos2(rect.left() + x, rect.center().y);
    match entry.severity() {
        Some(severity) => style::paint_severity(painter, at(22.0), severity, &palette),
        None => {
            let color = if entry.subjects.is_empty() { palette.rule } else { palette.accent };
            painter.rect_filled(egui::Rect::from_center_size(at(22.0), vec2(6.0, 6.0)), 1.0, color);
        }
    }
    let room = rect.width() - 82.0;
    let label =
        Text::shortened(&entry.label, CODE.size, if entry.value.is_some() { room * 0.6 } else { room * 0.8 });
    let label = painter.text(at(34.0), Align2::LEFT_CENTER, label, CODE, palette.text);
    let detail = Text::shortened(&entry.detail.replace('`', ""), DETAIL.size, room - label.width() - 8.0);
    painter.text(at(34.0 + label.width() + 10.0), Align2::LEFT_CENTER, detail, DETAIL, palette.weak);
    painter.text(at(rect.width() - 10.0), Align2::RIGHT_CENTER, entry.line, DETAIL, palette.weak);
    let details = |ui: &mut Ui| _ = ui.label(style::prose(ui, &entry.detail, palette.text));
    response.on_hover_ui(details).clicked()
}
