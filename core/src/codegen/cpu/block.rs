//! Interprets one block. Each statement runs for all threads before the next, under a mask, which
//! spreads the cost of interpretation and makes every barrier hold.

use super::memory::Pages;
use super::{Stop, lanes};
use crate::codegen::expr::{Expr, Kind, Op, Ty, Var};
use crate::codegen::ir::{Access, Kernel, Parameter, Stmt};
use crate::codegen::job::{Argument, Monitor, RunError};

/// One value for each thread.
type Lanes = Vec<i64>;

enum Bound<'a> {
    Global(&'a Pages, i64),
    Shared(Pages),
}

pub(super) struct Block<'a> {
    kernel: &'a Kernel,
    monitor: &'a dyn Monitor,
    memories: Vec<Bound<'a>>,
    /// The two words of each variable.
    variables: Vec<[Lanes; 2]>,
    threads: Lanes,
    index: i64,
    spare: Vec<Lanes>,
}

impl<'a> Block<'a> {
    pub fn new(
        kernel: &'a Kernel,
        arguments: &[Argument],
        buffers: &'a [Pages],
        monitor: &'a dyn Monitor,
    ) -> Self {
        let threads: Lanes = (0..kernel.threads).collect();
        let mut variables = vec![[threads.clone(), Vec::new()]; kernel.variables.len()];
        let shared = |units: Option<i64>, unit| Bound::Shared(Pages::blank(units.unwrap_or(0) * unit, 0));
        let mut memories: Vec<_> =
            kernel.memories.iter().map(|memory| shared(memory.shared, memory.unit)).collect();
        for pair in kernel.parameters.iter().zip(arguments) {
            match pair {
                (Parameter::Pointer(memory, _), Argument::Pointer(place)) => {
                    memories[memory.0] = Bound::Global(&buffers[place.buffer], place.offset as i64);
                }
                (Parameter::Scalar(var, _), Argument::Integer(value)) => {
                    variables[var.0][0].fill(kernel.variables[var.0].ty.wrap(*value) as i64);
                }
                _ => unreachable!("`{}` is launched with arguments of the wrong kind", kernel.name),
            }
        }
        Block { kernel, monitor, memories, variables, threads, index: 0, spare: Vec::new() }
    }

    pub fn run(&mut self, index: i64) -> Result<(), Stop> {
        self.index = index;
        self.poll()?;
        self.statements(&self.kernel.body, &vec![1; self.threads.len()])
    }

    fn poll(&self) -> Result<(), Stop> {
        if self.monitor.cancelled() { Err(Stop::Error(RunError::Cancelled)) } else { Ok(()) }
    }

    fn evaluate(&mut self, expr: &Expr) -> Lanes {
        match &*expr.kind {
            Kind::Constant(value) => self.uniform(*value as i64),
            Kind::Block => self.uniform(self.index),
            Kind::Thread => {
                let mut values = self.spare.pop().unwrap_or_default();
                values.clone_from(&self.threads);
                values
            }
            Kind::Word(var, word) => {
                let mut values = self.spare.pop().unwrap_or_default();
                values.clone_from(&self.variables[var.0][*word]);
                values
            }
            Kind::Cast(inner) => {
                let mut values = self.evaluate(inner);
                lanes::truncate(expr.ty, &mut values);
                values
            }
            Kind::Binary { op, left, right, .. } => {
                let mut values = self.evaluate(left);
                self.combine(*op, left.ty, &mut values, right);
                values
            }
            Kind::Select(condition, then, otherwise) => {
                let (mask, then, mut values) =
                    (self.evaluate(condition), self.evaluate(then), self.evaluate(otherwise));
                lanes::blend(&mut values, &then, &mask);
                self.spare.extend([mask, then]);
                values
            }
        }
    }

    fn combine(&mut self, op: Op, ty: Ty, values: &mut Lanes, right: &Expr) {
        let right = self.evaluate(right);
        lanes::binary(op, ty, values, &right);
        self.spare.push(right);
    }

    fn uniform(&mut self, value: i64) -> Lanes {
        let mut values = self.spare.pop().unwrap_or_else(|| self.threads.clone());
        values.fill(value);
        values
    }

    fn set(&mut self, var: Var, word: usize, values: Lanes) {
        let old = std::mem::replace(&mut self.variables[var.0][word], values);
        self.spare.extend((!old.is_empty()).then_some(old));
    }

