//! The result of one fit.

use std::sync::Arc;

use serde_json::{Map, json};

use super::{GroupFit, advice, figures};
use crate::cells::{Block, Output};
use crate::infer::fit::{Estimate, Estimates, Fit, Found, Method, Role, Search, Spread};
use crate::infer::likelihood::{Residuals, Study};
use crate::table::{Column, Table};
use crate::work::{Result, Work, count, significant};

pub fn single(study: &Arc<Study>, search: Search, work: &Work) -> Result<(Output, Vec<GroupFit>)> {
    let problem = study.problem(&(0..study.table.rows()).collect::<Vec<_>>())?;
    let (found, estimates) = search.estimate(&problem, &study.derived()?, Spread::Alone, false, work)?;
    let group = GroupFit::of(&problem, &found);
    let fit = Fit { problem, optima: found.optima.clone() };

    let residuals = fit.problem.residuals(&fit.best().values, &work.cancel)?;

    let entries = |derived: bool| -> Map<_, _> {
        let entry = |e: &Estimate| match e.role {
            Role::Derived => json!({ "value": e.value, "stderr": e.stderr }),
            role => {
                json!({ "value": e.value, "stderr": e.stderr, "at_bound": e.at_bound, "fixed": role == Role::Fixed })
            }
        };
        let wanted = estimates.all.iter().filter(|e| (e.role == Role::Derived) == derived);
        wanted.map(|e| (e.name.clone(), entry(e))).collect()
    };
    let best = fit.best();
    let fields = json!({
        "loglik": best.loglik(), "logprior": best.logprior, "n": group.n, "k": group.k,
        "aic": group.aic(), "bic": group.bic(), "converged": best.converged, "settled": found.settled,
        "evaluations": found.evaluations,
        "parameters": entries(false), "derived": entries(true),
        "starts": found.costs.iter().map(|cost| -cost).collect::<Vec<_>>(),
    });
    let estimated = estimates.all.iter().filter(|e| e.role != Role::Fixed);
    let tables = [("table", fitted_table(study, &residuals)), ("estimates", tidy(estimated))];
    let output = Output {
        tables: tables.into_iter().map(|(name, table)| (name.to_owned(), table)).collect(),
        fields,
        badge: format!("loglik {}", significant(best.loglik(), 6)),
        verdict: verdict(&group, &found, &estimates, search),
        summary: vec![Block::Table(readable(&estimates.all))],
        figures: figures::all(&fit, &found, &residuals, &work.cancel)?,
        warnings: advice::warnings(&fit, &found, &estimates, &residuals, search),
        unsound: !best.converged,
        ..Output::default()
    };
    Ok((output, vec![group]))
}

pub fn tidy<'a>(estimates: impl Iterator<Item = &'a Estimate> + Clone) -> Table {
    Table::new([
        Column::of_text("name", estimates.clone().map(|e| &e.name)),
        Column::of_numbers("value", estimates.clone().map(|e| e.value)),
        Column::of_numbers("stderr", estimates.map(|e| e.stderr)),
    ])
}

fn readable(estimates: &[Estimate]) -> Table {
    let note = |e: &Estimate| match e.role {
        Role::Fixed => "fixed",
        _ if e.is_flat => "not determined",
        _ if e.at_bound => "on a bound",
        Role::Derived => "derived",
        Role::Estimated => "",
    };
    let mut table = tidy(estimates.iter());
    if estimates.iter().any(|e| !note(e).is_empty()) {
        table.set(Column::of_text("note", estimates.iter().map(note)));
    }
    table
}

fn fitted_table(study: &Study, residuals: &[Residuals]) -> Table {
    let mut table = study.table.clone();
    for observed in residuals {
        let suffix = if residuals.len() > 1 { format!("_{}", observed.column) } else { String::new() };
        let (mut fitted, mut residual) = (vec![f64::NAN; table.rows()], vec![f64::NAN; table.rows()]);
        for row in &observed.rows {
            fitted[row.row] = row.fitted;
            residual[row.row] = if row.is_exact { row.observed - row.fitted } else { f64::NAN };
        }
        table.set(Column::of_numbers(format!("fitted{suffix}"), fitted));
        table.set(Column::of_numbers(format!("residual{suffix}"), residual));
    }
    table
}

fn verdict(group: &GroupFit, found: &Found, estimates: &Estimates, search: Search) -> String {
    let starts = found.costs.len();
    let how = match found.optima[0].converged {
        _ if search.method == Method::None => "Evaluated at the start values".to_owned(),
        _ if group.k == 0 => "Nothing is left to estimate".to_owned(),
        false => "Did not converge".to_owned(),
        true if starts == 1 => "Converged from the start values".to_owned(),
        true if found.hits == starts => format!("Converged; all {starts} starts agree"),
        true => format!("Converged; {} of {starts} starts reached this optimum", found.hits),
    };
    let (loglik, aic) = (significant(group.loglik(), 6), significant(group.aic(), 6));
    let limits = estimates.without_intervals.map_or(String::new(), |why| format!(" No standard errors: {why}."));
    format!("{how}. Log-likelihood {loglik} and AIC {aic} on {}.{limits}", count(group.n, "observation"))
}
