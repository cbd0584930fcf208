//! Keys that are equal for equal values, whichever machine holds them.
//!
//! Tables, inputs and allocations are numbered in the order in which they are met, so `f(n, n)` has one key
//! for any run-time `n`, and `f(n, m)` another. Code is known by its [piece](crate::ir::Pieces) of the text.

use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::machine::with_stack;
use super::{Arguments, Class, Closure, Launch, Machine, TableId, Unknown, Value};
use crate::ir::Anchor;
use crate::layout::{IntTuple, Layout, Tree};
use crate::num::{Input, Int, Op};
use crate::source::Span;
use crate::view::{Pointer, SizeText, Storage, Tensor};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    /// Of all that evaluation depends on.
    pub(crate) meaning: u64,
    /// Of where the values were written, which only findings mention.
    pub(crate) places: u64,
}

/// Something that may be met twice.
#[derive(PartialEq, Eq, Hash)]
enum Shared {
    Table(TableId),
    Input(u64),
    Allocation(usize),
    Operation(u64),
}

pub(crate) struct Fingerprint<'m> {
    machine: &'m Machine<'m>,
    meaning: DefaultHasher,
    places: DefaultHasher,
    met: IndexSet<Shared, FxBuildHasher>,
}

impl<'m> Fingerprint<'m> {
    pub(super) fn new(machine: &'m Machine<'m>) -> Self {
        Fingerprint {
            machine,
            meaning: DefaultHasher::new(),
            places: DefaultHasher::new(),
            met: IndexSet::default(),
        }
    }

    pub(super) fn finish(self) -> Key {
        Key { meaning: self.meaning.finish(), places: self.places.finish() }
    }

    /// Adds what `add` does, and gives a key of that alone.
    pub(super) fn part(&mut self, add: impl FnOnce(&mut Self)) -> u64 {
        let before = std::mem::take(&mut self.meaning);
        add(self);
        let part = std::mem::replace(&mut self.meaning, before).finish();
        self.data(part);
        part
    }

    pub(super) fn has(&self, input: &Input) -> bool {
        self.met.contains(&Shared::Input(input.id()))
    }

    /// Whether `shared` is met for the first time. Otherwise its number is all that is added.
    fn is_new(&mut self, shared: Shared) -> bool {
        let (number, is_new) = self.met.insert_full(shared);
        self.data((!is_new).then_some(number));
        is_new
    }

    pub(crate) fn data(&mut self, data: impl Hash) {
        data.hash(&mut self.meaning);
    }

    /// For data that holds no value, table, span or run-time integer.
    pub(crate) fn plain(&mut self, data: &dyn Debug) {
        self.data(format!("{data:?}"));
    }

    /// Makes the key unlike any other.
    pub(crate) fn unique(&mut self) {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        self.data(COUNT.fetch_add(1, Ordering::Relaxed));
    }

    fn anchor(&self, span: Span) -> Anchor {
        self.machine.files.get(span.file).text.pieces.anchor(span)
    }

    /// A place where something was written.
    pub(crate) fn span(&mut self, span: impl Into<Option<Span>>) {
        span.into().map(|span| self.anchor(span)).hash(&mut self.places);
    }

    /// A definition, which is known by its place.
    pub(crate) fn code(&mut self, span: Span) {
        self.data(self.anchor(span));
    }

