//! The time that the whole window takes for a frame, for a 64x64 layout and for one of 2^40 elements.
//!
//! `cargo bench -p stridewise-explorer` runs it. It covers layout and tessellation, not the graphics driver.

use std::error::Error;
use std::time::{Duration, Instant};

use egui::{
    Context, Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, RawInput, Rect, TouchPhase, pos2, vec2,
};
use stridewise_explorer::{Explorer, Launch};

const LAYOUTS: [&str; 2] = ["(64,64):(1,64)", "(1048576,1048576):(1,1048576)"];
const FRAMES: usize = 200;

struct Window {
    context: Context,
    explorer: Explorer,
}

impl Window {
    fn open(folder: &std::path::Path, layout: &str) -> Result<Self, Box<dyn Error>> {
        let path = tempfile::Builder::new().suffix(".layout").tempfile_in(folder)?.keep()?.1;
        std::fs::write(&path, layout)?;
        let (context, mut launch) = (Context::default(), Launch::default());
        launch.file = Some(path);
        let mut window = Self { explorer: Explorer::new(&context, launch)?, context };
        while window.explorer.is_busy() {
            window.frame(Vec::new());
        }
        Ok(window)
    }

    fn frame(&mut self, events: Vec<Event>) -> Duration {
        let screen_rect = Some(Rect::from_min_size(pos2(0.0, 0.0), vec2(1280.0, 720.0)));
        let start = Instant::now();
        let mut output = self
            .context
            .run_ui(RawInput { screen_rect, events, ..Default::default() }, |ui| self.explorer.show(ui));
        std::hint::black_box(self.context.tessellate(std::mem::take(&mut output.shapes), 1.0));
        output.textures_delta.clear();
        start.elapsed()
    }

    fn press(&mut self, key: Key) {
        let event = |pressed| Event::Key {
            key,
            physical_key: None,
            pressed,
            repeat: false,
            modifiers: Modifiers::NONE,
        };
        self.frame(vec![event(true), event(false)]);
        self.frame(Vec::new());
    }

    /// A frame in which the pointer moves and the picture scrolls, down and up again in turn.
    fn scroll(&mut self, number: usize) -> Duration {
        let delta = vec2(0.0, if number % 80 < 40 { -7.0 } else { 7.0 });
        let wheel = Event::MouseWheel {
            unit: MouseWheelUnit::Point,
            delta,
            phase: TouchPhase::Move,
            source: MouseWheelSource::Unknown,
            modifiers: Modifiers::NONE,
        };
        self.frame(vec![Event::PointerMoved(pos2(800.0 + number as f32 % 50.0, 300.0)), wheel])
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    println!(
        "median ms a frame at 1280x720, of {FRAMES}\n{:<22}{:>8}{:>8}{:>8}",
        "zoom", "64x64", "2^40", "ratio"
    );
    for (zoom, keys) in [
        ("1:1", &[Key::Num0][..]),
        ("two steps out", &[Key::Num0, Key::Minus, Key::Minus]),
        ("fit (not one zoom)", &[Key::F]),
    ] {
        let mut windows =
            [Window::open(folder.path(), LAYOUTS[0])?, Window::open(folder.path(), LAYOUTS[1])?];
        for window in &mut windows {
            [Key::F7].iter().chain(keys).for_each(|&key| window.press(key));
        }
        // Frames alternate between the two windows, so that both meet the same load.
        let frames: Vec<_> =
            (0..FRAMES).map(|number| windows.each_mut().map(|window| window.scroll(number))).collect();
        let [small, huge] = [0, 1].map(|side| {
            let mut times: Vec<_> = frames.iter().map(|pair| pair[side]).collect();
            times.sort();
            times[FRAMES / 2].as_secs_f64() * 1e3
        });
        println!("{zoom:<22}{small:>8.2}{huge:>8.2}{:>8.2}", huge / small);
    }
    Ok(())
}
