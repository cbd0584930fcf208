//! Splits worksheet text into tokens, reading pasted look-alikes as the characters they stand for.

use crate::source::{FileId, Span};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Name,
    Integer(i128),
    Float(f64),
    /// With its quotes.
    Text,
    /// An operator or a bracket, in its ASCII spelling.
    Symbol(&'static str),
    Comment,
    Newline,
    Bad(Flaw),
}

/// Why some text is no token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    Character,
    TooLarge,
    LeadingZero,
    OpenQuote,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub(crate) kind: Kind,
    pub(crate) span: Span,
}

impl Token {
    pub(crate) fn is(&self, symbol: &str) -> bool {
        matches!(self.kind, Kind::Symbol(own) if own == symbol)
    }

    /// How it changes the number of open brackets.
    pub(crate) fn nesting(&self) -> i32 {
        match self.kind {
            Kind::Symbol("(" | "[" | "{") => 1,
            Kind::Symbol(")" | "]" | "}") => -1,
            _ => 0,
        }
    }
}

/// Longer spellings come before their prefixes. `>>` is two tokens, since it also closes templates.
const SYMBOLS: &[&str] = &[
    "..=", "..", "**", "//", "==", "!=", "<=", ">=", "<<", "::", "&&", "||", "(", ")", "[", "]", "{", "}",
    ",", ":", ";", "+", "-", "*", "/", "%", "@", "<", ">", "=", "?", "!", ".", "^", "&", "|",
];

fn look_alike(character: char) -> Option<&'static str> {
    Some(match character {
        '\u{2212}' | '\u{2010}'..='\u{2014}' => "-",
        '∘' | '◦' | '○' => "∘",
        '×' | '·' | '⋅' | '∗' => "*",
        '≤' => "<=",
        '≥' => ">=",
        '≠' => "!=",
        '（' => "(",
        '）' => ")",
        '，' => ",",
        '：' | '∶' => ":",
        '⟨' => "<",
        '⟩' => ">",
        _ => return None,
    })
}

fn is_blank(character: char) -> bool {
    let is_invisible = matches!(character, '\u{feff}' | '\u{200b}'..='\u{200f}' | '\u{2060}');
    is_invisible || (character.is_whitespace() && character != '\n')
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn prefix_length(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|character| !belongs(character)).unwrap_or(text.len())
}

/// The tokens of the part of `text` in `span`.
pub(crate) fn tokens(text: &str, span: Span) -> Vec<Token> {
    let mut rest = text.get(span.bytes()).unwrap_or("");
    let mut tokens = Vec::new();
    loop {
        rest = rest.trim_start_matches(is_blank);
        let Some(first) = rest.chars().next() else { return tokens };
        let (kind, length) = token(first, rest);
        let start = span.end as usize - rest.len();
        tokens.push(Token { kind, span: Span::new(span.file, start..start + length) });
        rest = &rest[length..];
    }
}

/// The tokens of a whole text.
pub(crate) fn all_tokens(text: &str, file: FileId) -> Vec<Token> {
    tokens(text, Span::new(file, 0..text.len()))
}

fn token(first: char, text: &str) -> (Kind, usize) {
    let line = || &text[..prefix_length(text, |character| !matches!(character, '\n' | '\r'))];
    match first {
        '\n' => (Kind::Newline, 1),
        '#' => (Kind::Comment, line().len()),
        '0'..='9' => number(text),
        '"' | '\'' | '“' | '”' | '‘' => {
            let closes = |c: char| c == first || (!first.is_ascii() && matches!(c, '”' | '’'));
            match text.char_indices().skip(1).find(|&(_, c)| closes(c) || c == '\n') {
                Some((at, close)) if close != '\n' => (Kind::Text, at + close.len_utf8()),
                _ => (Kind::Bad(Flaw::OpenQuote), line().len()),
            }
        }
        _ if first.is_alphabetic() || first == '_' => {
            static_number(text).unwrap_or_else(|| (Kind::Name, prefix_length(text, is_in_name)))
        }
        _ => match SYMBOLS.iter().find(|symbol| text.starts_with(**symbol)) {
            Some(symbol) => (Kind::Symbol(symbol), symbol.len()),
            None => (look_alike(first).map_or(Kind::Bad(Flaw::Character), Kind::Symbol), first.len_utf8()),
        },
    }
}

/// `_4` and `_-4`, as C++ prints static integers.
fn static_number(text: &str) -> Option<(Kind, usize)> {
    let signed = text.strip_prefix('_')?;
    let digits = signed.strip_prefix(['-', '\u{2212}']).unwrap_or(signed);
    let length = prefix_length(digits, |character| character.is_ascii_digit());
    if length == 0 || digits[length..].starts_with(is_in_name) {
        return None;
    }
    let kind = match integer(&digits[..length], 10) {
        Kind::Integer(value) if digits.len() < signed.len() => Kind::Integer(-value),
        kind => kind,
    };
    Some((kind, text.len() - digits.len() + length))
}

fn number(text: &str) -> (Kind, usize) {
    let hex = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    if let Some(hex) = hex.filter(|hex| hex.starts_with(|c: char| c.is_ascii_hexdigit())) {
        let length = prefix_length(hex, |character| character.is_ascii_hexdigit() || character == '_');
        return (integer(&hex[..length], 16), 2 + length);
    }
    let length = prefix_length(text, |character| character.is_ascii_digit() || character == '_');
    let fraction =
        text[length..].strip_prefix('.').map_or(0, |rest| prefix_length(rest, |c| c.is_ascii_digit()));
    if fraction > 0 {
        let length = length + 1 + fraction;
        return (
            text[..length].replace('_', "").parse().map_or(Kind::Bad(Flaw::TooLarge), Kind::Float),
            length,
        );
    }
    if length > 1 && text.starts_with('0') {
        return (Kind::Bad(Flaw::LeadingZero), length);
    }
    (integer(&text[..length], 10), length)
}

fn integer(digits: &str, radix: u32) -> Kind {
    let value = i128::from_str_radix(&digits.replace('_', ""), radix).ok();
    value.filter(|&value| value <= 1 << 120).map_or(Kind::Bad(Flaw::TooLarge), Kind::Integer)
}

impl Flaw {
    /// What is wrong with `text`.
    pub(super) fn message(self, text: &str) -> String {
        match self {
            Flaw::Character => {
                let character = text.chars().next().unwrap_or_default();
                format!("unexpected character `{}` (U+{:04X})", character.escape_debug(), character as u32)
            }
            Flaw::TooLarge => "this number is larger than the limit of 2**120".into(),
            Flaw::LeadingZero => "a number cannot start with 0: a comma or a space never joins digits, \
                                  so write 1,024 as 1024 or 1_024"
                .into(),
            Flaw::OpenQuote => "this quote is never closed".into(),
        }
    }
}
