//! One run: each needed cell in turn, from memory, from the cache or computed.

use std::collections::HashSet;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::context::{CellContext, Previews};
use super::monitor::Monitor;
use super::{Engine, Event, Mode, Outcome, Remembered, Request};
use crate::cells::{Output, Settings};
use crate::notebook::checkpoint::Journal;
use crate::notebook::panics::CELL_THREAD;
use crate::notebook::slurm::{Dispatcher, Job};
use crate::notebook::{Key, Plan, guard};
use crate::work::{Cancel, Error, Executor, Result, Work, locked};

/// How often the runner looks up from waiting. It bounds the rate of events and the delay of a cancel.
const TICK: Duration = Duration::from_millis(100);
const TIME_TO_CANCEL_JOBS: Duration = Duration::from_millis(500);
/// Enough for the deepest nesting that a model may have.
const STACK_BYTES: usize = 32 << 20;

impl Engine {
    /// Runs cells and what they need. There is an outcome for each cell of the plan that came to one.
    pub fn run(
        &self,
        plan: &Arc<Plan>,
        request: &Request,
        cancel: &Cancel,
        on_event: &mut dyn FnMut(Event),
    ) -> Vec<Option<Outcome>> {
        let planned: HashSet<Key> = plan.steps.iter().map(|step| step.address).collect();
        locked(&self.memory).retain(|address, _| planned.contains(address));
        let cells = plan.steps.len();
        let run = Run {
            engine: self,
            plan,
            request,
            cancel,
            on_event,
            outcomes: vec![OnceLock::new(); cells].into(),
            addresses: vec![None; cells],
            pool: None,
            should_trim: false,
            has_complained: false,
        };
        run.all()
    }

    /// As `run`, on a thread of its own.
    pub fn spawn(&self, plan: Arc<Plan>, request: Request, mut on_event: impl FnMut(Event) + Send + 'static) -> Cancel {
        let (engine, cancel) = (self.clone(), Cancel::default());
        let handle = cancel.clone();
        std::thread::spawn(move || engine.run(&plan, &request, &cancel, &mut on_event));
        handle
    }
}

struct Run<'a> {
    engine: &'a Engine,
    plan: &'a Arc<Plan>,
    request: &'a Request,
    cancel: &'a Cancel,
    on_event: &'a mut dyn FnMut(Event),
    outcomes: Arc<[OnceLock<Outcome>]>,
    /// Of the cells that are done, or have failed.
    addresses: Vec<Option<Key>>,
    /// Its own, so that a call abandoned in one run holds up no other.
    pool: Option<ThreadPool>,
    should_trim: bool,
    has_complained: bool,
}