    pub(crate) fn values<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) {
        let count = values.into_iter().map(|value| self.value(value)).count();
        self.data(count);
    }

    pub(crate) fn value(&mut self, value: &Value) {
        self.data(discriminant(value));
        with_stack(|| match value {
            Value::None => {}
            Value::Unknown(unknown) => self.unknown(unknown),
            Value::Int(int) => self.int(int),
            Value::Float(float) => self.data(float.to_bits()),
            Value::Text(text) | Value::External(text) => self.data(text),
            Value::Tuple(items) => self.values(items.iter()),
            Value::Slice(parts) => self.values(parts.iter()),
            Value::List(table) | Value::Dict(table) | Value::Module(_, table) => self.table(*table),
            Value::Count(count) => self.ints([&count.start, &count.stop, &count.step]),
            Value::Function(closure) => self.closure(closure),
            Value::Native(native) => self.data((native.name, native.run as usize)),
            Value::Applied(applied) => {
                self.value(&applied.0);
                self.arguments(&applied.1);
            }
            Value::Class(class) => self.class(class),
            Value::Object(object) => {
                self.class(&object.class);
                self.table(object.fields);
            }
            Value::Layout(layout) => self.layout(layout),
            Value::Swizzle(swizzle) => self.plain(swizzle),
            Value::Stride(stride) => {
                self.data(stride.basis);
                self.int(&stride.scale);
            }
            Value::Element(element) => self.data(element),
            Value::Pointer(pointer) => self.pointer(pointer),
            Value::Tensor(tensor) => self.tensor(tensor),
            Value::Model(model) => {
                self.data(model.kind());
                model.fingerprint(self);
            }
        });
    }

    pub(crate) fn arguments(&mut self, arguments: &Arguments) {
        self.data((arguments.positional.len(), arguments.rest.is_some()));
        arguments.keywords.iter().for_each(|(name, _)| self.data(name));
        self.values(arguments.values());
    }

    /// A global scope is known by its name: what is read from it counts among a job's inputs.
    pub(crate) fn table(&mut self, id: TableId) {
        let store = &self.machine.store;
        if let Some(global) = store.global(id) {
            return self.data(global);
        } else if !self.is_new(Shared::Table(id)) {
            return;
        }
        for (name, value) in
            store.entries(id).filter(|(_, value)| !matches!(value, Value::Model(it) if it.is_memo()))
        {
            self.data(name);
            self.value(value);
        }
        let table = store.table(id);
        self.values(&table.opened);
        table.parent.into_iter().for_each(|parent| self.table(parent));
    }

    pub(crate) fn closure(&mut self, closure: &Closure) {
        let Closure { function, scope, receiver, intercept, is_compiled, is_wrapped } = closure;
        self.code(function.span);
        self.data((&function.name, receiver, intercept.map(|native| native.name), is_compiled, is_wrapped));
        self.table(*scope);
    }

    pub(crate) fn class(&mut self, class: &Class) {
        let is_new = !self.met.contains(&Shared::Table(class.members));
        self.table(class.members);
        if is_new {
            self.code(class.definition.span);
            self.values(&class.bases);
        }
    }

    pub(crate) fn unknown(&mut self, unknown: &Unknown) {
        self.data((unknown.reason(), unknown.missing(), unknown.partial(), unknown.is_layout()));
        self.data(unknown.path().map(|(_, path)| path));
        self.span(unknown.path().map(|(span, _)| *span));
    }

    pub(crate) fn ints<'i>(&mut self, ints: impl IntoIterator<Item = &'i Int>) {
        let count = ints.into_iter().map(|int| self.int(int)).count();
        self.data(count);
    }

    pub(crate) fn int(&mut self, int: &Int) {
        self.span(int.mention());
        let Some(op) = int.op() else { return self.data(int.key()) };
        let shared =
            if let Op::Input(input) = op { Shared::Input(input.id()) } else { Shared::Operation(int.key()) };
        if !self.is_new(shared) {
            return;
        }
        self.data((discriminant(op), int.ty(), int.divisor(), int.range()));
        self.span(int.site());
        match op {
            Op::Binary(op, ..) => self.data(op),
            Op::Input(input) => {
                self.data((input.name(), input.kind(), input.range(), input.value(), input.is_shown()));
                self.data((input.is_loaded(), input.is_inner()));
                self.span(input.origin());
                self.ints(input.below());
            }
            _ => {}
        }
        self.ints(op.operands());
    }

    fn tree<T>(&mut self, tree: &Tree<T>, leaf: &impl Fn(&mut Self, &T)) {
        self.data((tree.as_leaf().is_some(), tree.items().len()));
        match tree.as_leaf() {
            Some(own) => leaf(self, own),
            None => tree.items().iter().for_each(|item| self.tree(item, leaf)),
        }
    }

    pub(crate) fn int_tuple(&mut self, tuple: &IntTuple) {
        self.tree(tuple, &Self::int);
    }

    pub(crate) fn layout(&mut self, layout: &Layout) {
        self.tree(layout.modes(), &|this, mode| {
            this.data(mode.stride.basis);
            this.ints([&mode.extent, &mode.stride.scale]);
        });
        if let Some(outer) = layout.swizzled() {
            self.plain(&(outer.swizzle, outer.pointer_bits));
            self.int(&outer.offset);
        }
    }

    pub(crate) fn pointer(&mut self, pointer: &Pointer) {
        let Pointer { allocation, element, space, base_alignment, swizzle, .. } = pointer;
        self.data((
            element,
            space,
            base_alignment,
            pointer.is_in_tile,
            pointer.is_reused,
            pointer.has_whole_elements,
            pointer.has_open_type,
        ));
        self.ints(pointer.field.iter().flat_map(|field| &field.size).map(|size| &size.0));
        swizzle.iter().for_each(|swizzle| self.plain(swizzle));
        self.ints([&pointer.offset().0].into_iter().chain(&pointer.row_length));
        self.ints(pointer.byte_offset().map(|bytes| bytes.0).iter());
        if let Some(tensor) = &pointer.host_tensor {
            self.data((&tensor.name, tensor.is_ranked, tensor.element));
            tensor.copied_at.into_iter().flatten().for_each(|span| self.span(span));
            self.ints(
                tensor.axes.iter().flat_map(|(extent, stride)| [extent, stride]).chain([&tensor.count]),
            );
        }
        if self.is_new(Shared::Allocation(Arc::as_ptr(allocation).addr())) {
            self.data((
                allocation.space,
                allocation.sized_by_compiler,
                allocation.is_null,
                allocation.is_declared_array,
            ));
            self.ints(allocation.size.iter().map(|size| &size.0));
            self.span(allocation.declared);
            self.span(allocation.size_text.map(|(SizeText::Bytes(span) | SizeText::Elements(span, _))| span));
            for array in allocation.array.iter() {
                self.data((array.element, array.alignment, array.is_class));
                self.ints(
                    array
                        .length
                        .iter()
                        .chain(array.constants.iter().chain(&array.listed).flat_map(|items| items.iter())),
                );
            }
        }
    }

    pub(crate) fn tensor(&mut self, tensor: &Tensor) {
        for view in [tensor, tensor.root()] {
            self.layout(view.layout());
            match view.storage() {
                Storage::Memory(pointer) => self.pointer(pointer),
                Storage::Coordinates(origin) => self.int_tuple(origin),
            }
            self.span(view.layout_text());
        }
        self.span(tensor.origin());
    }

    pub(super) fn launch(&mut self, launch: &Launch) {
        let Launch { span, grid, block, block_index, thread_index, shared_bytes, cluster } = launch;
        self.data(cluster);
        self.span(*span);
        self.ints([grid, block, block_index, thread_index].into_iter().flatten().chain(shared_bytes));
    }
}
