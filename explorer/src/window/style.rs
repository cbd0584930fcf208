//! The window's fonts, spacing and colours, and the few widgets that they call for.

use egui::{
    Button, Color32, Context, CornerRadius, FontDefinitions, FontFamily, FontId, Frame, Margin, Painter,
    Pos2, RichText, Sense, Stroke, TextEdit, TextStyle, Ui, Visuals, vec2,
};
use stridewise_core::Severity;
use stridewise_core::scene::Theme;

use crate::render::screen::color;

pub(super) const CODE: FontId = FontId::monospace(12.0);

/// The colours of the theme in force.
#[derive(Clone, Copy)]
pub(super) struct Palette {
    pub picture: Theme,
    pub page: Color32,
    pub panel: Color32,
    pub text: Color32,
    pub weak: Color32,
    pub rule: Color32,
    pub accent: Color32,
    pub fault: Color32,
    pub warning: Color32,
    pub keyword: Color32,
    pub number: Color32,
}

impl Palette {
    fn new(dark: bool) -> Self {
        let picture = if dark { Theme::DARK } else { Theme::LIGHT };
        let pick = |on_dark: [u8; 3], on_light: [u8; 3]| {
            let [red, green, blue] = if dark { on_dark } else { on_light };
            Color32::from_rgb(red, green, blue)
        };
        Self {
            picture,
            page: color(picture.background),
            panel: pick([0x19, 0x1d, 0x26], [0xf3, 0xf5, 0xf8]),
            text: color(picture.text),
            weak: color(picture.weak_text),
            rule: color(picture.rule),
            accent: color(picture.accent),
            fault: color(picture.fault),
            warning: color(picture.warning),
            keyword: pick([0xcf, 0x9d, 0xf2], [0x82, 0x39, 0xb5]),
            number: pick([0x7f, 0xd8, 0xbe], [0x06, 0x70, 0x5a]),
        }
    }

    pub fn of(ui: &Ui) -> Self {
        Self::new(ui.visuals().dark_mode)
    }

    pub fn severity(&self, severity: Severity) -> Color32 {
        match severity {
            Severity::Error => self.fault,
            Severity::Warning => self.warning,
            Severity::Hint => self.weak,
        }
    }

    /// A wash of `color` over the page.
    pub fn tint(&self, color: Color32) -> Color32 {
        self.page.lerp_to_gamma(color, 0.13)
    }

    fn visuals(&self, mut visuals: Visuals) -> Visuals {
        let raised = |share| self.panel.lerp_to_gamma(self.text, share);
        let widgets = &mut visuals.widgets;
        for (widget, fill) in [
            (&mut widgets.noninteractive, self.panel),
            (&mut widgets.inactive, raised(0.08)),
            (&mut widgets.hovered, raised(0.15)),
            (&mut widgets.active, raised(0.22)),
            (&mut widgets.open, raised(0.15)),
        ] {
            (widget.bg_fill, widget.weak_bg_fill, widget.fg_stroke.color) = (fill, fill, self.text);
            (widget.corner_radius, widget.expansion) = (CornerRadius::same(5), 0.0);
        }
        widgets.inactive.bg_fill = raised(0.16);
        widgets.noninteractive.bg_stroke = Stroke::new(1.0, self.rule);
        widgets.hovered.bg_stroke = Stroke::new(1.0, self.rule);
        widgets.active.bg_stroke = Stroke::new(1.0, self.accent);
        visuals.selection.bg_fill = self.page.lerp_to_gamma(self.accent, 0.28);
        visuals.selection.stroke = Stroke::new(1.0, self.text);
        (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) =
            (self.panel, self.panel, self.page);
        visuals.window_stroke = Stroke::new(1.0, self.rule);
        visuals.weak_text_color = Some(self.weak);
        (visuals.hyperlink_color, visuals.warn_fg_color, visuals.error_fg_color) =
            (self.accent, self.warning, self.fault);
        visuals.slider_trailing_fill = true;
        // A blinking cursor would keep an idle window redrawing.
        visuals.text_cursor.blink = false;
        visuals.text_cursor.stroke = Stroke::new(2.0, self.accent);
        visuals
    }
}

