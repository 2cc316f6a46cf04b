//! The figures of one fit's profiles, and of those of several groups.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::cells::groups::succeeded;
use crate::cells::labels::group_label;
use crate::infer::groups::group_name;
use crate::infer::intervals::{GroupProfiles, Profiles, Summary};
use crate::numeric::ordered;
use crate::plot::{Axis, COLOURS, Figure, Mark, Panel};
use crate::table::Table;
use crate::work::{Result, percent};

const MOST_PANELS: usize = 36;
/// Compensating profiles in one panel: those that move most.
const MOST_LINES: usize = 6;
/// Quantities that get a panel for their groups.
const MOST_DRAWN: usize = 12;
/// More groups than this are sorted, and their intervals drawn as one band.
const MOST_BARS: usize = 30;

/// `tables` holds each profile's [path](Profiles::path).
pub fn single(all: &Profiles, tables: &[Table]) -> Result<Vec<Figure>> {
    let problem = &all.fit.problem;
    let (mut deviances, mut compensating) = (Vec::new(), Vec::new());
    let top = all.levels.iter().take(MOST_PANELS).flatten().map(|level| level.1).fold(0.0, f64::max);
    for (index, table) in tables.iter().enumerate().take(MOST_PANELS) {
        let (quantity, profile) = (&all.quantities[index], &all.profiles[index]);
        let x = Axis::new(&quantity.name).log(quantity.log).spanning(profile.view(problem, quantity));
        let y = if profile.has_grid { Axis::new("Deviance") } else { deviance_up_to(top) };
        let panel =
            with_thresholds(Panel::new(x.clone(), y).with(0, "", Mark::Line(all.curve(index))), &all.levels[index]);
        deviances.push(panel.with(0, "", Mark::Points(vec![[profile.estimate, 0.0]])));
        compensating.extend(compensation(x, all, index, table)?);
    }
    let shown = deviances.len();
    let figures = [Figure::new("Profiles", deviances), compensations(compensating)];
    let figures = figures.into_iter().filter(|figure| !figure.panels.is_empty());
    Ok(figures.map(|figure| figure.showing(shown, tables.len(), "profiles")).collect())
}

/// With room below 0, so that a flat profile does not hide in the axis.
fn deviance_up_to(threshold: f64) -> Axis {
    Axis::new("Deviance").spanning([-0.05 * threshold, 1.3 * threshold])
}

fn with_thresholds(panel: Panel, levels: &[(f64, f64)]) -> Panel {
    levels.iter().fold(panel, |panel, &(level, threshold)| panel.with(0, percent(level), Mark::Horizontal(threshold)))
}

/// The other parameters along a profile, but for those of the noise, as multiples of their estimates.
fn compensation(x: Axis, all: &Profiles, index: usize, table: &Table) -> Result<Option<Panel>> {
    let values = table.columns()[0].numbers()?;
    let centre = values.iter().position(|&value| value >= all.profiles[index].estimate).unwrap_or(0);
    let is_shown = |value: f64| x.range.is_none_or(|[low, high]| (low..=high).contains(&value));
    let mut lines = Vec::new();
    for (series, column) in
        all.followed(index).zip(&table.columns()[2..]).filter(|(i, _)| !all.fit.problem.is_noise[*i])
    {
        let others = column.numbers()?;
        let line = values.iter().zip(&*others).map(|(&value, other)| [value, other / others[centre]]);
        let line: Vec<[f64; 2]> = line.filter(|point| is_shown(point[0])).collect();
        let change = line.iter().map(|point| (point[1] - 1.0).abs()).fold(0.0, f64::max);
        lines.extend((others[centre] != 0.0).then_some((change, series, &column.name, line)));
    }
    lines.sort_by_cached_key(|line| ordered(-line.0));
    lines.truncate(MOST_LINES);
    lines.sort_by_cached_key(|line| line.1);
    let panel = Panel::new(x, Axis::new("Multiple of estimate"));
    // A parameter's place in the fit is its series, so it has the same colour in every panel.
    let draw = |panel: Panel, (_, series, name, line): (_, _, &String, _)| panel.with(series, name, Mark::Line(line));
    Ok((!lines.is_empty()).then(|| lines.into_iter().fold(panel, draw)))
}

