//! A picture with all that goes with it: its words, its controls and its subject's properties.

use std::collections::BTreeMap;

use super::diagram::Diagram;
use super::figure::{Figure, Spot};
use super::map::Map;
use super::plot::Plot;
use super::shapes::{Align, Point, Scene, Text};
use super::theme::Theme;

const HEADING_FONT: f32 = 15.0;
const SUMMARY_FONT: f32 = 11.5;

/// A way to look at a value or an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum View {
    /// The routes of a kernel's data, and its shared memory.
    Overview,
    /// The elements that a race, a hole or a disagreement of layouts is about.
    Elements,
    /// A, B and the result of a composition, with the path from one to the next.
    Composition,
    /// The tiles of a divide or a product.
    Tiles,
    /// The layout that an operation went wrong on.
    Operand,
    /// A view on its parent.
    Slice,
    /// What a layout spans, against its buffer.
    Allocation,
    /// An offset as computed, against its true value.
    Overflow,
    /// The elements that one program of a Triton kernel touches, and which program covers what.
    Programs,
    /// The shared-memory banks that one warp uses, phase by phase.
    Banks,
    /// The sectors of memory that one warp's instruction touches.
    Sectors,
    /// Numbers against what they may be.
    Limits,
    /// The operands of a call that is refused.
    Shapes,
    /// The three operands of an MMA, by thread and value.
    Mma,
    /// The source and the destination of a tiled copy, by thread and value.
    Copy,
    /// A layout before and after its swizzle.
    Swizzle,
    /// Coordinates to offsets.
    Map,
    /// A layout of (thread, value), drawn on the tile that it covers.
    Threads,
    /// The way of one element through a block, or all that one thread touches.
    Journey,
    /// The conflicts of all accesses to a tile of shared memory, under a swizzle or a padding that can be changed.
    Workbench,
}

impl View {
    /// Every view, the more particular ones first.
    pub const ALL: &[View] = &[
        View::Overview,
        View::Elements,
        View::Composition,
        View::Tiles,
        View::Operand,
        View::Slice,
        View::Allocation,
        View::Overflow,
        View::Programs,
        View::Banks,
        View::Sectors,
        View::Limits,
        View::Shapes,
        View::Mma,
        View::Copy,
        View::Swizzle,
        View::Map,
        View::Threads,
        View::Journey,
        View::Workbench,
    ];

    /// Its title, such as `Composition`.
    pub fn name(self) -> &'static str {
        self.names().0
    }

    /// The word for it on the command line, such as `composition`.
    pub fn word(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            View::Overview => ("Overview", "overview"),
            View::Elements => ("Elements", "elements"),
            View::Journey => ("Journey", "journey"),
            View::Composition => ("Composition", "composition"),
            View::Tiles => ("Tiles", "tiles"),
            View::Operand => ("Operand", "operand"),
            View::Slice => ("Slice", "slice"),
            View::Allocation => ("Allocation", "allocation"),
            View::Overflow => ("Overflow", "overflow"),
            View::Programs => ("Programs", "programs"),
            View::Banks => ("Banks", "banks"),
            View::Sectors => ("Sectors", "sectors"),
            View::Limits => ("Limits", "limits"),
            View::Shapes => ("Shapes", "shapes"),
            View::Mma => ("MMA", "mma"),
            View::Copy => ("Copy", "copy"),
            View::Swizzle => ("Swizzle", "swizzle"),
            View::Map => ("Map", "map"),
            View::Threads => ("Threads", "threads"),
            View::Workbench => ("Workbench", "workbench"),
        }
    }
}

/// Values for a picture's controls, by name. A control that is left out has its default, and a value
/// that is out of range is brought into it.
pub type Choices = BTreeMap<String, i128>;

/// Something that can be chosen about a picture.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Control {
    /// Its key in [`Choices`].
    pub name: String,
    /// The value that the picture was made with.
    pub value: i128,
    /// The least value.
    pub least: i128,
    /// The greatest value.
    pub most: i128,
    /// Values are multiples of this.
    pub step: i128,
    /// If it is a choice among words, the word for each value from 0.
    pub options: Vec<String>,
    /// Whether it is a run-time input of the code, as opposed to a matter of presentation.
    pub is_input: bool,
}

/// Reads choices, and lists the controls that were read.
pub(crate) struct Controls<'a> {
    choices: &'a Choices,
    pub(super) offered: Vec<Control>,
}

