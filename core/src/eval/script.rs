//! Writing down a kernel's accesses and barriers in order.
//!
//! A kernel is evaluated once for all its launches' blocks and all iterations of its loops. If its threads share
//! data, it is then *played*: evaluated again for one block, with its branches decided and its loops run round by
//! round, so that only the thread's index is left open.

use std::sync::Arc;

use super::{Arguments, Guard, Machine, Mode, Overloads, TableId, Truth, Value};
use crate::flow::{Action, Event, Move, Operand, Sample, Source, Synchronisation};
use crate::ir::{Expr, ExprKind, Name};
use crate::layout::Layout;
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, Pointer, Tensor};

/// The most integers in one thread's array that are followed, as predicates are.
const MAX_HELD: i128 = 256;
/// The last events, which the expression that made them may still change.
const RECENT: usize = 16;

pub(super) struct Play {
    pub(super) sample: Sample,
    /// How many of the guards hold for the whole launch.
    pub(super) premises: usize,
    /// The elements that have been moved, by all threads together.
    pub(super) elements: u64,
    /// Whether to play the last round of long loops too.
    pub(super) is_whole: bool,
    /// For each array of integers in registers, a tuple of them.
    held: TableId,
    /// The loops that have been left before their end for being long.
    pub(super) long_loops: Vec<Span>,
}

