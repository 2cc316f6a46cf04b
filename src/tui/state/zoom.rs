//! A cell's figures, tables and text, one at a time on the whole screen.

use std::sync::Arc;

use super::Worksheet;
use super::explorer::Explorer;
use crate::cells::{Block, Output};
use crate::plot::Sheet;
use crate::table::{Column, Table};

/// The header, the tabs, the reading and the hints.
const FRAME_ROWS: u16 = 4;

pub enum Page {
    /// Of the output's figure with this index.
    Figure(usize, Explorer),
    Table(Worksheet),
}

pub struct Zoom {
    pub output: Arc<Output>,
    /// Empty while a running cell has nothing to show yet.
    pub pages: Vec<Page>,
    pub page: usize,
    pub(super) sheet: Sheet,
}

fn resized(sheet: Sheet, (columns, rows): (u16, u16)) -> Sheet {
    Sheet { width: columns.saturating_sub(1).into(), height: rows.saturating_sub(FRAME_ROWS).into(), ..sheet }
}

fn pages_of(output: &Output) -> Vec<Page> {
    let table = |name: &str, table: &Table| Page::Table(Worksheet::new(name, table.clone()));
    let figures = output.figures.iter().enumerate().map(|(index, figure)| Page::Figure(index, Explorer::of(figure)));
    let summaries = output.summary.iter().filter_map(|block| match block {
        Block::Table(summary) => Some(table("summary", summary)),
        Block::ModelText(text) => Some(table("model", &Table::new([Column::of_text("model", text.lines())]))),
        _ => None,
    });
    figures.chain(summaries).chain(output.tables.iter().map(|(name, t)| table(name, t))).collect()
}

impl Page {
    pub fn name<'a>(&'a self, output: &'a Output) -> &'a str {
        match self {
            Page::Figure(index, _) => {
                Some(output.figures[*index].title.as_str()).filter(|title| !title.is_empty()).unwrap_or("plot")
            }
            Page::Table(worksheet) => &worksheet.name,
        }
    }
}

impl Zoom {
    /// `look` gives the glyphs and whether there are colours.
    pub(super) fn new(output: Arc<Output>, size: (u16, u16), look: Sheet) -> Zoom {
        let mut zoom = Zoom { pages: pages_of(&output), output, page: 0, sheet: resized(look, size) };
        zoom.redraw();
        zoom
    }

    pub fn shown(&self) -> Option<&Page> {
        self.pages.get(self.page)
    }

    /// Shows another result, keeping the page, cursors and views where it has their like.
    pub(super) fn show(&mut self, output: Arc<Output>) {
        let (mut pages, mut shown) = (pages_of(&output), 0);
        let mut old: Vec<_> = std::mem::take(&mut self.pages).into_iter().enumerate().collect();
        for (number, page) in pages.iter_mut().enumerate() {
            let Some(like) = old.iter().position(|(_, old)| old.name(&self.output) == page.name(&output)) else {
                continue;
            };
            let (was, like) = old.remove(like);
            shown = if was == self.page { number } else { shown };
            match (page, like) {
                (Page::Table(new), Page::Table(old)) => new.succeed(&old),
                (Page::Figure(new, explorer), Page::Figure(old, kept))
                    if output.figures[*new].panels.len() == self.output.figures[old].panels.len() =>
                {
                    *explorer = kept;
                }
                _ => {}
            }
        }
        (self.output, self.pages, self.page) = (output, pages, shown);
        self.redraw();
    }

    pub(super) fn resize(&mut self, size: (u16, u16)) {
        self.sheet = resized(self.sheet, size);
        self.redraw();
    }

    fn redraw(&mut self) {
        if let Some(Page::Figure(index, explorer)) = self.pages.get_mut(self.page) {
            explorer.redraw(&self.output.figures[*index], self.sheet);
        }
    }

    pub(super) fn turn(&mut self, is_forward: bool) {
        let count = self.pages.len().max(1);
        match self.pages.get_mut(self.page) {
            Some(Page::Figure(_, explorer)) if explorer.can_turn(is_forward) => explorer.turn(is_forward),
            _ => self.page = (self.page + if is_forward { 1 } else { count - 1 }) % count,
        }
        self.redraw();
    }
}
