//! Arrays. One that a launch or an allocation describes is a tensor. Of any other, not even the rank is
//! known, so each axis gets its extent and its stride when the code first asks for them.

use std::sync::Arc;

use super::{MODULES, elements, memory, scattered};
use crate::eval::{
    AccessKind, ArrayAccess, Call, Fingerprint, Machine, Model, Native, Obligation, Outcome, Unknown, Value,
};
use crate::hardware::{Tile, extents};
use crate::ir::{self, Expr, ExprKind, Node};
use crate::layout::{Layout, Mode, Tree};
use crate::library::python::method;
use crate::library::slicing;
use crate::num::{Input, InputKind, Int, IntType};
use crate::source::{FileId, Span};
use crate::view::{AddressSpace, ElementType, Pointer, Tensor};

const REFUSED: &str = "the slice is valid, but `cuda.lang` as of cuTile 1.6.0 refuses every call of `slice`, \
                       even with plain integer bounds";
const NARROW: &str = "cuTile 1.9 widens `start` and the stride before it multiplies them; 1.6 and 1.7 do not";

#[derive(Clone, Debug)]
pub(super) enum Array {
    Ranked(Tensor),
    /// The array from outside, and the extent of each axis that has been sliced since.
    Open(Arc<Outside>, Vec<(i128, Int)>),
}

#[derive(Debug)]
pub(super) struct Outside {
    input: Unknown,
    index_type: IntType,
    pointer: Pointer,
    /// For each axis as it may be written, from `-MAX_RANK` on.
    axes: Vec<Mode>,
}

const MAX_RANK: i128 = 8;

/// Which of cuTile, `cuda.lang` and CUTLASS a file imports.
fn imports(machine: &Machine, file: FileId) -> [bool; 3] {
    let index = machine.files.get(file).index();
    let [tile, lang] = MODULES.map(|module| index.imports(module));
    [tile, lang, (tile || lang) && index.imports("cutlass")]
}

/// The name under which the array that `input` stands for is noted.
fn note_for(input: &Unknown) -> Option<String> {
    input.path().map(|(span, path)| format!("array {path} at {span:?}"))
}

/// Whether the kernels in `file` are those of cuTile or `cuda.lang`, and of nothing else.
pub(super) fn is_cutile(machine: &mut Machine, file: FileId) -> bool {
    let [tile, lang, cutlass] = imports(machine, file);
    (tile || lang) && !cutlass
}

/// Whether an unknown value whose member `name` is read at `span` is taken for an array.
pub(super) fn is_member(machine: &mut Machine, name: &str, span: Span) -> bool {
    if !matches!(name, "slice" | "tiled_view" | "get_raw_memory" | "shape" | "strides") {
        return false;
    }
    let [tile, lang, cutlass] = imports(machine, span.file);
    // In host code, a shape may be that of torch's tensor.
    let is_on_host =
        machine.mode() == crate::eval::Mode::Host && machine.files.get(span.file).index().imports("torch");
    (tile || lang) && !((cutlass || is_on_host) && name == "shape")
}

/// Whether the function being entered uses its parameter `name` as a number in a call of `slice`.
pub(super) fn is_slice_bound(machine: &mut Machine, name: &str, span: Span) -> bool {
    let [tile, lang, _] = imports(machine, span.file);
    let Some(function) = machine.current_function().filter(|_| tile || lang) else { return false };
    let mut is_bound = false;
    ir::walk(&function.body, &mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Call(callee, arguments), .. }) = node
            && matches!(&callee.kind, ExprKind::Attribute(_, method) if &**method == "slice")
        {
            is_bound |= arguments.iter().any(|argument| is_operand(name, &argument.value));
        }
        !is_bound
    });
    is_bound
}

/// The rank of the parameter `name` of the function being entered, if a call takes it with a tuple for an index.
pub(super) fn rank_in_use(machine: &Machine, name: &str) -> Option<usize> {
    let mut rank = None;
    ir::walk(&machine.current_function()?.body, &mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Call(_, arguments), .. }) = node
            && let [array, index, ..] = &arguments[..]
            && let (ExprKind::Name(own), ExprKind::Tuple(indices)) = (&array.value.kind, &index.value.kind)
        {
            rank = rank.or((**own == *name).then_some(indices.len()));
        }
        rank.is_none()
    });
    rank
}

/// Whether `expr` is the variable `name`, or arithmetic on it.
fn is_operand(name: &str, expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Name(own) => **own == *name,
        ExprKind::Unary(_, operand) => is_operand(name, operand),
        ExprKind::Binary(_, left, right) => is_operand(name, left) || is_operand(name, right),
        _ => false,
    }
}

