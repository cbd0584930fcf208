//! Declares the names of a specification part, and makes their variables.

use std::rc::Rc;

use super::calls::presence;
use super::scope::{Access, DerivedType, Role, Variable};
use super::specification::{Entity, Specification, Type, Unit};
use super::{Lowering, bind_hidden, library, nowhere, read};
use crate::ir::{Expr, Name, Stmt, StmtKind, Target};
use crate::source::Span;

/// The most components, nested ones included, that become variables for one derived-type variable.
const MAX_COMPONENTS: usize = 128;

/// Attributes that a component has from its structure.
const INHERITED: [&str; 4] = ["parameter", "intent(in)", "target", "volatile"];

/// The variables that one name stands for, as they are made.
struct Making {
    body: Vec<Stmt>,
    components: usize,
    /// Whether they outlive a call, so that they are made once and from then on keep their values.
    is_static: bool,
}

/// `dim3`, as `cudafor` defines it.
pub(super) fn dim3(span: Span) -> Rc<DerivedType> {
    let axis = |axis: &str| {
        let (ty, initial) = (Type::named("integer", span), super::expressions::default_integer(1, span));
        (
            axis.into(),
            Entity { spelling: axis.into(), ty: Some(ty), initial: Some(initial), ..Entity::default() },
        )
    };
    Rc::new(DerivedType { components: ["x", "y", "z"].map(axis).into(), ..DerivedType::default() })
}

