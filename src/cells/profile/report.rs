//! The result of one fit's profiles.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Traced;
use crate::cells::{Block, Output};
use crate::infer::likelihood::{Problem, Quantity};
use crate::infer::profile::{Ending, Interval, Limit, Profile, Verdict, between};
use crate::plot::{Axis, Figure, Mark, Panel};
use crate::table::{Column, Table};
use crate::work::{Cancel, Result, count, listed, percent, significant};

const MOST_PANELS: usize = 36;
/// Compensating profiles in one panel: those that move most.
const MOST_LINES: usize = 6;
/// In place of a verdict where there can be no intervals.
const UNDETERMINED: &str = "undetermined";

/// One row of `estimates`, at the highest level.
#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub name: String,
    pub log: bool,
    pub value: f64,
    pub stderr: f64,
    /// `NaN` where open.
    pub ends: [f64; 2],
    pub verdict: Option<Verdict>,
}

impl Summary {
    pub fn all(traced: &Traced, cancel: &Cancel) -> Result<Vec<Summary>> {
        let (fit, x) = (&traced.fit, traced.fit.position());
        let information = fit.information(cancel)?;
        let summary = |(k, quantity): (usize, &Quantity)| {
            let (profile, mut gradient) = (traced.profiles.get(k), vec![0.0; x.len()]);
            let value = quantity.value(&fit.problem, &x, Some(&mut gradient), cancel);
            let widest = profile.and_then(|profile| profile.intervals.last());
            let end =
                |k: usize| widest.map(|w| &w.ends[k]).filter(|end| end.is_reached()).map_or(f64::NAN, |end| end.value);
            let stderr = if profile.is_some() { information.stderr(&gradient) } else { f64::NAN };
            let verdict = profile.map(|profile| profile.verdict);
            Summary { name: quantity.name.clone(), log: quantity.log, value, stderr, ends: [end(0), end(1)], verdict }
        };
        Ok(traced.quantities.iter().enumerate().map(summary).collect())
    }

    pub fn verdict_name(&self) -> &'static str {
        self.verdict.map_or(UNDETERMINED, Verdict::name)
    }

    pub fn table<'a>(rows: impl Iterator<Item = &'a Summary> + Clone) -> Table {
        Table::new([
            Column::of_text("name", rows.clone().map(|row| &row.name)),
            Column::of_numbers("value", rows.clone().map(|row| row.value)),
            Column::of_numbers("stderr", rows.clone().map(|row| row.stderr)),
            Column::of_numbers("lower", rows.clone().map(|row| row.ends[0])),
            Column::of_numbers("upper", rows.clone().map(|row| row.ends[1])),
            Column::of_text("verdict", rows.map(Summary::verdict_name)),
        ])
    }
}

fn at_threshold(profile: &Profile, threshold: f64) -> Option<&Interval> {
    profile.intervals.iter().find(|interval| interval.threshold == threshold)
}

pub fn single(traced: &Traced, levels: &[f64], cancel: &Cancel) -> Result<Output> {
    let problem = &traced.fit.problem;
    let mut summaries = Summary::all(traced, cancel)?;
    if traced.without_intervals.is_none() {
        summaries.truncate(traced.profiles.len());
    }
    let tables: Vec<Table> =
        traced.quantities.iter().zip(&traced.profiles).map(|(q, p)| path_table(problem, q, p)).collect();
    let mut entries = Map::new();
    for (k, summary) in summaries.iter().enumerate() {
        let interval = |(&level, &threshold): (&f64, &f64)| {
            interval_json(problem, level, traced.profiles.get(k).and_then(|profile| at_threshold(profile, threshold)))
        };
        let intervals: Vec<Value> = levels.iter().zip(&traced.thresholds).map(interval).collect();
        let table = tables.get(k).map_or(Ok(Value::Null), table_json)?;
        let entry = json!({ "estimate": summary.value, "verdict": summary.verdict_name(), "intervals": intervals, "table": table });
        entries.insert(summary.name.clone(), entry);
    }
    let identifiable = summaries.iter().filter(|summary| summary.verdict == Some(Verdict::Identifiable)).count();
    Ok(Output {
        tables: [("estimates".to_owned(), Summary::table(summaries.iter()))].into(),
        fields: json!({ "profiles": entries }),
        badge: format!("{identifiable} of {} identifiable", traced.quantities.len()),
        verdict: verdict(traced, &summaries),
        summary: vec![Block::Table(readable(traced, &summaries, levels))],
        figures: figures(traced, levels, &tables)?,
        warnings: warnings(traced),
        ..Output::default()
    })
}

fn interval_json(problem: &Problem, level: f64, interval: Option<&Interval>) -> Value {
    let mut entry = json!({ "level": level, "lower": null, "upper": null });
    let Some(interval) = interval else { return entry };
    for (side, end) in ["lower", "upper"].into_iter().zip(&interval.ends) {
        entry[side] = json!(end.value);
        entry[format!("{side}_limited_by")] = json!(end.limited_by.map(|i| problem.name(i)));
    }
    entry["threshold"] = json!(interval.threshold);
    if interval.pieces.len() > 1 {
        entry["pieces"] = json!(interval.pieces);
    }
    entry
}

