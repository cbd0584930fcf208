//! `cutlass.torch`: the helpers with which the DSL's users make their test data.

use super::array::{Array, Family, Sizes};
use super::constructors::{element_of, space_of};
use super::geometry;
use super::methods::permuted;
use crate::eval::{Call, Native, Outcome, Unknown, Value};
use crate::library::cute_dsl::HostTensor;
use crate::library::python::flag;
use crate::view::{AddressSpace, ElementType};

pub(super) const HELPERS: &[Native] = &[
    Native::new("dtype", |call| match element(call, 0, "ty")? {
        ElementType::TF32 => Ok(ElementType::F32.into()),
        other => Ok(other.into()),
    }),
    Native::new("create_and_permute_torch_tensor", |call| {
        let sizes = Sizes::of_one(call.machine, &call.required(0, "shape")?)?;
        let order =
            call.optional(2, "permute_order").map(|order| Sizes::of_one(call.machine, &order)).transpose()?;
        create(call, sizes, element(call, 1, "dtype"), order, 5)
    }),
    Native::new("matrix", |call| {
        let [batch, rows, columns] =
            [call.required(0, "l")?, call.required(1, "mode0")?, call.required(2, "mode1")?];
        let (shape, order) = match flag(call, 3, "is_mode0_major", false)? {
            false => ([batch, rows, columns], [1, 2, 0]),
            true => ([batch, columns, rows], [2, 1, 0]),
        };
        let element = element(call, 4, "cutlass_dtype").map(storage_type);
        create(call, Sizes::of(&shape)?, element, Some(Sizes::of(&order.map(Value::int))?), 7)
    }),
    Native::new("as_tensor", |call| {
        let sizes = Sizes::of_one(call.machine, &call.required(1, "shape")?)?;
        create(call, sizes, element(call, 2, "torch_type"), None, usize::MAX)
    }),
    Native::new("cute_tensor_like", cute_tensor_like),
    Native::new("convert_cute_tensor", |call| call.required(1, "cute_tensor")),
    Native::new("get_leading_dim", |call| {
        Ok(leading_dimension(Array::of(&call.required(0, "torch_tensor")?)?).map_or(Value::None, Value::int))
    }),
    Native::new("is_fp8_dtype", |call| {
        Ok(matches!(element(call, 0, "dtype")?, ElementType::F8E4M3 | ElementType::F8E5M2).into())
    }),
    Native::new("create_cute_tensor_for_fp8", |call| {
        let alignment = call.given(4, "assumed_align").unwrap_or(Value::int(16));
        let tensor =
            HostTensor::over(call, Array::of(&call.required(0, "storage_tensor")?)?, Some(alignment));
        let element = element(call, 1, "dtype").ok();
        tensor.set_element(call.machine, element);
        if flag(call, 5, "mark_dynamic_layout", true)? {
            let leading = call.optional(2, "leading_dim").map(|at| at.as_known()).transpose()?;
            tensor.mark_layout_dynamic(call.machine, leading)?;
        }
        Ok(Value::model(tensor))
    }),
];

fn element(call: &Call, position: usize, keyword: &str) -> Result<ElementType, Unknown> {
    element_of(&call.required(position, keyword)?)
}

/// torch keeps each narrow element in a byte of its own.
fn storage_type(element: ElementType) -> ElementType {
    match element {
        ElementType::TF32 => ElementType::F32,
        _ if element.bits() < 8 => ElementType::Unsigned(8),
        _ => element,
    }
}

fn create(
    call: &Call,
    sizes: Sizes,
    element: Result<ElementType, Unknown>,
    order: Option<Sizes>,
    device_position: usize,
) -> Outcome {
    let space = call.optional(device_position, "device").map(|device| space_of(&device)).unwrap_or_default();
    let array =
        Array::allocate(Family::Torch, element, space, geometry::contiguous(&sizes.values), call.span);
    let array = array.doubting(sizes.doubt);
    order.map_or_else(|| array.clone().into_value(), |order| permuted(&array, &order))
}

fn leading_dimension(array: &Array) -> Option<i128> {
    array.axes.iter().position(|axis| axis.stride.known() == Some(1)).map(|at| at as i128)
}

fn cute_tensor_like(call: &mut Call) -> Outcome {
    let element = element(call, 1, "cutlass_dtype");
    let made = call.required(0, "data_ref").and_then(|model| {
        let model = Array::of(&model)?;
        let axes = super::order::like(model.family, &model.axes);
        let array = model.converted(element.clone().map(storage_type), AddressSpace::Global, axes, call.span);
        let alignment = call.optional(3, "assumed_align");
        let tensor = HostTensor::over(call, &array, alignment);
        tensor.set_element(call.machine, element.ok());
        if flag(call, 2, "is_dynamic_layout", false)? {
            tensor.mark_layout_dynamic(call.machine, leading_dimension(&array))?;
        }
        Ok([Value::model(tensor), array.into_value()?])
    });
    Ok(Value::tuple(
        made.unwrap_or_else(|unknown| [unknown.derived().into_layout().into(), unknown.derived().into()]),
    ))
}
