//! A table's columns against each other.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::settings::{PlotCell, Style};
use crate::cells::Names;
use crate::cells::labels::{axis_of, level, named_places};
use crate::numeric::ordered;
use crate::plot::{Axis, Figure, Mark, Panel, joined};
use crate::table::{Column, Table};
use crate::work::{Diagnostic, Error, Result, count, listed, quoted};

const MOST_PANELS: usize = 100;
const MOST_SERIES: usize = 1000;
const MOST_CATEGORIES: usize = 500;
const MOST_HEAT_CELLS: usize = 4_000_000;

/// Where a column's rows lie along its axis.
struct Positions {
    axis: Axis,
    at: Arc<Vec<f64>>,
}

impl Positions {
    fn of(column: &Column) -> Result<Positions> {
        let stray_text = match column.numbers() {
            Ok(at) => return Ok(Positions { axis: axis_of(column), at }),
            Err(error) => error,
        };
        let (axis, at) = named_places(column);
        // Mostly numbers means a slip in one of them, and not categories.
        let numeric = axis.categories.iter().filter(|name| name.parse::<f64>().is_ok()).count();
        if axis.categories.len() > MOST_CATEGORIES || 2 * numeric > axis.categories.len() + 1 {
            return Err(stray_text);
        }
        Ok(Positions { axis, at: Arc::new(at) })
    }
}

/// Each row's group, and the groups' names.
struct Grouping {
    of_row: Vec<usize>,
    names: Vec<String>,
}

impl Grouping {
    fn of(table: &Table, key: &str, by: &[String], most: usize) -> Result<Grouping> {
        let groups = table.groups(by)?;
        if groups.len() > most {
            let fault = format!("`{key}` makes {} groups, and a plot takes at most {most}", groups.len());
            return Err(Diagnostic::new(fault).hint("pick some of them with `where` in a data cell").into());
        }
        let mut of_row = vec![0; table.rows()];
        for (index, group) in groups.iter().enumerate() {
            group.rows.iter().for_each(|&row| of_row[row] = index);
        }
        let columns = by.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;
        Ok(Grouping { of_row, names: groups.iter().map(|group| row_name(&columns, group.rows[0])).collect() })
    }

    fn split(&self, rows: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
        let mut groups = vec![Vec::new(); self.names.len()];
        rows.into_iter().for_each(|row| groups[self.of_row[row]].push(row));
        groups
    }
}

/// `treated, dose = 10`: text speaks for itself, and a number needs its column's name.
fn row_name(columns: &[&Column], row: usize) -> String {
    let part = |column: &&Column| match column.is_text() && !column.is_missing(row) {
        true => column.display(row, 6),
        false => level(column, row, 6),
    };
    columns.iter().map(part).join(", ")
}

pub fn draw(cell: &PlotCell, table: &Table) -> Result<(Figure, Vec<String>)> {
    let (Some(x), y @ [_, ..]) = (&cell.x, Names::of(&cell.y)) else {
        let columns = format!("the columns are {}", listed(table.names()));
        return Err(Diagnostic::new("a plot of a table needs `x` and `y`").hint(columns).into());
    };
    let x = Positions::of(table.column(x)?)?;
    let ys = y.iter().map(|name| Positions::of(table.column(name)?)).collect::<Result<Vec<_>>>()?;
    if ys.len() > 1 && (cell.style == Style::Heat || ys.iter().any(|y| !y.axis.categories.is_empty())) {
        return Err(Error::new("`y` must be one column for a heat map, or where it holds text"));
    }
    let drawn = |row: &usize| x.at[*row].is_finite() && ys.iter().any(|y| y.at[*row].is_finite());
    let left_out = table.rows() - (0..table.rows()).filter(drawn).count();
    if left_out == table.rows() {
        return Err(Error::new(format!("no row has values for both `{}` and `{}`", x.axis.label, y[0])));
    }
    let facets = Grouping::of(table, "facet", Names::of(&cell.facet), MOST_PANELS)?;
    let rows = facets.split(0..table.rows());
    let panels: Vec<Panel> = if cell.style == Style::Heat {
        let shaded = shaded_column(cell, table, [&x, &ys[0]])?;
        rows.iter().map(|rows| heat_map(table, [&x, &ys[0]], shaded, rows)).collect::<Result<_>>()?
    } else {
        let series = Grouping::of(table, "series", Names::of(&cell.series), MOST_SERIES)?;
        rows.into_iter().map(|rows| curves(cell.style, &x, &ys, &series, rows)).collect()
    };
    let panels = panels.into_iter().zip(facets.names).map(|(panel, name)| panel.of_group(&name)).collect();
    let warning = (left_out > 0).then(|| format!("left out {} with a missing value", count(left_out, "row")));
    Ok((Figure::new("", panels).sharing_axes(), Vec::from_iter(warning)))
}

