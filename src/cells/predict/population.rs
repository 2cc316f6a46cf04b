//! Predictions from a population: for its typical subject, for new ones, and for those that were fitted.

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::Deserialize;

use super::report;
use super::rows::{Given, Question, Rows};
use crate::cells::Output;
use crate::cells::columns::{is_constant, without};
use crate::infer::fit::Fit;
use crate::infer::groups::key;
use crate::infer::predict::{Options, own_bands, population_bands};
use crate::numeric::ordered;
use crate::table::{Column, Table};
use crate::work::{Result, Work, count};

/// Holds the order of the user's rows while those of fitted subjects are set apart.
const ORDER: &str = "place among the rows";

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Over {
    /// A subject with every effect at its median. The band is the uncertainty of that curve.
    #[default]
    Typical,
    /// New subjects at the estimates: their median, and a band that holds their central share.
    Population,
}

/// A population's fit, with its model of one subject.
pub struct Subjects<'a> {
    pub fit: &'a Fit,
    pub question: &'a Question,
    pub options: &'a Options,
}

impl Subjects<'_> {
    /// The columns that tell subjects apart.
    pub fn keys(&self) -> &[String] {
        &self.fit.problem.study.model.effects[self.fit.problem.subject_rows().0[0]].per
    }

    /// For each row of a table, the fitted subject that it names.
    fn named_in(&self, table: &Table) -> Vec<Option<usize>> {
        let (data, keys) = (&self.fit.problem.study.table, self.keys());
        let known =
            IndexSet::<_>::from_iter(self.fit.problem.subject_rows().1.iter().map(|rows| key(data, keys, rows[0])));
        (0..table.rows()).map(|row| known.get_index_of(&key(table, keys, row))).collect()
    }

    /// Rows that name a fitted subject get its own prediction, and the others that of `rest`.
    pub fn predict(&self, given: &Given, rest: &dyn Fn(&Given) -> Result<Output>, work: &Work) -> Result<Output> {
        let named = self.named_in(&given.table);
        let (own, others): (Vec<usize>, Vec<usize>) = (0..named.len()).partition(|&row| named[row].is_some());
        if own.is_empty() {
            return rest(given);
        } else if others.is_empty() {
            return self.of_fitted(given, work);
        }
        let part = |rows: &[usize]| {
            let mut table = given.table.take(rows);
            table.set(Column::of_numbers(ORDER, rows.iter().map(|&row| row as f64)));
            Given { table, is_grid: false }
        };
        merged(rest(&part(&others))?, self.of_fitted(&part(&own), &work.part(1))?)
    }

    pub fn of_new(&self, given: &Given, work: &Work) -> Result<Output> {
        let rows = Rows::new(self.question, given, Some(&self.fit.problem))?;
        rows.check_draws(self.options.samples)?;
        let bands = population_bands(self.fit, &rows.sites()?, self.options, work)?;
        let source = format!("{} at the estimates", count(self.options.samples, "new subject"));
        Ok(marked(report::of_draws(&rows, bands, self.options, &source)?, "population"))
    }

    fn of_fitted(&self, given: &Given, work: &Work) -> Result<Output> {
        let mut rows = Rows::new(self.question, &self.with_their_columns(given), Some(&self.fit.problem))?;
        let keys = self.fit.problem.study.model.effects.iter().flat_map(|effect| &effect.per);
        rows.keys = keys.filter(|key| given.table.find(key).is_some()).cloned().collect();
        rows.check_draws(self.options.samples)?;
        let subject_of = Vec::from_iter(self.named_in(&rows.table).into_iter().flatten());
        let bands = own_bands(self.fit, (&rows.sites()?, &rows.table), &subject_of, self.options, work)?;
        let source = "each fitted subject's own effects, given its data and the estimates";
        Ok(marked(report::of_draws(&rows, bands, self.options, source)?, "subject"))
    }

    /// What the rows leave out is the subject's own, where each subject has one value of it.
    fn with_their_columns(&self, given: &Given) -> Given {
        let (data, subjects) = (&self.fit.problem.study.table, self.fit.problem.subject_rows().1);
        let theirs = Vec::from_iter(self.named_in(&given.table).into_iter().flatten().map(|subject| subjects[subject]));
        let (firsts, mut table) = (Vec::from_iter(theirs.iter().map(|rows| rows[0])), given.table.clone());
        let targets = &self.question.targets;
        let read = (0..targets.all.len()).flat_map(|k| targets.needs(k).into_iter().chain(targets.noise_needs(k)));
        for column in read.filter(|&name| name != "t").filter_map(|name| data.find(name)) {
            if table.find(&column.name).is_none() && subjects.iter().all(|rows| is_constant(column, rows)) {
                table.set(column.take(&firsts));
            }
        }
        Given { table, ..*given }
    }
}

/// Says in a column whom each row is for.
pub fn marked(mut output: Output, over: &str) -> Output {
    let table = &mut output.tables["table"];
    table.set(Column::of_text("over", vec![over; table.rows()]));
    output
}

fn merged(mut first: Output, second: Output) -> Result<Output> {
    let all = Table::stack(&[first.tables["table"].clone(), second.tables["table"].clone()])?;
    let (order, mut rows) = (all.column(ORDER)?.numbers()?, Vec::new());
    for mut target in all.groups(&["of".to_owned()])? {
        target.rows.sort_by_cached_key(|&row| ordered(order[row]));
        rows.extend(target.rows);
    }
    first.tables["table"] = without(&all.take(&rows), |column| column.name == ORDER);
    first.badge = count(rows.len(), "row");
    first.verdict += &format!(" {}", second.verdict);
    first.method += &format!(" {}", second.method);
    first.figures.extend(second.figures.into_iter().map(|figure| figure.named("subjects")));
    first.warnings.extend(second.warnings);
    Ok(first)
}
