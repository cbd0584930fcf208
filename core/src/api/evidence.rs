//! The pictures of findings that are not about one layout: limits, shapes that do not fit, and a warp's addresses.

use super::Subject;
use super::costs::{is_global, streams};
use crate::eval::{LaunchRequest, Obligation, Shaped};
use crate::hardware::TensorMap;
use crate::hardware::stream::{Crowd, Effort, Issue, Stream};
use crate::num::{Assignment, InputKind, Int};
use crate::scene::views::{self, Demand, Gauge, Lane, Outline};
use crate::scene::{Picture, PictureError, View};
use crate::view::AddressSpace;

const AXES: [&str; 3] = ["x", "y", "z"];

impl Subject {
    /// One of the numbers that its finding reports.
    pub(super) fn number(&self, name: &str) -> Option<i128> {
        let number = self.reported.as_ref()?.numbers.as_ref()?.get(name)?;
        number.as_i64().map(i128::from).or_else(|| number.as_str()?.parse().ok())
    }

    pub(super) fn message(&self) -> String {
        self.reported.as_ref().map_or(String::new(), |reported| reported.message.replace('`', ""))
    }

    /// The views of this module that it has, the most telling first.
    pub(super) fn evidence(&self) -> Vec<View> {
        if matches!(self.record.obligation, Obligation::Flow(_) | Obligation::Grid(_))
            || self.strided_rows().is_some()
        {
            return vec![View::Elements];
        }
        let mut views =
            Vec::from_iter(self.gauges().iter().any(|gauge| !gauge.holds()).then_some(View::Limits));
        views.extend((!self.outlines().is_empty()).then_some(View::Shapes));
        if self.stream().is_some() {
            views.insert(if self.code == Some("out-of-bounds") { views.len() } else { 0 }, View::Sectors);
        }
        views
    }

    pub(super) fn limits(&self) -> Picture {
        views::limits(self.gauges(), &self.message())
    }

    pub(super) fn shapes(&self) -> Picture {
        views::shapes(self.outlines(), &self.message())
    }

    pub(super) fn gauges(&self) -> Vec<Gauge> {
        let gauge = |name: &str, value, demand: fn(i128) -> Demand, bound| {
            Some(Gauge::new(name, self.number(value)?, demand(self.number(bound)?)))
        };
        let one = match (self.code, &self.record.obligation) {
            (None, _) => None,
            (Some("shared-memory-limit"), _) => {
                gauge("bytes of shared memory", "bytes", Demand::AtMost, "limit")
            }
            (_, Obligation::Launch(request)) => return self.launch_gauges(request),
            (_, Obligation::ThreadBound(_)) => gauge("threads in a block", "value", Demand::AtMost, "limit"),
            (_, Obligation::TensorMap(map)) => return tensor_map_gauges(map),
            (_, Obligation::TmaBox(_)) => self
                .number("value")
                .map(|byte| Gauge::new("first byte of the box", byte, Demand::MultipleOf(128))),
            (_, Obligation::Transaction(_)) => {
                gauge("bytes delivered to the barrier", "delivered", Demand::Exactly, "expected")
            }
            (_, Obligation::Padding(_)) => {
                gauge("lanes that count, against those with data", "lanes", Demand::AtMost, "lane")
            }
            (_, Obligation::Slicing(slicing)) => {
                let [start, count, _] = slicing.range.taken().map(|int| int.evaluate(&self.witness));
                let start_and_stop = start.zip(count).filter(|(_, count)| *count < 0);
                start_and_stop.map(|(start, count)| {
                    Gauge::new("start, against the stop", start, Demand::AtMost(start + count))
                })
            }
            (_, Obligation::Placement(tensor)) if tensor.space() == Some(AddressSpace::Tensor) => {
                gauge("bytes of each lane of tensor memory", "needed", Demand::AtMost, "allocated")
            }
            (Some("out-of-bounds"), _) => gauge("index", "index", Demand::Below, "extent")
                .or_else(|| gauge("thread of the copy", "thread", Demand::Below, "threads"))
                .or_else(|| gauge("byte of the buffer", "byte", Demand::Below, "size")),
            (Some("misaligned-access"), _) => {
                gauge("first byte of the vector", "byte", Demand::MultipleOf, "alignment").or_else(|| {
                    gauge("an address that the promise allows", "promised", Demand::MultipleOf, "alignment")
                })
            }
            (Some("index-overflow"), Obligation::Arithmetic(_)) => {
                self.number("expected").zip(self.number("got")).map(|(exact, got)| {
                    let bits = (exact - got).trailing_zeros().min(64);
                    let bits = [8, 16, 32, 64].into_iter().rfind(|&width| width <= bits).unwrap_or(bits);
                    let ty = self
                        .reported
                        .as_ref()
                        .and_then(|it| it.numbers.as_ref()?.get("type")?.as_str())
                        .unwrap_or_default();
                    let most = (1i128 << (bits - u32::from(!ty.starts_with('u')).min(bits))) - 1;
                    Gauge::new(format!("the value, which {ty} turns into {got}"), exact, Demand::AtMost(most))
                })
            }
            _ => None,
        };
        Vec::from_iter(one)
    }

