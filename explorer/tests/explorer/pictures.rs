//! What holds for every picture, whatever it shows.

use stridewise_core::num::Assignment;
use stridewise_core::scene::{Body, Camera, Choices, Figure, Probe, Scene, Spot, Text, Theme, View};
use stridewise_core::{Analysis, Severity, Subject};

use crate::support::{analyze, examples};

const VIEWPORT: [f32; 2] = [850.0, 430.0];

fn subjects(analysis: &Analysis) -> impl Iterator<Item = &Subject> {
    let bound = analysis.bindings.iter().filter_map(|binding| binding.subject.as_ref());
    let bare = analysis.answers.iter().filter_map(|answer| answer.subject.as_ref());
    bound.chain(bare).chain(&analysis.subjects)
}

fn figure(subject: &Subject, view: View) -> Option<Figure> {
    match subject.picture(view, &Choices::new()).ok()?.body {
        Body::Figure(figure) => Some(figure),
        Body::Plot(_) | Body::Diagram(_) => None,
    }
}

fn map_of(layout: &str) -> Figure {
    figure(subjects(&analyze("a.layout", layout)).next().unwrap(), View::Map).unwrap()
}

fn draw(figure: &Figure, camera: &Camera) -> Scene {
    figure.draw(camera, VIEWPORT, &Probe::default(), &Theme::LIGHT)
}

#[test]
fn the_shapes_in_a_frame_are_bounded_by_the_viewport() {
    let blocks = (VIEWPORT[0] * VIEWPORT[1] / 16.0) as usize;
    for layout in ["(1048576,1048576):(1,1048576)", "1099511627776:1", "(2147483648,2147483648):(3,5)"] {
        for camera in [Camera::default(), Camera::fitted()] {
            let shapes: usize =
                draw(&map_of(layout), &camera).layers.iter().map(|layer| layer.shapes.len()).sum();
            assert!((50..blocks).contains(&shapes), "{layout} took {shapes} shapes");
        }
    }
}

#[test]
fn each_label_is_the_offset_of_the_cell_under_it_wherever_the_camera_goes() {
    let (text, mut random) = ("((3,50),(7,40)):((1,-900),(3,21))", fastrand::Rng::with_seed(1));
    let layout =
        text.parse::<stridewise_core::layout::Layout>().unwrap().concrete(&Assignment::default()).unwrap();
    let (figure, mut camera, mut checked) = (map_of(text), Camera::default(), 0);
    for _ in 0..12 {
        let mut point = |reach: f32| [random.f32() * reach, random.f32() * reach];
        figure.pan(&mut camera, VIEWPORT, [300.0, 150.0], point(1500.0).map(|by| by - 1100.0));
        figure.zoom(&mut camera, VIEWPORT, point(250.0), 0.8 + random.f32() / 2.0);
        for label in draw(&figure, &camera).texts() {
            if let Some(Spot::Cell(_, index)) = figure.spot_at(&camera, VIEWPORT, label.at) {
                assert_eq!(label.text, layout.at(index).to_string());
                checked += 1;
            }
        }
    }
    assert!(checked > 500, "only {checked} labels were in sight");
}

#[test]
fn no_text_of_any_example_leaves_the_viewport() {
    let mut seen = std::collections::BTreeSet::new();
    for path in stridewise_host::walk(&examples().join("tour"), true).map(Result::unwrap) {
        let analysis = analyze(path.to_str().unwrap(), &std::fs::read_to_string(&path).unwrap());
        for (subject, view) in subjects(&analysis)
            .flat_map(|subject| subject.views().into_iter().map(move |view| (subject, view)))
        {
            let Some(figure) = figure(subject, view) else { continue };
            seen.insert(view);
            let scene = draw(&figure, &Camera::default());
            // Cells at the edge of a grid that scrolls are cut on purpose; their layers are smaller.
            for layer in scene.layers.iter().filter(|layer| layer.clip.size() == VIEWPORT) {
                for (shape, _) in &layer.shapes {
                    let stridewise_core::scene::Shape::Text(text) = shape else { continue };
                    let [left, baseline] = text.origin();
                    let fits = left >= 0.0
                        && left + Text::width(&text.text, text.size) <= VIEWPORT[0]
                        && baseline < VIEWPORT[1];
                    assert!(fits, "`{}` in the {view:?} of {}", text.text, path.display());
                }
            }
        }
    }
    assert!(seen.len() >= 9, "only {seen:?}");
}

