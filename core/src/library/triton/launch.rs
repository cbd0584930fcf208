//! `kernel[grid](...)`: one instance for each way in which Triton may compile the launch.
//!
//! Those are the tuner's configurations, the settings of the flags that the code leaves open, and the two
//! widths of a count that may pass 2^31.

use std::sync::Arc;

use super::arguments::{self, Named, size};
use super::kernel::{Kernel, Stage};
use super::roles::Roles;
use super::{Compiler, flags};
use crate::eval::{
    Arguments, Entry, GridWords, Guard, Launch, LaunchRequest, Machine, Native, Unknown, Value,
};
use crate::ir::{Name, ParameterKind};
use crate::num::{Int, IntType};
use crate::source::Span;

const WORDS: GridWords = GridWords {
    index: ["tl.program_id(0)", "tl.program_id(1)", "tl.program_id(2)"],
    size: ["tl.num_programs(0)", "tl.num_programs(1)", "tl.num_programs(2)"],
    ..GridWords::CUDA
};

/// `kernel.run(*arguments, grid=...)`, which `kernel[grid]` stands for.
pub(super) const RUN: Native = Native::new("run", |call| {
    let mut arguments = std::mem::take(&mut call.arguments);
    let kernel = arguments.shift().unwrap_or(Value::None);
    let kernel = kernel.as_model::<Kernel>().ok_or_else(|| kernel.is_not("a kernel"))?;
    let at = arguments.keywords.iter().position(|(name, _)| &**name == "grid");
    let grid = at.map_or(Value::unknown("there is no grid"), |at| arguments.keywords.remove(at).1);
    launch(call.machine, kernel, Some(&grid), arguments, call.span);
    Ok(Value::unknown("a compiled kernel is not followed"))
});

pub(super) fn with_grid(kernel: &Value, grid: &Value) -> Value {
    let arguments =
        Arguments { keywords: vec![("grid".into(), grid.clone())], ..Arguments::of([kernel.clone()]) };
    Value::Applied(Arc::new((RUN.into(), arguments)))
}

/// Without a `grid`, nothing in the code launches the kernel.
pub(super) fn launch(
    machine: &mut Machine,
    kernel: &Kernel,
    grid: Option<&Value>,
    given: Arguments,
    span: Span,
) {
    if grid.is_none() && kernel.closure.function.returns_a_value() {
        return;
    }
    let roles = Roles::of(machine, &kernel.closure);
    let parameters = &kernel.closure.function.parameters;
    let plain = parameters.iter().take_while(|own| own.kind == ParameterKind::Plain);
    let is_open = given.rest.is_some() || grid.is_none();
    let mut named: Named =
        plain.map(|own| own.name.clone()).zip(given.positional).chain(given.keywords).collect();
    arguments::complete(machine, kernel, &roles, &mut named, false);
    let mut choices = vec![(named, is_open)];
    for stage in &kernel.stages {
        let apply = |(named, is_open)| match stage {
            Stage::Autotune { configs, pruning } => tuned(machine, configs, pruning, named, is_open, span),
            Stage::Heuristics(functions) => {
                vec![derived(machine, kernel, &roles, functions, named, is_open, span)]
            }
        };
        choices = choices.into_iter().flat_map(apply).collect();
    }
    for (mut named, is_open) in choices {
        arguments::add_missing(machine, kernel, &mut named, is_open);
        arguments::complete(machine, kernel, &roles, &mut named, true);
        let sizes = grid.map_or([None, None, None], |grid| grid_sizes(machine, grid, &named, span));
        if grid.is_some() {
            let request =
                LaunchRequest { grid: sizes.clone(), counts_in_32_bits: true, ..LaunchRequest::default() };
            machine.request_launch(request, span);
        }
        for setting in flags::settings(machine, &roles, &named) {
            let before = match (grid, setting.is_guessed) {
                (None, _) if !roles.reads_its_index => Some(may_be_a_helper as fn(&mut Machine)),
                (_, true) => Some(has_guessed_flags as fn(&mut Machine)),
                _ => None,
            };
            for (named, conditions) in arguments::typed(machine, kernel, &setting.named, &sizes) {
                let fitted = sizes.clone().map(|size| size.map(|size| size.fitted(IntType::I32)));
                let launch = Launch::in_words(fitted, [None, None, None], IntType::I32, span, &WORDS);
                let entry = Entry {
                    compiler: Some(&Compiler),
                    convert: Some(arguments::cross),
                    before,
                    ..Entry::kernel(launch)
                };
                let arguments = Arguments { keywords: named.into_iter().collect(), ..Arguments::default() };
                let guards =
                    conditions.into_iter().chain(setting.conditions.iter().cloned()).map(Guard::Holds);
                machine.guarded(guards.collect(), |machine| {
                    machine.call(&Value::Function(kernel.closure.clone()), arguments.entering(entry), span)
                });
            }
        }
    }
}

