//! Layouts and their parts, spelt as each toolchain prints them.

use std::fmt::{self, Display, Formatter};

use super::{Dialect, Layout, Stride, Swizzle, Tile, Tree};
use crate::num::Int;

/// Something that the toolchains spell differently.
///
/// ```
/// use stridewise_core::layout::{Dialect, Layout, Spell};
///
/// let layout: Layout = "Sw<3,3,3> o 0 o (8,64):(64,1)".parse()?;
/// assert_eq!(layout.display(Dialect::Cpp).to_string(), "Sw<3,3,3> o _0 o (_8,_64):(_64,_1)");
/// assert_eq!(layout.display(Dialect::Dsl).to_string(), "S<3,3,3> o 0 o (8,64):(64,1)");
/// # Ok::<(), stridewise_core::layout::Error>(())
/// ```
pub trait Spell {
    /// Writes the value as `dialect` prints it.
    fn spell(&self, dialect: Dialect, out: &mut Formatter<'_>) -> fmt::Result;

    /// The value as `dialect` prints it. [`Dialect::Exact`] writes integers as the DSL does and swizzles
    /// as C++ does.
    fn display(&self, dialect: Dialect) -> impl Display {
        fmt::from_fn(move |out| self.spell(dialect, out))
    }
}

impl Spell for Int {
    fn spell(&self, dialect: Dialect, out: &mut Formatter<'_>) -> fmt::Result {
        match (dialect, self.known()) {
            (Dialect::Cpp, Some(value)) if self.is_static() => write!(out, "_{value}"),
            (_, Some(value)) if self.is_static() || dialect == Dialect::Cpp => write!(out, "{value}"),
            (Dialect::Cpp, _) => out.write_str("?"),
            _ => {
                let width = self.ty().bits().filter(|&bits| bits == 64).map(|_| "i64".to_string());
                // The DSL tracks no divisor for a run-time constant.
                let divisor = self.constant().map_or(self.divisor(), |_| 1);
                let divisor = (divisor > 1).then(|| format!("div={divisor}"));
                match width.into_iter().chain(divisor).collect::<Vec<_>>().join(" ") {
                    facts if facts.is_empty() => out.write_str("?"),
                    facts => write!(out, "?{{{facts}}}"),
                }
            }
        }
    }
}

impl Spell for Stride {
    fn spell(&self, dialect: Dialect, out: &mut Formatter<'_>) -> fmt::Result {
        let (numerator, denominator) = self.fraction();
        numerator.spell(dialect, out)?;
        if denominator != 1 {
            out.write_str("/")?;
            Int::fixed(denominator).spell(dialect, out)?;
        }
        self.basis.path().rev().try_for_each(|mode| write!(out, "@{mode}"))
    }
}

impl Spell for Swizzle {
    fn spell(&self, dialect: Dialect, out: &mut Formatter<'_>) -> fmt::Result {
        let name = if dialect == Dialect::Dsl { "S" } else { "Sw" };
        write!(out, "{name}<{},{},{}>", self.bits(), self.base(), self.shift())
    }
}

impl Spell for Layout {
    fn spell(&self, dialect: Dialect, out: &mut Formatter<'_>) -> fmt::Result {
        if let Some(outer) = self.swizzled() {
            let is_idle = outer.swizzle.bits() == 0 && outer.offset.static_value() == Some(0);
            let swizzle = if is_idle && dialect == Dialect::Dsl { Swizzle::IDENTITY } else { outer.swizzle };
            write!(out, "{} o ", swizzle.display(dialect))?;
            match outer.pointer_bits {
                Some(bits) => write!(out, "smem_ptr[{bits}b](unset) o ")?,
                None => write!(out, "{} o ", outer.offset.display(dialect))?,
            }
        }
        self.modes().write(out, &|mode, out| mode.extent.spell(dialect, out))?;
        out.write_str(":")?;
        self.modes().write(out, &|mode, out| mode.stride.spell(dialect, out))
    }
}

impl Spell for Tile {
    fn spell(&self, dialect: Dialect, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Tile::Keep => out.write_str("_"),
            Tile::Extent(extent) => extent.spell(dialect, out),
            Tile::Layout(layout) => layout.spell(dialect, out),
        }
    }
}

impl<T: Spell> Spell for Option<T> {
    fn spell(&self, dialect: Dialect, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Some(value) => value.spell(dialect, out),
            None => out.write_str("_"),
        }
    }
}

impl<T: Spell> Spell for Tree<T> {
    fn spell(&self, dialect: Dialect, out: &mut Formatter<'_>) -> fmt::Result {
        self.write(out, &|leaf, out| leaf.spell(dialect, out))
    }
}

impl Layout {
    /// The layout with each run-time entry written as its formula: `(n,4):(1,n)`.
    pub fn formula(&self) -> String {
        self.written(|int| int.formula().replace(' ', ""))
    }

    /// [`Self::formula`] for a message, where an entry that would be hard to read is `?`.
    pub(crate) fn brief(&self) -> String {
        self.written(|int| brief(int).replace(' ', ""))
    }

    fn written(&self, text: fn(&Int) -> String) -> String {
        let stride = |stride: &Stride| {
            stride.basis.path().rev().fold(text(&stride.scale), |text, mode| format!("{text}@{mode}"))
        };
        let outer = self.swizzled().map(|outer| format!("{} o {} o ", outer.swizzle, text(&outer.offset)));
        format!("{}{}:{}", outer.unwrap_or_default(), self.shape().map(text), self.stride().map(stride))
    }
}

/// The formula of `int` if it is short, and otherwise its value or `?`.
pub(super) fn brief(int: &Int) -> String {
    match int.formula_within(256) {
        Some(text) if text.len() <= 32 && text.matches('(').count() <= 1 => text,
        _ => int.known().map_or("?".into(), |value| value.to_string()),
    }
}

macro_rules! display_as_exact {
    ($($kind:ty),*) => {$(
        impl Display for $kind {
            fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
                self.spell(Dialect::Exact, out)
            }
        }
    )*};
}
display_as_exact!(Layout, Stride, Swizzle, Tile);
