//! What the top-level statements of a module define, change, import and mention.
//!
//! ```python
//! import cutlass.cute as cute     # 0: `cute` is an alias of `cutlass.cute`
//! SIZES = {}                      # 1: defines `SIZES`
//! def add(n): SIZES[n] = n        # 2: defines `add`, mentions `SIZES`
//! add(4)                          # 3: changes `SIZES`, through `add`
//! ```
//!
//! So the value of `SIZES` takes statements 1 and 3, and no others.

use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Expr, ExprKind, Import, ImportKind, Name, Node, Path, Stmt, StmtKind, Target};

/// What an import binds a name to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Alias {
    pub(crate) module: Name,
    pub(crate) member: Option<Name>,
}

#[derive(Debug, Default)]
pub(crate) struct Statement {
    /// The names that it binds or changes.
    pub(crate) names: Vec<Name>,
    /// Those of them that it only gives to a call, which cannot change a number or a string.
    pub(crate) lends: Vec<Name>,
    /// The module's own names and aliases that it mentions, also inside its functions. For an import,
    /// those that it binds.
    pub(crate) mentions: Vec<Path>,
    pub(crate) is_import: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Index {
    /// One for each of the module's statements.
    pub(crate) statements: Vec<Statement>,
    /// The imports of the whole module, those inside functions too.
    pub(crate) aliases: FxHashMap<Name, Vec<Alias>>,
    /// The modules that are imported whole, or included, in order.
    pub(crate) opened: Vec<Name>,
    /// Changes whenever an import does.
    pub(crate) imports_hash: u64,
    by_name: FxHashMap<Name, Vec<u32>>,
    /// The parts of the dotted paths that lead into imported modules.
    imported_words: FxHashSet<Name>,
}

/// What one statement does when it runs, and what its functions do when they are called.
#[derive(Default)]
struct Effects {
    binds: Vec<Name>,
    changes: Vec<Name>,
    /// The names that it gives to a call, or calls a method of, and drops the result.
    may_change: Vec<Name>,
    reads: Vec<Name>,
    changes_when_called: Vec<Name>,
    lends_when_called: Vec<Name>,
}

impl Index {
    pub(crate) fn of(body: &[Stmt]) -> Index {
        let mut index = Index::default();
        let mut imports = DefaultHasher::new();
        for stmt in body {
            let mut mentions = IndexSet::<Path, FxBuildHasher>::default();
            Node::Stmt(stmt).walk(&mut |node| match node {
                Node::Stmt(Stmt { kind: StmtKind::Import(import), .. }) => {
                    index.add_import(import, &mut imports);
                    false
                }
                Node::Expr(expr) => expr.path().map(|path| mentions.insert(path)).is_none(),
                _ => true,
            });
            let is_import = matches!(stmt.kind, StmtKind::Import(_));
            index.statements.push(Statement {
                mentions: mentions.into_iter().collect(),
                is_import,
                ..Statement::default()
            });
        }
        index.imports_hash = imports.finish();
        index.add_names(body);
        let Index { statements, aliases, opened, by_name, imported_words, .. } = &mut index;
        for statement in statements {
            if statement.is_import {
                statement.mentions =
                    statement.names.iter().map(|name| Path::from_iter([name.clone()])).collect();
            }
            let is_global = |path: &Path| aliases.contains_key(&path[0]) || by_name.contains_key(&path[0]);
            statement.mentions.retain(|path| is_global(path) || !opened.is_empty());
            statement.mentions.shrink_to_fit();
            let imported = statement.mentions.iter().filter(|path| aliases.contains_key(&path[0]));
            imported_words.extend(imported.flat_map(|path| path[1..].iter().cloned()));
        }
        index
    }

    fn add_import(&mut self, Import { module, kind }: &Import, hash: &mut DefaultHasher) {
        module.hash(hash);
        self.imported_words.extend(module.split('.').map(Name::from));
        let mut alias = |name: &Name, member: Option<&Name>| {
            (name, member).hash(hash);
            self.imported_words.extend(member.cloned());
            let alias = Alias { module: module.clone(), member: member.cloned() };
            let known = self.aliases.entry(name.clone()).or_default();
            if !known.contains(&alias) {
                known.push(alias);
            }
        };
        match kind {
            ImportKind::Module(name) => alias(name, None),
            ImportKind::Members(members) => {
                members.iter().for_each(|(member, name)| alias(name, Some(member)))
            }
            ImportKind::Everything | ImportKind::Pasted => self.opened.push(module.clone()),
        }
    }

    fn add_names(&mut self, body: &[Stmt]) {
        let effects: Vec<Effects> = body.iter().map(Effects::of).collect();
        let bound: FxHashSet<&Name> = effects.iter().flat_map(|own| &own.binds).collect();
        let mut definitions: FxHashMap<&Name, &Effects> = FxHashMap::default();
        for (stmt, own) in body.iter().zip(&effects) {
            if let StmtKind::Function(_) | StmtKind::Class(_) = stmt.kind {
                definitions.extend(own.binds.iter().map(|name| (name, own)));
            }
        }
        for (at, own) in effects.iter().enumerate() {
            let called = own.reads.iter().filter_map(|name| definitions.get(name));
            // A call cannot be told from one that changes nothing, which one that takes a class or a function rarely does.
            let is_data = |name: &&Name| !definitions.contains_key(name);
            let inner = called.clone().flat_map(|callee| &callee.changes_when_called).filter(is_data);
            let sure: Vec<&Name> = own.changes.iter().chain(inner).collect();
            let lent = own.may_change.iter().chain(called.flat_map(|callee| &callee.lends_when_called));
            let lent = lent.filter(|name| is_data(name) && !sure.contains(name) && !own.binds.contains(name));
            self.statements[at].lends = lent.clone().cloned().collect();
            let changed = sure.iter().copied().chain(lent);
            let changed = changed.filter(|name| bound.contains(name) && !self.aliases.contains_key(*name));
            for name in own.binds.iter().chain(changed) {
                let statements = self.by_name.entry(name.clone()).or_default();
                if statements.last() != Some(&(at as u32)) {
                    statements.push(at as u32);
                    self.statements[at].names.push(name.clone());
                }
            }
        }
    }

