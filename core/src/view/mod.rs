//! Memory, and the views of it that layouts make: allocations, pointers, tensors and slices.
//!
//! Nothing here holds data. A view is an allocation, a distance into it and a layout, so a slice of
//! a slice still knows which bytes of which buffer it stands for.

mod element;
mod pointer;
mod reach;
mod slice;
mod tensor;
#[cfg(test)]
mod tests;
mod units;

pub use element::ElementType;
pub(crate) use pointer::{AddressSpace, Allocation, DeclaredArray, HostTensor, Pointer, SizeText};
pub(crate) use reach::reach;
pub(crate) use slice::Slice;
pub(crate) use tensor::{Owner, Pick, Storage, Tensor};
pub(crate) use units::{Bytes, Elements, widened};
