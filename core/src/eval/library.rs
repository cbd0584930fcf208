//! How libraries give meaning to what the user's code does not define.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use super::{Call, Class, Fingerprint, Machine, Outcome, Value};
use crate::ir::{Name, Operator, Parameter, UnaryOp};
use crate::layout::{Dialect, IntTuple};
use crate::project::File;
use crate::source::{Language, Span};

/// All that the evaluator knows about one language.
#[derive(Clone, Copy)]
pub(crate) struct Toolchain {
    pub(crate) language: Language,
    pub(crate) dialect: Dialect,
    /// Asked in order; the first answer counts.
    pub(crate) libraries: &'static [&'static dyn Library],
    /// Whether a function or method of this name gives a layout or a tensor.
    pub(crate) gives_layout: fn(&str) -> bool,
    /// Whether a function or method of this name reads or writes memory.
    pub(crate) accesses_memory: fn(&str) -> bool,
    /// Adds to a kernel's script what the call of a function does to the order of threads. It is given the function's
    /// path, and whether that is modelled.
    pub(crate) synchronises: fn(&mut Machine, &str, bool, &super::Arguments, Span),
    /// The target that a file is written for, if its code shows one.
    pub(crate) implied_target: fn(&File) -> Option<&'static str>,
    /// Whether any user of a library may call a function of this name, without its being exported.
    pub(crate) is_public: fn(&str) -> bool,
    /// Whether a file's imports are evaluated name by name, and an attribute of a module may be another file.
    pub(crate) has_packages: bool,
    pub(crate) ignores_case: bool,
    /// Whether a misuse is the user's error, as in a worksheet, and not a gap in the model.
    pub(crate) reports_mistakes: bool,
}

/// Each method answers `None` for what is not this library's business.
#[expect(unused_variables, reason = "the defaults name their parameters for implementors")]
pub(crate) trait Library: Sync {
    /// A name that no scope defines, an `ExprKind::Builtin`, or a dotted path such as
    /// `cutlass.cute.size`. A path that nobody knows stays a [`Value::External`].
    fn item(&self, machine: &mut Machine, path: &str, span: Span) -> Option<Value> {
        None
    }

    /// Whether `module` is modelled here, so that its source is never read.
    fn owns_module(&self, module: &str) -> bool {
        false
    }

    /// `object.name`, where the user's code does not define it. Also asked about unknowns.
    fn attribute(&self, machine: &mut Machine, object: &Value, name: &str, span: Span) -> Option<Outcome> {
        None
    }

    /// `object[index]`. Asked before the rules for tuples, lists and dictionaries.
    fn index(&self, machine: &mut Machine, object: &Value, index: &Value, span: Span) -> Option<Outcome> {
        None
    }

    /// `object[index] = value`
    fn store(
        &self,
        machine: &mut Machine,
        object: &Value,
        index: &Value,
        value: &Value,
        span: Span,
    ) -> Option<()> {
        None
    }

    /// Looks over the arguments of a call of any library's function, before it runs.
    fn check_arguments(&self, call: &mut Call) -> Result<(), super::Unknown> {
        Ok(())
    }

    /// A call of anything but a function: a layout, a type, a class, an unknown.
    fn call(&self, callee: &Value, call: &mut Call) -> Option<Outcome> {
        None
    }

    /// `left op right`, unless both are integers.
    fn binary(
        &self,
        machine: &mut Machine,
        op: Operator,
        left: &Value,
        right: &Value,
        span: Span,
    ) -> Option<Outcome> {
        None
    }

    /// `op operand`, unless it is an integer.
    fn unary(&self, machine: &mut Machine, op: UnaryOp, operand: &Value, span: Span) -> Option<Outcome> {
        None
    }

    /// The items of something that can be unpacked or looped over.
    fn items(&self, machine: &mut Machine, value: &Value) -> Option<Vec<Value>> {
        None
    }

    /// What a parameter of the declared type holds when it is given `value`. For a function that
    /// nothing calls, `value` is an unknown input.
    fn parameter(
        &self,
        machine: &mut Machine,
        parameter: &Parameter,
        declared: Option<&Value>,
        value: &Value,
    ) -> Option<Value> {
        None
    }

    /// A symbol for a parameter of a function that nothing calls, if its survey shows one of this library's objects.
    fn example(&self, machine: &mut Machine, parameter: &Parameter, turn: &mut super::Turn) -> Option<Value> {
        None
    }

    /// What the library's users call in order to run `method` of `class`, if not the method itself.
    fn entry_to(&self, machine: &mut Machine, class: &Arc<Class>, method: &str) -> Option<Value> {
        None
    }

