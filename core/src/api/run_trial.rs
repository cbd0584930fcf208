//! Trying a finding on a GPU, where nothing else can show it.

use std::sync::Arc;

use super::costs::is_global;
use super::{Analysis, Location, Severity, Subject};
use crate::codegen::trial::{self, First, Observation, Plan};
use crate::codegen::{Descriptor, Gpu, LaunchShape, Monitor, RunError, refuse};
use crate::eval::{LaunchRequest, Obligation};
use crate::flow::{Fault, GridFault, Lack, Touch};
use crate::hardware::TensorMap;
use crate::hardware::banks::WARP;
use crate::hardware::limits::STATIC_SHARED_BYTES;
use crate::hardware::stream::{Crowd, Effort};
use crate::num::{Assignment, Int};

/// A finding's numbers in a generated kernel, beside corrected ones. Cheap to clone.
#[derive(Clone)]
#[non_exhaustive]
pub struct Trial {
    /// Where the finding is.
    pub location: Location,
    /// Its rule.
    pub code: &'static str,
    plan: Result<Arc<Plan>, RunError>,
}

/// What a GPU made of a [`Trial`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TrialReport {
    /// What was tried, in a few words.
    pub title: String,
    /// What the analysis expected.
    pub prediction: String,
    /// The GPU.
    pub card: String,
    /// With the numbers of the code.
    pub written: Observation,
    /// How the control differs, and what it showed.
    pub control: (String, Observation),
    is_by_chance: bool,
}

impl TrialReport {
    /// Whether the GPU leaves the prediction standing. A race need not show.
    pub fn agrees(&self) -> bool {
        !self.control.1.is_wrong && (self.written.is_wrong || self.is_by_chance)
    }

    /// `fault confirmed`, `not observed` or `not as predicted`. A trial is of a finding, so none passes.
    pub fn verdict(&self) -> &'static str {
        match (self.agrees(), self.written.is_wrong) {
            (false, _) => "not as predicted",
            (true, true) => "fault confirmed",
            (true, false) => "not observed",
        }
    }
}

impl Trial {
    /// Why it cannot be run, if it cannot.
    pub fn obstacle(&self) -> Option<String> {
        self.plan.as_ref().err().map(RunError::to_string)
    }

    /// Its kernel as CUDA C++, unless it only asks the driver.
    pub fn cuda(&self) -> Option<String> {
        let plan = self.plan.as_ref().ok()?;
        Some(format!("// {}\n{}", plan.title, plan.jobs[0].sources.first()?))
    }

    /// Runs it, and blocks until it is done. Only a GPU can: no CPU stands in.
    pub fn run(&self, gpu: &mut dyn Gpu, monitor: &dyn Monitor) -> Result<TrialReport, RunError> {
        let (plan, card) = (self.plan.clone()?, gpu.name(monitor)?);
        // A fault ends the worker, so the control goes first.
        let control = gpu.execute(&plan.jobs[1], monitor)?;
        let [written, control] = (plan.judge)([&gpu.execute(&plan.jobs[0], monitor)?, &control])?;
        Ok(TrialReport {
            title: plan.title.clone(),
            prediction: plan.prediction.clone(),
            card,
            written,
            control: (plan.control.clone(), control),
            is_by_chance: plan.is_by_chance,
        })
    }
}

#[doc(hidden)]
impl Analysis {
    /// The trials of its errors and warnings, or of those on one line counted from 1.
    pub fn trials(&self, line: Option<usize>, hints: bool) -> Vec<Trial> {
        let found = self.diagnostics.iter().filter(|found| hints || found.severity > Severity::Hint);
        let found = found.filter(|found| {
            line.is_none_or(|line| {
                (found.location.start().line..=found.location.end().line).contains(&(line as u32))
            })
        });
        found.filter_map(|found| found.subject.as_ref()?.trial()).collect()
    }
}

