//! Dosing records, with the columns and codes of NONMEM.

use std::sync::Arc;

use super::lookup::exact_numbers;
use crate::model::{Dosing, Model, Node};
use crate::numeric::ordered;
use crate::table::{Column, Table};
use crate::work::{Diagnostic, Error, Result, listed};

/// A row that gives a dose, resets the states, or both.
#[derive(Debug, Clone, Copy)]
pub struct Record {
    pub row: usize,
    pub time: f64,
    /// Into the routes of the model's [`Dosing`]; none for a reset alone.
    pub route: Option<usize>,
    /// Back to the initial values, which also ends pending doses.
    pub resets: bool,
    /// As if the dose had always been given at its interval.
    pub is_steady: bool,
    /// No dose, but the end of an infusion that has always run.
    pub is_endless: bool,
    pub interval: f64,
    pub repeats: f64,
}

/// A table, read as dosing records.
pub struct Records {
    table: Table,
    /// As [`Dosing::COLUMNS`], with 0 for a missing rate or duration.
    pub columns: [Arc<Vec<f64>>; 4],
    /// `EVID`, with 0 for what is missing.
    kinds: Vec<f64>,
    by_row: Vec<Option<Record>>,
}

/// A column that may be absent, with 0 for what is missing.
pub fn or_zero(table: &Table, name: &str) -> Result<Vec<f64>> {
    let Some(column) = table.find(name) else { return Ok(vec![0.0; table.rows()]) };
    Ok(exact_numbers(column)?.iter().map(|&value| if value.is_nan() { 0.0 } else { value }).collect())
}

impl Records {
    pub fn read(table: &Table, model: &Model, dosing: &Dosing) -> Result<Records> {
        let times = exact_numbers(table.find("t").map_or_else(|| table.column("TIME"), Ok)?)?;
        let mut amounts = exact_numbers(table.column("AMT")?)?.to_vec();
        let kinds = table.find("EVID").map(exact_numbers).transpose()?;
        let [rates, durations, repeats, intervals, steady] =
            ["RATE", "DUR", "ADDL", "II", "SS"].map(|name| or_zero(table, name));
        let (rates, durations, repeats, intervals, steady) = (rates?, durations?, repeats?, intervals?, steady?);
        let (targets, mut by_row) = (table.find("CMT"), Vec::with_capacity(table.rows()));
        for row in 0..table.rows() {
            let fields = RawRecord {
                kind: kinds.as_ref().map_or(f64::NAN, |kinds| kinds[row]),
                time: times[row],
                amount: amounts[row],
                rate: rates[row],
                duration: durations[row],
                repeats: repeats[row],
                interval: intervals[row],
                steady: steady[row],
            };
            let record = fields.record(row, targets, model, dosing);
            let record = record.map_err(|problem| Error::new(format!("{}: {problem}", table.place(row))))?;
            // Any amount gives the rate of an infusion that has none.
            amounts[row] = if record.is_some_and(|record| record.is_endless) { 1.0 } else { amounts[row] };
            by_row.push(record);
        }
        let columns = [times, amounts.into(), rates.into(), durations.into()];
        let records = Records { table: table.clone(), columns, kinds: or_zero(table, "EVID")?, by_row };
        records.check_against(model, dosing).map(|()| records)
    }

    fn check_against(&self, model: &Model, dosing: &Dosing) -> Result<()> {
        let all = || self.by_row.iter().flatten();
        let is_delayed = |id| matches!(model.graph.node(id), Node::Delayed { .. });
        if let Some(record) = all().find(|record| record.resets || record.is_steady)
            && (model.space.is_some()
                || model.graph.reachable(&model.dynamics(), &|_| false).into_iter().any(is_delayed))
        {
            let problem = "resets and steady states need a model without `space` and without delays";
            return Err(Error::new(format!("{}: {problem}", self.table.place(record.row))));
        }
        let mut used = all().filter_map(|record| record.route).map(|route| &dosing.routes[route]);
        if self.table.find("RATE").is_none()
            && let Some(route) = used.find(|route| route.has_rate || route.has_duration)
        {
            let (word, code) = if route.has_duration { ("duration", -2) } else { ("rate", -1) };
            let state = &model.states[route.state].name;
            let message =
                format!("`{word} {state}` is for doses whose `RATE` is {code}, and the records have no such column");
            let hint = format!(
                "add it in the data cell, `derive = {{ RATE = \"{code}\" }}`; a `RATE` of 0 gives a dose at once"
            );
            return Err(Diagnostic::new(message).hint(hint).into());
        }
        Ok(())
    }

