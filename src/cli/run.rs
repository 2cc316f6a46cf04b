//! `fitbook run`: a session from top to bottom, without a terminal.

use std::path::PathBuf;
use std::sync::Arc;

use super::args::Replay;
use super::console::{self, Meter};
use super::failure::Failure;
use super::page::Page;
use super::signals::Interrupt;
use crate::cells::Output;
use crate::notebook::{
    self, Engine, Entry, Event, Export, Outcome, Overwrite, Plan, Reference, Request, Results, Session,
};
use crate::work::{Diagnostic, Error, Result, count, merged, quoted};

const DIFFERENCES_SHOWN: usize = 30;

impl Replay {
    /// The session as `--set` changes it.
    pub fn amended(&self, session: Session) -> Result<Session, Failure> {
        let session = self.set.iter().try_fold(session, |session, assignment| session.overridden(assignment));
        let checked = session.and_then(|session| session.check().map(|()| session));
        checked.map_err(Failure::Unreadable)
    }
}

pub struct Replayer<'a> {
    options: &'a Replay,
    reference: Option<Reference>,
    engine: Engine,
    interrupt: Interrupt,
    /// What the session reads without `--set`. That is still the user's data when another file stands in for it.
    own_inputs: Vec<PathBuf>,
    /// How the first cell came out when it was run ahead. The replay finds it in memory, and would call it cached.
    first: Option<Outcome>,
}

impl<'a> Replayer<'a> {
    /// `session` is as it was before `--set`.
    pub fn new(options: &'a Replay, session: &Session) -> Result<Self, Failure> {
        let reference = options.compare.as_deref().map(Reference::read).transpose().map_err(Failure::Unreadable)?;
        let (_, engine) = options.machine.engine().map_err(Failure::Unreadable)?;
        let own_inputs = options.out.iter().flat_map(|_| notebook::files_named_in(session)).collect();
        Ok(Replayer { options, reference, engine, interrupt: Interrupt::listen()?, own_inputs, first: None })
    }

