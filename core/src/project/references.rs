//! Which top-level statements of Python files refer to which, through any imports.
//!
//! It says what is worth running: a test that leads to no kernel library is not, and neither is one that
//! cannot reach the file under analysis. It may see a reference that never runs, but misses none that is
//! spelt out.

use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{File, Files, Imported, lock};
use crate::ir::{Alias, Name};
use crate::source::FileId;
use crate::syntax::submodule;

/// Whose a module is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ModuleKind {
    /// A library in which kernels are written.
    Kernels,
    /// Another library whose source is never read.
    Modelled,
    User,
}

/// A top-level statement of a file, by its position.
pub(super) type Statement = (FileId, u32);

/// What one statement refers to.
#[derive(Debug, Default)]
pub(super) struct Edges {
    pub(super) statements: Vec<Statement>,
    names_kernel_library: bool,
}

/// What has been worked out, by a file's version and the statement.
#[derive(Debug, Default)]
pub(super) struct Known {
    edges: Mutex<FxHashMap<(u64, u32), Arc<Edges>>>,
    leads: Mutex<FxHashMap<(u64, u32), bool>>,
}

pub(crate) struct References<'a> {
    pub(super) known: &'a Known,
    pub(super) files: &'a Files<'a>,
    pub(super) kind_of: fn(&str) -> ModuleKind,
}

/// The search for what some mentions stand for.
#[derive(Default)]
struct Search {
    found: Edges,
    /// The names that are being looked for, since modules may import each other's.
    open: Vec<(FileId, Name)>,
}

impl References<'_> {
    pub(super) fn edges(&self, file: &File, statement: u32) -> Arc<Edges> {
        if let Some(known) = lock(&self.known.edges).get(&(file.version, statement)) {
            return known.clone();
        }
        let mut search = Search::default();
        for path in file.index().statements.get(statement as usize).iter().flat_map(|own| &own.mentions) {
            self.resolve(file, path, &mut search);
        }
        search.found.statements.sort();
        search.found.statements.dedup();
        lock(&self.known.edges).entry((file.version, statement)).or_insert(Arc::new(search.found)).clone()
    }

    /// Adds what `path` stands for in `file`, and says whether the file has such a name.
    fn resolve(&self, file: &File, path: &[Name], search: &mut Search) -> bool {
        let Some((head, rest)) = path.split_first() else { return true };
        if search.open.contains(&(file.id, head.clone())) {
            return false;
        }
        search.open.push((file.id, head.clone()));
        let index = file.index();
        let own = index.statements_of(head).iter().filter(|&&at| !index.statements[at as usize].is_import);
        search.found.statements.extend(own.map(|&at| (file.id, at)));
        for Alias { module, member } in index.aliases.get(head).into_iter().flatten() {
            let path: Vec<Name> = member.iter().chain(rest).cloned().collect();
            self.resolve_in(file, module, &path, search);
        }
        let is_found = index.aliases.contains_key(head)
            || !index.statements_of(head).is_empty()
            || index.opened.iter().rev().any(|module| self.resolve_in(file, module, path, search));
        search.open.pop();
        is_found
    }

    fn resolve_in(&self, from: &File, module: &Name, path: &[Name], search: &mut Search) -> bool {
        let kind = (self.kind_of)(module);
        search.found.names_kernel_library |= kind == ModuleKind::Kernels;
        if kind != ModuleKind::User {
            return false;
        }
        if let Imported::File(file) = self.files.import(from.id, module)
            && stacker::maybe_grow(64 << 10, 1 << 20, || self.resolve(self.files.get(file), path, search))
        {
            return true;
        }
        let Some((head, rest)) = path.split_first() else { return false };
        self.resolve_in(from, &submodule(module, head), rest, search)
    }

    /// Whether running `statement` of `file`, or calling what it defines, may use a kernel library.
    pub(crate) fn leads_to_kernels(&self, file: &File, statement: u32) -> bool {
        let mut seen = FxHashSet::from_iter([(file.version, statement)]);
        let mut path = vec![((file.version, statement), self.edges(file, statement), 0)];
        while let Some((node, edges, next)) = path.last_mut() {
            let known = lock(&self.known.leads).get(node).copied();
            if edges.names_kernel_library || known == Some(true) {
                lock(&self.known.leads).extend(path.iter().map(|(node, ..)| (*node, true)));
                return true;
            }
            let Some(&(file, statement)) = edges.statements.get(*next).filter(|_| known.is_none()) else {
                path.pop();
                continue;
            };
            *next += 1;
            if let Some(file) = self.files.load_again(file)
                && seen.insert((file.version, statement))
            {
                path.push(((file.version, statement), self.edges(file, statement), 0));
            }
        }
        lock(&self.known.leads).extend(seen.into_iter().map(|node| (node, false)));
        false
    }

    /// Whether an import at the top level of `file` names a kernel library.
    pub(crate) fn imports_kernel_library(&self, file: &File) -> bool {
        let index = file.index();
        let is_library = |module: &str| (self.kind_of)(module) == ModuleKind::Kernels;
        let is_alias_of_one = |name: &Name| {
            let names_one = |Alias { module, member }: &Alias| {
                is_library(module)
                    || member.as_ref().is_some_and(|member| is_library(&submodule(module, member)))
            };
            index.aliases.get(name).is_some_and(|aliases| aliases.iter().any(names_one))
        };
        index.opened.iter().any(|module| is_library(module))
            || index.statements.iter().flat_map(|statement| &statement.names).any(is_alias_of_one)
    }
}
