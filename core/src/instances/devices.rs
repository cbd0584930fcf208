//! Running a program again for each other GPU that its code tells apart: see [`Device`](crate::eval::Device).
//!
//! Each such run is a child of the first one's top level, and has no function.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::result::Child;
use super::scheduler::{Earlier, Scheduler};
use super::{JobResult, Step};
use crate::eval::{Device, Machine, Program, Targets};
use crate::source::Span;

/// The capability of the GPU into whose run `route` leads, unless that is the first run.
pub(super) fn device_of(route: &[Step]) -> Option<u32> {
    route.first().filter(|(name, _)| name.is_empty()).map(|(_, capability)| *capability)
}

impl<'a> Scheduler<'a> {
    /// `top` and its `children` are this program's run, and its top level holds for the GPUs in `alike`.
    pub(super) fn for_other_devices<'p>(
        &self,
        alike: Targets,
        children: &[Child],
        top: &JobResult,
        program_for: &dyn Fn(Device) -> Program<'p>,
        wanted: &dyn Fn(Span) -> bool,
    ) -> Vec<Child> {
        // Where another GPU only makes the program stop early, what it would have called needs no run on unknowns.
        let jobs = children.iter().flat_map(|child| child.result.subtree()).chain([top]);
        let mut called: FxHashSet<_> = jobs.flat_map(|job| &job.entered).copied().collect();
        let anchor = |span: Span| self.program.files.get(span.file).text.pieces.anchor(span);
        // Nor does a function that was given up before it launched anything, such as a tuner's, get another try.
        let is_hopeless = |result: &JobResult| result.given_up.is_some() && result.children.is_empty();
        for root in children.iter().filter(|child| child.calls.is_empty() && !is_hopeless(&child.result)) {
            root.result.function.iter().zip(root.result.text(self.program.file)).for_each(
                |((_, span), text)| {
                    called.remove(&text.pieces.anchor(*span));
                },
            );
        }
        let wanted = |function: Span| wanted(function) && !called.contains(&anchor(function));

        let mut left = Targets::all().without(self.covered(alike, children));
        let mut asked: Vec<u32> = self.routes.iter().flatten().filter_map(|route| device_of(route)).collect();
        asked.sort_unstable();
        asked.dedup();
        let mut runs = Vec::new();
        for Earlier { top, shown } in self.earlier.iter() {
            for Child { step, result, .. } in top.children.iter().filter(|it| it.result.function.is_none()) {
                if shown.iter().any(|route| route.first() == Some(step)) {
                    asked.insert(0, step.1);
                } else {
                    runs.push(Child {
                        step: step.clone(),
                        calls: Vec::new(),
                        result: result.clone(),
                        is_old: true,
                    });
                }
            }
        }
        let are_given = self.routes.is_some() || self.earlier.is_some();
        while let Some(capability) = if are_given { asked.pop() } else { left.most_usual() }
            && !self.program.is_cancelled()
        {
            let program = program_for(Device::new(capability, false));
            let _span = tracing::info_span!("device", name = program.device.name).entered();
            let scheduler = Scheduler { program: &program, routes: self.routes.clone(), ..*self };
            self.progress.start_another_device();
            let mut machine = Machine::new(&program);
            machine.run_top_level();
            let (step, alike) = (("".into(), capability), machine.targets());
            let (top, children) =
                scheduler.finish(machine, program.file, std::slice::from_ref(&step), &wanted);
            left = left
                .without(scheduler.covered(alike, &children))
                .without(Targets::such_that(|own| own == capability));
            // A program that costs this much gets one GPU of each family.
            if self.progress.is_sparing() {
                let families: Vec<usize> = runs
                    .iter()
                    .map(|run: &Child| run.step.1)
                    .chain([capability])
                    .map(Targets::family)
                    .collect();
                left = left.without(Targets::such_that(|own| families.contains(&Targets::family(own))));
            }
            runs.push(Child {
                step,
                calls: Vec::new(),
                result: Arc::new(scheduler.complete(top, children)),
                is_old: false,
            });
        }
        runs
    }

    /// The GPUs for which this whole run would be the same.
    fn covered(&self, top: Targets, children: &[Child]) -> Targets {
        let jobs = children.iter().flat_map(|child| child.result.subtree());
        jobs.flat_map(|job| job.inputs.targets())
            .chain([self.program.device.imports_hold_for()])
            .fold(top, Targets::intersection)
    }
}
