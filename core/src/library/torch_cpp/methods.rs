//! The methods of a tensor, and the list of its sizes or strides.

use super::tensor::{Tensor, size};
use super::{accessor, dtype, factories};
use crate::eval::{Call, Fingerprint, Machine, Model, Native, Outcome, Unknown, Value};
use crate::library::{cpp, natives, torch};
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::AddressSpace;

pub(super) const METHODS: &[Native] = natives![
    |call| Ok(this(call)?.axis(&call.required(1, "dim")?)?.extent.clone().into()) => "size" "sym_size",
    |call| Ok(this(call)?.axis(&call.required(1, "dim")?)?.stride.clone().into()) => "stride" "sym_stride",
    |call| Ok(this(call)?.count.into()) => "numel" "sym_numel",
    |call| Ok(this(call)?.rank.into()) => "dim" "ndim" "ndimension",
    |call| Ok(Value::model(Sizes { tensor: this(call)?, are_strides: false })) => "sizes" "sym_sizes" "shape",
    |call| Ok(Value::model(Sizes { tensor: this(call)?, are_strides: true })) => "strides",
    is_contiguous => "is_contiguous" "IsContiguous",
    |call| Ok(this(call)?.dtype.into()) => "scalar_type" "dtype" "type",
    |call| Ok(Value::model(factories::Options(Some(this(call)?.dtype)))) => "options",
    |call| element_size(call).map(Value::Int) => "element_size" "itemsize",
    |call| Ok((element_size(call)? * this(call)?.count).into()) => "nbytes",
    data => "data_ptr" "const_data_ptr" "mutable_data_ptr" "data",
    accessor::of_tensor => "accessor" "packed_accessor" "packed_accessor32" "packed_accessor64" "generic_packed_accessor",
    |call| call.required(0, "self") => "cuda" "detach" "zero_" "fill_" "copy_" "normal_" "uniform_",
    |call| call.required(0, "self") => "mul_" "add_" "sub_" "div_",
    contiguous => "contiguous" "expect_contiguous",
    factories::like => "clone" "to" "toType" "cpu",
    factories::beside => "new_empty" "new_zeros" "new_ones" "new_full",
    reshape => "view" "reshape",
    |call| Ok(Value::model(this(call).map(|own| own.clone().reshaped(vec![own.count]))?)) => "ravel",
    rearrange => "transpose" "t" "permute" "unsqueeze",
    narrow => "narrow",
    resize => "resize_" "resize_as_" "set_" "squeeze_" "unsqueeze_" "transpose_" "t_",
    another => "flatten" "squeeze" "slice" "select" "index" "expand" "view_as" "sum" "cumsum",
];

pub(super) fn this(call: &Call) -> Result<Tensor, Unknown> {
    Ok(Tensor::of(&call.required(0, "self")?)?.settled(call.machine))
}

fn is_contiguous(call: &mut Call) -> Outcome {
    match call.given(1, "memory_format") {
        Some(_) => Err(Unknown::because("memory formats are not modelled")),
        None => Ok(this(call)?.is_contiguous.into()),
    }
}

fn element_size(call: &Call) -> Result<Int, Unknown> {
    Ok(dtype::bytes(&this(call)?.dtype))
}

fn data(call: &mut Call) -> Outcome {
    let tensor = this(call)?;
    let copied = Copied::key(&tensor).and_then(|key| call.machine.noted(&key)?.as_model::<Copied>());
    let element = call.arguments.generics.first().and_then(Value::as_element);
    let start = tensor.start(element, copied.map(|it| [it.0, call.span]));
    Ok(match call.arguments.generics.first().cloned() {
        Some(ty) => cpp::pointer_to(call.machine, &ty, start, &cpp::Fresh::local("", call.span)),
        None => start.into(),
    })
}

fn contiguous(call: &mut Call) -> Outcome {
    let tensor = this(call)?;
    if call.given(1, "memory_format").is_some() {
        return factories::like(call);
    }
    if tensor.is_contiguous.constant() == Some(1) {
        return Ok(Value::model(tensor));
    }
    if let Some(key) = Copied::key(&tensor) {
        call.machine.note(key, Value::model(Copied(call.span)));
    }
    Ok(Value::model(Tensor { memory: cpp::outside(AddressSpace::Generic, None), ..tensor.packed() }))
}

/// The call that has made a contiguous copy of a tensor.
#[derive(Debug)]
struct Copied(Span);

impl Copied {
    /// `None` past a test of whether the tensor is contiguous.
    fn key(tensor: &Tensor) -> Option<String> {
        Some(format!("copied {}", tensor.is_contiguous.as_input()?.id()))
    }
}

impl Model for Copied {
    fn kind(&self) -> &'static str {
        "a copy"
    }
}

pub(super) fn resize(call: &mut Call) -> Outcome {
    let Tensor { name, dtype, .. } = this(call)?;
    let resized = Value::model(Tensor { dtype, ..Tensor::symbolic(&name, call.span) });
    call.machine.change_in_place(&call.required(0, "self")?, &resized);
    Ok(resized)
}