    /// The sizes of a launch under the finding's counterexample, where they are known.
    pub(super) fn sizes(&self, sizes: &[Option<Int>; 3]) -> [Option<i128>; 3] {
        sizes.each_ref().map(|size| size.as_ref()?.evaluate(&self.witness))
    }

    fn launch_gauges(&self, request: &LaunchRequest) -> Vec<Gauge> {
        let [grid, block, cluster] =
            [&request.grid, &request.block, &request.cluster].map(|sizes| self.sizes(sizes));
        let product =
            |sizes: [Option<i128>; 3]| sizes.into_iter().try_fold(1i128, |all, size| all.checked_mul(size?));
        let mut gauges = Vec::new();
        let mut add = |name: String, value: Option<i128>, demand| {
            gauges.extend(value.filter(|&value| value > 1).map(|value| Gauge::new(name, value, demand)));
        };
        for (axis, name) in AXES.into_iter().enumerate() {
            add(format!("the grid's {name}"), grid[axis], Demand::AtMost(request.grid_limits[axis]));
            if let Some(each @ 2..) = cluster[axis] {
                add(format!("the grid's {name}, in clusters"), grid[axis], Demand::MultipleOf(each));
            }
        }
        add(
            "programs in the grid".into(),
            product(grid).filter(|_| request.counts_in_32_bits),
            Demand::AtMost(i32::MAX.into()),
        );
        add("threads in a block".into(), product(block), Demand::AtMost(1024));
        add("the block's z".into(), block[2], Demand::AtMost(64));
        add("blocks in a cluster".into(), product(cluster), Demand::AtMost(16));
        gauges
    }

    fn outlines(&self) -> Vec<Outline> {
        if let Obligation::TensorMap(map) = &self.record.obligation {
            let outline = |(extents, name): (&Vec<i128>, &str)| Outline {
                name: name.into(),
                text: format!("({})", extents.iter().map(i128::to_string).collect::<Vec<_>>().join(",")),
                extents: extents.clone(),
            };
            let differing = map.shapes.iter().filter(|[tile, shared]| tile != shared).flatten();
            return differing.zip(["the tile", "its shared layout"]).map(outline).collect();
        }
        let outline = |Shaped { name, extents, is_number }: &Shaped| {
            let word = |extent: &Option<Int>| {
                extent.as_ref().map_or("_".into(), |it| crate::hardware::extents(std::slice::from_ref(it)))
            };
            let words = extents.iter().map(word).collect::<Vec<_>>().join(",");
            Outline {
                name: name.clone(),
                text: if *is_number { words } else { format!("({words})") },
                extents: extents
                    .iter()
                    .map(|extent| extent.as_ref().and_then(Int::known).unwrap_or(1))
                    .collect(),
            }
        };
        let all: Vec<Outline> =
            self.record.operands.iter().flat_map(|operands| operands.iter()).map(outline).collect();
        // A literal number says nothing that the line does not.
        let has_others = all.iter().any(|it| it.name != it.text);
        all.into_iter().filter(|it| it.name != it.text || !has_others).collect()
    }

    /// The end of its access whose addresses are worth a look: a global one, or one that is misaligned.
    pub(super) fn stream(&self) -> Option<Stream> {
        let mut streams = streams(&self.record);
        if self.code == Some("misaligned-access") {
            streams.retain(|stream| stream.tensor.space() != Some(AddressSpace::Register));
            let is_wrong = |stream: &Stream| {
                self.lanes(stream).is_ok_and(|(_, lanes)| lanes.iter().any(|lane| lane.is_misaligned))
            };
            return streams.into_iter().find(is_wrong);
        }
        streams.into_iter().find(is_global)
    }

