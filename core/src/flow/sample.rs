//! The one block of one call that is played, and what each of its threads makes of an integer.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::num::{Assignment, BinOp, Input, InputKind, Int, IntType, Op, passing_call};

/// For a size that the code does not show: a multiple of any tile.
pub(super) const USUAL_SIZE: i128 = 4096;
const UNKNOWN: i64 = i64::MIN;

/// The value of an integer in each thread.
#[derive(Clone, Debug)]
pub(super) struct Column {
    /// Only one, if all threads have the same.
    values: Arc<[i64]>,
    /// Whether it rests on a size that the code does not show.
    pub(super) is_guess: bool,
}

impl Column {
    fn uniform(value: Option<i128>, is_guess: bool) -> Column {
        Column { values: [packed(value)].into(), is_guess }
    }

    #[inline]
    pub(super) fn get(&self, thread: usize) -> Option<i64> {
        Some(self.values[thread.min(self.values.len() - 1)]).filter(|&value| value != UNKNOWN)
    }

    pub(super) fn is_uniform(&self) -> bool {
        self.values.len() == 1
    }
}

fn packed(value: Option<i128>) -> i64 {
    value.and_then(|value| i64::try_from(value).ok()).unwrap_or(UNKNOWN)
}

/// The threads that may get past some conditions.
#[derive(Clone, Debug)]
pub(super) struct Crowd {
    pub(super) threads: Arc<[u16]>,
    /// The keys of the conditions whose outcome is not known for all of them.
    pub(super) doubts: Vec<u64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Sample {
    pub(crate) block: [i128; 3],
    pub(crate) block_index: [i128; 3],
    /// Whether some branch was decided by a size that the code does not show.
    pub(super) has_guessed: bool,
    /// The inputs that are older than this were made by the host.
    first_input_of_the_kernel: u64,
    columns: FxHashMap<u64, Column>,
}

impl Sample {
    /// `None` if the launch does not show its block. `conditions` hold for every call.
    ///
    /// Unless a block is `chosen`, it is one whose indices differ, so that a mix-up of them shows.
    pub(crate) fn new(
        grid: &[Int; 3],
        block: &[Int; 3],
        shared_bytes: Option<&Int>,
        conditions: &[Int],
        chosen: Option<[u32; 3]>,
    ) -> Option<Sample> {
        let mut sample = Sample::of_block([1; 3]);
        let shaping: Vec<Input> = block.iter().chain(shared_bytes).flat_map(Int::inputs).collect();
        for (size, value) in usual_call(conditions.iter().chain(block).chain(shared_bytes), conditions).iter()
        {
            // The block and its memory are made to fit these sizes, whatever they are.
            sample.set(size, value, !shaping.contains(size));
        }
        let pins: Vec<(Input, i128)> = conditions.iter().flat_map(Int::pins).collect();
        pins.iter().for_each(|(input, value)| sample.set(input, *value, false));
        // Any block may be given to a kernel whose launch does not work it out, and most would be wrong.
        let is_open = |input: &Input| input.value().is_none() && pins.iter().all(|(own, _)| own != input);
        if block.iter().any(|size| size.as_input().is_some_and(is_open)) {
            return None;
        }
        for axis in 0..3 {
            sample.block[axis] = sample.value(&block[axis]).filter(|size| (1..=1024).contains(size))?;
            let blocks = sample.value(&grid[axis]).unwrap_or(1);
            let usual = i128::from(axis == 0 && blocks > 1);
            sample.block_index[axis] = chosen.map_or(usual, |index| index[axis].into());
            if sample.block_index[axis] >= blocks {
                return None;
            }
        }
        (sample.threads() <= 1024).then_some(sample)
    }

    fn of_block(block: [i128; 3]) -> Sample {
        Sample {
            block,
            block_index: [0; 3],
            has_guessed: false,
            first_input_of_the_kernel: Input::new_id(),
            columns: FxHashMap::default(),
        }
    }