impl Array {
    pub(super) fn of(machine: &mut Machine, value: &Value) -> Result<Array, Unknown> {
        match value {
            Value::Unknown(input) => Array::outside(machine, input, IntType::I32),
            Value::Tensor(tensor) => Ok(Array::Ranked(tensor.clone())),
            _ => value.as_model().cloned().ok_or_else(|| value.is_not("an array")),
        }
    }

    /// An array, or an input that the code has already used as one.
    pub(super) fn met(machine: &mut Machine, value: &Value) -> Option<Array> {
        let Value::Unknown(input) = value else { return value.as_model().cloned() };
        machine.noted(&note_for(input)?)?.as_model().cloned()
    }

    /// The same input is the same array each time, unless its index type differs.
    pub(super) fn outside(
        machine: &mut Machine,
        input: &Unknown,
        index_type: IntType,
    ) -> Result<Array, Unknown> {
        let note = note_for(input).ok_or_else(|| input.derived())?;
        let known: Option<Array> = machine.noted(&note).and_then(Value::as_model).cloned();
        if let Some(Array::Open(outside, _)) = &known
            && outside.index_type == index_type
        {
            return Ok(Array::Open(outside.clone(), Vec::new()));
        }
        let array = Array::Open(Arc::new(Outside::new(input, index_type)), Vec::new());
        if known.is_none() {
            machine.note(note, Value::model(array.clone()));
        }
        Ok(array)
    }

    pub(super) fn tensor(&self) -> Option<&Tensor> {
        if let Array::Ranked(tensor) = self { Some(tensor) } else { None }
    }

    pub(super) fn rank(&self) -> Option<usize> {
        self.tensor().map(|tensor| tensor.layout().rank())
    }

    pub(super) fn element(&self) -> Option<ElementType> {
        self.tensor()?.element()
    }

    /// The extent and the stride of an axis.
    pub(super) fn axis(&self, axis: i128) -> Result<Mode, Unknown> {
        match self {
            Array::Ranked(tensor) => {
                let modes = tensor.layout().modes().items();
                let at = usize::try_from(if axis < 0 { axis + modes.len() as i128 } else { axis }).ok();
                let mode = at.and_then(|at| modes.get(at)?.as_leaf());
                mode.cloned().ok_or_else(|| Unknown::because(format!("the array has no axis {axis}")))
            }
            Array::Open(outside, sliced) => {
                let whole =
                    usize::try_from(axis + MAX_RANK).ok().and_then(|at| outside.axes.get(at)).cloned();
                let whole = whole.ok_or_else(|| Unknown::because(format!("the array has no axis {axis}")))?;
                let cut = sliced.iter().rfind(|(own, _)| *own == axis);
                Ok(cut.map_or(whole.clone(), |(_, extent)| Mode::new(extent, whole.stride)))
            }
        }
    }
}

impl Outside {
    fn new(input: &Unknown, index_type: IntType) -> Outside {
        let (span, name) = input.path().cloned().unwrap_or_default();
        let entry = |what: &str, axis: i128| {
            let input = Input::named(&format!("{name}.{what}[{axis}]"), index_type).kind(InputKind::Extent);
            input.limited_to(0, i128::MAX).originating_at(span).int()
        };
        let axes = (-MAX_RANK..MAX_RANK).map(|axis| Mode::new(entry("shape", axis), entry("strides", axis)));
        let pointer = Pointer::outside(AddressSpace::Global, None);
        Outside { input: input.clone(), index_type, pointer, axes: axes.collect() }
    }
}

/// Records that the call touches `array`, at these `coordinates` if they are known.
pub(super) fn touch(
    call: &mut Call,
    array: Option<&Array>,
    kind: AccessKind,
    coordinates: Option<Vec<(Int, Int)>>,
) {
    let tensor = array.and_then(Array::tensor);
    let unknown = || Pointer::outside(AddressSpace::Global, None);
    let start = tensor.and_then(Tensor::pointer).cloned().unwrap_or_else(unknown);
    // A slice has coordinates of its own.
    let coordinates = coordinates.filter(|_| tensor.is_some_and(|it| it.root().is_identical(it)));
    let name = call.written(0).map(|span| call.machine.snippet(span).into());
    call.oblige(Obligation::ArrayAccess(Arc::new(ArrayAccess { kind, name, start, coordinates })));
}