fn table_json(table: &Table) -> Result<Value> {
    table.columns().iter().map(|column| Ok((column.name.clone(), json!(*column.numbers()?)))).collect()
}

/// `value`, `deviance`, and every other estimated parameter along the way.
pub fn path_table(problem: &Problem, quantity: &Quantity, profile: &Profile) -> Table {
    let samples = || profile.samples.iter();
    let mut table = Table::new([
        Column { log: quantity.log, ..Column::of_numbers("value", samples().map(|s| quantity.own(problem, s.value))) },
        Column::of_numbers("deviance", samples().map(|s| s.deviance.max(0.0))),
    ]);
    for i in (0..problem.free.len()).filter(|&i| Some(i) != quantity.coordinate()) {
        let name = problem.name(i);
        let name =
            if matches!(name, "name" | "value" | "deviance") { format!("{name}_estimate") } else { name.to_owned() };
        let column = Column::of_numbers(name, samples().map(|s| problem.own(i, s.x[i])));
        table.set(Column { log: problem.coordinates[i].log, ..column });
    }
    table
}

fn readable(traced: &Traced, summaries: &[Summary], levels: &[f64]) -> Table {
    let mut table = Table::new([
        Column::of_text("name", summaries.iter().map(|summary| &summary.name)),
        Column::of_numbers("estimate", summaries.iter().map(|summary| summary.value)),
    ]);
    for (&level, &threshold) in levels.iter().zip(&traced.thresholds).filter(|_| traced.without_intervals.is_none()) {
        let text = |profile| at_threshold(profile, threshold).map_or(String::new(), in_words);
        table.set(Column::of_text(format!("{} interval", percent(level)), traced.profiles.iter().map(text)));
    }
    table.set(Column::of_text("verdict", summaries.iter().map(|summary| summary.verdict_name().replacen('-', " ", 1))));
    table
}

fn in_words(interval: &Interval) -> String {
    let piece = |ends: &[f64; 2]| {
        // Enough digits to tell the ends apart.
        let digits = (3.5 - ((ends[1] - ends[0]) / ends[0]).abs().min(0.3).log10()).min(15.0) as usize;
        let end = |k: usize| match &interval.ends[k] {
            _ if ends[k].is_finite() => Some(significant(ends[k], digits)),
            Limit { ending: Ending::Bound, .. } => Some("bound".to_owned()),
            Limit { ending: Ending::Lost, .. } => Some("unknown".to_owned()),
            _ => None,
        };
        match (end(0), end(1)) {
            (Some(lower), Some(upper)) => format!("{lower} to {upper}"),
            (Some(lower), None) => format!("from {lower} up"),
            (None, Some(upper)) => format!("up to {upper}"),
            (None, None) => "unbounded".to_owned(),
        }
    };
    listed(interval.pieces.iter().map(piece))
}

fn verdict(traced: &Traced, summaries: &[Summary]) -> String {
    if let Some(why) = traced.without_intervals {
        return format!("No intervals: {why}.");
    }
    let mut sentences = Vec::new();
    for (verdict, what) in [
        (Verdict::Identifiable, "identifiable."),
        (Verdict::PracticallyNonIdentifiable, "practically non-identifiable: these data leave an end open."),
        (Verdict::Flat, "flat: `reparameterise` (key m) finds the combinations that the data do determine."),
    ] {
        let names: Vec<&str> =
            summaries.iter().filter(|s| s.verdict == Some(verdict)).map(|s| s.name.as_str()).collect();
        if !names.is_empty() {
            sentences.push(format!("{} {} {what}", listed(&names), if names.len() == 1 { "is" } else { "are" }));
        }
    }
    sentences.join(" ")
}

fn warnings(traced: &Traced) -> Vec<String> {
    let (problem, mut warnings) = (&traced.fit.problem, Vec::new());
    warnings.extend(traced.without_intervals.map(|why| format!("{why}; there are no intervals")));
    if traced.gained > 0.0 {
        let value =
            |i: usize| format!("{} = {}", problem.name(i), significant(traced.fit.best().values[problem.free[i]], 4));
        warnings.push(format!(
            "the profiles found a better optimum than the fit's, by {} in log-likelihood, at {}; they and the cells below use it",
            significant(traced.gained, 3),
            listed((0..problem.free.len()).map(value)),
        ));
    }
    for (quantity, profile) in traced.quantities.iter().zip(&traced.profiles) {
        let (Some(widest), name) = (profile.intervals.last(), &quantity.name) else { continue };
        if widest.pieces.len() > 1 {
            let more = if widest.pieces.len() > 2 {
                ", and there may be more; if it is periodic, bound it to one period"
            } else {
                ""
            };
            warnings.push(format!("the interval of `{name}` falls in {}{more}", count(widest.pieces.len(), "piece")));
        }
        for (side, Limit { ending, limited_by, .. }) in ["lower", "upper"].into_iter().zip(&widest.ends) {
            let why = match (ending, limited_by) {
                (Ending::Lost, _) => "is unknown: the profile could not be followed further".to_owned(),
                (Ending::Undefined, _) => {
                    "is open: the model is undefined, or cannot be solved, further out".to_owned()
                }
                (Ending::Closed, Some(i)) if !problem.coordinates[*i].is_bound(traced.fit.position()[*i]) => {
                    format!("depends on a bound of `{}`", problem.name(*i))
                }
                _ => continue,
            };
            warnings.push(format!("the {side} end of `{name}` {why}"));
        }
    }
    warnings
}

