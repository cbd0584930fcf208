//! Lowers a file declaration by declaration, and reuses those that an edit has left as they were.
//!
//! A declaration's code depends on its tokens, and on what the names in it were declared as further up.
//! Both go into its key. Its places count from its own start, so it is found again when it has moved.

use rustc_hash::FxHashMap;

use super::lower::{self, Declared, Known};
use super::outline::{Item, Namespace, outline};
use super::parse::Parser;
use super::preprocess::{Kind, Token};
use super::{angles, nesting, smooth, vexing};
use crate::ir::{ExprKind, Module, Shift, Stmt, StmtKind};
use crate::source::{FileId, Span};

type ByKey = FxHashMap<Vec<u8>, Lowered>;

/// The declarations of one file as it was last lowered, and the time before, when it may have had other macros.
#[derive(Debug, Default)]
pub(crate) struct Declarations {
    last: ByKey,
    earlier: ByKey,
    /// How many tokens had to be parsed the last time.
    #[cfg(test)]
    pub(super) parsed_tokens: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Lowered {
    /// Where its first token stood.
    pub start: usize,
    pub body: Vec<Stmt>,
    pub declared: Declared,
    /// The starts of the statements that could not be read.
    pub unread: Vec<Span>,
    pub refusal: Option<(Span, String)>,
}

impl Lowered {
    fn move_to(&mut self, start: usize) {
        if start != self.start {
            let shift = Shift(start as i32 - self.start as i32);
            shift.block(&mut self.body);
            let refused = self.refusal.iter_mut().map(|(span, _)| span);
            self.unread.iter_mut().chain(refused).for_each(|span| shift.span(span));
            self.start = start;
        }
    }
}

pub(super) fn lower_all(tokens: &[Token], file: FileId, memory: Option<&mut Declarations>) -> Module {
    let (items, too_deep) = outline(tokens);
    let mut reader = Reader {
        file,
        parser: Parser::new(),
        known: Known::default(),
        memory: memory.as_deref().is_some().then(ByKey::default).zip(memory),
        unread: Vec::new(),
        refusal: too_deep.map(|(bytes, reason)| (Span::new(file, bytes), reason)),
    };
    #[cfg(test)]
    reader.memory.iter_mut().for_each(|(_, memory)| memory.parsed_tokens = 0);
    let body = reader.items(&items);
    if let Some((used, memory)) = reader.memory {
        memory.earlier = std::mem::replace(&mut memory.last, used);
    }
    Module {
        body,
        errors: crate::syntax::unread(reader.unread),
        refusal: reader.refusal,
        ..Module::default()
    }
}

struct Reader<'m> {
    file: FileId,
    parser: Parser,
    known: Known,
    /// The declarations of this time, and those of earlier ones.
    memory: Option<(ByKey, &'m mut Declarations)>,
    unread: Vec<Span>,
    refusal: Option<(Span, String)>,
}

impl Reader<'_> {
    fn items(&mut self, items: &[Item]) -> Vec<Stmt> {
        let mut body = Vec::new();
        for item in items {
            match item {
                Item::Namespace(namespace) => self.namespace(namespace, &mut body),
                Item::Declaration(parts) => {
                    let lowered = self.remembered_or_lowered(parts);
                    self.known.add(&lowered.declared);
                    self.unread.extend(lowered.unread);
                    self.refusal = self.refusal.take().or(lowered.refusal);
                    body.extend(lowered.body);
                }
            }
        }
        body
    }

    fn namespace(&mut self, Namespace { names, is_inline, bytes, items }: &Namespace, out: &mut Vec<Stmt>) {
        let Some(outermost) = names.first() else { return out.extend(self.items(items)) };
        let span = Span::new(self.file, bytes.clone());
        self.known.open_namespace();
        let mut body = self.items(items);
        self.known.close_namespace();
        for name in names.iter().rev() {
            body = vec![StmtKind::Namespace(name.text.as_ref().into(), body).at(span)];
        }
        out.extend(body);
        if *is_inline {
            let name = ExprKind::Name(outermost.text.as_ref().into());
            out.push(StmtKind::Use(name.at(Span::new(self.file, outermost.start..outermost.end))).at(span));
        }
    }

    fn remembered_or_lowered(&mut self, parts: &[&[Token]]) -> Lowered {
        let Some((mut used, memory)) = self.memory.take() else { return self.lowered(parts) };
        let (start, mut key) = (parts[0][0].start, Vec::new());
        for token in parts.iter().copied().flatten() {
            token.encode(start, &mut key);
            if token.kind != Kind::Punctuation {
                self.known.encode(&token.text, &mut key);
            }
        }
        let remembered = memory.last.remove(&key).or_else(|| memory.earlier.remove(&key));
        let mut lowered = remembered.or_else(|| used.get(&key).cloned()).unwrap_or_else(|| {
            #[cfg(test)]
            {
                memory.parsed_tokens += parts.iter().map(|part| part.len()).sum::<usize>();
            }
            self.lowered(parts)
        });
        lowered.move_to(start);
        used.insert(key, lowered.clone());
        self.memory = Some((used, memory));
        lowered
    }

    fn lowered(&mut self, parts: &[&[Token]]) -> Lowered {
        let (first, mut tokens) = (&parts[0][0], parts.concat());
        super::attributes::move_into_bodies(&mut tokens);
        super::attributes::define_failures(&mut tokens);
        let too_deep =
            nesting::prune(&mut tokens).map(|(bytes, reason)| (Span::new(self.file, bytes), reason));
        let (mut tokens, folded) = angles::fold(&smooth::smooth(&{ tokens }));
        vexing::brace_initializers(&mut tokens);
        let lowered = match self.parser.parse(tokens) {
            Some(parsed) => lower::declarations(&parsed, &folded, &self.known, self.file),
            None => {
                let span = Span::new(self.file, first.start..first.end);
                let refusal = Some((span, "the C++ parser gave up on this declaration".to_owned()));
                Lowered { refusal, ..Lowered::default() }
            }
        };
        Lowered { start: first.start, refusal: too_deep.or(lowered.refusal), ..lowered }
    }
}
