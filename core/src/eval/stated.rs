//! Stated inputs: values that the user gives for what the code leaves open.
//!
//! A plain name stands in wherever a parameter or a variable of that name would be unknown. A name that
//! says whose it is (`Kernel.tile`, or a comment inside the function whose parameter it names) also
//! replaces a value that the code gives.

use super::{Machine, Obligation, Value};
use crate::ir::{Expr, Function, Name, Parameter};
use crate::num::{IntType, Op};
use crate::source::{FileId, Span};

/// One assumption, and what became of it.
#[derive(Clone, Debug)]
pub(crate) struct Stated {
    /// `tile`, `self.tile` or `Kernel.tile`.
    pub(crate) name: Name,
    /// The name, in a comment or in the text of a configuration.
    pub(crate) span: Span,
    pub(crate) value: Expr,
    /// The one function that it is about, if it is written in one that has such a parameter.
    pub(crate) function: Option<Span>,
}

/// The assumptions for one file.
#[derive(Default)]
pub(crate) struct Statements {
    pub(crate) file: FileId,
    pub(crate) all: Vec<Stated>,
    /// Each one's value as a worksheet's expression, or why it has none. The file's own names may yet give it one.
    pub(crate) values: Vec<Result<Value, (Span, Name)>>,
}

/// Whose name is being given a value.
#[derive(Clone, Copy)]
enum Owner<'a> {
    Function(&'a Function),
    /// The template that has a parameter here.
    Template(Span),
    Classes(&'a [Name]),
    Nobody,
}

impl Machine<'_> {
    /// Evaluates the assumptions as the lines of one worksheet, so that later ones can use earlier ones.
    pub(crate) fn state(mut self, file: FileId, all: Vec<Stated>) -> Statements {
        let evaluate = |stated: &Stated| {
            let value = self.evaluate(&stated.value);
            self.store.set(self.scope, stated.name.clone(), value.clone());
            let mistake = self.trace.records.drain(..).find_map(|record| match record.obligation {
                Obligation::Mistake(why) | Obligation::Mismatch(why) | Obligation::MalformedSlice(why) => {
                    Some((record.span, why))
                }
                _ => None,
            });
            mistake.map_or(Ok(value), Err)
        };
        Statements { file, values: all.iter().map(evaluate).collect(), all }
    }

    /// The value of a parameter that is `given` this one or none.
    pub(super) fn stated_parameter(
        &mut self,
        function: &Function,
        parameter: &Parameter,
        given: Option<&Value>,
    ) -> Option<Value> {
        if self.program.stated.all.is_empty() {
            return None;
        }
        let is_entry = self.frames.last().is_some_and(|frame| frame.call.start == frame.call.end);
        let is_own_input = matches!(given, Some(Value::Unknown(unknown)) if unknown.path().is_some_and(|(span, _)| *span == parameter.span));
        let is_open = is_own_input
            || given.map_or(is_entry || parameter.default.is_none(), |given| {
                function.span.file == self.program.stated.file && is_open(given)
            });
        if let Some(value) = self.stated_value(&parameter.name, Owner::Function(function), is_open, given) {
            return Some(value);
        }
        // To state some arguments is to describe a call, which leaves the others to their defaults.
        let describes_call =
            |other: &Parameter| self.find_stated(&other.name, Owner::Function(function), true).is_some();
        let default = parameter
            .default
            .as_ref()
            .filter(|_| is_own_input && function.parameters.iter().any(describes_call))?;
        Some(self.evaluate(default))
    }

    /// `given`, or what is stated for `parameter`, for a library that works with arguments before it makes the call.
    pub(crate) fn stated_argument(
        &mut self,
        function: &Function,
        parameter: &Parameter,
        given: &Value,
    ) -> Value {
        self.stated_parameter(function, parameter, Some(given)).unwrap_or_else(|| given.clone())
    }

    /// Whether an assumption is about `name`, or about a part of it.
    pub(super) fn is_stated(&self, name: &str) -> bool {
        self.program.stated.all.iter().any(|stated| stated.name.split('.').any(|part| part == name))
    }

    /// The value of a template's parameter that nothing gives or deduces. Its default yields only if
    /// the template `is_open`: nothing in the code uses it.
    pub(super) fn stated_generic(&mut self, generic: &Parameter, is_open: bool) -> Option<Value> {
        let applies = generic.span.file == self.program.stated.file && (is_open || generic.default.is_none());
        applies.then(|| self.stated_value(&generic.name, Owner::Template(generic.span), true, None))?
    }

    /// `value`, or what is stated for the variable `name` at `span` if `value` is open.
    pub(crate) fn or_stated(&mut self, name: &str, span: Span, value: Value) -> Value {
        if self.program.stated.all.is_empty() || span.file != self.program.stated.file || !is_open(&value) {
            return value;
        }
        let function = self.frames.last().map(|frame| frame.function.clone());
        let owner = function.as_deref().map_or(Owner::Nobody, Owner::Function);
        self.stated_value(name, owner, true, Some(&value)).unwrap_or(value)
    }

    /// `value`, or what is stated for `object.name`.
    pub(super) fn or_stated_member(&mut self, object: &Value, name: &str, value: Value) -> Value {
        if self.program.stated.all.is_empty() {
            return value;
        }
        let (path, class) = match object {
            Value::Object(object) => (format!("self.{name}"), Some(&*object.class)),
            Value::Class(class) => (format!("self.{name}"), Some(&**class)),
            Value::Unknown(unknown) => {
                (unknown.path().map_or(String::new(), |(_, path)| format!("{path}.{name}")), None)
            }
            _ => (String::new(), None),
        };
        let classes: Vec<Name> =
            class.iter().flat_map(|class| class.lineage()).map(|class| class.name().into()).collect();

        let is_open = is_open(&value);
        let stated = self.stated_value(name, Owner::Classes(&classes), false, Some(&value));
        stated.or_else(|| self.stated_value(&path, Owner::Nobody, is_open, Some(&value))).unwrap_or(value)
    }

    /// `value`, or what is stated for the path that `attribute` spells, such as `params.rows`.
    pub(super) fn or_stated_path(&mut self, attribute: &Expr, value: Value) -> Value {
        if self.program.stated.all.is_empty() || !is_open(&value) {
            return value;
        }
        let Some(path) = attribute.path() else { return value };
        // A method may name a member without its object.
        let receiver =
            self.current_function().filter(|own| own.is_method).and_then(|own| own.parameters.first());
        let bare = receiver.is_some_and(|receiver| receiver.name == path[0]).then(|| path[1..].join("."));
        let mut spellings = [path.join(".")].into_iter().chain(bare);
        spellings
            .find_map(|path| self.stated_value(&path, Owner::Nobody, true, Some(&value)))
            .unwrap_or(value)
    }

    /// The assumption that says whose `name` it means, or failing that the last plain one if the value `is_open`.
    fn find_stated(&self, name: &str, owner: Owner, is_open: bool) -> Option<usize> {
        let same = |a: &str, b: &str| a == b || (self.toolchain.ignores_case && a.eq_ignore_ascii_case(b));
        let is_owner = |written: &str| match owner {
            Owner::Function(function) => {
                same(written, &function.name) || self.is_method_of(function, written)
            }
            Owner::Classes(classes) => classes.iter().any(|class| **class == *written),
            Owner::Template(_) | Owner::Nobody => false,
        };
        let is_particular = |stated: &Stated| match (stated.function, owner) {
            (Some(span), Owner::Function(function)) => {
                span.file == function.span.file && span.end == function.span.end && same(&stated.name, name)
            }
            (Some(span), Owner::Template(parameter)) => span.contains(parameter) && same(&stated.name, name),
            _ => {
                stated.name.split_once('.').is_some_and(|(written, own)| same(own, name) && is_owner(written))
            }
        };
        let is_plain = |stated: &Stated| is_open && stated.function.is_none() && same(&stated.name, name);
        let all = &self.program.stated.all;
        all.iter()
            .rposition(is_particular)
            .or_else(|| all.iter().rposition(is_plain))
            .filter(|_| !self.is_stating)
    }

    /// Whether `function`, which is being entered, constructs an object of a class called `class`.
    fn is_method_of(&self, function: &Function, class: &str) -> bool {
        &*function.name == super::class::CONSTRUCT
            && matches!(self.current_method(), Some((_, Value::Object(object))) if object.class.lineage().any(|own| own.name() == class))
    }

    fn stated_value(
        &mut self,
        name: &str,
        owner: Owner,
        is_open: bool,
        replaced: Option<&Value>,
    ) -> Option<Value> {
        let at = self.find_stated(name, owner, is_open)?;
        let statements = &self.program.stated;
        let value = statements.values[at].clone().ok().or_else(|| {
            // An enum or a type of the file's own is no worksheet's expression, but is one here.
            let checkpoint = self.checkpoint();
            self.is_stating = true;
            let value = self.evaluate(&statements.all[at].value);
            self.is_stating = false;
            self.rewind(checkpoint);
            Some(value).filter(|value| !matches!(value, Value::Unknown(_)))
        });
        self.trace.stated.insert((at, value.is_some()));
        Some(match (&value?, replaced) {
            (Value::Int(stated), Some(Value::Int(old)))
                if !old.is_static() && old.ty() != IntType::Unbounded =>
            {
                stated.to_runtime(old.ty(), None).into()
            }
            (value, _) => value.clone(),
        })
    }
}

/// Whether the code shows nothing of `value`.
fn is_open(value: &Value) -> bool {
    match value {
        Value::Unknown(_) | Value::External(_) => true,
        Value::Int(int) => match int.op() {
            Some(Op::Input(input)) => !input.is_shown() && input.below().is_none(),
            Some(Op::Cast(inner)) => is_open(&Value::Int(inner.clone())),
            _ => false,
        },
        _ => false,
    }
}
