//! The rows to predict at: those that the user gave, completed from the fit's data.

use std::ops::Range;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use crate::cells::columns::is_constant;
use crate::cells::tables::covariates;
use crate::infer::groups::{Fits, key};
use crate::infer::likelihood::{Layout, Problem, bind};
use crate::infer::predict::{Sites, Targets};
use crate::table::{Column, Table};
use crate::work::{Diagnostic, Error, Result, listed};

/// Along the time or predictor, besides the measured values.
const POINTS: usize = 61;
const MOST_ROWS: usize = 1_000_000;
/// Of draws times rows, all of which are kept for their quantiles.
const MOST_VALUES: usize = 100_000_000;

/// The user's rows. Without any, the table has no columns.
#[derive(Clone)]
pub struct Given {
    pub table: Table,
    pub is_grid: bool,
}

impl Given {
    /// The rows of each group that has any. Rows that name no group are for all.
    pub fn by_group(&self, fits: &Fits) -> Result<IndexMap<usize, Given>> {
        let by = fits.study.by.iter().map(String::as_str);
        let named: Vec<&str> = by.filter(|name| self.table.find(name).is_some()).collect();
        if named.is_empty() {
            return Ok((0..fits.groups.len()).map(|group| (group, self.clone())).collect());
        }
        let mut rows_of = IndexMap::<_, Vec<usize>>::new();
        (0..self.table.rows()).for_each(|row| rows_of.entry(key(&self.table, &named, row)).or_default().push(row));
        let keys: Vec<_> = fits.keys(&named).collect();
        let known: IndexSet<_> = keys.iter().collect();
        if let Some((_, rows)) = rows_of.iter().find(|(key, _)| !known.contains(key)) {
            return Err(Error::new(format!("{} belongs to no group of the fit", self.table.place(rows[0]))));
        }
        let own = |(group, key)| Some((group, Given { table: self.table.take(rows_of.get(key)?), ..*self }));
        Ok(keys.iter().enumerate().filter_map(own).collect())
    }
}

/// What a cell asks for, which is the same for every group and draw.
pub struct Question {
    pub targets: Arc<Targets>,
    /// The rows as the user gave them.
    pub asked: Table,
    /// The same, for each subject of the replacements in `tables`.
    pub given: Given,
    /// Those that the model reads.
    pub tables: IndexMap<String, Table>,
    /// What the fit's data cell left out.
    pub excluded: Table,
    /// The fit's data say nothing of another regimen, and are not drawn beside it.
    pub shows_data: bool,
}

pub struct Rows<'a> {
    pub question: &'a Question,
    fitted: Option<&'a Problem>,
    /// With the target's name in `of`.
    pub table: Table,
    /// Those of each target.
    pub ranges: Vec<Range<usize>>,
    /// Columns that only the noise reads, and that some rows have no value for.
    pub lacking: IndexSet<String>,
    /// Columns that tell curves apart, besides those that the model reads.
    pub keys: IndexSet<String>,
}

impl<'a> Rows<'a> {
    pub fn new(question: &'a Question, given: &Given, fitted: Option<&'a Problem>) -> Result<Self> {
        let targets = &question.targets;
        let (mut tables, mut ranges, mut lacking) = (Vec::new(), Vec::<Range<usize>>::new(), IndexSet::new());
        for (index, target) in targets.all.iter().enumerate() {
            let mut table = completed(targets, index, given, fitted)?;
            table.set(Column::of_text("of", vec![&target.name; table.rows().max(1)]));
            for name in targets.noise_needs(index) {
                if table.find(name).is_none() {
                    table.set(Column::of_numbers(name, vec![f64::NAN; table.rows()]));
                }
                let is_lacking = |column: &Column| (0..column.len()).any(|row| column.is_missing(row));
                lacking.extend(table.find(name).is_some_and(is_lacking).then(|| name.to_owned()));
            }
            let first = ranges.last().map_or(0, |range| range.end);
            ranges.push(first..first + table.rows());
            check_size(first + table.rows())?;
            tables.push(table);
        }
        Ok(Rows { question, fitted, table: Table::stack(&tables)?, ranges, lacking, keys: IndexSet::new() })
    }

