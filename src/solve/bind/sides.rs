//! The other tables that a model names: the samples of its inputs and the rows of its events.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::lookup::{exact_numbers, fault, find_all, label_of, numbers, placed};
use super::records::{Record, Records, refuse_unread_codes};
use crate::model::compile::Curve;
use crate::model::{Dosing, Model, Trigger, Variable};
use crate::numeric::ordered;
use crate::solve::Plan;
use crate::table::Table;
use crate::work::{Error, Place, Result, significant};

/// A side for each input, then one for each event. Those that the plan does not read are empty.
pub struct SideTables {
    pub all: Vec<SideTable>,
    inputs: usize,
    /// The side that holds the dosing records.
    doses: Option<usize>,
}

#[derive(Clone)]
pub struct SideTable {
    /// The columns in which its rows must agree with a measured row to be seen by it.
    pub keys: Vec<String>,
    pub place: Place,
    pub name: String,
    pub table: Table,
    /// Whether it gives events, and measured rows come from its file too.
    pub is_interleaved: bool,
    /// Its rows by the label of their keys.
    parts: FxHashMap<String, Vec<usize>>,
    /// An input's argument and value; or an event's columns, by index into the model's list.
    columns: Vec<(usize, Arc<Vec<f64>>)>,
    /// An input's curve, if all rows see the same.
    whole: Arc<Curve>,
    /// For the events of a `doses` line.
    records: Option<Arc<Records>>,
    /// By label, the rows at which a subject's time starts again. Such a subject has a part for each occasion.
    restarts: FxHashMap<String, Vec<usize>>,
}

/// The rows of an event's table that one solve sees.
#[derive(Clone, Default)]
pub struct EventRows {
    pub table: Table,
    pub rows: Vec<usize>,
    /// By index into the model's event columns.
    pub columns: Vec<(usize, Arc<Vec<f64>>)>,
    /// For the events of a `doses` line, in place of `rows`.
    pub records: Vec<Record>,
    is_interleaved: bool,
}

impl EventRows {
    /// A row's line, if measured rows can stand above it in its file; otherwise 0.
    pub fn line(&self, row: usize) -> u32 {
        if self.is_interleaved { self.table.origin(row).map_or(0, |origin| origin.line) } else { 0 }
    }
}

impl SideTables {
    pub fn new(
        plan: &Plan,
        measured: &[&Table],
        named: &dyn Fn(&str) -> Result<Table>,
        by: &[String],
    ) -> Result<SideTables> {
        let model = &plan.model;
        let solves = plan.dynamics.is_some();
        let mut sides = Vec::new();
        for (index, input) in model.inputs.iter().enumerate() {
            let mut readers =
                plan.readouts.iter().map(|readout| &readout.ingredients).chain(solves.then_some(&plan.conditions));
            let mut side = SideTable::empty(model.place(&input.span));
            if readers.any(|reader| reader.inputs.contains(&index)) {
                side.open(&input.table, &input.per, named, by)?;
                for name in [&input.argument, &input.column] {
                    let values = side.table.column(name).and_then(exact_numbers);
                    side.columns.push((0, values.map_err(|error| placed(error, &side.place))?));
                }
                if side.keys.is_empty() {
                    side.whole = side.sampled(&side.parts[""], model, index)?;
                }
            }
            sides.push(side);
        }
        let mut doses = None;
        for (index, event) in model.events.iter().enumerate() {
            let mut side = SideTable::empty(model.place(&event.span));
            if let (Trigger::At { time, over, table: Some(table), per }, true) = (&event.trigger, solves) {
                match (model.dosing.as_ref().filter(|dosing| dosing.has_event(index)), doses) {
                    (Some(_), Some(first)) => {
                        side = SideTable { columns: Vec::new(), ..SideTable::clone(&sides[first]) }
                    }
                    (dosing, _) => {
                        side.open(table, per, named, by)?;
                        side.is_interleaved = measured.iter().any(|rows| rows.shares_file_with(&side.table));
                        let read = match dosing {
                            Some(dosing) => side.read_records(model, dosing),
                            None => refuse_unread_codes(&side.table, table, model),
                        };
                        read.map_err(|error| placed(error, &side.place))?;
                        doses = doses.or(dosing.map(|_| sides.len()));
                    }
                }
                let roots: Vec<_> = event.assignments.iter().map(|entry| entry.1).chain(*over).chain([*time]).collect();
                for variable in model.graph.variables(&roots) {
                    let Variable::EventColumn(index) = variable else { continue };
                    let wanted = &model.event_columns[index].column;
                    let values = match (&side.records, Dosing::COLUMNS.iter().position(|name| *name == wanted.name)) {
                        (Some(records), Some(own)) => Ok(records.columns[own].clone()),
                        _ => side.table.column(&wanted.name).and_then(|found| numbers(found, wanted)),
                    };
                    side.columns.push((index, values.map_err(|error| placed(error, &wanted.place))?));
                }
            }
            sides.push(side);
        }
        if let Some(records) = doses.map(|doses| &sides[doses])
            && let Some(subject) = records.restarts.keys().min()
            && sides.iter().any(|side| side.records.is_none() && side.table.shares_file_with(&records.table))
        {
            return Err(records.ambiguous(subject, "the model's other tables"));
        }
        Ok(SideTables { all: sides, inputs: model.inputs.len(), doses })
    }

