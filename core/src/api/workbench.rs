//! Trying other swizzles and paddings of one tile of shared memory, against all of its accesses at once.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::places::Places;
use super::{Edit, Fix, Subject};
use crate::eval::Obligation;
use crate::hardware::banks::{ROW_BYTES, WarpAccess};
use crate::hardware::remedy::Remedy;
use crate::layout::{Concrete, Dialect, Spell, Swizzle};
use crate::num::Assignment;
use crate::num::grouped;
use crate::project::{Files, NoFiles, ParseCache, Surroundings};
use crate::rules::Usage;
use crate::scene::views::{self, Access, Grid, Load, Storage};
use crate::scene::{Choices, Controls, Picture, PictureError};
use crate::source::Span;
use crate::view::{AddressSpace, Tensor};

const STORAGES: [&str; 2] = ["swizzle", "padding"];
/// The instructions of each access by which candidates are ranked, where none is free of conflicts.
const RANKED: usize = 16;

/// The instructions that one line issues, each once.
struct Line {
    number: Option<u32>,
    instruction: String,
    accesses: Result<Vec<WarpAccess>, String>,
}

/// A tile of shared memory and all that touches it. Making one is slow, and trying a layout on it is quick.
pub struct Workbench {
    usage: Arc<Usage>,
    lines: Vec<Line>,
    best: Option<Remedy>,
    plain: Concrete,
    places: Option<Places>,
    dialect: Dialect,
}

#[doc(hidden)]
impl Subject {
    /// The tile in shared memory that it is a part of, or that it touches.
    pub(super) fn shared_tensor(&self) -> Option<&Tensor> {
        let is_shared = |tensor: &&Tensor| tensor.space() == Some(AddressSpace::Shared);
        match &self.record.obligation {
            Obligation::Tensor(tensor) => Some(tensor).filter(is_shared),
            Obligation::Transfer(transfer) => transfer.tensors().map(|(_, tensor)| tensor).find(is_shared),
            _ => None,
        }
    }

    /// Whether some thread's own address in that tile matters.
    pub(super) fn has_workbench(&self) -> bool {
        let Some(own) = self.shared_tensor().filter(|own| own.root().layout().is_static()) else {
            return false;
        };
        self.records
            .iter()
            .flat_map(|record| super::costs::streams(record))
            .any(|stream| stream.tensor.root() == own.root())
    }

    /// The workbench of its tile of shared memory.
    pub fn workbench(&self) -> Result<Workbench, PictureError> {
        let refusal = |why: &str| PictureError(format!("`{}` {why}", self.location.text()));
        let tensor = self.shared_tensor().ok_or_else(|| refusal("is not in shared memory"))?;
        let unfit = || refusal("is no tile with a static layout of whole bytes");
        let usage = Usage::of(tensor, &self.records).ok_or_else(unfit)?;
        let plain = usage.root.layout().plain().concrete(&Assignment::default()).ok_or_else(unfit)?;
        let mut by_line: IndexMap<_, Result<IndexSet<WarpAccess>, String>> = IndexMap::new();
        for (record, accesses) in &usage.accesses {
            let number = self.places.as_ref().and_then(|places| Some(places.of(record)?.start().line));
            let instruction = match accesses.as_deref() {
                Ok([]) => continue,
                Ok([first, ..]) => first.instruction.to_string(),
                Err(_) => "access".into(),
            };
            let known = by_line
                .entry((number, instruction))
                .or_insert_with(|| accesses.clone().map(|_| IndexSet::new()));
            if let (Ok(known), Ok(accesses)) = (known, accesses) {
                known.extend(accesses.iter().cloned());
            }
        }
        let line = |((number, instruction), accesses): (_, Result<IndexSet<_>, _>)| Line {
            number,
            instruction,
            accesses: accesses.map(Vec::from_iter),
        };
        let (usage, lines) = (Arc::new(usage), by_line.into_iter().map(line).collect());
        let mut workbench =
            Workbench { usage, lines, best: None, plain, places: self.places.clone(), dialect: self.dialect };
        workbench.best = workbench.search();
        Ok(workbench)
    }
}

