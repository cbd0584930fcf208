//! Index width: arithmetic as written against its exact value, and then the real access.

use std::ops::Range;

use super::setting::inputs_of;
use super::space::Space;
use super::{Experiment, Kernels, MOST_BYTES, Measurement, Mismatch, Reader, Setting, refuse};
use crate::codegen::expr::{self, Expr, Ty};
use crate::codegen::ir::Kernel;
use crate::codegen::job::{Buffer, Outcome, Place, RunError, Step};
use crate::codegen::lower::Lowering;
use crate::codegen::program::Program;
use crate::codegen::sweep::Probe;
use crate::eval::{Arithmetic, Purpose};
use crate::num::{BinOp, Int, Op};
use crate::view::reach;

/// What the widened access and the one as written store.
const WIDENED: i64 = 1;
const AS_WRITTEN: i64 = 2;

struct Width {
    value: Int,
    space: Space,
    access: Option<Access>,
}

/// One store into a buffer of the tensor's real size.
struct Access {
    element_bytes: i64,
    buffer: Buffer,
    /// The element that the code means.
    offset: i64,
}

pub(super) fn experiment(arithmetic: &Arithmetic, setting: &Setting) -> Result<Experiment, RunError> {
    let value = arithmetic.value.clone();
    let coordinates: Vec<_> =
        arithmetic.terms.iter().map(|term| (term.coordinate.clone(), term.mode.extent.clone())).collect();
    let space = Space::new(setting, std::slice::from_ref(&value), &coordinates)?;
    let mut scratch = Kernel::new("scratch", 1, 1);
    let last = scratch.scalar("last", Ty::U64, expr::Range::new(0, space.size() - 1), 0);
    let lowering = space.enter(&mut scratch, last.into()).0;
    // A quotient can be small though its dividend is not.
    let mut operands = vec![value.clone()];
    value.visit(&mut |part| {
        if let Some(Op::Binary(op, left, right)) = part.op()
            && !matches!(op, BinOp::Add | BinOp::Sub | BinOp::Mul)
        {
            operands.extend([left.clone(), right.clone()]);
        }
    });
    if !operands.iter().all(|operand| lowering.exact(&mut scratch, operand).fits()) {
        return refuse("the exact value needs more than 64 bits, so a kernel has nothing to compare it with");
    }

    let mut wraps = Vec::new();
    value.visit(&mut |part| {
        let limits = part.ty().range();
        if part.op().is_some_and(|op| op.operands().next().is_some())
            && part.ty().bits().is_some_and(|bits| bits > 1)
        {
            wraps.push(part.is_below(limits.lo()) | Int::fixed(limits.hi()).is_below(part));
        }
    });
    let access = Access::new(arithmetic, &space);
    let width = Width { value, space, access };
    let prediction = width.space.predict(&wraps, |index, at| {
        let (got, expected) = (width.value.evaluate_as_written(at)? as i64, width.value.evaluate(at)? as i64);
        (got != expected).then(|| width.describe([index, got, expected]))
    });
    Ok(Experiment {
        title: format!("{} as written against 64 bits", width.value.formula()),
        values: width.space.values(),
        is_heavy: false,
        size: width.space.size(),
        focus: width.space.focus(&prediction),
        prediction,
        kernels: Box::new(width),
    })
}

impl Access {
    fn new(arithmetic: &Arithmetic, space: &Space) -> Option<Access> {
        let element = arithmetic.element.filter(|_| arithmetic.purpose == Purpose::Offset)?;
        let element_bytes = i128::from(element.bits() / 8);
        let (offset, wrapped) =
            (arithmetic.value.evaluate(&space.at)?, arithmetic.value.evaluate_as_written(&space.at)?);
        let span =
            arithmetic.tensor.as_ref().and_then(|tensor| reach(tensor.layout())?.end.0.evaluate(&space.at));
        let bytes = span.unwrap_or(0).max(offset + 1).checked_mul(element_bytes)?;
        let fence = (i128::from(wrapped as i64).abs() + 1) * element_bytes;
        let is_practical = offset >= 0 && bytes <= MOST_BYTES && fence <= 16 * MOST_BYTES;
        (is_practical && [1, 2, 4, 8, 16].contains(&element_bytes)).then(|| Access {
            element_bytes: element_bytes as i64,
            buffer: Buffer { fence: fence as u64, ..Buffer::filled((bytes as u64).next_multiple_of(8), 0) },
            offset: offset as i64,
        })
    }
}

