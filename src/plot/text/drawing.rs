use unicode_width::UnicodeWidthChar;

use super::glyphs::Glyphs;
use super::sheet::Sheet;
use crate::plot::label::{harmless, shortened, unformatted};
use crate::plot::view::View;

/// What a character is part of. A theme gives each its colour.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Ink {
    #[default]
    Blank,
    Axis,
    Label,
    Title,
    Series(usize),
    /// The edge of a band of that series.
    Edge(usize),
    /// A band or a bar of that series.
    Fill(usize),
    /// From 0, the lowest, to 255.
    Heat(u8),
}

/// The ink of a character, and that behind it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Paint {
    pub ink: Ink,
    pub paper: Ink,
}

impl From<Ink> for Paint {
    fn from(ink: Ink) -> Paint {
        Paint { ink, paper: Ink::Blank }
    }
}

/// A figure at one size.
#[derive(Debug, Clone, PartialEq)]
pub struct Drawing {
    pub(super) sheet: Sheet,
    rows: Vec<Vec<(char, Paint)>>,
    /// How many drawings of this size it takes to show all the panels.
    pub pages: usize,
    pub frames: Vec<Frame>,
}

/// Where a panel's marks are in a drawing.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Frame {
    pub panel: usize,
    pub left: usize,
    pub top: usize,
    pub width: usize,
    pub height: usize,
    pub view: View,
}

/// A rectangle of characters.
#[derive(Clone, Copy)]
pub struct Room {
    pub left: usize,
    pub top: usize,
    pub width: usize,
    pub height: usize,
}

/// Holds the second column of a wide character.
const COVERED: char = '\0';

impl Drawing {
    pub(super) fn blank(sheet: Sheet) -> Drawing {
        let rows = vec![vec![(' ', Paint::default()); sheet.width]; sheet.height];
        Drawing { sheet, rows, pages: 1, frames: Vec::new() }
    }

    pub fn height(&self) -> usize {
        self.rows.len()
    }

    /// A row as stretches of one paint, which together fill the width.
    pub fn runs(&self, row: usize) -> Vec<(String, Paint)> {
        let runs = self.rows.get(row).into_iter().flat_map(|row| row.chunk_by(|a, b| a.1 == b.1));
        runs.map(|run| (run.iter().map(|cell| cell.0).filter(|&c| c != COVERED).collect(), run[0].1)).collect()
    }

    pub(super) fn put(&mut self, column: usize, row: usize, symbol: char, paint: impl Into<Paint>) {
        if let Some(cell) = self.rows.get_mut(row).and_then(|row| row.get_mut(column)) {
            *cell = (symbol, paint.into());
        }
    }

    /// A label as it is written, in at most so many columns.
    pub(super) fn short(&self, text: &str, columns: usize) -> String {
        let glyphs = self.sheet.glyphs;
        shortened(&unformatted(text, glyphs != Glyphs::Ascii), columns, glyphs.charset().ellipsis)
    }

    /// Returns the column after the text.
    pub(super) fn write(&mut self, mut column: usize, row: usize, text: &str, ink: Ink) -> usize {
        for symbol in harmless(text) {
            let columns = symbol.width().unwrap_or(0);
            if column + columns > self.sheet.width {
                break;
            }
            (0..columns).for_each(|part| self.put(column + part, row, if part == 0 { symbol } else { COVERED }, ink));
            column += columns;
        }
        column
    }
}

impl Frame {
    /// The values at the middle of a character of the drawing.
    pub fn point_at(&self, column: usize, row: usize) -> [f64; 2] {
        let across = (column as f64 - self.left as f64 + 0.5) / self.width as f64;
        let down = (row as f64 - self.top as f64 + 0.5) / self.height as f64;
        [self.view.x.value(across), self.view.y.value(1.0 - down)]
    }

    /// The column and row of the drawing that show a point, if it is in view.
    pub fn cell_of(&self, point: [f64; 2]) -> Option<(usize, usize)> {
        let (across, up) = (self.view.x.share(point[0]), self.view.y.share(point[1]));
        [across, up].iter().all(|share| (0.0..=1.0).contains(share)).then(|| (self.column(across), self.row(up)))
    }

    pub(super) fn column(&self, share: f64) -> usize {
        self.left + ((share * self.width as f64) as usize).min(self.width.saturating_sub(1))
    }

    pub(super) fn row(&self, share: f64) -> usize {
        self.top + (((1.0 - share) * self.height as f64) as usize).min(self.height.saturating_sub(1))
    }
}
