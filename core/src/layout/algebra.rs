//! The context that every operation with a law, or with a dialect, goes through.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Dialect, Error, Layout, Refusal, Report, Scope, Subject, Tile, Tiler, Tree, Verdict};

/// CuTe's operations in one dialect. It keeps a [`Report`] of each step that has a law to obey.
///
/// ```
/// use stridewise_core::layout::{Algebra, Dialect, Layout};
///
/// let (a, b): (Layout, Layout) = ("(4,4):(3,5)".parse()?, "20:3".parse()?);
/// let mut cute = Algebra::new(Dialect::Cpp);
/// assert_eq!(cute.composition(&a, &b)?.to_string(), "(2,10):(9,5)");
///
/// let witness = cute.reports()[0].refutation().and_then(|wrong| wrong.witness).expect("it is wrong");
/// assert_eq!((witness.index, witness.got, witness.expected), (2, 5, 11));
/// assert!(Algebra::new(Dialect::Exact).composition(&a, &b).is_err());
/// # Ok::<(), stridewise_core::layout::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Algebra {
    dialect: Dialect,
    reports: SmallVec<[Arc<Report>; 2]>,
    /// The outermost operation in progress.
    operation: Option<&'static str>,
    /// The mode of its left operand that is being worked on.
    mode: Vec<usize>,
}

/// The three answers that a [`Report`] gives.
pub(super) struct Outcome {
    pub toolchain: Result<Layout, Refusal>,
    pub lawful: Option<Layout>,
    pub verdict: Verdict,
}

impl Outcome {
    /// The toolchain's result, which is the lawful one if it is proved.
    pub fn judged(result: Layout, verdict: Verdict) -> Self {
        Self { lawful: (verdict == Verdict::Proved).then(|| result.clone()), toolchain: Ok(result), verdict }
    }

    /// The toolchain refuses what this outcome has a result for.
    pub fn refused(self, refusal: Refusal) -> Self {
        let lawful = match &self.verdict {
            Verdict::Refuted(wrong) if wrong.scope <= Scope::Likely => self.lawful,
            _ => self.lawful.or(self.toolchain.ok()),
        };
        Self { toolchain: Err(refusal), lawful, verdict: self.verdict }
    }
}

impl Algebra {
    /// A context with no reports yet.
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, ..Self::default() }
    }

    /// Whose answers it gives.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// The reports so far, oldest first.
    pub fn reports(&self) -> &[Arc<Report>] {
        &self.reports
    }

    /// Removes the reports so far and returns them.
    pub fn take_reports(&mut self) -> Vec<Arc<Report>> {
        std::mem::take(&mut self.reports).into_vec()
    }

    /// Runs `work`, which does not involve the user's layouts, and keeps no report of it.
    pub(crate) fn quietly<T>(&self, work: impl FnOnce(&mut Self) -> T) -> T {
        work(&mut Self::new(self.dialect))
    }

    /// Runs `work` as the operation `name`, unless it is already part of another.
    pub(super) fn named<T>(&mut self, name: &'static str, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.operation;
        self.operation = outer.or(Some(name));
        let result = work(self);
        self.operation = outer;
        result
    }

    /// Whether the outermost operation in progress is `name`.
    pub(super) fn is_within(&self, name: &str) -> bool {
        self.operation == Some(name)
    }

    /// Whether the DSL's own restrictions are to be reported.
    pub(super) fn minds_dsl(&self) -> bool {
        self.dialect != Dialect::Cpp
    }

    /// Files a report, and returns the step's result in this dialect.
    pub(super) fn record(&mut self, subject: Subject, outcome: Outcome) -> Result<Layout, Error> {
        let report = Arc::new(Report {
            operation: self.operation.unwrap_or_else(|| subject.name()),
            dialect: self.dialect,
            mode: self.mode.clone(),
            subject,
            toolchain: outcome.toolchain,
            lawful: outcome.lawful,
            verdict: outcome.verdict,
        });
        let result = report.result().cloned().ok_or_else(|| Error::Refused(report.clone()));
        self.reports.push(report);
        result
    }

    /// Applies `step` to each mode of `layout` and the tile that `tiler` has for it. Modes that have none
    /// are kept, and so is the swizzle.
    pub(super) fn by_tile(
        &mut self,
        layout: &Layout,
        tiler: &Tiler,
        step: &impl Fn(&mut Self, &Layout, &Tile) -> Result<Layout, Error>,
    ) -> Result<Layout, Error> {
        match tiler {
            Tree::Leaf(Tile::Keep) => Ok(layout.clone()),
            Tree::Leaf(tile) if layout.swizzled().is_none() => step(self, layout, tile),
            Tree::Leaf(tile) => layout.with_modes(step(self, &layout.plain(), tile)?.modes().clone()),
            Tree::Tuple(_) => {
                let mut at = 0;
                let modes = layout.modes().by_mode(tiler, "tiler", |mode, tiler| {
                    self.mode.push(at);
                    let result = self.by_tile(&Layout::part(mode), tiler, step);
                    self.mode.pop();
                    at += 1;
                    Ok(result?.modes().clone())
                });
                layout.with_modes(modes?)
            }
        }
    }
}