    /// The fit whose data belong beside these rows.
    pub fn measured(&self) -> Option<&'a Problem> {
        self.fitted.filter(|_| self.question.shows_data)
    }

    pub fn check_draws(&self, samples: usize) -> Result<()> {
        match self.table.rows().saturating_mul(samples) {
            ..=MOST_VALUES => Ok(()),
            _ => Err(Error::new(format!("`samples` times the rows may be {MOST_VALUES} at most"))),
        }
    }

    pub fn sites(&self) -> Result<Sites> {
        self.sites_for(self.question)
    }

    /// These rows under the same question to another model.
    pub fn sites_for(&self, Question { targets, tables, .. }: &Question) -> Result<Sites> {
        let by = self.fitted.map_or(&[][..], |problem| &problem.study.by[..]);
        let binding = bind(&targets.plan, &[&self.table], tables, by)?;
        let target_of = self.ranges.iter().enumerate().flat_map(|(target, rows)| rows.clone().map(move |_| target));
        Ok(Sites { targets: targets.clone(), binding, target_of: target_of.collect() })
    }
}

fn check_size(rows: usize) -> Result<()> {
    match rows {
        ..=MOST_ROWS => Ok(()),
        _ => Err(Error::new(format!("a prediction may have {MOST_ROWS} rows, and this has more"))),
    }
}

/// The data's `time` also answers to `t`, so a grid of `t` is one of `time`.
fn named_as_read(targets: &Targets, target: usize, given: &Given, fitted: Option<&Problem>) -> Given {
    let in_data = |name: &str| fitted.and_then(|problem| problem.study.table.find(name)).map(|column| &column.name);
    let as_read = |column: &Column| {
        let is_meant = |name: &&str| {
            given.table.find(name).is_none() && in_data(name).is_some_and(|own| Some(own) == in_data(&column.name))
        };
        let name = targets.needs(target).into_iter().find(is_meant).unwrap_or(&column.name).to_owned();
        Column { name, ..column.clone() }
    };
    let renamed = Table::new(given.table.columns().iter().map(as_read));
    // Only the given table knows where its rows were read.
    if renamed.names().eq(given.table.names()) { given.clone() } else { Given { table: renamed, ..*given } }
}

/// If the rows name subjects of the data, with those subjects' own covariates.
fn with_covariates(targets: &Targets, target: usize, rows: &Table, data: &Table) -> Option<Table> {
    let (model, needs) = (targets.plan.model(), targets.needs(target));
    let per = model.side_keys();
    if per.is_empty() || per.iter().any(|key| rows.find(key).is_none()) {
        return None;
    }
    let named: IndexSet<_> = (0..rows.rows()).map(|row| key(rows, &per, row)).collect();
    let own = Vec::from_iter((0..data.rows()).filter(|&row| named.contains(&key(data, &per, row))));
    let subjects = covariates(&data.take(&own), &per, model, rows).ok().filter(|_| !own.is_empty())?;
    let needed = needs.into_iter().chain(per.iter().map(String::as_str)).filter_map(|name| subjects.find(name));
    rows.join(&Table::new(needed.cloned()), "", Some(&per)).ok()
}

