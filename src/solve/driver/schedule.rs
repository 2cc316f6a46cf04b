//! The events whose times are known before a solve begins.

use super::protocol::Timing;
use super::{Frame, Protocol};
use crate::model::{Binary, Graph, Model, Node, Reads, Trigger};
use crate::solve::engine::{Failure, Job, Quantity, Request};
use crate::work::significant;

pub const MOST_EVENTS: usize = 100_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action {
    /// With a row of the event's table, if it has one.
    Assign {
        event: usize,
        row: Option<usize>,
    },
    /// Adds amounts at once. Here and below the number says where the rows of lanes begin.
    Add {
        event: usize,
        amounts: usize,
    },
    Infuse {
        event: usize,
        rates: usize,
    },
    StopInfusing {
        rates: usize,
    },
    /// Sets all states, or `adds` to them.
    Impose {
        values: usize,
        adds: bool,
    },
    /// An end of a peak's window.
    Look,
    /// A delay comes to an epoch of the past, and the derivatives from this order up may jump.
    Return {
        delay: usize,
        epoch: usize,
        order: usize,
    },
}

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub time: f64,
    /// Where the lanes of the time begin.
    pub shift: usize,
    pub action: Action,
    /// The line of the row that gives it, if measured rows of its time can stand above that; otherwise 0.
    pub line: u32,
}

#[derive(Debug, Default)]
pub struct Schedule {
    /// The last is next.
    pub entries: Vec<Entry>,
    /// The rows of lanes that entries point into.
    pub lanes: Vec<f64>,
    pub(super) totals: Vec<f64>,
    start: f64,
    /// While a measured row is read, its line. Entries below it wait.
    pub held_after: Option<u32>,
}

/// An event's text up to its colon.
pub fn heading(model: &Model, event: usize) -> &str {
    model.text[model.events[event].span.clone()].split(':').next().unwrap_or_default()
}

/// Puts a row of an event's table into the frame.
pub fn load_row(protocol: &Protocol, job: &Job, frame: &mut Frame, event: usize, row: usize) {
    for (column, values) in &job.condition.events[event].columns {
        frame.values[protocol.event_columns_at + column] = values[row];
    }
}

