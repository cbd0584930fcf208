//! A layout in words: its properties, the sum behind an offset, and coordinates as people type them.

use super::{Map, SMALL};
use crate::layout::{Basis, FlatMode, Layout, Stride, Tree};
use crate::num::{Assignment, gcd};

impl Map {
    /// The coordinate of `index` in each leaf mode. The last one runs on.
    fn digits(&self, mut index: i128) -> Vec<i128> {
        let modes = self.concrete().modes();
        let digit = |(at, mode): (usize, &FlatMode)| {
            let digit = if at + 1 == modes.len() { index } else { index.rem_euclid(mode.extent) };
            index = index.div_euclid(mode.extent);
            digit
        };
        modes.iter().enumerate().map(digit).collect()
    }

    /// The coordinate of `index`, nested as the shape is.
    pub(in crate::scene) fn coordinate(&self, index: i128) -> String {
        let mut digits = self.digits(index).into_iter();
        self.data.shape.map(|_| digits.next().unwrap_or_default()).to_string()
    }

    /// How the offset of `index` comes about, such as `2·3 + 1·5 = 11`.
    pub(in crate::scene) fn sum(&self, index: i128) -> String {
        let term =
            |(digit, mode): (i128, &FlatMode)| format!("{digit}·{}", Stride::new(mode.stride, mode.basis));
        let terms: Vec<_> = self.digits(index).into_iter().zip(self.concrete().modes()).map(term).collect();
        let terms = if terms.is_empty() { "0".into() } else { terms.join(" + ") };
        let plain = self.concrete().along(index, Basis::SCALAR);
        match self.concrete().swizzle() {
            _ if !self.bases().is_empty() => {
                let along = self.bases().iter().map(|&basis| self.concrete().along(index, basis));
                format!("{terms} = {}", Tree::flat(along))
            }
            None => format!("{terms} = {plain}"),
            Some((_, 0)) => format!("{terms} = {plain}, swizzled to {}", self.at(index)),
            Some((_, base)) => format!("{base} + {terms} = {}, swizzled to {}", base + plain, self.at(index)),
        }
    }

    /// `index`, its coordinate and its sum, in one line.
    pub(in crate::scene) fn account(&self, index: i128) -> String {
        format!("index {index}, coordinate {} → {}", self.coordinate(index), self.sum(index))
    }

    /// Where the element at `offset` lies in shared memory, if it does.
    pub(in crate::scene) fn bank_in_words(&self, offset: i128) -> Option<String> {
        self.shared_start
            .map(|_| format!("bank {}, byte {} of shared memory", self.bank(offset), self.byte(offset)))
    }

    /// The index that `place` names: an index, a coordinate of any nesting, or `@` and an offset.
    pub(in crate::scene) fn locate(&self, place: &str) -> Result<i128, String> {
        let place = place.trim();
        if let Some(offset) = place.strip_prefix('@') {
            let offset = offset.trim().parse().map_err(|_| format!("`{offset}` is not a whole number"))?;
            return match self.indices_at(offset, 1) {
                (found, _) if !found.is_empty() => Ok(found[0]),
                (_, true) => Err(format!("no element lies at offset {offset}")),
                (_, false) => Err(format!("the search for offset {offset} gave up: the modes interleave")),
            };
        }
        // A coordinate is written as a shape is, so the layout reader can read it.
        let read = |text: &str| format!("{text}:{text}").parse::<Layout>().ok();
        let written = read(place).or_else(|| read(&format!("({place})")));
        let coordinate = written.filter(Layout::is_static).map(|layout| layout.shape());
        let coordinate =
            coordinate.ok_or("write a coordinate such as (2,3), an index, or @ and an offset")?;
        let coordinate = coordinate.map(|entry| entry.evaluate(&Assignment::default()).unwrap_or(-1));
        let outside = || format!("{coordinate} is not a coordinate of the shape {}", self.data.shape);
        let (mut index, mut weight) = (0, 1);
        for (entry, modes) in coordinate.pair_with(&self.data.shape).ok_or_else(outside)?.leaves() {
            let extent: i128 = modes.leaves().product();
            if !(0..extent).contains(*entry) {
                return Err(outside());
            }
            index += *entry * weight;
            weight *= extent;
        }
        Ok(index)
    }

