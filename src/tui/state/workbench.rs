//! All that the workbench knows, and how updates and edits change it.

use std::path::Path;

use super::checks::Checks;
use super::editor::{with_remark, with_text};
use super::outline::Outline;
use super::post::Polling;
use super::trial::Trials;
use super::tune::with_starts;
use super::{Document, Editor, Form, Menu, Post, Purpose, Runs, Store, Tuner, Update, Zoom};
use crate::notebook::{Engine, Entry, Event, Session};
use crate::tui::Setup;
use crate::tui::commands::{Command, Scope};
use crate::tui::keys::Key;
use crate::work::Result;

pub enum Mode {
    Cells,
    Text(Editor),
    Form(Form),
    Tune(Tuner),
    Zoom(Zoom),
    Menu(Menu),
}

/// What only the terminal can do.
#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    Quit,
    /// Quit, and run the saved session in the background.
    Detach,
    /// Give the terminal back to the shell, until the job is resumed.
    Suspend,
    Copy(String),
    /// To be answered with [`Workbench::edited_outside`].
    Edit {
        text: String,
        suffix: &'static str,
    },
}

/// A message that stays until the next key.
pub struct Notice {
    pub text: String,
    pub is_warning: bool,
}

/// A position in lines. The state moves it, and the view, which knows the heights, sets its limit.
#[derive(Debug, Clone, Copy, Default)]
pub struct Scroll {
    pub at: usize,
    pub most: usize,
}

pub struct Workbench {
    pub(in crate::tui) setup: Setup,
    pub(in crate::tui) document: Document,
    pub(in crate::tui) runs: Runs,
    pub(in crate::tui) store: Store,
    pub(in crate::tui) mode: Mode,
    /// Covers the screen while it is open.
    pub(in crate::tui) help: Option<Scroll>,
    pub(in crate::tui) focus: usize,
    /// Within the focused cell, if that is taller than the screen.
    pub(in crate::tui) reading: Scroll,
    pub(in crate::tui) outline: Outline,
    pub(in crate::tui) notice: Option<Notice>,
    /// The start of a binding of several keys.
    pub(in crate::tui) pending: Vec<Key>,
    /// Columns and rows.
    pub(in crate::tui) size: (u16, u16),
    pub(super) post: Post,
    pub(super) trials: Trials,
    pub(super) polling: Polling,
    /// The number of the latest question about a table. An answer to any other comes too late.
    pub(super) question: usize,
    pub(in crate::tui) checks: Checks,
    /// The cell's id and the key of the setting that a form last changed.
    pub(super) last_filled: Option<(String, String)>,
    /// The last key ran a form's cell.
    pub(super) awaits_form_run: bool,
    pub(super) exports: usize,
    /// There may be edits that the recovery file lacks.
    pub(super) is_touched: bool,
    pub(super) effects: Vec<Effect>,
}

impl Workbench {
    /// Opens a session or a data file, or else the start screen.
    pub fn new(setup: Setup, engine: Engine, post: Post, file: Option<&Path>) -> Result<Workbench> {
        let blank = Session::blank_in(&setup.folders.working, "session");
        let mut workbench = Workbench {
            runs: Runs::new(engine, post.clone(), blank.clone()),
            document: Document::new(blank, false),
            store: Store::new(setup.folders.state.clone()),
            setup,
            mode: Mode::Cells,
            help: None,
            focus: 0,
            reading: Scroll::default(),
            outline: Outline::default(),
            notice: None,
            pending: Vec::new(),
            size: (80, 24),
            post,
            trials: Trials::default(),
            polling: Polling::default(),
            question: 0,
            checks: Checks::default(),
            last_filled: None,
            awaits_form_run: false,
            exports: 0,
            is_touched: false,
            effects: Vec::new(),
        };
        match file {
            Some(file) => workbench.open(file)?,
            None => workbench.show_start(),
        }
        Ok(workbench)
    }

    pub fn session(&self) -> &Session {
        self.document.session()
    }

    /// Whether an [`Update`] is still to come.
    pub fn is_busy(&self) -> bool {
        self.post.is_awaited()
    }

    pub(in crate::tui) fn is_exporting(&self) -> bool {
        self.exports > 0
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.size = (columns, rows);
        match &mut self.mode {
            Mode::Zoom(zoom) => zoom.resize(self.size),
            Mode::Menu(menu) => menu.behind.iter_mut().for_each(|zoom| zoom.resize(self.size)),
            _ => {}
        }
    }

