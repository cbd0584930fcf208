//! What an editor needs to know about a worksheet's text, without evaluating it.

mod assist;

use std::ops::Range;

pub use assist::{Completion, Signature};

use super::{Edit, Fix};
use crate::source::{FileId, Source};
use crate::syntax::worksheet::lexer::{self, Kind};
use crate::syntax::worksheet::names::{self, KEYWORDS, Names, Role};
use crate::syntax::worksheet::statements;
use crate::view::ElementType;

/// A worksheet's tokens and names. Every offset and range is in bytes, and malformed lines still answer.
///
/// ```
/// use stridewise_core::{Language, Source, Worksheet};
///
/// let text = "f = (4,4):(3,5)\nsize(f)";
/// let sheet = Worksheet::new(&Source::new("a.layout", Language::Worksheet, text));
/// assert_eq!(sheet.definition(21), Some(0..1));
/// assert_eq!(sheet.rename(0, "tile")?.apply(text), "tile = (4,4):(3,5)\nsize(tile)");
/// # Ok::<(), stridewise_core::RenameError>(())
/// ```
#[derive(Debug)]
pub struct Worksheet {
    source: Source,
    tokens: Vec<lexer::Token>,
    statements: Vec<Vec<lexer::Token>>,
    names: Names,
}

/// A piece of text to highlight. It never spans lines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Token {
    /// Where it is.
    pub bytes: Range<usize>,
    /// What it is.
    pub kind: TokenKind,
    /// Whether it is a name that is being defined.
    pub is_definition: bool,
}

/// What a [`Token`] or a [`Completion`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TokenKind {
    /// From `#` to the end of the line.
    Comment,
    /// `dyn`, `assert`, `o` and the like.
    Keyword,
    /// A number, or `?`.
    Number,
    /// Text in quotes.
    Text,
    /// An operator. Brackets and commas are not tokens.
    Operator,
    /// A function of the library.
    Function,
    /// An element type, or a template such as `Sw`.
    Type,
    /// Any other name.
    Variable,
    /// The `axis` of `axis=0`.
    Parameter,
}

/// One definition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// The name.
    pub name: String,
    /// Where the name is.
    pub bytes: Range<usize>,
    /// The whole statement.
    pub statement: Range<usize>,
    /// Whether `dyn` makes it.
    pub is_run_time: bool,
}

/// Why a name cannot be changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RenameError {
    /// The place holds no name that the worksheet defines.
    #[error("only a name that this worksheet defines can be renamed")]
    NotDefinedHere,
    /// The new name is no identifier, or is a keyword.
    #[error("`{0}` is not a name: use letters, digits and `_`, and no keyword")]
    NotAName(String),
    /// Some use would come to mean something else.
    #[error("`{0}` is already in use, and renaming would change what it means")]
    Clash(String),
}

impl Worksheet {
    /// Reads `source` as a worksheet.
    pub fn new(source: &Source) -> Worksheet {
        let tokens = lexer::all_tokens(source.text(), FileId::default());
        let statements = statements(&tokens);
        let names = names::resolve(source.text(), &statements);
        Worksheet { source: source.clone(), tokens, statements, names }
    }

    /// What to highlight, in order.
    pub fn tokens(&self) -> Vec<Token> {
        let mut roles = self.names.roles.iter().map(|&(_, role)| role);
        let classify = |(at, token): (usize, &lexer::Token)| {
            let role = if token.kind == Kind::Name { roles.next() } else { None };
            let next_is = |symbol| self.tokens.get(at + 1).is_some_and(|next| next.is(symbol));
            let is_type =
                || next_is("<") || ElementType::from_name(self.source.snippet(token.span)).is_some();
            let kind = match (token.kind, role) {
                (Kind::Comment, _) => TokenKind::Comment,
                (Kind::Integer(_) | Kind::Float(_) | Kind::Symbol("?"), _) => TokenKind::Number,
                (Kind::Text, _) => TokenKind::Text,
                (Kind::Symbol(symbol), _) if token.nesting() == 0 && symbol != "," => TokenKind::Operator,
                (_, Some(Role::Keyword)) => TokenKind::Keyword,
                (_, Some(Role::Label)) => TokenKind::Parameter,
                (_, Some(Role::Free)) if is_type() => TokenKind::Type,
                (_, Some(Role::Free | Role::Member)) if next_is("(") => TokenKind::Function,
                (_, Some(_)) => TokenKind::Variable,
                (_, None) => return None,
            };
            Some(Token {
                bytes: token.span.bytes(),
                kind,
                is_definition: matches!(role, Some(Role::Defines(_))),
            })
        };
        self.tokens.iter().enumerate().filter_map(classify).collect()
    }

    /// Every definition, in order.
    pub fn symbols(&self) -> Vec<Symbol> {
        let symbol = |definition: &names::Definition| Symbol {
            name: self.source.snippet(definition.name).into(),
            bytes: definition.name.bytes(),
            statement: definition.statement.bytes(),
            is_run_time: definition.is_run_time,
        };
        self.names.definitions.iter().map(symbol).collect()
    }

    /// Where the name at `offset` is defined.
    pub fn definition(&self, offset: usize) -> Option<Range<usize>> {
        Some(self.names.definitions.get(self.definition_index(offset)?)?.name.bytes())
    }

    /// The definition of the name at `offset`, and then each use of that definition.
    pub fn references(&self, offset: usize) -> Vec<Range<usize>> {
        let Some(index) = self.definition_index(offset) else { return Vec::new() };
        let roles = self.names.roles.iter();
        let own = roles.filter(|(_, role)| *role == Role::Defines(index) || *role == Role::Reads(index));
        own.map(|(span, _)| span.bytes()).collect()
    }

    /// The edits that give the name at `offset` a new spelling.
    pub fn rename(&self, offset: usize, new_name: &str) -> Result<Fix, RenameError> {
        let edits: Vec<Edit> =
            self.references(offset).into_iter().map(|bytes| Edit { bytes, text: new_name.into() }).collect();
        if edits.is_empty() {
            return Err(RenameError::NotDefinedHere);
        }
        let is_name = matches!(lexer::all_tokens(new_name, FileId::default())[..],
            [only] if only.kind == Kind::Name && only.span.bytes().len() == new_name.len());
        if !is_name || KEYWORDS.contains(&new_name) {
            return Err(RenameError::NotAName(new_name.into()));
        }
        let fix = Fix { title: format!("Rename to `{new_name}`"), edits, is_safe: true };
        let text = fix.apply(self.source.text());
        let renamed = Worksheet::new(&Source::new(self.source.path(), self.source.language(), text));
        let roles = |sheet: &Worksheet| sheet.names.roles.iter().map(|&(_, role)| role).collect::<Vec<_>>();
        if roles(self) == roles(&renamed) { Ok(fix) } else { Err(RenameError::Clash(new_name.into())) }
    }

    fn definition_index(&self, offset: usize) -> Option<usize> {
        let is_here =
            |span: crate::source::Span| span.start as usize <= offset && offset <= span.end as usize;
        match self.names.roles.iter().find(|(span, _)| is_here(*span))?.1 {
            Role::Defines(index) | Role::Reads(index) => Some(index),
            _ => None,
        }
    }
}