    /// The number of different offsets, where structure or a short enumeration tells.
    fn distinct_offsets(&self) -> Option<i128> {
        if !self.may_alias() {
            return Some(self.size());
        }
        if self.size() <= SMALL {
            return Some(self.concrete().offsets().collect::<rustc_hash::FxHashSet<_>>().len() as i128);
        }
        let mut modes: Vec<_> = self.concrete().modes().iter().filter(|mode| mode.stride != 0).collect();
        modes.sort_by_key(|mode| mode.stride.abs());
        let (mut count, mut span) = (1, 1);
        for mode in modes.into_iter().filter(|mode| mode.extent > 1) {
            let grown = span + (mode.extent - 1) * mode.stride.abs();
            count = match mode.stride.abs() >= span {
                true => count * mode.extent,
                false if count == span => grown,
                false => return None,
            };
            span = grown;
        }
        Some(count)
    }

    /// How many elements from the first lie next to each other, in runs that all are as long.
    fn contiguous_run(&self) -> i128 {
        let mut run = 1;
        for mode in self.concrete().modes().iter().filter(|mode| mode.extent > 1) {
            if mode.stride != run {
                break;
            }
            run *= mode.extent;
        }
        match self.concrete().swizzle() {
            Some((swizzle, base)) if swizzle.bits() > 0 => gcd(gcd(run, 1 << swizzle.base()), base),
            _ => run,
        }
    }

    pub(in crate::scene) fn properties(&self) -> Vec<(&'static str, String)> {
        let injective = match self.data.is_injective {
            Some(true) => "yes",
            Some(false) => "no",
            None => "undecided",
        };
        if !self.bases().is_empty() {
            return vec![("size", self.size().to_string()), ("injective", injective.into())];
        }
        let (least, most) = self.range();
        let span = most - least + 1;
        let bound = if self.concrete().swizzle().is_some() && self.size() > SMALL { "≤ " } else { "" };
        let holes = self.distinct_offsets().map(|distinct| format!("{bound}{}", span - distinct));
        let bytes = self.element_bits.map(|bits| format!("{bound}{}", (span * i128::from(bits) + 7) / 8));
        let width = [32, 64].into_iter().find(|bits| most.max(-least - 1) < 1 << (bits - 1));
        let mut properties = vec![
            ("size", self.size().to_string()),
            (if least == 0 { "cosize" } else { "span" }, format!("{bound}{span}")),
            ("injective", injective.into()),
            ("holes", holes.unwrap_or_else(|| "undecided".into())),
            ("contiguous run", self.contiguous_run().to_string()),
        ];
        properties.extend(bytes.map(|bytes| ("bytes", bytes)));
        properties.push(("index width", width.map_or("over 64 bits".into(), |bits| format!("{bits} bits"))));
        properties
    }
}

#[cfg(test)]
mod tests {
    use crate::scene::map::tests::map;

    fn property(layout: &str, name: &str) -> String {
        map(layout).properties().into_iter().find(|(other, _)| *other == name).unwrap().1
    }

    #[test]
    fn properties_of_large_layouts_come_from_their_structure() {
        assert_eq!(property("(1048576,1048576):(1,1048580)", "holes"), (4 * 1048575).to_string());
        assert_eq!(property("(1048576,1048576):(1,1)", "holes"), "0");
        assert_eq!(property("(1048576,1048576):(2,3)", "holes"), "undecided");
        assert_eq!(property("(536870912,4):(4,1)", "index width"), "32 bits");
        assert_eq!(property("(536870913,4):(4,1)", "index width"), "64 bits");
        assert_eq!(property("(4,1,8,2):(1,9,4,64)", "contiguous run"), "32");
        assert_eq!(property("Sw<3,3,3> o 0 o (64,8):(1,64)", "contiguous run"), "8");
    }

    #[test]
    fn places_are_found_however_they_are_written() {
        let map = map("((2,2),3):((1,8),2)");
        for place in ["((1,1),2)", "(3,2)", "3, 2", "11", "@13"] {
            assert_eq!(map.locate(place), Ok(11), "{place}");
        }
        assert_eq!(map.locate("(4,0)").unwrap_err(), "(4,0) is not a coordinate of the shape ((2,2),3)");
        assert_eq!(map.locate("@7").unwrap_err(), "no element lies at offset 7");
        assert_eq!(map.account(11), "index 11, coordinate ((1,1),2) → 1·1 + 1·8 + 2·2 = 13");
    }
}
