//! Charts, laid out by plotters: the overflow plot, and bars that compare measurements.

use std::convert::Infallible;

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use stridewise_core::scene::{self, Align, Plot, Point, Sample, Scene, Theme};

use super::recorder::{Recorder, rgb};

const FONT: f32 = 11.0;
/// The room around the overflow plot's axes.
const LEFT: f32 = 74.0;
const RIGHT: f32 = 36.0;
const TOP: f32 = 40.0;
const BOTTOM: f32 = 48.0;

type Drawn = Result<(), DrawingAreaErrorKind<Infallible>>;

fn font(color: scene::Color, across: HPos, down: VPos) -> TextStyle<'static> {
    ("monospace", f64::from(FONT)).into_font().color(&rgb(color)).pos(Pos::new(across, down))
}

/// Runs `draw` on a new scene. plotters fails only where there is no room for the axes.
fn record(size: Point, theme: &Theme, draw: impl FnOnce(Recorder) -> Drawn) -> Scene {
    let mut scene = Scene::new(size, theme.background);
    if size[0] < 200.0 || size[1] < 90.0 || draw(Recorder(&mut scene)).is_err() {
        scene.text(
            size.map(|side| side / 2.0),
            Align::Center,
            FONT,
            "no room for the chart",
            theme.weak_text,
        );
    }
    scene
}

