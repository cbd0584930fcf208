//! Turns the engine's run-time arithmetic into a kernel's.

use super::expr::{Expr, Op, Range, Ty};
use super::index::Function;
use super::ir::Kernel;
use crate::layout::{Basis, Layout};
use crate::num::{self, Assignment, BinOp, Input, Int, IntType};

/// How wide each operation is.
#[derive(Clone, Copy, PartialEq)]
enum Width {
    Narrowest,
    Wide,
    AsWritten,
}

/// The expression that each input has in a kernel.
#[derive(Default)]
pub(crate) struct Lowering {
    inputs: Vec<(Input, Expr)>,
}

impl Lowering {
    /// Makes each input a parameter that is launched with its value in `at`. Widths are then proved
    /// for every value from about 1 to that one.
    pub fn with_values<'a>(
        kernel: &mut Kernel,
        inputs: impl IntoIterator<Item = &'a Input>,
        at: &Assignment,
    ) -> Self {
        let mut lowering = Lowering::default();
        for input in inputs {
            let value = at.get(input).unwrap_or(0);
            let range = Range::new(value.min(1), if value < 0 { 0 } else { value.max(2) });
            lowering.bind(input, kernel.scalar(input.name(), Ty::holding(range), range, value as i64));
        }
        lowering
    }

    /// Makes each input a parameter of its own type, for every value that the code allows it. One whose
    /// range the code does not show is a size or an index, and is taken not to be negative.
    pub fn with_ranges(kernel: &mut Kernel, inputs: &[Input]) -> Self {
        let mut lowering = Lowering::default();
        for input in inputs {
            let (ty, range) = (machine_type(input.ty()), input.range());
            let low =
                if input.is_shown() && input.value().is_none() { range.lo() } else { range.lo().max(0) };
            let low = low.min(input.value().unwrap_or(low)).max(ty.range().low);
            let range = Range::new(low, range.hi().clamp(low, ty.range().high));
            lowering.bind(input, kernel.scalar(input.name(), ty, range, input.value().unwrap_or(0) as i64));
        }
        lowering
    }

    pub fn bind(&mut self, input: &Input, value: Expr) {
        self.inputs.push((input.clone(), value));
    }

    /// The exact value, with each operation as narrow as its range allows.
    pub fn exact(&self, kernel: &mut Kernel, int: &Int) -> Expr {
        self.lower(kernel, int, Width::Narrowest)
    }

    /// The exact value, with each sum and product in 64 bits whatever its range.
    pub fn wide(&self, kernel: &mut Kernel, int: &Int) -> Expr {
        self.lower(kernel, int, Width::Wide)
    }

    /// The value with each operation in the width that the user's toolchain gives it.
    pub fn as_written(&self, kernel: &mut Kernel, int: &Int) -> Expr {
        self.lower(kernel, int, Width::AsWritten)
    }

    /// Whether all `conditions` hold.
    pub fn all(&self, kernel: &mut Kernel, conditions: &[Int]) -> Expr {
        conditions
            .iter()
            .fold(Expr::truth(true), |all, condition| all.and(self.exact(kernel, condition).cast(Ty::Bool)))
    }

    /// The part of `layout` that moves along `axis`.
    pub fn function(&self, kernel: &mut Kernel, layout: &Layout, axis: Basis) -> Function {
        let mut entry = |name, int: &Int| {
            let value = self.exact(kernel, int);
            kernel.bind(name, value)
        };
        let (mut extents, mut strides) = (Vec::new(), Vec::new());
        for mode in layout.modes().leaves() {
            extents.push(entry("extent", &mode.extent));
            strides.push(if mode.stride.basis == axis {
                entry("stride", &mode.stride.scale)
            } else {
                0.into()
            });
        }
        let offset = layout.swizzled().map_or(0.into(), |outer| entry("offset", &outer.offset));
        Function { extents, strides, offset, swizzle: layout.swizzled().map(|outer| outer.swizzle) }
    }

    fn lower(&self, kernel: &mut Kernel, int: &Int, width: Width) -> Expr {
        let ty = if width == Width::AsWritten { int.ty() } else { IntType::Unbounded };
        let mut operand = |int| self.lower(kernel, int, width);
        let value = match int.op() {
            None | Some(num::Op::Invalid(_)) => return constant(int.constant().unwrap_or(0)),
            Some(num::Op::Input(input)) => {
                let bound = self.inputs.iter().find(|(other, _)| other == input);
                bound.map_or_else(|| constant(input.value().unwrap_or(0)), |(_, value)| value.clone())
            }
            Some(num::Op::Cast(inner)) => operand(inner),
            Some(num::Op::Select(condition, then, otherwise)) => {
                operand(condition).select(operand(then), operand(otherwise))
            }
            Some(num::Op::Binary(op, left, right)) => {
                let (left, right) = (operand(left), operand(right));
                binary(kernel, *op, ty, width, left, right)
            }
        };
        convert(value, ty)
    }
}

