//! The profiles of each group of a fit with `by`.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Asked;
use super::report::{Summary, curve, path_table};
use crate::cells::fit::{Opened, group_name, group_summary};
use crate::cells::{Block, Output};
use crate::infer::fit::{Optimum, Spread};
use crate::infer::profile::{Detail, Verdict};
use crate::plot::{Axis, Figure, Mark, Panel};
use crate::table::{Column, Table};
use crate::work::{Error, Result, Work, count, percent};

/// Groups whose curves are kept.
const MOST_CURVES: usize = 100;
const MOST_DRAWN: usize = 12;
/// Intervals that are shown one a line.
const MOST_LISTED: usize = 24;
/// More groups than this are sorted, and their intervals drawn as one band.
const MOST_BARS: usize = 30;

#[derive(Default, Serialize, Deserialize)]
struct Row {
    summaries: Vec<Summary>,
    /// For each quantity, its table and its smooth line.
    curves: Vec<(Table, Vec<[f64; 2]>)>,
    /// For each level.
    thresholds: Vec<f64>,
    better: Option<Optimum>,
    error: Option<Error>,
}

impl Row {
    fn of(opened: &Opened, group: usize, asked: &Asked, work: &Work) -> Result<Row> {
        let detail = if group < MOST_CURVES { Detail::Curve } else { Detail::Ends };
        let traced = asked.trace(opened.fit(group)?, detail, Spread::AmongMany, work, &|_| ())?;
        let problem = &traced.fit.problem;
        let kept = traced.quantities.iter().zip(&traced.profiles).filter(|_| detail == Detail::Curve);
        Ok(Row {
            summaries: Summary::all(&traced, &work.cancel)?,
            curves: kept.map(|(q, profile)| (path_table(problem, q, profile), curve(problem, q, profile))).collect(),
            better: (traced.gained > 0.0).then(|| traced.fit.best().clone()),
            thresholds: traced.thresholds,
            error: None,
        })
    }
}

/// The output, and the better optima that were found.
pub fn each(opened: &Opened, asked: &Asked, work: &Work) -> Result<(Output, Vec<(usize, Optimum)>)> {
    let rows = work.round("groups", opened.groups.len(), |group, task| match Row::of(opened, group, asked, task) {
        Err(error @ Error::Failed(_)) => Ok(Row { error: Some(error), ..Row::default() }),
        row => row,
    })?;
    let mut errors =
        rows.iter().zip(&opened.groups).filter(|(_, fit)| !fit.optima.is_empty()).map(|(row, _)| &row.error);
    if let Some(Some(error)) = errors.next().filter(|_| errors.all(Option::is_some)) {
        return Err(error.clone());
    }
    let labels = opened.labels(0..rows.len())?;
    let all = || rows.iter().enumerate().flat_map(|(group, row)| row.summaries.iter().map(move |s| (group, s)));
    let mut by_name = IndexMap::<&str, Vec<Option<&Summary>>>::new();
    all().for_each(|(group, s)| by_name.entry(&s.name).or_insert_with(|| vec![None; rows.len()])[group] = Some(s));

    let mut table = labels.clone();
    for (name, summaries) in &by_name {
        for (k, side) in ["lower", "upper"].into_iter().enumerate() {
            let ends = summaries.iter().map(|summary| summary.map_or(f64::NAN, |summary| summary.ends[k]));
            table.set(Column::of_numbers(format!("{name}_{side}"), ends));
        }
        let verdicts = summaries.iter().map(|summary| summary.map_or("", Summary::verdict_name));
        table.set(Column::of_text(format!("{name}_verdict"), verdicts));
    }
    table.set(Column::of_text("error", rows.iter().map(|row| row.error.as_ref().map_or(String::new(), Error::brief))));
    let beside = |groups: Vec<usize>, rest: &Table| {
        Table::new(labels.take(&groups).columns().iter().chain(rest.columns()).cloned())
    };
    let estimates = beside(all().map(|(group, _)| group).collect(), &Summary::table(all().map(|(_, summary)| summary)));
    let mut curves = Vec::new();
    for (group, row) in rows.iter().enumerate().take(MOST_CURVES) {
        for (summary, (path, _)) in row.summaries.iter().zip(&row.curves) {
            let name = Column::of_text("name", vec![&summary.name; path.rows()]);
            curves
                .push(beside(vec![group; path.rows()], &Table::new([name].into_iter().chain(path.columns().to_vec()))));
        }
    }

    let better: Vec<_> =
        rows.iter().enumerate().filter_map(|(group, row)| Some((group, row.better.clone()?))).collect();
    let failed = rows.iter().filter(|row| row.error.is_some()).count();
    let mut warnings = Vec::new();
    if !better.is_empty() {
        let groups = count(better.len(), "group");
        warnings.push(format!(
            "in {groups} the profiles found a better optimum than the fit's; they and the cells below use it"
        ));
    }
    if failed > 0 {
        warnings.push(format!("{} could not be profiled, as the column `error` explains", count(failed, "group")));
    }
    let is_identified =
        |row: &&Row| row.error.is_none() && row.summaries.iter().all(|s| s.verdict == Some(Verdict::Identifiable));
    let (identified, groups) = (rows.iter().filter(is_identified).count(), count(rows.len(), "group"));
    let level = asked.levels.iter().copied().fold(0.0, f64::max);
    let summary = if estimates.rows() <= MOST_LISTED && failed == 0 {
        vec![Block::Table(Table::new(estimates.columns().iter().filter(|column| column.name != "stderr").cloned()))]
    } else {
        group_summary(verdict_counts(&by_name), &table)
    };
    let tables = [
        ("table", table.with_geometry_of(&opened.study.table)),
        ("estimates", estimates),
        ("curves", Table::stack(&curves)?),
    ];
    let output = Output {
        tables: tables.into_iter().map(|(name, table)| (name.to_owned(), table)).collect(),
        fields: json!({ "groups": rows.len(), "failed": failed }),
        verdict: format!("In {identified} of {groups} every {} interval has both ends.", percent(level)),
        badge: groups,
        summary,
        figures: figures(&by_name, &rows, &labels, &asked.levels),
        warnings,
        unsound: failed > 0,
        ..Output::default()
    };
    Ok((output, better))
}

