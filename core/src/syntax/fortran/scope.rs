//! What each name stands for at the place being lowered.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::jumps::Jumps;
use super::specification::{Entity, Type};
use crate::ir::{Expr, Name, Stmt};

#[derive(Clone, Debug)]
pub(super) struct Variable {
    /// Its name in the IR.
    pub(super) name: Name,
    pub(super) role: Role,
    /// A `parameter`, or `intent(in)`.
    pub(super) is_constant: bool,
    pub(super) is_target: bool,
    pub(super) is_optional: bool,
    /// A dummy argument that is a copy of the actual one.
    pub(super) is_by_value: bool,
    pub(super) access: Access,
}

#[derive(Clone, Debug)]
pub(super) enum Role {
    Scalar,
    Array {
        /// Whether assigning to all of it may give it another shape.
        is_reallocated: bool,
        /// Whether its elements are followed, as those of a list of extents are.
        is_listed: bool,
    },
    /// A scalar of a derived type. Each component is a variable, such as `grid%x`.
    Structure {
        ty: Rc<DerivedType>,
        is_polymorphic: bool,
    },
    /// A procedure that this file defines.
    Procedure {
        dummies: usize,
    },
    /// A procedure that an interface describes: its dummy arguments, and whether it may change each.
    External(Rc<[(String, bool)]>),
    /// A generic name, with its specific procedures.
    Generic(Rc<[Variable]>),
    /// A namelist group, with the locations of its members.
    Namelist(Vec<Expr>),
}

/// How a variable's value is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Direct,
    /// It is a scalar `pointer` or `allocatable`, and holds a link to its value.
    Pointer,
    /// It is a component of such a scalar, and holds a link too.
    ThroughOwner,
    /// It may change at any time: it is `volatile`, or shares its storage with an array.
    Volatile,
    /// It is a variable of another file, whose type is not known.
    Foreign,
}

impl Variable {
    pub(super) fn new(name: Name, role: Role) -> Variable {
        Variable {
            name,
            role,
            is_constant: false,
            is_target: false,
            is_optional: false,
            is_by_value: false,
            access: Access::Direct,
        }
    }

    pub(super) fn constant(name: Name) -> Variable {
        Variable { is_constant: true, ..Variable::new(name, Role::Scalar) }
    }

    pub(super) fn is_array(&self) -> bool {
        matches!(self.role, Role::Array { .. })
    }

    pub(super) fn is_listed(&self) -> bool {
        matches!(self.role, Role::Array { is_listed: true, .. })
    }

    pub(super) fn is_data(&self) -> bool {
        matches!(self.role, Role::Scalar | Role::Array { .. } | Role::Structure { .. })
    }

    pub(super) fn is_linked(&self) -> bool {
        matches!(self.access, Access::Pointer | Access::ThroughOwner)
    }
}

#[derive(Debug, Default)]
pub(super) struct DerivedType {
    /// By key, those of its parent first.
    pub(super) components: Vec<(String, Entity)>,
    /// Each type-bound procedure, and what it calls with the object first, if that is known.
    pub(super) bindings: FxHashMap<String, Option<Name>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Scope {
    /// By key.
    pub(super) variables: FxHashMap<String, Variable>,
    /// The scalars that may also change under another name: targets, and the variables of other files.
    pub(super) aliased: Vec<Variable>,
    pub(super) types: FxHashMap<String, Rc<DerivedType>>,
    /// What `implicit` says of the names that start with a letter.
    pub(super) implicit: FxHashMap<char, Type>,
    /// Whether a name that is not declared here comes from another file, and is not implicitly typed.
    pub(super) has_foreign_names: bool,
    pub(super) is_implicit_none: bool,
}

/// What is known of the procedure being lowered.
#[derive(Debug, Default)]
pub(super) struct Procedure {
    /// What each of its `return` statements gives.
    pub(super) outcome: Option<Expr>,
    /// The number of dummy arguments in that.
    pub(super) outcome_size: usize,
    pub(super) is_device_code: bool,
    pub(super) jumps: Jumps,
    /// Whether assignments are under a `where` or a `forall`.
    pub(super) is_masked: bool,
    /// The array elements and the calls lowered so far.
    pub(super) accesses: usize,
}

#[derive(Debug, Default)]
pub(super) struct Scopes {
    /// Outermost first.
    pub(super) open: Vec<Scope>,
    pub(super) modules: FxHashMap<String, Scope>,
    /// The IR names of all that lives as long as the program: what modules hold, and what is saved or common.
    pub(super) file_names: FxHashSet<Name>,
    /// The variable for each place in a common block.
    pub(super) common: FxHashMap<String, Name>,
    /// Makes the saved and the common variables.
    pub(super) statics: Vec<Stmt>,
    /// The locations of the variables of the file.
    pub(super) file_variables: Vec<Expr>,
    /// The locations of those that have a value before any statement gives them one, or are common.
    pub(super) preset_variables: Vec<Expr>,
    /// Whether the file has a main program, so that it shows what happens after the initial values.
    pub(super) has_main: bool,
    pub(super) procedure: Procedure,
}

impl Scopes {
    pub(super) fn variable(&self, key: &str) -> Option<&Variable> {
        self.open.iter().rev().find_map(|scope| scope.variables.get(key))
    }

