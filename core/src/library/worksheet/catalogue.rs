//! The functions that a worksheet's author is offered: for completion, suggestions and the manual.

use std::sync::LazyLock;

/// One function.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) name: &'static str,
    /// `name(a, b, optional=default)`
    pub(crate) signature: &'static str,
    pub(crate) summary: &'static str,
}

impl Entry {
    pub(crate) fn named(name: &str) -> Option<Entry> {
        catalogue().find(|entry| entry.name == name)
    }

    /// Whether one of CuTe's forms of it has more arguments than the signature shows.
    pub(crate) fn takes_more(self) -> bool {
        let is_fixed = ["_divide", "_product", "_inverse", "cast"].iter().any(|end| self.name.ends_with(end));
        let is_own = matches!(self.name, "is_composable" | "tensor" | "alloc" | "slice" | "bytes" | "offset");
        !(is_fixed || is_own || matches!(self.name, "complement" | "make_ordered_layout" | "tile_to_shape"))
    }

    /// Each as written: `shape`, `stride=compact`.
    pub(crate) fn parameters(self) -> impl Iterator<Item = &'static str> {
        self.signature.get(self.name.len() + 1..self.signature.len() - 1).unwrap_or("").split(", ")
    }

    pub(crate) fn parameter_names(self) -> impl Iterator<Item = &'static str> {
        self.parameters().filter_map(|parameter| parameter.split('=').next())
    }
}