fn has_guessed_flags(machine: &mut Machine) {
    machine.doubt(Unknown::because("it is not known when a flag of the kernel is set"));
}

/// Its parameters were taken for scalars, and a caller may well pass blocks.
fn may_be_a_helper(machine: &mut Machine) {
    machine.doubt(Unknown::because("nothing calls this helper").deciding_what_is_compiled());
}

fn dictionary(machine: &mut Machine, named: &Named) -> Value {
    machine.new_dict(named.iter().map(|(name, value)| (Value::Text(name.clone()), value.clone())))
}

fn names_and_values(machine: &mut Machine, dictionary: &Value) -> Result<Vec<(Name, Value)>, Unknown> {
    machine
        .entries(dictionary)?
        .into_iter()
        .map(|(name, value)| Ok((name.as_text()?.clone(), value)))
        .collect()
}

/// The arguments under each configuration that differs in more than its warps and stages. The flag says
/// whether more may be given than are known.
fn tuned(
    machine: &mut Machine,
    configs: &Value,
    pruning: &Value,
    named: Named,
    is_open: bool,
    span: Span,
) -> Vec<(Named, bool)> {
    let pruner = names_and_values(machine, pruning)
        .into_iter()
        .flatten()
        .find(|(name, _)| &**name == "early_config_prune");
    let configs = match pruner {
        Some((_, pruner)) if !matches!(pruner, Value::None) => {
            let given = Arguments::of([configs.clone(), dictionary(machine, &named)]);
            machine.call(&pruner, Arguments { keywords: named.clone().into_iter().collect(), ..given }, span)
        }
        _ => configs.clone(),
    };
    let Ok(configs) = machine.items(&configs) else { return vec![(named, true)] };
    let mut distinct: Vec<Vec<(Name, Value)>> = Vec::new();
    for config in &configs {
        let values = machine.attribute(config, "kwargs", span);
        let Ok(values) = names_and_values(machine, &values) else { return vec![(named, true)] };
        let is_same = |other: &Vec<(Name, Value)>| {
            other.len() == values.len()
                && other.iter().zip(&values).all(|(a, b)| a.0 == b.0 && a.1.is_same(&b.1))
        };
        if !distinct.iter().any(is_same) {
            distinct.push(values);
        }
    }
    if distinct.is_empty() {
        return vec![(named, is_open)];
    }
    distinct.into_iter().map(|values| (named.clone().into_iter().chain(values).collect(), is_open)).collect()
}

/// Adds what each heuristic makes of the arguments so far.
fn derived(
    machine: &mut Machine,
    kernel: &Kernel,
    roles: &Roles,
    functions: &Value,
    mut named: Named,
    is_open: bool,
    span: Span,
) -> (Named, bool) {
    let Ok(functions) = names_and_values(machine, functions) else { return (named, true) };
    if is_open {
        arguments::add_missing(machine, kernel, &mut named, true);
    }
    arguments::complete(machine, kernel, roles, &mut named, false);
    for (name, function) in functions {
        let so_far = dictionary(machine, &named);
        named.insert(name, machine.call(&function, Arguments::of([so_far]), span));
    }
    (named, is_open)
}

fn grid_sizes(machine: &mut Machine, grid: &Value, named: &Named, span: Span) -> [Option<Int>; 3] {
    let grid = match grid {
        Value::Function(_) | Value::Applied(_) => {
            let all = dictionary(machine, named);
            machine.call(grid, Arguments::of([all]), span)
        }
        sizes => sizes.clone(),
    };
    let Ok(sizes) = machine.items(&grid) else { return [None, None, None] };
    let sizes: Vec<Value> =
        sizes.iter().map(|own| size(machine, own).map_or_else(Value::Unknown, Value::Int)).collect();
    machine.launch_sizes(Some(Value::tuple(sizes)))
}