fn verdict_counts(by_name: &IndexMap<&str, Vec<Option<&Summary>>>) -> Table {
    let counts = [Verdict::Identifiable, Verdict::PracticallyNonIdentifiable, Verdict::Flat].map(|verdict| {
        let count =
            |all: &Vec<Option<&Summary>>| all.iter().flatten().filter(|s| s.verdict == Some(verdict)).count() as f64;
        Column::of_numbers(verdict.name(), by_name.values().map(count))
    });
    Table::new([Column::of_text("name", by_name.keys())].into_iter().chain(counts))
}

fn figures(
    by_name: &IndexMap<&str, Vec<Option<&Summary>>>,
    rows: &[Row],
    labels: &Table,
    levels: &[f64],
) -> Vec<Figure> {
    // Groups of different sizes have different thresholds, which one line cannot show.
    let mut drawn = rows.iter().take(MOST_DRAWN).filter(|row| row.error.is_none()).map(|row| &row.thresholds[..]);
    let thresholds = drawn.next().filter(|first| drawn.all(|other| other == *first)).unwrap_or_default();
    let (mut intervals, mut curves) = (Vec::new(), Vec::new());
    for (name, summaries) in by_name.iter().take(MOST_DRAWN) {
        let axis = Axis::new(*name).log(summaries.iter().flatten().all(|summary| summary.log));
        intervals.push(interval_panel(summaries, labels, axis.clone()));

        let mut panel = Panel::new(axis, Axis::new("deviance"));
        for (group, row) in rows.iter().enumerate().take(MOST_DRAWN) {
            if let Some((_, (_, line))) = row.summaries.iter().zip(&row.curves).find(|(s, _)| s.name == *name) {
                panel = panel.with(group, group_name(labels, group), Mark::Line(line.clone()));
            }
        }
        for (k, (&level, &threshold)) in levels.iter().zip(thresholds).enumerate() {
            panel = panel.with(rows.len().min(MOST_DRAWN) + k, percent(level), Mark::Horizontal(threshold));
        }
        curves.push(panel);
    }
    let title =
        if rows.len() > MOST_DRAWN { format!("Profiles of the first {MOST_DRAWN} groups") } else { "Profiles".into() };
    vec![Figure::new("Estimates and intervals", intervals).thinned(), Figure::new(title, curves)]
}

fn interval_panel(summaries: &[Option<&Summary>], labels: &Table, axis: Axis) -> Panel {
    let span = |x: f64, s: &Summary| [x, s.ends[0].max(f64::NEG_INFINITY), s.ends[1].min(f64::INFINITY)];
    let mut placed: Vec<(f64, &Summary)> =
        (0..).map(f64::from).zip(summaries).filter_map(|(x, s)| Some((x, (*s)?))).collect();
    let panel = if summaries.len() <= MOST_BARS {
        let categories = (0..summaries.len()).map(|group| group_name(labels, group)).collect();
        let x = Axis { categories, ..Axis::new(labels.names().collect::<Vec<_>>().join("/")) };
        let bar = |panel: Panel, &(x, s): &(f64, &Summary)| {
            panel.with(0, "", Mark::Band(vec![span(x - 0.15, s), span(x + 0.15, s)]))
        };
        placed.iter().fold(Panel::new(x, axis), bar)
    } else {
        placed.sort_by(|a, b| a.1.value.total_cmp(&b.1.value));
        placed.iter_mut().zip(1..).for_each(|(place, rank)| place.0 = f64::from(rank));
        let band = placed.iter().map(|&(x, s)| span(x, s)).collect();
        Panel::new(Axis::new("group, sorted"), axis).with(0, "", Mark::Band(band))
    };
    panel.with(0, "", Mark::Points(placed.iter().map(|(x, s)| [*x, s.value]).collect()))
}
