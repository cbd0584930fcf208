//! A project's settings: `stridewise.toml`, or `[tool.stridewise]` in `pyproject.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use stridewise_core::{Configuration, Language, Level, Options, Source};
use toml::Spanned;

use crate::{Error, TextFile, absolute, toml_file, unknown_word};

/// The names of settings files. In one folder, the first that has settings wins.
pub(crate) const FILE_NAMES: [&str; 2] = ["stridewise.toml", PYPROJECT];
const PYPROJECT: &str = "pyproject.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Written {
    architecture: Option<Spanned<String>>,
    /// In GiB.
    device_memory: Option<std::num::NonZeroU32>,
    exclude: Vec<Spanned<String>>,
    search_paths: Vec<PathBuf>,
    defines: Vec<String>,
    drivers: Option<Vec<PathBuf>>,
    baseline: Option<PathBuf>,
    rules: WrittenLevels,
    overrides: Vec<WrittenOverride>,
    configurations: BTreeMap<String, WrittenConfiguration>,
}

type WrittenLevels = BTreeMap<Spanned<String>, WrittenLevel>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenOverride {
    files: Vec<Spanned<String>>,
    rules: WrittenLevels,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum WrittenLevel {
    Off,
    Hint,
    Warning,
    Error,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenConfiguration {
    files: Vec<Spanned<String>>,
    assume: Vec<Spanned<String>>,
}

#[derive(Deserialize)]
struct Pyproject {
    tool: Option<Tools>,
}

#[derive(Deserialize)]
struct Tools {
    stridewise: Option<Written>,
}

/// What a settings file says. The default stands for no file.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    options: Options,
    pub(crate) drivers: Option<Vec<PathBuf>>,
    exclude: Patterns,
    baseline: Option<PathBuf>,
    /// Levels for some files. A later one wins.
    overrides: Vec<(Patterns, BTreeMap<String, Level>)>,
    configurations: Vec<(Patterns, Configuration)>,
}

impl Settings {
    /// Reads `file`, whose paths are relative to `root`. `None` for a `pyproject.toml` without our table.
    pub(crate) fn parse(file: &TextFile, root: &Path) -> Result<Option<Self>, Error> {
        let written = if !file.path().ends_with(PYPROJECT) {
            Some(toml_file::parse(file)?)
        } else if file.text().contains("stridewise") {
            toml_file::parse::<Pyproject>(file)?.tool.and_then(|tools| tools.stridewise)
        } else {
            // A mistake in a file that holds nothing for us is for other tools to report.
            None
        };
        written.map(|written| Self::validate(written, file, root)).transpose()
    }

    fn validate(written: Written, file: &TextFile, root: &Path) -> Result<Self, Error> {
        let mistake = |word: &Spanned<String>, message| {
            Error::malformed(file.path(), file.text(), word.span().start, message)
        };
        let patterns = |lines: &[Spanned<String>]| {
            Patterns::new(root, lines).map_err(|(line, error)| mistake(line, error.to_string()))
        };

        let mut options = Options::default();
        options.search_paths = written.search_paths.iter().map(|path| resolve(root, path)).collect();
        options.device_memory = written.device_memory.map(|gibibytes| u64::from(gibibytes.get()) << 30);
        options.defines = written.defines;
        if let Some(name) = &written.architecture {
            options.architecture = Some(architecture(name.get_ref()).map_err(|why| mistake(name, why))?);
        }
        let levels = |written: &WrittenLevels| -> Result<BTreeMap<String, Level>, Error> {
            let mut levels = BTreeMap::new();
            for (code, level) in written {
                let level = match level {
                    WrittenLevel::Off => Level::Off,
                    WrittenLevel::Hint => Level::Hint,
                    WrittenLevel::Warning => Level::Warning,
                    WrittenLevel::Error => Level::Error,
                };
                levels.insert(rule_code(code.get_ref()).map_err(|why| mistake(code, why))?.to_owned(), level);
            }
            Ok(levels)
        };
        options.levels = levels(&written.rules)?;
        let mut overrides = Vec::new();
        for WrittenOverride { files, rules } in &written.overrides {
            overrides.push((patterns(files)?, levels(rules)?));
        }
        let source = Source::new(absolute(file.path()), Language::Worksheet, file.text());
        let mut configurations = Vec::new();
        for (name, WrittenConfiguration { files, assume }) in written.configurations {
            let lists = assume.iter().map(|list| list.get_ref().clone()).collect();
            let configuration =
                Configuration::new(name, lists).written_in(&source, assume.iter().map(Spanned::span));
            configurations.push((patterns(&files)?, configuration));
        }
        let drivers: Option<Vec<PathBuf>> =
            written.drivers.map(|paths| paths.iter().map(|path| resolve(root, path)).collect());
        options.drivers = drivers.iter().flatten().filter(|path| !path.is_dir()).cloned().collect();
        let baseline = written.baseline.map(|path| resolve(root, &path));
        Ok(Settings {
            options,
            drivers,
            exclude: patterns(&written.exclude)?,
            baseline,
            overrides,
            configurations,
        })
    }

    /// Whether the file at `path` is left unchecked. It may still be imported.
    pub fn excludes(&self, path: &Path) -> bool {
        self.exclude.matches(path)
    }

    /// The file of accepted findings.
    pub fn baseline(&self) -> Option<&Path> {
        self.baseline.as_deref()
    }

    /// The options for the file at `path`, with every configuration that applies to it.
    pub fn options(&self, path: &Path) -> Options {
        let mut options = self.options.clone();
        options.cancel = Default::default();
        for (_, levels) in self.overrides.iter().filter(|(files, _)| files.matches(path)) {
            options.levels.extend(levels.clone());
        }
        let applying = self.configurations.iter().filter(|(files, _)| files.matches(path));
        options.configurations = applying.map(|(_, configuration)| configuration.clone()).collect();
        options
    }

    /// The names of all configurations, whichever files they apply to.
    pub fn configuration_names(&self) -> impl Iterator<Item = &str> {
        self.configurations.iter().map(|(_, configuration)| configuration.name.as_str())
    }
}

/// Keeps only the configuration called `name`. A file to which it does not apply keeps all of its own.
pub fn select_configuration(options: &mut Options, name: &str) {
    if options.configurations.iter().any(|configuration| configuration.name == name) {
        options.configurations.retain(|configuration| configuration.name == name);
        // The other configurations may need a comment that this one does not.
        options.levels.insert("unused-suppression".into(), Level::Off);
    }
}

/// Checks the code of a rule.
pub fn rule_code(code: &str) -> Result<&'static str, String> {
    let codes: Vec<&str> = stridewise_core::rules().iter().map(|rule| rule.code).collect();
    codes.iter().copied().find(|own| *own == code).ok_or_else(|| unknown_word("rule", code, &codes))
}

