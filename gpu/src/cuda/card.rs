//! The driver, the card and its context.

use std::fmt;
use std::marker::PhantomData;

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};
use cudarc::driver::{DriverError, result};
use stridewise_core::codegen::RunError;

/// The oldest driver that has every function that is called here: CUDA 12.8.
const OLDEST: i32 = 12080;

pub(super) fn describe(error: DriverError) -> String {
    match error.error_string() {
        Ok(text) => format!("{} ({:?})", text.to_string_lossy(), error.0),
        Err(_) => format!("{:?}", error.0),
    }
}

/// Words a driver's error about `doing` something. A lack of memory is told apart, since the CPU may still do.
pub(super) fn failed(doing: &str) -> impl Fn(DriverError) -> RunError {
    move |error| {
        let message = format!("the GPU could not {doing}: {}", describe(error));
        if error.0 == CUresult::CUDA_ERROR_OUT_OF_MEMORY {
            RunError::Unavailable(message)
        } else {
            RunError::Failed(message)
        }
    }
}

pub(super) fn mebibytes(bytes: u64) -> String {
    format!("{} MiB", bytes.div_ceil(1 << 20))
}

/// Proof that libcuda is there. Without it cudarc panics at the first call.
#[derive(Clone, Copy)]
pub(super) struct Driver {
    version: i32,
}

impl Driver {
    pub fn load() -> Result<Driver, String> {
        // SAFETY: this loads NVIDIA's driver library by name, whose initialisers ask nothing of us.
        if !unsafe { sys::is_culib_present() } {
            return Err("no NVIDIA driver was found (libcuda)".to_owned());
        }
        let mut version = 0;
        // SAFETY: the library is present, and the pointer is to a live integer.
        unsafe { sys::cuDriverGetVersion(&mut version) }.result().map_err(unusable)?;
        let driver = Driver { version };
        if version < OLDEST {
            return Err(format!(
                "the NVIDIA driver is for {driver}; stridewise needs one for CUDA 12.8 or later"
            ));
        }
        Ok(driver)
    }

    pub fn major(&self) -> i32 {
        self.version / 1000
    }

    /// The first card that `CUDA_VISIBLE_DEVICES` leaves visible.
    pub fn card(self) -> Result<Card, String> {
        let open = || {
            result::init()?;
            let device = result::device::get(0)?;
            // SAFETY: `device` has just come from the driver.
            let (major, minor, bytes) = unsafe {
                (
                    result::device::get_attribute(
                        device,
                        Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                    )?,
                    result::device::get_attribute(
                        device,
                        Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                    )?,
                    result::device::total_mem(device)? as u64,
                )
            };
            Ok(Card {
                device,
                name: result::device::get_name(device)?,
                architecture: (10 * major + minor) as u32,
                bytes,
            })
        };
        open().map_err(unusable)
    }
}

fn unusable(error: DriverError) -> String {
    match error.0 {
        CUresult::CUDA_ERROR_NO_DEVICE => {
            "no NVIDIA card was found, or CUDA_VISIBLE_DEVICES hides them all".into()
        }
        CUresult::CUDA_ERROR_STUB_LIBRARY => {
            "the libcuda that was found is the toolkit's stub, not a driver".into()
        }
        _ => format!("the NVIDIA driver does not start: {}", describe(error)),
    }
}

impl fmt::Display for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CUDA {}.{}", self.major(), self.version % 1000 / 10)
    }
}

pub(super) struct Card {
    device: sys::CUdevice,
    pub name: String,
    /// The compute capability, such as 90.
    pub architecture: u32,
    bytes: u64,
}

/// Proof that the card's context is current on this thread.
pub(super) struct Context {
    pub device: sys::CUdevice,
    not_send: PhantomData<*const ()>,
}

impl Card {
    pub fn details(&self) -> Vec<(String, String)> {
        vec![
            ("architecture".into(), format!("sm_{}", self.architecture)),
            ("memory".into(), mebibytes(self.bytes)),
        ]
    }

    pub fn context(&self) -> Result<Context, RunError> {
        // SAFETY: the device is the driver's own. Its primary context is never released, so it stays valid.
        unsafe {
            result::primary_ctx::retain(self.device).and_then(|context| result::ctx::set_current(context))
        }
        .map_err(|error| RunError::Unavailable(format!("the card cannot be used: {}", describe(error))))?;
        Ok(Context { device: self.device, not_send: PhantomData })
    }
}
