//! Parses the next version of a text by reusing the last, so that a keystroke does not cost a whole parse.

use rustc_hash::FxHashMap;
use tree_sitter::{InputEdit, Parser, Point, Tree};

use crate::ir::{Name, Stmt};
use crate::source::FileId;

/// More lines than this are forgotten all at once. It is several times the largest kernel file.
const MAX_LINES: usize = 20_000;

/// What parsing one text leaves behind for its next version. It changes no result.
#[derive(Debug, Default)]
pub(crate) struct Memory {
    /// The last text that parsed without an error.
    last: Option<(Vec<u8>, Tree)>,
    /// Whether each line that was tried by itself parsed.
    lines: FxHashMap<Box<str>, bool>,
    pub(super) functions: Option<(FileId, Functions)>,
}

/// The outermost functions, each by how deep it is nested and by its text.
pub(super) type Functions = FxHashMap<(usize, Name), std::collections::VecDeque<Stmt>>;

impl Memory {
    /// The tree of `text`, if it has no error. How tree-sitter recovers from one depends on the tree that it
    /// started from, so a tree with an error is of no use.
    pub(super) fn parse(&mut self, parser: &mut Parser, text: &[u8]) -> Option<Tree> {
        let old = self.last.as_ref().map(|(old, tree)| {
            let mut tree = tree.clone();
            tree.edit(&difference(old, text));
            tree
        });
        let tree = parser.parse(text, old.as_ref()).filter(|tree| !tree.root_node().has_error())?;
        self.last = Some((text.to_vec(), tree.clone()));
        Some(tree)
    }

    /// What `judge` says of `line`, or said before.
    pub(super) fn line(&mut self, line: &str, judge: impl FnOnce() -> bool) -> bool {
        if self.lines.len() > MAX_LINES {
            self.lines.clear();
        }
        self.lines.get(line).copied().unwrap_or_else(|| *self.lines.entry(line.into()).or_insert(judge()))
    }
}

/// The one replacement that turns `old` into `new`, widened to whole lines.
fn difference(old: &[u8], new: &[u8]) -> InputEdit {
    let lines = |text| <[u8]>::split_inclusive(text, |&byte| byte == b'\n');
    let same = |(a, b): (&[u8], &[u8])| (a == b && a.ends_with(b"\n")).then_some(a.len());
    let start: usize = lines(old).zip(lines(new)).map_while(same).sum();
    let tail: usize = lines(&old[start..]).rev().zip(lines(&new[start..]).rev()).map_while(same).sum();
    let point = |before: &[u8]| Point {
        row: before.iter().filter(|&&byte| byte == b'\n').count(),
        column: before.iter().rev().take_while(|&&byte| byte != b'\n').count(),
    };
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);
    InputEdit {
        start_byte: start,
        old_end_byte: old_end,
        new_end_byte: new_end,
        start_position: point(&old[..start]),
        old_end_position: point(&old[..old_end]),
        new_end_position: point(&new[..new_end]),
    }
}

#[cfg(test)]
mod tests {
    use super::super::lower_again;
    use super::*;
    use crate::source::{Language, Source};

    const PROGRAM: &str = "\
import cutlass.cute as cute

class Gemm:
    \"\"\"A (tiled) product.\"\"\"

    @cute.jit
    def run(self, a, n=4):
        # the tile
        tile = cute.make_layout(
            (n, 8),  # rows
            stride=(8, 1),
        )
        if n > 2:
            for k in range(n):
                a[k] = f'{k}' \\
                    + 'x'
    # between
        else:
            pass
        return tile

    def other(self, m=(2, 3)):
        return [m for _ in m]

gemm = Gemm()
";

    #[test]
    fn a_text_is_lowered_alike_whatever_came_before_it() {
        let mut random = fastrand::Rng::with_seed(3);
        let typed = [
            "", " ", "    ", "\n", "\n    ", "#", "(", ")", "x", "x = ", ":", "'", "\"\"\"", "\\", "if y:\n",
        ];
        let (mut memory, mut text) = (Memory::default(), PROGRAM.to_owned());
        for _ in 0..1500 {
            if random.usize(..3) == 0 {
                text = PROGRAM.to_owned();
            }
            let start = random.usize(..=text.len());
            let end = text.len().min(start + random.choice([0, 0, 1, 4, 20]).unwrap());
            text.replace_range(start..end, random.choice(typed).unwrap());
            let source = Source::new("a.py", Language::Python, text.as_str());
            let lowered = |memory: &mut Memory| format!("{:?}", lower_again(&source, FileId(1), memory));
            assert_eq!(lowered(&mut memory), lowered(&mut Memory::default()), "{text}");
        }
    }
}
