//! The files of this folder that are built into the explorer's gallery.
//!
//! A package holds only the files below its own manifest, so the examples are a crate. It is part of the
//! `stridewise` binary, and its items may change in any release.

#![warn(missing_docs)]

/// One card of the gallery.
pub struct Example {
    /// A few words.
    pub title: &'static str,
    /// One sentence.
    pub description: &'static str,
    /// Its path in this folder.
    pub file: &'static str,
    /// What that file holds.
    pub text: &'static str,
}

macro_rules! example {
    ($file:literal, $title:literal, $description:literal) => {
        Example {
            title: $title,
            description: $description,
            file: $file,
            text: include_str!(concat!("../", $file)),
        }
    };
}

/// How many of the first examples are the founding faults.
pub const FAULTS: usize = 4;

/// The gallery, in order.
pub const EXAMPLES: &[Example] = &[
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
        "tiled_gemm.cu",
        "A whole kernel",
        "Follow an element of a GEMM to its thread, its bank and its lane, and try swizzles."
    ),
    example!(
        "triton_ragged_tiles.py",
        "A Triton mask that lacks an axis",
        "Which lanes one program has on, and which program covers what."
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
