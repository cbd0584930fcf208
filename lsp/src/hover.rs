//! Hovers: a value, what is known of it, and its picture.

use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use stridewise_core::{Binding, Fact, Subject};
use tower_lsp::lsp_types::{Hover, HoverContents};

use crate::commands::{self, At};
use crate::editor::Pictures;
use crate::markup::{Markup, code};
use crate::session::Session;
use crate::snapshot::Snapshot;

/// Further values of a name are listed without their facts, and past this only counted.
const MAX_VALUES: usize = 12;
/// VS Code cuts a hover off at 100,000 characters.
const MAX_IMAGE_BYTES: usize = 90_000;
const ESCAPED_IN_LINKS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'=').remove(b'/');

pub(crate) fn hover(session: &Session, snapshot: &Snapshot, offset: usize, at: &At) -> Option<Hover> {
    let markup = session.editor().hover_markup;
    let bindings = snapshot.described_at(offset, &session.workspace);
    let (mut text, known, subject, location) = match bindings.first() {
        Some(&(first, location)) => {
            let values: Vec<&Binding> = bindings.iter().map(|(binding, _)| *binding).collect();
            let described = values.iter().find(|binding| binding.layout.is_ok()).unwrap_or(&first);
            (
                describe(&values, described, markup),
                facts(&described.facts, markup),
                described.subject.as_ref(),
                location,
            )
        }
        None => {
            let subject = snapshot.operation_at(offset)?;
            // Editors show a finding beside the hover, and the verdict would only repeat it.
            let is_reported =
                snapshot.diagnostics().any(|found| found.location.bytes == subject.location().bytes);
            let mut known = subject.facts();
            known.retain(|fact| !(is_reported && fact.name == "verdict"));
            (String::new(), facts(&known, markup), Some(subject), subject.location())
        }
    };
    let picture = subject
        .and_then(|subject| picture(subject, snapshot.preferences.pictures, markup))
        .unwrap_or_default();
    text += &known;
    // Above the picture, which may be taller than the hover.
    let has_links = markup == Markup::Markdown && snapshot.preferences.command_links;
    if has_links && subject.is_some() && text.len() + picture.len() > 0 {
        let arguments = escape_for_url(&serde_json::json!([at]).to_string());
        let links =
            commands::ON_A_LAYOUT.map(|(title, name)| format!("[{title}](command:{name}?{arguments})"));
        _ = writeln!(text, "{}\n", links.join(" · "));
    }
    text += &picture;
    let range = snapshot.text.locate(location.bytes.clone()).map(|(_, range)| range);
    (!text.is_empty()).then(|| Hover { contents: HoverContents::Markup(markup.content(text)), range })
}

fn describe(values: &[&Binding], described: &Binding, markup: Markup) -> String {
    let line = |binding: &&Binding| match &binding.layout {
        Ok(layout) => format!("{} = {layout}", binding.name),
        Err(unknown) => format!("{} = {}", binding.name, unknown.partial.as_deref().unwrap_or("unknown")),
    };
    let labelled = |binding: &&Binding| {
        let names = binding.facts.iter().filter(|fact| fact.name == "configuration" && values.len() > 1);
        names.fold(line(binding), |line, name| format!("{line}  # {}", name.text))
    };
    let lines: Vec<String> = values.iter().take(MAX_VALUES).map(labelled).collect();
    let mut text = markup.block("stridewise", &lines.join("\n"));
    if values.len() > 1 {
        let which = described.layout.as_deref().map(|layout| format!(" Below: {}", code(layout)));
        _ = writeln!(
            text,
            "This line is reached with {} values.{}\n",
            values.len(),
            which.unwrap_or_default()
        );
    }
    if let Some(unknown) = values.iter().find_map(|binding| binding.layout.as_ref().err()) {
        _ = writeln!(text, "Not determined: {}\n", markup.prose(&unknown.reason));
        if !unknown.missing.is_empty() {
            let names: Vec<String> = unknown.missing.iter().map(|name| code(name)).collect();
            _ = writeln!(
                text,
                "It needs {}. A `stridewise: assume` comment can state them.\n",
                names.join(", ")
            );
        }
    }
    text
}

/// Facts are plain text and may quote the user's file, so they go in a block where nothing is markup.
fn facts(facts: &[Fact], markup: Markup) -> String {
    let Some(width) = facts.iter().map(|fact| fact.name.chars().count()).max() else { return String::new() };
    let indent = format!("\n{:width$}  ", "");
    let line = |fact: &Fact| format!("{:width$}  {}", fact.name, fact.text.replace('\n', &indent));
    markup.block("text", &facts.iter().map(line).collect::<Vec<_>>().join("\n"))
}

/// An image where the editor shows them, and else a grid in text.
fn picture(subject: &Subject, pictures: Pictures, markup: Markup) -> Option<String> {
    let shows_images = markup == Markup::Markdown && pictures != Pictures::Off;
    let svg = shows_images.then(|| subject.svg(pictures == Pictures::Dark)).flatten();
    let image = svg.map(|svg| format!("![layout](data:image/svg+xml,{})\n", escape_for_url(&svg)));
    image
        .filter(|image| image.len() <= MAX_IMAGE_BYTES)
        .or_else(|| Some(markup.block("text", &subject.text_grid()?)))
}

fn escape_for_url(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED_IN_LINKS).to_string()
}
