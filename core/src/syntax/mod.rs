//! Front ends: each lowers one language to the IR.

pub(crate) mod cpp;
mod fortran;
pub(crate) mod python;
mod tree;
mod words;
pub(crate) mod worksheet;

use std::path::{Path, PathBuf};

pub(crate) use words::Words;

use crate::ir::{Module, Name};
use crate::source::{FileId, Language, Source, Span};

/// The longest text that is analysed. The largest kernel files are a tenth of this.
const MAX_BYTES: usize = 4 << 20;
/// Broken statements that are pointed out. A text with more is hardly code.
const MAX_REPORTED: usize = 20;

pub(crate) fn lower(source: &Source, file: FileId) -> Module {
    within_limits(source, file, || match source.language() {
        Language::Worksheet => worksheet::lower(source, file),
        Language::Python => python::lower(source, file),
        Language::Fortran => fortran::lower(source, file),
        Language::Cpp => cpp::lower_alone(source.text(), file),
    })
}

/// What to say of the statements that start at these places and could not be parsed.
fn unread(places: impl IntoIterator<Item = Span>) -> Vec<(Span, String)> {
    let message = "this statement cannot be read, so it is not checked and its values are unknown";
    places.into_iter().take(MAX_REPORTED).map(|span| (span, message.to_owned())).collect()
}

pub(crate) fn is_too_long(source: &Source) -> bool {
    source.text().len() > MAX_BYTES
}

pub(crate) fn within_limits(source: &Source, file: FileId, lower: impl FnOnce() -> Module) -> Module {
    if is_too_long(source) {
        let reason = format!("the file is larger than {} MiB, the limit", MAX_BYTES >> 20);
        return Module { refusal: Some((Span::new(file, 0..0), reason)), ..Module::default() };
    }
    with_stack(lower)
}

/// Lowering recurses as deep as the text is nested, on whatever thread the caller uses.
pub(crate) fn with_stack<T>(body: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(6 << 20, 16 << 20, body)
}

/// The files that `module`, as `from` imports or includes it, may be, the likeliest first.
pub(crate) fn import_candidates(from: &Source, module: &str, search_paths: &[PathBuf]) -> Vec<PathBuf> {
    let folder = from.path().parent().unwrap_or(Path::new(""));
    let roots = folder.ancestors().chain(search_paths.iter().map(PathBuf::as_path));
    match from.language() {
        Language::Python => {
            let name = module.trim_start_matches('.');
            let roots: Vec<&Path> = match module.len() - name.len() {
                0 => roots.collect(),
                dots => folder.ancestors().nth(dots - 1).into_iter().collect(),
            };
            let stems = roots.into_iter().map(|root| root.join(name.replace('.', "/")));
            let files = |stem: PathBuf| {
                [Some(stem.join("__init__.py")), (!name.is_empty()).then(|| stem.with_extension("py"))]
            };
            stems.flat_map(files).flatten().collect()
        }
        Language::Cpp => {
            roots.flat_map(|root| [root.join(module), root.join("include").join(module)]).collect()
        }
        Language::Worksheet | Language::Fortran => Vec::new(),
    }
}

/// How the module `name` of the package `module` is imported.
pub(crate) fn submodule(module: &str, name: &str) -> Name {
    if module.ends_with('.') { format!("{module}{name}") } else { format!("{module}.{name}") }.into()
}
