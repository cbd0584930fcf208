//! The specification part: gathers all that is said of each name, so that it can be declared once.

use std::rc::Rc;

use indexmap::IndexMap;
use tree_sitter::Node;

use super::expressions::default_integer;
use super::scope::{DerivedType, Role, Variable};
use super::units::{dummies, header, result_name};
use super::{Lowering, child_of_kind, children, library, read};
use crate::ir::{Expr, Name, Operator, Stmt};
use crate::num::BinOp;
use crate::source::Span;
use crate::syntax::tree::{fields, has_token};

/// What a specification part belongs to.
#[derive(Clone, Copy)]
pub(super) enum Unit<'u> {
    Module(&'u str),
    Main,
    /// With its heading.
    Procedure(Node<'u>),
    Block,
}

/// A name as the declarations describe it.
#[derive(Clone, Debug, Default)]
pub(super) struct Entity {
    pub(super) spelling: String,
    pub(super) span: Span,
    pub(super) ty: Option<Type>,
    /// In lower case, such as `device` or `intent(in)`. Also `dummy`, `result`, `common`, and `foreign` for a
    /// variable of another file.
    pub(super) attributes: Vec<String>,
    pub(super) bounds: Option<Expr>,
    pub(super) initial: Option<Expr>,
}

#[derive(Clone, Debug)]
pub(super) enum Type {
    /// `spelling` is its key, such as `integer(8)`.
    Intrinsic {
        spelling: String,
        element: Expr,
    },
    Derived {
        name: String,
        is_polymorphic: bool,
    },
    Procedure,
}

impl Entity {
    pub(super) fn has(&self, attribute: &str) -> bool {
        self.attributes.iter().any(|own| own == attribute)
    }
}

impl Type {
    pub(super) fn named(name: &str, span: Span) -> Type {
        Type::Intrinsic { spelling: name.into(), element: library("type", [Expr::text(name, span)], span) }
    }
}

/// All that one specification part says.
pub(super) struct Specification<'u> {
    pub(super) unit: Unit<'u>,
    pub(super) entities: IndexMap<String, Entity>,
    /// The keys of the members of each common block.
    pub(super) common_blocks: IndexMap<String, Vec<String>>,
    /// Whether a bare `save` saves every variable.
    pub(super) saves_all: bool,
}

impl Specification<'_> {
    fn of(unit: Unit) -> Specification {
        Specification { unit, entities: IndexMap::new(), common_blocks: IndexMap::new(), saves_all: false }
    }
}

