//! The simulated columns against whatever they vary with.

use indexmap::IndexSet;
use itertools::Itertools;

use crate::cells::labels::{axis_of, level, named_places};
use crate::infer::simulate::{EXPERIMENT, Series, Simulation};
use crate::numeric::ordered;
use crate::plot::{Axis, COLOURS, Figure, Mark, Panel, Shading, paired};
use crate::solve::Plan;
use crate::table::Column;
use crate::work::Result;

const MOST_PANELS: usize = 12;
const MOST_CURVES: usize = COLOURS;

/// At most so many, evenly spread, with the first and the last.
pub fn some_of<T: Clone>(all: &[T], most: usize) -> Vec<T> {
    let count = all.len().min(most);
    (0..count).map(|k| all[k * (all.len() - 1) / (count - 1).max(1)].clone()).collect()
}

pub fn rows(simulation: &Simulation, plan: &Plan, series: &[Series]) -> Result<Figure> {
    let mut curves = 0;
    let panels = series.iter().take(MOST_PANELS).map(|series| panel(simulation, plan, series, &mut curves));
    let figure = Figure::new("Simulated data", panels.collect::<Result<_>>()?).named("data");
    Ok(figure.showing(MOST_PANELS, series.len(), "columns").showing(MOST_CURVES, curves, "curves").thinned())
}

/// Raises `curves` to the number that there are, drawn or not.
fn panel(simulation: &Simulation, plan: &Plan, series: &Series, curves: &mut usize) -> Result<Panel> {
    let Simulation { model, table, values, .. } = simulation;
    let mut names: IndexSet<&str> = plan.predictors(series.readout).into_iter().collect();
    names.extend(plan.conditions().into_iter().filter(|_| plan.is_dynamic(series.readout)));
    names.extend(values.keys());
    names.extend(model.effects.iter().flat_map(|effect| &effect.per).map(String::as_str));
    names.extend((!model.effects.is_empty()).then_some(EXPERIMENT));
    let varies = |column: &&Column| (1..table.rows()).any(|row| column.label(row) != column.label(0));
    let mut varying: Vec<&Column> = names.into_iter().filter_map(|name| table.find(name)).filter(varies).collect();
    let axes = model.space.iter().flat_map(|space| &space.axes);
    let is_coordinate = |column: &Column| axes.clone().any(|axis| axis.name.eq_ignore_ascii_case(&column.name));
    varying.sort_by_cached_key(|column| (column.is_text(), !is_coordinate(column)));

    let shown = series.drawn.as_ref().unwrap_or(&series.centres);
    let Some((along, keys)) = varying.split_first() else {
        return Ok(Panel::of_sample(Axis::new(&series.name), shown));
    };
    if along.is_text() {
        let (x, places) = named_places(along);
        return Ok(Panel::new(x, Axis::new(&series.name)).with(0, "", Mark::Points(paired(&places, shown))));
    }
    let (x, y) = (along.numbers()?, Axis::new(&series.name));
    let mut panel = Panel::new(axis_of(along), y.clone());
    let groups = table.groups(&keys.iter().map(|column| column.name.clone()).collect_vec())?;
    let mut groups = groups.into_iter().map(|group| group.rows).collect_vec();
    groups.iter_mut().for_each(|rows| rows.sort_by_cached_key(|&row| ordered(x[row])));
    let points = |rows: &[usize], values: &[f64]| rows.iter().map(|&row| [x[row], values[row]]).collect();
    if 2 * groups.len() > table.rows() {
        return Ok(panel.with(0, "", Mark::Points(points(&groups.concat(), shown))));
    }
    let across = |rows: &[usize]| rows.iter().map(|&row| x[row]).collect::<Vec<_>>();
    if let [key] = keys
        && is_coordinate(along)
        && !key.is_text()
        && groups.len() > MOST_CURVES
        && groups.iter().all(|rows| across(rows) == across(&groups[0]))
    {
        let up = key.numbers()?;
        groups.retain(|rows| up[rows[0]].is_finite());
        groups.sort_by_cached_key(|group| ordered(up[group[0]]));
        let values = groups.iter().flatten().map(|&row| shown[row]).collect();
        let heat = Mark::Heat { x: across(&groups[0]), y: groups.iter().map(|rows| up[rows[0]]).collect(), values };
        let shading = if series.drawn.is_some() { Shading::Cells } else { Shading::Smooth };
        return Ok(Panel { shading, ..Panel::new(panel.x, axis_of(key)) }.shaded(y).with(0, "", heat));
    }
    *curves = groups.len().max(*curves);
    for (index, rows) in some_of(&groups, MOST_CURVES).iter().enumerate() {
        let label = keys.iter().take(2).map(|key| level(key, rows[0], 3)).join(", ");
        if let Some(drawn) = &series.drawn {
            panel = panel.with(index, &label, Mark::Points(points(rows, drawn)));
        }
        panel = panel.with(index, label, Mark::Line(points(rows, &series.centres)));
    }
    Ok(panel)
}