    /// To be called twice a second. Tells whether anything on the screen may have changed.
    pub fn tick(&mut self) -> bool {
        self.poll();
        std::mem::take(&mut self.is_touched) && self.keep_edits().map_err(|error| self.warn(error.brief())).is_err()
    }

    /// Tells whether anything on the screen may have changed.
    pub fn update(&mut self, update: Update) -> bool {
        self.post.note_taken(&update);
        self.checks.is_due |= matches!(update, Update::Planned(_) | Update::Ran(_, Event::Finished(..)));
        match update {
            Update::Polled(poll) => return self.polled(poll),
            Update::Planned(plan) => self.runs.planned(plan),
            Update::Ran(job, event) => self.runs.ran(job, event).into_iter().for_each(|notice| self.warn(notice)),
            Update::Tried(outcome) => {
                match (self.trials.ended(), outcome, &mut self.mode) {
                    (true, Some(outcome), Mode::Text(editor)) => editor.checked(outcome),
                    (true, Some(outcome), Mode::Tune(tuner)) => tuner.tried(outcome),
                    _ => {}
                }
                self.trials.advance(&self.runs.engine, &self.post);
            }
            Update::Checked(faults) => (self.checks.faults, self.checks.is_running) = (faults, false),
            Update::Answered(number, answer) => self.answered(number, answer),
            Update::Exported(folder, written, warning) => self.exported(&folder, written, warning),
        }
        self.follow_result();
        self.check_models();
        self.reopen_failed_form();
        true
    }

    /// Cancels all work, as the last thing before quitting.
    pub fn stop(&mut self) {
        self.runs.close();
        self.trials.abandon();
    }

    pub(in crate::tui) fn focused(&self) -> Option<&Entry> {
        self.session().cells().get(self.focus)
    }

    pub(in crate::tui) fn scope(&self) -> Scope {
        match self.mode {
            Mode::Cells => Scope::Cells,
            Mode::Text(_) => Scope::Text,
            Mode::Form(_) => Scope::Form,
            Mode::Tune(_) => Scope::Tune,
            Mode::Zoom(_) => Scope::Zoom,
            Mode::Menu(_) => Scope::Menu,
        }
    }

    /// The key of a command among the cells, in the marks that make it stand out in a message.
    pub(in crate::tui) fn key_for(&self, command: Command) -> String {
        format!("`{}`", self.setup.keymap.key(Scope::Cells, command))
    }

    pub(super) fn inform(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), is_warning: false });
    }

    pub(in crate::tui) fn warn(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), is_warning: true });
    }

    pub(super) fn report(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.warn(error.brief());
        }
    }

    pub(super) fn go_to(&mut self, cell: usize) {
        self.focus = cell.min(self.session().cells().len().saturating_sub(1));
        self.reading = Scroll::default();
    }

    /// Makes an edit, as one step of undo.
    pub(super) fn commit(&mut self, session: Session) {
        if self.document.commit(session, self.focus) {
            self.session_changed();
        }
    }

    pub(super) fn session_changed(&mut self) {
        self.runs.follow(self.document.session());
        self.go_to(self.focus);
        self.is_touched = true;
    }

    /// Has the focused cell of a scratch session run, for the editor that is open.
    pub(super) fn try_out(&mut self, scratch: impl FnOnce() -> Result<Session> + Send + 'static) {
        self.trials.next = Some((Box::new(scratch), self.focus));
        self.trials.advance(&self.runs.engine, &self.post);
    }

    /// The session with whatever is being typed or tuned in it.
    pub(super) fn draft(&self) -> Result<Session> {
        let (session, cell) = (self.session(), self.focus);
        match &self.mode {
            Mode::Text(editor) => with_text(session, cell, &editor.typing.text()),
            Mode::Form(form) => form.applied(session, cell),
            Mode::Tune(tuner) => with_starts(&tuner.dials, session, cell),
            Mode::Menu(Menu { purpose: Purpose::Unreadable(text), .. }) => with_remark(session, cell, text),
            _ => Ok(session.clone()),
        }
    }

    /// Closes an editor, keeping what was done in it. If that cannot be kept, the editor stays open.
    pub(super) fn close_editor(&mut self) -> Result<()> {
        let draft = self.draft()?;
        self.trials.abandon();
        self.mode = Mode::Cells;
        self.commit(draft);
        Ok(())
    }
}
