//! How shared memory serves one instruction of one warp.
//!
//! Shared memory has 32 banks, each one 4-byte word wide. An instruction is served in *phases* of
//! at most 128 requested bytes: all 32 lanes for accesses up to 4 bytes, 16 lanes for 8 bytes, and
//! 8 lanes for 16 bytes or for the rows of one `ldmatrix` matrix. A phase takes one *wavefront* for
//! each different word that its busiest bank is asked for; lanes that want the same word share it.
//!
//! Reading a column of a 32x32 `f32` tile asks bank 0 for 32 words: 32 wavefronts where 1 would do.

use std::ops::Range;

/// Lanes in a warp.
pub(crate) const WARP: usize = 32;
/// Banks of shared memory.
pub(crate) const BANKS: usize = 32;
/// Bytes that a bank delivers in one wavefront.
pub(crate) const WORD_BYTES: u32 = 4;
/// Bytes after which the banks repeat.
pub(crate) const ROW_BYTES: u32 = WORD_BYTES * BANKS as u32;

/// The bank that holds this byte of shared memory.
pub(crate) fn bank_of(byte: i128) -> i128 {
    byte.div_euclid(WORD_BYTES.into()).rem_euclid(BANKS as i128)
}

/// A shared-memory instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Instruction {
    /// A load of this many bytes a lane: 1, 2, 4, 8 or 16.
    Load(u32),
    /// A store of this many bytes a lane: 1, 2, 4, 8 or 16.
    Store(u32),
    /// `ldmatrix` of 1, 2 or 4 matrices. Eight lanes name the 16-byte rows of each.
    LoadMatrix(u32),
    /// `stmatrix` of 1, 2 or 4 matrices.
    StoreMatrix(u32),
}

impl Instruction {
    /// The bytes at each lane's address.
    pub(crate) fn bytes(self) -> u32 {
        match self {
            Self::Load(bytes) | Self::Store(bytes) => bytes,
            Self::LoadMatrix(_) | Self::StoreMatrix(_) => 16,
        }
    }

    /// How many lanes, from lane 0, supply an address.
    pub(crate) fn lanes(self) -> usize {
        match self {
            Self::Load(_) | Self::Store(_) => WARP,
            Self::LoadMatrix(count) | Self::StoreMatrix(count) => 8 * count as usize,
        }
    }
}

impl std::fmt::Display for Instruction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Load(bytes) => write!(f, "{bytes}-byte load"),
            Self::Store(bytes) => write!(f, "{bytes}-byte store"),
            Self::LoadMatrix(count) => write!(f, "ldmatrix.x{count}"),
            Self::StoreMatrix(count) => write!(f, "stmatrix.x{count}"),
        }
    }
}

/// One shared-memory instruction as one warp issues it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct WarpAccess {
    /// What the lanes do.
    pub(crate) instruction: Instruction,
    /// Each lane's byte address, or `None` where the lane sits out.
    pub(crate) addresses: [Option<u32>; WARP],
}

/// The lanes that are served together, and what that costs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Phase {
    /// The lanes of this phase, active or not.
    pub(crate) lanes: Range<usize>,
    /// The most different words asked of one bank; 0 if every lane sits out.
    pub(crate) wavefronts: u32,
    /// For each of the 32 banks, the different words asked of it.
    pub(crate) banks: Vec<Vec<Request>>,
}

/// One word, and the lanes that share it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Request {
    /// The byte address divided by 4.
    pub(crate) word: u32,
    /// The lanes that want it.
    pub(crate) lanes: Vec<usize>,
}

/// Lanes that want different words of one bank in the same phase.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Collision {
    /// The bank.
    pub(crate) bank: usize,
    /// The first lane to want each word.
    pub(crate) lanes: Vec<usize>,
}

impl WarpAccess {
    /// The wavefronts that the instruction takes, as Nsight Compute counts them.
    pub(crate) fn wavefronts(&self) -> u32 {
        self.phase_lanes().map(|lanes| self.phase_wavefronts(lanes)).sum()
    }

    /// The wavefronts that it would take with no conflict.
    pub(crate) fn ideal_wavefronts(&self) -> u32 {
        self.phase_lanes().map(|lanes| u32::from(self.words(lanes).next().is_some())).sum()
    }

    /// The cycles for which it occupies shared memory. A phase of idle lanes takes no wavefront, but
    /// the instruction never takes fewer cycles than it has phases.
    pub(crate) fn cycles(&self) -> u32 {
        self.wavefronts().max(self.ideal_cycles())
    }

    /// The cycles that it would take with no conflict.
    pub(crate) fn ideal_cycles(&self) -> u32 {
        self.phase_lanes().count() as u32
    }

    /// The wavefronts of the worst phase: 1 is free of conflicts, and n is an n-way conflict.
    pub(crate) fn degree(&self) -> u32 {
        self.phase_lanes().map(|lanes| self.phase_wavefronts(lanes)).max().unwrap_or(0)
    }

