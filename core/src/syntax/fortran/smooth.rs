//! Respells what the grammar does not know. Every byte keeps its offset.

/// The name that stands for the `*` of `<<<*, 256>>>`. No Fortran name starts with an underscore.
pub(super) const LEFT_TO_THE_RUNTIME: &str = "_";

pub(super) fn smoothed(text: &str) -> String {
    // After `!@cuf` comes code for CUDA compilers. The grammar also wants a final line end.
    let mut text =
        text.replace("!@cuf ", "      ").replace("!@CUF ", "      ").replace('\u{feff}', "   ") + "\n";
    let lower = text.to_ascii_lowercase();
    let mut edits = Vec::new();
    for prefix in ["launch_bounds", "cluster_dims"] {
        for (at, _) in lower.match_indices(prefix) {
            edits.extend(prefix_length(&lower[at..], prefix).map(|length| (at, " ".repeat(length))));
        }
    }
    for (at, word) in lower.match_indices("unified") {
        if is_attribute(&lower[..at], &lower[at + word.len()..]) {
            edits.push((at, "managed".into()));
        }
    }
    for (at, _) in lower.match_indices('*') {
        let (before, after) = (lower[..at].trim_end(), lower[at + 1..].trim_start());
        let is_grid = before.ends_with("<<<");
        let is_block = before.ends_with(',') && after.starts_with(">>>");
        if is_grid || is_block {
            edits.push((at, LEFT_TO_THE_RUNTIME.into()));
        }
    }
    for (at, replacement) in edits {
        text.replace_range(at..at + replacement.len(), &replacement);
    }
    text
}

/// The length of `prefix(...)` at the start of `text`, if the rest of a procedure's heading follows it.
fn prefix_length(text: &str, prefix: &str) -> Option<usize> {
    let list = text[prefix.len()..].trim_start_matches(' ');
    let mut depth = 0;
    let end = list.strip_prefix('(')?.bytes().take_while(|byte| *byte != b'\n').position(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth < 0
    })?;
    let after = &list[end + 2..];
    let continues = after.trim_start_matches(' ').starts_with(|c: char| c == '&' || c.is_ascii_alphabetic());
    continues.then_some(text.len() - after.len())
}

/// Whether a word between these two texts is an attribute in a declaration.
fn is_attribute(before: &str, after: &str) -> bool {
    let (before, after) = (before.trim_end(), after.trim_start_matches(' '));
    let line = after.lines().next().unwrap_or_default();
    let is_listed = before.ends_with(',') && after.starts_with([',', ':']) && line.contains("::");
    is_listed || (before.ends_with("attributes(") && after.starts_with(')'))
}
