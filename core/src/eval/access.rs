//! Counting the places at which a kernel touches global or shared memory, and those that are decided: the
//! memory and the address are both known, so that the rules can judge them.

use super::member::keeps_a_mode;
use super::{Arguments, Machine, Mode, Unknown, Value};
use crate::num::{Input, Int, IntType};
use crate::source::Span;
use crate::view::AddressSpace;

/// `None` if `value` is certainly not in memory that threads share.
fn memory_of(value: &Value) -> Option<Result<(), Unknown>> {
    let space = match value {
        Value::Tensor(tensor) => tensor.space()?,
        // An array that is declared without a memory belongs to its thread.
        Value::Pointer(pointer)
            if pointer.space == AddressSpace::Generic && pointer.allocation.is_declared_array =>
        {
            return None;
        }
        Value::Pointer(pointer) => pointer.space,
        Value::Unknown(unknown) if unknown.is_layout() => return Some(Err(unknown.clone())),
        Value::Model(model) => return model.memory(),
        _ => return None,
    };
    (space != AddressSpace::Register).then_some(Ok(()))
}

impl Machine<'_> {
    /// The integer that the code at `span` reads from memory. Where a template accepts any type, the usual one is taken.
    pub(crate) fn loaded(
        &mut self,
        ty: impl Into<Option<IntType>>,
        space: Option<AddressSpace>,
        span: Span,
    ) -> Int {
        let (ty, is_open) = ty.into().map_or((IntType::I32, true), |ty| (ty, false));
        let written = Some(self.snippet(span)).filter(|text| text.len() <= 48 && !text.contains('\n'));
        let name = written.or(self.assigned_name(span)).unwrap_or("?");
        let loaded = match space {
            Some(AddressSpace::Generic | AddressSpace::Global) if self.mode == Mode::Device => {
                Input::named(name, ty).loaded_at(span).of_open_type(is_open).int()
            }
            _ => Int::opaque(name, ty),
        };
        self.played_load(loaded, span)
    }

    pub(crate) fn note_access(&mut self, span: Span, doubt: Option<Unknown>) {
        if let Some(doubt) = &doubt {
            let file = self.files.source(span.file).path().display();
            tracing::trace!(%file, access = self.snippet(span), reason = doubt.reason(), "not decided");
        }
        if !self.is_spent() {
            self.trace.accesses.push((span, doubt));
        }
    }

    /// `object[index]`
    pub(crate) fn note_subscript(&mut self, object: &Value, index: &Value, is_store: bool, span: Span) {
        if self.mode != Mode::Device || keeps_a_mode(index) {
            return;
        }
        let memory = match object {
            // In a language without types, an unknown that is only read may as well be a tuple.
            Value::Unknown(unknown) if is_store || self.types().is_some() => Some(Err(unknown.clone())),
            _ => memory_of(object),
        };
        if let Some(memory) = memory {
            self.note_access(span, memory.err().or_else(|| index.unknown_part()));
        }
    }

    /// A call such as `copy(source, destination)`, unless it is of one of the user's functions.
    pub(super) fn note_access_by(&mut self, callee: &Value, arguments: &Arguments, span: Span) {
        let (callee, receiver) = match callee {
            Value::Applied(applied) => (&applied.0, applied.1.positional.first()),
            Value::Unknown(_) => (callee, Some(callee)),
            _ => (callee, None),
        };
        // A compiler's own functions count their accesses themselves.
        let is_counted = self.compiler.is_some() && matches!(callee, Value::Native(_));
        if !is_counted && matches!(callee, Value::Native(_) | Value::External(_) | Value::Unknown(_)) {
            // What an atomic does at its address has no bearing on where that is.
            let is_at_pointer =
                receiver.is_none() && matches!(arguments.positional.first(), Some(Value::Pointer(_)));
            let operands = || {
                receiver.into_iter().chain(&arguments.positional).take(if is_at_pointer {
                    1
                } else {
                    usize::MAX
                })
            };
            let memories: Vec<_> = operands().filter_map(memory_of).collect();
            let doubt = memories.iter().find_map(|memory| memory.clone().err());
            let doubt = doubt.or_else(|| {
                operands()
                    .find(|it| !matches!(it, Value::External(_)) && it.unknown_part().is_some())?
                    .unknown_part()
            });
            if !memories.is_empty() || doubt.is_some() {
                self.note_access(span, doubt);
            }
        }
    }
}
