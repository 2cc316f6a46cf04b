//! Finding the header among titles, remarks and units.

use std::ops::Range;

use itertools::Itertools;

use super::numerals::DecimalMark;
use super::records::{Record, Separator};
use super::tiers::{self, Data};
use crate::table::{moment, notation, without_unit};

/// What instruments and people write where there is no number.
const MARKS: &str = "blq bql bloq <lod <loq <lloq nd n.d. nq n.q. over ovrflw undetermined undet noct";

/// How the first records of a file divide. Ranges count records.
pub struct Layout {
    /// As written: some may be empty or alike.
    pub names: Vec<String>,
    pub has_header: bool,
    /// The header's rows and any rows of units. Titles lie above them, and the data below.
    pub head: Range<usize>,
    /// Where the units start.
    pub units: usize,
    /// The header leaves out the first column, as R writes it.
    pub has_row_names: bool,
}

/// What the last rows of a sample show about the columns.
struct Shape {
    used: Vec<usize>,
    /// Those that no row leaves empty. The others may be notes beside the table.
    full: Vec<usize>,
    numeric: Vec<usize>,
    /// Those of 0 and 1, which `BLQ` may name.
    flags: Vec<usize>,
    width: usize,
}

pub fn is_value(cell: &str) -> bool {
    [DecimalMark::Point, DecimalMark::Comma].iter().any(|mark| mark.parse(cell).is_some()) || moment::is_moment(cell)
}

pub fn is_word(cell: &str) -> bool {
    !notation::is_missing(cell) && !is_value(cell)
}

pub fn is_unit(cell: &str) -> bool {
    const UNITS: &str = "s sec secs seconds ms us ns min mins minutes h hr hrs hours d day days weeks years \
        m km cm mm um nm g kg mg ug ng pg l ml ul dl mol mmol umol nmol pm ppm ppb au a.u. od rfu rlu cps cpm count \
        counts cells hz khz v mv ma pa kpa bar mmhg degc k j kj w iu unit units";
    let is_marked = cell.starts_with(['(', '[']) || cell.contains(['/', '%', '°', 'µ', 'μ', '^', '²', '³']);
    is_marked || cell.chars().all(|c| "-–:=".contains(c)) || notation::is_among(UNITS, cell)
}

pub fn reads_as_units(row: &Record) -> bool {
    2 * row.filled().filter(|cell| is_unit(cell)).count() > row.filled().count()
}

/// Without the lines of one value that a stopped run leaves below its table.
pub fn without_unread<'a, 'b>(rows: &'a [&'b Record]) -> &'a [&'b Record] {
    let unread = rows.iter().rev().take_while(|row| row.filled().count() == 1 && row.filled().all(is_value)).count();
    match &rows[..rows.len() - unread] {
        read @ [.., last] if last.filled().count() > 1 && last.filled().any(is_value) => read,
        _ => rows,
    }
}

impl Shape {
    fn of(rows: &[&Record]) -> Shape {
        let rows = without_unread(rows);
        let last = &rows[rows.len() - rows.len().div_ceil(2).min(12)..];
        let count = |column: usize, test: fn(&str) -> bool| last.iter().filter(|row| test(row.cell(column))).count();
        let width = last.iter().map(|row| row.extent()).max().unwrap_or(0);
        let used: Vec<_> = (0..width).filter(|&column| count(column, |cell| !cell.is_empty()) > 0).collect();
        let numeric = used.iter().copied().filter(|&column| count(column, is_value) > count(column, is_word)).collect();
        let full = (0..width).filter(|&column| count(column, str::is_empty) == 0).collect();
        let flags =
            (0..width).filter(|&column| count(column, |cell| matches!(cell, "0" | "1")) == last.len()).collect();
        Shape { used, full, numeric, flags, width }
    }

    fn in_numeric(&self, row: &Record, test: fn(&str) -> bool) -> usize {
        self.numeric.iter().filter(|&&column| test(row.cell(column))).count()
    }

    /// How many of the used columns a row could name. Row names have no name.
    fn cover(&self, row: &Record) -> usize {
        let filled = self.used.iter().filter(|&&column| !row.cell(column).is_empty()).count();
        filled + usize::from(filled > 0 && row.cell(self.used[0]).is_empty())
    }

