//! Constexpr flags that the launch leaves open.
//!
//! Triton compiles one side of `if IS_VARLEN:`, and the sides may give a variable different types. So they are
//! not joined: the kernel gets an instance for each of a few settings that together reach every branch.

use super::arguments::Named;
use super::roles::{Roles, Way};
use crate::eval::{Machine, Value};
use crate::num::{Int, IntType};

pub(super) struct Setting {
    pub(super) named: Named,
    /// What must hold on the host for the flags to have these values.
    pub(super) conditions: Vec<Int>,
    /// Whether that is not known of some flag, which may then be what makes a branch without masks right.
    pub(super) is_guessed: bool,
}

pub(super) fn settings(machine: &mut Machine, roles: &Roles, named: &Named) -> Vec<Setting> {
    let condition = |(name, holds): &(_, bool)| match named.get(name)? {
        Value::Int(int) => {
            Some(if *holds { int.cast(IntType::Bool) } else { int.cast(IntType::Bool).negated() })
        }
        _ => None,
    };
    let is_open = |name| match named.get(name) {
        Some(Value::Int(int)) => int.known().is_none(),
        value => matches!(value, Some(Value::Unknown(_))),
    };
    let is_possible = |way: &Way| {
        let is_consistent = way.iter().all(|(name, holds)| !way.contains(&(name.clone(), !holds)));
        is_consistent
            && machine.may_hold(&way.iter().filter_map(condition).fold(Int::from(true), |all, one| all & one))
    };
    let mut chosen = vec![Way::new()];
    for way in roles.ways.iter().filter(|way| is_possible(way)) {
        let open: Way = way.iter().filter(|(name, _)| is_open(name)).cloned().collect();
        let with_it = |earlier: &Way| -> Way {
            earlier.iter().chain(open.iter().filter(|own| !earlier.contains(own))).cloned().collect()
        };
        match chosen
            .iter()
            .map(with_it)
            .enumerate()
            .find(|(at, both)| *both == chosen[*at] || is_possible(both))
        {
            Some((at, both)) => chosen[at] = both,
            None => chosen.push(open),
        }
    }
    // A flag that a setting does not need still has a value there.
    for way in &mut chosen {
        for (name, _) in roles.ways.iter().flatten().filter(|(name, _)| is_open(name)) {
            if way.iter().all(|(own, _)| own != name) {
                way.push((name.clone(), false));
                if !is_possible(way) {
                    way.last_mut().into_iter().for_each(|(_, holds)| *holds = true);
                }
            }
        }
    }
    let setting = |way: Way| {
        let conditions: Vec<Int> = way.iter().filter_map(condition).collect();
        let is_guessed = conditions.len() < way.len();
        let set = way.into_iter().map(|(name, holds)| (name, holds.into()));
        Setting { named: named.clone().into_iter().chain(set).collect(), conditions, is_guessed }
    };
    chosen.into_iter().map(setting).collect()
}
