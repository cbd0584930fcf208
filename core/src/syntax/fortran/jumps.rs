//! Lists of statements, and the jumps out of them.
//!
//! The IR can only leave the innermost loop. Any other jump sets a flag, and what lies on its way tests that:
//!
//! ```text
//! if (i > n) goto 10        if i > n { @1 = true }
//! a(i) = 0                  if !@1 { a(i) = 0 }
//! 10 continue
//! ```
//!
//! A jump backwards makes a loop. One into a construct ends its path, and its label forgets the local variables.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::{Lowering, bind_hidden, child_of_kind, placed, read, set_hidden};
use crate::ir::{Expr, ExprKind, Name, Operator, Stmt, StmtKind, UnaryOp};
use crate::num::{BinOp, Int, IntType};
use crate::source::Span;

#[derive(Debug, Default)]
pub(super) struct Jumps {
    /// For each label, the offsets of the jumps to it.
    sources: FxHashMap<u32, Vec<usize>>,
    /// What can be jumped out of or to, outermost first.
    open: Vec<Construct>,
    /// The jumps that may be under way at the end of the statement just lowered.
    pending: Vec<Jump>,
    constructs_made: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Do,
    /// The loop that a jump backwards makes.
    Repetition,
    /// An `if`, a `select`, a `block` or an `associate`.
    Block,
    /// A label further down the list.
    Label(u32),
    /// A label that the list has gone past.
    Passed,
}

#[derive(Debug)]
struct Construct {
    kind: Kind,
    name: Option<String>,
    id: usize,
    /// For a counted loop, the statement that keeps its counter's value when it is left.
    on_exit: Option<StmtKind>,
    /// The jumps to it that have a flag.
    flagged: Vec<Jump>,
    /// For a loop, the jumps that leave it for a place further out.
    escapes: Vec<Jump>,
    is_left: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Jump {
    /// The position of its construct among the open ones.
    target: usize,
    cycles: bool,
}

/// What has to go around the statements of a construct that has been lowered.
#[derive(Default)]
pub(super) struct Closed {
    pub(super) before: Vec<StmtKind>,
    /// At the start of each iteration.
    pub(super) each_time: Vec<StmtKind>,
    pub(super) after: Vec<StmtKind>,
    /// Whether a jump leaves it.
    pub(super) is_left: bool,
}

pub(super) fn truth(holds: bool, span: Span) -> Expr {
    Expr::int(Int::runtime(holds.into(), IntType::Bool), span)
}

impl Jumps {
    pub(super) fn new(sources: FxHashMap<u32, Vec<usize>>) -> Jumps {
        Jumps { sources, ..Jumps::default() }
    }

    pub(super) fn open(&mut self, kind: Kind, name: Option<String>, on_exit: Option<StmtKind>) {
        self.constructs_made += 1;
        let (id, flagged, escapes) = (self.constructs_made, Vec::new(), Vec::new());
        self.open.push(Construct { kind, name, id, on_exit, flagged, escapes, is_left: false });
    }

    pub(super) fn close(&mut self, span: Span) -> Closed {
        let Some(at) = self.open.len().checked_sub(1) else { return Closed::default() };
        let mut closed = Closed { is_left: self.open[at].is_left, ..Closed::default() };
        for &jump in &self.open[at].flagged {
            let reset = bind_hidden(&self.flag(jump), truth(false, span));
            if jump.cycles { &mut closed.each_time } else { &mut closed.before }.push(reset);
        }
        self.pending.retain(|jump| jump.target != at);
        for jump in self.open.pop().map(|construct| construct.escapes).unwrap_or_default() {
            let flag = read(&self.flag(jump), span);
            let step = self.next_step(jump);
            closed.after.extend(step.map(|step| StmtKind::If(flag, vec![step.at(span)], Vec::new())));
        }
        closed
    }

    fn flag(&self, jump: Jump) -> Name {
        format!("@{}{}", if jump.cycles { "cycle" } else { "exit" }, self.open[jump.target].id).into()
    }

    fn innermost_loop(&self) -> Option<usize> {
        self.open.iter().rposition(|construct| matches!(construct.kind, Kind::Do | Kind::Repetition))
    }

    /// The statement that takes `jump` out of the innermost loop, if it has to leave that.
    fn next_step(&mut self, jump: Jump) -> Option<StmtKind> {
        match self.innermost_loop() {
            Some(at) if at == jump.target && jump.cycles => Some(StmtKind::Continue),
            Some(at) if at == jump.target => Some(StmtKind::Break),
            Some(at) if at > jump.target => {
                add(&mut self.open[at].escapes, jump);
                Some(StmtKind::Break)
            }
            _ => {
                add(&mut self.pending, jump);
                None
            }
        }
    }

