//! Giving generic parameters their values, and judging how well a definition fits.

use rustc_hash::FxHashSet;

use crate::eval::{Machine, Model, TableId, Unknown, Value};
use crate::ir::{Argument, ArgumentKind, Clause, Expr, ExprKind, Name, Parameter, ParameterKind};

/// How well arguments suit a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    No,
    /// Something that decides it is not known.
    Maybe,
    /// The higher, the more specific.
    Yes(u32),
}

impl Fit {
    pub(crate) const CONVERTED: Fit = Fit::Yes(1);
    pub(crate) const DEDUCED: Fit = Fit::Yes(4);
    pub(crate) const EXACT: Fit = Fit::Yes(16);

    pub(crate) fn exact_if(is_same: Option<bool>) -> Fit {
        is_same.map_or(Fit::Maybe, |is_same| if is_same { Fit::EXACT } else { Fit::No })
    }

    pub(super) fn and(self, other: Fit) -> Fit {
        match (self, other) {
            (Fit::No, _) | (_, Fit::No) => Fit::No,
            (Fit::Yes(a), Fit::Yes(b)) => Fit::Yes(a.saturating_add(b)),
            _ => Fit::Maybe,
        }
    }
}

/// The best of the candidates, or why that cannot be told. `None` if none fits.
pub(super) fn best<T>(name: &str, candidates: Vec<(Fit, T)>) -> Option<Result<T, Unknown>> {
    let viable: Vec<_> = candidates.into_iter().filter(|(fit, _)| *fit != Fit::No).collect();
    if viable.len() > 1 && viable.iter().any(|(fit, _)| *fit == Fit::Maybe) {
        return Some(Err(Unknown::because(format!("it is not known which `{name}` is meant"))));
    }
    let score = |(fit, _): &(Fit, T)| if let Fit::Yes(score) = fit { *score } else { 0 };
    viable.into_iter().max_by_key(score).map(|(_, chosen)| Ok(chosen))
}

/// A type that does not exist, such as `enable_if_t<false>`. A definition that needs it is no candidate.
#[derive(Debug)]
pub(crate) struct Absent;

impl Model for Absent {
    fn kind(&self) -> &'static str {
        "a type that does not exist"
    }
}

/// What deduction must know about a language's types.
pub(crate) trait Types {
    fn type_of(&self, machine: &mut Machine, value: &Value) -> Value;

    /// The arguments from which `constructor`, a library's template or builtin, makes `ty`.
    /// `Err` says how it fits if there are none to give.
    fn arguments_of(&self, constructor: &str, ty: &Value) -> Result<Vec<Value>, Fit>;

    /// Whether two types, or two constants, are the same.
    fn is_same(&self, a: &Value, b: &Value) -> Option<bool>;

    /// How well `value` suits a parameter of type `ty`.
    fn accepts(&self, ty: &Value, value: &Value) -> Fit;

    /// A value that stands for any that `generic` may be given, if its declared type has one.
    fn any_constant(&self, declared: &Value, generic: &Parameter) -> Option<Value>;

    /// What a generic parameter of the declared type holds when it is given `value`.
    fn constant(&self, declared: &Value, value: Value) -> Value;
}

/// One attempt to bind a definition's generic parameters, which are variables of the current scope.
pub(super) struct Deduction<'g> {
    generics: &'g [Parameter],
    pub(super) scope: TableId,
    given: FxHashSet<Name>,
    /// Comparisons that must wait until every parameter has a value.
    postponed: Vec<(&'g Expr, Value)>,
}

impl<'g> Deduction<'g> {
    /// Runs `body` in a new scope inside `outer`.
    pub(super) fn within<T>(
        machine: &mut Machine,
        outer: TableId,
        generics: &'g [Parameter],
        body: impl FnOnce(&mut Machine, &mut Deduction<'g>) -> T,
    ) -> T {
        let scope = machine.store.new_table(Some(outer));
        machine.store.table_mut(scope).holds_generics = true;
        let caller = std::mem::replace(&mut machine.scope, scope);
        let result = body(
            machine,
            &mut Deduction { generics, scope, given: FxHashSet::default(), postponed: Vec::new() },
        );
        machine.scope = caller;
        result
    }

    /// Binds the leading parameters to what was written between the angle brackets.
    pub(super) fn give(&mut self, machine: &mut Machine, values: &[Value]) -> Fit {
        let mut values = values.iter().cloned();
        for generic in self.generics {
            let value = match values.next() {
                Some(first) if generic.kind == ParameterKind::Rest => {
                    Value::tuple([first].into_iter().chain(&mut values))
                }
                Some(value) => value,
                None => break,
            };
            self.given.insert(generic.name.clone());
            machine.set_field(self.scope, generic.name.clone(), value);
        }
        if values.len() > 0 { Fit::No } else { Fit::Yes(0) }
    }

    fn open_generic(&self, pattern: &Expr) -> Option<&'g Parameter> {
        let ExprKind::Name(name) = &pattern.kind else { return None };
        self.generics.iter().find(|generic| generic.name == *name && !self.given.contains(name))
    }

