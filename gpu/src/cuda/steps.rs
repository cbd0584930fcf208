//! Carries out a job's steps and times them with events.

use std::ffi::{CString, c_void};

use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{DriverError, result};
use stridewise_core::codegen::{Argument, Job, Monitor, Outcome, RunError, Step};

use super::card::{Context, describe, failed};
use super::memory::Memory;

const MOST_REPEATS: u32 = 10_000;

struct Module(sys::CUmodule);

impl Module {
    fn load(_current: &Context, cubin: &[u8]) -> Result<Self, RunError> {
        // SAFETY: the image is a whole cubin, from NVRTC or from the cache with its checksum intact.
        unsafe { result::module::load_data(cubin.as_ptr().cast()) }
            .map(Module)
            .map_err(failed("load a kernel"))
    }

    fn function(&self, name: &str) -> Option<sys::CUfunction> {
        // SAFETY: the module is loaded until it is dropped.
        unsafe { result::module::get_function(self.0, CString::new(name).ok()?) }.ok()
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: it is unloaded once, after its launches have been waited for.
        unsafe { result::module::unload(self.0) }.ok();
    }
}

/// An event that has been recorded on the default stream.
struct Event(sys::CUevent);

impl Event {
    fn record() -> Result<Self, DriverError> {
        let event = Event(result::event::create(sys::CUevent_flags::CU_EVENT_DEFAULT)?);
        // SAFETY: the event is live, and the default stream always is.
        unsafe { result::event::record(event.0, result::stream::null()) }?;
        Ok(event)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: it is destroyed once.
        unsafe { result::event::destroy(self.0) }.ok();
    }
}

/// The median milliseconds of `action`. The repeats are queued back to back, which hides the cost of launching.
fn time(repeats: u32, mut action: impl FnMut() -> Result<(), DriverError>) -> Result<f64, DriverError> {
    let repeats = repeats.clamp(1, MOST_REPEATS);
    let mut queue = || {
        (0..(repeats - 1).div_ceil(5)).try_for_each(|_| action())?;
        let timed = |_| Ok((Event::record()?, action().and_then(|()| Event::record())?));
        (0..repeats).map(timed).collect::<Result<Vec<_>, DriverError>>()
    };
    let events = queue();
    result::ctx::synchronize()?;
    // SAFETY: both events are live and have completed.
    let elapsed = |(start, end): &(Event, Event)| unsafe { result::event::elapsed(start.0, end.0) };
    let mut times = events?.iter().map(elapsed).collect::<Result<Vec<_>, _>>()?;
    times.sort_by(f32::total_cmp);
    Ok(times[times.len() / 2].into())
}

/// Whether the kernel itself did wrong, which ruins the context.
fn is_fault(error: DriverError) -> bool {
    matches!(
        error.0,
        CUresult::CUDA_ERROR_ILLEGAL_ADDRESS
            | CUresult::CUDA_ERROR_MISALIGNED_ADDRESS
            | CUresult::CUDA_ERROR_ILLEGAL_INSTRUCTION
            | CUresult::CUDA_ERROR_INVALID_ADDRESS_SPACE
            | CUresult::CUDA_ERROR_LAUNCH_FAILED
    )
}

pub(super) fn run(
    context: &Context,
    job: &Job,
    cubins: &[Vec<u8>],
    monitor: &dyn Monitor,
) -> Result<Outcome, RunError> {
    let modules = cubins.iter().map(|cubin| Module::load(context, cubin)).collect::<Result<Vec<_>, _>>()?;
    let memory = Memory::new(context, &job.buffers)?;
    let mut outcome = Outcome::default();
    for (done, step) in job.steps.iter().enumerate() {
        monitor.progress("running on the GPU", done as f64 / job.steps.len() as f64);
        let mut words = Vec::new();
        match perform(step, &modules, &memory, &mut words)? {
            Ok(milliseconds) => outcome.record(milliseconds, words),
            Err(error) if is_fault(error) => {
                outcome.fault = Some(describe(error));
                break;
            }
            Err(error) => return Err(failed("run a step")(error)),
        }
    }
    Ok(outcome)
}

/// The outer error is a step that makes no sense, and the inner one is the driver's.
fn perform(
    step: &Step,
    modules: &[Module],
    memory: &Memory,
    read: &mut Vec<i64>,
) -> Result<Result<f64, DriverError>, RunError> {
    let unknown = || RunError::Refused("the worker does not know this kind of step".into());
    let stream = result::stream::null();
    Ok(match step {
        Step::Launch { source, kernel, blocks, threads, arguments, repeats } => {
            let function = modules.get(*source).and_then(|module| module.function(kernel));
            let function = function
                .ok_or_else(|| RunError::Refused(format!("source {source} has no kernel `{kernel}`")))?;
            let values = arguments.iter().map(|argument| match argument {
                Argument::Pointer(place) => memory.address(*place, 0),
                Argument::Integer(value) => Ok(*value as u64),
                _ => Err(unknown()),
            });
            let mut values = values.collect::<Result<Vec<u64>, _>>()?;
            let mut pointers: Vec<*mut c_void> =
                values.iter_mut().map(|value| (value as *mut u64).cast()).collect();
            // SAFETY: the values outlive the launches. That they suit the kernel is the job's promise;
            // one that breaks it can harm only this process, which exists to be given up.
            time(*repeats, || unsafe {
                result::launch_kernel(function, (*blocks, 1, 1), (*threads, 1, 1), 0, stream, &mut pointers)
            })
        }
        Step::Copy { from, to, bytes, repeats } => {
            let (from, to) = (memory.address(*from, *bytes)?, memory.address(*to, *bytes)?);
            // SAFETY: both ranges lie inside live buffers.
            time(*repeats, || unsafe { result::memcpy_dtod_async(to, from, *bytes as usize, stream) })
        }
        Step::Read { from, words } => {
            let from = memory.address(*from, (*words as u64).saturating_mul(8))?;
            read.resize(*words, 0);
            // SAFETY: the range lies inside a live buffer, all of which was filled.
            unsafe { result::memcpy_dtoh_sync(read, from) }.map(|()| 0.0)
        }
        _ => return Err(unknown()),
    })
}
