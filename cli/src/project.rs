//! The flags that add to a project's settings, shared by every command that analyses a file.

use std::error::Error;
use std::path::PathBuf;

use clap::ValueEnum;
use stridewise_core::layout::Dialect;
use stridewise_core::{Analysis, Configuration, Language, Options, Source};
use stridewise_host::{Workspace, absolute, select_configuration, unknown_word};

use crate::terminal;

#[derive(clap::Args)]
#[command(next_help_heading = "Settings")]
pub(crate) struct ProjectArgs {
    /// Read settings from this file, in place of the nearest stridewise.toml or pyproject.toml
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Use only this one of the settings' named configurations
    #[arg(long, value_name = "NAME")]
    configuration: Option<String>,
    /// Keep only the kernel instances whose names hold this text
    #[arg(long, value_name = "TEXT")]
    instance: Option<String>,
    /// State inputs, as in a `stridewise: assume` comment: 'head_dim = 128'
    #[arg(long, value_name = "INPUTS")]
    assume: Vec<String>,
    /// Also look for imports and includes in this folder
    #[arg(short = 'I', long, value_name = "FOLDER")]
    search_path: Vec<PathBuf>,
    /// Define a macro for C++, as a compiler's -D does
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// The target, such as sm_90
    #[arg(long, value_name = "NAME", value_parser = stridewise_host::architecture)]
    architecture: Option<String>,
    /// Whose answers worksheets and expressions give
    #[arg(long, value_enum, default_value_t)]
    dialect: DialectArg,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum DialectArg {
    /// The lawful result, with a warning where a toolchain differs
    #[default]
    Exact,
    /// What CuTe C++ returns
    Cpp,
    /// What the CuTe DSL returns
    Dsl,
}

impl ProjectArgs {
    pub(crate) fn workspace(&self) -> Result<Workspace, stridewise_host::Error> {
        self.settings.as_deref().map_or_else(|| Ok(Workspace::new()), Workspace::with_settings)
    }

    /// Lays the flags over options that came from a settings file.
    pub(crate) fn adjust(&self, options: &mut Options) {
        options.dialect = match self.dialect {
            DialectArg::Exact => Dialect::Exact,
            DialectArg::Cpp => Dialect::Cpp,
            DialectArg::Dsl => Dialect::Dsl,
        };
        options.architecture = self.architecture.clone().or(options.architecture.take());
        options.instance = self.instance.clone();
        options.search_paths.splice(..0, self.search_path.iter().map(|path| absolute(path)));
        options.defines.extend_from_slice(&self.define);
        if let Some(name) = &self.configuration {
            select_configuration(options, name);
        }
        if !self.assume.is_empty() && options.configurations.is_empty() {
            options.configurations.push(Configuration::new("--assume", Vec::new()));
        }
        for configuration in &mut options.configurations {
            configuration.assume.extend_from_slice(&self.assume);
        }
    }

    /// The names that `--assume` states.
    pub(crate) fn assumed_names(&self) -> Vec<String> {
        Configuration::new("", self.assume.clone()).names()
    }

    /// Refuses a `--configuration` that is none of the `defined` ones.
    pub(crate) fn check_configuration<'a>(
        &self,
        defined: impl Iterator<Item = &'a str>,
    ) -> Result<(), String> {
        let defined: Vec<&str> = defined.collect();
        match self.configuration.as_deref().filter(|name| !defined.contains(name)) {
            Some(name) => Err(unknown_word("configuration", name, &defined)),
            None => Ok(()),
        }
    }

    /// Analyses a command's one text under its project's settings and these flags.
    pub(crate) fn analyze(&self, workspace: &Workspace, source: &Source) -> Result<Analysis, Box<dyn Error>> {
        self.analyze_with(workspace, source, |_| {})
    }

    /// Like [`analyze`](Self::analyze), with the fixes that take a search.
    pub(crate) fn analyze_for_fixes(
        &self,
        workspace: &Workspace,
        source: &Source,
    ) -> Result<Analysis, Box<dyn Error>> {
        self.analyze_with(workspace, source, |options| options.search_for_fixes = true)
    }

    pub(crate) fn analyze_with(
        &self,
        workspace: &Workspace,
        source: &Source,
        more: impl FnOnce(&mut Options),
    ) -> Result<Analysis, Box<dyn Error>> {
        self.check_configuration(workspace.reader().settings(source.path())?.configuration_names())?;
        let analysis = workspace.analyze(source, |options| {
            self.adjust(options);
            more(options);
        })?;
        // `eval` has the same assumptions for each line, most of which have no use for them.
        if source.language() != Language::Worksheet {
            let mut idle = self.assumed_names();
            idle.retain(|name| analysis.idle_assumptions.contains(name));
            warn_of_idle(&idle);
        }
        Ok(analysis)
    }
}

pub(crate) fn warn_of_idle(assumed: &[String]) {
    for name in assumed {
        let why = "the code gives that name its own value, or never needs one";
        terminal::remark(&format!(
            "warning: `--assume` has no effect on `{}`: {why}\n",
            terminal::one_line(name)
        ));
    }
}