fn worst<'a>(
    accesses: impl IntoIterator<Item = &'a WarpAccess>,
    moved: impl Fn(&WarpAccess) -> WarpAccess,
) -> Option<Load> {
    let worst = accesses.into_iter().map(moved).max_by_key(WarpAccess::degree)?;
    Some(Load { degree: worst.degree(), wavefronts: worst.wavefronts(), ideal: worst.ideal_wavefronts() })
}

impl Workbench {
    fn accesses(&self) -> impl Iterator<Item = &WarpAccess> {
        self.lines.iter().flat_map(|line| line.accesses.iter().flatten())
    }

    fn widest(&self) -> u32 {
        self.accesses().map(|access| access.instruction.bytes()).fold(self.usage.tile.element_bytes, u32::max)
    }

    /// The bytes that a swizzle counts in: a pointer's counts bytes, and a layout's elements.
    fn unit(&self) -> u32 {
        if self.usage.tile.is_swizzled_by_pointer { 1 } else { self.usage.tile.element_bytes }
    }

    /// What frees every access, or else leaves the fewest wavefronts. `None` if the tile is best as it is.
    fn search(&self) -> Option<Remedy> {
        let (tile, mut all) = (&self.usage.tile, self.accesses().cloned().collect::<Vec<_>>());
        all.sort_by_cached_key(|access| std::cmp::Reverse(access.degree()));
        all.first().filter(|worst| worst.degree() > 1)?;
        let is_allowed = |remedy: &Remedy| !self.usage.is_array || matches!(remedy, Remedy::Padding { .. });
        if let Some(remedy) = tile.remedies(&all).into_iter().find(is_allowed) {
            return Some(remedy);
        }
        let cost = |moved: &dyn Fn(&WarpAccess) -> WarpAccess| -> u32 {
            let lines = self.lines.iter().flat_map(|line| &line.accesses);
            lines.filter_map(|own| worst(own.iter().take(RANKED), moved)).map(|load| load.wavefronts).sum()
        };
        let costs = tile
            .candidates(self.widest())
            .filter(is_allowed)
            .map(|remedy| (cost(&|it| tile.after(remedy, it)), remedy));
        let (least, remedy) = costs.min_by_key(|(cost, _)| *cost)?;
        (least < cost(&WarpAccess::clone)).then_some(remedy)
    }