impl Machine<'_> {
    pub(super) fn start_play(&mut self, sample: Sample, is_whole: bool) {
        let (premises, held) = (self.guards.len(), self.new_table());
        self.play =
            Some(Box::new(Play { sample, premises, elements: 0, is_whole, held, long_loops: Vec::new() }));
    }

    pub(crate) fn is_playing(&self) -> bool {
        self.play.is_some()
    }

    /// Whether actions are written down.
    pub(crate) fn is_scripting(&self) -> bool {
        self.mode == Mode::Device && self.program.follows_data && self.importing.is_none()
    }

    pub(crate) fn act(&mut self, action: Action, span: Span) {
        if !self.is_scripting() || self.is_spent() {
            return;
        }
        let guards =
            &self.guards[self.play.as_ref().map_or(0, |play| play.premises).min(self.guards.len())..];
        let conditions = guards.iter().filter_map(Guard::condition);
        let conditions = match self.trace.script.events.last() {
            Some(last) if last.conditions.iter().eq(conditions.clone()) => last.conditions.clone(),
            _ => conditions.cloned().collect(),
        };
        let event = Event {
            action,
            span,
            conditions,
            is_doubtful: guards.iter().any(|guard| guard.condition().is_none()),
        };
        if let Some(play) = &mut self.play {
            let sizes = event.operands().filter_map(|operand| operand.tensor.layout().size().known());
            let each = sizes.max().unwrap_or(1).clamp(1, 1 << 8) as u64;
            play.elements += each * play.sample.threads() as u64;
        }
        let changed = match &event.action {
            Action::Move(moved) => moved.to.as_ref().and_then(Operand::allocation).cloned(),
            Action::Lose(allocation) => allocation.clone(),
            _ => None,
        };
        if let Some((play, allocation)) = self.play.as_ref().zip(changed)
            && self.field(play.held, &held_name(&allocation)).is_some()
        {
            self.set_field(play.held, held_name(&allocation), Value::None);
        }
        let events = &mut self.trace.script.events;
        events.push(event);
        if self.play.as_ref().is_some_and(|play| !play.is_whole) {
            events.iter_mut().rev().nth(RECENT).into_iter().for_each(Event::forget_if_private);
        }
    }

    pub(crate) fn synchronise(&mut self, how: Synchronisation, span: Span) {
        self.act(Action::Synchronise(how), span);
    }

    /// A thread loads `tensor` into variables, or stores to it what it has computed.
    pub(crate) fn act_on(&mut self, tensor: Tensor, is_store: bool, span: Span) {
        let operand = Operand::new(tensor, span);
        let moved = match is_store {
            true => Move::new(Source::Computed, Some(operand)),
            false => Move::new(Source::Memory(operand), None),
        };
        self.act(Action::Move(Box::new(moved)), span);
    }

    /// Changes the move at `span`, if that was the last action.
    pub(crate) fn amend_move(&mut self, span: Span, change: impl FnOnce(&mut Move)) {
        if let Some(Event { action: Action::Move(moved), span: own, .. }) =
            self.trace.script.events.last_mut()
            && *own == span
        {
            change(moved);
        }
    }

    /// Code that is not followed may read and write whatever `value` leads to.
    pub(crate) fn lose(&mut self, value: &Value, span: Span) {
        if let Some(tensor) = memory_in(value).filter(|_| self.is_scripting()) {
            tensor
                .pointer()
                .into_iter()
                .for_each(|it| self.act(Action::Lose(Some(it.allocation.clone())), span));
        }
    }

    /// `object[index] = value`, where the value is written at `source`.
    pub(super) fn store_in_script(
        &mut self,
        object: &Value,
        index: &Value,
        value: Value,
        source: Span,
        span: Span,
    ) {
        if !self.is_scripting() {
            return self.store_item(object, index, value, span);
        }
        let count = self.trace.script.events.len();
        let earlier = memory_in(object).and_then(|tensor| self.held_in(tensor.pointer()?).cloned());
        self.store_item(object, index, value.clone(), span);
        if self.trace.script.events.len() == count {
            match object {
                Value::Unknown(_) => self.act(Action::Lose(None), span),
                _ => self.lose(object, span),
            }
            return;
        }
        let from = match &value {
            Value::Int(int) if let Some(constant) = int.constant() => {
                Source::Constant((constant as f64).to_bits())
            }
            Value::Float(float) => Source::Constant(float.to_bits()),
            _ => self.take_load(source, count).map_or(Source::Computed, Source::Memory),
        };
        let mut element = None;
        self.amend_move(span, |moved| {
            if let Source::Computed = moved.from {
                moved.from = from;
                element = moved.to.clone();
            }
        });
        element.and_then(|element| self.hold(&element, earlier, &value));
    }

    /// Takes the load at `span` out of the script, if it is among the last few before the first `count` events.
    fn take_load(&mut self, span: Span, count: usize) -> Option<Operand> {
        let events = &mut self.trace.script.events;
        let is_load = |event: &Event| matches!(&event.action, Action::Move(moved) if moved.to.is_none());
        let loads = events[..count].iter().rev().take_while(|event| is_load(event));
        let at = count - (1 + loads.take(8).position(|event| event.span == span)?);
        events.remove(at).operands().next().cloned()
    }

    fn held_in(&self, pointer: &Pointer) -> Option<&Value> {
        self.field(self.play.as_ref()?.held, &held_name(&pointer.allocation))
    }

    /// Remembers an integer that goes into registers, beside those that were there `earlier`.
    fn hold(&mut self, element: &Operand, earlier: Option<Value>, value: &Value) -> Option<()> {
        let (table, pointer) = (self.play.as_ref()?.held, element.tensor.pointer()?);
        let ty = pointer.element?.int_type().filter(|_| element.space() == AddressSpace::Register)?;
        let length = pointer
            .allocation
            .size
            .as_ref()?
            .capacity(pointer.element?)
            .0
            .known()
            .filter(|&it| it <= MAX_HELD)?;
        let mut items = match earlier {
            Some(Value::Tuple(items)) if items.len() == length as usize => items.to_vec(),
            _ => vec![Value::None; length as usize],
        };
        let at = self.position_of(pointer)?;
        *items.get_mut(at)? = value.as_int().map_or(Value::None, |int| int.to_runtime(ty, None).into());
        self.set_field(table, held_name(&pointer.allocation), Value::tuple(items));
        Some(())
    }

    fn position_of(&mut self, pointer: &Pointer) -> Option<usize> {
        let position = pointer.byte_offset()?.capacity(pointer.element?).0;
        usize::try_from(self.play.as_mut()?.sample.value(&position)?).ok()
    }

    /// The integer that the play has stored in the register at `pointer`.
    pub(crate) fn held(&mut self, pointer: &Pointer) -> Option<Int> {
        let Value::Tuple(items) = self.held_in(pointer)?.clone() else { return None };
        let int = items.get(self.position_of(pointer)?)?.as_int().ok()?;
        (pointer.element?.int_type() == Some(int.ty())).then(|| int.clone())
    }

    /// In a play, what a load at `span` gives, where `loaded` stands for any value.
    pub(super) fn played_load(&mut self, loaded: Int, span: Span) -> Int {
        let last = self.trace.script.events.last().filter(|event| self.play.is_some() && event.span == span);
        let Some(operand) = last.and_then(|event| event.operands().next().cloned()) else { return loaded };
        let Some(pointer) = operand.tensor.pointer() else { return loaded };
        if let (AddressSpace::Global, Some(input), Some(play)) =
            (operand.space(), loaded.as_input(), &mut self.play)
        {
            play.sample.guess_loaded(input, &pointer.offset().0);
        }
        self.held(pointer).unwrap_or(loaded)
    }

    pub(super) fn name_in_script(&mut self, name: &Name, value: &Value) {
        if !self.is_scripting() {
            return;
        }
        let names = &self.trace.script.names;
        if let Some(tensor) = memory_in(value)
            && (tensor.root().is_identical(&tensor) || names.iter().all(|(own, _)| own != name))
        {
            self.trace.script.names.push((name.clone(), tensor));
        }
    }

    /// Says that the variable `name` of the current scope is the element at `pointer`, in shared memory.
    pub(crate) fn share_variable(&mut self, name: Name, pointer: Pointer) {
        let tensor = Tensor::new(pointer, Layout::unit());
        self.trace.script.names.push((name.clone(), tensor.clone()));
        self.shared_variables.push((self.scope, name, tensor));
    }

    fn shared_variable(&self, name: &str) -> Option<Tensor> {
        let mut named = self.shared_variables.iter().filter(|(_, own, _)| **own == *name).peekable();
        named.peek()?;
        let holder = self.store.chain(self.scope).find(|&scope| self.field(scope, name).is_some())?;
        named.find(|(scope, ..)| *scope == holder).map(|(.., tensor)| tensor.clone())
    }

    pub(super) fn read_variable_in_script(&mut self, name: &str, span: Span) {
        self.shared_variable(name).into_iter().for_each(|tensor| self.act_on(tensor, false, span));
    }

    /// A variable is assigned `value`, or else has its address taken. Either has first looked at it, for its type.
    pub(super) fn write_variable_in_script(&mut self, name: &str, value: Option<&Value>, span: Span) {
        let Some(tensor) = self.shared_variable(name) else { return };
        let events = &mut self.trace.script.events;
        events.iter().rposition(|event| event.span == span).map(|at| events.remove(at));
        let Some(value) = value else { return self.lose(&tensor.into(), span) };
        self.act_on(tensor, true, span);
        if let Some(constant) = value.as_int().ok().and_then(Int::constant) {
            self.amend_move(span, |moved| moved.from = Source::Constant((constant as f64).to_bits()));
        }
    }

    /// Makes a call, and tells the toolchain of it unless one of the user's functions takes it.
    pub(super) fn call_in_script(
        &mut self,
        written: &Expr,
        callee: &Value,
        mut arguments: Arguments,
        span: Span,
    ) -> Value {
        let inner = if let Value::Applied(applied) = callee { &applied.0 } else { callee };
        let (tell, name) = (self.toolchain.synchronises, super::expr::last_name(written).unwrap_or_default());
        match inner {
            Value::Native(native) => tell(self, native.name, true, &arguments, span),
            Value::External(_) | Value::Unknown(_) => {
                if let ExprKind::Instantiate(_, generics) = &written.kind {
                    arguments.generics = self.arguments(generics).positional;
                }
                tell(
                    self,
                    if let Value::External(path) = inner { path } else { name },
                    false,
                    &arguments,
                    span,
                );
                arguments.generics.clear();
            }
            _ if matches!(inner, Value::Function(_) | Value::Object(_))
                || inner.as_model::<Overloads>().is_some() =>
            {
                // It may not be known which overload is meant.
                let (given, calls) = (arguments.clone(), self.trace.bodies_run);
                let result = self.call(callee, arguments, span);
                if self.trace.bodies_run == calls && matches!(result, Value::Unknown(_)) {
                    tell(self, name, false, &given, span);
                }
                return result;
            }
            _ => {}
        }
        self.call(callee, arguments, span)
    }

    /// In a play, a condition is known if all threads that get here agree on it.
    pub(super) fn played(&mut self, truth: Truth) -> Truth {
        let Some(play) = &mut self.play else { return truth };
        let guards = self.guards.get(play.premises..).unwrap_or_default().iter().filter_map(Guard::condition);
        match truth {
            Truth::Runtime(holds) => {
                play.sample.decide(&holds, guards).map_or(Truth::Runtime(holds), Truth::Known)
            }
            // Its two sides have to be told apart.
            Truth::Unknown(_) => Truth::Runtime(Int::opaque("?", IntType::Bool)),
            known => known,
        }
    }

    /// What is written at `span` looks like a load, but is passed by reference and stored to.
    pub(crate) fn turn_into_store(&mut self, span: Span) {
        let mut recent = self.trace.script.events.iter_mut().rev().take(RECENT);
        if let Some(Event { action: Action::Move(moved), .. }) = recent.find(|event| event.span == span)
            && moved.to.is_none()
        {
            **moved = Move::new(Source::Computed, moved.read().cloned());
        }
    }

    /// What is written at `span` looks like a load, but something may write through it.
    pub(crate) fn doubt_load(&mut self, span: Span) {
        for event in self.trace.script.events.iter_mut().rev().take(RECENT).filter(|event| event.span == span)
        {
            if let Action::Move(moved) = &event.action
                && moved.to.is_none()
            {
                event.action = Action::Lose(moved.read().and_then(Operand::allocation).cloned());
            }
        }
    }
}

fn held_name(allocation: &Arc<crate::view::Allocation>) -> String {
    format!("{:p}", Arc::as_ptr(allocation))
}

fn memory_in(value: &Value) -> Option<Tensor> {
    match value {
        Value::Tensor(tensor) => Some(tensor.clone()),
        Value::Pointer(pointer) => Some(Tensor::new(Pointer::clone(pointer), Layout::unit())),
        Value::Model(model) => model.as_tensor(),
        _ => None,
    }
}
