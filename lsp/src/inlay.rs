//! Inlay hints: one short value at the end of a line, where it moves no code.

use std::collections::BTreeMap;
use std::ops::Range;

use tower_lsp::lsp_types::{InlayHint, InlayHintKind, InlayHintLabel, InlayHintTooltip};

use crate::snapshot::Snapshot;

pub(crate) fn hints(snapshot: &Snapshot, shown: Range<usize>) -> Vec<InlayHint> {
    let (text, limit) = (&snapshot.text, snapshot.preferences.inlay_hint_length);
    let Some(analysis) = snapshot.analysis.as_ref().filter(|_| limit > 0) else { return Vec::new() };
    let bound = analysis.bindings.iter().filter(|it| !it.is_parameter);
    let bound = bound.map(|it| (it.location.bytes.start, it.name.as_str(), it.hint.as_str()));
    let answers =
        analysis.answers.iter().filter_map(|it| Some((it.location.bytes.end, "", it.value.as_deref()?)));

    let mut lines: BTreeMap<usize, Vec<(&str, &str)>> = BTreeMap::new();
    for (offset, name, value) in
        bound.chain(answers).filter(|(at, ..)| (shown.start..=shown.end).contains(at))
    {
        let line = text.line_at(offset);
        if !value.is_empty() && !is_spelt_out(&text.source.text()[line.clone()], value) {
            lines.entry(line.end).or_default().push((name, value));
        }
    }
    let hint = |(end, values): (usize, Vec<(&str, &str)>)| {
        let whole = values.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>();
        Some(InlayHint {
            position: text.locate(end..end)?.1.start,
            label: InlayHintLabel::String(label(&values, limit)?),
            kind: Some(InlayHintKind::TYPE),
            tooltip: Some(InlayHintTooltip::String(whole.join("\n"))),
            padding_left: Some(true),
            padding_right: None,
            text_edits: None,
            data: None,
        })
    };
    lines.into_iter().filter_map(hint).collect()
}

/// Whether the line just gives a name to this very value, as `f = (4, 4):(3, 5)` does.
fn is_spelt_out(line: &str, value: &str) -> bool {
    let bare = |text: &str| text.replace([' ', '_'], "");
    let code = line.split('#').next().unwrap_or(line);
    bare(code.rsplit('=').next().unwrap_or(code)) == bare(value)
}

/// The first value, and the number of different ones after it.
fn label(values: &[(&str, &str)], limit: usize) -> Option<String> {
    let (name, first) = *values.first()?;
    let mut others: Vec<&str> =
        values.iter().map(|(_, value)| *value).filter(|value| *value != first).collect();
    others.sort_unstable();
    others.dedup();
    let more = if others.is_empty() { String::new() } else { format!(" +{}", others.len()) };
    let is_ambiguous = !others.is_empty() && values.iter().any(|(other, _)| *other != name);
    let first = if is_ambiguous { format!("{name}: {first}") } else { first.to_owned() };
    Some(shorten(&first, limit.saturating_sub(more.len())) + &more)
}

/// A tensor's pointer goes first and then the strides, since the shape says most.
fn shorten(value: &str, limit: usize) -> String {
    if value.chars().count() <= limit {
        return value.to_owned();
    }
    if let Some(layout) =
        value.strip_prefix("tensor<").and_then(|it| it.split_once(" o ")?.1.strip_suffix('>'))
    {
        return shorten(layout, limit);
    }
    let kept = value.rfind(':').map_or(value, |colon| &value[..=colon]);
    kept.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_label_loses_its_strides_and_counts_other_values() {
        let long = "((8,1),8,1,8):((1,0),8192,0,64)";
        assert_eq!(label(&[("a", long)], 40).unwrap(), long);
        assert_eq!(label(&[("a", long), ("a", "4:1")], 20).unwrap(), "((8,1),8,1,8):… +1");
        assert_eq!(label(&[("a", long)], 6).unwrap(), "((8,1…");
        assert_eq!(label(&[("a", "4:1"), ("b", "8:1")], 40).unwrap(), "a: 4:1 +1");
    }
}