#[doc(hidden)]
impl Subject {
    /// The trial of its finding, if that is of a kind that has one.
    pub fn trial(&self) -> Option<Trial> {
        let code = self.code?;
        let plan = match (code, &self.record.obligation) {
            ("shared-memory-limit", Obligation::SharedMemory(_, true)) => {
                refuse("it is the compiler that refuses static shared memory")
            }
            ("shared-memory-limit", _) => {
                self.shared_memory_trial(self.number("bytes")?, self.number("limit")?)
            }
            ("launch-limit", Obligation::Launch(request)) => self.launch_trial(request),
            ("launch-limit", Obligation::ThreadBound(_)) => {
                let [threads, bound] = [self.number("value")?, self.number("limit")?].map(narrow);
                let launch =
                    |threads| (LaunchShape { block: [threads, 1, 1], ..LaunchShape::default() }, [1; 3]);
                Ok(trial::launch([launch(threads), launch(bound.min(1024))], Some(bound)))
            }
            ("invalid-tma", Obligation::TensorMap(map)) => tensor_map_trial(map),
            ("invalid-tma", Obligation::TmaBox(_)) => {
                Ok(trial::box_start(self.number("value")?.rem_euclid(128)))
            }
            ("barrier-bytes", _) => trial::barrier(self.number("expected")?, self.number("delivered")?),
            ("misaligned-access", _) => self.alignment_trial(),
            ("uncoalesced-access", _) => self.coalescing_trial(),
            ("data-race", Obligation::Flow(fault)) => self.race_trial(fault),
            ("data-race", Obligation::Grid(fault)) => match &**fault {
                GridFault::Overlap { cause: crate::flow::Overlap::Updated(_), index, .. } => {
                    Ok(trial::lost_update(!index.is_thread()))
                }
                _ => refuse(
                    "one of the two writes lands last in every run, and no run can say which was meant",
                ),
            },
            _ => return None,
        };
        Some(Trial { location: self.location.clone(), code, plan: plan.map(Arc::new) })
    }

    fn shared_memory_trial(&self, bytes: i128, limit: i128) -> Result<Plan, RunError> {
        let launch = |bytes, opted_in: Option<i128>| {
            (
                LaunchShape {
                    shared_bytes: narrow(bytes),
                    opted_in: opted_in.map(narrow),
                    ..LaunchShape::default()
                },
                [1; 3],
            )
        };
        let launches = match (
            &self.record.obligation,
            self.record.launch.as_ref().and_then(|it| it.shared_bytes.as_ref()),
        ) {
            (Obligation::Launch(_), _) => {
                let opted_in = (limit != STATIC_SHARED_BYTES).then_some(limit);
                [launch(bytes, opted_in), launch(limit, opted_in)]
            }
            (_, Some(given)) if given.known() == Some(limit) => {
                return refuse(
                    "a kernel that takes more than its launch gives is not refused, and does harm unseen",
                );
            }
            _ if bytes <= crate::hardware::limits::USUAL_MOST_BYTES => {
                return refuse(
                    "whether that much is refused depends on the card, which need not be the target",
                );
            }
            _ => [launch(bytes, Some(bytes)), launch(STATIC_SHARED_BYTES, Some(STATIC_SHARED_BYTES))],
        };
        Ok(trial::launch(launches, None))
    }

    fn launch_trial(&self, request: &LaunchRequest) -> Result<Plan, RunError> {
        let sizes = |sizes| self.sizes(sizes).map(|size| narrow(size.unwrap_or(1).max(1)));
        let [mut grid, block, cluster] = [&request.grid, &request.block, &request.cluster].map(sizes);
        let limits = [i32::MAX as u32, 65_535, 65_535];
        // An axis that is within its limit only makes the run longer.
        for axis in (0..3).filter(|&axis| grid[axis] <= limits[axis]).collect::<Vec<_>>() {
            grid[axis] = grid[axis].min(4 * cluster[axis] + grid[axis] % cluster[axis]);
        }
        let is_small =
            |sizes: [u32; 3], most| sizes.iter().map(|&size| u128::from(size)).product::<u128>() <= most;
        let right_cluster = if is_small(cluster, 8) { cluster } else { [1; 3] };
        let right_block = if is_small(block, 1024) && block[2] <= 64 { block } else { [1024, 1, 1] };
        let right_grid = [0, 1, 2].map(|axis| {
            let most = if grid[..axis].iter().any(|&size| size > 64) { 1 } else { 65_535 };
            (grid[axis].min(most) / right_cluster[axis]).max(1) * right_cluster[axis]
        });
        if self.number("cluster").is_none()
            && is_small(cluster, 16)
            && (0..3).all(|axis| grid[axis] <= limits[axis])
            && block == right_block
        {
            return refuse("this limit is the launcher's own, and the driver would take the launch");
        }
        let launch = |grid, block, cluster| (LaunchShape { grid, block, ..LaunchShape::default() }, cluster);
        Ok(trial::launch(
            [launch(grid, block, cluster), launch(right_grid, right_block, right_cluster)],
            None,
        ))
    }

