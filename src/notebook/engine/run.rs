//! One run: each needed cell in turn, from memory, from the cache or computed.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::context::{CellContext, Previews};
use super::{Engine, Event, Mode, Outcome, Request};
use crate::cells::{Output, Settings};
use crate::notebook::checkpoint::Journal;
use crate::notebook::panics::CELL_THREAD;
use crate::notebook::{Key, Plan, guard};
use crate::work::{Cancel, Error, Progress, Result, Work, locked};

/// How often the runner looks up from waiting. It bounds the rate of events and the delay of a cancel.
const TICK: Duration = Duration::from_millis(100);
/// Enough for the deepest nesting that a model may have.
const STACK_BYTES: usize = 32 << 20;

pub struct Run<'a> {
    engine: &'a Engine,
    plan: &'a Arc<Plan>,
    request: &'a Request,
    cancel: &'a Cancel,
    on_event: &'a mut dyn FnMut(Event),
    outcomes: Vec<Option<Outcome>>,
    /// Of the cells that are done.
    addresses: Vec<Option<Key>>,
    /// Its own, so that a call abandoned in one run holds up no other.
    pool: Option<ThreadPool>,
    has_stored: bool,
    has_complained: bool,
}

/// What a cell's threads leave for the runner to pass on.
#[derive(Default)]
struct Watch {
    progress: Arc<Mutex<Option<Progress>>>,
    previews: Option<Arc<Previews>>,
    journal: Option<Arc<Journal>>,
}

impl<'a> Run<'a> {
    pub fn new(
        engine: &'a Engine,
        plan: &'a Arc<Plan>,
        request: &'a Request,
        cancel: &'a Cancel,
        on_event: &'a mut dyn FnMut(Event),
    ) -> Self {
        let (outcomes, addresses) = (vec![None; plan.steps.len()], vec![None; plan.steps.len()]);
        let (pool, has_stored, has_complained) = Default::default();
        Run { engine, plan, request, cancel, on_event, outcomes, addresses, pool, has_stored, has_complained }
    }

    pub fn all(mut self) -> Vec<Option<Outcome>> {
        for index in self.plan.needed(&self.request.cells) {
            if self.cancel.is_requested() {
                break;
            }
            self.outcomes[index] = self.cell(index).unwrap_or_else(|error| match error {
                Error::Cancelled => None,
                error => Some(Outcome::Failed(error)),
            });
            if let Some(outcome) = self.outcomes[index].clone() {
                (self.on_event)(Event::Finished(index, outcome));
            }
        }
        if let Some(cache) = self.engine.cache.as_ref().filter(|_| self.has_stored && !self.cancel.is_requested()) {
            cache.trim(&self.addresses_in_use());
        }
        (self.on_event)(Event::Ended);
        self.outcomes
    }

    fn addresses_in_use(&self) -> Vec<Key> {
        self.addresses.iter().flatten().copied().collect()
    }

    fn cell(&mut self, index: usize) -> Result<Option<Outcome>> {
        let (plan, began) = (self.plan, Instant::now());
        let (step, cells) = (&plan.steps[index], plan.session.cells());
        step.error.clone().map_or(Ok(()), Err)?;
        for input in step.inputs.iter().filter(|input| !input.optional) {
            match &self.outcomes[input.cell] {
                Some(Outcome::Failed(_)) => return Ok(Some(Outcome::Skipped { input: cells[input.cell].id.clone() })),
                Some(skipped @ Outcome::Skipped { .. }) => return Ok(Some(skipped.clone())),
                _ => {}
            }
        }
        if step.inputs.iter().any(|input| self.outcomes[input.cell].is_none()) {
            return Ok(None);
        }
        let address = step.address_from(|input| self.addresses[input]);
        let remembered = locked(&self.engine.memory).get(&(step.key, address)).cloned();
        let (output, cached) = match remembered.map_or_else(|| self.load(index, address), |output| Ok(Some(output)))? {
            Some(output) => (output, true),
            None if self.request.mode == Mode::Cheap && !cells[index].kind.cheap => return Ok(None),
            None => (self.compute(index, address)?, false),
        };
        locked(&self.engine.memory).insert((step.key, address), output.clone());
        self.addresses[index] = Some(address);
        Ok(Some(Outcome::Done { output, cached, seconds: began.elapsed().as_secs_f64() }))
    }

    fn context(&self, index: usize, work: Work, previews: Option<Arc<Previews>>) -> CellContext {
        let output = |cell: usize| {
            Some((self.plan.session.cells()[cell].id.clone(), self.outcomes[cell].as_ref()?.output()?.clone()))
        };
        let outputs = self.plan.needed(&[index]).into_iter().filter_map(output).collect();
        CellContext { plan: self.plan.clone(), index, work, outputs, previews }
    }

