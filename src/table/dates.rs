//! Columns of dates and clock times as lengths of time. What one cell leaves open, its header and column may settle.

use itertools::Itertools;

use super::moment::{DAY, DateOrder, Moment, ORDERS, as_minutes_and_seconds, is_moment, of_number, parse};
use super::notation::is_among;
use super::{Column, Table, Values};
use crate::work::{Diagnostic, Error, Result};

/// How to read `14:30`.
#[derive(Debug, Clone, Copy, PartialEq, serde::Deserialize, schemars::JsonSchema)]
pub enum Clock {
    #[serde(rename = "h:mm", alias = "hh:mm")]
    HoursAndMinutes,
    #[serde(rename = "mm:ss", alias = "m:ss")]
    MinutesAndSeconds,
}

/// The seconds from `origin` to `column` in each row, or without an origin the length of each `h:mm:ss`.
/// A column of one row stands for all.
pub fn seconds_since(column: &Column, origin: Option<&Column>, order: Option<DateOrder>) -> Result<Vec<f64>> {
    let columns: Vec<_> = std::iter::once(column).chain(origin).collect();
    let clocks = columns.iter().map(|column| find_clock(column)).collect::<Result<Vec<_>>>()?;
    let moments = |index: usize| {
        let order =
            order.map_or_else(|| unless_year_first(columns[index], find_order(columns[index], &columns)?), Ok)?;
        // An origin is written as the times that count from it are.
        moments(columns[index], order, clocks[index].or(clocks.iter().find_map(|clock| *clock)))
    };
    let (ends, starts) = (moments(0)?, origin.map(|_| moments(1)).transpose()?);
    let starts = starts.unwrap_or_else(|| vec![Some(Moment { day: None, seconds: 0.0, zone: None })]);
    let zones = || ends.iter().chain(&starts).flatten().map(|moment| moment.zone);
    let first_zone = zones().flatten().next();
    if zones().flatten().any(|zone| Some(zone) != first_zone) && zones().any(|zone| zone.is_none()) {
        let mixed =
            Diagnostic::new(format!("the times in `{}` are in several time zones, and some name none", column.name));
        return Err(mixed.hint("give each its zone, the origin too: \"2024-03-01 00:00+01:00\"").into());
    }
    let rows = if ends.len() == 1 { starts.len() } else { ends.len() };
    let since = |row: usize| {
        let (Some(end), Some(start)) = (ends[row % ends.len()], starts[row % starts.len()]) else {
            return Ok(f64::NAN);
        };
        if end.day.is_some() != start.day.is_some() {
            let (kind, origin) = if end.day.is_some() { ("a date", "2020-03-01") } else { ("a clock time", "8:00") };
            let end = quote(column, row % ends.len());
            let mismatch = Diagnostic::new(format!("{end} is {kind}, so it needs {kind} to count from"));
            return Err(mismatch.hint(format!("for example `hours({}, \"{origin}\")`", column.name)).into());
        }
        let days = end.day.unwrap_or(0) - start.day.unwrap_or(0);
        let zones = end.zone.zip(start.zone).map_or(0.0, |(end, start)| end - start);
        Ok(days as f64 * DAY + (end.seconds - start.seconds) - zones)
    };
    (0..rows).map(since).collect()
}

fn quote(column: &Column, row: usize) -> String {
    let text = column.display(row, 15);
    if column.name.is_empty() {
        format!("`{text}`")
    } else {
        format!("`{text}` in column `{}` ({})", column.name, column.place(row))
    }
}

