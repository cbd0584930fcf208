//! Well-formed calls of the algebra with awkward operands, in each dialect. A composition that the
//! exact dialect gives must also obey its law.
#![no_main]

use stridewise_core::layout::{Dialect, Layout};
use stridewise_core::num::Assignment;
use stridewise_core::{Language, Options, Worksheet};

const INTEGERS: [&str; 16] = [
    "1",
    "2",
    "3",
    "4",
    "6",
    "8",
    "12",
    "16",
    "0",
    "64",
    "5",
    "2147483648",
    "2**62",
    "n",
    "?{div=4}",
    "i32(4)",
];

struct Choices<'a>(std::slice::Iter<'a, u8>);

impl Choices<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.0.next().map_or(0, |&byte| usize::from(byte) % count)
    }

    fn integer(&mut self) -> &'static str {
        INTEGERS[self.below(INTEGERS.len())]
    }

    /// A shape and a stride that are nested alike.
    fn modes(&mut self, depth: u32) -> (String, String) {
        let rank = if depth == 0 { 0 } else { self.below(4) };
        if rank == 0 {
            let (sign, axis) =
                (["", "", "", "-"][self.below(4)], ["", "", "", "", "", "", "@0", "@1"][self.below(8)]);
            return (self.integer().into(), format!("{sign}{}{axis}", self.integer()));
        }
        let (shape, stride): (Vec<_>, Vec<_>) = (0..rank).map(|_| self.modes(depth - 1)).unzip();
        (format!("({},)", shape.join(",")), format!("({},)", stride.join(",")))
    }

    fn layout(&mut self) -> String {
        let (shape, stride) = self.modes(2);
        format!("{shape}:{stride}")
    }

    fn operand(&mut self) -> String {
        match self.below(8) {
            0..=2 => self.layout(),
            3 => self.modes(2).0,
            4 => format!("({}, _, {})", self.layout(), self.integer()),
            5 => {
                format!("Sw<{},{},3> o {} o {}", self.below(4), self.below(5), self.integer(), self.layout())
            }
            6 => format!("tensor(f16, {})", self.layout()),
            _ => format!("(_, {})", self.integer()),
        }
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut choices = Choices(data.iter());
    let functions = Worksheet::functions();
    let function = &functions[choices.below(functions.len())];
    let name = function.label.split('(').next().unwrap_or_default();
    let operands: Vec<String> =
        (0..=choices.below(function.parameters.len())).map(|_| choices.operand()).collect();
    let mut options = Options::default();
    options.dialect = [Dialect::Exact, Dialect::Cpp, Dialect::Dsl][choices.below(3)];
    stridewise_fuzz::analyze(
        Language::Worksheet,
        &format!("dyn n\n{name}({})", operands.join(", ")),
        &options,
    );

    let (outer, inner) = (choices.layout(), choices.layout());
    let text = format!("{outer}\n{inner}\ncomposition({outer}, {inner})");
    let analysis = stridewise_fuzz::analyze(Language::Worksheet, &text, &Options::default());
    if analysis.diagnostics.iter().any(|found| found.message.contains("neither proved nor refuted")) {
        return;
    }
    let concrete = analysis.answers.iter().filter_map(|answer| {
        let layout: Layout = answer.value.as_ref()?.parse().ok()?;
        layout.concrete(&Assignment::default()).filter(|_| !layout.has_coordinate_strides())
    });
    if let [outer, inner, result] = &concrete.collect::<Vec<_>>()[..] {
        // Past the end of the outer layout, a difference is overhang and no fault.
        for index in (0..inner.size().min(512)).filter(|&index| (0..outer.size()).contains(&inner.at(index)))
        {
            assert_eq!(result.at(index), outer.at(inner.at(index)), "{text}\nat {index}");
        }
    }
});
