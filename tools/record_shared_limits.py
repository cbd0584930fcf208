"""Records how much static shared memory NVRTC allows on each target that it has.

    python tools/record_shared_limits.py PATH/libnvrtc.so.13 > core/tests/data/static_shared.jsonl
"""

import ctypes
import json
import re
import sys
from pathlib import Path

SOURCE = b"""
extern "C" __global__ void kernel(char* out) {
  __shared__ char tile[1 << 20];
  tile[threadIdx.x] = *out;
  __syncthreads();
  *out = tile[out[1]];
}
"""
INVALID_OPTION = 5


def capabilities(nvrtc: ctypes.CDLL) -> list[int]:
    count = ctypes.c_int()
    nvrtc.nvrtcGetNumSupportedArchs(ctypes.byref(count))
    found = (ctypes.c_int * count.value)()
    nvrtc.nvrtcGetSupportedArchs(found)
    return list(found)


def limit(nvrtc: ctypes.CDLL, target: str) -> int | None:
    """The limit that the compiler names when it refuses a mebibyte, or None if there is no such target."""
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), SOURCE, b"kernel.cu", 0, None, None)
    options = (ctypes.c_char_p * 1)(f"--gpu-architecture={target}".encode())
    status = nvrtc.nvrtcCompileProgram(program, 1, options)
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    if status == INVALID_OPTION or b"--nv_arch" in log.value:
        return None
    named = re.search(r"too much shared data \(\w+ bytes, (\w+) max\)", log.value.decode())
    if named is None:
        sys.exit(f"{target}: no limit is named in {log.value.decode()!r}")
    return int(named[1], 0)


def main() -> None:
    path = Path(sys.argv[1])
    for builtins in path.parent.glob("libnvrtc-builtins.so*"):
        ctypes.CDLL(str(builtins))
    nvrtc = ctypes.CDLL(str(path))
    major, minor = ctypes.c_int(), ctypes.c_int()
    nvrtc.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
    for capability in capabilities(nvrtc):
        for target in (f"sm_{capability}{suffix}" for suffix in ("", "a", "f")):
            if (most := limit(nvrtc, target)) is not None:
                print(json.dumps({"nvrtc": f"{major.value}.{minor.value}", "target": target, "bytes": most}))


if __name__ == "__main__":
    main()
