//! How sure it is that code breaks a bound. The rules about slices, allocations and subscripts share
//! this judgement.
//!
//! An error holds for every value that gets to the line. A warning has a witness among values that the
//! code shows, or holds whatever the one size that it does not show. Anything else is a hint.

use super::{Severity, grouped, json_int, witness};
use crate::eval::Record;
use crate::num::{Assignment, Input, InputKind, Int, Search};

/// Values for a size that the code does not show. Every usual tile divides both, so a breach at both is
/// no matter of overhang.
const SAMPLE_SIZES: [i128; 2] = [61_440, 430_080];

/// The claim `lesser <= greater`.
pub(super) struct Bound<'a> {
    pub(super) lesser: &'a Int,
    pub(super) greater: &'a Int,
    /// The side, or the part of one, that the code must stay within.
    pub(super) limit: &'a Int,
    /// Extents and strides. No witness is sought among empty tensors.
    pub(super) sizes: &'a [Int],
    /// What else must hold for the claim to be made.
    pub(super) premises: &'a [Int],
    /// Whether an unrolled loop made constants of values that a condition may depend on.
    pub(super) is_repeated: bool,
}

pub(super) struct Breach {
    pub(super) severity: Severity,
    pub(super) at: Assignment,
    /// The inputs that the two sides depend on and the code leaves open, as `i = 3, n = 2`.
    pub(super) example: String,
}

impl Bound<'_> {
    pub(super) fn breach(&self, record: &Record) -> Option<Breach> {
        if self.lesser.at_most(self.greater) == Some(true) || self.holds_from(1) == Some(true) {
            return None;
        }
        let broken = self.greater.is_below(self.lesser);
        let not_empty =
            self.sizes.iter().filter(|size| size.known().is_none()).map(|size| Int::fixed(0).is_below(size));
        let setting: Vec<Int> = not_empty.chain(self.premises.iter().cloned()).collect();
        let search = |goals: &[Int]| witness(record, &[&setting, goals].concat());
        let mut at = search(std::slice::from_ref(&broken)).found()?;

        let inputs = entangled(&broken, &[record.conditions(), self.premises.to_vec()].concat());
        let hidden: Vec<&Input> = inputs.iter().filter(|input| is_hidden(input)).collect();
        let has_unread_guard = record.has_opaque_guard()
            || record
                .conditions()
                .iter()
                .flat_map(Int::inputs)
                .any(|input| input.kind() == InputKind::Opaque);
        let is_certain = self.holds_from(1) == Some(false)
            || (hidden.is_empty() && matches!(search(&[broken.negated()]), Search::Impossible));
        let breaks_at = |size: &Input, value: i128| {
            matches!(search(&[broken.clone(), Int::from(size.clone()).is_equal_to(value)]), Search::Found(_))
        };
        let severity = match hidden[..] {
            _ if has_unread_guard && (self.is_repeated || !is_certain) => Severity::Hint,
            _ if is_certain && self.premises.iter().all(|premise| premise.is_shown()) => Severity::Error,
            _ if is_certain => Severity::Warning,
            [] => Severity::Warning,
            [size]
                if self.limit.inputs().contains(size) && SAMPLE_SIZES.iter().all(|&n| breaks_at(size, n)) =>
            {
                Severity::Warning
            }
            _ if !has_unread_guard && self.holds_from(2) == Some(false) => Severity::Warning,
            _ => Severity::Hint,
        };
        // Sizes of 1 make a poor example: most wrong formulas are right there.
        let roomy = hidden
            .iter()
            .filter(|input| self.is_size(input))
            .map(|&input| Int::fixed(3).is_below(input.clone()));
        let roomy: Vec<Int> = roomy.chain([broken.clone()]).collect();
        if roomy.len() > 1 && severity > Severity::Hint {
            at = search(&roomy).found().unwrap_or(at);
        }
        let open = broken.inputs().into_iter().filter(|input| Int::from(input.clone()).known().is_none());
        let example =
            open.filter_map(|input| Some(format!("{} = {}", input.name(), grouped(at.get(&input)?))));
        Some(Breach { severity, example: example.collect::<Vec<_>>().join(", "), at })
    }

    /// Whether the claim always or never holds when each size that the code does not show is at least `least`.
    fn holds_from(&self, least: i128) -> Option<bool> {
        let sizes =
            [self.lesser, self.greater].into_iter().flat_map(Int::inputs).filter(|input| self.is_size(input));
        let raised = |input: Input| {
            let bounded =
                Input::named(input.name(), input.ty()).limited_to(least, input.range().hi().max(least));
            (input, bounded.int())
        };
        let sizes: Vec<(Input, Int)> = sizes.map(raised).collect();
        let replacement =
            |input: &Input| sizes.iter().find(|(own, _)| own == input).map(|(_, int)| int.clone());
        self.lesser.replace_inputs(&replacement).at_most(&self.greater.replace_inputs(&replacement))
    }

    /// Whether `input` is hidden, and some size is empty unless it is positive.
    fn is_size(&self, input: &Input) -> bool {
        let at_zero =
            |size: &Int| size.replace_inputs(&|other| (other == input).then(|| Int::fixed(0))).known();
        let at_one = |size: &Int| size.replace_inputs(&|_| Some(Int::fixed(1 << 10))).known();
        is_hidden(input)
            && self
                .sizes
                .iter()
                .any(|size| at_zero(size).is_some_and(|n| n <= 0) && at_one(size).is_some_and(|n| n > 0))
    }
}

/// Whether the code shows nothing of it. A counter is as hidden as its bound, which counts by itself.
fn is_hidden(input: &Input) -> bool {
    !input.is_shown() && input.below().is_none()
}

/// The inputs of `goal`, of their bounds, and of every condition that shares an input with those.
fn entangled(goal: &Int, conditions: &[Int]) -> Vec<Input> {
    let mut unlinked: Vec<Vec<Input>> = conditions.iter().map(Int::inputs).collect();
    let (mut found, mut pending) = (Vec::new(), goal.inputs());
    while let Some(input) = pending.pop() {
        if !found.contains(&input) {
            pending.extend(input.below().into_iter().flat_map(Int::inputs));
            pending.extend(unlinked.extract_if(.., |inputs| inputs.contains(&input)).flatten());
            found.push(input);
        }
    }
    found
}

impl Breach {
    /// The value of `int` in the witness.
    pub(super) fn value(&self, int: &Int) -> i128 {
        int.evaluate(&self.at).unwrap_or_default()
    }

    /// How to write `int` in a message: by its formula if the breach is for all values, else by its value
    /// in the witness.
    pub(super) fn text(&self, int: &Int) -> String {
        if self.severity == Severity::Error && int.known().is_none() {
            int.formula()
        } else {
            grouped(self.value(int))
        }
    }

    /// The end of a message whose numbers are those of the witness.
    pub(super) fn condition(&self) -> String {
        if self.severity == Severity::Error || self.example.is_empty() {
            String::new()
        } else {
            format!(", when {}", self.example)
        }
    }

    /// `fields` in the witness, and the inputs that give them.
    pub(super) fn json(&self, fields: &[(&str, &Int)]) -> serde_json::Value {
        let inputs =
            self.at.iter().map(|(input, value)| (input.name().to_owned(), json_int(value))).collect();
        let fields = fields.iter().map(|&(name, int)| (name.to_owned(), json_int(self.value(int))));
        fields.chain([("inputs".into(), serde_json::Value::Object(inputs))]).collect()
    }
}