    fn spans(&self, row: &Record) -> bool {
        2 * self.cover(row) > self.used.len()
    }

    /// Whether a row names the table, though not the notes beside it.
    fn names_the_full(&self, row: &Record) -> bool {
        let has_numbers = self.full.iter().any(|column| self.numeric.contains(column));
        self.full.len() > 1 && has_numbers && self.full.iter().all(|&column| is_word(row.cell(column)))
    }

    fn is_data(&self, row: &Record) -> bool {
        2 * self.in_numeric(row, is_value) > self.numeric.len()
    }

    fn is_wordy(&self, row: &Record) -> bool {
        self.in_numeric(row, is_value) == 0 && self.in_numeric(row, is_word) > 0
    }

    /// Whether its words stand in for numbers: one is known to, or one word stands in several columns.
    fn has_marks(&self, row: &Record) -> bool {
        let cells = || self.numeric.iter().map(|&column| row.cell(column));
        let is_marked = |column: &usize| !self.flags.contains(column) && notation::is_among(MARKS, row.cell(*column));
        self.numeric.iter().any(is_marked) || self.numeric.len() > 1 && cells().all_equal()
    }

    /// A row of data whose numbers are all stray text must not pass for one.
    fn is_units(&self, row: &Record) -> bool {
        let labels = self.used.iter().filter(|column| !self.numeric.contains(column));
        let names_a_row = labels.map(|&column| row.cell(column)).any(|cell| !is_unit(cell));
        let says_units = self.in_numeric(row, is_word) > 1 && !self.has_marks(row) || row.filled().all(is_unit);
        self.is_wordy(row) && !names_a_row && says_units
    }

    /// Whether a later row of words makes a better header than an earlier one.
    fn supersedes(&self, later: &Record, earlier: &Record) -> bool {
        let phrases = |row: &Record| row.filled().filter(|cell| without_unit(cell).contains(' ')).count();
        let is_under_title = !self.is_wordy(earlier) || phrases(earlier) > 0 && phrases(later) == 0;
        let is_better = self.cover(later) > self.cover(earlier)
            || self.cover(later) == self.cover(earlier)
                && !reads_as_units(later)
                && (later.after_gap || is_under_title);
        let could_be_data = self.numeric.len() == 1 && self.is_wordy(earlier) && !later.after_gap;
        self.is_wordy(later) && is_better && !could_be_data && !self.has_marks(later)
    }
}

impl Layout {
    /// `None` if there is nothing but remarks. `given` is the header's index, if the user has said where it is.
    pub fn find(sample: &[Record], separator: Option<Separator>, given: Option<usize>) -> Option<Layout> {
        let rows: Vec<_> = sample.iter().filter(|record| !record.is_comment()).collect();
        let shape = Shape::of(Some(&rows).filter(|rows| !rows.is_empty())?);
        let mut header = given.unwrap_or_else(|| header_row(sample, &shape));
        let mut names = names_in(&sample[header]);
        let mut body = header + 1;

        let mut has_header = true;
        if given.is_none() && !sample[header].is_comment() && is_plain_data(&sample[header]) {
            body = header;
            let remark = header.checked_sub(1).map(|above| &sample[above]).filter(|above| above.lead == b'#');
            match remark.map(names_in).filter(|remark| remark.len() == names.len()) {
                Some(remark) => (names, header) = (remark, header - 1),
                None => (names, has_header) = (vec![String::new(); shape.width.max(names.len())], false),
            }
        }
        let tiers = has_header.then(|| two_tiers(sample, header, &shape, given.is_none())).flatten();
        if let Some((joined, rows)) = tiers {
            (names, header, body) = (joined, rows.start, rows.end);
        }
        let units = body;
        body += sample[body..].iter().take(2).take_while(|row| shape.is_units(row)).count();
        let has_row_names = !names[0].is_empty() && has_row_names(&sample[body..], names.len(), separator);
        if has_row_names {
            names.insert(0, String::new());
        }
        Some(Layout { names, has_header, head: header..body, units, has_row_names })
    }
}

