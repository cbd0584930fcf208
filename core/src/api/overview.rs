//! One instance of a kernel at a glance: what it moves where, at what cost, and what is wrong with it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::costs::Costs;
use super::places::Places;
use super::traffic::{Buffer, Content, Traffic, bytes_of};
use super::{Analysis, Diagnostic, Instance, Kernel, Location, Severity, Subject};
use crate::eval::{Obligation, Record};
use crate::hardware::{Transport, extents, limits, strided};
use crate::instances::JobResult;
use crate::layout::{Dialect, Layout, Spell};
use crate::num::{Assignment, Int};
use crate::scene::views::{self, Chart, Label, SharedMap, Stage, size_in_words};
use crate::scene::{Picture, Tone};
use crate::view::Allocation;

/// The places of one move whose costs are worked out.
const MOST_PLACES: usize = 6;
const MOST_MISSING: usize = 5;
/// Stand for the rest where no architecture is set.
const USUAL_ARCHITECTURES: [&str; 3] = ["sm_86", "sm_80", "sm_90"];

/// What an instance's overview is made from, when it is asked for.
#[derive(Clone, Debug)]
pub(super) struct Inside {
    pub(super) job: Arc<JobResult>,
    pub(super) places: Places,
    pub(super) dialect: Dialect,
    pub(super) architecture: Option<String>,
}

/// What kind of thing a [`Part`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    /// An error or a warning.
    Finding,
    /// A tensor, a block of values or a tiled MMA.
    Value,
    /// All copies from one buffer to another by one instruction.
    Copy,
}

/// Something in an overview that can be opened.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Part {
    /// What it is.
    pub kind: PartKind,
    /// Its name, the code of its rule, or its two ends as in `mA → sA`.
    pub label: String,
    /// A few words more.
    pub detail: String,
    /// Where it is, or the call that leads to it.
    pub location: Location,
    /// What can be drawn of it.
    pub subjects: Vec<Subject>,
}

/// The routes of an instance's data, and its shared memory. Cheap to draw again.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Overview {
    /// What the regions of its picture lead to.
    pub parts: Vec<Part>,
    /// The inputs that most of its unknown values lack, if some of its accesses are not known.
    pub missing: Vec<String>,
    chart: Arc<Chart>,
    summary: String,
}

impl Overview {
    /// Its picture.
    pub fn picture(&self) -> Picture {
        views::overview(self.chart.clone(), &self.summary)
    }

    /// Whether nothing is known of what the instance moves.
    pub fn is_empty(&self) -> bool {
        self.chart.arrows.is_empty()
    }
}

#[doc(hidden)]
impl Analysis {
    /// The overview of one of a kernel's instances. `None` if values were skipped.
    pub fn overview(&self, kernel: &Kernel, instance: &Instance) -> Option<Overview> {
        let inside = instance.inside.as_ref()?;
        let findings = inside.findings(&self.diagnostics, instance);
        let traffic = Traffic::of(&inside.job, &inside.places);
        let mut builder = Builder { inside, kernel, findings, parts: Vec::new(), chart: Chart::default() };
        builder.list_findings();
        traffic.buffers.iter().for_each(|buffer| builder.add_box(buffer));
        traffic.moves.iter().for_each(|((ends, name), records)| builder.add_arrow(*ends, name, records));
        builder.chart.shared = builder.shared_map(&traffic);
        builder.chart.remark = remark(instance, traffic.moves.is_empty());
        Some(Overview {
            parts: builder.parts,
            missing: if instance.decided < instance.accesses {
                self.missing(kernel, instance)
            } else {
                Vec::new()
            },
            chart: Arc::new(builder.chart),
            summary: inside.launch_in_words(),
        })
    }

    fn missing(&self, kernel: &Kernel, instance: &Instance) -> Vec<String> {
        let own = self.bindings.iter().filter(|binding| {
            kernel.bytes.contains(&binding.location.bytes.start)
                && (binding.instances.is_empty() || binding.instances.contains(&instance.name))
        });
        let mut counts: indexmap::IndexMap<&String, usize> = Default::default();
        for name in
            own.filter_map(|binding| binding.layout.as_ref().err()).flat_map(|unknown| &unknown.missing)
        {
            *counts.entry(name).or_default() += 1;
        }
        counts.sort_by_key(|_, count| std::cmp::Reverse(*count));
        counts.into_keys().take(MOST_MISSING).cloned().collect()
    }
}