impl Lowering<'_> {
    pub(super) fn declarations(&mut self, mut all: Specification) -> Vec<Stmt> {
        for (key, entity) in &mut all.entities {
            let letter =
                if key.starts_with(|first| ('i'..='n').contains(&first)) { "integer" } else { "real" };
            let implicit =
                || self.scopes.implicit_type(key).cloned().unwrap_or(Type::named(letter, entity.span));
            entity.ty = entity.ty.take().or_else(|| Some(implicit()));
        }
        let common = self.common_names(&all);
        // A bound may use a constant or a scalar dummy argument that is declared further down.
        let mut entities: Vec<_> = all.entities.into_iter().collect();
        entities.sort_by_key(|(_, entity)| match entity.has("parameter") {
            true => (0, entity.span.start),
            false => (1 + u32::from(entity.bounds.is_some()), entity.span.start),
        });
        let mut body = Vec::new();
        for (key, mut entity) in entities {
            let Some(own) = self.scopes.variable(&key).map(|variable| variable.name.clone()) else {
                continue;
            };
            if matches!(entity.ty, Some(Type::Procedure)) || entity.has("external") || entity.has("intrinsic")
            {
                self.declare_procedure(key, own, &entity);
                continue;
            }
            if entity.has("foreign") {
                let span = nowhere(entity.span);
                body.push(bind_hidden(&own, read(&own, span)).at(span));
                self.scopes
                    .declare(key, Variable { access: Access::Foreign, ..Variable::new(own, Role::Scalar) });
                continue;
            }
            let is_kept = entity.has("save") || entity.initial.is_some() || all.saves_all;
            let is_local = matches!(all.unit, Unit::Procedure(_) | Unit::Block);
            let is_variable = !["parameter", "dummy", "result"].iter().any(|own| entity.has(own));
            let mut is_saved = is_local && is_kept && is_variable;
            if is_saved && entity.bounds.is_some() && !entity.has("allocatable") && !entity.has("pointer") {
                // Only its elements could change, and those are not followed.
                entity.attributes.push("volatile".into());
                is_saved = false;
            }
            let span = entity.span;
            let shared = common.iter().find(|(member, _)| *member == key).map(|(_, name)| name.clone());
            let is_static = shared.is_some() || is_saved;
            let name = match shared {
                Some(name) => name,
                None if is_saved => self.saved_name(&key, all.unit, span),
                None => own.clone(),
            };
            let outlives_calls = is_static || (matches!(all.unit, Unit::Module(_)) && is_variable);
            let given = if entity.has("dummy") {
                read(&name, nowhere(span))
            } else if outlives_calls && (!self.scopes.has_main || entity.has("common")) {
                Expr::unknown("another procedure may have set it", span)
            } else {
                entity.initial.clone().unwrap_or(Expr::none(span))
            };
            if entity.has("optional") {
                body.push(
                    bind_hidden(&presence(&name), library("is_present", [given.clone()], span)).at(span),
                );
            }
            let mut making = Making { body, components: 0, is_static };
            self.declare(key.clone(), name.clone(), &entity, given, &mut making);
            body = making.body;
            // The bounds of other entities were lowered with its own name.
            if name != own && entity.bounds.is_none() && matches!(entity.ty, Some(Type::Intrinsic { .. })) {
                body.push(bind_hidden(&own, read(&name, nowhere(span))).at(span));
            }
            if outlives_calls && !is_saved {
                self.note_file_variable(&key, &entity);
            }
        }
        body
    }

    fn saved_name(&self, key: &str, unit: Unit, span: Span) -> Name {
        let owner =
            if let Unit::Procedure(header) = unit { header.child_by_field_name("name") } else { None };
        let name = format!("{}::{key}", owner.map_or("block".into(), |owner| self.key(owner)));
        if self.scopes.file_names.contains(name.as_str()) { format!("{name}@{}", span.start) } else { name }
            .into()
    }

    fn declare_procedure(&mut self, key: String, name: Name, entity: &Entity) {
        if entity.has("dummy") {
            self.scopes.declare(key, Variable::new(name, Role::Procedure { dummies: usize::MAX }));
        } else if matches!(entity.ty, Some(Type::Procedure)) && self.scopes.callable(&key).is_none() {
            // A procedure pointer.
            self.scopes.declare(key, Variable::new(name, Role::Generic([].into())));
        } else {
            self.scopes.innermost().variables.remove(&key);
        }
    }

    /// The scalars of a common block are variables of the file. Units share one if they agree on the types up to it.
    fn common_names(&mut self, all: &Specification) -> Vec<(String, Name)> {
        let mut names = Vec::new();
        for (block, members) in &all.common_blocks {
            let mut place = format!("{block}/");
            for (key, entity) in members.iter().filter_map(|key| Some((key, all.entities.get(key)?))) {
                let Some(Type::Intrinsic { spelling, .. }) = &entity.ty else { break };
                if !self.can_imply(place.len() / 16) {
                    break;
                }
                place += &format!("{spelling}{},", if entity.bounds.is_some() { "()" } else { "" });
                if entity.bounds.is_none() {
                    let name = format!("{key}@{}", entity.span.start).into();
                    names
                        .push((key.clone(), self.scopes.common.entry(place.clone()).or_insert(name).clone()));
                }
            }
        }
        names
    }

    fn note_file_variable(&mut self, key: &str, entity: &Entity) {
        let location = self.location_of_any(key, nowhere(entity.span));
        let is_scalar = matches!(self.scopes.variable(key), Some(Variable { role: Role::Scalar, .. }));
        if !is_scalar || entity.initial.is_some() || entity.has("common") {
            self.scopes.preset_variables.push(location.clone());
        }
        self.scopes.file_variables.push(location);
    }

    /// `given` is the actual argument or the initial value.
    fn declare(&mut self, key: String, name: Name, entity: &Entity, given: Expr, making: &mut Making) {
        let (span, is_array) = (entity.span, entity.bounds.is_some());
        let mut variable = Variable {
            is_constant: entity.has("parameter") || (entity.has("intent(in)") && !entity.has("pointer")),
            is_target: entity.has("target"),
            is_optional: entity.has("optional"),
            is_by_value: entity.has("value"),
            access: access(entity),
            ..Variable::new(name.clone(), Role::Scalar)
        };
        let mut attributes = entity.attributes.clone();
        let element = match &entity.ty {
            Some(Type::Intrinsic { spelling, element }) => {
                attributes.extend(spelling.starts_with("logical").then(|| "logical".into()));
                element.clone()
            }
            Some(Type::Derived { name: ty, is_polymorphic })
                if !is_array && let Some(ty) = self.scopes.derived_type(ty) =>
            {
                self.declare_components(&key, &name, &ty, entity, &given, making);
                variable.role = Role::Structure { ty, is_polymorphic: *is_polymorphic };
                return self.scopes.declare(key, variable);
            }
            _ => Expr::none(span),
        };
        if is_array {
            let is_listed = is_listed(entity);
            attributes.extend(is_listed.then(|| "listed".into()));
            let is_reallocated = entity.has("allocatable") && !entity.has("device");
            variable.role = Role::Array { is_reallocated, is_listed };
        }
        let whole = entity.bounds.as_ref().map_or(span, |bounds| span.to(bounds.span));
        let kept = read(&name, nowhere(span));
        let given = if making.is_static { library("or_initial", [kept, given], span) } else { given };
        let described =
            [Expr::text(&entity.spelling, span), element, Expr::text(&attributes.join(" "), span), given];
        let value = library(
            if is_array { "array" } else { "scalar" },
            described.into_iter().chain(entity.bounds.clone()),
            whole,
        );
        if making.is_static && self.scopes.file_names.insert(name.clone()) {
            self.scopes.statics.push(bind_hidden(&name, Expr::none(span)).at(span));
        }
        let target = if making.is_static { Target::Update(name, span) } else { Target::Bind(name, span) };
        making.body.push(StmtKind::Assign(target, value).at(whole));
        self.scopes.declare(key, variable);
    }

    /// Declares `owner%component` for each component of the type `ty`.
    fn declare_components(
        &mut self,
        key: &str,
        name: &str,
        ty: &Rc<DerivedType>,
        owner: &Entity,
        given: &Expr,
        making: &mut Making,
    ) {
        let span = owner.span;
        let whole: Name = format!("{name}@given").into();
        making.body.push(bind_hidden(&whole, given.clone()).at(span));
        for (at, (own, component)) in ty.components.iter().enumerate() {
            // A type may point to itself.
            let is_link = matches!(&component.ty, Some(Type::Derived { name, .. })
                if self.scopes.derived_type(name).is_some_and(|inner| Rc::ptr_eq(&inner, ty)));
            let is_procedure = matches!(component.ty, Some(Type::Procedure));
            if is_link || is_procedure || making.components >= MAX_COMPONENTS || !self.can_imply(1) {
                continue;
            }
            making.components += 1;
            let spelling = format!("{}%{}", owner.spelling, component.spelling);
            let mut entity = Entity { spelling, span, ..component.clone() };
            entity.attributes.extend(INHERITED.into_iter().filter(|own| owner.has(own)).map(String::from));
            if ["pointer", "allocatable", "linked"].iter().any(|own| owner.has(own)) {
                entity.attributes.extend(["linked".into(), "target".into()]);
            }
            let initial = component.initial.clone().unwrap_or(Expr::none(span));
            let given = match owner.has("intent(out)") {
                true => initial,
                false => {
                    library("component", [read(&whole, nowhere(span)), Expr::int(at, span), initial], span)
                }
            };
            self.declare(format!("{key}%{own}"), format!("{name}%{own}").into(), &entity, given, making);
        }
    }

    /// What a procedure leaves in the dummy argument `key`, for its caller to copy out.
    pub(super) fn output(&self, key: &str, span: Span) -> Option<Expr> {
        let variable = self.scopes.variable(key)?;
        (variable.is_data() && !variable.is_constant && !variable.is_by_value).then(|| self.stored(key, span))
    }
}

/// Whether the elements of an array are followed: integers on the host, which have no other name.
fn is_listed(entity: &Entity) -> bool {
    let is_integer =
        matches!(&entity.ty, Some(Type::Intrinsic { spelling, .. }) if spelling.starts_with("integer"));
    let is_shared = ["target", "pointer", "volatile", "common", "device", "managed", "constant", "shared"];
    is_integer && !is_shared.iter().any(|attribute| entity.has(attribute))
}

fn access(entity: &Entity) -> Access {
    let is_scalar = entity.bounds.is_none();
    if is_scalar && (entity.has("allocatable") || entity.has("pointer")) {
        Access::Pointer
    } else if entity.has("linked") {
        Access::ThroughOwner
    } else if is_scalar && entity.has("volatile") {
        Access::Volatile
    } else {
        Access::Direct
    }
}
