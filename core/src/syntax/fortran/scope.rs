//! What each name stands for at the place being lowered.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::Entity;
use crate::ir::Name;

#[derive(Clone, Debug)]
pub(super) struct Variable {
    /// Its name in the IR.
    pub(super) name: Name,
    pub(super) is_array: bool,
    /// Whether a statement can give it another value or, if it is an array, another shape.
    pub(super) can_change: bool,
    /// Whether assigning to all of it reallocates it.
    pub(super) is_reallocated: bool,
    /// The keys of the variables that hold its components, after its own key and `%`.
    pub(super) components: Vec<String>,
    pub(super) is_dim3: bool,
}

impl Variable {
    pub(super) fn constant(name: Name) -> Variable {
        Variable {
            name,
            is_array: false,
            can_change: false,
            is_reallocated: false,
            components: Vec::new(),
            is_dim3: false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Scope {
    /// By key.
    pub(super) variables: FxHashMap<String, Variable>,
    /// The components of each derived type.
    pub(super) types: FxHashMap<String, Rc<[Entity]>>,
}

/// What is known of the procedure being lowered.
#[derive(Debug, Default)]
pub(super) struct Procedure {
    pub(super) result: Option<Name>,
    pub(super) has_goto: bool,
    /// The name of each enclosing loop, or an empty text.
    pub(super) loops: Vec<String>,
}

#[derive(Debug, Default)]
pub(super) struct Scopes {
    /// Outermost first.
    pub(super) open: Vec<Scope>,
    pub(super) modules: FxHashMap<String, Scope>,
    /// The IR names of all modules' variables.
    pub(super) file_variables: FxHashSet<Name>,
    /// For each procedure of the file, its dummy arguments and whether it may change each.
    pub(super) procedures: FxHashMap<String, Vec<(String, bool)>>,
    pub(super) procedure: Procedure,
}

impl Scopes {
    pub(super) fn variable(&self, key: &str) -> Option<&Variable> {
        self.open.iter().rev().find_map(|scope| scope.variables.get(key))
    }

    pub(super) fn derived_type(&self, key: &str) -> Option<Rc<[Entity]>> {
        self.open.iter().rev().find_map(|scope| scope.types.get(key)).cloned()
    }

    pub(super) fn declare(&mut self, key: String, variable: Variable) {
        if let Some(scope) = self.open.last_mut() {
            scope.variables.insert(key, variable);
        }
    }

    /// Makes the members of a module of this file visible. `renames` are pairs of the name here and
    /// the name there; with `is_only`, no others are taken.
    pub(super) fn use_module(&mut self, module: &str, renames: &[(String, String)], is_only: bool) {
        let Some(scope) = self.open.last_mut() else { return };
        let Some(module) = self.modules.get(module) else {
            // `wp => real64`, whose meaning the library knows.
            let renamed = renames.iter().filter(|(here, there)| here != there && module.starts_with("iso_"));
            let constants =
                renamed.map(|(here, there)| (here.clone(), Variable::constant(there.as_str().into())));
            return scope.variables.extend(constants);
        };
        for (key, variable) in &module.variables {
            let (owner, component) = key.split_at(key.find('%').unwrap_or(key.len()));
            let renamed = renames.iter().find(|(_, there)| there == owner).map(|(here, _)| here.as_str());
            if let Some(here) = renamed.or((!is_only).then_some(owner)) {
                scope.variables.insert(format!("{here}{component}"), variable.clone());
            }
        }
        scope.types.extend(module.types.clone());
    }
}
