//! Splits C++ text into preprocessing tokens, each of which remembers the bytes it came from.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    /// A word that a macro of the same name left behind, and that is not expanded again.
    ExpandedWord,
    Number,
    /// A string or character literal.
    Quoted,
    Punctuation,
    /// The `(` of an initialiser, spelt `{` so that the grammar cannot take it for that of a function.
    RespeltParenthesis,
}

#[derive(Clone, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: Cow<'a, str>,
    /// Where the token stands in the file. A token from a macro's body stands at the macro's use.
    pub start: usize,
    pub end: usize,
    pub starts_line: bool,
    pub follows_space: bool,
}

impl<'a> Token<'a> {
    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&&*self.text)
    }

    /// Another token in the place of this one.
    pub fn respelt(&self, kind: Kind, text: impl Into<Cow<'a, str>>) -> Token<'a> {
        Token { kind, text: text.into(), starts_line: false, ..*self }
    }

    pub fn detached(&self) -> Token<'static> {
        Token { text: Cow::Owned(self.text.to_string()), ..*self }
    }

    /// Adds all that it is to `bytes`, with its place counted from `origin`.
    pub fn encode(&self, origin: usize, bytes: &mut Vec<u8>) {
        let flags = self.kind as u8 | u8::from(self.starts_line) << 6 | u8::from(self.follows_space) << 7;
        let [start, end] = [self.start, self.end].map(|offset| u64::from(offset.wrapping_sub(origin) as u32));
        bytes.extend_from_slice(&(start | end << 32).to_le_bytes());
        bytes.extend_from_slice(self.text.as_bytes());
        // No text holds the byte 0xFF.
        bytes.extend_from_slice(&[0xFF, flags]);
    }

    /// How this token changes the depth of round, square and curly brackets.
    pub fn nesting(&self) -> isize {
        match self.text.as_bytes() {
            b"(" | b"[" | b"{" => 1,
            b")" | b"]" | b"}" => -1,
            _ => 0,
        }
    }
}

/// The index of the bracket that closes the one at `open`.
pub(crate) fn closing(tokens: &[Token], open: usize) -> Option<usize> {
    let mut depth = 0;
    let offset = tokens.get(open..)?.iter().position(|token| {
        depth += token.nesting();
        depth <= 0
    })?;
    Some(open + offset)
}

/// Longest first. `<<<` and `>>>` are two tokens each.
const OPERATORS: [&str; 26] = [
    "<<=", ">>=", "...", "->*", "<=>", "::", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&",
    "||", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##",
];

pub(crate) fn tokenize(text: &str) -> Vec<Token<'_>> {
    tokenize_with_comments(text, &mut Vec::new())
}

pub(super) fn tokenize_with_comments<'a>(text: &'a str, comments: &mut Vec<Range<usize>>) -> Vec<Token<'a>> {
    let mut tokens = Vec::with_capacity(text.len() / 8);
    let mut rest = text.strip_prefix('\u{feff}').unwrap_or(text);
    let (mut starts_line, mut follows_space) = (true, true);
    while let Some(first) = rest.bytes().next() {
        let start = text.len() - rest.len();
        if let Some(length) = gap(rest) {
            comments.extend((first == b'/').then_some(start..start + length));
            starts_line |= first == b'\n';
            follows_space = true;
            rest = &rest[length..];
            continue;
        }
        let (kind, length) = measure(rest, first);
        let (spelling, after) = rest.split_at(length);
        tokens.push(Token {
            kind,
            text: spelling.into(),
            start,
            end: start + length,
            starts_line,
            follows_space,
        });
        (starts_line, follows_space, rest) = (false, false, after);
    }
    tokens
}

/// The length of the blank, comment or line continuation that `text` starts with.
fn gap(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [b' ' | b'\t' | b'\r' | b'\n' | 0x0b | 0x0c, ..] => Some(1),
        [b'\\', b'\n', ..] => Some(2),
        [b'\\', b'\r', b'\n', ..] => Some(3),
        [b'/', b'*', ..] => Some(text[2..].find("*/").map_or(text.len(), |end| end + 4)),
        [b'/', b'/', ..] => {
            let mut ends = text.match_indices('\n').map(|(at, _)| at);
            Some(ends.find(|&at| !text[..at].trim_end_matches('\r').ends_with('\\')).unwrap_or(text.len()))
        }
        _ => None,
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

fn measure(text: &str, first: u8) -> (Kind, usize) {
    let bytes = text.as_bytes();
    if first.is_ascii_digit() || first == b'.' && bytes.get(1).is_some_and(u8::is_ascii_digit) {
        return (Kind::Number, number_length(bytes));
    }
    let word = bytes.iter().position(|&byte| !is_word_byte(byte)).unwrap_or(bytes.len());
    let quoted = match (&text[..word], bytes.get(word)) {
        ("R" | "LR" | "uR" | "UR" | "u8R", Some(b'"')) => raw_string_length(&text[word..]),
        ("" | "L" | "u" | "U" | "u8", Some(&quote @ (b'"' | b'\''))) => quoted_length(&bytes[word..], quote),
        _ => None,
    };
    match quoted {
        Some(length) => (Kind::Quoted, word + length),
        None if word > 0 => (Kind::Word, word),
        None => {
            (Kind::Punctuation, OPERATORS.iter().find(|&op| text.starts_with(op)).map_or(1, |op| op.len()))
        }
    }
}

fn number_length(bytes: &[u8]) -> usize {
    let continues = |pair: &[u8]| match pair {
        [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] | [_, b'.' | b'\''] => true,
        [_, next] => is_word_byte(*next),
        _ => false,
    };
    1 + bytes.windows(2).take_while(|pair| continues(pair)).count()
}

/// `None` if the literal is not closed on its line, as with an apostrophe in text that `#if 0` hides.
fn quoted_length(bytes: &[u8], quote: u8) -> Option<usize> {
    let mut at = 1;
    loop {
        match *bytes.get(at)? {
            b'\\' => at += if bytes.get(at + 1) == Some(&b'\r') { 3 } else { 2 },
            b'\n' => return None,
            byte if byte == quote => return Some(at + 1),
            _ => at += 1,
        }
    }
}

fn raw_string_length(text: &str) -> Option<usize> {
    let open = text.bytes().take(18).position(|byte| byte == b'(')?;
    let end = format!("){}\"", &text[1..open]);
    Some(text.find(&end)? + end.len())
}
