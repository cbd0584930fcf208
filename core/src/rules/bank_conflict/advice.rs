//! Other ways to store a tile whose accesses conflict, as notes and fixes of its findings.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::pattern::Pattern;
use super::usage::{Usage, tile_of};
use crate::eval::Record;
use crate::hardware::banks::WarpAccess;
use crate::hardware::remedy::Remedy;
use crate::layout::{Layout, Spell};
use crate::rules::{Context, Finding, Repair};
use crate::source::Language;
use crate::view::Tensor;

pub(crate) struct Advice {
    usage: Usage,
    /// The best first. Empty if the search found none.
    remedies: Vec<Remedy>,
}

/// The searches made so far. Each covers all accesses to its tile, so one serves all of their findings.
#[derive(Default)]
pub(crate) struct AdviceByTile(RefCell<Vec<(Tensor, Option<Advice>)>>);

impl AdviceByTile {
    pub(super) fn add_to(&self, finding: &mut Finding, pattern: &Pattern, context: &Context) {
        let (mut known, root) = (self.0.borrow_mut(), &tile_of(&pattern.stream.tensor));
        let is_own = |(tile, _): &(Tensor, _)| tile == root && tile.origin() == root.origin();
        let at = known.iter().position(is_own).unwrap_or_else(|| {
            known.push((root.clone(), Advice::new(pattern, context.records)));
            known.len() - 1
        });
        if let Some(advice) = &known[at].1 {
            advice.add_to(finding, context);
        }
    }
}

impl Advice {
    /// Searches over every access to the tile that `pattern` reaches. `None` if the tile cannot be
    /// laid out freely: a copy engine reads it, or its layout is not static.
    pub(crate) fn new(pattern: &Pattern, records: &[Arc<Record>]) -> Option<Advice> {
        let usage = Usage::of(&pattern.stream.tensor, records).filter(|usage| !usage.has_engine)?;
        let mut seen = FxHashSet::default();
        let others = usage.accesses.iter().flat_map(|(_, own)| own.iter().flatten());
        let all = std::iter::once(&pattern.worst).chain(others).filter(|access| seen.insert(*access));
        let remedies = usage.tile.remedies(&all.cloned().collect::<Vec<_>>());
        Some(Advice { usage, remedies })
    }

    /// What `access` becomes under the best remedy, and the tile's new layout.
    pub(crate) fn after(&self, access: &WarpAccess) -> Option<(WarpAccess, Layout)> {
        let (remedy, tile) = (*self.remedies.first()?, &self.usage.tile);
        Some((tile.after(remedy, access), tile.layout_after(remedy)?))
    }

    fn add_to(&self, finding: &mut Finding, context: &Context) {
        let is_array = self.usage.is_array || context.language == Language::Fortran;
        if self.remedies.is_empty() && !is_array {
            finding.notes.push("No swizzle or padding frees all of this tile's accesses; change which thread takes which element.".into());
        }
        for &remedy in &self.remedies {
            let words = if is_array { self.longer_rows(remedy) } else { self.other_layout(remedy, context) };
            let Some((title, cost)) = words else { continue };
            finding.notes.push(format!("{title}: none of its accesses then conflicts{cost}."));
            let locate = |span: crate::source::Span| Some((context.files.get(span.file), span));
            if let Ok(edit) = self.usage.edit(remedy, context.language, &locate) {
                let repair = Repair::new(title, vec![edit], false);
                finding.repairs.push(if is_array { repair } else { repair.with_instance_values(context) });
            }
        }
    }

    /// What to do, and what that costs.
    fn other_layout(&self, remedy: Remedy, context: &Context) -> Option<(String, String)> {
        let layout = self.usage.tile.layout_after(remedy)?;
        let what = if self.usage.tile.is_swizzled_by_pointer { "tile's pointer" } else { "tile" };
        Some(match layout.swizzled() {
            Some(outer) => (
                format!("Swizzle the {what} with `{}`", outer.swizzle.display(context.dialect)),
                String::new(),
            ),
            None => (
                format!("Lay the tile out as `{}`", layout.display(context.dialect)),
                format!(", and it then spans {} elements", layout.cosize()),
            ),
        })
    }

    /// A declared array can only get longer rows.
    fn longer_rows(&self, remedy: Remedy) -> Option<(String, String)> {
        let (old, new) = self.usage.rows_under(remedy)?;
        let lines = if self.usage.is_array { "rows" } else { "columns" };
        Some((format!("Pad the array's {lines} from {old} to {new} elements"), String::new()))
    }
}