impl Run<'_> {
    fn all(mut self) -> Vec<Option<Outcome>> {
        for index in self.plan.needed(&self.request.cells) {
            if self.cancel.is_requested() {
                break;
            }
            let outcome = match self.cell(index) {
                Ok(Some(outcome)) => outcome,
                Ok(None) | Err(Error::Cancelled) => continue,
                Err(error) => {
                    // A profile that fails still leads its readers to the profiles before it.
                    let address = self.plan.steps[index].address_from(|input| self.addresses[input]);
                    self.addresses[index] = Some(address.and("failed"));
                    Outcome::Failed(error)
                }
            };
            let outcome = self.outcomes[index].get_or_init(|| outcome).clone();
            (self.on_event)(Event::Finished(index, outcome));
        }
        if let Some(cache) = self.engine.cache.as_ref().filter(|_| self.should_trim && !self.cancel.is_requested()) {
            cache.trim(&self.addresses_in_use());
        }
        (self.on_event)(Event::Ended);
        self.outcomes.iter().map(|outcome| outcome.get().cloned()).collect()
    }

    fn addresses_in_use(&self) -> Vec<Key> {
        self.addresses.iter().flatten().copied().collect()
    }

    fn cell(&mut self, index: usize) -> Result<Option<Outcome>> {
        let (plan, began) = (self.plan, Instant::now());
        let (step, cells) = (&plan.steps[index], plan.session.cells());
        step.error.clone().map_or(Ok(()), Err)?;
        for input in step.inputs.iter().filter(|input| !input.optional) {
            match self.outcomes[input.cell].get() {
                Some(Outcome::Failed(_)) => return Ok(Some(Outcome::Skipped { input: cells[input.cell].id.clone() })),
                Some(skipped @ Outcome::Skipped { .. }) => return Ok(Some(skipped.clone())),
                _ => {}
            }
        }
        if step.inputs.iter().any(|input| self.outcomes[input.cell].get().is_none()) {
            return Ok(None);
        }
        let address = step.address_from(|input| self.addresses[input]);
        let (output, cached) = match self.load(index, address)? {
            Some(output) => (output, true),
            None if self.request.mode == Mode::Cheap && !cells[index].kind.cheap => return Ok(None),
            None => (self.compute(index, address)?, false),
        };
        locked(&self.engine.memory).insert(step.address, Remembered { key: step.key, address, output: output.clone() });
        self.addresses[index] = Some(address);
        let output = cells[index].styling.as_ref().map_or(output.clone(), |styling| styling.apply(&output));
        Ok(Some(Outcome::Done { output, cached, seconds: began.elapsed().as_secs_f64() }))
    }

    fn context(&self, index: usize, work: Work, previews: Option<Arc<Previews>>) -> CellContext {
        let (plan, outcomes) = (self.plan.clone(), self.outcomes.clone());
        CellContext { needed: plan.needed(&[index]), plan, index, work, outcomes, previews }
    }

    /// From memory or else the cache, and up to date in what the address leaves out.
    fn load(&mut self, index: usize, address: Key) -> Result<Option<Arc<Output>>> {
        let step = &self.plan.steps[index];
        let known = locked(&self.engine.memory).get(&step.address).filter(|known| known.address == address).cloned();
        if let Some(known) = known.as_ref().filter(|known| known.key == step.key) {
            return Ok(Some(known.output.clone()));
        }
        let cache = self.engine.cache.clone();
        if known.is_none() && !cache.as_ref().is_some_and(|cache| cache.has(address)) {
            return Ok(None);
        }
        let context = self.context(index, Work::new(self.plan.session.seed_of(index), self.cancel.clone()), None);
        self.monitored(&mut Monitor::new(index), move || {
            let output = known.map(|known| Arc::unwrap_or_clone(known.output)).or_else(|| cache?.load(address));
            output.map(|output| settings(&context)?.update(&context, output).map(Arc::new)).transpose()
        })
    }

    fn compute(&mut self, index: usize, address: Key) -> Result<Arc<Output>> {
        (self.on_event)(Event::Started(index));
        let mut monitor = Monitor::new(index);
        monitor.previews = self.request.previews.then(Arc::default);
        let latest = monitor.progress.clone();
        let mut work = Work::new(self.plan.session.seed_of(index), self.cancel.clone())
            .reporting(move |progress| *locked(&latest) = Some(progress));
        if let Some(executor) = self.executor(&mut monitor, address)? {
            work = work.executed_by(executor);
        }
        let context = self.context(index, work, monitor.previews.clone());
        let cache = self.engine.cache.clone();
        let computed = self.monitored(&mut monitor, move || {
            let output = settings(&context)?.compute(&context);
            // The cell may have taken an interrupted solve for a failed one.
            context.work.cancel.check()?;
            let output = output?;
            let stored = cache.map(|cache| cache.store(address, &output));
            Ok((Arc::new(output), stored))
        });
        self.complain(monitor.close(computed.as_ref().map(drop)));
        if let Some(notice) = crate::model::compile::take_fallback_notice() {
            (self.on_event)(Event::Notice(format!("warning: {notice}")));
        }
        let (output, stored) = computed?;
        self.should_trim |= self.engine.cache.as_ref().is_some_and(|cache| cache.calls_for_trim(address));
        self.complain(stored.unwrap_or(Ok(())));
        Ok(output)
    }

    /// Chooses who carries out the cell's rounds, and shows the monitor what to look after.
    fn executor(&self, monitor: &mut Monitor, address: Key) -> Result<Option<Arc<dyn Executor>>> {
        let Some(cache) = &self.engine.cache else { return Ok(None) };
        if let Some(assignment) = self.engine.assignment.clone().filter(|assignment| assignment.cell == monitor.cell) {
            if assignment.journal.address != address {
                return Err(Error::new("the data files, or fitbook itself, have changed since this job was submitted"));
            }
            (monitor.journal, monitor.is_job) = (Some(assignment.journal.clone()), true);
            return Ok(Some(assignment));
        }
        let journal = monitor.journal.insert(Arc::new(Journal::open(cache, address))).clone();
        let is_cheap = self.plan.session.cells()[monitor.cell].kind.cheap;
        let Some(settings) = self.engine.slurm.clone().filter(|_| !is_cheap) else { return Ok(Some(journal)) };
        let job = Job::new(&self.plan.session, monitor.cell, address, cache)?;
        let dispatcher = Dispatcher { settings, journal, job, notices: Default::default() };
        Ok(Some(monitor.dispatcher.insert(Arc::new(dispatcher)).clone()))
    }

    /// Waits for a job on the pool, meanwhile passing on its news and saving its finished tasks.
    fn monitored<T: Send + 'static>(
        &mut self,
        monitor: &mut Monitor,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        self.pool()?.spawn(move || drop(sender.send(guard(job))));
        loop {
            match receiver.recv_timeout(TICK) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Timeout) if !self.cancel.is_requested() => {}
                Err(_) if monitor.dispatcher.is_some() => {
                    return receiver.recv_timeout(TIME_TO_CANCEL_JOBS).unwrap_or(Err(Error::Cancelled));
                }
                Err(_) => return Err(Error::Cancelled),
            }
            monitor.news(&self.plan.session.cells()[monitor.cell].id).into_iter().for_each(&mut *self.on_event);
            self.complain(monitor.save(&self.addresses_in_use()));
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
            (self.on_event)(Event::Notice(format!("warning: {fault}; going on without it")));
        }
    }
}

fn settings(context: &CellContext) -> Result<&dyn Settings> {
    context.plan.session.cells()[context.index].parsed.as_deref().map_err(Error::clone)
}
