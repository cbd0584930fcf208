//! Declarations of variables, aliases, enumerations and namespaces, and the types in them.

use tree_sitter::Node;

use super::expr::{arithmetic, builtin_with};
use super::name::{number, variable};
use super::typing::LITERAL;
use super::{Lowerer, Meaning, child_of_kind, children, field, fields};
use crate::ir::{Expr, ExprKind, Name, Operator, Stmt, StmtKind, Target};
use crate::num::{BinOp, IntType};
use crate::source::Span;
use crate::syntax::cpp::preprocess::{Kind, Token};

/// What a declarator such as `*name[4] = value` says.
#[derive(Default)]
pub(super) struct Declarator<'t> {
    /// `None` for `auto`.
    pub ty: Option<Expr>,
    pub name: Option<Node<'t>>,
    pub value: Option<Node<'t>>,
    /// The part with the parameters, if it declares a function.
    pub function: Option<Node<'t>>,
    pub is_reference: bool,
    pub is_pack: bool,
    pub is_array: bool,
    pub is_pointer: bool,
}

fn bind(name: Name, at: Span, value: Expr, span: Span) -> Stmt {
    StmtKind::Assign(Target::Bind(name, at), value).at(span)
}

impl<'t> Lowerer<'t> {
    pub(super) fn declaration(&mut self, node: Node<'t>, out: &mut Vec<Stmt>) -> Option<()> {
        let span = self.span(node);
        match node.kind() {
            "declaration" | "field_declaration" => self.variables(node, out)?,
            "function_definition" => out.extend(self.function(node, Vec::new())),
            "template_declaration" => {
                self.scoped(|this| this.template(node)).map(|found| self.adopt(found, out))?
            }
            "template_instantiation" => {
                let name = self.declarator(None, field(node, "declarator")).name?;
                out.push(StmtKind::Expr(Expr::builtin("cpp.instantiate", [self.expr(name)], span)).at(span));
            }
            "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" => {
                let ty = self.specifier(node, out)?;
                out.extend(matches!(ty.kind, ExprKind::Instantiate(..)).then(|| StmtKind::Expr(ty).at(span)));
            }
            "alias_declaration" => {
                let (name, ty) = (field(node, "name")?, self.type_of(field(node, "type")?));
                out.push(self.alias(name, ty, span));
            }
            "type_definition" => {
                let base = self.specifier(field(node, "type")?, out);
                for declarator in fields(node, "declarator") {
                    let declared = self.declarator(base.clone(), Some(declarator));
                    let ty = declared
                        .ty
                        .unwrap_or_else(|| Expr::unknown("the type of a function is not modelled", span));
                    out.push(self.alias(declared.name?, ty, span));
                }
            }
            "using_declaration" => {
                let path = children(node).pop()?;
                let (last, value) = (self.tokens(path).last()?, self.expr(path));
                if self.has(node, "namespace") || self.has(node, "enum") {
                    out.push(StmtKind::Use(value).at(span));
                } else if !matches!(self.meaning(&last.text), Some(Meaning::Member(_))) {
                    out.push(bind(self.bare_name(last), self.span_of(last), value, span));
                }
            }
            "namespace_alias_definition" => {
                let [_, name, _, path @ .., _] = self.tokens(node) else { return None };
                out.push(bind(self.bare_name(name), self.span_of(name), self.path(path, span), span));
            }
            "linkage_specification" => self.statement(field(node, "body")?, out),
            "static_assert_declaration" => {
                let condition = self.expr_at(node, "condition")?;
                out.push(StmtKind::Expr(Expr::builtin("cpp.static_assert", [condition], span)).at(span))
            }
            "concept_definition" => {}
            _ => return None,
        }
        Some(())
    }

    fn alias(&mut self, name: Node, ty: Expr, span: Span) -> Stmt {
        let text: Name = self.text(name).into();
        self.declare(&text, Meaning::Type);
        bind(text, self.span(name), ty, span)
    }

