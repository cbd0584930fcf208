//! Choosing the sizes of a call, where the code does not show them.

use super::{Assignment, Input, Int, IntType, Interval, Search, find_among};

/// Values for these `sizes`, each as near to the `usual` one as the checks among `conditions` allow.
pub(crate) fn passing_call(
    sizes: &[Input],
    conditions: &[Int],
    usual: impl Fn(&Input) -> i128,
) -> Assignment {
    let checks: Vec<Int> =
        conditions.iter().flat_map(Int::conjuncts).filter(|it| !it.depends_on(Input::is_index)).collect();
    let mut call = Assignment::default();
    for size in sizes {
        let passes = |&value: &i128| {
            let range = |input: &Input| {
                let given = if input == size { Some(value) } else { call.get(input) };
                given.map_or(input.range(), Interval::point)
            };
            checks
                .iter()
                .filter(|it| it.has_input(size))
                .all(|it| it.range_where(&range).truth() != Some(false))
        };
        let usual = size.nearest_to(usual(size));
        let others = (1..13).flat_map(|shift| [usual >> shift, usual << shift]).filter(|&it| it > 0);
        let value = [usual].into_iter().chain(others.map(|it| size.nearest_to(it))).find(passes);
        value.into_iter().for_each(|value| call.set(size, value));
    }
    call
}

/// The first values of the indices for which all `goals` hold in `call`.
pub(crate) fn find_in_call(goals: &[Int], call: &Assignment) -> Search {
    let mut ranges: Vec<(Input, Interval)> =
        call.iter().map(|(size, value)| (size.clone(), Interval::point(value))).collect();
    // Blocks move an address furthest, so fixing them first rules out the most.
    let mut inputs: Vec<Input> = goals.iter().flat_map(Int::inputs_with_bounds).collect();
    inputs.sort_by_key(Input::kind);
    for input in inputs {
        if input.value().is_none() && ranges.iter().all(|(own, _)| *own != input) {
            ranges.push((input.clone(), input.range()));
        }
    }
    match goals.iter().any(|goal| goal.evaluate(call) == Some(0)) {
        true => Search::Impossible,
        false => find_among(goals, &ranges),
    }
}

impl Int {
    /// The sizes of a call that it is made of, such as `x.shape[0]`, if it is one of the interpreter's own integers.
    pub(crate) fn symbols(&self) -> Vec<Input> {
        let is_own = [IntType::Unbounded, IntType::Bool].contains(&self.ty()) && !self.is_shown();
        let inputs = is_own.then(|| self.inputs()).into_iter().flatten();
        inputs.filter(|input| input.ty() == IntType::Unbounded && input.origin().is_some()).collect()
    }
}

impl Input {
    /// The value nearest to `wanted` that it may have.
    pub(crate) fn nearest_to(&self, wanted: i128) -> i128 {
        let (range, divisor) = (self.range(), self.divisor());
        let up = (wanted.max(range.lo()) + divisor - 1).div_euclid(divisor) * divisor;
        up.min(range.hi().div_euclid(divisor) * divisor)
    }
}
