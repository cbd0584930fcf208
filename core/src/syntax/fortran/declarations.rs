//! The specification part: gathers all that is said of each name, then declares it once.

use indexmap::IndexMap;
use tree_sitter::Node;

use super::scope::Variable;
use super::units::{dummies, result_name};
use super::{Lowering, child_of_kind, children, library};
use crate::ir::{Expr, ExprKind, Name, Stmt, StmtKind, Target};
use crate::source::Span;
use crate::syntax::tree::{fields, has_token};

/// The most components, nested ones included, that become variables for one derived-type variable.
const MAX_COMPONENTS: usize = 128;

/// A name as the declarations describe it.
#[derive(Clone, Debug, Default)]
pub(super) struct Entity {
    spelling: String,
    span: Span,
    ty: Option<Type>,
    /// In lower case, such as `device` or `intent(in)`.
    attributes: Vec<String>,
    bounds: Option<Expr>,
    initial: Option<Expr>,
    is_dummy: bool,
}

#[derive(Clone, Debug)]
enum Type {
    Intrinsic(Expr),
    Derived(String),
}

impl Entity {
    fn has(&self, attribute: &str) -> bool {
        self.attributes.iter().any(|own| own == attribute)
    }
}

type Entities = IndexMap<String, Entity>;

impl Lowering<'_> {
    /// Declares the names of a unit in the innermost scope. `module` is the unit's name if it is one.
    pub(super) fn specification(
        &mut self,
        items: &[Node],
        header: Option<Node>,
        module: Option<&str>,
    ) -> Vec<Stmt> {
        items.iter().filter(|item| item.kind() == "use_statement").for_each(|&item| self.use_statement(item));
        let mut entities = Entities::new();
        for &item in items.iter().filter(|item| !item.has_error()) {
            self.describe(item, &mut entities, module);
        }
        if let Some(header) = header {
            for dummy in dummies(header) {
                self.entity(dummy, &mut entities, module).is_dummy = true;
            }
            if let Some(result) = result_name(header) {
                let ty = header.child_by_field_name("type").map(|ty| self.type_of(ty));
                let result = self.entity(result, &mut entities, module);
                result.ty = result.ty.take().or(ty);
            }
        }
        // A bound may use a scalar dummy argument that is declared further down.
        let mut entities: Vec<_> = entities.into_iter().collect();
        entities.sort_by_key(|(_, entity)| !entity.has("parameter") && entity.bounds.is_some());
        let is_main = header.is_none() && module.is_none();
        let mut body = Vec::new();
        for (key, mut entity) in entities {
            // Elsewhere an initial value is saved between calls, so it tells nothing.
            entity.initial.take_if(|_| !is_main && !entity.attributes.iter().any(|own| own == "parameter"));
            let Some(name) = self.scopes.variable(&key).map(|variable| variable.name.clone()) else {
                continue;
            };
            self.declare(key, name, &entity, &mut body, &mut 0);
        }
        body
    }

    /// The names that these items declare with one of the `attributes`.
    pub(super) fn declared_with(&self, items: &[Node], attributes: &[&str]) -> Vec<String> {
        let is_one = |node: &Node| node.kind() == "type_qualifier" && attributes.contains(&&*self.key(*node));
        let declarations = items.iter().filter(|&&item| children(item).iter().any(is_one));
        let declarators = declarations.flat_map(|&item| fields(item, "declarator"));
        declarators.map(|declarator| self.key(declared_name(declarator))).collect()
    }

    fn use_statement(&mut self, statement: Node) {
        let Some(module) = child_of_kind(statement, "module_name") else { return };
        let only = child_of_kind(statement, "included_items");
        let renames =
            children(only.unwrap_or(statement)).into_iter().filter(|item| *item != module).map(|item| {
                let part = |at| self.key(item.named_child(at).unwrap_or(item));
                (part(0), part(1))
            });
        let (module, renames): (_, Vec<_>) = (self.key(module), renames.collect());
        // Copying a name costs far less than a statement.
        if self.can_imply(self.scopes.modules.get(&module).map_or(0, |module| module.variables.len() / 16)) {
            self.scopes.use_module(&module, &renames, only.is_some());
        }
    }

    /// The entry for a name. The name is visible from here on, for the bounds of later entities.
    fn entity<'e>(&mut self, name: Node, entities: &'e mut Entities, module: Option<&str>) -> &'e mut Entity {
        let (key, spelling, span) = (self.key(name), self.text(name), self.span(name));
        entities.entry(key.clone()).or_insert_with(|| {
            let mut name: Name = if module.is_some() { spelling.into() } else { key.as_str().into() };
            if let Some(module) = module {
                if self.scopes.file_variables.contains(&name) {
                    name = format!("{module}::{spelling}").into();
                }
                self.scopes.file_variables.insert(name.clone());
            }
            self.scopes.declare(key, Variable::constant(name));
            Entity { spelling: spelling.into(), span, ..Entity::default() }
        })
    }

    fn describe(&mut self, item: Node, entities: &mut Entities, module: Option<&str>) {
        match item.kind() {
            "variable_declaration" | "variable_modification" => self.declaration(item, entities, module),
            "parameter_statement" => {
                for assignment in children(item) {
                    if let [name, value] = children(assignment)[..] {
                        let initial = Some(self.expression(value));
                        let entity = self.entity(name, entities, module);
                        entity.attributes.push("parameter".into());
                        entity.initial = initial;
                    }
                }
            }
            "derived_type_definition" => {
                let header = child_of_kind(item, "derived_type_statement");
                let Some(name) = header.and_then(|header| child_of_kind(header, "type_name")) else { return };
                let mut components = Entities::new();
                self.scopes.open.push(Default::default());
                for part in self.items(item).into_iter().filter(|part| part.kind() == "variable_declaration")
                {
                    self.declaration(part, &mut components, None);
                }
                self.scopes.open.pop();
                let (key, components) = (self.key(name), components.into_values().collect());
                self.scopes.open.last_mut().map(|scope| scope.types.insert(key, components));
            }
            _ => {}
        }
    }

    fn declaration(&mut self, item: Node, entities: &mut Entities, module: Option<&str>) {
        let ty = item.child_by_field_name("type").map(|ty| self.type_of(ty));
        let (mut attributes, mut shared_bounds) = (Vec::new(), None);
        for qualifier in children(item) {
            let key = self.key(qualifier);
            match qualifier.kind() {
                "type_qualifier" if key.starts_with("dimension(") => {
                    shared_bounds = qualifier.named_child(0).map(|list| self.bounds(list));
                }
                "type_qualifier" => attributes.push(key),
                "variable_attributes" => attributes.extend(key.split(['(', ',', ')']).map(String::from)),
                _ => {}
            }
        }
        // `public :: f` and its like name things without declaring them.
        let declares = ty.is_some()
            || !attributes.iter().any(|own| matches!(own.as_str(), "public" | "private" | "protected"));
        for declarator in fields(item, "declarator").into_iter().filter(|_| declares) {
            let left = declarator.child_by_field_name("left").unwrap_or(declarator);
            let bounds = child_of_kind(left, "size").map(|size| self.bounds(size)).or(shared_bounds.clone());
            let initial = declarator.child_by_field_name("right").map(|value| self.expression(value));
            let entity = self.entity(declared_name(declarator), entities, module);
            entity.attributes.extend(attributes.iter().cloned());
            entity.ty = ty.clone().or(entity.ty.take());
            entity.bounds = bounds.or(entity.bounds.take());
            entity.initial = initial.or(entity.initial.take());
            // Later bounds may subscript it.
            let (is_array, key) = (entity.bounds.is_some(), self.key(declared_name(declarator)));
            let variable = self.scopes.open.last_mut().and_then(|scope| scope.variables.get_mut(&key));
            variable.into_iter().for_each(|variable| variable.is_array = is_array);
        }
    }

    fn type_of(&mut self, node: Node) -> Type {
        if node.kind() != "intrinsic_type" {
            return Type::Derived(
                node.child_by_field_name("name").map(|name| self.key(name)).unwrap_or_default(),
            );
        }
        let (span, key) = (self.span(node), self.key(node));
        let name = key.split(['(', '*']).next().unwrap_or("");
        let kind = node.child_by_field_name("kind");
        let value = kind.and_then(|kind| kind.named_child(0));
        let value = value.map(|value| self.expression(value.child_by_field_name("value").unwrap_or(value)));
        // `complex*16` counts both parts, and `complex(8)` one.
        let name = if name == "complex" && kind.is_some_and(|kind| has_token(kind, "*")) {
            "complex*"
        } else {
            name
        };
        Type::Intrinsic(library("type", [Expr::text(name, span)].into_iter().chain(value), span))
    }

    /// A pair of lower and upper bound for each dimension. One that is left out is `None`.
    pub(super) fn bounds(&mut self, list: Node) -> Expr {
        let dimensions: Vec<_> = children(list)
            .into_iter()
            .map(|dimension| {
                let span = self.span(dimension);
                let [lower, upper, _] = match dimension.kind() {
                    "extent_specifier" => self.triplet(dimension),
                    _ => [None, Some(self.expression(dimension)), None],
                };
                Expr::tuple([lower, upper].map(|bound| bound.unwrap_or(Expr::none(span))), span)
            })
            .collect();
        Expr::tuple(dimensions, self.span(list))
    }

    fn declare(&mut self, key: String, name: Name, entity: &Entity, body: &mut Vec<Stmt>, count: &mut usize) {
        let span = entity.span;
        let is_array = entity.bounds.is_some();
        let is_deferred = entity.has("allocatable") || entity.has("pointer");
        let mut variable = Variable {
            is_array,
            can_change: !entity.has("parameter") && (is_deferred || !is_array),
            is_reallocated: entity.has("allocatable") && !entity.has("device"),
            ..Variable::constant(name.clone())
        };
        let ty = match &entity.ty {
            Some(Type::Intrinsic(ty)) => ty.clone(),
            Some(Type::Derived(ty)) if !is_array => {
                variable.is_dim3 = ty == "dim3";
                variable.components = self.declare_components(&key, &name, ty, entity, body, count);
                return self.scopes.declare(key, variable);
            }
            Some(Type::Derived(_)) => Expr::none(span),
            None if key.starts_with(|first| ('i'..='n').contains(&first)) => intrinsic("integer", span),
            None => intrinsic("real", span),
        };
        let given = if entity.is_dummy {
            Some(ExprKind::Name(name.clone()).at(span))
        } else {
            entity.initial.clone()
        };
        let mut attributes = entity.attributes.join(" ");
        attributes += if entity.is_dummy { " dummy" } else { "" };
        let described = [
            Expr::text(&entity.spelling, span),
            ty,
            Expr::text(&attributes, span),
            given.unwrap_or(Expr::none(span)),
        ];
        let whole = entity.bounds.as_ref().map_or(span, |bounds| span.to(bounds.span));
        let value = library(
            if is_array { "array" } else { "scalar" },
            described.into_iter().chain(entity.bounds.clone()),
            whole,
        );
        body.push(StmtKind::Assign(Target::Bind(name, span), value).at(whole));
        self.scopes.declare(key, variable);
    }

    /// Declares `owner%component` for each component of the type `ty`, and gives their keys.
    fn declare_components(
        &mut self,
        key: &str,
        name: &str,
        ty: &str,
        owner: &Entity,
        body: &mut Vec<Stmt>,
        count: &mut usize,
    ) -> Vec<String> {
        let axis = |axis: &str| Entity {
            spelling: axis.into(),
            ty: Some(Type::Intrinsic(intrinsic("integer", owner.span))),
            ..Entity::default()
        };
        let components =
            if ty == "dim3" { Some(["x", "y", "z"].map(axis).into()) } else { self.scopes.derived_type(ty) };
        let mut keys = Vec::new();
        for component in components.iter().flat_map(|components| components.iter()) {
            // A type may point to itself.
            let is_link = matches!(&component.ty, Some(Type::Derived(inner)) if inner == ty);
            if is_link || *count >= MAX_COMPONENTS || !self.can_imply(1) {
                continue;
            }
            *count += 1;
            let own = component.spelling.to_ascii_lowercase();
            let spelling = format!("{}%{}", owner.spelling, component.spelling);
            let entity = Entity { spelling, span: owner.span, initial: None, ..component.clone() };
            self.declare(format!("{key}%{own}"), format!("{name}%{own}").into(), &entity, body, count);
            keys.push(own);
        }
        keys
    }
}

fn intrinsic(name: &str, span: Span) -> Expr {
    library("type", [Expr::text(name, span)], span)
}

fn declared_name(declarator: Node) -> Node {
    let left = declarator.child_by_field_name("left").unwrap_or(declarator);
    if left.kind() == "identifier" { left } else { left.named_child(0).unwrap_or(left) }
}