impl Lowering<'_> {
    /// Declares the names of a unit in the innermost scope. Those that are `defined` may be implicitly typed.
    pub(super) fn specification(&mut self, items: &[Node], unit: Unit, defined: &[Node]) -> Vec<Stmt> {
        items.iter().filter(|item| item.kind() == "use_statement").for_each(|&item| self.use_statement(item));
        let mut all = Specification::of(unit);
        if let Unit::Procedure(header) = unit {
            let is_recursive = self.prefixes(header).iter().any(|prefix| prefix == "recursive");
            for dummy in dummies(header) {
                let attributes = &mut self.entity(dummy, &mut all).attributes;
                attributes.push("dummy".into());
                attributes.extend(is_recursive.then(|| "recursive".into()));
            }
        }
        let items: Vec<Node> = items.iter().copied().filter(|item| !item.has_error()).collect();
        items.iter().for_each(|&item| self.describe(item, &mut all));
        if let Unit::Procedure(header) = unit
            && let Some(result) = result_name(header)
        {
            let ty = header.child_by_field_name("type").map(|ty| self.type_of(ty));
            let result = self.entity(result, &mut all);
            result.ty = result.ty.take().or(ty);
            result.attributes.push("result".into());
        }
        for &name in defined {
            if self.scopes.variable(&self.key(name)).is_none() && self.macro_value(name).is_none() {
                let is_foreign = !self.scopes.types_names_implicitly();
                self.entity(name, &mut all).attributes.extend(is_foreign.then(|| "foreign".into()));
            }
        }
        let body = self.declarations(all);
        items.iter().for_each(|&item| self.group(item));
        body
    }

    pub(super) fn use_statement(&mut self, statement: Node) {
        let Some(module) = child_of_kind(statement, "module_name") else { return };
        let only = child_of_kind(statement, "included_items");
        let renames = children(only.unwrap_or(statement))
            .into_iter()
            .filter(|item| item.kind() != "module_name")
            .map(|item| {
                let part = |at| self.key(item.named_child(at).unwrap_or(item));
                (part(0), part(1))
            });
        let (module, renames): (_, Vec<_>) = (self.key(module), renames.collect());
        // Copying a name costs far less than a statement.
        if self.can_imply(
            self.scopes
                .modules
                .get(&module)
                .map_or(0, |module| module.variables.len() / 16 + module.aliased.len()),
        ) {
            self.scopes.use_module(&module, &renames, only.is_some());
        }
    }

    /// The entry for a name. The name is visible from here on, for the bounds of later entities.
    fn entity<'e>(&mut self, name: Node, all: &'e mut Specification) -> &'e mut Entity {
        let (key, spelling, span) = (self.key(name), self.text(name), self.span(name));
        let unit = all.unit;
        all.entities.entry(key.clone()).or_insert_with(|| {
            let is_dummy = matches!(unit, Unit::Procedure(header) if header.child_by_field_name("parameters").is_some_and(|list| self.span(list).contains(span)));
            let is_result = matches!(unit, Unit::Procedure(header) if result_name(header).is_some_and(|own| self.key(own) == key));
            let name: Name = match unit {
                Unit::Module(module) => self.scopes.file_name(module, spelling),
                // It may give no more than the type of a function, which it must not hide.
                _ if !is_dummy && !is_result && self.scopes.callable(&key).is_some_and(|own| !own.is_data()) => {
                    format!("{key}@local").into()
                }
                _ => key.as_str().into(),
            };
            self.scopes.declare(key, Variable::constant(name));
            Entity { spelling: spelling.into(), span, ..Entity::default() }
        })
    }

    fn describe(&mut self, item: Node, all: &mut Specification) {
        match item.kind() {
            "variable_declaration" | "variable_modification" => self.declaration(item, all),
            "parameter_statement" => {
                for assignment in children(item) {
                    if let [name, value] = children(assignment)[..] {
                        let initial = Some(self.expression(value));
                        let entity = self.entity(name, all);
                        entity.attributes.push("parameter".into());
                        entity.initial = initial;
                    }
                }
            }
            "enum" => self.enumeration(item, all),
            "derived_type_definition" => self.derived_type(item),
            "interface" => {
                for name in
                    children(item).into_iter().filter_map(|body| header(body)?.child_by_field_name("name"))
                {
                    if let Some(dummy) = all.entities.get_mut(&self.key(name)) {
                        dummy.ty = Some(Type::Procedure);
                    }
                }
            }
            "implicit_statement" => self.implicit(item),
            "common_statement" => self.common(item, all),
            "data_statement" => children(item).into_iter().for_each(|set| self.data(set, all)),
            "save_statement" => {
                all.saves_all |= item.named_child_count() == 0;
                for name in children(item).into_iter().filter(|name| name.kind() == "identifier") {
                    self.entity(name, all).attributes.push("save".into());
                }
            }
            "equivalence_statement" => {
                for member in children(item).into_iter().flat_map(children) {
                    self.entity(declared_name(member), all).attributes.push("volatile".into());
                }
            }
            "include_statement" | "preproc_include" => self.scopes.innermost().has_foreign_names = true,
            _ => {}
        }
    }

    fn declaration(&mut self, item: Node, all: &mut Specification) {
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
            let initial = declarator.child_by_field_name("right").map(|value| self.expression(value));
            let entity = self.declarator(declarator, shared_bounds.as_ref(), all);
            entity.attributes.extend(attributes.iter().cloned());
            entity.ty = ty.clone().or(entity.ty.take());
            entity.initial = initial.or(entity.initial.take());
        }
    }

    /// The entry for `a` or `a(n)`, with its bounds.
    fn declarator<'e>(
        &mut self,
        node: Node,
        bounds: Option<&Expr>,
        all: &'e mut Specification,
    ) -> &'e mut Entity {
        let (left, name) = (node.child_by_field_name("left").unwrap_or(node), declared_name(node));
        let bounds = child_of_kind(left, "size").map(|size| self.bounds(size)).or(bounds.cloned());
        let (key, entity) = (self.key(name), self.entity(name, all));
        // The editor lists an array at its declaration, and not at the heading that names it first.
        if bounds.is_some() || entity.bounds.is_none() {
            entity.span = self.span(name);
        }
        entity.bounds = bounds.or(entity.bounds.take());
        // Later bounds may subscript it.
        if let Some(variable) =
            self.scopes.innermost().variables.get_mut(&key).filter(|_| entity.bounds.is_some())
        {
            variable.role = Role::Array { is_reallocated: false, is_listed: false };
        }
        entity
    }

    fn enumeration(&mut self, item: Node, all: &mut Specification) {
        let mut next = default_integer(0, self.span(item));
        for declarator in children(item).into_iter().flat_map(|statement| fields(statement, "declarator")) {
            let (name, span) = (declared_name(declarator), self.span(declarator));
            let initial = self.field(declarator, "right").unwrap_or(next);
            let entity = self.entity(name, all);
            entity.attributes.push("parameter".into());
            (entity.ty, entity.initial) = (Some(Type::named("integer", span)), Some(initial));
            let own = read(&self.assigned_variable(&self.key(name)).name, span);
            next = Expr::binary(Operator::Basic(BinOp::Add), own, default_integer(1, span), span);
        }
    }

    fn implicit(&mut self, item: Node) {
        let mut ty = None;
        for part in children(item) {
            match part.kind() {
                "none" => self.scopes.innermost().is_implicit_none = true,
                "implicit_range" => {
                    let letters = self.key(part);
                    let (first, last) = (letters.chars().next(), letters.chars().next_back());
                    for letter in first.unwrap_or('z')..=last.unwrap_or('a') {
                        self.scopes.innermost().implicit.extend(ty.clone().map(|ty| (letter, ty)));
                    }
                }
                _ => ty = Some(self.type_of(part)),
            }
        }
    }

    fn common(&mut self, item: Node, all: &mut Specification) {
        for part in children(item) {
            let (block, members) = match (part.kind(), &children(part)[..]) {
                ("variable_group", [name, members @ ..]) => (self.key(*name), members.to_vec()),
                _ => (String::new(), vec![part]),
            };
            for member in members {
                self.declarator(member, None, all).attributes.push("common".into());
                all.common_blocks.entry(block.clone()).or_default().push(self.key(declared_name(member)));
            }
        }
    }

    /// `data n, m /1, 2/` gives scalars their values, and `data a /1, 2/` an array. Anything else is only saved.
    fn data(&mut self, set: Node, all: &mut Specification) {
        let [ref names @ .., values] = children(set)[..] else { return };
        let is_plain = values.child_by_field_name("repeat").is_none();
        let mut values: Vec<Expr> =
            children(values).into_iter().map(|value| self.expression(value)).collect();
        if names.len() == 1 && self.scopes.variable(&self.key(names[0])).is_some_and(Variable::is_array) {
            values = vec![library("constructor", values, self.span(set))];
        }
        let is_paired = is_plain && values.len() == names.len();
        for (at, &name) in names.iter().enumerate().filter(|(_, name)| name.kind() == "identifier") {
            let entity = self.entity(name, all);
            entity.attributes.push("save".into());
            entity.initial = is_paired.then(|| values[at].clone());
        }
    }

    fn derived_type(&mut self, item: Node) {
        let Some(heading) = child_of_kind(item, "derived_type_statement") else { return };
        let Some(name) = child_of_kind(heading, "type_name") else { return };
        let mut ty = DerivedType::default();
        let base = heading.child_by_field_name("base").and_then(|base| base.named_child(0));
        if let Some(base) = base.and_then(|base| self.scopes.derived_type(&self.key(base)))
            && self.can_imply(base.components.len())
        {
            (ty.components, ty.bindings) = (base.components.clone(), base.bindings.clone());
        }
        let mut own = Specification::of(Unit::Block);
        for part in self.items(item) {
            match part.kind() {
                // A component's name hides nothing from the bounds of the next.
                "variable_declaration" => {
                    self.scopes.open.push(Default::default());
                    self.declaration(part, &mut own);
                    self.scopes.open.pop();
                }
                "derived_type_procedures" => {
                    self.items(part).into_iter().for_each(|own| self.bind(own, &mut ty))
                }
                _ => {}
            }
        }
        ty.components.extend(own.entities);
        let key = self.key(name);
        self.scopes.innermost().types.insert(key, Rc::new(ty));
    }

    /// Notes the type-bound procedures that `statement` names.
    fn bind(&self, statement: Node, ty: &mut DerivedType) {
        let moves_object = |part: Node| {
            let key = self.key(part);
            part.kind() == "procedure_attribute" && (key == "nopass" || key.starts_with("pass("))
        };
        let is_plain =
            statement.kind() == "procedure_statement" && !children(statement).into_iter().any(moves_object);
        for declarator in fields(statement, "declarator") {
            let key = self.key(declarator);
            let (binding, procedure) = key.split_once("=>").unwrap_or((&key, &key));
            let procedure =
                self.scopes.callable(procedure).filter(|own| matches!(own.role, Role::Procedure { .. }));
            ty.bindings.insert(binding.into(), procedure.filter(|_| is_plain).map(|own| own.name.clone()));
        }
    }

    /// Declares a name that stands for others: a namelist group, or what an interface block names.
    fn group(&mut self, item: Node) {
        if item.kind() == "interface" {
            return self.interface(item);
        }
        for group in children(item).into_iter().filter(|_| item.kind() == "namelist_statement") {
            let [name, ref members @ ..] = children(group)[..] else { continue };
            let (key, span) = (self.key(name), self.span(name));
            let mut locations: Vec<Expr> =
                members.iter().map(|&own| self.location(&self.key(own), span)).collect();
            if let Some(Variable { role: Role::Namelist(earlier), .. }) =
                self.scopes.innermost().variables.remove(&key)
            {
                locations.extend(earlier);
            }
            self.scopes.declare(key.clone(), Variable::new(key.into(), Role::Namelist(locations)));
        }
    }

    fn interface(&mut self, item: Node) {
        let mut specifics = Vec::new();
        for part in self.items(item) {
            let names = match header(part) {
                Some(heading) => {
                    self.describe_external(part, heading);
                    heading.child_by_field_name("name").into_iter().collect()
                }
                None => fields(part, "declarator"),
            };
            specifics.extend(names.into_iter().map(|name| self.assigned_variable(&self.key(name))));
        }
        let heading = child_of_kind(item, "interface_statement");
        if let Some(name) = heading.and_then(|heading| child_of_kind(heading, "name")) {
            let key = self.key(name);
            // A generic name may be extended.
            if let Some(Variable { role: Role::Generic(earlier), .. }) = self.scopes.variable(&key)
                && self.can_imply(earlier.len())
            {
                specifics.extend(earlier.iter().cloned());
            }
            self.scopes.declare(key.clone(), Variable::new(key.into(), Role::Generic(specifics.into())));
        }
    }

    /// An interface to a procedure of another file says which arguments that may change.
    fn describe_external(&mut self, body: Node, heading: Node) {
        let Some(key) = heading.child_by_field_name("name").map(|name| self.key(name)) else { return };
        if self.scopes.variable(&key).is_some() {
            return;
        }
        let mut kept = Vec::new();
        for item in self.items(body) {
            if children(item).into_iter().any(|part| matches!(&*self.key(part), "value" | "intent(in)")) {
                kept.extend(fields(item, "declarator").into_iter().map(|own| self.key(declared_name(own))));
            }
        }
        let dummies =
            dummies(heading).into_iter().map(|dummy| (self.key(dummy), !kept.contains(&self.key(dummy))));
        let external = Variable::new(key.as_str().into(), Role::External(dummies.collect()));
        self.scopes.declare(key, external);
    }

    fn type_of(&mut self, node: Node) -> Type {
        let name = node.child_by_field_name("name");
        match node.kind() {
            "procedure" => Type::Procedure,
            "intrinsic_type" => {
                Type::Intrinsic { spelling: self.key(node), element: self.intrinsic_type(node) }
            }
            _ => Type::Derived {
                name: name.map(|name| self.key(name)).unwrap_or_default(),
                is_polymorphic: self.key(node).starts_with("class"),
            },
        }
    }

    pub(super) fn intrinsic_type(&mut self, node: Node) -> Expr {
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
        library("type", [Expr::text(name, span)].into_iter().chain(value), span)
    }

    /// A pair of lower and upper bound for each dimension. One that is left out is `None`.
    pub(super) fn bounds(&mut self, list: Node) -> Expr {
        let dimensions: Vec<_> = children(list)
            .into_iter()
            .map(|dimension| {
                let span = self.span(dimension);
                let [lower, upper, _] = match dimension.kind() {
                    "extent_specifier" => self.triplet(dimension),
                    "assumed_rank" => return Expr::unknown("its rank is not known", span),
                    _ => [None, Some(self.expression(dimension)), None],
                };
                Expr::tuple([lower, upper].map(|bound| bound.unwrap_or(Expr::none(span))), span)
            })
            .collect();
        Expr::tuple(dimensions, self.span(list))
    }
}

fn declared_name(declarator: Node) -> Node {
    let left = declarator.child_by_field_name("left").unwrap_or(declarator);
    if left.kind() == "identifier" { left } else { left.named_child(0).unwrap_or(left) }
}