impl Width {
    fn describe(&self, found: [i64; 3]) -> Mismatch {
        let [index, got, expected] = found;
        Mismatch::new(
            found,
            format!("{}it is {got} as written and {expected} in 64 bits", self.space.place(index)),
        )
    }

    /// Stores `mark` through the offset, and returns the step that reads the intended element back.
    fn store(&self, program: &mut Program, access: &Access, buffer: Place, mark: i64) -> usize {
        let mut kernel =
            Kernel::new(if mark == WIDENED { "store_widened" } else { "store_as_written" }, 1, 1);
        kernel.notes.push(format!("The real access, to a buffer of {} bytes.", access.buffer.bytes));
        let data = kernel.pointer("buffer", access.element_bytes, buffer);
        let lowering = Lowering::with_values(&mut kernel, &inputs_of([&self.value]), &self.space.at);
        let lower = if mark == WIDENED { Lowering::wide } else { Lowering::as_written };
        let offset = lower(&lowering, &mut kernel, &self.value);
        kernel.store(
            kernel.at(data, offset),
            vec![Expr::from(mark); (access.element_bytes / 8).max(1) as usize],
        );
        program.call(kernel);
        let word = (access.offset * access.element_bytes / 8 * 8) as u64;
        program.job.push(Step::Read { from: Place { offset: word, ..buffer }, words: 1 })
    }
}

impl Access {
    fn report(
        &self,
        outcome: &Outcome,
        [widened, as_written]: [usize; 2],
        into: &mut Measurement,
    ) -> Result<(), RunError> {
        let holds = |step, mark| {
            Ok::<_, RunError>(
                outcome.words::<1>(step)?[0] >> (self.offset * self.element_bytes % 8 * 8) & 0xFF == mark,
            )
        };
        let verdict = |reached| if reached { "reaches that element" } else { "lands on another element" };
        let corrected = holds(widened, WIDENED)?;
        let written = match &outcome.fault {
            Some(fault) => format!("faults: {fault}"),
            None => verdict(holds(as_written, AS_WRITTEN)?).to_owned(),
        };
        into.notes.push(format!(
            "a real store to element {} of a buffer of {} bytes:",
            self.offset, self.buffer.bytes
        ));
        into.notes.push(format!("  as written, it {written}"));
        into.notes.push(format!("  widened, it {}", verdict(corrected)));
        (into.corrected, into.fault) = (Some(corrected), outcome.fault.clone());
        Ok(())
    }
}

impl Kernels for Width {
    fn add<'a>(&'a self, program: &mut Program, window: Range<i64>) -> Reader<'a> {
        let note = format!(
            "Computes {} in the widths that the code gives it, and in 64 bits.",
            self.value.formula()
        );
        let sweep = self.space.sweep("index_width", &note, window).add(program, |kernel, index| {
            let (lowering, counted) = self.space.enter(kernel, index);
            let (got, expected) =
                (lowering.as_written(kernel, &self.value), lowering.wide(kernel, &self.value));
            // Both are compared as the address arithmetic sees them.
            Probe {
                got: kernel.bind("as_written", got.cast(Ty::I64)),
                expected: kernel.bind("widened", expected.cast(Ty::I64)),
                counted,
            }
        });
        // The store as written comes last, since it may end the job.
        let stores = self.access.as_ref().map(|access| {
            let buffer = program.job.allocate(access.buffer.clone());
            (access, [WIDENED, AS_WRITTEN].map(|mark| self.store(program, access, buffer, mark)))
        });
        Box::new(move |outcome| {
            let mut measurement = Measurement::new(sweep.read(outcome)?, |found| self.describe(found));
            stores.map_or(Ok(()), |(access, reads)| access.report(outcome, reads, &mut measurement))?;
            Ok(measurement)
        })
    }
}
