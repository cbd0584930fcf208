//! Inline PTX. Its outputs become unknown, and its loads and stores are accesses like any other.
//!
//! `asm("ld.shared.v4.f32 {%0,%1,%2,%3}, [%4+16];" : ... : "r"(address))` reads 16 bytes at `address + 16`.

use tree_sitter::Node;

use super::name::{number, variable};
use super::place::{assignment, is_repeatable};
use super::{Lowerer, children, field};
use crate::ir::{Expr, ExprKind};
use crate::num::IntType;
use crate::source::Span;
use crate::syntax::cpp::literal;

const WARP_SIZE: i128 = 32;

/// One instruction's use of one address.
#[derive(Debug, PartialEq)]
struct Access<'t> {
    /// What stands between the square brackets.
    address: &'t str,
    /// A number, or an operand such as `%2`.
    bytes: String,
    /// The builtin that does it.
    path: &'static str,
    /// How many lanes of a warp give an address.
    lanes: i128,
    is_predicated: bool,
}

fn accesses(instruction: &str) -> Option<Vec<Access<'_>>> {
    let mut words =
        instruction.trim_start_matches(|c: char| c.is_whitespace() || "{}".contains(c)).split_whitespace();
    let first = words.next()?;
    let is_predicated = first.starts_with('@');
    let opcode: Vec<&str> = if is_predicated { words.next()? } else { first }.split('.').collect();
    let addresses: Vec<&str> =
        instruction.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0)).collect();
    let count = |prefix| opcode.iter().find_map(|part| part.strip_prefix(prefix)?.parse::<i128>().ok());
    let access = |address, bytes: &dyn ToString, is_store| Access {
        address,
        bytes: bytes.to_string(),
        path: if is_store { "cuda.store" } else { "cuda.load" },
        lanes: WARP_SIZE,
        is_predicated,
    };
    Some(match (&opcode[..], &addresses[..]) {
        ([name @ ("ld" | "st"), .., ty], [address]) => {
            let bits: i128 = ty.get(1..)?.parse().ok()?;
            vec![access(address, &(count("v").unwrap_or(1).checked_mul(bits)? / 8), *name == "st")]
        }
        // Eight lanes give the rows of each matrix.
        ([name @ ("ldmatrix" | "stmatrix"), ..], [address]) if opcode.contains(&"m8n8") => {
            vec![Access { lanes: count("x")?.checked_mul(8)?, ..access(address, &16, *name == "stmatrix") }]
        }
        (["cp", "async", "ca" | "cg", ..], [to, from]) => {
            let mut sizes = instruction.rsplit_once(']')?.1.split(',').skip(1).map(str::trim);
            let bytes = sizes.next()?;
            // A second size says how much is read, which may be nothing.
            let may_skip = is_predicated || sizes.next().is_some_and(|read| read != bytes);
            vec![
                Access { path: "cuda.store_later", ..access(to, &bytes, true) },
                Access { is_predicated: may_skip, ..access(from, &bytes, false) },
            ]
        }
        _ => return None,
    })
}

/// A number, or one of the `operands`.
fn operand(text: &str, operands: &[Expr], span: Span) -> Option<Expr> {
    match text.trim().strip_prefix('%') {
        Some(position) => {
            operands.get(position.parse::<usize>().ok()?).filter(|own| is_repeatable(own)).cloned()
        }
        None => Some(number(literal::integer(text.trim())?.0, IntType::I64, span)),
    }
}

fn lowered(access: &Access, operands: &[Expr], span: Span) -> Option<Expr> {
    let (base, offset) = access.address.split_once('+').unwrap_or((access.address, "0"));
    let [base, offset, bytes] = [base, offset, &access.bytes].map(|text| operand(text, operands, span));
    let (base, path) = (base?, access.path);
    let at = base.span;
    let done = Expr::builtin(path, [base, offset?, bytes?, number(access.lanes, IntType::I32, span)], at);
    Some(if access.is_predicated { predicated(done, span) } else { done })
}

/// What an instruction is to the order of threads: its opcode, and its first operand.
fn announced(instruction: &str, operands: &[Expr], span: Span) -> Option<Expr> {
    let mut words = instruction
        .split([' ', '\t', '\n', ',', '{', '}'])
        .filter(|word| !word.is_empty() && !word.ends_with(':'));
    let first = words.next()?;
    let opcode = if first.starts_with('@') { words.next()? } else { first };
    let operand = words.next().and_then(|word| operand(word, operands, span));
    let done = Expr::builtin("cuda.instruction", [Expr::text(opcode, span)].into_iter().chain(operand), span);
    Some(if first.starts_with('@') { predicated(done, span) } else { done })
}

fn predicated(done: Expr, span: Span) -> Expr {
    let predicate = Expr::unknown("a predicate in inline assembly is not followed", span);
    ExprKind::Conditional(Box::new([predicate, done, Expr::none(span)])).at(span)
}

impl<'t> Lowerer<'t> {
    pub(super) fn assembly(&mut self, node: Node<'t>, span: Span) -> Option<Expr> {
        let [outputs, inputs] = ["output_operands", "input_operands"].map(|list| {
            let written = field(node, list).map_or_else(Vec::new, children);
            written.into_iter().filter_map(|operand| self.expr_at(operand, "value")).collect::<Vec<_>>()
        });
        let strings = self.tokens(field(node, "assembly_code")?).iter();
        let text: String = strings.map(|string| string.text.trim_matches('"')).collect();
        let text = text.replace("\\n", " ").replace("\\t", " ");
        if let ([address], [pointer], true) = (&outputs[..], &inputs[..], text.contains("cvta.to.shared")) {
            let converted = Expr::builtin("cpp.cast", [variable("uint64_t", span), pointer.clone()], span);
            return Some(assignment(address.clone(), converted, span));
        }
        let operands = [&outputs[..], &inputs].concat();
        let effects = |instruction| {
            let lowered: Vec<Option<Expr>> = accesses(instruction)
                .iter()
                .flatten()
                .map(|access| lowered(access, &operands, span))
                .collect();
            let is_all = lowered.first().is_some_and(Option::is_some) && !instruction.contains(".sync");
            // The lanes of a warp meet both before and after `ldmatrix`.
            let meeting = || announced(instruction, &operands, span).filter(|_| !is_all);
            let before = meeting().filter(|_| !lowered.is_empty());
            before.into_iter().chain(lowered.into_iter().flatten()).chain(meeting()).collect::<Vec<_>>()
        };
        let accesses: Vec<Expr> = text.split(';').flat_map(effects).collect();
        let written = outputs
            .into_iter()
            .map(|place| assignment(place, Expr::unknown("it is written by inline assembly", span), span));
        let parts = inputs.into_iter().chain(accesses).chain(written).collect();
        Some(ExprKind::Unknown("inline assembly has no value".into(), parts).at(span))
    }
}
