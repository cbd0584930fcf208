//! Other ways to store a tile whose accesses conflict, and the edits that adopt them.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::array;
use super::pattern::{Pattern, accesses};
use crate::eval::{Obligation, Record};
use crate::hardware::Transport;
use crate::hardware::banks::WarpAccess;
use crate::hardware::remedy::{Remedy, SharedTile};
use crate::hardware::stream::Effort;
use crate::ir::ExprKind;
use crate::layout::{Dialect, Layout, Spell};
use crate::rules::code::spelling;
use crate::rules::{Context, Finding, Repair};
use crate::source::{Language, Span};
use crate::view::Tensor;

/// After this many instructions, further accesses are only sampled.
const THOROUGH_LIMIT: usize = 2048;

pub(crate) struct Advice {
    root: Tensor,
    tile: SharedTile,
    /// The best first. Empty if the search found none.
    remedies: Vec<Remedy>,
    /// Whether other tensors view the same bytes, so that one edit is not enough.
    has_aliases: bool,
    /// Whether it is a C array of arrays.
    is_array: bool,
}

/// The searches made so far. Each covers all accesses to its tile, so one serves all of their findings.
#[derive(Default)]
pub(crate) struct AdviceByTile(RefCell<Vec<(Tensor, Option<Advice>)>>);

impl AdviceByTile {
    pub(super) fn add_to(&self, finding: &mut Finding, pattern: &Pattern, context: &Context) {
        let (mut known, root) = (self.0.borrow_mut(), &tile_of(pattern));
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
        let root = &tile_of(pattern);
        let tile = SharedTile::new(root)?;
        let is_array = array::all_rows(pattern.stream.tensor.root()).is_some();
        let allocation = &root.pointer()?.allocation;
        let is_part = |other: &Tensor| match is_array {
            true => other.pointer().is_some_and(|own| Arc::ptr_eq(&own.allocation, allocation)),
            false => tile.is_viewed_by(other.root()),
        };
        let (mut all, mut seen, mut has_aliases) = (vec![pattern.worst.clone()], FxHashSet::default(), false);
        let mut looked_at = 0;
        for record in records {
            let Obligation::Transfer(transfer) = &record.obligation else { continue };
            for (end, tensor) in transfer.tensors().filter(|(_, tensor)| is_part(tensor)) {
                has_aliases |=
                    tensor.origin() != root.origin() || is_array && array::all_rows(tensor.root()).is_none();
                if transfer.transport == Transport::Engine {
                    return None;
                }
                let Some((_, stream)) = transfer.streams().find(|(own, _)| *own == end) else { continue };
                let effort = if looked_at < THOROUGH_LIMIT { Effort::Thorough } else { Effort::Quick };
                let found = accesses(record, (transfer, end, &stream), records, effort).unwrap_or_default();
                looked_at += found.len();
                all.extend(
                    found.into_iter().map(|(_, access)| access).filter(|access| seen.insert(access.clone())),
                );
            }
        }
        Some(Advice { root: root.clone(), remedies: tile.remedies(&all), tile, has_aliases, is_array })
    }

    /// What `access` becomes under the best remedy, and the tile's new layout.
    pub(crate) fn after(&self, access: &WarpAccess) -> Option<(WarpAccess, Layout)> {
        let remedy = *self.remedies.first()?;
        Some((self.tile.after(remedy, access), self.tile.layout_after(remedy)?))
    }

    fn add_to(&self, finding: &mut Finding, context: &Context) {
        if self.is_array || context.language == Language::Fortran {
            return self.add_padding(finding, context);
        }
        if self.remedies.is_empty() {
            finding.notes.push("No swizzle or padding frees all of this tile's accesses; change which thread takes which element.".into());
        }
        for &remedy in &self.remedies {
            let Some(layout) = self.tile.layout_after(remedy) else { continue };
            let (title, cost) = match (remedy, layout.swizzled()) {
                (_, Some(outer)) if self.tile.is_swizzled_by_pointer => (
                    format!("Swizzle the tile's pointer with `{}`", outer.swizzle.display(context.dialect)),
                    String::new(),
                ),
                (_, Some(outer)) => (
                    format!("Swizzle the tile with `{}`", outer.swizzle.display(context.dialect)),
                    String::new(),
                ),
                _ => {
                    let cost = format!(", and it then spans {} elements", layout.cosize());
                    (format!("Lay the tile out as `{}`", layout.display(context.dialect)), cost)
                }
            };
            finding.notes.push(format!("{title}: none of its accesses then conflicts{cost}."));
            if let Some(edit) = self.edit(&layout, context) {
                let repair = Repair::new(title, vec![edit], false).with_instance_values(context);
                // A swizzle wraps the old layout, but a padded one would cease to follow its extents.
                if layout.swizzled().is_some() || !repair.fits_one_instance {
                    finding.repairs.push(repair);
                }
            }
        }
    }

