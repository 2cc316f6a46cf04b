//! What a running cell sees of the notebook.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::Outcome;
use crate::cells::{Context, Files, Output};
use crate::notebook::Plan;
use crate::notebook::plan::PROFILES;
use crate::work::{Error, Result, Work, locked};

const PREVIEW_INTERVAL: Duration = Duration::from_millis(100);

pub struct CellContext {
    pub plan: Arc<Plan>,
    pub index: usize,
    pub work: Work,
    /// Of all the cells of the plan.
    pub outcomes: Arc<[OnceLock<Outcome>]>,
    /// The inputs at any depth, which are all that the cell may read.
    pub needed: Vec<usize>,
    pub previews: Option<Arc<Previews>>,
}

/// The latest partial result, until the runner takes it.
#[derive(Default)]
pub struct Previews {
    pub latest: Mutex<Option<Output>>,
    due: Mutex<Option<Instant>>,
}

impl Files for CellContext {
    fn read(&self, path: &str) -> Result<Arc<Vec<u8>>> {
        let snapshot = self.plan.steps[self.index].reads.files.get(path).ok_or_else(|| undeclared(path))?;
        snapshot.contents.clone().map(|(bytes, _)| bytes)
    }

    fn glob(&self, pattern: &str) -> Result<Vec<String>> {
        self.plan.steps[self.index].reads.globs.get(pattern).ok_or_else(|| undeclared(pattern))?.clone()
    }
}

impl Context for CellContext {
    fn work(&self) -> &Work {
        &self.work
    }

    fn inputs(&self, key: &str) -> Vec<String> {
        if key == PROFILES {
            // Only those that found a better optimum matter to their readers.
            let output = |cell: usize| self.outcomes[cell].get().and_then(Outcome::output);
            let has_better = |&cell: &usize| output(cell).is_some_and(|output| !output.better.is_empty());
            let profiles = self.plan.profiles_before(self.index).into_iter().filter(has_better);
            return profiles.map(|cell| self.plan.session.cells()[cell].id.clone()).collect();
        }
        let inputs = self.plan.steps[self.index].inputs.iter().filter(|input| input.setting == key);
        inputs.map(|input| input.name.clone()).collect()
    }

    fn output(&self, id: &str) -> Result<Arc<Output>> {
        let cell = self.plan.session.find(id)?;
        let outcome = self.outcomes[cell].get().filter(|_| self.needed.contains(&cell));
        outcome.and_then(Outcome::output).cloned().ok_or_else(|| undeclared(id))
    }

    fn preview(&self, partial: &dyn Fn() -> Output) {
        let Some(previews) = &self.previews else { return };
        let began = Instant::now();
        if let Ok(mut due) = previews.due.try_lock()
            && due.is_none_or(|due| began >= due)
        {
            let output = partial();
            *locked(&previews.latest) = Some(output);
            // However dear previews are, they take a tenth of one thread at most.
            *due = Some(began + PREVIEW_INTERVAL.max(10 * began.elapsed()));
        }
    }
}

/// Reading it anyway would leave it out of the cache key.
fn undeclared(name: &str) -> Error {
    Error::new(format!("`{name}` is not among this cell's inputs"))
}
