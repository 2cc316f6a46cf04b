use unicode_width::UnicodeWidthStr;

use crate::table::{Column, Table};
use crate::work::{clipped, count, printable};

const DIGITS: usize = 4;
const GAP: &str = "  ";
/// A table wider than the page goes on below, this many times at most.
const MOST_BANDS: usize = 3;

/// The first rows in aligned columns, and a line on what is left out.
pub fn aligned(table: &Table, most_rows: usize, width: usize) -> String {
    let rows = if table.rows() <= most_rows + 1 { table.rows() } else { most_rows };
    let mut bands: Vec<Vec<String>> = Vec::new();
    let mut shown = 0;
    for column in table.columns() {
        let cells = padded(column, rows, width / 2);
        let fits = |band: &Vec<String>| band[0].width() + GAP.len() + cells[0].width() <= width;
        if !bands.last().is_some_and(fits) {
            if bands.len() == MOST_BANDS {
                break;
            }
            // The first column usually names the rows, so each band repeats it.
            let names = table.columns().first().filter(|_| shown > 0).map(|first| padded(first, rows, width / 2));
            bands.push(names.unwrap_or_else(|| vec![String::new(); rows + 1]));
        }
        for (line, cell) in bands.last_mut().into_iter().flatten().zip(cells) {
            line.extend([if shown == 0 { "" } else { GAP }, &cell]);
        }
        shown += 1;
    }
    let band = |lines: &Vec<String>| lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect::<String>();
    let mut text = bands.iter().map(band).collect::<Vec<_>>().join("\n");
    let left_out = [(table.rows() - rows, "more row"), (table.columns().len() - shown, "more column")];
    let left_out: Vec<_> = left_out.into_iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(n, noun)).collect();
    if !left_out.is_empty() {
        text += &format!("… {}", left_out.join(" and "));
    }
    text
}

/// The name and the values, all equally wide: text to the left, numbers to the right.
fn padded(column: &Column, rows: usize, most_width: usize) -> Vec<String> {
    let texts = std::iter::once(column.name.clone()).chain((0..rows).map(|row| column.display(row, DIGITS)));
    let texts: Vec<String> = texts.map(|text| clipped(&printable(&text).replace('\n', " "), most_width)).collect();
    let width = texts.iter().map(|text| text.width()).max().unwrap_or(0);
    let pad = |text: String| {
        let blanks = " ".repeat(width - text.width());
        if column.is_text() { text + &blanks } else { blanks + &text }
    };
    texts.into_iter().map(pad).collect()
}
