//! The names that are bound to layouts and tensors, and the places that read them.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Machine, Obligation, Unknown, Value};
use crate::hardware::Tile;
use crate::ir::Name;
use crate::source::Span;

const MAX_VALUES_PER_NAME: usize = 16;
/// More than a read looks through, since running a loop again takes some away.
const MAX_RECENT: usize = 4 * MAX_VALUES_PER_NAME;

/// One value of a name.
#[derive(Clone, Debug)]
pub(crate) struct Bound {
    pub(crate) name: Name,
    pub(crate) span: Span,
    /// The statement or parameter that binds it.
    pub(crate) statement: Span,
    pub(crate) is_parameter: bool,
    /// The bindings that the statement read, by their indices in the trace.
    pub(crate) sources: Vec<usize>,
    pub(crate) value: Result<Obligation, Unknown>,
}

/// Finds the bindings of a trace. Each is known by its index there.
#[derive(Default)]
pub(super) struct BindingIndex {
    by_place: FxHashMap<(Span, Name), Vec<usize>>,
    /// Those that each name was given last, the latest at the end.
    recent: FxHashMap<Name, Vec<usize>>,
    noted_uses: FxHashSet<(Span, usize)>,
    /// The binding that each name in the text was last found to have.
    latest_reads: BTreeMap<Span, usize>,
}

impl BindingIndex {
    fn make_latest(&mut self, name: &Name, binding: usize) {
        let recent = self.recent.entry(name.clone()).or_default();
        recent.retain(|&other| other != binding);
        recent.drain(..recent.len().saturating_sub(MAX_RECENT));
        recent.push(binding);
    }

    /// The bindings, among the first `count`, that `statement` has read.
    fn read_in(&self, statement: Span, count: usize) -> Vec<usize> {
        let within = Span { end: 0, ..statement }..Span { start: statement.end, ..statement };
        let mut read: Vec<usize> =
            self.latest_reads.range(within).map(|(_, &at)| at).filter(|&at| at < count).collect();
        read.dedup();
        read
    }
}

impl Value {
    /// What to list for a name bound to this value, if it is of any interest.
    pub(super) fn subject(&self) -> Option<Result<Obligation, Unknown>> {
        match self {
            Value::Layout(layout) => Some(Ok(Obligation::Layout(layout.clone()))),
            Value::Tensor(tensor) => Some(Ok(Obligation::Tensor(tensor.clone()))),
            Value::Model(model) => model.subject().map(Ok).or_else(|| model.undetermined().map(Err)),
            Value::Unknown(unknown) if unknown.is_layout() => Some(Err(unknown.clone())),
            _ => None,
        }
    }
}

impl Bound {
    /// Whether a reader would see no difference between its value and `value`.
    fn shows(&self, value: &Value) -> bool {
        match (&self.value, value) {
            (Ok(Obligation::Block(own)), Value::Int(int)) => {
                own.shape.is_empty()
                    && own.memory.is_none()
                    && own.lane.as_ref().is_some_and(|own| own.ty() == int.ty())
            }
            (Ok(Obligation::Block(own)), _) => value.as_model::<Tile>().is_some_and(|other| {
                own.type_name() == other.type_name()
                    && (&own.memory, &own.encoding) == (&other.memory, &other.encoding)
            }),
            (Ok(Obligation::Layout(own)), Value::Layout(other)) => own == other,
            (Ok(Obligation::Tensor(own)), Value::Tensor(other)) => own.layout() == other.layout(),
            (
                Ok(own @ (Obligation::Layout(_) | Obligation::Tensor(_) | Obligation::Linear(_))),
                Value::Model(other),
            ) => other.subject().is_some_and(|other| other.layout() == own.layout()),
            (Ok(Obligation::Layout(_) | Obligation::Tensor(_)), _) => false,
            (Ok(_), other) => matches!(other, Value::Model(model) if model.subject().is_some()),
            (Err(_), Value::Model(other)) => other.undetermined().is_some(),
            (Err(_), other) => matches!(other, Value::Unknown(_)),
        }
    }
}

impl Machine<'_> {
    pub(super) fn note_binding(&mut self, name: &Name, span: Span, value: &Value, is_parameter: bool) {
        let is_wanted = self.importing.is_none() && (self.program.notes_uses || !is_parameter);
        if !is_wanted || span.start == span.end || self.is_spent() || self.is_playing() {
            return;
        }
        let present = self.present(value);
        let value = present.as_ref().unwrap_or(value);
        let subject = match self.compiler {
            Some(compiler) if self.program.notes_uses => compiler.listed(value).map(Ok),
            Some(_) => None,
            None => value.subject(),
        };
        let Some(subject) = subject else { return };
        if let Err(unknown) = &subject {
            self.refuse_if_past_limit(unknown);
        }
        let (index, bindings) = (&mut self.binding_index, &mut self.trace.bindings);
        let here = index.by_place.entry((span, name.clone())).or_default();
        if let Some(&same) = here.iter().find(|&&at| bindings[at].shows(value)) {
            index.make_latest(name, same);
        } else if here.len() < MAX_VALUES_PER_NAME {
            here.push(bindings.len());
            index.make_latest(name, bindings.len());
            let statement = if is_parameter { span } else { self.statement };
            let sources = index.read_in(statement, bindings.len());
            bindings.push(Bound {
                name: name.clone(),
                span,
                statement,
                is_parameter,
                sources,
                value: subject,
            });
        }
    }

    pub(super) fn note_use(&mut self, name: &str, span: Span, value: &Value) {
        let is_listed = match value {
            Value::Unknown(unknown) => unknown.is_layout(),
            Value::Int(_) => self.compiler.is_some(),
            _ => matches!(value, Value::Layout(_) | Value::Tensor(_) | Value::Model(_)),
        };
        if !self.program.notes_uses || !is_listed || self.is_playing() {
            return;
        }
        let present = self.present(value);
        let value = present.as_ref().unwrap_or(value);
        let index = &mut self.binding_index;
        let mut candidates = index.recent.get(name).into_iter().flatten().rev().take(MAX_VALUES_PER_NAME);
        if let Some(&at) = candidates.find(|&&at| self.trace.bindings[at].shows(value)) {
            index.latest_reads.insert(span, at);
            self.trace.uses.extend(index.noted_uses.insert((span, at)).then_some((span, at)));
        }
    }

    fn present(&self, value: &Value) -> Option<Value> {
        if let Value::Model(model) = value { model.present_value(self) } else { None }
    }

    /// Keeps only this many bindings and uses.
    pub(super) fn forget_bindings(&mut self, bindings: usize, uses: usize) {
        let index = &mut self.binding_index;
        let keep_earlier = |known: &mut Vec<usize>| known.retain(|&at| at < bindings);
        for Bound { name, span, .. } in self.trace.bindings.drain(bindings..) {
            index.by_place.entry((span, name.clone())).and_modify(keep_earlier);
            index.recent.entry(name).and_modify(keep_earlier);
        }
        for noted in self.trace.uses.drain(uses..) {
            index.noted_uses.remove(&noted);
        }
    }
}
