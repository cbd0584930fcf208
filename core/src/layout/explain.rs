//! Reports in words: causes, refusals, conditions, and the working step by step.

use std::fmt::{self, Display, Formatter};

use super::coalesce::{Knowledge, merged, unwrapped};
use super::compose::compose;
use super::print::brief;
use super::walk::Meeting;
use super::{Cause, Condition, Dialect, Layout, Refusal, Refutation, Report, Scope, Spell, Stride, Subject};
use super::{Tree, Verdict, Witness};

impl Subject {
    /// CuTe's name for the step.
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Composition { .. } => "composition",
            Self::Complement { .. } => "complement",
            Self::LeftInverse(_) => "left_inverse",
            Self::RightInverse(_) => "right_inverse",
            Self::CommonLayout(..) => "max_common_layout",
            Self::Recast { .. } => "recast",
            Self::TileToShape { .. } => "tile_to_shape",
            Self::SwizzledSlice { .. } => "slice",
        }
    }
}

/// The step as a call, with run-time entries named.
impl Display for Subject {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let operands = match self {
            Self::Composition { outer: a, inner: b } | Self::CommonLayout(a, b) => {
                format!("{}, {}", a.brief(), b.brief())
            }
            Self::Complement { layout, cotarget: shape } | Self::TileToShape { block: layout, shape } => {
                format!("{}, {}", layout.brief(), shape.map(brief))
            }
            Self::LeftInverse(layout) | Self::RightInverse(layout) => layout.brief(),
            Self::Recast { layout, from, to } => format!("{}, {from}, {to}", layout.brief()),
            Self::SwizzledSlice { layout, coord } => {
                format!("{}, {}", layout.brief(), coord.display(Dialect::Exact))
            }
        };
        write!(out, "{}({operands})", self.name())
    }
}

impl Display for Refusal {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::StrideDivisibility { stride, extent } => {
                write!(out, "stride {stride} is larger than extent {extent} and not a multiple of it")
            }
            Self::ShapeDivisibility { count, room } => {
                write!(out, "{count} coordinates cannot be cut into pieces of {room}")
            }
            Self::NotInjective => out.write_str("a mode starts before the one below it has ended"),
            Self::Indivisible(part, whole) => write!(out, "{part} does not divide {whole}"),
            Self::NegativeStride => out.write_str("a stride is negative"),
            Self::Runtime(what) | Self::RuntimeInDsl(what) => write!(out, "it needs {what} at compile time"),
            Self::NoUnitStride => out.write_str("no stride is a compile-time 1"),
            Self::NotPowerOfTwo(span) => {
                write!(out, "a mode that is sliced away spans {span}, which is not a power of two")
            }
        }
    }
}

fn mode(&(extent, stride): &(i128, i128)) -> String {
    format!("`{extent}:{stride}`")
}

impl Display for Cause {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stride { mode: whole, stride, extent } => {
                let relation = if stride < extent { "does not divide" } else { "is not a multiple of" };
                match whole.1.abs() == *stride {
                    true => write!(out, "stride {stride} {relation} extent {extent}"),
                    false => write!(
                        out,
                        "stride {stride}, which is left of {}, {relation} extent {extent}",
                        mode(whole)
                    ),
                }
            }
            Self::Extent { mode: whole, count, room } => write!(
                out,
                "mode {} meets the end of a mode after every {room} steps, and {room} does not divide {count}",
                mode(whole)
            ),
            Self::Carry { parts, boundary } => {
                let modes: Vec<_> = parts.iter().map(|(whole, _)| mode(whole)).collect();
                let shares: Vec<_> = parts.iter().map(|(_, share)| share.to_string()).collect();
                write!(
                    out,
                    "modes {} carry into each other: {} reaches past the mode that ends at {boundary}",
                    modes.join(" and "),
                    shares.join(" + ")
                )
            }
            Self::Collision { indices: (first, second), offset } => {
                write!(out, "indices {first} and {second} both have offset {offset}")
            }
            Self::Interleaved(first, next) => {
                write!(out, "mode {} starts before mode {} has ended", mode(next), mode(first))
            }
            Self::Gap(first, next, offset) => write!(
                out,
                "mode {} spans {}, which does not divide the stride of {}, so {offset} is never reached",
                mode(first),
                first.0 * first.1,
                mode(next)
            ),
            Self::Indivisible(part, whole) => write!(out, "{part} does not divide {whole}"),
            Self::NegativeStride(stride) => write!(out, "stride {stride} is negative"),
            Self::NoUnitStride { hidden: false } => out.write_str("no mode has stride 1"),
            Self::NoUnitStride { hidden: true } => out.write_str("the stride 1 is a run-time value"),
            Self::Coverage(have, claimed) => {
                write!(out, "it covers {claimed} elements where there are {have}")
            }
            Self::SwizzleCarry(index) => {
                write!(out, "in slice {index}, the modes do not line up with the bits that the swizzle uses")
            }
        }
    }
}

