//! The user's class, alias and variable templates.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::deduce::{Deduction, Fit, best};
use crate::eval::inputs::Reads;
use crate::eval::machine::with_stack;
use crate::eval::{Arguments, Call, Fingerprint, Machine, Model, Outcome, TableId, Unknown, Value};
use crate::ir::{self, ArgumentKind, Expr, ExprKind, Node, StmtKind, Template};
use crate::source::Span;

const MAX_DEPTH: usize = 100;
/// How many instances of one template are remembered. Looking among them takes linear time.
const MAX_REMEMBERED: usize = 256;

type Definition = (Arc<Template>, TableId);

/// A template and its specialisations.
#[derive(Clone, Debug, Default)]
struct Family {
    /// Its declarations, the first of which may hold the defaults and the last the body.
    primary: Vec<Definition>,
    specialisations: Vec<Definition>,
}

/// A family, by the table that holds it. Definitions stand outside any branch, so none is taken back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Handle(TableId);

impl Model for Family {
    fn kind(&self) -> &'static str {
        "the definitions of a template"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        for (template, scope) in self.primary.iter().chain(&self.specialisations) {
            into.code(template.span);
            into.data(&template.name);
            into.table(*scope);
        }
    }
}

impl Model for Handle {
    fn kind(&self) -> &'static str {
        "a template"
    }

    fn call(&self, _: &Value, _: &mut Call) -> Option<Outcome> {
        Some(Err(Unknown::because("the arguments of a class template are not deduced from its constructor")))
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.table(self.0);
    }
}

/// What a template gave for some arguments, and the globals that it read to do so.
struct Instance {
    arguments: Vec<Value>,
    outcome: Outcome,
    reads: Reads,
}

#[derive(Default)]
pub(in crate::eval) struct Templates {
    instances: FxHashMap<Handle, Arc<Vec<Arc<Instance>>>>,
    /// What each instantiated class, known by its members, was made from.
    origins: FxHashMap<TableId, (Handle, Arc<[Value]>)>,
    /// The user's additions to a library's namespaces.
    pub(in crate::eval) library_namespaces: Vec<TableId>,
    /// The templates of the program's file, to be run with unknown arguments if nothing uses them.
    waiting: Vec<Definition>,
    seen: FxHashSet<Span>,
    /// The templates being run.
    open: Vec<Span>,
    depth: usize,
}

impl Templates {
    pub(in crate::eval) fn fork(&self) -> Templates {
        let (instances, origins) = (self.instances.clone(), self.origins.clone());
        Templates {
            instances,
            origins,
            library_namespaces: self.library_namespaces.clone(),
            ..Templates::default()
        }
    }

    pub(in crate::eval) fn is_running(&self) -> bool {
        !self.open.is_empty()
    }
}

