//! `stridewise draw`: the explorer's pictures as SVG or PNG, with no display.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use stridewise_core::scene::View;
use stridewise_core::{Diagnostic, Language, Severity, Source};
use stridewise_explorer::Export;
use stridewise_host::{Document, absolute};

use crate::explore::TargetArgs;
use crate::project::ProjectArgs;
use crate::{Outcome, Status};

/// The sides of a drawing, in pixels. A PNG has twice as many.
const SIDES: std::ops::RangeInclusive<u16> = 200..=6000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A layout expression such as '(4,8):(8,1)', or a worksheet or source file
    #[arg(value_name = "EXPR|FILE")]
    input: String,
    /// Where to write the picture: a name that ends in .svg or .png
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    target: TargetArgs,
    /// How to look at it; by default in its most telling view
    #[arg(long, ignore_case = true, value_parser = views())]
    view: Option<View>,
    /// Compare it with the layout of this name; an expression can also be compared with another
    #[arg(long, value_name = "NAME|EXPR", conflicts_with = "view")]
    against: Option<String>,
    /// Set a run-time value or one of the view's controls: n=128, 'show=one thread', thread=5
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
    /// Light this cell: a coordinate such as '(5,17)', an index, an offset such as @40, or 'A(5,17)' of an MMA. A journey follows this element
    #[arg(long, value_name = "PLACE")]
    at: Option<String>,
    /// The size of the drawing; by default what its labels need
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = size)]
    size: Option<[f32; 2]>,
    /// Show all of a large layout, rather than a part with legible labels
    #[arg(long)]
    fit: bool,
    /// Use the dark theme
    #[arg(long)]
    dark: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

fn views() -> impl TypedValueParser<Value = View> {
    let find = |word: String| {
        View::ALL.iter().copied().find(|view| view.word().eq_ignore_ascii_case(&word)).ok_or("no such view")
    };
    PossibleValuesParser::new(View::ALL.iter().map(|view| view.word())).try_map(find)
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.rsplit_once('=').ok_or("expected NAME=VALUE, such as n=128")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

fn size(text: &str) -> Result<[f32; 2], String> {
    let side = |text: &str| text.parse().ok().filter(|side| SIDES.contains(side)).map(f32::from);
    let sides = text.split_once('x').and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or_else(|| {
        format!("expected a size such as 800x600, with sides from {} to {}", SIDES.start(), SIDES.end())
    })
}

pub(crate) fn run(args: Args) -> Outcome {
    let mut export = Export::default();
    export.target = args.target.into();
    (export.view, export.against, export.settings) = (args.view, args.against, args.set);
    (export.place, export.size, export.whole, export.dark) = (args.at, args.size, args.fit, args.dark);

    let path = Path::new(&args.input);
    let is_file = Language::of_path(path).is_some() || path.exists();
    let source = if is_file {
        Document::open(path)?.source().clone()
    } else {
        // The other side of a comparison goes first, since the last layout is the one that is drawn.
        let other = export.against.take_if(|other| !other.chars().all(|c| c.is_alphanumeric() || c == '_'));
        export.against = export.against.or(other.as_ref().map(|_| "second".into()));
        let text = other.map_or(String::new(), |other| format!("second = {other}\n")) + &args.input;
        Source::new(absolute("expression".as_ref()), Language::Worksheet, text)
    };
    let analysis = args.project.analyze_with(&args.project.workspace()?, &source, |options| {
        options.search_for_fixes = true;
        options.traced_block = (args.view == Some(View::Journey)).then_some([0; 3]);
    })?;
    // A fault that can be drawn is what a picture is for; any other mistake in an expression ends the job.
    let is_mistake =
        |found: &&Diagnostic| !is_file && found.severity == Severity::Error && found.subject.is_none();
    if let Some(mistake) = analysis.diagnostics.iter().find(is_mistake) {
        let start = mistake.location.start();
        let line = source.text().lines().nth(start.line as usize - 1).unwrap_or_default();
        return Err(format!("in `{line}`, at column {}: {}", start.column, mistake.message).into());
    }
    export.write(&analysis, &args.output)?;
    Ok(Status::Clean)
}
