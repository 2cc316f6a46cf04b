//! A table with a cursor, which can be sorted, filtered, searched and summarised. The table itself never changes.

use std::cmp::Ordering;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::derive::Scope;
use crate::model::syntax::quoted_if_needed;
use crate::numeric::{mean, quantile, sorted, standard_deviation};
use crate::table::{Censoring, Column, Table, Values};
use crate::tui::commands::Command;
use crate::work::{Result, Work, count, significant};

pub const SHOWN_DIGITS: usize = 6;
/// A summary lists this many of a column's values, the most frequent first.
const MOST_LEVELS: usize = 200;

#[derive(Clone, Default, PartialEq)]
pub struct Arrangement {
    /// Columns and whether each descends. The last decides first.
    pub sorts: Vec<(String, bool)>,
    /// An expression as in a data cell's `where`; empty for all rows.
    pub filter: String,
}

#[derive(Clone)]
pub struct Worksheet {
    pub name: String,
    pub table: Table,
    /// Among the rows shown.
    pub row: usize,
    pub column: usize,
    pub arrangement: Arrangement,
    /// In lower case.
    pub sought: String,
    /// The rows that the arrangement shows; `None` for all, in their own order.
    order: Option<Arc<Vec<usize>>>,
}

/// What takes a pass over all rows to find.
pub enum Answer {
    Arranged(Arrangement, Vec<usize>),
    /// A row among those shown, and a column.
    Found(Option<(usize, usize)>),
    Summary {
        column: String,
        facts: String,
        /// Values that recur: each with its count, and the test that picks it.
        levels: Vec<(String, usize, String)>,
    },
}

impl Worksheet {
    pub fn new(name: &str, table: Table) -> Worksheet {
        let (arrangement, sought) = Default::default();
        Worksheet { name: name.to_owned(), table, row: 0, column: 0, arrangement, sought, order: None }
    }

    /// How many rows are shown.
    pub fn rows(&self) -> usize {
        self.order.as_ref().map_or(self.table.rows(), |order| order.len())
    }

    /// The table's row at a place among those shown.
    pub fn row_at(&self, place: usize) -> usize {
        self.order.as_ref().map_or(place, |order| order[place])
    }

    /// The column and the table's row under the cursor, unless no row is shown.
    pub fn cell(&self) -> Option<(&Column, usize)> {
        self.table.columns().get(self.column).zip((self.row < self.rows()).then(|| self.row_at(self.row)))
    }

    pub(super) fn shown(&self) -> Table {
        self.order.as_ref().map_or_else(|| self.table.clone(), |order| self.table.take(order))
    }

    /// Takes the place of an older table, whose arrangement is then to be made again.
    pub(super) fn succeed(&mut self, old: &Worksheet) {
        (self.row, self.column) = (old.row, old.column);
        (self.arrangement, self.sought) = (old.arrangement.clone(), old.sought.clone());
        self.keep_cursor_inside();
    }

    pub(super) fn is_unarranged(&self) -> bool {
        self.order.is_none() && self.arrangement != Arrangement::default()
    }

    pub(super) fn arrange(&mut self, arrangement: Arrangement, order: Vec<usize>) {
        self.row = if arrangement == self.arrangement { self.row } else { 0 };
        (self.arrangement, self.order) = (arrangement, Some(Arc::new(order)));
        self.keep_cursor_inside();
    }

    pub(super) fn travel(&mut self, command: Command, screenful: usize) {
        match command {
            Command::Down => self.row += 1,
            Command::Up => self.row = self.row.saturating_sub(1),
            Command::FarDown => self.row += screenful,
            Command::FarUp => self.row = self.row.saturating_sub(screenful),
            Command::First => self.row = 0,
            Command::Last => self.row = usize::MAX,
            Command::Right => self.column += 1,
            Command::Left => self.column = self.column.saturating_sub(1),
            Command::FarRight => self.column = usize::MAX,
            Command::FarLeft => self.column = 0,
            _ => {}
        }
        self.keep_cursor_inside();
    }

    fn keep_cursor_inside(&mut self) {
        self.row = self.rows().saturating_sub(1).min(self.row);
        self.column = self.table.columns().len().saturating_sub(1).min(self.column);
    }

    /// A whole test from what was typed: `> 5` and a bare value are about the column under the cursor.
    pub(super) fn test_from(&self, typed: &str) -> String {
        let Some(column) = self.table.columns().get(self.column) else { return typed.to_owned() };
        match typed.chars().next() {
            Some('=') => format!("{} == {}", quoted_if_needed(&column.name), typed.trim_start_matches(['=', ' '])),
            Some('<' | '>' | '!') => format!("{} {typed}", quoted_if_needed(&column.name)),
            Some(_) if !typed.contains(['<', '>', '=', '(', '≤', '≥', '≠']) => equality(column, typed),
            _ => typed.to_owned(),
        }
    }

    pub(super) fn arranged(&self, arrangement: Arrangement) -> Result<Answer> {
        let scope = Scope { by: &[], dates: None, work: &Work::default() };
        let mut rows = match arrangement.filter.as_str() {
            "" => (0..self.table.rows()).collect(),
            test => scope.rows_where(&self.table, test, &mut Vec::new())?,
        };
        for (name, descends) in &arrangement.sorts {
            let (keys, sign) = (sort_keys(self.table.column(name)?), if *descends { -1.0 } else { 1.0 });
            // What is missing comes last either way.
            let key = |row: usize| (keys[row].is_nan(), sign * keys[row]);
            rows.sort_by(|&a, &b| key(a).partial_cmp(&key(b)).unwrap_or(Ordering::Equal));
        }
        Ok(Answer::Arranged(arrangement, rows))
    }

