//! Generated kernels of small loops and guards, held against running them for every thread and argument.
//! `SEEDS=10000` tries more of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use fastrand::Rng;
use stridewise_core::Language;

use crate::support::{alarms, analyze};

/// A name lists no more values than this.
const MOST_LISTED: usize = 16;
const THREADS: i64 = 6;
const ELEMENTS: i64 = 8;
/// The values to try for `mode`, which the code does not show. They reach past every constant in it.
const MODES: std::ops::RangeInclusive<i64> = -12..=24;
/// Three variables, the thread, the argument, and a counter for each level of loops.
const NAMES: [&str; 8] = ["x", "y", "z", "t", "mode", "i", "j", "k"];
const THREAD: usize = 3;
const MODE: usize = 4;
const COUNTERS: usize = 5;

#[derive(Clone)]
enum Expr {
    Number(i64),
    Variable(usize),
    Binary(Box<Expr>, &'static str, Box<Expr>),
}

fn binary(left: Expr, op: &'static str, right: Expr) -> Expr {
    Expr::Binary(left.into(), op, right.into())
}

/// How a loop from 0 up to a bound is written. Each takes another way through the evaluator.
#[derive(Clone, Copy)]
enum Spelling {
    For,
    While,
    List,
}

enum Stmt {
    Set(usize, Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    Loop(Spelling, usize, Expr, Vec<Stmt>),
    Exit(Exit),
    Assert(Expr),
    /// These two have a number, by which their line is found.
    Access(usize, Expr),
    Probe(usize, usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Continue,
    Break,
    Return,
}

struct Generator {
    random: Rng,
    marks: usize,
}

impl Generator {
    fn number(&mut self, values: std::ops::Range<i64>) -> Expr {
        Expr::Number(self.random.i64(values))
    }

    fn variable(&mut self, loops: usize) -> Expr {
        let at = self.random.usize(..=THREAD + 2 * loops);
        Expr::Variable(if at <= THREAD { at } else { COUNTERS + (at - THREAD - 1) / 2 })
    }

    fn value(&mut self, loops: usize) -> Expr {
        match self.random.u32(..7) {
            0 => self.number(0..10),
            1 | 2 => self.variable(loops),
            3 => binary(self.variable(loops), "+", self.variable(loops)),
            4 => binary(self.variable(loops), "%", self.number(2..5)),
            _ => binary(self.variable(loops), ["+", "-"][self.random.usize(..2)], self.number(1..5)),
        }
    }

    fn condition(&mut self, loops: usize) -> Expr {
        let op = ["<", "<=", ">", ">=", "==", "!="][self.random.usize(..6)];
        match self.random.u32(..8) {
            0 => binary(self.condition(loops), ["&&", "||"][self.random.usize(..2)], self.condition(loops)),
            1 => binary(Expr::Variable(MODE), op, self.number(-2..8)),
            2 => binary(self.value(loops), op, self.variable(loops)),
            _ => binary(self.value(loops), op, self.number(0..8)),
        }
    }

    fn block(&mut self, depth: usize, loops: usize) -> Vec<Stmt> {
        (0..self.random.usize(1..5)).flat_map(|_| self.statements(depth, loops)).collect()
    }

    fn statements(&mut self, depth: usize, loops: usize) -> Vec<Stmt> {
        let at = self.random.usize(..THREAD);
        let (own, next) = (Expr::Variable(at), binary(Expr::Variable(at), "+", Expr::Number(1)));
        let exits = &[Exit::Return, Exit::Break, Exit::Continue][..if loops == 0 { 1 } else { 3 }];
        let exit = Stmt::Exit(exits[self.random.usize(..exits.len())]);
        self.marks += 1;
        vec![match self.random.u32(..if depth < 3 { 20 } else { 14 }) {
            0..=2 => Stmt::Set(at, self.value(loops)),
            3 => Stmt::Set(at, binary(next, "%", self.number(2..11))),
            4 => Stmt::Set(at, binary(own, ["^", "+"][self.random.usize(..2)], self.number(1..3))),
            5 => {
                let reset = vec![Stmt::Set(at, Expr::Number(0))];
                return vec![
                    Stmt::Set(at, next),
                    Stmt::If(binary(own, "==", self.number(2..11)), reset, vec![]),
                ];
            }
            6..=8 => Stmt::Access(self.marks, self.value(loops)),
            9 | 10 => Stmt::Probe(self.marks, at),
            11 | 12 => Stmt::If(self.condition(loops), vec![exit], vec![]),
            13 => Stmt::Assert(self.condition(loops)),
            14..=16 => {
                let (condition, mut then) = (self.condition(loops), self.block(depth + 1, loops));
                then.extend((self.random.u32(..3) == 0).then_some(exit));
                let otherwise = if self.random.bool() { self.block(depth + 1, loops) } else { vec![] };
                Stmt::If(condition, then, otherwise)
            }
            _ => {
                let (spelling, bound) = match self.random.u32(..6) {
                    0 => (Spelling::List, self.number(1..4)),
                    1 => (Spelling::While, self.number(0..12)),
                    2 => (Spelling::For, Expr::Variable(THREAD)),
                    _ => (Spelling::For, self.number(0..12)),
                };
                let mut body = self.block(depth + 1, loops + 1);
                body.extend((self.random.u32(..10) == 0).then_some(exit));
                Stmt::Loop(spelling, COUNTERS + loops, bound, body)
            }
        }]
    }
}

impl std::fmt::Display for Expr {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Expr::Number(number) => write!(out, "{number}"),
            Expr::Variable(at) => out.write_str(NAMES[*at]),
            Expr::Binary(left, op, right) => write!(out, "({left} {op} {right})"),
        }
    }
}

#[derive(Default)]
struct Listing {
    text: String,
    /// The number of the access or the probe on each line that has one.
    marks: BTreeMap<u32, usize>,
}

impl Listing {
    fn of(body: &[Stmt]) -> Listing {
        let mut listing = Listing::default();
        listing.line("#include <cute/tensor.hpp>\n__global__ void kernel(int mode) {");
        listing.line(&format!("__shared__ int a[{ELEMENTS}];\nint t = threadIdx.x, x = 0, y = 1, z = 2;"));
        listing.block(body);
        listing.line(&format!("}}\nvoid launch(int mode) {{ kernel<<<1, {THREADS}>>>(mode); }}"));
        listing
    }

