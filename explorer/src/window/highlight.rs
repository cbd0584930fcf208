//! Syntax colours for the editor, from one small lexer that serves all four languages.

use egui::text::LayoutJob;
use egui::{Color32, TextFormat};
use stridewise_core::Language;

use super::style::{CODE, Palette};

pub(super) const LINE_HEIGHT: f32 = 17.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Plain,
    Comment,
    Text,
    Number,
    Keyword,
    Call,
}

fn keywords(language: Language) -> &'static str {
    match language {
        Language::Python => {
            "and as assert class def elif else False for from if import in is lambda None not or pass raise return \
             True while with yield"
        }
        Language::Cpp => {
            "auto bool char class const constexpr decltype define double else extern float for if include int long \
             namespace return sizeof static struct template typename unsigned using void while __device__ \
             __global__ __shared__"
        }
        Language::Fortran => {
            "allocatable allocate attributes call contains device dimension do else end function if implicit \
             integer intent module none parameter program real shared subroutine then use"
        }
        _ => "and assert assume div dyn in not o or",
    }
}

/// The length and the kind of the token that `rest` starts with.
fn token(rest: &str, language: Language) -> (usize, Kind) {
    let until =
        |open: usize, close: &str| rest[open..].find(close).map_or(rest.len(), |at| open + at + close.len());
    let line = || rest.find('\n').unwrap_or(rest.len());
    let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
    match rest.chars().next() {
        _ if rest.starts_with(language.line_comment()) => (line(), Kind::Comment),
        _ if language == Language::Cpp && rest.starts_with("/*") => (until(2, "*/"), Kind::Comment),
        _ if rest.starts_with("\"\"\"") => (until(3, "\"\"\""), Kind::Text),
        Some('"' | '\'') => (until(1, &rest[..1]).min(line()), Kind::Text),
        first if word == 0 => (first.map_or(0, char::len_utf8), Kind::Plain),
        _ if rest.trim_start_matches('_').starts_with(|c: char| c.is_ascii_digit()) => (word, Kind::Number),
        _ => {
            let matches = |keyword: &str| {
                keyword == &rest[..word]
                    || (language == Language::Fortran && keyword.eq_ignore_ascii_case(&rest[..word]))
            };
            match keywords(language).split(' ').any(matches) {
                true => (word, Kind::Keyword),
                false if rest[word..].starts_with('(') => (word, Kind::Call),
                false => (word, Kind::Plain),
            }
        }
    }
}

pub(super) fn highlight(text: &str, language: Language, palette: &Palette) -> LayoutJob {
    let color = |kind| -> Color32 {
        match kind {
            Kind::Plain => palette.text,
            Kind::Comment => palette.weak,
            Kind::Text => palette.warning,
            Kind::Number => palette.number,
            Kind::Keyword => palette.keyword,
            Kind::Call => palette.accent,
        }
    };
    let format = |kind| TextFormat {
        line_height: Some(LINE_HEIGHT),
        valign: egui::Align::Center,
        ..TextFormat::simple(CODE, color(kind))
    };
    let mut job = LayoutJob { keep_trailing_whitespace: true, ..LayoutJob::default() };
    let (mut start, mut end, mut current) = (0, 0, Kind::Plain);
    while end < text.len() {
        let (length, kind) = token(&text[end..], language);
        if kind != current && start < end {
            job.append(&text[start..end], 0.0, format(current));
            start = end;
        }
        (end, current) = (end + length, kind);
    }
    job.append(&text[start..], 0.0, format(current));
    job
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_end_where_their_language_says() {
        assert_eq!(token("# a\nb", Language::Python), (3, Kind::Comment));
        assert_eq!(token("#include", Language::Cpp), (1, Kind::Plain));
        assert_eq!(token("'open\nnext'", Language::Python), (5, Kind::Text));
        assert_eq!(token("_16{}", Language::Cpp), (3, Kind::Number));
        assert_eq!(token("REAL(8)", Language::Fortran), (4, Kind::Keyword));
        assert_eq!(token("∘ b", Language::Worksheet), (3, Kind::Plain));
    }
}
