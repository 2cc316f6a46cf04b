//! The warnings of a fit.

use itertools::{Either, Itertools};

use crate::cells::rounding::stated;
use crate::infer::discretisation::{GridCheck, Shift};
use crate::infer::estimation::{Diagnosis, Rival};
use crate::infer::fit::{Estimate, Fit, Information, Method, residual_warnings};
use crate::infer::groups::{Fits, GroupFit, group_name};
use crate::infer::likelihood::{Residuals, Study};
use crate::solve::Nodes;
use crate::work::{Cancel, Diagnostic, Error, Result, count, listed, quoted, significant};

pub fn warnings(
    fit: &Fit,
    group: &GroupFit,
    diagnosis: &Diagnosis,
    rows: &[Residuals],
    method: Method,
    cancel: &Cancel,
) -> Result<Vec<String>> {
    let Diagnosis { found, without_intervals, adrift, .. } = diagnosis;
    let mut warnings = of_data(&fit.problem.study, &fit.problem.left_out);
    warnings.extend(fit.problem.condition_that_follows_time().map(|name| {
        format!("the values of `{name}` follow each other in time, but each is solved from the start as a run of its own; if `{name}` changed during one run, follow it with an `input … step`")
    }));
    if method == Method::None {
        return Ok(warnings);
    }
    warnings.extend(without_intervals.iter().map(|why| format!("{why}; there are no standard errors or intervals")));
    let is_regular = without_intervals.is_none();
    if is_regular && !fit.best().converged {
        warnings.push(
            "the search did not converge, so these may not be the best values; try other starts or bounds".into(),
        );
    }
    if is_regular && !found.settled {
        let (hits, starts) = (found.hits, found.costs.len());
        let why = match 2 * hits > starts {
            true => format!("{starts} starts are too few to be sure of this optimum"),
            false => format!("only {hits} of {starts} starts reached the best optimum"),
        };
        warnings.push(format!("{why}, so there may be a better one; raise `starts`, or narrow the bounds"));
    }
    let vanished = diagnosis.variation.iter().flat_map(|variation| &variation.vanished);
    let has_vanished = |e: &Estimate| vanished.clone().any(|&index| group.estimates[index].name == e.name);
    let bound = Vec::from_iter(group.free().filter(|e| e.at_bound && !has_vanished(e)).map(|e| &e.name));
    let flat = group.free().enumerate().filter(|(_, e)| e.is_flat);
    let (steps, flat): (Vec<_>, Vec<_>) = flat
        .partition_map(|(i, e)| if fit.problem.is_step(i) { Either::Left(&e.name) } else { Either::Right(&e.name) });
    if !steps.is_empty() {
        warnings.push(format!("the place of a step has no standard error; use a profile for {}", quoted(&steps)));
    }
    if !bound.is_empty() {
        let verb = if bound.len() == 1 { "is" } else { "are" };
        warnings.push(format!("{} {verb} on a bound, where standard errors mislead; use a profile", quoted(&bound)));
    }
    match flat.as_slice() {
        [] => {}
        [one] if bound.contains(one) => {}
        [one] => {
            let step = "; if it is the place of a step, a profile gives its interval";
            let why = if fit.problem.has_kinks() { step } else { "" };
            warnings.push(format!("the data do not determine `{one}`: the fit does not change with it here{why}"));
        }
        _ => warnings.push(format!(
            "the data do not determine {} separately ({}); {}",
            quoted(&flat),
            count(diagnosis.flat_directions.saturating_sub(steps.len()).max(1), "flat direction"),
            match fit.problem.is_population() {
                true => "fix one, or measure more than once in each level",
                false => "`reparameterise` finds the combinations that they do",
            },
        )),
    }
    if !is_regular {
        return Ok(warnings);
    }
    if !adrift.is_empty() {
        warnings.push(format!(
            "the data hardly determine {}: the best fit may lie at zero or infinity, so use a profile",
            quoted(adrift)
        ));
    }
    warnings.extend(match found.alias {
        Some(found) => Some(alias(Rival::at(group, found.optimum), found.is_slower)),
        None => Rival::of(group).map(rival),
    });
    warnings.extend(residual_warnings(&fit.problem, rows));
    warnings.extend(fit.incidental_parameter(cancel)?.map(|name| {
        format!("each level of `{name}` has few observations, which biases the shared estimates away from zero and makes their intervals miss; declare it with `random {name} per …` in place of `param`")
    }));
    Ok(warnings)
}

