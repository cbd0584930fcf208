//! The text editor, with line numbers, underlined findings, and values at the ends of lines.

use std::collections::BTreeMap;

use egui::text::{CCursor, CCursorRange, LayoutJob};
use egui::{
    Align2, FontId, Frame, Galley, Id, Margin, Painter, Pos2, Rect, ScrollArea, TextEdit, Ui, pos2, vec2,
};
use stridewise_core::Severity;
use stridewise_core::scene::Text;

use super::command::Command;
use super::highlight::{LINE_HEIGHT, highlight};
use super::style::{self, CODE, Palette};
use crate::document::Document;
use crate::outline::Entry;

/// The longest text that is shown. Laying one out takes about 200 bytes for each character.
const MOST_BYTES: usize = 1 << 20;
const GUTTER: i8 = 46;
const NOTE: FontId = FontId::monospace(11.0);

#[derive(Default)]
pub(super) struct Editor {
    /// The text that was last highlighted, and whether in the dark theme.
    highlighted: Option<(LayoutJob, bool)>,
    cursor_line: Option<u32>,
    /// A byte to which the cursor and the view are to go.
    jump: Option<usize>,
}

/// What the editor shows besides the text.
pub(super) struct Marks<'a> {
    pub entries: &'a [Entry],
    pub selected_line: Option<u32>,
    /// Whether the entries come from this very text, so that their bytes can be trusted.
    pub are_current: bool,
}

pub(super) fn id() -> Id {
    Id::unique("source text")
}

impl Editor {
    pub fn jump_to(&mut self, byte: usize) {
        self.jump = Some(byte);
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        document: &Document,
        read_only: bool,
        marks: &Marks,
        commands: &mut Vec<Command>,
    ) {
        let (palette, dark) = (Palette::of(ui), ui.visuals().dark_mode);
        if document.text().len() > MOST_BYTES {
            let words = format!(
                "This text is longer than {} MiB, which is the most that the window shows and edits.",
                MOST_BYTES >> 20
            );
            return style::centred_note(ui, &words);
        }
        let jump = self.jump.take().map(|byte| cursor_at(document.text(), byte));
        if let Some(cursor) = jump {
            let mut state = TextEdit::load_state(ui.ctx(), id()).unwrap_or_default();
            state.cursor.set_char_range(Some(CCursorRange::one(cursor)));
            state.store(ui.ctx(), id());
            self.cursor_line = None;
        }
        let highlighted = &mut self.highlighted;
        let mut layouter = |ui: &Ui, text: &dyn egui::TextBuffer, _: f32| {
            highlighted.take_if(|(job, was_dark)| job.text != text.as_str() || *was_dark != dark);
            let fresh = || (highlight(text.as_str(), document.language(), &palette), dark);
            let job = highlighted.get_or_insert_with(fresh).0.clone();
            ui.fonts_mut(|fonts| fonts.layout_job(job))
        };

        let (mut edited, mut frozen) = (document.text().to_owned(), document.text());
        let size = ui.available_size();
        let output = ScrollArea::both().id_salt("source").auto_shrink(false).animated(false).show(ui, |ui| {
            let backdrop = ui.painter().add(egui::Shape::Noop);
            let buffer: &mut dyn egui::TextBuffer = if read_only { &mut frozen } else { &mut edited };
            let mut output = TextEdit::multiline(buffer)
                .id(id())
                .code_editor()
                .frame(Frame::new().inner_margin(Margin { left: GUTTER, right: 10, top: 8, bottom: 8 }))
                .hint_text("(4,8):(8,1)   # type a layout, or paste one")
                .desired_width(size.x)
                .min_size(size)
                .layouter(&mut layouter)
                .show(ui);
            ui.ctx().accesskit_node_builder(id(), |node| node.set_label("Source text"));
            // The document keeps the history, across fixes and reloads too.
            output.state.clear_undoer();
            let page =
                Page { galley: &output.galley, origin: output.galley_pos, clip: ui.clip_rect(), palette };
            ui.painter().set(backdrop, page.decorate(ui.painter(), marks));
            if let Some(cursor) = jump {
                let rect = output.galley.pos_from_cursor(cursor).translate(output.galley_pos.to_vec2());
                let start =
                    rect.with_min_x(output.galley_pos.x - f32::from(GUTTER)).with_max_x(output.galley_pos.x);
                ui.scroll_to_rect(start.expand2(vec2(0.0, (size.y * 0.3).max(3.0 * LINE_HEIGHT))), None);
            }
            let pointer = output.response.hover_pos().filter(|_| marks.are_current);
            if let Some(finding) = pointer.and_then(|at| page.finding_at(at, marks.entries)) {
                let message = style::prose(ui, &finding.detail, palette.text);
                output.response.response.clone().on_hover_text_at_pointer(message);
            }
            output
        });

        let output = output.inner;
        let cursor =
            output.cursor_range.filter(|_| output.response.has_focus()).map(|range| range.primary.index.0);
        let line = cursor.map(|cursor| edited.chars().take(cursor).filter(|&c| c == '\n').count() as u32 + 1);
        let moved = line.is_some() && self.cursor_line.is_some() && line != self.cursor_line;
        let changed = edited != document.text();
        commands.extend(changed.then_some(Command::Typed(edited)));
        commands
            .extend(line.filter(|_| moved || changed || output.response.clicked()).map(Command::SelectLine));
        self.cursor_line = line;
    }
}

fn cursor_at(text: &str, byte: usize) -> CCursor {
    CCursor::new(text[..text.floor_char_boundary(byte)].chars().count())
}

/// The laid-out text, and where it is on the screen.
struct Page<'a> {
    galley: &'a Galley,
    origin: Pos2,
    clip: Rect,
    palette: Palette,
}

