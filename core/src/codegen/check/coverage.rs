//! Coverage: whether a launch writes every element that one more block, thread or lane would.

use std::ops::Range;

use super::space::Space;
use super::{Experiment, Kernels, Measurement, Mismatch, Prediction, Reader, Setting, refuse};
use crate::codegen::expr::Op;
use crate::codegen::job::{Buffer, RunError};
use crate::codegen::program::Program;
use crate::codegen::sweep::{Probe, Sweep};
use crate::flow::GridAccess;
use crate::num::{Assignment, Input, Int};
use crate::view::widened;

/// The elements on each side of the predicted hole that are looked at.
const AROUND: i128 = 1 << 19;
const MOST_POINTS: i64 = 1 << 30;

struct Coverage {
    /// The element that each point writes, counted from `first`: in the launch, and one step past it.
    writes: [(Int, Space); 2],
    first: i64,
    length: i64,
}

/// `reach` is how many values `index` takes, and `element` the predicted hole.
pub(super) fn experiment(
    write: &GridAccess,
    index: &Input,
    [reach, element]: [i128; 2],
    setting: &Setting,
) -> Result<Experiment, RunError> {
    let Some(address) = &write.address else { return refuse("its address is not known") };
    let first = (element - AROUND).max(0);
    let space = |at: &Assignment| {
        let offset = widened(&address.substitute(at)).div_trunc(write.width) - first;
        let guards: Vec<Int> = write.conditions.iter().map(|condition| condition.substitute(at)).collect();
        let space = Space::new(&Setting { guards, ..setting.clone() }, std::slice::from_ref(&offset), &[])?;
        Ok::<_, RunError>((offset, space))
    };
    let writes = [space(&Assignment::default())?, space(&Assignment::default().with(index, reach))?];
    if writes[0].1.size() > MOST_POINTS {
        return refuse("the launch makes more than 2^30 writes");
    }
    let coverage = Coverage { writes, first: first as i64, length: (element - first + AROUND) as i64 };
    Ok(Experiment {
        title: format!("the launch's writes against those of {} = {reach}", index.name()),
        values: coverage.writes[0].1.values(),
        prediction: Prediction::at(coverage.describe([(element - first) as i64, 0, 1])),
        is_heavy: true,
        size: coverage.length,
        focus: (element - first) as i64,
        kernels: Box::new(coverage),
    })
}

impl Coverage {
    fn describe(&self, found: [i64; 3]) -> Mismatch {
        Mismatch::new(found, format!("element {} is never written", self.first + found[0]))
    }
}

impl Kernels for Coverage {
    fn add<'a>(&'a self, program: &mut Program, window: Range<i64>) -> Reader<'a> {
        let marks = self.writes.each_ref().map(|(offset, space)| {
            let marks = program.job.allocate(Buffer::filled(8 * self.length as u64, 0));
            let sweep = space.sweep("mark", "Marks the element that each point writes.", 0..space.size());
            sweep.add(program, |kernel, index| {
                let ((lowering, counted), marks) =
                    (space.enter(kernel, index), kernel.pointer("marks", 8, marks));
                let offset = lowering.exact(kernel, offset);
                let offset = kernel.bind("offset", offset);
                kernel.when(
                    counted.and(offset.lt(self.length)).and(crate::codegen::expr::Expr::from(-1).lt(&offset)),
                    |kernel| {
                        kernel.atomic(Op::Or, kernel.at(marks, &offset), 1.into());
                    },
                );
                Probe::new(0.into(), 0)
            });
            marks
        });
        let sweep = Sweep {
            window,
            ..Sweep::over("cover", "What the next step would write must be written.", self.length)
        };
        let sweep = sweep.add(program, |kernel, index| {
            let [written, wanted] = [("written", marks[0]), ("wanted", marks[1])].map(|(name, marks)| {
                let marks = kernel.pointer(name, 8, marks);
                kernel.load_word(&format!("is_{name}"), kernel.at(marks, index.whole()))
            });
            Probe { counted: wanted.differs(0), ..Probe::new(written, 1) }
        });
        Box::new(move |outcome| Ok(Measurement::new(sweep.read(outcome)?, |found| self.describe(found))))
    }
}
