//! Reading and changing variables, however they are reached.
//!
//! A *location* is what the library writes a value to: the address of a variable, the link that a scalar pointer
//! holds, or a tuple of the locations of a structure's components. `None` is no location.

use tree_sitter::Node;

use super::scope::{Access, Role, Variable};
use super::{Lowering, library, nowhere, read};
use crate::ir::{Expr, ExprKind, Name, StmtKind, Target};
use crate::source::Span;

/// The locations of all the variables of the file, and of those that may have a value which no statement gave them.
pub(super) const FILE_VARIABLES: &str = "@file";
pub(super) const PRESET_VARIABLES: &str = "@preset";

pub(super) fn address(name: &Name, span: Span) -> Expr {
    ExprKind::Address(Target::Update(name.clone(), nowhere(span)).into()).at(span)
}

impl Lowering<'_> {
    /// A tuple of what `part` gives for the key of each component of a structure.
    fn components(&self, key: &str, span: Span, part: impl Fn(&str) -> Expr) -> Option<Expr> {
        let Role::Structure { ty, .. } = &self.scopes.variable(key)?.role else { return None };
        let count = if self.can_imply(ty.components.len() / 16) { ty.components.len() } else { 0 };
        Some(Expr::tuple(ty.components[..count].iter().map(|(own, _)| part(&format!("{key}%{own}"))), span))
    }

    /// The value of the variable `key`.
    pub(super) fn value(&self, key: &str, span: Span) -> Expr {
        match self.scopes.variable(key) {
            Some(own) if own.is_linked() && !matches!(own.role, Role::Structure { .. }) => {
                library("load", [read(&own.name, span)], span)
            }
            _ => self.stored(key, span),
        }
    }

    /// The same, but a scalar pointer gives its link, which is what a call or a copy of its structure passes on.
    pub(super) fn stored(&self, key: &str, span: Span) -> Expr {
        let Some(variable) = self.scopes.variable(key) else {
            return Expr::unknown("this component is not followed", span);
        };
        if let Some(structure) = self.components(key, span, |part| self.stored(part, nowhere(span))) {
            return structure;
        }
        let held = read(&variable.name, span);
        if variable.access == Access::Volatile {
            library("unsettled", [held, Expr::text(key, span)], span)
        } else {
            held
        }
    }

    /// The location of the variable `key`, whether or not a statement here may change it.
    pub(super) fn location_of_any(&self, key: &str, span: Span) -> Expr {
        if let Some(structure) = self.components(key, span, |part| self.location_of_any(part, span)) {
            return structure;
        }
        match self.scopes.variable(key).filter(|variable| variable.is_data()) {
            Some(variable) => address(&variable.name, span),
            None => Expr::none(span),
        }
    }

    pub(super) fn location(&self, key: &str, span: Span) -> Expr {
        match self.scopes.variable(key) {
            Some(variable) if !variable.is_constant => self.location_of_any(key, span),
            _ => Expr::none(span),
        }
    }

    /// The location of the variable that `node` names, or of the array that it is a part of.
    pub(super) fn location_of_value(&self, node: Node) -> Expr {
        let span = self.span(node);
        let Some(array) = node.named_child(0).filter(|_| node.kind() == "call_expression") else {
            return self.location(&self.key(node), span);
        };
        let key = self.key(array);
        if self.scopes.variable(&key).is_some_and(Variable::is_listed) {
            library("some_of", [self.location(&key, span)], span)
        } else {
            Expr::none(span)
        }
    }

    /// The variable that an assignment to `key` changes. It comes from another file if nothing here declares it.
    pub(super) fn assigned_variable(&self, key: &str) -> Variable {
        self.scopes.variable(key).cloned().unwrap_or_else(|| Variable::new(key.into(), Role::Scalar))
    }

    /// Makes `value` what the variable `key` holds. `place` is where the editor lists it.
    pub(super) fn update(&self, key: &str, place: Span, value: Expr) -> StmtKind {
        let (variable, span) = (self.assigned_variable(key), value.span);
        if matches!(variable.role, Role::Structure { .. }) {
            return self.put(self.destination(key, place), value);
        }
        if variable.is_linked() {
            return self.put(read(&variable.name, nowhere(span)), value);
        }
        StmtKind::Assign(Target::Update(variable.name, place), value)
    }

    /// Where an assignment to a structure writes: to the target of one that is a pointer.
    fn destination(&self, key: &str, span: Span) -> Expr {
        match (self.components(key, span, |part| self.destination(part, span)), self.scopes.variable(key)) {
            (Some(structure), _) => structure,
            (_, Some(Variable { name, access: Access::ThroughOwner, .. })) => read(name, nowhere(span)),
            _ => self.location_of_any(key, span),
        }
    }

    /// Writes to a location. A pointer whose target is not known may point to any target.
    fn put(&self, location: Expr, value: Expr) -> StmtKind {
        let span = value.span;
        StmtKind::Expr(library("put", [location, value, self.targets(span)], span))
    }

    /// The locations of the scalars that a pointer may point to.
    pub(super) fn targets(&self, span: Span) -> Expr {
        Expr::tuple(self.addresses(|own| own.is_target && own.access == Access::Direct, span), span)
    }

    /// The locations of the variables that a procedure of another file may change unseen.
    pub(super) fn shared_with_other_files(&self, span: Span) -> Vec<Expr> {
        let mut locations = self.addresses(|own| own.access == Access::Foreign, span);
        locations.push(read(&PRESET_VARIABLES.into(), nowhere(span)));
        locations
    }

    fn addresses(&self, is_wanted: impl Fn(&Variable) -> bool, span: Span) -> Vec<Expr> {
        let variables = self.scopes.open.iter().flat_map(|scope| &scope.aliased);
        let wanted = variables.filter(|own| is_wanted(own) && self.can_imply(1));
        wanted.map(|own| address(&own.name, span)).collect()
    }

    /// Gives what lies at these locations values of which nothing is known. Arrays keep their shapes.
    pub(super) fn forget(&self, locations: impl IntoIterator<Item = Expr>, span: Span) -> StmtKind {
        StmtKind::Expr(library("forget", [Expr::tuple(locations, span), self.targets(span)], span))
    }

    /// The same, where arrays may also have been allocated anew, and pointers may point elsewhere.
    pub(super) fn forget_wholly(&self, locations: impl IntoIterator<Item = Expr>, span: Span) -> StmtKind {
        StmtKind::Expr(library("forget_wholly", [Expr::tuple(locations, span), self.targets(span)], span))
    }

    /// What a statement that cannot be read names, it may have changed.
    pub(super) fn forget_within(&self, node: Node) -> StmtKind {
        let (text, span) = (self.text(node).to_ascii_lowercase(), self.span(node));
        let words = text.split(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | '%')));
        let named = words.filter(|word| self.scopes.variable(word).is_some() && self.can_imply(1));
        self.forget_wholly(named.map(|word| self.location(word, span)), span)
    }

    /// A jump that is not followed may arrive with any values.
    pub(super) fn forget_locals(&self, span: Span) -> StmtKind {
        let scopes = self.scopes.open.iter().skip(1);
        let mut keys: Vec<&String> = scopes.flat_map(|scope| scope.variables.keys()).collect();
        keys.retain(|key| !key.contains('%') && self.can_imply(1));
        keys.sort();
        self.forget(keys.into_iter().map(|key| self.location(key, span)), span)
    }
}
