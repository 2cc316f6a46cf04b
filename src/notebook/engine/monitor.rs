//! What a running cell's threads leave for the runner to pass on or save.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::Event;
use super::context::Previews;
use crate::notebook::Key;
use crate::notebook::checkpoint::Journal;
use crate::notebook::heartbeat::Heartbeat;
use crate::notebook::slurm::Dispatcher;
use crate::work::{Error, Progress, locked};

/// A cell that ends sooner than this leaves no checkpoints.
const QUICK: Duration = Duration::from_millis(200);

pub struct Monitor {
    pub cell: usize,
    pub progress: Arc<Mutex<Option<Progress>>>,
    pub previews: Option<Arc<Previews>>,
    pub journal: Option<Arc<Journal>>,
    pub dispatcher: Option<Arc<Dispatcher>>,
    /// One of many jobs on a cluster, which leaves the cell's heartbeat to the process that submitted it.
    pub is_job: bool,
    began: Instant,
    shown: Option<Progress>,
    flush_at: Duration,
    announce_at: Duration,
}

impl Monitor {
    pub fn new(cell: usize) -> Monitor {
        let (progress, previews, journal, dispatcher, is_job, shown) = Default::default();
        let (began, flush_at, announce_at) = (Instant::now(), QUICK, QUICK);
        Monitor { cell, progress, previews, journal, dispatcher, is_job, began, shown, flush_at, announce_at }
    }

    pub fn news(&mut self, id: &str) -> Vec<Event> {
        let notices = self.dispatcher.iter().flat_map(|dispatcher| std::mem::take(&mut *locked(&dispatcher.notices)));
        let mut events: Vec<_> = notices.map(|notice| Event::Notice(format!("{id}: {notice}"))).collect();
        let progress = locked(&self.progress).clone();
        if progress != self.shown {
            self.shown = progress.clone();
            events.extend(progress.map(|progress| Event::Progress(self.cell, progress)));
        }
        let partial = self.previews.as_ref().and_then(|previews| locked(&previews.latest).take());
        events.extend(partial.map(|partial| Event::Preview(self.cell, Arc::new(partial))));
        events
    }

    /// Writes finished tasks and the cell's heartbeat, when either is due.
    pub fn save(&mut self, inputs: &[Key]) -> io::Result<()> {
        let (Some(journal), elapsed) = (&self.journal, self.began.elapsed()) else { return Ok(()) };
        if elapsed >= self.flush_at {
            // A crash loses a twentieth of the work at most, and a day's run leaves a few thousand files.
            let least = if self.is_job { 10 * QUICK } else { QUICK };
            self.flush_at = elapsed + (elapsed / 20).clamp(least, Duration::from_secs(30));
            journal.flush()?;
        }
        if elapsed >= self.announce_at && !self.is_job {
            self.announce_at = elapsed + Duration::from_secs(1);
            journal.announce(self.shown.clone(), inputs)?;
        }
        Ok(())
    }

    /// Removes the checkpoints of a cell that has its result, and completes those of one that was stopped.
    pub fn close(&self, outcome: Result<(), &Error>) -> io::Result<()> {
        let Some(journal) = &self.journal else { return Ok(()) };
        if self.is_job {
            return journal.flush();
        }
        match outcome {
            Ok(()) => journal.discard(),
            Err(_) => Heartbeat::remove(&journal.folder),
        }
        if outcome == Err(&Error::Cancelled) { journal.flush() } else { Ok(()) }
    }
}
