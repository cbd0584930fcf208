//! The examples that are built into the program, and their thumbnails.

use stridewise_core::scene::{Body, Choices, Picture};
use stridewise_core::{Engine, NoFiles, Options};

use crate::document::Document;
use crate::outline::{self, Target};

pub(crate) struct Example {
    pub title: &'static str,
    pub description: &'static str,
    /// Its name in the `examples` folder, which `gallery` links to so that a package of this crate has it.
    pub file: &'static str,
    text: &'static str,
}

macro_rules! example {
    ($file:literal, $title:literal, $description:literal) => {
        Example {
            title: $title,
            description: $description,
            file: $file,
            text: include_str!(concat!("../gallery/", $file)),
        }
    };
}

/// How many of the first examples are the founding faults.
pub(crate) const FAULTS: usize = 4;

pub(crate) const EXAMPLES: &[Example] = &[
    example!(
        "unlawful_composition.cpp",
        "A composition that is not A∘B",
        "CuTe C++ returns a layout that gives 5 where 11 is right."
    ),
    example!(
        "row_offset_wraps.py",
        "An offset that wraps at 2^31",
        "In the CuTe DSL, a 32-bit row times a static stride lands 4 GiB away."
    ),
    example!(
        "array_slices.py",
        "A slice past the end",
        "Nothing checks the bounds of a cuda.lang slice, and the view leaves its parent."
    ),
    example!(
        "short_allocation.cu",
        "A buffer that is too small",
        "The size leaves out the constant extent between two run-time ones."
    ),
    example!(
        "tour/maps.layout",
        "Layout maps",
        "Nested modes, holes, shared offsets, run-time extents, and 2^40 elements."
    ),
    example!("tour/tiles.layout", "Tiles", "Divides and products, and one tile on its parent."),
    example!("tour/swizzle.layout", "Swizzles", "Before and after: stripes of one bank become a scatter."),
    example!(
        "tour/threads.layout",
        "Thread-value maps",
        "Who holds what, with one thread or one warp picked out."
    ),
    example!("tour/mma.layout", "MMA", "Which thread holds which element of A, B and C."),
    example!("tour/copy.layout", "Tiled copies", "What each thread reads, and what it ends up with."),
    example!(
        "tour/banks.layout",
        "Bank conflicts",
        "The lanes that collide, the fix, and both timed on a GPU."
    ),
    example!(
        "tour/speed.layout",
        "Which layout is faster?",
        "Compare layouts, and time the copy out of each on a GPU."
    ),
];

impl Example {
    pub fn document(&self) -> Document {
        Document::untitled(self.file, self.text)
    }

    /// The picture that it opens with, as a thumbnail.
    pub fn picture(&self) -> Option<Picture> {
        let analysis =
            Engine::default().analyze(&self.document().source(), &Options::default(), &NoFiles).ok()?;
        let entries = outline::entries(&analysis);
        let mut picture = entries[Target::default().find(&entries)?].picture(None, &Choices::new()).ok()?;
        if let Body::Figure(figure) = &mut picture.body {
            figure.strip_down();
        }
        Some(picture)
    }
}
