//! Memory, and the views of it that layouts make: allocations, pointers, tensors and slices.
//!
//! Nothing here holds data. A view is an allocation, a distance into it and a layout, so a slice of
//! a slice still knows which bytes of which buffer it stands for.
//!
//! ```
//! use stridewise_core::view::{AddressSpace, ElementType, Tensor};
//!
//! let plane = Tensor::allocate(ElementType::F32, AddressSpace::Shared, "(6,10):(10,1)".parse()?);
//! let corner = plane.slice(1, &4.into(), &8.into())?.slice(0, &1.into(), &3.into())?;
//! assert_eq!(corner.layout().to_string(), "(2,4):(10,1)");
//! let bytes = corner.bytes_touched().expect("it lies in memory");
//! assert_eq!((bytes.start.0.known(), bytes.end.0.known()), (Some(56), Some(112)));
//! # Ok::<(), stridewise_core::layout::Error>(())
//! ```

mod element;
mod pointer;
mod reach;
mod slice;
mod tensor;
#[cfg(test)]
mod tests;
mod units;

pub use element::ElementType;
pub(crate) use pointer::SizeText;
pub use pointer::{AddressSpace, Allocation, Pointer};
pub use reach::reach;
pub use slice::Slice;
pub(crate) use tensor::Owner;
pub use tensor::{Storage, Tensor};
pub(crate) use units::widened;
pub use units::{Bytes, Elements};