    fn jump(&mut self, target: Option<usize>, cycles: bool, span: Span) -> Vec<StmtKind> {
        let Some(target) = target else { return vec![StmtKind::Abort] };
        let jump = Jump { target, cycles };
        let mut steps = Vec::new();
        for left in &mut self.open[target + usize::from(cycles)..] {
            left.is_left = true;
            steps.extend(left.on_exit.clone());
        }
        if self.innermost_loop() != Some(target) {
            add(&mut self.open[target].flagged, jump);
            steps.push(set_hidden(&self.flag(jump), truth(true, span)));
        }
        steps.extend(self.next_step(jump));
        steps
    }

    pub(super) fn go_to(&mut self, label: u32, span: Span) -> Vec<StmtKind> {
        let target = self.open.iter().rposition(|construct| construct.kind == Kind::Label(label));
        self.jump(target, false, span)
    }

    /// `exit` or `cycle`, perhaps with the name of a construct.
    pub(super) fn leave(&mut self, name: Option<String>, cycles: bool, span: Span) -> Vec<StmtKind> {
        let is_meant = |own: &Construct| if name.is_some() { own.name == name } else { own.kind == Kind::Do };
        let target = self.open.iter().rposition(is_meant);
        self.jump(target.filter(|&at| !cycles || self.open[at].kind == Kind::Do), cycles, span)
    }

    /// The condition that no jump is under way, if one may be.
    fn none_pending(&self, span: Span) -> Option<Expr> {
        let mut flags: Vec<Expr> = self.pending.iter().map(|&jump| read(&self.flag(jump), span)).collect();
        let any = if flags.len() > 1 { super::library("any_of", flags, span) } else { flags.pop()? };
        Some(ExprKind::Unary(UnaryOp::Not, any.into()).at(span))
    }

    fn sources(&self, label: u32) -> &[usize] {
        self.sources.get(&label).map_or(&[], Vec::as_slice)
    }
}

fn add(jumps: &mut Vec<Jump>, jump: Jump) {
    if !jumps.contains(&jump) {
        jumps.push(jump);
    }
}

impl Lowering<'_> {
    pub(super) fn statements(&mut self, items: &[Node]) -> Vec<Stmt> {
        let (Some(&first), Some(&last)) = (items.first(), items.last()) else { return Vec::new() };
        let (extent, span) = (first.start_byte()..last.end_byte(), self.span(first));
        let pieces = self.pieces(items);
        let labels: Vec<u32> = pieces.iter().filter_map(|piece| self.target_label(piece[0])).collect();
        let jumps = &mut self.scopes.procedure.jumps;
        let (outer, mut next_label) = (std::mem::take(&mut jumps.pending), jumps.open.len());
        labels.iter().for_each(|&label| jumps.open(Kind::Label(label), None, None));

        // Runs of statements, each with the condition under which it is reached.
        let mut runs: Vec<(Option<Expr>, Vec<Stmt>)> = Vec::new();
        let mut tested = None;
        for piece in pieces {
            let label = self.target_label(piece[0]);
            if label.is_some() {
                let jumps = &mut self.scopes.procedure.jumps;
                jumps.pending.retain(|jump| jump.target != next_label);
                jumps.open[next_label].kind = Kind::Passed;
                next_label += 1;
            }
            let jumps = &self.scopes.procedure.jumps;
            if tested.as_ref() != Some(&jumps.pending) && self.can_imply(jumps.pending.len()) {
                tested = Some(jumps.pending.clone());
                runs.push((jumps.none_pending(self.span(piece[0])), Vec::new()));
            }
            let lowered = self.nested(piece[0], |this| this.piece(piece, label, &extent)).unwrap_or_default();
            if let Some((_, run)) = runs.last_mut() {
                run.extend(lowered);
            }
        }

        let jumps = &mut self.scopes.procedure.jumps;
        let mut body: Vec<Stmt> =
            labels.iter().flat_map(|_| placed(jumps.close(span).before, span)).collect();
        outer.into_iter().for_each(|jump| add(&mut jumps.pending, jump));
        for (condition, run) in runs {
            match (condition, run.first()) {
                (Some(condition), Some(&Stmt { span, .. })) => {
                    body.push(StmtKind::If(condition, run, Vec::new()).at(span));
                }
                _ => body.extend(run),
            }
        }
        body
    }

    /// The label that `item` is, if something jumps to it.
    fn target_label(&self, item: Node) -> Option<u32> {
        let label = if item.kind() == "statement_label" { self.label(item)? } else { return None };
        self.scopes.procedure.jumps.sources.contains_key(&label).then_some(label)
    }

