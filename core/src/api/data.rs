//! What a hover says, as numbers and lists for other programs.

use serde_json::{Value, json};

use super::Subject;
use super::costs::Costs;
use crate::eval::Obligation;
use crate::hardware::{End, Operand, ThreadValueMap, Tiling, TransferKind};
use crate::layout::{Algebra, Dialect, Layout, Spell, Swizzle, Tree};
use crate::num::Int;
use crate::rules::json_int;
use crate::view::{AddressSpace, Tensor};

#[doc(hidden)]
impl Subject {
    /// `layout`, `tensor`, `block`, `tiled-copy`, `tiled-mma` or `access`; `None` for any other operation.
    pub fn kind(&self) -> Option<&'static str> {
        Some(match &self.record.obligation {
            Obligation::Layout(_) | Obligation::Linear(_) => "layout",
            Obligation::Tensor(_) => "tensor",
            Obligation::Block(_) => "block",
            Obligation::Tiling(Tiling::Copy(_)) => "tiled-copy",
            Obligation::Tiling(Tiling::Mma(_)) => "tiled-mma",
            Obligation::Transfer(_) | Obligation::GlobalElement(_) | Obligation::TileAccess(_) => "access",
            _ => return None,
        })
    }

    /// The memory that it lies in, if it is a tensor: `global`, `shared`, `register`, `tensor` or `generic`.
    pub fn space(&self) -> Option<&'static str> {
        let Obligation::Tensor(tensor) = &self.record.obligation else { return None };
        Some(match tensor.space()? {
            AddressSpace::Generic => "generic",
            AddressSpace::Global => "global",
            AddressSpace::Shared => "shared",
            AddressSpace::Register => "register",
            AddressSpace::Tensor => "tensor",
        })
    }

    /// Whether it is an operation of a kernel, and not of host code.
    pub fn is_in_kernel(&self) -> bool {
        self.record.mode == crate::eval::Mode::Device
    }

    /// Its [`facts`](Self::facts) as a JSON object. A number that the code does not show is null.
    pub fn data(&self) -> Value {
        match &self.record.obligation {
            Obligation::Tensor(tensor) => self.tensor_data(tensor),
            Obligation::Tiling(tiling) => of_tiling(tiling, self.dialect),
            Obligation::Block(block) => json!({
                "shape": Vec::from_iter(block.shape.iter().map(number)),
                "element": block.element.map(|element| element.to_string()),
                "points_into": block.memory.as_ref().map(|memory| &*memory.name),
            }),
            Obligation::TileAccess(access) => json!({
                "shape": Vec::from_iter(access.shape.iter().map(number)),
                "points_into": &*access.memory.name,
                "masked": access.mask.is_some(),
            }),
            Obligation::Transfer(_) | Obligation::GlobalElement(_) => self.access_data(),
            other => other.layout().map_or(json!({}), of_layout),
        }
    }

    fn tensor_data(&self, tensor: &Tensor) -> Value {
        let mut data = of_layout(tensor.layout());
        let Some(pointer) = tensor.pointer() else { return data };
        data["space"] = json!(self.space());
        data["element"] = json!(pointer.element.map(|element| element.to_string()));
        data["element_bits"] = json!(pointer.element.map(|element| element.bits()));
        data["alignment"] = json!(pointer.alignment());
        data["offset"] = number(&pointer.offset().0);
        data["pointer_swizzle"] = json!(pointer.swizzle.map(of_swizzle));
        data["allocated_bytes"] = json!(pointer.allocation.size.as_ref().map(|size| number(&size.0)));
        data
    }

    fn access_data(&self) -> Value {
        let Costs { width, sectors, banks } = Costs::of(&self.record, &self.records);
        let instruction = match &self.record.obligation {
            Obligation::Transfer(transfer) => match &transfer.kind {
                TransferKind::Atom(name) => Some(&**name),
                _ => None,
            },
            _ => None,
        };
        let sectors = sectors.into_iter().map(|sectors| match sectors {
            Ok(it) => json!({ "touched": it.touched, "needed": it.needed, "assumed": it.is_assumed }),
            Err(reason) => json!({ "unknown": reason }),
        });
        let banks = banks.into_iter().map(|worst| match worst {
            Ok(it) => json!({ "degree": it.degree(), "wavefronts": it.wavefronts(), "ideal_wavefronts": it.ideal_wavefronts() }),
            Err(reason) => json!({ "unknown": reason }),
        });
        json!({
            "instruction": instruction,
            "bits": width.map(|(bits, _)| bits),
            "elements": width.map(|(_, elements)| json_int(elements)),
            "sectors": Vec::from_iter(sectors),
            "banks": Vec::from_iter(banks),
        })
    }
}

fn number(int: &Int) -> Value {
    int.known().map_or(Value::Null, json_int)
}

fn nested<T>(tree: &Tree<T>, leaf: &impl Fn(&T) -> Value) -> Value {
    match tree.as_leaf() {
        Some(own) => leaf(own),
        None => tree.items().iter().map(|item| nested(item, leaf)).collect(),
    }
}

fn of_swizzle(swizzle: Swizzle) -> Value {
    json!([swizzle.bits(), swizzle.base(), swizzle.shift()])
}

fn of_layout(layout: &Layout) -> Value {
    let is_plain = !layout.has_coordinate_strides();
    json!({
        "shape": nested(&layout.shape(), &number),
        "stride": is_plain.then(|| nested(&layout.stride(), &|stride| number(&stride.scale))),
        "swizzle": layout.swizzled().map(|outer| of_swizzle(outer.swizzle)),
        "size": number(&layout.size()),
        "cosize": is_plain.then(|| number(&layout.cosize())),
    })
}

fn of_tiling(tiling: &Tiling, dialect: Dialect) -> Value {
    let mut algebra = Algebra::new(dialect);
    let spelt = |map: Option<ThreadValueMap>| map.map(|map| map.layout.display(dialect).to_string());
    match tiling {
        Tiling::Copy(copy) => json!({
            "instruction": &*copy.atom.op.name,
            "tile": nested(&copy.tile_shape(), &number),
            "threads": number(&copy.threads()),
            "layout": copy.tv.display(dialect).to_string(),
            "source": spelt(copy.map(&mut algebra, End::Source)),
            "destination": spelt(copy.map(&mut algebra, End::Destination)),
        }),
        Tiling::Mma(mma) => json!({
            "instruction": &*mma.atom.name,
            "atom": mma.atom.shape.map(json_int),
            "tile": ([0, 1, 2].map(|mode| number(&mma.tile_size(mode)))),
            "threads": number(&mma.threads.size()),
            "layout": mma.threads.display(dialect).to_string(),
            "a": spelt(mma.map(&mut algebra, Operand::A)),
            "b": spelt(mma.map(&mut algebra, Operand::B)),
            "c": spelt(mma.map(&mut algebra, Operand::C)),
        }),
    }
}
