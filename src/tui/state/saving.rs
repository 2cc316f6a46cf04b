//! Saving and quitting.

use std::path::PathBuf;

use super::menu::{Action, Then};
use super::{Effect, Item, Menu, Mode, Purpose, Workbench};
use crate::notebook::Session;
use crate::tui::commands::Command;
use crate::work::{Error, Result};

impl Workbench {
    pub(super) fn save(&mut self, then: Then) -> Result<()> {
        if then == Then::Detach {
            self.check_detachable()?;
        }
        self.polling.accesses += 1;
        self.document.observe(self.session().text_on_disk()?);
        if !self.document.is_in_conflict() {
            return self.overwrite(then);
        }
        let message = format!("{} has been changed by someone else, or by another workbench.", self.document.name());
        let undo = format!("{} brings mine back", self.key_for(Command::Undo));
        let answers = vec![
            Item::new("a", "Save mine under another name", "Keeps both", Action::SaveAs(then)),
            Item::new("t", "Take theirs", undo, Action::Reload),
            Item::new("O", "Overwrite theirs", "Their change is lost", Action::Overwrite(then)),
        ];
        // This closes any zoom view, whose cell their version may lack.
        self.mode = Mode::Menu(Menu::question("Changed outside", message, answers));
        Ok(())
    }

    /// A background run that cannot start would say so only in its log, after the user has left.
    fn check_detachable(&self) -> Result<()> {
        if self.runs.engine.cache.is_none() {
            return Err(Error::new("A background run hands back its results through the cache, which is turned off."));
        }
        let Some(entry) = self.session().cells().iter().find(|entry| !entry.is_readable()) else { return Ok(()) };
        Err(Error::new(format!("Mend or delete `{}` first: its settings cannot be read.", entry.id)))
    }

    pub(super) fn overwrite(&mut self, then: Then) -> Result<()> {
        let elsewhere = format!("{} saves it elsewhere", self.key_for(Command::SaveAs));
        self.document.overwrite().map_err(|error| Error::new(format!("{}; {elsewhere}", error.brief())))?;
        self.saved(then);
        Ok(())
    }

    pub(super) fn ask_for_name(&mut self, then: Then) {
        let path = self.session().path();
        let path = path.strip_prefix(&self.setup.folders.working).unwrap_or(path).display().to_string();
        self.show_menu(Menu::prompt("Save as", "", Purpose::SaveAs(then), &path));
    }

    pub(super) fn save_as(&mut self, mut path: PathBuf, then: Then) -> Result<()> {
        if !Session::is_file(&path) && !path.is_dir() {
            path.add_extension("toml");
        }
        if path.symlink_metadata().is_ok() {
            return Err(Error::new(format!("{} exists already. Choose another name.", path.display())));
        }
        self.document.save_as(&path)?;
        self.session_changed();
        self.saved(then);
        Ok(())
    }

    fn saved(&mut self, then: Then) {
        self.polling.accesses += 1;
        self.store.note_recent(self.document.session().path());
        self.inform(format!("Saved {}.", self.document.name()));
        self.effects.extend(match then {
            Then::Stay => None,
            Then::Quit => Some(Effect::Quit),
            Then::Detach => Some(Effect::Detach),
        });
    }

    pub(super) fn reload(&mut self) -> Result<()> {
        let id = self.focused().map(|entry| entry.id.clone()).unwrap_or_default();
        self.document.reload(self.focus)?;
        self.focus = self.session().position(&id).unwrap_or(self.focus);
        self.session_changed();
        let (name, undo) = (self.document.name(), self.key_for(Command::Undo));
        self.inform(format!("{name} was changed outside, and has been read again. {undo} goes back."));
        Ok(())
    }

    pub(super) fn quit(&mut self) {
        let (is_edited, is_computing) = (self.document.is_edited(), self.runs.is_computing());
        let mut answers = Vec::new();
        let mut facts = Vec::new();
        if is_edited {
            facts.push(format!("{} has unsaved edits.", self.document.name()));
            answers.push(Item::new("s", "Save and quit", "", Action::Save(Then::Quit)));
        }
        if is_computing {
            facts.push("Cells are still running.".to_owned());
            let detail = "Save, quit, and finish in the background";
            answers.push(Item::new("d", "Detach", detail, Action::Save(Then::Detach)));
        }
        let leave = Action::Command(Command::QuitUnsaved);
        answers.push(match (is_edited, is_computing) {
            (true, _) => Item::new("Q", "Quit without saving", "The edits are lost", leave),
            (false, true) => Item::new("Q", "Stop and quit", "Finished parts are kept", leave),
            (false, false) => return self.effects.push(Effect::Quit),
        });
        self.show_menu(Menu::question("Quit", facts.join(" "), answers));
    }
}