impl Page<'_> {
    /// Paints what goes over the text in the visible rows, and gives what goes under it.
    fn decorate(&self, painter: &Painter, marks: &Marks) -> egui::Shape {
        let mut first_on_line: BTreeMap<u32, &Entry> = BTreeMap::new();
        for entry in marks.entries {
            first_on_line.entry(entry.line).or_insert(entry);
        }
        let mut washes = Vec::new();
        // The numbers stay where they are while the text scrolls sideways under them.
        let gutter = self.clip.with_max_x(self.clip.left() + f32::from(GUTTER) - 4.0);
        painter.rect_filled(gutter, 0.0, self.palette.page);
        for (line, row) in (1..).zip(&self.galley.rows) {
            let rect = row.rect().translate(self.origin.to_vec2());
            if !rect.y_range().intersects(self.clip.y_range()) {
                continue;
            }
            let entry = first_on_line.get(&line).copied();
            let band = Rect::from_x_y_ranges(self.clip.x_range(), rect.y_range());
            let severity = entry.and_then(Entry::severity);
            let fault = severity
                .filter(|&severity| severity > Severity::Hint)
                .map(|grave| self.palette.severity(grave));
            let selected = marks.selected_line == Some(line);
            if let Some(wash) =
                fault.or(selected.then_some(self.palette.accent)).map(|color| self.palette.tint(color))
            {
                washes.push(egui::Shape::rect_filled(band, 0.0, wash));
                painter.rect_filled(band.with_max_x(gutter.right()), 0.0, wash);
            }
            if selected {
                painter.rect_filled(band.with_max_x(band.left() + 3.0), 0.0, self.palette.accent);
            }
            let at = pos2(gutter.right() - 4.0, rect.center().y);
            painter.text(at, Align2::RIGHT_CENTER, line, NOTE, self.palette.weak.gamma_multiply(0.75));
            if let Some(severity) = severity.filter(|_| line < 1000) {
                style::paint_severity(painter, pos2(band.left() + 11.0, at.y), severity, &self.palette);
            }
            if let Some(entry) = entry.filter(|_| rect.right() > gutter.right()) {
                self.note(painter, rect.right_center(), entry);
            }
        }
        for (entry, severity) in self.findings_in_sight(marks.entries).filter(|_| marks.are_current) {
            self.rects(entry).for_each(|rect| squiggle(painter, rect, self.palette.severity(severity)));
        }
        egui::Shape::Vec(washes)
    }

    /// The finding's label or the value, after the line's end, if there is room and it says something new.
    fn note(&self, painter: &Painter, end: Pos2, entry: &Entry) {
        let (text, color) = match &entry.finding {
            Some(finding) if finding.label.is_empty() => {
                (entry.label.clone(), self.palette.severity(finding.severity))
            }
            Some(finding) => (finding.label.replace('`', ""), self.palette.severity(finding.severity)),
            None if entry.value.is_none()
                || entry.statement.replace(' ', "").contains(&entry.detail.replace(' ', "")) =>
            {
                return;
            }
            None => (entry.detail.clone(), self.palette.weak),
        };
        let room = self.clip.right() - end.x - 28.0;
        if Text::width(&text, NOTE.size) <= room {
            let galley = painter.layout_no_wrap(text, NOTE, color);
            let rect = Align2::LEFT_CENTER.anchor_size(end + vec2(14.0, 0.0), galley.size());
            painter.rect_filled(rect.expand2(vec2(4.0, 1.0)), 3.0, self.palette.tint(color));
            painter.galley(rect.min, galley, color);
        }
    }

    /// The visible stretches of row that an entry's text covers.
    fn rects(&self, entry: &Entry) -> impl Iterator<Item = Rect> {
        let place = |byte| self.galley.layout_from_cursor(cursor_at(self.galley.text(), byte));
        let (from, to) = (place(entry.bytes.start), place(entry.bytes.end));
        let rows = self.galley.rows.iter().enumerate().take(to.row + 1).skip(from.row);
        rows.map(move |(number, row)| {
            let mut rect = row.rect();
            if number == to.row {
                rect.max.x = row.pos.x + row.x_offset(to.column);
            }
            if number == from.row {
                rect.min.x = row.pos.x + row.x_offset(from.column);
            }
            rect.with_max_x(rect.max.x.max(rect.min.x + CODE.size / 2.0)).translate(self.origin.to_vec2())
        })
        .filter(|rect| rect.intersects(self.clip))
    }

    /// Placing a finding takes a walk through the text, so only these are placed.
    fn findings_in_sight<'a>(&self, entries: &'a [Entry]) -> impl Iterator<Item = (&'a Entry, Severity)> {
        let text = self.galley.text();
        let [first, last] = [pos2(self.origin.x, self.clip.top()), self.clip.max].map(|corner| {
            let character = self.galley.cursor_from_pos(corner - self.origin).index.0;
            text.char_indices().nth(character).map_or(text.len(), |(byte, _)| byte)
        });
        let findings = entries.iter().map_while(|entry| Some((entry, entry.severity()?)));
        findings.filter(move |(entry, _)| first <= entry.bytes.end && entry.bytes.start <= last)
    }

    fn finding_at<'a>(&self, at: Pos2, entries: &'a [Entry]) -> Option<&'a Entry> {
        let mut findings = self.findings_in_sight(entries).map(|(entry, _)| entry);
        findings.find(|entry| self.rects(entry).any(|rect| rect.contains(at)))
    }
}

fn squiggle(painter: &Painter, rect: Rect, color: egui::Color32) {
    let point =
        |step: u32| pos2(rect.left() + 2.5 * step as f32, rect.bottom() + 0.5 - 2.0 * (step % 2) as f32);
    painter.line((0..=(rect.width() / 2.5) as u32).map(point).collect(), (1.0, color));
}
