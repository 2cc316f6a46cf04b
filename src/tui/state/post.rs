//! How work on other threads reports to the workbench.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::checks::Faults;
use super::worksheet::Answer;
use crate::notebook::{Event, Key, Outcome, Plan};
use crate::work::{Progress, Result};

/// To be handed to [`Workbench::update`](super::Workbench::update).
pub enum Update {
    Planned(Arc<Plan>),
    /// From the job with this number.
    Ran(usize, Event),
    /// `None` if the trial was cancelled.
    Tried(Option<Outcome>),
    /// To the question about a table with this number.
    Answered(usize, Result<Answer>),
    Checked(Faults),
    Polled(Poll),
    /// The folder, the files in it, and any warning about them.
    Exported(PathBuf, Result<Vec<PathBuf>>, Option<String>),
}

/// What one poll of the files and the cache has found.
pub struct Poll {
    pub accesses: usize,
    pub session: Result<Option<String>>,
    pub files_changed: bool,
    /// Of the cells that lack a result.
    pub cached: Vec<Key>,
    pub elsewhere: Vec<(Key, Progress)>,
}

#[derive(Default)]
pub(super) struct Polling {
    pub is_running: bool,
    /// Counts our own reads and writes of the session file, which outdate a poll that began before them.
    pub accesses: usize,
    pub cached: Vec<Key>,
}

#[derive(Clone)]
pub struct Post {
    deliver: Arc<dyn Fn(Update) + Send + Sync>,
    /// The threads whose last update the workbench has yet to take, cancelled ones included.
    awaited: Arc<AtomicUsize>,
}

impl Post {
    pub fn new(deliver: impl Fn(Update) + Send + Sync + 'static) -> Self {
        Post { deliver: Arc::new(deliver), awaited: Arc::default() }
    }

    /// What one more thread reports through.
    pub(super) fn reporter(&self) -> Arc<dyn Fn(Update) + Send + Sync> {
        self.awaited.fetch_add(1, Ordering::Relaxed);
        self.deliver.clone()
    }

    pub(super) fn spawn(&self, work: impl FnOnce() -> Update + Send + 'static) {
        let report = self.reporter();
        std::thread::spawn(move || report(work()));
    }

    /// A job reports until it has ended, and any other thread once.
    pub(super) fn note_taken(&self, update: &Update) {
        let has_more = matches!(update, Update::Ran(_, event) if !matches!(event, Event::Ended));
        self.awaited.fetch_sub(usize::from(!has_more), Ordering::Relaxed);
    }

    pub(super) fn is_awaited(&self) -> bool {
        self.awaited.load(Ordering::Relaxed) > 0
    }
}