pub(super) fn install(context: &Context) {
    // The proportional font has no → or ∘; the monospaced one does.
    let mut fonts = FontDefinitions::default();
    let monospaced = fonts.families.get(&FontFamily::Monospace).and_then(|names| names.first().cloned());
    fonts.families.entry(FontFamily::Proportional).or_default().extend(monospaced);
    context.set_fonts(fonts);
    context.set_visuals_of(egui::Theme::Dark, Palette::new(true).visuals(Visuals::dark()));
    context.set_visuals_of(egui::Theme::Light, Palette::new(false).visuals(Visuals::light()));
    context.all_styles_mut(|style| {
        style.text_styles.extend([
            (TextStyle::Body, FontId::proportional(14.0)),
            (TextStyle::Button, FontId::proportional(14.0)),
            (TextStyle::Small, FontId::proportional(12.0)),
            (TextStyle::Heading, FontId::proportional(19.0)),
            (TextStyle::Monospace, CODE),
        ]);
        style.spacing.item_spacing = vec2(8.0, 5.0);
        style.spacing.button_padding = vec2(9.0, 3.0);
        style.spacing.interact_size.y = 23.0;
        style.spacing.scroll = egui::style::ScrollStyle::thin();
    });
}

/// A panel's frame.
pub(super) fn filled(fill: Color32, across: i8, down: i8) -> Frame {
    Frame::new().fill(fill).inner_margin(Margin::symmetric(across, down))
}

/// The button that a place is mainly for.
pub(super) fn primary(ui: &Ui, text: &str) -> Button<'static> {
    let palette = Palette::of(ui);
    Button::new(RichText::new(text).color(palette.page)).fill(palette.accent)
}

/// A line of text to fill in, outlined so that it shows on the page's own colour.
pub(super) fn field<'a>(ui: &Ui, text: &'a mut String, hint: &'static str) -> TextEdit<'a> {
    let palette = Palette::of(ui);
    let frame = filled(palette.page, 6, 2).stroke((1.0, palette.rule)).corner_radius(5);
    TextEdit::singleline(text).hint_text(hint).frame(frame)
}

/// A tab, underlined while it is selected. Gives whether it was clicked.
pub(super) fn tab(ui: &mut Ui, selected: bool, text: &str) -> bool {
    let palette = Palette::of(ui);
    let text = RichText::new(text).color(if selected { palette.text } else { palette.weak });
    let response = ui.add(Button::new(text).frame_when_inactive(false));
    if selected {
        ui.painter().hline(
            response.rect.x_range().shrink(5.0),
            response.rect.bottom() + 1.0,
            (2.0, palette.accent),
        );
    }
    response.clicked()
}

/// A disc, a triangle or a ring, so that severities differ by more than colour.
pub(super) fn paint_severity(painter: &Painter, at: Pos2, severity: Severity, palette: &Palette) {
    let color = palette.severity(severity);
    let triangle = [vec2(0.0, -4.5), vec2(5.0, 4.0), vec2(-5.0, 4.0)].map(|corner| at + corner);
    match severity {
        Severity::Error => painter.circle_filled(at, 4.0, color),
        Severity::Warning => painter.add(egui::Shape::convex_polygon(triangle.into(), color, Stroke::NONE)),
        Severity::Hint => painter.circle_stroke(at, 3.5, (1.2, color)),
    };
}

pub(super) fn severity_mark(ui: &mut Ui, severity: Severity) {
    let (rect, _) = ui.allocate_exact_size(vec2(10.0, 16.0), Sense::hover());
    paint_severity(ui.painter(), rect.center(), severity, &Palette::of(ui));
}

/// Words that stand in the place of something that cannot be shown.
pub(super) fn centred_note(ui: &mut Ui, words: &str) {
    ui.add_space(ui.available_height() * 0.35);
    let words = prose(ui, words, Palette::of(ui).weak);
    filled(Color32::TRANSPARENT, 40, 0).show(ui, |ui| ui.vertical_centered(|ui| ui.label(words)));
}

/// Prose in which `quoted` parts are code.
pub(super) fn prose(ui: &Ui, text: &str, color: Color32) -> egui::text::LayoutJob {
    let mut job = egui::text::LayoutJob::default();
    for (number, part) in text.split('`').enumerate() {
        let font_id = if number % 2 == 1 { CODE } else { TextStyle::Body.resolve(ui.style()) };
        job.append(
            part,
            0.0,
            egui::TextFormat { font_id, color, valign: egui::Align::Center, ..Default::default() },
        );
    }
    job
}
