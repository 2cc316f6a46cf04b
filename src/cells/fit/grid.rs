//! Chooses the grid of a spatial model, or checks the one that it names.
//!
//! A grid stays the same all through a search, or the likelihood would jump. The chosen one is written into the
//! fit's model text, so every later cell works on it too.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{GroupFit, Recipe, group_name};
use crate::cells::{Context, Output};
use crate::infer::fit::{Fit, Information, Method, Optimum, Spread, polish};
use crate::infer::likelihood::{Problem, Study};
use crate::infer::search::{Landscape, Local, dot};
use crate::solve::{Nodes, discrepancy};
use crate::work::{Cancel, Error, Result, Work, count, significant};

/// In standard errors: a finer grid that moves an estimate by more is worth a warning.
const NOTABLE: f64 = 0.1;
/// How little the log-likelihood, and the estimates in standard errors, must move for a grid to be taken. The finer
/// grid's own error is a third of that.
const SETTLED: f64 = 0.01;
/// Operations in an evaluation that takes some hundredths of a second. Beyond it, nothing notable must move.
const COSTLY: f64 = 1e8;
/// Data without noise would ask for ever finer grids, so fitted values that agree this well are enough.
const CLOSE: f64 = 1e-5;
/// So many groups stand for all while the grid is chosen.
const PILOTS: usize = 4;

/// The estimate that another grid moves furthest.
#[derive(Default, Serialize, Deserialize)]
struct Shift {
    name: String,
    standard_errors: f64,
}

