//! A prediction as a table and in words.

use indexmap::IndexSet;
use serde_json::json;

use super::figure::figure;
use super::rows::Rows;
use crate::cells::fit::conditional_warning;
use crate::cells::{Output, methods};
use crate::infer::groups::Fits;
use crate::infer::likelihood::Problem;
use crate::infer::predict::{Band, Method, Options, Prediction};
use crate::table::Column;
use crate::work::{Error, Result, count, listed, percent, quoted, significant};

/// `label` says which band it is: `95% pointwise`.
fn describe(rows: &Rows, bands: &[Band], label: &str, options: &Options) -> Result<Output> {
    let undefined: Vec<usize> = (0..bands.len()).filter(|&row| bands[row].estimate.is_nan()).collect();
    if undefined.len() == bands.len() {
        return Err(Error::new("the prediction is undefined at every row, or lacks a value that it reads"));
    }
    let mut table = rows.table.clone();
    let mut set = |name: &str, value: fn(&Band) -> f64| table.set(Column::of_numbers(name, bands.iter().map(value)));
    set("estimate", |band| band.estimate);
    set("lower", |band| band.mean[0]);
    set("upper", |band| band.mean[1]);
    if rows.question.targets.all.iter().any(|target| target.observed.is_some()) {
        set("data_lower", |band| band.data[0]);
        set("data_upper", |band| band.data[1]);
    }
    let mut warnings = Vec::new();
    if let Some(&first) = undefined.first() {
        let (undefined, place) = (count(undefined.len(), "row"), rows.table.place(first));
        warnings.push(format!("the prediction is undefined or lacks a value at {undefined}, from {place} on"));
    }
    if !rows.lacking.is_empty() {
        let names = quoted(&rows.lacking);
        warnings.push(format!("the band for new data needs {names} at each row; give it in `grid` or `data`"));
    }
    let open = bands.iter().filter(|band| band.mean.iter().any(|end| end.is_infinite())).count();
    // The verdicts of groups are not all shown.
    if rows.measured().is_some_and(|problem| !problem.study.by.is_empty()) && open > 0 {
        warnings.push("the band has an open end".to_owned());
    }
    Ok(Output {
        verdict: verdict(rows, bands, label, open),
        badge: if open > 0 { "open-ended".to_owned() } else { count(bands.len(), "row") },
        figures: vec![figure(rows, bands, label, options.quantiles)?],
        warnings,
        ..Output::of_table(table)
    })
}

/// Bands from the likelihood of `problem`, which is one of the `fits`.
pub fn of_likelihood(
    rows: &Rows,
    found: &Prediction,
    fits: &Fits,
    problem: &Problem,
    options: &Options,
) -> Result<Output> {
    let (method, kind) = match options.method {
        Method::Pointwise => (Method::Pointwise, "pointwise"),
        Method::Profiles if found.endless.is_empty() => (Method::Profiles, "profile-wise"),
        _ => (Method::Region, "region-wide"),
    };
    let mut output = describe(rows, &found.bands, &format!("{} {kind}", percent(options.level)), options)?;
    output.warnings.splice(0..0, warnings(problem, found));
    if let Some(why) = &found.without_intervals {
        output.verdict = format!("There are predictions but no band: {why}.");
    } else {
        let has_new_data = found.bands.iter().any(|band| !band.data[0].is_nan());
        output.method = methods::prediction(fits, options, method, found.df, has_new_data);
    }
    let better = Vec::from_iter(found.better.clone().map(|optimum| (0, optimum)));
    Ok(Output { fields: json!({ "level": options.level, "df": found.df }), better, ..output })
}

/// Bands that are the central quantiles over `options.samples` draws, of which some `failed`. `source` names the draws.
pub fn of_draws(rows: &Rows, (bands, failed): (Vec<Band>, usize), options: &Options, source: &str) -> Result<Output> {
    let label = format!("central {}", percent(options.level));
    let mut output = describe(rows, &bands, &label, options)?;
    output.verdict += &format!(" It comes from {source}.");
    output.method = format!("The band holds the {label} of the predictions from {source}.");
    if failed > 0 {
        output.warnings.push(format!("left out {} at which the model is undefined", count(failed, "draw")));
    }
    Ok(Output { fields: json!({ "level": options.level, "samples": options.samples }), ..output })
}

/// The delta method's band, to look at while the true one is found.
pub fn rough(rows: &Rows, bands: &[Band], level: f64) -> Result<Output> {
    Ok(Output {
        verdict: "This band is rough: it comes from the delta method, and the true one is being found.".to_owned(),
        figures: vec![figure(rows, bands, &format!("rough {}", percent(level)), None)?],
        ..Output::default()
    })
}

fn verdict(rows: &Rows, bands: &[Band], label: &str, open: usize) -> String {
    let names = listed(rows.question.targets.all.iter().map(|target| &target.name));
    let all = count(bands.len(), "row");
    match bands {
        [Band { estimate, mean, .. }] => {
            let [lower, upper] =
                mean.map(|end| if end.is_finite() { significant(end, 4) } else { "no end".to_owned() });
            format!("{names} is {}, and its {label} interval runs from {lower} to {upper}.", significant(*estimate, 4))
        }
        _ if open == 0 => format!("The {label} band of {names} has both ends at all {all}."),
        _ => format!("The {label} band of {names} has an open end at {open} of {all}: the data do not limit it there."),
    }
}

/// `is_moved` says for each row whether a direction that a reduction holds moves it.
pub fn mark_conditional(output: &mut Output, is_moved: &[bool]) {
    output.tables["table"].set(Column::of_flags("conditional", is_moved.iter().copied().map(Some)));
    let moved = is_moved.iter().filter(|&&is_moved| is_moved).count();
    if moved > 0 {
        let rows = count(moved, "row");
        output.verdict += &format!(" At {rows} it is conditional on the directions that the reduction holds.");
        output.warnings.extend(conditional_warning(&format!("the prediction at {rows}, marked `conditional`")));
    }
}

/// What the search for a fit's bands came across.
fn warnings(problem: &Problem, found: &Prediction) -> Vec<String> {
    let mut warnings = Vec::new();
    if found.gained > 0.0 {
        let gained = significant(found.gained, 3);
        warnings.push(format!("the band found a better optimum, by {gained} in log-likelihood, and starts from it"));
    }
    if !found.endless.is_empty() {
        let names = listed(&found.endless);
        warnings.push(format!("the profile of {names} has no end, so the band is that of the whole region instead"));
    }
    let unsolved = found.bands.iter().filter(|band| band.failed > 0).count();
    if unsolved > 0 {
        let rows = count(unsolved, "row");
        warnings.push(format!("at {rows} the model cannot be solved for some parameters that the data allow, or the search for an end did not finish, so the band there may be too narrow"));
    }
    let bounded: IndexSet<&str> = found.bands.iter().filter_map(|band| Some(problem.name(band.limited_by?))).collect();
    if !bounded.is_empty() {
        warnings.push(format!("a bound of {} shapes the band, which would be wider without it", listed(bounded)));
    }
    warnings
}
