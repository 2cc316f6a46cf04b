//! Opening the zoom view, the commands in it, and keeping it in step with its cell.

use std::sync::Arc;

use super::figure_key::with_view;
use super::{Mode, Page, Status, Workbench, Zoom};
use crate::tui::commands::Command;
use crate::work::{Error, Result};

impl Workbench {
    pub(super) fn open_zoom(&mut self) -> Result<()> {
        let is_underway = self.runs.status(self.focus).is_underway();
        let missing = || Error::new(format!("There is no result yet. {} runs the cell.", self.key_for(Command::Run)));
        let output = self.runs.shown(self.focus).cloned().or(is_underway.then(Arc::default)).ok_or_else(missing)?;
        let zoom = Zoom::new(output, self.size, self.setup.sheet(0, 0));
        if zoom.pages.is_empty() && !is_underway {
            return Err(Error::new("This cell has no plot or table."));
        }
        self.mode = Mode::Zoom(zoom);
        Ok(())
    }

    /// Brings the zoom view up to date with its cell, and closes it if that has come to nothing that it could show.
    pub(super) fn follow_result(&mut self) {
        let Mode::Zoom(zoom) = &mut self.mode else { return };
        let status = self.runs.status(self.focus);
        let newer = self.runs.shown(self.focus).filter(|output| !Arc::ptr_eq(output, &zoom.output));
        let is_new = newer.map(|output| zoom.show(output.clone())).is_some();
        if matches!(status, Status::Failed(_)) || (zoom.pages.is_empty() && !status.is_underway()) {
            self.mode = Mode::Cells;
        } else if is_new {
            self.abandon_question();
            self.arrange_again();
        }
    }

    fn keep_view(&mut self) -> Result<()> {
        let Mode::Zoom(zoom) = &self.mode else { return Ok(()) };
        let Some(Page::Figure(index, explorer)) = zoom.shown() else { return Ok(()) };
        let figure = (*index, &zoom.output.figures[*index]);
        let session = explorer.alone.map(|(panel, view)| with_view(self.session(), self.focus, figure, panel, view));
        let Some(session) = session.transpose()?.filter(|session| session.text() != self.session().text()) else {
            return Err(Error::new("There is nothing to keep: zoom, pan or switch an axis first."));
        };
        self.commit(session);
        self.inform("Kept in the cell's `figure`.");
        Ok(())
    }

    pub(super) fn zoom_command(&mut self, command: Command) -> Result<()> {
        let Mode::Zoom(zoom) = &mut self.mode else { return Ok(()) };
        match (command, zoom.pages.get_mut(zoom.page)) {
            (Command::Leave | Command::Palette, _) => {
                self.abandon_question();
                self.mode = Mode::Cells;
                if command == Command::Palette {
                    self.offer_commands();
                }
            }
            (Command::Exclude, _) => self.exclude_or_include()?,
            (Command::Save, _) => self.cells_command(command)?,
            (Command::NextPage | Command::PreviousPage, _) => {
                zoom.turn(command == Command::NextPage);
                self.abandon_question();
                self.arrange_again();
            }
            (_, Some(Page::Table(_))) => self.table_command(command)?,
            (Command::Keep, _) => self.keep_view()?,
            (Command::Copy, _) => self.copy_cell()?,
            (_, Some(Page::Figure(index, explorer))) => {
                explorer.command(command, &zoom.output.figures[*index], zoom.sheet);
            }
            (_, None) => {}
        }
        Ok(())
    }
}
