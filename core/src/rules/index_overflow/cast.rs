//! How one file spells a conversion to a signed 64-bit integer.

use crate::rules::Context;
use crate::source::{Language, Span};

pub(super) struct Cast {
    before: String,
    after: String,
    pub(super) wide_type: &'static str,
    /// An import that the spelling needs.
    pub(super) import: Option<(Span, String)>,
}

impl Cast {
    pub(super) fn for_file(context: &Context, place: Span) -> Cast {
        let text = context.files.source(place.file).text();
        let call = |function: &str| Cast {
            before: format!("{function}("),
            after: ")".into(),
            wide_type: "int64_t",
            import: None,
        };
        match context.language {
            Language::Worksheet => call("i64"),
            Language::Fortran => Cast { after: ", 8)".into(), ..call("int") },
            Language::Cpp
                if ["int64_t", "stdint", "cute/", "cutlass/"].iter().any(|sign| text.contains(sign)) =>
            {
                call("int64_t")
            }
            Language::Cpp => Cast { wide_type: "long long", ..call("static_cast<long long>") },
            Language::Python => {
                let module = |name| text.lines().find_map(|line| name_of_module(line, name));
                if let Some(cutlass) = module("cutlass") {
                    return call(&format!("{cutlass}.Int64"));
                }
                let first_import = ["import cutlass", "from cutlass"]
                    .iter()
                    .filter_map(|line| line_starting(text, line))
                    .min();
                match (first_import, module("cuda.tile"), module("cuda.lang")) {
                    (None, Some(tile), _) => {
                        Cast { after: format!(", {tile}.int64)"), ..call(&format!("{tile}.astype")) }
                    }
                    (None, _, Some(lang)) => call(&format!("{lang}.int64")),
                    _ if text.lines().any(imports_int64) => call("Int64"),
                    (at, ..) => {
                        let (at, line_end) =
                            (at.unwrap_or(0), if text.contains("\r\n") { "\r\n" } else { "\n" });
                        let import = (Span::new(place.file, at..at), format!("import cutlass{line_end}"));
                        Cast { import: Some(import), ..call("cutlass.Int64") }
                    }
                }
            }
        }
    }

    pub(super) fn of(&self, expression: &str) -> String {
        format!("{}{expression}{}", self.before, self.after)
    }
}

/// The name under which a Python line makes `module` available, if it does.
fn name_of_module<'a>(line: &'a str, module: &'a str) -> Option<&'a str> {
    let words: Vec<&str> = line.split('#').next()?.split_whitespace().collect();
    match words[..] {
        ["import", path]
            if path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')) =>
        {
            Some(module)
        }
        ["import", path, "as", alias] if path == module => Some(alias),
        ["from", package, "import", name] if module.split_once('.') == Some((package, name)) => Some(name),
        ["from", package, "import", name, "as", alias] if module.split_once('.') == Some((package, name)) => {
            Some(alias)
        }
        _ => None,
    }
}

fn imports_int64(line: &str) -> bool {
    line.starts_with("from cutlass")
        && !line.contains(" as ")
        && line.split([' ', ',', '(', ')']).any(|word| word == "Int64")
}

fn line_starting(text: &str, start: &str) -> Option<usize> {
    text.match_indices(start).map(|(at, _)| at).find(|&at| at == 0 || text[..at].ends_with('\n'))
}
