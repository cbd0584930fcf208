//! Allocations: write through the layout into a buffer between guard zones, and see what was overrun.

use std::ops::Range;

use super::setting::{concrete, inhabited, inputs_of, named};
use super::{
    Experiment, Kernels, MOST_BYTES, Measurement, Mismatch, Prediction, Reader, Setting, brief, refuse,
};
use crate::codegen::expr::{Expr, Op};
use crate::codegen::ir::Kernel;
use crate::codegen::job::{Buffer, Outcome, RunError};
use crate::codegen::lower::Lowering;
use crate::codegen::program::Program;
use crate::codegen::sweep::{Pending, Probe, Sweep};
use crate::layout::Dialect;
use crate::num::{Assignment, Input, Int, IntType};
use crate::view::Tensor;

/// Each guard zone reaches this far past the last byte that the engine expects to be touched.
const SLACK: i64 = 1024;

struct Placement {
    /// The byte address of element `index`.
    address: Int,
    index: Input,
    inputs: Vec<Input>,
    at: Assignment,
    elements: i64,
    element_bytes: i64,
    /// The size as written.
    bytes: i64,
    touched: Range<i64>,
}

pub(super) fn experiment(tensor: &Tensor, setting: &Setting) -> Result<Experiment, RunError> {
    let size = tensor.pointer().and_then(|pointer| pointer.allocation.size.clone());
    let (Some(size), Some(touched), Some(element)) = (size, tensor.bytes_touched(), tensor.element()) else {
        return refuse("the size of the buffer or of its elements is not known");
    };
    let ends = [&size.0, &touched.start.0, &touched.end.0];
    let ints: Vec<Int> = tensor.layout().integers().chain(ends).cloned().collect();
    let at = setting
        .favouring([touched.end.0.is_at_most(&size.0)])
        .choose(&ints, &inhabited(tensor.layout()).collect::<Vec<_>>())?;
    let elements = concrete(tensor.layout(), &at)?.size() as i64;
    let [Some(bytes @ 0..), Some(low), Some(high)] =
        ends.map(|int| int.evaluate(&at).filter(|value| value.abs() <= MOST_BYTES).map(|value| value as i64))
    else {
        return refuse("the buffer or the tensor is too large to allocate");
    };
    let index = Input::named("i", IntType::I64).within(0, i64::MAX.into()).build();
    let Some(address) = tensor.address(index.clone(), Dialect::Exact) else {
        return refuse("its elements have no address");
    };
    let inputs = inputs_of(&ints);
    Ok(Experiment {
        title: format!("writes through {} into {} bytes", brief(tensor.layout()), size.0.formula()),
        values: named(&inputs, &at),
        prediction: match (low, high) {
            (..0, _) => Prediction::faulty(format!("the tensor starts {} bytes before its buffer", -low)),
            _ if high > bytes => {
                Prediction::faulty(format!("the tensor needs {high} bytes, and the buffer has {bytes}"))
            }
            _ => Prediction::clean(),
        },
        is_heavy: true,
        size: elements,
        focus: elements - 1,
        kernels: Box::new(Placement {
            address: address.0,
            element_bytes: element.bits().div_ceil(8).into(),
            touched: low..high,
            index,
            inputs,
            at,
            elements,
            bytes,
        }),
    })
}

/// The sweep over the guard zones of one buffer.
struct Guarded {
    sweep: Pending,
    is_whole: bool,
}

impl Placement {
    fn address(&self, kernel: &mut Kernel, index: Expr) -> Expr {
        let mut lowering = Lowering::with_values(kernel, &self.inputs, &self.at);
        lowering.bind(&self.index, kernel.bind("i", index));
        let address = lowering.exact(kernel, &self.address);
        kernel.bind("address", address)
    }

    /// Writes the elements in `window` into a buffer that holds the addresses in `owned`.
    fn write(&self, program: &mut Program, name: &str, owned: Range<i64>, window: &Range<i64>) -> Guarded {
        let (low, high) =
            (self.touched.start.min(owned.start) - SLACK, self.touched.end.max(owned.end) + SLACK);
        let buffer = program.job.allocate(Buffer::filled((high - low) as u64, 0));
        let mut kernel = Kernel::over(name, window.end - window.start);
        kernel.notes.push(format!(
            "Fills each element. The buffer has {} bytes, between guard zones.",
            owned.end - owned.start
        ));
        kernel.for_each("i", window.start.into(), window.end.into(), |kernel, index| {
            let (bytes, address) = (kernel.pointer("buffer", 1, buffer), self.address(kernel, index) - low);
            kernel.repeat("byte", self.element_bytes, |kernel, byte| {
                kernel.store(kernel.at(bytes, address + byte), vec![0xFF.into()])
            });
        });
        program.call(kernel);

        let (below, guards) = (owned.start - low, high - low - (owned.end - owned.start));
        // A few elements can be spread over more bytes than are worth reading.
        let read = guards
            .min((window.end - window.start).saturating_mul(self.element_bytes).max(1 << 22) + 2 * SLACK);
        let sweep = Sweep {
            window: guards - read..guards,
            ..Sweep::over("guard_zones", "Counts the bytes that changed.", guards)
        };
        let sweep = sweep.add(program, |kernel, index| {
            let (bytes, index) = (kernel.pointer("buffer", 1, buffer), kernel.bind("i", index.whole()));
            let byte = index.lt(below).select(&index, &index + (owned.end - owned.start));
            Probe::new(kernel.load_word("byte", kernel.at(bytes, byte)), 0)
        });
        Guarded { sweep, is_whole: read == guards && *window == (0..self.elements) }
    }
}

impl Guarded {
    fn overrun(&self, outcome: &Outcome, buffer: String, notes: &mut Vec<String>) -> Result<u64, RunError> {
        let bytes = self.sweep.read(outcome)?.mismatches;
        let qualifier = if self.is_whole { "" } else { ", in the part that was checked" };
        notes.push(format!("{buffer}: {bytes} bytes overrun{qualifier}"));
        Ok(bytes)
    }
}

impl Kernels for Placement {
    fn add<'a>(&'a self, program: &mut Program, window: Range<i64>) -> Reader<'a> {
        let note = "Compares each element's address with the nearest one inside the buffer.";
        let sweep = Sweep { window: window.clone(), ..Sweep::over("addresses", note, self.elements) }.add(
            program,
            |kernel, index| {
                let address = self.address(kernel, index.whole());
                Probe::new(address.clone(), address.exact(Op::Max, 0).min(self.bytes - self.element_bytes))
            },
        );
        let as_written = self.write(program, "write_as_written", 0..self.bytes, &window);
        let needed = self.touched.start.min(0)..self.touched.end;
        let is_short = needed.start < 0 || needed.end > self.bytes;
        let corrected = is_short.then(|| self.write(program, "write_corrected", needed.clone(), &window));
        Box::new(move |outcome| {
            let mut found = Measurement::new(sweep.read(outcome)?, |found @ [index, address, _]| {
                Mismatch::new(
                    found,
                    format!(
                        "element {index}, at byte {address}, does not fit the buffer's {} bytes",
                        self.bytes
                    ),
                )
            });
            let label = format!("a buffer of the size as written, {} bytes", self.bytes);
            found.overrun_bytes = Some(as_written.overrun(outcome, label, &mut found.notes)?);
            if let Some(corrected) = corrected {
                let label = format!("a buffer of the right size, {} bytes", needed.end - needed.start);
                found.corrected = Some(corrected.overrun(outcome, label, &mut found.notes)? == 0);
            }
            Ok(found)
        })
    }
}
