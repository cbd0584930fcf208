//! A value that the analysis could not determine, and why.

use std::sync::Arc;

use crate::ir::Name;
use crate::layout::Tree;
use crate::num::Input;
use crate::source::Span;

/// More missing inputs than this would not help anyone to state them.
const MAX_MISSING: usize = 12;

#[derive(Clone, Debug)]
pub(crate) struct Unknown(Arc<Details>);

#[derive(Clone, Debug, Default)]
struct Details {
    reason: Name,
    missing: Vec<Name>,
    symbols: Vec<Input>,
    path: Option<(Span, Name)>,
    loaded_at: Option<Span>,
    partial: Option<Name>,
    outline: Option<Tree<Name>>,
    is_layout: bool,
    is_mistake: bool,
    is_past_limit: bool,
    decides_what_is_compiled: bool,
}

impl Unknown {
    /// `reason` completes "not determined: ...".
    pub(crate) fn because(reason: impl Into<Name>) -> Unknown {
        Unknown(Arc::new(Details { reason: reason.into(), ..Details::default() }))
    }

    /// A misuse, such as a wrong kind of argument. A worksheet reports it as an error. Elsewhere it
    /// is one more reason for an unknown, since it may be the model that falls short.
    pub(crate) fn mistake(reason: impl Into<Name>) -> Unknown {
        Unknown::because(reason).with(|details| details.is_mistake = true)
    }

    /// A value that is larger than the engine holds. A layout that depends on one gets its file refused.
    pub(crate) fn past_limit(reason: impl Into<Name>) -> Unknown {
        Unknown::mistake(reason).with(|details| details.is_past_limit = true)
    }

    /// An input, declared at `span`, that nothing gives a value.
    pub(crate) fn input(name: &str, span: Span) -> Unknown {
        Unknown::because(format!("nothing gives `{name}` a value")).with(|details| {
            details.missing = vec![name.into()];
            details.path = Some((span, name.into()));
        })
    }

    /// It is data of an unknown type, which the code at `span` reads from the GPU's main memory.
    pub(crate) fn loaded_at(self, span: Span) -> Unknown {
        self.with(|details| details.loaded_at = Some(span))
    }

    pub(crate) fn load(&self) -> Option<Span> {
        self.0.loaded_at
    }

    fn with(mut self, change: impl FnOnce(&mut Details)) -> Unknown {
        change(Arc::make_mut(&mut self.0));
        self
    }

    pub(crate) fn reason(&self) -> &str {
        &self.0.reason
    }

    /// The inputs that it depends on and that have no value.
    pub(crate) fn missing(&self) -> &[Name] {
        &self.0.missing
    }

    /// The [symbols](crate::num::Int::symbols) for whose values it would be known.
    pub(super) fn symbols(&self) -> &[Input] {
        &self.0.symbols
    }

    pub(crate) fn made_of(mut self, symbols: impl IntoIterator<Item = Input>) -> Unknown {
        for symbol in symbols {
            if !self.symbols().contains(&symbol) {
                self = self.with(|details| details.symbols.push(symbol));
            }
        }
        self
    }

    /// For an input or a part of one: its declaration and the way to the part, such as `a.shape[0]`.
    /// Unknowns with the same path are the same value.
    pub(crate) fn path(&self) -> Option<&(Span, Name)> {
        self.0.path.as_ref()
    }

    pub(crate) fn partial(&self) -> Option<&str> {
        self.0.partial.as_deref()
    }

    /// Whether it stands for a layout or a tensor, and so counts as one that was not determined.
    pub(crate) fn is_layout(&self) -> bool {
        self.0.is_layout
    }

    pub(crate) fn is_mistake(&self) -> bool {
        self.0.is_mistake
    }

    pub(super) fn is_past_limit(&self) -> bool {
        self.0.is_past_limit
    }

    /// As the condition of a branch that the compiler may discard, and that then need make no sense.
    pub(crate) fn deciding_what_is_compiled(self) -> Unknown {
        self.derived().with(|details| details.decides_what_is_compiled = true)
    }

    pub(super) fn decides_what_is_compiled(&self) -> bool {
        self.0.decides_what_is_compiled
    }

    pub(crate) fn into_layout(self) -> Unknown {
        self.with(|details| details.is_layout = true)
    }

    /// Adds what is known all the same, such as `shape (128,64)`.
    pub(crate) fn knowing(self, partial: impl Into<Name>) -> Unknown {
        self.with(|details| details.partial = Some(partial.into()))
    }

    /// The sizes of its modes as text, where they are known although its strides are not.
    pub(crate) fn outline(&self) -> Option<&Tree<Name>> {
        self.0.outline.as_ref()
    }

    pub(crate) fn outlined(self, outline: Option<Tree<Name>>) -> Unknown {
        match outline {
            Some(outline) => {
                self.knowing(format!("shape {outline}")).with(|details| details.outline = Some(outline))
            }
            None => self,
        }
    }

    /// Some other value that depends on this one.
    pub(crate) fn derived(&self) -> Unknown {
        let details = &self.0;
        let is_particular =
            details.path.is_some() || details.loaded_at.is_some() || details.partial.is_some();
        if !is_particular && !details.is_layout && !details.is_mistake {
            return self.clone();
        }
        let (reason, missing) = (details.reason.clone(), details.missing.clone());
        Unknown(Arc::new(Details {
            reason,
            missing,
            symbols: details.symbols.clone(),
            is_past_limit: details.is_past_limit,
            ..Details::default()
        }))
    }

    /// A part of this value; `step` is `.name` or `[0]`.
    pub(crate) fn part(&self, step: std::fmt::Arguments) -> Unknown {
        match self.path() {
            Some((root, path)) if path.len() < 100 => {
                self.derived().with(|part| part.path = Some((*root, format!("{path}{step}").into())))
            }
            _ => self.derived(),
        }
    }

    /// The same, also lacking whatever `other` lacks.
    pub(crate) fn also_lacking(mut self, other: &Unknown) -> Unknown {
        for name in other.missing() {
            if self.missing().len() < MAX_MISSING && !self.missing().contains(name) {
                self = self.with(|details| details.missing.push(name.clone()));
            }
        }
        self.made_of(other.symbols().iter().cloned())
    }

    pub(super) fn reported(self) -> Unknown {
        self.with(|details| details.is_mistake = false)
    }

    pub(crate) fn is_same(&self, other: &Unknown) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.path().is_some() && self.path() == other.path())
    }
}
