//! Saving, quitting, exporting and copying.

use std::path::PathBuf;

use super::document::text_of;
use super::menu::{Action, Then};
use super::{Effect, Item, Menu, Mode, Purpose, Update, Workbench};
use crate::cells::Block;
use crate::notebook::{Export, Format, Overwrite, Session};
use crate::table::Table;
use crate::tui::commands::Command;
use crate::work::{Error, Result, count, listed};

/// Terminals drop an OSC 52 sequence past about 100,000 characters, which is this much text.
const MOST_COPIED: usize = 74_000;

impl Workbench {
    pub(super) fn save(&mut self, then: Then) -> Result<()> {
        if then == Then::Detach && self.runs.engine.cache.is_none() {
            return Err(Error::new("A background run hands back its results through the cache, which is turned off."));
        }
        self.watch.accesses += 1;
        self.document.observe(text_of(self.session().path())?);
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
        self.mode = Mode::Menu(Menu::question("Changed outside", message, answers));
        Ok(())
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
        self.mode = Mode::Menu(Menu::prompt("Save as", "", Purpose::SaveAs(then), &path));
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
        self.watch.accesses += 1;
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
        answers.push(match (is_edited, is_computing) {
            (true, _) => Item::new("Q", "Quit without saving", "The edits are lost", Action::QuitUnsaved),
            (false, true) => Item::new("Q", "Stop and quit", "Finished parts are kept", Action::QuitUnsaved),
            (false, false) => return self.effects.push(Effect::Quit),
        });
        self.mode = Mode::Menu(Menu::question("Quit", facts.join(" "), answers));
    }

    pub(super) fn quit_unsaved(&mut self) {
        self.document.forsake();
        self.effects.push(Effect::Quit);
    }

    pub(super) fn ask_for_folder(&mut self) {
        let name = self.session().path().file_stem().unwrap_or_default().to_string_lossy() + "-results";
        let message =
            format!("Writes report.html, results.json, and each cell's tables and figures.{}", self.left_out());
        self.mode = Mode::Menu(Menu::prompt("Export to a folder", &message, Purpose::Export, &name));
    }

    /// What an export lacks, on a line of its own; empty if every cell is in it.
    pub(super) fn left_out(&self) -> String {
        let lacking = self.runs.outcomes().into_iter().enumerate().filter(|(_, outcome)| outcome.is_none());
        let ids: Vec<_> = lacking.map(|(cell, _)| format!("`{}`", self.id(cell))).collect();
        if ids.is_empty() {
            return String::new();
        }
        let (cells, run) = (count(ids.len(), "cell"), self.key_for(Command::RunAll));
        format!("\nIt leaves out {cells} without a current result: {}. Among the cells, {run} runs all.", listed(ids))
    }

    pub(super) fn export(&mut self, folder: PathBuf) -> Result<()> {
        let plan = self.runs.plan.clone().filter(|_| !self.runs.is_planning());
        let plan = plan.ok_or_else(|| Error::new("The session's files are still being read."))?;
        let outcomes = self.runs.outcomes();
        self.exports += 1;
        self.inform("Writing…");
        self.post.spawn(move || {
            let export = Export {
                folder: &folder,
                overwrite: Overwrite::Never,
                formats: &[Format::Pdf, Format::Png],
                other_inputs: &[],
            };
            Update::Exported(folder.clone(), export.write(&plan, &outcomes), export.warning(&outcomes))
        });
        Ok(())
    }

    /// Copies the table that the cell shows, or else its model.
    pub(super) fn copy_cell(&mut self) -> Result<()> {
        let output = self.runs.output(self.focus).cloned();
        let output = output.ok_or_else(|| {
            Error::new(format!("There is no current result. {} runs the cell.", self.key_for(Command::Run)))
        })?;
        let shown = output.summary.iter().find_map(|block| match block {
            Block::Table(table) => Some(table),
            Block::Preview(name) => output.tables.get(name),
            _ => None,
        });
        match (shown.or(output.tables.values().next()), output.summary.first()) {
            (Some(table), _) => self.copy_table(table),
            (_, Some(Block::ModelText(text) | Block::Markdown(text))) => self.copy(text.clone(), "the text"),
            _ => Err(Error::new("This cell has no table.")),
        }
    }

    pub(super) fn copy_table(&mut self, table: &Table) -> Result<()> {
        // Each value takes a byte at least, so a table past this is refused without being written out.
        if table.rows() * table.columns().len() > MOST_COPIED {
            return Err(self.too_large_to_copy());
        }
        let mut csv = Vec::new();
        table.write_csv(&mut csv).map_err(|cause| Error::new(cause.to_string()))?;
        self.copy(String::from_utf8_lossy(&csv).into_owned(), &count(table.rows(), "row"))
    }

    fn copy(&mut self, text: String, what: &str) -> Result<()> {
        if text.len() > MOST_COPIED {
            return Err(self.too_large_to_copy());
        }
        self.effects.push(Effect::Copy(text));
        self.inform(format!("Sent {what} to the terminal's clipboard. In tmux that needs `set-clipboard on`."));
        Ok(())
    }

    fn too_large_to_copy(&self) -> Error {
        Error::new(format!(
            "That is too much for a terminal's clipboard. {} exports it.",
            self.key_for(Command::Export)
        ))
    }
}
