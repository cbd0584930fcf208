//! NVRTC, bound directly: cudarc can load it only by name, and a wheel's is on no search path.

use std::ffi::{CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::{fmt, ptr};

use libloading::Library;
use stridewise_core::codegen::RunError;

use super::locate;

type Program = *mut c_void;
type Strings = *const *const c_char;
type Size = unsafe extern "C" fn(Program, *mut usize) -> c_int;
type Fetch = unsafe extern "C" fn(Program, *mut u8) -> c_int;
type Ask = unsafe extern "C" fn(*mut c_int) -> c_int;

/// CUDA 13 dropped Maxwell, Pascal and Volta.
const OLDEST_IN_CUDA_13: u32 = 75;

pub(super) struct Nvrtc {
    pub version: (c_int, c_int),
    path: PathBuf,
    /// The compute capabilities that it compiles for.
    architectures: Vec<c_int>,
    create:
        unsafe extern "C" fn(*mut Program, *const c_char, *const c_char, c_int, Strings, Strings) -> c_int,
    build: unsafe extern "C" fn(Program, c_int, Strings) -> c_int,
    destroy: unsafe extern "C" fn(*mut Program) -> c_int,
    log: (Size, Fetch),
    cubin: (Size, Fetch),
    /// Keeps the functions above loaded.
    _libraries: (Library, Option<Library>),
}

impl Nvrtc {
    /// The first NVRTC that compiles for `architecture`, and whose cubins a driver for CUDA `newest` can run.
    pub fn find(newest: Option<c_int>, architecture: Option<u32>) -> Result<Nvrtc, String> {
        let (mut unfit, mut broken) = (None, None);
        for path in locate::candidates() {
            match Nvrtc::load(&path) {
                Ok(nvrtc) => match nvrtc.obstacle(newest, architecture) {
                    Some(why) => _ = unfit.get_or_insert(why),
                    None => return Ok(nvrtc),
                },
                Err(error) if path.is_absolute() => {
                    let cause =
                        std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
                    broken.get_or_insert(format!("NVRTC cannot be loaded ({cause})"));
                }
                Err(_) => {}
            }
        }
        let needs_12 = newest == Some(12) || architecture.is_some_and(|it| it < OLDEST_IN_CUDA_13);
        let package = if needs_12 { "nvidia-cuda-nvrtc-cu12" } else { "nvidia-cuda-nvrtc" };
        let toolkit = if needs_12 { "a CUDA 12 toolkit" } else { "a current CUDA toolkit" };
        let upgrade = if unfit.is_some() { " --upgrade" } else { "" };
        Err(format!(
            "{}; `pip install{upgrade} {package}`, install {toolkit}, or set {} to the library's path",
            unfit.or(broken).as_deref().unwrap_or("NVRTC was not found"),
            locate::OVERRIDE
        ))
    }

    pub fn supports(&self, architecture: u32) -> bool {
        self.architectures.iter().any(|&own| u32::try_from(own) == Ok(architecture))
    }

    fn obstacle(&self, newest: Option<c_int>, architecture: Option<u32>) -> Option<String> {
        if newest.is_some_and(|newest| self.version.0 > newest) {
            return Some(format!("NVRTC {self} is too new for the driver"));
        }
        let missing = architecture.filter(|&wanted| !self.supports(wanted))?;
        Some(format!("NVRTC {self} cannot compile for sm_{missing}"))
    }

    fn load(path: &Path) -> Result<Nvrtc, libloading::Error> {
        // Some versions load their builtins by name, which works in a wheel only if they are loaded already.
        let builtins = path.parent().and_then(|folder| locate::entries(folder, "libnvrtc-builtins.so").pop());
        let mut version = (0, 0);
        // SAFETY: these are NVIDIA's libraries, from places that the user controls. Each signature is
        // that of nvrtc.h, the list has the length that NVRTC asks for, and the library is kept for as long
        // as the pointers.
        unsafe {
            let builtins = builtins.and_then(|path| Library::new(path).ok());
            let library = Library::new(path)?;
            let ask: unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int = *library.get("nvrtcVersion")?;
            ask(&mut version.0, &mut version.1);
            let mut count = 0;
            library.get::<Ask>("nvrtcGetNumSupportedArchs")?(&mut count);
            let mut architectures = vec![0; count.max(1) as usize];
            library.get::<Ask>("nvrtcGetSupportedArchs")?(architectures.as_mut_ptr());
            Ok(Nvrtc {
                version,
                architectures,
                path: path.to_owned(),
                create: *library.get("nvrtcCreateProgram")?,
                build: *library.get("nvrtcCompileProgram")?,
                destroy: *library.get("nvrtcDestroyProgram")?,
                log: (*library.get("nvrtcGetProgramLogSize")?, *library.get("nvrtcGetProgramLog")?),
                cubin: (*library.get("nvrtcGetCUBINSize")?, *library.get("nvrtcGetCUBIN")?),
                _libraries: (library, builtins),
            })
        }
    }

    pub fn compile(&self, source: &str, architecture: u32) -> Result<Vec<u8>, RunError> {
        let text = |text: &str| {
            CString::new(text).map_err(|_| RunError::Refused("a source holds a NUL byte".into()))
        };
        let (source, target) = (text(source)?, text(&format!("--gpu-architecture=sm_{architecture}"))?);
        let options = [target.as_ptr(), c"--std=c++17".as_ptr()];
        let mut program = ptr::null_mut();
        // SAFETY: the strings outlive the calls, each buffer has the size that NVRTC asks for, and the
        // program is used only between its creation and its destruction.
        let (status, output) = unsafe {
            if (self.create)(
                &mut program,
                source.as_ptr(),
                c"kernel.cu".as_ptr(),
                0,
                ptr::null(),
                ptr::null(),
            ) != 0
            {
                return Err(RunError::Failed("NVRTC cannot start a compilation".into()));
            }
            let status = (self.build)(program, options.len() as c_int, options.as_ptr());
            let (size, fetch) = if status == 0 { self.cubin } else { self.log };
            let mut bytes = 0;
            size(program, &mut bytes);
            let mut output = vec![0; bytes.max(1)];
            fetch(program, output.as_mut_ptr());
            (self.destroy)(&mut program);
            (status, output)
        };
        match status {
            0 => Ok(output),
            _ => Err(RunError::Failed(format!(
                "NVRTC refused a kernel:\n{}",
                String::from_utf8_lossy(&output).trim_end_matches(['\0', '\n'])
            ))),
        }
    }
}

impl fmt::Display for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{} ({})", self.version.0, self.version.1, self.path.display())
    }
}
