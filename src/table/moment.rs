//! One date or clock time, as people type it and as spreadsheets store it.

use chrono::{Month, NaiveDate, NaiveDateTime, NaiveTime};

pub const DAY: f64 = 86_400.0;

/// How to read `01/02/2024`.
#[derive(Debug, Clone, Copy, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[allow(clippy::enum_variant_names, reason = "they are the words that users write")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    YearFirst,
}

/// Those that are tried unasked.
pub const ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moment {
    /// Days since 1970; `None` for a clock time or a duration.
    pub day: Option<i64>,
    pub seconds: f64,
    /// Seconds east of Greenwich.
    pub zone: Option<f64>,
}

/// A spreadsheet's serial number for a day from 1927 to 2173, or `20240131`.
pub fn of_number(number: f64) -> Option<Moment> {
    const SERIAL_OF_1970: i64 = 25_569;
    let day = if (1e4..1e5).contains(&number) {
        number as i64 - SERIAL_OF_1970
    } else {
        let digits = Some(number as u32).filter(|_| (1.8e7..2.2e7).contains(&number) && number.fract() == 0.0)?;
        day_number(digits / 10_000, digits / 100 % 100, digits % 100)?
    };
    Some(Moment { day: Some(day), seconds: (number.fract() * DAY * 1e3).round() / 1e3, zone: None })
}

pub fn is_moment(text: &str) -> bool {
    ORDERS.iter().any(|&order| parse(text, order).is_some())
}

pub fn parse(text: &str, order: DateOrder) -> Option<Moment> {
    let Some(colon) = text.find(':') else {
        return Some(Moment { day: Some(parse_day(text, order)?), seconds: 0.0, zone: None });
    };
    let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let (seconds, zone) = parse_clock(&text[date.len()..])?;
    let (day, seconds) = match date {
        "" => (None, seconds),
        "-" => (None, -seconds),
        _ if let Some(days) = whole_days(date) => (None, days * DAY + seconds),
        _ => (Some(parse_day(date.strip_suffix('T').unwrap_or(date), order)?), seconds),
    };
    Some(Moment { day, seconds, zone })
}

/// The start of a duration as pandas and Python write it: `-1 days +23:30:00`, `1 day, 2:00:00`.
fn whole_days(text: &str) -> Option<f64> {
    let (days, word) = text.trim_end_matches([' ', ',', '+']).split_once(' ')?;
    days.parse::<i32>().ok().filter(|_| matches!(word, "day" | "days")).map(f64::from)
}

/// The seconds in `14:30` or `75:30` if it is minutes and seconds. Only so bare a text can be read in two ways.
pub fn as_minutes_and_seconds(text: &str) -> Option<f64> {
    let (sign, text) = text.strip_prefix('-').map_or((1.0, text), |rest| (-1.0, rest));
    let (minutes, seconds) = text.split_once(':')?;
    let (minutes, seconds) =
        (minutes.parse::<u32>().ok()?, seconds.parse::<u8>().ok().filter(|&seconds| seconds < 60)?);
    Some(sign * (f64::from(minutes) * 60.0 + f64::from(seconds)))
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
        (_, None) if order == DateOrder::YearFirst && third.len() > 2 => return None,
        (_, None) if order == DateOrder::YearFirst => (first, second, third),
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

/// `h:mm:ss`, with as many threes of decimals as it takes.
pub fn spell_duration(nanoseconds: i128) -> String {
    let (sign, length) = (if nanoseconds < 0 { "-" } else { "" }, nanoseconds.unsigned_abs());
    let (seconds, decimals) = (length / 1_000_000_000, format!(".{:09}", length % 1_000_000_000));
    let fraction = decimals.trim_end_matches("000").trim_end_matches('.');
    format!("{sign}{}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

pub fn spell_date(moment: NaiveDateTime) -> String {
    if moment.time() == NaiveTime::MIN { moment.date().to_string() } else { moment.to_string() }
}
