//! Opening a cell's text in place or in `$EDITOR`, and the commands there.

use super::editor::{is_written, with_edit, with_text};
use super::menu::Action;
use super::outline::Spot;
use super::{Editor, Effect, Item, Menu, Mode, Purpose, Typing, Workbench};
use crate::cells::Role;
use crate::table::Table;
use crate::tui::commands::Command;
use crate::work::{Error, Result};

impl Workbench {
    pub(super) fn edit(&mut self) {
        match self.outline.found.take().map_or(Spot::Anywhere, |found| found.spot) {
            Spot::Text(row, at) => {
                self.open_editor();
                self.type_with(|typing| typing.go_to(row, at));
            }
            Spot::Setting(key) => self.open_form(Some(&key)),
            Spot::Anywhere if let Some((model, row, at)) = self.fault_in_text() => {
                let complaint = self.faults_of(model).first().filter(|fault| fault.unknown.is_none()).cloned();
                self.go_to(model);
                self.open_editor();
                self.type_with(|typing| typing.go_to(row, at));
                // The editor's own check does not solve the model, so it would not show this.
                complaint.into_iter().for_each(|fault| self.warn(Error::from(fault).brief()));
            }
            Spot::Anywhere if self.focused().is_some_and(is_written) => self.open_editor(),
            Spot::Anywhere => self.open_form(None),
        }
    }

    pub(super) fn open_editor(&mut self) {
        let entry = &self.session().cells()[self.focus];
        self.mode = Mode::Text(Editor {
            typing: Typing::lines_of(entry.text()),
            is_model: self.serves(self.focus, Role::Model),
            findings: Vec::new(),
            whole: entry.settings.contains_key("use").then(String::new),
            last_checked: None,
            table: self.table_for_model().cloned().unwrap_or_default(),
        });
        self.check_model();
    }

    /// The data of the first cell that pairs the focused model with some, or else the nearest.
    fn table_for_model(&self) -> Option<&Table> {
        let reads_model = |&cell: &usize| cell != self.focus && self.runs.needs(cell).contains(&self.focus);
        let reader = (self.focus..self.session().cells().len()).find(reads_model);
        let data = self.runs.neighbour(reader.unwrap_or(self.focus), Role::Data)?;
        self.table_of(data)
    }

    pub(super) fn check_model(&mut self) {
        let Mode::Text(editor @ Editor { is_model: true, .. }) = &mut self.mode else { return };
        let text = editor.typing.text();
        if editor.last_checked.replace(text.clone()).as_ref() != Some(&text) {
            let (session, cell) = (self.session().clone(), self.focus);
            self.try_out(move || with_text(&session, cell, &text));
        }
    }

    pub(super) fn text_command(&mut self, command: Command) -> Result<()> {
        let Mode::Text(editor) = &mut self.mode else { return Ok(()) };
        match command {
            Command::Undo => editor.typing.undo(),
            Command::Redo => editor.typing.redo(),
            Command::Declare => editor.declare()?,
            Command::Save => return self.close_editor().and_then(|()| self.cells_command(command)),
            _ => return self.close_editor(),
        }
        self.check_model();
        Ok(())
    }

    /// Hands out the cell's text if it is mainly that, or else its TOML; or again a version that was not accepted.
    pub(super) fn edit_outside(&mut self, again: Option<String>) {
        let entry = &self.session().cells()[self.focus];
        let (text, suffix) = match (is_written(entry), entry.kind.name) {
            (false, _) => (self.session().cell_text(self.focus), ".toml"),
            (true, "note") => (entry.text(), ".md"),
            (true, "model") => (entry.text(), ".model"),
            (true, _) => (entry.text(), ".txt"),
        };
        self.effects.push(Effect::Edit { text: again.unwrap_or_else(|| text.to_owned()), suffix });
    }

    /// Takes back the text of an [`Effect::Edit`].
    pub fn edited_outside(&mut self, text: String) {
        match with_edit(self.session(), self.focus, &text) {
            Ok(session) => self.commit(session),
            Err(error) => {
                let answers = vec![
                    Item::new("e", "Edit it again", "", Action::EditAgain(text.clone())),
                    Item::new("D", "Discard the edit", "", Action::Nothing),
                ];
                let question = Menu::question("The edit cannot be read", error.brief(), answers);
                self.show_menu(Menu { purpose: Purpose::Unreadable(text), ..question });
                self.is_touched = true;
            }
        }
    }
}