/// The names and the rows of a header that goes on in the row below, or starts in the row above.
fn two_tiers(sample: &[Record], header: usize, shape: &Shape, may_rise: bool) -> Option<(Vec<String>, Range<usize>)> {
    let (row, below) = (&sample[header], sample.get(header + 1).filter(|_| !sample[header].is_comment())?);
    let is_fraction = |cell: &str| cell.contains(['.', ',']) && is_value(cell);
    let data = Data {
        first_column_is_numeric: shape.numeric.contains(&0),
        has_fractions: sample[header + 2..].iter().take(5).any(|row| row.cells().skip(1).any(is_fraction)),
    };
    let repeats = tiers::repeats_a_name(&names_in(row));
    let has_members = repeats && shape.is_wordy(below) && !reads_as_units(below) && below.filled().count() > 1;
    let upper = if sample.len() > header + 2 && (has_members || tiers::numbers_replicates(row, below, &data)) {
        header
    } else {
        header.checked_sub(1).filter(|&above| repeats && may_rise && !sample[above].is_comment())?
    };
    let mut names = tiers::joined(&sample[upper], &sample[upper + 1])?;
    // pandas gives the name of the first column a third row.
    let third =
        sample.get(upper + 2).filter(|row| data.first_column_is_numeric && row.extent() == 1 && is_word(row.cell(0)));
    third.iter().for_each(|row| names[0] = row.cell(0).to_owned());
    Some((names, upper..upper + 2 + usize::from(third.is_some())))
}

fn header_row(sample: &[Record], shape: &Shape) -> usize {
    // `#`, `#id` and `# id` may all start a header.
    let is_candidate = |&index: &usize| {
        let (row, next) = (&sample[index], sample.get(index + 1));
        let heads_data = || {
            let is_labelled_data = |next: &Record| shape.is_data(next) && !is_plain_data(next) && !next.is_comment();
            shape.is_wordy(row)
                && next.is_some_and(|next| is_labelled_data(next) && names_in(row).len() == next.fields.len())
        };
        let heads_row_names =
            shape.width == 2 && row.lead == b'"' && next.is_some_and(|next| next.lead == b'"' && shape.is_data(next));
        (shape.spans(row) || heads_row_names) && (!row.is_comment() || heads_data())
    };
    let mut candidates = (0..sample.len()).filter(is_candidate);
    let first = candidates.next().unwrap_or(0);
    let above = (0..first).rfind(|&index| shape.names_the_full(&sample[index]) && !sample[index].is_comment());
    if let Some(above) = above
        && shape.full.iter().any(|&column| is_value(sample[first].cell(column)))
    {
        return above;
    }
    let first_data = (first..sample.len()).find(|&index| shape.is_data(&sample[index]) && !sample[index].is_comment());
    let before_data = candidates.take_while(|&index| Some(index) < first_data);
    before_data.fold(first, |best, index| if shape.supersedes(&sample[index], &sample[best]) { index } else { best })
}

/// Values only, from the first cell on: no header is like that.
pub fn is_plain_data(row: &Record) -> bool {
    is_value(row.cell(0)) && !row.cells().any(is_word)
}

fn names_in(row: &Record) -> Vec<String> {
    let mut names: Vec<String> = row.cells().map(str::to_owned).collect();
    let is_number_sign = names.first().is_some_and(|first| first == "#") && !row.is_aligned;
    if row.lead == b'#'
        && !is_number_sign
        && (row.is_comment() || names[0].chars().nth(1).is_some_and(char::is_alphabetic))
    {
        names[0] = names[0].trim_start_matches(['#', ' ']).to_owned();
        // Among blanks the mark is a cell of its own.
        if names[0].is_empty() && row.is_aligned && names.len() > 1 {
            names.remove(0);
        }
    }
    names
}

fn has_row_names(body: &[Record], names: usize, separator: Option<Separator>) -> bool {
    let counts_from = |first: usize| body.iter().zip(first..).all(|(row, n)| row.cell(0).parse() == Ok(n));
    let are_quoted = body.iter().all(|row| row.lead == b'"');
    // With commas, one cell too many is more likely a decimal comma.
    let are_names = || {
        !matches!(separator, None | Some(Separator::Byte(b',')))
            && (counts_from(0) || counts_from(1) || body.iter().all(|row| is_word(row.cell(0))))
    };
    !body.is_empty()
        && body.iter().all(|row| row.fields.len() == names + 1)
        && body.iter().any(|row| row.extent() > names)
        && (are_quoted || are_names())
}
