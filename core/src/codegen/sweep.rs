//! Compares two values at every index of a domain, and reports how often and where they differ.

use std::ops;

use super::expr::{Expr, Op, Range, Ty, Var};
use super::index::Digits;
use super::ir::{Kernel, Mem};
use super::job::{Buffer, Outcome, Place, RunError, Step};
use super::program::Program;

/// The words of the result buffer. A bitmap of `LISTED` indices from the first mismatch on follows them.
const COUNT: i64 = 0;
const FIRST: i64 = 1;
const GOT: i64 = 2;
const EXPECTED: i64 = 3;
const BITMAP: i64 = 4;
const LISTED: i64 = 1 << 16;

/// Indices in one launch: a few hundredths of a second, so that long sweeps show progress.
const LAUNCH: i64 = 1 << 34;

/// What is compared at one index.
pub(crate) struct Probe {
    pub got: Expr,
    pub expected: Expr,
    /// Whether the index counts at all.
    pub counted: Expr,
}

impl Probe {
    pub fn new(got: Expr, expected: impl Into<Expr>) -> Self {
        Probe { got, expected: expected.into(), counted: Expr::truth(true) }
    }

    /// Compares the first of these pairs that differs.
    pub fn first_of(kernel: &mut Kernel, pairs: Vec<(Expr, Expr)>) -> Self {
        let named = pairs
            .into_iter()
            .map(|(got, expected)| (kernel.bind("got", got), kernel.bind("expected", expected)));
        let chosen =
            named.collect::<Vec<_>>().into_iter().reduce(|(got, expected), (next_got, next_expected)| {
                let differs = kernel.bind("differs", got.differs(&expected));
                (
                    kernel.bind("got", differs.select(got, next_got)),
                    kernel.bind("expected", differs.select(expected, next_expected)),
                )
            });
        let (got, expected) = chosen.unwrap_or((0.into(), 0.into()));
        Probe::new(got, expected)
    }

    fn differs(&self) -> Expr {
        self.counted.and(self.got.differs(&self.expected))
    }
}

pub(crate) struct Sweep {
    pub name: &'static str,
    pub notes: Vec<String>,
    /// The domain, as the extents of its coordinates, fastest first.
    pub extents: Vec<i64>,
    /// The indices to visit.
    pub window: ops::Range<i64>,
}

/// Where a sweep's results will be in the outcome.
pub(crate) struct Pending {
    launches: ops::Range<usize>,
    read: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub mismatches: u64,
    /// The first index that differs, what it gave and what was expected.
    pub first: Option<[i64; 3]>,
    /// The mismatches among the `LISTED` indices from the first on.
    pub positions: Vec<u64>,
    pub milliseconds: f64,
}

impl Sweep {
    pub fn over(name: &'static str, note: impl Into<String>, size: i64) -> Self {
        Sweep { name, notes: vec![note.into()], extents: vec![size], window: 0..size }
    }

    fn size(&self) -> i64 {
        self.extents.iter().product()
    }

    /// How many consecutive indices one thread takes. Whole leading coordinates are best, since the
    /// work on the others then leaves the loop.
    fn radix(&self) -> i64 {
        let mut radix = 1;
        if self.window.end - self.window.start >= 1 << 24 {
            for &extent in &self.extents {
                let part = (1..=512 / radix).rev().find(|part| extent % part == 0).unwrap_or(1);
                radix *= part;
                if part != extent {
                    break;
                }
            }
        }
        if self.window.start % radix == 0 && self.window.end % radix == 0 { radix } else { 1 }
    }

    /// Adds the sweep to `program`. `probe` is called once for each of its two kernels.
    pub fn add(&self, program: &mut Program, probe: impl Fn(&mut Kernel, Digits) -> Probe) -> Pending {
        let words = (BITMAP + LISTED / 64) as usize;
        let results =
            program.job.allocate(Buffer { words: vec![0, -1], ..Buffer::filled(8 * words as u64, 0) });
        let radix = self.radix();
        let counting = program.define(self.counting(results, radix, &probe));
        let (start, end, step) = (self.window.start / radix, self.window.end / radix, LAUNCH / radix);
        let first_launch = program.job.steps.len();
        for begin in (start..end).step_by(step as usize) {
            program.launch(counting, &[begin, end.min(begin + step)], 1);
        }
        let launches = first_launch..program.call(self.listing(results, &probe));
        Pending { launches, read: program.job.push(Step::Read { from: results, words }) }
    }