    /// The side of the dosing records, with its index.
    pub fn of_doses(&self) -> Option<(usize, &SideTable)> {
        self.doses.map(|index| (index, &self.all[index]))
    }

    /// The lines of measured rows, if events come from their file too. A row from another file has the largest number.
    pub fn lines_among_events(&self, table: &Table, rows: &[usize]) -> Vec<u32> {
        let interleaved = self.all.iter().filter(|side| side.is_interleaved);
        let files: Vec<u64> = interleaved.flat_map(|side| side.table.files()).collect();
        let line =
            |&row: &usize| table.origin(row).filter(|at| files.contains(&at.file)).map_or(u32::MAX, |at| at.line);
        if files.is_empty() { Vec::new() } else { rows.iter().map(line).collect() }
    }

    pub fn of_events(&self) -> std::ops::Range<usize> {
        self.inputs..self.all.len()
    }
}

impl SideTable {
    fn empty(place: Place) -> SideTable {
        let (keys, name, table, parts, columns, whole, records, restarts) = Default::default();
        SideTable { keys, place, name, table, is_interleaved: false, parts, columns, whole, records, restarts }
    }

    fn read_records(&mut self, model: &Model, dosing: &Dosing) -> Result<()> {
        if let Some(subject) = self.table.find("ID").filter(|_| self.keys.is_empty())
            && (1..subject.len()).any(|row| subject.label(row) != subject.label(0))
        {
            let message = format!("`{}` has several subjects, and each would get the doses of all", self.name);
            return Err(fault(message, &self.place).hint(format!("add `per {}`", subject.name)).into());
        }
        let records = Records::read(&self.table, model, dosing)?;
        for (subject, rows) in std::mem::take(&mut self.parts) {
            let occasions = records.occasions(&rows);
            if occasions.len() <= 1 {
                self.parts.insert(subject, rows);
                continue;
            }
            self.restarts.insert(subject.clone(), occasions[1..].iter().map(|rows| rows[0]).collect());
            self.parts.extend(occasions.into_iter().enumerate().map(|(index, rows)| (occasion(&subject, index), rows)));
        }
        self.records = Some(Arc::new(records));
        Ok(())
    }

    pub fn has_occasions(&self) -> bool {
        !self.restarts.is_empty()
    }

    /// The label of the part that a subject's measured row sees. Only its place in the records' file can tell.
    pub fn occasion_of(&self, subject: &str, table: &Table, row: usize) -> String {
        let passed = || {
            let own = table.origin(row)?;
            let is_above = |&restart: &usize| {
                self.table.origin(restart).filter(|at| at.file == own.file).map(|at| usize::from(at.line <= own.line))
            };
            self.restarts.get(subject)?.iter().map(is_above).sum::<Option<usize>>()
        };
        passed().map_or_else(|| subject.to_owned(), |passed| occasion(subject, passed))
    }

