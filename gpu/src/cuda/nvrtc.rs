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

const INVALID_OPTION: c_int = 5;

pub(super) struct Nvrtc {
    pub version: (c_int, c_int),
    path: PathBuf,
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
    /// The first NVRTC whose cubins a driver for CUDA `newest` can run.
    pub fn find(newest: Option<c_int>) -> Result<Nvrtc, String> {
        let package = if newest == Some(12) { "nvidia-cuda-nvrtc-cu12" } else { "nvidia-cuda-nvrtc" };
        let mut why = None;
        for path in locate::candidates() {
            match Nvrtc::load(&path) {
                Ok(nvrtc) if newest.is_none_or(|newest| nvrtc.version.0 <= newest) => return Ok(nvrtc),
                Ok(nvrtc) => why = Some(format!("NVRTC {nvrtc} is too new for the driver")),
                Err(error) if path.is_absolute() => {
                    let cause =
                        std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
                    why = Some(format!("NVRTC cannot be loaded ({cause})"));
                }
                Err(_) => {}
            }
        }
        Err(format!(
            "{}; `pip install {package}`, install a CUDA toolkit, or set {} to the library's path",
            why.as_deref().unwrap_or("NVRTC was not found"),
            locate::OVERRIDE
        ))
    }

    fn load(path: &Path) -> Result<Nvrtc, libloading::Error> {
        // Some versions load their builtins by name, which works in a wheel only if they are loaded already.
        let builtins = path.parent().and_then(|folder| locate::entries(folder, "libnvrtc-builtins.so").pop());
        let mut version = (0, 0);
        // SAFETY: these are NVIDIA's libraries, from places that the user controls. Each signature is
        // that of nvrtc.h, and the library is kept for as long as the pointers.
        unsafe {
            let builtins = builtins.and_then(|path| Library::new(path).ok());
            let library = Library::new(path)?;
            let ask: unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int = *library.get("nvrtcVersion")?;
            ask(&mut version.0, &mut version.1);
            Ok(Nvrtc {
                version,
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
            INVALID_OPTION => {
                Err(RunError::Unavailable(format!("NVRTC {self} cannot compile for sm_{architecture}")))
            }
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