/// Checks the name of a target architecture.
pub fn architecture(name: &str) -> Result<String, String> {
    let known = stridewise_core::architectures();
    let known: Vec<&str> = known.iter().map(String::as_str).collect();
    let plain = name.strip_suffix(['a', 'f']).unwrap_or(name);
    if known.contains(&plain) { Ok(name.to_owned()) } else { Err(unknown_word("architecture", name, &known)) }
}

fn resolve(root: &Path, written: &Path) -> PathBuf {
    let at_home = written.strip_prefix("~").ok().and_then(|rest| Some(dirs::home_dir()?.join(rest)));
    absolute(&at_home.unwrap_or_else(|| root.join(written)))
}

/// A set of files, written as in a `.gitignore` in the folder `root`.
#[derive(Clone, Debug, Default)]
struct Patterns {
    root: PathBuf,
    matcher: Option<Gitignore>,
}

type BadPattern<'a> = (&'a Spanned<String>, ignore::Error);

impl Patterns {
    fn new<'a>(root: &Path, lines: &'a [Spanned<String>]) -> Result<Self, BadPattern<'a>> {
        let mut builder = GitignoreBuilder::new(".");
        for line in lines {
            let pattern = line.get_ref();
            let anchored = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/'));
            builder.add_line(None, anchored.unwrap_or(pattern)).map_err(|error| (line, error))?;
        }
        let matcher =
            lines.first().map(|first| builder.build().map_err(|error| (first, error))).transpose()?;
        Ok(Patterns { root: root.to_owned(), matcher })
    }

    fn matches(&self, path: &Path) -> bool {
        let Some(matcher) = &self.matcher else { return false };
        let path = absolute(path);
        // Under `--settings` a file may lie outside the root, where patterns without a slash still match.
        let outside = || path.components().skip_while(|part| Path::new(part).is_absolute()).collect();
        let relative: PathBuf = path.strip_prefix(&self.root).map_or_else(|_| outside(), Path::to_owned);
        !relative.has_root() && matcher.matched_path_or_any_parents(relative, false).is_ignore()
    }
}
