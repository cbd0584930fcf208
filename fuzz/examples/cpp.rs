//! Any text, read as C++ and CUDA.
#![no_main]

use stridewise_core::{Language, Options};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    stridewise_fuzz::analyze(Language::Cpp, &String::from_utf8_lossy(data), &Options::default());
});