    /// Splits a list into single items and into loops, each from a label to the last jump back to it.
    fn pieces<'i, 't>(&self, items: &'i [Node<'t>]) -> Vec<&'i [Node<'t>]> {
        let list_end = items.last().map_or(0, Node::end_byte);
        let (mut pieces, mut start, mut reach) = (Vec::new(), 0, 0);
        for (at, &item) in items.iter().enumerate() {
            if let Some(label) = self.target_label(item) {
                let sources = self.scopes.procedure.jumps.sources(label).iter().copied();
                reach = sources.filter(|&source| source < list_end).fold(reach, usize::max);
            }
            if reach < item.end_byte() {
                pieces.push(&items[start..=at]);
                start = at + 1;
            }
        }
        pieces
    }

    /// `list` is the extent of the statements that `piece` is among.
    fn piece(&mut self, piece: &[Node], label: Option<u32>, list: &Range<usize>) -> Vec<Stmt> {
        let span = self.span(piece[0]);
        let Some(label) = label else {
            let kinds = self.statement(piece[0], span).unwrap_or_default();
            return placed(kinds, span);
        };
        let sources = self.scopes.procedure.jumps.sources(label);
        let is_followed = sources.iter().all(|source| list.contains(source));
        let mut kinds = Vec::from_iter((!is_followed).then(|| self.forget_locals(span)));
        if piece.len() > 1 {
            kinds.extend(self.repetition_from(label, &piece[1..], span));
        }
        placed(kinds, span)
    }

    /// Runs `items` again for as long as one of them jumps back to `label`.
    fn repetition_from(&mut self, label: u32, items: &[Node], span: Span) -> Vec<StmtKind> {
        let jumps = &mut self.scopes.procedure.jumps;
        jumps.open(Kind::Repetition, None, None);
        jumps.open(Kind::Label(label), None, None);
        let again = jumps.flag(Jump { target: jumps.open.len() - 1, cycles: false });
        let mut body = vec![set_hidden(&again, truth(false, span)).at(span)];
        body.extend(self.statements(items));
        let jumps = &mut self.scopes.procedure.jumps;
        jumps.close(span);
        let repeat = StmtKind::While { condition: read(&again, span), body, step: Vec::new() };
        [bind_hidden(&again, truth(true, span)), repeat].into_iter().chain(jumps.close(span).after).collect()
    }

    /// The name before `do`, `if` and their like.
    pub(super) fn construct_name(&self, node: Node) -> Option<String> {
        child_of_kind(node, "block_label_start_expression").map(|label| self.key(label).replace(':', ""))
    }

    /// A construct that `exit` may leave by its name.
    pub(super) fn construct(&mut self, node: Node, lower: impl FnOnce(&mut Self) -> Vec<Stmt>) -> StmtKind {
        let (name, span) = (self.construct_name(node), self.span(node));
        self.scopes.procedure.jumps.open(Kind::Block, name, None);
        let inside = lower(self);
        let mut body = placed(self.scopes.procedure.jumps.close(span).before, span);
        body.extend(inside);
        StmtKind::Block(body)
    }

    /// `return`, `exit`, `cycle` and `goto`.
    pub(super) fn jump(&mut self, node: Node, span: Span) -> Option<Vec<StmtKind>> {
        let name = child_of_kind(node, "identifier").map(|name| self.key(name));
        let labels = self.labels_jumped_to(node);
        let selector =
            super::children(node).into_iter().find(|part| part.kind() != "statement_label_reference");
        Some(match (self.key(node.child(0)?).as_str(), &labels[..], selector) {
            ("continue", ..) => return None,
            ("return", ..) => vec![self.leave(span).kind],
            (word @ ("exit" | "cycle"), ..) => self.scopes.procedure.jumps.leave(name, word == "cycle", span),
            (_, &[label], None) => self.scopes.procedure.jumps.go_to(label, span),
            (word, _, selector) => {
                let selector = self.expression(selector?);
                let compare = |op, value| Expr::binary(op, selector.clone(), Expr::int(value, span), span);
                let tests = if word == "if" {
                    let signs = [Operator::Basic(BinOp::Lt), Operator::Basic(BinOp::Eq), Operator::Greater];
                    signs.map(|sign| compare(sign, 0)).into()
                } else {
                    (1..=labels.len()).map(|at| compare(Operator::Basic(BinOp::Eq), at)).collect()
                };
                self.jump_where(tests, &labels, span)
            }
        })
    }

    /// Jumps to the label whose test holds. At most one does.
    pub(super) fn jump_where(&mut self, tests: Vec<Expr>, labels: &[u32], span: Span) -> Vec<StmtKind> {
        let jumps = &mut self.scopes.procedure.jumps;
        let jump = |(test, &label)| StmtKind::If(test, placed(jumps.go_to(label, span), span), Vec::new());
        tests.into_iter().zip(labels).map(jump).collect()
    }
}
