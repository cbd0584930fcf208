//! What only worksheets have: their notation, run-time integers, tensors over buffers and slices.
//! CuTe's own functions come from the shared models further down the chain.

mod catalogue;
mod integers;
mod memory;
mod notation;

pub(crate) use catalogue::{Entry, catalogue};

use crate::eval::{Arguments, Call, Library, Machine, Native, Outcome, Unknown, Value};
use crate::source::Span;
use crate::syntax::worksheet::{ASSERT, BASIS, CHAIN, DECLARE, ENTRY, LAYOUT, POINTER, SWIZZLE, UNPACK};
use crate::view::{AddressSpace, ElementType};

const FUNCTIONS: &[Native] = &[
    Native::new(LAYOUT, notation::layout),
    Native::new(CHAIN, notation::chain),
    Native::new(BASIS, notation::basis),
    Native::new(SWIZZLE, notation::swizzle),
    Native::new(POINTER, notation::pointer),
    Native::new(UNPACK, notation::unpack),
    Native::new(ENTRY, integers::entry),
    Native::new(DECLARE, integers::declare),
    Native::new(ASSERT, integers::assert),
    Native::new("Swizzle", notation::swizzle),
    Native::new("alloc", memory::alloc),
    Native::new("bytes", memory::bytes),
    Native::new("offset", memory::offset),
    Native::new("slice", memory::slice),
    Native::new("tensor", memory::tensor),
];

pub(super) struct Worksheet;

impl Library for Worksheet {
    fn item(&self, _: &mut Machine, path: &str, _: Span) -> Option<Value> {
        Native::find(FUNCTIONS, path)
            .or_else(|| ElementType::from_name(path).map(Value::Element))
            .or_else(|| AddressSpace::from_name(path).map(|space| Value::Text(space.name().into())))
    }

    /// A misspelt keyword or an argument too many would otherwise be ignored, and the answer be for another
    /// question.
    fn check_arguments(&self, call: &mut Call) -> Result<(), Unknown> {
        let Some(entry) = Entry::named(call.name) else { return Ok(()) };
        let Arguments { positional, keywords, spans, .. } = &mut call.arguments;
        if positional.len() > entry.parameters().count() && !entry.takes_more() {
            let why = format!("`{}` is given {} arguments", entry.signature, positional.len());
            return Err(Unknown::mistake(why + "; a tuple needs brackets around it"));
        }
        // `size[0](x)` passes its modes by this keyword, whatever the function.
        for (name, _) in keywords.iter().filter(|(name, _)| &**name != "mode") {
            let why = match entry.parameter_names().position(|own| own == &**name) {
                None => "there is no",
                Some(at) if at < positional.len() => "two values are given for the",
                Some(_) => continue,
            };
            return Err(Unknown::mistake(format!("{why} argument `{name}` of `{}`", entry.signature)));
        }
        // The shared models know a required argument by its place, and by other names than ours.
        while let Some(next) = entry.parameters().nth(positional.len())
            && let Some(at) = keywords.iter().position(|(name, _)| &**name == next)
        {
            positional.push(keywords.remove(at).1);
            spans.push(None);
        }
        Ok(())
    }

    fn call(&self, callee: &Value, call: &mut Call) -> Option<Outcome> {
        let Value::Element(element) = callee else { return None };
        Some(integers::convert(*element, call))
    }
}

/// Last in the chain: a name that gets this far is a mistake.
pub(super) struct Misspelt;

impl Library for Misspelt {
    fn item(&self, machine: &mut Machine, path: &str, _: Span) -> Option<Value> {
        if path.contains('.') {
            return None;
        }
        let defined = machine.names_in_scope();
        if let Err(unknown) = machine.spend(defined.len() as u64) {
            return Some(unknown.into());
        }
        let listed = catalogue().map(|entry| entry.name).chain(ElementType::short_names());
        let hint =
            match nearest(path, defined.iter().map(|name| &**name).chain(listed.map(|name| name as &str))) {
                Some(name) => format!("; did you mean `{name}`?"),
                None if path.len() <= 3 => format!("; `dyn {path}` would make it a run-time integer"),
                None => String::new(),
            };
        Some(Unknown::mistake(format!("`{path}` is not defined{hint}")).into())
    }
}

/// The candidate that `name` is most likely a slip for.
pub(crate) fn nearest<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let (name, allowed) = (name.to_lowercase(), (name.chars().count() / 3).min(8));
    let similar =
        candidates.filter(|candidate| candidate.len().abs_diff(name.len()) <= allowed && name.len() < 100);
    let scored = similar.map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate));
    scored
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, name)| name)
}

/// Calls one of CuTe's functions, whatever the worksheet has done with its name.
fn cute(call: &mut Call, name: &str, arguments: Arguments) -> Outcome {
    let function =
        super::cute::function(name).ok_or_else(|| Unknown::because(format!("`{name}` is not modelled")))?;
    Ok(call.machine.call(&function, arguments, call.span))
}