#[test]
fn awkward_operands_and_viewports_give_a_picture_or_a_reason() {
    let (mut random, mut drawn) = (fastrand::Rng::with_seed(2), 0);
    for _ in 0..60 {
        let mut layout = || {
            let rank = random.usize(1..4);
            let mut list = |from: &[i64]| {
                (0..rank).map(|_| random.choice(from).unwrap().to_string()).collect::<Vec<_>>().join(",")
            };
            format!("({}):({})", list(&[1, 1, 2, 3, 4, 8, 1 << 20]), list(&[0, 1, 1, 2, 4, 8, -3, 1 << 40]))
        };
        let (a, b) = (layout(), layout());
        let text = format!(
            "a = {a}\nSw<2,1,3> o 5 o {b}\ncomposition(a, {b})\nlogical_divide(a, {b})\nlogical_product(a, {b})\n\
             t = tensor(f16, a, on=alloc(64))\nslice(t, 0, -1, 3)\nmake_identity_layout(shape(a))"
        );
        let analysis = analyze("a.layout", &text);
        let all: Vec<_> = subjects(&analysis).collect();
        let subject = random.choice(all).unwrap();
        for figure in subject.views().into_iter().filter_map(|view| figure(subject, view)) {
            let (size, mut camera) = ([random.f32() * 400.0, random.f32() * 300.0], Camera::default());
            let middle = size.map(|side| side / 2.0);
            figure.zoom(&mut camera, size, middle, 0.01 + random.f32() * 3.0);
            figure.pan(&mut camera, size, middle, [-1e9, -1e9]);
            let probe = figure.probe(figure.spot_at(&camera, size, middle).unwrap_or(Spot::Cell(0, 0)));
            figure.reveal(&mut camera, size, &probe, None);
            assert!(!probe.lines.is_empty(), "{text}");
            assert!(!figure.draw(&camera, size, &probe, &Theme::DARK).to_svg().contains("NaN"), "{text}");
            drawn += 1;
        }
    }
    assert!(drawn > 40, "only {drawn} pictures");
}

#[test]
fn each_error_and_warning_of_the_cases_has_a_picture_of_its_own() {
    let (mut seen, mut lacking) = (std::collections::BTreeSet::new(), Vec::new());
    for folder in ["founding", "kernels", "libraries", "programs", "reports", "semantics", "triton"] {
        for path in
            stridewise_host::walk(&examples().join("../tests/cases").join(folder), true).map(Result::unwrap)
        {
            let analysis = analyze(path.to_str().unwrap(), &std::fs::read_to_string(&path).unwrap());
            for found in analysis.diagnostics.iter().filter(|found| found.severity > Severity::Hint) {
                match found.subject.as_ref().and_then(|subject| Some((subject, *subject.views().first()?))) {
                    Some((subject, view)) => {
                        assert!(
                            subject.picture(view, &Choices::new()).is_ok(),
                            "{}: {}",
                            path.display(),
                            found.message
                        );
                        seen.insert(view);
                    }
                    None => lacking.push(path.file_name().unwrap().to_str().unwrap().to_owned()),
                }
            }
        }
    }
    assert!(seen.len() >= 10, "only {seen:?}");
    // These have findings about types, about registers and about what a compiler cannot prove.
    lacking.dedup();
    lacking.sort();
    assert_eq!(lacking, ["gluon_transpose.py", "integer_rules.py", "masks.py", "operands.cu", "operands.py"]);
}
