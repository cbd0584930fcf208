//! Layouts as source code that builds them.

use super::{Dialect, Layout, Spell, Stride, Tree};
use crate::num::Int;

impl Layout {
    /// An expression for this layout in CuTe C++, in the CuTe DSL, or for [`Dialect::Exact`] in a worksheet.
    /// Run-time entries are written as formulas.
    ///
    /// ```
    /// use stridewise_core::layout::{Dialect, Layout};
    ///
    /// let layout: Layout = "(4,(2,3)):(1,(12,4))".parse()?;
    /// assert_eq!(layout.to_source(Dialect::Dsl), "cute.make_layout((4, (2, 3)), stride=(1, (12, 4)))");
    /// # Ok::<(), stridewise_core::layout::Error>(())
    /// ```
    pub fn to_source(&self, dialect: Dialect) -> String {
        if dialect == Dialect::Exact {
            return self.formula();
        }
        let shape = tuple(self.modes(), dialect, "make_shape", &|mode| integer(&mode.extent, dialect));
        let stride = tuple(self.modes(), dialect, "make_stride", &|mode| stride(&mode.stride, dialect));
        let plain = match dialect {
            Dialect::Dsl => format!("cute.make_layout({shape}, stride={stride})"),
            _ => format!("make_layout({shape}, {stride})"),
        };
        let Some(outer) = self.swizzled() else { return plain };
        let (bits, base, shift) = (outer.swizzle.bits(), outer.swizzle.base(), outer.swizzle.shift());
        let offset = match outer.pointer_bits {
            Some(bits) if dialect == Dialect::Cpp => format!("smem_ptr_flag_bits<{bits}>{{}}"),
            _ => integer(&outer.offset, dialect),
        };
        match dialect {
            Dialect::Dsl => format!(
                "cute.make_composed_layout(cute.make_swizzle({bits}, {base}, {shift}), {offset}, {plain})"
            ),
            _ => format!("make_composed_layout(Swizzle<{bits}, {base}, {shift}>{{}}, {offset}, {plain})"),
        }
    }
}

fn tuple<T>(tree: &Tree<T>, dialect: Dialect, maker: &str, leaf: &impl Fn(&T) -> String) -> String {
    if let Some(value) = tree.as_leaf() {
        return leaf(value);
    }
    let items =
        tree.items().iter().map(|item| tuple(item, dialect, maker, leaf)).collect::<Vec<_>>().join(", ");
    match dialect {
        Dialect::Dsl if tree.rank() == 1 => format!("({items},)"),
        Dialect::Dsl => format!("({items})"),
        _ => format!("{maker}({items})"),
    }
}

fn integer(int: &Int, dialect: Dialect) -> String {
    match int.static_value() {
        Some(_) if dialect == Dialect::Dsl => int.display(dialect).to_string(),
        Some(value) if i32::try_from(value).is_ok() => format!("Int<{value}>{{}}"),
        Some(value) => format!("C<int64_t({value})>{{}}"),
        // An entry written as `?` needs a name that a compiler reads.
        None => int.formula().replace('?', "entry"),
    }
}

fn stride(stride: &Stride, dialect: Dialect) -> String {
    let scale = integer(&stride.scale, dialect);
    let path = stride.basis.path().map(|mode| mode.to_string()).collect::<Vec<_>>().join(", ");
    match dialect {
        _ if stride.basis.is_scalar() => scale,
        Dialect::Dsl => format!("cute.ScaledBasis({scale}, [{path}])"),
        _ => format!("({scale}) * E<{path}>{{}}"),
    }
}
