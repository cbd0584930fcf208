//! Undo and redo, kept as the stretches that changed.

use std::time::{Duration, Instant};

/// Keystrokes that follow each other within this time are undone together.
const PAUSE: Duration = Duration::from_millis(700);
const MOST_STEPS: usize = 1000;

/// At byte `at`, `removed` gave way to `inserted`.
struct Change {
    at: usize,
    removed: String,
    inserted: String,
}

impl Change {
    fn between(old: &str, new: &str) -> Self {
        fn common(pairs: impl Iterator<Item = (char, char)>) -> usize {
            pairs.take_while(|(one, other)| one == other).map(|(one, _)| one.len_utf8()).sum()
        }
        let at = common(old.chars().zip(new.chars()));
        let tail = common(old[at..].chars().rev().zip(new[at..].chars().rev()));
        Self { at, removed: old[at..old.len() - tail].into(), inserted: new[at..new.len() - tail].into() }
    }

    /// Takes the change back, and becomes the change that does so.
    fn revert(&mut self, text: &mut String) {
        text.replace_range(self.at..self.at + self.inserted.len(), &self.removed);
        std::mem::swap(&mut self.removed, &mut self.inserted);
    }
}

#[derive(Default)]
pub(super) struct History {
    done: Vec<Change>,
    undone: Vec<Change>,
    last_keystroke: Option<Instant>,
}

impl History {
    /// Notes that `old` became `new`; by a keystroke at `typed`, or else by a command.
    pub fn record(&mut self, old: &str, new: &str, typed: Option<Instant>) {
        let continues = self.last_keystroke.zip(typed).is_some_and(|(last, now)| now - last < PAUSE);
        let mut start = old.to_owned();
        if continues && let Some(mut last) = self.done.pop() {
            last.revert(&mut start);
        }
        self.done.push(Change::between(&start, new));
        self.done.drain(..self.done.len().saturating_sub(MOST_STEPS));
        self.undone.clear();
        self.last_keystroke = typed;
    }

    /// Steps back or forward, and gives the byte at which the cursor belongs.
    pub fn step(&mut self, text: &mut String, back: bool) -> Option<usize> {
        let (from, to) =
            if back { (&mut self.done, &mut self.undone) } else { (&mut self.undone, &mut self.done) };
        let mut change = from.pop()?;
        change.revert(text);
        let cursor = change.at + change.inserted.len();
        to.push(change);
        self.last_keystroke = None;
        Some(cursor)
    }

    pub fn can_step(&self, back: bool) -> bool {
        !if back { &self.done } else { &self.undone }.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_of_typing_is_one_step_and_a_command_is_another() {
        let (mut history, now) = (History::default(), Instant::now());
        history.record("a∘", "a∘b", Some(now));
        history.record("a∘b", "a∘bb", Some(now + PAUSE / 2));
        history.record("a∘bb", "a→bb", None);
        let mut text = "a→bb".to_owned();

        assert_eq!((history.step(&mut text, true), text.as_str()), (Some(4), "a∘bb"));
        assert_eq!((history.step(&mut text, true), text.as_str()), (Some(4), "a∘"));
        assert_eq!(history.step(&mut text, true), None);
        assert_eq!((history.step(&mut text, false), text.as_str()), (Some(6), "a∘bb"));
    }
}