/// The deviance as a smooth line.
pub fn curve(problem: &Problem, quantity: &Quantity, profile: &Profile) -> Vec<[f64; 2]> {
    const STEPS: u32 = 6;
    let stretches = profile.samples.windows(2).flat_map(|pair| {
        let shares = (0..STEPS).map(|k| f64::from(k) / f64::from(STEPS));
        shares
            .map(|share| (pair[0].value + share * (pair[1].value - pair[0].value), between(&pair[0], &pair[1], share)))
    });
    let points = stretches.chain(profile.samples.last().map(|last| (last.value, last.deviance)));
    points.map(|(value, deviance)| [quantity.own(problem, value), deviance.max(0.0)]).collect()
}

fn figures(traced: &Traced, levels: &[f64], tables: &[Table]) -> Result<Vec<Figure>> {
    let (problem, top) = (&traced.fit.problem, traced.thresholds.iter().copied().fold(0.0, f64::max));
    let (mut deviances, mut compensating) = (Vec::new(), Vec::new());
    for ((quantity, profile), table) in traced.quantities.iter().zip(&traced.profiles).zip(tables).take(MOST_PANELS) {
        let range = profile.view(problem, quantity);
        let x = Axis { range, ..Axis::new(&quantity.name).log(quantity.log) };
        let highest = if profile.has_grid { None } else { Some([0.0, 1.25 * top]) };
        let panel = Panel::new(x.clone(), Axis { range: highest, ..Axis::new("deviance") });
        let mut panel = panel.with(0, "", Mark::Line(curve(problem, quantity, profile)));
        for (k, (&level, &threshold)) in levels.iter().zip(&traced.thresholds).enumerate() {
            panel = panel.with(k + 1, percent(level), Mark::Horizontal(threshold));
        }
        deviances.push(panel.with(0, "", Mark::Points(vec![[profile.estimate, 0.0]])));
        compensating.extend(compensation(x, problem, quantity, profile, table)?);
    }
    let figures = [("Profiles", deviances), ("Compensating profiles", compensating)];
    Ok(figures
        .into_iter()
        .filter(|(_, panels)| !panels.is_empty())
        .map(|(title, panels)| Figure::new(title, panels))
        .collect())
}

/// The other parameters along a profile, but for those of the noise, as multiples of their estimates.
fn compensation(
    x: Axis,
    problem: &Problem,
    quantity: &Quantity,
    profile: &Profile,
    table: &Table,
) -> Result<Option<Panel>> {
    let values = table.columns()[0].numbers()?;
    let centre = values.iter().position(|&value| value >= profile.estimate).unwrap_or(0);
    let is_shown = |value: f64| x.range.is_none_or(|[low, high]| (low..=high).contains(&value));
    let mut lines = Vec::new();
    let parameters = (0..problem.free.len()).filter(|&i| Some(i) != quantity.coordinate());
    for (series, column) in parameters.zip(&table.columns()[2..]).filter(|(i, _)| !problem.is_noise[*i]) {
        let others = column.numbers()?;
        let line = values.iter().zip(&*others).map(|(&value, other)| [value, other / others[centre]]);
        let line: Vec<[f64; 2]> = line.filter(|point| is_shown(point[0])).collect();
        let change = line.iter().map(|point| (point[1] - 1.0).abs()).fold(0.0, f64::max);
        lines.extend((others[centre] != 0.0).then_some((change, series, &column.name, line)));
    }
    lines.sort_by(|a, b| b.0.total_cmp(&a.0));
    lines.truncate(MOST_LINES);
    lines.sort_by_key(|line| line.1);
    let ratios = || lines.iter().flat_map(|line| &line.3).map(|point| point[1]);
    let is_wide = ratios().all(|ratio| ratio > 0.0) && ratios().any(|ratio| !(0.1..10.0).contains(&ratio));
    let panel = Panel::new(x, Axis::new("multiple of estimate").log(is_wide));
    // Where there are colours enough, a parameter has the same one in every panel.
    let is_few = problem.free.len() <= MOST_LINES + 1;
    let draw = |panel: Panel, (k, (_, i, name, line)): (usize, (_, _, &String, _))| {
        panel.with(if is_few { i } else { k }, name, Mark::Line(line))
    };
    Ok((!lines.is_empty()).then(|| lines.into_iter().enumerate().fold(panel, draw)))
}