    /// Those among some rows, in order of time.
    pub fn among(&self, rows: &[usize]) -> Vec<Record> {
        let mut records: Vec<Record> = rows.iter().filter_map(|&row| self.by_row[row]).collect();
        records.sort_by_cached_key(|record| ordered(record.time));
        records
    }

    /// One subject's rows, cut at each `EVID` 3 or 4 that sets the clock back, as between the periods of a crossover
    /// study. A reset at the very time of the last dose does too, since it would otherwise undo that dose. So does an
    /// `SS` of 1 that goes back past a row since the last dose. A trough just above such a record goes with it.
    pub fn occasions(&self, rows: &[usize]) -> Vec<Vec<usize>> {
        let mut rows = rows.to_vec();
        let file = |row: &usize| self.table.origin(*row).map(|origin| origin.file);
        if rows.iter().all(|row| file(row) == file(&rows[0])) {
            rows.sort_by_cached_key(|&row| self.table.origin(row).map(|origin| origin.line));
        }
        let (mut occasions, mut latest) = (Vec::<Vec<usize>>::new(), f64::NEG_INFINITY);
        let (mut last_dose, mut latest_since_dose, times) = (f64::NAN, f64::NAN, &self.columns[0]);
        for row in rows {
            let (time, record) = (times[row], self.by_row[row]);
            let starts_again = match self.kinds[row] >= 3.0 {
                true => time < latest || time == last_dose,
                false => record.is_some_and(|record| record.resets) && time < latest_since_dose,
            };
            match occasions.last_mut() {
                Some(open) if !starts_again => open.push(row),
                open => {
                    let is_trough =
                        |&&above: &&usize| self.by_row[above].is_none() && times[above] == time && time < latest;
                    let troughs =
                        open.map(|open| open.split_off(open.len() - open.iter().rev().take_while(is_trough).count()));
                    occasions.push([troughs.unwrap_or_default(), vec![row]].concat());
                    (latest, last_dose, latest_since_dose) = (time, f64::NAN, f64::NAN);
                }
            }
            latest = latest.max(time);
            if record.is_some_and(|record| record.route.is_some()) {
                (last_dose, latest_since_dose) = (time, time);
            } else if time > latest_since_dose {
                latest_since_dose = time;
            }
        }
        occasions
    }
}

struct RawRecord {
    /// `EVID`; this, the time and the amount are `NaN` if missing.
    kind: f64,
    time: f64,
    amount: f64,
    rate: f64,
    duration: f64,
    repeats: f64,
    interval: f64,
    steady: f64,
}

impl RawRecord {
    fn record(
        &self,
        row: usize,
        target: Option<&Column>,
        model: &Model,
        dosing: &Dosing,
    ) -> Result<Option<Record>, String> {
        let &RawRecord { kind, time, amount, rate, repeats, interval, steady, .. } = self;
        let (is_dose, resets) = match kind {
            _ if kind.is_nan() => (amount.abs() > 0.0 || (steady != 0.0 && rate != 0.0), false),
            0.0 | 2.0 => (false, false),
            1.0 | 3.0 | 4.0 => (kind != 3.0, kind != 1.0),
            _ => return Err(format!("`EVID` is {kind}, and the codes are 0 to 4")),
        };
        if kind == 2.0 && target.and_then(|column| column.label(row)).is_some_and(|label| label.starts_with('-')) {
            return Err(
                "a negative `CMT` turns a compartment off, which `doses` cannot; write an `at` event".to_owned()
            );
        } else if !(is_dose || resets) {
            return Ok(None);
        } else if !time.is_finite() {
            return Err("the record has no `TIME`".to_owned());
        }
        let is_steady = is_dose && steady != 0.0;
        let record = Record {
            row,
            time,
            route: is_dose.then(|| route(target, row, model, dosing)).transpose()?,
            resets: resets || (is_dose && steady == 1.0),
            is_steady,
            is_endless: is_steady && (amount == 0.0 || amount.is_nan()) && (rate > 0.0 || rate == -1.0),
            interval,
            repeats,
        };
        record.route.map_or(Ok(()), |route| self.check_dose(&record, model, dosing, route)).map(|()| Some(record))
    }

