//! Functions, classes and imports.

use std::collections::VecDeque;
use std::sync::Arc;

use tree_sitter::Node;

use super::{Lowering, Scope, children, fields, first_child, has_token};
use crate::ir::{
    Class, Expr, ExprKind, Function, Import, ImportKind, Name, Parameter, ParameterKind, Shift, Stmt,
    StmtKind, Target,
};

/// A generator runs to its end at once, and gathers what it yields in a list of this name.
pub(super) const YIELDED: &str = "<yielded>";

impl Lowering<'_> {
    /// A `def` or a `class`, with any decorators. A function that an edit has left as it was is only moved.
    pub(super) fn definition(&mut self, whole: Node) -> Option<StmtKind> {
        let (span, key) = (self.span(whole), (self.depth, Name::from(self.text(whole))));
        let has_hole =
            self.holes.iter().any(|hole| hole.start < whole.end_byte() && whole.start_byte() < hole.end);
        if self.scope.is_function || has_hole {
            return self.new_definition(whole);
        }
        let assigned = self.scope.assigned.len();
        let mut lowered = match self.earlier.get_mut(&key).and_then(VecDeque::pop_front) {
            Some(earlier) => [earlier],
            None => [self.new_definition(whole)?.at(span)],
        };
        if lowered[0].span != span {
            Shift(span.start as i32 - lowered[0].span.start as i32).block(&mut lowered);
        }
        let ([lowered], stands_alone) =
            (lowered, self.refusal.is_none() && self.scope.assigned.len() == assigned);
        if stands_alone && matches!(lowered.kind, StmtKind::Function(_)) {
            self.functions.entry(key).or_default().push_back(lowered.clone());
        }
        Some(lowered.kind)
    }

    fn new_definition(&mut self, whole: Node) -> Option<StmtKind> {
        let node = whole.child_by_field_name("definition").unwrap_or(whole);
        let decorators = children(whole).into_iter().filter(|child| child.kind() == "decorator");
        let decorators = decorators.filter_map(first_child).map(|child| self.expression(child)).collect();
        let name: Name = self.text(node.child_by_field_name("name")?).into();
        let (span, body) = (self.span(whole), node.child_by_field_name("body")?);
        let is_class = node.kind() == "class_definition";
        let (parameters, captures) = self.parameters(node);
        let bound = parameters.iter().map(|parameter| (parameter.name.clone(), 0)).collect();
        let outer = std::mem::replace(
            &mut self.scope,
            Scope { is_class, is_function: !is_class, bound, ..Scope::default() },
        );
        let mut body = self.block(body);
        if std::mem::replace(&mut self.scope, outer).yields {
            let start =
                StmtKind::Assign(Target::Bind(YIELDED.into(), span), ExprKind::List(Vec::new()).at(span));
            body.insert(0, start.at(span));
            body.push(StmtKind::Return(Some(ExprKind::Name(YIELDED.into()).at(span))).at(span));
        }
        if is_class {
            let bases = node.child_by_field_name("superclasses").map(children).unwrap_or_default();
            let bases = bases.into_iter().filter(|base| base.kind() != "keyword_argument");
            let bases = bases.map(|base| self.expression(base)).collect();
            return Some(StmtKind::Class(Arc::new(Class {
                name,
                span,
                bases,
                decorators,
                body,
                ..Class::default()
            })));
        }
        let function = Function { name, span, parameters, captures, decorators, body, ..Function::default() };
        Some(StmtKind::Function(Arc::new(function)))
    }

    pub(super) fn lambda(&mut self, node: Node) -> Arc<Function> {
        let span = self.span(node);
        let body = vec![StmtKind::Return(Some(self.field(node, "body"))).at(span)];
        let (parameters, captures) = self.parameters(node);
        Arc::new(Function {
            name: "<lambda>".into(),
            span,
            parameters,
            captures,
            body,
            ..Function::default()
        })
    }

    pub(super) fn yielded(&mut self, node: Node) -> Expr {
        let span = self.span(node);
        self.scope.yields = true;
        let value = first_child(node).map_or(Expr::none(span), |value| self.expression(value));
        let method = if has_token(node, "from") { "extend" } else { "append" };
        let list = Box::new(ExprKind::Name(YIELDED.into()).at(span));
        ExprKind::Call(Box::new(ExprKind::Attribute(list, method.into()).at(span)), vec![value.into()])
            .at(span)
    }

    /// The parameters, and the defaults among them that have to be evaluated with the definition.
    fn parameters(&mut self, function: Node) -> (Vec<Parameter>, Vec<(Name, Expr)>) {
        let (mut parameters, mut captures) = (Vec::new(), Vec::new());
        let mut plain = ParameterKind::Plain;
        for node in function.child_by_field_name("parameters").map(children).unwrap_or_default() {
            let pattern = match node.kind() {
                "typed_parameter" => first_child(node).unwrap_or(node),
                _ => node.child_by_field_name("name").unwrap_or(node),
            };
            let (kind, name) = match pattern.kind() {
                "identifier" => (plain, Some(pattern)),
                "dictionary_splat_pattern" => (ParameterKind::RestKeywords, first_child(pattern)),
                "list_splat_pattern" | "keyword_separator" => {
                    plain = ParameterKind::KeywordOnly;
                    (ParameterKind::Rest, first_child(pattern))
                }
                _ => continue,
            };
            let Some(name) = name else { continue };
            let mut default = node.child_by_field_name("value").map(|default| self.expression(default));
            if let Some(default) = default.as_mut().filter(|own| !matches!(own.kind, ExprKind::Literal(_))) {
                let held: Name = format!("<default of {}>", self.text(name)).into();
                let read = ExprKind::Name(held.clone()).at(default.span);
                captures.push((held, std::mem::replace(default, read)));
            }
            parameters.push(Parameter {
                name: self.text(name).into(),
                span: self.span(name),
                kind,
                annotation: node.child_by_field_name("type").map(|annotation| self.expression(annotation)),
                default,
            });
        }
        parameters.shrink_to_fit();
        (parameters, captures)
    }

    pub(super) fn import(&mut self, node: Node, into: &mut Vec<Stmt>) {
        let span = self.span(node);
        let dotted = |node: Node| -> Name { self.text(node).replace(char::is_whitespace, "").into() };
        let names = fields(node, "name").into_iter().map(|item| {
            (
                dotted(item.child_by_field_name("name").unwrap_or(item)),
                item.child_by_field_name("alias").map(dotted),
            )
        });
        let mut push = |module, kind| into.push(StmtKind::Import(Import { module, kind }).at(span));
        match node.child_by_field_name("module_name").map(dotted) {
            Some(module) if has_token(node, "wildcard_import") => push(module, ImportKind::Everything),
            Some(module) => {
                let members = names.map(|(name, alias)| (name.clone(), alias.unwrap_or(name))).collect();
                push(module, ImportKind::Members(members));
            }
            None => {
                for (module, alias) in names {
                    // `import a.b` binds `a`; `b` is loaded when it is read as an attribute.
                    let root: Name = module.split('.').next().unwrap_or("").into();
                    match alias {
                        Some(alias) => push(module, ImportKind::Module(alias)),
                        None => push(root.clone(), ImportKind::Module(root)),
                    }
                }
            }
        }
    }
}
