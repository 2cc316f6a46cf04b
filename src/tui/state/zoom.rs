//! A cell's figures, tables and text, one at a time on the whole screen.

use std::sync::Arc;

use super::explorer::Explorer;
use super::{Mode, Workbench};
use crate::cells::{Block, Output};
use crate::plot::{Glyphs, Sheet};
use crate::table::{Column, Table};
use crate::tui::commands::Command;
use crate::work::{Error, Result};

/// The header, the tabs, the reading and the hints.
const FRAME_ROWS: u16 = 4;

pub enum Page {
    /// Of the output's figure with this index.
    Figure(usize, Explorer),
    Table {
        name: String,
        table: Table,
        row: usize,
        column: usize,
    },
}

pub struct Zoom {
    pub output: Arc<Output>,
    /// Never empty.
    pub pages: Vec<Page>,
    pub page: usize,
    sheet: Sheet,
}

fn sheet((columns, rows): (u16, u16), glyphs: Glyphs) -> Sheet {
    Sheet { glyphs, ..Sheet::new(columns.saturating_sub(1).into(), rows.saturating_sub(FRAME_ROWS).into()) }
}

impl Zoom {
    fn of(output: Arc<Output>, sheet: Sheet) -> Option<Zoom> {
        let table =
            |name: &str, table: &Table| Page::Table { name: name.to_owned(), table: table.clone(), row: 0, column: 0 };
        let figures =
            output.figures.iter().enumerate().map(|(index, figure)| Page::Figure(index, Explorer::of(figure)));
        let summaries = output.summary.iter().filter_map(|block| match block {
            Block::Table(summary) => Some(table("summary", summary)),
            Block::ModelText(text) => Some(table("model", &Table::new([Column::of_text("model", text.lines())]))),
            _ => None,
        });
        let pages: Vec<_> =
            figures.chain(summaries).chain(output.tables.iter().map(|(name, t)| table(name, t))).collect();
        let mut zoom = (!pages.is_empty()).then_some(Zoom { output, pages, page: 0, sheet })?;
        zoom.redraw();
        Some(zoom)
    }

    pub(super) fn resize(&mut self, size: (u16, u16)) {
        self.sheet = sheet(size, self.sheet.glyphs);
        self.redraw();
    }

    fn redraw(&mut self) {
        if let Page::Figure(index, explorer) = &mut self.pages[self.page] {
            explorer.redraw(&self.output.figures[*index], self.sheet);
        }
    }

    fn command(&mut self, command: Command) {
        let (count, screenful) = (self.pages.len(), self.sheet.height.saturating_sub(2).max(1));
        match (command, &mut self.pages[self.page]) {
            (Command::NextPage | Command::PreviousPage, page) => {
                let is_forward = command == Command::NextPage;
                if !matches!(page, Page::Figure(_, explorer) if explorer.can_turn(is_forward)) {
                    self.page = (self.page + if is_forward { 1 } else { count - 1 }) % count;
                } else if let Page::Figure(_, explorer) = page {
                    explorer.turn(is_forward);
                }
                self.redraw();
            }
            (_, Page::Figure(index, explorer)) => explorer.command(command, &self.output.figures[*index], self.sheet),
            (_, Page::Table { table, row, column, .. }) => {
                match command {
                    Command::Down => *row += 1,
                    Command::Up => *row = row.saturating_sub(1),
                    Command::FarDown => *row += screenful,
                    Command::FarUp => *row = row.saturating_sub(screenful),
                    Command::First => *row = 0,
                    Command::Last => *row = usize::MAX,
                    Command::Right => *column += 1,
                    Command::Left => *column = column.saturating_sub(1),
                    Command::FarRight => *column = usize::MAX,
                    Command::FarLeft => *column = 0,
                    _ => {}
                }
                *row = table.rows().saturating_sub(1).min(*row);
                *column = table.columns().len().saturating_sub(1).min(*column);
            }
        }
    }
}

impl Workbench {
    pub(super) fn open_zoom(&mut self) -> Result<()> {
        let output = self.runs.shown(self.focus).cloned();
        let output = output.ok_or_else(|| {
            Error::new(format!("There is no result yet. {} runs the cell.", self.key_for(Command::Run)))
        })?;
        let zoom = Zoom::of(output, sheet(self.size, self.setup.glyphs));
        self.mode = Mode::Zoom(zoom.ok_or_else(|| Error::new("This cell has no plot or table."))?);
        Ok(())
    }

    pub(super) fn zoom_command(&mut self, command: Command) -> Result<()> {
        let Mode::Zoom(zoom) = &mut self.mode else { return Ok(()) };
        match (command, &zoom.pages[zoom.page]) {
            (Command::Leave, _) => self.mode = Mode::Cells,
            (Command::Copy, Page::Table { table, .. }) => {
                let table = table.clone();
                self.copy_table(&table)?;
            }
            (Command::Copy, _) => self.copy_cell()?,
            _ => zoom.command(command),
        }
        Ok(())
    }
}
