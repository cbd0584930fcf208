//! The time that the whole window takes for a frame, for a 64x64 layout, for one of 2^40 elements, and for a
//! kernel's overview and journey.
//!
//! `cargo bench -p stridewise-explorer` runs it, on the file named by `KERNEL` or else on an example.
//! It covers layout and tessellation, not the graphics driver.

use std::error::Error;
use std::path::PathBuf;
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
        Self::on(path, None)
    }

    fn on(path: PathBuf, name: Option<&str>) -> Result<Self, Box<dyn Error>> {
        let (context, mut launch) = (Context::default(), Launch::default());
        (launch.file, launch.target.name) = (Some(path), name.map(Into::into));
        let mut window = Self { explorer: Explorer::new(&context, launch)?, context };
        window.settle();
        Ok(window)
    }

    fn settle(&mut self) {
        while self.explorer.is_busy() {
            self.frame(Vec::new());
            std::thread::sleep(Duration::from_millis(20));
        }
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

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        let event = |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers };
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

/// Frames alternate between the windows, so that all meet the same load.
fn medians<const N: usize>(windows: &mut [Window; N]) -> [f64; N] {
    let frames: Vec<_> =
        (0..FRAMES).map(|number| windows.each_mut().map(|window| window.scroll(number))).collect();
    std::array::from_fn(|side| {
        let mut times: Vec<_> = frames.iter().map(|all| all[side]).collect();
        times.sort();
        times[FRAMES / 2].as_secs_f64() * 1e3
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    println!(
        "median ms a frame at 1280x720, of {FRAMES}\n{:<22}{:>8}{:>8}{:>8}",
        "", "64x64", "other", "ratio"
    );
    for (zoom, keys) in [
        ("2^40 at 1:1", &[Key::Num0][..]),
        ("2^40, two steps out", &[Key::Num0, Key::Minus, Key::Minus]),
        ("2^40 fitted", &[Key::F]),
    ] {
        let mut windows =
            [Window::open(folder.path(), LAYOUTS[0])?, Window::open(folder.path(), LAYOUTS[1])?];
        for window in &mut windows {
            [Key::F7].iter().chain(keys).for_each(|&key| window.press(Modifiers::NONE, key));
        }
        let [small, huge] = medians(&mut windows);
        println!("{zoom:<22}{small:>8.2}{huge:>8.2}{:>8.2}", huge / small);
    }

    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/tiled_gemm.cu");
    let kernel = PathBuf::from(std::env::var_os("KERNEL").unwrap_or(example.into()));
    let mut windows = [
        Window::open(folder.path(), LAYOUTS[0])?,
        Window::on(kernel.clone(), None)?,
        Window::on(kernel, Some("mA"))?,
    ];
    // The journey is the view after the map.
    windows[2].press(Modifiers::COMMAND, Key::Num2);
    windows[2].settle();
    let [map, overview, journey] = medians(&mut windows);
    for (name, time) in [("overview", overview), ("journey", journey)] {
        println!("{name:<22}{map:>8.2}{time:>8.2}{:>8.2}", time / map);
    }
    Ok(())
}