impl fmt::Display for Shift {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` by {} standard errors", self.name, significant(self.standard_errors, 2))
    }
}

/// Fits a spatial model, and leaves its grid in the recipe.
pub fn search(recipe: &mut Recipe, study: Arc<Study>, context: &dyn Context) -> Result<(Output, Vec<GroupFit>)> {
    let (work, open) = (context.work(), study.model.clone());
    let mut chosen = Nodes::first_try(&open).map(|first| choose(recipe, &study, first, work)).transpose()?;
    let mut study = study;
    loop {
        if let Some(nodes) = &chosen {
            recipe.model = nodes.written_into(&open);
            study = recipe.study(context)?;
        }
        let own = chosen.as_ref().map_or_else(|| work.clone(), |nodes| work.part(nodes.total()));
        let (mut output, groups) = recipe.fit(&study, &own)?;
        let Some(nodes) = Nodes::of(&study.model) else { return Ok((output, groups)) };
        let shifts =
            if recipe.search.method == Method::None { Vec::new() } else { shifts(&study, &nodes, &groups, &own)? };
        let warning = warning(&study, &nodes, &shifts)?;
        match nodes.next_try(&open).filter(|_| chosen.is_some() && warning.is_some()) {
            Some(finer) => chosen = Some(finer),
            None => {
                output.fields["nodes"] = json!(nodes);
                output.verdict += &chosen.map_or(String::new(), |_| format!(" The grid was refined to {nodes}."));
                output.warnings.extend(warning);
                return Ok((output, groups));
            }
        }
    }
}

fn on_grid(study: &Study, nodes: &Nodes) -> Result<Arc<Study>> {
    let mut model = study.model.clone();
    nodes.impose(&mut model);
    Study::new(model, study.table.clone(), study.tables.clone(), study.by.clone(), study.setup.clone())
}

/// What goes wrong on a trial grid is for the fit itself to report.
fn tried<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Cancelled) => Err(Error::Cancelled),
        outcome => Ok(outcome.ok()),
    }
}

/// Searches on the first grid, then follows the optimum through finer ones until it stops moving.
fn choose(recipe: &Recipe, study: &Arc<Study>, first: Nodes, work: &Work) -> Result<Nodes> {
    let groups = study.groups()?;
    let pilots: Vec<&[usize]> =
        groups.iter().step_by(groups.len().div_ceil(PILOTS)).map(|group| &group.rows[..]).collect();
    let (mut nodes, mut coarse) = (first.clone(), on_grid(study, &first)?);
    let mut optima = work.round("trial fits", pilots.len(), |pilot, work| {
        let found =
            coarse.problem(pilots[pilot]).and_then(|problem| recipe.search.run(&problem, Spread::AmongMany, work));
        tried(found.map(|mut found| found.optima.swap_remove(0)))
    })?;
    if optima.iter().all(Option::is_none) {
        return Ok(Nodes::of(&study.model).unwrap_or(first));
    }
    while let Some(finer) = nodes.next_try(&study.model) {
        let Some(fine) = tried(on_grid(study, &finer))? else { break };
        let followed = work.part(finer.total()).round("trial grids", pilots.len(), |pilot, work| {
            let Some(optimum) = optima[pilot].clone() else { return Ok(None) };
            let fit = Fit { problem: coarse.problem(pilots[pilot])?, optima: vec![optimum] };
            tried(follow(&fit, &fine.problem(pilots[pilot])?, recipe.search.method, &finer, &work.cancel))
        })?;
        let is_settled = followed.iter().flatten().all(|each| each.1);
        optima = followed.into_iter().map(|each| each.map(|each| each.0)).collect();
        (nodes, coarse) = (finer, fine);
        if is_settled {
            break;
        }
    }
    Ok(nodes)
}

/// The optimum on a finer grid, and whether that is as good as the same.
fn follow(fit: &Fit, fine: &Problem, method: Method, nodes: &Nodes, cancel: &Cancel) -> Result<(Optimum, bool)> {
    let fitted = |problem: &Problem| -> Result<Vec<Vec<f64>>> {
        let columns = problem.residuals(&fit.best().values, cancel)?;
        Ok(columns.iter().map(|column| column.rows.iter().map(|row| row.fitted).collect()).collect())
    };
    let moved = fitted(&fit.problem)?.iter().zip(fitted(fine)?).map(|(a, b)| discrepancy(a, &b)).fold(0.0, f64::max);
    let mut objective = fine.objective(cancel);
    let cost = objective.expected(&fit.position())?.cost;
    let allowed = if objective.effort() > COSTLY { NOTABLE } else { SETTLED };
    let (optimum, shift) = if method == Method::None {
        (Optimum { cost, ..fit.best().clone() }, 0.0)
    } else {
        (polish(fine, &fit.position(), cancel)?, shift(fit, fine, cancel)?.standard_errors)
    };
    let is_still = (optimum.cost - fit.best().cost).abs().max(shift) <= allowed;
    Ok((optimum, (is_still || moved <= CLOSE) && !nodes.may_hide_features(moved)))
}

/// One scoring step from the optimum shows where it lies on the other grid.
fn shift(fit: &Fit, other: &Problem, cancel: &Cancel) -> Result<Shift> {
    if fit.without_intervals(cancel)?.is_some() {
        return Ok(Shift::default());
    }
    let (problem, x) = (&fit.problem, fit.position());
    let is_held = |i: usize| problem.coordinates[i].is_bound(x[i]);
    let step = |problem: &Problem| -> Result<Vec<f64>> {
        let mut objective = problem.objective(cancel);
        let Local { gradient, mut curvature, .. } = objective.expected(&x)?;
        let held =
            curvature.iter_mut().enumerate().filter(|(entry, _)| is_held(entry / x.len()) || is_held(entry % x.len()));
        held.for_each(|(_, entry)| *entry = 0.0);
        let axes = Information::of(curvature, objective.precision()).axes;
        Ok((0..x.len()).map(|i| axes.iter().map(|axis| axis[i] * dot(axis, &gradient)).sum()).collect())
    };
    let (own, theirs, information) = (step(problem)?, step(other)?, fit.information(cancel)?);
    let shift = |i: usize| Shift {
        name: problem.name(i).to_owned(),
        standard_errors: (theirs[i] - own[i]).abs() / (information.inflation * information.reach_of(i)),
    };
    Ok(furthest((0..x.len()).map(shift)))
}

fn furthest(shifts: impl Iterator<Item = Shift>) -> Shift {
    let known = shifts.filter(|shift| shift.standard_errors.is_finite());
    known.max_by(|a, b| a.standard_errors.total_cmp(&b.standard_errors)).unwrap_or_default()
}

/// A grid to compare with, and the share of the difference that half the spacing would make.
fn other_grid(study: &Study, nodes: &Nodes) -> Result<(Arc<Study>, f64)> {
    match nodes.finer(&study.model).map(|finer| tried(on_grid(study, &finer))).transpose()?.flatten() {
        Some(finer) => Ok((finer, 1.0)),
        None => Ok((on_grid(study, &nodes.coarser())?, 0.25)),
    }
}

/// For each group, what half the spacing would do.
fn shifts(study: &Arc<Study>, nodes: &Nodes, fits: &[GroupFit], work: &Work) -> Result<Vec<Shift>> {
    let (other, share) = other_grid(study, nodes)?;
    let groups = study.groups()?;
    work.round("grid checks", fits.len(), |group, work| {
        let (rows, optima) = (&groups[group].rows, fits[group].optima.clone());
        if optima.is_empty() {
            return Ok(Shift::default());
        }
        let fit = Fit { problem: study.problem(rows)?, optima };
        let found = tried(shift(&fit, &other.problem(rows)?, &work.cancel))?.unwrap_or_default();
        Ok(Shift { standard_errors: share * found.standard_errors, ..found })
    })
}

fn warning(study: &Study, nodes: &Nodes, shifts: &[Shift]) -> Result<Option<String>> {
    let notable = || shifts.iter().enumerate().filter(|(_, shift)| shift.standard_errors > NOTABLE);
    let Some((group, worst)) = notable().max_by(|a, b| a.1.standard_errors.total_cmp(&b.1.standard_errors)) else {
        return Ok(None);
    };
    let moves = if study.by.is_empty() {
        worst.to_string()
    } else {
        let name = group_name(&study.labels(&study.groups()?[group].rows[..1])?, 0);
        format!("estimates in {}, most of all {worst} in {name}", count(notable().count(), "group"))
    };
    Ok(Some(advice(nodes, &moves)))
}

fn advice(nodes: &Nodes, moves: &str) -> String {
    format!("a finer grid than {nodes} would move {moves}; give more `nodes` in the `space` line")
}

/// A grid that suits the optimum may be too coarse far from it, at the `ends` of the named intervals.
pub fn warning_at_ends<'a>(
    fit: &Fit,
    ends: impl Iterator<Item = (&'a str, &'a [f64])>,
    cancel: &Cancel,
) -> Result<Option<String>> {
    let Some(nodes) = Nodes::of(&fit.problem.study.model) else { return Ok(None) };
    let (other, share) = other_grid(&fit.problem.study, &nodes)?;
    let other = other.problem(&fit.problem.used_rows())?;
    let mut objectives = [&fit.problem, &other].map(|problem| problem.objective(cancel));
    let mut costs = |x: &[f64]| objectives.each_mut().map(|objective| objective.cost(&mut x.to_vec()));
    let least = costs(&fit.position());
    // The root of a deviance is a distance in standard errors.
    let shifts = ends.map(|(name, x)| {
        let costs = costs(x);
        let [own, theirs] = [0, 1].map(|grid| (2.0 * (costs[grid] - least[grid])).max(0.0).sqrt());
        Shift { name: name.to_owned(), standard_errors: share * (own - theirs).abs() }
    });
    let worst = furthest(shifts);
    cancel.check()?;
    Ok((worst.standard_errors > NOTABLE).then(|| advice(&nodes, &format!("an end of the interval of {worst}"))))
}
