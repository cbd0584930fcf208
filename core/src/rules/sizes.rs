//! Calls of a kernel whose sizes the code does not show.
//!
//! Such a kernel is judged on an *ordinary call*, and on the calls that come from it when one size grows. In
//! the ordinary call all sizes are equal, so a tensor with one more axis is many times larger. That is what
//! tells the data from the rest: before a table of one number per row has 2^31 entries, the rows fill the GPU.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::{Arithmetic, Launch, Obligation, Purpose, Record};
pub(super) use crate::num::passing_call;
use crate::num::{Assignment, BinOp, Input, InputKind, Int, Interval, Op};
use crate::view::{AddressSpace, Elements, HostTensor, Pointer, Tensor};

/// The sizes of an ordinary call are the first of these with which no tensor passes `ORDINARY_ELEMENTS`.
const SCALES: [i128; 6] = [4096, 256, 64, 32, 16, 8];
const ORDINARY_ELEMENTS: i128 = 1 << 26;
/// How many times smaller a tensor is when it lacks an axis, at the least scale.
const LESSER: i128 = SCALES[SCALES.len() - 1];
/// For an element of unknown type: that of most models' activations.
const USUAL_BITS: i128 = 16;

/// Where in the GPU's main memory some line may point.
pub(super) struct Address {
    /// Equal for the addresses in one buffer.
    buffer: usize,
    /// From the start of that buffer, in elements of so many `bits`.
    pub(super) offset: Int,
    pub(super) bits: i128,
    /// Those of the launch and of loops that the offset depends on.
    indices: Vec<Int>,
    is_accessed: bool,
    /// Whether its elements are integers as wide as an index.
    pub(super) holds_indices: bool,
    /// The elements that the buffer has, if the code shows that.
    pub(super) capacity: Option<Int>,
    host_tensor: Option<Arc<HostTensor>>,
}

impl Address {
    pub(super) fn of(arithmetic: &Arithmetic) -> Option<Address> {
        let Arithmetic { value, purpose, tensor, pointer, .. } = arithmetic;
        let pointer = pointer.as_ref().or_else(|| tensor.as_ref()?.pointer());
        let is_global = |it: &Pointer| matches!(it.space, AddressSpace::Generic | AddressSpace::Global);
        if !matches!(purpose, Purpose::Offset | Purpose::Counter) || !pointer.is_none_or(is_global) {
            return None;
        }
        let bits = arithmetic.element.map_or(USUAL_BITS, |element| element.bits().into());
        let offset =
            pointer.map_or(value.clone(), |it| it.advanced(&Elements(value.clone())).offset().0.clone());
        let counts = |input: &Input| {
            input.is_index() && !input.is_loaded() && (input.below().is_some() || input.is_shown())
        };
        let indices_of =
            |offset: &Int| offset.inputs().into_iter().filter(counts).map(Int::from).collect::<Vec<_>>();
        // A tile of constant size that is laid over a block's part is all touched, whoever takes which element.
        let tile = tensor.as_ref().map(Tensor::root).and_then(|root| {
            let (start, last) = (&root.pointer()?.offset().0, root.layout().size().static_value()? - 1);
            start.depends_on(is_far).then(|| [indices_of(start), vec![Int::fixed(last)]].concat())
        });
        Some(Address {
            buffer: pointer.map_or(value.key() as usize, |pointer| Arc::as_ptr(&pointer.allocation).addr()),
            is_accessed: tile.is_some(),
            host_tensor: pointer.and_then(|it| it.host_tensor.clone()),
            holds_indices: bits >= 32 && arithmetic.element.is_some_and(|it| it.int_type().is_some()),
            indices: tile.unwrap_or_else(|| indices_of(&offset)),
            offset,
            bits,
            capacity: pointer.and_then(|it| Some(it.allocation.size.as_ref()?.capacity(it.element?).0)),
        })
    }

    /// Whether the code multiplies a far index in 64 bits on the way to it.
    fn is_widened(&self) -> bool {
        self.offset
            .any_part(&|part| is_wide_product(part) && part.site().is_some() && part.depends_on(is_far))
    }

    /// Whether `operation` only goes along an axis, a block to each step, within a slot that is looked up and
    /// addressed in 64 bits. Such an axis counts heads.
    pub(super) fn stays_in_a_slot(&self, operation: &Int) -> bool {
        let is_slot = |part: &Int| {
            is_wide_product(part) && part.depends_on(Input::is_loaded) && !part.has_part(operation)
        };
        !operation.depends_on(|it| is_far(it) && (!it.is_block() || is_tiled(it)))
            && operation.depends_on(Input::is_block)
            && self.offset.any_part(&is_slot)
    }