impl Schedule {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.lanes.clear();
    }

    pub fn next_time(&self) -> f64 {
        self.entries.last().map_or(f64::INFINITY, |entry| entry.time)
    }

    fn due(&self, now: f64) -> impl Iterator<Item = &Entry> {
        self.entries.iter().rev().take_while(move |entry| entry.time <= now)
    }

    /// Removes the next entry whose turn has come.
    pub fn take_due(&mut self, now: f64) -> Option<Entry> {
        let ahead = self.due(now).position(|entry| self.held_after.is_none_or(|line| entry.line <= line))?;
        Some(self.entries.remove(self.entries.len() - 1 - ahead))
    }

    /// Whether something is due that stands below this line.
    pub fn has_due_after(&self, line: u32, now: f64) -> bool {
        self.due(now).any(|entry| entry.line > line)
    }

    /// Lists what happens up to `horizon`. `imposed` is what the dosing records that need it make of the states.
    pub fn fill(
        &mut self,
        protocol: &Protocol,
        job: &Job,
        frame: &mut Frame,
        imposed: &[f64],
        horizon: f64,
    ) -> Result<(), Failure> {
        self.start = frame.start[0];
        for (event, timing) in protocol.events.iter().enumerate() {
            let table = &job.condition.events[event];
            let failure = |row: Option<usize>, problem: String| {
                let place = row.map_or(String::new(), |row| format!(", for {}", table.table.place(row)));
                Failure::Undefined(format!("in `{}`{place}: {problem}", heading(job.model, event)))
            };
            match timing {
                Timing::When => {}
                Timing::Every(formula) => {
                    formula.total(frame, &[], &[], &mut self.totals);
                    self.repeat(job, event, horizon).map_err(|problem| failure(None, problem))?;
                }
                Timing::At(_)
                    if let Some(dosing) = job.model.dosing.as_ref().filter(|dosing| dosing.has_event(event)) =>
                {
                    if event == dosing.first_event() {
                        self.add_records(protocol, job, frame, imposed, horizon)?;
                    }
                }
                Timing::At(formula) => {
                    let may_lag = adds_lag(&job.model.graph, &job.model.events[event].trigger);
                    let once = table.columns.is_empty().then_some(None);
                    for row in table.rows.iter().copied().map(Some).chain(once) {
                        row.into_iter().for_each(|row| load_row(protocol, job, frame, event, row));
                        formula.total(frame, &[], &[], &mut self.totals);
                        let (first, time) = (self.entries.len(), self.totals[0]);
                        self.once(job, event, row).map_err(|problem| failure(row, problem))?;
                        let is_on_time =
                            |&row: &usize| !may_lag || table.columns.iter().any(|column| column.1[row] == time);
                        self.entries[first].line = row.filter(is_on_time).map_or(0, |row| table.line(row));
                    }
                }
            }
        }
        let is_peak = |request: &&Request| matches!(job.quantities[request.quantity], Quantity::Peak { .. });
        for request in job.requests.iter().filter(is_peak) {
            for time in request.place {
                // A window that opens before the start opens with it.
                let shift = frame.start[1..].iter().map(|&lane| if time < frame.start[0] { lane } else { 0.0 });
                self.push(time.max(self.start), shift, Action::Look);
            }
        }
        self.sort();
        Ok(())
    }

    /// What happens at the same time does so in the order of the text and the table.
    pub(super) fn sort(&mut self) {
        self.entries.sort_by(|a, b| a.time.total_cmp(&b.time));
        self.entries.reverse();
    }

    /// Adds an entry while a solve is under way, after those of the same time.
    pub fn insert(&mut self, time: f64, derivatives: impl Iterator<Item = f64>, action: Action) {
        let at = self.entries.partition_point(|entry| entry.time > time);
        self.push(time, derivatives, action);
        self.entries[at..].rotate_right(1);
    }

    pub(super) fn push(&mut self, time: f64, derivatives: impl Iterator<Item = f64>, action: Action) {
        self.entries.push(Entry { time, shift: self.lanes.len(), action, line: 0 });
        self.lanes.push(0.0);
        self.lanes.extend(derivatives);
    }

    fn repeat(&mut self, job: &Job, event: usize, horizon: f64) -> Result<(), String> {
        let (totals, width) = (std::mem::take(&mut self.totals), job.width);
        let [period, from, to] = [0, 1, 2].map(|output| totals[output * width]);
        if !(period > 0.0 && period.is_finite()) || to.is_nan() {
            return Err(format!("the period must be positive and the end a number, not {period} and {to}"));
        }
        self.check_time(job, from)?;
        // The allowance keeps the last of `every 0.1 from 0 to 0.3`.
        let repeats = ((to.min(horizon) - from) / period + 1e-9).floor();
        if repeats + self.entries.len() as f64 >= MOST_EVENTS as f64 {
            return Err(format!("a solve may have at most {MOST_EVENTS} events"));
        }
        for count in (0..(repeats + 1.0) as usize).map(|count| count as f64) {
            let derivatives = (1..width).map(|lane| totals[width + lane] + count * totals[lane]);
            self.push(from + count * period, derivatives, Action::Assign { event, row: None });
        }
        self.totals = totals;
        Ok(())
    }

    fn once(&mut self, job: &Job, event: usize, row: Option<usize>) -> Result<(), String> {
        let totals = std::mem::take(&mut self.totals);
        let (time, rest) = totals.split_at(job.width);
        self.check_time(job, time[0])?;
        if self.entries.len() >= 2 * MOST_EVENTS {
            return Err(format!("a solve may have at most {MOST_EVENTS} events"));
        }
        match rest.split_at_checked(job.width) {
            None => self.push(time[0], time[1..].iter().copied(), Action::Assign { event, row }),
            Some((_, amounts)) if amounts.iter().step_by(job.width).any(|amount| !amount.is_finite()) => {
                return Err("the amount is missing or undefined".to_owned());
            }
            Some((duration, _)) if duration[0] < 0.0 || duration[0].is_infinite() => {
                let duration = significant(duration[0], 6);
                return Err(format!("the duration is {duration}, and must be finite and not negative"));
            }
            Some(_) => self.add_amounts(job.width, event, &totals),
        }
        self.totals = totals;
        Ok(())
    }

    /// An infusion, or with no duration a bolus. `totals` has rows of lanes: the time, the duration and the amounts.
    pub(super) fn add_amounts(&mut self, width: usize, event: usize, totals: &[f64]) {
        let (time, duration, amounts) = (&totals[..width], &totals[width..2 * width], &totals[2 * width..]);
        let (at, shift) = (self.lanes.len(), time[1..].iter().copied());
        if duration[0].is_nan() || duration[0] <= 1e-12 * time[0].abs() {
            self.lanes.extend(amounts);
            return self.push(time[0], shift, Action::Add { event, amounts: at });
        }
        for amount in amounts.chunks_exact(width) {
            let rate = amount[0] / duration[0];
            self.lanes.push(rate);
            self.lanes.extend((1..width).map(|lane| (amount[lane] - rate * duration[lane]) / duration[0]));
        }
        self.push(time[0], shift, Action::Infuse { event, rates: at });
        let shift = (1..width).map(|lane| time[lane] + duration[lane]);
        self.push(time[0] + duration[0], shift, Action::StopInfusing { rates: at });
    }

    pub(super) fn check_time(&self, job: &Job, time: f64) -> Result<(), String> {
        if time.is_nan() {
            Err("the time is missing or undefined".to_owned())
        } else if time < self.start {
            let (time, state) = (significant(time, 6), job.model.states.first().map_or("x", |state| &state.name));
            let start = significant(self.start, 6);
            Err(format!("t = {time} is before the start time {start}; start earlier with `{state}({time}) = …`"))
        } else {
            Ok(())
        }
    }
}

/// Whether an event's time is a sum with a term that its table does not give.
fn adds_lag(graph: &Graph, trigger: &Trigger) -> bool {
    let &Trigger::At { time, .. } = trigger else { return false };
    let is_lag = |term| !graph.reads(term).any(Reads::EVENT_COLUMN);
    matches!(graph.node(time), Node::Binary(Binary::Add, a, b) if is_lag(a) || is_lag(b))
}
