//! The fix: a cast on a factor, before the operation that wraps.

use super::cast::{Cast, Library};
use super::spread::{Through, Widening, named_type};
use super::wraps::Wrap;
use crate::eval::{Arithmetic, Record};
use crate::ir::{
    Argument, ArgumentKind, Expr, ExprKind, Function, Literal, Node, Parameter, ParameterKind, StmtKind,
    Target,
};
use crate::num::{BinOp, InputKind, Int, Op};
use crate::rules::code::{Cursor, Definition, Variable, is_made_of_literals, last_name};
use crate::rules::{Context, Repair};
use crate::source::{Language, Span};

/// The longest line that free-form Fortran allowed before 2023.
const FORTRAN_COLUMNS: usize = 132;

pub(super) fn repair(
    wraps: &[Wrap],
    arithmetic: &Arithmetic,
    record: &Record,
    context: &Context,
) -> Option<Repair> {
    let mut spans: Vec<Span> = Vec::new();
    for wrap in wraps {
        let span = place_to_widen(&wrap.operation).or_else(|| start_of_sum(&wrap.operation, context))?;
        if spans.iter().all(|other| !other.contains(span) && !span.contains(*other)) {
            spans.push(span);
        }
    }
    let mut places = Vec::new();
    for span in spans {
        let found = context.code_at(span);
        if found.is_empty() || found.iter().any(is_assigned_to) {
            return None;
        }
        places.extend(found);
    }
    let cast = Cast::at(places.first()?, context)?;
    let widening = Widening { wraps, arithmetic, record, cast: &cast, context };
    let in_place = in_place(&widening, &places)?;
    match &places[..] {
        [only] if !in_place.is_safe && context.language == Language::Python => {
            at_calls(&widening, only).or(Some(in_place))
        }
        _ => Some(in_place),
    }
}

fn in_place(widening: &Widening, places: &[Cursor]) -> Option<Repair> {
    let Widening { cast, context, .. } = *widening;
    let mut edits: Vec<_> = places.iter().map(|place| cast.edit(place, context)).collect::<Option<_>>()?;
    if context.language == Language::Worksheet {
        return Some(finished(edits, true));
    }
    let spread = widening.spread(places, None);
    edits.extend(spread.edits.into_iter().chain(cast.import.clone()));
    let is_spelt_alike = |place: &Cursor| {
        Cast::at(place, context).is_some_and(|own| own.is_certain && own.wide_type == cast.wide_type)
    };
    let is_safe = !spread.escapes
        && places.iter().all(|place| is_spelt_alike(place) && is_always_an_integer(place, context.language))
        && !loses_a_divisor(widening)
        && (context.language != Language::Fortran || fits_its_lines(&edits, context));
    Some(finished(edits, is_safe))
}

/// Where the operand is a parameter of a helper that others use too, casts the arguments that overflow.
fn at_calls(widening: &Widening, place: &Cursor) -> Option<Repair> {
    let (variable, context) = (Variable::at(place)?, widening.context);
    let (Some(Node::Function(function)), [Definition::Parameter(parameter)]) =
        (variable.scope.node(), &variable.definitions[..])
    else {
        return None;
    };
    let helper = Variable::named(&function.name, place)?;
    let is_plain = function.decorators.iter().all(|it| matches!(last_name(it), Some("jit" | "function")));
    if !is_plain
        || parameter.annotation.is_some()
        || helper.definitions.len() > 1
        || loses_a_divisor(widening)
    {
        return None;
    }
    let mut edits = Vec::new();
    for call in helper.reads().iter().filter_map(Cursor::parent) {
        let Some(ExprKind::Call(_, arguments)) = call.expr().map(|expr| &expr.kind) else { continue };
        let Some(argument) = argument_for(parameter, function, arguments).map(|it| call.child(it)) else {
            continue;
        };
        let Some(cast) = Cast::at(&argument, context).filter(|cast| cast.is_certain) else { continue };
        if is_made_of_literals(&argument) || !is_always_an_integer(&argument, context.language) {
            continue;
        }
        let through = Through { call, function, parameter: Variable::at(place)? };
        let spread =
            Widening { cast: &cast, ..*widening }.spread(std::slice::from_ref(&argument), Some(&through));
        if spread.reaches_the_overflow && !spread.escapes {
            edits.extend(cast.edit(&argument, context).into_iter().chain(spread.edits).chain(cast.import));
        }
    }
    (!edits.is_empty()).then(|| finished(edits, true))
}

fn argument_for<'a>(
    parameter: &Parameter,
    function: &Function,
    arguments: &'a [Argument],
) -> Option<&'a Expr> {
    let mut plain = function.parameters.iter().take_while(|it| it.kind == ParameterKind::Plain);
    let mut positional = arguments.iter().take_while(|it| matches!(it.kind, ArgumentKind::Positional));
    let by_position = plain.position(|it| it.name == parameter.name).and_then(|at| positional.nth(at));
    let by_name = || {
        arguments.iter().find(|it| matches!(&it.kind, ArgumentKind::Keyword(name) if *name == parameter.name))
    };
    by_position.or_else(by_name).map(|argument| &argument.value)
}

/// The first edit gives the title. Of two that overlap only the first can be made, so the fix is not whole.
fn finished(wanted: Vec<(Span, String)>, mut is_safe: bool) -> Repair {
    let mut edits: Vec<(Span, String)> = Vec::new();
    for (span, text) in wanted {
        match edits
            .iter()
            .find(|(other, _)| *other == span || other.start < span.end && span.start < other.end)
        {
            Some((other, _)) => is_safe &= *other == span,
            None => edits.push((span, text)),
        }
    }
    let title = format!("Widen to 64 bits: `{}`", edits.first().map_or("", |(_, text)| text));
    Repair::new(title, edits, is_safe)
}