/// `value` in a few characters, with as many digits as tell apart ticks that cover `span`.
fn brief(value: f64, span: f64) -> String {
    let units = [(1e18, "E"), (1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M")];
    match units.into_iter().find(|(unit, _)| span >= *unit) {
        Some((unit, suffix)) if value != 0.0 => format!("{}{suffix}", (value / unit * 100.0).round() / 100.0),
        _ => format!("{}", value.round() + 0.0),
    }
}

fn left_margin(samples: &[Sample]) -> f32 {
    let digits = samples.first().map_or(0, |sample| sample.exact.to_string().len());
    LEFT.max(scene::Text::width(" ", FONT) * digits as f32 + 20.0)
}

/// The share of the plot's stretch that lies left of pixel `x`.
pub(crate) fn share_at(plot: &Plot, stretch: (i128, i128), size: Point, x: f32) -> f64 {
    let left = left_margin(&plot.samples(stretch, 1));
    f64::from((x - left) / (size[0] - left - RIGHT))
}

/// The curves over `stretch`, with a cursor at coordinate `at`.
pub(crate) fn overflow(
    plot: &Plot,
    stretch: (i128, i128),
    at: Option<i128>,
    size: Point,
    theme: &Theme,
) -> Scene {
    let samples = plot.samples(stretch, size[0] as usize / 2);
    let (from, to) =
        (stretch.0 as f64, (stretch.1 as f64).max(stretch.0 as f64 + 1.0).max((stretch.0 as f64).next_up()));
    let (limit, band) = (plot.limit.0 as f64, theme.accent.mix(theme.background, 0.45));
    let values = samples.iter().flat_map(|sample| [sample.exact as f64, sample.computed as f64]);
    let (low, high) = values.fold((0.0, limit), |(low, high), value| (value.min(low), value.max(high)));
    let margin = 0.1 * (high - low);
    let (low, high, left) = (low - margin, high + margin, left_margin(&samples));

    let mut scene = record(size, theme, |recorder| {
        let area = recorder.into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin_top(TOP)
            .margin_right(RIGHT)
            .x_label_area_size(BOTTOM)
            .y_label_area_size(left)
            .build_cartesian_2d(from..to, low..high)?;
        let label_width = scene::Text::width(&brief(to, to - from), FONT) + 50.0;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(rgb(theme.rule).mix(0.55))
            .axis_style(rgb(theme.rule))
            .label_style(font(theme.weak_text, HPos::Center, VPos::Center))
            .x_labels((((size[0] - left) / label_width) as usize).clamp(2, 10).min((to - from) as usize + 1))
            .y_labels(((size[1] / 50.0) as usize).clamp(2, 8))
            .x_label_formatter(&|x| brief(*x, to - from))
            .y_label_formatter(&|y| brief(*y, high - low))
            .draw()?;

        if plot.last_reached < stretch.1 {
            let edge = (plot.last_reached as f64).max(from);
            chart.draw_series([Rectangle::new(
                [(edge, low), (to, high)],
                rgb(theme.weak_text).mix(0.1).filled(),
            )])?;
            let words = "not reached";
            if ((to - edge) / (to - from)) as f32 * (size[0] - left - RIGHT)
                > scene::Text::width(words, FONT) + 16.0
            {
                let style = font(theme.weak_text, HPos::Center, VPos::Center);
                chart.draw_series([Text::new(words, (edge.midpoint(to), low.midpoint(high)), style)])?;
            }
        }
        let dashed = |ends: [(f64, f64); 2], color| DashedLineSeries::new(ends, 5, 5, rgb(color).into());
        chart.draw_series(dashed([(from, limit), (to, limit)], theme.warning))?;
        let name = format!(" {} = {}", plot.limit.1, plot.limit.0);
        let style = font(theme.warning, HPos::Left, VPos::Bottom);
        chart.draw_series([EmptyElement::at((from, limit)) + Text::new(name, (2, -4), style)])?;

        let curve = |value: fn(&Sample) -> i128| {
            samples.iter().map(move |sample| (sample.at as f64, value(sample) as f64))
        };
        chart.draw_series(LineSeries::new(curve(|sample| sample.exact), rgb(band).stroke_width(7)))?;
        chart.draw_series(LineSeries::new(
            curve(|sample| sample.computed),
            rgb(theme.fault).stroke_width(2),
        ))?;

        let in_sight = |at: &i128| (stretch.0..=stretch.1).contains(at);
        if let Some(first) = plot.first_wrap.filter(in_sight) {
            let x = first as f64;
            let (side, shift) = if x > from.midpoint(to) { (HPos::Right, -8) } else { (HPos::Left, 8) };
            let words = format!("first wraps at {} = {first}", plot.coordinate);
            chart.draw_series(dashed([(x, low), (x, high)], theme.fault))?;
            let style = font(theme.fault, side, VPos::Bottom);
            chart.draw_series([EmptyElement::at((x, low)) + Text::new(words, (shift, -6), style)])?;
        }
        if let Some(sample) = at.filter(in_sight).and_then(|at| plot.sample(at)) {
            let x = sample.at as f64;
            chart.draw_series(LineSeries::new([(x, low), (x, high)], rgb(theme.weak_text)))?;
            for (value, color) in [(sample.exact, theme.accent), (sample.computed, theme.fault)] {
                let diamond = Polygon::new([(-6, 0), (0, -6), (6, 0), (0, 6)], rgb(color));
                chart.draw_series([EmptyElement::at((x, value as f64)) + diamond])?;
            }
        }
        Ok(())
    });

    scene.text(
        [left + (size[0] - left - RIGHT) / 2.0, size[1] - 13.0],
        Align::Center,
        FONT,
        &plot.coordinate,
        theme.text,
    );
    let keys = [("true", band, 7.0), ("as computed", theme.fault, 2.0)];
    let keys_start = legend(&mut scene, &keys, theme);
    let quantity = scene::Text::shortened(&plot.quantity, FONT, keys_start - 30.0);
    scene.text([14.0, 18.0], Align::Left, FONT, quantity, theme.text);
    scene
}

/// Keys in the top right corner, each a stroke of some colour and width. Gives where they begin.
fn legend(scene: &mut Scene, keys: &[(&str, scene::Color, f32)], theme: &Theme) -> f32 {
    let mut x = scene.size[0] - 14.0;
    for &(name, color, width) in keys.iter().rev() {
        scene.text([x, 18.0], Align::Right, FONT, name, theme.weak_text);
        x -= scene::Text::width(name, FONT) + 6.0;
        scene.add(scene::Shape::Line(vec![[x - 16.0, 18.0], [x, 18.0]], width), color);
        x -= 32.0;
    }
    x
}

/// Groups of horizontal bars.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Bars {
    /// What the lengths measure, and on which card.
    pub title: String,
    /// The names of the two bars of a group.
    pub series: [&'static str; 2],
    pub groups: Vec<(String, [Option<f64>; 2])>,
    /// A line that no bar can be expected to pass, and its name.
    pub ceiling: Option<(f64, String)>,
}

pub(crate) fn bars(bars: &Bars, size: Point, theme: &Theme) -> Scene {
    let colors = [theme.weak_text.mix(theme.background, 0.12), theme.accent];
    let values = bars.groups.iter().flat_map(|(_, values)| values.iter().flatten().copied());
    let longest = values.chain(bars.ceiling.iter().map(|(value, _)| *value)).fold(1.0, f64::max);
    let widest = bars.groups.iter().map(|(name, _)| scene::Text::width(name, FONT)).fold(0.0, f32::max);
    let left = widest.min(size[0] * 0.35) + 24.0;
    let count = bars.groups.len().max(1) as f64;

    let mut scene = record(size, theme, |recorder| {
        let area = recorder.into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin_top(if bars.ceiling.is_some() { 48 } else { 34 })
            .margin_right(24)
            .margin_left(left)
            .x_label_area_size(24)
            .build_cartesian_2d(0.0..longest * 1.12, count..0.0)?;
        chart
            .configure_mesh()
            .disable_y_mesh()
            .max_light_lines(0)
            .bold_line_style(rgb(theme.rule).mix(0.55))
            .axis_style(rgb(theme.rule))
            .label_style(font(theme.weak_text, HPos::Center, VPos::Center))
            .x_labels((((size[0] - left) / 70.0) as usize).clamp(2, 10))
            .x_label_formatter(&|x| format!("{}", (x * 100.0).round() / 100.0))
            .draw()?;
        if let Some((value, name)) = &bars.ceiling {
            chart.draw_series(DashedLineSeries::new(
                [(*value, 0.0), (*value, count)],
                5,
                4,
                rgb(theme.warning).into(),
            ))?;
            let style = font(theme.warning, HPos::Right, VPos::Bottom);
            chart
                .draw_series([EmptyElement::at((*value, 0.0)) + Text::new(name.clone(), (20, -3), style)])?;
        }
        let thickness = (24.0 * count / f64::from(size[1] - 70.0)).min(0.38);
        for (group, (name, values)) in bars.groups.iter().enumerate() {
            let middle = group as f64 + 0.5;
            let name = scene::Text::shortened(name, FONT, left - 23.0);
            let style = font(theme.text, HPos::Right, VPos::Center);
            chart.draw_series([EmptyElement::at((0.0, middle)) + Text::new(name, (-10, 0), style)])?;
            for (series, value) in values.iter().enumerate() {
                let (Some(value), top) = (*value, middle + (series as f64 - 1.0) * thickness) else {
                    continue;
                };
                let corners = [(0.0, top + 0.05 * thickness), (value, top + 0.95 * thickness)];
                chart.draw_series([Rectangle::new(corners, rgb(colors[series]).filled())])?;
                let label = if value < 100.0 { format!("{value:.2}") } else { format!("{value:.0}") };
                // A label stays clear of the ceiling's line by moving inside a long bar.
                let inside = value > 0.5 * longest;
                let (color, side, shift) =
                    if inside { (theme.background, HPos::Right, -5) } else { (theme.text, HPos::Left, 5) };
                let text = Text::new(label, (shift, 0), font(color, side, VPos::Center));
                chart.draw_series([EmptyElement::at((value, top + thickness / 2.0)) + text])?;
            }
        }
        Ok(())
    });

    let keys = [0, 1].map(|series| (bars.series[series], colors[series], 10.0));
    let keys_start = legend(&mut scene, &keys, theme);
    let title = scene::Text::shortened(&bars.title, FONT, keys_start - 10.0);
    scene.text([14.0, 18.0], Align::Left, FONT, title, theme.text);
    scene
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_are_as_long_as_their_values_and_the_ceiling_is_named() {
        let groups =
            vec![("by_row".into(), [Some(500.0), Some(2000.0)]), ("in_tiles".into(), [Some(1000.0), None])];
        let ceiling = Some((3000.0, "plain copy".into()));
        let scene = bars(
            &Bars { title: "GB/s".into(), series: ["naive", "tuned"], groups, ceiling },
            [800.0, 160.0],
            &Theme::DARK,
        );

        let shapes = scene.layers.iter().flat_map(|layer| &layer.shapes);
        let lengths: Vec<_> = shapes
            .filter_map(
                |(shape, _)| if let scene::Shape::Rect(rect) = shape { Some(rect.size()[0]) } else { None },
            )
            .collect();
        assert_eq!(
            lengths.iter().map(|length| (length / lengths[0]).round()).collect::<Vec<_>>(),
            [1.0, 4.0, 2.0]
        );
        assert!(scene.texts().any(|text| text.text == "plain copy"));
    }
}
