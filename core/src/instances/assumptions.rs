//! `stridewise: assume` comments and named configurations: reading them, and finding those that have no effect.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::eval::{Stated, Statements};
use crate::ir::{self, ExprKind, Function, Name, Node, Stmt, StmtKind, Target};
use crate::project::{File, Files};
use crate::source::{Source, Span};
use crate::syntax::worksheet::assumptions;

/// Far more than any kernel has inputs.
const MAX_ASSUMPTIONS: usize = 256;

/// What would follow `stridewise: assume` in a comment, one string for each comment.
pub(crate) type Lists<'a> = &'a [String];

#[derive(Debug, Default)]
pub(crate) struct Assumptions {
    pub(crate) all: Vec<Assumption>,
    /// What could not be read.
    pub(crate) mistakes: Vec<(Span, String)>,
    /// The names in the program's code.
    pub(crate) names: FxHashSet<Name>,
}

#[derive(Debug)]
pub(crate) struct Assumption {
    pub(crate) name: Name,
    pub(crate) span: Span,
    /// Why it has no value as a worksheet's expression.
    pub(crate) mistake: Option<(Span, Name)>,
    /// Whether a later one uses it.
    pub(crate) is_helper: bool,
}

impl Assumptions {
    /// The comments of `file`, and then the `lists`, which so have the last word. Spans in those count from the
    /// start of the first, as if a line end joined them.
    pub(super) fn read(files: &Files, file: &File, lists: Lists) -> (Assumptions, Vec<Stated>) {
        let (mut read, mut stated, source) = (Assumptions::default(), Vec::new(), &file.text.source);
        for &comment in &file.text.comments {
            let Some((_, directive)) = source.snippet(comment).split_once("stridewise:") else { continue };
            let Some(list) = directive.trim_start().strip_prefix("assume") else { continue };
            let start = comment.end as usize - list.len();
            let list = Span::new(file.id, start..start + list.strip_suffix("*/").unwrap_or(list).len());
            read.add(source, list, enclosing(&file.module.body, comment, source), &mut stated);
        }
        files.add_text(Files::UNSAVED, lists.join("\n"));
        let mut start = 0;
        for list in lists {
            let span = Span::new(Files::UNSAVED, start..start + list.len());
            read.add(files.source(Files::UNSAVED), span, None, &mut stated);
            start += list.len() + 1;
        }
        (read, stated)
    }

    fn add(
        &mut self,
        source: &Source,
        list: Span,
        function: Option<&Arc<Function>>,
        stated: &mut Vec<Stated>,
    ) {
        let (found, mistake) = assumptions(source.text(), list);
        self.mistakes.extend(mistake);
        for assumption in found {
            if stated.len() == MAX_ASSUMPTIONS {
                return self
                    .mistakes
                    .push((list, format!("there are more than {MAX_ASSUMPTIONS} assumptions, the limit")));
            }
            let has_it = |function: &&Arc<Function>| {
                function
                    .parameters
                    .iter()
                    .chain(&function.generics)
                    .any(|own| own.name.eq_ignore_ascii_case(&assumption.name))
            };
            let function = function
                .filter(has_it)
                .map(|own| own.generics.first().map_or(own.span, |first| first.span.to(own.span)));
            let (name, span, value) = (assumption.name, assumption.span, assumption.value);
            stated.push(Stated { name, span, value, function });
        }
    }

    /// Notes what it takes to say why an assumption was not used, once the program has loaded its `files`.
    pub(super) fn look_over(&mut self, statements: &Statements, files: &Files) {
        let mut used_later = FxHashSet::default();
        for (stated, value) in statements.all.iter().zip(&statements.values).rev() {
            let is_helper = used_later.contains(stated.name.rsplit('.').next().unwrap_or(""));
            let (name, span, mistake) = (stated.name.clone(), stated.span, value.as_ref().err().cloned());
            self.all.insert(0, Assumption { name, span, mistake, is_helper });
            Node::Expr(&stated.value).walk(&mut |node| add_names(node, &mut used_later));
        }
        for file in files.iter().filter(|_| !self.all.is_empty()) {
            ir::walk(&file.module.body, &mut |node| add_names(node, &mut self.names));
        }
    }
}

fn add_names(node: Node, names: &mut FxHashSet<Name>) -> bool {
    let parameters = match node {
        Node::Function(function) => [&function.generics[..], &function.parameters],
        Node::Stmt(Stmt { kind: StmtKind::Template(template), .. }) => [&template.generics[..], &[]],
        _ => [&[][..]; 2],
    };
    names.extend(parameters.into_iter().flatten().map(|parameter| parameter.name.clone()));
    if let Node::Expr(ir::Expr { kind: ExprKind::Name(name) | ExprKind::Attribute(_, name), .. })
    | Node::Target(Target::Bind(name, _) | Target::Update(name, _) | Target::Attribute(_, name, _))
    | Node::Stmt(Stmt { kind: StmtKind::Field(name, _), .. }) = node
    {
        names.insert(name.clone());
    }
    true
}

/// The function that `comment` is in, or stands just above.
fn enclosing<'m>(body: &'m [Stmt], comment: Span, source: &Source) -> Option<&'m Arc<Function>> {
    let is_just_above = |span: Span| {
        let between = source.text().get(comment.end as usize..span.start as usize);
        let is_preamble = |line: &str| {
            ["#", "//", "!", "@", "template"].iter().any(|start| line.trim_start().starts_with(start))
        };
        between.is_some_and(|between| {
            let lines: Vec<&str> = between.split('\n').skip(1).collect();
            lines.split_last().is_some_and(|(_, whole)| whole.iter().all(|line| is_preamble(line)))
        })
    };
    body.iter().find_map(|stmt| match &stmt.kind {
        StmtKind::Function(function) if function.span.contains(comment) || is_just_above(function.span) => {
            enclosing(&function.body, comment, source).or(Some(function))
        }
        StmtKind::Class(class) if class.span.contains(comment) => enclosing(&class.body, comment, source),
        StmtKind::Block(inner) => enclosing(inner, comment, source),
        _ => None,
    })
}
