"""Applies each fix that stridewise offers, safe or not, and compiles the result with the real toolchain.

usage: python main.py STRIDEWISE --headers FOLDER PATH... [--require PATH...]

It needs gcc, g++, gfortran, the CuTe DSL, cuTile and Triton, and no GPU. pip puts the C++ headers in FOLDER; see
`.ci/run`.

Many inputs hold faults on purpose, so a fix passes if it adds no error. To show that the compiler gets to the fix at
all, an undefined name is also put in its place. A fix that the compiler does not reach is listed, and fails the check
only under the paths of `--require`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from edits import Edit, overlap
from toolchains import Cpp, Fortran, Python, Toolchain, precompile


@dataclass(frozen=True)
class Fix:
    place: str
    edits: tuple[Edit, ...]


def offered(binary: str, paths: list[str]) -> dict[Path, list[Fix]]:
    ran = subprocess.run([binary, "check", "--hints", "--format=json", *paths], capture_output=True, check=False)
    if ran.returncode > 1:
        sys.exit(ran.stderr.decode())
    fixes = defaultdict(list)
    for finding in map(json.loads, ran.stdout.splitlines()):
        path = Path(finding["path"])
        lines = path.read_text().split("\n")
        for fix in finding["fixes"]:
            edits = tuple(Edit.from_json(edit, lines) for edit in fix["edits"])
            fixes[path].append(Fix(f"{path}:{finding['line']}: {fix['title']}", edits))
    return fixes


def batches(fixes: list[Fix]) -> list[list[Fix]]:
    """Groups in which no two fixes touch the same text."""
    groups: list[list[Fix]] = []
    for fix in fixes:
        for group in groups:
            if not any(overlap(own, other) for own in fix.edits for member in group for other in member.edits):
                group.append(fix)
                break
        else:
            groups.append([fix])
    return groups


def probe(edit: Edit, undefined: str, statement_end: str) -> Edit:
    """`edit`, with an undefined name for its text. One that adds a line still adds a line."""
    _, newline, indent = edit.text.partition("\n")
    adds_a_line = newline and edit.start == edit.end and not indent.strip()
    return edit._replace(text=undefined + statement_end + newline + indent if adds_a_line else undefined)


def judge(toolchain: Toolchain, text: str, fixes: list[Fix]) -> dict[Fix, list[str] | None]:
    """The errors that each fix adds, or None if the compiler does not get to it."""
    before = Counter(toolchain.errors(text, []))

    def added(group: list[Fix]) -> list[str]:
        return list(Counter(toolchain.errors(text, [edit for fix in group for edit in fix.edits])) - before)

    verdicts: dict[Fix, list[str] | None] = {}
    for group in batches(fixes) if toolchain.goes_on_after_an_error else [[fix] for fix in fixes]:
        names = [f"undefined_{number}_" for number in range(len(group))]
        probes = [
            probe(fix.edits[0], toolchain.undefined(name), toolchain.statement_end)
            for fix, name in zip(group, names, strict=True)
        ]
        said = "\n".join(Counter(toolchain.errors(text, probes)) - before)
        together = added(group)
        for fix, name in zip(group, names, strict=True):
            errors = added([fix]) if together and len(group) > 1 else together
            is_reached = name in said or (len(group) == 1 and bool(said))
            verdicts[fix] = errors if errors or is_reached else None
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("binary")
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--headers", type=Path, required=True)
    parser.add_argument("--require", type=Path, nargs="*", default=[])
    options = parser.parse_args()
    fixes = offered(options.binary, options.paths)
    # A worksheet has no compiler. The tests analyse those again.
    sources = sorted(path for path in fixes if path.suffix != ".layout")

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        flags = precompile(options.headers, Path(scratch))

        def check(path: Path) -> dict[Fix, list[str] | None]:
            draft = Path(tempfile.mkdtemp(dir=scratch), path.name)
            toolchain: Toolchain
            if path.suffix == ".py":
                toolchain = Python(draft, path.parent)
            elif path.suffix.lower() in (".cuf", ".f90"):
                toolchain = Fortran(draft)
            else:
                toolchain = Cpp(draft, [*flags, f"-I{path.parent}"], Path(scratch))
            return judge(toolchain, path.read_text(), fixes[path])

        counts, has_failed = Counter[str](), False
        for path, verdicts in zip(sources, pool.map(check, sources), strict=True):
            for fix, errors in verdicts.items():
                verdict = "not reached" if errors is None else "broken" if errors else "compiled"
                counts[verdict] += 1
                if verdict != "compiled":
                    print(f"{verdict}: {fix.place}", *(errors or []), sep="\n    ", flush=True)
                    has_failed |= bool(errors) or any(map(path.is_relative_to, options.require))
    print(", ".join(f"{counts[verdict]} {verdict}" for verdict in ("compiled", "broken", "not reached")))
    sys.exit(has_failed or not counts["compiled"])


if __name__ == "__main__":
    main()
