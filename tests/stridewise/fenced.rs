//! The fenced blocks of the manual, and of any other Markdown.

use stridewise_core::Language;

use crate::support::{files_below, repository};

pub struct Block {
    /// The name of the text that holds it, such as `docs/gpu.md`.
    pub page: String,
    /// The line of its opening fence.
    pub line: usize,
    /// The word after that fence.
    pub kind: String,
    pub text: String,
}

impl Block {
    pub fn all_in(page: &str, markdown: &str) -> Vec<Block> {
        let (mut blocks, mut lines) = (Vec::new(), (1..).zip(markdown.lines()));
        while let Some((line, opening)) = lines.next() {
            let Some((indent, kind)) = opening.split_once("```").filter(|parts| parts.0.trim().is_empty())
            else {
                continue;
            };
            let inside = lines.by_ref().map(|(_, text)| text).take_while(|text| text.trim() != "```");
            let text = inside.flat_map(|text| [text.strip_prefix(indent).unwrap_or(text), "\n"]).collect();
            blocks.push(Block { page: page.into(), line, kind: kind.trim().into(), text });
        }
        blocks
    }

    /// Those of the README and of every page under `docs`.
    pub fn all_in_manual() -> Vec<Block> {
        let pages = [repository("README.md")].into_iter().chain(files_below(&repository("docs")));
        let pages = pages.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
        let blocks = pages.flat_map(|path| {
            let name = path.strip_prefix(repository("")).unwrap().display().to_string();
            Block::all_in(&name, &std::fs::read_to_string(path).unwrap())
        });
        blocks.collect()
    }

    pub fn place(&self) -> String {
        format!("{}:{}", self.page, self.line)
    }

    /// Whether it is a rule's "Bad" or "Good" example, which the test of the rules runs.
    pub fn is_of_a_rule(&self) -> bool {
        self.page == "docs/rules.md"
    }

    /// Its language, if the engine reads it.
    pub fn language(&self) -> Option<Language> {
        match self.kind.as_str() {
            "layout" => Some(Language::Worksheet),
            "python" => Some(Language::Python),
            "cpp" | "cuda" => Some(Language::Cpp),
            "fortran" => Some(Language::Fortran),
            _ => None,
        }
    }
}
