//! Splits Python text into logical lines, even where a bracket or a quote is never closed.

use std::ops::Range;

/// One statement, or the header of a block, with its continuation lines.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct LogicalLine {
    /// From its first token to its last.
    pub(super) bytes: Range<usize>,
    pub(super) indent: usize,
}

/// Every logical line of `text`, in order.
pub(super) fn logical_lines(text: &str) -> Vec<LogicalLine> {
    let text = text.as_bytes();
    let mut lines = Vec::new();
    let mut at = 0;
    // Looking ahead for a closing bracket reads text twice; this keeps the total linear.
    let mut lookahead = text.len().saturating_mul(16);
    while at < text.len() {
        let start = skip_blanks(text, at);
        let end = match text.get(start) {
            None | Some(b'\n' | b'\r' | b'#') => line_end(text, start),
            Some(_) => {
                let indent = start - at;
                let end = statement_end(text, start, indent, &mut lookahead);
                lines.push(LogicalLine { bytes: start..end, indent });
                line_end(text, end)
            }
        };
        at = end + 1;
    }
    lines
}

/// Where the statement ends. One whose brackets never balance ends before the first line that is
/// indented no further than itself.
fn statement_end(text: &[u8], start: usize, indent: usize, lookahead: &mut usize) -> usize {
    let mut depth = 0usize;
    let mut fallback = None;
    let mut at = start;
    let mut end = start + 1;
    while let Some(&byte) = text.get(at) {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b'#' => at = line_end(text, at) - 1,
            b'\\' => at += 1 + usize::from(text.get(at + 1) == Some(&b'\r')),
            b'"' | b'\'' => at = string_end(text, at) - 1,
            b'\n' if depth == 0 => return end,
            b'\n' => {
                let next = skip_blanks(text, at + 1);
                let continues = matches!(text.get(next), Some(b')' | b']' | b'}' | b'\n' | b'#'));
                if !continues && next - at - 1 <= indent {
                    fallback.get_or_insert(end);
                }
                if opens_statement(text.get(next..).unwrap_or_default()) {
                    return fallback.unwrap_or(end);
                }
            }
            _ => {}
        }
        at += 1;
        if byte != b'#' && !byte.is_ascii_whitespace() {
            end = at.min(text.len());
        }
        if let Some(fallback) = fallback {
            match lookahead.checked_sub(1) {
                Some(left) => *lookahead = left,
                None => return fallback,
            }
        }
    }
    fallback.filter(|_| depth > 0).unwrap_or(end)
}

/// Whether the text starts with a keyword that cannot stand inside brackets.
fn opens_statement(text: &[u8]) -> bool {
    ["def ", "class ", "return ", "import ", "while ", "with ", "assert "]
        .iter()
        .any(|keyword| text.starts_with(keyword.as_bytes()))
}

/// The position after the string that opens at `start`; an unclosed one ends with its line.
fn string_end(text: &[u8], start: usize) -> usize {
    let rest = text.get(start..).unwrap_or_default();
    let width = if rest.starts_with(b"\"\"\"") || rest.starts_with(b"'''") { 3 } else { 1 };
    let quote = rest.get(..width).unwrap_or_default();
    let mut at = width;
    while let Some(ahead @ [byte, ..]) = rest.get(at..) {
        match byte {
            b'\\' => at += 1,
            b'\n' if width == 1 => return start + at,
            _ if ahead.starts_with(quote) => return start + at + width,
            _ => {}
        }
        at += 1;
    }
    line_end(text, start)
}

fn skip_blanks(text: &[u8], from: usize) -> usize {
    from + text.iter().skip(from).take_while(|byte| matches!(byte, b' ' | b'\t' | 0x0c)).count()
}

fn line_end(text: &[u8], from: usize) -> usize {
    from + text.iter().skip(from).take_while(|&&byte| byte != b'\n').count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> Vec<&str> {
        logical_lines(text).into_iter().map(|line| &text[line.bytes]).collect()
    }

    #[test]
    fn brackets_strings_and_backslashes_continue_a_line() {
        let text = "a = (1,\n2)\n# (\nb = '''x\n)'''\nc = 1 + \\\n  2\n";
        assert_eq!(split(text), ["a = (1,\n2)", "b = '''x\n)'''", "c = 1 + \\\n  2"]);
    }

    #[test]
    fn an_unclosed_bracket_or_quote_takes_only_its_own_statement() {
        let text = "a = f((1,\n    2\nb = g(3)\nc = 'x\nd = \"\"\"y\ne = 4";
        assert_eq!(split(text), ["a = f((1,\n    2", "b = g(3)", "c = 'x", "d = \"\"\"y", "e = 4"]);
    }
}
