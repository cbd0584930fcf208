//! How sure it is that code breaks a bound. The rules about slices, allocations and subscripts share
//! this judgement.
//!
//! An error holds for every value that gets to the line. A warning has a witness among values that the
//! code shows, or holds for all but the smallest of the sizes that it does not show. Anything else is a hint.

use std::cell::RefCell;

use super::guards::{Guards, is_hidden};
use super::{Context, Severity, grouped, inputs, json_int};
use crate::eval::Record;
use crate::num::{Assignment, Input, InputKind, Int, Search, Sizes, find_under};
use crate::source::Language;

/// Values for a size that the code does not show. Every usual tile divides both, so a breach at both is
/// no matter of overhang.
const SAMPLE_SIZES: [i128; 2] = [61_440, 430_080];

/// In characters. Numbers say more than a longer one.
const MAX_FORMULA: usize = 60;

/// The claim `lesser <= greater`.
pub(super) struct Bound<'a> {
    pub(super) lesser: &'a Int,
    pub(super) greater: &'a Int,
    /// What the code wrote, and the extent that this must stay within, if the claim is of that kind.
    pub(super) written_and_extent: Option<(&'a Int, &'a Int)>,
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
    /// Whether it holds for all sizes, so that formulas say more than the witness does.
    is_general: bool,
    /// The inputs that the two sides depend on and the code leaves open.
    pub(super) inputs: Vec<Input>,
    /// Their values, as `i = 3, n = 2`.
    pub(super) example: String,
}

impl Bound<'_> {
    /// How the claim can be broken, if that is at least as sure as `least`.
    pub(super) fn breach(&self, least: Severity, record: &Record, context: &Context) -> Option<Breach> {
        if self.lesser.at_most(self.greater) == Some(true) || self.holds_from(1) == Some(true) {
            return None;
        }
        // An empty tensor stands in for one that is absent, behind a test that may not be followed.
        if record.launch.is_some() && self.sizes.iter().any(|size| size.known() == Some(0)) {
            return None;
        }
        let broken = self.greater.is_below(self.lesser);
        let inputs = broken.inputs_with_bounds();
        let mut guards = Guards::of(record);
        guards.conditions.extend(self.premises.iter().flat_map(Int::conjuncts));
        let every_way = guards.conditions.clone();
        guards.keep_readable_ways(&inputs, self.is_repeated);
        let not_empty =
            self.sizes.iter().filter(|size| size.known().is_none()).map(|size| Int::fixed(0).is_below(size));
        let setting: Vec<Int> = guards.conditions.iter().cloned().chain(not_empty.clone()).collect();
        let search = |more: &[Int]| {
            find_under(&setting, &[more, std::slice::from_ref(&broken)].concat(), Sizes::AsInCode).found()
        };
        let mut hidden = guards.hidden(&inputs);
        if !hidden.is_empty() && hidden.iter().all(|input| !inputs.contains(input)) {
            guards.drop_edges_of_tiles(&inputs, &search(&[])?);
            hidden = guards.hidden(&inputs);
        }
        let always_breaks = || {
            let setting: Vec<Int> = every_way.iter().cloned().chain(not_empty.clone()).collect();
            matches!(find_under(&setting, &[broken.negated()], Sizes::AsInCode), Search::Impossible)
        };
        let severity = self.severity_if_reached(&guards, &broken, &setting, &hidden, always_breaks);
        if severity < least {
            return None;
        }
        // Sizes of 1 make a poor example: most wrong formulas are right there.
        let sizes = hidden.iter().filter(|input| severity > Severity::Hint && self.is_size(input));
        let firsts = hidden.iter().filter(|size| counts_threads(size, &broken));
        let roomy: Vec<Int> = (sizes.map(|size| Int::fixed(3).is_below(size.clone())))
            .chain(firsts.map(|threads| Int::from(threads.clone()).is_at_most(1)))
            .collect();
        let at = search(&roomy).or_else(|| if roomy.is_empty() { None } else { search(&[]) })?;

        let mut inputs = broken.inputs();
        inputs.retain(|input| Int::from(input.clone()).known().is_none());
        let example =
            inputs.iter().filter_map(|input| Some(setting_of(input, at.get(input)?, context.language)));
        let is_short = |side: &Int| side.formula().len() <= MAX_FORMULA;
        let is_general = severity == Severity::Error
            && !hidden.is_empty()
            && is_short(self.lesser)
            && is_short(self.greater);
        Some(Breach { severity, is_general, example: example.collect::<Vec<_>>().join(", "), inputs, at })
    }

    /// `broken` is the claim's negation, which depends on the `hidden` inputs, and `setting` holds at the line.
    fn severity_if_reached(
        &self,
        guards: &Guards,
        broken: &Int,
        setting: &[Int],
        hidden: &[Input],
        always_breaks: impl Fn() -> bool,
    ) -> Severity {
        let has_unread_guard =
            guards.may_hide(&guards.entangled(&broken.inputs_with_bounds()), self.is_repeated);
        if has_unread_guard && self.is_repeated {
            return Severity::Hint;
        } else if self.holds_from(1) == Some(false) || (hidden.is_empty() && always_breaks()) {
            return if self.premises.iter().all(Int::is_shown) { Severity::Error } else { Severity::Warning };
        } else if has_unread_guard {
            return Severity::Hint;
        }
        let breaks_at = |size: &Input, value: i128| {
            let pin = Pin { size, value, counters: RefCell::default() };
            let setting: Vec<Int> = setting.iter().map(|condition| pin.applied(condition)).collect();
            size.range().contains(value)
                && find_under(&setting, &[pin.applied(broken)], Sizes::AsInCode).found().is_some()
        };
        let hidden_in = |int: &Int| int.inputs().into_iter().filter(is_hidden).collect::<Vec<_>>();
        // The code itself must relate the index to the size, as `a(n + 1)` and a loop up to `n` do.
        let ties = |size: &Input| {
            self.written_and_extent.is_some_and(|(written, extent)| {
                hidden_in(extent) == [size.clone()]
                    && guards.entangled(&written.inputs_with_bounds()).contains(size)
            })
        };
        // A size on one side only may be kept small by a contract that the code does not show.
        let shares_sizes =
            [self.lesser, self.greater].iter().all(|side| hidden_in(side).len() == hidden.len());
        match hidden {
            [] => Severity::Warning,
            // However few threads a launch has, it has the first.
            [size] if counts_threads(size, broken) && breaks_at(size, 1) => Severity::Warning,
            [size] if ties(size) && SAMPLE_SIZES.iter().all(|&n| breaks_at(size, n)) => Severity::Warning,
            _ if self.holds_from(if shares_sizes { 4 } else { 2 }) == Some(false) => Severity::Warning,
            _ => Severity::Hint,
        }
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

/// Whether `size` goes into `claim` only as the number of threads.
fn counts_threads(size: &Input, claim: &Int) -> bool {
    !claim.has_input(size)
        && claim.depends_on(|it| it.is_thread() && it.below().and_then(Int::as_input) == Some(size))
}

/// Gives a size a value, also in the bounds of the counters that run up to it.
struct Pin<'a> {
    size: &'a Input,
    value: i128,
    counters: RefCell<Vec<(Input, Int)>>,
}

