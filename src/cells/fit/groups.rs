//! One independent fit for each group.

use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::maps::{group_name, group_summary};
use super::{GroupFit, advice, figures, group_figures, report};
use crate::cells::Output;
use crate::infer::fit::{Estimate, First, Fit, Role, Search, Spread, pilot, trusts_first};
use crate::infer::likelihood::{Formulas, Study};
use crate::table::{Column, Group, Table};
use crate::work::{Error, Result, Work, count, listed};

/// Groups whose curves are drawn.
const MOST_DRAWN: usize = 12;

#[derive(Default, Serialize, Deserialize)]
struct Row {
    fit: GroupFit,
    estimates: Vec<Estimate>,
    left_out: Vec<usize>,
    is_unsettled: bool,
    is_without_intervals: bool,
    is_undetermined: bool,
    first: First,
    error: Option<Error>,
}

impl Row {
    fn of(
        study: &Arc<Study>,
        rows: &[usize],
        derived: &Formulas,
        search: Search,
        trusts_first: bool,
        work: &Work,
    ) -> Result<Row> {
        let problem = study.problem(rows)?;
        let (found, estimates) = search.estimate(&problem, derived, Spread::AmongMany, trusts_first, work)?;
        let group = GroupFit::of(&problem, &found);
        let fit = Fit { problem, optima: found.optima };

        Ok(Row {
            fit: group,
            is_without_intervals: estimates.without_intervals.is_some(),
            is_undetermined: estimates.all.iter().any(|e| e.is_flat)
                || advice::adrift(&fit, &estimates).next().is_some(),
            estimates: estimates.all,
            left_out: fit.problem.left_out,
            is_unsettled: !found.settled,
            first: found.first,
            error: None,
        })
    }

    fn converged(&self) -> Option<bool> {
        self.fit.optima.first().map(|best| best.converged)
    }

    fn at_bound(&self) -> Option<bool> {
        self.error.is_none().then(|| self.estimates.iter().any(|e| e.at_bound))
    }
}

/// First the groups of the pilot, then any others.
fn fit_all(study: &Arc<Study>, groups: &[Group], search: Search, work: &Work) -> Result<Vec<Row>> {
    let derived = study.derived()?;
    let in_pilot =
        if search.starts.is_none() { pilot(groups.len(), work.seed.named("pilot")) } else { vec![true; groups.len()] };
    let (early, late): (Vec<usize>, Vec<usize>) = (0..groups.len()).partition(|&group| in_pilot[group]);
    let fit = |unit: &str, chosen: &[usize], trusts_first: bool| {
        work.round(unit, chosen.len(), |k, task| {
            match Row::of(study, &groups[chosen[k]].rows, &derived, search, trusts_first, task) {
                Err(error @ Error::Failed(_)) => Ok(Row { error: Some(error), ..Row::default() }),
                row => row,
            }
        })
    };
    if late.is_empty() {
        return fit("groups", &early, false);
    }
    let early = fit("pilot groups", &early, false)?;
    let late = fit("groups", &late, trusts_first(&early.iter().map(|row| row.first).collect::<Vec<_>>()))?;
    let (mut early, mut late) = (early.into_iter(), late.into_iter());
    Ok(in_pilot.into_iter().filter_map(|is_early| if is_early { early.next() } else { late.next() }).collect())
}

pub fn each(study: &Arc<Study>, search: Search, work: &Work) -> Result<(Output, Vec<GroupFit>)> {
    let groups = study.groups()?;
    let rows = fit_all(study, &groups, search, work)?;
    let failed = rows.iter().filter(|row| row.error.is_some()).count();
    if let Some(error) = rows.first().and_then(|row| row.error.clone()).filter(|_| failed == rows.len()) {
        return Err(error);
    }
    let labels = study.labels(&groups.iter().map(|group| group.rows[0]).collect::<Vec<_>>())?;
    // Over 100,000 groups these take long enough to be worth a second thread.
    let ((quartiles, figures, columns), (tidy, warnings)) = rayon::join(
        || {
            let columns = estimate_columns(&rows, &labels);
            (quartiles(&columns), group_figures(&labels, &columns), columns)
        },
        || (tidy_table(&rows, &labels), warnings(study, &rows, &labels)),
    );

    let mut table = Table::new(labels.columns().iter().chain(&columns).cloned());
    table.set(Column::of_numbers("loglik", rows.iter().map(|row| row.fit.loglik())));
    table.set(Column::of_flags("converged", rows.iter().map(Row::converged)));
    table.set(Column::of_flags("at_bound", rows.iter().map(Row::at_bound)));
    table.set(Column::of_text("error", rows.iter().map(|row| row.error.as_ref().map_or(String::new(), Error::brief))));

    let stuck = rows.iter().filter(|row| row.converged() == Some(false)).count();
    let failures = if failed > 0 { format!(", {failed} failed") } else { String::new() };
    let convergence = if stuck == 0 { "all converged".to_owned() } else { format!("{stuck} did not converge") };
    let drawn = (0..rows.len()).filter(|&group| rows[group].error.is_none()).take(MOST_DRAWN).map(|group| {
        let fit = Fit { problem: study.problem(&groups[group].rows)?, optima: rows[group].fit.optima.clone() };
        Ok((format!("{} = {}", study.by.join("/"), group_name(&labels, group)), fit))
    });
    let curves = figures::of_groups(&drawn.collect::<Result<Vec<_>>>()?, rows.len(), &work.cancel)?;
    let mut figures = figures?;
    figures.insert(if rows.len() <= MOST_DRAWN { 0 } else { figures.len() }, curves);
    let once = rows.iter().filter(|row| row.first == First::Trusted).count();
    let economy = if once == 0 {
        String::new()
    } else {
        format!(
            " {once} were searched from one start, since more gained nothing in a random pilot; set `starts` to search them harder."
        )
    };
    let output = Output {
        fields: json!({ "groups": rows.len(), "failed": failed, "searched_once": once }),
        badge: format!("{}{failures}", count(rows.len(), "group")),
        verdict: format!("Fitted {} of {}; {convergence}.{economy}", rows.len() - failed, count(rows.len(), "group")),
        summary: group_summary(quartiles?, &table),
        figures,
        warnings,
        unsound: failed + stuck > 0,
        tables: [("table".to_owned(), table.with_geometry_of(&study.table)), ("estimates".to_owned(), tidy)].into(),
        ..Output::default()
    };
    Ok((output, rows.into_par_iter().map(|row| row.fit).collect()))
}

