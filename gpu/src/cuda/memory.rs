//! Device memory for a job's buffers.

use cudarc::driver::{DriverError, result, sys};
use stridewise_core::codegen::{Buffer, Place, RunError};

use super::card::{Context, failed, mebibytes};

/// One buffer, freed on drop.
struct Allocation {
    address: u64,
    bytes: u64,
    /// The mapped bytes, and the unmapped bytes on each side of them.
    fenced: Option<(usize, usize)>,
}

impl Allocation {
    fn new(context: &Context, buffer: &Buffer) -> Result<Self, DriverError> {
        let allocation = if buffer.fence == 0 {
            // SAFETY: the context is current, and the memory is filled below before anything reads it.
            let address = unsafe { result::malloc_sync(buffer.bytes.max(1) as usize) }?;
            Allocation { address, bytes: buffer.bytes, fenced: None }
        } else {
            Allocation::fenced(context, buffer)?
        };
        // SAFETY: the allocation has `bytes` bytes, and `Memory::new` saw that the words fit in them.
        unsafe {
            result::memset_d8_sync(allocation.address, buffer.fill, buffer.bytes as usize)?;
            if !buffer.words.is_empty() {
                result::memcpy_htod_sync(allocation.address, &buffer.words)?;
            }
        }
        Ok(allocation)
    }

    /// Maps memory into the middle of a larger reserved range. Next to an ordinary allocation there may
    /// be another, which would take a stray write without complaint.
    fn fenced(context: &Context, buffer: &Buffer) -> Result<Self, DriverError> {
        let location = sys::CUmemLocation {
            type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
            id: context.device,
        };
        let access = sys::CUmemAccessDesc {
            location,
            flags: sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
        };
        let (mut granule, mut start, mut handle) = (0, 0, 0);
        // SAFETY: the context is current, and every pointer is to a live local. All zeros is the C
        // default for each field of the properties. A mapping keeps its memory once the handle is released.
        unsafe {
            let mut properties: sys::CUmemAllocationProp = std::mem::zeroed();
            (properties.type_, properties.location) =
                (sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED, location);
            let minimum = sys::CUmemAllocationGranularity_flags::CU_MEM_ALLOC_GRANULARITY_MINIMUM;
            sys::cuMemGetAllocationGranularity(&mut granule, &properties, minimum).result()?;
            let [mapped, fence] = [buffer.bytes.max(1), buffer.fence.min(1 << 44)]
                .map(|bytes| (bytes as usize).next_multiple_of(granule));
            sys::cuMemAddressReserve(&mut start, mapped + 2 * fence, 0, 0, 0).result()?;
            let allocation = Allocation {
                address: start + fence as u64,
                bytes: buffer.bytes,
                fenced: Some((mapped, fence)),
            };
            sys::cuMemCreate(&mut handle, mapped, &properties, 0).result()?;
            let mapping = sys::cuMemMap(allocation.address, mapped, 0, handle, 0).result();
            sys::cuMemRelease(handle).result().and(mapping)?;
            sys::cuMemSetAccess(allocation.address, mapped, &access, 1).result()?;
            Ok(allocation)
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: this undoes exactly what made the allocation, once, after every step has been waited
        // for. After a fault the calls fail, and the process is about to end.
        unsafe {
            match self.fenced {
                None => result::free_sync(self.address).ok(),
                Some((mapped, fence)) => {
                    sys::cuMemUnmap(self.address, mapped).result().ok();
                    sys::cuMemAddressFree(self.address - fence as u64, mapped + 2 * fence).result().ok()
                }
            };
        }
    }
}

pub(super) struct Memory(Vec<Allocation>);

impl Memory {
    pub fn new(context: &Context, buffers: &[Buffer]) -> Result<Self, RunError> {
        if buffers.iter().any(|buffer| buffer.bytes / 8 < buffer.words.len() as u64) {
            return Err(RunError::Refused("a buffer is smaller than its initial words".into()));
        }
        let needed = buffers.iter().fold(0u64, |sum, buffer| sum.saturating_add(buffer.bytes));
        let free = result::mem_get_info().map_err(failed("report its memory"))?.0 as u64;
        if needed > free {
            let [needed, free] = [needed, free].map(mebibytes);
            return Err(RunError::Unavailable(format!(
                "this needs {needed} of GPU memory, and {free} are free"
            )));
        }
        let allocations = buffers.iter().map(|buffer| Allocation::new(context, buffer));
        allocations.collect::<Result<_, _>>().map(Memory).map_err(failed("allocate memory"))
    }

    /// The address of `place`, if `bytes` bytes from there lie in its buffer.
    pub fn address(&self, place: Place, bytes: u64) -> Result<u64, RunError> {
        let holder =
            self.0.get(place.buffer).filter(|buffer| place.offset.saturating_add(bytes) <= buffer.bytes);
        let outside = || RunError::Refused(format!("a step reaches outside buffer {}", place.buffer));
        Ok(holder.ok_or_else(outside)?.address + place.offset)
    }
}