impl Machine<'_> {
    pub(in crate::eval) fn define_template(&mut self, template: &Arc<Template>) {
        self.store.capture(self.scope);
        let earlier = match template.pattern {
            Some(_) => self.look_up(&template.name, template.span),
            None => self.field(self.scope, &template.name).cloned(),
        };
        let handle = earlier.and_then(|earlier| self.family_of(&earlier)).unwrap_or_else(|| {
            let handle = Handle(self.new_table());
            // A specialisation of a library's template must not hide it.
            if template.pattern.is_none() {
                self.set_field(self.scope, template.name.clone(), Value::model(handle));
            }
            handle
        });
        let mut family = self.family(handle);
        let list = if template.pattern.is_some() { &mut family.specialisations } else { &mut family.primary };
        list.push((template.clone(), self.scope));
        self.store.set_for_good(handle.0, "".into(), Value::model(family));
        if self.definitions.are_noted
            && self.is_program(template.span)
            && self.templates.seen.insert(template.span)
        {
            self.templates.waiting.push((template.clone(), self.scope));
        }
    }

    fn family(&self, Handle(table): Handle) -> Family {
        self.field(table, "").and_then(Value::as_model).cloned().unwrap_or_default()
    }

    /// Inside a class template, its own name stands for the instance as well as for the template.
    pub(super) fn family_of(&self, value: &Value) -> Option<Handle> {
        match value {
            Value::Class(class) => self.templates.origins.get(&class.members).map(|(family, _)| *family),
            _ => value.as_model().copied(),
        }
    }

    /// The class that a template's bare name stands for, if its constructors have no say in that.
    pub(crate) fn instance_by_default(&mut self, template: &Value, constructor: &str) -> Option<Outcome> {
        let family = *template.as_model::<Handle>()?;
        let (definition, _) = self.family(family).primary.pop()?;
        let Template { generics, body, .. } = &*definition;
        let mut is_settled = generics.iter().all(|generic| generic.default.is_some());
        let mut look_at = |node: Node| {
            if let Node::Expr(Expr { kind: ExprKind::Name(name), .. }) = node {
                is_settled &= generics.iter().all(|generic| generic.name != *name);
            }
            true
        };
        ir::walk(body, &mut |node| {
            let Node::Function(method) = node else { return true };
            let parameters = method.parameters.iter().filter(|_| &*method.name == constructor);
            parameters.flat_map(|it| &it.annotation).for_each(|ty| Node::Expr(ty).walk(&mut look_at));
            false
        });
        is_settled.then(|| self.instantiate_template(family, Arguments::default()))
    }

    pub(super) fn instantiate_template(&mut self, family: Handle, given: Arguments) -> Outcome {
        given.rest.map_or(Ok(()), Err)?;
        if let Some(known) = self.remembered(family, &given.positional) {
            return known;
        } else if self.templates.depth >= MAX_DEPTH {
            return Err(self.give_up(format!("templates are nested more than {MAX_DEPTH} deep, the limit")));
        }
        self.templates.depth += 1;
        let outer = std::mem::take(&mut self.reads);
        let outcome = with_stack(|| self.choose_and_run(family, &given.positional));
        self.templates.depth -= 1;
        self.remember(family, given.positional, outcome.clone());
        let own = std::mem::replace(&mut self.reads, outer);
        self.reads.extend(own);
        outcome
    }

    fn remembered(&mut self, family: Handle, arguments: &[Value]) -> Option<Outcome> {
        let types = self.types()?;
        let is_same = |pair: (&Value, &Value)| match pair {
            // Either gives an instance that is unknown wherever it depends on the argument.
            (Value::Unknown(a), Value::Unknown(b)) => a.reason() == b.reason() && a.path() == b.path(),
            (a, b) => a.is_same(b) || types.is_same(a, b) == Some(true),
        };
        let is_for_these =
            |own: &[Value]| own.len() == arguments.len() && own.iter().zip(arguments).all(is_same);
        let found =
            self.templates.instances.get(&family)?.iter().rfind(|own| is_for_these(&own.arguments))?;
        for (hash, read) in &found.reads {
            self.reads.entry(*hash).or_insert_with(|| read.clone());
        }
        Some(found.outcome.clone())
    }

    fn remember(&mut self, family: Handle, arguments: Vec<Value>, outcome: Outcome) {
        let instances = Arc::make_mut(self.templates.instances.entry(family).or_default());
        if instances.len() >= MAX_REMEMBERED {
            instances.remove(0);
        }
        instances.push(Arc::new(Instance { arguments, outcome, reads: self.reads.clone() }));
    }

    fn choose_and_run(&mut self, family: Handle, given: &[Value]) -> Outcome {
        let Family { primary, specialisations } = self.family(family);
        let defaults =
            |(template, _): &&Definition| template.generics.iter().filter(|it| it.default.is_some()).count();
        let (declaration, outer) = primary
            .iter()
            .max_by_key(defaults)
            .ok_or_else(|| Unknown::because("a template is not defined"))?;
        let has_specialisations = !specialisations.is_empty();
        let (arguments, defaults) =
            Deduction::within(self, *outer, &declaration.generics, |machine, deduction| {
                deduction.give(machine, given);
                deduction.finish(machine, false);
                let arguments = deduction.values(machine);
                let defaults = arguments.iter().enumerate().map(|(at, argument)| {
                    let default = declaration.generics.get(at).and_then(|generic| generic.default.as_ref());
                    default.filter(|_| has_specialisations).is_some_and(|default| {
                        let default = machine.evaluate(default);
                        machine.types().is_some_and(|types| types.is_same(&default, argument) != Some(false))
                    })
                });
                let defaults: Vec<bool> = defaults.collect();
                (arguments, defaults)
            });
        if let Some(known) = self.remembered(family, &arguments) {
            return known;
        }

        self.spend(specialisations.len() as u64)?;
        let mut candidates: Vec<_> =
            specialisations.iter().map(|it| self.fit_specialisation(it, &arguments, &defaults)).collect();
        let body = primary.iter().rfind(|(template, _)| !template.body.is_empty());
        if let Some((template, outer)) = body {
            let scope = Deduction::within(self, *outer, &template.generics, |machine, deduction| {
                deduction.give(machine, &arguments);
                deduction.finish(machine, false);
                deduction.scope
            });
            candidates.push((Fit::Yes(0), (template.clone(), scope)));
        }
        let chosen = best(&declaration.name, candidates);
        let chosen = chosen.unwrap_or_else(|| {
            Err(Unknown::because(format!("no definition of `{}` fits", declaration.name)))
        });
        let (template, scope) = chosen.map_err(|unsure| {
            Value::first_unknown(&arguments)
                .or_else(|| arguments.iter().find_map(Value::open_constant))
                .unwrap_or(unsure)
        })?;

        // A template that names itself with the same arguments must not start again.
        let unfinished = Unknown::because(format!("`{}` depends on itself", template.name));
        let is_open =
            arguments.iter().any(|own| own.unknown_part().or_else(|| own.open_constant()).is_some());
        if is_open && self.templates.open.contains(&template.span) {
            return Err(Value::first_unknown(&arguments).unwrap_or(unfinished));
        }
        self.remember(family, arguments.clone(), Err(unfinished));
        let instance = self.run_template(&template, scope);
        if let Ok(Value::Class(class)) = &instance {
            self.templates.origins.entry(class.members).or_insert((family, arguments.as_slice().into()));
        }
        self.remember(family, arguments, instance.clone());
        instance
    }

    /// `defaults` says which arguments equal their default, and so may be left out of a pattern.
    fn fit_specialisation(
        &mut self,
        (template, outer): &Definition,
        arguments: &[Value],
        defaults: &[bool],
    ) -> (Fit, Definition) {
        Deduction::within(self, *outer, &template.generics, |machine, deduction| {
            let patterns = template.pattern.as_deref().unwrap_or_default();
            let is_variadic = patterns.last().is_some_and(|last| matches!(last.kind, ArgumentKind::Spread));
            let fit = match defaults.get(patterns.len()..).filter(|_| !is_variadic) {
                Some(left_out) if left_out.contains(&false) => Fit::No,
                _ => deduction.matches_all(machine, patterns, arguments),
            };
            let fit = if fit == Fit::No {
                fit
            } else {
                fit.and(deduction.finish(machine, false)).and(Fit::CONVERTED)
            };
            (fit, (template.clone(), deduction.scope))
        })
    }

    /// What a template does at compile time does not depend on the path that led to its use.
    fn run_template(&mut self, template: &Template, scope: TableId) -> Outcome {
        self.trace.entered.insert(template.span);
        self.templates.open.push(template.span);
        let outer = (std::mem::replace(&mut self.scope, scope), self.statement, self.has_aborted);
        let path = (
            std::mem::take(&mut self.guards),
            std::mem::take(&mut self.frames),
            self.definitions.open_class.take(),
        );
        self.store.capture(scope);
        self.execute_leniently(&template.body);
        (self.scope, self.statement, self.has_aborted) = outer;
        (self.guards, self.frames, self.definitions.open_class) = path;
        self.templates.open.pop();
        self.field(scope, &template.name)
            .cloned()
            .ok_or_else(|| Unknown::because(format!("`{}` has no definition", template.name)))
    }

    /// The arguments that the class template `constructor` was given to make `ty` or one of its bases.
    pub(super) fn template_arguments_of(
        &self,
        constructor: &Value,
        ty: &Value,
    ) -> Option<Result<Vec<Value>, Fit>> {
        let family = self.family_of(constructor)?;
        let is_alias = |(template, _): &Definition| matches!(template.body.first(), Some(it) if matches!(it.kind, StmtKind::Assign(..)));
        if self.family(family).primary.iter().any(is_alias) {
            return None;
        }
        let Value::Class(class) = ty else { return Some(Err(Fit::No)) };
        let mut origins = class.lineage().filter_map(|class| self.templates.origins.get(&class.members));
        Some(origins.find(|(own, _)| *own == family).map(|(_, arguments)| arguments.to_vec()).ok_or(Fit::No))
    }

    /// Runs the templates that nothing used, the last first since it may use the others. Says if there were any.
    pub(in crate::eval) fn run_unused_templates(
        &mut self,
        is_entered: impl Fn(&Machine, Span) -> bool,
    ) -> bool {
        let mut any = false;
        while let Some((template, outer)) = self.templates.waiting.pop().filter(|_| self.spend(1).is_ok()) {
            if !is_entered(self, template.span) {
                let scope = Deduction::within(self, outer, &template.generics, |machine, deduction| {
                    deduction.finish(machine, true);
                    deduction.scope
                });
                any |= self.run_template(&template, scope).is_ok();
            }
        }
        any
    }
}