    /// Whether all its indices are there. A pointer that is only moved to a block's part gets more elsewhere.
    fn is_whole(&self) -> bool {
        self.is_accessed || self.offset.depends_on(Input::is_thread)
    }
}

/// Whether an index counts the tiles of an axis, and not its elements.
pub(super) fn is_tiled(index: &Input) -> bool {
    let is_division =
        |part: &Int| matches!(part.op(), Some(Op::Binary(BinOp::DivTrunc | BinOp::DivFloor, ..)));
    index.below().is_some_and(|count| count.any_part(&is_division))
}

fn is_wide_product(int: &Int) -> bool {
    matches!(int.op(), Some(Op::Binary(BinOp::Mul, ..))) && int.ty().bits() == Some(64)
}

pub(super) fn is_index(input: &Input) -> bool {
    input.is_index()
}

/// Whether it is an index that runs further as the data grows.
pub(super) fn is_far(input: &Input) -> bool {
    matches!(input.kind(), InputKind::Block(_) | InputKind::Loop) || input.is_loaded()
}

pub(super) fn is_data(size: &Input) -> bool {
    size.is_data()
}

/// What the indices in `value` are kept below: by their loops and their launch, and by `conditions`.
pub(super) fn limits(value: &Int, conditions: &[Int]) -> Vec<Int> {
    let indices: Vec<Input> = value.inputs().into_iter().filter(Input::is_index).collect();
    let mut limits: Vec<Int> = indices.iter().filter_map(Input::below).cloned().collect();
    for condition in conditions.iter().flat_map(Int::conjuncts) {
        if let Some(Op::Binary(BinOp::Lt | BinOp::Le, lesser, greater)) = condition.op()
            && condition.depends_on(|input| indices.contains(input))
        {
            limits.extend([lesser.clone(), greater.clone()]);
        }
    }
    limits
}

/// All the addresses of one kernel instance.
pub(crate) struct Footprint {
    addresses: Vec<Address>,
    /// The tensors that TMA reaches by coordinates: how many elements each has, and of how many bits.
    mapped: Vec<(Int, u32)>,
    /// The sizes of the block, where the launch does not show them, with usual values.
    block: Assignment,
    scale: i128,
    /// The keys of the operations that go only into the addresses of lesser tensors.
    lesser_parts: OnceCell<FxHashSet<u64>>,
    is_widened: OnceCell<bool>,
    ranges: RefCell<Ranges>,
}

/// The range of each input in the call that was last asked about. All addresses have the same few indices.
#[derive(Default)]
struct Ranges(Assignment, FxHashMap<u64, Interval>);

impl Ranges {
    fn of(&mut self, sizes: &Assignment) -> &mut FxHashMap<u64, Interval> {
        if self.0 != *sizes {
            *self = Ranges(sizes.clone(), FxHashMap::default());
        }
        &mut self.1
    }
}