/// All have one axis, on which it shows which parameters make up for much. It spans a few per cent at least, since
/// less is the search's own error.
fn compensations(mut panels: Vec<Panel>) -> Figure {
    let lines = panels.iter().flat_map(|panel| &panel.layers).flat_map(|layer| layer.mark.points());
    let finite = lines.map(|point| point[1]).filter(|ratio| ratio.is_finite());
    let [low, high] = finite.fold([1.0; 2], |[low, high], ratio| [ratio.min(low), ratio.max(high)]);
    for panel in &mut panels {
        panel.y.log = low > 0.0 && (low < 0.1 || high > 10.0);
        panel.y.range = (high - low < 0.01).then_some([0.988, 1.012]);
    }
    Figure::new("Compensating profiles", panels).named("compensating").sharing_axes()
}

pub fn of_groups(
    by_name: &IndexMap<&str, Vec<Option<&Summary>>>,
    rows: &[Result<GroupProfiles>],
    labels: &Table,
) -> Vec<Figure> {
    let drawn = || succeeded(&rows[..rows.len().min(COLOURS)]);
    let (mut intervals, mut curves) = (Vec::new(), Vec::new());
    let summaries = drawn().flat_map(|(_, row)| row.summaries.iter().take(MOST_DRAWN));
    let top = summaries.flat_map(|summary| &summary.levels).map(|level| level.1).fold(0.0, f64::max);
    for (name, summaries) in by_name.iter().take(MOST_DRAWN) {
        let axis = Axis::new(*name).log(summaries.iter().flatten().all(|summary| summary.log));
        intervals.push(interval_panel(summaries, labels, axis.clone()));
        let thresholds = || summaries.iter().take(COLOURS).flatten().map(|summary| &summary.levels[..]);
        // Groups of different sizes have different thresholds, which one line cannot show. Their ends are marked instead.
        let levels = thresholds().next().filter(|first| thresholds().all(|other| other == *first)).unwrap_or_default();
        for (group, row) in drawn() {
            if let Some((summary, (_, line))) = row.summaries.iter().zip(&row.curves).find(|(s, _)| s.name == *name) {
                let mut panel = Panel::new(axis.clone(), deviance_up_to(top)).with(0, "", Mark::Line(line.clone()));
                let highest = summary.levels.iter().max_by(|a, b| a.0.total_cmp(&b.0));
                if let Some(&(level, threshold)) = highest.filter(|_| levels.is_empty()) {
                    let ends = Mark::Hollow(summary.ends.map(|end| [end, threshold]).into());
                    panel.add(0, format!("end of {} interval", percent(level)), ends);
                }
                curves.push(with_thresholds(panel, levels).of_group(&group_label(labels, group)));
            }
        }
    }
    let shown = intervals.len();
    let figures = [
        Figure::new("Estimates and intervals", intervals).named("intervals").thinned(),
        Figure::new("Profiles", curves).showing(COLOURS, rows.len(), "groups").grouped(),
    ];
    figures.map(|figure| figure.showing(shown, by_name.len(), "quantities")).into()
}

/// A forest plot with the first group on top; of many groups, a caterpillar plot.
fn interval_panel(summaries: &[Option<&Summary>], labels: &Table, axis: Axis) -> Panel {
    let span = |&(at, s): &(f64, &Summary)| [at, s.ends[0].max(f64::NEG_INFINITY), s.ends[1].min(f64::INFINITY)];
    let mut placed: Vec<(f64, &Summary)> =
        (0..).map(f64::from).zip(summaries.iter().rev()).filter_map(|(at, s)| Some((at, (*s)?))).collect();
    if summaries.len() <= MOST_BARS {
        let names = (0..summaries.len()).rev().map(|group| group_name(labels, group));
        let y = Axis::of_names(labels.names().join("/"), names);
        let panel = Panel::new(axis, y).with(0, "", Mark::Ranges(placed.iter().map(span).collect()));
        return panel.with(0, "", Mark::Points(placed.iter().map(|(at, s)| [s.value, *at]).collect()));
    }
    placed.sort_by_cached_key(|each| ordered(each.1.value));
    placed.iter_mut().zip(1..).for_each(|(place, rank)| place.0 = f64::from(rank));
    let panel =
        Panel::new(Axis::counting("Group, sorted"), axis).with(0, "", Mark::Band(placed.iter().map(span).collect()));
    panel.with(0, "", Mark::Points(placed.iter().map(|(at, s)| [*at, s.value]).collect()))
}