/// The given rows, repeated for each of the data's settings of the other columns that a target reads.
fn completed(targets: &Targets, target: usize, given: &Given, fitted: Option<&Problem>) -> Result<Table> {
    let (model, mut given) = (targets.plan.model(), named_as_read(targets, target, given, fitted));
    if let Some(table) = fitted.and_then(|problem| with_covariates(targets, target, &given.table, &problem.study.table))
    {
        given.table = table;
    }
    let is_missing = |name: &&str| given.table.find(name).is_none();
    // A column that picks the level of a noise parameter is a condition; a standard error is not.
    let is_number = |name: &&str| name == &"t" || model.columns.iter().any(|c| c.name == *name && c.equals.is_none());
    let (spreads, keys): (Vec<&str>, Vec<&str>) = targets.noise_needs(target).into_iter().partition(is_number);
    let is_known = |name: &&str| fitted.is_some_and(|problem| problem.study.table.find(name).is_some());
    let missing = targets.needs(target).into_iter().chain(keys.into_iter().filter(is_known)).filter(is_missing);
    let missing: Vec<&str> = missing.collect();

    if let Some(name) = missing.iter().find(|name| !is_known(name)) {
        let fault = format!("`{}` reads `{name}`, which is neither declared nor a column", targets.all[target].name);
        let hint = format!("give its values in `data`, or in a grid: `grid = {{ {name} = [1, 2] }}`");
        let known = given.table.names().chain(model.declared_names());
        return Err(Diagnostic::new(fault).suggest(name, known).hint(hint).into());
    }
    let Some(problem) = fitted else { return Ok(given.table.clone()) };
    let (study, observed) = (&problem.study, targets.all[target].observed);
    let is_read = |name: &str| (0..targets.all.len()).any(|k| targets.needs(k).contains(name));
    if let Some(stray) = given.table.names().find(|name| !is_read(name) && study.table.find(name).is_none())
        && given.is_grid
        && !missing.is_empty()
    {
        let fault = Diagnostic::new(format!("`grid` names `{stray}`, which the model does not read"));
        let hint = format!("it reads {}", listed(&missing));
        return Err(fault.suggest(stray, missing).hint(hint).into());
    }
    let own = observed.map(|observed| problem.rows[observed.observation].clone()).filter(|rows| !rows.is_empty());
    let mut rows = own.unwrap_or_else(|| problem.used_rows());
    let first = rows[0];
    rows.retain(|&row| missing.iter().filter_map(|name| study.table.find(name)).all(|column| !column.is_missing(row)));
    if rows.is_empty() {
        let missing = listed(missing);
        return Err(Error::new(format!("no row of the fit's data has all of {missing}: give them in `grid`")));
    }
    let mut added = settings(problem, &missing, &rows)?;
    let is_even = |column: &&Column| is_constant(column, &rows);
    let even = spreads.into_iter().filter(is_missing).filter_map(|name| study.table.find(name)).filter(is_even);
    let by = study.by.iter().map(String::as_str).filter(is_missing).filter_map(|name| study.table.find(name));
    let count = added.rows().max(1);
    even.for_each(|column| added.set(column.take(&vec![rows[0]; count])));
    by.for_each(|column| added.set(column.take(&vec![first; count])));
    if given.table.rows() == 0 || added.rows() == 0 {
        return Ok(if added.rows() == 0 { given.table.clone() } else { added });
    }
    check_size(given.table.rows().saturating_mul(added.rows()))?;
    given.table.cross(&added)
}

/// The distinct values of some columns at rows of the data, with fine steps along the one that orders them.
fn settings(problem: &Problem, names: &[&str], rows: &[usize]) -> Result<Table> {
    if names.is_empty() {
        return Ok(Table::default());
    }
    let study = &problem.study;
    let layout = Layout::over(&study.model, &study.table, names.iter().copied(), rows);
    let mut parts = Vec::new();
    if layout.x.is_some() {
        for (_, rows) in layout.conditions.iter().flat_map(|rows| layout.times(&study.table, rows)) {
            let fine = layout.fine(study, &rows, POINTS)?;
            parts.push(if fine.rows() > 0 { fine } else { study.table.take(&rows[..1]) });
        }
    } else {
        let distinct = rows.iter().copied().unique_by(|&row| key(&study.table, names, row));
        parts.push(study.table.take(&distinct.collect::<Vec<_>>()));
    }
    let all = Table::stack(&parts)?;
    let column = |name: &&str| {
        let column = all.column(name)?;
        Ok(Column { log: column.log || (layout.log && layout.x.as_deref() == Some(name)), ..column.clone() })
    };
    Ok(Table::new(names.iter().map(column).collect::<Result<Vec<_>>>()?))
}
