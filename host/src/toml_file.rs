//! Reading TOML into a struct, with messages that name the place of a mistake and the nearest valid word.

use serde::de::DeserializeOwned;

use crate::{Error, TextFile};

pub(crate) fn parse<T: DeserializeOwned>(file: &TextFile) -> Result<T, Error> {
    toml::from_str(file.text()).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        Error::malformed(file.path(), file.text(), offset, reword(error.message()))
    })
}

/// serde says "unknown field `a`, expected one of `b`, `c`"; this picks the one that was meant.
fn reword(message: &str) -> String {
    let kinds = [("unknown field", "key"), ("unknown variant", "value")];
    let kind = kinds.into_iter().find(|(start, _)| message.starts_with(start));
    let words: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    match (kind, words.split_first()) {
        (Some((_, kind)), Some((written, valid))) => unknown_word(kind, written, valid),
        _ => message.trim().to_owned(),
    }
}

/// Says that `written` is no `kind` (a key, a rule), and suggests the nearest of the `valid` words.
pub fn unknown_word(kind: &str, written: &str, valid: &[&str]) -> String {
    match nearest_word(written, valid) {
        Some(nearest) => format!("unknown {kind} `{written}`; did you mean `{nearest}`?"),
        None if !valid.is_empty() => {
            format!("unknown {kind} `{written}`; the valid ones are `{}`", valid.join("`, `"))
        }
        None => format!("unknown {kind} `{written}`; none is defined"),
    }
}

/// The one of the `valid` words that `written` may be a slip for.
pub fn nearest_word<'a>(written: &str, valid: &[&'a str]) -> Option<&'a str> {
    let likeness = |word: &str| strsim::jaro_winkler(&written.to_lowercase(), &word.to_lowercase());
    valid
        .iter()
        .copied()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .filter(|word| likeness(word) > 0.75)
}
