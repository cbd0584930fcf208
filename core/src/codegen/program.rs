//! A job together with the kernels that its sources were printed from, so that either device can run it.

use super::ir::{Kernel, Parameter};
use super::job::{Argument, Gpu, Job, Monitor, Outcome, RunError, Step};
use super::{cpu, cuda};

/// What runs a program.
pub(crate) enum Executor<'a> {
    Cpu,
    Gpu(&'a mut dyn Gpu),
}

impl Executor<'_> {
    /// The GPU's name, if it is one.
    pub fn card(&mut self, monitor: &dyn Monitor) -> Result<Option<String>, RunError> {
        match self {
            Executor::Cpu => Ok(None),
            Executor::Gpu(gpu) => gpu.name(monitor).map(Some),
        }
    }
}

#[derive(Default)]
pub(crate) struct Program {
    pub job: Job,
    /// One for each of the job's sources.
    pub kernels: Vec<Kernel>,
}

impl Program {
    /// Adds a kernel and returns its position.
    pub fn define(&mut self, mut kernel: Kernel) -> usize {
        // The sources must also compile as one file.
        if self.kernels.iter().any(|other| other.name == kernel.name) {
            kernel.name += &format!("_{}", self.kernels.len());
        }
        self.job.sources.push(cuda::emit(&mut kernel));
        self.kernels.push(kernel);
        self.kernels.len() - 1
    }

    /// Adds a launch of the kernel at `source`, with `leading` in place of its first arguments, and
    /// returns the step's position.
    pub fn launch(&mut self, source: usize, leading: &[i64], repeats: u32) -> usize {
        let kernel = &self.kernels[source];
        let own = kernel.parameters.iter().skip(leading.len()).map(|parameter| match *parameter {
            Parameter::Pointer(_, place) => Argument::Pointer(place),
            Parameter::Scalar(_, value) => Argument::Integer(value),
        });
        self.job.push(Step::Launch {
            source,
            kernel: kernel.name.clone(),
            blocks: kernel.blocks as u32,
            threads: kernel.threads as u32,
            arguments: leading.iter().copied().map(Argument::Integer).chain(own).collect(),
            repeats,
        })
    }

    /// Defines a kernel and times it `repeats` times.
    pub fn time(&mut self, kernel: Kernel, repeats: u32) -> usize {
        let source = self.define(kernel);
        self.launch(source, &[], repeats)
    }

    /// Defines a kernel and launches it once.
    pub fn call(&mut self, kernel: Kernel) -> usize {
        self.time(kernel, 1)
    }

    pub fn source(&self) -> String {
        cuda::join(&self.job.sources)
    }

    pub fn run(&self, executor: &mut Executor, monitor: &dyn Monitor) -> Result<Outcome, RunError> {
        match executor {
            Executor::Cpu => cpu::execute(self, monitor),
            Executor::Gpu(gpu) => gpu.execute(&self.job, monitor),
        }
    }
}