    /// The method of `class` after which the library runs `method`.
    fn method_before(&self, class: &Class, method: &str) -> Option<&'static str> {
        None
    }

    /// Whether `value` is an instance of `class`, one of this library's.
    fn is_instance(&self, value: &Value, class: &Value) -> Option<bool> {
        None
    }

    /// Told of each of the user's classes once its body has run.
    fn class_defined(&self, machine: &mut Machine, class: &Arc<Class>) {}

    /// The type system, for a language with generics.
    fn types(&self) -> Option<&'static dyn super::Types> {
        None
    }

    /// Finishes the call of a function that nothing calls: launches a kernel, for instance.
    fn finish_uncalled(&self, machine: &mut Machine, result: &Value, span: Span) -> Option<()> {
        None
    }
}

/// A compiler that gives the code of a job other rules than its language has. It is asked before the libraries,
/// and also about operators on integers.
pub(crate) trait Compiler: Library + Debug {
    /// What a variable holds once it has been assigned `value`.
    fn assigned(&self, value: Value, is_constant: bool) -> Value;

    /// Whether `annotation` declares a variable to be a constant.
    fn declares_a_constant(&self, annotation: &Value) -> bool;

    /// Why it refuses a variable that has these `values` where paths meet, if it does. They meet after a branch on
    /// `condition`, or else at the top of a loop.
    fn refuses_to_join(
        &self,
        name: &str,
        values: [&Value; 2],
        condition: Option<&crate::num::Int>,
    ) -> Option<String>;

    /// What to list for a name that is bound to `value`.
    fn listed(&self, value: &Value) -> Option<super::Obligation>;

    /// Whether `and` and `or` take this left operand element by element, and so evaluate both sides.
    fn is_elementwise(&self, operand: &Value) -> bool;
}

/// An object that a library defines, such as a tiled copy. It never changes; mutable state belongs
/// in a table of the machine, where branches can join it.
#[expect(unused_variables, reason = "the defaults name their parameters for implementors")]
pub(crate) trait Model: Any + Debug + Send + Sync {
    /// What it is, with its article: "a tiled copy".
    fn kind(&self) -> &'static str;

    /// `this` is the value that holds `self`, to bind methods to.
    fn attribute(&self, this: &Value, machine: &mut Machine, name: &str, span: Span) -> Option<Outcome> {
        None
    }

    fn call(&self, this: &Value, call: &mut Call) -> Option<Outcome> {
        None
    }

    /// `this.name = value`
    fn set_attribute(&self, machine: &mut Machine, name: &Name, value: Value) {}

    /// Whether it may be false as a condition, as a run-time number may.
    fn may_be_false(&self) -> bool {
        false
    }

    /// The shape that it stands for where CuTe expects one.
    fn shape(&self) -> Option<IntTuple> {
        None
    }

    /// Whether `other` is certainly an equal object, though made separately.
    fn is_same(&self, other: &Value) -> bool {
        false
    }

    /// An object that stands for both it and `other`, after a branch or in a loop.
    fn covering(&self, other: &Value) -> Option<Value> {
        None
    }

    /// The one integer in it that a branch may choose or a loop may move, such as the offset of a pointer.
    fn integer(&self) -> Option<&crate::num::Int> {
        None
    }

    /// The same object with another [`Self::integer`].
    fn with_integer(&self, integer: crate::num::Int) -> Option<Value> {
        None
    }

    /// Adds all that tells it from other objects of its kind. Without this, no job that is given one counts as
    /// equal to another, or is cached.
    fn fingerprint(&self, into: &mut Fingerprint) {
        if size_of_val(self) > 0 {
            into.unique();
        }
    }

    /// Whether it only saves working something out again, and so tells nothing of the table that keeps it.
    fn is_memo(&self) -> bool {
        false
    }

    /// The value to list in its place, if that is kept in a table.
    fn present_value(&self, machine: &Machine) -> Option<Value> {
        None
    }

    /// What it is as the element of a tensor, if it is a type of known width.
    fn element(&self) -> Option<crate::view::ElementType> {
        None
    }

    /// Its text as a worksheet's answer.
    fn show(&self, dialect: Dialect) -> Option<String> {
        None
    }

    /// Item `at` of a sequence whose length is not known, for unpacking it.
    fn item(&self, at: usize) -> Option<Value> {
        None
    }

    /// Why its layout is not known, if it stands for a tensor and has no `subject`.
    fn undetermined(&self) -> Option<super::Unknown> {
        None
    }

    /// Whether it is known where its elements are, if they may be in memory that threads share.
    fn memory(&self) -> Option<Result<(), super::Unknown>> {
        let Some(super::Obligation::Tensor(tensor)) = self.subject() else {
            return self.undetermined().map(Err);
        };
        (tensor.space()? != crate::view::AddressSpace::Register).then_some(Ok(()))
    }

    /// The memory that it stands for, if it is an array.
    fn as_tensor(&self) -> Option<crate::view::Tensor> {
        if let super::Obligation::Tensor(tensor) = self.subject()? { Some(tensor) } else { None }
    }

    /// What to list, draw and run for a name that is bound to it.
    fn subject(&self) -> Option<super::Obligation> {
        None
    }
}
