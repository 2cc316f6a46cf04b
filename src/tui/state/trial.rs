//! Runs one cell of a scratch copy of the session, to show what an edit would do. The latest edit wins.

use super::post::{Post, Update};
use crate::notebook::{Engine, Mode, Outcome, Request, Session};
use crate::work::{Cancel, Result};

type Scratch = Box<dyn FnOnce() -> Result<Session> + Send>;

#[derive(Default)]
pub(super) struct Trials {
    running: Option<Cancel>,
    /// With the cell to run. It waits for the trial that is running.
    pub next: Option<(Scratch, usize)>,
}

impl Trials {
    /// For when an editor closes, so that its last trial is not taken for the next editor's.
    pub fn abandon(&mut self) {
        self.next = None;
        self.running.iter().for_each(Cancel::request);
    }

    /// Tells whether the trial that ended is still of interest.
    pub fn ended(&mut self) -> bool {
        self.running.take().is_some_and(|cancel| !cancel.is_requested())
    }

    pub fn advance(&mut self, engine: &Engine, post: &Post) {
        let Some((scratch, cell)) = self.next.take_if(|_| self.running.is_none()) else { return };
        let (engine, cancel) = (engine.without_cache(), Cancel::default());
        self.running = Some(cancel.clone());
        post.spawn(move || {
            let request = Request { cells: vec![cell], mode: Mode::Compute, previews: false };
            let outcome = match scratch() {
                Ok(session) => engine.run(&engine.plan(&session), &request, &cancel, &mut |_| {}).swap_remove(cell),
                Err(error) => Some(Outcome::Failed(error)),
            };
            Update::Tried(outcome)
        });
    }
}
