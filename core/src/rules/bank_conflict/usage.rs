//! A tile of shared memory with all of its accesses, and the edit that stores it in another way.

use std::sync::Arc;

use super::array;
use super::pattern::accesses;
use crate::eval::{Obligation, Record};
use crate::hardware::Transport;
use crate::hardware::banks::WarpAccess;
use crate::hardware::remedy::{Remedy, SharedTile};
use crate::hardware::stream::{Effort, Undetermined};
use crate::ir::ExprKind;
use crate::layout::{Dialect, Layout};
use crate::project::File;
use crate::rules::code::{Cursor, is_made_of_literals, spelling};
use crate::source::{Language, Span};
use crate::view::Tensor;

/// After this many instructions, further accesses are only sampled.
const THOROUGH_LIMIT: usize = 2048;

/// The file that a span of the job lies in, and where it is there now.
pub(crate) type Locate<'a> = &'a dyn Fn(Span) -> Option<(&'a File, Span)>;

type Instructions = Result<Vec<WarpAccess>, Undetermined>;

pub(crate) struct Usage {
    pub(crate) root: Tensor,
    pub(crate) tile: SharedTile,
    /// The instructions of each record that touches it.
    pub(crate) accesses: Vec<(Arc<Record>, Instructions)>,
    /// Whether a copy engine reads or writes it, which takes only the layouts of its descriptors.
    pub(crate) has_engine: bool,
    /// Whether it is a C array of arrays.
    pub(crate) is_array: bool,
    /// Whether other tensors view the same bytes, so that one edit is not enough.
    has_aliases: bool,
}

/// The whole tile that `tensor` is a part of.
pub(crate) fn tile_of(tensor: &Tensor) -> Tensor {
    array::all_rows(tensor.root()).unwrap_or_else(|| tensor.root().clone())
}

impl Usage {
    /// Of the tile that `tensor` is a part of. `None` if its layout is not static.
    pub(crate) fn of(tensor: &Tensor, records: &[Arc<Record>]) -> Option<Usage> {
        let (root, is_array) = (tile_of(tensor), array::all_rows(tensor.root()).is_some());
        let (tile, allocation) = (SharedTile::new(&root)?, &root.pointer()?.allocation);
        let is_part = |other: &Tensor| match is_array {
            true => other.pointer().is_some_and(|own| Arc::ptr_eq(&own.allocation, allocation)),
            false => tile.is_viewed_by(other.root()),
        };
        let (mut all, mut looked_at, mut has_aliases, mut has_engine) = (Vec::new(), 0, false, false);
        for record in records {
            let Obligation::Transfer(transfer) = &record.obligation else { continue };
            for (end, tensor) in transfer.tensors().filter(|(_, tensor)| is_part(tensor)) {
                has_aliases |=
                    tensor.origin() != root.origin() || is_array && array::all_rows(tensor.root()).is_none();
                has_engine |= transfer.transport == Transport::Engine;
                let Some((_, stream)) = transfer.streams().find(|(own, _)| *own == end) else { continue };
                let effort = if looked_at < THOROUGH_LIMIT { Effort::Thorough } else { Effort::Quick };
                let found = accesses(record, (transfer, end, &stream), records, effort);
                looked_at += found.as_ref().map_or(0, Vec::len);
                let found = found.map(|found| found.into_iter().map(|(_, access)| access).collect());
                all.push((record.clone(), found));
            }
        }
        Some(Usage { root, tile, accesses: all, has_engine, is_array, has_aliases })
    }

    /// The length of its rows now and under a padding, if it is a declared array.
    pub(crate) fn rows_under(&self, remedy: Remedy) -> Option<(i128, i128)> {
        let pitch = |layout: &Layout| {
            let strides = layout.modes().leaves().filter_map(|mode| mode.stride.scale.known());
            strides.filter(|&stride| stride > 1).min()
        };
        let Remedy::Padding { .. } = remedy else { return None };
        pitch(self.root.layout()).zip(pitch(&self.tile.layout_after(remedy)?)).filter(|(old, new)| new > old)
    }

    /// The replacement that adopts `remedy`, or why none does.
    pub(crate) fn edit(
        &self,
        remedy: Remedy,
        language: Language,
        locate: Locate,
    ) -> Result<(Span, String), &'static str> {
        const ELSEWHERE: &str = "its layout is not written in one place of this file";
        if self.has_engine {
            return Err("a copy engine moves this tile, and its descriptor has to change with it");
        }
        if self.has_aliases {
            return Err("other tensors view the same bytes, and have to change with it");
        }
        if self.is_array || language == Language::Fortran {
            let (old, new) = self.rows_under(remedy).ok_or("a plain array can only be padded")?;
            let (file, declared) = self.declared().and_then(locate).ok_or(ELSEWHERE)?;
            return array::lengthen(declared, new - old, file).ok_or(ELSEWHERE);
        }
        if self.tile.is_swizzled_by_pointer {
            return Err("its swizzle belongs to its pointer");
        }
        let (file, span) = self.root.layout_text().and_then(locate).ok_or(ELSEWHERE)?;
        let (old, places) = (file.text.source.snippet(span), Cursor::all_at(&file.module, span));
        let prefix = match language {
            Language::Python => {
                places.first().and_then(|at| spelling("cutlass.cute", at)).ok_or(ELSEWHERE)? + "."
            }
            Language::Cpp if !is_unqualified_call(self.root.origin().and_then(locate).ok_or(ELSEWHERE)?) => {
                "cute::".into()
            }
            _ => String::new(),
        };
        let layout = self.tile.layout_after(remedy).ok_or("it splits the tile's elements")?;
        let Some(outer) = layout.swizzled() else {
            // A padded tile needs more room, which it gets only if the same call allocates it.
            let is_own = self.declared() == self.root.origin();
            return match language {
                Language::Worksheet if is_own => Ok((span, layout.to_string())),
                Language::Python
                    if is_own && !places.is_empty() && places.iter().all(is_made_of_literals) =>
                {
                    Ok((span, layout.to_source(Dialect::Dsl).replace("cute.", &prefix)))
                }
                Language::Python if is_own => {
                    Err("its layout is computed, and a fixed one would not follow its extents")
                }
                _ => Err("a padded tile needs a larger allocation too"),
            };
        };
        let numbers =
            format!("{}, {}, {}", outer.swizzle.bits(), outer.swizzle.base(), outer.swizzle.shift());
        let was_swizzled = self.root.layout().swizzled().is_some();
        let text = match (language, was_swizzled) {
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
        Ok((span, text))
    }

    fn declared(&self) -> Option<Span> {
        self.root.pointer()?.allocation.declared
    }
}

/// Whether a function is called there by its bare name, as after `using namespace cute`.
fn is_unqualified_call((file, span): (&File, Span)) -> bool {
    let call = Cursor::all_at(&file.module, span).first().and_then(|place| place.expr());
    matches!(call.map(|it| &it.kind), Some(ExprKind::Call(callee, _)) if matches!(callee.kind, ExprKind::Name(_)))
}