    fn ambiguous(&self, subject: &str, readers: &str) -> Error {
        let place = self.table.place(self.restarts[subject][0]);
        let message = format!("the time starts again at {place}, and {readers} cannot tell the occasions apart");
        fault(message, &self.place).hint("number the occasions in a column, and add that to `per`").into()
    }

    fn open(&mut self, name: &str, per: &[String], named: &dyn Fn(&str) -> Result<Table>, by: &[String]) -> Result<()> {
        self.name = name.to_owned();
        self.table = named(name).map_err(|error| placed(error, &self.place))?;
        let implied = by.iter().filter(|column| !per.contains(column) && self.table.find(column).is_some());
        self.keys = per.iter().chain(implied).cloned().collect();
        if self.keys.is_empty() {
            self.parts.insert(String::new(), (0..self.table.rows()).collect());
            return Ok(());
        }
        let columns = find_all(&self.table, &self.keys).map_err(|error| placed(error, &self.place))?;
        for group in self.table.groups(&self.keys)? {
            let Some(label) = label_of(&columns, group.rows[0]) else {
                let (place, keys) = (self.table.place(group.rows[0]), self.keys.join("`, `"));
                let message = format!("{place} has no `{keys}`, so it belongs to nobody");
                return Err(fault(message, &self.place).into());
            };
            self.parts.insert(label, group.rows);
        }
        Ok(())
    }

    fn part(&self, label: &str, hint: &str) -> Result<&[usize]> {
        self.parts.get(label).map(Vec::as_slice).ok_or_else(|| {
            let message = format!("`{}` has no rows with {} = {label}", self.name, self.keys.join(","));
            fault(message, &self.place).hint(hint).into()
        })
    }

    /// The curve of input `index` that rows with this label see.
    pub fn curve(&self, label: Option<&str>, model: &Model, index: usize) -> Result<Arc<Curve>> {
        let Some(label) = label else { return Ok(self.whole.clone()) };
        self.sampled(self.part(label, "give it samples, or leave its rows out with `where`")?, model, index)
    }

    fn sampled(&self, rows: &[usize], model: &Model, index: usize) -> Result<Arc<Curve>> {
        let input = &model.inputs[index];
        let mut samples: Vec<[f64; 2]> =
            rows.iter().map(|&row| [self.columns[0].1[row], self.columns[1].1[row]]).collect();
        samples.retain(|sample| sample[0].is_finite() && !sample[1].is_nan());
        samples.sort_by_cached_key(|sample| ordered(sample[0]));
        samples.dedup();
        if samples.is_empty() {
            return Err(fault(format!("`{}.{}` has no values", self.name, input.column), &self.place).into());
        }
        if let Some(pair) = samples.windows(2).find(|pair| pair[0][0] == pair[1][0]) {
            let at = significant(pair[0][0], 6);
            let message = format!("`{}.{}` has different values at {} = {at}", self.name, input.column, input.argument);
            let hint = "add `per COLUMN` if they belong to different subjects, or average them in the data cell";
            return Err(fault(message, &self.place).hint(hint).into());
        }
        Ok(Arc::new(Curve::new(&samples, input.step)))
    }

    /// The event's rows that measurements with this label see.
    pub fn event_rows(&self, label: Option<&str>) -> Result<EventRows> {
        if self.name.is_empty() {
            return Ok(EventRows::default());
        }
        let label = label.unwrap_or("");
        if self.restarts.contains_key(label) {
            return Err(self.ambiguous(label, "rows from outside that file"));
        }
        let rows = self.part(label, "if it really had none, give it a row whose amount is 0")?;
        let (rows, records) = match &self.records {
            Some(records) => (Vec::new(), records.among(rows)),
            None => (rows.to_vec(), Vec::new()),
        };
        let (table, columns) = (self.table.clone(), self.columns.clone());
        Ok(EventRows { table, rows, columns, records, is_interleaved: self.is_interleaved })
    }
}

fn occasion(subject: &str, index: usize) -> String {
    format!("{subject} (occasion {})", index + 1)
}