    fn export(&self) -> Option<Export<'_>> {
        let overwrite = if self.options.force { Overwrite::Forced } else { Overwrite::Unforced };
        let folder = self.options.out.as_deref()?;
        Some(Export { folder, overwrite, formats: &self.options.figures, other_inputs: &self.own_inputs })
    }

    /// The cells to run, once `--out` is known to have room for them: better to learn that now than after hours.
    fn request(&self, plan: &Plan) -> Result<Request, Failure> {
        let chosen: Result<Vec<usize>> = self.options.only.iter().map(|id| plan.session.find(id)).collect();
        let chosen = chosen.map_err(Failure::Unreadable)?;
        let all = Request::all(plan);
        let request = if chosen.is_empty() { all } else { Request { cells: chosen, ..all } };
        self.export().map_or(Ok(()), |export| export.check(plan, &request.cells))?;
        Ok(request)
    }

    fn write(&self, plan: &Plan, outcomes: &[Option<Outcome>], agrees: bool) -> Result<()> {
        let Some(export) = self.export() else { return Ok(()) };
        let folder = export.folder.display();
        // After `--only`, agreement says nothing of the cells that would be lost.
        let is_confirmed = agrees && outcomes.iter().all(Option::is_some);
        if self.options.compare.as_deref().is_some_and(|reference| export.replaces(reference)) && !is_confirmed {
            console::say(&format!("wrote nothing to {folder}, so that the reference there stays as it was"));
            return Ok(());
        }
        let written = Meter::during("--out", || export.write(plan, outcomes))?;
        export.warning(outcomes).inspect(|warning| console::say(&format!("warning: {warning}")));
        console::say(&format!("wrote {} to {folder}", count(written.len(), "file")));
        Ok(())
    }

    /// Records in `--out` that the second cell could not be made, so that no older results pass for this run's.
    pub fn fail_after_first(&self, session: &Session, error: &Error) -> Result<()> {
        let mut outcomes = vec![self.first.clone(), Some(Outcome::Failed(error.clone()))];
        outcomes.resize(session.cells().len(), Some(Outcome::Skipped { input: session.cells()[1].id.clone() }));
        self.write(&self.engine.plan(session), &outcomes, false)
    }

    /// It reads and hashes every file of the session.
    fn plan(&self, session: &Session) -> Arc<Plan> {
        Meter::during("files", || self.engine.plan(session))
    }

    /// Runs the first cell ahead of the replay, which prints its result.
    pub fn first_output(&mut self, session: &Session) -> Result<Option<&Output>, Failure> {
        let plan = self.plan(session);
        let request = Request { cells: vec![0], ..self.request(&plan)? };
        let run = || self.engine.run(&plan, &request, &self.interrupt.cancel, &mut drop);
        self.first = Meter::during(&session.cells()[0].id, run).swap_remove(0);
        self.obey_interrupt();
        Ok(self.first.as_ref().and_then(|outcome| outcome.result().ok()))
    }

    pub fn replay(&self, session: &Session) -> Result<(), Failure> {
        let plan = self.plan(session);
        let request = self.request(&plan)?;

        let page = (!self.options.json).then(Page::for_standard_output);
        let mut printed = page.as_ref().map_or(Ok(()), |page| page.title(session.title()));
        let mut meter: Option<Meter> = None;
        let (mut outcomes, mut has_news) = (vec![None; plan.steps.len()], false);
        self.engine.run(&plan, &request, &self.interrupt.cancel, &mut |event| match event {
            Event::Started(cell) => meter = Some(Meter::new(&session.cells()[cell].id)),
            Event::Progress(_, progress) => meter.iter().for_each(|meter| meter.show(&progress)),
            Event::Notice(notice) => {
                has_news = true;
                meter.as_ref().map_or_else(|| console::say(&notice), |meter| meter.say(&notice));
            }
            Event::Finished(cell, outcome) => {
                meter = None;
                let outcome = outcomes[cell].insert(self.first.clone().filter(|_| cell == 0).unwrap_or(outcome));
                if let (Some(page), Ok(())) = (&page, &printed) {
                    printed = page.cell(&session.cells()[cell], outcome);
                }
                complain(&session.cells()[cell], outcome);
            }
            Event::Ended => meter = None,
            Event::Preview(..) => {}
        });
        self.obey_interrupt();
        if self.engine.slurm.is_some() && !has_news {
            console::say("nothing was sent to Slurm: no round of tasks outlasted the config file's `local_seconds`");
        }

        for (cell, marked) in notebook::beaten(&plan, &outcomes) {
            console::say(&format!("warning in `{}`: {}", session.cells()[cell].id, marked.warnings[0]));
            outcomes[cell] = outcomes[cell].take().map(|outcome| outcome.showing(marked));
        }
        let results = Results { session, outcomes: &outcomes };
        if self.options.json {
            printed = console::emit(|out| results.write(out));
        }
        let disagreement = self.disagreement(&results);
        let written = self.write(&plan, &outcomes, disagreement.is_none());
        self.obey_interrupt();
        let unwritten = [written, printed].into_iter().filter_map(Result::err);
        let mut faults = self.faults(&results);
        faults.extend(disagreement.into_iter().chain(unwritten.flat_map(|error| error.diagnostics().to_vec())));
        if faults.is_empty() { Ok(()) } else { Err(Error::Failed(faults).into()) }
    }

    fn obey_interrupt(&self) {
        let kept = "stopped; the finished work is in the cache, and the same command goes on from there";
        self.interrupt.obey(if self.engine.cache.is_some() { kept } else { "stopped" });
    }

    /// What the cells did to deserve an exit status of 1.
    fn faults(&self, results: &Results) -> Vec<Diagnostic> {
        let ids = |test: fn(&Outcome) -> bool| {
            quoted(results.cells().filter(|(_, outcome)| test(outcome)).map(|(entry, _)| &entry.id))
        };
        let failed = ids(|outcome| matches!(outcome, Outcome::Failed(_)));
        let skipped = ids(|outcome| matches!(outcome, Outcome::Skipped { .. }));
        let unsound = ids(|outcome| outcome.output().is_some_and(|output| output.unsound));
        let mut faults = Vec::new();
        if !failed.is_empty() {
            let so = if skipped.is_empty() { String::new() } else { format!(", so {skipped} did not run") };
            faults.push(format!("{failed} failed{so}"));
        }
        if self.options.strict && !unsound.is_empty() {
            let why = "a fit did not converge, a group failed or a posterior is not trusted";
            faults.push(format!("--strict: in {unsound}, {why}"));
        }
        faults.into_iter().map(Diagnostic::new).collect()
    }

    /// What `--compare` objects to.
    fn disagreement(&self, results: &Results) -> Option<Diagnostic> {
        let path = self.options.compare.as_ref()?.display();
        let differences = self.reference.as_ref()?.differences(results, self.options.tolerance);
        if differences.is_empty() {
            console::say(&format!("the results agree with {path}"));
            return None;
        }
        let shown: String = differences.iter().take(DIFFERENCES_SHOWN).flat_map(|line| ["\n  ", line]).collect();
        let fields = count(differences.len(), "field");
        Some(Diagnostic::new(format!("the results differ from {path} in {fields}:{shown}")))
    }
}

fn complain(entry: &Entry, outcome: &Outcome) {
    if let Outcome::Failed(error) = outcome {
        error.diagnostics().iter().for_each(|fault| console::say(&format!("error in `{}`: {fault}", entry.id)));
    }
    for warning in outcome.output().iter().flat_map(|output| merged(&output.warnings)) {
        console::say(&format!("warning in `{}`: {warning}", entry.id));
    }
}
