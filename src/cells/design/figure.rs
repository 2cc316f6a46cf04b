//! The utility over the candidates: a curve, a map, or several of them.

use itertools::Itertools;

use crate::cells::labels::{axis_of, level};
use crate::infer::design::Utility;
use crate::numeric::ordered;
use crate::plot::{Axis, Figure, Mark, Panel, Shading};
use crate::table::{Column, Table};
use crate::work::Result;

const MOST_PANELS: usize = 12;
const LABEL: &str = "Utility (nats)";

pub fn figure(candidates: &Table, utilities: &[Utility], learned: &str) -> Result<Figure> {
    let levels = |column: &Column| candidates.groups(std::slice::from_ref(&column.name)).map_or(0, |all| all.len());
    let mut varying: Vec<&Column> = candidates.columns().iter().filter(|column| levels(column) > 1).collect();
    // The axes take the numbers with most values, and the others get a panel for each of theirs.
    varying.sort_by_cached_key(|column| (column.is_text(), std::cmp::Reverse(levels(column))));
    let (axes, facets) = varying.split_at(varying.iter().take(2).filter(|column| !column.is_text()).count());
    let title = format!("Expected information about {learned}");
    if axes.is_empty() {
        return Ok(Figure::new(title, vec![bars(candidates, utilities)]).named("utility"));
    }
    let names: Vec<String> = facets.iter().map(|column| column.name.clone()).collect();
    let parts = candidates.groups(&names)?;
    let values = || utilities.iter().map(|utility| utility.value);
    let range = [values().fold(f64::INFINITY, f64::min), values().fold(0.0, f64::max)];
    let x = axes[0].numbers()?;
    let mut panels = Vec::new();
    for mut rows in parts.iter().take(MOST_PANELS).map(|part| part.rows.clone()) {
        let panel = if let Some(up) = axes.get(1) {
            let y = up.numbers()?;
            let heat = Mark::heat(rows.iter().map(|&row| [x[row], y[row], utilities[row].value]));
            let panel = Panel { shading: Shading::Smooth, ..Panel::new(axis_of(axes[0]), axis_of(up)) };
            panel.shaded(Axis::new(LABEL).spanning(range)).with(0, "", heat)
        } else {
            rows.sort_by_cached_key(|&row| ordered(x[row]));
            let line = || rows.iter().map(|&row| [x[row], utilities[row].value]).collect();
            let band = |&row: &usize| {
                let Utility { value, stderr, .. } = utilities[row];
                [x[row], value - 2.0 * stderr, value + 2.0 * stderr]
            };
            let panel = Panel::new(axis_of(axes[0]), Axis::new(LABEL));
            let panel = panel.with(0, "two standard errors", Mark::Band(rows.iter().map(band).collect()));
            panel.with(0, "", Mark::Line(line())).with(0, "", Mark::Points(line()))
        };
        panels.push(panel.of_group(&facets.iter().map(|column| level(column, rows[0], 4)).join(", ")));
    }
    Ok(Figure::new(title, panels).named("utility").showing(MOST_PANELS, parts.len(), "panels").grouped())
}

fn bars(candidates: &Table, utilities: &[Utility]) -> Panel {
    let name = |row: usize| candidates.columns().iter().map(|c| c.display(row, 4)).join("/");
    let label = candidates.names().join("/");
    let bars = Mark::named_bars(utilities.iter().map(|utility| utility.value));
    Panel::new(Axis::of_names(label, (0..candidates.rows()).map(name)), Axis::new(LABEL)).with(0, "", bars)
}
