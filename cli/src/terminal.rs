//! Writing to the terminal, or to a pipe that may close. Use this and not `println!`, which panics then.

use std::fmt::Display;
use std::io::{self, Write};

use clap::builder::styling::{AnsiColor, Style};
use clap::{ColorChoice, ValueEnum};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
const ERROR: Style = AnsiColor::BrightRed.on_default().bold();

/// The formats of a command that prints results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    /// For people
    #[default]
    Text,
    /// One object a line
    Json,
}

pub(crate) fn set_color(choice: ColorChoice) {
    match choice {
        ColorChoice::Auto => anstream::ColorChoice::Auto,
        ColorChoice::Always => anstream::ColorChoice::Always,
        ColorChoice::Never => anstream::ColorChoice::Never,
    }
    .write_global();
}

/// Writes `text` to standard output, without its styles where they are unwanted. False if nobody reads any
/// more, which is no error: `head` has seen enough.
pub(crate) fn print(text: &str) -> io::Result<bool> {
    write(anstream::stdout().lock(), text.as_bytes())
}

/// Like [`print`], for a file's contents, which must come out byte for byte.
pub(crate) fn print_bytes(bytes: &[u8]) -> io::Result<bool> {
    write(io::stdout().lock(), bytes)
}

fn write(mut out: impl Write, bytes: &[u8]) -> io::Result<bool> {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(io::Error::new(error.kind(), format!("cannot write the output: {error}"))),
    }
}

/// Writes `text` to standard error. If that fails there is nowhere left to say so.
pub(crate) fn remark(text: &str) {
    _ = anstream::stderr().write_all(text.as_bytes());
}

pub(crate) fn error(message: impl Display) {
    remark(&format!("{ERROR}error{ERROR:#}: {}\n", printable(&message.to_string())));
}

/// Text from a user's file, made unable to steer the terminal.
pub(crate) fn printable(text: &str) -> String {
    let reorders = |character| matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let steers = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    text.replace(|character| steers(character) || reorders(character), "\u{fffd}")
}

/// Like [`printable`], for a name or a message that must not start a line, which a CI log may take for a
/// command.
pub(crate) fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\u{fffd}")
}

/// `1 file`, `2 files`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    let ending = match (number, noun.ends_with(['x', 's'])) {
        (1, _) => "",
        (_, true) => "es",
        (_, false) => "s",
    };
    format!("{number} {noun}{ending}")
}
