//! Running an [example](super::examples) again with what its last run turned out to need.
//!
//! ```python
//! def rotate(x, bias=None):
//!     if x.shape[1] > 32:
//!         assert bias is None                         # run again without `bias`
//!     assert x.shape[1] <= 64
//!     cute.compile(Rotate(width=x.shape[1]), ...)     # and with 64 for the symbol `x.shape[1]`
//! ```
//!
//! A kernel that is specialised on a size has no layouts until that has a value.

use super::{Machine, TableId, Turn, Value};
use crate::ir::Parameter;
use crate::num::{Input, IntType, passing_call};
use crate::source::Span;

/// The width of a usual tile, and of a usual head.
const USUAL_CONSTANT: i128 = 128;
/// Objects may hold themselves.
const MAX_DEPTH: usize = 4;

#[derive(Default)]
pub(super) struct Needed {
    /// The symbols that compiled code takes as constants, each with a value that passes the checks.
    constants: Vec<(Input, i128)>,
    /// The checks that failed.
    refusals: Vec<Span>,
}

impl Machine<'_> {
    /// Has `run` call a function with these `parameters`, for as long as `turn` learns from that.
    pub(super) fn with_retries<'s>(
        &mut self,
        parameters: &[&Parameter],
        mut turn: Turn<'s>,
        mut run: impl FnMut(&mut Self, &mut Turn<'s>),
    ) {
        let (mut start, awaited) = (self.jobs.len(), std::mem::take(&mut self.awaited));
        loop {
            let earlier = self.jobs.split_off(start);
            self.needed = Some(Box::default());
            run(self, &mut turn);
            let Needed { mut constants, refusals } = *self.needed.take().unwrap_or_default();
            // A value that the function refuses must not hide its kernels.
            if self.jobs.len() == start {
                self.jobs.extend(earlier);
            }
            let mut demands = refusals.into_iter().flat_map(|check| turn.survey.demands(check));
            let demand = demands.find(|(input, _)| turn.given.iter().all(|(own, _)| own != input));
            constants.retain(|(symbol, _)| {
                parameters.iter().any(|parameter| symbol.origin() == Some(parameter.span))
                    && turn.symbol(symbol.clone()).known().is_none()
            });
            tracing::debug!(
                jobs = self.jobs.len() - start,
                ?demand,
                constants = constants.len(),
                "ran an example"
            );
            if self.is_spent() || demand.is_none() && constants.is_empty() {
                break;
            }
            // One run that makes nothing up is kept, for the faults that any sizes have.
            if !std::mem::replace(&mut self.is_made_up, true) && start == 0 {
                start = self.jobs.len();
            }
            turn.given.extend(demand);
            turn.constants.extend(constants);
        }
        (self.awaited, self.is_made_up) = (awaited, false);
        self.stop_if_all_are_left();
    }

    pub(super) fn note_refusal(&mut self, check: Span) {
        if self.needed.is_some() {
            tracing::debug!(check = self.snippet(check), "an example is refused");
        }
        self.needed.iter_mut().for_each(|needed| needed.refusals.push(check));
    }

    /// Compiled code is specialised on the variables of `scope`.
    pub(super) fn need_constants_in(&mut self, scope: TableId) {
        if self.needed.is_some() {
            self.need_constants(self.fields(scope).iter().map(|(_, value)| value));
        }
    }

    /// The same for these `values`.
    pub(crate) fn need_constants<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) {
        let Some(mut needed) = self.needed.take() else { return };
        let mut symbols = Vec::new();
        values.into_iter().for_each(|value| self.add_symbols(value, 0, &mut symbols));
        symbols.retain(|symbol| needed.constants.iter().all(|(own, _)| own != symbol));
        let conditions: Vec<_> = self.conditions().cloned().collect();
        let call = passing_call(&symbols, &conditions, |_| USUAL_CONSTANT);
        needed.constants.extend(call.iter().map(|(symbol, value)| (symbol.clone(), value)));
        self.needed = Some(needed);
    }

    fn add_symbols(&self, value: &Value, depth: usize, found: &mut Vec<Input>) {
        let mut inner = |part: &Value| self.add_symbols(part, depth + 1, found);
        let symbols = match value {
            _ if depth > MAX_DEPTH => return,
            // Both sides of a branch can be followed.
            Value::Int(int) if int.ty() != IntType::Bool => int.symbols(),
            Value::Unknown(unknown) => unknown.symbols().to_vec(),
            Value::Tuple(items) => return items.iter().for_each(inner),
            Value::List(table) | Value::Dict(table) => return inner(&self.contents(*table)),
            Value::Object(object) => return self.store.entries(object.fields).for_each(|(_, it)| inner(it)),
            _ => return,
        };
        // A stride that is made up would make elements overlap.
        for symbol in symbols.into_iter().filter(|symbol| !symbol.is_stride()) {
            found.extend((!found.contains(&symbol)).then_some(symbol));
        }
    }
}
