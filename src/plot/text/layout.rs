//! Panels on a sheet.

use super::panel::{Painter, Room, legend_lines};
use super::{Drawing, Glyphs, Ink};
use crate::plot::legend::{Pens, width};
use crate::plot::{Figure, View};

/// The least columns and rows in which a panel is worth reading.
const LEAST: (usize, usize) = (24, 8);
/// A scatter matrix is read for its shapes, which need less.
const LEAST_IN_MATRIX: (usize, usize) = (18, 7);
/// Between panels side by side.
const GUTTER: usize = 2;

/// The characters to draw on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sheet {
    pub width: usize,
    pub height: usize,
    pub glyphs: Glyphs,
    /// Which panels to show if they do not all fit. It wraps around.
    pub page: usize,
}

impl Sheet {
    pub fn new(width: usize, height: usize) -> Sheet {
        Sheet { width, height, glyphs: Glyphs::default(), page: 0 }
    }

    fn room(&self) -> Room {
        Room { left: 0, top: 0, width: self.width, height: self.height }
    }
}

impl Figure {
    pub fn draw(&self, sheet: &Sheet) -> Drawing {
        let (mut painter, mut room) = (self.painter(sheet), sheet.room());
        let shared = painter.pens.shared_keys(&self.panels);
        let (mut slots, mut columns, mut rows) = self.grid(room);
        let titled = (!self.title.is_empty() || slots.len() > columns * rows) && room.height > LEAST.1;
        room.top += usize::from(titled);
        room.height -= usize::from(titled);
        painter.legend(shared.as_deref().unwrap_or_default(), &mut room);
        (slots, columns, rows) = self.grid(room);

        let pages: Vec<_> = slots.chunks(columns * rows).collect();
        let page = sheet.page % pages.len().max(1);
        painter.drawing.pages = pages.len().max(1);
        if titled {
            let note = if pages.len() > 1 { format!(" page {} of {}", page + 1, pages.len()) } else { String::new() };
            let start = room.width.saturating_sub(width(&note));
            let title = painter.short(&self.title, start);
            painter.drawing.write(0, 0, &title, Ink::Title);
            painter.drawing.write(start, 0, &note, Ink::Label);
        }
        let (width, height) = ((room.width + GUTTER) / columns, room.height / rows);
        for (slot, &index) in pages.get(page).copied().unwrap_or_default().iter().enumerate() {
            let (left, top) = (slot % columns * width, room.top + slot / columns * height);
            let (mut room, panel) = (Room { left, top, width: width - GUTTER, height }, &self.panels[index]);
            if shared.is_none() {
                painter.legend(&painter.pens.keys([panel]), &mut room);
            }
            if !panel.is_blank() {
                painter.panel(panel, index, View::of(panel), room);
            }
        }
        painter.drawing
    }

    /// One panel on the whole sheet, through any view.
    pub fn draw_panel(&self, index: usize, view: &View, sheet: &Sheet) -> Drawing {
        let (mut painter, mut room) = (self.painter(sheet), sheet.room());
        if let Some(panel) = self.panels.get(index) {
            let mut panel = panel.clone();
            panel.set_logs([view.x.log, view.y.log]);
            painter.legend(&painter.pens.keys([&panel]), &mut room);
            painter.panel(&panel, index, *view, room);
        }
        painter.drawing
    }

    /// The height at which all the panels look well.
    pub fn rows_wanted(&self, width: usize) -> usize {
        let (slots, columns) = self.matrix(width).unwrap_or_else(|| {
            let slots = self.filled();
            let rows = slots.len().div_ceil((width / 34).max(1));
            let columns = slots.len().div_ceil(rows.max(1)).max(1);
            (slots, columns)
        });
        let legend = Pens::of(&self.panels).shared_keys(&self.panels).map(|keys| legend_lines(&keys, width).len());
        let each = (width / columns / 5 + 4).clamp(LEAST.1 + 1, 16) + usize::from(legend.is_none());
        slots.len().div_ceil(columns) * each + legend.unwrap_or(0).min(4) + usize::from(!self.title.is_empty())
    }

    fn painter(&self, sheet: &Sheet) -> Painter {
        Painter {
            drawing: Drawing::blank(sheet.width, sheet.height),
            glyphs: sheet.glyphs,
            pens: Pens::of(&self.panels),
        }
    }

    fn filled(&self) -> Vec<usize> {
        (0..self.panels.len()).filter(|&index| !self.panels[index].is_blank()).collect()
    }

    /// The panels and their fixed columns, if the figure has any and they fit.
    fn matrix(&self, width: usize) -> Option<(Vec<usize>, usize)> {
        let fits = |columns: &usize| (1..=(width + GUTTER) / LEAST_IN_MATRIX.0).contains(columns);
        self.columns.filter(fits).map(|columns| ((0..self.panels.len()).collect(), columns))
    }

    /// The panels in order, and the columns and rows of a page.
    fn grid(&self, room: Room) -> (Vec<usize>, usize, usize) {
        if let Some((slots, columns)) = self.matrix(room.width) {
            let rows = slots.len().div_ceil(columns).min(room.height / LEAST_IN_MATRIX.1).max(1);
            return (slots, columns, rows);
        }
        let slots = self.filled();
        let (most_columns, most_rows) = (((room.width + GUTTER) / LEAST.0).max(1), (room.height / LEAST.1).max(1));
        let rows = |columns: usize| slots.len().div_ceil(columns).max(1);
        // A character is about twice as high as wide, and a panel looks best a little wider than high.
        let size = |&columns: &usize| (room.width / columns).min(7 * room.height / rows(columns) / 2);
        let best = (1..=most_columns).rev().filter(|&columns| rows(columns) <= most_rows).max_by_key(size);
        let (columns, rows) = best.map_or((most_columns, most_rows), |columns| (columns, rows(columns)));
        (slots, columns, rows)
    }
}
