//! A torch tensor or a numpy array: its memory and its geometry, without its values.

use super::geometry::{self, Axis, MAX_RANK};
use super::methods;
use crate::eval::{Call, Fingerprint, Machine, Model, Outcome, Unknown, Value};
use crate::num::{Input, InputKind, Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, Allocation, Bytes, ElementType, Elements, Pointer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::library) enum Family {
    Torch,
    Numpy,
}

impl Family {
    pub(super) fn usual_float(self) -> ElementType {
        if self == Family::Torch { ElementType::F32 } else { ElementType::F64 }
    }
}

#[derive(Clone, Debug)]
pub(in crate::library) struct Array {
    pub(in crate::library) family: Family,
    pub(in crate::library) pointer: Pointer,
    pub(in crate::library) axes: Vec<Axis>,
    /// Why some of its extents or its element type are not known. Such an extent is an input.
    pub(in crate::library) doubt: Option<Unknown>,
    /// Whether autograd has handed it in. It is then laid out as if it were contiguous, which it need not be.
    pub(in crate::library) is_gradient: bool,
}

/// What `data_ptr()` gives: an integer that remembers which memory it leads to.
#[derive(Debug)]
pub(in crate::library) struct Address(pub(in crate::library) Pointer);

impl Address {
    /// It as the start of a buffer: what is left of its own. A promise of alignment is about where a view
    /// starts, and not about where its memory does.
    pub(in crate::library) fn start(&self) -> Pointer {
        let Pointer { allocation, element, space, .. } = &self.0;
        match (self.0.byte_offset().and_then(|moved| moved.0.known()), &allocation.size) {
            (Some(0), _) => self.0.clone(),
            (Some(moved), Some(size)) if size.0.known().is_some_and(|size| (0..size).contains(&moved)) => {
                let size = Some(Bytes(&size.0 - moved));
                Pointer::to(
                    Allocation {
                        size,
                        space: *space,
                        declared: allocation.declared,
                        ..Allocation::default()
                    },
                    *element,
                )
            }
            _ => Pointer::outside(*space, *element),
        }
    }
}

impl Model for Address {
    fn kind(&self) -> &'static str {
        "an address"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.pointer(&self.0);
    }
}

/// Extents or strides as the code gives them, and why some are not known.
pub(super) struct Sizes {
    pub(super) values: Vec<Int>,
    pub(super) doubt: Option<Unknown>,
}

impl Sizes {
    pub(super) fn of(items: &[Value]) -> Result<Sizes, Unknown> {
        if items.len() > MAX_RANK {
            return Err(Unknown::because(format!("an array has more than {MAX_RANK} dimensions")));
        }
        let size = |item: &Value| match item {
            Value::Unknown(unknown) => {
                let name = unknown.path().map_or("size", |(_, path)| path);
                Ok(Input::named(name, IntType::Unbounded)
                    .kind(InputKind::Extent)
                    .limited_to(1, i64::MAX.into())
                    .int())
            }
            Value::Int(symbol) if item.open_constant().is_some() => Ok(symbol.clone()),
            _ => item.as_known().map(Int::fixed),
        };
        Ok(Sizes {
            values: items.iter().map(size).collect::<Result<_, _>>()?,
            doubt: Value::first_unknown(items),
        })
    }

    /// One integer, or a sequence of them.
    pub(super) fn of_one(machine: &mut Machine, given: &Value) -> Result<Sizes, Unknown> {
        match given {
            Value::Int(_) => Sizes::of(std::slice::from_ref(given)),
            _ => Sizes::of(&machine.items(given)?),
        }
    }

    /// The positional arguments from `first` on, which may also be given as one sequence.
    pub(super) fn spread(call: &mut Call, first: usize, keyword: &str) -> Result<Sizes, Unknown> {
        call.arguments.rest.clone().map_or(Ok(()), Err)?;
        match call.arguments.positional.get(first..) {
            Some(several @ [_, _, ..]) => Sizes::of(several),
            _ => Sizes::of_one(call.machine, &call.required(first, keyword)?),
        }
    }
}

impl Array {
    /// An array in memory of its own.
    pub(super) fn allocate(
        family: Family,
        element: Result<ElementType, Unknown>,
        space: AddressSpace,
        axes: Vec<Axis>,
        span: Span,
    ) -> Array {
        let reach = Int::sum(axes.iter().map(|axis| (&axis.extent - 1) * &axis.stride)) + 1;
        let mut allocation = Allocation { space, ..Allocation::default() }.declared_at(span);
        if let (Ok(element), Some(1..)) = (&element, reach.known()) {
            allocation.size = Some(Elements(reach).size(*element));
        }
        let pointer = Pointer::to(allocation, element.clone().ok());
        Array { family, pointer, axes, doubt: element.err(), is_gradient: false }
    }

    pub(in crate::library) fn of(value: &Value) -> Result<&Array, Unknown> {
        value.as_model().ok_or_else(|| value.is_not("an array"))
    }