    /// The lanes of `mask` in which `condition` holds.
    fn narrow(&mut self, mask: &[i64], condition: &Expr) -> Lanes {
        let mut inner = self.evaluate(condition);
        lanes::binary(Op::And, Ty::Bool, &mut inner, mask);
        inner
    }

    /// Calls `visit` with each active lane and the byte that it addresses.
    fn each_address(
        &mut self,
        access: &Access,
        mask: &[i64],
        mut visit: impl FnMut(&Pages, usize, i64) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let indices = self.evaluate(&access.index);
        let unit = self.kernel.memories[access.memory.0].unit;
        let (pages, base) = match &self.memories[access.memory.0] {
            Bound::Global(pages, base) => (*pages, *base),
            Bound::Shared(pages) => (pages, 0),
        };
        for lane in (0..mask.len()).filter(|&lane| mask[lane] != 0) {
            let at = base.wrapping_add(indices[lane].wrapping_mul(unit));
            pages.admit(at, access.bytes)?;
            visit(pages, lane, at)?;
        }
        self.spare.push(indices);
        Ok(())
    }

    fn load(&mut self, from: &Access, mask: &[i64]) -> Result<Vec<Lanes>, Stop> {
        let width = from.bytes.min(8);
        let mut parts: Vec<_> = (0..from.bytes / width).map(|_| self.uniform(0)).collect();
        self.each_address(from, mask, |pages, lane, at| {
            for (part, values) in (0..).zip(&mut parts) {
                values[lane] = pages.load(at + part * width, width)?;
            }
            Ok(())
        })?;
        Ok(parts)
    }

    fn store(&mut self, to: &Access, parts: Vec<Lanes>, mask: &[i64]) -> Result<(), Stop> {
        let width = to.bytes / parts.len() as i64;
        self.each_address(to, mask, |pages, lane, at| {
            (0..)
                .zip(&parts)
                .try_for_each(|(part, values)| pages.store(at + part * width, width, values[lane]))
        })?;
        self.spare.extend(parts);
        Ok(())
    }

    fn statements(&mut self, body: &[Stmt], mask: &[i64]) -> Result<(), Stop> {
        body.iter().try_for_each(|statement| self.statement(statement, mask))
    }

    fn statement(&mut self, statement: &Stmt, mask: &[i64]) -> Result<(), Stop> {
        match statement {
            Stmt::Comment(_) | Stmt::Barrier => {}
            Stmt::Let { var, value, .. } => {
                let values = self.evaluate(value);
                self.set(*var, 0, values);
            }
            Stmt::Assign(var, value) => {
                let values = self.evaluate(value);
                lanes::blend(&mut self.variables[var.0][0], &values, mask);
                self.spare.push(values);
            }
            Stmt::If(condition, body) => {
                let inner = self.narrow(mask, condition);
                if inner.contains(&1) {
                    self.statements(body, &inner)?;
                }
                self.spare.push(inner);
            }
            Stmt::For { var, start, end, step, body, .. } => {
                let counter = Expr::new(Kind::Word(*var, 0), start.ty, start.ty.range());
                let (going, next) =
                    (counter.wrapping(Op::Lt, end, start.ty), counter.wrapping(Op::Add, step, start.ty));
                let values = self.evaluate(start);
                self.set(*var, 0, values);
                let mut active = self.narrow(mask, &going);
                while active.contains(&1) {
                    self.poll()?;
                    self.statements(body, &active)?;
                    let values = self.evaluate(&next);
                    self.set(*var, 0, values);
                    self.combine(Op::And, Ty::Bool, &mut active, &going);
                }
                self.spare.push(active);
            }
            Stmt::Load { var, from, when } => {
                let inner = self.narrow(mask, when);
                for (word, values) in self.load(from, &inner)?.into_iter().enumerate() {
                    self.set(*var, word, values);
                }
                self.spare.push(inner);
            }
            Stmt::Store(to, parts) => {
                let parts = parts.iter().map(|part| self.evaluate(part)).collect();
                self.store(to, parts, mask)?;
            }
            Stmt::Stage { to, from } => {
                let parts = self.load(from, mask)?;
                self.store(to, parts, mask)?;
            }
            Stmt::Atomic(op, to, value) => {
                let values = self.evaluate(value);
                self.each_address(to, mask, |pages, lane, at| pages.atomic(*op, at, values[lane]))?;
                self.spare.push(values);
            }
        }
        Ok(())
    }
}