/// A signature, a bar and a summary on each line.
const ENTRIES: &str = "\
make_layout(shape, stride=compact) | A layout. With layouts as arguments, the layout that has them as its modes.
make_ordered_layout(shape, order) | The compact layout whose modes are as fast as their entries in `order` are small.
make_identity_layout(shape) | The layout that maps each coordinate to itself.
make_layout_like(layout) | A compact layout of the same shape, with its strides in the same order.
make_swizzle(bits, base, shift) | The swizzle `Sw<bits,base,shift>`.
size(x, mode=()) | The number of coordinates.
cosize(x, mode=()) | One more than the largest offset, taking strides as positive and ignoring any swizzle.
rank(x) | The number of top-level modes.
depth(x) | The number of brackets around the deepest mode.
shape(x) | The extents.
stride(x) | The strides.
layout(x) | The layout of a tensor.
crd2idx(coord, layout) | The offset of a coordinate; also written `layout(coord)`.
idx2crd(index, shape) | The coordinate of an index.
coalesce(layout, target_profile=()) | The same function with the fewest modes, or mode by mode.
filter(layout) | `coalesce`, without the modes whose stride is 0.
filter_zeros(layout) | Gives the modes whose stride is 0 the extent 1.
flatten(x) | The same modes with no nesting.
group_modes(x, begin, end) | Brackets the modes `begin..end` into one.
select(x, mode) | The given modes, in the given order.
append(x, mode) | Adds a last mode.
prepend(x, mode) | Adds a first mode.
dice(x, coord) | The modes where `coord` is not `_`.
composition(a, b) | The layout that gives `a(b(i))`; also written `a o b`. `b` may be a tiler.
is_composable(a, b) | Whether any layout is the composition of `a` and `b`.
explain(operation) | The steps by which an operation gets its result.
complement(layout, cotarget=cosize) | The layout that fills the gaps of `layout` up to `cotarget`.
logical_divide(layout, tiler) | Splits each mode into a tile and the rest.
zipped_divide(layout, tiler) | A divide as `(tile, rest)`.
tiled_divide(layout, tiler) | A divide as `(tile, rest...)`.
flat_divide(layout, tiler) | A divide as `(tile..., rest...)`.
logical_product(block, tiler) | Repeats `block` as `tiler` says.
zipped_product(block, tiler) | A product as `(block, repeats)`.
tiled_product(block, tiler) | A product as `(block, repeats...)`.
flat_product(block, tiler) | A product as `(block..., repeats...)`.
blocked_product(block, tiler) | A product that keeps each block together.
raked_product(block, tiler) | A product that interleaves the blocks.
thread_index(threads) | The index of a thread in a block of that many.
Copy_Atom(instruction, type) | An instruction such as `UniversalCopy(u128)` or `SM75_U32x4_LDSM_N`, on elements of one type.
UniversalCopy(type) | The instruction with which one thread copies one value of that type.
make_tiled_copy(atom, threads, values) | A copy by threads laid out as `threads`, each with a block of values laid out as `values`.
make_tiled_copy_A(atom, mma) | The copy whose threads hold what they hold in operand A of `mma`.
make_tiled_copy_B(atom, mma) | The same for operand B.
make_tiled_copy_C(atom, mma) | The same for the accumulators.
make_tiled_mma(instruction, atoms=(1,1,1), permutation=()) | An instruction such as `SM80_16x8x16_F32F16F16F32_TN`, repeated in M, N and K.
make_layout_tv(threads, values) | The tile that `threads` cover with `values` each, and its thread-value layout.
copy(plan=automatic, source, destination) | Has no value. Checks the copy's shapes, alignment and bank conflicts.
tile_to_shape(atom, shape, order=()) | Repeats `atom` until it covers `shape`.
right_inverse(layout) | The largest `r` with `layout(r(i)) == i`.
left_inverse(layout) | An `l` with `l(layout(i)) == i`.
nullspace(layout) | The coordinates that land on offset 0.
max_common_layout(a, b) | The longest run of coordinates that is contiguous in both.
max_common_vector(a, b) | The length of that run.
upcast(layout, n) | The layout for elements `n` times as wide.
downcast(layout, n) | The layout for elements `n` times as narrow.
recast_layout(new_bits, old_bits, layout) | The layout for elements of another width.
ceil_div(a, b) | The quotient, rounded up.
round_up(a, b) | The first multiple of `b` that is not below `a`.
min(a, b) | The lesser.
max(a, b) | The greater.
tensor(type, layout, space=gmem, align=16, on=new) | A tensor in a new buffer that just holds it, or over the buffer or tensor `on`.
alloc(bytes, space=gmem, align=16) | A buffer.
slice(tensor, axis, start, stop) | The view of `start..stop` along one axis. `slice(coord, x)` keeps the modes where `coord` is `_`.
bytes(of) | The size of a buffer, or the span of a tensor, in bytes.
offset(of) | How many elements into its buffer a view starts.
make_identity_tensor(shape) | The tensor whose elements are their own coordinates.
domain_offset(coord, tensor) | The tensor, moved so that it starts at `coord`.
local_tile(tensor, tiler, coord, proj=()) | The tile at `coord`.
local_partition(tensor, threads, index) | The elements that belong to one thread.
recast_tensor(tensor, type) | The same memory as elements of another type.
BlockedLayout(size_per_thread, threads_per_warp, warps_per_cta, order) | Gluon's layout in which each thread holds a block of neighbours.
SliceLayout(dim, parent) | Gluon's layout of a reduction of `parent` along `dim`.
NVMMADistributedLayout(version, warps_per_cta, instr_shape) | Gluon's layout of the accumulators of an MMA.
DotOperandLayout(operand_index, parent, k_width) | Gluon's layout of operand A (0) or B (1) of the MMA `parent`.
DistributedLinearLayout(reg_bases, lane_bases, warp_bases, block_bases, shape) | Gluon's layout with these bases.
SwizzledSharedLayout(vec, per_phase, max_phase, order) | Gluon's shared layout that swaps pieces of `vec` elements within each row.
NVMMASharedLayout(swizzle_byte_width, element_bitwidth, rank=2, transposed=False) | Gluon's shared layout for TMA and the MMAs of warp groups.
SharedLinearLayout(offset_bases) | Gluon's shared layout with these bases.
to_linear_layout(layout, shape) | The bases of a Gluon layout on this shape. Its member `layout` is the same function in CuTe.
allocate_shared_memory(element_ty, shape, layout) | A tile in a Gluon shared layout. Its method `load(layout)` is checked for bank conflicts.";

pub(crate) fn catalogue() -> impl Iterator<Item = Entry> {
    static PARSED: LazyLock<Vec<Entry>> = LazyLock::new(|| {
        let entry = |line: &'static str| {
            let (signature, summary) = line.split_once(" | ")?;
            Some(Entry { name: signature.split_once('(')?.0, signature, summary })
        };
        ENTRIES.lines().filter_map(entry).collect()
    });
    PARSED.iter().copied()
}
