#!/usr/bin/env python3
"""Records what CuTe C++ computes for random partitions. Needs g++ and the headers, and no GPU.

usage: record_cpp.py SEED COUNT -IFOLDER... > tests/data/partitions_cpp.jsonl
The first line holds the program that each case is placed in.
"""

from __future__ import annotations

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from common import Case, Extent, Flat, compact, matrix

HEADER = "#include <cute/tensor.hpp>\nusing namespace cute;\n"
PROGRAM = HEADER + "__global__ void kernel(half_t* p, float* q, int n, int ld, int tid) {\n    CASE\n}\n"
SHOW = """
template <class T> void show(T const& x) {
  if constexpr (is_tensor<T>::value) print(x.layout()); else print(x);
  printf("\\n");
}
"""
BATCH = 20


def numbers(*extents: Extent) -> str:
    return ", ".join(e if isinstance(e, str) else f"Int<{e}>{{}}" for e in extents)


def shape(*extents: Extent) -> str:
    return f"make_shape({numbers(*extents)})"


def layout(flat: Flat) -> str:
    return f"make_layout({shape(*flat[0])}, make_stride({numbers(*flat[1])}))"


def operand(rng: random.Random, rows: int, columns: int, row_major: bool, static: bool = False) -> str:
    kind = rng.randrange(2 if static else 4)
    if kind == 0 and min(rows, columns) >= 8 and (width := min(64, columns if row_major else rows)) >= 32:
        atom = layout(compact((8, width) if row_major else (width, 8), row_major))
        swizzled = f"composition(Swizzle<{width // 32 + 1}, 3, 3>{{}}, {atom})"
        return f"make_tensor(make_smem_ptr(p), tile_to_shape({swizzled}, {shape(rows, columns)}))"
    return f"make_tensor(make_gmem_ptr(p), {layout(matrix(rng, rows, columns, row_major, kind > 1))})"


def tiled_copy(rng: random.Random, case: Case) -> None:
    row_major, vector, across = rng.random() < 0.5, rng.choice([1, 2, 8]), rng.choice([1, 1, 2])
    threads = (rng.choice([1, 4, 8, 32]), rng.choice([2, 8, 16]))
    values = (across, vector) if row_major else (vector, across)
    atom = f"Copy_Atom<UniversalCopy<uint{16 * vector}_t>, half_t>{{}}"
    case.let(
        "plan",
        f"make_tiled_copy({atom}, {layout(compact(threads, rng.random() < 0.5))}, {layout(compact(values, row_major))})",
    )
    rows, columns = (t * v * rng.choice([1, 2, 4]) for t, v in zip(threads, values, strict=True))
    widths: list[Extent] = [columns, "n"]
    case.show("tv", "plan.get_layoutS_TV()")
    case.show("source", f"plan.get_slice(tid).partition_S({operand(rng, rows, columns, row_major)})")
    case.show("target", f"plan.get_slice(tid).partition_D({operand(rng, rows, columns, row_major)})")
    case.show("where", f"plan.get_slice(tid).partition_S(make_identity_tensor({shape(rows, rng.choice(widths))}))")


def warp_mma(rng: random.Random, case: Case) -> None:
    wm, wn, side, k_major = rng.choice([1, 2, 4]), rng.choice([1, 2]), rng.choice("AB"), rng.random() < 0.6
    op = rng.choice(["SM80_16x8x16_F32F16F16F32_TN", "SM80_16x8x8_F16F16F16F16_TN", "SM70_8x8x4_F32F16F16F32_NT"])
    tile = (16 * wm * rng.choice([1, 2]), 16 * wn, 16)
    grid = shape(2, 2) if op.startswith("SM70") else shape(wm, wn, 1)
    case.let("mma", f"make_tiled_mma({op}{{}}, make_layout({grid}), make_tile({numbers(*tile)}))")
    m, n, k = (t * rng.choice([1, 2, 4]) for t in tile)
    case.let("data", operand(rng, m if side == "A" else n, k, k_major, static=True))
    case.show("tv", f"mma.get_layout{side}_TV()")
    case.show("mine", f"mma.get_slice(tid).partition_{side}(data)")
    case.show("out", f"mma.get_slice(tid).partition_C({operand(rng, m, n, rng.random() < 0.5)})")
    case.show("fragment", f"mma.get_slice(tid).partition_fragment_{side}(data)")
    case.show("acc", f"partition_fragment_C(mma, {shape(m, n)})")
    if op.startswith("SM80"):
        count = rng.choice([1, 2, 4])
        atom = f"SM75_U32x{count}_LDSM_N" if k_major else f"SM75_U16x{2 * count}_LDSM_T"
        case.let("load", f"make_tiled_copy_{side}(Copy_Atom<{atom}, half_t>{{}}, mma).get_slice(tid)")
        case.show("rows", "load.partition_S(data)")
        case.show("retiled", "load.retile_D(fragment)")