fn constant(value: i128) -> Expr {
    let range = Range::new(value, value);
    Expr { range, ..Expr::typed(value, Ty::holding(range)) }
}

/// The type that holds a value of `ty` in a register.
fn machine_type(ty: IntType) -> Ty {
    match ty {
        IntType::U32 => Ty::U32,
        IntType::U64 => Ty::U64,
        IntType::I64 | IntType::Unbounded => Ty::I64,
        _ => Ty::I32,
    }
}

fn convert(value: Expr, ty: IntType) -> Expr {
    match ty.bits() {
        None => value,
        Some(32..) => value.cast(machine_type(ty)),
        Some(_) if Range::new(ty.range().lo(), ty.range().hi()).contains(value.range) => value,
        Some(bits) => {
            let sign = if ty.is_signed() { 1 << (bits - 1) } else { 0 };
            value.cast(Ty::U32).exact(Op::And, (1 << bits) - 1).exact(Op::Xor, sign) - sign
        }
    }
}

fn binary(kernel: &mut Kernel, op: BinOp, ty: IntType, width: Width, left: Expr, right: Expr) -> Expr {
    let plain = match op {
        BinOp::Add => Op::Add,
        BinOp::Sub => Op::Sub,
        BinOp::Mul => Op::Mul,
        BinOp::DivTrunc | BinOp::DivFloor => Op::Div,
        BinOp::RemTrunc | BinOp::RemFloor => Op::Rem,
        BinOp::Min => Op::Min,
        BinOp::Max => Op::Max,
        BinOp::And => Op::And,
        BinOp::Or => Op::Or,
        BinOp::Xor => Op::Xor,
        BinOp::Shl => Op::Shl,
        BinOp::Shr => Op::Shr,
        BinOp::DoubledTo => {
            let count = kernel.bind("count", left);
            let powers = (0..62).rev().map(|bits| right.exact(Op::Shl, constant(bits)));
            return powers
                .reduce(|larger, power| count.le(&power).select(&power, larger))
                .unwrap_or(right.clone());
        }
        BinOp::Lt => Op::Lt,
        BinOp::Le => Op::Le,
        BinOp::Eq => Op::Eq,
    };
    if plain.compares() {
        return left.exact(plain, right);
    }
    let (left, right) = (convert(left, ty), convert(right, ty));
    match op {
        BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::Shl if ty.bits().is_some() => {
            left.wrapping(plain, right, machine_type(ty))
        }
        BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::Shl if width == Width::Wide => left.wide(plain, right),
        BinOp::DivFloor | BinOp::RemFloor if left.range.low < 0 || right.range.low < 0 => {
            let (left, right) = (kernel.bind("dividend", left), kernel.bind("divisor", right));
            let remainder = kernel.bind("remainder", &left % &right);
            let rounded_up = remainder.differs(0).and(remainder.lt(0).differs(right.lt(0)));
            if op == BinOp::DivFloor { left / right - rounded_up } else { remainder + rounded_up * right }
        }
        _ => left.exact(plain, right),
    }
}