fn tidy_table(rows: &[Row], labels: &Table) -> Table {
    let all = rows.iter().enumerate().flat_map(|(group, row)| row.estimates.iter().map(move |e| (group, e)));
    let (owners, estimates): (Vec<usize>, Vec<&Estimate>) = all.filter(|(_, e)| e.role != Role::Fixed).unzip();
    Table::new(labels.take(&owners).columns().iter().chain(report::tidy(estimates.into_iter()).columns()).cloned())
}

/// A column for each name that any group has.
fn estimate_columns(rows: &[Row], labels: &Table) -> Vec<Column> {
    let mut found = IndexMap::<&str, (&Estimate, Vec<f64>)>::new();
    for (group, row) in rows.iter().enumerate() {
        for e in &row.estimates {
            found.entry(&e.name).or_insert_with(|| (e, vec![f64::NAN; rows.len()])).1[group] = e.value;
        }
    }
    let column = |(name, (first, values)): (&str, (&Estimate, Vec<f64>))| {
        // A voxel's `k` must not give way to a rate of that name.
        let is_taken = labels.names().chain(["loglik", "converged", "at_bound", "error"]).any(|taken| taken == name);
        let name = if is_taken { format!("{name}_estimate") } else { name.to_owned() };
        Column { log: first.log, parameter: first.role == Role::Estimated, ..Column::of_numbers(name, values) }
    };
    found.into_iter().map(column).collect()
}

fn quartiles(columns: &[Column]) -> Result<Table> {
    let mut sorted = Vec::new();
    for column in columns {
        let mut values: Vec<f64> = column.numbers()?.iter().copied().filter(|value| value.is_finite()).collect();
        values.sort_unstable_by(f64::total_cmp);
        sorted.push(values);
    }
    let quantile = |values: &[f64], share: f64| {
        let place = share * values.len().saturating_sub(1) as f64;
        let at = |k: f64| values.get(k as usize).copied().unwrap_or(f64::NAN);
        at(place.floor()) + place.fract() * (at(place.ceil()) - at(place.floor()))
    };
    let shares = [("least", 0.0), ("25%", 0.25), ("median", 0.5), ("75%", 0.75), ("most", 1.0)];
    let quantiles = shares.map(|(name, share)| Column::of_numbers(name, sorted.iter().map(|v| quantile(v, share))));
    Ok(Table::new([Column::of_text("name", columns.iter().map(|column| &column.name))].into_iter().chain(quantiles)))
}

fn warnings(study: &Study, rows: &[Row], labels: &Table) -> Vec<String> {
    let mut left_out: Vec<usize> = rows.iter().flat_map(|row| row.left_out.iter().copied()).collect();
    left_out.sort_unstable();
    let mut warnings = advice::of_data(study, &left_out);
    let mut note = |what: &str, applies: &dyn Fn(&Row) -> bool| {
        let groups: Vec<usize> = (0..rows.len()).filter(|&group| applies(&rows[group])).collect();
        if !groups.is_empty() {
            let names = listed(groups.iter().map(|&group| group_name(labels, group)));
            warnings.push(format!("in {} {what}: {names}", count(groups.len(), "group")));
        }
    };
    note("the fit failed, as the column `error` explains", &|row| row.error.is_some());
    note("the search did not converge", &|row| row.converged() == Some(false));
    note("few starts reached the best optimum, so there may be a better one", &|row| row.is_unsettled);
    note("an estimate is on a bound", &|row| row.at_bound() == Some(true));
    note("the data do not determine every parameter", &|row| row.is_undetermined);
    note("no noise is left to estimate, so there are no standard errors", &|row| row.is_without_intervals);
    warnings
}