    fn race_trial(&self, fault: &Fault) -> Result<Plan, RunError> {
        let (Fault::Race { first, second, lack, .. }, Some(launch)) = (fault, &self.record.launch) else {
            return refuse("its block is not known");
        };
        let extents = launch.block.each_ref().map(|extent| extent.evaluate(&self.witness).unwrap_or(1));
        let position = |touch: &Touch| {
            narrow(
                touch
                    .thread
                    .iter()
                    .zip(extents)
                    .rev()
                    .fold(0, |position, (at, extent)| position * extent + at),
            )
        };
        let deed = match lack {
            Lack::WaitForBarrier => {
                return refuse("no kernel is generated for a TMA load that nothing waits for");
            }
            Lack::WaitForProduct | Lack::WaitForStore => {
                return refuse("no kernel is generated for an MMA or a TMA store that nothing waits for");
            }
            Lack::WaitForGroup => First::Copies,
            _ if first.is_write => First::Writes,
            _ => First::Reads,
        };
        let pair = [first, second].map(position);
        let threads = narrow(extents.iter().product()).max(pair[0].max(pair[1]) + 1).min(1024);
        Ok(trial::race(threads, pair, deed, second.is_write))
    }

    fn alignment_trial(&self) -> Result<Plan, RunError> {
        let (Some(byte), Some(stream)) = (self.number("byte"), self.stream()) else {
            return refuse("the toolchain refuses or splits this copy, so no GPU is asked to make it");
        };
        trial::alignment(
            stream.instruction,
            !is_global(&stream),
            byte.rem_euclid(stream.instruction.bytes().into()),
        )
    }

    fn coalescing_trial(&self) -> Result<Plan, RunError> {
        let Some(stream) = self.stream() else { return refuse("its addresses are not known") };
        let crowd = Crowd { block: self.record.block(), guards: &self.record.conditions() };
        let issues =
            stream.issues(crowd, Effort::Thorough, &Assignment::default()).map_err(RunError::Refused)?;
        // The first instruction of each warp. Later turns of a loop come after them all.
        let mut starts = Vec::new();
        for issue in issues.iter().filter(|issue| issue.index == 0) {
            if issue.warp as usize * WARP >= starts.len() {
                starts.resize(issue.warp as usize * WARP, None);
                starts.extend(issue.addresses);
            }
        }
        trial::coalescing(stream.instruction, &starts)
    }
}

fn narrow(number: i128) -> u32 {
    number.clamp(0, u32::MAX.into()) as u32
}

/// What the code leaves open is filled in with numbers that the driver takes.
fn tensor_map_trial(map: &TensorMap) -> Result<Plan, RunError> {
    let Some(bits @ (8 | 16 | 32 | 64)) = map.element_bits else {
        return refuse("its elements are not whole bytes");
    };
    let element_bytes = narrow(bits / 8);
    let rank = map.rank.unwrap_or(map.strides.len() as i128 + 1).clamp(1, 8) as usize;
    let stride = |at: usize| {
        map.strides
            .get(at)
            .and_then(|(_, bits)| bits.known())
            .map_or(16, |bits| bits.unsigned_abs() as u64 / 8)
    };
    let extent = |at: usize| {
        map.extents.get(at).and_then(Int::known).map_or(if at == 0 { 16 / element_bytes } else { 1 }, narrow)
    };
    let written = Descriptor {
        element_bytes,
        extents: vec![1; rank],
        strides: (0..rank - 1).map(stride).collect(),
        tile: (0..rank).map(extent).collect(),
        swizzle_bytes: narrow(map.swizzle_bytes.unwrap_or(0)),
    };
    let start = map
        .start
        .as_ref()
        .and_then(|start| start.byte_offset()?.0.known())
        .map_or(0, |byte| byte.rem_euclid(16) as u64);

    let mut right = written.clone();
    right.extents.truncate(5);
    right.tile.truncate(5);
    right.strides = written.strides.iter().take(4).map(|stride| stride.next_multiple_of(16)).collect();
    right.tile.iter_mut().for_each(|extent| *extent = (*extent).clamp(1, 256));
    let longest = if right.swizzle_bytes > 0 { right.swizzle_bytes } else { u32::MAX };
    right.tile[0] = (right.tile[0] * element_bytes).next_multiple_of(16).min(longest) / element_bytes;
    if right == written && start == 0 {
        return refuse("the driver takes this descriptor; it is the wrong box that is copied");
    }
    Ok(trial::tensor_map([(written, start), (right, 0)]))
}
