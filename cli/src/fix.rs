//! Applying fixes until none is left, for `check --fix` and `check --diff`.

use stridewise_core::{Analysis, Diagnostic, Edit, Fix};
use stridewise_host::{Document, Error};

/// Fixes that overlap wait for the next round. Real code needs two or three.
const MAX_ROUNDS: usize = 16;

/// Fixes the `wanted` findings in memory. Returns the number of fixes made, and the analysis after them.
pub(crate) fn fix(
    document: &mut Document,
    mut analysis: Analysis,
    analyze: impl Fn(&Document) -> Result<Analysis, Error>,
    wanted: impl Fn(&Analysis) -> Vec<Diagnostic>,
    allow_unsafe: bool,
) -> Result<(usize, Analysis), Error> {
    let mut made = 0;
    for _ in 0..MAX_ROUNDS {
        let findings = wanted(&analysis);
        let fixes =
            findings.iter().filter_map(|found| found.fixes.iter().find(|fix| fix.is_safe || allow_unsafe));
        let Some((merged, count)) = merge(fixes) else { break };
        let mut fixed = document.clone();
        fixed.apply(&merged);
        let after = analyze(&fixed)?;
        // A round that clears nothing is not kept, or the same edit would be piled on again and again.
        let places =
            |all: &[Diagnostic]| (all.len(), all.iter().map(|found| found.related.len()).sum::<usize>());
        if places(&wanted(&after)) >= places(&findings) {
            break;
        }
        (*document, analysis) = (fixed, after);
        made += count;
    }
    Ok((made, analysis))
}

/// One fix made of as many of `fixes` as do not collide, and their number. An edit that several of them
/// make, such as an import, is made once.
fn merge<'a>(mut fixes: impl Iterator<Item = &'a Fix>) -> Option<(Fix, usize)> {
    let (mut merged, mut count) = (fixes.next()?.clone(), 1);
    for fix in fixes {
        let fresh: Vec<Edit> =
            fix.edits.iter().filter(|edit| !merged.edits.contains(edit)).cloned().collect();
        let touch = |a: &Edit, b: &Edit| a.bytes.start <= b.bytes.end && b.bytes.start <= a.bytes.end;
        if !fresh.is_empty() && !fresh.iter().any(|new| merged.edits.iter().any(|old| touch(old, new))) {
            merged.edits.extend(fresh);
            count += 1;
        }
    }
    Some((merged, count))
}
