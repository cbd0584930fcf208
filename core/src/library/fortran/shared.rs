//! Shared arrays. One of constant size is static; the others lie one after another in the bytes that the
//! launch gives.

use super::array::{Array, Dimension};
use crate::eval::{Machine, Value};
use crate::library::cute_atoms::claim_shared;
use crate::num::{Int, IntType};
use crate::source::Span;
use crate::view::{AddressSpace, Allocation, Bytes, ElementType, Elements, Pointer, Tensor};

/// The automatic arrays of the kernel so far, each as its name and its size.
const AUTOMATIC: &str = "automatic arrays";

fn dynamic_bytes(machine: &mut Machine) -> Option<Int> {
    machine.launch(IntType::I32).shared_bytes.clone().filter(|bytes| bytes.known() != Some(0))
}

/// Records that the array declared at `span` takes its share.
pub(super) fn claim(machine: &mut Machine, array: &Array, element: ElementType, bytes: Int, span: Span) {
    let Some(given) = dynamic_bytes(machine).filter(|_| !bytes.is_static()) else {
        return claim_shared(machine, &bytes, bytes.is_static(), span);
    };
    let mut earlier = match machine.noted(AUTOMATIC) {
        Some(Value::Tuple(arrays)) => arrays.to_vec(),
        _ => Vec::new(),
    };
    let name = Value::Text(array.name.as_ref().into());
    earlier.retain(|other| !matches!(other, Value::Tuple(pair) if pair[0].is_same(&name)));
    let sizes = earlier
        .iter()
        .filter_map(|other| if let Value::Tuple(pair) = other { pair[1].as_int().ok() } else { None });
    let before = Int::sum(sizes);
    earlier.push(Value::tuple([name, bytes.into()]));
    machine.note(AUTOMATIC, Value::tuple(earlier));
    let allocation = Allocation::new(AddressSpace::Shared, Bytes(given));
    let memory =
        Pointer::to(allocation.declared_at(machine.launch(IntType::I32).span), ElementType::Unsigned(8));
    let start = memory.advanced(&Elements(before)).recast(element);
    let tensor = Tensor::new(start, array.tensor.layout().clone());
    machine.place(tensor.standing_for(&format!("`{}`", array.name)), span);
}

/// `s(*)` has as many elements as the launch's bytes hold.
pub(super) fn size_by_launch(machine: &mut Machine, shape: &mut [Dimension], element: Option<ElementType>) {
    if let ([only], Some(bytes), Some(element)) = (shape, dynamic_bytes(machine), element) {
        only.extent = bytes.to_runtime(bytes.ty(), None).div_trunc(element.bits().div_ceil(8));
    }
}