    /// A declared array can only get longer rows.
    fn add_padding(&self, finding: &mut Finding, context: &Context) {
        let pitch = |layout: &Layout| {
            layout
                .modes()
                .leaves()
                .filter_map(|mode| mode.stride.scale.known())
                .filter(|&stride| stride > 1)
                .min()
        };
        let paddings = self.remedies.iter().filter(|remedy| matches!(remedy, Remedy::Padding { .. }));
        let new = paddings.filter_map(|&remedy| pitch(&self.tile.layout_after(remedy)?)).next();
        let Some((old, new)) = pitch(self.root.layout()).zip(new).filter(|(old, new)| new > old) else {
            return;
        };
        let lines = if self.is_array { "rows" } else { "columns" };
        let title = format!("Pad the array's {lines} from {old} to {new} elements");
        finding.notes.push(format!("{title}: none of its accesses then conflicts."));
        let declared =
            self.root.pointer().and_then(|pointer| pointer.allocation.declared).filter(|_| !self.has_aliases);
        let edit = declared.and_then(|declared| array::lengthen(declared, new - old, context));
        finding.repairs.extend(edit.map(|edit| Repair::new(title, vec![edit], false)));
    }

    /// Replaces the layout in the call that made the tile.
    fn edit(&self, layout: &Layout, context: &Context) -> Option<(Span, String)> {
        let span =
            self.root.layout_text().filter(|_| !self.has_aliases && !self.tile.is_swizzled_by_pointer)?;
        let (old, was_swizzled) = (context.snippet(span), self.root.layout().swizzled().is_some());
        let prefix = match context.language {
            Language::Python => spelling("cutlass.cute", context.code_at(span).first()?)? + ".",
            Language::Cpp if !is_unqualified_call(self.root.origin()?, context) => "cute::".into(),
            _ => String::new(),
        };
        let Some(outer) = layout.swizzled() else {
            // A padded tile needs more room, which it gets only if the same call allocates it.
            let is_own = self.root.pointer()?.allocation.declared == self.root.origin();
            let text = match context.language {
                Language::Python => layout.to_source(Dialect::Dsl).replace("cute.", &prefix),
                Language::Worksheet => layout.to_string(),
                _ => return None,
            };
            return is_own.then_some((span, text));
        };
        let numbers =
            format!("{}, {}, {}", outer.swizzle.bits(), outer.swizzle.base(), outer.swizzle.shift());
        let text = match (context.language, was_swizzled) {
            (Language::Python, _) => {
                let plain = if was_swizzled { ".outer" } else { "" };
                format!("{prefix}make_composed_layout({prefix}make_swizzle({numbers}), 0, {old}{plain})")
            }
            (Language::Cpp, false) => format!("{prefix}composition({prefix}Swizzle<{numbers}>{{}}, {old})"),
            (Language::Cpp, true) => format!(
                "{prefix}composition({prefix}Swizzle<{numbers}>{{}}, {prefix}get_nonswizzle_portion({old}))"
            ),
            _ => layout.to_string(),
        };
        Some((span, text))
    }
}

fn tile_of(pattern: &Pattern) -> Tensor {
    let root = pattern.stream.tensor.root();
    array::all_rows(root).unwrap_or_else(|| root.clone())
}

/// Whether a function is called there by its bare name, as after `using namespace cute`.
fn is_unqualified_call(span: Span, context: &Context) -> bool {
    let call = context.code_at(span).first().and_then(|place| place.expr());
    matches!(call.map(|it| &it.kind), Some(ExprKind::Call(callee, _)) if matches!(callee.kind, ExprKind::Name(_)))
}
