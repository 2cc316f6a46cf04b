//! What a careful colleague would say about a fit.

use crate::infer::fit::{Estimate, Estimates, Fit, Found, Method, Search, Threshold, residual_warnings};
use crate::infer::likelihood::{Residuals, Study};
use crate::infer::search::Coordinate;
use crate::work::{count, listed, significant};

pub fn warnings(
    fit: &Fit,
    found: &Found,
    estimates: &Estimates,
    residuals: &[Residuals],
    search: Search,
) -> Vec<String> {
    let mut warnings = of_data(&fit.problem.study, &fit.problem.left_out);
    if search.method == Method::None {
        return warnings;
    }
    if let Some(why) = estimates.without_intervals {
        warnings.push(format!("{why}; there are no standard errors or intervals"));
    }
    let is_regular = estimates.without_intervals.is_none();
    if is_regular && !fit.best().converged {
        warnings.push(
            "the search did not converge, so these may not be the best values; try other starts or bounds".into(),
        );
    }
    if is_regular && !found.settled {
        let (hits, starts) = (found.hits, found.costs.len());
        warnings.push(format!(
            "only {hits} of {starts} starts reached the best optimum, so there may be a better one; raise `starts`, or narrow the bounds"
        ));
    }
    let names = |pick: &dyn Fn(&Estimate) -> bool| -> Vec<String> {
        estimates.free().filter(|e| pick(e)).map(|e| format!("`{}`", e.name)).collect()
    };
    let (bound, flat) = (names(&|e| e.at_bound), names(&|e| e.is_flat));
    if !bound.is_empty() {
        let verb = if bound.len() == 1 { "is" } else { "are" };
        warnings.push(format!("{} {verb} on a bound, where standard errors mislead; use a profile", listed(&bound)));
    }
    match flat.as_slice() {
        [] => {}
        [one] if bound.contains(one) => {}
        [one] => warnings.push(format!("the data do not determine {one}: the fit does not change with it here")),
        _ => warnings.push(format!(
            "the data do not determine {} separately ({}); `reparameterise` finds the combinations that they do",
            listed(&flat),
            count(estimates.flat_directions, "flat direction"),
        )),
    }
    if !is_regular {
        return warnings;
    }
    let adrift: Vec<String> = adrift(fit, estimates).map(|e| format!("`{}`", e.name)).collect();
    if !adrift.is_empty() {
        warnings.push(format!(
            "the data hardly determine {}: the best fit may lie at zero or infinity, so use a profile",
            listed(adrift)
        ));
    }
    warnings.extend(rival(fit, estimates));
    warnings.extend(residual_warnings(&fit.problem, residuals));
    warnings
}

/// Rows that were left out, columns that were smoothed, and counts that are not whole.
pub fn of_data(study: &Study, left_out: &[usize]) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(&first) = left_out.first() {
        let (rows, verb) = (count(left_out.len(), "row"), if left_out.len() == 1 { "is" } else { "are" });
        let place = if left_out.len() == 1 { "" } else { "the first is " };
        warnings.push(format!("{rows} {verb} left out for missing values: {place}{}", study.describe(first)));
    }
    let observed = study.model.observations.iter().flat_map(|observation| &observation.columns);
    for name in observed.filter(|name| study.table.find(name).is_some_and(|column| column.smoothed)) {
        warnings.push(format!(
            "`{name}` was smoothed, so its noise is correlated: standard errors and intervals will be too narrow"
        ));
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

/// Another optimum that the data do not rule out, and that differs in something which they do determine.
fn rival(fit: &Fit, estimates: &Estimates) -> Option<String> {
    let threshold = fit.threshold(Threshold::Auto, 0.95, 1);
    fit.optima[1..].iter().find_map(|other| {
        let deviance = 2.0 * (other.cost - fit.best().cost);
        let differs = |(e, i): &(&Estimate, &usize)| (other.values[**i] - e.value).abs() > 2.0 * e.stderr;
        let pairs = estimates.free().zip(&fit.problem.free).filter(differs);
        let values: Vec<_> = pairs.map(|(e, &i)| format!("{} = {}", e.name, significant(other.values[i], 4))).collect();
        let how = if deviance < 1e-3 { "as well".into() } else { format!("nearly as well (deviance {deviance:.2})") };
        (deviance < threshold && !values.is_empty())
            .then(|| format!("another optimum fits {how}, with {}", listed(values)))
    })
}

/// Estimates whose standard errors dwarf them, and their start values too where they may be near zero by chance.
pub fn adrift<'a>(fit: &'a Fit, estimates: &'a Estimates) -> impl Iterator<Item = &'a Estimate> {
    let is_adrift = |(e, coordinate): &(&Estimate, &Coordinate)| {
        let typical = if coordinate.typical.is_finite() { coordinate.typical } else { 1.0 };
        let usual = if e.log { 10.0 * e.value } else { 1e3 * e.value.abs().max(typical) };
        e.stderr > usual && !e.at_bound
    };
    estimates.free().zip(&fit.problem.coordinates).filter(is_adrift).map(|pair| pair.0)
}