    /// The next value that holds what is sought, row by row from the cursor and round the end.
    pub(super) fn search(&self, is_forward: bool) -> Answer {
        let columns = self.table.columns();
        let (cells, start) = (self.rows() * columns.len(), self.row * columns.len() + self.column);
        let places = (1..=cells).map(|step| (start + if is_forward { step } else { cells - step }) % cells);
        let holds = |&(row, column): &(usize, usize)| self.is_match(&columns[column], self.row_at(row));
        Answer::Found(places.map(|place| (place / columns.len(), place % columns.len())).find(holds))
    }

    pub fn is_match(&self, column: &Column, row: usize) -> bool {
        let holds = |digits| column.display(row, digits).to_lowercase().contains(&self.sought);
        // A number is found as the table rounds it, and in full.
        !self.sought.is_empty() && (holds(SHOWN_DIGITS) || (!column.is_text() && holds(15)))
    }

    /// Of the column under the cursor, in the rows shown.
    pub(super) fn summary(&self) -> Answer {
        let column = &self.table.columns()[self.column];
        let rows = (0..self.rows()).map(|place| self.row_at(place));
        let present: Vec<usize> = rows.filter(|&row| !column.is_missing(row)).collect();
        let exact = present.iter().copied().filter(|&row| column.censoring_at(row) == Censoring::Exact).collect_vec();
        let keys = sort_keys(column);
        let mut levels = IndexMap::<u64, (usize, usize)>::new();
        exact.iter().for_each(|&row| levels.entry((keys[row] + 0.0).to_bits()).or_insert((row, 0)).1 += 1);

        let (values, missing) = (count(present.len(), "value"), self.rows() - present.len());
        let mut facts = format!("{values}, {} distinct, {missing} missing", levels.len());
        if exact.len() < present.len() {
            facts += &format!("; {} censored, and left out below", present.len() - exact.len());
        }
        if matches!(column.values, Values::Numbers(_)) && !exact.is_empty() {
            facts += &statistics(&sorted(exact.iter().map(|&row| keys[row])));
        }
        let mut levels: Vec<_> = levels.into_values().collect();
        levels.sort_by(|a, b| b.1.cmp(&a.1).then(keys[a.0].total_cmp(&keys[b.0])));
        levels.truncate(if 2 * levels.len() <= exact.len() || column.is_text() { MOST_LEVELS } else { 0 });
        let level = |(row, times): (usize, usize)| {
            (column.display(row, SHOWN_DIGITS), times, equality(column, &column.label(row).unwrap_or_default()))
        };
        let levels = levels.into_iter().map(level).collect();
        Answer::Summary { column: column.name.clone(), facts, levels }
    }
}

fn statistics(ascending: &[f64]) -> String {
    let line = |values: &[(&str, f64)]| -> String {
        let known = values.iter().filter(|(_, value)| !value.is_nan());
        known.map(|(name, value)| format!("{name} `{}`  ", significant(*value, 5))).collect()
    };
    let sd = if ascending.len() > 1 { standard_deviation(ascending) } else { f64::NAN };
    let moments = [("mean", mean(ascending)), ("sd", sd), ("sem", sd / (ascending.len() as f64).sqrt())];
    let shares = [("min", 0.0), ("25%", 0.25), ("median", 0.5), ("75%", 0.75), ("max", 1.0)];
    format!("\n{}\n{}", line(&moments), line(&shares.map(|(name, share)| (name, quantile(ascending, share)))))
}

/// The test that a column has a value.
fn equality(column: &Column, value: &str) -> String {
    let value = if column.is_text() && !value.starts_with('"') { &text_literal(value) } else { value };
    format!("{} == {value}", quoted_if_needed(&column.name))
}

/// Text as an expression spells it.
pub(super) fn text_literal(text: &str) -> String {
    if text.contains('"') { format!("'{text}'") } else { format!("\"{text}\"") }
}

/// A number for each row that orders it: its value, or the rank of its text. `NaN` is missing.
fn sort_keys(column: &Column) -> Arc<Vec<f64>> {
    match &column.values {
        Values::Numbers(numbers) | Values::Flags(numbers) => numbers.clone(),
        Values::Text { codes, levels } => {
            let order = (0..levels.len()).sorted_by_cached_key(|&level| natural_key(&levels[level]));
            let mut ranks = vec![0.0; levels.len()];
            order.enumerate().for_each(|(rank, level)| ranks[level] = rank as f64);
            Arc::new(codes.iter().map(|&code| ranks.get(code as usize).copied().unwrap_or(f64::NAN)).collect())
        }
    }
}

/// Natural sort order: letter case does not count, and `A2` comes before `A10`.
fn natural_key(text: &str) -> Vec<u8> {
    let lower = text.to_lowercase();
    let runs = lower.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let zeros = |run: &[u8]| if run[0].is_ascii_digit() { 20usize.saturating_sub(run.len()) } else { 0 };
    runs.flat_map(|run| std::iter::repeat_n(b'0', zeros(run)).chain(run.iter().copied())).collect()
}
