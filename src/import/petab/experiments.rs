//! Version 2: experiments as sequences of periods, each of which begins with the changes of its conditions.
//!
//! The first period's changes come before the model is initialised. Those of a later one are read together from the
//! state that the period before it left, and hold until something changes them again.

use indexmap::{IndexMap, IndexSet};

use super::columns::Draft;
use super::design::{Design, Target};
use super::formula;
use super::measurements::Measurement;
use super::phases::{Phases, Setting};
use super::tsv::{Row, TsvFile};
use crate::import::assign::assigned;
use crate::import::math::Math;
use crate::import::system::{Assignments, Quantity, System};
use crate::model::Binary;
use crate::numeric::ordered;
use crate::work::Result;

struct Period<'a> {
    /// Minus infinity for pre-equilibration.
    time: f64,
    /// The rows of the condition table, by their target.
    changes: IndexMap<String, Row<'a>>,
}

/// By ascending time. At least the last period has a finite one.
type Experiment<'a> = Vec<Period<'a>>;

pub struct Experiments<'a> {
    /// Those that were measured.
    all: IndexMap<&'a str, Experiment<'a>>,
    index: Vec<usize>,
}

impl<'a> Experiments<'a> {
    /// The columns of the condition table, and of the experiment table.
    pub const CHANGES: [&'static str; 3] = ["conditionId", "targetId", "targetValue"];
    pub const PERIODS: [&'static str; 3] = ["experimentId", "time", "conditionId"];

    pub fn read(
        conditions: &'a [TsvFile],
        experiments: &'a [TsvFile],
        measurements: &[Measurement<'a>],
    ) -> Result<Self> {
        let (conditions, experiments) = (grouped(conditions, "conditionId")?, grouped(experiments, "experimentId")?);
        let (mut all, mut index) = (IndexMap::new(), Vec::new());
        for measurement in measurements {
            let id = measurement.row.get("experimentId").unwrap_or_default();
            if !all.contains_key(id) {
                let rows = match id {
                    "" => &[],
                    _ => &experiments[measurement.row.find("experimentId", &experiments, "experiment")?][..],
                };
                all.insert(id, periods(rows, &conditions)?);
            }
            measurement.check_not_before(run(&all[id])[0].time)?;
            index.extend(all.get_index_of(id));
        }
        Ok(Experiments { all, index })
    }

    fn later_periods(&self) -> impl Iterator<Item = &Period<'a>> {
        self.all.values().flat_map(|periods| &periods[1..])
    }

    /// Makes states of the constants that change in a later period. One that only differs between pre-equilibration
    /// and the run can stay a constant with two values, unless something keeps what it was before.
    fn make_states(&self, draft: &mut Draft) -> Result<()> {
        let in_runs = self.all.values().flat_map(|periods| &run(periods)[1..]);
        let mut changed: IndexSet<&String> = in_runs.flat_map(|period| period.changes.keys()).collect();
        let mut remembered = IndexSet::new();
        for (id, &row) in self.later_periods().flat_map(|period| &period.changes) {
            let value = formula::read_known(draft, row, "targetValue")?;
            let varies = value.reads_time() || !value.names().all(|name| draft.is_plain(&Math::name(name)));
            changed.extend(varies.then_some(id));
            remembered.extend(value.names().map(str::to_owned));
        }
        let system = &mut draft.system;
        for quantity in system.quantities.values() {
            if let Quantity::Constant(value) = quantity {
                remembered.extend(value.names().map(str::to_owned));
            }
        }
        // Through `x_0`, a constant may come to read the initial value of any state.
        if system.varying().iter().any(|name| remembered.contains(name)) {
            let states = system.quantities.values();
            let initials =
                states.filter_map(|q| if let Quantity::State { initial, .. } = q { Some(initial) } else { None });
            remembered.extend(initials.flat_map(Math::names).map(str::to_owned));
        }
        for id in IndexSet::<String>::from_iter(self.changed()) {
            if changed.contains(&id) || system.dependents([id.as_str()]).iter().any(|name| remembered.contains(name)) {
                system.make_state(&id, Math::Number(0.0));
            }
        }
        Ok(())
    }
}

/// The periods after pre-equilibration.
fn run<'a, 'b>(periods: &'b [Period<'a>]) -> &'b [Period<'a>] {
    &periods[usize::from(settles(periods))..]
}

fn settles(periods: &[Period]) -> bool {
    periods[0].time == f64::NEG_INFINITY
}

fn grouped<'a>(files: &'a [TsvFile], column: &str) -> Result<IndexMap<&'a str, Vec<Row<'a>>>> {
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    for row in files.iter().flat_map(TsvFile::rows) {
        groups.entry(row.text(column)?).or_default().push(row);
    }
    Ok(groups)
}

fn periods<'a>(rows: &[Row<'a>], conditions: &IndexMap<&str, Vec<Row<'a>>>) -> Result<Experiment<'a>> {
    let mut timed: Vec<(f64, Row)> = rows.iter().map(|row| Ok((row.number("time")?, *row))).collect::<Result<_>>()?;
    timed.sort_by_cached_key(|each| ordered(each.0));
    let mut periods = Experiment::new();
    for together in timed.chunk_by(|a, b| a.0 == b.0) {
        let (time, mut changes) = (together[0].0, IndexMap::<String, Row>::new());
        if time == f64::INFINITY {
            return Err(together[0].1.fault("time", "a period begins at a finite time, or at `-inf`").into());
        }
        for (_, row) in together.iter().filter(|(_, row)| row.get("conditionId").is_some()) {
            for &change in &conditions[row.find("conditionId", conditions, "condition")?] {
                // Files that are used together may repeat a row.
                let differs =
                    |other: Row| Experiments::CHANGES.iter().any(|column| other.get(column) != change.get(column));
                if changes.insert(change.id("targetId")?, change).is_some_and(differs) {
                    let (target, experiment) = (change.text("targetId")?, row.text("experimentId")?);
                    let message = format!("experiment `{experiment}` sets `{target}` twice at time {time}");
                    return Err(change.fault("targetId", message).into());
                }
            }
        }
        periods.push(Period { time, changes });
    }
    if periods.iter().all(|period| period.time.is_infinite()) {
        periods.push(Period { time: 0.0, changes: IndexMap::new() });
    }
    Ok(periods)
}

