//! Questions about the code around an edit. Records tell only of the paths that one instance takes, but
//! a fix changes the text for all of them, so these are answered from the IR.

mod cursor;
mod imports;
mod variable;

pub(super) use cursor::{Cursor, last_name};
pub(super) use imports::{imports_from, qualified, spelling};
pub(super) use variable::{Definition, Variable, is_made_of_literals};
