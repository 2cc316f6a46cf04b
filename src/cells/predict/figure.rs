//! Bands, with the data that they came from.

use indexmap::IndexMap;
use itertools::Itertools;

use super::rows::Rows;
use crate::cells::data::excluded;
use crate::cells::labels::axis_in;
use crate::infer::groups::key;
use crate::infer::likelihood::Layout;
use crate::infer::predict::Band;
use crate::numeric::ordered;
use crate::plot::{Axis, Figure, Mark, NEUTRAL, Panel, joined};
use crate::table::{Censoring, Table};
use crate::work::{Result, percent};

const MOST_PANELS: usize = 24;
/// Rows that get a name each on an axis.
const MOST_NAMED: usize = 30;

/// One target's rows.
struct Part<'a> {
    table: &'a Table,
    bands: &'a [Band],
    label: &'a str,
    /// The label of the band for new data.
    new_data: &'a str,
    /// The fit's data, which have the names and units that a grid lacks.
    named: &'a Table,
    y: Axis,
}

pub fn figure(rows: &Rows, bands: &[Band], label: &str, quantiles: Option<[f64; 2]>) -> Result<Figure> {
    let (targets, table, fitted) = (&rows.question.targets, &rows.table, rows.measured());
    let (room, left_out) = ((MOST_PANELS / targets.all.len()).max(1), &rows.question.excluded);
    // A band that is an envelope of the noise's quantiles, and so no prediction interval, says which they are.
    let new_data = match quantiles {
        Some([lower, upper]) => &format!("{} to {} of noise", percent(lower), percent(upper)),
        None => "new data",
    };
    let (mut panels, mut total) = (Vec::new(), 0);
    for (index, (target, range)) in targets.all.iter().zip(&rows.ranges).enumerate() {
        let is_log = target.observed.is_some_and(|observed| observed.family.is_logarithmic());
        let named = fitted.map_or(table, |problem| &problem.study.table);
        let part = Part { table, bands, label, new_data, named, y: axis_in(named, &target.name).log(is_log) };
        let mut needs = targets.needs(index);
        needs.extend(rows.keys.iter().map(String::as_str));
        let (needs, own) = (Vec::from_iter(needs), Vec::from_iter(range.clone()));
        let layout = Layout::over(targets.plan.model(), table, needs.iter().copied(), &own);
        let Some(x) = &layout.x else {
            total += 1;
            panels.push(part.intervals(&needs, &own));
            continue;
        };
        let keys: Vec<&str> = needs.iter().copied().filter(|name| name != x).collect();
        let mut measured = IndexMap::<_, [Vec<[f64; 2]>; 2]>::new();
        if let (Some(problem), Some(observed)) = (fitted, target.observed) {
            let data = &problem.study.table;
            let column = data.column(&target.name)?;
            let (xs, ys) = (data.column(x)?.numbers()?, column.numbers()?);
            for &row in &problem.rows[observed.observation] {
                let is_censored = column.censoring_at(row) != Censoring::Exact;
                measured.entry(key(data, &keys, row)).or_default()[usize::from(is_censored)].push([xs[row], ys[row]]);
            }
        }
        let curves = layout.conditions.iter().zip(layout.titles(table)).flat_map(|(rows, condition)| {
            layout.times(table, rows).into_iter().map(move |(time, rows)| (joined(&condition, &time), rows))
        });
        for (place, (title, rows)) in curves.enumerate() {
            total += 1;
            if place < room {
                let [exact, censored] = measured.swap_remove(&key(table, &keys, rows[0])).unwrap_or_default();
                let own = keys.iter().filter_map(|key| Some((table.find(key)?, rows[0])));
                let group = fitted.iter().flat_map(|problem| {
                    let (study, first) = (&problem.study, problem.rows.iter().flatten().next());
                    study.by.iter().filter_map(move |key| Some((study.table.find(key)?, *first?)))
                });
                let hollow = excluded::rows_like(left_out, &target.name, own.chain(group));
                let mut panel = part.curve(x, rows)?;
                if fitted.is_some() && target.observed.is_some() {
                    panel = excluded::marked(panel, left_out, &hollow, [x, &target.name]);
                }
                if !exact.is_empty() {
                    panel.add(NEUTRAL, "data", Mark::Points(exact));
                }
                panel.add_censored(NEUTRAL, censored);
                panels.push(panel.of_group(&title));
            }
        }
    }
    panels.truncate(MOST_PANELS);
    let shown = panels.len();
    Ok(Figure::new("Prediction", panels).showing(shown, total, "curves").grouped().thinned())
}

impl Part<'_> {
    fn curve(&self, x: &str, mut rows: Vec<usize>) -> Result<Panel> {
        let column = self.table.column(x)?;
        let (xs, bands) = (column.numbers()?, self.bands);
        rows.sort_by_cached_key(|&row| ordered(xs[row]));
        let mut panel = Panel::new(axis_in(self.named, x).log(column.log), self.y.clone());
        for (label, ends) in self.kinds(&rows) {
            let band = rows.iter().map(|&row| [xs[row], ends(&bands[row])[0], ends(&bands[row])[1]]);
            panel = panel.with(0, label, Mark::Band(band.collect()));
        }
        Ok(panel.with(0, "", Mark::Line(rows.iter().map(|&row| [xs[row], bands[row].estimate]).collect())))
    }

    /// For rows that lie along nothing: a box for each.
    fn intervals(&self, needs: &[&str], rows: &[usize]) -> Panel {
        let mut x = Axis::counting("Row");
        if rows.len() <= MOST_NAMED {
            let columns = || needs.iter().filter_map(|name| self.table.find(name));
            let name = |&row: &usize| columns().map(|column| column.display(row, 4)).join("/");
            x = Axis::of_names(needs.join("/"), rows.iter().map(name));
        }
        let placed = || (0..).map(f64::from).zip(rows.iter().map(|&row| &self.bands[row]));
        let mut panel = Panel::new(x, self.y.clone());
        for (label, ends) in self.kinds(rows) {
            let boxes =
                placed().flat_map(|(x, band)| [x - 0.2, x + 0.2, f64::NAN].map(|x| [x, ends(band)[0], ends(band)[1]]));
            panel = panel.with(0, label, Mark::Band(boxes.collect()));
        }
        panel.with(0, "", Mark::Points(placed().map(|(x, band)| [x, band.estimate]).collect()))
    }

    /// The bands that these rows have, the wider first.
    fn kinds(&self, rows: &[usize]) -> impl Iterator<Item = (&str, Ends)> {
        let kinds: [(&str, Ends); 2] = [(self.new_data, |band| band.data), (self.label, |band| band.mean)];
        kinds.into_iter().filter(|kind| rows.iter().any(|&row| !kind.1(&self.bands[row])[0].is_nan()))
    }
}

type Ends = fn(&Band) -> [f64; 2];
