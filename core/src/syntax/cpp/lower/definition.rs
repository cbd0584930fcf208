//! Functions, lambdas, classes and templates.

use tree_sitter::Node;

use super::expr::builtin_with;
use super::known::Members;
use super::name::{THIS, number, variable};
use super::{ALIGNMENT, ANONYMOUS, CONSTRUCTOR, Lowerer, Meaning, child_of_kind, children, field, fields};
use crate::ir::{
    Class, Expr, ExprKind, Function, Name, Operator, Parameter, ParameterKind, Stmt, StmtKind, Target,
    Template,
};
use crate::num::{BinOp, IntType};
use crate::source::Span;

/// `PYBIND11_MODULE` and its kin define a function of this name, which runs when the library is loaded.
const EXPORTS: &str = "__stridewise_exports";

/// What a `template <...>` declaration defines, and what its name then means.
pub(super) struct Defined(Vec<Stmt>, Option<(Name, Meaning)>);

/// Looks through any `template <...>` before a definition.
fn untemplated(mut node: Node) -> Node {
    while let Some(inner) = children(node).pop().filter(|_| node.kind() == "template_declaration") {
        node = inner;
    }
    node
}

fn is_pointer_to_char(ty: &Expr) -> bool {
    let Some(("cpp.pointer", [pointee])) = ty.as_builtin_call() else { return false };
    matches!(&pointee.value.kind, ExprKind::Name(name) if &**name == "char")
}

/// The body of `main`. A program that is started with no arguments keeps its defaults, and that is a real run,
/// so it is followed apart from the runs that read their sizes.
fn with_and_without_arguments(count: &Parameter, body: Vec<Stmt>, span: Span) -> Stmt {
    // What is added is written nowhere, and gets no hover.
    let at = Span { end: span.start, ..span };
    let one = || number(1, IntType::I32, at);
    let is_alone = Expr::binary(Operator::Basic(BinOp::Eq), variable(&count.name, at), one(), at);
    let mut alone = vec![StmtKind::Assign(Target::Bind(count.name.clone(), at), one()).at(at)];
    alone.extend(body.iter().cloned());
    StmtKind::If(is_alone, vec![StmtKind::Block(alone).at(span)], vec![StmtKind::Block(body).at(span)])
        .at(span)
}

