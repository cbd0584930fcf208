mod cast;
mod growth;
mod spread;
mod widen;
mod wraps;

use serde_json::json;

use self::growth::Call;
use self::wraps::Wrap;
use super::{Context, Finding, Rule, Severity, grouped, inputs, json_int};
use crate::eval::{Arithmetic, Obligation, Purpose, Record};
use crate::layout::Dialect;
use crate::num::{BinOp, Input, InputKind, Int, IntType, Op};
use crate::source::Span;

pub(super) static RULE: Rule = Rule {
    code: "index-overflow",
    summary: "An offset, a stride or a size is computed in too few bits",
    explanation: "\
A coordinate times a stride is as wide as the wider of the two, whatever the size of the tensor. A \
32-bit row times a static stride wraps at 2^31 elements (2^32 if it is unsigned), and the access lands \
gigabytes away from the tensor. That often raises no error, because the address belongs to another \
allocation.

It is an error when the values in the code wrap, and a warning when the launch or the extents in the \
code reach a coordinate that does. Where nothing shows the sizes, it is a warning if a call wraps just by \
growing while its tensors fit the GPU. Otherwise it is a hint, which says how far the code is safe.

Bad:

```layout
dyn row: i32 in 0..536870913
out = tensor(bf16, (536870913,4):(4,1))
domain_offset((row, 0), out)
```

Good:

```layout
dyn row: i32 in 0..536870913
out = tensor(bf16, (536870913,4):(4,1))
domain_offset((i64(row), 0), out)
```

The fix widens a factor before the multiplication, which can cost a register. These do not help: a \
cast around the product, an unsigned coordinate in the CuTe DSL, a 64-bit coordinate or stride in \
another mode, and in the DSL a constant stride written as `Int64(4)`.

The fix is safe if the wider value goes only into addresses, sizes and comparisons. What has to change with \
it is part of the fix, such as a DSL variable's value on the other side of a branch. If the operand is a \
parameter of a Python helper, the cast goes at the calls that overflow. The fix is unsafe if the value goes \
into another call, a layout, memory or a C++ variable whose type changes. In the DSL it is also unsafe if \
the value was promised to be divisible, since a cast forgets that and the pointer loses its alignment.
",
    check,
};

/// More would not fit a line. The witness has all.
const MAX_SIZES: usize = 4;
const MAX_QUOTED: usize = 80;

fn check(record: &Record, context: &Context) -> Option<Finding> {
    let Obligation::Arithmetic(arithmetic) = &record.obligation else { return None };
    let wraps = wraps::wraps(arithmetic, record, context);
    let mut finding = Wording { wrap: wraps.first()?, arithmetic, record, context }.finding()?;
    if let Some(call) = &wraps[0].call {
        finding.outgrows_examples = call.grown.iter().any(|size| size.value().is_some());
        finding.assumes_a_type = wraps[0].operation.depends_on(Input::has_open_type);
        // A kernel that was written in 32 bits has one fault, however many products show it.
        finding.is_one_for_its_kernel = true;
        let others = wraps[1..].iter().filter_map(|wrap| wrap.operation.site());
        finding.related.extend(others.map(|span| (span, "this wraps too".into())));
    }
    if finding.severity > Severity::Hint || context.fixes_hints {
        finding.repairs.extend(widen::repair(&wraps, arithmetic, record, context));
    }
    Some(finding)
}

struct Wording<'a> {
    wrap: &'a Wrap,
    arithmetic: &'a Arithmetic,
    record: &'a Record,
    context: &'a Context<'a>,
}

/// The factor of a product that varies, and the value nearest to 0 at which the product wraps.
struct Threshold {
    coordinate: String,
    first: i128,
}