impl<'a> Controls<'a> {
    pub(crate) fn new(choices: &'a Choices) -> Self {
        Self { choices, offered: Vec::new() }
    }

    pub(super) fn offer(&mut self, mut control: Control) -> i128 {
        let chosen = self.choices.get(&control.name).copied().unwrap_or(control.value);
        let chosen = chosen.min(control.most).max(control.least);
        let aligned = chosen - chosen.rem_euclid(control.step);
        let value = if aligned < control.least { aligned + control.step } else { aligned };
        control.value = value;
        if control.least < control.most {
            self.offered.push(control);
        }
        value
    }

    /// A number below `count`.
    pub(super) fn number(&mut self, name: &str, count: i128, default: i128) -> i128 {
        self.offer(Control::below(name, count, default))
    }

    pub(crate) fn within(
        &mut self,
        name: &str,
        range: std::ops::RangeInclusive<i128>,
        default: i128,
    ) -> i128 {
        self.offer(Control { least: *range.start(), most: *range.end(), ..Control::below(name, 0, default) })
    }

    /// The position of one of `options`; the first is the default.
    pub(crate) fn option(&mut self, name: &str, options: impl IntoIterator<Item: Into<String>>) -> usize {
        let options: Vec<String> = options.into_iter().map(Into::into).collect();
        let count = options.len() as i128;
        self.offer(Control { options, ..Control::below(name, count, 0) }) as usize
    }
}

impl Control {
    /// The value that `word` stands for: one of the options, or a number in range.
    pub fn parse(&self, word: &str) -> Result<i128, PictureError> {
        let Self { name, least, most, step, .. } = self;
        if !self.options.is_empty() {
            let position = (0..).zip(&self.options).find(|(_, option)| *option == word);
            let refusal = || PictureError(format!("`{name}` is one of: {}", self.options.join("; ")));
            return position.map(|(value, _)| value).ok_or_else(refusal);
        }
        let value = word.parse().ok().filter(|value| (least..=most).contains(&value) && value % step == 0);
        let kind = if *step > 1 { format!("a multiple of {step}") } else { "a whole number".into() };
        value.ok_or_else(|| PictureError(format!("`{name}` is {kind} from {least} to {most}, not `{word}`")))
    }

    pub(super) fn below(name: &str, count: i128, value: i128) -> Self {
        let name = name.to_owned();
        Self { name, value, least: 0, most: count - 1, step: 1, options: Vec::new(), is_input: false }
    }
}

/// Why there is no picture, or no such place in it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PictureError(pub(crate) String);

/// What a picture is made of. Whoever shows a picture must handle every kind.
pub enum Body {
    /// Linked grids.
    Figure(Figure),
    /// Curves.
    Plot(Plot),
    /// Boxes, arrows and bars.
    Diagram(Diagram),
}