/// A tensor whose shape is not followed.
fn another(call: &mut Call) -> Outcome {
    let dtype = this(call)?.dtype;
    let tensor = Tensor::symbolic(&factories::name_of(call), call.span);
    let keeps_type = !matches!(call.name, "sum" | "cumsum" | "view");
    Ok(Value::model(if keeps_type { Tensor { dtype, ..tensor } } else { tensor }))
}

fn reshape(call: &mut Call) -> Outcome {
    let tensor = this(call)?;
    // `view(dtype)` reads the same as `view(length)`.
    let listed = call.given(1, "shape").filter(|shape| !matches!(shape, Value::Int(_)));
    let Some(Ok(mut extents)) = listed.map(|shape| factories::extents(call, &shape)) else {
        return another(call);
    };
    if let Some(at) = extents.iter().position(|extent| extent.known() == Some(-1)) {
        extents[at] = size(1);
        extents[at] = tensor.count.div_trunc(Int::product(&extents));
    }
    Ok(Value::model(tensor.reshaped(extents)))
}

fn rearrange(call: &mut Call) -> Outcome {
    let tensor = this(call)?;
    match tensor.ranked_axes().and_then(|axes| rearranged(call, axes.to_vec())) {
        Ok(axes) => Ok(Value::model(tensor.viewed(axes))),
        Err(_) => another(call),
    }
}

/// The strides stay. Where in its buffer the part starts is not followed.
fn narrow(call: &mut Call) -> Outcome {
    let tensor = this(call)?;
    let narrowed = tensor.ranked_axes().and_then(|axes| {
        let mut axes = axes.to_vec();
        let at = torch::dimension(call.required(1, "dim")?.as_known()?, axes.len())?;
        axes[at].extent = call.int(3, "length")?.to_runtime(IntType::I64, None);
        Ok(axes)
    });
    let Ok(axes) = narrowed else { return another(call) };
    Ok(Value::model(Tensor { memory: cpp::outside(AddressSpace::Generic, None), ..tensor.viewed(axes) }))
}

fn rearranged(call: &mut Call, mut axes: Vec<torch::Axis>) -> Result<Vec<torch::Axis>, Unknown> {
    let rank = axes.len();
    let dimension = |call: &Call, at, rank| torch::dimension(call.required(at, "dim")?.as_known()?, rank);
    match call.name {
        "t" => axes.reverse(),
        "transpose" => axes.swap(dimension(call, 1, rank)?, dimension(call, 2, rank)?),
        "unsqueeze" => {
            let at = dimension(call, 1, rank + 1)?;
            let stride = axes.get(at).map_or(size(1), |next| &next.extent * &next.stride);
            axes.insert(at, torch::Axis { extent: size(1), stride });
        }
        _ => {
            let order = call.machine.items(&call.required(1, "dims")?)?;
            let pick = |at: &Value| Ok(axes[torch::dimension(at.as_known()?, rank)?].clone());
            return order.iter().map(pick).collect();
        }
    }
    Ok(axes)
}

/// What `sizes()` and `strides()` give.
#[derive(Clone, Debug)]
pub(super) struct Sizes {
    pub(super) tensor: Tensor,
    pub(super) are_strides: bool,
}

impl Sizes {
    fn of(&self, axis: &torch::Axis) -> Int {
        if self.are_strides { &axis.stride } else { &axis.extent }.clone()
    }

    pub(super) fn at(&self, machine: &Machine, index: &Value) -> Outcome {
        Ok(self.of(self.tensor.settled(machine).axis(index)?).into())
    }

    pub(super) fn all(&self, machine: &Machine) -> Option<Vec<Int>> {
        Some(self.tensor.settled(machine).ranked_axes().ok()?.iter().map(|axis| self.of(axis)).collect())
    }

    /// The condition that it is the list `other`.
    pub(super) fn equals(&self, machine: &mut Machine, other: &Value) -> Result<Int, Unknown> {
        let tensor = self.tensor.settled(machine);
        let (rank, items) = match (machine.items(other), other.as_model::<Sizes>()) {
            (Ok(items), _) => (size(items.len() as i128), items),
            (Err(_), Some(other)) if tensor.rank.constant().is_some() => {
                return other.equals(machine, &Value::model(self.clone()));
            }
            (Err(unknown), _) => return Err(unknown),
        };
        let entries =
            tensor.axes.iter().zip(&items).filter_map(|(axis, item)| Some((axis, item.as_int().ok()?)));
        Ok(entries
            .fold(tensor.rank.is_equal_to(rank), |all, (axis, item)| all & self.of(axis).is_equal_to(item)))
    }
}

impl Model for Sizes {
    fn kind(&self) -> &'static str {
        "the sizes of a tensor"
    }

    fn fingerprint(&self, into: &mut Fingerprint) {
        into.data(self.are_strides);
        self.tensor.fingerprint(into);
    }

    fn attribute(&self, this: &Value, machine: &mut Machine, name: &str, _: Span) -> Option<Outcome> {
        let answer = match name {
            "size" => Ok(self.tensor.settled(machine).rank.cast(IntType::U64).into()),
            "front" => self.at(machine, &size(0).into()),
            "back" => self.at(machine, &size(-1).into()),
            // A vector may be changed before it is used.
            "vec" => Err(Unknown::because("the items of a vector are not followed")),
            "data" => Ok(this.clone()),
            _ => return None,
        };
        Some(answer.map(cpp::method_giving))
    }
}