fn remark(instance: &Instance, is_empty: bool) -> Option<String> {
    let left_out = instance.accesses - instance.decided;
    match &instance.unchecked {
        Some(reason) => Some(format!("Not all of this instance was followed: {reason}.")),
        None if left_out > 0 => Some(format!(
            "The addresses of {left_out} of its {} accesses are not known, so they may be missing here.",
            instance.accesses
        )),
        None => {
            is_empty.then(|| "No copy of a tensor, and no access that differs by thread, was seen.".into())
        }
    }
}

impl Inside {
    fn launch(&self) -> Option<&crate::eval::Launch> {
        self.job.transfers.iter().find_map(|record| record.launch.as_deref())
    }

    fn launch_place(&self) -> Option<Location> {
        self.places.find(self.launch()?.span)
    }

    /// The errors and warnings that it has, each in its own words, and those of its launch.
    fn findings<'a>(&self, diagnostics: &'a [Diagnostic], instance: &Instance) -> Vec<Found<'a>> {
        let launch = self.launch_place();
        let found = |diagnostic: &'a Diagnostic| {
            // One diagnostic stands for all instances, and for all places with one cause.
            let others = diagnostic.related.iter().map(|related| &related.location);
            let places: Vec<&Location> = std::iter::once(&diagnostic.location).chain(others).collect();
            let own = self
                .job
                .findings
                .iter()
                .filter(|own| own.code == diagnostic.code && own.finding.severity > Severity::Hint);
            let own = own.filter_map(|own| {
                Some((self.places.find(own.finding.span).or_else(|| self.places.of(&own.record))?, own))
            });
            let own: Vec<_> =
                own.filter(|(place, _)| places.iter().any(|other| other.bytes == place.bytes)).collect();
            let is_of_launch =
                launch.as_ref().is_some_and(|launch| launch.bytes == diagnostic.location.bytes);
            let message = match own.first() {
                Some((_, own)) => &own.finding.message,
                None if diagnostic.instances.contains(&instance.name)
                    || is_of_launch && diagnostic.instances.is_empty() =>
                {
                    &diagnostic.message
                }
                None => return None,
            };
            let mut places: Vec<Location> = own.iter().map(|(place, _)| place.clone()).collect();
            places.extend(places.is_empty().then(|| diagnostic.location.clone()));
            Some(Found { diagnostic, message: message.replace('`', ""), places })
        };
        diagnostics.iter().filter(|found| found.severity > Severity::Hint).filter_map(found).collect()
    }

    fn launch_in_words(&self) -> String {
        let Some(launch) = self.launch() else { return String::new() };
        let sizes = |sizes: &[Int; 3]| {
            let used = sizes.iter().rposition(|size| size.known() != Some(1)).unwrap_or(0);
            let text = |size: &Int| size.known().map_or("?".into(), |size| size.to_string());
            sizes
                .iter()
                .any(|size| size.known().is_some_and(|size| size != 1) || used == 0 && size.known().is_some())
                .then(|| sizes[..=used].iter().map(text).collect::<Vec<_>>().join(" x "))
                .filter(|text| text != "?")
        };
        let is_of_tiles =
            self.job.transfers.iter().any(|it| matches!(it.obligation, Obligation::TileAccess(_)));
        let noun = if is_of_tiles { "programs" } else { "blocks" };
        let grid = match sizes(&launch.grid) {
            Some(grid) => format!("A grid of {grid} {noun}"),
            None => format!("A run-time number of {noun}"),
        };
        match sizes(&launch.block).filter(|_| !is_of_tiles) {
            Some(block) => format!("{grid}, each of {block} threads."),
            None => format!("{grid}."),
        }
    }

    pub(super) fn subject(&self, record: Arc<Record>, location: Location) -> Subject {
        Subject {
            location,
            record,
            records: self.job.transfers.clone(),
            places: Some(self.places.clone()),
            dialect: self.dialect,
            code: None,
            witness: Assignment::default(),
            reported: None,
        }
    }
}

/// A finding as one instance has it.
struct Found<'a> {
    diagnostic: &'a Diagnostic,
    message: String,
    places: Vec<Location>,
}

struct Builder<'a> {
    inside: &'a Inside,
    kernel: &'a Kernel,
    findings: Vec<Found<'a>>,
    parts: Vec<Part>,
    chart: Chart,
}

fn tone(severity: Severity) -> Tone {
    if severity == Severity::Error { Tone::Fault } else { Tone::Warning }
}

/// `128x64x3`
fn shape_in_words(layout: &Layout) -> String {
    let text = |extent: &Int| {
        Some(extents(std::slice::from_ref(extent))).filter(|text| text.len() <= 7).unwrap_or("?".into())
    };
    let shape = layout.shape().product_each();
    let is_known = shape.leaves().all(|extent| extent.known().is_some());
    shape.leaves().map(text).collect::<Vec<_>>().join(if is_known { "x" } else { " x " })
}

