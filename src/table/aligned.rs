//! Tables as aligned text, for the workbench and for headless output. Only the rows and columns shown are read.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::{Column, Table};
use crate::work::{clipped, count, printable};

const DIGITS: usize = 4;
const GAP: &str = "  ";
/// Text in a cell is cut off at about so many lines.
const MOST_LINES: usize = 12;

/// A column's name and values, each as one or more lines of equal width.
type Cells = Vec<Vec<String>>;

/// The first rows of a table, as lines that are safe to print.
pub struct Aligned {
    /// Each starts with the columns' names. A table wider than the page goes on in a further band.
    pub bands: Vec<Vec<String>>,
    /// A line on the rows and columns that are not shown, if there are any.
    pub left_out: Option<String>,
}

impl Column {
    /// The name and then the values of these rows, all equally wide: text to the left, numbers to the right.
    pub fn aligned(&self, rows: impl Iterator<Item = usize>, digits: usize, most_width: usize) -> Vec<String> {
        let texts = std::iter::once(self.name.clone()).chain(rows.map(|row| self.display(row, digits)));
        let shown = |text: String| {
            let start = &text[..text.floor_char_boundary(8 * most_width + 8)];
            clipped(&printable(start).replace('\n', " "), most_width)
        };
        let texts: Vec<String> = texts.map(shown).collect();
        let width = texts.iter().map(|text| text.width()).max().unwrap_or(0);
        let pad = |text: String| {
            let blanks = " ".repeat(width - text.width());
            if self.is_text() { text + &blanks } else { blanks + &text }
        };
        texts.into_iter().map(pad).collect()
    }

    /// As `aligned` of the first rows, with text that is too wide going on below: an interval must not be cut off.
    fn wrapped(&self, rows: usize, most_width: usize) -> Cells {
        let cells = self.aligned(0..rows, DIGITS, MOST_LINES * most_width);
        if cells[0].width() <= most_width {
            return unwrapped(cells);
        }
        let pad = |line: &String| {
            let line = clipped(line, most_width);
            format!("{line}{}", " ".repeat(most_width.saturating_sub(line.width())))
        };
        let wrap = |cell: &String| {
            let mut lines = vec![String::new()];
            for word in cell.split_whitespace() {
                match lines.last_mut().filter(|line| line.is_empty() || line.width() + word.width() < most_width) {
                    Some(line) => line.extend([if line.is_empty() { "" } else { " " }, word]),
                    None => lines.push(word.to_owned()),
                }
            }
            lines.iter().map(pad).collect()
        };
        cells.iter().map(wrap).collect()
    }
}

fn unwrapped(cells: Vec<String>) -> Cells {
    cells.into_iter().map(|cell| vec![cell]).collect()
}

/// One row of a band, over as many lines as its longest cell has.
fn lines_of(name: &str, band: &[Cells], row: usize) -> Vec<String> {
    let line = |line: usize| {
        let cell = |lines: &[String]| lines.get(line).cloned().unwrap_or_else(|| " ".repeat(lines[0].width()));
        let cells = band.iter().map(|cells| cell(&cells[row]));
        [cell(&[name.to_owned()])].into_iter().chain(cells).join(GAP).trim_end().to_owned()
    };
    (0..band.iter().map(|cells| cells[row].len()).max().unwrap_or(1)).map(line).collect()
}

impl Table {
    pub fn aligned(&self, most_rows: usize, width: usize, most_bands: usize) -> Aligned {
        let rows = if self.rows() <= most_rows + 1 { self.rows() } else { most_rows };
        let first = self.columns().first().map(|first| first.aligned(0..rows, DIGITS, width / 2)).unwrap_or_default();
        // A further band repeats the first column, which usually names the rows.
        let spare = width.saturating_sub(first.first().map_or(0, |name| name.width()) + GAP.len()).max(1);
        let mut bands: Vec<Vec<Cells>> = Vec::new();
        let (mut shown, mut used) = (self.columns().len().min(1), 0);
        for column in self.columns().iter().skip(1) {
            let cells = match most_bands {
                1 => unwrapped(column.aligned(0..rows, DIGITS, spare.min(width * 2 / 3))),
                _ => column.wrapped(rows, spare),
            };
            let needed = cells[0][0].width() + GAP.len();
            if let Some(band) = bands.last_mut().filter(|_| used + needed <= spare + GAP.len()) {
                band.push(cells);
                used += needed;
            } else if bands.len() == most_bands {
                break;
            } else {
                bands.push(vec![cells]);
                used = needed;
            }
            shown += 1;
        }
        bands.resize(bands.len().max(shown.min(1)), Vec::new());
        let bands =
            bands.iter().map(|band| (0..=rows).flat_map(|row| lines_of(&first[row], band, row)).collect()).collect();
        let left_out = [(self.rows() - rows, "more row"), (self.columns().len() - shown, "more column")];
        let left_out: Vec<_> = left_out.into_iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(n, noun)).collect();
        Aligned { bands, left_out: (!left_out.is_empty()).then(|| format!("… {}", left_out.join(" and "))) }
    }
}

impl std::fmt::Display for Aligned {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let bands: Vec<String> = self.bands.iter().map(|lines| lines.join("\n") + "\n").collect();
        write!(f, "{}{}", bands.join("\n"), self.left_out.as_deref().unwrap_or_default())
    }
}