impl Display for Condition {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Divides(a, b) => write!(out, "`{}` divides `{}`", a.formula(), b.formula()),
            Self::EitherDivides(a, b) => {
                write!(out, "one of `{}` and `{}` divides the other", a.formula(), b.formula())
            }
            Self::HoldsOrDivides(a, b) => {
                write!(out, "`{}` is at least `{}` or divides it", a.formula(), b.formula())
            }
            Self::AtMost(a, b) => write!(out, "`{}` is at most `{}`", a.formula(), b.formula()),
        }
    }
}

impl Display for Witness {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (got, expected) = (Stride::new(self.got, self.axis), Stride::new(self.expected, self.axis));
        write!(out, "at index {} it gives {got} instead of {expected}", self.index)
    }
}

impl Refutation {
    /// "with n = 3, ", or nothing if no value had to be chosen.
    pub(crate) fn example_prefix(&self) -> String {
        let values: Vec<_> =
            self.example.iter().map(|(input, value)| format!("{} = {value}", input.name())).collect();
        if values.is_empty() { String::new() } else { format!("with {}, ", values.join(", ")) }
    }
}

/// The outcome, in one sentence.
impl Display for Report {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (subject, by) = (&self.subject, self.toolchain_name());
        match (&self.toolchain, &self.verdict) {
            (Err(_), Verdict::Refuted(wrong)) if self.lawful.is_none() => {
                write!(out, "`{subject}` has no lawful result: {}{}", wrong.example_prefix(), wrong.cause)
            }
            (Err(refusal), _) => write!(out, "{by} refuses `{subject}`: {refusal}"),
            (Ok(result), Verdict::Refuted(wrong)) => {
                let verb = if wrong.scope == Scope::Certain { "is" } else { "can be" };
                write!(out, "{by} gives `{}` for `{subject}`, which {verb} wrong: ", result.brief())?;
                out.write_str(&wrong.example_prefix())?;
                wrong.witness.iter().try_for_each(|witness| write!(out, "{witness}, because "))?;
                wrong.cause.fmt(out)
            }
            (Ok(result), Verdict::Proved) => {
                write!(out, "`{subject}` is `{}`, which is lawful", result.brief())
            }
            (Ok(result), Verdict::Undecided(open)) if open.is_empty() => {
                write!(out, "`{subject}` is `{}`, which could be neither proved nor refuted", result.brief())
            }
            (Ok(result), Verdict::Undecided(open)) => {
                let open: Vec<_> = open.iter().map(Condition::to_string).collect();
                write!(out, "`{subject}` is `{}`, which is lawful if {}", result.brief(), open.join(", and "))
            }
        }
    }
}

