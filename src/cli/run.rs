//! `fitbook run`: a session from top to bottom, without a terminal.

use super::Failure;
use super::args::Replay;
use super::console::{self, Meter};
use super::plain::Page;
use super::signals::Interrupt;
use crate::cells::Output;
use crate::notebook::{self, Engine, Entry, Event, Outcome, Reference, Request, Results, Session};
use crate::work::{Diagnostic, Error, Result, count, listed};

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
    /// How the first cell came out when it was run ahead. The replay finds it in memory, and would call it cached.
    first: Option<Outcome>,
}

impl<'a> Replayer<'a> {
    pub fn new(options: &'a Replay) -> Result<Self, Failure> {
        let reference = options.compare.as_deref().map(Reference::read).transpose().map_err(Failure::Unreadable)?;
        let (_, engine) = options.machine.engine().map_err(Failure::Unreadable)?;
        Ok(Replayer { options, reference, engine, interrupt: Interrupt::listen()?, first: None })
    }

    /// Runs the first cell ahead of the replay, in silence.
    pub fn first_output(&mut self, session: &Session) -> Option<&Output> {
        let plan = self.engine.plan(session);
        let request = Request { cells: vec![0], ..Request::all(&plan) };
        self.first = self.engine.run(&plan, &request, &self.interrupt.cancel, &mut drop).swap_remove(0);
        self.obey_interrupt();
        self.first.as_ref()?.result().ok()
    }

    pub fn replay(&self, session: &Session) -> Result<(), Failure> {
        let chosen: Result<Vec<usize>> = self.options.only.iter().map(|id| session.find(id)).collect();
        let chosen = chosen.map_err(Failure::Unreadable)?;
        let plan = self.engine.plan(session);
        let mut request = Request::all(&plan);
        if !chosen.is_empty() {
            request.cells = chosen;
        }

        // Better to learn now than after hours of work.
        if let Some(folder) = &self.options.out {
            std::fs::create_dir_all(folder).map_err(|cause| Error::cannot("make the folder", folder, cause))?;
        }

        let page = (!self.options.json).then(Page::for_standard_output);
        let mut printed = page.as_ref().map_or(Ok(()), |page| page.title(session.title()));
        let mut meter: Option<Meter> = None;
        let (mut outcomes, mut has_news) = (vec![None; plan.steps.len()], false);
        self.engine.run(&plan, &request, &self.interrupt.cancel, &mut |event| match event {
            Event::Started(cell) => meter = Some(Meter::new(&session.cells()[cell].id)),
            Event::Progress(_, progress) => meter.iter_mut().for_each(|meter| meter.show(&progress)),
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

        let results = Results { session, outcomes: &outcomes };
        if self.options.json {
            printed = console::emit(|out| results.write(out));
        }
        if let Some(folder) = &self.options.out {
            let written = notebook::export(&plan, &outcomes, folder)?;
            console::say(&format!("wrote {} to {}", count(written.len(), "file"), folder.display()));
        }
        printed?;
        self.obey_interrupt();
        let faults = self.faults(&results);
        if faults.is_empty() { Ok(()) } else { Err(Error::Failed(faults).into()) }
    }

    fn obey_interrupt(&self) {
        let kept = "stopped; the finished work is in the cache, and the same command goes on from there";
        self.interrupt.obey(if self.engine.cache.is_some() { kept } else { "stopped" });
    }

    /// The reasons for an exit status of 1.
    fn faults(&self, results: &Results) -> Vec<Diagnostic> {
        let ids = |test: fn(&Outcome) -> bool| -> Vec<String> {
            results.cells().filter(|(_, outcome)| test(outcome)).map(|(entry, _)| format!("`{}`", entry.id)).collect()
        };
        let failed = ids(|outcome| matches!(outcome, Outcome::Failed(_)));
        let skipped = ids(|outcome| matches!(outcome, Outcome::Skipped { .. }));
        let unsound = ids(|outcome| outcome.output().is_some_and(|output| output.unsound));
        let mut faults = Vec::new();
        if !failed.is_empty() {
            let so = if skipped.is_empty() { String::new() } else { format!(", so {} did not run", listed(skipped)) };
            faults.push(format!("{} failed{so}", listed(failed)));
        }
        if self.options.strict && !unsound.is_empty() {
            faults.push(format!("--strict: in {}, a fit did not converge or a group failed", listed(unsound)));
        }
        if let Some((reference, path)) = self.reference.as_ref().zip(self.options.compare.as_ref()) {
            let differences = reference.differences(results, self.options.tolerance);
            let shown: String = differences.iter().take(DIFFERENCES_SHOWN).flat_map(|line| ["\n  ", line]).collect();
            match differences.len() {
                0 => console::say(&format!("the results agree with {}", path.display())),
                n => {
                    faults.push(format!("the results differ from {} in {}:{shown}", path.display(), count(n, "field")))
                }
            }
        }
        faults.into_iter().map(Diagnostic::new).collect()
    }
}

fn complain(entry: &Entry, outcome: &Outcome) {
    if let Outcome::Failed(error) = outcome {
        error.diagnostics().iter().for_each(|fault| console::say(&format!("error in `{}`: {fault}", entry.id)));
    }
    for warning in outcome.output().iter().flat_map(|output| &output.warnings) {
        console::say(&format!("warning in `{}`: {warning}", entry.id));
    }
}