    /// Whether `pattern` names a parameter that is still to be deduced.
    pub(super) fn depends(&self, pattern: &Expr) -> bool {
        match &pattern.kind {
            ExprKind::Name(_) => self.open_generic(pattern).is_some(),
            ExprKind::Attribute(inner, _) | ExprKind::Unary(_, inner) | ExprKind::Comprehension(inner, _) => {
                self.depends(inner)
            }
            ExprKind::Binary(_, a, b) | ExprKind::And(a, b) | ExprKind::Or(a, b) => {
                self.depends(a) || self.depends(b)
            }
            ExprKind::Conditional(parts) => parts.iter().any(|part| self.depends(part)),
            ExprKind::Call(callee, arguments) | ExprKind::Instantiate(callee, arguments) => {
                self.depends(callee) || arguments.iter().any(|argument| self.depends(&argument.value))
            }
            _ => false,
        }
    }

    pub(super) fn matches(&mut self, machine: &mut Machine, pattern: &'g Expr, actual: &Value) -> Fit {
        let Some(types) = machine.types() else { return Fit::Maybe };
        if let Some(generic) = self.open_generic(pattern) {
            return match machine.field(self.scope, &generic.name) {
                Some(earlier) if earlier.unknown_part().is_none() => {
                    if types.is_same(earlier, actual) == Some(false) { Fit::No } else { Fit::DEDUCED }
                }
                _ => {
                    machine.set_field(self.scope, generic.name.clone(), actual.clone());
                    Fit::DEDUCED
                }
            };
        }
        let parts = match &pattern.kind {
            ExprKind::Call(constructor, arguments) | ExprKind::Instantiate(constructor, arguments)
                if self.depends(pattern) =>
            {
                let constructor = machine.evaluate(constructor);
                machine.arguments_of(&constructor, actual).map(|parts| (arguments, parts))
            }
            _ => None,
        };
        match parts {
            Some((patterns, Ok(parts))) => {
                let before = self.postponed.len();
                let mut fit = self.matches_all(machine, patterns, &parts).and(Fit::CONVERTED);
                // No conversion makes a `Tile<8, T>` of a `Tile<16, T>`, or a `float[N]` of an `int[N]`, so what is fixed
                // has to agree.
                for (part, actual) in self.postponed.split_off(before) {
                    let is_exact = matches!(pattern.kind, ExprKind::Instantiate(..))
                        || matches!(actual, Value::Element(_));
                    if self.depends(part) || !is_exact {
                        self.postponed.push((part, actual));
                    } else {
                        fit = fit.and(Fit::exact_if(types.is_same(&machine.evaluate(part), &actual)));
                    }
                }
                fit
            }
            Some((_, Err(fit))) => fit,
            None => {
                self.postponed.push((pattern, actual.clone()));
                Fit::Yes(0)
            }
        }
    }

    /// Arguments beyond the patterns are taken to be defaults.
    pub(super) fn matches_all(
        &mut self,
        machine: &mut Machine,
        patterns: &'g [Argument],
        actual: &[Value],
    ) -> Fit {
        let mut fit = Fit::Yes(0);
        for (at, pattern) in patterns.iter().enumerate() {
            fit = fit.and(match (&pattern.kind, actual.get(at)) {
                (ArgumentKind::Spread, _) => {
                    self.matches_pack(machine, &pattern.value, &actual[at.min(actual.len())..])
                }
                (_, Some(actual)) => self.matches(machine, &pattern.value, actual),
                (_, None) => Fit::No,
            });
        }
        fit
    }

    /// `pattern...` against a run of types.
    pub(super) fn matches_pack(&mut self, machine: &mut Machine, pattern: &'g Expr, actual: &[Value]) -> Fit {
        let (item, pack) = match &pattern.kind {
            ExprKind::Comprehension(item, clauses) if let [Clause::For(_, pack)] = clauses.as_slice() => {
                (&**item, pack)
            }
            _ => (pattern, pattern),
        };
        let Some(pack) = self.open_generic(pack) else { return Fit::Maybe };
        let (mut fit, mut items) = (Fit::Yes(0), Vec::new());
        for actual in actual {
            let unknown = Value::from(Unknown::input(&pack.name, pack.span));
            machine.set_field(self.scope, pack.name.clone(), unknown.clone());
            let own = self.matches(machine, item, actual);
            fit = if matches!(own, Fit::Yes(_)) { fit } else { fit.and(own) };
            items.push(machine.field(self.scope, &pack.name).cloned().unwrap_or(unknown));
        }
        machine.set_field(self.scope, pack.name.clone(), Value::tuple(items));
        fit
    }

