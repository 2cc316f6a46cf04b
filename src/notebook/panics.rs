//! A bug in one cell must not take the other cells, or someone's unsaved edits, with it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::work::{Diagnostic, Result};

pub const CELL_THREAD: &str = "fitbook-cell";

thread_local!(static GUARDED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });

/// Whether a panic here and now becomes a failed cell, so that a panic hook should keep quiet.
pub fn is_cell_thread() -> bool {
    GUARDED.get() || std::thread::current().name().is_some_and(|name| name.starts_with(CELL_THREAD))
}

/// Turns a panic into an error.
pub fn guard<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outer = GUARDED.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    GUARDED.set(outer);
    outcome.unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let fault = Diagnostic::new(format!("internal error: {}", message.unwrap_or("no message")));
        Err(fault.hint("this is a bug in fitbook; please report it with the session").into())
    })
}