    fn load(&mut self, index: usize, address: Key) -> Result<Option<Arc<Output>>> {
        let Some(cache) = self.engine.cache.clone().filter(|cache| cache.has(address)) else { return Ok(None) };
        let context = self.context(index, Work::default(), None);
        self.watched(index, &Watch::default(), move || {
            cache.load(address).map(|output| settings(&context)?.update(&context, output).map(Arc::new)).transpose()
        })
    }

    fn compute(&mut self, index: usize, address: Key) -> Result<Arc<Output>> {
        (self.on_event)(Event::Started(index));
        let cache = self.engine.cache.clone();
        let watch = Watch {
            progress: Arc::default(),
            previews: self.request.previews.then(|| Arc::new(Previews::new())),
            journal: cache.as_ref().map(|cache| Arc::new(Journal::open(cache, address))),
        };
        let latest = watch.progress.clone();
        let mut work = Work::new(self.plan.session.seed_of(index), self.cancel.clone())
            .reporting(move |progress| *locked(&latest) = Some(progress));
        if let Some(journal) = &watch.journal {
            work = work.executed_by(journal.clone());
        }
        let context = self.context(index, work, watch.previews.clone());
        let computed = self.watched(index, &watch, move || {
            let output = settings(&context)?.compute(&context);
            // The cell may have taken an interrupted solve for a failed one.
            context.work.cancel.check()?;
            let output = output?;
            let stored = cache.map(|cache| cache.store(address, &output));
            Ok((Arc::new(output), stored))
        });
        if let Some(journal) = &watch.journal {
            if computed.is_ok() {
                journal.discard();
            } else {
                self.complain(journal.flush());
                journal.fall_silent();
            }
        }
        let (output, stored) = computed?;
        self.has_stored |= matches!(stored, Some(Ok(())));
        self.complain(stored.unwrap_or(Ok(())));
        Ok(output)
    }

    /// Waits for a job on the pool, meanwhile passing on its news and saving its finished tasks.
    fn watched<T: Send + 'static>(
        &mut self,
        index: usize,
        watch: &Watch,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        self.pool()?.spawn(move || drop(sender.send(guard(job))));
        let began = Instant::now();
        let (mut shown, mut flush_at, mut announce_at) = (None, 2 * TICK, 2 * TICK);
        loop {
            match receiver.recv_timeout(TICK) {
                Err(RecvTimeoutError::Timeout) => self.cancel.check()?,
                Err(RecvTimeoutError::Disconnected) => return Err(Error::Cancelled),
                Ok(result) => return result,
            }
            let progress = locked(&watch.progress).clone();
            if let Some(new) = progress.as_ref().filter(|_| progress != shown) {
                (self.on_event)(Event::Progress(index, new.clone()));
            }
            shown = progress;
            if let Some(partial) = watch.previews.as_ref().and_then(|previews| locked(&previews.latest).take()) {
                (self.on_event)(Event::Preview(index, Arc::new(partial)));
            }
            let (Some(journal), elapsed) = (&watch.journal, began.elapsed()) else { continue };
            if elapsed >= flush_at {
                // A crash loses a twentieth of the work at most, and a day's run leaves a few thousand files.
                flush_at = elapsed + (elapsed / 20).clamp(2 * TICK, Duration::from_secs(30));
                self.complain(journal.flush());
            }
            if elapsed >= announce_at {
                announce_at = elapsed + Duration::from_secs(1);
                self.complain(journal.announce(shown.clone(), &self.addresses_in_use()));
            }
        }
    }

    fn pool(&mut self) -> Result<&ThreadPool> {
        let builder = ThreadPoolBuilder::new().num_threads(self.engine.jobs).stack_size(STACK_BYTES);
        let pool = self.pool.take().map_or_else(|| builder.thread_name(|n| format!("{CELL_THREAD}-{n}")).build(), Ok);
        let pool = pool.map_err(|cause| Error::new(format!("cannot start threads: {cause}; try fewer with --jobs")))?;
        Ok(self.pool.insert(pool))
    }

    /// Says once that the cache cannot be written. The run goes on without it.
    fn complain(&mut self, written: std::io::Result<()>) {
        if let (Err(cause), Some(cache)) = (written, &self.engine.cache)
            && !std::mem::replace(&mut self.has_complained, true)
        {
            let fault = Error::cannot("write to the cache at", &cache.folder, cause);
            (self.on_event)(Event::Notice(format!("{fault}; going on without it")));
        }
    }
}

fn settings(context: &CellContext) -> Result<&dyn Settings> {
    context.plan.session.cells()[context.index].parsed.as_deref().map_err(Error::clone)
}