    /// Whether a parameter that needs a value was neither given nor deduced.
    pub(super) fn lacks_a_value(&self, machine: &Machine) -> bool {
        let mut needed =
            self.generics.iter().filter(|it| it.default.is_none() && it.kind != ParameterKind::Rest);
        needed.any(|generic| machine.field(self.scope, &generic.name).is_none())
    }

    /// Gives the remaining parameters their defaults, or leaves them unknown.
    pub(super) fn finish(&mut self, machine: &mut Machine, is_open: bool) -> Fit {
        let Some(types) = machine.types() else { return Fit::Maybe };
        let mut fit = Fit::Yes(0);
        for generic in self.generics {
            let value = match machine.field(self.scope, &generic.name) {
                Some(value) => value.clone(),
                None if generic.kind == ParameterKind::Rest && !is_open => Value::tuple([]),
                None => machine
                    .stated_generic(generic, is_open)
                    .unwrap_or_else(|| machine.left_out(generic, false)),
            };
            let declared = generic.annotation.as_ref().map(|annotation| machine.evaluate(annotation));
            if [Some(&value), declared.as_ref()]
                .into_iter()
                .flatten()
                .any(|it| it.as_model::<Absent>().is_some())
            {
                return Fit::No;
            } else if generic.default.is_some()
                && declared.as_ref().unwrap_or(&value).unknown_part().is_some()
            {
                fit = Fit::Maybe;
            }
            let value = match (declared, value) {
                (Some(declared), Value::Tuple(pack)) if generic.kind == ParameterKind::Rest => {
                    Value::tuple(pack.iter().map(|item| types.constant(&declared, item.clone())))
                }
                (Some(declared), value) => types.constant(&declared, value),
                (None, value) => value,
            };
            machine.note_binding(&generic.name, generic.span, &value, true);
            machine.set_field(self.scope, generic.name.clone(), value);
        }
        for (pattern, actual) in std::mem::take(&mut self.postponed) {
            let wanted = machine.evaluate(pattern);
            fit = fit.and(Fit::exact_if(types.is_same(&wanted, &actual)));
        }
        fit
    }

    /// Makes an input of each constant that is still without a value.
    pub(super) fn make_symbolic(&self, machine: &mut Machine) {
        for generic in self.generics.iter().filter(|generic| generic.kind != ParameterKind::Rest) {
            if let Some(Value::Unknown(_)) = machine.field(self.scope, &generic.name)
                && let Some(declared) =
                    generic.annotation.as_ref().map(|annotation| machine.evaluate(annotation))
                && let Some(constant) =
                    machine.types().and_then(|types| types.any_constant(&declared, generic))
            {
                machine.set_field(self.scope, generic.name.clone(), constant);
            }
        }
    }

    /// The value of each parameter, with packs spread out.
    pub(super) fn values(&self, machine: &Machine) -> Vec<Value> {
        let values =
            self.generics.iter().flat_map(|generic| match machine.field(self.scope, &generic.name) {
                Some(Value::Tuple(pack)) if generic.kind == ParameterKind::Rest => pack.to_vec(),
                other => other.into_iter().cloned().collect(),
            });
        values.collect()
    }

    /// A function's argument is converted to such a type, and need not have it. Says if there was one.
    pub(super) fn forget_postponed(&mut self) -> bool {
        !std::mem::take(&mut self.postponed).is_empty()
    }
}

impl Machine<'_> {
    pub(in crate::eval) fn types(&self) -> Option<&'static dyn Types> {
        self.toolchain.libraries.iter().find_map(|library| library.types())
    }

    /// `None` where `constructor` cannot be taken apart, as with an alias.
    fn arguments_of(&mut self, constructor: &Value, ty: &Value) -> Option<Result<Vec<Value>, Fit>> {
        let name = match (constructor, constructor.as_model()) {
            _ if matches!(ty, Value::Unknown(_) | Value::External(_)) => return Some(Err(Fit::Maybe)),
            (Value::Native(native), _) | (_, Some(super::Generic(native))) => native.name,
            _ => return self.template_arguments_of(constructor, ty),
        };
        Some(self.types()?.arguments_of(name, ty)).filter(|parts| !matches!(parts, Err(Fit::Maybe)))
    }
}