    fn counting(&self, results: Place, radix: i64, probe: impl Fn(&mut Kernel, Digits) -> Probe) -> Kernel {
        let (start, end) = (self.window.start / radix, self.window.end / radix);
        let mut kernel = Kernel::over(self.name, end - start);
        kernel.notes = self.notes.clone();
        kernel
            .notes
            .push("results[0] counts the mismatches. results[1] starts at ~0 and gets the first.".into());
        let range = Range::new(0, self.size() / radix);
        let [begin, end] = [("begin", start), ("end", end)]
            .map(|(name, at)| kernel.scalar(name, Ty::holding(range), range, at));
        let results = kernel.pointer("results", 8, results);
        let tally = Counter::new(&mut kernel, "", Ty::U64, 1 << 62);
        kernel.for_each(if radix == 1 { "i" } else { "outer" }, begin, end, |kernel, outer| {
            if radix == 1 {
                let differs = probe(kernel, outer.clone().into()).differs();
                return tally.note(kernel, differs, 1.into(), outer);
            }
            kernel.comment(format!("The index is inner + {radix} * outer."));
            let part = Counter::new(kernel, "inner_", Ty::U32, radix);
            kernel.repeat("inner", radix, |kernel, inner| {
                let differs = probe(kernel, Digits::new(inner.clone(), radix, outer.clone())).differs();
                part.note(kernel, differs, 1.into(), inner);
            });
            tally.note(kernel, part.count.1.differs(0), part.count.1.clone(), &part.first.1 + &outer * radix);
        });
        tally.publish(&mut kernel, results);
        kernel
    }

    fn listing(&self, results: Place, probe: impl Fn(&mut Kernel, Digits) -> Probe) -> Kernel {
        let mut kernel =
            Kernel::new(&format!("{}_details", self.name), self.size().min(LISTED) / 256 + 1, 256);
        kernel.notes.push(format!(
            "Stores both values at the first mismatch, then a bit for each of the {LISTED} indices from there."
        ));
        let results = kernel.pointer("results", 8, results);
        let first = kernel.load_word("first", kernel.at(results, FIRST));
        kernel.when(first.lt(self.window.end), |kernel| {
            let past = kernel.bind("past", kernel.block() * kernel.threads + kernel.thread());
            let index = kernel.bind("i", first.within(0, self.size() - 1) + &past);
            kernel.when(index.lt(self.window.end).and(past.lt(LISTED)), |kernel| {
                let probe = probe(kernel, index.within(0, self.size() - 1).into());
                kernel.when(probe.differs(), |kernel| {
                    kernel.atomic(
                        Op::Or,
                        kernel.at(results, &past / 64 + BITMAP),
                        Expr::from(1).exact(Op::Shl, &past % 64),
                    );
                });
                kernel.when(past.equals(0), |kernel| {
                    kernel.store(kernel.at(results, GOT), vec![probe.got]);
                    kernel.store(kernel.at(results, EXPECTED), vec![probe.expected]);
                });
            });
        });
        kernel
    }
}

/// A thread's own count and first index, each as a variable and its value.
struct Counter {
    count: (Var, Expr),
    first: (Var, Expr),
}

impl Counter {
    /// A counter of indices below `size`.
    fn new(kernel: &mut Kernel, prefix: &str, ty: Ty, size: i64) -> Self {
        let (count, value) = kernel.mutable(&format!("{prefix}count"), Expr::typed(0, ty));
        Counter {
            count: (count, Expr { range: Range::new(0, size), ..value }),
            first: kernel.mutable(&format!("{prefix}first"), Expr::typed(-1, ty)),
        }
    }

    fn note(&self, kernel: &mut Kernel, when: Expr, count: Expr, first: Expr) {
        kernel.when(when, |kernel| {
            kernel.assign(self.count.0, &self.count.1 + count);
            kernel.assign(self.first.0, self.first.1.wrapping(Op::Min, first, self.first.1.ty));
        });
    }

    fn publish(self, kernel: &mut Kernel, results: Mem) {
        kernel.when(self.count.1.differs(0), |kernel| {
            kernel.atomic(Op::Add, kernel.at(results, COUNT), self.count.1);
            kernel.atomic(Op::Min, kernel.at(results, FIRST), self.first.1);
        });
    }
}

impl Pending {
    pub fn read(&self, outcome: &Outcome) -> Result<Tally, RunError> {
        let words: [i64; (BITMAP + LISTED / 64) as usize] = outcome.words(self.read)?;
        let word = |at: i64| words[at as usize];
        let first = (word(COUNT) != 0).then(|| [FIRST, GOT, EXPECTED].map(word));
        let listed =
            (0..first.map_or(0, |_| LISTED)).filter(|past| word(BITMAP + past / 64) >> (past % 64) & 1 == 1);
        Ok(Tally {
            mismatches: word(COUNT) as u64,
            first,
            positions: listed.map(|past| word(FIRST).wrapping_add(past) as u64).collect(),
            milliseconds: outcome.steps[self.launches.clone()].iter().map(|step| step.milliseconds).sum(),
        })
    }
}