    /// The statements that bind or change `name`, in order.
    pub(crate) fn statements_of(&self, name: &str) -> &[u32] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether the module at the dotted `path`, or something in it, is imported.
    pub(crate) fn imports(&self, path: &str) -> bool {
        if !path.split('.').all(|word| self.imports_word(word)) {
            return false;
        }
        let is_inside = |module: &str| {
            module.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let matches = |Alias { module, member }: &Alias| {
            let rest = path.strip_prefix(&**module).and_then(|rest| rest.strip_prefix('.'));
            is_inside(module)
                || rest.is_some_and(|rest| {
                    member.as_ref().map_or_else(|| self.imports_word(rest), |own| **own == *rest)
                })
        };
        self.aliases.values().flatten().any(matches) || self.opened.iter().any(|module| is_inside(module))
    }

    /// Whether `word` is a part of an import's path, or an attribute that is read through one.
    pub(crate) fn imports_word(&self, word: &str) -> bool {
        self.imported_words.contains(word)
    }

    /// The dotted path outside the module that `expr` stands for, such as `cutlass.cute.jit` for `cute.jit`.
    pub(crate) fn imported_path(&self, expr: &Expr) -> Option<String> {
        let path = expr.path()?;
        let Alias { module, member } = self.aliases.get(&path[0])?.first()?;
        let parts: Vec<&str> =
            [module].into_iter().chain(member).chain(&path[1..]).map(|part| &**part).collect();
        Some(parts.join("."))
    }
}

impl Effects {
    fn of(stmt: &Stmt) -> Effects {
        let mut effects = Effects::default();
        Node::Stmt(stmt).walk(&mut |node| effects.add(node, true));
        effects
    }

    /// A name that is bound inside a class or a comprehension is not the module's, so not `is_global`.
    fn add(&mut self, node: Node, is_global: bool) -> bool {
        let mut binds = Vec::new();
        match node {
            Node::Function(function) => {
                let mut inner = Effects::default();
                super::walk(&function.body, &mut |node| inner.add(node, true));
                let changed = inner.changes.iter().chain(&inner.changes_when_called);
                let lent = inner.may_change.iter().chain(&inner.lends_when_called);
                let is_local = |name| {
                    inner.binds.contains(name) || function.parameters.iter().any(|own| own.name == *name)
                };
                self.changes_when_called.extend(changed.filter(|name| !is_local(name)).cloned());
                self.lends_when_called.extend(lent.filter(|name| !is_local(name)).cloned());
                return false;
            }
            Node::Stmt(Stmt { kind: StmtKind::Class(class), .. }) if is_global => {
                self.binds.push(class.name.clone());
                node.walk(&mut |inner| self.add(inner, false));
                return false;
            }
            Node::Expr(Expr { kind: ExprKind::Comprehension(..), .. }) if is_global => {
                node.walk(&mut |inner| self.add(inner, false));
                return false;
            }
            Node::Stmt(stmt) => match &stmt.kind {
                StmtKind::Function(function) => binds.push(&function.name),
                StmtKind::Import(Import { kind: ImportKind::Module(name), .. }) => binds.push(name),
                StmtKind::Import(Import { kind: ImportKind::Members(members), .. }) => {
                    binds.extend(members.iter().map(|(_, name)| name));
                }
                StmtKind::Expr(Expr { kind: ExprKind::Call(callee, arguments), .. }) => {
                    let receiver = Some(&**callee).filter(|callee| !matches!(callee.kind, ExprKind::Name(_)));
                    let given = receiver.into_iter().chain(arguments.iter().map(|argument| &argument.value));
                    self.may_change.extend(given.filter_map(root_of).cloned());
                }
                _ => {}
            },
            Node::Target(Target::Bind(name, _)) => binds.push(name),
            Node::Target(Target::Update(name, _)) => self.changes.push(name.clone()),
            Node::Target(Target::Attribute(object, ..) | Target::Index(object, ..)) => {
                self.changes.extend(root_of(object).cloned());
            }
            Node::Expr(Expr { kind: ExprKind::Name(name), .. }) => self.reads.push(name.clone()),
            _ => {}
        }
        if is_global {
            self.binds.extend(binds.into_iter().cloned());
        }
        true
    }
}

/// The `a` of `a.b[c]`.
fn root_of(expr: &Expr) -> Option<&Name> {
    match &expr.kind {
        ExprKind::Name(name) => Some(name),
        ExprKind::Attribute(object, _) | ExprKind::Index(object, _) => root_of(object),
        _ => None,
    }
}
