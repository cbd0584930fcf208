//! Agreement: whether a tile that is written through one layout comes back through another.

use std::ops::Range;

use super::{Experiment, Kernels, Measurement, Mismatch, Prediction, Reader, brief, mapping, refuse};
use crate::codegen::index::Mapping;
use crate::codegen::ir::Kernel;
use crate::codegen::job::{Buffer, RunError};
use crate::codegen::program::Program;
use crate::codegen::sweep::{Probe, Sweep};
use crate::layout::Layout;
use crate::num::Assignment;

const MOST_ELEMENTS: i64 = 1 << 20;

struct Agreement([Mapping; 2]);

pub(crate) fn experiment(layouts: [&Layout; 2]) -> Result<Experiment, RunError> {
    let at = Assignment::default();
    let (Some(written), Some(read)) = (layouts[0].concrete(&at), layouts[1].concrete(&at)) else {
        return refuse("the tile's layout is not static");
    };
    let mappings = [mapping(layouts[0], &at)?, mapping(layouts[1], &at)?];
    if mappings.iter().any(|it| it.bounds().0 < 0 || it.bounds().1 >= MOST_ELEMENTS)
        || written.is_injective() != Some(true)
    {
        return refuse("the tile is too large, or its elements share offsets");
    }
    let first = (0..written.size()).find(|&index| written.at(index) != read.at(index));
    let prediction = first.map_or(Prediction::clean(), |index| {
        let found = (0..written.size()).find(|&other| written.at(other) == read.at(index));
        Prediction::at(describe([index as i64, found.map_or(-1, |found| found as i64), index as i64]))
    });
    Ok(Experiment {
        title: format!("written through {} and read through {}", brief(layouts[0]), brief(layouts[1])),
        values: Vec::new(),
        is_heavy: true,
        size: mappings[0].size(),
        focus: prediction.index.unwrap_or(0) as i64,
        prediction,
        kernels: Box::new(Agreement(mappings)),
    })
}

fn describe(found @ [index, got, _]: [i64; 3]) -> Mismatch {
    let what = if got < 0 { "what was never written".into() } else { format!("element {got}") };
    Mismatch::new(found, format!("the read of element {index} gets {what}"))
}

impl Kernels for Agreement {
    fn add<'a>(&'a self, program: &mut Program, window: Range<i64>) -> Reader<'a> {
        let Agreement([written, read]) = self;
        let length = written.bounds().1.max(read.bounds().1) + 1;
        let tile = program.job.allocate(Buffer::filled(8 * length as u64, 0));
        let mut kernel = Kernel::over("write_tile", written.size());
        kernel.notes.push("Each element gets its own number, counted from 1.".into());
        let cells = kernel.pointer("tile", 8, tile);
        kernel.for_each("i", 0.into(), written.size().into(), |kernel, index| {
            let number = index.clone() + 1;
            let offset = written.at(kernel, index);
            kernel.atomic(crate::codegen::expr::Op::Add, kernel.at(cells, &offset), number);
        });
        program.call(kernel);
        let sweep =
            Sweep { window, ..Sweep::over("read_tile", "Each element must come back.", written.size()) };
        let sweep = sweep.add(program, |kernel, index| {
            let (cells, whole) = (kernel.pointer("tile", 8, tile), index.whole());
            let offset = read.at(kernel, whole.clone());
            Probe::new(kernel.load_word("number", kernel.at(cells, &offset)) - 1, whole)
        });
        Box::new(move |outcome| Ok(Measurement::new(sweep.read(outcome)?, describe)))
    }
}