/// One view of one subject, ready to be drawn for any viewport.
#[non_exhaustive]
pub struct Picture {
    /// What it shows, in a sentence or two.
    pub summary: String,
    /// The drawing.
    pub body: Body,
    /// What can be chosen about it.
    pub controls: Vec<Control>,
    /// How the result comes about, step by step.
    pub steps: Vec<String>,
    /// The subject's properties, by name.
    pub properties: Vec<(&'static str, String)>,
    /// The first cell that is wrong, or that differs.
    pub first_fault: Option<Spot>,
    /// Where to look if nothing is wrong, in a picture whose subject could be anywhere in a larger grid.
    pub(super) anchor: Option<Spot>,
    /// The layout in grid 0.
    pub(super) subject: Option<Map>,
    /// The name and the extents of the matrix in each grid, where these are one tile of larger ones.
    pub(super) operands: Vec<(&'static str, [i128; 2])>,
    pub(super) leads: Option<Box<Leads>>,
}

type Leads = dyn Fn(Spot) -> Option<Choices> + Send + Sync;

impl Picture {
    pub(super) fn new(summary: impl Into<String>, body: Body) -> Self {
        Self {
            summary: summary.into(),
            body,
            controls: Vec::new(),
            steps: Vec::new(),
            properties: Vec::new(),
            first_fault: None,
            anchor: None,
            subject: None,
            operands: Vec::new(),
            leads: None,
        }
    }

    /// A figure whose grid 0 shows `subject`.
    pub(super) fn of(subject: &Map, summary: impl Into<String>, figure: Figure) -> Self {
        let picture = Self::new(summary, Body::Figure(figure));
        Self { properties: subject.properties(), subject: Some(subject.clone()), ..picture }
    }

    pub(crate) fn with_controls(self, controls: Controls) -> Self {
        Self { controls: controls.offered, ..self }
    }

    pub(crate) fn with_steps(self, steps: Vec<String>) -> Self {
        Self { steps, ..self }
    }

    pub(crate) fn leading_to(self, leads: impl Fn(Spot) -> Option<Choices> + Send + Sync + 'static) -> Self {
        Self { leads: Some(Box::new(leads)), ..self }
    }

    /// The choices that a click on `spot` makes, in place of all others.
    pub fn choices_for(&self, spot: Spot) -> Option<Choices> {
        self.leads.as_ref()?(spot)
    }

    /// The spot to light and bring into sight when the picture opens.
    pub fn focus(&self) -> Option<Spot> {
        self.first_fault.or(self.anchor)
    }

    /// The cell that `place` names: a coordinate such as `(2,3)`, an index such as `17`, or `@40` for the
    /// first element at offset 40. In a plot it is a value of the coordinate.
    pub fn locate(&self, place: &str) -> Result<Spot, PictureError> {
        if let Body::Plot(plot) = &self.body {
            let (name, (least, most)) = (&plot.coordinate, plot.range);
            return Control { least, most, ..Control::below(name, 0, 0) }
                .parse(place.trim())
                .map(Spot::Offset);
        }
        if let Some(found) = self.locate_in_operand(place) {
            return found.map(|(spot, _)| spot);
        }
        let subject =
            self.subject.as_ref().ok_or_else(|| PictureError("this view has no coordinates".into()))?;
        subject.locate(place).map(|index| Spot::Cell(0, index)).map_err(PictureError)
    }

    /// What to tell someone who asked for `place`, if its cell has another coordinate.
    pub fn remark_on(&self, place: &str) -> Option<String> {
        self.locate_in_operand(place)?.ok()?.1
    }

    /// A place such as `A(5,17)`. The tile repeats, so any coordinate lies somewhere in it.
    fn locate_in_operand(&self, place: &str) -> Option<Result<(Spot, Option<String>), PictureError>> {
        let (name, coordinate) = place.trim().split_at_checked(1)?;
        let pane = self.operands.iter().position(|(own, _)| own.eq_ignore_ascii_case(name))?;
        let ((name, [rows, columns]), side) = (self.operands[pane], 1 << 31);
        let found = Map::matrix([side; 2])?.locate(coordinate).map(|index| {
            let (row, column) = (index % side, index / side);
            let remark = (row >= rows || column >= columns).then(|| {
                let (inside, tile) = ((row % rows, column % columns), (row / rows, column / columns));
                format!(
                    "{name}({row},{column}) is ({},{}) of tile ({},{})",
                    inside.0, inside.1, tile.0, tile.1
                )
            });
            (Spot::Cell(pane, row % rows + column % columns * rows), remark)
        });
        Some(found.map_err(|_| PictureError(format!("write a row and a column, such as {name}(5,7)"))))
    }

    /// `drawing` under a title and the summary, as a sheet that stands alone.
    pub fn sheet(&self, title: &str, drawing: Scene, theme: &Theme) -> Scene {
        let [width, height] = drawing.size;
        let lines = wrap(&self.summary, ((width - 28.0) / Text::width(" ", SUMMARY_FONT)) as usize);
        let top = 36.0 + 16.0 * lines.len() as f32;
        let mut sheet = Scene::new([width, top + height], theme.background);
        let title = Text::shortened(title, HEADING_FONT, width - 28.0);
        sheet.text([14.0, 20.0], Align::Left, HEADING_FONT, title, theme.text);
        for (number, line) in lines.into_iter().enumerate() {
            let at: Point = [14.0, 42.0 + 16.0 * number as f32];
            sheet.text(at, Align::Left, SUMMARY_FONT, line, theme.weak_text);
        }
        sheet.paste(drawing, top);
        sheet
    }
}

/// Breaks `text` between words, into lines of at most `columns` characters where the words allow.
pub(super) fn wrap(text: &str, columns: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < columns => line.extend([" ", word]),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}
