"""Times the language server from an edit to its diagnostics, against the CuTe DSL's trace of one GEMM.

usage: editor.py BINARY [FILE...] [--against BINARY] [--edits N] [--memory]
Run it with a Python that has nvidia-cutlass-dsl, on Linux. Without files it times a generated one of 3,000
lines: copies of that GEMM with different shapes, each of them launched, so that every line is evaluated.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

GEMM = Path(__file__).resolve().parent.parent / "tests/cases/programs/gemm_sm80_class.py"
LINES = 3000
STATEMENT = "carré = cute.make_layout((64, 64), stride=(64, 1))"
CPP_STATEMENT = "auto carré = cute::make_layout(cute::make_shape(64, 64));"
MEMORY_EDITS = 10_000
# For memory, edits come in bursts, so that cancelled analyses count as well as finished ones.
BURST = 10


class Server:
    """`stridewise lsp` with one open file."""

    def __init__(self, binary: str, path: Path) -> None:
        self.process = subprocess.Popen([binary, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.uri, self.version = path.resolve().as_uri(), 1
        language, self.statement = ("python", STATEMENT) if path.suffix == ".py" else ("cuda", CPP_STATEMENT)
        text = path.read_text(encoding="utf-8")
        lines = text.splitlines()
        indents = [len(line) - len(line.lstrip()) for line in lines]
        middle = range(len(lines) // 2, len(lines) - 1)
        self.line = next(n for n in middle if not lines[n] and indents[n - 1] == indents[n + 1] > 0)
        self.indent = " " * indents[self.line + 1]
        self.send("initialize", {"capabilities": {}}, id=1)
        self.receive()
        self.send("initialized", {})
        document = {"uri": self.uri, "languageId": language, "version": 1, "text": text}
        self.send("textDocument/didOpen", {"textDocument": document})
        self.wait_for_diagnostics()
        self.wait_until_idle()

    def wait_until_idle(self) -> None:
        """After opening a file the server goes on to run its callers, which give the instances to show."""
        before = None
        while (ticks := Path(f"/proc/{self.process.pid}/stat").read_text().split()[13]) != before:
            before = ticks
            time.sleep(1)

    def send(self, method: str, params: object, **more: object) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> Any:
        assert self.process.stdout
        length = int(self.process.stdout.readline().split(b":")[1])
        return json.loads(self.process.stdout.read(length + len(b"\r\n")))

    def edit(self) -> None:
        """Types one more character on a blank line in the middle. Most of these texts have a syntax error."""
        self.version += 1
        line = {"start": {"line": self.line, "character": 0}, "end": {"line": self.line, "character": 999}}
        rounds, typed = divmod(self.version, len(self.statement) + 1)
        change = {"range": line, "text": self.indent + self.statement[:typed].replace("é", f"é{rounds}")}
        document = {"uri": self.uri, "version": self.version}
        self.send("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})

    def wait_for_diagnostics(self) -> None:
        while self.receive().get("params", {}).get("version") != self.version:
            pass

    def cpu_seconds(self) -> float:
        """Of all its threads. Other work on the machine changes this less than it does the waiting time."""
        threads = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9

    def mebibytes(self, field: str) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) / 1024


def trace_seconds() -> float:
    """The whole process, as a kernel's author waits for it: the median of three."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([sys.executable, GEMM], env={**os.environ, "CUTE_DSL_ARCH": "sm_90a"}, check=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def generated_kernels() -> str:
    imports, kernel = GEMM.read_text(encoding="utf-8").split("class WarpGemm", 1)
    text, copy = imports, 0
    while text.count("\n") < LINES:
        copy += 1
        shaped = kernel.replace("2048, 1024, 512", f"{128 * copy}, {64 * copy}, {64 * (copy + 1)}")
        text += f"class WarpGemm{shaped}\n\n".replace("WarpGemm", f"WarpGemm{copy}")
    return text


def time_edits(binary: str, path: Path, edits: int) -> tuple[Server, float]:
    """The server after so many edits, and the 95th percentile of their times."""
    server, times, work = Server(binary, path), [], []
    for _ in range(edits):
        before, start = server.cpu_seconds(), time.perf_counter()
        server.edit()
        server.wait_for_diagnostics()
        times.append(time.perf_counter() - start)
        work.append(server.cpu_seconds() - before)
    median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    print(f"  {binary}: median {median * 1e3:.1f} ms, 95th percentile {slow * 1e3:.1f} ms", end="")
    print(f"; median CPU time {statistics.median(work) * 1e3:.1f} ms", flush=True)
    return server, slow


def watch_memory(server: Server) -> None:
    resident = []
    for edit in range(1, MEMORY_EDITS + 1):
        server.edit()
        if edit % BURST == 0:
            server.wait_for_diagnostics()
        if edit % (MEMORY_EDITS // 5) == 0:
            resident.append(f"{server.mebibytes('VmRSS'):.0f}")
    peak = server.mebibytes("VmHWM")
    print(f"  MiB after each fifth of {MEMORY_EDITS} edits: {', '.join(resident)}; peak {peak:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--against", help="another build to time on the same edits")
    parser.add_argument("--edits", type=int, default=200)
    parser.add_argument("--memory", action="store_true", help=f"also watch the memory over {MEMORY_EDITS} edits")
    options = parser.parse_args()
    trace = trace_seconds()
    with tempfile.TemporaryDirectory() as folder:
        generated = Path(folder, "generated.py")
        generated.write_text(generated_kernels(), encoding="utf-8")
        for path in options.files or [generated]:
            print(f"{path.name}, {len(path.read_bytes().splitlines())} lines")
            server, slow = time_edits(options.binary, path, options.edits)
            print(f"  the DSL's trace: {trace:.2f} s, {trace / slow:.0f} times that percentile")
            if options.memory:
                watch_memory(server)
            server.process.communicate()
            if options.against:
                server, other = time_edits(options.against, path, options.edits)
                server.process.communicate()
                print(f"  that percentile is {other / slow:.1f} times the first one")


if __name__ == "__main__":
    main()