impl Pin<'_> {
    fn applied(&self, int: &Int) -> Int {
        int.replace_inputs(&|input| {
            if input == self.size {
                return Some(Int::runtime(self.value, input.ty()));
            }
            let known =
                self.counters.borrow().iter().find(|(own, _)| own == input).map(|(_, int)| int.clone());
            known.or_else(|| {
                let (bound, range) = (self.applied(input.below()?), input.range());
                let counter =
                    Input::named(input.name(), input.ty()).kind(input.kind()).divisible_by(input.divisor());
                let counter = counter.limited_to(range.lo(), range.hi()).counting_below(&bound).int();
                self.counters.borrow_mut().push((input.clone(), counter.clone()));
                Some(counter)
            })
        })
    }
}

/// `name = value`. Fortran counts threads and blocks from 1.
fn setting_of(input: &Input, value: i128, language: Language) -> String {
    match input.kind() {
        InputKind::Thread(_) | InputKind::Block(_) if language == Language::Fortran => {
            format!("{} = {}", input.name().replace('.', "%"), grouped(value + 1))
        }
        _ => format!("{} = {}", input.name(), grouped(value)),
    }
}

impl Breach {
    /// The value of `int` in the witness.
    pub(super) fn value(&self, int: &Int) -> i128 {
        int.evaluate(&self.at).unwrap_or_default()
    }

    /// How to write `int` in a message: by its formula if the breach is for all values, else by its value
    /// in the witness.
    pub(super) fn text(&self, int: &Int) -> String {
        if self.is_general && int.known().is_none() { int.formula() } else { grouped(self.value(int)) }
    }

    /// The end of a message whose numbers are those of the witness.
    pub(super) fn condition(&self) -> String {
        if self.is_general || self.example.is_empty() {
            String::new()
        } else {
            format!(", when {}", self.example)
        }
    }

    /// `fields` in the witness, and the inputs that give them.
    pub(super) fn json(&self, fields: &[(&str, &Int)]) -> serde_json::Value {
        let fields = fields.iter().map(|&(name, int)| (name.to_owned(), json_int(self.value(int))));
        fields.chain([("inputs".into(), inputs::json(&self.at))]).collect()
    }
}
