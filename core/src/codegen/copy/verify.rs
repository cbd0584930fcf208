//! The data for a copy, and the proof that it was copied. Nothing here comes from a plan: offsets are
//! computed from the layouts as given, one element at a time.

use super::problem::{DST, Problem, SRC, Side};
use crate::codegen::expr::{Expr, Op, Ty};
use crate::codegen::ir::Kernel;
use crate::codegen::job::{Buffer, Outcome, RunError};
use crate::codegen::program::Program;
use crate::codegen::sweep::{Pending, Probe, Sweep};

/// What the destination holds before the copy.
const POISON: u8 = 0xA5;

/// A program that starts by filling the source with random bits and the destination with poison.
pub(super) fn prepared(problem: &Problem, seed: i64) -> Program {
    let mut program = Program::default();
    for side in [Side::Source, Side::Destination] {
        program.job.allocate(Buffer::filled(problem.bytes(side) as u64, POISON));
    }
    let words = problem.bytes(Side::Source) / 8;
    let mut kernel = Kernel::over("randomise", words);
    let src = kernel.pointer("src", 8, SRC);
    let seed = kernel.scalar("seed", Ty::U64, Ty::U64.range(), seed);
    kernel.for_each("i", 0.into(), words.into(), |kernel, index| {
        let mut bits = index.wrapping(Op::Add, seed, Ty::U64);
        for _ in 0..3 {
            let odd = Expr::typed(0x9E37_79B9_7F4A_7C15, Ty::U64);
            let product = kernel.bind("bits", bits.wrapping(Op::Mul, odd, Ty::U64));
            bits = product.exact(Op::Xor, product.exact(Op::Shr, 29));
        }
        kernel.store(kernel.at(src, index), vec![bits]);
    });
    program.call(kernel);
    program
}

pub(super) struct Verification(Vec<Pending>);

/// Checks that every element arrived and that nothing between them was touched.
pub(super) fn add(program: &mut Program, problem: &Problem) -> Verification {
    let size = problem.size();
    let mut sweeps =
        vec![Sweep::over("verify", "Compares every element.", size).add(program, |kernel, index| {
            let (src, dst) = problem.pointers(kernel);
            let (from, to) = (problem.src.at(kernel, index.clone()), problem.dst.at(kernel, index));
            let (expected, got) =
                (kernel.load("expected", kernel.at(src, from)), kernel.load("got", kernel.at(dst, to)));
            let differences = got.iter().zip(&expected).map(|(got, expected)| got.exact(Op::Xor, expected));
            Probe::new(differences.fold(Expr::from(0), |any, bits| any.or(bits)), 0)
        })];
    if size * problem.unit < problem.bytes(Side::Destination) {
        let poison = Expr::typed(u64::from_ne_bytes([POISON; 8]).into(), Ty::U64);
        let mut kernel = Kernel::over("erase", size);
        let dst = kernel.pointer("dst", problem.unit, DST);
        kernel.for_each("i", 0.into(), size.into(), |kernel, index| {
            let to = problem.dst.at(kernel, index);
            kernel.store(kernel.at(dst, to), vec![poison.clone(); (problem.unit / 8).max(1) as usize]);
        });
        program.call(kernel);
        let words = problem.bytes(Side::Destination) / 8;
        sweeps.push(Sweep::over("strays", "Looks for writes between the elements.", words).add(
            program,
            |kernel, index| {
                let dst = kernel.pointer("dst", 8, DST);
                Probe::new(kernel.load_word("word", kernel.at(dst, index.whole())), &poison)
            },
        ));
    }
    Verification(sweeps)
}

impl Verification {
    /// The wrong elements, and the words between elements that changed.
    pub fn mismatches(&self, outcome: &Outcome) -> Result<u64, RunError> {
        self.0.iter().map(|sweep| Ok(sweep.read(outcome)?.mismatches)).sum()
    }
}
