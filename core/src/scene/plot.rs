//! An offset against a coordinate, true and as the machine computes it.

/// The two values of an offset at one coordinate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sample {
    /// The coordinate.
    pub at: i128,
    /// The offset if nothing wrapped.
    pub exact: i128,
    /// The offset in the widths that the code uses.
    pub computed: i128,
}

/// Two curves, which are sampled for the stretch that is in sight.
#[non_exhaustive]
pub struct Plot {
    /// The name of the coordinate.
    pub coordinate: String,
    /// What the curves measure.
    pub quantity: String,
    /// The least and the greatest coordinate.
    pub range: (i128, i128),
    /// The greatest coordinate that the code reaches. The range may go further, to show what a wrap does.
    pub last_reached: i128,
    /// The first coordinate at which the curves part.
    pub first_wrap: Option<i128>,
    /// The value that the narrowest type cannot hold, and its name, such as `2^31`.
    pub limit: (i128, String),
    pub(super) evaluate: Box<dyn Fn(i128) -> Option<(i128, i128)> + Send + Sync>,
}

impl Plot {
    /// The offset at one coordinate, unless it is undefined there.
    pub fn sample(&self, at: i128) -> Option<Sample> {
        (self.evaluate)(at).map(|(exact, computed)| Sample { at, exact, computed })
    }

    /// The two values at one coordinate, in words.
    pub fn describe(&self, at: i128) -> Vec<String> {
        let Some(Sample { exact, computed, .. }) = self.sample(at) else { return Vec::new() };
        let beyond = if at > self.last_reached { ", which the code does not reach" } else { "" };
        let verdict = if exact == computed { "right".into() } else { format!("off by {}", computed - exact) };
        vec![
            format!("{} = {at}{beyond}", self.coordinate),
            format!("true {exact}, computed {computed}: {verdict}"),
        ]
    }

    /// About `count` samples of `from..=to` in order, with the two on either side of the first wrap.
    pub fn samples(&self, (from, to): (i128, i128), count: usize) -> Vec<Sample> {
        let (span, count) = (to.saturating_sub(from), count.max(1) as i128);
        let even = (0..=count).map(|step| from + span / count * step + span % count * step / count);
        let around = self.first_wrap.into_iter().flat_map(|first| [first - 1, first]);
        let mut places: Vec<_> = even.chain(around).filter(|at| (from..=to).contains(at)).collect();
        places.sort_unstable();
        places.dedup();
        places.into_iter().filter_map(|at| self.sample(at)).collect()
    }
}