    /// The first few threads of a block of unknown size. Any that works together has them, a second warp if its
    /// kernel tells warps apart, and a second row if it `has_rows`.
    pub(crate) fn corner(has_warps: bool, has_rows: bool) -> Sample {
        let width = if has_warps { 2 * i128::from(super::order::WARP) } else { 8 };
        Sample { has_guessed: true, ..Sample::of_block([width, 1 + i128::from(has_rows), 1]) }
    }

    /// A kernel that asks how many `threads` a block of unknown size has along x is made for any number, and is told of
    /// those that are played.
    pub(crate) fn take_as_width(&mut self, threads: &Int) {
        if let Some(threads) = threads.without_casts().as_input().filter(|it| it.may_vary()) {
            self.set(threads, self.block[0], false);
        }
    }

    /// For sizes alone, which no thread or block bears on.
    pub(super) fn of_call(call: &Assignment) -> Sample {
        let mut sample = Sample::of_block([1; 3]);
        call.iter().for_each(|(size, value)| sample.set(size, value, true));
        sample
    }

    pub(crate) fn threads(&self) -> usize {
        self.block.iter().product::<i128>() as usize
    }

    /// The `threadIdx` of a thread.
    pub(super) fn thread_index(&self, thread: usize) -> [i128; 3] {
        let ([width, height, _], thread) = (self.block, thread as i128);
        [thread % width, thread / width % height, thread / (width * height)]
    }

    fn set(&mut self, input: &Input, value: i128, is_guess: bool) {
        self.columns.insert(Int::from(input.clone()).key(), Column::uniform(Some(value), is_guess));
    }

    /// Lets an integer that all threads load from position `index` of a table steer them. Such tables hold
    /// lengths or their running sums, so later entries are larger.
    pub(crate) fn guess_loaded(&mut self, loaded: &Input, index: &Int) {
        let value = self.value(index).map(|index| (index + 1) * USUAL_SIZE);
        if let Some(value) = value.filter(|&value| loaded.range().contains(value)) {
            self.set(loaded, value, true);
        }
    }

    /// The value, if all threads have the same.
    pub(crate) fn value(&mut self, int: &Int) -> Option<i128> {
        let column = self.column(int);
        column.get(0).filter(|_| column.is_uniform()).map(i128::from)
    }

    /// How `condition` comes out, if it does so alike for all threads for which `premises` may hold.
    pub(crate) fn decide<'a>(
        &mut self,
        condition: &Int,
        premises: impl IntoIterator<Item = &'a Int>,
    ) -> Option<bool> {
        let column = self.column(condition);
        self.has_guessed |= column.is_guess;
        if column.is_uniform() {
            return column.get(0).map(|value| value != 0);
        }
        let crowd = self.crowd(premises);
        let mut outcomes = crowd.threads.iter().map(|&thread| column.get(thread.into()).map(|it| it != 0));
        let first = outcomes.next().unwrap_or(Some(false))?;
        outcomes.all(|outcome| outcome == Some(first)).then_some(first)
    }

    /// Whether all that is not known of `int` comes from the host, and so is the same for all threads.
    pub(super) fn is_up_to_the_host(&self, int: &Int) -> bool {
        !int.depends_on(|input| {
            input.kind() == InputKind::Loop
                || input.kind() == InputKind::Opaque && input.id() >= self.first_input_of_the_kernel
                || input.is_thread()
        })
    }

    /// Whether every thread has a value for `int`.
    pub(crate) fn knows(&mut self, int: &Int) -> bool {
        !self.column(int).values.contains(&UNKNOWN)
    }

