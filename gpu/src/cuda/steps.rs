//! Carries out a job's steps and times them with events.

use std::ffi::{CString, c_void};

use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{DriverError, result};
use stridewise_core::codegen::{Argument, Descriptor, Job, LaunchShape, Monitor, Outcome, RunError, Step};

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

/// Whether the driver turned down what it was given, and started nothing.
fn is_refusal(error: DriverError) -> bool {
    matches!(
        error.0,
        CUresult::CUDA_ERROR_INVALID_VALUE
            | CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
            | CUresult::CUDA_ERROR_INVALID_CLUSTER_SIZE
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
            Err(error)
                if is_refusal(error)
                    && matches!(step, Step::TryLaunch { .. } | Step::TryTensorMap { .. }) =>
            {
                outcome.refuse(describe(error));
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
    let launch = |source: usize, kernel: &str, shape: &LaunchShape, arguments: &[Argument], repeats: u32| {
        let function = modules.get(source).and_then(|module| module.function(kernel));
        let function =
            function.ok_or_else(|| RunError::Refused(format!("source {source} has no kernel `{kernel}`")))?;
        let values = arguments.iter().map(|argument| match argument {
            Argument::Pointer(place) => memory.address(*place, 0),
            Argument::Integer(value) => Ok(*value as u64),
            _ => Err(unknown()),
        });
        let mut values = values.collect::<Result<Vec<u64>, _>>()?;
        let mut pointers: Vec<*mut c_void> =
            values.iter_mut().map(|value| (value as *mut u64).cast()).collect();
        let attribute = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function's module is loaded.
        let opt_in = |bytes: u32| {
            unsafe { sys::cuFuncSetAttribute(function, attribute, bytes.min(i32::MAX as u32) as i32) }
                .result()
        };
        // SAFETY: the values outlive the launches. That they suit the kernel is the job's promise;
        // one that breaks it can harm only this process, which exists to be given up.
        let run = || unsafe {
            result::launch_kernel(
                function,
                shape.grid.into(),
                shape.block.into(),
                shape.shared_bytes,
                stream,
                &mut pointers,
            )
        };
        Ok::<_, RunError>(shape.opted_in.map_or(Ok(()), opt_in).and_then(|()| time(repeats, run)))
    };
    Ok(match step {
        Step::Launch { source, kernel, blocks, threads, arguments, repeats } => {
            let mut shape = LaunchShape::default();
            (shape.grid[0], shape.block[0]) = (*blocks, *threads);
            launch(*source, kernel, &shape, arguments, *repeats)?
        }
        Step::TryLaunch { source, kernel, shape, arguments } => launch(*source, kernel, shape, arguments, 1)?,
        Step::TryTensorMap { tensor, descriptor, into } => {
            let into = memory.address(*into, size_of::<sys::CUtensorMap>() as u64)?;
            // SAFETY: the place has room for the descriptor.
            let store = |map: sys::CUtensorMap| unsafe { result::memcpy_htod_sync(into, &map.opaque) };
            encode(memory.address(*tensor, 0)?, descriptor)?.and_then(store).map(|()| 0.0)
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

fn encode(tensor: u64, descriptor: &Descriptor) -> Result<Result<sys::CUtensorMap, DriverError>, RunError> {
    use sys::{CUtensorMapDataType as Type, CUtensorMapSwizzle as Swizzle};
    let Descriptor { extents, strides, tile, .. } = descriptor;
    let malformed = || RunError::Refused("a descriptor's sizes do not belong together".into());
    let element = match descriptor.element_bytes {
        1 => Type::CU_TENSOR_MAP_DATA_TYPE_UINT8,
        2 => Type::CU_TENSOR_MAP_DATA_TYPE_UINT16,
        4 => Type::CU_TENSOR_MAP_DATA_TYPE_UINT32,
        8 => Type::CU_TENSOR_MAP_DATA_TYPE_UINT64,
        _ => return Err(malformed()),
    };
    let swizzle = match descriptor.swizzle_bytes {
        0 => Swizzle::CU_TENSOR_MAP_SWIZZLE_NONE,
        32 => Swizzle::CU_TENSOR_MAP_SWIZZLE_32B,
        64 => Swizzle::CU_TENSOR_MAP_SWIZZLE_64B,
        128 => Swizzle::CU_TENSOR_MAP_SWIZZLE_128B,
        _ => return Err(malformed()),
    };
    if tile.len() != extents.len() || strides.len() + 1 != extents.len() {
        return Err(malformed());
    }
    let (mut map, steps) = (sys::CUtensorMap { opaque: [0; 16] }, vec![1; extents.len()]);
    // SAFETY: each array is as long as the rank calls for, and the driver does not touch the tensor.
    let status = unsafe {
        sys::cuTensorMapEncodeTiled(
            &mut map,
            element,
            extents.len() as u32,
            tensor as *mut c_void,
            extents.as_ptr(),
            strides.as_ptr(),
            tile.as_ptr(),
            steps.as_ptr(),
            sys::CUtensorMapInterleave::CU_TENSOR_MAP_INTERLEAVE_NONE,
            swizzle,
            sys::CUtensorMapL2promotion::CU_TENSOR_MAP_L2_PROMOTION_NONE,
            sys::CUtensorMapFloatOOBfill::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
        )
    };
    if status == CUresult::CUDA_ERROR_NOT_SUPPORTED {
        return Err(RunError::Unavailable("TMA takes Hopper or a later GPU".into()));
    }
    Ok(status.result().map(|()| map))
}
