//! Keeps results in step with the session. Planning and running happen on other threads.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::post::{Post, Update};
use crate::cells::Output;
use crate::notebook::{Engine, Event, Key, Mode, Outcome, Plan, Request, Session, beaten};
use crate::work::{Cancel, Progress};

/// A cell's latest result, which is current while the cell's key is the one it had in `plan`.
pub(super) struct Record {
    pub plan: Arc<Plan>,
    pub key: Key,
    pub address: Key,
    pub outcome: Outcome,
}

#[derive(Default)]
pub(super) struct Underway {
    pub has_started: bool,
    pub progress: Option<Progress>,
    pub preview: Option<Arc<Output>>,
}

/// A cell as it was added.
pub(super) struct Unfilled {
    pub settings: toml::Table,
    pub required: Vec<String>,
}

/// One request to the engine.
pub(super) struct Job {
    number: usize,
    cancel: Cancel,
    plan: Arc<Plan>,
    /// By position in `plan`.
    unfinished: BTreeMap<usize, Underway>,
}

impl Job {
    /// Of the cell with that id, or else of one that has since been given it.
    pub fn underway(&self, id: &str, address: Option<Key>) -> Option<&Underway> {
        match self.plan.session.position(id) {
            Some(index) => self.unfinished.get(&index),
            None => self.unfinished.iter().find(|cell| Some(self.plan.steps[*cell.0].address) == address).map(|c| c.1),
        }
    }

    fn ids(&self) -> impl Iterator<Item = &String> {
        self.unfinished.keys().map(|&index| &self.plan.session.cells()[index].id)
    }

    /// Whether it is still to compute something that has since been edited or deleted.
    fn is_outdated(&self, plan: &Plan) -> bool {
        self.unfinished.keys().any(|&index| id_at(plan, self.plan.steps[index].address).is_none())
    }
}

fn id_at(plan: &Plan, address: Key) -> Option<&String> {
    plan.steps.iter().position(|step| step.address == address).map(|index| &plan.session.cells()[index].id)
}

fn key_of(plan: &Plan, id: &str) -> Option<Key> {
    plan.session.position(id).map(|index| plan.steps[index].key)
}

pub struct Runs {
    pub engine: Engine,
    post: Post,
    pub(super) session: Session,
    /// Lags behind `session` while `is_planning`.
    pub(super) plan: Option<Arc<Plan>>,
    is_planning: bool,
    plan_is_due: bool,
    pub(super) records: FxHashMap<String, Record>,
    /// In place of the outputs of records that rest on a beaten optimum.
    pub(super) marked: FxHashMap<String, Arc<Output>>,
    /// Runs cheap cells and fetches cached ones, beside `job`.
    pub(super) refresh: Option<Job>,
    refresh_is_due: bool,
    pub(super) job: Option<Job>,
    /// Asked for, and waiting for `job` to end.
    pub(super) wanted: IndexSet<String>,
    /// What other processes are computing.
    pub(super) elsewhere: Vec<(Key, Progress)>,
    /// Cells that were added and never run, by id.
    pub(super) unfilled: FxHashMap<String, Unfilled>,
    jobs_started: usize,
    is_closed: bool,
}

impl Runs {
    pub fn new(engine: Engine, post: Post, session: Session) -> Self {
        Runs {
            engine,
            post,
            session,
            plan: None,
            is_planning: false,
            plan_is_due: false,
            records: FxHashMap::default(),
            marked: FxHashMap::default(),
            refresh: None,
            refresh_is_due: false,
            job: None,
            wanted: IndexSet::new(),
            elsewhere: Vec::new(),
            unfilled: FxHashMap::default(),
            jobs_started: 0,
            is_closed: false,
        }
    }

    pub fn is_planning(&self) -> bool {
        self.is_planning
    }

    /// Whether the first plan is still to come, so that nothing is known of any cell.
    pub fn is_reading(&self) -> bool {
        self.is_planning && self.plan.is_none()
    }

    /// Whether cells that the user asked for are running or waiting to.
    pub fn is_computing(&self) -> bool {
        self.job.is_some() || !self.wanted.is_empty()
    }

    pub(super) fn follow(&mut self, session: &Session) {
        self.session = session.clone();
        self.plan_again();
    }

    pub(super) fn plan_again(&mut self) {
        self.plan_is_due = true;
        self.advance();
    }

    pub(super) fn fetch_again(&mut self) {
        self.refresh_is_due = true;
        self.advance();
    }

    pub(super) fn request(&mut self, ids: impl IntoIterator<Item = String>) {
        self.wanted.extend(ids);
        self.unfilled.retain(|id, _| !self.wanted.contains(id));
        self.plan_again();
    }

    /// Takes effect on the screen at once; the engine follows.
    pub(super) fn cancel(&mut self) -> bool {
        let was_active = self.is_computing() || self.refresh.is_some();
        self.wanted.clear();
        self.refresh_is_due = false;
        [self.job.take(), self.refresh.take()].into_iter().flatten().for_each(|job| job.cancel.request());
        was_active
    }

    /// Cancels, and starts nothing more.
    pub(super) fn close(&mut self) {
        self.is_closed = true;
        self.cancel();
    }

