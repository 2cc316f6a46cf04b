//! Taking results away: to a folder, or to the clipboard.

use std::path::{Path, PathBuf};

use super::{Effect, Menu, Purpose, Update, Workbench};
use crate::cells::Block;
use crate::notebook::{Export, Format, Overwrite};
use crate::table::Table;
use crate::tui::commands::Command;
use crate::work::{Error, Result, count, quoted};

/// Terminals drop an OSC 52 sequence past about 100,000 characters, which is this much text.
const MOST_COPIED: usize = 74_000;

impl Workbench {
    pub(super) fn ask_for_folder(&mut self) {
        let name = self.session().path().file_stem().unwrap_or_default().to_string_lossy() + "-results";
        let message =
            format!("Writes report.html, results.json, and each cell's tables and figures.{}", self.left_out());
        self.show_menu(Menu::prompt("Export to a folder", &message, Purpose::Export, &name));
    }

    /// What an export lacks, on a line of its own; empty if every cell is in it.
    fn left_out(&self) -> String {
        let lacking = self.runs.outcomes().into_iter().enumerate().filter(|(_, outcome)| outcome.is_none());
        let ids: Vec<_> = lacking.map(|(cell, _)| self.id(cell)).collect();
        if ids.is_empty() {
            return String::new();
        }
        let (cells, run) = (count(ids.len(), "cell"), self.key_for(Command::RunAll));
        format!("\nIt leaves out {cells} without a current result: {}. Among the cells, {run} runs all.", quoted(ids))
    }

    pub(super) fn export(&mut self, folder: PathBuf) -> Result<()> {
        let plan = self.runs.plan.clone().filter(|_| !self.runs.is_planning());
        let plan = plan.ok_or_else(|| Error::new("The session's files are still being read."))?;
        let outcomes = self.runs.outcomes();
        self.exports += 1;
        self.inform("Writing…");
        self.post.spawn(move || {
            let formats = &[Format::Pdf, Format::Png];
            let export = Export { folder: &folder, overwrite: Overwrite::Never, formats, other_inputs: &[] };
            Update::Exported(folder.clone(), export.write(&plan, &outcomes), export.warning(&outcomes))
        });
        Ok(())
    }

    pub(super) fn exported(&mut self, folder: &Path, written: Result<Vec<PathBuf>>, warning: Option<String>) {
        self.exports -= 1;
        let files = match written {
            Ok(files) => count(files.len(), "file"),
            Err(error) => return self.warn(error.brief()),
        };
        let text = format!("Wrote {files}. Start with {}.{}", folder.join("report.html").display(), self.left_out());
        match warning {
            Some(warning) => self.warn(format!("{text} But {warning}.")),
            None => self.inform(text),
        }
    }

    /// Copies the table that the cell shows, or else its model.
    pub(super) fn copy_cell(&mut self) -> Result<()> {
        let missing =
            || Error::new(format!("There is no current result. {} runs the cell.", self.key_for(Command::Run)));
        let output = self.runs.output(self.focus).cloned().ok_or_else(missing)?;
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
        let export = self.key_for(Command::Export);
        Error::new(format!("That is too much for a terminal's clipboard. {export} exports it."))
    }
}