    fn check_dose(&self, record: &Record, model: &Model, dosing: &Dosing, route: usize) -> Result<(), String> {
        let &RawRecord { amount, rate, duration, repeats, interval, steady, .. } = self;
        let route = &dosing.routes[route];
        let (state, is_size) = (&model.states[route.state].name, |value: f64| (0.0..f64::INFINITY).contains(&value));
        Err(if !matches!(steady, 0.0 | 1.0 | 2.0) {
            format!("`SS` is {steady}, and the codes are 0, 1 and 2")
        } else if !(is_size(rate) || rate == -1.0 || rate == -2.0) {
            format!("`RATE` is {rate}, and must be a rate, 0, -1 or -2")
        } else if rate == -1.0 && !route.has_rate {
            format!("`RATE` is -1, so the model needs a line `rate {state} = …`")
        } else if rate == -2.0 && !route.has_duration && duration == 0.0 {
            format!("`RATE` is -2, so the model needs a line `duration {state} = …`")
        } else if !is_size(duration) {
            format!("`DUR` is {duration}, and must be finite and not negative")
        } else if !is_size(repeats) || repeats.fract() != 0.0 {
            format!("`ADDL` is {repeats}, and must be a count")
        } else if record.is_endless && repeats > 0.0 {
            "a steady infusion has no amount to repeat, so `ADDL` must be 0".to_owned()
        } else if record.is_endless {
            return Ok(());
        } else if amount.is_nan() {
            "the dose has no `AMT`".to_owned()
        } else if !is_size(amount) {
            format!("`AMT` is {amount}, and must be finite and not negative")
        } else if rate > 0.0 && duration > 0.0 && (rate * duration - amount).abs() > 0.01 * amount {
            format!("`RATE` {rate} for a `DUR` of {duration} does not give `AMT` {amount}")
        } else if (repeats > 0.0 || record.is_steady) && !(interval > 0.0 && interval.is_finite()) {
            format!("`{}` needs an interval `II` above 0", if repeats > 0.0 { "ADDL" } else { "SS" })
        } else {
            return Ok(());
        })
    }
}

/// The route that a row's `CMT` counts to or names.
fn route(target: Option<&Column>, row: usize, model: &Model, dosing: &Dosing) -> Result<usize, String> {
    let Some(label) = target.and_then(|column| column.label(row)) else { return Ok(0) };
    let names = || dosing.routes.iter().map(|route| model.states[route.state].name.as_str());
    let counted = label.parse::<usize>().ok().filter(|&count| count <= dosing.routes.len());
    let named =
        names().position(|name| name == label).or_else(|| names().position(|name| name.eq_ignore_ascii_case(&label)));
    counted.map(|count| count.saturating_sub(1)).or(named).ok_or_else(|| {
        let known = listed(names().zip(1..).map(|(name, count)| format!("`{name}` ({count})")));
        format!("`CMT` is {label}, and the doses go into {known}")
    })
}

/// An `at` event gives one dose a row, so a table that asks for more would be silently misread.
pub fn refuse_unread_codes(table: &Table, name: &str, model: &Model) -> Result<()> {
    for code in ["ADDL", "SS"] {
        let Some(column) = table.find(code) else { continue };
        let read = model.event_columns.iter().filter(|read| read.table == name);
        let is_read = read.filter_map(|read| table.find(&read.column.name)).any(|found| found.name == column.name);
        if let Some(row) = column.numbers().ok().and_then(|values| values.iter().position(|&value| value > 0.0))
            && !is_read
        {
            let message =
                format!("{} asks for more doses in `{}`, which this event ignores", table.place(row), column.name);
            let hint = format!("read the table as dosing records: `doses {name} into STATE per ID`");
            let otherwise = "if the column means something else, `rename` it";
            return Err(Diagnostic::new(message).hint(hint).hint(otherwise).into());
        }
    }
    Ok(())
}