    pub(super) fn planned(&mut self, plan: Arc<Plan>) {
        self.is_planning = false;
        if !self.plan_is_due {
            // A renamed cell keeps its record.
            let gone = Vec::from_iter(self.records.extract_if(|id, _| plan.session.position(id).is_none()));
            for (_, record) in gone {
                if let Some(id) = id_at(&plan, record.address) {
                    self.records.entry(id.clone()).or_insert(record);
                }
            }
            if let Some(refresh) = self.refresh.take_if(|refresh| refresh.is_outdated(&plan)) {
                refresh.cancel.request();
            }
            // An edit alone lets a long run finish: it is stopped only to make way, or if its cells are gone.
            let is_moot = |job: &Job| !self.wanted.is_empty() || job.ids().all(|id| key_of(&plan, id).is_none());
            if let Some(job) = self.job.take_if(|job| job.is_outdated(&plan) && is_moot(job)) {
                job.cancel.request();
                self.wanted.extend(job.ids().cloned());
            }
            self.plan = Some(plan);
            self.mark_beaten();
            self.refresh_is_due = true;
        }
        self.advance();
    }

    /// Returns what the user should be told, if anything.
    pub(super) fn ran(&mut self, number: usize, event: Event) -> Option<String> {
        let is_refresh = self.refresh.as_ref().is_some_and(|job| job.number == number);
        let slot = if is_refresh { &mut self.refresh } else { &mut self.job };
        if matches!(event, Event::Ended) {
            self.refresh_is_due |= slot.take_if(|job| job.number == number).is_some() && !is_refresh;
            self.advance();
            return None;
        }
        let job = slot.as_mut().filter(|job| job.number == number)?;
        match event {
            Event::Started(index) => job.unfinished.get_mut(&index)?.has_started = true,
            Event::Progress(index, progress) => job.unfinished.get_mut(&index)?.progress = Some(progress),
            Event::Preview(index, output) => job.unfinished.get_mut(&index)?.preview = Some(output),
            Event::Finished(index, outcome) => {
                job.unfinished.remove(&index)?;
                let plan = job.plan.clone();
                self.record(plan, index, outcome);
            }
            Event::Notice(notice) => return Some(notice),
            Event::Ended => {}
        }
        None
    }

    fn record(&mut self, plan: Arc<Plan>, index: usize, outcome: Outcome) {
        let (id, key) = (plan.session.cells()[index].id.clone(), plan.steps[index].key);
        let address = plan.steps[index].address;
        let current = self.plan.as_ref().and_then(|plan| key_of(plan, &id));
        let is_overtaken = current != Some(key) && self.records.get(&id).map(|old| old.key) == current;
        // A skipped cell keeps its last result, and shows which input it waits for.
        if !is_overtaken && !matches!(outcome, Outcome::Skipped { .. }) {
            self.records.insert(id, Record { plan, key, address, outcome });
            self.mark_beaten();
        }
    }

    fn mark_beaten(&mut self) {
        let Some(plan) = &self.plan else { return };
        let outcomes: Vec<_> = (0..plan.steps.len()).map(|index| self.standing(plan, index).cloned()).collect();
        let marked = beaten(plan, &outcomes).into_iter();
        self.marked = marked.map(|(index, output)| (plan.session.cells()[index].id.clone(), output)).collect();
    }

    fn advance(&mut self) {
        if self.is_closed {
            return;
        }
        if !self.is_planning && std::mem::take(&mut self.plan_is_due) {
            let (engine, session) = (self.engine.clone(), self.session.clone());
            self.is_planning = true;
            self.post.spawn(move || Update::Planned(engine.plan(&session)));
        }
        let Some(plan) = self.plan.clone().filter(|_| !self.is_planning && self.refresh.is_none()) else { return };
        if std::mem::take(&mut self.refresh_is_due) {
            let lacking = (0..plan.steps.len()).filter(|&index| self.current(&plan, index).is_none());
            self.refresh = self.start(&plan, lacking.collect(), Mode::Cheap);
        }
        if self.refresh.is_none() && self.job.is_none() {
            let wanted: Vec<_> = self.wanted.drain(..).filter_map(|id| plan.session.position(&id)).collect();
            let mut needed = plan.needed(&wanted);
            needed.retain(|&index| !matches!(self.current(&plan, index), Some(Outcome::Done { .. })));
            self.job = self.start(&plan, needed, Mode::Compute);
        }
    }

    /// The outcome of a cell as that plan has it, if it is known.
    pub(super) fn current(&self, plan: &Plan, index: usize) -> Option<&Outcome> {
        let record = self.records.get(&plan.session.cells()[index].id)?;
        (record.key == plan.steps[index].key).then_some(&record.outcome)
    }

    /// As `current`, though it may still show an old id or comment, which the next refresh mends.
    pub(super) fn standing(&self, plan: &Plan, index: usize) -> Option<&Outcome> {
        let record = self.records.get(&plan.session.cells()[index].id)?;
        (record.address == plan.steps[index].address).then_some(&record.outcome)
    }

    fn start(&mut self, plan: &Arc<Plan>, cells: Vec<usize>, mode: Mode) -> Option<Job> {
        if cells.is_empty() {
            return None;
        }
        self.jobs_started += 1;
        let (number, report) = (self.jobs_started, self.post.reporter());
        let unfinished = cells.iter().map(|&index| (index, Underway::default())).collect();
        let request = Request { cells, mode, previews: true };
        let cancel = self.engine.spawn(plan.clone(), request, move |event| report(Update::Ran(number, event)));
        Some(Job { number, cancel, plan: plan.clone(), unfinished })
    }
}