fn curves(style: Style, x: &Positions, ys: &[Positions], series: &Grouping, mut rows: Vec<usize>) -> Panel {
    if style == Style::Line {
        rows.sort_by_cached_key(|&row| ordered(x.at[row]));
    }
    let label = ys.iter().map(|y| y.axis.label.as_str()).join(", ");
    let mut panel = Panel::new(x.axis.clone(), Axis { label, ..ys[0].axis.clone() });
    for (group, rows) in series.split(rows).iter().enumerate().filter(|(_, rows)| !rows.is_empty()) {
        for (index, y) in ys.iter().enumerate() {
            let label = joined(if ys.len() > 1 { &y.axis.label } else { "" }, &series.names[group]);
            let points = rows.iter().map(|&row| [x.at[row], y.at[row]]).collect();
            let mark = if style == Style::Points { Mark::Points(points) } else { Mark::Line(points) };
            panel = panel.with(group * ys.len() + index, label, mark);
        }
    }
    panel
}

/// The one that `series` names, or else the first column of numbers that is not yet in the plot.
fn shaded_column<'a>(cell: &PlotCell, table: &'a Table, axes: [&Positions; 2]) -> Result<&'a Column> {
    let is_used = |column: &Column| {
        axes.iter().any(|at| at.axis.label == column.caption()) || Names::of(&cell.facet).contains(&column.name)
    };
    match Names::of(&cell.series) {
        [name] => Some(table.column(name)?),
        [] => table.columns().iter().find(|column| !column.is_text() && !is_used(column)),
        _ => None,
    }
    .ok_or_else(|| Error::new("a heat map needs `series` to name the one column that it shades"))
}

fn heat_map(table: &Table, axes: [&Positions; 2], shaded: &Column, rows: &[usize]) -> Result<Panel> {
    let numbers = shaded.numbers()?;
    let rows: Vec<usize> =
        rows.iter().copied().filter(|&row| axes.iter().all(|axis| axis.at[row].is_finite())).collect();
    let [across, up] = axes.map(|axis| rows.iter().unique_by(|&&row| axis.at[row].to_bits()).count());
    let names = quoted(axes.map(|at| &at.axis.label));
    if across * up > MOST_HEAT_CELLS.min(100 * rows.len()) {
        let fault = format!("a heat map needs rows on a grid, and {names} take {across} and {up} values");
        return Err(Diagnostic::new(fault).hint(r#"scattered rows suit `style = "points"`"#).into());
    }
    let mut owners = HashMap::new();
    for &row in &rows {
        if let Some(other) = owners.insert(axes.map(|axis| (axis.at[row] + 0.0).to_bits()), row) {
            let fault = format!("{} and {} have the same {names}", table.place(other), table.place(row));
            return Err(Diagnostic::new(fault).hint("name the column that tells them apart in `facet`").into());
        }
    }
    let heat = Mark::heat(rows.iter().map(|&row| [axes[0].at[row], axes[1].at[row], numbers[row]]));
    let panel = Panel::new(axes[0].axis.clone(), axes[1].axis.clone());
    // Facets share the colour scale too.
    let finite = || numbers.iter().copied().filter(|&value| value.is_finite() && (value > 0.0 || !shaded.log));
    let range = finite().reduce(f64::min).zip(finite().reduce(f64::max)).map(<[f64; 2]>::from);
    Ok(panel.shaded(axis_of(shaded).spanning(range)).with(0, "", heat))
}
