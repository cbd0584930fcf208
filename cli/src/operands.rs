//! Layouts and element types given as arguments.

use std::error::Error;
use std::path::Path;

use stridewise_core::{
    CopyBench, ElementType, Engine, Language, NoFiles, Options, RunOptions, Severity, Source, Subject,
};

use crate::device;

/// Run-time values that expressions may name.
#[derive(clap::Args)]
pub(crate) struct Inputs {
    /// Declare a run-time integer with a value, for the layouts to use: n=128
    #[arg(long, value_name = "NAME=VALUE", value_parser = device::value)]
    set: Vec<(String, i128)>,
    /// Declare one with no value, as a worksheet does: 'n: i32 in 1..4096'
    #[arg(long = "dyn", value_name = "DECLARATION")]
    declarations: Vec<String>,
}

impl Inputs {
    /// The value of each worksheet expression.
    pub(crate) fn evaluate<const N: usize>(
        &self,
        expressions: [&str; N],
    ) -> Result<[Subject; N], Box<dyn Error>> {
        let declared =
            self.set.iter().map(|(name, _)| format!("{name}: i64")).chain(self.declarations.iter().cloned());
        let mut text: String = declared.map(|declaration| format!("dyn {declaration}\n")).collect();
        let ranges = expressions.map(|expression| {
            text += &format!("{expression}\n");
            text.len() - expression.len() - 1..text.len()
        });
        let source = Source::new(Path::new("input.layout"), Language::Worksheet, text);
        let analysis = Engine::default().analyze(&source, &Options::default(), &NoFiles)?;
        if let Some(error) = analysis.diagnostics.iter().find(|found| found.severity == Severity::Error) {
            let line =
                source.text().lines().nth(error.location.start().line as usize - 1).unwrap_or_default();
            return Err(format!("in `{line}`: {}", error.message).into());
        }
        let mut subjects = Vec::new();
        for (expression, range) in expressions.iter().zip(ranges) {
            let answer = analysis.answers.iter().rfind(|answer| range.contains(&answer.location.bytes.start));
            let subject =
                answer.and_then(|answer| answer.subject.clone()).filter(|subject| subject.layout().is_some());
            subjects.push(subject.ok_or_else(|| format!("`{expression}` is not a layout or a tensor"))?);
        }
        Ok(std::array::from_fn(|index| subjects[index].clone()))
    }
}

/// The operands of a copy.
#[derive(clap::Args)]
pub(crate) struct CopyArgs {
    /// The type of the elements, such as u8, bf16, f32, f64 or u128
    #[arg(long, value_name = "TYPE", default_value = "f32", value_parser = element_bytes)]
    dtype: u32,
    /// The layout that is read, as a worksheet expression
    src: String,
    /// The layout that is written
    dst: String,
    #[command(flatten)]
    inputs: Inputs,
}

impl CopyArgs {
    pub(crate) fn copy(&self) -> Result<CopyBench, Box<dyn Error>> {
        let [src, dst] = self.inputs.evaluate([&self.src, &self.dst])?;
        let mut options = RunOptions::default();
        options.values.clone_from(&self.inputs.set);
        Ok(CopyBench::new(self.dtype, &src, &dst, &options)?)
    }
}

fn element_bytes(name: &str) -> Result<u32, String> {
    let known = || format!("the types are {}", ElementType::short_names().collect::<Vec<_>>().join(", "));
    match ElementType::from_name(name).ok_or_else(known)?.bits() {
        bits @ (8 | 16 | 32 | 64 | 128) => Ok(bits / 8),
        bits => Err(format!("a copy's elements have 1, 2, 4, 8 or 16 bytes, and this has {bits} bits")),
    }
}