    fn line(&mut self, text: &str) {
        writeln!(self.text, "{text}").unwrap();
    }

    fn marked(&mut self, mark: usize, text: &str) {
        self.line(text);
        self.marks.insert(self.text.lines().count() as u32, mark);
    }

    fn block(&mut self, body: &[Stmt]) {
        for stmt in body {
            match stmt {
                Stmt::Set(at, value) => self.line(&format!("{} = {value};", NAMES[*at])),
                Stmt::Assert(condition) => self.line(&format!("assert({condition});")),
                Stmt::Exit(exit) => self.line(["continue;", "break;", "return;"][*exit as usize]),
                Stmt::Access(mark, index) => self.marked(*mark, &format!("a[{index}] = 0;")),
                Stmt::Probe(mark, at) => {
                    self.marked(*mark, &format!("auto probe{mark} = cute::make_layout({});", NAMES[*at]));
                }
                Stmt::If(condition, then, otherwise) => {
                    self.line(&format!("if ({condition}) {{"));
                    self.block(then);
                    self.line("} else {");
                    self.block(otherwise);
                    self.line("}");
                }
                Stmt::Loop(spelling, counter, bound, body) => {
                    let i = NAMES[*counter];
                    self.line(&match (spelling, bound) {
                        (Spelling::List, Expr::Number(count)) => {
                            let items: Vec<_> = (0..*count).map(|item| item.to_string()).collect();
                            format!("{{ for (int {i} : {{{}}}) {{", items.join(", "))
                        }
                        (Spelling::For, _) => format!("{{ for (int {i} = 0; {i} < {bound}; ++{i}) {{"),
                        _ => format!("{{ int {i} = 0; for (; {i} < {bound}; {i} += 1) {{"),
                    });
                    self.block(body);
                    self.line("} }");
                }
            }
        }
    }
}

struct Run<'a> {
    variables: [i64; 8],
    /// The values at each access and probe, over all runs.
    seen: &'a mut BTreeMap<usize, BTreeSet<i64>>,
    has_overflowed: &'a mut bool,
}