    pub(super) fn crowd<'a>(&mut self, conditions: impl IntoIterator<Item = &'a Int>) -> Crowd {
        let columns: Vec<(u64, Column)> =
            conditions.into_iter().map(|it| (it.key(), self.column(it))).collect();
        let mut threads: Vec<u16> = (0..self.threads() as u16).collect();
        for (_, column) in columns.iter().filter(|(_, column)| column.values.contains(&0)) {
            threads.retain(|&thread| column.get(thread.into()) != Some(0));
        }
        let is_open = |column: &Column| {
            column.values.contains(&UNKNOWN) && threads.iter().any(|&it| column.get(it.into()).is_none())
        };
        let doubts = columns.iter().filter(|(_, column)| is_open(column)).map(|(key, _)| *key).collect();
        Crowd { threads: threads.into(), doubts }
    }

    pub(super) fn column(&mut self, int: &Int) -> Column {
        let Some(op) = int.op() else { return Column::uniform(int.constant(), false) };
        if let Some(known) = self.columns.get(&int.key()) {
            return known.clone();
        }
        let column = match op {
            Op::Input(input) => self.input(input),
            _ => {
                let operands: Vec<Column> = op.operands().map(|operand| self.column(operand)).collect();
                let length = operands.iter().map(|it| it.values.len()).max().unwrap_or(1);
                let value =
                    |thread| packed(computed(op, int.ty(), |at| Some(operands[at].get(thread)?.into())));
                let mut values: Vec<i64> = (0..length).map(value).collect();
                if values.iter().all(|&value| value == values[0]) {
                    values.truncate(1);
                }
                Column { values: values.into(), is_guess: operands.iter().any(|it| it.is_guess) }
            }
        };
        self.columns.insert(int.key(), column.clone());
        column
    }

    fn input(&self, input: &Input) -> Column {
        match input.kind() {
            _ if input.value().is_some() => Column::uniform(input.value(), false),
            InputKind::Thread(axis) if self.block[usize::from(axis)] == 1 => Column::uniform(Some(0), false),
            InputKind::Thread(axis) => {
                let index = |thread| self.thread_index(thread)[usize::from(axis)] as i64;
                Column { values: (0..self.threads()).map(index).collect(), is_guess: false }
            }
            InputKind::Block(axis) => Column::uniform(Some(self.block_index[usize::from(axis)]), false),
            InputKind::Extent | InputKind::Parameter => {
                Column::uniform(usual_call([&input.clone().into()], &[]).get(input), true)
            }
            _ => Column::uniform(input.range().single(), false),
        }
    }
}

fn computed(op: &Op, ty: IntType, operand: impl Fn(usize) -> Option<i128>) -> Option<i128> {
    let value = match op {
        Op::Input(_) | Op::Invalid(_) => return None,
        Op::Cast(_) => operand(0)?,
        Op::Select(..) => operand(if operand(0)? != 0 { 1 } else { 2 })?,
        // One side may settle these, whatever the other is.
        Op::Binary(BinOp::And, ..) if operand(0) == Some(0) || operand(1) == Some(0) => 0,
        Op::Binary(BinOp::Or, ..)
            if ty == IntType::Bool && (operand(0) == Some(1) || operand(1) == Some(1)) =>
        {
            1
        }
        Op::Binary(op, ..) if op.is_comparison() => op.apply(operand(0)?, operand(1)?)?,
        Op::Binary(op, ..) => op.apply(ty.wrap(operand(0)?), ty.wrap(operand(1)?))?,
    };
    Some(ty.wrap(value))
}

/// The sizes in `ints` to which the code gives no value.
pub(super) fn open_sizes<'a>(ints: impl IntoIterator<Item = &'a Int>) -> Vec<Input> {
    let mut sizes: Vec<Input> = Vec::new();
    for input in ints.into_iter().flat_map(Int::inputs_with_bounds) {
        if input.is_data() && input.value().is_none() && !sizes.contains(&input) {
            sizes.push(input);
        }
    }
    sizes
}

/// Usual values for those sizes, with which `conditions` can hold.
pub(super) fn usual_call<'a>(ints: impl IntoIterator<Item = &'a Int>, conditions: &[Int]) -> Assignment {
    passing_call(&open_sizes(ints), conditions, |_| USUAL_SIZE)
}