    pub(super) fn doubting(self, doubt: Option<Unknown>) -> Array {
        // That the rank is a guess matters more than that the type is not known.
        let doubts = [doubt, self.doubt.clone()].into_iter().flatten();
        Array { doubt: doubts.max_by_key(Unknown::is_layout), ..self }
    }

    pub(super) fn viewed(&self, axes: Vec<Axis>) -> Array {
        Array { axes, ..self.clone() }
    }

    /// Its values in new memory.
    pub(super) fn copied(&self, axes: Vec<Axis>, span: Span) -> Array {
        self.converted(self.element(), self.pointer.space, axes, span)
    }

    pub(super) fn converted(
        &self,
        element: Result<ElementType, Unknown>,
        space: AddressSpace,
        axes: Vec<Axis>,
        span: Span,
    ) -> Array {
        Array::allocate(self.family, element, space, axes, span).doubting(self.doubt.clone())
    }

    pub(in crate::library) fn why_unknown(&self) -> Unknown {
        self.doubt
            .as_ref()
            .map_or_else(|| Unknown::because("the size of an array is not known"), Unknown::derived)
    }

    pub(super) fn element(&self) -> Result<ElementType, Unknown> {
        self.pointer.element.ok_or_else(|| self.why_unknown())
    }

    /// One of its sizes as Python sees it: a plain integer, or one made of a parameter's symbols.
    pub(in crate::library) fn plain(&self, size: &Int) -> Value {
        match size.known() {
            Some(size) => Value::int(size),
            None if size.depends_on(|input| input.origin().is_none()) => self.why_unknown().into(),
            None => Value::int(size),
        }
    }

    pub(in crate::library) fn shape(&self) -> Value {
        Value::tuple(self.axes.iter().map(|axis| self.plain(&axis.extent)))
    }

    pub(in crate::library) fn strides(&self) -> Value {
        Value::tuple(self.axes.iter().map(|axis| self.plain(&axis.stride)))
    }

    pub(super) fn item_size(&self) -> Result<Int, Unknown> {
        Ok(self.element()?.bits().div_ceil(8).into())
    }

    pub(super) fn into_value(self) -> Outcome {
        let is_sound = |axis: &Axis| {
            !axis.extent.is_invalid()
                && !axis.stride.is_invalid()
                && axis.extent.known().is_none_or(|extent| extent >= 0)
        };
        if self.axes.len() > MAX_RANK || !self.axes.iter().all(is_sound) {
            return Err(Unknown::because("no array can have this shape"));
        }
        Ok(Value::model(self))
    }
}

impl Model for Array {
    fn kind(&self) -> &'static str {
        match self.family {
            Family::Torch => "a torch tensor",
            Family::Numpy => "a numpy array",
        }
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.plain(&(self.family, self.is_gradient));
        into.pointer(&self.pointer);
        into.ints(self.axes.iter().flat_map(|axis| [&axis.extent, &axis.stride]));
        self.doubt.iter().for_each(|doubt| into.unknown(doubt));
    }

    /// Arrays of one geometry and type are interchangeable here, which keeps `x if aligned else x.clone()` known.
    fn is_same(&self, other: &Value) -> bool {
        other.as_model::<Array>().is_some_and(|other| {
            let room = |array: &Array| (array.pointer.allocation.size.clone(), array.pointer.byte_offset());
            (self.family, self.pointer.element, &self.axes)
                == (other.family, other.pointer.element, &other.axes)
                && room(self) == room(other)
        })
    }

    fn may_be_false(&self) -> bool {
        true
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        let count = || geometry::count(&self.axes);
        Some(match (name, self.family) {
            ("shape", _) => Ok(self.shape()),
            ("ndim", _) => Ok(Value::int(self.axes.len())),
            ("dtype", _) => self.element().map(Value::Element),
            ("itemsize", _) => self.item_size().map(Value::Int),
            ("nbytes", _) => self.item_size().map(|size| self.plain(&(count() * size))),
            ("T", _) => self.viewed(self.axes.iter().rev().cloned().collect()).into_value(),
            ("mT", _) => methods::swapped(self, -1, -2),
            ("data", Family::Torch) => Ok(this.clone()),
            ("is_cuda", Family::Torch) => Ok((self.pointer.space == AddressSpace::Global).into()),
            ("device", Family::Torch) => Ok(Value::Text(
                if self.pointer.space == AddressSpace::Global { "cuda" } else { "cpu" }.into(),
            )),
            ("size", Family::Numpy) => Ok(self.plain(&count())),
            ("strides", Family::Numpy) => self
                .item_size()
                .map(|size| Value::tuple(self.axes.iter().map(|axis| self.plain(&(&axis.stride * &size))))),
            _ => return methods::named(name).map(|native| Ok(native.bound_to(this.clone()))),
        })
    }
}