def hopper(rng: random.Random, case: Case) -> None:
    mode, groups, side = rng.choice(["K", "MN"]), rng.choice([1, 2]), rng.choice("AB")
    n, k = rng.choice([64, 128]), rng.choice([64, 128])
    tile = shape(128 if side == "A" else n, k)
    op = f"SM90_64x{n}x16_F32F16F16_SS<GMMA::Major::{mode}, GMMA::Major::{mode}>"
    case.let("mma", f"make_tiled_mma({op}{{}}, make_layout({shape(groups, 1, 1)}))")
    case.show(
        "staged",
        f"tile_to_shape(GMMA::Layout_{mode}_{rng.choice(['SW128', 'SW64', 'INTER'])}_Atom<half_t>{{}}, append({tile}, _3{{}}))",
    )
    case.let("shared", "make_tensor(make_smem_ptr(p), staged)")
    case.show("mine", f"mma.get_slice(tid).partition_{side}(shared)")
    case.show("descriptors", f"mma.make_fragment_{side}(mine)")
    case.let("data", f"make_tensor(p, {layout((('n', 'n'), ('ld', 1) if mode == 'K' else (1, 'ld')))})")
    whole = rng.random() < 0.5
    case.let("tma", f"make_tma_{'copy' if whole else 'atom'}(SM90_TMA_LOAD{{}}, data, staged(_, _, 0), {tile}, _1{{}})")
    case.show("tiles", f"local_tile(tma.get_tma_tensor(shape(data)), {tile}, make_coord(0, _))")
    if whole:
        case.show("source", "tma.get_slice(0).partition_S(tiles)")
        case.show("to", "tma.get_slice(0).partition_D(shared)")
    else:
        case.let("parts", "tma_partition(tma, _0{}, Layout<_1>{}, group_modes<0, 2>(shared), group_modes<0, 2>(tiles))")
        case.show("source", "get<0>(parts)")
        case.show("to", "get<1>(parts)")


def blackwell(rng: random.Random, case: Case) -> None:
    ctas, n, side = rng.choice([1, 2]), rng.choice([128, 256]), rng.choice("AB")
    m, k = 128 * ctas, rng.choice([64, 128])
    tile = shape(m if side == "A" else n, k)
    op = f"SM100_MMA_F16BF16{'_2x1SM' * (ctas - 1)}_SS<half_t, half_t, float, {m}, {n}, UMMA::Major::K, UMMA::Major::K>"
    case.let("mma", f"make_tiled_mma({op}{{}})")
    case.show(
        "staged", f"UMMA::tile_to_mma_shape(UMMA::Layout_K_SW128_Atom<half_t>{{}}, partition_shape_{side}(mma, {tile}))"
    )
    case.let("shared", "make_tensor(make_smem_ptr(p), staged)")
    case.show("descriptors", f"mma.make_fragment_{side}(shared)")
    case.let("data", f"make_tensor(p, {layout((('n', 'n'), ('ld', 1)))})")
    load = "SM90_TMA_LOAD" if ctas == 1 else "SM100_TMA_2SM_LOAD"
    case.let(
        "tma",
        f"make_tma_atom_{side}_sm100({load}{{}}, data, staged, {shape(m, n, k)}, mma, make_layout({shape(ctas, 1, 1, 1)}))",
    )
    case.show(
        "mine",
        f"mma.get_slice(tid).partition_{side}(local_tile(tma.get_tma_tensor(shape(data)), {tile}, make_coord(0, _)))",
    )
    case.let("parts", "tma_partition(tma, group_modes<0, 3>(shared), group_modes<0, 3>(mine))")
    case.show("source", "get<0>(parts)")
    case.show("to", "get<1>(parts)")
    case.show("out", f"mma.get_slice(tid).partition_C(make_tensor(make_gmem_ptr(q), {layout(((m, n), ('ld', 1)))}))")
    case.show("acc", "mma.make_fragment_C(out)")
    case.let(
        "load",
        f"make_tmem_copy(SM100_TMEM_LOAD_{rng.choice(['32dp32b', '16dp256b'])}{rng.choice([1, 4])}x{{}}, acc).get_slice(tid)",
    )
    case.show("loaded", "load.partition_S(acc)")
    case.show("written", "load.partition_D(out)")


def run(cases: list[Case], flags: list[str]) -> list[str]:
    """The printed layouts of all cases, in order."""
    body = "".join(
        "{\n"
        + "".join(f"auto {name} = {value}; {f'show({name});' * shown}\n" for name, value, shown in case.statements)
        + "}\n"
        for case in cases
    )
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, "cases.cpp"), Path(folder, "cases")
        source.write_text(
            f"{HEADER}{SHOW}int main() {{ half_t* p = 0; float* q = 0; int n = 512, ld = 1024, tid = 1;\n{body}}}"
        )
        subprocess.run(["g++", "-std=c++17", "-w", "-DNDEBUG", *flags, source, "-o", binary], check=True)
        printed = subprocess.run([binary], capture_output=True, text=True, check=True).stdout.splitlines()
    # On the host, making a descriptor prints a complaint about its address. The layout is unaffected.
    return [line for line in printed if "cast_smem_ptr_to_uint" not in line]


def main() -> None:
    rng = random.Random(int(sys.argv[1]))
    cases = []
    for family in rng.choices([tiled_copy, warp_mma, hopper, blackwell], [5, 5, 2, 1], k=int(sys.argv[2])):
        cases.append(Case())
        family(rng, cases[-1])
    print(json.dumps(PROGRAM))
    for first in range(0, len(cases), BATCH):
        batch = cases[first : first + BATCH]
        printed = iter(run(batch, sys.argv[3:]))
        for case in batch:
            rows = [
                [f"auto {name} = {value};", next(printed) if shown else None] for name, value, shown in case.statements
            ]
            print(json.dumps(rows, separators=(",", ":")), flush=True)


if __name__ == "__main__":
    main()