/// The order that a column's own dates prove, or else that those beside it do.
fn find_order(column: &Column, beside: &[&Column]) -> Result<DateOrder> {
    let readings = |text: &str| ORDERS.map(|order| parse(text, order));
    let proof = |column: &Column| {
        let Values::Text { levels, .. } = &column.values else { return None };
        levels.iter().find_map(|level| match readings(level) {
            [Some(_), None] => Some(DateOrder::DayFirst),
            [None, Some(_)] => Some(DateOrder::MonthFirst),
            _ => None,
        })
    };
    if let Some(order) = proof(column).or_else(|| beside.iter().find_map(|column| proof(column))) {
        return Ok(order);
    }
    let differs = |text: &str| !readings(text).iter().all_equal();
    let Some(row) = column.first_row_where(differs) else { return Ok(DateOrder::DayFirst) };
    let ambiguous =
        Diagnostic::new(format!("{} is ambiguous: day and month could be either way round", quote(column, row)));
    Err(ambiguous.hint("set `dates = \"day-first\"` or `dates = \"month-first\"`").into())
}

/// `24-03-04` and `24-03-05` can be read day first, but then lie a year apart.
fn unless_year_first(column: &Column, order: DateOrder) -> Result<DateOrder> {
    let Values::Text { levels, .. } = &column.values else { return Ok(order) };
    // The days from first to last, and whether the dates follow each other.
    let course = |order: DateOrder| {
        let days: Vec<i64> = levels.iter().map(|level| parse(level, order)?.day).collect::<Option<_>>()?;
        Some((days.iter().max()? - days.iter().min()?, days.is_sorted()))
    };
    let Some(((span, is_sorted), (other_span, is_other_sorted))) = course(DateOrder::YearFirst).zip(course(order))
    else {
        return Ok(order);
    };
    let is_likely = if is_other_sorted { 10 * span < other_span } else { is_sorted || span < other_span };
    if !is_likely {
        return Ok(order);
    }
    let first = quote(column, column.first_row_where(|_| true).unwrap_or(0));
    let ambiguous = Diagnostic::new(format!("{first} is ambiguous: the year could come first or last"));
    Err(ambiguous.hint("set `dates` to \"year-first\", \"day-first\" or \"month-first\"").into())
}

fn moments(column: &Column, order: DateOrder, clock: Option<Clock>) -> Result<Vec<Option<Moment>>> {
    let of_row: Box<dyn Fn(usize) -> Option<Moment>> = match &column.values {
        Values::Text { codes, levels } => {
            let moment = |level: &String| match as_minutes_and_seconds(level) {
                Some(seconds) if clock == Some(Clock::MinutesAndSeconds) => {
                    Some(Moment { day: None, seconds, zone: None })
                }
                _ => parse(level, order).or_else(|| of_number(level.parse().ok()?)),
            };
            let parsed: Vec<_> = levels.iter().map(moment).collect();
            Box::new(move |row| parsed[codes[row] as usize])
        }
        Values::Numbers(numbers) | Values::Flags(numbers) => Box::new(|row| of_number(numbers[row])),
    };
    let unreadable = |row: usize| -> Error {
        let is_reversed = column.label(row).is_some_and(|text| is_moment(&text));
        let fault = if is_reversed { "has day and month the other way round" } else { "is not a date or a clock time" };
        let unreadable = Diagnostic::new(format!("{} {fault}", quote(column, row)));
        unreadable.hint("write it as 2024-01-31, 2024-01-31 14:30 or 14:30:00").into()
    };
    let moment =
        |row| if column.is_missing(row) { Ok(None) } else { of_row(row).map(Some).ok_or_else(|| unreadable(row)) };
    (0..column.len()).map(moment).collect()
}

impl Table {
    /// Says how to read the clock times of two parts, whatever the header does.
    pub fn set_clock(&mut self, clock: Clock) {
        let unit = if clock == Clock::HoursAndMinutes { "h:mm" } else { "mm:ss" };
        for column in self.columns.iter_mut().filter(|column| column.two_part_time().is_some()) {
            column.unit = Some(unit.into());
        }
    }
}

impl Column {
    /// The first row whose text passes a test. Each label is tested once.
    fn first_row_where(&self, test: impl Fn(&str) -> bool) -> Option<usize> {
        let Values::Text { codes, levels } = &self.values else { return None };
        let passes: Vec<_> = levels.iter().map(|level| test(level)).collect();
        codes.iter().position(|&code| passes.get(code as usize) == Some(&true))
    }