/// Rows that were left out, columns that were smoothed, and counts that are not whole.
pub fn of_data(study: &Study, left_out: &[usize]) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(&first) = left_out.first() {
        let rows = count(left_out.len(), "row");
        let (verb, place) = if left_out.len() == 1 { ("is", "") } else { ("are", "the first is ") };
        warnings.push(format!("{rows} {verb} left out for missing values: {place}{}", study.describe(first)));
    }
    for observation in &study.model.observations {
        let advice = match observation.serial {
            Some(_) => "`serial` allows for that only roughly, so fit the raw values if you have them",
            None => "standard errors and intervals will be too narrow; fit the raw values, or else add `serial` noise",
        };
        let smoothed = observation.columns.iter().filter(|name| study.table.find(name).is_some_and(|own| own.smoothed));
        warnings.extend(smoothed.map(|name| format!("`{name}` was smoothed, so its noise is correlated: {advice}")));
    }
    for observation in study.model.observations.iter().filter(|observation| observation.family.is_count()) {
        for name in &observation.columns {
            let values = study.table.find(name).and_then(|column| column.numbers().ok()).unwrap_or_default();
            if let Some(row) = values.iter().position(|value| (value - value.round()).abs() > 1e-6) {
                let (family, place) = (observation.family.name(), study.describe(row));
                warnings.push(format!("`{family}` noise is for counts, but `{name}` is not a whole number at {place}; intervals hold only for raw counts"));
            }
        }
    }
    warnings
}

fn differences(rival: &Rival) -> String {
    listed(rival.values.iter().map(|(name, value)| stated(name, *value, 4)))
}

fn rival(rival: Rival) -> String {
    let deviance = rival.deviance;
    let how = if deviance < 1e-3 { "as well".into() } else { format!("nearly as well (deviance {deviance:.2})") };
    format!("another optimum fits {how}, with {}", differences(&rival))
}

fn alias(rival: Rival, is_slower: bool) -> String {
    let which = if is_slower { "the estimate is an alias of a slower curve" } else { "a faster alias fits as well" };
    let values = differences(&rival);
    format!("{which}, with {values}: the two meet at every row, so only readings in between can tell them apart")
}

/// For a bootstrap, whose data sets are all simulated at the estimate.
pub fn loose_warning(fit: &Fit, information: &Information) -> Option<String> {
    let warning =
        "the data hardly limit some parameter, and refits can then spread too little; `profile` shows the intervals";
    // The place of a step has no standard error, however well the data limit it.
    let is_step = |i: usize| information.reach_of(i).is_infinite() && fit.problem.kinks().contains(&i);
    fit.loose_shapes(information).any(|i| !is_step(i)).then(|| warning.to_owned())
}

/// A parameter that the data do not determine stays wherever a refit leaves it, which would pass for its spread.
pub fn without_spread<'a>(flat: impl Iterator<Item = &'a str>) -> Error {
    let fault =
        Diagnostic::new(format!("the data do not determine {}, so a bootstrap has no spread to show", quoted(flat)));
    fault.hint("add a prior, `fix` a parameter in the fit, or reduce the model with `reparameterise`").into()
}

/// `what` is empty if no result is conditional.
pub fn conditional_warning(what: &str) -> Option<String> {
    let advice = "the uncertainty shown leaves that out, so use the fit from before the reduction";
    (!what.is_empty()).then(|| format!("a direction that the reduction holds moves {what}; {advice}"))
}

pub fn coarse_grid(fits: &Fits, grid: &GridCheck) -> Result<Option<String>> {
    let worst = grid.notable.iter().max_by(|a, b| a.1.standard_errors.total_cmp(&b.1.standard_errors));
    let Some((group, shift)) = worst else {
        let unchecked = |why| format!("the grid of {} could not be checked against another: {why}", grid.nodes);
        return Ok(grid.failure.as_ref().map(|error| unchecked(error.brief())));
    };
    if !fits.is_grouped() {
        return Ok(Some(grid_warning(&grid.nodes, "", shift, "")));
    }
    let before = format!("estimates in {}, most of all ", count(grid.notable.len(), "group"));
    Ok(Some(grid_warning(&grid.nodes, &before, shift, &format!(" in {}", group_name(&fits.labels()?, *group)))))
}

/// `before` and `after` go around the name of what moves.
pub fn grid_warning(nodes: &Nodes, before: &str, shift: &Shift, after: &str) -> String {
    let moves = format!("{before}`{}` by {} standard errors{after}", shift.name, significant(shift.standard_errors, 2));
    format!("a finer grid than {nodes} would move {moves}; give more `nodes` in the `space` line")
}
