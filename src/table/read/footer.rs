//! Totals, statistics and closing words below the data.

use itertools::Itertools;

use crate::numeric::{mean, quantile, sorted};
use crate::table::{Column, Reading, Table, Values, notation};

/// Footers longer than this are left for the user to see.
const LONGEST: usize = 12;
/// The first rows, among which the summary of a group is looked for.
const LOOKED_AT: usize = 1000;

type Summary = fn(&[f64]) -> f64;

/// The statistics that no row of data equals by chance.
const SUMMARIES: [(&str, Summary); 3] = [
    ("total totals sum grandtotal", |values| values.iter().sum()),
    ("mean average avg", mean),
    ("median", |values| quantile(&sorted(values.iter().copied()), 0.5)),
];
const STATISTICS: &str = "geomean sd std stdev stdevs stdevp stddev dev deviation se sem err stderr error cv rsd variance var variation min minimum \
    max maximum range iqr q1 q3 quartile percentile ci n count";
const QUALIFIERS: &str = "geo geometric grand standard st relative coefficient of the obs lower upper 25 75 90 95 99";

/// A table, and the column in which a summary would have its label.
struct Labelled<'a> {
    table: &'a Table,
    labels: &'a Column,
}

pub fn remove(reading: &mut Reading) {
    let table = &reading.table;
    let columns = table.columns().iter().take(3).filter(|column| column.is_text() && table.columns().len() > 1);
    let labelled = columns.map(|labels| Labelled { table, labels }).collect_vec();
    if let Some(data) = labelled.iter().find_map(Labelled::footer) {
        reading.warnings.push(format!("the footer that starts on {} was passed over", table.place(data)));
        reading.table = table.filtered(&(0..data).collect_vec());
    } else {
        reading.warnings.extend(labelled.iter().find_map(Labelled::kept_summary));
    }
}

impl Labelled<'_> {
    fn others(&self) -> impl Iterator<Item = &Column> {
        self.table.columns().iter().filter(|column| column.name != self.labels.name)
    }

    /// In small letters, without what stands in brackets. Empty for a number.
    fn words(&self, row: usize) -> Vec<String> {
        let label = self.labels.label(row).filter(|_| self.is_word(row)).unwrap_or_default().to_lowercase();
        let name = label.split('(').next().unwrap_or_default().replace('.', "");
        name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
    }

    fn is_word(&self, row: usize) -> bool {
        self.labels.label(row).is_some_and(|label| notation::measurement(&label).is_none())
    }

    /// `SD`, `CV (%)` or `Geometric mean`, but neither `Std 1` nor `Total fat`.
    fn is_statistic(&self, row: usize) -> bool {
        let mut words = self.words(row);
        words.retain(|word| !notation::is_among(QUALIFIERS, word));
        !words.is_empty()
            && words.iter().all(|word| notation::is_among(STATISTICS, word) || summary_named(word).is_some())
    }

    /// What `Total:` or `Mean (n = 3)` stands for.
    fn summary(&self, row: usize) -> Option<Summary> {
        // After a row's own labels, `total` is rather a pool beside `free` and `bound`.
        let mut left = self.table.columns().iter().take_while(|column| column.name != self.labels.name);
        let name = self.words(row).concat();
        summary_named(&name).filter(|_| name != "total" || left.all(|column| column.is_missing(row)))
    }

    fn last_rows(&self) -> std::ops::Range<usize> {
        self.table.rows().saturating_sub(LONGEST).max(2)..self.table.rows()
    }

    /// The first row of the footer.
    fn footer(&self) -> Option<usize> {
        let rows = self.table.rows();
        let is_bare = |row: usize| self.others().all(|column| column.is_missing(row));
        self.last_rows().find(|&data| {
            let is_closing = |row: usize| is_bare(row) && self.is_word(row) && !(0..data).any(|row| self.is_word(row));
            let Some(proof) = (data..rows).find(|&row| self.summarises(0, data, row)) else {
                return (data..rows).all(is_closing);
            };
            // Once a summary has proved where the data end, the statistics around it need no proof.
            (data..proof).all(|row| self.is_statistic(row) || is_closing(row))
                && (proof + 1..rows).all(|row| self.is_statistic(row) || is_bare(row) && self.is_word(row))
                && (data..rows).map(|row| self.labels.label(row)).all_unique()
        })
    }

    /// A warning about a row that is called a summary and is no footer. It may be data, as `total` is beside `free`.
    fn kept_summary(&self) -> Option<String> {
        let Labelled { table, labels } = self;
        let quoted = |row: usize| format!("`{}` on {}", labels.display(row, 6), table.place(row));
        let mut first = 0;
        for row in (0..table.rows().min(LOOKED_AT)).filter(|&row| self.is_statistic(row)) {
            if row >= first + 2 && self.summarises(first, row, row) {
                let test = format!("`{}` != \"{}\"", labels.name, labels.display(row, 6));
                let remedy = format!("where = '{test}' leaves out such rows, and `rows = {row}` all from there on");
                return Some(format!("{} summarises the rows above it, but was kept as a row; {remedy}", quoted(row)));
            }
            first = row + 1;
        }
        let is_alone =
            |row: usize| (0..table.rows()).filter(|&other| labels.label(other) == labels.label(row)).count() == 1;
        let is_first = |row: usize| labels.name == table.columns[0].name || table.columns[0].is_missing(row);
        let row = self.last_rows().find(|&row| self.summary(row).is_some() && is_first(row) && is_alone(row))?;
        Some(format!(
            "{} was kept as a row, since the rows above give other numbers; `rows = {row}` leaves it out",
            quoted(row)
        ))
    }

    /// Whether a row is the total, mean or median of those from `first` up to `end`. Its numbers must prove that, but not
    /// below the lettered rows of a plate.
    fn summarises(&self, first: usize, end: usize, row: usize) -> bool {
        let filled = || self.others().filter(|column| !column.is_missing(row));
        // As in a spreadsheet, text such as `OVER` does not count.
        let beside = |column: &Column, summary: Summary| {
            let (written, above) = (number(column, row)?, (first..end).filter_map(|row| number(column, row)));
            Some([written, Some(above.collect_vec()).filter(|above| !above.is_empty()).map(|all| summary(&all))?])
        };
        let is_near = |[written, exact]: [f64; 2]| (written - exact).abs() <= 0.005 * exact.abs();
        let Some(summary) = self.summary(row) else {
            let is_first_unlabelled = self.labels.name == self.table.columns[0].name
                && end > 2
                && self.labels.is_missing(row)
                && !(0..end).any(|row| self.labels.is_missing(row));
            return is_first_unlabelled && filled().all(|column| beside(column, mean).is_some_and(is_near));
        };
        let is_rounded = |[written, exact]: [f64; 2]| {
            (0..16).map(|decimals| 10f64.powi(decimals)).any(|scale| (exact * scale).round() / scale == written)
        };
        let pairs = filled().filter_map(|column| beside(column, summary)).collect_vec();
        let is_plate = (first..end).zip('A'..).all(|(row, letter)| self.labels.display(row, 6) == letter.to_string());
        is_plate || !pairs.is_empty() && pairs.into_iter().all(|pair| is_near(pair) || is_rounded(pair))
    }
}

fn summary_named(name: &str) -> Option<Summary> {
    SUMMARIES.into_iter().find(|(names, _)| notation::is_among(names, name)).map(|each| each.1)
}

fn number(column: &Column, row: usize) -> Option<f64> {
    match &column.values {
        Values::Numbers(numbers) => Some(numbers[row]).filter(|number| !number.is_nan()),
        _ => column.label(row)?.parse().ok(),
    }
}