/// The expression whose widening makes `operation` 64-bit.
fn place_to_widen(operation: &Int) -> Option<Span> {
    let Some(Op::Binary(op, left, right)) = operation.op() else { return None };
    let operands = match op {
        BinOp::Shl => vec![left],
        // A literal can be cast as well, but a reader expects the variable to be.
        _ if left.op().is_none() && right.op().is_some() => vec![right, left],
        _ => vec![left, right],
    };
    operands.into_iter().find_map(|operand| match (operand.mention(), operation.site()) {
        (Some(mention), Some(_)) if operand.site().is_some_and(|inner| mention.contains(inner)) => {
            place_to_widen(operand).or(Some(mention))
        }
        (Some(mention), _) => Some(mention),
        (None, _) => match operand.op()? {
            Op::Cast(inner) => inner.mention(),
            _ => place_to_widen(operand),
        },
    })
}

/// The first value of a sum that a Triton loop carries, which gives the sum its type.
fn start_of_sum(operation: &Int, context: &Context) -> Option<Span> {
    let step = context.code_at(operation.site()?).into_iter().next()?;
    let StmtKind::Assign(Target::Bind(name, _), _) = &step.parent()?.stmt()?.kind else { return None };
    let variable = Variable::named(name, &step)?;
    let [Definition::Value(start), _, ..] = &variable.definitions[..] else { return None };
    let is_triton = matches!(Cast::at(start, context)?.library?, Library::Triton | Library::Gluon);
    let is_step =
        variable.reads().iter().any(|read| read.outwards().any(|at| at.identity() == step.identity()));
    (is_triton && is_step).then_some(start.expr()?.span)
}

/// Whether the expression is the left side of `+=` or the like, where a cast cannot go.
fn is_assigned_to(place: &Cursor) -> bool {
    let span = place.expr().map(|expr| expr.span);
    place.outwards().any(|at| {
        let target = match (at.stmt().map(|stmt| &stmt.kind), at.expr().map(|expr| &expr.kind)) {
            (Some(StmtKind::Assign(target, _)), _) => target,
            (_, Some(ExprKind::Assign(target, _))) => &**target,
            _ => return false,
        };
        match target {
            Target::Bind(_, own)
            | Target::Update(_, own)
            | Target::Attribute(.., own)
            | Target::Index(.., own) => Some(*own) == span,
            _ => false,
        }
    })
}

/// Whether no other caller or branch can put there what a cast refuses, such as `None`, `_` or a tuple.
fn is_always_an_integer(place: &Cursor, language: Language) -> bool {
    let (mut waiting, mut seen) = (vec![place.clone()], Vec::new());
    while let Some(at) = waiting.pop() {
        if seen.contains(&at.identity()) {
            continue;
        }
        seen.push(at.identity());
        match at.expr().map(|expr| &expr.kind) {
            Some(ExprKind::Literal(Literal::None) | ExprKind::Tuple(_) | ExprKind::List(_)) => return false,
            Some(ExprKind::Conditional(parts)) => {
                waiting.extend(parts[1..].iter().map(|side| at.child(side)))
            }
            Some(ExprKind::Unary(_, inner)) => waiting.push(at.child(inner)),
            _ => {}
        }
        let Some(variable) = Variable::at(&at) else { continue };
        for definition in &variable.definitions {
            match definition {
                Definition::Value(value) => waiting.push(value.clone()),
                Definition::Parameter(it) if !has_one_type(it, &variable.scope, language) => return false,
                _ => {}
            }
        }
    }
    true
}

/// Whether every call of the function at `scope` passes the same type for `parameter`.
fn has_one_type<'a>(parameter: &'a Parameter, scope: &Cursor<'a>, language: Language) -> bool {
    match (language, &parameter.annotation) {
        (Language::Python, Some(ty)) => named_type(ty).is_some(),
        // A launch turns each of Python's integers into one of the library's.
        (Language::Python, None) => {
            let decorators = scope.functions().take(1).flat_map(|function| &function.decorators);
            let mut callees =
                decorators.map(|it| if let ExprKind::Call(callee, _) = &it.kind { callee } else { it });
            callees.any(|it| last_name(it) == Some("kernel"))
        }
        (Language::Cpp, Some(ty)) => Variable::at(&scope.child(ty))
            .is_none_or(|named| !named.definitions.iter().any(|it| matches!(it, Definition::Generic))),
        (Language::Cpp, None) => false,
        _ => true,
    }
}

/// The DSL forgets in a cast what an integer was promised to be a multiple of. The pointer then loses its
/// alignment, which a wide copy needs. A layout's own strides keep theirs.
fn loses_a_divisor(widening: &Widening) -> bool {
    let Arithmetic { value, terms, .. } = widening.arithmetic;
    let has_divisor = |int: &Int| match int.op() {
        Some(Op::Input(input)) => input.divisor() > 1 && input.kind() != InputKind::Loop,
        Some(Op::Cast(inner)) => int.divisor() != inner.divisor() && !widening.holds_a_wrap(inner),
        _ => false,
    };
    let found = terms.is_empty() && value.any_part(&has_divisor)
        || terms.iter().any(|term| term.coordinate.any_part(&has_divisor));
    found && widening.cast.library == Some(Library::Dsl)
}

fn fits_its_lines(edits: &[(Span, String)], context: &Context) -> bool {
    edits.iter().all(|(span, _)| {
        let source = context.files.source(span.file);
        let line = source.line_bytes(source.position(span.start as usize).line).unwrap_or_default();
        let on_it = edits.iter().filter(|(other, _)| line.contains(&(other.start as usize)));
        line.len() + on_it.map(|(other, text)| text.len() - other.bytes().len()).sum::<usize>()
            <= FORTRAN_COLUMNS
    })
}