fn slice(call: &mut Call) -> Outcome {
    let array = Array::of(call.machine, &call.required(0, "self")?)?;
    let axis = slicing::axis(call, array.rank())?;
    let (positional, keywords) = (&mut call.arguments.positional, &mut call.arguments.keywords);
    for bound in positional.iter_mut().chain(keywords.iter_mut().map(|(_, value)| value)) {
        match bound.as_model::<Tile>() {
            Some(Tile { shape, .. }) if !shape.is_empty() => {
                let reason = format!(
                    "a slice's bound must be a scalar, but is a tile of the shape ({})",
                    extents(shape)
                );
                return Err(call.machine.refuse_slice(reason, call.span));
            }
            Some(Tile { element: Some(element), .. }) if !matches!(element, ElementType::Signed(_)) => {
                let reason = format!("a slice's bound must be a signed integer, but has the type {element}");
                return Err(call.machine.refuse_slice(reason, call.span));
            }
            Some(_) => *bound = Value::unknown("it is read from memory"),
            None => {}
        }
    }
    Ok(Value::model(match &array {
        Array::Ranked(parent) => {
            let view = slicing::half_open(call, parent, axis as usize, axis, true)?;
            let is_narrow =
                call.int(2, "start").is_ok_and(|start| !start.is_static() && start.ty() == IntType::I32)
                    && array.axis(axis)?.stride.scale.ty() == IntType::I32;
            Array::Ranked(match imports(call.machine, call.span.file) {
                [_, true, _] => view.remarked("toolchain", REFUSED),
                _ if is_narrow => view.remarked("toolchain", NARROW),
                _ => view,
            })
        }
        Array::Open(outside, sliced) => {
            let one_axis = Layout::from_modes(Tree::flat([array.axis(axis)?]))?;
            let view =
                slicing::half_open(call, &Tensor::new(outside.pointer.clone(), one_axis), 0, axis, true)?;
            let others = sliced.iter().filter(|(own, _)| *own != axis).cloned();
            Array::Open(outside.clone(), others.chain([(axis, view.layout().size())]).collect())
        }
    }))
}

/// The `shape` or the `strides` of an array of unknown rank.
#[derive(Debug)]
pub(super) struct Sizes(Array, fn(Mode) -> Int);

impl Sizes {
    pub(super) fn get(&self, index: &Value) -> Outcome {
        Ok((self.1)(self.0.axis(index.as_known()?)?).into())
    }
}

impl Model for Sizes {
    fn kind(&self) -> &'static str {
        "a shape of unknown rank"
    }

    fn item(&self, at: usize) -> Option<Value> {
        self.get(&Value::int(at)).ok()
    }
}

impl Model for Array {
    fn kind(&self) -> &'static str {
        "an array"
    }

    fn attribute(&self, this: &Value, _: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        let sizes = |pick: fn(Mode) -> Int| match self {
            Array::Ranked(tensor) => {
                Value::tuple(tensor.layout().modes().leaves().map(|mode| pick(mode.clone()).into()))
            }
            Array::Open(..) => Value::model(Sizes(self.clone(), pick)),
        };
        let not_known =
            || self.undetermined().unwrap_or_else(|| Unknown::because("its type is not known")).derived();
        Some(match name {
            "shape" => Ok(sizes(|mode| mode.extent)),
            "strides" => Ok(sizes(|mode| mode.stride.scale)),
            "ndim" => self.rank().map(Value::int).ok_or_else(not_known),
            "dtype" => self.element().map(Value::Element).ok_or_else(not_known),
            "slice" => Ok(Value::from(Native::new("slice", slice)).bound_to(this.clone())),
            _ => {
                return [elements::METHODS, memory::METHODS, scattered::METHODS]
                    .iter()
                    .find_map(|table| method(table, this, name));
            }
        })
    }

    fn is_same(&self, other: &Value) -> bool {
        match (self, other.as_model()) {
            (Array::Ranked(ours), Some(Array::Ranked(theirs))) => ours == theirs,
            (Array::Open(ours, cut), Some(Array::Open(theirs, other_cut))) => {
                Arc::ptr_eq(ours, theirs) && cut == other_cut
            }
            _ => false,
        }
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        match self {
            Array::Ranked(tensor) => into.tensor(tensor),
            Array::Open(outside, sliced) => {
                into.unknown(&outside.input);
                into.data((outside.index_type, sliced.iter().map(|(axis, _)| axis).collect::<Vec<_>>()));
                into.ints(sliced.iter().map(|(_, extent)| extent));
            }
        }
    }

    fn memory(&self) -> Option<Result<(), Unknown>> {
        Some(Ok(()))
    }

    fn subject(&self) -> Option<Obligation> {
        self.tensor().cloned().map(Obligation::Tensor)
    }

    fn undetermined(&self) -> Option<Unknown> {
        let Array::Open(outside, sliced) = self else { return None };
        let parent = outside.input.path().map_or("", |(_, name)| name);
        let extents: Vec<_> =
            sliced.iter().map(|(axis, extent)| format!("{} along axis {axis}", extent.formula())).collect();
        let unknown = outside.input.derived().into_layout();
        Some(if extents.is_empty() {
            unknown
        } else {
            unknown.knowing(format!("a view of `{parent}` with the extent {}", extents.join(" and ")))
        })
    }
}