    /// Every phase, bank by bank.
    pub(crate) fn phases(&self) -> Vec<Phase> {
        let describe = |lanes: Range<usize>| {
            let mut banks = vec![Vec::<Request>::new(); BANKS];
            for (lane, word) in self.words(lanes.clone()) {
                let bank = &mut banks[word as usize % BANKS];
                match bank.iter_mut().find(|request| request.word == word) {
                    Some(request) => request.lanes.push(lane),
                    None => bank.push(Request { word, lanes: vec![lane] }),
                }
            }
            Phase { wavefronts: self.phase_wavefronts(lanes.clone()), lanes, banks }
        };
        self.phase_lanes().map(describe).collect()
    }

    /// The first of the worst collisions, if there is a conflict.
    pub(crate) fn collision(&self) -> Option<Collision> {
        let degree = self.degree() as usize;
        let mut banks = self.phases().into_iter().flat_map(|phase| phase.banks.into_iter().enumerate());
        let (bank, requests) = banks.find(|(_, requests)| degree > 1 && requests.len() == degree)?;
        Some(Collision { bank, lanes: requests.iter().map(|request| request.lanes[0]).collect() })
    }

    /// The instruction of `bytes` a lane that a compiler could merge this one into, if the thread
    /// also touches the rest of that aligned vector.
    pub(crate) fn widened(&self, bytes: u32) -> Option<Self> {
        let mut places = self.addresses.iter().flatten().map(|at| at % bytes);
        let place = places.next()?;
        let instruction = match self.instruction {
            Instruction::Load(narrow) if narrow < bytes => Instruction::Load(bytes),
            Instruction::Store(narrow) if narrow < bytes => Instruction::Store(bytes),
            _ => return None,
        };
        places.all(|other| other == place).then(|| Self { instruction, ..self.moved(|at| at - place) })
    }

    /// The same instruction with every address moved.
    pub(crate) fn moved(&self, to: impl Fn(u32) -> u32) -> Self {
        Self { instruction: self.instruction, addresses: self.addresses.map(|address| address.map(&to)) }
    }

    fn phase_lanes(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let mut width = (ROW_BYTES / self.instruction.bytes().max(WORD_BYTES)) as usize;
        if width < WARP && matches!(self.instruction, Instruction::Load(_)) && self.lanes_pair_up() {
            width *= 2;
        }
        let lanes = self.instruction.lanes();
        (0..lanes).step_by(width).map(move |first| first..lanes.min(first + width))
    }

    /// A wide load has half as many phases if, all over the warp, each lane reads what the lane one
    /// away reads, or each reads what the lane two away reads.
    fn lanes_pair_up(&self) -> bool {
        [1, 2].into_iter().any(|distance| {
            (0..WARP).all(|lane| match (self.addresses[lane], self.addresses[lane ^ distance]) {
                (Some(own), Some(other)) => own == other,
                _ => true,
            })
        })
    }

    fn words(&self, lanes: Range<usize>) -> impl Iterator<Item = (usize, u32)> {
        let count = self.instruction.bytes().div_ceil(WORD_BYTES);
        lanes
            .filter_map(|lane| Some((lane, self.addresses[lane]? / WORD_BYTES)))
            .flat_map(move |(lane, first)| (first..first + count).map(move |word| (lane, word)))
    }

    fn phase_wavefronts(&self, lanes: Range<usize>) -> u32 {
        let mut words: smallvec::SmallVec<[u32; 2 * BANKS]> =
            self.words(lanes).map(|(_, word)| word).collect();
        words.sort_unstable();
        words.dedup();
        let mut load = [0; BANKS];
        for word in words {
            load[word as usize % BANKS] += 1;
        }
        load.into_iter().max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(serde::Deserialize)]
    struct Measured {
        op: String,
        width: u32,
        lanes: [i64; WARP],
        ncu: f64,
        cycles: f64,
    }

    #[test]
    fn predictions_equal_what_the_gpu_measured() {
        let rows = include_str!("../../tests/data/bank_patterns.jsonl").lines();
        assert!(rows.clone().count() >= 100);
        for row in rows {
            let measured: Measured = serde_json::from_str(row).unwrap();
            let instruction = match measured.op.as_str() {
                "load" => Instruction::Load,
                "store" => Instruction::Store,
                "ldmatrix" => Instruction::LoadMatrix,
                _ => Instruction::StoreMatrix,
            }(measured.width);
            let access = WarpAccess { instruction, addresses: measured.lanes.map(|at| at.try_into().ok()) };
            assert_eq!(f64::from(access.wavefronts()), measured.ncu.round(), "{row}");
            assert_eq!(f64::from(access.cycles()), measured.cycles.round(), "{row}");
        }
    }

    #[test]
    fn a_collision_names_its_bank_and_lanes() {
        let strided = |step: u32| WarpAccess {
            instruction: Instruction::Store(4),
            addresses: std::array::from_fn(|lane| Some(12 + lane as u32 * step)),
        };
        assert_eq!(strided(16).collision(), Some(Collision { bank: 3, lanes: vec![0, 8, 16, 24] }));
        assert_eq!(strided(132).collision(), None);
        assert_eq!(strided(0).collision(), None);
    }
}
