//! Data with the fitted curve.

use indexmap::IndexSet;
use itertools::Itertools;

use super::diagnostics::{observed_axis, predicted_panel};
use crate::cells::data::excluded;
use crate::cells::labels::axis_in;
use crate::infer::fit::Fit;
use crate::infer::likelihood::{Layout, Residual, Residuals};
use crate::model::{Family, Variable};
use crate::numeric::ordered;
use crate::plot::{Axis, COLOURS, Figure, Mark, Panel, paired};
use crate::table::Table;
use crate::work::{Cancel, Result};

const POINTS: usize = 160;
/// More error bars than this on one curve would hide it.
const MOST_ERROR_BARS: usize = 300;

/// A fitted curve whose layer waits for its values, so that one call can solve for all curves.
struct Curve<'a> {
    panel: usize,
    layer: usize,
    residuals: &'a Residuals,
    x: &'a str,
    grid: Table,
    /// Those of the data that it passes through.
    rows: Vec<usize>,
}

/// A panel for each observed column and condition, and at most `most`. Few conditions then share one.
pub fn figure(
    fit: &Fit,
    observed: &[(&Residuals, Layout)],
    left_out: &Table,
    most: usize,
    cancel: &Cancel,
) -> Result<Figure> {
    let study = &fit.problem.study;
    let count = |layout: &Layout| layout.x.as_ref().map_or(1, |_| layout.conditions.len());
    let needed = |room: usize| observed.iter().map(|(_, layout)| count(layout).min(room)).sum::<usize>();
    let room = (1..=most).take_while(|&room| needed(room) <= most).last().unwrap_or(1);
    let deviations = known_deviations(fit, cancel)?;
    // Of the condition that was measured at most times: how many they are, and how many of them are drawn.
    let mut fullest = (0, 0);
    let (mut panels, mut curves, mut moments) = (Vec::new(), Vec::new(), IndexSet::new());
    for (residuals, layout) in observed.iter().take(most) {
        let Some(name) = &layout.x else {
            panels.push(without_predictor(fit, residuals));
            continue;
        };
        let x = study.table.column(name)?.numbers()?;
        for (rows, group) in layout.conditions.iter().zip(layout.titles(&study.table)).take(room) {
            let mut panel = Panel::new(axis_in(&study.table, name).log(layout.log), observed_axis(fit, residuals));
            // A field has a curve for each of the measured times, or for as many as there are colours.
            let times = layout.times(&study.table, rows);
            let drawn = times.iter().step_by(times.len().div_ceil(COLOURS));
            fullest = fullest.max((times.len(), drawn.len()));
            for (label, rows) in drawn {
                let series = moments.insert_full(label.clone()).0;
                let (exact, censored): (Vec<&Residual>, Vec<_>) = residuals.at(rows).partition(|r| r.is_exact);
                let points = |rows: &[&Residual]| rows.iter().map(|r| [x[r.row], r.observed]).collect();
                panel.add(series, label, Mark::Points(points(&exact)));
                let (layer, grid) = (panel.layers.len(), layout.fine(study, rows, POINTS)?);
                curves.push(Curve { panel: panels.len(), layer, residuals, x: name, grid, rows: rows.clone() });
                panel.add(series, label, Mark::Line(Vec::new()));
                panel.add_censored(series, points(&censored));
                if let Some(sd) = deviations[residuals.observation].as_ref().filter(|_| exact.len() <= MOST_ERROR_BARS)
                {
                    let is_log = fit.problem.family(residuals.observation).is_logarithmic();
                    let end = |r: &Residual, by: f64| if is_log { r.observed * by.exp() } else { r.observed + by };
                    let bars = exact.iter().map(|r| [x[r.row], end(r, -sd[r.row]), end(r, sd[r.row])]);
                    panel.add(series, spread_label(&study.table, sd, rows[0]), Mark::Ranges(bars.collect()));
                }
            }
            let keys = layout.keys.iter().chain(&study.by).filter_map(|key| study.table.find(key));
            let own = excluded::rows_like(left_out, &residuals.column, keys.map(|key| (key, rows[0])));
            panels.push(excluded::marked(panel, left_out, &own, [name, &residuals.column]).of_group(&group));
        }
    }
    let grids: Vec<_> = curves.iter().map(|own| (own.residuals.observation, own.residuals.part, &own.grid)).collect();
    let smooth = fit.problem.centres(&fit.best().values, &grids, cancel);
    cancel.check()?;
    for (k, Curve { panel, layer, residuals, x, grid, rows }) in curves.iter().enumerate() {
        // Where the model fails between the rows, the line joins the fitted values instead.
        panels[*panel].layers[*layer].mark = Mark::Line(if let Ok(smooth) = &smooth {
            paired(&grid.column(x)?.numbers()?, &smooth[k])
        } else {
            let x = study.table.column(x)?.numbers()?;
            residuals.at(rows).map(|r| [x[r.row], r.fitted]).sorted_by_cached_key(|point| ordered(point[0])).collect()
        });
    }
    let shown = panels.len();
    let figure = Figure::new("Data and fit", panels).named("fit").showing(shown, needed(usize::MAX), "curves");
    Ok(figure.showing(fullest.1, fullest.0, "times").grouped())
}

/// For each observation whose standard deviation comes from columns alone, that of each row.
fn known_deviations(fit: &Fit, cancel: &Cancel) -> Result<Vec<Option<Vec<f64>>>> {
    let study = &fit.problem.study;
    let known = study.model.observations.iter().map(|observation| {
        let is_normal = matches!(observation.family, Family::Normal | Family::Lognormal);
        let reads = study.model.graph.variables(observation.arguments.get(1..2).filter(|_| is_normal)?);
        let is_known = !reads.is_empty() && reads.iter().all(|variable| matches!(variable, Variable::Column(_)));
        is_known.then(|| vec![f64::NAN; study.table.rows()])
    });
    let mut known: Vec<_> = known.collect();
    if known.iter().any(Option::is_some) {
        fit.problem.each_row(&fit.best().values, cancel, &mut |observation, row, noise| {
            known[observation].iter_mut().for_each(|all| all[row] = noise.arguments[1]);
        })?;
    }
    Ok(known)
}

/// The noise's standard deviation is a standard error if the column that it comes from is called one.
fn spread_label(table: &Table, deviations: &[f64], row: usize) -> &'static str {
    let mut errors = ["se", "sem", "stderr"].into_iter().filter_map(|name| table.find(name)?.numbers().ok());
    if errors.any(|errors| errors[row] == deviations[row]) { "± 1 SE" } else { "± 1 SD" }
}

/// For a model that has no single predictor.
fn without_predictor(fit: &Fit, residuals: &Residuals) -> Panel {
    let level = residuals.rows[0].fitted;
    if residuals.rows.iter().any(|r| r.fitted != level) {
        return predicted_panel(fit, residuals, residuals.rows.iter());
    }
    let points = residuals.rows.iter().map(|r| [r.row as f64 + 1.0, r.observed]).collect();
    let ends = [0, residuals.rows.len() - 1].map(|k| [residuals.rows[k].row as f64 + 1.0, level]);
    let panel = Panel::new(Axis::counting("Row"), observed_axis(fit, residuals));
    panel.with(0, "", Mark::Points(points)).with(0, "", Mark::Line(ends.to_vec()))
}