    /// A row whose clock time could be hours and minutes, or minutes and seconds.
    fn two_part_time(&self) -> Option<usize> {
        self.first_row_where(|text| as_minutes_and_seconds(text).is_some_and(|length| length != 0.0))
    }

    /// A warning for lengths of time that are taken for hours and minutes, but may be minutes and seconds.
    pub fn clock_doubt(&self) -> Option<String> {
        // A spreadsheet stores a typed `1:30` as `1:30:00`, whatever the header says.
        if self.unit.as_deref().is_some_and(|unit| is_among("m:ss mm:ss", unit))
            && self.first_row_where(|text| text.matches(':').count() != 2 || !text.ends_with(":00")).is_none()
            && let Some(row) = self.first_row_where(|text| !text.starts_with("0:"))
        {
            let hint = "if it was typed as minutes and seconds, divide the result by 60";
            return Some(format!("{} was read with hours, though its unit has none; {hint}", quote(self, row)));
        }
        let row = self.two_part_time().filter(|_| !self.name.is_empty() && find_clock(self) == Ok(None))?;
        let hint = "`clock = \"mm:ss\"` or `clock = \"h:mm\"` says which it is";
        Some(format!("{} was read as hours and minutes; {hint}", quote(self, row)))
    }
}

/// What a column's unit says, or else what its other cells show.
fn find_clock(column: &Column) -> Result<Option<Clock>> {
    let unit = column.unit.as_deref().unwrap_or_default().to_lowercase();
    match unit.split(':').collect::<Vec<_>>()[..] {
        [unit] | [unit, _] if is_among("h hh hr hrs hour hours", unit) => return Ok(Some(Clock::HoursAndMinutes)),
        [unit] | [unit, _] if is_among("m mm min mins minutes s sec seconds", unit) => {
            return Ok(Some(Clock::MinutesAndSeconds));
        }
        _ => {}
    }
    let (Values::Text { codes, levels }, Some(row)) = (&column.values, column.two_part_time()) else { return Ok(None) };
    // Only seconds have a fraction, as in `14:30.5`.
    let mut wholes = levels.iter().filter_map(|level| level.split_once(['.', ',']));
    if wholes.any(|(whole, _)| as_minutes_and_seconds(whole).is_some()) {
        return Ok(Some(Clock::MinutesAndSeconds));
    }

    // Some instruments write the hours only from the first hour on: `55:00`, then `1:00:00`.
    let readings = |level: &String| {
        let as_hours = parse(level, DateOrder::DayFirst).filter(|moment| moment.day.is_none())?.seconds;
        Some((as_hours, as_minutes_and_seconds(level)))
    };
    let readings: Vec<_> = levels.iter().map(readings).collect();
    let times = || codes.iter().filter_map(|&code| *readings.get(code as usize)?);
    if times().all(|(_, as_minutes)| as_minutes.is_some()) {
        return Ok(None);
    }
    if times().any(|(as_hours, as_minutes)| as_minutes.map_or(as_hours.abs() < 3600.0, |length| length.abs() >= 3600.0))
    {
        return Ok(Some(Clock::HoursAndMinutes));
    }
    // Under the right reading the times are in better order.
    let steps_back = |reading: fn((f64, Option<f64>)) -> f64| {
        times().map(reading).tuple_windows().filter(|(one, next)| next < one).count()
    };
    let (as_hours, as_minutes) = (steps_back(|time| time.0), steps_back(|time| time.1.unwrap_or(time.0)));
    if as_hours == as_minutes {
        let open =
            format!("{} is ambiguous: it could be hours and minutes, or minutes and seconds", quote(column, row));
        return Err(Diagnostic::new(open).hint("set `clock = \"h:mm\"` or `clock = \"mm:ss\"`").into());
    }
    Ok(Some(if as_hours < as_minutes { Clock::HoursAndMinutes } else { Clock::MinutesAndSeconds }))
}