impl Builder<'_> {
    fn place(&self, record: &Record) -> Location {
        self.inside.places.of(record).unwrap_or_else(|| self.kernel.location.clone())
    }

    fn add_part(&mut self, part: Part) -> Option<usize> {
        self.parts.push(part);
        Some(self.parts.len() - 1)
    }

    /// The tone of the gravest finding that overlaps one of `places`.
    fn mark(&self, places: &[Location]) -> Option<Tone> {
        let touches = |own: &Location| {
            places.iter().any(|place| own.bytes.start < place.bytes.end && place.bytes.start < own.bytes.end)
        };
        let here = self.findings.iter().filter(|found| found.places.iter().any(touches));
        here.map(|found| tone(found.diagnostic.severity)).max()
    }

    fn list_findings(&mut self) {
        for Found { diagnostic, message, places } in &self.findings {
            let (Diagnostic { code, severity, location, .. }, line) = (diagnostic, places[0].start().line);
            self.chart.findings.push(Label {
                name: code.to_string(),
                notes: vec![(format!("line {line}"), Tone::Weak), (message.clone(), Tone::Plain)],
                details: vec![format!("{}[{code}], line {line}", severity.name()), message.clone()],
                mark: Some(tone(*severity)),
                part: Some(self.parts.len()),
            });
            let (label, detail, location) = (code.to_string(), message.clone(), location.clone());
            self.parts.push(Part { kind: PartKind::Finding, label, detail, location, subjects: Vec::new() });
        }
    }

    fn add_box(&mut self, buffer: &Buffer) {
        let Inside { job, places, dialect, .. } = self.inside;
        let (bound, touched) = (buffer.binding(&job.values.bindings), self.place(buffer.record));
        let typed = |element: Option<crate::view::ElementType>, shape: String| match element {
            Some(element) => format!("{element} {shape}").trim().to_owned(),
            None => shape,
        };
        let value = bound.and_then(|bound| bound.value.clone().ok());
        let (name, notes, whole) = match &buffer.content {
            Content::Tensor(root) => {
                let tensor = if let Some(Obligation::Tensor(named)) = &value { named } else { root };
                let shape = match (buffer.stage, tensor.layout().size().known()) {
                    _ if bound.is_none() && bytes_of(root).is_none() => String::new(),
                    (Stage::Registers, Some(size)) => format!("x{size}"),
                    _ => shape_in_words(tensor.layout()),
                };
                let whole =
                    if shape.is_empty() { shape.clone() } else { tensor.display(*dialect).to_string() };
                (unnamed(buffer, &touched), vec![typed(tensor.element(), shape)], whole)
            }
            Content::Memory(memory) => {
                let shape = memory.layout.as_ref().map(shape_in_words).unwrap_or_default();
                let whole = memory.layout.as_ref().map(Layout::formula).unwrap_or_default();
                (memory.name.to_string(), vec![typed(memory.start.element, shape)], whole)
            }
            Content::Values(record) => {
                let note = match &record.obligation {
                    Obligation::TileAccess(access) if access.shape.is_empty() => "a scalar".into(),
                    Obligation::TileAccess(access) => format!("[{}]", extents(&access.shape)),
                    _ => format!("line {}", touched.start().line),
                };
                ("values".into(), vec![note], touched.text().lines().next().unwrap_or_default().into())
            }
            Content::Mma(None, _) => ("gemm".into(), vec!["by each thread".into()], String::new()),
            Content::Mma(Some(mma), _) => {
                let [m, n, k] = mma.atom.shape;
                let tile = [0, 1, 2].map(|mode| mma.tile_size(mode).to_string()).join("x");
                let notes = vec![
                    format!("m{m}n{n}k{k}"),
                    format!("tile {tile}"),
                    format!("{} threads", mma.threads.size()),
                ];
                ("MMA".into(), notes, format!("{} over {tile}", mma.atom.name))
            }
        };
        let name = bound.filter(|_| buffer.stage != Stage::Mma).map_or(name, |bound| bound.name.to_string());
        let location = bound.and_then(|bound| places.find(bound.span));
        let statement = bound.filter(|_| !matches!(buffer.content, Content::Values(_)));
        let statement = Vec::from_iter(statement.and_then(|bound| places.find(bound.statement)));
        let mark = self.mark(&statement);

        let location = location.unwrap_or(touched);
        let own = value.map(|value| Arc::new(Record::unconditional(value, buffer.record.span)));
        let touching = job.transfers.iter().find(|record| std::ptr::eq(&***record, buffer.record));
        let is_tensor = matches!(
            own.as_deref(),
            Some(Record { obligation: Obligation::Tensor(_) | Obligation::Tiling(_), .. })
        );
        let records = if is_tensor { own } else { touching.cloned() };
        let subjects =
            records.into_iter().map(|record| self.inside.subject(record, location.clone())).collect();
        let heading = format!("{name} in {}, line {}", buffer.stage.title(), location.start().line);
        let part =
            Part { kind: PartKind::Value, label: name.clone(), detail: whole.clone(), location, subjects };
        let part = self.add_part(part);
        let notes =
            notes.into_iter().filter(|note| !note.is_empty()).map(|note| (note, Tone::Weak)).collect();
        self.chart
            .boxes
            .push((buffer.stage, Label { name, notes, details: vec![heading, whole], mark, part }));
    }

    fn add_arrow(&mut self, ends: [usize; 2], name: &str, records: &[&Arc<Record>]) {
        let places: Vec<Location> = records.iter().map(|record| self.place(record)).collect();
        let mut lines: Vec<u32> = places.iter().map(|place| place.start().line).collect();
        lines.sort_unstable();
        lines.dedup();
        let plural = if lines.len() > 1 { "s" } else { "" };
        let lines = lines.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
        let [source, destination] = ends.map(|end| &self.chart.boxes[end]);
        let label = format!("{} → {}", source.1.name, destination.1.name);
        let mma =
            [source, destination].into_iter().find(|(stage, _)| *stage == Stage::Mma).map(|(_, it)| it.part);

        let rated = records.iter().zip(&places).take(MOST_PLACES);
        let rated =
            rated.map(|(record, place)| (Costs::of(record, &self.inside.job.transfers), record, place));
        let mut rated: Vec<_> = rated.collect();
        let is_unknown = |costs: &Costs| costs.banks.iter().any(Result::is_err);
        let unknown: Vec<u32> =
            rated.iter().filter(|it| is_unknown(&it.0)).map(|it| it.2.start().line).collect();
        rated.sort_by_key(|(costs, ..)| std::cmp::Reverse((costs.degree(), costs.waste())));
        let Some((costs, record, place)) = rated.into_iter().next() else { return };
        let mut notes = notes(record, &costs);
        if let Some((words, _)) = notes.last_mut().filter(|_| !unknown.is_empty() && !is_unknown(&costs)) {
            *words += " seen";
        }
        let detail =
            std::iter::once(name).chain(notes.iter().map(|(text, _)| &**text)).collect::<Vec<_>>().join(", ");
        let mut details = vec![format!("{label}, line{plural} {lines}"), detail.clone()];
        details.extend(unknown.first().map(|line| format!("its banks are not known on line {line}")));
        let mark = self.mark(&places);
        let mut subjects = vec![self.inside.subject((*record).clone(), place.clone())];
        // No thread has an address in a TMA copy, so what there is to see is the tile in shared memory.
        if let Some(tile) = subjects[0].shared_tensor().filter(|_| subjects[0].views().is_empty()) {
            let tile = Record::unconditional(Obligation::Tensor(tile.root().clone()), record.span);
            subjects.push(self.inside.subject(Arc::new(tile), place.clone()));
        }
        let part = Part { kind: PartKind::Copy, label, detail, location: place.clone(), subjects };
        let part = mma.unwrap_or_else(|| self.add_part(part));
        self.chart.arrows.push((ends, Label { name: brief(name).into(), notes, details, mark, part }));
    }

    /// Allocations follow one another in the order in which the code first touches them.
    fn shared_map(&self, traffic: &Traffic) -> Option<SharedMap> {
        let (mut map, mut allocations) = (SharedMap::default(), Vec::<(&Arc<Allocation>, Vec<_>)>::new());
        for (buffer, (_, label)) in traffic.buffers.iter().zip(&self.chart.boxes) {
            let (Stage::Shared, Content::Tensor(root)) = (buffer.stage, &buffer.content) else { continue };
            let Some(allocation) = root.pointer().map(|pointer| &pointer.allocation) else { continue };
            let Some(bytes) = bytes_of(root).or_else(|| Some(0..allocation.size.as_ref()?.0.known()?)) else {
                map.is_partial = true;
                continue;
            };
            match allocations.iter_mut().find(|(own, _)| Arc::ptr_eq(own, allocation)) {
                Some((_, tensors)) => tensors.push((bytes, label.clone())),
                None => allocations.push((allocation, vec![(bytes, label.clone())])),
            }
        }
        allocations.sort_by_key(|(allocation, _)| allocation.declared);
        for (allocation, tensors) in allocations {
            let size = allocation.size.as_ref().and_then(|size| size.0.known());
            let (start, used) = (map.bytes, tensors.iter().map(|(bytes, _)| bytes.end).max());
            map.bytes += size.max(used).unwrap_or(0);
            let moved =
                |(bytes, label): (std::ops::Range<i128>, _)| (start + bytes.start..start + bytes.end, label);
            map.tensors.extend(tensors.into_iter().map(moved));
        }
        let claims = self.inside.job.transfers.iter().filter_map(|record| match &record.obligation {
            Obligation::SharedMemory(bytes, _) => Some((record.span, bytes.known())),
            _ => None,
        });
        let claims: BTreeMap<_, _> = claims.collect();
        map.is_partial &= claims.is_empty() || claims.values().any(Option::is_none);
        map.bytes = map.bytes.max(claims.values().flatten().fold(0, |sum, &bytes| bytes.saturating_add(sum)));
        let limit = |name: &str| Some((limits::shared_bytes(name)?, name.to_owned()));
        map.limits = match self.inside.job.architecture.as_ref().or(self.inside.architecture.as_ref()) {
            Some(name) => limit(name).into_iter().collect(),
            None => USUAL_ARCHITECTURES.into_iter().filter_map(limit).collect(),
        };
        (map.bytes > 0).then_some(map)
    }
}