    /// The choices that give the best layout. They are empty if that is the present one.
    pub fn best(&self) -> Choices {
        let (element, unit) = (self.usage.tile.element_bytes, self.unit().ilog2());
        let choices: Vec<(&str, i128)> = match self.best {
            None => Vec::new(),
            Some(Remedy::Swizzle(swizzle)) => {
                let [bits, base] = [swizzle.bits(), swizzle.base() - unit].map(i128::from);
                vec![("storage", 0), ("B", bits), ("M", base), ("S", swizzle.shift().into())]
            }
            Some(Remedy::Padding { pitch, extra }) => {
                let stride = self.usage.tile.pitches().iter().position(|&own| own == pitch).unwrap_or(0);
                vec![
                    ("storage", 1),
                    ("stride", stride as i128),
                    ("pitch", ((pitch + extra) / element).into()),
                ]
            }
        };
        choices.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    /// The layout that the controls describe. They start at the present one.
    fn chosen(&self, controls: &mut Controls) -> Result<Remedy, PictureError> {
        let (tile, unit) = (&self.usage.tile, self.unit().ilog2());
        let pitches = tile.pitches();
        let is_padded =
            !pitches.is_empty() && (self.usage.is_array || controls.option("storage", STORAGES) == 1);
        if is_padded {
            let element = i128::from(tile.element_bytes);
            let names = pitches.iter().map(|&pitch| (i128::from(pitch) / element).to_string());
            let pitch = pitches[controls.option("stride", names)];
            let (least, most) = (i128::from(pitch) / element, i128::from(pitch + ROW_BYTES) / element);
            let extra = (controls.within("pitch", least..=most, least) - least) * element;
            return Ok(Remedy::Padding { pitch, extra: extra as u32 });
        }
        let present = tile
            .swizzle
            .map(|it| [it.bits().into(), i128::from(it.base()) - i128::from(unit), it.shift().into()]);
        let [bits, base, shift] = present.unwrap_or([0, (self.widest().ilog2() - unit).into(), 3]);
        let bits = controls.within("B", 0..=5, bits);
        let base = controls.within("M", (tile.element_bytes.ilog2() - unit).into()..=7, base);
        let shift = controls.within("S", bits..=10, shift);
        Ok(Remedy::Swizzle(Swizzle::new(bits, base + i128::from(unit), shift)?))
    }

    fn in_words(&self, remedy: Remedy) -> String {
        let element = self.usage.tile.element_bytes;
        match remedy {
            Remedy::Swizzle(swizzle) if swizzle.bits() == 0 => "no swizzle".into(),
            Remedy::Swizzle(swizzle) => {
                swizzle.recast(8, 8 * self.unit()).unwrap_or(swizzle).display(self.dialect).to_string()
            }
            Remedy::Padding { pitch, extra } => format!("a pitch of {}", (pitch + extra) / element),
        }
    }

    /// Why an access cannot keep its width under `remedy`.
    fn breaks(remedy: Remedy, access: &WarpAccess) -> Option<String> {
        let bytes = access.instruction.bytes();
        match remedy {
            Remedy::Swizzle(swizzle) if swizzle.bits() > 0 && 1 << swizzle.base() < bytes => {
                Some(format!("splits its {bytes}-byte vectors"))
            }
            Remedy::Padding { extra, .. } if extra % bytes != 0 => {
                Some(format!("misaligns its {bytes}-byte vectors"))
            }
            _ => None,
        }
    }

    /// Why the kernel would not work with `remedy`.
    fn objection(&self, remedy: Remedy) -> Option<String> {
        if !self.usage.tile.holds(remedy) {
            return Some("moves elements past the end of the tile".into());
        }
        self.accesses().find_map(|access| Self::breaks(remedy, access))
    }

    fn rows(&self, remedy: Remedy) -> Vec<Access> {
        let row = |line: &Line| {
            let accesses = line.accesses.as_ref().map_err(|why| format!("unknown: {why}"));
            let load = |moved: &dyn Fn(&WarpAccess) -> WarpAccess| {
                worst(accesses.clone()?, moved).ok_or_else(String::new)
            };
            let broken = accesses.iter().copied().flatten().find_map(|access| Self::breaks(remedy, access));
            Access {
                place: line.number.map_or("elsewhere".into(), |number| number.to_string()),
                instruction: line.instruction.clone(),
                loads: [
                    load(&WarpAccess::clone),
                    broken.map_or_else(|| load(&|it| self.usage.tile.after(remedy, it)), Err),
                ],
            }
        };
        self.lines.iter().map(row).collect()
    }

    /// The byte of an element under `remedy`, or as it is.
    fn storage(&self, remedy: Option<Remedy>, caption: String) -> Storage {
        let (usage, plain) = (self.usage.clone(), self.plain.clone());
        Storage { caption, byte: Arc::new(move |index| usage.tile.byte(plain.at(index), remedy).into()) }
    }

    fn grid(&self, written: &Storage, remedy: Remedy) -> Grid {
        let extents = self.usage.root.layout().shape().product_each();
        let mut extents = extents.leaves().filter_map(|extent| extent.known());
        let shape = [extents.next().unwrap_or(1), extents.next().unwrap_or(1)];
        let run = i128::from(self.widest() / self.usage.tile.element_bytes);
        let along = |extent: i128, step: i128| extent % run == 0 && extent > 1 && self.plain.at(step) == 1;
        let vector = [(shape[0], 1), (shape[1], shape[0])]
            .map(|(extent, step)| if along(extent, step) { run } else { 1 });
        let gravity = |access: &&WarpAccess| {
            std::cmp::Reverse((access.degree(), self.usage.tile.after(remedy, access).degree()))
        };
        let firsts = self.lines.iter().filter_map(|line| line.accesses.as_ref().ok()?.first());
        let bytes: Vec<u32> = firsts.min_by_key(gravity).map_or(Vec::new(), |access| {
            let phase = access.phases().into_iter().rev().max_by_key(|phase| phase.wavefronts);
            phase
                .into_iter()
                .flat_map(|phase| phase.lanes)
                .filter_map(|lane| access.addresses[lane])
                .collect()
        });
        let is_served = |index: &i128| bytes.iter().any(|&byte| i128::from(byte) == (written.byte)(*index));
        Grid {
            shape,
            vector,
            served_together: (0..(shape[0] * shape[1]).min(1 << 16)).filter(is_served).collect(),
        }
    }

    /// The tile and its accesses, as written and under the layout that `choices` describe.
    pub fn picture(&self, choices: &Choices) -> Result<Picture, PictureError> {
        let mut controls = Controls::new(choices);
        let (remedy, tile) = (self.chosen(&mut controls)?, &self.usage.tile);
        let (rows, tried) = (self.rows(remedy), self.in_words(remedy));
        let conflicts = |side: usize| {
            rows.iter().filter(|row| row.loads[side].as_ref().is_ok_and(|it| it.degree > 1)).count()
        };
        let unknown = rows.iter().filter(|row| row.loads[0].is_err()).count();
        let mut summary = match self.objection(remedy) {
            Some(objection) => format!("With {tried} the kernel breaks: that {objection}."),
            None => format!(
                "With {tried}, {} of its {} accesses conflict; as written, {}.",
                conflicts(1),
                rows.len(),
                conflicts(0)
            ),
        };
        summary.extend((unknown > 0).then(|| format!(" The banks of {unknown} are not known.")));
        summary.extend(
            self.best
                .filter(|&best| best != remedy)
                .map(|best| format!(" The best is {}.", self.in_words(best))),
        );
        let present =
            tile.swizzle.map_or("no swizzle".into(), |swizzle| self.in_words(Remedy::Swizzle(swizzle)));
        let storages = [self.storage(None, present), self.storage(Some(remedy), tried)];
        let mut picture = views::workbench(&self.grid(&storages[0], remedy), storages, &rows, summary);
        if let Some(layout) = tile.layout_after(remedy) {
            let bytes =
                layout.plain().cosize().known().map(|size| grouped(size * i128::from(tile.element_bytes)));
            picture.properties.extend(bytes.map(|bytes| ("bytes", bytes)));
            let is_plain = layout.swizzled().is_none_or(|outer| outer.swizzle.bits() == 0);
            let layout = if is_plain { layout.plain() } else { layout };
            picture.properties.push(("layout as tried", layout.display(self.dialect).to_string()));
        }
        Ok(picture.with_controls(controls))
    }

    /// The edit of the analysed text that adopts the layout that `choices` describe.
    pub fn fix(&self, choices: &Choices) -> Result<Fix, PictureError> {
        let remedy = self.chosen(&mut Controls::new(choices))?;
        let tried = self.in_words(remedy);
        let refusal = |why: &str| PictureError(format!("The source is not changed to {tried}: {why}."));
        if let Some(objection) = self.objection(remedy) {
            return Err(refusal(&format!("that {objection}")));
        }
        let tile = &self.usage.tile;
        if self.plain.offsets().all(|offset| tile.byte(offset, Some(remedy)) == tile.byte(offset, None)) {
            return Err(refusal("it has that already"));
        }
        let places = self.places.as_ref().ok_or_else(|| refusal("the tile has no place in it"))?;
        // An analysis keeps the text but not its code, so that is read again.
        let (cache, source) = (ParseCache::default(), &places.now.source);
        let around = Surroundings {
            cache: &cache,
            loader: &NoFiles,
            search_paths: &[],
            project: None,
            focus: source,
            capability: None,
            defines: &[],
        };
        let files = Files::new(around);
        let locate = |span| {
            let file = files.load(source.path()).ok()?;
            Some((file, Span::new(file.id, places.find(span)?.bytes)))
        };
        let (span, text) = self.usage.edit(remedy, source.language(), &locate).map_err(refusal)?;
        Ok(Fix {
            title: format!("Store the tile with {tried}"),
            edits: vec![Edit { bytes: span.bytes(), text }],
            is_safe: false,
        })
    }
}
