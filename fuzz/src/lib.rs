//! What the fuzz targets demand of an analysis, besides that it ends without a panic.

use stridewise_core::{Analysis, Engine, Language, NoFiles, Options, Source};

/// Analyses `text`. Every place that the result names must be a range of whole characters in it.
pub fn analyze(language: Language, text: &str, options: &Options) -> Analysis {
    let analysis = Engine::default().analyze(&Source::new("input", language, text), options, &NoFiles);
    let analysis = analysis.expect("nothing cancels it");
    for found in &analysis.diagnostics {
        let edits = found.fixes.iter().flat_map(|fix| &fix.edits).map(|edit| &edit.bytes);
        let related = found.related.iter().map(|related| &related.location.bytes);
        for bytes in edits.chain(related).chain([&found.location.bytes]) {
            assert!(text.get(bytes.clone()).is_some(), "{} names the bytes {bytes:?}", found.code);
        }
    }
    for binding in &analysis.bindings {
        assert!(text.get(binding.location.bytes.clone()).is_some(), "{} is out of place", binding.name);
    }
    analysis
}