impl Period<'_> {
    /// What it gives a target before the model is initialised, or in place of a constant's earlier value.
    fn fixed_value(&self, draft: &Draft, id: &str) -> Result<Option<Math>> {
        let Some(&row) = self.changes.get(id) else { return Ok(None) };
        let value = formula::read_checked(&draft.system, row, "targetValue")?;
        if let Some(name) = value.names().find(|name| !draft.is_plain(&Math::name(name))) {
            let message = format!("in the first period of an experiment, `{name}` has no value yet");
            return Err(row.fault("targetValue", message).hint("it may read numbers and the parameter table").into());
        }
        let time = Math::Number(if self.time.is_finite() { self.time } else { 0.0 });
        Ok(Some(value.at(&time)))
    }

    /// Its changes of states, in a run that is under way.
    fn assignments(&self, phases: &Phases) -> Result<Assignments> {
        let of_states = self.changes.iter().filter(|(id, _)| phases.is_state(id));
        let values =
            of_states.map(|(id, &row)| Ok((id.clone(), formula::read_known(phases.draft, row, "targetValue")?)));
        keeping_concentrations(&phases.draft.system, &values.collect::<Result<_>>()?)
    }
}

/// The assignments to states that give ids these values. Unlike an event, a condition that sets a compartment's size
/// keeps the concentrations in it, and a new concentration is one in the compartment as it becomes.
fn keeping_concentrations(system: &System, values: &Assignments) -> Result<Assignments> {
    let is_state = |entry: &&(String, Math)| matches!(system.quantities[&entry.0], Quantity::State { .. });
    let mut assignments: Assignments = values.iter().filter(is_state).cloned().collect();
    let is_set =
        |species: &str, compartment: &str| assigned(values, species).or(assigned(values, compartment)).is_some();
    for (species, quantity) in &system.quantities {
        if let Quantity::Concentration { amount, compartment } = quantity
            && is_set(species, compartment)
        {
            let value = assigned(values, species).cloned().unwrap_or_else(|| Math::name(species));
            assignments.push((amount.clone(), value.join(Binary::Multiply, system.after(compartment, values)?)));
        }
    }
    for (species, compartment) in system.ruled_concentrations.iter().filter(|pair| !is_set(&pair.0, &pair.1)) {
        system.dilute(species, compartment, &mut assignments)?;
    }
    Ok(assignments)
}

impl Design for Experiments<'_> {
    fn index(&self) -> &[usize] {
        &self.index
    }

    fn labels(&self) -> Vec<String> {
        self.all.keys().map(|id| if id.is_empty() { "(none)" } else { id }.to_owned()).collect()
    }

    fn changed(&self) -> Vec<String> {
        self.later_periods().flat_map(|period| period.changes.keys().cloned()).collect()
    }

    fn targets(&self) -> Result<Vec<Target<'_>>> {
        let rows = self.all.values().flatten().flat_map(|period| period.changes.values());
        rows.map(|&row| Ok(Target { id: row.text("targetId")?, row, column: "targetId" })).collect()
    }

    fn apply(&self, draft: &mut Draft) -> Result<()> {
        self.make_states(draft)?;
        let all = || self.all.values();
        let mut phases = Phases::new(draft, &self.index, all().map(|periods| settles(periods)).collect());
        for id in IndexSet::<&String>::from_iter(all().flatten().flat_map(|period| period.changes.keys())) {
            let is_state = phases.is_state(id);
            let setting = |periods: &Experiment| {
                let first = periods[0].fixed_value(phases.draft, id)?;
                Ok(match settles(periods) {
                    false => Setting { before: None, during: first },
                    true if is_state => Setting { before: first, during: None },
                    true => Setting { before: first, during: periods[1].fixed_value(phases.draft, id)? },
                })
            };
            let settings: Vec<Setting> = all().map(setting).collect::<Result<_>>()?;
            if is_state { phases.set_initial(id, &settings)? } else { phases.set_constant(id, &settings, true)? }
        }

        let starts = all().map(|periods| Some(Math::Number(run(periods)[0].time))).collect();
        let start = phases.formula("start_time", false, starts)?;
        phases.draft.system.start = Some(start).filter(|start| *start != Math::Number(0.0));
        for number in 1..all().map(|periods| run(periods).len()).max().unwrap_or(0) {
            let (name, periods) = (format!("period_{}", number + 1), || all().map(|periods| run(periods).get(number)));
            let each = periods().map(|period| period.map(|period| period.assignments(&phases)).transpose());
            let each: Vec<_> = each.collect::<Result<_>>()?;
            let changes = phases.merged(&name, &each)?;
            if !changes.is_empty() {
                // An experiment with fewer periods never comes to this one.
                let times = periods().map(|period| Some(Math::Number(period.map_or(f64::INFINITY, |own| own.time))));
                let time = phases.formula(&name, false, times.collect())?;
                phases.draft.system.periods.push((time, changes));
            }
        }
        let resets = all().map(|periods| settles(periods).then(|| periods[1].assignments(&phases)).transpose());
        let resets: Vec<_> = resets.collect::<Result<_>>()?;
        phases.finish(&resets)
    }
}