impl Report {
    /// The toolchain that the report speaks of, as a sentence would name it.
    pub(crate) fn toolchain_name(&self) -> &'static str {
        match (self.dialect, &self.toolchain) {
            (Dialect::Dsl, _) | (_, Err(Refusal::RuntimeInDsl(_))) => "the CuTe DSL",
            (Dialect::Cpp, _) => "CuTe C++",
            (Dialect::Exact, _) => "CuTe",
        }
    }

    /// Which step this is: "composition for mode 1 in `zipped_divide`".
    pub(crate) fn heading(&self) -> String {
        let (step, operation) = (self.subject.name(), self.operation);
        let path: Vec<_> = self.mode.iter().map(usize::to_string).collect();
        match (path.join("."), step == operation) {
            (path, true) if path.is_empty() => step.into(),
            (path, true) => format!("{step} of mode {path}"),
            (path, false) if path.is_empty() => format!("{step} in `{operation}`"),
            (path, false) => format!("{step} for mode {path} in `{operation}`"),
        }
    }

    /// The working, one sentence a step, ending with the outcome.
    ///
    /// ```
    /// use stridewise_core::layout::{Algebra, Layout};
    ///
    /// let mut cute = Algebra::default();
    /// cute.composition(&"(6,2):(8,2)".parse()?, "(4,3):(3,1)".parse::<Layout>()?)?;
    /// let steps = cute.reports()[0].steps();
    /// assert!(steps.iter().any(|step| step.contains("B's mode `4:3` becomes `(2,2):(24,2)`")));
    /// # Ok::<(), stridewise_core::layout::Error>(())
    /// ```
    pub fn steps(&self) -> Vec<String> {
        let mut steps = match &self.subject {
            Subject::Composition { outer, inner } => composition_steps(outer, inner, self.dialect),
            Subject::Complement { layout, .. } => {
                sorted_steps(layout, "The complement fills each gap, then repeats the whole.")
            }
            Subject::LeftInverse(layout) => {
                sorted_steps(layout, "Each offset is read as one digit for each mode.")
            }
            Subject::RightInverse(layout) => sorted_steps(
                layout,
                "From stride 1, modes are followed while each starts where the last ends.",
            ),
            Subject::CommonLayout(..) => {
                vec!["The first layout is composed with the second's right inverse; its run of stride 1 is common.".into()]
            }
            Subject::Recast { from, to, .. } => {
                vec![format!(
                    "The mode of stride 1 has its extent scaled by {from}/{to}, the others their strides."
                )]
            }
            Subject::TileToShape { .. } => {
                vec!["Each extent of the target is divided by the block's.".into()]
            }
            Subject::SwizzledSlice { .. } => {
                vec![
                    "The swizzle becomes strides unless the remaining modes reach both of its fields.".into(),
                ]
            }
        };
        steps.push(format!("So {self}."));
        if let Some(lawful) = self.lawful.as_ref().filter(|&lawful| self.toolchain.as_ref() != Ok(lawful)) {
            steps.push(format!("The lawful result is `{}`.", lawful.brief()));
        }
        steps
    }
}

fn sorted_steps(layout: &Layout, method: &str) -> Vec<String> {
    let mut modes = merged(layout.filter_zeros().modes().leaves(), Knowledge::Static(Dialect::Exact));
    modes.retain(|mode| !mode.is_unit());
    modes.sort_by_key(|mode| mode.stride.scale.known().unwrap_or(i128::MAX));
    let spans = modes.iter().map(|mode| {
        let (start, end) = (brief(&mode.stride.scale), brief(&(&mode.extent * &mode.stride.scale)));
        format!(
            "Mode `{}` steps by {start} and ends at {end}.",
            Layout::part(&Tree::Leaf(mode.clone())).brief()
        )
    });
    let sorted = format!("`{}` is coalesced and its modes are sorted by stride.", layout.brief());
    [sorted].into_iter().chain(spans).chain([method.into()]).collect()
}

fn composition_steps(outer: &Layout, inner: &Layout, dialect: Dialect) -> Vec<String> {
    let knowledge = Knowledge::Static(dialect);
    let mut steps = vec![format!("A is `{}` and B is `{}`.", outer.brief(), inner.brief())];
    let flat = Layout::part(&unwrapped(&merged(outer.modes().leaves(), knowledge)));
    if flat != *outer && !inner.has_coordinate_strides() {
        steps.push(format!("A coalesces to `{}`.", flat.brief()));
    }
    for mode in inner.modes().leaves() {
        let mode = Layout::part(&Tree::Leaf(mode.clone()));
        let name = format!("B's mode `{}`", mode.brief());
        let result =
            compose(outer, &mode, knowledge, &mut |_, meeting| steps.extend(meeting_step(&name, &meeting)));
        steps.push(match result {
            Ok(Ok(result)) => format!("{name} becomes `{}`.", result.brief()),
            Ok(Err(refusal)) => format!("{name} is refused: {refusal}."),
            Err(error) => format!("{name} has no result: {error}."),
        });
    }
    steps
}

fn meeting_step(name: &str, meeting: &Meeting<'_>) -> Option<String> {
    let Meeting { extent, count, stride, room, .. } = meeting;
    let what = match () {
        () if count.known() == Some(1) => return None,
        () if stride.is_multiple_of(extent) == Some(true) => "steps over it".into(),
        () if count.at_most(room) == Some(true) => {
            format!("its {} coordinates stay inside it", brief(count))
        }
        () if extent.is_multiple_of(stride) == Some(false) => {
            format!("takes {} coordinates there, though the stride does not divide the extent", brief(room))
        }
        () => format!("takes {} coordinates there", brief(room)),
    };
    Some(format!("{name} meets A's extent {} with stride {}, and {what}.", brief(extent), brief(stride)))
}
