//! Any text, read as a worksheet, and what an editor would ask about its middle.
#![no_main]

use stridewise_core::{Language, Options, Worksheet};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = String::from_utf8_lossy(data);
    let sheet =
        Worksheet::new(&stridewise_fuzz::analyze(Language::Worksheet, &text, &Options::default()).source);
    let middle = text.floor_char_boundary(text.len() / 2);
    let tokens = sheet.tokens().into_iter().map(|token| token.bytes);
    let replaced = sheet.completions(middle).into_iter().map(|offer| offer.replaces);
    assert!(tokens.chain(replaced).chain(sheet.references(middle)).all(|bytes| text.get(bytes).is_some()));
    let _ = (sheet.signature(middle), sheet.rename(middle, "renamed"));
});