    /// A whole type, as in a cast or an alias.
    pub(super) fn type_of(&mut self, descriptor: Node<'t>) -> Expr {
        let base = field(descriptor, "type").and_then(|base| self.specifier(base, &mut Vec::new()));
        let ty = self.declarator(base, field(descriptor, "declarator")).ty;
        ty.unwrap_or_else(|| Expr::unknown("this type is not modelled", self.span(descriptor)))
    }

    /// The type before the declarators, or `None` for `auto`. What it defines goes to `out`.
    pub(super) fn specifier(&mut self, node: Node<'t>, out: &mut Vec<Stmt>) -> Option<Expr> {
        let span = self.span(node);
        match (node.kind(), field(node, "body")) {
            ("placeholder_type_specifier", _) => None,
            ("enum_specifier", Some(body)) => Some(self.enumeration(node, body, out)),
            ("struct_specifier" | "class_specifier" | "union_specifier", Some(_)) => {
                let class = self.class(node)?;
                let ty = variable(&class.name, span);
                out.push(StmtKind::Class(class.into()).at(span));
                Some(ty)
            }
            ("struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier", None) => {
                self.expr_at(node, "name")
            }
            _ => Some(self.expr(node)),
        }
    }

    fn enumeration(&mut self, node: Node<'t>, body: Node<'t>, out: &mut Vec<Stmt>) -> Expr {
        let span = self.span(node);
        let (mut next, mut members, mut aliases) = (number(0, IntType::I32, span), Vec::new(), Vec::new());
        for enumerator in children(body) {
            let Some(name) = field(enumerator, "name") else { continue };
            let (at, value) = (self.span(name), self.expr_at(enumerator, "value").unwrap_or(next));
            let value = Expr::builtin("cpp.enumerator", [value, Expr::text(self.text(name), at)], at);
            members.push(bind(self.text(name).into(), at, value, at));
            aliases.push(bind(self.text(name).into(), at, variable(self.text(name), at), at));
            next = arithmetic(
                Operator::Basic(BinOp::Add),
                variable(self.text(name), at),
                number(1, IntType::I32, at),
                at,
            );
        }
        let Some(name) = field(node, "name") else {
            out.extend(members);
            return variable("int", span);
        };
        let name = self.text(name);
        if !self.has(node, "class") && !self.has(node, "struct") {
            out.extend(std::mem::replace(&mut members, aliases));
        }
        out.push(StmtKind::Namespace(name.into(), members).at(span));
        variable(name, span)
    }

