//! `argparse`. Options take their defaults, which are often the only sizes that a file shows.

use super::records::Namespace;
use super::{first_argument, method, nothing};
use crate::eval::{Arguments, Call, Fingerprint, Machine, Model, Native, Outcome, TableId, Unknown, Value};
use crate::ir::Name;
use crate::source::Span;

/// Holds the value of each option under its destination.
#[derive(Debug)]
struct Parser(TableId);

pub(super) const MODULE: &[Native] = &[
    Native::new("ArgumentParser", new_parser),
    Native::new("Namespace", |call| Ok(Namespace::of(call.machine, call.arguments.keywords.clone()))),
];

const METHODS: &[Native] = &[
    Native::new("add_argument", add_argument),
    Native::new("add_argument_group", first_argument),
    Native::new("add_mutually_exclusive_group", first_argument),
    Native::new("set_defaults", |call| {
        let table = table(call)?;
        call.arguments
            .keywords
            .clone()
            .into_iter()
            .for_each(|(name, value)| call.machine.set_field(table, name, value));
        Ok(Value::None)
    }),
    Native::new("parse_args", parse),
    Native::new("parse_known_args", |call| Ok(Value::tuple([parse(call)?, call.machine.new_list([])]))),
    Native::new("print_help", nothing),
    Native::new("error", super::standard::exit),
    Native::new("exit", super::standard::exit),
];

impl Model for Parser {
    fn kind(&self) -> &'static str {
        "an argument parser"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.table(self.0);
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        method(METHODS, this, name)
    }
}

fn new_parser(call: &mut Call) -> Outcome {
    let own = call.machine.new_table();
    let parents = call.arguments.keyword("parents").cloned().unwrap_or(Value::tuple([]));
    for parent in call.machine.items(&parents)? {
        let Parser(inherited) = parent.as_model().ok_or_else(|| parent.is_not("an argument parser"))?;
        call.machine
            .fields(*inherited)
            .into_iter()
            .for_each(|(name, value)| call.machine.set_field(own, name, value));
    }
    Ok(Value::model(Parser(own)))
}

fn table(call: &Call) -> Result<TableId, Unknown> {
    let parser = call.required(0, "self")?;
    parser.as_model().map(|Parser(table)| *table).ok_or_else(|| parser.is_not("an argument parser"))
}

fn add_argument(call: &mut Call) -> Outcome {
    let arguments = call.arguments.clone();
    let flags = arguments.positional.iter().skip(1).map(Value::as_text).collect::<Result<Vec<_>, _>>()?;
    let flag = flags.iter().find(|flag| flag.starts_with("--")).or(flags.first());
    let flag = flag.ok_or_else(|| Unknown::mistake("`add_argument` needs a name"))?;
    let text = |keyword: &str| arguments.keyword(keyword).and_then(|value| value.as_text().ok());
    let name: Name =
        text("dest").cloned().unwrap_or_else(|| flag.trim_start_matches('-').replace('-', "_").into());
    let is_required = match flag.starts_with('-') {
        true => arguments.keyword("required").is_some_and(|required| required.as_known().ok() != Some(0)),
        false => !text("nargs").is_some_and(|count| ["?", "*"].contains(&&**count)),
    };
    let value = match (
        arguments.keyword("default"),
        arguments.keyword("type"),
        text("action").map(|action| &**action),
    ) {
        _ if is_required => Unknown::input(&name, call.span).into(),
        (Some(default @ Value::Text(_)), Some(convert), _) => {
            call.machine.call(convert, Arguments::of([default.clone()]), call.span)
        }
        (Some(default), ..) => default.clone(),
        (None, _, Some("store_true")) => false.into(),
        (None, _, Some("store_false")) => true.into(),
        _ => Value::None,
    };
    // Of several options with one destination, the first gives the default.
    let table = table(call)?;
    if call.machine.field(table, &name).is_none() {
        call.machine.set_field(table, name, value);
    }
    Ok(Value::None)
}

fn parse(call: &mut Call) -> Outcome {
    // A list that the code spells out may override any default.
    if let Some(given @ (Value::List(_) | Value::Tuple(_))) = call.optional(1, "args")
        && !call.machine.items(&given)?.is_empty()
    {
        return Err(Unknown::because("a command line that the code spells out is not parsed"));
    }
    let options = call.machine.fields(table(call)?);
    Ok(Namespace::of(call.machine, options))
}
