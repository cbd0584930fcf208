//! Reads static layouts as CuTe prints them. Worksheets have a fuller language of their own.

use std::str::FromStr;

use super::modes::MAX_DEPTH;
use super::{Basis, Error, Layout, Stride, Swizzle, Swizzled, Tree};
use crate::num::Int;

/// Accepts `(4,8):(1,4)`, `(_4,_8):(_1,_4)`, `4:1@0`, `Sw<3,3,3> o _0 o 512:1`, and a bare shape, which
/// is compact. Every integer is static.
///
/// ```
/// use stridewise_core::layout::Layout;
///
/// assert_eq!("(_4,_8)".parse::<Layout>()?.to_string(), "(4,8):(1,4)");
/// assert_eq!("(4,8:(1,4)".parse::<Layout>().unwrap_err().to_string(), "expected `)` at column 5");
/// # Ok::<(), stridewise_core::layout::Error>(())
/// ```
impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut reader = Reader { text, rest: text };
        let outer = reader.swizzled()?;
        let shape = reader.tree(0, Reader::integer)?.map(|&extent| Int::fixed(extent));
        let layout = match reader.eat(":") {
            true => Layout::new(&shape, &reader.tree(0, Reader::stride)?)?,
            false => Layout::compact(&shape)?,
        };
        if !reader.rest.trim().is_empty() {
            return Err(reader.expected("the end"));
        }
        Ok(outer.map_or_else(|| layout.clone(), |outer| layout.with_swizzle(outer)))
    }
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
}

impl Reader<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn require(&mut self, token: &str) -> Result<(), Error> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn expected(&self, what: &str) -> Error {
        let column = 1 + self.text.chars().count() - self.rest.trim_start().chars().count();
        Error::Invalid(format!("expected {what} at column {column}"))
    }

    fn integer(&mut self) -> Result<i128, Error> {
        self.eat("_");
        let sign = usize::from(self.rest.starts_with('-'));
        let digits = self.rest.bytes().skip(sign).take_while(u8::is_ascii_digit).count();
        let (number, rest) = self.rest.split_at(sign + digits);
        let value = number.parse().map_err(|_| self.expected("an integer of at most 36 digits"))?;
        self.rest = rest;
        Ok(value)
    }

    fn stride(&mut self) -> Result<Stride, Error> {
        let (scale, mut path) = (self.integer()?, Vec::new());
        while self.eat("@") {
            path.push(usize::try_from(self.integer()?).unwrap_or(usize::MAX));
        }
        path.reverse();
        Ok(Stride::new(scale, Basis::new(&path)?))
    }

    fn tree<T>(&mut self, depth: usize, leaf: fn(&mut Self) -> Result<T, Error>) -> Result<Tree<T>, Error> {
        if !self.eat("(") {
            return leaf(self).map(Tree::Leaf);
        }
        if depth == MAX_DEPTH {
            return Err(Error::Limit(format!("a layout may be nested {MAX_DEPTH} deep")));
        }
        let mut items = Vec::new();
        while !self.eat(")") {
            items.push(self.tree(depth + 1, leaf)?);
            if !self.eat(",") {
                self.require(")")?;
                break;
            }
        }
        Ok(Tree::tuple(items))
    }

    fn swizzled(&mut self) -> Result<Option<Swizzled>, Error> {
        if !["Sw<", "S<", "Swizzle<"].iter().any(|name| self.eat(name)) {
            return Ok(None);
        }
        let mut field = |end| self.integer().and_then(|value| self.require(end).map(|()| value));
        let swizzle = Swizzle::new(field(",")?, field(",")?, field(">")?)?;
        self.require("o")?;
        let outer = if self.eat("smem_ptr[") {
            let bits = u32::try_from(self.integer()?).map_err(|_| self.expected("a number of bits"))?;
            self.require("b](unset)")?;
            Swizzled::for_pointer(swizzle, bits)
        } else {
            Swizzled::new(swizzle, self.integer()?)
        };
        self.require("o")?;
        Ok(Some(outer))
    }
}
