//! The bar that chooses a kernel and one of its instances, and leads back to their overview.

use egui::{ComboBox, RichText, Ui};
use stridewise_core::{Instance, InstanceId, Kernel};

use super::command::Command;
use super::style::{self, Palette};
use crate::outline;

pub(super) struct Picker<'a> {
    pub kernels: &'a [Kernel],
    pub kernel: usize,
    pub chosen: &'a [InstanceId],
    pub is_on_overview: bool,
}

fn marked(ui: &Ui, name: &str, has_faults: bool) -> RichText {
    let text = RichText::new(name).monospace();
    if has_faults { text.color(Palette::of(ui).warning) } else { text }
}

impl Picker<'_> {
    pub fn show(&self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let kernel = &self.kernels[self.kernel];
        ui.horizontal(|ui| {
            if style::tab(ui, self.is_on_overview, "Overview") {
                commands.push(Command::ShowOverview(None));
            }
            let label = ui.weak("kernel");
            let width = (ui.available_width() * 0.3).floor();
            let kernels = combo(ui, "kernel", &kernel.name, width, |ui| {
                for (number, other) in self.kernels.iter().enumerate() {
                    let name = format!("{}, line {}", other.name, other.location.start().line);
                    let name = marked(ui, &name, other.instances.iter().any(|own| own.has_faults));
                    let button = egui::Button::selectable(number == self.kernel, name);
                    let button = ui.add_enabled(!other.instances.is_empty(), button);
                    if button.on_disabled_hover_text(other.unchecked.as_deref().unwrap_or_default()).clicked()
                    {
                        commands.push(Command::ShowOverview(Some(number)));
                    }
                }
            });
            kernels.labelled_by(label.id);
            let Some(current) = outline::instance_of(kernel, self.chosen) else { return };
            let label = ui.weak(match kernel.instances.len() {
                1 => "instance".into(),
                count => format!("{count} instances"),
            });
            let instances = combo(ui, "instance", &current.name, ui.available_width(), |ui| {
                let mut is_clicked = |own: &&Instance| {
                    ui.selectable_label(own.name == current.name, marked(ui, &own.name, own.has_faults))
                        .clicked()
                };
                let clicked: Vec<_> = kernel.instances.iter().filter(|own| is_clicked(own)).collect();
                commands.extend(clicked.first().map(|own| Command::ChooseInstance(own.id.clone())));
            });
            instances.labelled_by(label.id);
        });
    }
}

fn combo(ui: &mut Ui, id: &str, current: &str, width: f32, options: impl FnOnce(&mut Ui)) -> egui::Response {
    let show = |ui: &mut Ui| {
        let combo = ComboBox::from_id_salt(id).selected_text(RichText::new(current).monospace());
        let options = |ui: &mut Ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            options(ui);
        };
        combo.width(width).height(420.0).truncate().show_ui(ui, options).response
    };
    ui.allocate_ui(egui::vec2(width, ui.spacing().interact_size.y), show).inner
}
