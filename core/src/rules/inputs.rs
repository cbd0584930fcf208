//! How a finding gives the values of its witness's inputs.

use super::{grouped, json_int};
use crate::num::{Assignment, Input};

/// `` `n` = 4097, `m` = 8``, for those of `inputs` that have a value `at` the witness.
pub(super) fn listed<'a>(inputs: impl IntoIterator<Item = &'a Input>, at: &Assignment) -> String {
    let given = |input: &Input| Some(format!("`{}` = {}", input.name(), grouped(at.get(input)?)));
    inputs.into_iter().filter_map(given).collect::<Vec<_>>().join(", ")
}

/// The same after `word`, as in `` when `n` = 4097``, or nothing if none has a value.
pub(super) fn clause<'a>(word: &str, inputs: impl IntoIterator<Item = &'a Input>, at: &Assignment) -> String {
    let values = listed(inputs, at);
    if values.is_empty() { values } else { format!(" {word} {values}") }
}

/// The field `inputs` of a witness.
pub(super) fn json(at: &Assignment) -> serde_json::Value {
    at.iter().map(|(input, value)| (input.name(), json_int(value))).collect()
}