    /// Reads a declarator from the outside in, which builds its type from the inside out.
    pub(super) fn declarator(&mut self, ty: Option<Expr>, mut next: Option<Node<'t>>) -> Declarator<'t> {
        let mut declared = Declarator { ty, ..Declarator::default() };
        for _ in 0..16 {
            let Some(node) = next else { break };
            let span = self.span(node);
            next = field(node, "declarator");
            match node.kind().trim_start_matches("abstract_") {
                "init_declarator" => declared.value = field(node, "value"),
                "pointer_declarator" => {
                    declared.is_pointer = true;
                    declared.ty = declared.ty.map(|ty| Expr::builtin("cpp.pointer", [ty], span))
                }
                "array_declarator" => {
                    declared.is_array = true;
                    let length = self.expr_at(node, "size").unwrap_or_else(|| Expr::none(span));
                    declared.ty = declared.ty.map(|ty| Expr::builtin("cpp.array", [ty, length], span));
                }
                "function_declarator"
                    if next.is_some_and(|inner| inner.kind().ends_with("parenthesized_declarator")) =>
                {
                    declared.ty = None;
                }
                "function_declarator" => declared.function = Some(node),
                kind @ ("reference_declarator" | "parenthesized_declarator" | "variadic_declarator") => {
                    declared.is_reference |= kind == "reference_declarator";
                    declared.is_pack |= kind == "variadic_declarator";
                    next = node.named_child(0);
                }
                _ => declared.name = Some(node),
            }
        }
        declared
    }

    /// The operand of a declaration's `alignas`.
    pub(super) fn alignment(&mut self, declaration: Node<'t>) -> Option<Expr> {
        let qualifiers = children(declaration).into_iter().filter(|child| child.kind() == "type_qualifier");
        let qualifier = std::iter::once(declaration)
            .chain(qualifiers)
            .find_map(|node| child_of_kind(node, "alignas_qualifier"))?;
        Some(self.expr(qualifier.named_child(0)?))
    }

    fn variables(&mut self, node: Node<'t>, out: &mut Vec<Stmt>) -> Option<()> {
        let span = self.span(node);
        if let Some(statement) = self.tokens(node).get(1).and_then(|name| self.parsed.unreadable(&name.text))
        {
            self.unreadable(statement, out);
            return Some(());
        }
        // A constructor's prototype has no type.
        let Some(specifier) = field(node, "type") else { return Some(()) };
        let base = self.specifier(specifier, out);
        let is_field = node.kind() == "field_declaration" && !self.has(node, "static");
        let list = fields(node, "declarator");
        if is_field
            && list.is_empty()
            && field(specifier, "name").is_none()
            && specifier.kind() != "enum_specifier"
        {
            out.push(StmtKind::Field(self.anonymous(node), base.clone()?).at(span));
        }
        for (index, declarator) in list.into_iter().enumerate() {
            let mut declared = self.declarator(base.clone(), Some(declarator));
            // A field's value, or that of a variable declared in a condition, stands beside the declarator.
            let beside = declarator.next_sibling().and_then(|next| match self.text(next) {
                "=" => next.next_named_sibling(),
                _ => Some(next).filter(|next| next.kind() == "initializer_list"),
            });
            let name = declared.name?;
            // A static variable keeps what earlier calls left in it.
            let is_variable = !self.has(node, "const") && !self.has(node, "constexpr");
            let is_kept =
                self.in_function && self.has(node, "static") && is_variable && self.is_changed_later(name);
            declared.value = declared.value.or(beside).filter(|_| !is_kept);
            if declared.function.is_some() {
                continue;
            } else if let Some(alignment) = self.alignment(node) {
                declared.ty = declared.ty.map(|ty| Expr::builtin("cpp.aligned", [ty, alignment], span));
            }
            if is_field {
                let ty = match child_of_kind(node, "bitfield_clause") {
                    Some(_) => Expr::unknown("bit fields are not modelled", span),
                    // Only a pointer to a function has no type.
                    None => declared
                        .ty
                        .clone()
                        .unwrap_or_else(|| Expr::builtin("cpp.pointer", [variable("void", span)], span)),
                };
                out.push(StmtKind::Field(self.text(name).into(), ty).at(span));
                if declared.value.is_none() {
                    continue;
                }
            } else if self.is_alias_of_variable(&declared, name) {
                continue;
            }
            // Two variables of one statement are two allocations, which are told apart by their places.
            let own = if index == 0 { span } else { self.span(declarator) };
            let value = self.constant_if(self.has(node, "constexpr"), |this| {
                this.initial_value(node, &declared, name, own)
            })?;
            let target = if is_field {
                Target::Bind(self.text(name).into(), self.span(name))
            } else {
                self.pattern(name)
            };
            out.push(StmtKind::Assign(target, value).at(span));
        }
        Some(())
    }

    /// Whether these braces are parentheses in the user's text.
    fn is_respelt_list(&self, list: Node) -> bool {
        self.tokens(list).first().is_some_and(|open| open.kind == Kind::RespeltParenthesis)
    }

    /// Whether the rest of the current block writes to the variable.
    fn is_changed_later(&self, name: Node) -> bool {
        self.is_written(self.text(name), self.parsed.token_range(name).end..self.block_end)
    }

    /// Notes `int& name = variable;` or `auto& name = object.field;` if the name is then written to.
    /// Its uses are lowered as uses of what it refers to.
    fn is_alias_of_variable(&mut self, declared: &Declarator<'t>, name: Node) -> bool {
        let Some(value) = declared.value.filter(|_| declared.is_reference && self.in_function) else {
            return false;
        };
        let is_place = |token: &Token| token.kind == Kind::Word || token.is_any(&[".", "->"]);
        let is_scalar = matches!(&declared.ty, Some(Expr { kind: ExprKind::Name(ty), .. }) if ty.contains("int") || &**ty == "size_t");
        let words = self.tokens(value);
        let is_variable = words.first().is_some_and(|first| {
            matches!(self.meaning(&first.text), Some(Meaning::Variable | Meaning::Member(_)))
        });
        if !is_variable || !words.iter().all(is_place) || !is_scalar && !self.is_changed_later(name) {
            return false;
        }
        let referent = self.expr(value);
        self.declare(&self.text(name).into(), Meaning::Reference(referent));
        true
    }

    fn initial_value(
        &mut self,
        node: Node<'t>,
        declared: &Declarator<'t>,
        name: Node,
        span: Span,
    ) -> Option<Expr> {
        let label = Expr::text(self.text(name), self.span(name));
        let is_const = self.has(node, "constexpr") || self.has(node, "const") && !declared.is_pointer;
        let marked = |value: Expr| {
            let at = value.span;
            if is_const { Expr::builtin("cpp.const", [value, label.clone()], at) } else { value }
        };
        let Some(ty) = declared.ty.clone() else {
            let Some(value) = declared.value else { return Some(Expr::unknown("it has no value yet", span)) };
            let is_list = matches!(value.kind(), "argument_list" | "initializer_list")
                && value.named_child_count() == 1;
            let value = self.expr(if is_list { value.named_child(0)? } else { value });
            let is_copy =
                !declared.is_reference && matches!(value.kind, ExprKind::Name(_) | ExprKind::Attribute(..));
            let at = value.span;
            let is_computed =
                matches!(value.kind, ExprKind::Binary(..) | ExprKind::Unary(..) | ExprKind::Conditional(_));
            if is_computed && self.has(node, "constexpr") {
                return Some(marked(Expr::builtin(LITERAL, [value], at)));
            }
            return Some(marked(if is_copy { Expr::builtin("cpp.copy", [value], at) } else { value }));
        };
        let at = declared.value.map_or(span, |value| self.span(value));
        let value = match declared.value {
            Some(list) if list.kind() == "argument_list" || self.is_respelt_list(list) => {
                builtin_with("cpp.parentheses", [], self.arguments(list), at)
            }
            Some(value) => self.expr(value),
            None => {
                let path = if self.has(node, "__shared__") { "cuda.shared" } else { "cpp.declare" };
                return Some(Expr::builtin(path, [ty, label], span));
            }
        };
        let is_constant = self.has(node, "constexpr")
            || self.has(node, "const") && (!self.in_function || declared.is_array);
        let converted = |path| Expr::builtin(path, [ty, value, label.clone()], at);
        Some(match () {
            _ if declared.is_reference && !self.has(node, "const") => converted("cpp.refer"),
            _ if is_constant => converted("cpp.constant"),
            _ => marked(converted("cpp.convert")),
        })
    }

    /// A name, or the names of a structured binding.
    fn pattern(&mut self, name: Node<'t>) -> Target {
        if name.kind() == "structured_binding_declarator" {
            return Target::Unpack(children(name).into_iter().map(|part| self.pattern(part)).collect());
        }
        let text = self.tokens(name).last().map_or_else(|| "".into(), |word| self.bare_name(word));
        self.declare(&text, Meaning::Variable);
        Target::Bind(text, self.span(name))
    }

    pub(super) fn range_variable(&mut self, statement: Node<'t>) -> Option<Target> {
        let name = self.declarator(None, field(statement, "declarator")).name?;
        Some(self.pattern(name))
    }
}
