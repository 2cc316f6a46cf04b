//! Dates and clock times as people type them and as spreadsheets store them.

use chrono::{Month, NaiveDate, NaiveDateTime, NaiveTime};

use super::{Column, Values};
use crate::work::{Diagnostic, Error, Result};

pub(super) const DAY: f64 = 86_400.0;

/// How to read `01/02/2024`.
#[derive(Debug, Clone, Copy, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

const ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];

#[derive(Debug, Clone, Copy, PartialEq)]
struct Moment {
    /// Days since 1970; `None` for a clock time or a duration.
    day: Option<i64>,
    seconds: f64,
    /// Seconds east of Greenwich.
    zone: Option<f64>,
}

/// The seconds from `origin` to `column` in each row, or without an origin the length of each `h:mm:ss`.
/// A column of one row stands for all.
pub fn seconds_since(column: &Column, origin: Option<&Column>, order: Option<DateOrder>) -> Result<Vec<f64>> {
    let columns: Vec<_> = std::iter::once(column).chain(origin).collect();
    let moments = |column| moments(column, order.map_or_else(|| find_order(column, &columns), Ok)?);
    let (ends, starts) = (moments(column)?, origin.map(moments).transpose()?);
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
            let mismatch = Diagnostic::new(format!(
                "{} is {kind}, so it needs {kind} to count from",
                quote(column, row % ends.len())
            ));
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
    let Values::Text { codes, levels } = &column.values else { return Ok(DateOrder::DayFirst) };
    let differs: Vec<_> = levels.iter().map(|level| readings(level)).map(|[one, other]| one != other).collect();
    let Some(row) = codes.iter().position(|&code| differs.get(code as usize) == Some(&true)) else {
        return Ok(DateOrder::DayFirst);
    };
    let ambiguous =
        Diagnostic::new(format!("{} is ambiguous: day and month could be either way round", quote(column, row)));
    Err(ambiguous.hint("set `dates = \"day-first\"` or `dates = \"month-first\"`").into())
}

fn moments(column: &Column, order: DateOrder) -> Result<Vec<Option<Moment>>> {
    let of_row: Box<dyn Fn(usize) -> Option<Moment>> = match &column.values {
        Values::Text { codes, levels } => {
            let parsed: Vec<_> =
                levels.iter().map(|level| parse(level, order).or_else(|| of_number(level.parse().ok()?))).collect();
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

/// A spreadsheet's serial number for a day from 1927 to 2173, or `20240131`.
fn of_number(number: f64) -> Option<Moment> {
    const SERIAL_OF_1970: i64 = 25_569;
    let day = if (1e4..1e5).contains(&number) {
        number as i64 - SERIAL_OF_1970
    } else {
        let digits = Some(number as u32).filter(|_| (1.8e7..2.2e7).contains(&number) && number.fract() == 0.0)?;
        day_number(digits / 10_000, digits / 100 % 100, digits % 100)?
    };
    Some(Moment { day: Some(day), seconds: (number.fract() * DAY * 1e3).round() / 1e3, zone: None })
}

pub(super) fn is_moment(text: &str) -> bool {
    ORDERS.iter().any(|&order| parse(text, order).is_some())
}

fn parse(text: &str, order: DateOrder) -> Option<Moment> {
    let Some(colon) = text.find(':') else {
        return Some(Moment { day: Some(parse_day(text, order)?), seconds: 0.0, zone: None });
    };
    let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let (seconds, zone) = parse_clock(&text[date.len()..])?;
    match date {
        "" => Some(Moment { day: None, seconds, zone }),
        "-" => Some(Moment { day: None, seconds: -seconds, zone }),
        _ => Some(Moment { day: Some(parse_day(date.strip_suffix('T').unwrap_or(date), order)?), seconds, zone }),
    }
}

fn parse_day(text: &str, order: DateOrder) -> Option<i64> {
    let words = text.split(['-', '/', '.', ',', ' ']).filter(|word| !word.is_empty());
    let words: Vec<_> = words.filter(|word| word.parse::<chrono::Weekday>().is_err()).take(4).collect();
    let [first, second, third] = words[..] else { return None };
    let named = |word: &str| {
        if word.eq_ignore_ascii_case("sept") { Some(9) } else { Some(word.parse::<Month>().ok()?.number_from_month()) }
    };
    let (year, month, day) = match (named(first), named(second)) {
        _ if first.len() == 4 && first.parse::<u32>().is_ok() => (first, second, third),
        (Some(_), _) => (third, first, second),
        (_, Some(_)) => (third, second, first),
        // Nobody puts the month first between points.
        _ if order == DateOrder::DayFirst || text.contains('.') => (third, second, first),
        _ => (third, first, second),
    };
    let year = match (year.len(), year.parse().ok()?) {
        (4, year) => year,
        (2, year @ ..69) => 2000 + year,
        (2, year) => 1900 + year,
        _ => return None,
    };
    let day = ["st", "nd", "rd", "th"].iter().find_map(|suffix| day.strip_suffix(suffix)).unwrap_or(day);
    day_number(year, named(month).or(month.parse().ok())?, day.parse().ok()?)
}

fn day_number(year: u32, month: u32, day: u32) -> Option<i64> {
    Some(NaiveDate::from_ymd_opt(year as i32, month, day)?.to_epoch_days().into())
}

/// Seconds, and the time zone if one follows.
fn parse_clock(text: &str) -> Option<(f64, Option<f64>)> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !matches!(c, ':' | '.' | ',')).unwrap_or(text.len());
    let parts: Vec<f64> =
        text[..end].split(':').map(|part| part.replace(',', ".").parse().ok()).collect::<Option<_>>()?;
    let (hours, minutes, seconds) = match parts[..] {
        [hours, minutes, seconds] => (hours, minutes, seconds),
        // Only seconds have a fraction.
        [minutes, seconds] if text[..end].contains(['.', ',']) => ((minutes / 60.0).floor(), minutes % 60.0, seconds),
        [hours, minutes] => (hours, minutes, 0.0),
        _ => return None,
    };
    let suffix = text[end..].trim().to_ascii_lowercase().replace([':', '.'], "");
    let (hours, zone) = match suffix.as_str() {
        "" => (hours, None),
        "am" if hours <= 12.0 => (hours % 12.0, None),
        "pm" if hours <= 12.0 => (hours % 12.0 + 12.0, None),
        "z" | "utc" | "gmt" => (hours, Some(0.0)),
        offset if offset.starts_with(['+', '-']) && matches!(offset.len(), 3 | 5) => {
            let offset = offset.parse::<i32>().ok()? * if offset.len() == 3 { 100 } else { 1 };
            (hours, Some(f64::from(offset / 100 * 3600 + offset % 100 * 60)))
        }
        _ => return None,
    };
    (minutes < 60.0 && seconds < 61.0).then_some((hours * 3600.0 + minutes * 60.0 + seconds, zone))
}

/// `h:mm:ss`, to the millisecond.
pub(super) fn spell_duration(seconds: f64) -> String {
    let (sign, millis) = (if seconds < 0.0 { "-" } else { "" }, (seconds.abs() * 1e3).round() as u64);
    let fraction = if millis.is_multiple_of(1000) { String::new() } else { format!(".{:03}", millis % 1000) };
    format!("{sign}{}:{:02}:{:02}{fraction}", millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60)
}

pub(super) fn spell_date(moment: NaiveDateTime) -> String {
    if moment.time() == NaiveTime::MIN { moment.date().to_string() } else { moment.to_string() }
}