impl<'t> Lowerer<'t> {
    /// Sets aside each `void Class::method() {...}` whose class is defined among `items`, for that class to take.
    pub(super) fn without_outside_members(&mut self, items: &[Node<'t>]) -> Vec<Node<'t>> {
        let mut classes = Vec::new();
        let mut kept = items.to_vec();
        kept.retain(|&item| {
            let inner = untemplated(item);
            let name = match inner.kind() {
                "function_definition" if inner == item => {
                    self.declarator(None, field(item, "declarator")).name
                }
                "struct_specifier" | "class_specifier" if field(inner, "body").is_some() => {
                    classes.extend(
                        field(inner, "name").and_then(|name| Some(self.bare_name(self.tokens(name).last()?))),
                    );
                    None
                }
                _ => None,
            };
            match name.map(|name| self.tokens(name)) {
                Some([class, _, _]) if classes.contains(&self.bare_name(class)) => {
                    self.outside.entry(self.bare_name(class)).or_default().push(item);
                    false
                }
                _ => true,
            }
        });
        kept
    }

    pub(super) fn function(&mut self, node: Node<'t>, mut generics: Vec<Parameter>) -> Option<Stmt> {
        let (span, body) = (self.span(node), field(node, "body")?);
        let base = field(node, "type").and_then(|ty| self.specifier(ty, &mut Vec::new()));
        let declared = self.declarator(base, field(node, "declarator"));
        let (signature, word) = (declared.function?, self.tokens(declared.name?).last()?);
        let mut name = self.bare_name(word);
        let is_constructor =
            field(node, "type").is_none() && self.scopes.iter().any(|scope| scope.contains_key(CONSTRUCTOR));
        if is_constructor && declared.name?.kind() != "destructor_name" && !word.text.contains('$') {
            name = CONSTRUCTOR.into();
        }
        let is_method = matches!(self.meaning(&name), Some(Meaning::Member(_))) && !self.has(node, "static");
        let pattern = self.folded(word).map(|_| self.template_arguments(word));
        // A result of `enable_if_t<false>` takes the function out of the running.
        if field(node, "type").is_some_and(|ty| {
            self.tokens(ty).iter().any(|word| self.bare_name(word).starts_with("enable_if"))
        }) {
            generics.push(Parameter {
                name: ANONYMOUS.into(),
                span,
                default: declared.ty.clone(),
                ..Parameter::default()
            });
        }
        let was_in_constexpr = self.in_constexpr;
        self.in_constexpr = self.has(node, "constexpr");
        let function = self.scoped(|this| {
            let mut parameters = Vec::new();
            if is_method {
                this.declare(&THIS.into(), Meaning::Variable);
                parameters.push(Parameter { name: THIS.into(), span, ..Parameter::default() });
            }
            parameters.extend(this.parameters(field(signature, "parameters")));
            // CUTLASS's kernels are classes with an `operator()(Params const&, char* shared_memory)`.
            let may_be_launched = &*name == super::CALL_OPERATOR
                && parameters.len() == 3
                && parameters[2].annotation.as_ref().is_some_and(is_pointer_to_char);
            let mut statements = this.member_initializers(node);
            statements.extend(this.function_body(
                body,
                signature,
                declared.ty.filter(|_| !declared.is_reference),
            ));
            if &*name == "main"
                && !is_method
                && let Some(count) = parameters.first()
                && this.tokens(body).iter().any(|word| word.is(&count.name))
            {
                statements = vec![with_and_without_arguments(count, statements, span)];
            }
            Function {
                name,
                span,
                generics,
                pattern,
                parameters,
                is_method,
                is_kernel: this.has(node, "__global__"),
                may_be_launched,
                body: statements,
                ..Function::default()
            }
        });
        self.in_constexpr = was_in_constexpr;
        if &*function.name == EXPORTS {
            let module = ExprKind::Builtin("cpp.module".into()).at(span);
            let call =
                ExprKind::Call(Box::new(ExprKind::Lambda(function.into()).at(span)), vec![module.into()]);
            return Some(StmtKind::Expr(call.at(span)).at(span));
        }
        Some(StmtKind::Overload(function.into()).at(span))
    }

    fn function_body(&mut self, body: Node<'t>, signature: Node<'t>, declared: Option<Expr>) -> Vec<Stmt> {
        let trailing =
            child_of_kind(signature, "trailing_return_type").and_then(|arrow| arrow.named_child(0));
        let result = declared.or_else(|| Some(self.type_of(trailing?)));
        let outer =
            (std::mem::replace(&mut self.result, result), std::mem::replace(&mut self.in_function, true));
        let statements = self.constant_if(false, |this| this.statements(&children(body)));
        (self.result, self.in_function) = outer;
        statements
    }

    /// A constructor's `: a(x), b{y}`.
    fn member_initializers(&mut self, constructor: Node<'t>) -> Vec<Stmt> {
        let list = child_of_kind(constructor, "field_initializer_list").map_or_else(Vec::new, children);
        let lowered = list.into_iter().filter_map(|initializer| {
            let (span, name) = (self.span(initializer), initializer.named_child(0)?);
            let list = initializer.named_child(1)?;
            let path =
                if list.kind() == "initializer_list" { "cpp.construct_listed" } else { "cpp.construct" };
            let arguments = self.arguments(list);
            let member = self.scopes.iter().rev().find_map(|scope| match scope.get(self.text(name)) {
                Some(Meaning::Member(Some(ty))) => Some(ty.clone()),
                _ => None,
            });
            Some(match member {
                Some(ty) => {
                    let target = Target::Attribute(variable(THIS, span).into(), self.text(name).into(), span);
                    StmtKind::Assign(target, builtin_with(path, [ty], arguments, span)).at(span)
                }
                None => {
                    let base = [variable(THIS, span), self.path(self.tokens(name), span)];
                    StmtKind::Expr(builtin_with("cpp.construct_base", base, arguments, span)).at(span)
                }
            })
        });
        lowered.collect()
    }

    pub(super) fn lambda(&mut self, node: Node<'t>) -> Option<Function> {
        let (span, body) = (self.span(node), field(node, "body")?);
        let signature = field(node, "declarator").unwrap_or(node);
        let captures = self.captures(field(node, "captures")?, body);
        self.scoped(|this| {
            let generics = this.parameters(field(node, "template_parameters"));
            let parameters = this.parameters(field(signature, "parameters"));
            let body = this.function_body(body, signature, None);
            Some(Function {
                name: "lambda".into(),
                span,
                generics,
                parameters,
                captures,
                body,
                ..Function::default()
            })
        })
    }

    /// What a lambda takes by value. A variable that nothing writes to from here on needs no copy.
    fn captures(&mut self, list: Node<'t>, body: Node<'t>) -> Vec<(Name, Expr)> {
        let mut captures: Vec<(Name, Expr)> = Vec::new();
        for capture in children(list) {
            if let (Some(name), Some(value)) = (field(capture, "left"), self.expr_at(capture, "right")) {
                captures.push((self.text(name).into(), value));
            }
        }
        let (written, later) = (self.tokens(list), self.parsed.token_range(body).start..self.block_end);
        let copies_all = written.get(1).is_some_and(|default| default.is("="));
        let is_copied = |name: &str| match written.iter().position(|token| token.is(name)) {
            Some(at) => !written[..at].last().is_some_and(|before| before.is("&")),
            None => copies_all,
        };
        for word in self.tokens(body) {
            let is_local = self
                .scopes
                .iter()
                .skip(1)
                .any(|scope| matches!(scope.get(&*word.text), Some(Meaning::Variable)));
            if is_local
                && self.is_written(&word.text, later.clone())
                && is_copied(&word.text)
                && captures.iter().all(|(name, _)| **name != *word.text)
            {
                captures.push((self.bare_name(word), variable(&word.text, self.span_of(word))));
            }
        }
        captures
    }

    /// The parameters of a function or of a template.
    fn parameters(&mut self, list: Option<Node<'t>>) -> Vec<Parameter> {
        let nodes = list.map_or_else(Vec::new, children);
        let nodes = nodes.into_iter().filter(|&node| self.text(node) != "void").collect::<Vec<_>>();
        let mut parameters: Vec<Parameter> = nodes.into_iter().map(|node| self.parameter(node)).collect();
        if let Some(list) = list
            && matches!(self.tokens(list), [.., comma, dots, _] if comma.is(",") && dots.is("..."))
        {
            let (name, span) = (self.anonymous(list), self.span(list));
            parameters.push(Parameter { name, span, kind: ParameterKind::Rest, ..Parameter::default() });
        }
        parameters
    }

    fn parameter(&mut self, mut node: Node<'t>) -> Parameter {
        if node.kind() == "template_template_parameter_declaration" {
            node = children(node).pop().unwrap_or(node);
        }
        let (name, annotation, kind, meaning) = if node.kind().contains("type_parameter") {
            let name =
                field(node, "name").or(node.named_child(0).filter(|_| field(node, "default_type").is_none()));
            let is_pack = node.kind().starts_with("variadic");
            (name, None, if is_pack { ParameterKind::Rest } else { ParameterKind::Plain }, Meaning::Type)
        } else {
            let base = field(node, "type").and_then(|ty| self.specifier(ty, &mut Vec::new()));
            let declared = self.declarator(base, field(node, "declarator"));
            let kind = match () {
                _ if declared.is_pack => ParameterKind::Rest,
                _ if declared.is_reference && !self.has(node, "const") => ParameterKind::Reference,
                _ => ParameterKind::Plain,
            };
            (declared.name, declared.ty, kind, Meaning::Variable)
        };
        let default =
            field(node, "default_value").or(field(node, "default_type")).map(|default| self.expr(default));
        let span = self.span(name.unwrap_or(node));
        let name = name.map_or_else(|| self.anonymous(node), |name| self.text(name).into());
        self.declare(&name, if kind == ParameterKind::Rest { Meaning::Pack } else { meaning });
        Parameter { name, span, kind, annotation, default }
    }

    pub(super) fn class(&mut self, node: Node<'t>) -> Option<Class> {
        let span = self.span(node);
        let name = match field(node, "name") {
            Some(name) => self.bare_name(self.tokens(name).last()?),
            None => self.anonymous(node),
        };
        self.declare(&name, Meaning::Type);
        let bases = child_of_kind(node, "base_class_clause").map_or_else(Vec::new, children);
        let bases: Vec<_> = bases.into_iter().filter(|base| base.kind() != "access_specifier").collect();
        let mut members = children(field(node, "body")?);
        members.extend(self.outside.remove(&name).unwrap_or_default());
        let was_in_function = std::mem::replace(&mut self.in_function, false);
        let class = self.scoped(|this| {
            for &base in &bases {
                let Some(name) = this.tokens(base).last().map(|word| this.bare_name(word)) else { continue };
                if let Some(inherited) = this.classes.get(&name).or(this.known.class(&name)).cloned() {
                    inherited.scope.iter().for_each(|(name, meaning)| this.declare(name, meaning.clone()));
                }
            }
            this.declare(&CONSTRUCTOR.into(), Meaning::Member(None));
            members.iter().for_each(|&member| this.note_member(member, 0));
            let aligned = |bytes| StmtKind::Assign(Target::Bind(ALIGNMENT.into(), span), bytes).at(span);
            let body =
                this.alignment(node).map(aligned).into_iter().chain(this.statements(&members)).collect();
            this.classes.insert(name.clone(), Members::new(this.scopes.last().cloned().unwrap_or_default()));
            let bases = bases.into_iter().map(|base| this.expr(base)).collect();
            let is_union = this.has(node, "union");
            Class { name, span, bases, body, is_union, encloses_methods: true, ..Class::default() }
        });
        self.in_function = was_in_function;
        Some(class)
    }

    /// A method may use a member that is declared after it.
    fn note_member(&mut self, member: Node<'t>, depth: usize) {
        let member = untemplated(member);
        let specifier = field(member, "type");
        if self.has(member, "static")
            || !matches!(member.kind(), "field_declaration" | "function_definition" | "declaration")
        {
            return;
        }
        let inner = specifier.and_then(|specifier| field(specifier, "body"));
        let list = fields(member, "declarator");
        if list.is_empty()
            && depth < 8
            && specifier.is_some_and(|specifier| field(specifier, "name").is_none())
        {
            inner
                .map_or_else(Vec::new, children)
                .into_iter()
                .for_each(|member| self.note_member(member, depth + 1));
        }
        for declarator in list {
            let base =
                specifier.filter(|_| inner.is_none()).and_then(|ty| self.specifier(ty, &mut Vec::new()));
            let declared = self.declarator(base, Some(declarator));
            let is_named = specifier.is_some() || self.text(declarator).contains('$');
            // A definition outside the class does not repeat `static`, so only the declaration inside counts.
            if let Some([word]) = declared.name.filter(|_| is_named).map(|name| self.tokens(name)) {
                self.declare(
                    &self.bare_name(word),
                    Meaning::Member(declared.ty.filter(|_| declared.function.is_none())),
                );
            }
        }
    }

    pub(super) fn template(&mut self, node: Node<'t>) -> Option<Defined> {
        let (span, inner) = (self.span(node), children(node).pop()?);
        let generics = self.parameters(field(node, "parameters"));
        let (name, meaning) = match inner.kind() {
            "function_definition" => {
                return Some(Defined(self.function(inner, generics).into_iter().collect(), None));
            }
            "template_declaration" => return self.nested(span, |this| this.template(inner))?,
            "declaration" | "field_declaration" => {
                let declared = self.declarator(None, field(inner, "declarator"));
                (declared.name.filter(|_| declared.function.is_none()), Meaning::Variable)
            }
            _ => (field(inner, "name").filter(|_| inner.kind() != "concept_definition"), Meaning::Type),
        };
        let Some([.., word]) = name.map(|name| self.tokens(name)) else {
            return Some(Defined(Vec::new(), None));
        };
        let (name, pattern) =
            (self.bare_name(word), self.folded(word).map(|_| self.template_arguments(word)));
        let template =
            Template { name: name.clone(), span, generics, pattern, body: self.statements(&[inner]) };
        Some(Defined(vec![StmtKind::Template(template.into()).at(span)], Some((name, meaning))))
    }

    pub(super) fn adopt(&mut self, Defined(statements, name): Defined, out: &mut Vec<Stmt>) {
        if let Some((name, meaning)) = name {
            self.declare(&name, meaning);
        }
        out.extend(statements);
    }
}