impl Run<'_> {
    fn value(&mut self, expr: &Expr) -> i64 {
        let (a, op, b) = match expr {
            Expr::Number(number) => return *number,
            Expr::Variable(at) => return self.variables[*at],
            Expr::Binary(left, op, right) => (self.value(left), *op, self.value(right)),
        };
        let value = match op {
            "+" => a + b,
            "-" => a - b,
            "%" => a % b,
            "^" => a ^ b,
            "<" => (a < b).into(),
            "<=" => (a <= b).into(),
            ">" => (a > b).into(),
            ">=" => (a >= b).into(),
            "==" => (a == b).into(),
            "!=" => (a != b).into(),
            "&&" => a & b,
            _ => a | b,
        };
        *self.has_overflowed |= i32::try_from(value).is_err();
        (value as i32).into()
    }

    fn block(&mut self, body: &[Stmt]) -> Result<(), Exit> {
        body.iter().try_for_each(|stmt| self.statement(stmt))
    }

    fn statement(&mut self, stmt: &Stmt) -> Result<(), Exit> {
        match stmt {
            Stmt::Set(at, value) => self.variables[*at] = self.value(value),
            Stmt::Exit(exit) => return Err(*exit),
            Stmt::Assert(condition) if self.value(condition) == 0 => return Err(Exit::Return),
            Stmt::Assert(_) => {}
            Stmt::Access(mark, index) => {
                let index = self.value(index);
                self.seen.entry(*mark).or_default().insert(index);
            }
            Stmt::Probe(mark, at) => _ = self.seen.entry(*mark).or_default().insert(self.variables[*at]),
            Stmt::If(condition, then, otherwise) => {
                let side = if self.value(condition) != 0 { then } else { otherwise };
                return self.block(side);
            }
            Stmt::Loop(_, counter, bound, body) => {
                for value in 0..self.value(bound) {
                    self.variables[*counter] = value;
                    match self.block(body) {
                        Err(Exit::Return) => return Err(Exit::Return),
                        Err(Exit::Break) => break,
                        Err(Exit::Continue) | Ok(()) => {}
                    }
                }
            }
        }
        Ok(())
    }
}

#[test]
fn no_known_value_is_wrong_and_no_alarm_is_false() {
    let (mut known, mut faults, mut found) = (0, 0, 0);
    let seeds = std::env::var("SEEDS").map_or(300, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut generator = Generator { random: Rng::with_seed(seed), marks: 0 };
        let body: Vec<Stmt> = (0..3).flat_map(|_| generator.block(0, 0)).collect();
        let (mut seen, mut has_overflowed) = (BTreeMap::new(), false);
        for (thread, mode) in (0..THREADS).flat_map(|thread| MODES.map(move |mode| (thread, mode))) {
            let variables = [0, 1, 2, thread, mode, 0, 0, 0];
            _ = Run { variables, seen: &mut seen, has_overflowed: &mut has_overflowed }.block(&body);
        }
        if has_overflowed {
            continue;
        }
        let Listing { text, marks } = Listing::of(&body);
        let analysis = analyze(Language::Cpp, &text);
        let context = |line| format!("seed {seed}, line {line} of\n{text}");
        assert_eq!(analysis.incomplete, None, "{}", context(0));

        let is_outside = |values: &BTreeSet<i64>| values.iter().any(|index| !(0..ELEMENTS).contains(index));
        for alarm in alarms(&analysis).filter(|alarm| alarm.code != "bank-conflict") {
            let line = alarm.location.start().line;
            // Whether a line is reached at all may hang on what a loop left in a variable, which is not known.
            let may_be_reached = text.lines().take(line as usize).any(|earlier| earlier.contains("for ("));
            let is_true = marks.get(&line).and_then(|mark| seen.get(mark)).map_or(may_be_reached, is_outside);
            assert!(is_true, "{}: {}", alarm.message, context(line));
            found += usize::from(seen.contains_key(&marks[&line]));
        }
        for (&line, values) in marks.iter().filter_map(|(line, mark)| Some((line, seen.get(mark)?))) {
            let here = analysis.bindings.iter().filter(|binding| binding.location.start().line == line);
            let extents: Vec<Option<i64>> =
                here.map(|binding| binding.layout.as_ref().ok()?.split(':').next()?.parse().ok()).collect();
            if text.lines().nth(line as usize - 1).unwrap().starts_with("a[") {
                faults += usize::from(is_outside(values));
            } else if extents.iter().all(Option::is_some) && extents.len() < MOST_LISTED {
                let is_listed = |value: &i64| *value < 0 || extents.contains(&Some(*value));
                assert!(values.iter().all(is_listed), "{extents:?} for {values:?}: {}", context(line));
                known += 1;
            }
        }
    }
    println!("{known} known values; {found} of {faults} faults found");
    assert!(
        known > seeds / 2 && 2 * found > faults,
        "{known} known values; {found} of {faults} faults found"
    );
}
