//! Text for an editor to show: in Markdown if it offered that, and otherwise plain.

use tower_lsp::lsp_types::{Documentation, MarkupContent, MarkupKind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Markup {
    #[default]
    Plain,
    Markdown,
}

impl Markup {
    /// An editor lists its formats in the order in which it prefers them.
    pub(crate) fn agree(offered: Option<Vec<MarkupKind>>) -> Self {
        match offered.as_deref() {
            Some([MarkupKind::Markdown, ..]) => Markup::Markdown,
            _ => Markup::Plain,
        }
    }

    pub(crate) fn content(self, value: String) -> MarkupContent {
        let kind = match self {
            Markup::Plain => MarkupKind::PlainText,
            Markup::Markdown => MarkupKind::Markdown,
        };
        MarkupContent { kind, value }
    }

    pub(crate) fn documentation(self, text: String) -> Documentation {
        match self {
            Markup::Plain => Documentation::String(text),
            Markup::Markdown => Documentation::MarkupContent(self.content(text)),
        }
    }

    /// Lines in which nothing is markup.
    pub(crate) fn block(self, language: &str, text: &str) -> String {
        match self {
            Markup::Plain => format!("{}\n\n", text.trim_end()),
            Markup::Markdown => format!("```{language}\n{}\n```\n", text.trim_end().replace("```", "'''")),
        }
    }

    /// A sentence whose only markup is its `code`.
    pub(crate) fn prose(self, text: &str) -> String {
        if self == Markup::Plain {
            return text.to_owned();
        }
        let escape = |plain: &str| {
            let special = |character| "\\*_[]<>&".contains(character).then_some('\\');
            plain.chars().flat_map(|character| special(character).into_iter().chain([character])).collect()
        };
        let pieces = text.split('`').enumerate().filter(|(_, piece)| !piece.is_empty());
        pieces.map(|(index, piece)| if index % 2 == 1 { code(piece) } else { escape(piece) }).collect()
    }
}

/// Code in a sentence, which reads the same in both formats.
pub(crate) fn code(text: &str) -> String {
    format!("`{}`", text.replace(['`', '\n'], " "))
}

#[cfg(test)]
mod tests {
    use super::Markup::Markdown;

    #[test]
    fn text_from_a_file_cannot_become_a_link() {
        assert_eq!(Markdown.prose("`t[0](1)` calls [x](command:y)"), "`t[0](1)` calls \\[x\\](command:y)");
        assert_eq!(Markdown.block("text", "a\n```\n[x](y)"), "```text\na\n'''\n[x](y)\n```\n");
    }
}