impl Footprint {
    pub(super) fn of<'a>(records: impl Iterator<Item = &'a Record>, launch: &Launch) -> Footprint {
        let mut seen = FxHashSet::default();
        let (mut addresses, mut mapped) = (Vec::<Address>::new(), Vec::new());
        for record in records {
            match &record.obligation {
                Obligation::Arithmetic(it)
                    if it.purpose == Purpose::Offset && seen.insert((record.span, record.calls.clone())) =>
                {
                    addresses.extend(Address::of(it));
                }
                Obligation::TileAccess(access) => {
                    let own = addresses.last_mut().filter(|last| last.offset.has_part(&access.offset));
                    own.into_iter().for_each(|address| address.is_accessed = true);
                }
                Obligation::TmaTensor(size, bits) if mapped.iter().all(|(own, _)| own != size) => {
                    mapped.push((size.clone(), *bits));
                }
                _ => {}
            }
        }
        let mut block = Assignment::default();
        for (size, usual) in launch.block.iter().zip([128, 2, 1]) {
            if let Some(input) = size.as_input().filter(|input| input.value().is_none()) {
                block.set(input, input.nearest_to(usual));
            }
        }
        let mut footprint = Footprint {
            addresses,
            mapped,
            block,
            scale: LESSER,
            lesser_parts: OnceCell::new(),
            is_widened: OnceCell::new(),
            ranges: RefCell::default(),
        };
        let largest = |footprint: &Footprint| {
            let ordinary = &Assignment::default();
            let mapped = footprint.mapped.iter().map(|(size, _)| footprint.range(size, ordinary).hi());
            footprint.addresses.iter().map(|it| footprint.elements(it, ordinary)).chain(mapped).max()
        };
        let most = largest(&footprint).max(Some(ORDINARY_ELEMENTS));
        for scale in SCALES {
            (footprint.scale, footprint.ranges) = (scale, RefCell::default());
            if largest(&footprint) <= most {
                break;
            }
        }
        for it in &footprint.addresses {
            let elements = || footprint.combinations(it, &Assignment::default());
            tracing::trace!(offset = ?it.offset, elements = elements(), is_whole = it.is_whole(), "an address");
        }
        footprint
    }

    /// The value of a size in the ordinary call. An example in the code is the best guide.
    pub(super) fn ordinary(&self, size: &Input) -> i128 {
        self.block.get(size).unwrap_or_else(|| size.nearest_to(self.scale))
    }

    /// The values that `int` takes in the call with these `sizes`, and otherwise ordinary ones.
    pub(super) fn range(&self, int: &Int, sizes: &Assignment) -> Interval {
        int.range_where(&|input| {
            let known = self.ranges.borrow_mut().of(sizes).get(&input.id()).copied();
            known.unwrap_or_else(|| {
                let range = self.range_of_input(input, sizes);
                self.ranges.borrow_mut().of(sizes).insert(input.id(), range);
                range
            })
        })
    }

    fn range_of_input(&self, input: &Input, sizes: &Assignment) -> Interval {
        match input.below() {
            // A grid that the launch does not show goes as far as the call needs.
            Some(bound)
                if bound.as_input().is_some_and(|it| it.origin().is_none())
                    && let Some(last) = sizes.get(input) =>
            {
                Interval::new(0, last)
            }
            Some(bound) => Interval::new(0, (self.longest(bound, sizes) - 1).min(input.open_range().hi())),
            None if input.is_loaded() => {
                Interval::new(0, sizes.get(input).unwrap_or(0).max(self.ordinary(input)))
            }
            None if input.is_index() => input.range(),
            None => Interval::point(sizes.get(input).unwrap_or_else(|| self.ordinary(input))),
        }
    }

    /// How far a loop with this `bound` runs. A block's share of the rows ends where the next one's starts, which
    /// intervals do not see, so the first block and the last are asked.
    fn longest(&self, bound: &Int, sizes: &Assignment) -> i128 {
        let mut blocks = bound.inputs().into_iter().filter(Input::is_block);
        let (Some(block), None) = (blocks.next(), blocks.next()) else {
            return self.range(bound, sizes).hi();
        };
        let ends = [0, self.range(&block.clone().into(), sizes).hi()];
        let at = |end| self.range(&bound.substitute(&Assignment::default().with(&block, end)), sizes).hi();
        ends.into_iter().map(at).fold(1, i128::max)
    }

    /// The elements that a buffer has at least in that call. Strides that are arguments may be too small for the
    /// extents there, so it is also taken to have an element for each combination of indices.
    pub(super) fn elements(&self, address: &Address, sizes: &Assignment) -> i128 {
        self.combinations(address, sizes).max(self.range(&address.offset, sizes).hi())
    }

    /// Whether all buffers take at most `memory` bytes in that call.
    pub(super) fn fits(&self, sizes: &Assignment, memory: i128) -> bool {
        let bytes =
            |(size, bits): &(Int, u32)| self.range(size, sizes).hi().saturating_mul((*bits).into()) / 8;
        let mut total = self.mapped.iter().map(bytes).fold(0, i128::saturating_add);
        let mut buffers = FxHashMap::<usize, i128>::default();
        self.addresses.iter().all(|address| {
            let so_far = buffers.entry(address.buffer).or_default();
            let bytes = (*so_far).max(self.elements(address, sizes).saturating_mul(address.bits) / 8);
            total = total.saturating_add(bytes - std::mem::replace(so_far, bytes));
            total <= memory
        })
    }

    /// Whether each address that `part` goes into is that of a much smaller tensor than some other's. Where strides
    /// are arguments, only the number of elements that are touched shows that. An author who has widened the largest
    /// tensors' addresses has chosen to leave any smaller one.
    pub(super) fn serves_lesser_tensors(&self, part: &Int) -> bool {
        let lesser_parts = self.lesser_parts.get_or_init(|| {
            let counts: Vec<i128> =
                self.addresses.iter().map(|it| self.combinations(it, &Assignment::default())).collect();
            let most = counts.iter().copied().max().unwrap_or(0);
            let ratio = if self.is_widened() { 2 } else { LESSER };
            let (mut lesser, mut others) = (FxHashSet::default(), FxHashSet::default());
            for (address, count) in self.addresses.iter().zip(counts).filter(|(it, _)| it.is_whole()) {
                let is_lesser =
                    count.saturating_mul(ratio) <= most && !address.offset.depends_on(Input::is_loaded);
                add_parts(&address.offset, if is_lesser { &mut lesser } else { &mut others });
            }
            &lesser - &others
        });
        lesser_parts.contains(&part.key())
    }

    /// What the `conditions` that bound a tensor's count of elements say about these `sizes`.
    pub(super) fn implied(&self, conditions: &[Int], sizes: &[Input]) -> Vec<Int> {
        let tensors = || self.addresses.iter().filter_map(|it| it.host_tensor.as_ref());
        let implied = |condition: Int| {
            let Some(Op::Binary(BinOp::Le | BinOp::Lt, count, _)) = condition.op() else { return None };
            let tensor = tensors().find(|it| it.count == *count.without_casts())?;
            let (count, product) = (tensor.count.as_input()?, tensor.count_in(sizes));
            Some(condition.replace_inputs(&|input| (input == count).then(|| product.clone())))
        };
        conditions.iter().flat_map(Int::conjuncts).filter_map(implied).collect()
    }

    /// The sizes that only count blocks, one to each step, as that of a batch does.
    pub(super) fn batches(&self) -> Vec<Input> {
        let indices = self.addresses.iter().flat_map(|it| &it.indices).filter_map(Int::as_input);
        let counts =
            indices.filter(|it| it.is_block()).filter_map(|it| it.below()?.without_casts().as_input());
        let mut counts: Vec<Input> = counts.filter(|it| it.origin().is_some()).cloned().collect();
        counts.sort_by_key(Input::id);
        counts.dedup();
        counts.retain(|size| self.addresses.iter().all(|it| !it.offset.has_input(size)));
        counts
    }

    /// Whether the kernel only rearranges indices, which stand for data that is elsewhere.
    pub(super) fn has_only_tables(&self) -> bool {
        self.addresses.iter().all(|it| it.holds_indices)
    }

    /// Whether the kernel has data, and none of it in the shape that `address` has.
    pub(super) fn has_only_other_data(&self, address: &Address) -> bool {
        let mut data = self.addresses.iter().filter(|other| !other.holds_indices).peekable();
        data.peek().is_some() && data.all(|it| it.indices != address.indices)
    }

    /// Whether `address` leads into a plain matrix of data, and all other tensors lack one of its axes.
    pub(super) fn is_the_only_data(&self, address: &Address) -> bool {
        let count = |address: &Address| self.combinations(address, &Assignment::default());
        let mut others = self.addresses.iter().filter(|other| other.buffer != address.buffer);
        let is_matrix = address.offset.inputs().iter().filter(|it| !it.is_index()).count() == 1;
        is_matrix
            && !address.holds_indices
            && others.all(|other| count(other).saturating_mul(LESSER) <= count(address))
    }

    /// Whether the addresses of the largest tensors are all computed in 64 bits.
    pub(super) fn is_widened(&self) -> bool {
        *self.is_widened.get_or_init(|| {
            let count = |address: &Address| self.combinations(address, &Assignment::default());
            let most = self.addresses.iter().map(count).max();
            self.addresses.iter().filter(|it| Some(count(it)) == most).all(Address::is_widened)
        })
    }

    fn combinations(&self, address: &Address, sizes: &Assignment) -> i128 {
        address.indices.iter().map(|index| self.range(index, sizes).hi() + 1).fold(1, i128::saturating_mul)
    }
}

/// Adds the keys of the operations in `int`.
fn add_parts(int: &Int, keys: &mut FxHashSet<u64>) {
    if let Some(op) = int.op()
        && keys.insert(int.key())
    {
        op.operands().for_each(|operand| add_parts(operand, keys));
    }
}