    /// The warp and the lanes of the instruction that is worst: misaligned, or else in the most sectors.
    pub(super) fn lanes(&self, stream: &Stream) -> Result<(i128, Vec<Lane>), String> {
        let (block, guards) = (self.record.block(), self.record.conditions());
        let issues =
            stream.issues(Crowd { block, guards: &guards }, Effort::Quick, &Assignment::default())?;
        let (width, step) = (i128::from(stream.instruction.bytes()), (stream.element_bits() / 8).max(1));
        let lanes_of = |issue: &Issue| -> Vec<Lane> {
            // The elements of a vector lie for every lane as they do for the first.
            let share = stream.share(&issue.at).filter(|_| stream.element_bits() >= 8);
            let apart = |element: i128| {
                share
                    .as_ref()
                    .map_or(element * step, |it| it.address(issue.index + element) - it.address(issue.index))
            };
            let steps: Vec<i128> = (0..(width / step).max(1)).map(apart).collect();
            let is_scattered = steps.iter().any(|apart| !(0..width).contains(apart));
            let lane = |(number, start): (i128, &Option<i128>)| {
                let start = (*start)?;
                Some(Lane {
                    number,
                    bytes: steps.iter().map(|apart| start + apart).collect(),
                    is_misaligned: is_scattered || start % width != 0,
                })
            };
            (0..).zip(&issue.addresses).filter_map(lane).collect()
        };
        let gravity = |(_, lanes): &(i128, Vec<Lane>)| {
            let sectors: std::collections::BTreeSet<i128> =
                lanes.iter().flat_map(|lane| &lane.bytes).map(|byte| byte >> 5).collect();
            (lanes.iter().any(|lane| lane.is_misaligned), sectors.len())
        };
        let all = issues.iter().rev().map(|issue| (issue.warp, lanes_of(issue)));
        all.max_by_key(gravity).ok_or_else(|| "no thread makes this access".into())
    }

    pub(super) fn sectors(&self) -> Result<Picture, PictureError> {
        let stream = self.stream().ok_or_else(|| PictureError("no thread names an address here".into()))?;
        let (warp, lanes) = self.lanes(&stream).map_err(PictureError)?;
        let element = (stream.element_bits() / 8).clamp(1, stream.instruction.bytes().into());
        let mut picture = views::sectors(&stream.instruction.to_string(), warp, element, lanes);
        if let Some(open) = stream.inputs().into_iter().find(crate::hardware::stream::is_open) {
            let taken =
                if open.kind() == InputKind::Opaque { "0 in every lane" } else { "large and aligned" };
            picture.summary += &format!(" {} is not known, and is taken to be {taken}.", open.name());
        }
        Ok(picture)
    }
}

fn tensor_map_gauges(map: &TensorMap) -> Vec<Gauge> {
    let mut gauges = Vec::new();
    let mut add = |name: String, value: Option<i128>, demand| {
        gauges.extend(value.map(|value| Gauge::new(name, value, demand)))
    };
    let mut add_bytes = |name: &str, bits: Option<i128>, demand: fn(i128) -> Demand, bytes: i128| match bits {
        Some(odd) if odd % 8 != 0 => add(format!("{name}, in bits"), bits, demand(8 * bytes)),
        _ => add(format!("{name}, in bytes"), bits.map(|bits| bits / 8), demand(bytes)),
    };
    for (name, bits) in &map.strides {
        add_bytes(&name.replace('`', ""), bits.known(), Demand::MultipleOf, 16);
    }
    let start = map.start.as_ref().and_then(|start| start.byte_offset()?.0.known()).filter(|&byte| byte != 0);
    add_bytes("the tensor's start", start.map(|byte| 8 * byte), Demand::MultipleOf, 16);
    let row =
        map.extents.first().and_then(Int::known).zip(map.element_bits).map(|(extent, bits)| extent * bits);
    add_bytes("a row of the box", row, Demand::MultipleOf, 16);
    if let Some(span) = map.swizzle_bytes {
        add_bytes("a row of the box, against its swizzle", row, Demand::AtMost, span);
    }
    for (dimension, extent) in map.extents.iter().enumerate() {
        add(format!("the box along dimension {dimension}"), extent.known(), Demand::AtMost(256));
    }
    add("dimensions".into(), map.rank, Demand::AtMost(5));
    gauges
}