impl Wording<'_> {
    fn finding(&self) -> Option<Finding> {
        let Wrap { operation, at, .. } = self.wrap;
        // A count that wraps makes the indices run wrongly, and not the address that they give.
        let value = Some(&self.arithmetic.value).filter(|it| it.has_part(operation)).unwrap_or(operation);
        let (expected, got) = (value.evaluate(at)?, value.evaluate_as_written(at)?);
        let (threshold, caveat) = (self.threshold(), self.optimiser_caveat());
        let severity =
            if caveat.is_some() { self.wrap.severity.min(Severity::Warning) } else { self.wrap.severity };
        let span = operation.site().unwrap_or(self.record.span);

        let mut finding = Finding::new(severity, span, self.message(threshold.as_ref())?);
        finding.label = format!("computed as {}", operation.ty());
        if severity != Severity::Hint {
            finding.notes.push(self.consequence(expected, got));
        }
        finding.notes.extend(caveat);
        finding.notes.push(match operation.op() {
            Some(Op::Cast(_)) => "keep the value in a 64-bit type".into(),
            _ => "widen an operand to 64 bits first; a cast around the result comes too late".into(),
        });
        finding.related = self.related(span);
        let inputs = self.inputs().into_iter().map(|(name, value)| (name, json_int(value)));
        finding.witness = Some(json!({
            "operation": self.text(operation),
            "type": operation.ty().to_string(),
            "coordinate": threshold.as_ref().map(|threshold| &threshold.coordinate),
            "first": threshold.as_ref().map(|threshold| json_int(threshold.first)),
            "inputs": inputs.collect::<serde_json::Map<_, _>>(),
            "expected": json_int(expected),
            "got": json_int(got),
            "expected_bytes": self.bytes(expected).map(json_int),
            "got_bytes": self.bytes(got).map(json_int),
            "tensor_bytes": self.wrap.call.as_ref().map(|call| json_int(call.bytes)),
        }));
        finding.at = at.clone();
        finding.cause = operation.site().or_else(|| self.context.first_use(operation, span));
        Some(finding)
    }

    fn message(&self, threshold: Option<&Threshold>) -> Option<String> {
        let Wrap { operation, at, severity, call } = self.wrap;
        let (text, bits) = (self.text(operation), operation.ty().bits()?);
        let exact = operation.evaluate(at)?;
        let subject = match operation.op()? {
            _ if self.arithmetic.purpose == Purpose::Counter && *operation == self.arithmetic.value => {
                format!("the step of this loop takes its variable past {bits} bits")
            }
            Op::Cast(inner)
                if operation.site().or(inner.site()).is_none()
                    && inner.depends_on(|it| it.kind() == InputKind::Loop) =>
            {
                format!("the variable of the loop around this passes {bits} bits")
            }
            Op::Cast(inner) => {
                let is_passed_on = inner.as_input().is_some_and(|it| it.kind() == InputKind::Extent);
                let text = if is_passed_on { inner.formula() } else { self.text(inner) };
                format!("`{text}` does not fit the {} it is converted to", operation.ty())
            }
            _ if exact < 0 && !operation.ty().is_signed() => {
                format!("`{text}` is negative but unsigned, so it wraps")
            }
            _ => format!("`{text}` overflows {bits} bits"),
        };
        if let Some(call) = call {
            return Some(format!("{subject}{}", self.call_in_words(call)));
        }
        Some(match (severity, threshold) {
            (Severity::Hint, Some(Threshold { coordinate, first })) => {
                format!(
                    "`{text}` is computed in {bits} bits: safe while `{coordinate}` is below {}",
                    grouped(*first)
                )
            }
            (Severity::Hint, None) => {
                let power = bits - u32::from(operation.ty().is_signed());
                format!("`{text}` is computed in {bits} bits: safe while it stays below 2^{power}")
            }
            (_, Some(Threshold { coordinate, first })) => {
                format!("{subject} from `{coordinate}` = {}", grouped(*first))
            }
            (_, None) => {
                format!("{subject}: {} becomes {}", grouped(exact), grouped(operation.ty().wrap(exact)))
            }
        })
    }

    /// `` from `rows` = 524,289, with `columns` = 4096 (a tensor of 4 GiB)``
    fn call_in_words(&self, Call { grown, others, bytes }: &Call) -> String {
        let listed = |word: &str, sizes: &[Input]| {
            let given = sizes.iter().filter(|size| self.wrap.at.get(size).is_some());
            inputs::clause(word, given.take(MAX_SIZES), &self.wrap.at)
        };
        let grown = listed("from", grown);
        format!(
            "{grown}{}, in a tensor of {}",
            listed("with", others),
            distance(*bytes).trim_start_matches('+')
        )
    }

    fn consequence(&self, expected: i128, got: i128) -> String {
        let inputs: Vec<String> =
            self.inputs().iter().map(|(name, value)| format!("{name} = {}", grouped(*value))).collect();
        let with = if inputs.is_empty() { String::new() } else { format!("with {}, ", inputs.join(", ")) };
        let what = self.arithmetic.purpose.noun();
        let landing = match self.bytes(got).zip(self.bytes(expected)) {
            Some((got, expected)) => {
                format!(": the access lands at {} instead of {}", distance(got), distance(expected))
            }
            None => String::new(),
        };
        format!("{with}the {what} is {} where {} is meant{landing}", grouped(got), grouped(expected))
    }

    /// The inputs of the witness that matter: those of the operation, and any other that is not 0.
    fn inputs(&self) -> Vec<(String, i128)> {
        let own = self.wrap.operation.inputs();
        let numbers = self.arithmetic.value.inputs().into_iter().filter(|it| it.ty() != IntType::Bool);
        let values = numbers.filter_map(|input| {
            let value = self.wrap.at.get(&input).filter(|&value| value != 0 || own.contains(&input))?;
            Some((input.name().to_owned(), value))
        });
        values.collect()
    }

    fn bytes(&self, elements: i128) -> Option<i128> {
        let element = self.arithmetic.element.filter(|_| self.arithmetic.purpose == Purpose::Offset)?;
        Some(elements.checked_mul(element.bits().into())?.div_euclid(8))
    }

    fn threshold(&self) -> Option<Threshold> {
        let operation = &self.wrap.operation;
        let Some(Op::Binary(op @ (BinOp::Mul | BinOp::Shl), left, right)) = operation.op() else {
            return None;
        };
        let is_fixed =
            |int: &Int| if self.wrap.severity == Severity::Hint { int.constant() } else { int.known() };
        let (varying, step) = match (is_fixed(left), is_fixed(right)) {
            _ if operation.inputs().is_empty() && operation.site().is_some() => return None,
            (_, Some(bits)) if *op == BinOp::Shl => (left, BinOp::Shl.apply(1, bits)?),
            (Some(step), _)
                if *op == BinOp::Mul
                    && (right.known().is_none() || left.op().is_none() && right.op().is_some()) =>
            {
                (right, step)
            }
            (_, Some(step)) => (left, step),
            _ => return None,
        };
        if varying.constant().is_some() && varying.mention().is_none() {
            return None;
        }
        let limits = operation.ty().range();
        let limit = if operation.evaluate(&self.wrap.at)? > 0 { limits.hi() } else { limits.lo() };
        let first = limit.checked_div(step)? + varying.evaluate(&self.wrap.at)?.signum();
        Some(Threshold { coordinate: self.text(varying), first })
    }

    /// The user's own words for a value where there are any, on one line.
    fn text(&self, int: &Int) -> String {
        let is_operation = std::ptr::eq(int, &self.wrap.operation);
        let written =
            if is_operation { int.site() } else { int.mention() }.map(|span| self.context.snippet(span));
        match (written.map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ")), int.op()) {
            (Some(text), _) => match text.char_indices().nth(MAX_QUOTED) {
                Some((end, _)) => format!("{}...", &text[..end]),
                None => text,
            },
            (None, Some(Op::Binary(op, left, right))) if is_operation => {
                let operand = |int: &Int| match self.text(int) {
                    text if *op == BinOp::Mul && text.contains(['+', '-']) && text.contains(' ') => {
                        format!("({text})")
                    }
                    text => text,
                };
                let stride = if right.known().is_some() { right.formula() } else { operand(right) };
                format!("{} {} {stride}", operand(left), op.symbol())
            }
            (None, _) => int.formula(),
        }
    }

    /// The DSL's optimiser sometimes widens a layout's product by itself, and small edits undo that.
    fn optimiser_caveat(&self) -> Option<String> {
        let terms = &self.arithmetic.terms;
        let term = terms
            .iter()
            .find(|term| self.context.dialect == Dialect::Dsl && term.product == self.wrap.operation)?;
        let is_block = term.coordinate.as_input().is_some_and(Input::is_block);
        let has_wide_term =
            terms.iter().any(|other| other.product.ty().bits() == Some(64) && !other.product.is_static());
        match (has_wide_term, is_block) {
            (true, _) => Some("beside a 64-bit term the optimiser may widen this product, but that is not guaranteed".into()),
            (_, true) => Some("the optimiser may treat a block index as unsigned and wrap only at 2^32, but that is not guaranteed".into()),
            _ => None,
        }
    }

    fn related(&self, reported: Span) -> Vec<(Span, String)> {
        let mut related = Vec::new();
        if !self.record.span.contains(reported) {
            related.push((self.record.span, "the result is used here".to_owned()));
        }
        for input in self.wrap.operation.inputs() {
            let (name, range) = (input.name(), input.range());
            let message = match input.value() {
                _ if self.wrap.call.is_some() && input.below().is_some() => {
                    format!("`{name}` gets its range here")
                }
                _ if self.wrap.call.is_some() => format!("`{name}` comes from here"),
                Some(value) => format!("`{name}` gets the value {} here", grouped(value)),
                None if input.is_shown() => format!("`{name}` runs up to {} here", grouped(range.hi())),
                None => format!("`{name}` comes from here, with no bound"),
            };
            related.extend(input.origin().map(|origin| (origin, message)));
        }
        let piece = |span: Span| self.context.files.get(span.file).text.pieces.anchor(span).piece();
        for operand in self.wrap.operation.op().into_iter().flat_map(Op::operands) {
            let is_scaled = matches!(operand.op(), Some(Op::Binary(BinOp::Mul, ..)))
                && !operand.depends_on(Input::is_index);
            let site = operand.site().filter(|&site| is_scaled && piece(site) != piece(reported));
            related.extend(site.map(|site| {
                (site, format!("`{}` is computed as {} here", self.text(operand), operand.ty()))
            }));
        }
        if self.wrap.operation.site().is_none() {
            let origin = self.arithmetic.tensor.as_ref().and_then(|tensor| tensor.origin());
            related.extend(origin.map(|origin| (origin, "the stride comes from this tensor".to_owned())));
        }
        related
    }
}

/// A signed number of bytes, such as `-4 GiB` or `+1.5 KiB`.
fn distance(bytes: i128) -> String {
    let units = [("TiB", 40), ("GiB", 30), ("MiB", 20), ("KiB", 10)];
    match units.into_iter().find(|(_, shift)| bytes.abs() >> shift > 0) {
        Some((unit, shift)) => {
            format!("{:+} {unit}", (bytes as f64 / (1u64 << shift) as f64 * 100.0).round() / 100.0)
        }
        None if bytes == 0 => "the very start".into(),
        None => format!("{bytes:+} bytes"),
    }
}