    /// What `key(...)` calls. `integer :: f` may only give the type of a function that is defined further out.
    pub(super) fn callable(&self, key: &str) -> Option<&Variable> {
        let mut all = self.open.iter().rev().filter_map(|scope| scope.variables.get(key));
        all.find(|variable| !matches!(variable.role, Role::Scalar))
    }

    pub(super) fn derived_type(&self, key: &str) -> Option<Rc<DerivedType>> {
        self.open.iter().rev().find_map(|scope| scope.types.get(key)).cloned()
    }

    pub(super) fn implicit_type(&self, key: &str) -> Option<&Type> {
        let letter = key.chars().next()?;
        self.open.iter().rev().find_map(|scope| scope.implicit.get(&letter))
    }

    pub(super) fn types_names_implicitly(&self) -> bool {
        self.open.iter().all(|scope| !scope.has_foreign_names && !scope.is_implicit_none)
    }

    pub(super) fn innermost(&mut self) -> &mut Scope {
        if self.open.is_empty() {
            self.open.push(Scope::default());
        }
        let last = self.open.len() - 1;
        &mut self.open[last]
    }

    pub(super) fn declare(&mut self, key: String, variable: Variable) {
        let scope = self.innermost();
        if matches!(variable.role, Role::Scalar) && (variable.is_target || variable.access == Access::Foreign)
        {
            scope.aliased.push(variable.clone());
        }
        scope.variables.insert(key, variable);
    }

    /// Makes `here` another name for the variable `there` and its components.
    pub(super) fn alias(&mut self, here: &str, there: &str) {
        let Some(variable) = self.variable(there).cloned() else { return };
        if let Role::Structure { ty, .. } = &variable.role {
            for (component, _) in &ty.components {
                self.alias(&format!("{here}%{component}"), &format!("{there}%{component}"));
            }
        }
        self.declare(here.into(), variable);
    }

    /// A name for a member of `module` that nothing else in the file has.
    pub(super) fn file_name(&mut self, module: &str, spelling: &str) -> Name {
        let name: Name = if self.file_names.contains(spelling) {
            format!("{module}::{spelling}").into()
        } else {
            spelling.into()
        };
        self.file_names.insert(name.clone());
        name
    }

    /// Makes the members of a module of this file visible. `renames` are pairs of the name here and
    /// the name there; with `is_only`, no others are taken.
    pub(super) fn use_module(&mut self, module: &str, renames: &[(String, String)], is_only: bool) {
        let Some(scope) = self.open.last_mut() else { return };
        let Some(module) = self.modules.get(module) else {
            let is_intrinsic = module.starts_with("iso_");
            scope.has_foreign_names |= !is_intrinsic && module != "cudafor";
            // `wp => real64`, whose meaning the library knows.
            let renamed = renames.iter().filter(|(here, there)| here != there && is_intrinsic);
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
        scope.aliased.extend(module.aliased.iter().cloned());
        scope.types.extend(module.types.clone());
        for (here, there) in renames {
            scope.types.extend(module.types.get(there).map(|ty| (here.clone(), ty.clone())));
        }
        scope.has_foreign_names |= module.has_foreign_names;
    }
}
