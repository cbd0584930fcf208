//! The page that opens when there is no file: the gallery of examples, and recent files.

use std::path::PathBuf;

use egui::{
    CentralPanel, Context, FontId, Frame, Rect, RichText, Role, ScrollArea, Sense, StrokeKind, Ui,
    WidgetInfo, vec2,
};
use stridewise_core::scene::{Body, Choices, Picture, Scene};
use stridewise_core::{Engine, NoFiles, Options};
use stridewise_examples::{EXAMPLES, Example, FAULTS};

use super::command::{Command, Destination};
use super::style::{self, Palette};
use super::waker;
use crate::background::Latest;
use crate::document::Document;
use crate::outline::{self, Target};
use crate::render::{self, screen};

const NARROWEST_CARD: f32 = 270.0;
/// The example that is pictured by its overview.
const WHOLE_KERNEL: &str = "tiled_gemm.cu";
const GAP: f32 = 14.0;
const THUMBNAIL_HEIGHT: f32 = 150.0;
const WORDS_HEIGHT: f32 = 72.0;

pub(super) struct Home {
    painter: Latest<(), Vec<Option<Picture>>>,
    /// Each example's picture, with its drawing for the present theme and width. Nothing until it is asked for.
    thumbnails: Option<Vec<(Option<Picture>, Option<Scene>)>>,
}

impl Home {
    pub fn new(context: &Context) -> Self {
        let painter = Latest::start(|()| EXAMPLES.iter().map(thumbnail).collect(), waker(context));
        Self { painter, thumbnails: None }
    }

    pub fn is_busy(&self) -> bool {
        self.painter.is_busy()
    }

    pub fn show(&mut self, ui: &mut Ui, recent: &[PathBuf], commands: &mut Vec<Command>) {
        if let Some(Ok(pictures)) = self.painter.answer() {
            self.thumbnails = Some(pictures.into_iter().map(|picture| (picture, None)).collect());
        } else if self.thumbnails.is_none() {
            self.thumbnails = Some(Vec::new());
            self.painter.ask(());
        }
        let palette = Palette::of(ui);
        CentralPanel::no_frame().frame(Frame::new().fill(palette.panel)).show(ui, |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                style::filled(palette.panel, 28, 14).show(ui, |ui| {
                    welcome(ui, recent, commands);
                    for (title, examples) in [
                        ("Four faults that compile without a word", 0..FAULTS),
                        ("A tour of the views", FAULTS..EXAMPLES.len()),
                    ] {
                        ui.add_space(10.0);
                        ui.label(RichText::new(title).size(16.0));
                        self.cards(ui, examples, commands);
                    }
                });
            });
        });
    }

    fn cards(&mut self, ui: &mut Ui, examples: std::ops::Range<usize>, commands: &mut Vec<Command>) {
        let fitting = (ui.available_width() + GAP) / (NARROWEST_CARD + GAP);
        let columns = if fitting >= 4.0 { 4 } else { 2 };
        let width = ((ui.available_width() + GAP) / columns as f32 - GAP).floor();
        for row in examples.collect::<Vec<_>>().chunks(columns) {
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = GAP;
                let clicked = row.iter().filter(|&&number| self.card(ui, number, width));
                commands.extend(clicked.map(|&number| Command::Leave(Destination::Example(number))));
            });
            ui.add_space(GAP - ui.spacing().item_spacing.y);
        }
    }

    fn card(&mut self, ui: &mut Ui, number: usize, width: f32) -> bool {
        let (palette, example) = (Palette::of(ui), &EXAMPLES[number]);
        let (rect, response) =
            ui.allocate_exact_size(vec2(width, THUMBNAIL_HEIGHT + WORDS_HEIGHT), Sense::click());
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, example.title));
        if !ui.is_rect_visible(rect) {
            return response.clicked();
        }
        let painter = ui.painter();
        let outline = if response.hovered() || response.has_focus() {
            (2.0, palette.accent)
        } else {
            (1.0, palette.rule)
        };
        painter.rect(rect, 8.0, palette.page, outline, StrokeKind::Inside);
        let frame = Rect::from_min_size(rect.min, vec2(width, THUMBNAIL_HEIGHT)).shrink(4.0);
        if let Some((Some(picture), scene)) =
            self.thumbnails.as_mut().and_then(|thumbnails| thumbnails.get_mut(number))
        {
            // A plot's axes need more room than a card has, so it is drawn large and shrunk.
            let scale = match picture.body {
                Body::Plot(_) => 0.55,
                Body::Diagram(_) => 0.4,
                Body::Figure(_) => 1.0,
            };
            let size = (frame.size() / scale).into();
            scene.take_if(|scene| scene.size != size || scene.background != palette.picture.background);
            let scene = scene.get_or_insert_with(|| {
                render::opening_scene(picture, None, Some(size), true, &palette.picture)
            });
            screen::paint(&painter.with_clip_rect(frame), scene, frame.min.round(), scale);
        }
        painter.hline(rect.x_range().shrink(1.0), frame.bottom() + 4.0, (1.0, palette.rule));
        let corner = frame.left_bottom() + vec2(8.0, 12.0);
        painter.text(corner, egui::Align2::LEFT_TOP, example.title, FontId::proportional(15.0), palette.text);
        let words = painter.layout(
            example.description.into(),
            FontId::proportional(12.5),
            palette.weak,
            width - 24.0,
        );
        painter.galley(corner + vec2(0.0, 22.0), words, palette.weak);
        response.on_hover_cursor(egui::CursorIcon::PointingHand).clicked()
    }
}

/// The picture that an example opens with, bare of labels.
fn thumbnail(example: &Example) -> Option<Picture> {
    let source = Document::untitled(example.file, example.text).source();
    let analysis = Engine::default().analyze(&source, &Options::default(), &NoFiles).ok()?;
    let mut entries = outline::entries(&analysis);
    let mut shown = Target::default().find(&entries)?;
    if example.file == WHOLE_KERNEL {
        outline::add_overviews(&analysis, &[], &mut entries);
        shown = outline::overview(&analysis, &entries, &Target::default()).ok()?;
    }
    let mut picture = entries[shown].picture(None, &Choices::new()).ok()?;
    if let Body::Figure(figure) = &mut picture.body {
        figure.strip_down();
    }
    Some(picture)
}

fn welcome(ui: &mut Ui, recent: &[PathBuf], commands: &mut Vec<Command>) {
    ui.horizontal(|ui| {
        ui.label(RichText::new("stridewise").size(26.0));
        ui.add_space(6.0);
        ui.weak("See a layout, see why it is wrong, and confirm it on a GPU.");
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            commands
                .extend(ui.add(style::primary(ui, "Open a file")).clicked().then_some(Command::ChooseFile));
            let start = Command::Leave(Destination::Worksheet(String::new()));
            commands.extend(
                ui.button("Start a worksheet")
                    .on_hover_text("Or just paste what CuTe printed")
                    .clicked()
                    .then_some(start),
            );
        });
    });
    if recent.is_empty() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.weak("Recent");
        for path in recent {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if ui.link(name).on_hover_text(path.display().to_string()).clicked() {
                commands.push(Command::Leave(Destination::File(path.clone())));
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_card_has_a_thumbnail() {
        for example in EXAMPLES {
            assert!(thumbnail(example).is_some(), "{}", example.file);
        }
    }
}
