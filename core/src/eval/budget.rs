//! The steps that an evaluation may take. A Python file's imports and its drivers have accounts of their own:
//! what they cannot finish is left out or unknown, and costs the file itself nothing.

use std::sync::atomic::Ordering;

use super::{Machine, Unknown};

/// Expressions and statements that the analysed file may evaluate, with all that it calls.
pub(super) const MAX_STEPS: u64 = 2_000_000;
/// The same for the bodies of all imported modules, and again for all drivers.
const MAX_STEPS_OF_OTHERS: u64 = 1_000_000;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Account {
    #[default]
    Own,
    Imports,
    Drivers,
}

#[derive(Default)]
pub(super) struct Budget {
    /// Who pays for the current step.
    pub(super) account: Account,
    spent: [u64; 3],
    /// The step, on the account of imports, at which their current statement is abandoned.
    pub(super) allowance: u64,
}

impl Budget {
    pub(super) fn spent_on(&self, account: Account) -> u64 {
        self.spent[account as usize]
    }

    /// Why nothing more can be charged to the account of the imports or of the drivers.
    pub(super) fn refusal(&self, account: Account) -> Option<Unknown> {
        let who = match account {
            _ if self.spent_on(account) <= MAX_STEPS_OF_OTHERS => return None,
            Account::Own => return None,
            Account::Imports => "the imported modules",
            Account::Drivers => "the drivers",
        };
        Some(Unknown::because(format!("{who} take more than {MAX_STEPS_OF_OTHERS} steps")))
    }
}

impl Machine<'_> {
    /// The steps so far on the current account.
    pub(super) fn steps(&self) -> u64 {
        self.budget.spent_on(self.budget.account)
    }

    pub(super) fn on_account<T>(&mut self, account: Account, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.budget.account, account);
        let result = run(self);
        self.budget.account = outer;
        result
    }

    /// Pays for `steps` of work. An error means that the evaluation must wind down.
    pub(crate) fn spend(&mut self, steps: u64) -> Result<(), Unknown> {
        let account = self.budget.account;
        self.budget.spent[account as usize] = self.steps().saturating_add(steps);
        if self.budget.spent_on(Account::Own) > MAX_STEPS || self.cancelled.load(Ordering::Relaxed) {
            return Err(self.give_up(format!("evaluation took more than {MAX_STEPS} steps, the limit")));
        }
        if account == Account::Imports && self.steps() > self.budget.allowance {
            return Err(Unknown::because("a statement of an imported module takes too long"));
        }
        self.budget.refusal(account).map_or(Ok(()), Err)
    }

    /// Ends the whole evaluation.
    pub(super) fn halt(&mut self, reason: String) {
        self.give_up(reason);
        self.budget.spent[Account::Own as usize] = MAX_STEPS + 1;
    }
}