/// What to call memory that no tensor is named for: an array or a pointer, as the code subscripts it.
fn unnamed(buffer: &Buffer, touched: &Location) -> String {
    let Content::Tensor(root) = &buffer.content else { return String::new() };
    let subscripted =
        touched.text().split_once('[').map(|(name, _)| name.trim()).filter(|name| !name.contains('('));
    let host = root.pointer().and_then(|pointer| pointer.host_tensor.as_ref()).map(|tensor| &*tensor.name);
    subscripted.or(host).unwrap_or("a tensor").to_owned()
}

/// What PTX calls a copy atom, or else its name without the architecture.
fn brief(name: &str) -> &str {
    let spellings = [
        (["TMA_", "BulkTensor"], "TMA"),
        (["CP_ASYNC", "CopyG2SOp"], "cp.async"),
        (["UniversalCopy", "CopyUniversal"], "copy"),
    ];
    let known = spellings.into_iter().find(|(words, _)| words.iter().any(|word| name.contains(word)));
    let plain =
        name.split_once('_').filter(|(first, _)| first.starts_with("SM")).map_or(name, |(_, rest)| rest);
    known.map_or(plain, |(_, brief)| brief)
}

/// What to write under the arrow of an access.
fn notes(record: &Record, costs: &Costs) -> Vec<(String, Tone)> {
    match &record.obligation {
        Obligation::TileAccess(access) => {
            let layout = strided(&access.shape, &access.offset).filter(|_| !access.shape.is_empty());
            let mask = if access.mask.is_some() { "masked" } else { "no mask" };
            let layout = layout.map(|layout| (layout.formula(), Tone::Weak));
            return layout.into_iter().chain([(mask.into(), Tone::Weak)]).collect();
        }
        Obligation::Transfer(transfer) if transfer.transport == Transport::Engine => {
            let bytes = transfer.tensors().find_map(|(_, tensor)| tensor.bytes()?.0.known());
            return Vec::from_iter(
                bytes.map(|bytes| (format!("{} at a time", size_in_words(bytes)), Tone::Weak)),
            );
        }
        _ => {}
    }
    let Costs { width, sectors, banks } = costs;
    let mut notes = Vec::from_iter(width.map(|(bits, _)| (format!("{bits} bits"), Tone::Weak)));
    if let Some((first, sectors)) = notes.first_mut().zip(sectors.first()) {
        *first = match sectors {
            Ok(it) if it.touched > it.needed => {
                let tone = if it.touched >= 2 * it.needed { Tone::Warning } else { Tone::Weak };
                (format!("{}, {} sectors for {}", first.0, it.touched, it.needed), tone)
            }
            Ok(it) => (
                format!("{}, {} sector{}", first.0, it.touched, if it.touched == 1 { "" } else { "s" }),
                Tone::Weak,
            ),
            Err(_) => (format!("{}, sectors unknown", first.0), Tone::Weak),
        };
    }
    notes.extend((!banks.is_empty()).then(|| match costs.degree() {
        None => ("banks unknown".into(), Tone::Plain),
        Some(..=1) => ("no conflict".into(), Tone::Weak),
        Some(degree) => (format!("{degree}-way conflict"), Tone::Warning),
    }));
    notes
}
